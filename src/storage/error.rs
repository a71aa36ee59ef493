//! Storage errors, sorted by what the caller must do.

use sqlx::mysql::MySqlDatabaseError;
use sqlx::sqlite::SqliteError;

use super::registry::MalformedRow;

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// May mend by itself: connect again and retry.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    /// The work was overtaken by a restart or a reorg, and nothing was written.
    #[error("stale work was refused: {0}")]
    Stale(String),
    /// The data or the schema is not what this program wrote.
    #[error("the database is damaged: {0}")]
    Damaged(String),
    /// The database is not ours to use as it is configured.
    #[error("{0}")]
    Refused(String),
}

impl StoreError {
    /// Without the verdict, which is not ours to give on another program's database.
    pub fn cause(self) -> String {
        let (Self::Unavailable(cause)
        | Self::Stale(cause)
        | Self::Damaged(cause)
        | Self::Refused(cause)) = self;
        cause.replace("storage.url and ", "")
    }
}

impl From<MalformedRow> for StoreError {
    fn from(error: MalformedRow) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let Some(answer) = error.as_database_error() else {
            return match error {
                sqlx::Error::ColumnDecode { .. } | sqlx::Error::Decode(_) => {
                    Self::Damaged(error.to_string())
                }
                _ => Self::Unavailable(error.to_string()),
            };
        };
        let message = answer.message().to_owned();
        let code = answer.code().unwrap_or_default();
        if answer.try_downcast_ref::<SqliteError>().is_some() {
            from_sqlite(code.parse().unwrap_or_default(), message)
        } else {
            let error = answer.downcast_ref::<MySqlDatabaseError>();
            from_mariadb(error.number(), &code, message)
        }
    }
}

/// <https://sqlite.org/rescode.html>
fn from_sqlite(extended_code: u32, message: String) -> StoreError {
    const BUSY_TO_IOERR: std::ops::RangeInclusive<u32> = 5..=10;
    const FULL_TO_PROTOCOL: std::ops::RangeInclusive<u32> = 13..=15;
    let code = extended_code & 0xff;
    if BUSY_TO_IOERR.contains(&code) || FULL_TO_PROTOCOL.contains(&code) {
        StoreError::Unavailable(message)
    } else {
        StoreError::Damaged(message)
    }
}

fn from_mariadb(number: u16, sql_state: &str, message: String) -> StoreError {
    const ACCESS_DENIED: [u16; 6] = [1044, 1045, 1130, 1142, 1227, 1698];
    const USER_LIMIT_REACHED: [u16; 3] = [1203, 1226, 1461];
    // Data exceptions, constraint violations, and unknown tables or columns.
    const PERMANENT_CLASSES: [&str; 3] = ["22", "23", "42"];
    if ACCESS_DENIED.contains(&number) {
        StoreError::Refused(format!(
            "MariaDB says: {message}. Check storage.url and that user's grants"
        ))
    } else if !USER_LIMIT_REACHED.contains(&number)
        && PERMANENT_CLASSES.iter().any(|c| sql_state.starts_with(c))
    {
        StoreError::Damaged(message)
    } else {
        StoreError::Unavailable(message)
    }
}
