//! Reads a database's rows back into the types that wrote them.

use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;

use super::StoreError;
use super::live::LiveState;
use super::registry::node::StoredBlock;
use super::registry::{Cell, Kind, MalformedRow, Row, Table, TableRow, Value};
use super::sql::Connection;
use crate::chain::BlockRef;

/// In clauses the table being read is called `t`.
pub struct Reader {
    connection: Connection,
}

impl Reader {
    pub(super) fn new(connection: Connection) -> Self {
        Self { connection }
    }

    pub fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    /// Until `end_snapshot`, every read sees the same committed block.
    pub async fn begin_snapshot(&mut self) -> Result<(), StoreError> {
        self.connection
            .script(self.connection.dialect().begin_read())
            .await
    }

    pub async fn end_snapshot(&mut self) -> Result<(), StoreError> {
        self.connection.script("COMMIT").await
    }

    /// The last block that was committed.
    pub async fn tip(&mut self) -> Result<Option<BlockRef>, StoreError> {
        let last = self
            .select("ORDER BY block_index DESC LIMIT 1", &[])
            .await?;
        last.first().map(block_ref).transpose()
    }

    pub async fn first_block_from(&mut self, height: u64) -> Result<Option<BlockRef>, StoreError> {
        let clause = "WHERE block_index >= ? ORDER BY block_index LIMIT 1";
        let first = self.select(clause, &[height.into_value()]).await?;
        first.first().map(block_ref).transpose()
    }

    pub async fn blocks(
        &mut self,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<BlockRef>, StoreError> {
        self.between("block_index", heights)
            .await?
            .iter()
            .map(block_ref)
            .collect()
    }

    /// The heights of the next blocks from `from` up, as many as fit the limits but at least one.
    pub async fn next_heights(
        &mut self,
        from: u64,
        max_blocks: u64,
        max_bytes: usize,
    ) -> Result<Option<RangeInclusive<u64>>, StoreError> {
        let clause = "WHERE block_index >= ? ORDER BY block_index LIMIT ?";
        let blocks: Vec<StoredBlock> = self
            .select(clause, &[from.into_value(), max_blocks.into_value()])
            .await?;
        let mut bytes = 0;
        let fitting = blocks.iter().take_while(|block| {
            let has_room = bytes < max_bytes as u64;
            bytes += block.size_bytes;
            has_room
        });
        Ok(fitting
            .last()
            .map(|last| blocks[0].block_index..=last.block_index))
    }

    /// Fills `state` from its tables, and returns the block that it then stands at.
    pub async fn load<S: LiveState>(
        &mut self,
        state: &mut S,
    ) -> Result<Option<BlockRef>, StoreError> {
        self.begin_snapshot().await?;
        let tip = self.tip().await?;
        for table in S::TABLES {
            self.scan(table, "", &[], |row| Ok(state.put(table, row)?))
                .await?;
        }
        self.end_snapshot().await?;
        state.settle().map_err(StoreError::Damaged)?;
        Ok(tip)
    }

    /// The rows whose `column` is in `range`, ordered by it.
    pub async fn between<R: TableRow>(
        &mut self,
        column: &str,
        range: RangeInclusive<u64>,
    ) -> Result<Vec<R>, StoreError> {
        let clause = format!("WHERE t.`{column}` BETWEEN ? AND ? ORDER BY t.`{column}`");
        self.select(
            &clause,
            &[range.start().into_value(), range.end().into_value()],
        )
        .await
    }

    pub async fn select<R: TableRow>(
        &mut self,
        clause: &str,
        parameters: &[Value],
    ) -> Result<Vec<R>, StoreError> {
        let rows = self
            .connection
            .fetch(&R::TABLE.select(clause), parameters)
            .await?;
        Ok(rows
            .into_iter()
            .map(R::from_row)
            .collect::<Result<_, _>>()?)
    }

    /// Streams a table's rows, with text in place of lookup ids.
    pub async fn scan(
        &mut self,
        table: &Table,
        clause: &str,
        parameters: &[Value],
        visit: impl FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.connection
            .for_each(&table.select(clause), parameters, visit)
            .await
    }

    /// A whole table, by its numeric key or, if it has none, in the order of insertion.
    pub async fn rows_as_written(&mut self, table: &Table) -> Result<Vec<Row>, StoreError> {
        let clause = format!("ORDER BY t.{}", self.connection.dialect().row_id());
        self.rows(table, &clause).await
    }

    /// As `scan`, for few enough rows to hold.
    pub async fn rows(&mut self, table: &Table, clause: &str) -> Result<Vec<Row>, StoreError> {
        self.connection.fetch(&table.select(clause), []).await
    }
}

impl Table {
    /// Selects every column, with text in place of lookup ids.
    pub fn select(&self, clause: &str) -> String {
        let columns = self
            .columns
            .iter()
            .map(|column| match (column.name, column.kind) {
                (name, Kind::Lookup(lookup)) => {
                    format!(
                        "(SELECT `{}` FROM `{}` WHERE id = t.`{name}`)",
                        lookup.columns[1].name, lookup.name
                    )
                }
                _ => column.expression(),
            });
        format!(
            "SELECT {} FROM `{}` t {clause}",
            columns.collect::<Vec<_>>().join(", "),
            self.name
        )
    }
}

fn block_ref(stored: &StoredBlock) -> Result<BlockRef, StoreError> {
    let hash = BlockHash::from_slice(&stored.block_hash).map_err(|_| MalformedRow {
        table: StoredBlock::TABLE.name,
        column: "block_hash",
    })?;
    Ok(BlockRef {
        height: stored.block_index,
        hash,
    })
}
