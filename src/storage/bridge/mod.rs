//! The Bridge DB. Each correlator writes its feed's legs, and the matcher writes transfers.
//!
//! Their transactions take turns, and each reads all that it depends on after it has begun. So none
//! needs an epoch: stale work is what does not extend its feed's cursor.

mod evidence;
mod ingest;
mod query;
mod round;
mod searches;
pub mod tables;
mod trades;
mod valuation;
mod volume;

use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};

pub use self::evidence::evidence_of;
pub use self::ingest::{Batch, Mark};
pub use self::query::{Listed, Position, Query, changes_after, feeds, kept_changes};
pub use self::round::Round;
pub use self::searches::Wanted;
pub use self::trades::{open_trades, settlements};
pub use self::valuation::Quotes;
pub use self::volume::Volume;
use super::registry::{Cell, Row, TableRow, Value};
use super::sql::{Connection, Tuples};
use super::{Engine, Place, StoreError};
use crate::bridge::matching::Groups;
use crate::bridge::{Group, Leg};

impl Engine {
    pub fn bridge_place(&self, network: &str) -> Place {
        let migrations = &[script!("bridge/0001_bridge.sql")];
        self.place(
            "Bridge",
            format!("bridge database of {network}"),
            migrations,
        )
    }
}

/// Clones share the turn to write.
#[derive(Clone)]
pub struct BridgeDb {
    pub place: Place,
    turn: Arc<Mutex<()>>,
}

/// After an error or a cancelled call, drop it: that ends its transaction.
pub struct Session {
    connection: Connection,
    turns: Arc<Mutex<()>>,
    turn: Option<OwnedMutexGuard<()>>,
}

impl BridgeDb {
    pub fn new(place: Place) -> Self {
        Self {
            place,
            turn: Arc::default(),
        }
    }

    pub async fn session(&self) -> Result<Session, StoreError> {
        Ok(Session {
            connection: self.place.connect().await?,
            turns: self.turn.clone(),
            turn: None,
        })
    }
}

impl Session {
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.connection
    }

    async fn begin(&mut self) -> Result<(), StoreError> {
        self.turn = Some(self.turns.clone().lock_owned().await);
        // The update waits for a killed writer's transaction, and for another process's.
        let begin = self.connection.dialect().begin_write();
        let script = format!("{begin}; UPDATE node_meta SET writes = writes + 1");
        self.connection.script(&script).await
    }

    async fn commit(&mut self) -> Result<(), StoreError> {
        self.connection.script("COMMIT").await?;
        self.turn = None;
        Ok(())
    }

    /// Inserts the rows, or overwrites those that have their keys.
    pub async fn put<T: TableRow>(
        &mut self,
        rows: impl IntoIterator<Item = T>,
    ) -> Result<(), StoreError> {
        let rows = Vec::from_iter(rows.into_iter().map(T::into_row));
        let upsert = Tuples::upsert(T::TABLE, self.connection.dialect());
        upsert.execute(&mut self.connection, &rows).await
    }
}

/// The groups whose transfers depend on those `touched`, and all the legs that pair them.
async fn load_groups(
    connection: &mut Connection,
    touched: &[Group],
) -> Result<(Vec<Group>, Groups), StoreError> {
    let mut groups = Groups::default();
    loop {
        let affected = groups.affected(touched);
        let missing = groups.missing(&affected);
        if missing.is_empty() {
            return Ok((affected, groups));
        }
        groups.add(&missing, legs_in(connection, &missing).await?);
    }
}

pub async fn legs_in(
    connection: &mut Connection,
    groups: &[Group],
) -> Result<Vec<Leg>, StoreError> {
    let select = Tuples::matching("SELECT record FROM legs", &["group_id"]);
    let records = column::<String>(select.fetch(connection, &keys(groups)).await?)?;
    records.iter().map(|record| parse(record)).collect()
}

fn keys(groups: &[Group]) -> Vec<[Value; 1]> {
    groups.iter().map(|it| [it.into_value()]).collect()
}

async fn select<T: TableRow>(
    connection: &mut Connection,
    condition: &str,
    parameters: &[Value],
) -> Result<Vec<T>, StoreError> {
    let rows = connection
        .fetch(&T::TABLE.select(condition), parameters)
        .await?;
    rows.into_iter().map(|row| Ok(T::from_row(row)?)).collect()
}

/// The next value of a row.
fn cell<T: Cell>(row: &mut impl Iterator<Item = Value>) -> Result<T, StoreError> {
    let damaged = || StoreError::Damaged("the Bridge DB holds a value of the wrong type".into());
    row.next().and_then(T::from_value).ok_or_else(damaged)
}

fn column<T: Cell>(rows: Vec<Row>) -> Result<Vec<T>, StoreError> {
    let first = |row: Row| cell(&mut row.into_iter());
    rows.into_iter().map(first).collect()
}

fn parse<'a, T: serde::Deserialize<'a>>(record: &'a str) -> Result<T, StoreError> {
    let damaged = |error| StoreError::Damaged(format!("a record in the Bridge DB: {error}"));
    serde_json::from_str(record).map_err(damaged)
}

fn record(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("records have text keys only")
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

/// Users give hashes with and without it.
fn without_0x(hash: &str) -> String {
    hash.trim_start_matches("0x").to_owned()
}
