//! Which rows a snapshot holds.

use std::collections::BTreeMap;

use super::changes::{self, Start};
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::registry::{Cell, Column, Value};
use crate::storage::sql::Connection;
use crate::storage::{Database, Ids, Selection, StoreError};
use crate::sync::Topic;

/// Selections of one table are next to each other, and share no row.
#[derive(Default)]
pub struct Contents {
    pub tables: Vec<Selection>,
    pub updated_rows: Option<Vec<Selection>>,
}

/// How much of the tables that belong to no block a catch-up carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookups {
    Whole,
    Skipped,
    /// Only what the range needs or may have changed.
    Referenced,
}

/// Each follower numbers emissions itself, once it has its first snapshot.
pub fn is_sent_in_range(stored: &Stored, column: &Column) -> bool {
    !(column.name == "id" && stored.table.name == "contract_emissions")
}

/// Whether `/snapshot-rows` serves the table.
pub fn is_paged(database: Database, stored: &Stored) -> bool {
    stored.travel == Travel::Lookup
        || (database, stored.travel) == (Database::Decoder, Travel::Whole)
}

impl Contents {
    pub fn full(database: Database) -> Self {
        let travelling = database
            .catalogue()
            .iter()
            .filter(|it| it.travel != Travel::Never);
        Self {
            tables: travelling.map(Selection::all).collect(),
            updated_rows: None,
        }
    }

    /// The blocks from `height` to `tip`.
    pub async fn since(
        connection: &mut Connection,
        topic: Topic,
        [height, tip]: [u64; 2],
        lookups: Lookups,
    ) -> Result<Self, StoreError> {
        let database = topic.database;
        let (table, column) = match database {
            Database::Decoder => ("transactions", "tx_index"),
            Database::Indexer => ("actions", "action_index"),
        };
        let sql = format!(
            "SELECT {column} FROM {table} WHERE block_index >= ? ORDER BY block_index, {column} LIMIT 1"
        );
        let first = connection.scalar(&sql, [&height.into_value()]).await?;
        let start = Start {
            coin: topic.chain.coin,
            height,
            action: first.unwrap_or(u64::MAX),
            tip,
        };
        let mut range = Range {
            connection,
            database,
            start,
        };

        let mut tables = Vec::new();
        for stored in database.catalogue() {
            tables.extend(range.rows_of(stored, lookups).await?);
        }
        let mut updated_rows = None;
        if database == Database::Indexer {
            tables.extend(range.late_rows().await?);
            updated_rows = Some(range.updated_rows().await?);
        }
        if lookups == Lookups::Referenced {
            let referring = tables.iter().chain(updated_rows.iter().flatten());
            let referenced = range.lookups_of(referring.cloned().collect()).await?;
            tables.extend(referenced);
        }
        let place = |it: &Selection| {
            let mut catalogue = database.catalogue().iter();
            catalogue.position(|stored| stored.table == it.stored.table)
        };
        tables.sort_by_cached_key(place);
        Ok(Self {
            tables,
            updated_rows,
        })
    }
}

struct Range<'a> {
    connection: &'a mut Connection,
    database: Database,
    /// In the Decoder DB, its `action` is a `tx_index`.
    start: Start,
}

