//! Follows a table whose rows are only ever added.

use crate::explorer::cells::Read;
use crate::limits::explorer::SCAN_ROWS;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;

/// The id of the last row that was read. In statements the table is `m`.
#[derive(Clone, Copy, Default)]
pub struct Tail(pub u64);

impl Tail {
    pub async fn end_of(db: &mut Connection, table: &str) -> Result<Self, StoreError> {
        let sql = format!("SELECT MAX({}) FROM {table}", db.dialect().row_id());
        Ok(Self(db.scalar(&sql, []).await?.unwrap_or(0)))
    }

    /// Shows each new row's id and its `columns` to `visit`.
    pub async fn read(
        &mut self,
        db: &mut Connection,
        columns: &str,
        from: &str,
        mut visit: impl FnMut(u64, &[Value]) + Send,
    ) -> Result<(), StoreError> {
        let id = format!("m.{}", db.dialect().row_id());
        let sql = format!(
            "SELECT {id}, {columns} FROM {from} WHERE {id} > ? ORDER BY {id} LIMIT {SCAN_ROWS}"
        );
        loop {
            let (after, mut rows) = (self.0.into_value(), 0);
            let take = |row: Vec<Value>| {
                (self.0, rows) = (row[0].int().unwrap_or(self.0), rows + 1);
                visit(self.0, &row[1..]);
                Ok(())
            };
            db.for_each(&sql, [&after], take).await?;
            if rows < SCAN_ROWS {
                return Ok(());
            }
            tokio::task::yield_now().await;
        }
    }
}

/// Which balances have changed.
#[derive(Default)]
pub struct Movements([Tail; 2]);

impl Movements {
    pub async fn end(db: &mut Connection) -> Result<Self, StoreError> {
        let credits = Tail::end_of(db, "credits").await?;
        Ok(Self([credits, Tail::end_of(db, "debits").await?]))
    }

    /// Pairs of address id and tick id.
    pub async fn read(&mut self, db: &mut Connection) -> Result<Vec<[u64; 2]>, StoreError> {
        let mut moved = foldhash::HashSet::default();
        for (tail, from) in self.0.iter_mut().zip(["credits m", "debits m"]) {
            let note = |_, row: &[Value]| {
                moved.insert([0, 1].map(|at| row[at].int().unwrap_or(0)));
            };
            tail.read(db, "m.address_id, m.tick_id", from, note).await?;
        }
        Ok(moved.into_iter().collect())
    }
}
