//! Stores a source's rows. They may add to history only within the step, and change no row that a
//! block hash covers, so what was checked stays checked.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use foldhash::{HashMap, HashSet};

use super::balances::Fingerprint;
use super::{Journal, Refusal};
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::changes::{Change, Changes};
use crate::storage::registry::{Cell, Row, Table, Value};
use crate::storage::sql::{Connection, Tuples, rows_by_key};
use crate::storage::{Database, StoreError};
use crate::sync::Topic;
use crate::sync::client::{LiveBlock, Rows, Section};

/// Tables whose rows never change once their block is checked.
const SEALED: &[&str] = &[
    "actions",
    "blocks",
    "contract_emissions",
    "contract_executions",
    "contract_state",
    "contracts",
    "deposits",
    "escrow_leaf_journal",
    "sync_meta",
    "transaction_outputs",
    "transactions",
    "withdrawals",
];
/// Tables in which a block may file a new row under an earlier action or height.
const BACKDATED: &[&str] = &["mappings_files", "validator_rewards"];

pub struct Intake {
    database: Database,
    /// The step's first height; `None` if the copy was empty.
    pub first_height: Option<u64>,
    /// The first action of the step or, in a Decoder DB, its first transaction.
    pub first_index: u64,
    highest_height: u64,
    highest_index: u64,
    /// Credits under earlier actions, which must turn out to be refunds of unstakes.
    pub late_credits: usize,
    /// The source's `balances`, which are not stored but must equal what the entries add up to.
    pub claimed_balances: Option<Fingerprint>,
    sent_dispensers: HashSet<u64>,
    pub tables: BTreeSet<&'static str>,
    pub journal: Journal,
}

type Sent<'a> = (Section, &'a Row);

impl Intake {
    pub async fn new(
        db: &mut Connection,
        topic: Topic,
        keep: Option<u64>,
    ) -> Result<Self, StoreError> {
        let last_index = last_index(db, topic.database).await?;
        Ok(Self {
            database: topic.database,
            first_height: keep.map(|keep| keep + 1),
            first_index: last_index.map_or(0, |last| last + 1),
            highest_height: 0,
            highest_index: 0,
            late_credits: 0,
            claimed_balances: None,
            sent_dispensers: HashSet::default(),
            tables: BTreeSet::new(),
            journal: Journal {
                undo: keep.map(|_| Changes::default()),
                undo_bytes: 0,
            },
        })
    }

