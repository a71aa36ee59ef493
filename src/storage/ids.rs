//! Gives rows the ids that the store assigns: those of lookup tables, and serial numbers.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::StoreError;
use super::changes::{Change, Changes};
use super::registry::indexer::commitment::SyncMeta;
use super::registry::node::Sequence;
use super::registry::{Cell, Kind, Row, Table, TableRow, Value};
use super::sql::{Connection, Dialect, Tuples, write_changes};

type OrderedMap<K, V> = IndexMap<K, V, foldhash::fast::RandomState>;

/// The lookup rows that some changes refer to.
#[derive(Debug, Default)]
pub struct LookupNames(HashMap<(&'static Table, i64), Value>);

impl LookupNames {
    pub fn text(&self, table: &'static Table, id: i64) -> Option<&Value> {
        self.0.get(&(table, id))
    }
}

/// Replaces the text in `Lookup` columns with ids, adding rows for text that is new.
pub async fn assign_lookup_ids(
    connection: &mut Connection,
    changes: &mut [&mut Change],
) -> Result<LookupNames, StoreError> {
    // First each cell gets the position of its text among the mentions, then that position's id.
    let mut mentions: OrderedMap<&Table, OrderedMap<Value, i64>> = OrderedMap::default();
    for_each_lookup(changes, |table, cell| {
        let text = std::mem::replace(cell, Value::Null);
        let (position, _) = mentions.entry(table).or_default().insert_full(text, 0);
        *cell = Value::Int(position as i64);
    });
    for (table, ids) in &mut mentions {
        intern(connection, table, ids).await?;
    }
    for_each_lookup(changes, |table, cell| {
        if let Value::Int(position) = cell {
            *position = mentions[table][*position as usize];
        }
    });
    let names = mentions
        .into_iter()
        .flat_map(|(table, ids)| ids.into_iter().map(move |(text, id)| ((table, id), text)));
    Ok(LookupNames(names.collect()))
}

fn for_each_lookup(changes: &mut [&mut Change], mut visit: impl FnMut(&'static Table, &mut Value)) {
    for change in changes {
        let columns = change.table.columns;
        for (column, cell) in columns.iter().zip(change.row_mut()) {
            if let (Kind::Lookup(table), false) = (column.kind, *cell == Value::Null) {
                visit(table, cell);
            }
        }
    }
}

async fn intern(
    connection: &mut Connection,
    table: &Table,
    ids: &mut OrderedMap<Value, i64>,
) -> Result<(), StoreError> {
    let (name, column) = (table.name, table.columns[1].name);
    let select = Tuples::matching(&format!("SELECT id, `{column}` FROM `{name}`"), &[column]);
    let texts: Vec<&[Value]> = ids.keys().map(std::slice::from_ref).collect();
    let known = select.fetch(connection, &texts).await?;
    // MariaDB's collations also return near matches; only the exact text counts.
    for row in &known {
        if let (Value::Int(known_id), Some(id)) = (&row[0], ids.get_mut(&row[1])) {
            *id = *known_id;
        }
    }
    if ids.values().all(|id| *id != 0) {
        return Ok(());
    }
    let highest = format!("SELECT MAX(id) FROM `{name}`");
    let mut last_id: i64 = connection.scalar(&highest, []).await?.unwrap_or(0);
    let mut added: Vec<Row> = Vec::new();
    for (text, id) in ids.iter_mut().filter(|(_, id)| **id == 0) {
        last_id += 1;
        *id = last_id;
        added.push(vec![Value::Int(last_id), text.clone()]);
    }
    Tuples::insert(name, &table.columns[..2])
        .execute(connection, &added)
        .await
}

/// Numbers the new rows of tables that have a `Serial` column.
pub async fn assign_serials(
    connection: &mut Connection,
    changes: &mut [&mut Change],
) -> Result<(), StoreError> {
    let mut unnumbered: OrderedMap<&str, Vec<&mut Value>> = OrderedMap::default();
    for change in changes {
        let serial = change
            .table
            .columns
            .iter()
            .position(|column| column.kind == Kind::Serial);
        if let (Some(position), None, Some(row)) = (serial, &change.before, &mut change.after) {
            unnumbered
                .entry(change.table.name)
                .or_default()
                .push(&mut row[position]);
        }
    }
    // A stock sync server adds rows to this log too, so only the database knows the next id.
    if connection.dialect() == Dialect::MariaDb {
        unnumbered.shift_remove(SyncMeta::TABLE.name);
    }
    let mut sequences = Changes::default();
    for (name, cells) in unnumbered {
        let sql = "SELECT last_id FROM node_sequences WHERE name = ?";
        let before = connection
            .scalar(sql, [&name.to_owned().into_value()])
            .await?;
        let mut last_id = before.unwrap_or(0);
        for cell in cells {
            last_id += 1;
            *cell = Value::Int(last_id);
        }
        let sequence = |last_id| Sequence {
            name: name.to_owned(),
            last_id,
        };
        sequences.replace(before.map(sequence), Some(sequence(last_id)));
    }
    write_changes(connection, &sequences.iter().collect::<Vec<_>>()).await
}
