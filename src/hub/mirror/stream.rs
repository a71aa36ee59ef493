//! Mirror mode: the hub's snapshot, then its stream.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};
use tokio_tungstenite::tungstenite::Message;

use super::{Pages, Update, read_whole};
use crate::hub::client::expect_schema;
use crate::hub::wire::{Cells, read_row};
use crate::hub::{HubClient, HubLink, Interruption};
use crate::limits::STATEMENT_ROWS;
use crate::limits::hub::{HELD_FRAME_BYTES, PAGE_ROWS, WATERMARK_INTERVAL};
use crate::storage::hub::Mirrored;
use crate::storage::registry::Row;
use crate::sync::client::{SourceError, WebSocket};

struct Snapshot<'a> {
    client: &'a HubClient,
    page_rows: u64,
    /// The lowest of those on the tables' last pages.
    watermark: u64,
}

struct Stream {
    socket: WebSocket,
    /// Three of the hub's watermarks.
    patience: Duration,
    heard_at: Instant,
    is_ready: bool,
    bytes: usize,
}

#[derive(Deserialize)]
struct Frame<'a> {
    r#type: String,
    table: Option<String>,
    #[serde(borrow)]
    row: Option<Cells<'a>>,
    schema_version: Option<u64>,
    ts: Option<u64>,
    watermark_interval_ms: Option<u64>,
}

pub async fn follow(
    client: &HubClient,
    link: &HubLink,
    whole: &(impl Fn() + Sync),
) -> Result<Infallible, Interruption> {
    let mut stream = Stream {
        socket: client.subscribe().await?,
        patience: 3 * WATERMARK_INTERVAL,
        heard_at: Instant::now(),
        is_ready: false,
        bytes: 0,
    };
    let mut updates = Vec::new();
    while !stream.is_ready {
        updates.extend(stream.next().await?);
    }
    let mut reading = pin!(read_tables(client, link));
    // The hub closes a subscriber that does not read.
    let watermark = loop {
        tokio::select! {
            watermark = &mut reading => break watermark?,
            update = stream.next() => updates.extend(update?),
        }
        if stream.bytes > HELD_FRAME_BYTES {
            let reason = "it changed too fast while its tables were read";
            return Err(SourceError::Unavailable(reason.into()).into());
        }
    };
    updates.push(Update::Watermark(watermark));
    pass_on(updates, link).await?;
    whole();
    loop {
        let mut updates = Vec::from_iter(stream.next().await?);
        // The rows of a round come together, and a validator should see them so.
        while updates.len() < STATEMENT_ROWS
            && let Some(update) = stream.next().now_or_never()
        {
            updates.extend(update?);
        }
        pass_on(updates, link).await?;
    }
}

/// If the hub did remove what a refused retraction names, the next read shows it.
async fn pass_on(updates: Vec<Update>, link: &HubLink) -> Result<(), Interruption> {
    match link.mirror(updates).await?.refusal {
        Some(refusal) => Err(SourceError::Invalid(refusal).into()),
        None => Ok(()),
    }
}

async fn read_tables(client: &HubClient, link: &HubLink) -> Result<u64, Interruption> {
    let mut snapshot = Snapshot {
        client,
        page_rows: PAGE_ROWS,
        watermark: u64::MAX,
    };
    for table in Mirrored::ALL {
        read_whole(&mut snapshot, table, link).await?;
    }
    Ok(snapshot.watermark)
}

impl Pages for Snapshot<'_> {
    async fn after(&mut self, table: Mirrored, id: u64) -> Result<(Vec<Row>, bool), Interruption> {
        while self.page_rows > 0 {
            let Some(page) = self.client.page(table, id, self.page_rows).await? else {
                self.page_rows /= 4;
                continue;
            };
            let is_last = (page.rows.len() as u64) < self.page_rows;
            if is_last {
                self.watermark = self.watermark.min(page.watermark);
            }
            return Ok((page.rows, is_last));
        }
        Err(SourceError::Invalid(format!("a row of {} is too large", table.name())).into())
    }
}

impl Stream {
    /// Safe to cancel. `None` for a frame that changes nothing.
    async fn next(&mut self) -> Result<Option<Update>, SourceError> {
        let ended = |cause: &dyn std::fmt::Display| {
            SourceError::Unavailable(format!("its stream ended ({cause})"))
        };
        let text = match timeout_at(self.heard_at + self.patience, self.socket.next()).await {
            Ok(Some(Ok(Message::Text(text)))) => text,
            Ok(Some(Ok(Message::Close(_))) | None) => return Err(ended(&"closed")),
            Ok(Some(Ok(_))) => return Ok(None),
            Ok(Some(Err(error))) => return Err(ended(&error)),
            Err(_) => return Err(ended(&"it went silent")),
        };
        (self.heard_at, self.bytes) = (Instant::now(), self.bytes.saturating_add(text.len()));
        let frame: Frame = serde_json::from_str(&text)?;
        expect_schema(frame.schema_version)?;
        let table = frame.table.as_deref().and_then(Mirrored::named);
        Ok(match (frame.r#type.as_str(), table) {
            ("ready", _) => {
                if let Some(interval) = frame.watermark_interval_ms {
                    self.patience = Duration::from_millis(3 * interval.clamp(1_000, 300_000));
                }
                self.is_ready = true;
                None
            }
            ("watermark", _) => frame.ts.map(Update::Watermark),
            ("row:inserted", Some(table)) => {
                let row = read_row(table, &frame.row.unwrap_or_default());
                Some(Update::Insert(table, row.map_err(SourceError::Invalid)?))
            }
            ("row:deleted", Some(table)) => {
                Some(Update::Retract(table, serde_json::from_str(&text)?))
            }
            _ => None,
        })
    }
}