    /// Pieces are in the order in which they happened.
    pub async fn put<'a>(
        &mut self,
        db: &mut Connection,
        pieces: impl IntoIterator<Item = &'a Rows>,
    ) -> Result<(), Refusal> {
        let mut tables: BTreeMap<&str, (&Stored, Vec<Sent>)> = BTreeMap::new();
        for piece in pieces {
            let entry = tables.entry(piece.stored.table.name);
            let (_, rows) = entry.or_insert((piece.stored, Vec::new()));
            rows.extend(piece.rows.iter().map(|row| (piece.section, row)));
        }
        for (name, (stored, rows)) in tables {
            self.tables.insert(name);
            let storing = self.put_table(db, stored, rows).await;
            storing.map_err(|refusal| match refusal {
                // The rows broke a constraint, which says nothing against the database.
                Refusal::Store(StoreError::Damaged(cause)) => {
                    let cause = cause.escape_debug();
                    self.misfit(format!("its rows do not fit {name}: {cause}"))
                }
                other => other,
            })?;
        }
        Ok(())
    }

    async fn put_table(
        &mut self,
        db: &mut Connection,
        stored: &'static Stored,
        rows: Vec<Sent<'_>>,
    ) -> Result<(), Refusal> {
        let table = &stored.table;
        match table.name {
            "merkle_epochs" => return Ok(()),
            "balances" => {
                let claimed = self.claimed_balances.get_or_insert_default();
                rows.iter().for_each(|(_, row)| claimed.add(&row[1..]));
                return Ok(());
            }
            "dispensers" if self.database == Database::Decoder && self.first_height.is_some() => {
                let keys = rows.iter().map(|(_, row)| key_digest(table, row));
                self.sent_dispensers.extend(keys);
            }
            _ => {}
        }
        let mut are_new = Vec::with_capacity(rows.len());
        for (_, row) in &rows {
            are_new.push(self.is_of_step(stored, row)?);
        }
        let only_adds = rows.iter().all(|(section, _)| *section == Section::Added);
        let is_sealed = SEALED.contains(&table.name) || table.key_columns().is_empty();
        if is_sealed {
            let late = are_new.iter().filter(|is_new| !**is_new).count();
            if !only_adds || (late > 0 && table.name != "credits") {
                return Err(Refusal::Wrong(format!(
                    "it changes the {} of earlier blocks",
                    table.name
                )));
            }
            self.late_credits += late;
        }
        if is_sealed || (only_adds && self.first_height.is_none()) {
            // These two tables' ids mean nothing, and differ from server to server.
            let skipped = usize::from(
                matches!(table.name, "blocks" | "sync_meta") && table.columns[0].name == "id",
            );
            let values = Vec::from_iter(rows.iter().map(|(_, row)| &row[skipped..]));
            let insert = Tuples::insert(table.name, &table.columns[skipped..]);
            return Ok(insert.execute(db, &values).await?);
        }
        self.put_keyed(db, stored, rows.into_iter().zip(are_new))
            .await
    }

    async fn put_keyed(
        &mut self,
        db: &mut Connection,
        stored: &'static Stored,
        rows: impl Iterator<Item = (Sent<'_>, bool)>,
    ) -> Result<(), Refusal> {
        let table = &stored.table;
        let mut latest: HashMap<Row, (Option<&Row>, bool)> = HashMap::default();
        for ((section, row), is_new) in rows {
            let after = (section != Section::Removed).then_some(row);
            let earlier = latest.insert(table.key_of(row), (after, is_new));
            if stored.travel == Travel::Lookup && earlier.is_some_and(|(it, _)| it != after) {
                return Err(self.misfit(format!("it gives an id of {} two values", table.name)));
            }
        }
        let keys = Vec::from_iter(latest.keys().map(Vec::as_slice));
        let mut held = rows_by_key(db, table, table.key_columns(), &keys).await?;
        let (mut changes, mut history) = (Vec::new(), Vec::new());
        for (key, (after, is_new)) in latest {
            let before = held.remove(&key);
            // A fiat's name is a label, which a frame may leave out.
            let is_same_fiat = |(a, b): (&Row, &Row)| table.name == "index_fiats" && a[1] == b[1];
            if before.as_ref() == after || before.as_ref().zip(after).is_some_and(is_same_fiat) {
                continue;
            }
            let is_foreign = match (&before, after) {
                (Some(_), _) if stored.travel == Travel::Lookup => true,
                (Some(before), Some(after)) => identity(stored, before) != identity(stored, after),
                (None, _) => !is_new && !BACKDATED.contains(&table.name),
                (Some(_), None) => false,
            };
            if is_foreign {
                let name = table.name;
                return Err(self.misfit(format!("its {name} have other ids than this copy's")));
            }
            // A reorg deletes a step's history by range, and leaves lookups and events.
            let needs_no_undo = stored.travel == Travel::Lookup
                || table.name == "events"
                || (is_new && owner_column(stored).is_some());
            match (before, after) {
                (None, Some(after)) if needs_no_undo => history.push(after),
                (before, after) => changes.push(Change {
                    table,
                    before,
                    after: after.cloned(),
                }),
            }
        }
        history.sort_unstable();
        let insert = Tuples::insert(table.name, table.columns);
        insert.execute(db, &history).await?;
        Ok(self.journal.write(db, changes).await?)
    }

    /// Whether the row belongs to one of the step's blocks, if it belongs to any block.
    fn is_of_step(&mut self, stored: &Stored, row: &Row) -> Result<bool, Refusal> {
        let name_height = stored.column("block_index");
        if let (Travel::Lookup, Some(column)) = (stored.travel, name_height) {
            let height = u64::from_value(row[column].clone()).unwrap_or(0);
            self.highest_height = self.highest_height.max(height);
        }
        let Some(column) = owner_column(stored) else {
            return Ok(true);
        };
        let Some(owner) = u64::from_value(row[column].clone()) else {
            let name = stored.table.name;
            return Err(Refusal::Wrong(format!("a row of {name} is of no block")));
        };
        let (first, highest) = match stored.travel {
            Travel::ByBlock(_) => (self.first_height.unwrap_or(0), &mut self.highest_height),
            _ => (self.first_index, &mut self.highest_index),
        };
        *highest = owner.max(*highest);
        Ok(owner >= first)
    }

    /// In an empty copy there are no other ids to clash with.
    fn misfit(&self, problem: String) -> Refusal {
        match self.first_height {
            Some(_) => Refusal::ForeignIds(problem),
            None => Refusal::Wrong(problem),
        }
    }

    /// A row of a later block would escape this step's check.
    pub async fn expect_within(&self, db: &mut Connection, last: u64) -> Result<(), Refusal> {
        let last_index = last_index(db, self.database).await?.unwrap_or(0);
        match self.highest_height <= last && self.highest_index <= last_index {
            true => Ok(()),
            false => Err(Refusal::Wrong(format!(
                "it sent rows that are of no block up to {last}"
            ))),
        }
    }

    /// For a source that sent the whole table.
    pub async fn drop_unsent_dispensers(&mut self, db: &mut Connection) -> Result<(), StoreError> {
        let table = &Database::Decoder.table("dispensers").table;
        let mut removals = Vec::new();
        let keep_or_drop = |row: Row| {
            if !self.sent_dispensers.contains(&key_digest(table, &row)) {
                removals.push(Change {
                    table,
                    before: Some(row),
                    after: None,
                });
            }
            Ok(())
        };
        db.for_each(&table.select(""), [], keep_or_drop).await?;
        self.journal.write(db, removals).await
    }

    /// Outside any step, so no reorg undoes it: the next replacement does.
    pub async fn replace_dispensers(
        &mut self,
        db: &mut Connection,
        pieces: &[Rows],
    ) -> Result<(), Refusal> {
        db.script("DELETE FROM dispensers").await?;
        self.put(db, pieces).await
    }
}

