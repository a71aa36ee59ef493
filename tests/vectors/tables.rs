//! A stand-in for the Decoder DB, which assigns ids and prints the reference's dump format.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexSet;
use xchaind::storage::changes::{BlockDelta, Change};
use xchaind::storage::registry::{Column, Kind, Row, Table, Value};

use crate::data;

#[derive(Default)]
pub struct Tables {
    lookups: HashMap<&'static str, IndexSet<String>>,
    /// Each table's lines, by their first two columns, which start with its key.
    lines: HashMap<&'static str, BTreeMap<Row, String>>,
    last_serial: i64,
}

impl Tables {
    pub fn of<'a>(deltas: impl IntoIterator<Item = &'a BlockDelta>) -> Self {
        let mut tables = Self::default();
        for change in deltas.into_iter().flat_map(|delta| delta.changes.iter()) {
            tables.apply(change);
        }
        tables
    }

    pub fn dump(&self, table: &str) -> String {
        self.lines
            .get(table)
            .into_iter()
            .flat_map(BTreeMap::values)
            .cloned()
            .collect()
    }

    fn apply(
        &mut self,
        Change {
            table,
            before,
            after,
        }: &Change,
    ) {
        if let Some(before) = before {
            let (key, expected) = line(table, self.with_ids(table, before));
            let stored = self.lines.entry(table.name).or_default().remove(&key);
            assert_eq!(
                stored,
                Some(expected),
                "a change's old value must be the stored one"
            );
        }
        if let Some(after) = after {
            let row = self.with_ids(table, after);
            self.add(table, row);
        }
    }

    fn add(&mut self, table: &'static Table, row: Row) {
        let (key, line) = line(table, row);
        assert_eq!(
            self.lines.entry(table.name).or_default().insert(key, line),
            None
        );
    }

    fn with_ids(&mut self, table: &Table, row: &Row) -> Row {
        let stored = |(column, value): (&Column, &Value)| match (column.kind, value) {
            (Kind::Lookup(lookup), Value::Text(text)) => {
                self.id(lookup, "");
                self.id(lookup, text)
            }
            (Kind::Serial, _) => {
                self.last_serial += 1;
                Value::Int(self.last_serial)
            }
            _ => value.clone(),
        };
        table.columns.iter().zip(row).map(stored).collect()
    }

    fn id(&mut self, lookup: &'static Table, text: &str) -> Value {
        let (index, is_new) = self
            .lookups
            .entry(lookup.name)
            .or_default()
            .insert_full(text.into());
        let id = Value::Int(index as i64 + 1);
        if is_new {
            self.add(lookup, vec![id.clone(), Value::Text(text.into())]);
        }
        id
    }
}

fn line(table: &Table, row: Row) -> (Row, String) {
    (row[..2].to_vec(), data::dump_line(table, &row))
}