impl Range<'_> {
    async fn rows_of(
        &mut self,
        stored: &'static Stored,
        lookups: Lookups,
    ) -> Result<Option<Selection>, StoreError> {
        let selection = match (stored.travel, lookups) {
            (Travel::ByBlock(column), _) => Selection::from(stored, column, self.start.height),
            (Travel::ByAction(column) | Travel::ByTransaction(column), _)
                if self.start.action != u64::MAX =>
            {
                Selection::from(stored, column, self.start.action)
            }
            (_, Lookups::Skipped) if is_paged(self.database, stored) => return Ok(None),
            (Travel::Whole, Lookups::Referenced) => self.changed_part(stored).await?,
            (Travel::Whole, _) | (Travel::Lookup, Lookups::Whole) => Selection::all(stored),
            (Travel::FullSnapshot, Lookups::Referenced) if self.database == Database::Decoder => {
                Selection::all(stored)
            }
            _ => return Ok(None),
        };
        Ok(Some(
            selection.with_columns(|it| is_sent_in_range(stored, it)),
        ))
    }

    /// Of a table that otherwise travels whole.
    async fn changed_part(&mut self, stored: &'static Stored) -> Result<Selection, StoreError> {
        let (whole, height) = (Selection::all(stored), vec![self.start.height.into_value()]);
        Ok(match stored.table.name {
            "pubkeys" => {
                let mut ids = self.ids(&changes::key_holders()).await?;
                if self.database == Database::Decoder && !self.connection.is_foreign() {
                    ids |= self.ids(&changes::rejected_key_holders()).await?;
                }
                Selection::among(stored, "address_id", ids)
            }
            "markets" => {
                // Block times can go back.
                let sql = "SELECT MIN(block_time) FROM blocks WHERE block_index >= ?";
                let earliest: Option<u64> = self.connection.scalar(sql, &height).await?;
                let recent = "t.last_updated IS NULL OR t.last_updated >= ?";
                whole.such_that(recent, vec![earliest.unwrap_or(0).into_value()])
            }
            "merkle_epochs" => Selection::from(stored, "end_block", self.start.height),
            "attest_validator_stats" => {
                let recent = "t.last_updated_block IS NULL OR t.last_updated_block >= ?";
                whole.such_that(recent, height)
            }
            _ => whole,
        })
    }

    async fn late_rows(&mut self) -> Result<Vec<Selection>, StoreError> {
        let (mut selections, mut sent) = (Vec::new(), BTreeMap::<_, Ids>::new());
        for (rule, condition, first) in changes::late_rows(self.start) {
            let sent = sent.entry(rule.table).or_default();
            let ids = self.ids(&rule).await? - &*sent;
            *sent |= &ids;
            let selection = Selection::among(self.stored(rule.table), rule.column, ids);
            selections.push(selection.such_that(condition, vec![first.into_value()]));
        }
        Ok(selections)
    }

    async fn updated_rows(&mut self) -> Result<Vec<Selection>, StoreError> {
        let mut changed = BTreeMap::<_, Ids>::new();
        for rule in changes::updates() {
            let ids = self.ids(&rule).await?;
            *changed.entry((rule.table, rule.column)).or_default() |= ids;
        }
        // These have no key in other servers' schemas, so a row that `tables` has must not come again.
        if let Some(files) = changed.get_mut(&("mappings_files", "action_index")) {
            files.remove_range(self.start.action..);
        }
        let select = |((table, column), ids)| Selection::among(self.stored(table), column, ids);
        Ok(changed.into_iter().map(select).collect())
    }

    async fn lookups_of(
        &mut self,
        referring: Vec<Selection>,
    ) -> Result<Vec<Selection>, StoreError> {
        let mut referenced = BTreeMap::<&str, Ids>::new();
        if self.database == Database::Indexer {
            for table in ["index_addresses", "index_tickers"] {
                referenced.insert(table, self.ids(&changes::first_seen(table)).await?);
            }
        }
        for selection in referring {
            let stored = selection.stored;
            let lookup = |column: &Column| stored.lookups[stored.table.position(column.name)];
            let selection = selection.with_columns(|column| lookup(column).is_some());
            let tables = Vec::from_iter(selection.columns().iter().filter_map(|it| lookup(it)));
            let note = |row: &[Value]| {
                for (table, cell) in tables.iter().zip(row) {
                    if let Value::Int(id) = cell {
                        referenced.entry(table).or_default().insert(*id as u64);
                    }
                }
            };
            if !tables.is_empty() {
                selection.for_each(self.connection, note).await?;
            }
        }
        let select = |(table, ids)| Selection::among(self.stored(table), "id", ids);
        Ok(referenced.into_iter().map(select).collect())
    }

    async fn ids(&mut self, rule: &changes::Rule) -> Result<Ids, StoreError> {
        rule.ids(self.connection, self.start).await
    }

    fn stored(&self, table: &str) -> &'static Stored {
        let stored = self.database.stored(table);
        stored.unwrap_or_else(|| panic!("the catalogue has no {table}"))
    }
}
