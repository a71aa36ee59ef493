//! Undo records: written with each block, and merged into one plan when blocks are unwound.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::StoreError;
use super::changes::{Change, Changes};
use super::live::LiveState;
use super::registry::node::UndoPart;
use super::registry::{Row, Scope, Table, Value};

/// How to undo one block, by table name. Its postcard encoding is part of the storage format.
type Record<'a, R> = BTreeMap<&'a str, Vec<Undo<R>>>;

#[derive(Serialize, Deserialize)]
enum Undo<R> {
    /// Delete an appended table's rows from this value of its ordering column up.
    DeleteFrom(i64),
    /// Remove this keyed row, which the block added.
    Remove(R),
    /// Put back this keyed row, which the block altered or removed.
    Put(R),
}

pub fn encode(changes: &Changes) -> Vec<u8> {
    let mut record = Record::<&Row>::new();
    for change in changes.iter() {
        let steps = record.entry(change.table.name).or_default();
        match (change.table.scope, &change.before) {
            (Scope::Keyed(_), Some(before)) => steps.push(Undo::Put(before)),
            (Scope::Keyed(_), None) => steps.push(Undo::Remove(change.row())),
            (Scope::Appended(column), _) => {
                let Value::Int(value) = change.row()[change.table.position(column)] else {
                    panic!(
                        "{}.{column} orders its table, so it must be a number",
                        change.table.name
                    );
                };
                match steps.first_mut() {
                    Some(Undo::DeleteFrom(first)) => *first = value.min(*first),
                    _ => steps.push(Undo::DeleteFrom(value)),
                }
            }
            (Scope::Permanent, _) => {}
        }
    }
    postcard::to_stdvec(&record).expect("rows and numbers always serialise")
}

/// What undoes a run of blocks. It holds each touched key once.
#[derive(Default)]
pub struct Plan {
    pub delete_from: IndexMap<&'static Table, i64>,
    keyed: IndexMap<(&'static Table, Row), Undo<Row>>,
    /// The parts so far of the record that is being read.
    record: Vec<u8>,
}

impl Plan {
    /// A record's parts are numbered downwards, so part 0 completes it. Returns whether this one did.
    pub fn add_part(
        &mut self,
        table_named: impl Fn(&str) -> Option<&'static Table>,
        part: UndoPart,
    ) -> Result<bool, StoreError> {
        self.record.extend(part.data);
        if part.part == 0 {
            let record = std::mem::take(&mut self.record);
            self.add(table_named, &record)?;
        }
        Ok(part.part == 0)
    }

    /// Takes in a block's record. Blocks come oldest first, so the first word on a key stands.
    fn add(
        &mut self,
        table_named: impl Fn(&str) -> Option<&'static Table>,
        encoded: &[u8],
    ) -> Result<(), StoreError> {
        let damaged = |cause: String| StoreError::Damaged(format!("unreadable undo data: {cause}"));
        let record: Record<Row> =
            postcard::from_bytes(encoded).map_err(|error| damaged(error.to_string()))?;
        for (name, steps) in record {
            let table =
                table_named(name).ok_or_else(|| damaged(format!("unknown table {name:?}")))?;
            for step in steps {
                match &step {
                    Undo::DeleteFrom(first) => {
                        self.delete_from.entry(table).or_insert(*first);
                    }
                    Undo::Remove(row) | Undo::Put(row) if row.len() == table.columns.len() => {
                        self.keyed.entry((table, table.key_of(row))).or_insert(step);
                    }
                    _ => return Err(damaged(format!("a row does not fit {name}"))),
                }
            }
        }
        Ok(())
    }

    pub fn into_restored(self) -> Restored {
        let mut restored = Restored::default();
        for ((table, _), step) in self.keyed {
            match step {
                Undo::Remove(row) => restored.removed.push((table, row)),
                Undo::Put(row) => restored.put.push((table, row)),
                Undo::DeleteFrom(_) => {}
            }
        }
        restored
    }
}

/// The keyed rows that unwinding removed and put back.
#[derive(Debug, Default)]
pub struct Restored {
    removed: Vec<(&'static Table, Row)>,
    put: Vec<(&'static Table, Row)>,
}

impl Restored {
    pub fn put_back(&self) -> &[(&'static Table, Row)] {
        &self.put
    }

    pub(super) fn changes(&self) -> impl Iterator<Item = Change> {
        let change = |(table, row): &(&'static Table, Row), stays: bool| Change {
            table,
            before: Some(row.clone()),
            after: stays.then(|| row.clone()),
        };
        let removals = self.removed.iter().map(move |entry| change(entry, false));
        removals.chain(self.put.iter().map(move |entry| change(entry, true)))
    }

    /// Takes the state in memory back as the store was taken back.
    pub fn apply<S: LiveState>(&self, state: &mut S) -> Result<(), StoreError> {
        let is_live = |(table, _): &&(&Table, Row)| S::TABLES.contains(table);
        for (table, row) in self.removed.iter().filter(is_live).cloned() {
            state.remove(table, row)?;
        }
        for (table, row) in self.put.iter().filter(is_live).cloned() {
            state.put(table, row)?;
        }
        state.settle().map_err(StoreError::Damaged)
    }
}
