//! The table registry, held against what the migrations create.

use xchaind::storage::Database;
use xchaind::storage::registry::{Cell, Kind, Scope, Table, Value, node};
use xchaind::storage::sql::{Connection, Dialect};

use crate::support::site::Backend;
use crate::{on_each_engine, setting};

on_each_engine!(the_registry_agrees_with_the_migrations);

/// The last value says whether an insert must set the column. SQLite fills in a lone integer key.
const SQLITE_COLUMNS: &str = "SELECT name, lower(type), NULL, NULL, \
    \"notnull\" AND dflt_value IS NULL AND NOT (pk AND type = 'INTEGER' AND MAX(pk) OVER () = 1) \
    FROM pragma_table_info(?)";
const MARIADB_COLUMNS: &str = "SELECT column_name, data_type, character_maximum_length, character_set_name, \
    is_nullable = 'NO' AND column_default IS NULL AND extra NOT LIKE '%auto_increment%' \
    FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = ?";

async fn the_registry_agrees_with_the_migrations(backend: Backend) {
    let (_chain, _, site) = setting(backend).await;
    std::fs::create_dir(&site.config.data_dir).unwrap();
    for database in Database::ALL {
        let store = site.store(database);
        store.migrate().await.unwrap();
        let mut connection = store.connect().await.unwrap();
        for table in database.tables().iter().chain(node::TABLES) {
            check_columns(&mut connection, table).await;
            check_index(&mut connection, table).await;
        }
    }
}

async fn check_columns(connection: &mut Connection, table: &Table) {
    let dialect = connection.dialect();
    let sql = if dialect == Dialect::Sqlite {
        SQLITE_COLUMNS
    } else {
        MARIADB_COLUMNS
    };
    let mut stored = connection
        .fetch(sql, [&Value::Text(table.name.into())])
        .await
        .unwrap();
    for column in table.columns {
        let place = format!("{}.{}", table.name, column.name);
        let found = stored
            .iter()
            .position(|row| row[0] == Value::Text(column.name.into()));
        let row = stored.remove(found.unwrap_or_else(|| panic!("no migration creates {place}")));
        let sql_type = String::from_value(row[1].clone()).unwrap();
        let room = u64::from_value(row[2].clone()).unwrap_or(u64::MAX);
        let is_text = ["text", "char", "enum"]
            .iter()
            .any(|name| sql_type.contains(name));
        let is_wide = is_text && row[3] != Value::Text("utf8mb3".into());
        let fits = match column.kind {
            Kind::Int | Kind::Serial | Kind::Lookup(_) => sql_type.contains("int"),
            Kind::Text(limit) => is_text && limit as u64 <= room,
            Kind::WideText(limit) => is_wide && limit as u64 <= room,
            Kind::LongText => is_wide && room >= 1 << 20,
            Kind::Blob => sql_type.contains("blob") || sql_type.contains("binary"),
            Kind::Decimal => is_text || sql_type == "decimal",
            Kind::DateTime => is_text || sql_type == "datetime",
        };
        assert!(
            fits,
            "{place} is {:?}, and is created as {row:?}",
            column.kind
        );
    }
    stored.retain(|row| row[4] == Value::Int(1));
    assert!(stored.is_empty(), "{} also needs {stored:?}", table.name);
}

/// Without an index, a reorg or a look-up would cost what the whole table costs.
async fn check_index(connection: &mut Connection, table: &Table) {
    let column = match table.scope {
        Scope::Appended(column) => column,
        Scope::Keyed(columns) => columns[0],
        Scope::Permanent if table.name.starts_with("index_") => table.columns[1].name,
        Scope::Permanent => return,
    };
    let sql = match connection.dialect() {
        Dialect::Sqlite => {
            "SELECT c.name FROM pragma_index_list(?) i, pragma_index_info(i.name) c WHERE c.seqno = 0 \
             UNION SELECT name FROM pragma_table_info(?) WHERE pk = 1"
        }
        Dialect::MariaDb => {
            "SELECT column_name FROM information_schema.statistics \
             WHERE table_schema = DATABASE() AND table_name IN (?, ?) AND seq_in_index = 1"
        }
    };
    let name = Value::Text(table.name.into());
    let leading = connection.fetch(sql, [&name, &name]).await.unwrap();
    assert!(
        leading.contains(&vec![Value::Text(column.into())]),
        "{}.{column} has no index",
        table.name
    );
}
