//! The few places where the engines' SQL differs. Both accept `?` and back-quoted names.

use crate::storage::registry::Table;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    MariaDb,
}

impl Dialect {
    pub fn begin_write(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN IMMEDIATE",
            Self::MariaDb => "START TRANSACTION",
        }
    }

    pub fn begin_read(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::MariaDb => "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
        }
    }

    /// Stands for a table's integer primary key, be it a hidden one.
    pub fn row_id(self) -> &'static str {
        match self {
            Self::Sqlite => "_rowid_",
            Self::MariaDb => "_rowid",
        }
    }

    pub fn list_tables(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT name FROM sqlite_schema WHERE type = 'table'",
            Self::MariaDb => {
                "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()"
            }
        }
    }

    /// What makes an `INSERT` overwrite the row that has the same key.
    pub(super) fn overwrite(self, table: &Table) -> String {
        let keys = table.key_columns();
        let mut columns: Vec<_> = table.columns.iter().map(|column| column.name).collect();
        // Assigning a key would make SQLite rewrite its indexes.
        if columns.len() > keys.len() {
            columns.retain(|name| !keys.contains(name));
        }
        let assign = |name| match self {
            Self::Sqlite => format!("`{name}` = excluded.`{name}`"),
            Self::MariaDb => format!("`{name}` = VALUES(`{name}`)"),
        };
        let assignments = columns
            .into_iter()
            .map(assign)
            .collect::<Vec<_>>()
            .join(", ");
        match self {
            Self::Sqlite => {
                format!(
                    " ON CONFLICT (`{}`) DO UPDATE SET {assignments}",
                    keys.join("`, `")
                )
            }
            Self::MariaDb => format!(" ON DUPLICATE KEY UPDATE {assignments}"),
        }
    }
}
