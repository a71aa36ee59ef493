//! A feed's subscribers, and the block that they have all been told of.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use serde_json::json;
use tokio::sync::mpsc;

use super::{Header, StoredRow, WireBlock};
use crate::limits::{SUBSCRIBER_BACKLOG_BYTES, SUBSCRIBERS};
use crate::lock::Lock;
use crate::sync::{Topic, Variant};

pub struct Audience {
    topic: Topic,
    /// The last block that was published; the outer `None` until a writer has opened the store.
    tip: Option<Option<Header>>,
    subscribers: Vec<Subscriber>,
    /// Rows that a reorg put back. A stock follower cannot, so they go with the next block.
    restored: Vec<StoredRow>,
    /// Who hung up on a frame for its size, and has not come back yet.
    overwhelmed: VecDeque<IpAddr>,
    database_errors: u64,
}

struct Subscriber {
    address: IpAddr,
    variant: Variant,
    queue: mpsc::UnboundedSender<Delivery>,
    last_sent: Option<u64>,
    progress: Arc<Progress>,
}

#[derive(Default)]
struct Progress {
    backlog_bytes: AtomicUsize,
    applied: Mutex<Option<u64>>,
}

#[derive(Clone, Debug)]
pub enum Delivery {
    /// JSON, shared by all who get it.
    Frame(Bytes),
    Close(Closing),
}

/// A WebSocket close code, with its reason.
#[derive(Clone, Debug)]
pub struct Closing(pub u16, pub String);

pub struct Subscription {
    queue: mpsc::UnboundedReceiver<Delivery>,
    progress: Arc<Progress>,
}

impl Subscription {
    pub async fn next(&mut self) -> Option<Delivery> {
        let delivery = self.queue.recv().await;
        if let Some(Delivery::Frame(frame)) = &delivery {
            let backlog = &self.progress.backlog_bytes;
            backlog.fetch_sub(frame.len(), Ordering::Relaxed);
        }
        delivery
    }

    pub fn heartbeat(&self, applied_height: u64) {
        *self.progress.applied.locked() = Some(applied_height);
    }
}

impl Subscriber {
    fn send(&self, frame: &Bytes) {
        let backlog = &self.progress.backlog_bytes;
        backlog.fetch_add(frame.len(), Ordering::Relaxed);
        self.queue.send(Delivery::Frame(frame.clone())).ok();
    }

    fn close(self, closing: Closing) {
        self.queue.send(Delivery::Close(closing)).ok();
    }

    fn is_present(&self) -> bool {
        !self.queue.is_closed()
    }
}

impl Audience {
    pub(in crate::sync) fn new(topic: Topic) -> Self {
        Self {
            topic,
            tip: None,
            subscribers: Vec::new(),
            restored: Vec::new(),
            overwhelmed: VecDeque::new(),
            database_errors: 0,
        }
    }

    pub fn len(&self) -> usize {
        self.present().count()
    }

    pub fn is_empty(&self) -> bool {
        self.present().next().is_none()
    }

    pub fn height(&self) -> Option<u64> {
        self.header().map(|tip| tip.height)
    }

    /// The `subscribers` of `/status`.
    pub fn describe(&self) -> Vec<serde_json::Value> {
        let describe = |subscriber: &Subscriber| {
            let applied = *subscriber.progress.applied.locked();
            let both = subscriber.last_sent.zip(applied);
            json!({
                "ip": subscriber.address,
                "lastSentBlock": subscriber.last_sent,
                "appliedBlock": applied,
                "lag": both.and_then(|(sent, applied)| sent.checked_signed_diff(applied)),
                "heartbeatReceived": applied.is_some(),
                "lagStatus": if applied.is_some() { "known" } else { "unknown" },
            })
        };
        self.present().map(describe).collect()
    }

    /// Someone at `address` hung up because a frame was too large for it.
    pub fn note_overwhelmed(&mut self, address: IpAddr) {
        self.overwhelmed.truncate(SUBSCRIBERS);
        self.overwhelmed.push_front(address);
    }

    pub(super) fn repeat_status(&mut self, database_errors: u64) {
        self.database_errors = database_errors;
        self.drop_laggards();
        self.send_status(&self.subscribers);
    }

    pub(in crate::sync) fn admit(&mut self, address: IpAddr, variant: Variant) -> Subscription {
        let (sender, queue) = mpsc::unbounded_channel();
        let progress = Arc::<Progress>::default();
        let subscriber = Subscriber {
            address,
            variant,
            queue: sender,
            last_sent: None,
            progress: progress.clone(),
        };
        self.subscribers.retain(Subscriber::is_present);
        if self.subscribers.len() >= SUBSCRIBERS {
            subscriber.close(Closing(1013, "too many subscribers".into()));
        } else {
            self.urge_catch_up(&subscriber);
            self.subscribers.push(subscriber);
            self.send_status(&self.subscribers[self.subscribers.len() - 1..]);
        }
        Subscription { queue, progress }
    }

