//! The transparency log: each block's three hashes, and a Merkle root over each epoch of blocks.
//!
//! Its tree hashes hex text without prefixes, and pairs an odd node with itself.

use std::collections::BTreeMap;
use std::num::NonZeroU64;

use serde::Serialize;

use crate::ledger::hashes::sha256_hex;
use crate::storage::changes::Changes;
use crate::storage::live::LiveState;
use crate::storage::registry::indexer::commitment::{LogLeaf, MerkleEpoch, SyncMeta};
use crate::storage::registry::{MalformedRow, Row, Table, TableRow};

pub const EPOCH_BLOCKS: NonZeroU64 = NonZeroU64::new(100).unwrap();

/// One level of a proof: the sibling, and the side that it is on.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct ProofStep {
    pub hash: String,
    pub position: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    Right,
}

/// Epochs count from 1, and block 0 is in none of them.
pub fn epoch_of(height: u64, epoch_blocks: NonZeroU64) -> u64 {
    height.div_ceil(epoch_blocks.get())
}

pub fn leaf(block: &SyncMeta) -> String {
    let hashes = [
        &block.ledger_hash,
        &block.actions_hash,
        &block.contract_hash,
    ];
    sha256_hex(
        hashes
            .map(|hash| hash.as_deref().unwrap_or_default())
            .concat()
            .as_bytes(),
    )
}

pub fn root(leaves: &[String]) -> Option<String> {
    levels(leaves).last()?.pop()
}

/// From the leaf up. `index` must be that of one of the leaves.
pub fn proof(leaves: &[String], index: usize) -> Vec<ProofStep> {
    let below_root = levels(leaves).take_while(|level| level.len() > 1);
    let steps = below_root.enumerate().map(|(height, level)| {
        let own = index >> height;
        ProofStep {
            hash: level.get(own ^ 1).unwrap_or(&level[own]).clone(),
            position: [Side::Right, Side::Left][own % 2],
        }
    });
    steps.collect()
}

pub fn proves(leaf: &str, proof: &[ProofStep], root: &str) -> bool {
    let climb = |hash: String, step: &ProofStep| match step.position {
        Side::Left => parent(&step.hash, &hash),
        Side::Right => parent(&hash, &step.hash),
    };
    proof.iter().fold(leaf.to_owned(), climb) == root
}

fn levels(leaves: &[String]) -> impl Iterator<Item = Vec<String>> {
    std::iter::successors(Some(leaves.to_vec()), |level| {
        let parents = level
            .chunks(2)
            .map(|pair| parent(&pair[0], &pair[pair.len() - 1]));
        (level.len() > 1).then(|| parents.collect())
    })
}

fn parent(left: &str, right: &str) -> String {
    sha256_hex([left, right].concat().as_bytes())
}

/// Writes the log with its blocks. It holds one epoch's worth of leaves, in a ring.
pub struct Log {
    epoch_blocks: NonZeroU64,
    ring: BTreeMap<u64, LogLeaf>,
}

impl Log {
    pub fn new(epoch_blocks: NonZeroU64) -> Self {
        Self {
            epoch_blocks,
            ring: BTreeMap::new(),
        }
    }

    /// Records the block's row and, if the block ends an epoch, the epoch's.
    pub fn record(&mut self, block: SyncMeta, changes: &mut Changes) {
        self.adopt(&block, changes);
        self.close_epoch(block.block_index, changes);
        changes.insert(block);
    }

    /// Counts a row that is stored by other means, such as a snapshot. Only those of the open epoch
    /// matter.
    pub fn adopt(&mut self, block: &SyncMeta, changes: &mut Changes) {
        let row = LogLeaf {
            slot: block.block_index % self.epoch_blocks,
            block_index: block.block_index,
            leaf: leaf(block),
        };
        changes.replace(self.ring.insert(row.slot, row.clone()), Some(row));
    }

    /// If an epoch ends at `height`, records it over those of its blocks that were logged.
    pub fn close_epoch(&self, height: u64, changes: &mut Changes) {
        if height == 0 || height % self.epoch_blocks != 0 {
            return;
        }
        let epoch = epoch_of(height, self.epoch_blocks);
        let is_own = |row: &&LogLeaf| epoch_of(row.block_index, self.epoch_blocks) == epoch;
        let own = self.ring.values().filter(is_own);
        let by_height = BTreeMap::from_iter(own.map(|row| (row.block_index, row.leaf.clone())));
        let (heights, leaves): (Vec<_>, Vec<_>) = by_height.into_iter().unzip();
        if let Some(merkle_root) = root(&leaves) {
            changes.insert(MerkleEpoch {
                epoch,
                start_block: heights[0],
                end_block: heights[heights.len() - 1],
                merkle_root,
                leaf_count: leaves.len() as u64,
            });
        }
    }
}

impl LiveState for Log {
    const TABLES: &'static [&'static Table] = &[LogLeaf::TABLE];

    fn put(&mut self, _: &Table, row: Row) -> Result<(), MalformedRow> {
        let row = LogLeaf::from_row(row)?;
        self.ring.insert(row.slot, row);
        Ok(())
    }

    fn remove(&mut self, _: &Table, row: Row) -> Result<(), MalformedRow> {
        self.ring.remove(&LogLeaf::from_row(row)?.slot);
        Ok(())
    }
}
