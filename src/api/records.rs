//! A few rows of a table, for replies that are not streamed.

use warp::http::StatusCode;

use super::reply::{self, Answer};
use crate::storage::registry::{Column, Row, Value};
use crate::storage::{Database, Reader, StoreError};
use crate::sync::Service;
use crate::sync::server::json::{Object, write_row};

pub struct Records {
    columns: Vec<&'static Column>,
    pub rows: Vec<Row>,
}

/// Of a table of the Indexer DB, called `t`, without the columns that are `hidden`.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub table: &'static str,
    pub hidden: &'static [&'static str],
    pub clause: &'a str,
    pub parameters: &'a [Value],
}

impl Query<'_> {
    pub async fn read(self, reader: &mut Reader) -> Result<Records, StoreError> {
        let stored = Database::Indexer.stored(self.table);
        let columns = stored.into_iter().flat_map(|it| it.table.columns);
        let columns = Vec::from_iter(columns.filter(|it| !self.hidden.contains(&it.name)));
        let selected = Vec::from_iter(columns.iter().map(|it| it.expression())).join(", ");
        let sql = format!("SELECT {selected} FROM `{}` t {}", self.table, self.clause);
        let rows = reader.connection().fetch(&sql, self.parameters).await?;
        Ok(Records { columns, rows })
    }

    pub async fn read_from(self, service: &Service) -> Result<Records, StoreError> {
        let mut view = service.pool.view().await?;
        let records = self.read(&mut view).await?;
        view.release();
        Ok(records)
    }
}

impl Records {
    /// The first row as the whole reply.
    pub fn first(&self) -> Option<Answer> {
        let mut text = Vec::new();
        write_row(
            &mut text,
            self.columns.iter().copied().zip(self.rows.first()?),
        );
        Some(Ok(reply::json_text(StatusCode::OK, text)))
    }

    /// The rows as the last field of a reply.
    pub fn listed(&self, mut body: Object, key: &str) -> Answer {
        body.open(key, b'[');
        for row in &self.rows {
            write_row(body.element(), self.columns.iter().copied().zip(row));
        }
        body.close(b']');
        Ok(reply::json_text(StatusCode::OK, body.finish()))
    }
}