    pub(in crate::sync) fn block(&mut self, block: WireBlock) {
        let mut restored = std::mem::take(&mut self.restored);
        restored.retain(|(stored, row)| {
            let mut changed = block.updated.iter().filter(|it| it.0.table == stored.table);
            !changed.any(|(_, other)| stored.table.key_of(other) == stored.table.key_of(row))
        });
        for variant in Variant::ALL {
            let restored = if variant == Variant::Stock {
                &restored[..]
            } else {
                &[]
            };
            let mut frame = None;
            for subscriber in self
                .subscribers
                .iter_mut()
                .filter(|it| it.variant == variant)
            {
                let serialise = || self.topic.block(&block, variant, restored);
                subscriber.send(frame.get_or_insert_with(serialise));
                subscriber.last_sent = Some(block.header.height);
            }
        }
        self.tip = Some(Some(block.header));
    }

    /// Blocks up to `tip` came while nobody listened.
    pub(in crate::sync) fn pass(&mut self, tip: Header) {
        self.restored.clear();
        self.tip = Some(Some(tip));
    }

    pub(in crate::sync) fn reorg(&mut self, first: u64, tip: Option<Header>, rows: Vec<StoredRow>) {
        let frame = self.topic.reorg(first);
        self.subscribers.iter().for_each(|it| it.send(&frame));
        (self.tip, self.restored) = (Some(tip), rows);
    }

    pub(in crate::sync) fn opened(&mut self, stored: Option<Header>) {
        if self.tip.as_ref() != Some(&stored) {
            if self.tip.is_some() {
                self.close_all(1012, "the writer restarted", next_height(stored.as_ref()));
            }
            self.moved(stored);
        }
    }

    pub(in crate::sync) fn moved(&mut self, tip: Option<Header>) {
        self.restored.clear();
        self.tip = Some(tip);
        self.send_status(&self.subscribers);
    }

    pub(in crate::sync) fn drop_laggards(&mut self) {
        let too_slow = self.resume(1008, "too slow", u64::MAX);
        let leaving = self.subscribers.extract_if(.., |subscriber| {
            let backlog = subscriber.progress.backlog_bytes.load(Ordering::Relaxed);
            !subscriber.is_present() || backlog > SUBSCRIBER_BACKLOG_BYTES
        });
        leaving.for_each(|subscriber| subscriber.close(too_slow.clone()));
    }

    pub(in crate::sync) fn close_all(&mut self, code: u16, cause: &str, highest: u64) {
        let closing = self.resume(code, cause, highest);
        for subscriber in self.subscribers.drain(..) {
            subscriber.close(closing.clone());
        }
    }

    /// Those closed still get what was queued for them, so all of them resume at the same height.
    fn resume(&self, code: u16, cause: &str, highest: u64) -> Closing {
        let height = next_height(self.header()).min(highest);
        Closing(code, format!("{cause}; resume from block {height}"))
    }

    /// The stock client catches up only on a status two blocks ahead of it, so one that refused the
    /// tip's frame is first sent a status that is one too high.
    fn urge_catch_up(&mut self, subscriber: &Subscriber) {
        let mut addresses = self.overwhelmed.iter();
        if subscriber.variant != Variant::AllTables
            && let Some(position) = addresses.position(|it| *it == subscriber.address)
            && let Some(tip) = self.header()
        {
            let ahead = Header {
                height: tip.height + 1,
                time: tip.time,
                hashes: vec![None; tip.hashes.len()],
            };
            subscriber.send(&self.status(Some(&ahead)));
            self.overwhelmed.remove(position);
        }
    }

    fn send_status(&self, to: &[Subscriber]) {
        if let Some(tip) = &self.tip {
            let frame = self.status(tip.as_ref());
            to.iter().for_each(|subscriber| subscriber.send(&frame));
        }
    }

    fn status(&self, tip: Option<&Header>) -> Bytes {
        let subscribers = self.subscribers.len();
        self.topic.status(tip, subscribers, self.database_errors)
    }

    fn header(&self) -> Option<&Header> {
        self.tip.as_ref()?.as_ref()
    }

    fn present(&self) -> impl Iterator<Item = &Subscriber> {
        self.subscribers.iter().filter(|it| it.is_present())
    }
}

fn next_height(tip: Option<&Header>) -> u64 {
    tip.map_or(0, |tip| tip.height + 1)
}