fn key_digest(table: &Table, row: &Row) -> u64 {
    foldhash::quality::FixedState::default().hash_one(table.key_of(row))
}

/// What no change to a row may alter. A reward moves to the last block that publishes its round.
fn identity<'a>(stored: &Stored, row: &'a Row) -> Vec<&'a Value> {
    match stored.table.name {
        "validator_rewards" => [
            "source_id",
            "signing_pubkey_id",
            "reward_type",
            "round_reference",
        ]
        .map(|name| &row[stored.table.position(name)])
        .into(),
        _ => Vec::from_iter(owner_column(stored).map(|column| &row[column])),
    }
}

/// The column that ties a row to its block.
fn owner_column(stored: &Stored) -> Option<usize> {
    match stored.travel {
        Travel::ByBlock(name) | Travel::ByAction(name) | Travel::ByTransaction(name) => {
            stored.column(name)
        }
        _ => None,
    }
}

/// The table that numbers what a block holds, and its key.
fn numbering(database: Database) -> (&'static str, &'static str) {
    match database {
        Database::Decoder => ("transactions", "tx_index"),
        Database::Indexer => ("actions", "action_index"),
    }
}

async fn last_index(db: &mut Connection, database: Database) -> Result<Option<u64>, StoreError> {
    let (table, column) = numbering(database);
    db.scalar(&format!("SELECT MAX({column}) FROM {table}"), [])
        .await
}

/// Deletes the history of the blocks above `keep`.
pub async fn delete_above(
    db: &mut Connection,
    database: Database,
    keep: u64,
) -> Result<(), StoreError> {
    let (table, column) = numbering(database);
    let height = (keep + 1).into_value();
    let sql = format!(
        "SELECT {column} FROM {table} WHERE block_index >= ? ORDER BY block_index, {column} LIMIT 1"
    );
    let index = db
        .scalar::<u64>(&sql, [&height])
        .await?
        .map(Cell::into_value);
    for stored in database.catalogue() {
        let name = stored.table.name;
        let (column, from) = match (stored.travel, &index) {
            (Travel::ByBlock(column), _) => (column, &height),
            (Travel::ByAction(column) | Travel::ByTransaction(column), Some(index)) => {
                (column, index)
            }
            (Travel::Lookup, _) if stored.column("block_index").is_some() => {
                ("block_index", &height)
            }
            _ if name == "state_tree_roots" => ("block_index", &height),
            _ if name == "merkle_epochs" => ("end_block", &height),
            _ => continue,
        };
        let sql = format!("DELETE FROM `{name}` WHERE `{column}` >= ?");
        db.execute(&sql, [from]).await?;
    }
    Ok(())
}

/// A stock frame may name addresses and ticks of later blocks, and lacks its own state hash's row.
pub fn tidy(block: &mut LiveBlock) {
    let height = block.attested.height.into_value();
    for piece in (block.tables.iter_mut()).filter(|it| it.stored.travel == Travel::Lookup) {
        if let Some(column) = piece.stored.column("block_index") {
            piece.rows.retain(|row| row[column] <= height);
        }
    }
    let column = Database::Indexer.table("blocks").column("state_hash_id");
    let id = block
        .rows_of("blocks")
        .next()
        .and_then(|row| row.get(column?));
    if let (Some(id @ Value::Int(_)), Some(hash)) = (id, &block.attested.state_hash)
        && !block.rows_of("index_transactions").any(|row| row[0] == *id)
    {
        let rows = vec![vec![id.clone(), Value::Text(hash.clone())]];
        block.tables.push(Rows {
            stored: Database::Indexer.table("index_transactions"),
            section: Section::Added,
            rows,
        });
    }
}
