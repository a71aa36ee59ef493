//! What a step's rows are held against, and the check of a Decoder DB's.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::history::{expect_each, expect_same};
use super::{Cells, Filled, Refusal, lists, roots};
use crate::ledger::rules::Rules;
use crate::limits::READ_BLOCKS;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::{Connection, Tuples};
use crate::storage::{Database, Reader, StoreError};
use crate::sync::client::LiveBlock;
use crate::sync::{Attested, Topic};

/// By tick id, for the ticks that have a token.
pub type Supplies = HashMap<u64, Option<String>>;

pub struct Check {
    pub last: u64,
    /// What each frame said of its block, with the supplies after it. Empty for a snapshot.
    pub frames: BTreeMap<u64, (Attested, Supplies)>,
    /// What a snapshot's source said of its last block.
    pub roots: [Option<String>; 3],
}

/// A step's tables stand at its last block. So a block that is checked against whole tables, as
/// when there are stakes or a new kind of leaf begins, has a step of its own.
pub fn sharing_a_step(topic: Topic, filled: &Filled, blocks: &[LiveBlock]) -> usize {
    let gates = |height| Rules::of(topic.chain).gates_at(height);
    let stands_alone = |block: &LiveBlock| {
        let height = block.attested.height;
        let has_rows = |table| filled.has(table) || block.rows_of(table).next().is_some();
        topic.database == Database::Indexer
            && (lists::state_tables().any(has_rows)
                || !roots::same_leaves(&gates(height), &gates(height.saturating_sub(1))))
    };
    blocks
        .iter()
        .position(stands_alone)
        .unwrap_or(blocks.len())
        .max(1)
}

impl Check {
    pub fn of_snapshot(last: u64, roots: [Option<String>; 3]) -> Self {
        Self {
            last,
            frames: BTreeMap::new(),
            roots,
        }
    }

    /// Call it before the blocks' rows are stored, since it starts from the earlier supplies.
    pub async fn of_blocks(db: &mut Connection, blocks: &[LiveBlock]) -> Result<Self, StoreError> {
        let ticks = |block: &LiveBlock| {
            let entries = ["credits", "debits", "escrows"].map(|table| block.rows_of(table));
            let ticks = entries.into_iter().flatten().map(|row| row[2].clone());
            BTreeSet::from_iter(ticks.filter_map(u64::from_value))
        };
        let mut current = supplies(db, blocks.iter().flat_map(ticks).collect()).await?;
        let tokens = &Database::Indexer.table("tokens").table;
        let columns = ["tick_id", "supply"].map(|name| tokens.position(name));
        let mut check = Self::of_snapshot(0, Default::default());
        for block in blocks {
            for row in block.rows_of("tokens") {
                let mut cells = Cells::of(columns.map(|column| row[column].clone()).into());
                current.insert(cells.number(), cells.next());
            }
            let own = ticks(block).into_iter();
            let own = own.filter_map(|tick| Some((tick, current.get(&tick)?.clone())));
            check.last = block.attested.height;
            check
                .frames
                .insert(check.last, (block.attested.clone(), own.collect()));
        }
        Ok(check)
    }

    pub async fn heights(
        &self,
        db: &mut Connection,
        parent: Option<&Attested>,
    ) -> Result<RangeInclusive<u64>, Refusal> {
        let first = match parent {
            Some(parent) => Some(parent.height + 1),
            None => db.scalar("SELECT MIN(block_index) FROM blocks", []).await?,
        };
        let missing = || Refusal::Wrong(format!("block {} is missing", self.last));
        Ok(first.ok_or_else(missing)?..=self.last)
    }

    /// No hash covers a Decoder DB's rows, but each block must name the one before.
    pub async fn decoder(
        &self,
        store: &mut Reader,
        parent: Option<&Attested>,
    ) -> Result<Attested, Refusal> {
        let heights = self.heights(store.connection(), parent).await?;
        let mut previous = parent.cloned();
        for first in heights.step_by(READ_BLOCKS as usize) {
            let window = first..=self.last.min(first + READ_BLOCKS - 1);
            let blocks = Attested::stored(store, Database::Decoder, window.clone()).await?;
            expect_each(&blocks, window.clone())?;
            let sql = "SELECT (SELECT hash FROM index_transactions WHERE id = previous_block_hash_id) \
                       FROM blocks WHERE block_index BETWEEN ? AND ? ORDER BY block_index";
            let bounds = [window.start(), window.end()].map(|height| height.into_value());
            let parents = store.connection().fetch(sql, &bounds).await?;
            for (block, named) in blocks.into_iter().zip(parents) {
                let named = Cells::of(named).next::<String>();
                if block.hashes[0].is_none() || previous.is_some_and(|it| it.hashes[0] != named) {
                    let height = block.height;
                    let problem = format!("block {height} does not follow the one before");
                    return Err(Refusal::Wrong(problem));
                }
                if let Some((claimed, _)) = self.frames.get(&block.height) {
                    expect_same(&block, claimed)?;
                }
                previous = Some(block);
            }
        }
        Ok(previous.unwrap_or_default())
    }
}

pub async fn supplies(db: &mut Connection, ticks: BTreeSet<u64>) -> Result<Supplies, StoreError> {
    let keys: Vec<[Value; 1]> = ticks.into_iter().map(|tick| [tick.into_value()]).collect();
    let select = Tuples::matching("SELECT tick_id, supply FROM tokens", &["tick_id"]);
    let rows = select.fetch(db, &keys).await?.into_iter().map(Cells::of);
    Ok(rows
        .map(|mut cells| (cells.number(), cells.next()))
        .collect())
}
