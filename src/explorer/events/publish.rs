//! Reads each commit's events once, for all subscribers. The writers only say that there is news.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{Notify, Semaphore, broadcast};

use super::{Batch, Channel, Event, MempoolBatch, Position, next_batch};
use crate::decoder::MempoolNews;
use crate::explorer::queries::mempool;
use crate::explorer::{Explorer, Failure, Outcome, Reading};
use crate::limits::PROBE_INTERVAL;
use crate::limits::explorer::{QUEUED_BATCHES, QUEUED_MEMPOOL_BATCHES, REPLAYS, SOCKETS};
use crate::lock::Lock;

/// Closed sockets whose positions are remembered.
const DEPARTURES: usize = 16_384;

pub struct Audience {
    pub batches: broadcast::Sender<Arc<Batch>>,
    pub mempool: broadcast::Sender<MempoolBatch>,
    /// Held while a subscriber reads the database for itself.
    pub replays: Semaphore,
    sockets: AtomicUsize,
    first_socket: Notify,
    interests: Mutex<HashMap<Channel, usize>>,
    departures: Mutex<VecDeque<(IpAddr, Position)>>,
}

/// An open socket.
pub struct Presence(Arc<Explorer>);

/// While it is held, published batches have the channel's updates.
pub struct Interest {
    explorer: Arc<Explorer>,
    pub channel: Channel,
}

impl Default for Audience {
    fn default() -> Self {
        Self {
            batches: broadcast::Sender::new(QUEUED_BATCHES),
            mempool: broadcast::Sender::new(QUEUED_MEMPOOL_BATCHES),
            replays: Semaphore::new(REPLAYS),
            sockets: AtomicUsize::new(0),
            first_socket: Notify::new(),
            interests: Mutex::default(),
            departures: Mutex::default(),
        }
    }
}

impl Audience {
    pub fn sockets(&self) -> usize {
        self.sockets.load(Ordering::Relaxed)
    }

    pub fn note_departure(&self, client: IpAddr, position: Position) {
        let mut departures = self.departures.locked();
        departures.truncate(DEPARTURES - 1);
        departures.push_front((client, position));
    }

    /// Where a socket of this address closed soonest after this action. It is given once.
    pub(super) fn departure(&self, client: IpAddr, action: u64) -> Option<Position> {
        let mut departures = self.departures.locked();
        let fits = |(it, left): &(IpAddr, Position)| *it == client && left.last_action >= action;
        let fitting = departures.iter().enumerate().filter(|(_, it)| fits(it));
        let (found, _) = fitting.min_by_key(|(_, (_, left))| left.last_action)?;
        departures.remove(found).map(|(_, position)| position)
    }
}

impl Presence {
    /// `None` if there are too many.
    pub fn new(explorer: &Arc<Explorer>) -> Option<Self> {
        let others = explorer.audience.sockets.fetch_add(1, Ordering::Relaxed);
        if others == 0 {
            explorer.audience.first_socket.notify_one();
        }
        Some(Self(explorer.clone())).filter(|_| others < SOCKETS)
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.audience.sockets.fetch_sub(1, Ordering::Relaxed);
    }
}

impl Interest {
    pub fn new(explorer: &Arc<Explorer>, channel: Channel) -> Self {
        let mut interests = explorer.audience.interests.locked();
        *interests.entry(channel.clone()).or_default() += 1;
        let explorer = explorer.clone();
        Self { explorer, channel }
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        let mut interests = self.explorer.audience.interests.locked();
        match interests.get_mut(&self.channel) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(interests.remove(&self.channel)),
        }
    }
}

impl Explorer {
    pub(in crate::explorer) async fn publish(self: &Arc<Self>) {
        tokio::join!(self.publish_blocks(), self.publish_mempool());
    }

    async fn publish_blocks(self: &Arc<Self>) {
        let (mut pulse, mut position) = (self.service().feed.pulse().subscribe(), None);
        loop {
            pulse.mark_unchanged();
            if self.audience.sockets() == 0 {
                position = None;
                self.audience.first_socket.notified().await;
                continue;
            }
            match (self.read(&position, |it, from| Box::pin(published(it, *from)))).await {
                Ok(batch) => {
                    let is_news = position.replace(batch.to) != Some(batch.to);
                    let reaches_tip = batch.reaches_tip;
                    if is_news {
                        self.audience.batches.send(Arc::new(batch)).ok();
                    }
                    if !reaches_tip {
                        continue;
                    }
                }
                Err(Failure::UnknownBranch) => position = None,
                Err(error) => tracing::debug!(%error, "cannot read the next events"),
            }
            tokio::time::timeout(PROBE_INTERVAL, pulse.changed())
                .await
                .ok();
        }
    }

    async fn publish_mempool(self: &Arc<Self>) {
        let mut news = self.chain.mempool_news();
        loop {
            let batch = match news.recv().await {
                Err(RecvError::Closed) => return,
                _ if self.audience.sockets() == 0 => continue,
                Err(RecvError::Lagged(_)) => None,
                Ok(news) => (self
                    .read(&*news, |it, news| Box::pin(unconfirmed(it, news)))
                    .await)
                    .ok(),
            };
            self.audience
                .mempool
                .send(batch.map(Arc::new).ok_or(()))
                .ok();
        }
    }
}

/// The first batch is empty: it only tells those who stand elsewhere to catch up.
async fn published(reading: &mut Reading, from: Option<Position>) -> Outcome<Batch> {
    let (explorer, from) = (reading.explorer.clone(), from.unwrap_or(reading.position()));
    let interests = &explorer.audience.interests;
    let wanted = |channel: &Channel| interests.locked().contains_key(channel);
    let all_wanted = || interests.locked().keys().cloned().collect();
    next_batch(reading, from, wanted, all_wanted).await
}

async fn unconfirmed(reading: &mut Reading, news: &MempoolNews) -> Outcome<Batch> {
    let (chain, mut batch) = (reading.explorer.id(), Batch::default());
    for hash in &news.removed {
        let event = Event::new(chain, "MEMPOOL_REMOVED", json!({ "tx_hash": hash }));
        batch.push(event, [Channel::Mempool]);
    }
    let adding = reading.holdings(|state| {
        for action in &news.added {
            let (source, data) = (action.source.as_deref(), &action.data);
            let described = mempool::describe(&action.tx_hash, source, data);
            let event = Event {
                action: mempool::action_name(data),
                ..Event::new(chain, "MEMPOOL_ACTION", described)
            };
            let addresses = source.into_iter().chain(mempool::addresses(data, state));
            batch.push(
                event,
                addresses.map(Channel::address).chain([Channel::Mempool]),
            );
        }
    });
    adding.await?;
    Ok(batch)
}
