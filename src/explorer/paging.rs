//! Which part of a list a request asks for: by `page`, or by `cursor`.

use std::collections::HashMap;
use std::ops::Range;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use super::cells::{Read, parse_index};
use super::{Failure, Object, Outcome};
use crate::protocol::js;
use crate::storage::registry::{self, Cell};
use crate::storage::sql::Connection;

const BAD_CURSOR: Failure = Failure::Invalid(
    "INVALID_CURSOR",
    "cursor must be empty, or a next_cursor that this list gave",
);

/// What a request says, percent-decoded.
pub struct Query {
    /// The path's open segments, after the coin.
    pub segments: Vec<String>,
    pub parameters: HashMap<String, String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Ascending,
    Descending,
}

pub struct Paging {
    limit: usize,
    offset: usize,
    order: Order,
    gives_cursor: bool,
    /// The key of the last row that the client has.
    after: Option<String>,
}

pub struct Page<T> {
    pub rows: Vec<T>,
    pub total: usize,
    /// `Some(None)` on the last page of a client that asked for cursors.
    next: Option<Option<String>>,
}

impl Query {
    /// An empty one is not given.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let given = self.parameters.get(name).map(String::as_str);
        given.filter(|text| !text.is_empty())
    }

    /// A bad `page` or `limit` is clamped, as the protocol has it.
    pub fn paging(&self, most: usize, usual: Order) -> Outcome<Paging> {
        let count = |name| {
            let number = js::Number::parse(self.parameter(name)?).filter(|it| it.is_integer())?;
            let beyond = if number > 0.into() { i64::MAX } else { 1 };
            usize::try_from(number.to_safe_integer().unwrap_or(beyond).max(1)).ok()
        };
        let decode = |text| String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok();
        let after = self.parameter("cursor").map(decode);
        let limit = count("limit").unwrap_or(most).min(most);
        let page = count("page").filter(|_| after.is_none()).unwrap_or(1);
        Ok(Paging {
            limit,
            offset: (page - 1).saturating_mul(limit),
            order: match self.parameter("sortorder") {
                Some(word) if word.eq_ignore_ascii_case("ASC") => Order::Ascending,
                Some(word) if word.eq_ignore_ascii_case("DESC") => Order::Descending,
                _ => usual,
            },
            gives_cursor: self.parameters.contains_key("cursor"),
            after: after.map(|key| key.ok_or(BAD_CURSOR)).transpose()?,
        })
    }
}

impl Paging {
    /// Of an ascending list. `locate` gives the positions of the rows that have a key: one or none.
    pub fn of_sorted<T>(
        &self,
        total: usize,
        row_at: impl Fn(usize) -> T,
        key: impl Fn(&T) -> String,
        locate: impl Fn(&str) -> Option<Range<usize>>,
    ) -> Outcome<Page<T>> {
        let passed = match (&self.after, self.order) {
            (None, _) => self.offset.min(total),
            (Some(after), Order::Ascending) => locate(after).ok_or(BAD_CURSOR)?.end,
            (Some(after), Order::Descending) => total - locate(after).ok_or(BAD_CURSOR)?.start,
        };
        let end = total.min(passed + self.limit);
        let rows = (passed..end).map(|place| match self.order {
            Order::Ascending => row_at(place),
            Order::Descending => row_at(total - 1 - place),
        });
        Ok(self.page(rows.collect(), total, end < total, key))
    }

    /// Of ascending ids. `count_below` counts those under a bound.
    pub fn of_ids(
        &self,
        total: usize,
        id_at: impl Fn(usize) -> u64,
        count_below: impl Fn(u64) -> usize,
    ) -> Outcome<Page<u64>> {
        let locate = |key: &str| {
            let id = parse_index(key)?;
            Some(count_below(id)..count_below(id.saturating_add(1)))
        };
        self.of_sorted(total, id_at, u64::to_string, locate)
    }

    pub fn of_slice(&self, ids: &[u64]) -> Outcome<Page<u64>> {
        let count_below = |bound| ids.partition_point(|id| *id < bound);
        self.of_ids(ids.len(), |at| ids[at], count_below)
    }

    /// Of rows in any order, by keys that differ. Only the page is sorted.
    pub fn of_unsorted<T>(&self, mut rows: Vec<(&str, T)>) -> Page<T> {
        let compare = |a: &str, b: &str| match self.order {
            Order::Ascending => a.cmp(b),
            Order::Descending => b.cmp(a),
        };
        let total = rows.len();
        if let Some(after) = &self.after {
            rows.retain(|(key, _)| compare(key, after).is_gt());
        }
        let end = self.offset.saturating_add(self.limit);
        let has_more = end < rows.len();
        for cut in [end, self.offset] {
            if cut < rows.len() {
                rows.select_nth_unstable_by(cut, |a, b| compare(a.0, b.0));
            }
            rows.truncate(end);
        }
        let mut rows = rows.split_off(self.offset.min(rows.len()));
        rows.sort_unstable_by(|a, b| compare(a.0, b.0));
        (self.page(rows, total, has_more, |(key, _)| (*key).to_owned())).map(|(_, row)| row)
    }

    /// Of the `key`s of few enough rows for the database to count. `from` ends in a `WHERE` clause.
    pub async fn of_query(
        &self,
        db: &mut Connection,
        key: &str,
        from: &str,
        mut parameters: Vec<registry::Value>,
    ) -> Outcome<Page<u64>> {
        let count = format!("SELECT COUNT(*) FROM {from}");
        let total = db.scalar::<u64>(&count, &parameters).await?.unwrap_or(0) as usize;
        let (beyond, direction, start) = match self.order {
            Order::Ascending => (">", "ASC", 0),
            Order::Descending => ("<", "DESC", u64::MAX),
        };
        let after = self.after.as_deref().map_or(Some(start), parse_index);
        let bounds = [self.limit + 1, self.offset.min(total)].map(|it| it as u64);
        parameters.push(after.ok_or(BAD_CURSOR)?.into_value());
        parameters.extend(bounds.map(u64::into_value));
        let sql = format!(
            "SELECT {key} FROM {from} AND {key} {beyond} ? ORDER BY 1 {direction} LIMIT ? OFFSET ?"
        );
        let rows = db.fetch(&sql, &parameters).await?;
        let ids = rows.iter().take(self.limit).filter_map(|row| row[0].int());
        Ok(self.page(
            ids.collect(),
            total,
            rows.len() > self.limit,
            u64::to_string,
        ))
    }

    pub fn empty<T>(&self) -> Page<T> {
        self.page(Vec::new(), 0, false, |_| String::new())
    }

    fn page<T>(
        &self,
        rows: Vec<T>,
        total: usize,
        has_more: bool,
        key: impl Fn(&T) -> String,
    ) -> Page<T> {
        let last = rows.last().filter(|_| has_more);
        let cursor = || last.map(|row| BASE64_URL_SAFE_NO_PAD.encode(key(row)));
        Page {
            next: self.gives_cursor.then(cursor),
            rows,
            total,
        }
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page {
            rows: self.rows.into_iter().map(change).collect(),
            total: self.total,
            next: self.next,
        }
    }

    /// The reply, with `data` in place of the rows.
    pub fn with(self, data: Vec<impl Into<Value>>) -> Object {
        let mut reply = Object::new();
        reply.insert("data".into(), data.into());
        reply.insert("total".into(), self.total.into());
        reply.extend(self.next.map(|next| ("next_cursor".into(), next.into())));
        reply
    }

    pub fn reply(mut self) -> Object
    where
        T: Into<Value>,
    {
        let rows = std::mem::take(&mut self.rows);
        self.with(rows)
    }
}
