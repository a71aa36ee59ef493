//! A model of a follower's tables, which refuses what the stock client's database would.

use std::collections::BTreeMap;

use serde_json::Value;
use xchaind::storage::Database;

/// Rows by table and key. A row without a key has a running number for one.
#[derive(Clone)]
pub struct Replica {
    database: Database,
    tables: BTreeMap<String, BTreeMap<String, Value>>,
}

impl Replica {
    pub fn new(database: Database, snapshot: &Value) -> Self {
        let mut replica = Self {
            database,
            tables: BTreeMap::new(),
        };
        replica.apply(snapshot);
        replica
    }

    /// A snapshot or a block frame.
    pub fn apply(&mut self, message: &Value) {
        for (table, row) in rows(&message["removed_rows"]) {
            let key = self.key(table, row);
            assert!(
                self.table(table).remove(&key).is_some(),
                "{table} lacks {row}"
            );
        }
        for (table, row) in rows(&message["tables"]).chain(rows(&message["data"])) {
            let may_repeat = table.starts_with("index_")
                || ["pubkeys", "events", "merkle_epochs", "markets"].contains(&table)
                || (table == "dispensers" && self.database == Database::Decoder);
            assert!(
                self.put(table, row) || may_repeat,
                "{table} got {row} twice"
            );
        }
        for (table, row) in rows(&message["updated_rows"]) {
            self.put(table, row);
        }
    }

    #[track_caller]
    pub fn assert_same(&self, expected: &Self, except: &[&str], context: &str) {
        let names = self.tables.keys().chain(expected.tables.keys());
        for name in names.filter(|name| !except.contains(&name.as_str())) {
            let [ours, theirs] =
                [self, expected].map(|it| it.tables.get(name).cloned().unwrap_or_default());
            for key in ours.keys().chain(theirs.keys()) {
                assert_eq!(ours.get(key), theirs.get(key), "{context}: {name}");
            }
        }
    }

    /// Whether the row is new.
    fn put(&mut self, table: &str, row: &Value) -> bool {
        let mut row = row.clone();
        if table == "sync_meta" {
            let cells = row.as_object_mut().unwrap();
            cells.retain(|name, _| name != "logged_at");
            cells.insert("id".into(), cells["block_index"].clone());
        }
        let key = self.key(table, &row);
        match self.table(table).get(&key) {
            Some(_) if table.starts_with("index_") => false,
            _ => self.table(table).insert(key, row).is_none(),
        }
    }

    fn key(&mut self, table: &str, row: &Value) -> String {
        match self.database.stored(table).unwrap().table.key_columns() {
            [] => self.table(table).len().to_string(),
            key => Value::from_iter(key.iter().map(|name| row[name].clone())).to_string(),
        }
    }

    fn table(&mut self, name: &str) -> &mut BTreeMap<String, Value> {
        self.tables.entry(name.into()).or_default()
    }
}

fn rows(tables: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let tables = tables.as_object().into_iter().flatten();
    tables.flat_map(|(name, rows)| {
        rows.as_array()
            .unwrap()
            .iter()
            .map(move |row| (name.as_str(), row))
    })
}
