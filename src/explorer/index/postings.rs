//! For one table of history: which of its rows belong to each address, tick or other key.

use std::collections::BTreeMap;

use foldhash::HashMap;
use indexmap::IndexSet;

use super::rows::Rows;
use super::tail::Tail;
use super::{Index, Step};
use crate::explorer::cells::Read;
use crate::explorer::fields::TRANSACTION;
use crate::explorer::paging::{Page, Paging};
use crate::explorer::{Outcome, Point};
use crate::limits::explorer::LINEAGE_BLOCKS;
use crate::protocol::collation;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;

/// Up to three ids, or the hash of a text.
pub type Key = [u32; 3];

pub struct Source {
    /// It is `m`, and has an `action_index`.
    pub table: &'static str,
    /// Besides its action `a` and that one's transaction `t`.
    pub joins: String,
    pub facets: Vec<Facet>,
    /// Whether rows of actions that have no transaction are left out of the facets.
    pub needs_transaction: bool,
    /// Whether `network` and `blocks` count its rows.
    pub is_counted: bool,
    /// Whether a facet lists action indexes, rather than row ids.
    pub lists_actions: bool,
}

pub struct Facet {
    pub name: &'static str,
    /// A row is listed under each of these keys that has no null. A key is a list of expressions.
    pub keys: Vec<Vec<String>>,
}

pub struct Postings {
    source: &'static Source,
    facets: Vec<HashMap<Key, Rows>>,
    /// By height, the rows that have a transaction.
    counts: BTreeMap<u32, u32>,
    now: Mark,
    /// Where each of the latest blocks ended.
    marks: Vec<Mark>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    height: u32,
    row: u64,
    row_action: u64,
    last_listed: u32,
    rows: u64,
}

impl Source {
    pub fn from(&self) -> String {
        let (table, joins) = (self.table, &self.joins);
        format!(
            "{table} m LEFT JOIN actions a ON a.action_index = m.action_index {TRANSACTION} {joins}"
        )
    }
}

impl Postings {
    pub fn new(source: &'static Source) -> Self {
        Self {
            source,
            facets: source.facets.iter().map(|_| HashMap::default()).collect(),
            counts: BTreeMap::new(),
            now: Mark::default(),
            marks: Vec::new(),
        }
    }

    pub fn page(&self, facet: &str, key: Key, paging: &Paging) -> Outcome<Page<u64>> {
        let mut facets = self.source.facets.iter().zip(&self.facets);
        let listed = facets.find(|(it, _)| it.name == facet);
        match listed.and_then(|(_, listed)| listed.get(&key)) {
            Some(rows) => paging.of_ids(rows.len(), |at| rows.at(at), |id| rows.count_below(id)),
            None => Ok(paging.empty()),
        }
    }

    pub fn total(&self) -> u64 {
        self.now.rows
    }

    pub fn count_in(&self, height: u64) -> Option<u32> {
        self.counts.get(&height.try_into().ok()?).copied()
    }

    /// On MariaDB a block that is applied again gets new row ids.
    async fn is_stored(&self, db: &mut Connection, mark: Mark) -> Result<bool, StoreError> {
        let (table, id) = (self.source.table, db.dialect().row_id());
        let sql = format!("SELECT action_index FROM {table} WHERE {id} = ?");
        Ok(db.scalar(&sql, [&mark.row.into_value()]).await? == Some(mark.row_action))
    }

    /// Goes back to the end of a block before `kept`: rows after that one's may have been booked
    /// later, under an old action.
    async fn rewind(&mut self, db: &mut Connection, kept: Option<u64>) -> Result<(), StoreError> {
        self.marks.push(self.now);
        (self.marks).retain(|mark| Some(u64::from(mark.height)) <= kept);
        self.marks.pop();
        while let Some(mark) = self.marks.pop() {
            if self.is_stored(db, mark).await? {
                self.now = mark;
                self.counts.split_off(&(mark.height + 1));
                for rows in self.facets.iter_mut().flat_map(HashMap::values_mut) {
                    rows.remove_above(mark.last_listed);
                }
                return Ok(());
            }
        }
        *self = Self::new(self.source);
        Ok(())
    }

    /// `keys` has, for each facet's keys, the positions of their cells.
    fn add(&mut self, row: u64, cells: &[Value], keys: &[Vec<Vec<usize>>]) -> Option<()> {
        let (action, has_transaction) = (cells[0].int()?, cells[2] != Value::Null);
        let height = u32::try_from(cells[1].int().unwrap_or(0)).ok()?;
        let listed = u32::try_from(match self.source.lists_actions {
            true => action,
            false => row,
        });
        let listed = listed.ok()?;
        if height > self.now.height && self.now.rows > 0 {
            if self.marks.len() == LINEAGE_BLOCKS {
                self.marks.drain(..LINEAGE_BLOCKS / 2);
            }
            self.marks.push(self.now);
        }
        self.now = Mark {
            height: height.max(self.now.height),
            row,
            row_action: action,
            last_listed: listed.max(self.now.last_listed),
            rows: self.now.rows + 1,
        };
        if has_transaction && self.source.is_counted {
            *self.counts.entry(height).or_default() += 1;
        }
        if has_transaction || !self.source.needs_transaction {
            for (facet, keys) in self.facets.iter_mut().zip(keys) {
                for key in keys.iter().filter_map(|key| key_of(cells, key)) {
                    facet.entry(key).or_insert(Rows::NONE).insert(listed);
                }
            }
        }
        Some(())
    }
}

impl Index for Postings {
    async fn advance(
        &mut self,
        db: &mut Connection,
        step: Step,
        _: Option<Point>,
    ) -> Result<(), StoreError> {
        match step {
            Step::Onward if self.now.rows == 0 || self.is_stored(db, self.now).await? => {}
            Step::Onward => self.rewind(db, Some(self.now.height.into())).await?,
            Step::Rewound(kept) => self.rewind(db, kept).await?,
        }
        let source = self.source;
        let mut columns = IndexSet::from(["m.action_index", "a.block_index", "a.tx_index"]);
        let mut keys = Vec::new();
        for facet in &source.facets {
            let mut positions = Vec::new();
            for key in &facet.keys {
                positions.push(key.iter().map(|it| columns.insert_full(it).0).collect());
            }
            keys.push(positions);
        }
        let (columns, mut fits) = (Vec::from_iter(columns).join(", "), true);
        let mut tail = Tail(self.now.row);
        let add = |row, cells: &[Value]| fits &= self.add(row, cells, &keys).is_some();
        tail.read(db, &columns, &source.from(), add).await?;
        let too_large = || StoreError::Refused(format!("{} has ids beyond 2^32", source.table));
        fits.then_some(()).ok_or_else(too_large)
    }
}

fn key_of(cells: &[Value], positions: &[usize]) -> Option<Key> {
    let mut key = Key::default();
    for (part, position) in key.iter_mut().zip(positions) {
        match &cells[*position] {
            Value::Text(text) => return Some(text_key(text)),
            cell => *part = cell.int()?.try_into().ok()?,
        }
    }
    Some(key)
}

/// Texts match as the protocol's tables compare them, whatever the engine.
pub fn text_key(text: &str) -> Key {
    let digest = blake3::hash(collation::general_ci_key(text).as_bytes());
    let (words, _) = digest.as_bytes().as_chunks();
    std::array::from_fn(|at| u32::from_le_bytes(words[at]))
}
