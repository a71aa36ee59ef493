//! One connection to either engine, speaking in registry values.

use std::path::Path;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use sqlx::mysql::{MySqlConnectOptions, MySqlRow};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteRow, SqliteSynchronous};
use sqlx::{
    Arguments, AssertSqlSafe, ConnectOptions, Connection as _, Encode, MySqlConnection, Row as _,
    SqliteConnection, Type, TypeInfo, ValueRef,
};

use super::Dialect;
use crate::limits::{DATABASE_CONNECT_TIMEOUT, STATEMENT_TIMEOUT};
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row, Value};

/// Enough for each size of statement on each table that a busy chain writes.
const CACHED_STATEMENTS: usize = 256;

/// Connections are never pooled: a cancelled or failed call can leave a transaction open, and
/// dropping the connection is what rolls it back.
///
/// SQL text is built from constants and registry names only; values are always parameters.
pub enum Connection {
    Sqlite(SqliteConnection),
    MariaDb(MySqlConnection),
    /// To another program's database, which has neither the node's tables nor its hidden keys.
    Foreign(MySqlConnection),
}

macro_rules! on_either {
    ($self:ident, $connection:ident => $body:expr) => {
        match $self {
            Connection::Sqlite($connection) => $body,
            Connection::MariaDb($connection) | Connection::Foreign($connection) => $body,
        }
    };
}

impl Connection {
    pub(in crate::storage) async fn sqlite(file: &Path, create: bool) -> Result<Self, StoreError> {
        let options = SqliteConnectOptions::new()
            .filename(file)
            .create_if_missing(create)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .pragma("cache_size", "-16384")
            .pragma("wal_autocheckpoint", "8192")
            .pragma("journal_size_limit", "67108864")
            .pragma("temp_store", "MEMORY")
            .statement_cache_capacity(CACHED_STATEMENTS)
            .row_buffer_size(1_024)
            .disable_statement_logging();
        let connection = within(DATABASE_CONNECT_TIMEOUT, options.connect()).await?;
        Ok(Self::Sqlite(connection))
    }

    pub async fn mariadb(options: MySqlConnectOptions) -> Result<Self, StoreError> {
        let options = options
            .statement_cache_capacity(CACHED_STATEMENTS)
            .disable_statement_logging();
        let mut connection =
            Self::MariaDb(within(DATABASE_CONNECT_TIMEOUT, options.connect()).await?);
        // Neither truncation nor a reader's view may depend on the server's defaults.
        let session = "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION'; \
                       SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ";
        connection.script(session).await?;
        Ok(connection)
    }

    pub fn is_foreign(&self) -> bool {
        matches!(self, Self::Foreign(_))
    }

    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::MariaDb(_) | Self::Foreign(_) => Dialect::MariaDb,
        }
    }

    /// Runs statements that take no parameters.
    pub async fn script(&mut self, sql: &str) -> Result<(), StoreError> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        on_either!(self, connection => {
            within(STATEMENT_TIMEOUT, script.execute(connection)).await?;
        });
        Ok(())
    }

    /// Returns the number of rows affected.
    pub async fn execute<'a>(
        &mut self,
        sql: &str,
        parameters: impl IntoIterator<Item = &'a Value>,
    ) -> Result<u64, StoreError> {
        on_either!(self, connection => {
            let query = query(sql, parameters)?;
            Ok(within(STATEMENT_TIMEOUT, query.execute(connection)).await?.rows_affected())
        })
    }

    /// Streams a query's rows.
    pub async fn for_each<'a>(
        &mut self,
        sql: &str,
        parameters: impl IntoIterator<Item = &'a Value>,
        mut visit: impl FnMut(Row) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        on_either!(self, connection => {
            let mut rows = query(sql, parameters)?.fetch(connection);
            within(STATEMENT_TIMEOUT, async {
                while let Some(row) = rows.try_next().await? {
                    let values = (0..row.len()).map(|column| row.value(column));
                    visit(values.collect::<Result<_, _>>()?)?;
                }
                Ok::<_, StoreError>(())
            })
            .await
        })
    }

    /// For work whose length grows with the database, so it has no deadline.
    pub fn stream(&mut self, sql: &str) -> BoxStream<'_, Result<Row, StoreError>> {
        on_either!(self, connection => {
            let rows = sqlx::query(AssertSqlSafe(sql)).persistent(false).fetch(connection);
            let values = rows.map(|row| {
                let row = row?;
                (0..row.len()).map(|column| Ok(row.value(column)?)).collect()
            });
            values.boxed()
        })
    }

    pub async fn fetch<'a>(
        &mut self,
        sql: &str,
        parameters: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Vec<Row>, StoreError> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.for_each(sql, parameters, keep).await?;
        Ok(rows)
    }

    /// The first value of the first row; `None` if there is none, or it is not a `T`.
    pub async fn scalar<'a, T: Cell>(
        &mut self,
        sql: &str,
        parameters: impl IntoIterator<Item = &'a Value>,
    ) -> Result<Option<T>, StoreError> {
        let rows = self.fetch(sql, parameters).await?;
        Ok(rows.into_iter().flatten().next().and_then(T::from_value))
    }

    pub async fn close(self) -> Result<(), StoreError> {
        on_either!(self, connection => Ok(connection.close().await?))
    }
}

