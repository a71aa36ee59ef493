//! Finds the earlier transactions that scanned blocks want, in memory or at the coin node.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use bitcoin::Txid;
use foldhash::{HashMap, HashSet};

use crate::chain::block::{Block, Transaction};
use crate::chain::{CoinNode, NodeError};
use crate::decoder::ScannedBlock;
use crate::lock::Lock;

const CACHE_BYTES: usize = 16 << 20;
/// What a cached transaction costs beside its own bytes.
const ENTRY_BYTES: usize = 2 * size_of::<Txid>() + size_of::<Transaction>();
const TRANSACTIONS_PER_CALL: usize = 100;

/// Clones share one cache. A txid fixes a transaction's outputs, so no reorg can make it stale.
#[derive(Clone)]
pub(super) struct Lookups {
    node: CoinNode,
    recent: Arc<Mutex<Recent>>,
}

impl Lookups {
    pub fn new(node: CoinNode) -> Self {
        Self {
            node,
            recent: Arc::default(),
        }
    }

    /// Keeps a block's transactions for a while: most actions spend a recent output. The coinbase
    /// cannot be spent that soon.
    pub fn remember(&self, block: &Block) {
        self.recent
            .locked()
            .insert(&block.transactions[1..], block.size_bytes);
    }

    /// Supplies the blocks until they want nothing more.
    pub async fn supply(
        self,
        mut blocks: Vec<ScannedBlock>,
    ) -> Result<Vec<ScannedBlock>, NodeError> {
        loop {
            let wanted: HashSet<_> = blocks.iter().flat_map(ScannedBlock::wanted).collect();
            if wanted.is_empty() {
                return Ok(blocks);
            }
            let mut give =
                |earlier: &Transaction| blocks.iter_mut().for_each(|b| b.supply(earlier));
            let mut missing = VecDeque::new();
            for txid in wanted {
                match self.recent.locked().by_txid.get(&txid) {
                    Some(earlier) => give(earlier),
                    None => missing.push_back(txid),
                }
            }
            while !missing.is_empty() {
                let txids = missing
                    .iter()
                    .copied()
                    .take(TRANSACTIONS_PER_CALL)
                    .collect();
                for earlier in self.node.transactions(txids).await? {
                    missing.pop_front();
                    give(&earlier);
                    self.recent
                        .locked()
                        .insert(std::slice::from_ref(&earlier), earlier.raw().len());
                }
            }
        }
    }
}

/// A transaction keeps its whole block's bytes alive, so they come and go by the block.
#[derive(Default)]
struct Recent {
    by_txid: HashMap<Txid, Transaction>,
    /// The transactions of each block, or a lone one, with what they cost.
    oldest_first: VecDeque<(Vec<Txid>, usize)>,
    bytes: usize,
}

impl Recent {
    fn insert(&mut self, transactions: &[Transaction], raw_bytes: usize) {
        let cost = raw_bytes + transactions.len() * ENTRY_BYTES;
        while self.bytes + cost > CACHE_BYTES
            && let Some((txids, freed)) = self.oldest_first.pop_front()
        {
            self.bytes -= freed;
            for txid in txids {
                self.by_txid.remove(&txid);
            }
        }
        let txids: Vec<_> = transactions.iter().map(Transaction::txid).collect();
        self.by_txid
            .extend(txids.iter().copied().zip(transactions.iter().cloned()));
        self.oldest_first.push_back((txids, cost));
        self.bytes += cost;
    }
}
