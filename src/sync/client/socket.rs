//! A subscription to a server's blocks.

use std::fmt;

use futures_util::{SinkExt, StreamExt};
use reqwest::{RequestBuilder, StatusCode, Upgraded};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use tokio::time::timeout;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Message, Utf8Bytes};

use super::head::{Head, expect_schema};
use super::rows::{Sink, Tables};
use super::{Rows, Section, Source, SourceError, refusal, unreachable};
use crate::limits::{SOURCE_FRAME_BYTES, SOURCE_SILENCE};
use crate::storage::Database;
use crate::storage::catalogue::Stored;
use crate::storage::registry::Row;
use crate::sync::{Attested, Roots, Topic, WireBlock};

pub type WebSocket = WebSocketStream<Upgraded>;

pub struct Socket {
    database: Database,
    stream: WebSocket,
}

pub enum Event {
    Status(Option<Attested>),
    Block(Frame),
    /// The lowest height that was removed.
    Reorg(u64),
}

/// A block whose rows are still text, since only one source's are ever used.
#[derive(Clone)]
pub struct Frame {
    pub attested: Attested,
    complete: bool,
    text: Utf8Bytes,
}

pub struct LiveBlock {
    pub attested: Attested,
    /// The rows include those that stock frames leave out.
    pub complete: bool,
    pub tables: Vec<Rows>,
}

impl Source {
    pub async fn subscribe(&self, topic: Topic) -> Result<Socket, SourceError> {
        self.subscribe_to(topic, "?tables=all").await
    }

    pub async fn subscribe_to(&self, topic: Topic, query: &str) -> Result<Socket, SourceError> {
        let request = self.request("subscribe", topic, query)?;
        Ok(Socket {
            database: topic.database,
            stream: open_socket(request, SOURCE_FRAME_BYTES).await?,
        })
    }
}

pub async fn open_socket(
    request: RequestBuilder,
    frame_bytes: usize,
) -> Result<WebSocket, SourceError> {
    let request = request
        .header("Connection", "Upgrade")
        .header("Upgrade", "websocket")
        .header("Sec-WebSocket-Version", "13")
        .header("Sec-WebSocket-Key", generate_key());
    let reply = request.send().await.map_err(unreachable)?;
    if reply.status() != StatusCode::SWITCHING_PROTOCOLS {
        return Err(refusal("subscribe", reply.status()));
    }
    let limits = WebSocketConfig::default()
        .max_message_size(Some(frame_bytes))
        .max_frame_size(Some(frame_bytes));
    let upgraded = reply.upgrade().await.map_err(unreachable)?;
    Ok(WebSocketStream::from_raw_socket(upgraded, Role::Client, Some(limits)).await)
}

impl Socket {
    /// Safe to cancel. After an error the socket is of no more use.
    pub async fn next(&mut self) -> Result<Event, SourceError> {
        let ended = |cause: &dyn fmt::Display| {
            SourceError::Unavailable(format!("its subscription ended ({cause})"))
        };
        loop {
            let text = match timeout(SOURCE_SILENCE, self.stream.next()).await {
                Ok(Some(Ok(Message::Text(text)))) => text,
                Ok(Some(Ok(Message::Close(_))) | None) => return Err(ended(&"closed")),
                Ok(Some(Ok(_))) => continue,
                Ok(Some(Err(error))) => return Err(ended(&error)),
                Err(_) => return Err(ended(&"it went silent")),
            };
            let head: Head = serde_json::from_str(&text)?;
            expect_schema(self.database, head.schema_version)?;
            let (kind, complete) = (head.r#type.clone(), head.complete);
            match (kind.as_str(), head.attested(self.database)?) {
                ("status", tip) => return Ok(Event::Status(tip)),
                ("reorg", Some(first)) => return Ok(Event::Reorg(first.height)),
                ("block", Some(attested)) => {
                    return Ok(Event::Block(Frame {
                        attested,
                        complete,
                        text,
                    }));
                }
                _ => {}
            }
        }
    }

    /// Tells the server how far this node has got. A failure shows in the next event.
    pub async fn heartbeat(&mut self, applied: u64) {
        let text = format!(r#"{{"type":"heartbeat","appliedBlock":{applied}}}"#);
        let sending = self.stream.send(Message::text(text));
        timeout(SOURCE_SILENCE, sending).await.ok();
    }
}

impl Frame {
    pub fn size_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn parse(&self, database: Database) -> Result<LiveBlock, SourceError> {
        let mut json = serde_json::Deserializer::from_str(&self.text);
        Ok(LiveBlock {
            attested: self.attested.clone(),
            complete: self.complete,
            tables: json.deserialize_map(FrameRows(database))?,
        })
    }
}

impl LiveBlock {
    /// Those that the block added or changed.
    pub fn rows_of(&self, table: &str) -> impl Iterator<Item = &Row> {
        let is_wanted =
            move |it: &&Rows| it.stored.table.name == table && it.section != Section::Removed;
        self.tables
            .iter()
            .filter(is_wanted)
            .flat_map(|piece| &piece.rows)
    }
}

/// For a follower's own subscribers.
impl From<LiveBlock> for WireBlock {
    fn from(
        LiveBlock {
            attested,
            complete,
            tables,
        }: LiveBlock,
    ) -> Self {
        let [balances, block_merkle, state] = attested.roots.clone();
        let mut block = Self {
            header: attested.into(),
            is_complete: complete,
            roots: Roots {
                balances,
                block_merkle,
                state,
            },
            added: Vec::new(),
            updated: Vec::new(),
            removed: Vec::new(),
        };
        for piece in tables {
            let rows = match piece.section {
                Section::Added => &mut block.added,
                Section::Updated => &mut block.updated,
                Section::Removed => &mut block.removed,
            };
            rows.extend(piece.rows.into_iter().map(|row| (piece.stored, row)));
        }
        block
    }
}

impl Sink for Vec<Rows> {
    fn take(&mut self, stored: &'static Stored, section: Section, row: Row) -> Result<(), String> {
        match self.last_mut() {
            Some(last) if std::ptr::eq(last.stored, stored) && last.section == section => {
                last.rows.push(row)
            }
            _ => self.push(Rows {
                stored,
                section,
                rows: vec![row],
            }),
        }
        Ok(())
    }
}

struct FrameRows(Database);

impl<'de> Visitor<'de> for FrameRows {
    type Value = Vec<Rows>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a block")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Vec<Rows>, A::Error> {
        let mut tables = Vec::new();
        while let Some(key) = fields.next_key::<String>()? {
            match Section::of_key(&key) {
                Some(section) => fields.next_value_seed(Tables {
                    database: self.0,
                    section,
                    sink: &mut tables,
                })?,
                None => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(tables)
    }
}
