//! The bookkeeping of a follower's copy, which moves in steps of one or many blocks.
//!
//! `node_blocks` has a row for the end of each step that the copy can go back to, and `node_undo`
//! what each step did to keyed rows, in the catalogue's columns. History needs no record, since it
//! is deleted by range.

use super::changes::Changes;
use super::registry::node::{StoredBlock, UndoPart};
use super::registry::{Cell, Table, TableRow};
use super::sql::write_changes;
use super::undo::{Plan, Restored};
use super::writer::record_block;
use super::{Database, Reader, StoreError, Writer};
use crate::chain::BlockRef;

impl Database {
    /// A table as a follower's copy writes it.
    pub(super) fn copied_table(self, name: &str) -> Option<&'static Table> {
        let own = || self.own_table(name);
        self.stored(name).map(|stored| &stored.table).or_else(own)
    }
}

impl Reader {
    /// The highest height below `fork` that the copy can go back to.
    pub async fn step_below(&mut self, fork: u64) -> Result<Option<u64>, StoreError> {
        let sql = "SELECT MAX(block_index) FROM node_blocks WHERE block_index < ?";
        self.connection().scalar(sql, [&fork.into_value()]).await
    }
}

impl Writer {
    /// Puts back the keyed rows as they were at `keep`, which must be the end of a step.
    pub async fn undo_steps(&mut self, keep: u64) -> Result<Restored, StoreError> {
        let (database, above) = (self.database, [keep.into_value()]);
        let mut plan = Plan::default();
        let clause = "WHERE block_index > ? ORDER BY block_index, part DESC";
        let add = |row| {
            plan.add_part(|name| database.copied_table(name), UndoPart::from_row(row)?)
                .map(drop)
        };
        self.reader()
            .scan(UndoPart::TABLE, clause, &above, add)
            .await?;
        let restored = plan.into_restored();
        let changes = Vec::from_iter(restored.changes());
        write_changes(self.connection(), &Vec::from_iter(&changes)).await?;
        self.forget_steps("block_index > ?", keep).await?;
        Ok(restored)
    }

    /// Without `undo` the copy can never go back below this step.
    pub async fn end_step(
        &mut self,
        block: BlockRef,
        undo: Option<&Changes>,
    ) -> Result<(), StoreError> {
        if undo.is_none() {
            self.forget_steps("block_index >= ?", 0).await?;
        }
        let mut bookkeeping = Changes::default();
        record_block(block, undo.unwrap_or(&Changes::default()), &mut bookkeeping);
        write_changes(self.connection(), &Vec::from_iter(bookkeeping.iter())).await
    }

    /// Makes the step that ends at `height` one with the next.
    pub async fn join_steps(&mut self, height: u64) -> Result<(), StoreError> {
        let sql = "DELETE FROM node_blocks WHERE block_index = ?";
        let height = height.into_value();
        self.connection().execute(sql, [&height]).await.map(drop)
    }

    async fn forget_steps(&mut self, condition: &str, height: u64) -> Result<(), StoreError> {
        for table in [StoredBlock::TABLE, UndoPart::TABLE] {
            let sql = format!("DELETE FROM {} WHERE {condition}", table.name);
            self.connection()
                .execute(&sql, [&height.into_value()])
                .await?;
        }
        Ok(())
    }
}
