//! A copy's balances: credits less debits, kept up in the database through a bounded cache.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use foldhash::HashMap;
use foldhash::quality::RandomState;

use super::history::{Block, Entry};
use super::{Cells, Journal};
use crate::limits::STEP_CACHE_ROWS;
use crate::protocol::Amount;
use crate::storage::changes::Change;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::{Connection, rows_by_key};
use crate::storage::{Database, StoreError};

/// An address's id and a tick's.
pub type Holding = (u64, u64);

pub struct Balances {
    open: HashMap<Holding, Slot>,
    /// 0 while the table is empty.
    last_id: u64,
}

#[derive(Default)]
struct Slot {
    /// The row's id and amount.
    stored: Option<(u64, Box<str>)>,
    amount: Amount,
}

impl Balances {
    pub async fn new(db: &mut Connection) -> Result<Self, StoreError> {
        let last_id = db.scalar("SELECT MAX(id) FROM balances", []).await?;
        Ok(Self {
            open: HashMap::default(),
            last_id: last_id.unwrap_or(0),
        })
    }

    /// Fetches what the blocks will change.
    pub async fn load(&mut self, db: &mut Connection, blocks: &[Block]) -> Result<(), StoreError> {
        let mut missing = Vec::new();
        for (holding, ..) in blocks.iter().flat_map(movements) {
            self.open.entry(holding).or_insert_with(|| {
                missing.push([holding.0, holding.1].map(Cell::into_value));
                Slot::default()
            });
        }
        if self.last_id == 0 {
            return Ok(());
        }
        let table = &Database::Indexer.table("balances").table;
        let rows = rows_by_key(db, table, &["address_id", "tick_id"], &missing).await?;
        for mut cells in rows.into_values().map(Cells::of) {
            let (id, holding) = (cells.number(), (cells.number(), cells.number()));
            let text: String = cells.next().unwrap_or_default();
            let amount = Amount::parse(&text).unwrap_or_default();
            let stored = Some((id, text.into()));
            self.open.insert(holding, Slot { stored, amount });
        }
        Ok(())
    }

    /// The block must have been loaded.
    pub fn apply(&mut self, block: &Block) {
        for (holding, change) in changes(block) {
            self.open.entry(holding).or_default().amount += &change;
        }
    }

    /// The balances that a block moved, as they are now.
    pub fn moved_by<'a>(&'a self, block: &'a Block) -> impl Iterator<Item = (Holding, &'a Amount)> {
        movements(block)
            .filter_map(|(holding, ..)| Some((holding, &self.open.get(&holding)?.amount)))
    }

    pub fn is_full(&self) -> bool {
        self.open.len() > STEP_CACHE_ROWS
    }

    pub async fn flush(
        &mut self,
        db: &mut Connection,
        journal: &mut Journal,
    ) -> Result<(), StoreError> {
        let table = &Database::Indexer.table("balances").table;
        let mut open = Vec::from_iter(self.open.drain());
        open.sort_unstable_by_key(|(holding, _)| *holding);
        for slots in open.chunks(4_096) {
            let mut changes = Vec::new();
            for ((address, tick), Slot { stored, amount }) in slots {
                let row = |id: u64, amount: String| -> Row {
                    let ids = [id, *address, *tick].map(Cell::into_value);
                    ids.into_iter().chain([Value::Text(amount)]).collect()
                };
                let before = stored.as_ref().map(|(id, text)| row(*id, text.to_string()));
                self.last_id += u64::from(stored.is_none() && !amount.is_zero());
                let id = stored.as_ref().map_or(self.last_id, |(id, _)| *id);
                let after = (!amount.is_zero()).then(|| row(id, amount.to_string()));
                if before != after {
                    changes.push(Change {
                        table,
                        before,
                        after,
                    });
                }
            }
            journal.write(db, changes).await?;
        }
        Ok(())
    }
}

/// Each entry that moves a balance, and whether it is a debit.
fn movements(block: &Block) -> impl Iterator<Item = (Holding, &Entry, bool)> {
    let [credits, debits, _] = &block.entries;
    let credits = credits.iter().chain(&block.refunds).map(|it| (it, false));
    let entries = credits.chain(debits.iter().map(|it| (it, true)));
    entries.filter_map(|(entry, is_debit)| {
        Some((entry.address_id.zip(entry.tick_id)?, entry, is_debit))
    })
}

pub fn changes(block: &Block) -> impl Iterator<Item = (Holding, Amount)> {
    movements(block).filter_map(|(holding, entry, is_debit)| {
        let amount = Amount::parse(entry.amount.as_deref()?)?;
        Some((holding, if is_debit { -&amount } else { amount }))
    })
}

/// Stands for a set of balances, in whatever order and spelling they come.
#[derive(Default, PartialEq)]
pub struct Fingerprint(u64);

impl Fingerprint {
    /// A row's `address_id`, `tick_id` and `amount`.
    pub fn add(&mut self, row: &[Value]) {
        if let [Value::Int(address), Value::Int(tick), Value::Text(amount)] = row {
            let amount = Amount::parse(amount).unwrap_or_default();
            self.add_amount((*address as u64, *tick as u64), &amount);
        }
    }

    pub fn add_amount(&mut self, holding: Holding, amount: &Amount) {
        // Its seed is secret, so a source cannot aim at a sum.
        static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);
        if !amount.is_zero() {
            let digest = HASHER.hash_one((holding, amount.to_string()));
            self.0 = self.0.wrapping_add(digest);
        }
    }

    pub async fn of_table(db: &mut Connection) -> Result<Self, StoreError> {
        let mut fingerprint = Self::default();
        let add = |row: Row| {
            fingerprint.add(&row);
            Ok(())
        };
        let sql = "SELECT address_id, tick_id, amount FROM balances";
        db.for_each(sql, [], add).await?;
        Ok(fingerprint)
    }
}
