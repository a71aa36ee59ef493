//! The only writer of the Hub DB. Every change to a mirrored row passes through `put` or `remove`,
//! and so reaches the log.

use indexmap::{IndexMap, IndexSet};

use super::changes::lower;
use super::{Mirrored, Reach, outbox};
use crate::chain::Network;
use crate::limits::PAGE_ROWS;
use crate::storage::changes::Change;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::{Connection, Tuples, write_changes};
use crate::storage::{Epoch, Ids, Place, StoreError};

type Hasher = foldhash::fast::RandomState;

/// After an error, drop it: that ends its transaction.
pub struct HubWriter {
    pub connection: Connection,
    epoch: Epoch,
    /// Of the open transaction, if it has changed a mirrored row.
    reach: Option<Reach>,
}

/// How far a mirror can be relied on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Completeness {
    /// The last read of the hub's tables was finished.
    pub is_whole: bool,
    /// It has every row that the hub made before this time.
    pub watermark: u64,
}

impl Completeness {
    pub async fn read(hub: &mut Connection) -> Result<Self, StoreError> {
        let sql = "SELECT watermark FROM node_hub_state WHERE is_whole = 1";
        let watermark = hub.scalar(sql, []).await?;
        Ok(Self {
            is_whole: watermark.is_some(),
            watermark: watermark.unwrap_or(0),
        })
    }
}

impl HubWriter {
    pub async fn take_over(place: &Place) -> Result<Self, StoreError> {
        let mut connection = place.connect().await?;
        Ok(Self {
            epoch: Epoch::take_over(&mut connection).await?,
            connection,
            reach: None,
        })
    }

    /// Records the database's one network, and where its rows come from. A new origin has neither
    /// been read nor been told anything.
    pub async fn adopt(
        &mut self,
        network: Option<Network>,
        origin: &str,
    ) -> Result<(), StoreError> {
        self.begin().await?;
        let hub = &mut self.connection;
        let sql = "SELECT network FROM node_hub_state";
        let stored: Option<String> = hub.scalar(sql, []).await?;
        if let (Some(stored), Some(network)) = (&stored, network)
            && stored != network.name()
        {
            return Err(StoreError::Refused(format!(
                "it holds the prices of {stored}, not of {}. Move it away, or set another data_dir or storage.prefix",
                network.name()
            )));
        }
        let network = stored.or(network.map(|it| it.name().into())).into_value();
        let origin = Value::Text(origin.chars().take(255).collect());
        let sql = "SELECT 1 FROM node_hub_state WHERE origin = ?";
        if hub.fetch(sql, [&origin]).await?.is_empty() {
            let sql = "REPLACE INTO node_hub_state VALUES (1, NULL, ?, 0, 0)";
            hub.execute(sql, [&origin]).await?;
            hub.script("UPDATE node_hub_sent SET attempts = 0, due_at = 0")
                .await?;
        }
        let sql = "UPDATE node_hub_state SET network = ?";
        hub.execute(sql, [&network]).await?;
        self.commit().await.map(drop)
    }

    pub async fn begin(&mut self) -> Result<(), StoreError> {
        self.epoch.begin(&mut self.connection).await
    }

    /// Returns whether a mirrored row changed.
    pub async fn commit(&mut self) -> Result<bool, StoreError> {
        let reach = self.reach.take();
        if let Some(reach) = reach {
            reach.log(&mut self.connection).await?;
        }
        self.connection.script("COMMIT").await?;
        Ok(reach.is_some())
    }

    /// A watermark never falls.
    pub async fn reach_watermark(&mut self, time: u64) -> Result<(), StoreError> {
        let sql = "UPDATE node_hub_state SET is_whole = 1, \
                   watermark = CASE WHEN watermark < ? THEN ? ELSE watermark END";
        let time = time.into_value();
        self.connection.execute(sql, [&time, &time]).await.map(drop)
    }

    /// Until the next watermark, if this transaction has changed a row.
    pub async fn doubt_wholeness(&mut self) -> Result<(), StoreError> {
        match self.reach {
            Some(_) => {
                (self
                    .connection
                    .script("UPDATE node_hub_state SET is_whole = 0"))
                .await
            }
            None => Ok(()),
        }
    }

    pub async fn select(
        &mut self,
        table: Mirrored,
        condition: &str,
        parameters: &[Value],
    ) -> Result<Vec<Row>, StoreError> {
        let sql = table.table().select(&format!("WHERE {condition}"));
        self.connection.fetch(&sql, parameters).await
    }

