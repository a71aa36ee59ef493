//! The only writer of a database: it commits whole blocks and unwinds them, a transaction at a time.

use std::ops::RangeInclusive;

use bitcoin::hashes::Hash;

use super::catalogue::current_time;
use super::changes::{BlockDelta, Change, Changes};
use super::ids::{LookupNames, assign_lookup_ids, assign_serials};
use super::mempool::replace_early_keys;
use super::registry::decoder::Event;
use super::registry::indexer::commitment::{MerkleEpoch, SyncMeta};
use super::registry::node::{StoredBlock, UndoPart};
use super::registry::{Cell, Scope, Table, TableRow, Value};
use super::sql::{Connection, write_changes};
use super::undo::{self, Plan, Restored};
use super::{Database, Epoch, Reader, StoreError};
use crate::chain::BlockRef;
use crate::limits::UNDO_PART_BYTES;
use crate::probe::{Probe, Step};

/// After an error or a cancelled call, drop the writer: that ends its transaction, and the next
/// writer's cursor settles whether it committed.
pub struct Writer {
    reader: Reader,
    pub(super) database: Database,
    epoch: Epoch,
    probe: Probe,
}

/// Blocks as they were stored, with ids in their lookup columns.
pub struct Committed {
    pub blocks: Vec<BlockDelta>,
    pub names: LookupNames,
}

#[derive(Debug)]
pub struct Unwound {
    pub heights: RangeInclusive<u64>,
    pub tip: Option<BlockRef>,
    pub restored: Restored,
}

impl Unwound {
    pub fn depth(&self) -> u64 {
        self.heights.end() - self.heights.start() + 1
    }
}

