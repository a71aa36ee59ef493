//! Reads of the Bridge DB, for the API and for a replay.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use alloy_primitives::B128;

use super::tables::{ChangeRow, FeedRow};
use super::{cell, select, text, without_0x};
use crate::bridge::leg::id_text;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;

/// Which transfers. Each term that is given must hold, and is in the spelling that is stored.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub id: Option<B128>,
    /// Of either leg.
    pub tx: Option<String>,
    /// The sender, the recipient, or who signed the source.
    pub address: Option<String>,
    pub source_chain: Option<String>,
    pub destination_chain: Option<String>,
    /// At either end.
    pub chain: Option<String>,
    pub protocol: Option<String>,
    pub status: Option<String>,
    pub since: Option<u64>,
    /// Not included.
    pub until: Option<u64>,
    pub after: Option<Position>,
}

/// A transfer's place in a list, which runs from the newest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    time: u64,
    id: B128,
}

#[derive(Debug)]
pub struct Listed {
    pub position: Position,
    /// The transfer, as JSON.
    pub record: String,
}

impl Query {
    pub async fn page(
        &self,
        connection: &mut Connection,
        limit: u64,
    ) -> Result<Vec<Listed>, StoreError> {
        let mut page = Vec::new();
        for (condition, parameters) in self.conditions() {
            let sql = format!(
                "SELECT time, id, record FROM transfers WHERE {condition} ORDER BY time DESC, id DESC LIMIT {limit}"
            );
            for row in connection.fetch(&sql, &parameters).await? {
                let row = &mut row.into_iter();
                let position = Position {
                    time: cell(row)?,
                    id: cell(row)?,
                };
                page.push(Listed {
                    position,
                    record: cell(row)?,
                });
            }
        }
        page.sort_by_key(|it| std::cmp::Reverse(it.position));
        page.truncate(limit as usize);
        Ok(page)
    }

    /// Conditions that no row meets two of, each of which can walk one index in the list's order.
    pub(super) fn conditions(&self) -> Vec<(String, Vec<Value>)> {
        let given = |term: &Option<String>| term.as_deref().map(text);
        // The most selective first.
        let terms: [(&[&str], _); 8] = [
            (&["id"], self.id.map(Cell::into_value)),
            (
                &["source_tx", "destination_tx"],
                given(&self.tx.as_deref().map(without_0x)),
            ),
            (&["sender", "recipient", "signer"], given(&self.address)),
            (&["source_chain"], given(&self.source_chain)),
            (&["destination_chain"], given(&self.destination_chain)),
            (&["source_chain", "destination_chain"], given(&self.chain)),
            (&["protocol"], given(&self.protocol)),
            (&["status"], given(&self.status)),
        ];
        let mut terms = terms
            .into_iter()
            .filter_map(|(columns, value)| Some((columns, value?)));
        let leading = terms.next();
        let (mut rest, mut parameters) = self.span();
        for (columns, value) in terms {
            // The plus keeps SQLite from choosing this column's index.
            rest += &format!(" AND ? IN (+{})", columns.join(", +"));
            parameters.push(value);
        }
        let Some((columns, value)) = leading else {
            return vec![(rest, parameters)];
        };
        let condition = |at: usize| {
            let earlier = columns[..at]
                .iter()
                .map(|it| format!(" AND COALESCE({it}, '') <> ?"));
            let condition = format!(
                "{rest} AND {} = ?{}",
                columns[at],
                String::from_iter(earlier)
            );
            (
                condition,
                [parameters.clone(), vec![value.clone(); at + 1]].concat(),
            )
        };
        (0..columns.len()).map(condition).collect()
    }

    fn span(&self) -> (String, Vec<Value>) {
        let after = self.after.map(|it| it.time.saturating_add(1));
        let until = self.until.into_iter().chain(after).min();
        let (mut condition, mut parameters) = ("1 = 1".to_owned(), Vec::new());
        for (bound, value) in [(" AND time >= ?", self.since), (" AND time < ?", until)] {
            condition.extend(value.map(|_| bound));
            parameters.extend(value.map(Cell::into_value));
        }
        if let Some(Position { time, id }) = self.after {
            condition += " AND (+time < ? OR +id < ?)";
            parameters.extend([time.into_value(), id.into_value()]);
        }
        (condition, parameters)
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.time, id_text(self.id))
    }
}

impl FromStr for Position {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (time, id) = text.split_once('-').ok_or(())?;
        Ok(Self {
            time: time.parse().map_err(drop)?,
            id: id.parse().map_err(drop)?,
        })
    }
}

pub async fn feeds(connection: &mut Connection) -> Result<Vec<FeedRow>, StoreError> {
    select(connection, "ORDER BY name", &[]).await
}

/// The sequence numbers of the changes that are kept. They start at 1.
pub async fn kept_changes(connection: &mut Connection) -> Result<Range<u64>, StoreError> {
    let first: Option<u64> = connection
        .scalar("SELECT MIN(seq) FROM changes", [])
        .await?;
    let last: Option<u64> = connection
        .scalar("SELECT MAX(seq) FROM changes", [])
        .await?;
    Ok(first.unwrap_or(1)..last.unwrap_or(0) + 1)
}

pub async fn changes_after(
    connection: &mut Connection,
    seq: u64,
) -> Result<Vec<ChangeRow>, StoreError> {
    select(
        connection,
        "WHERE seq > ? ORDER BY seq LIMIT 256",
        &[seq.into_value()],
    )
    .await
}
