//! Rows of a catalogue table, read a page at a time by key.
//!
//! No statement stays open between pages, so a reader may take as long as it likes over each.

use roaring::RoaringTreemap;

use super::StoreError;
use super::catalogue::Stored;
use super::registry::{Cell, Column, Kind, Row, Scope, Value};
use super::sql::{Connection, Dialect};
use crate::limits::{PAGE_BYTES, PAGE_ROWS, STATEMENT_ROWS, WIDE_PAGE_ROWS};

pub type Ids = RoaringTreemap;

#[derive(Clone)]
pub struct Selection {
    pub stored: &'static Stored,
    range: Range,
    /// On the table `t`, with its parameters.
    condition: Option<(&'static str, Row)>,
    columns: Vec<&'static Column>,
    /// The ordering values of the last row that was read.
    cursor: Option<Row>,
    is_exhausted: bool,
}

/// A column named here needs an index. It orders the rows, before the table's key does.
#[derive(Clone)]
enum Range {
    All,
    From(&'static str, u64),
    Among(&'static str, Ids),
}

impl Selection {
    pub fn all(stored: &'static Stored) -> Self {
        Self {
            stored,
            range: Range::All,
            condition: None,
            columns: stored.table.columns.iter().collect(),
            cursor: None,
            is_exhausted: false,
        }
    }

    pub fn from(stored: &'static Stored, column: &'static str, first: u64) -> Self {
        Self {
            range: Range::From(column, first),
            ..Self::all(stored)
        }
    }

    pub fn among(stored: &'static Stored, column: &'static str, ids: Ids) -> Self {
        Self {
            is_exhausted: ids.is_empty(),
            range: Range::Among(column, ids),
            ..Self::all(stored)
        }
    }

    pub fn such_that(mut self, condition: &'static str, parameters: Row) -> Self {
        self.condition = Some((condition, parameters));
        self
    }

    pub fn with_columns(mut self, is_kept: impl Fn(&Column) -> bool) -> Self {
        self.columns.retain(|column| is_kept(column));
        self
    }

    pub fn columns(&self) -> &[&'static Column] {
        &self.columns
    }

    /// Visits the rows of the next page. `false` if there is no such page.
    pub async fn next_page(
        &mut self,
        connection: &mut Connection,
        mut visit: impl FnMut(&[Value]),
    ) -> Result<bool, StoreError> {
        if self.is_exhausted {
            return Ok(false);
        }
        if let (Scope::Appended(column), true) = (self.stored.table.scope, connection.is_foreign())
        {
            return self
                .next_groups(connection, column, visit)
                .await
                .map(|()| true);
        }
        let order = self.order(connection.dialect());
        let mut selected = Vec::from_iter(self.columns.iter().map(|it| it.expression()));
        let mut place = |name: &&str| {
            let shown = self.columns.iter().position(|it| it.name == *name);
            shown.unwrap_or_else(|| {
                selected.push(format!("t.{name}"));
                selected.len() - 1
            })
        };
        let places = Vec::from_iter(order.iter().map(&mut place));
        let (conditions, parameters) = self.conditions(&order);
        let limit = self.page_rows();
        let sql = format!(
            "SELECT {} FROM `{}` t WHERE {conditions} ORDER BY t.{} LIMIT {limit}",
            selected.join(", "),
            self.stored.table.name,
            order.join(", t."),
        );

        let (mut rows, mut bytes, mut last) = (0, 0, Row::new());
        let shown = self.columns.len();
        let take = |row: Row| {
            // Rows beyond the bound come again with the next page.
            if bytes < PAGE_BYTES {
                rows += 1;
                bytes += row.iter().map(Value::size_bytes).sum::<usize>();
                visit(&row[..shown]);
                last = row;
            }
            Ok(())
        };
        connection.for_each(&sql, &parameters, take).await?;

        let is_full = rows == limit || bytes >= PAGE_BYTES;
        self.end_page(is_full.then(|| places.iter().map(|it| last[*it].clone()).collect()));
        Ok(true)
    }

    /// A table with no key at all can only be cut where its `column` changes.
    async fn next_groups(
        &mut self,
        connection: &mut Connection,
        column: &'static str,
        mut visit: impl FnMut(&[Value]),
    ) -> Result<(), StoreError> {
        let (conditions, mut parameters) = self.conditions(&[column]);
        let rows = format!("FROM `{}` t WHERE {conditions}", self.stored.table.name);
        let sql = format!(
            "SELECT t.{column} {rows} ORDER BY t.{column} LIMIT 1 OFFSET {}",
            self.page_rows()
        );
        let last: Option<u64> = connection.scalar(&sql, &parameters).await?;
        parameters.push(last.unwrap_or(u64::MAX).into_value());
        let selected = Vec::from_iter(self.columns.iter().map(|it| it.expression())).join(", ");
        let sql = format!("SELECT {selected} {rows} AND t.{column} <= ? ORDER BY t.{column}");
        let take = |row: Row| {
            visit(&row);
            Ok(())
        };
        connection.for_each(&sql, &parameters, take).await?;
        self.end_page(last.map(|it| vec![it.into_value()]));
        Ok(())
    }

    /// There is a `cursor` if the page was full.
    fn end_page(&mut self, cursor: Option<Row>) {
        self.is_exhausted = match &mut self.range {
            _ if cursor.is_some() => false,
            Range::Among(_, ids) => {
                let last_read = ids.select(STATEMENT_ROWS as u64 - 1);
                ids.remove_range(..=last_read.unwrap_or(u64::MAX));
                ids.is_empty()
            }
            Range::All | Range::From(..) => true,
        };
        self.cursor = cursor;
    }

    pub async fn for_each(
        mut self,
        connection: &mut Connection,
        mut visit: impl FnMut(&[Value]),
    ) -> Result<(), StoreError> {
        while self.next_page(connection, &mut visit).await? {}
        Ok(())
    }

    fn order(&self, dialect: Dialect) -> Vec<&'static str> {
        let mut order = match self.stored.table.key_columns() {
            [] => vec![dialect.row_id()],
            key => key.to_vec(),
        };
        if let Range::From(column, _) | Range::Among(column, _) = self.range {
            order.retain(|other| *other != column);
            order.insert(0, column);
        }
        order
    }

    fn conditions(&self, order: &[&str]) -> (String, Row) {
        let (mut conditions, mut parameters) = (vec!["1 = 1".to_owned()], Row::new());
        match &self.range {
            // Given two lower bounds, SQLite may seek to the lesser.
            Range::From(column, first) if self.cursor.is_none() => {
                conditions.push(format!("t.{column} >= ?"));
                parameters.push(first.into_value());
            }
            Range::Among(column, ids) => {
                // Padded, so that few statements are ever prepared.
                let count = STATEMENT_ROWS.min(ids.len().next_power_of_two() as usize);
                let padded = ids.iter().chain(ids.min().into_iter().cycle());
                conditions.push(format!("t.{column} IN ({})", vec!["?"; count].join(",")));
                parameters.extend(padded.take(count).map(Cell::into_value));
            }
            Range::All | Range::From(..) => {}
        }
        if let Some(cursor) = &self.cursor {
            conditions.push(after(order, cursor, &mut parameters));
        }
        if let Some((condition, values)) = &self.condition {
            conditions.push(format!("({condition})"));
            parameters.extend_from_slice(values);
        }
        (conditions.join(" AND "), parameters)
    }

    fn page_rows(&self) -> usize {
        let is_wide = ["MEDIUM", "LONG"].map(|size| self.stored.definition.contains(size));
        match is_wide {
            [false, false] => PAGE_ROWS,
            _ => WIDE_PAGE_ROWS,
        }
    }
}

/// `(columns) > (values)`, spelled so that both engines seek on the first column.
fn after(columns: &[&str], values: &[Value], parameters: &mut Row) -> String {
    let column = columns[0];
    parameters.push(values[0].clone());
    if columns.len() == 1 {
        return format!("t.{column} > ?");
    }
    parameters.push(values[0].clone());
    let rest = after(&columns[1..], &values[1..], parameters);
    format!("t.{column} >= ? AND (t.{column} > ? OR {rest})")
}

impl Column {
    /// What to select from the table `t` for the value as it is stored.
    pub fn expression(&self) -> String {
        match self.kind {
            Kind::DateTime | Kind::Decimal => format!("CAST(t.`{}` AS CHAR)", self.name),
            _ => format!("t.`{}`", self.name),
        }
    }
}
