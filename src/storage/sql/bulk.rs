//! Many rows in few statements.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::{Connection, Dialect};
use crate::limits::{STATEMENT_BYTES, STATEMENT_ROWS};
use crate::storage::StoreError;
use crate::storage::changes::Change;
use crate::storage::registry::{Column, Row, Scope, Table, Value};

/// A statement of the form `head tuple, tuple, ... tail`.
pub struct Tuples {
    head: String,
    tuple: String,
    separator: &'static str,
    tail: String,
}

impl Tuples {
    pub fn insert(table: &str, columns: &[Column]) -> Self {
        let names: Vec<_> = columns.iter().map(|column| column.name).collect();
        Self::insert_named(table, &names)
    }

    pub fn insert_named(table: &str, names: &[&str]) -> Self {
        Self {
            head: format!("INSERT INTO `{table}` (`{}`) VALUES ", names.join("`, `")),
            tuple: format!("({})", vec!["?"; names.len()].join(",")),
            separator: ",",
            tail: String::new(),
        }
    }

    /// Inserts, or overwrites the row that has the same key.
    pub fn upsert(table: &Table, dialect: Dialect) -> Self {
        Self {
            tail: dialect.overwrite(table),
            ..Self::insert(table.name, table.columns)
        }
    }

    /// `statement` followed by a condition that `columns` equal one of the tuples.
    pub fn matching(statement: &str, columns: &[&str]) -> Self {
        if let [column] = columns {
            return Self {
                head: format!("{statement} WHERE `{column}` IN ("),
                tuple: "?".into(),
                separator: ",",
                tail: ")".into(),
            };
        }
        // SQLite scans the whole table for `(a, b) IN (...)`.
        Self {
            head: format!("{statement} WHERE "),
            tuple: format!("(`{}` = ?)", columns.join("` = ? AND `")),
            separator: " OR ",
            tail: String::new(),
        }
    }

    /// Splits rows into statements. Their sizes are powers of two, so that few are ever prepared.
    pub fn statements<'r, R: AsRef<[Value]>>(
        &self,
        mut rows: &'r [R],
    ) -> Vec<(String, Vec<&'r Value>)> {
        let mut statements = Vec::new();
        while !rows.is_empty() {
            let mut bytes = 0;
            let fitting = rows.iter().take(STATEMENT_ROWS).take_while(|row| {
                bytes += row.as_ref().iter().map(Value::size_bytes).sum::<usize>();
                bytes <= STATEMENT_BYTES
            });
            let count = 1 << fitting.count().max(1).ilog2();
            let (chunk, rest) = rows.split_at(count);
            let tuples = vec![self.tuple.as_str(); count].join(self.separator);
            let sql = format!("{}{tuples}{}", self.head, self.tail);
            statements.push((sql, chunk.iter().flat_map(AsRef::as_ref).collect()));
            rows = rest;
        }
        statements
    }

    pub async fn execute<R: AsRef<[Value]>>(
        &self,
        connection: &mut Connection,
        rows: &[R],
    ) -> Result<(), StoreError> {
        for (sql, parameters) in self.statements(rows) {
            connection.execute(&sql, parameters).await?;
        }
        Ok(())
    }

    pub async fn fetch<R: AsRef<[Value]>>(
        &self,
        connection: &mut Connection,
        tuples: &[R],
    ) -> Result<Vec<Row>, StoreError> {
        let mut rows = Vec::new();
        for (sql, parameters) in self.statements(tuples) {
            rows.extend(connection.fetch(&sql, parameters).await?);
        }
        Ok(rows)
    }
}

/// The stored rows whose `columns` hold one of the keys.
pub async fn rows_by_key<K: AsRef<[Value]>>(
    connection: &mut Connection,
    table: &Table,
    columns: &[&str],
    keys: &[K],
) -> Result<foldhash::HashMap<Row, Row>, StoreError> {
    let select = Tuples::matching(&table.select(""), columns);
    let positions = Vec::from_iter(columns.iter().map(|name| table.position(name)));
    let keyed = |row: Row| (positions.iter().map(|at| row[*at].clone()).collect(), row);
    Ok(select
        .fetch(connection, keys)
        .await?
        .into_iter()
        .map(keyed)
        .collect())
}

/// The net effect of many changes on one table.
#[derive(Default)]
struct NetChange<'a> {
    added: Vec<&'a Row>,
    /// By key: whether the row was there at first, and what it is in the end.
    keyed: BTreeMap<Row, (bool, Option<&'a Row>)>,
}

/// Writes changes whose lookups are ids already. A keyed row is written once, however often it changed.
pub async fn write_changes(
    connection: &mut Connection,
    changes: &[&Change],
) -> Result<(), StoreError> {
    let mut tables: IndexMap<&Table, NetChange, foldhash::fast::RandomState> = IndexMap::default();
    for change in changes {
        let net = tables.entry(change.table).or_default();
        match (change.table.scope, change.row()) {
            (Scope::Keyed(_), row) => {
                let entry = net.keyed.entry(change.table.key_of(row));
                entry.or_insert((change.before.is_some(), None)).1 = change.after.as_ref();
            }
            (_, row) => net.added.push(row),
        }
    }
    for (table, NetChange { mut added, keyed }) in tables {
        let (mut removed, mut altered) = (Vec::new(), Vec::new());
        for (key, outcome) in keyed {
            match outcome {
                (true, None) => removed.push(key),
                (true, Some(row)) => altered.push(row),
                (false, row) => added.extend(row),
            }
        }
        // Removals go first: a new row may take over a unique key that an old one held.
        if !removed.is_empty() {
            let delete = format!("DELETE FROM `{}`", table.name);
            Tuples::matching(&delete, table.key_columns())
                .execute(connection, &removed)
                .await?;
        }
        let insert = Tuples::insert(table.name, table.columns);
        insert.execute(connection, &added).await?;
        if !altered.is_empty() {
            let upsert = Tuples::upsert(table, connection.dialect());
            upsert.execute(connection, &altered).await?;
        }
    }
    Ok(())
}