impl Writer {
    pub(super) async fn take_over(
        mut connection: Connection,
        database: Database,
        probe: Probe,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            epoch: Epoch::take_over(&mut connection).await?,
            reader: Reader::new(connection),
            database,
            probe,
        })
    }

    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    pub fn reader(&mut self) -> &mut Reader {
        &mut self.reader
    }

    /// Commits blocks that extend the cursor, with their undo records, in one transaction.
    pub async fn commit(&mut self, mut blocks: Vec<BlockDelta>) -> Result<Committed, StoreError> {
        let mut bookkeeping = Changes::default();
        for delta in &blocks {
            record_block(delta.block, &delta.changes, &mut bookkeeping);
        }
        self.begin().await?;
        let mut tip = self.reader.tip().await?;
        for delta in &blocks {
            if !delta.block.follows(delta.parent, tip) {
                let height = delta.block.height;
                return Err(StoreError::Stale(format!(
                    "block {height} does not extend the cursor"
                )));
            }
            tip = Some(delta.block);
        }
        self.probe.passed(Step::Begun).await;

        self.clear_foreign_log(&blocks).await?;
        let mut changes: Vec<&mut Change> = Vec::new();
        for delta in &mut blocks {
            changes.extend(delta.changes.iter_mut());
        }
        changes.extend(bookkeeping.iter_mut());
        let names = self.write(changes).await?;
        self.probe.passed(Step::RowsWritten).await;

        self.connection().script("COMMIT").await?;
        self.probe.passed(Step::Committed).await;
        Ok(Committed { blocks, names })
    }

    /// Removes `first` and every later block in one transaction. Does nothing if `first` is not
    /// stored (any more).
    pub async fn unwind(&mut self, first: BlockRef) -> Result<Option<Unwound>, StoreError> {
        self.begin().await?;
        let blocks = self.reader.blocks(first.height..=u64::MAX).await?;
        if blocks.first() != Some(&first) {
            self.connection().script("ROLLBACK").await?;
            return Ok(None);
        }
        let heights = first.height..=first.height + (blocks.len() as u64 - 1);
        let mut plan = self.plan(heights.clone()).await?;
        self.probe.passed(Step::UnwindBegun).await;

        let height = first.height as i64;
        plan.delete_from
            .extend([(StoredBlock::TABLE, height), (UndoPart::TABLE, height)]);
        for (table, from) in &plan.delete_from {
            self.delete_from(table, *from).await?;
        }
        self.probe.passed(Step::HistoryDeleted).await;

        let restored = plan.into_restored();
        let mut restoring: Vec<Change> = restored.changes().collect();
        let mut logged = Changes::default();
        if self.database == Database::Decoder {
            blocks
                .iter()
                .rev()
                .for_each(|block| logged.insert(reorg_event(block)));
        }
        self.write(restoring.iter_mut().chain(logged.iter_mut()).collect())
            .await?;
        self.epoch = Epoch::raise(self.connection()).await?;
        let tip = self.reader.tip().await?;
        self.probe.passed(Step::StateRestored).await;

        self.connection().script("COMMIT").await?;
        self.probe.passed(Step::UnwindCommitted).await;
        Ok(Some(Unwound {
            heights,
            tip,
            restored,
        }))
    }

    /// Removes whichever blocks are at `height` or above.
    pub async fn unwind_from(&mut self, height: u64) -> Result<Option<Unwound>, StoreError> {
        match self.reader.first_block_from(height).await? {
            Some(first) => self.unwind(first).await,
            None => Ok(None),
        }
    }

    /// Removes every block without trusting the undo data. Lookup ids stay, as followers hold them.
    pub async fn clear(&mut self) -> Result<(), StoreError> {
        self.begin().await?;
        let bookkeeping = [StoredBlock::TABLE, UndoPart::TABLE];
        for table in self.database.tables().iter().chain(&bookkeeping) {
            if table.scope != Scope::Permanent {
                self.connection()
                    .script(&format!("DELETE FROM `{}`", table.name))
                    .await?;
            }
        }
        self.connection().script("COMMIT").await
    }

    pub fn connection(&mut self) -> &mut Connection {
        self.reader.connection()
    }

    /// Starts a transaction that only the current epoch's writer can commit.
    pub async fn begin(&mut self) -> Result<(), StoreError> {
        self.epoch.begin(self.reader.connection()).await
    }

    /// A stock sync server on the same database writes the transparency log too, and may have logged
    /// a block that a reorg had just removed.
    async fn clear_foreign_log(&mut self, blocks: &[BlockDelta]) -> Result<(), StoreError> {
        for (table, column) in [
            (SyncMeta::TABLE, "block_index"),
            (MerkleEpoch::TABLE, "epoch"),
        ] {
            let mut changes = blocks.iter().flat_map(|delta| delta.changes.iter());
            if let Some(first) = changes.find(|change| change.table == table)
                && let Value::Int(from) = first.row()[table.position(column)]
            {
                self.delete_from(table, from).await?;
            }
        }
        Ok(())
    }

    async fn write(&mut self, mut changes: Vec<&mut Change>) -> Result<LookupNames, StoreError> {
        assign_serials(self.connection(), &mut changes).await?;
        let names = assign_lookup_ids(self.connection(), &mut changes).await?;
        if self.database == Database::Decoder {
            replace_early_keys(self.connection(), &mut changes).await?;
        }
        self.probe.passed(Step::LookupsWritten).await;
        let changes: Vec<&Change> = changes.into_iter().map(|change| &*change).collect();
        write_changes(self.connection(), &changes).await?;
        Ok(names)
    }

    /// Reads the undo records of all `heights`, so that a missing one is found before any deletion.
    async fn plan(&mut self, heights: RangeInclusive<u64>) -> Result<Plan, StoreError> {
        let (database, mut plan) = (self.database, Plan::default());
        let mut expected = *heights.start();
        let missing = |height| StoreError::Damaged(format!("block {height} has no undo data"));
        let clause = "WHERE block_index >= ? ORDER BY block_index, part DESC";
        let from = [expected.into_value()];
        self.reader
            .scan(UndoPart::TABLE, clause, &from, |row| {
                let part = UndoPart::from_row(row)?;
                if part.block_index != expected {
                    return Err(missing(expected));
                }
                if plan.add_part(|name| database.own_table(name), part)? {
                    expected += 1;
                }
                Ok(())
            })
            .await?;
        match heights.contains(&expected) {
            true => Err(missing(expected)),
            false => Ok(plan),
        }
    }

    async fn delete_from(&mut self, table: &Table, from: i64) -> Result<(), StoreError> {
        let Scope::Appended(column) = table.scope else {
            return Err(StoreError::Damaged(format!(
                "undo data truncates {}",
                table.name
            )));
        };
        let sql = format!("DELETE FROM `{}` WHERE `{column}` >= ?", table.name);
        self.connection()
            .execute(&sql, [&from.into_value()])
            .await
            .map(drop)
    }
}

/// How stock readers of the Decoder DB learn that a block was removed.
fn reorg_event(BlockRef { height, hash }: &BlockRef) -> Event {
    Event {
        id: None,
        time: current_time(),
        code: "REORG".into(),
        data: format!(r#"[{{"block_index":{height},"block_hash":"{hash}"}}]"#),
    }
}

pub(super) fn record_block(block: BlockRef, changes: &Changes, bookkeeping: &mut Changes) {
    let block_index = block.height;
    bookkeeping.insert(StoredBlock {
        block_index,
        block_hash: block.hash.to_byte_array().to_vec(),
        size_bytes: changes.size_bytes() as u64,
    });
    let record = undo::encode(changes);
    for (part, data) in (0..).zip(record.chunks(UNDO_PART_BYTES).rev()) {
        bookkeeping.insert(UndoPart {
            block_index,
            part,
            data: data.to_vec(),
        });
    }
}
