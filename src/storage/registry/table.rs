//! What the registry says of a table, and the macro that declares one.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Row, Value};

pub struct Table {
    pub name: &'static str,
    pub scope: Scope,
    pub columns: &'static [Column],
}

/// How a table's rows belong to a block, and so how a reorg undoes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// History. Rows are only added, and the named column rises from block to block, so a reorg
    /// deletes from the first undone value up.
    Appended(&'static str),
    /// State. Rows change in place under these key columns, and a reorg restores their old values.
    Keyed(&'static [&'static str]),
    /// Rows outlive a reorg: lookup tables, whose ids followers keep, and logs.
    Permanent,
}

#[derive(Debug)]
pub struct Column {
    pub name: &'static str,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    /// At most this many characters of up to three bytes each (MariaDB's `utf8mb3`).
    Text(usize),
    /// At most this many characters of any size (`utf8mb4`).
    WideText(usize),
    /// Text of any size that a block can hold.
    LongText,
    Blob,
    /// UTC, as `YYYY-MM-DD HH:MM:SS`.
    DateTime,
    /// A number that the database spells, as text.
    Decimal,
    /// Text in a row, but stored as its id in this `(id, text)` table. The store assigns ids in
    /// order of first mention and never reuses one.
    Lookup(&'static Table),
    /// A number that the store assigns to each new row and never reuses. Rows leave it null.
    Serial,
}

impl Kind {
    /// Makes text fit the column, so that on-chain text can never fail an insert and both engines
    /// hold the same: it is cut to the limit, and a character that is too wide becomes `?`.
    pub fn fit(self, value: Value) -> Value {
        match (self, value) {
            (Self::Lookup(table), value) => table.columns[1].kind.fit(value),
            (Self::Text(limit), Value::Text(text)) if text.len() > limit || !text.is_ascii() => {
                let narrow = |c: char| if c.len_utf8() > 3 { '?' } else { c };
                Value::Text(text.chars().take(limit).map(narrow).collect())
            }
            (Self::WideText(limit), Value::Text(text)) if text.len() > limit => {
                Value::Text(text.chars().take(limit).collect())
            }
            (_, value) => value,
        }
    }
}

impl Table {
    /// The position of a column that the registry declares.
    pub fn position(&self, column: &str) -> usize {
        self.columns
            .iter()
            .position(|candidate| candidate.name == column)
            .unwrap_or_else(|| panic!("table {} has no column {column}", self.name))
    }

    /// The columns that identify a row of a keyed table; none for other tables.
    pub fn key_columns(&self) -> &'static [&'static str] {
        match self.scope {
            Scope::Keyed(columns) => columns,
            Scope::Appended(_) | Scope::Permanent => &[],
        }
    }

    pub fn key_of(&self, row: &[Value]) -> Row {
        let columns = self.key_columns().iter();
        columns
            .map(|name| row[self.position(name)].clone())
            .collect()
    }
}

// A name is unique within a database, and tables of two databases never meet.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Table {}

impl Hash for Table {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

/// A struct that `tables!` declared.
pub trait TableRow: Sized {
    const TABLE: &'static Table;

    fn into_row(self) -> Row;
    fn from_row(row: Row) -> Result<Self, MalformedRow>;
}

/// A stored value that this program cannot have written.
#[derive(Debug, thiserror::Error)]
#[error("{table}.{column} holds a value that is missing or malformed")]
pub struct MalformedRow {
    pub table: &'static str,
    pub column: &'static str,
}

/// The column of a field that had to be written as a raw identifier, such as `r#type`.
pub const fn column_name(field: &'static str) -> &'static str {
    match field.as_bytes() {
        [b'r', b'#', ..] => field.split_at(2).1,
        _ => field,
    }
}

/// Declares row structs with their tables, and a constant `TABLES` that lists them.
macro_rules! tables {
    ($(
        $(#[$attribute:meta])*
        $row:ident in $name:literal, $scope:expr => {
            $($(#[$field_attribute:meta])* $column:ident: $type:ty = $kind:expr,)+
        }
    )+) => {
        pub const TABLES: &[&$crate::storage::registry::Table] =
            &[$(<$row as $crate::storage::registry::TableRow>::TABLE),+];

        $(
            $(#[$attribute])*
            #[derive(Clone, Debug, Default, PartialEq, Eq)]
            pub struct $row {
                $($(#[$field_attribute])* pub $column: $type,)+
            }

            const _: () = {
                use $crate::storage::registry::{
                    Cell, Column, Kind::*, MalformedRow, Row, Scope::*, Table, TableRow, column_name,
                };

                impl TableRow for $row {
                    const TABLE: &'static Table = &Table {
                        name: $name,
                        scope: $scope,
                        columns: &[$(Column { name: column_name(stringify!($column)), kind: $kind }),+],
                    };

                    fn into_row(self) -> Row {
                        vec![$($kind.fit(self.$column.into_value())),+]
                    }

                    fn from_row(row: Row) -> Result<Self, MalformedRow> {
                        let mut values = row.into_iter();
                        Ok(Self {
                            $($column: values.next().and_then(Cell::from_value).ok_or(
                                MalformedRow { table: $name, column: stringify!($column) },
                            )?,)+
                        })
                    }
                }
            };
        )+
    };
}

pub(crate) use tables;
