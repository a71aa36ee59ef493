//! The net effect of consecutive blocks, worked out without reading the store.

use bitcoin::BlockHash;
use foldhash::HashMap;

use super::output::{created_by, spent_by};
use super::{OutputId, ScriptId, Unspent};
use crate::chain::BlockRef;
use crate::chain::block::Block;
use crate::limits::utxo::{BATCH_BLOCKS, BATCH_BYTES};

/// About what the store writes for each.
const CREATED_BYTES: usize = 140;
const SPENT_BYTES: usize = 100;
const SCRIPT_BYTES: usize = 35;
const UNDO_BYTES: usize = 70;

/// Its lists are sorted, so that the store reads and writes in one sweep.
#[derive(Debug)]
pub struct Batch {
    pub parent: BlockHash,
    /// Never empty.
    pub blocks: Vec<BlockRef>,
    /// Those that are still unspent after the last block.
    pub created: Vec<(OutputId, Unspent)>,
    /// Outputs from before the batch, with the height that spends each.
    pub spent: Vec<(OutputId, u64)>,
    /// Each script that the blocks pay, and the first height that does.
    pub paid: Vec<(ScriptId, u64)>,
    /// Of the last blocks. The store adds what they spend from before the batch.
    pub undo: Vec<Undo>,
}

#[derive(Debug)]
pub struct Undo {
    pub height: u64,
    /// Each txid, with its number of outputs.
    pub transactions: Vec<([u8; 32], u32)>,
    pub spent: Vec<(OutputId, Unspent)>,
}

#[derive(Default)]
pub struct BatchBuilder {
    parent: Option<BlockHash>,
    blocks: Vec<BlockRef>,
    created: HashMap<OutputId, Unspent>,
    spent: Vec<(OutputId, u64)>,
    paid: HashMap<ScriptId, u64>,
    undo: Vec<Undo>,
    undo_entries: usize,
}

impl BatchBuilder {
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn is_full(&self) -> bool {
        let bytes = self.created.len() * CREATED_BYTES
            + self.spent.len() * SPENT_BYTES
            + self.paid.len() * SCRIPT_BYTES
            + self.undo_entries * UNDO_BYTES;
        self.blocks.len() >= BATCH_BLOCKS || bytes >= BATCH_BYTES
    }

    /// Adds the next block, with undo data if its height is at least `undo_from`.
    pub fn add(&mut self, at: BlockRef, block: &Block, undo_from: u64) {
        self.parent.get_or_insert(block.parent);
        self.blocks.push(at);
        let height = at.height;
        // No coin node lets the genesis block's output be spent.
        let transactions = &block.transactions[usize::from(height == 0)..];
        for tx in transactions {
            let is_coinbase = spent_by(tx).next().is_none() && tx.inputs().count() == 1;
            for (id, script, value) in created_by(tx) {
                let output = Unspent {
                    script,
                    value,
                    height,
                    is_coinbase,
                };
                self.created.insert(id, output);
                self.paid.entry(script).or_insert(height);
            }
        }
        let mut spent = Vec::new();
        for id in transactions.iter().flat_map(spent_by) {
            match self.created.remove(&id) {
                Some(output) => spent.push((id, output)),
                None => self.spent.push((id, height)),
            }
        }
        if height >= undo_from {
            self.undo_entries += transactions.len() + spent.len();
            let transactions = transactions.iter().map(|tx| {
                let outputs = tx.outputs().count() as u32;
                (OutputId::new(tx.txid(), 0).txid, outputs)
            });
            self.undo.push(Undo {
                height,
                transactions: transactions.collect(),
                spent,
            });
        }
    }

    /// `None` if there are no blocks.
    pub fn finish(self) -> Option<Batch> {
        Some(Batch {
            parent: self.parent?,
            blocks: self.blocks,
            created: sorted(self.created),
            spent: sorted(self.spent),
            paid: sorted(self.paid),
            undo: self.undo,
        })
    }
}

fn sorted<K: Ord, V>(entries: impl IntoIterator<Item = (K, V)>) -> Vec<(K, V)> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    entries
}
