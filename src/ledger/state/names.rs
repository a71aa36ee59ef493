//! The ids of addresses and ticks. They count from 1 in order of first mention.

use foldhash::HashMap;

use super::tracked::Mirror;
use crate::protocol::collation;
use crate::storage::changes::Changes;
use crate::storage::registry::indexer::{IndexAddress, IndexTicker};
use crate::storage::registry::{Cell, MalformedRow, Row, TableRow};

pub trait NameRow: TableRow + Clone {
    fn new(id: u64, text: String, height: u64) -> Self;
    /// The id, the text and the height of the first mention.
    fn parts(&self) -> (u64, &str, u64);
    /// Spellings with the same key share an id.
    fn key(text: &str) -> String;
}

impl NameRow for IndexAddress {
    fn new(id: u64, address: String, block_index: u64) -> Self {
        Self {
            id,
            address,
            block_index,
        }
    }

    fn parts(&self) -> (u64, &str, u64) {
        (self.id, &self.address, self.block_index)
    }

    fn key(text: &str) -> String {
        collation::general_ci_key(text)
    }
}

impl NameRow for IndexTicker {
    fn new(id: u64, tick: String, block_index: u64) -> Self {
        Self {
            id,
            tick,
            block_index,
        }
    }

    fn parts(&self) -> (u64, &str, u64) {
        (self.id, &self.tick, self.block_index)
    }

    fn key(text: &str) -> String {
        text.trim_end_matches(' ').to_lowercase()
    }
}

pub struct Names<R> {
    /// By id, from 1. There are gaps only while rows are being loaded.
    rows: Vec<Option<R>>,
    ids: HashMap<Box<str>, u64>,
    unflushed: usize,
}

impl<R> Default for Names<R> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            ids: HashMap::default(),
            unflushed: 0,
        }
    }
}

impl<R: NameRow> Names<R> {
    /// The first spelling, which is the one that is hashed.
    pub fn text(&self, id: u64) -> Option<&str> {
        self.row(id).map(|row| row.parts().1)
    }

    pub fn first_height(&self, id: u64) -> Option<u64> {
        self.row(id).map(|row| row.parts().2)
    }

    /// Looks up a name, or `^N`, without giving it an id.
    pub fn find(&self, text: &str) -> Option<u64> {
        match text.strip_prefix('^') {
            Some(digits) if digits.starts_with(['0', '+']) => None,
            Some(digits) => digits.parse().ok().filter(|&id| self.row(id).is_some()),
            None => self.ids.get(R::key(text).as_str()).copied(),
        }
    }

    /// Empty text and a `^N` that stands for nothing get no id.
    pub fn intern(&mut self, text: &str, height: u64) -> Option<u64> {
        if text.is_empty() {
            return None;
        }
        let known = self.find(text);
        if known.is_some() || text.starts_with('^') {
            return known;
        }
        let stored =
            String::from_value(R::TABLE.columns[1].kind.fit(text.to_owned().into_value()))?;
        let next = self.rows.len() as u64 + 1;
        let id = *self.ids.entry(R::key(&stored).into()).or_insert(next);
        if id == next {
            self.rows.push(Some(R::new(id, stored, height)));
            self.unflushed += 1;
        }
        Some(id)
    }

    /// The ids and names that the current block has added.
    pub fn added(&self) -> impl Iterator<Item = (u64, &str)> {
        self.unflushed()
            .map(R::parts)
            .map(|(id, text, _)| (id, text))
    }

    pub fn settle(&mut self) -> Result<(), String> {
        while self.rows.pop_if(|row| row.is_none()).is_some() {}
        match self.rows.len() == self.ids.len() {
            true => Ok(()),
            false => Err(format!("{} has a gap or a duplicate", R::TABLE.name)),
        }
    }

    fn unflushed(&self) -> impl Iterator<Item = &R> {
        self.rows[self.rows.len() - self.unflushed..]
            .iter()
            .flatten()
    }

    fn row(&self, id: u64) -> Option<&R> {
        self.rows
            .get(usize::try_from(id).ok()?.checked_sub(1)?)?
            .as_ref()
    }
}

impl<R: NameRow> Mirror for Names<R> {
    fn load(&mut self, row: Row, present: bool) -> Result<(), MalformedRow> {
        let row = R::from_row(row)?;
        let (id, text, _) = row.parts();
        let position = u32::try_from(id).ok().and_then(|id| id.checked_sub(1));
        let position = position.ok_or(MalformedRow {
            table: R::TABLE.name,
            column: "id",
        })? as usize;
        match present {
            true => self.ids.insert(R::key(text).into(), id),
            false => self.ids.remove(R::key(text).as_str()),
        };
        if position >= self.rows.len() {
            self.rows.resize(position + 1, None);
        }
        self.rows[position] = present.then_some(row);
        Ok(())
    }

    fn flush(&mut self, changes: &mut Changes) {
        self.unflushed().for_each(|row| changes.insert(row.clone()));
        self.unflushed = 0;
    }
}
