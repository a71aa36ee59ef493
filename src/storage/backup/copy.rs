//! Fills a newly migrated database with another's rows. The target's schema says what is copied.

use std::path::Path;

use anyhow::Context;
use futures_util::TryStreamExt;
use tokio::time::timeout;

use crate::limits::{COMMIT_BYTES, STATEMENT_TIMEOUT};
use crate::storage::StoreError;
use crate::storage::registry::indexer::commitment::SyncMeta;
use crate::storage::registry::{Cell, Row, TableRow, Value};
use crate::storage::sql::{Connection, Dialect, Tuples};

pub async fn rows(from: &mut Connection, to: &mut Connection) -> anyhow::Result<()> {
    let tables = tables(to).await?;
    for table in &tables {
        let copied = table_rows(from, to, table).await;
        copied.with_context(|| format!("in the table {table}"))?;
    }
    // MariaDB numbers the log's rows itself, but on SQLite the writer keeps the count.
    if to.dialect() == Dialect::Sqlite && tables.iter().any(|it| it == SyncMeta::TABLE.name) {
        let count = "REPLACE INTO node_sequences \
                     SELECT 'sync_meta', id FROM sync_meta ORDER BY id DESC LIMIT 1";
        to.script(count).await?;
    }
    Ok(())
}

/// Between two SQLite files the rows need not leave the engine. This ends the snapshot on `from`.
pub async fn attached(
    from: &mut Connection,
    to: &mut Connection,
    file: &Path,
) -> anyhow::Result<()> {
    // The target's schema cannot be read once the copying has locked the file.
    let mut script = String::new();
    for table in tables(to).await? {
        // With `*` SQLite copies indexes in order too, but a generated column rules it out.
        let sql = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden";
        let generated = to.fetch(sql, [&Value::Text(table.clone())]).await?;
        let columns = match generated.is_empty() {
            true => "*".into(),
            false => format!("`{}`", stored_columns(to, &table).await?.join("`, `")),
        };
        script += &format!(
            "DELETE FROM copy.`{table}`; \
             INSERT INTO copy.`{table}` SELECT {columns} FROM main.`{table}`; "
        );
    }
    script += "COMMIT; DETACH copy";
    // An absolute path cannot be taken for a URI.
    let file = std::path::absolute(file)?;
    let file = Value::Text(file.to_str().context("the path is not UTF-8")?.into());
    from.execute("ATTACH ? AS copy", [&file]).await?;
    from.stream(&script).try_collect::<Vec<_>>().await?;
    Ok(())
}

pub async fn tables(connection: &mut Connection) -> Result<Vec<String>, StoreError> {
    let sql = connection.dialect().list_tables();
    let mut tables = texts(connection.fetch(sql, []).await?);
    tables.retain(|name| !name.starts_with("sqlite_"));
    Ok(tables)
}

async fn table_rows(from: &mut Connection, to: &mut Connection, table: &str) -> anyhow::Result<()> {
    let columns = stored_columns(to, table).await?;
    let select = select(from, table, &columns).await?;
    let insert = Tuples::insert_named(table, &Vec::from_iter(columns.iter().map(String::as_str)));
    // Migrations seed some tables.
    to.script(&format!("DELETE FROM `{table}`")).await?;
    let mut rows = from.stream(&select);
    loop {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while bytes < COMMIT_BYTES
            && let Some(row) = timeout(STATEMENT_TIMEOUT, rows.try_next()).await??
        {
            bytes += row.iter().map(Value::size_bytes).sum::<usize>();
            batch.push(row);
        }
        if !batch.is_empty() {
            to.script(to.dialect().begin_write()).await?;
            insert.execute(to, &batch).await?;
            to.script("COMMIT").await?;
        }
        if bytes < COMMIT_BYTES {
            return Ok(());
        }
    }
}

/// Leaves out those that the engine fills in itself.
async fn stored_columns(connection: &mut Connection, table: &str) -> anyhow::Result<Vec<String>> {
    let sql = match connection.dialect() {
        Dialect::Sqlite => "SELECT name FROM pragma_table_info(?)",
        Dialect::MariaDb => {
            "SELECT column_name FROM information_schema.columns \
             WHERE table_schema = DATABASE() AND table_name = ? \
             AND extra NOT LIKE '%INVISIBLE%' AND extra NOT LIKE '%GENERATED%'"
        }
    };
    let table = Value::Text(table.into());
    Ok(texts(connection.fetch(sql, [&table]).await?))
}

/// Using no index gives the rows as they are stored, which is the only order that some tables have.
async fn select(from: &mut Connection, table: &str, columns: &[String]) -> anyhow::Result<String> {
    let (hint, spelled) = match from.dialect() {
        Dialect::Sqlite => ("NOT INDEXED", Vec::new()),
        Dialect::MariaDb => {
            let sql = "SELECT column_name FROM information_schema.columns \
                       WHERE table_schema = DATABASE() AND table_name = ? \
                       AND data_type NOT RLIKE 'int|char|text|blob|binary'";
            let table = Value::Text(table.into());
            ("USE INDEX ()", texts(from.fetch(sql, [&table]).await?))
        }
    };
    let columns = columns.iter().map(|name| match spelled.contains(name) {
        true => format!("CAST(`{name}` AS CHAR)"),
        false => format!("`{name}`"),
    });
    let columns = Vec::from_iter(columns).join(", ");
    Ok(format!("SELECT {columns} FROM `{table}` {hint}"))
}

fn texts(rows: Vec<Row>) -> Vec<String> {
    let values = rows.into_iter().flatten();
    values.filter_map(String::from_value).collect()
}
