//! `/bridges/subscribe`: a WebSocket of each change to a transfer.
//!
//! A subscriber has a place in the log of changes and no queue. One that is level gets the matcher's
//! last commit from memory, and any other reads the database.

use std::sync::Arc;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::watch;
use warp::http::StatusCode;

use super::filters::term;
use crate::actors::Bridges;
use crate::api::gate::Gate;
use crate::api::public::Request;
use crate::api::reply::{Answer, Refusal};
use crate::api::socket::{self, Outlet};
use crate::storage::StoreError;
use crate::storage::bridge::tables::ChangeRow;
use crate::storage::bridge::{changes_after, kept_changes};
use crate::sync::{Closing, Delivery};

const TRY_AGAIN_LATER: u16 = 1013;

struct Subscriber(BoxStream<'static, Delivery>);

impl Outlet for Subscriber {
    async fn next(&mut self) -> Option<Delivery> {
        self.0.next().await
    }
}

struct Place {
    bridges: Arc<Bridges>,
    news: watch::Receiver<Arc<[ChangeRow]>>,
    /// The last change that was sent.
    seq: u64,
    is_level: bool,
}

pub async fn subscribe(bridges: &Arc<Bridges>, gate: &Gate, request: Request) -> Answer {
    let after = term(&request, "after", "the seq of a change", |it| {
        it.parse::<u64>().ok()
    })?;
    let news = bridges.changes();
    let mut view = bridges.pool.view().await?;
    let kept = kept_changes(view.connection()).await?;
    view.release();
    let (oldest, latest) = (kept.start - 1, kept.end - 1);
    let seq = after.unwrap_or(latest);
    if !(oldest..=latest).contains(&seq) {
        let hint = format!(
            "after must be from {oldest} to {latest}; subscribe without it, and read /bridges/transfers again"
        );
        return Err(Refusal::new(StatusCode::GONE, &hint));
    }
    let place = Place {
        bridges: bridges.clone(),
        news,
        seq,
        is_level: seq == latest,
    };
    let greeting = Delivery::Frame(json!({ "type": "ready", "seq": seq }).to_string().into());
    let batches = stream::unfold(place, async |mut place| Some((place.next().await?, place)));
    let frames = stream::iter([greeting]).chain(batches.flat_map(stream::iter));
    socket::accept(gate, request, || Subscriber(frames.boxed()))
}

impl Place {
    async fn next(&mut self) -> Option<Vec<Delivery>> {
        let mut recent = Arc::default();
        if self.is_level {
            self.news.changed().await.ok()?;
            recent = self.news.borrow_and_update().clone();
        }
        let is_next =
            |changes: &[ChangeRow]| changes.first().is_some_and(|it| it.seq == self.seq + 1);
        let changes = match is_next(&recent) {
            true => recent.to_vec(),
            false => match self.stored().await {
                Ok(stored) if stored.is_empty() || is_next(&stored) => {
                    self.is_level = stored.is_empty();
                    stored
                }
                Ok(_) => return Some(self.close("it fell too far behind")),
                Err(_) => return Some(self.close("the database is unavailable")),
            },
        };
        self.seq += changes.len() as u64;
        Some(
            changes
                .into_iter()
                .map(|it| Delivery::Frame(it.frame.into()))
                .collect(),
        )
    }

    async fn stored(&self) -> Result<Vec<ChangeRow>, StoreError> {
        let mut view = self.bridges.pool.view().await?;
        let changes = changes_after(view.connection(), self.seq).await?;
        view.release();
        Ok(changes)
    }

    fn close(&self, reason: &str) -> Vec<Delivery> {
        let reason = format!("{reason}; the last seq was {}", self.seq);
        vec![Delivery::Close(Closing(TRY_AGAIN_LATER, reason))]
    }
}
