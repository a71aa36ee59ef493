//! Reads a peer's tables into the catalogue's columns. A name that a peer sends is only ever
//! looked up, so none reaches SQL.

use std::fmt;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::storage::Database;
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::registry::{Kind, Row, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Added,
    Updated,
    Removed,
}

/// Some rows of one table.
#[derive(Clone)]
pub struct Rows {
    pub stored: &'static Stored,
    pub section: Section,
    pub rows: Vec<Row>,
}

impl Section {
    pub(super) fn of_key(key: &str) -> Option<Self> {
        match key {
            "data" | "tables" => Some(Self::Added),
            "updated_rows" => Some(Self::Updated),
            "removed_rows" => Some(Self::Removed),
            _ => None,
        }
    }
}

/// Takes rows as they are read.
pub(super) trait Sink {
    /// An error ends the reading.
    fn take(&mut self, stored: &'static Stored, section: Section, row: Row) -> Result<(), String>;

    /// A row of a table that followers do not copy.
    fn skip(&mut self) {}
}

/// Reads `{table: [row, ...], ...}`.
pub(super) struct Tables<'a, S> {
    pub database: Database,
    pub section: Section,
    pub sink: &'a mut S,
}

impl<'de, S: Sink> DeserializeSeed<'de> for Tables<'_, S> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de, S: Sink> Visitor<'de> for Tables<'_, S> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of tables")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut tables: A) -> Result<(), A::Error> {
        while let Some(name) = tables.next_key::<String>()? {
            let stored = self.database.stored(&name);
            // A stock server that reads a node's database sends that node's own tables too.
            if stored.is_none() && !name.starts_with("node_") {
                return Err(de::Error::custom(format!("there is no table {name:?}")));
            }
            tables.next_value_seed(TableRows {
                stored: stored.filter(|it| it.travel != Travel::Never),
                section: self.section,
                sink: &mut *self.sink,
            })?;
        }
        Ok(())
    }
}

pub(super) struct TableRows<'a, S> {
    /// `None` to skip the rows.
    pub stored: Option<&'static Stored>,
    pub section: Section,
    pub sink: &'a mut S,
}

impl<'de, S: Sink> DeserializeSeed<'de> for TableRows<'_, S> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

impl<'de, S: Sink> Visitor<'de> for TableRows<'_, S> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
        let Some(stored) = self.stored else {
            while rows.next_element::<IgnoredAny>()?.is_some() {
                self.sink.skip();
            }
            return Ok(());
        };
        while let Some(row) = rows.next_element_seed(OneRow(stored))? {
            let taken = self.sink.take(stored, self.section, row);
            taken.map_err(de::Error::custom)?;
        }
        Ok(())
    }
}

struct OneRow(&'static Stored);

impl<'de> DeserializeSeed<'de> for OneRow {
    type Value = Row;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Row, D::Error> {
        json.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for OneRow {
    type Value = Row;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "a row of {}", self.0.table.name)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut cells: A) -> Result<Row, A::Error> {
        let Self(stored) = self;
        let columns = stored.table.columns;
        let (mut row, mut given, mut likely) = (vec![Value::Null; columns.len()], 0u128, 0);
        while let Some(column) = cells.next_key_seed(ColumnName { stored, likely })? {
            let Some(column) = column else {
                cells.next_value::<IgnoredAny>()?;
                continue;
            };
            row[column] = cells.next_value_seed(OneCell { stored, column })?;
            (given, likely) = (given | 1 << column, column + 1);
        }
        for column in (0..columns.len()).filter(|column| given >> column & 1 == 0) {
            let (table, name) = (stored.table.name, columns[column].name);
            let missing = || de::Error::custom(format!("a row of {table} has no {name}"));
            row[column] = stored.defaults[column].value().ok_or_else(missing)?;
        }
        Ok(row)
    }
}

/// Gives `None` for a column that the database computes.
struct ColumnName {
    stored: &'static Stored,
    /// Columns nearly always come in their table's order.
    likely: usize,
}

impl<'de> DeserializeSeed<'de> for ColumnName {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl Visitor<'_> for ColumnName {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a column's name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        let Self { stored, likely } = self;
        if (stored.table.columns.get(likely)).is_some_and(|column| column.name == name) {
            return Ok(Some(likely));
        }
        match stored.column(name) {
            None if !stored.generated.contains(&name) => Err(E::custom(format!(
                "{} has no column {name:?}",
                stored.table.name
            ))),
            column => Ok(column),
        }
    }
}

struct OneCell {
    stored: &'static Stored,
    column: usize,
}

impl OneCell {
    fn kind(&self) -> Kind {
        self.stored.table.columns[self.column].kind
    }

    fn checked<E: de::Error>(self, value: Option<Value>, sent: &str) -> Result<Value, E> {
        value.ok_or_else(|| E::invalid_type(de::Unexpected::Other(sent), &self))
    }
}

impl<'de> DeserializeSeed<'de> for OneCell {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Value, D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for OneCell {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let table = &self.stored.table;
        let column = table.columns[self.column].name;
        write!(f, "a value of {}.{column}", table.name)
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Value, E> {
        let value = (self.kind() == Kind::Int).then_some(Value::Int(number));
        self.checked(value, "a number")
    }

    /// Saturates, as stored integers do.
    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Value, E> {
        self.visit_i64(number.try_into().unwrap_or(i64::MAX))
    }

    /// The largest integers are sent as doubles.
    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Value, E> {
        match number.fract() == 0.0 {
            true => self.visit_i64(number as i64),
            false => self.checked(None, "a fraction"),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        let value = match self.kind() {
            Kind::Int => text.parse().ok().map(Value::Int),
            Kind::Blob => None,
            // SQLite would take it, and a long enough amount takes hours to add up.
            Kind::WideText(limit) if text.len() > limit && text.chars().count() > limit => {
                return Err(E::invalid_length(text.len(), &self));
            }
            _ => Some(Value::Text(text.into())),
        };
        self.checked(value, "text")
    }

    fn visit_map<A: MapAccess<'de>>(self, object: A) -> Result<Value, A::Error> {
        #[derive(Deserialize)]
        struct Binary {
            __xbin__: String,
        }
        let binary = Binary::deserialize(de::value::MapAccessDeserializer::new(object))?;
        let bytes = BASE64.decode(binary.__xbin__).ok();
        let value = bytes.filter(|_| self.kind() == Kind::Blob).map(Value::Blob);
        self.checked(value, "binary data")
    }
}
