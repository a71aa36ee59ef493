//! A keyed table in memory that remembers what the current block has changed.

use std::hash::Hash;

use foldhash::HashMap;
use indexmap::IndexMap;

use crate::storage::changes::Changes;
use crate::storage::registry::{MalformedRow, Row, TableRow};

pub type OrderedMap<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

pub trait Entity: TableRow + Clone {
    /// What the rules look a row up by, which need not be the table's key.
    type Key: Clone + Hash + Eq;

    fn key(&self) -> Self::Key;
}

/// Implements `Entity` for rows, given how to get each one's key.
macro_rules! entities {
    ($($row:ty: $key:ty = |$it:ident| $get:expr;)+) => {$(
        impl $crate::ledger::state::tracked::Entity for $row {
            type Key = $key;

            fn key(&self) -> $key {
                let $it = self;
                $get
            }
        }
    )+};
}

pub(super) use entities;

/// Other ways to find rows. It sees every change, those of a start and a reorg too.
pub trait Index<R>: Default {
    fn set(&mut self, row: &R, present: bool);

    fn replace(&mut self, old: Option<&R>, new: Option<&R>) {
        old.inspect(|row| self.set(row, false));
        new.inspect(|row| self.set(row, true));
    }
}

impl<R> Index<R> for () {
    fn set(&mut self, _: &R, _: bool) {}
}

/// Adds or removes one entry of an index.
pub fn toggle<T: Ord>(set: &mut std::collections::BTreeSet<T>, entry: T, present: bool) {
    match present {
        true => set.insert(entry),
        false => set.remove(&entry),
    };
}

pub struct Tracked<R: Entity, I = ()> {
    rows: HashMap<R::Key, R>,
    /// The rows that this block has touched, as they were before it.
    before: OrderedMap<R::Key, Option<R>>,
    index: I,
}

impl<R: Entity, I: Default> Default for Tracked<R, I> {
    fn default() -> Self {
        Self {
            rows: HashMap::default(),
            before: OrderedMap::default(),
            index: I::default(),
        }
    }
}

impl<R: Entity, I: Index<R>> Tracked<R, I> {
    pub fn get(&self, key: R::Key) -> Option<&R> {
        self.rows.get(&key)
    }

    /// In no order.
    pub fn rows(&self) -> impl Iterator<Item = &R> {
        self.rows.values()
    }

    pub fn count(&self) -> u64 {
        self.rows.len() as u64
    }

    pub fn index(&self) -> &I {
        &self.index
    }

    pub fn set(&mut self, row: R) {
        self.change(row.key(), Some(row));
    }

    pub fn remove(&mut self, key: R::Key) {
        self.change(key, None);
    }

    /// Does nothing if there is no such row.
    pub fn update(&mut self, key: R::Key, edit: impl FnOnce(&mut R)) {
        if let Some(mut row) = self.get(key).cloned() {
            edit(&mut row);
            self.set(row);
        }
    }

    pub fn touched(&self) -> impl Iterator<Item = &R::Key> {
        self.before.keys()
    }

    pub fn before_block(&self, key: R::Key) -> Option<&R> {
        match self.before.get(&key) {
            Some(before) => before.as_ref(),
            None => self.get(key),
        }
    }

    fn change(&mut self, key: R::Key, row: Option<R>) {
        let old = self.swap(key.clone(), row);
        self.before.entry(key).or_insert(old);
    }

    fn swap(&mut self, key: R::Key, row: Option<R>) -> Option<R> {
        self.index.replace(self.rows.get(&key), row.as_ref());
        match row {
            Some(row) => self.rows.insert(key, row),
            None => self.rows.remove(&key),
        }
    }
}

/// A part of the state that mirrors one table.
pub trait Mirror {
    /// Takes in a stored row, or forgets it.
    fn load(&mut self, row: Row, present: bool) -> Result<(), MalformedRow>;

    /// Hands over what the block has changed.
    fn flush(&mut self, changes: &mut Changes);
}

impl<R: Entity, I: Index<R>> Mirror for Tracked<R, I> {
    fn load(&mut self, row: Row, present: bool) -> Result<(), MalformedRow> {
        let row = R::from_row(row)?;
        self.swap(row.key(), present.then_some(row));
        Ok(())
    }

    fn flush(&mut self, changes: &mut Changes) {
        // Taken, not drained: one huge block must not slow every later one.
        for (key, before) in std::mem::take(&mut self.before) {
            changes.replace(before, self.rows.get(&key).cloned());
        }
    }
}
