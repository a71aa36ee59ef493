//! The `dispensers` table in memory, indexed so that a block pays only for the rows it touches.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::HashMap;

use crate::chain::{ChainParams, address};
use crate::storage::changes::Changes;
use crate::storage::registry::decoder::Dispenser;

/// How many blocks an expired row is kept for.
const PURGE_DEPTH: u64 = 126;

/// A row's `tx_index` and address.
type Key = (u64, String);

#[derive(Debug)]
pub(super) struct Dispensers {
    params: &'static ChainParams,
    rows: BTreeMap<Key, Dispenser>,
    open_by_expiration: BTreeSet<(u64, Key)>,
    expired_by_height: BTreeSet<(u64, Key)>,
    /// Rows by their address, and by their source.
    by_party: HashMap<String, BTreeSet<Key>>,
    /// The expiration and `tx_index` of open rows, by the output script that pays them.
    open_by_script: HashMap<Vec<u8>, BTreeSet<(u64, u64)>>,
}

impl Dispensers {
    pub fn new(params: &'static ChainParams) -> Self {
        Self {
            params,
            rows: BTreeMap::new(),
            open_by_expiration: BTreeSet::new(),
            expired_by_height: BTreeSet::new(),
            by_party: HashMap::default(),
            open_by_script: HashMap::default(),
        }
    }

    /// Stores a row, and returns the one that it replaces.
    pub fn put(&mut self, row: Dispenser) -> Option<Dispenser> {
        let before = self.remove(&row);
        self.index(&row, true);
        self.rows.insert(key_of(&row), row);
        before
    }

    /// Takes out the row that has this one's key.
    pub fn remove(&mut self, row: &Dispenser) -> Option<Dispenser> {
        let stored = self.rows.remove(&key_of(row))?;
        self.index(&stored, false);
        Some(stored)
    }

    pub fn any_open(&self) -> bool {
        !self.open_by_script.is_empty()
    }

    /// The latest expiration among the open dispensers that this script pays.
    pub fn open_until(&self, script: &[u8]) -> Option<u64> {
        let (expiration, _) = self.open_by_script.get(script)?.last()?;
        Some(*expiration)
    }

    /// Adds a row, unless its transaction has one for the address already.
    pub fn create(&mut self, row: Dispenser, changes: &mut Changes) {
        if !self.rows.contains_key(&key_of(&row)) {
            self.update(row, changes);
        }
    }

    /// An edit names its dispenser by an index that only the ledger has, so all of the party's are
    /// kept open, with any that expired at the start of this block.
    pub fn extend(&mut self, party: &str, until: u64, height: u64, changes: &mut Changes) {
        let extended: Vec<_> = self
            .of_party(party)
            .filter(|row| match row.expired_block_index {
                Some(expired_at) => expired_at == height,
                None => row.expiration < until,
            })
            .map(|row| Dispenser {
                expiration: row.expiration.max(until),
                expired_block_index: None,
                ..row.clone()
            })
            .collect();
        for row in extended {
            self.update(row, changes);
        }
    }

    pub fn expire(&mut self, time: u64, height: u64, changes: &mut Changes) {
        while let Some((_, key)) = self.open_by_expiration.first().filter(|(at, _)| *at < time) {
            let row = Dispenser {
                expired_block_index: Some(height),
                ..self.rows[key].clone()
            };
            self.update(row, changes);
        }
    }

    pub fn purge(&mut self, height: u64, changes: &mut Changes) {
        let is_due = |(at, _): &&(u64, Key)| at + PURGE_DEPTH <= height;
        while let Some((_, key)) = self.expired_by_height.first().filter(is_due) {
            let row = self.rows[key].clone();
            changes.replace(self.remove(&row), None);
        }
    }

    /// The oracles that an edit by `party` may pay: all of its open dispensers', or else only the
    /// newest one's, where a dispenser at the party's own address comes first.
    pub fn oracles_of(&self, party: &str, all: bool) -> Vec<&str> {
        let rows = self
            .of_party(party)
            .filter(|row| row.expired_block_index.is_none())
            .filter_map(|row| Some((row, row.oracle_address_id.as_deref()?)));
        if all {
            return rows.map(|(_, oracle)| oracle).collect();
        }
        let newest = rows.max_by_key(|(row, _)| (row.address_id == party, row.tx_index));
        newest.map(|(_, oracle)| oracle).into_iter().collect()
    }

    fn of_party(&self, party: &str) -> impl Iterator<Item = &Dispenser> {
        let keys = self.by_party.get(party).into_iter().flatten();
        keys.map(|key| &self.rows[key])
    }

    fn update(&mut self, row: Dispenser, changes: &mut Changes) {
        changes.replace(self.put(row.clone()), Some(row));
    }

    /// Adds the row to every index, or takes it out of them.
    fn index(&mut self, row: &Dispenser, present: bool) {
        let key = key_of(row);
        for party in std::iter::once(&row.address_id).chain(&row.source_address_id) {
            set_grouped(&mut self.by_party, party.clone(), key.clone(), present);
        }
        if let Some(height) = row.expired_block_index {
            return set(&mut self.expired_by_height, (height, key), present);
        }
        set(&mut self.open_by_expiration, (row.expiration, key), present);
        if let Some(script) = address::to_exact_script(self.params, &row.address_id) {
            let entry = (row.expiration, row.tx_index);
            set_grouped(&mut self.open_by_script, script, entry, present);
        }
    }
}

fn key_of(row: &Dispenser) -> Key {
    (row.tx_index, row.address_id.clone())
}

fn set<T: Ord>(index: &mut BTreeSet<T>, entry: T, present: bool) {
    if present {
        index.insert(entry);
    } else {
        index.remove(&entry);
    }
}

fn set_grouped<K: Clone + Eq + Hash, T: Ord>(
    index: &mut HashMap<K, BTreeSet<T>>,
    group: K,
    entry: T,
    present: bool,
) {
    let entries = index.entry(group.clone()).or_default();
    set(entries, entry, present);
    if entries.is_empty() {
        index.remove(&group);
    }
}
