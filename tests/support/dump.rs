//! A database's contents with ids resolved, for comparing two nodes.

use std::collections::BTreeMap;

use xchaind::chain::BlockRef;
use xchaind::storage::Store;
use xchaind::storage::registry::{Kind, Row, Scope, Table, Value};

/// Rows by table. Lookup tables and `events` are left out, as they outlive reorgs by design.
pub type Dump = BTreeMap<String, Vec<Row>>;

/// What one reader sees at one moment: the store's cursor, and its rows.
pub async fn snapshot(store: &Store) -> (Option<BlockRef>, Dump) {
    let (mut reader, mut dump) = (store.reader().await.unwrap(), Dump::new());
    reader.begin_snapshot().await.unwrap();
    let tip = reader.tip().await.unwrap();
    for table in store
        .database
        .tables()
        .iter()
        .filter(|table| table.scope != Scope::Permanent)
    {
        let rows = reader.rows(table, "").await.unwrap();
        dump.insert(
            format!("{}.{}", store.database.name(), table.name),
            comparable(table, rows),
        );
    }
    reader.end_snapshot().await.unwrap();
    (tip, dump)
}

/// Sorted, and without the serial numbers, which are never reused.
pub fn comparable(table: &Table, mut rows: Vec<Row>) -> Vec<Row> {
    if let Some(serial) = table
        .columns
        .iter()
        .position(|column| column.kind == Kind::Serial)
    {
        rows.iter_mut().for_each(|row| row[serial] = Value::Null);
    }
    rows.sort();
    rows
}

/// Fails with the first row that differs, which is easier to read than two databases.
#[track_caller]
pub fn assert_same(actual: &Dump, expected: &Dump, context: &str) {
    assert!(
        actual.keys().eq(expected.keys()),
        "{context}: different tables"
    );
    for (table, rows) in actual {
        let wanted = &expected[table];
        for index in 0..rows.len().max(wanted.len()) {
            assert_eq!(
                rows.get(index),
                wanted.get(index),
                "{context}: row {index} of {table}"
            );
        }
    }
}