    /// Stores rows by their keys, and returns their ids here. Where a key is taken, `merge` makes one
    /// row of the held and the new.
    pub async fn put(
        &mut self,
        table: Mirrored,
        rows: Vec<Row>,
        merge: impl Fn(&Row, Row) -> Row,
    ) -> Result<Ids, StoreError> {
        let schema = table.table();
        let positions = Vec::from_iter(table.key().iter().map(|name| schema.position(name)));
        let key = |row: &Row| Row::from_iter(positions.iter().map(|at| row[*at].clone()));
        let created_at = schema.position("created_at");
        let leading = rows.iter().map(|row| &row[positions[0]..][..1]);
        let leading = Vec::from_iter(IndexSet::<_, Hasher>::from_iter(leading));
        let neighbours = Tuples::matching(&schema.select(""), &table.key()[..1]);
        let held = neighbours.fetch(&mut self.connection, &leading).await?;
        let mut held = foldhash::HashMap::from_iter(held.into_iter().map(|row| (key(&row), row)));

        let first_id = self.last_id(table).await? + 1;
        let (mut next_id, mut ids) = (first_id, Ids::new());
        let mut changes = IndexMap::<Row, Change, Hasher>::default();
        changes.reserve(rows.len());
        for mut row in rows {
            let change = changes.entry(key(&row)).or_insert_with_key(|key| Change {
                table: schema,
                before: held.remove(key),
                after: None,
            });
            match change.after.as_ref().or(change.before.as_ref()) {
                Some(old) => {
                    row = merge(old, row);
                    (row[0], row[created_at]) = (old[0].clone(), old[created_at].clone());
                }
                None => (row[0], next_id) = (next_id.into_value(), next_id + 1),
            }
            ids.extend(u64::from_value(row[0].clone()));
            change.after = Some(row);
        }
        let changes = Vec::from_iter(changes.values().filter(|it| it.before != it.after));
        write_changes(&mut self.connection, &changes).await?;
        if next_id > first_id {
            // Stock mirrors resume after their highest id, so none is ever used again.
            let last = [Value::Text(table.name().into()), (next_id - 1).into_value()];
            let sql = "REPLACE INTO node_sequences VALUES (?, ?)";
            self.connection.execute(sql, &last).await?;
        }
        let touched = changes
            .iter()
            .flat_map(|it| it.before.iter().chain(&it.after));
        self.note(table, touched.collect()).await?;
        Ok(ids)
    }

    /// Takes rows as `select` gives them.
    pub async fn remove(&mut self, table: Mirrored, rows: &[Row]) -> Result<(), StoreError> {
        let ids = Vec::from_iter(rows.iter().map(|row| &row[..1]));
        let delete = Tuples::matching(&format!("DELETE FROM `{}`", table.name()), &["id"]);
        delete.execute(&mut self.connection, &ids).await?;
        outbox::offer_again(&mut self.connection, table, rows).await?;
        self.note(table, rows.iter().collect()).await
    }

    /// Removes every row but those with these ids.
    pub async fn keep_only(&mut self, table: Mirrored, kept: &Ids) -> Result<(), StoreError> {
        let count = format!("SELECT COUNT(*) FROM `{}`", table.name());
        if self.connection.scalar(&count, []).await? == Some(kept.len()) {
            return Ok(());
        }
        let (mut strays, all) = (Ids::new(), format!("SELECT id FROM `{}`", table.name()));
        let note = |row: Row| {
            let ids = row.into_iter().filter_map(u64::from_value);
            strays.extend(ids.filter(|id| !kept.contains(*id)));
            Ok(())
        };
        self.connection.for_each(&all, [], note).await?;
        let (select, mut strays) = (table.table().select(""), strays.into_iter().peekable());
        while strays.peek().is_some() {
            let ids = Vec::from_iter(strays.by_ref().take(PAGE_ROWS).map(|id| [id.into_value()]));
            let by_id = Tuples::matching(&select, &["id"]);
            let rows = by_id.fetch(&mut self.connection, &ids).await?;
            self.remove(table, &rows).await?;
        }
        Ok(())
    }

    async fn last_id(&mut self, table: Mirrored) -> Result<u64, StoreError> {
        let name = table.name();
        let sql = format!(
            "SELECT (SELECT MAX(id) FROM `{name}`), \
             (SELECT last_id FROM node_sequences WHERE name = '{name}')"
        );
        let ids = self.connection.fetch(&sql, []).await?.into_iter().flatten();
        Ok(ids.filter_map(u64::from_value).max().unwrap_or(0))
    }

    async fn note(&mut self, table: Mirrored, rows: Vec<&Row>) -> Result<(), StoreError> {
        if rows.is_empty() {
            return Ok(());
        }
        let reach = self.reach.get_or_insert_default();
        for row in &rows {
            reach.extend(table, table.record(row));
        }
        if table == Mirrored::ValidatorSets {
            let blocks = rows
                .iter()
                .map(|row| table.record(row).number("snapshot_block"));
            let sql =
                "SELECT MIN(effective_time) FROM cross_chain_matches WHERE snapshot_block >= ?";
            let first = [blocks.min().into_value()];
            if let Some(time) = self.connection.scalar(sql, &first).await? {
                lower(&mut reach.due_time, time);
            }
        }
        Ok(())
    }
}