async fn within<T, E: Into<StoreError>>(
    limit: Duration,
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, StoreError> {
    match tokio::time::timeout(limit, call).await {
        Ok(result) => result.map_err(Into::into),
        Err(_) => Err(StoreError::Unavailable(format!("no answer in {limit:?}"))),
    }
}

fn query<'a, DB>(
    sql: &str,
    parameters: impl IntoIterator<Item = &'a Value>,
) -> Result<sqlx::query::Query<'static, DB, DB::Arguments>, sqlx::Error>
where
    DB: sqlx::Database,
    DB::Arguments: sqlx::IntoArguments<DB>,
    Option<i64>: Encode<'a, DB> + Type<DB>,
    &'a str: Encode<'a, DB> + Type<DB>,
    &'a [u8]: Encode<'a, DB> + Type<DB>,
{
    let mut arguments = DB::Arguments::default();
    for value in parameters {
        match value {
            Value::Null => arguments.add(None::<i64>),
            Value::Int(number) => arguments.add(Some(*number)),
            Value::Text(text) => arguments.add(text.as_str()),
            Value::Blob(bytes) => arguments.add(bytes.as_slice()),
        }
        .map_err(sqlx::Error::Encode)?;
    }
    Ok(sqlx::query_with(AssertSqlSafe(sql), arguments))
}

trait Values {
    fn value(&self, column: usize) -> Result<Value, sqlx::Error>;
}

impl Values for SqliteRow {
    fn value(&self, column: usize) -> Result<Value, sqlx::Error> {
        let raw = self.try_get_raw(column)?;
        Ok(match raw.type_info().name() {
            _ if raw.is_null() => Value::Null,
            "INTEGER" => Value::Int(self.try_get_unchecked(column)?),
            "BLOB" => Value::Blob(self.try_get_unchecked(column)?),
            _ => Value::Text(self.try_get_unchecked(column)?),
        })
    }
}

impl Values for MySqlRow {
    fn value(&self, column: usize) -> Result<Value, sqlx::Error> {
        let raw = self.try_get_raw(column)?;
        let sql_type = raw.type_info();
        Ok(if raw.is_null() {
            Value::Null
        } else if <str as Type<sqlx::MySql>>::compatible(&sql_type) {
            Value::Text(self.try_get_unchecked(column)?)
        } else if <[u8] as Type<sqlx::MySql>>::compatible(&sql_type) {
            Value::Blob(self.try_get_unchecked(column)?)
        } else if sql_type.name().ends_with("UNSIGNED") {
            self.try_get::<u64, _>(column)?.into_value()
        } else {
            Value::Int(self.try_get(column)?)
        })
    }
}
