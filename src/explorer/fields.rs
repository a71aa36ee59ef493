//! The fields of a reply, each with the SQL that gives it. OpenAPI's schemas come from these too.
//!
//! A list of fields is written as words: `name`, `alias.name`, or `name=alias.column`. The alias is
//! `m` unless it is given. An action is `a` and its transaction `t`.

use foldhash::HashMap;

use super::Object;
use super::cells::{Read, fetch_in};
use crate::storage::StoreError;
use crate::storage::registry::Value;
use crate::storage::sql::Connection;

pub const TRANSACTION: &str = "LEFT JOIN transactions t ON t.tx_index = a.tx_index";

#[derive(Clone)]
pub struct Field {
    pub name: &'static str,
    /// Otherwise a string. Either may be null.
    pub is_number: bool,
    sql: String,
}

#[derive(Clone, Default)]
pub struct Fields(pub Vec<Field>);

pub fn fields() -> Fields {
    Fields::default()
}

impl Fields {
    pub fn text(self, words: &'static str) -> Self {
        self.each(words, false, |alias, column| format!("{alias}.`{column}`"))
    }

    pub fn number(self, words: &'static str) -> Self {
        self.each(words, true, |alias, column| format!("{alias}.`{column}`"))
    }

    pub fn tick(self, words: &'static str) -> Self {
        self.lookup("tick FROM index_tickers", words)
    }

    pub fn address(self, words: &'static str) -> Self {
        self.lookup("address FROM index_addresses", words)
    }

    pub fn coin(self, words: &'static str) -> Self {
        self.lookup("coin FROM index_coins", words)
    }

    pub fn fiat(self, words: &'static str) -> Self {
        self.lookup("code FROM index_fiats", words)
    }

    pub fn hash(self, words: &'static str) -> Self {
        self.lookup("hash FROM index_transactions", words)
    }

    pub fn pubkey(self, words: &'static str) -> Self {
        self.lookup("pubkey FROM index_pubkeys", words)
    }

    pub fn status(self) -> Self {
        self.lookup("status FROM index_statuses", "status")
    }

    /// With the status.
    pub fn memo(self) -> Self {
        self.lookup("memo FROM index_memos", "memo").status()
    }

    /// The column of a lookup is the word with `_id`.
    pub fn lookup(self, what: &str, words: &'static str) -> Self {
        self.each(words, false, |alias, column| {
            format!("(SELECT {what} WHERE id = {alias}.{column}_id)")
        })
    }

    /// `block_index` and `timestamp`.
    pub fn block(self, alias: &str) -> Self {
        let height = format!("{alias}.block_index");
        let time = format!("(SELECT block_time FROM blocks WHERE block_index = {height})");
        self.sql("block_index", &height).sql("timestamp", &time)
    }

    pub fn sql(self, name: &'static str, sql: &str) -> Self {
        self.each(name, false, |_, _| sql.to_owned())
    }

    /// Of two with one name, the later stands.
    pub fn and(mut self, others: &Self) -> Self {
        (self.0).retain(|field| others.0.iter().all(|other| other.name != field.name));
        self.0.extend(others.0.iter().cloned());
        self
    }

    pub fn without(mut self, names: &str) -> Self {
        (self.0).retain(|field| names.split(' ').all(|name| name != field.name));
        self
    }

    /// Reads from whichever of two tables has the row, in place of `m`.
    pub fn either(mut self, first: &str, second: &str) -> Self {
        for field in &mut self.0 {
            let [a, b] = [first, second].map(|it| field.sql.replace("m.", &format!("{it}.")));
            field.sql = format!("COALESCE({a}, {b})");
        }
        self
    }

    /// The rows of `from` whose `key` is one of `ids`, by that key.
    pub async fn grouped(
        &self,
        db: &mut Connection,
        from: &str,
        key: &str,
        ids: &[u64],
    ) -> Result<HashMap<u64, Vec<Object>>, StoreError> {
        let columns = String::from_iter(self.0.iter().flat_map(|field| [", ", &field.sql]));
        let sql = format!("SELECT {key}{columns} FROM {from} WHERE {key} IN ({{ids}})");
        let mut groups = HashMap::<u64, Vec<Object>>::default();
        for row in fetch_in(db, &sql, ids).await? {
            let mut cells = row.into_iter();
            let id = cells.next().and_then(|id| id.int()).unwrap_or(0);
            groups.entry(id).or_default().push(self.object(cells));
        }
        Ok(groups)
    }

    /// In the order of `ids`.
    pub async fn rows(
        &self,
        db: &mut Connection,
        from: &str,
        key: &str,
        ids: &[u64],
    ) -> Result<Vec<Object>, StoreError> {
        let mut groups = self.grouped(db, from, key, ids).await?;
        Ok((ids.iter().filter_map(|id| groups.remove(id)).flatten()).collect())
    }

    fn object(&self, cells: impl Iterator<Item = Value>) -> Object {
        let entry = |(field, cell): (&Field, Value)| match cell {
            Value::Int(number) if field.is_number => (field.name.into(), number.into()),
            cell => (field.name.into(), cell.into_json()),
        };
        self.0.iter().zip(cells).map(entry).collect()
    }

    fn each(
        self,
        words: &'static str,
        is_number: bool,
        sql: impl Fn(&str, &str) -> String,
    ) -> Self {
        let field = |word: &'static str| {
            let (name, place) = word.split_once('=').unzip();
            let place = place.unwrap_or(word);
            let (alias, column) = place.split_once('.').unwrap_or(("m", place));
            Field {
                name: name.unwrap_or(column),
                is_number,
                sql: sql(alias, column),
            }
        };
        self.and(&Self(words.split_whitespace().map(field).collect()))
    }
}
