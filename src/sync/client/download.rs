//! Snapshots, parsed while they arrive, in constant memory.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use tokio::sync::mpsc;

use super::body::{read_json, read_on_thread};
use super::head::expect_schema;
use super::rows::{Sink, TableRows, Tables};
use super::{Rows, Section, Source, SourceError};
use crate::limits::{SNAPSHOT_BYTES, SNAPSHOT_PIECE_BYTES};
use crate::storage::Database;
use crate::storage::catalogue::Stored;
use crate::storage::registry::{Row, Value};
use crate::sync::Topic;

/// Dropping it ends the transfer.
pub struct Download {
    pieces: mpsc::Receiver<Result<Piece, SourceError>>,
    /// Those that the server gave for its last block, as `ROOT_NAMES` lists them.
    pub roots: [Option<String>; 3],
}

pub enum Piece {
    Rows(Rows),
    /// The body was whole.
    End {
        height: u64,
        since: Option<u64>,
        complete: bool,
    },
}

impl Download {
    pub async fn next(&mut self) -> Result<Piece, SourceError> {
        let ended = || Err(SourceError::Unavailable("the transfer ended".into()));
        self.pieces.recv().await.unwrap_or_else(ended)
    }
}

impl Source {
    /// Every row, or those from `since` up. `None` if the server has no such block.
    pub async fn snapshot(
        &self,
        topic: Topic,
        since: Option<u64>,
    ) -> Result<Option<Download>, SourceError> {
        let rest = since.map(|height| format!("/since/{height}?lookups=referenced"));
        self.download(topic, &rest.unwrap_or_default()).await
    }

    /// The Decoder DB's `dispensers`, which stock frames leave out.
    pub async fn dispensers(&self, topic: Topic) -> Result<Vec<Rows>, SourceError> {
        #[derive(serde::Deserialize)]
        struct Page {
            rows: Box<RawValue>,
        }

        let missing = || SourceError::Unavailable("it serves no dispensers".into());
        let reply = self.get("snapshot-dispensers", topic, "").await?;
        let page: Page = read_json(reply.ok_or_else(missing)?).await?;
        let mut pieces = Vec::new();
        let rows = TableRows {
            stored: Database::Decoder.stored("dispensers"),
            section: Section::Added,
            sink: &mut pieces,
        };
        rows.deserialize(&*page.rows)?;
        Ok(pieces)
    }

    pub(super) async fn download(
        &self,
        topic: Topic,
        rest: &str,
    ) -> Result<Option<Download>, SourceError> {
        let Some(reply) = self.get("snapshot", topic, rest).await? else {
            return Ok(None);
        };
        let header = |name| Some(reply.headers().get(name)?.to_str().ok()?.to_owned());
        let roots = [header("x-balances-root"), None, header("x-state-root")];
        let (sender, pieces) = mpsc::channel(4);
        read_on_thread(reply, SNAPSHOT_BYTES, move |body, unbroken| {
            let mut parser = Parser {
                database: topic.database,
                sender,
                unbroken,
                piece: None,
                piece_bytes: 0,
            };
            let mut json = serde_json::Deserializer::from_reader(body);
            let end = json.deserialize_map(&mut parser);
            let end = end.and_then(|end| json.end().map(|()| end));
            parser.sender.blocking_send(end.map_err(Into::into)).ok();
        });
        Ok(Some(Download { pieces, roots }))
    }
}

struct Parser {
    database: Database,
    sender: mpsc::Sender<Result<Piece, SourceError>>,
    unbroken: Arc<AtomicU64>,
    piece: Option<Rows>,
    piece_bytes: usize,
}

impl Parser {
    fn hand_over(&mut self) -> Result<(), String> {
        self.piece_bytes = 0;
        match self.piece.take() {
            Some(rows) => (self.sender.blocking_send(Ok(Piece::Rows(rows))))
                .map_err(|_| "nobody is waiting for the rest".into()),
            None => Ok(()),
        }
    }
}

impl Sink for Parser {
    fn take(&mut self, stored: &'static Stored, section: Section, row: Row) -> Result<(), String> {
        self.skip();
        let continues = |it: &Rows| std::ptr::eq(it.stored, stored) && it.section == section;
        if self.piece_bytes >= SNAPSHOT_PIECE_BYTES || !self.piece.as_ref().is_some_and(continues) {
            self.hand_over()?;
        }
        self.piece_bytes += row.iter().map(Value::size_bytes).sum::<usize>();
        let piece = self.piece.get_or_insert_with(|| Rows {
            stored,
            section,
            rows: Vec::new(),
        });
        piece.rows.push(row);
        Ok(())
    }

    fn skip(&mut self) {
        self.unbroken.store(0, Ordering::Relaxed);
    }
}

impl<'de> Visitor<'de> for &mut Parser {
    type Value = Piece;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a snapshot")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Piece, A::Error> {
        let (mut height, mut since, mut complete) = (None, None, false);
        while let Some(key) = fields.next_key::<String>()? {
            match (key.as_str(), Section::of_key(&key)) {
                (_, Some(section)) => fields.next_value_seed(Tables {
                    database: self.database,
                    section,
                    sink: &mut *self,
                })?,
                ("schema_version", _) => {
                    expect_schema(self.database, fields.next_value()?).map_err(de::Error::custom)?
                }
                ("block_height", _) => height = fields.next_value()?,
                ("since_block", _) => since = fields.next_value()?,
                ("complete", _) => complete = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        self.hand_over().map_err(de::Error::custom)?;
        Ok(Piece::End {
            height: height.ok_or_else(|| de::Error::missing_field("block_height"))?,
            since,
            complete,
        })
    }
}
