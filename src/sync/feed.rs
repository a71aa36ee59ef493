//! The hand-over from a store's writer to the sync-peer, which makes the frames.
//!
//! The writer never waits. A subscriber gets every frame in order, or is closed and told the height
//! to resume from. What is queued here outlives the actors on both sides.

use std::collections::VecDeque;
use std::net::IpAddr;
use std::sync::{Mutex, MutexGuard};

use tokio::sync::{Notify, watch};

use super::server::adapter::{Adapter, restored_rows};
use super::server::audience::Audience;
use super::{Header, StoredRow, Subscription, Topic, Variant, WireBlock};
use crate::limits::HAND_OVER_BYTES;
use crate::lock::Lock;
use crate::storage::{Committed, Reader, Restored, StoreError};

pub struct Feed {
    topic: Topic,
    inbox: Mutex<Inbox>,
    news: Notify,
    audience: Mutex<Audience>,
    pulse: watch::Sender<Pulse>,
}

/// For those who read the store themselves: it changes whenever the store may have.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Pulse {
    changes: u64,
    pub replacements: u64,
    pub is_stopping: bool,
}

#[derive(Default)]
struct Inbox {
    events: VecDeque<(Event, usize)>,
    bytes: usize,
    /// Set if events were dropped for lack of room: the lowest height that a reorg among them removed.
    lost: Option<u64>,
}

enum Event {
    Committed(Committed),
    Blocks(Vec<WireBlock>),
    Reorg {
        first: u64,
        tip: Option<Header>,
        restored: Vec<StoredRow>,
    },
    Opened(Option<Header>),
    CaughtUp(Option<Header>),
    Replaced(Option<Header>),
}

/// The writer's side.
impl Feed {
    pub fn new(topic: Topic) -> Self {
        Self {
            topic,
            inbox: Mutex::default(),
            news: Notify::new(),
            audience: Mutex::new(Audience::new(topic)),
            pulse: watch::Sender::default(),
        }
    }

    /// A new writer reports where the store stands. If that is not what was last published, a
    /// commit went unannounced, and subscribers are closed.
    pub async fn resume(&self, store: &mut Reader) -> Result<(), StoreError> {
        self.push(Event::Opened(self.stored_tip(store).await?), 0);
        Ok(())
    }

    pub fn publish(&self, blocks: Vec<WireBlock>) {
        let bytes = blocks.iter().map(WireBlock::size_bytes).sum();
        self.push(Event::Blocks(blocks), bytes);
    }

    /// As `publish`, for rows of the registry.
    pub fn publish_committed(&self, committed: Committed) {
        let sizes = committed.blocks.iter().map(|it| it.changes.size_bytes());
        let bytes = sizes.sum();
        self.push(Event::Committed(committed), bytes);
    }

    /// `first` is the lowest height that was removed.
    pub async fn publish_reorg(
        &self,
        first: u64,
        restored: &Restored,
        store: &mut Reader,
    ) -> Result<(), StoreError> {
        let reorg = Event::Reorg {
            first,
            tip: self.stored_tip(store).await?,
            restored: restored_rows(store, self.topic.database, restored).await?,
        };
        self.push(reorg, 0);
        Ok(())
    }

    /// As `publish_reorg`, for a store that may already have the new branch. `tip` is below `first`.
    pub(super) fn publish_fork(&self, first: u64, tip: Option<Header>) {
        let restored = Vec::new();
        self.push(
            Event::Reorg {
                first,
                tip,
                restored,
            },
            0,
        );
    }

    /// The store has gained blocks that have no frames. A status tells subscribers to catch up.
    pub async fn caught_up(&self, store: &mut Reader) -> Result<(), StoreError> {
        self.push(Event::CaughtUp(self.stored_tip(store).await?), 0);
        Ok(())
    }

    pub(super) async fn replaced(&self, store: &mut Reader) -> Result<(), StoreError> {
        self.push(Event::Replaced(self.stored_tip(store).await?), 0);
        Ok(())
    }

    async fn stored_tip(&self, store: &mut Reader) -> Result<Option<Header>, StoreError> {
        Header::tip(store, self.topic.database).await
    }

    fn push(&self, event: Event, bytes: usize) {
        self.pulse.send_modify(|pulse| {
            pulse.changes += 1;
            pulse.replacements += u64::from(matches!(event, Event::Replaced(_)));
        });
        let bytes = bytes + size_of::<Event>();
        let mut inbox = self.inbox.locked();
        if inbox.bytes > HAND_OVER_BYTES {
            let dropped = inbox.events.drain(..).map(|(event, _)| match event {
                Event::Reorg { first, .. } => first,
                _ => u64::MAX,
            });
            inbox.lost = dropped.min().into_iter().chain(inbox.lost).min();
            inbox.bytes = 0;
        }
        inbox.bytes += bytes;
        inbox.events.push_back((event, bytes));
        self.news.notify_one();
    }
}

/// The side of the sync-peer and of subscribers.
impl Feed {
    /// The first frame is a status that names the block which the others follow. It is not older
    /// than any commit that was reported before this call.
    pub fn subscribe(&self, address: IpAddr, variant: Variant) -> Subscription {
        self.deliver_queued();
        self.audience().admit(address, variant)
    }

    /// Publishes what is handed over, for ever. It is never suspended within an event, so it can be
    /// cancelled at any time.
    pub async fn deliver(&self) {
        loop {
            match self.deliver_next() {
                true => tokio::task::yield_now().await,
                false => self.news.notified().await,
            }
        }
    }

    pub fn pulse(&self) -> &watch::Sender<Pulse> {
        &self.pulse
    }

    pub fn shut_down(&self) {
        self.pulse.send_modify(|pulse| pulse.is_stopping = true);
        self.deliver_queued();
        self.audience()
            .close_all(1001, "the node is stopping", u64::MAX);
    }

    pub fn audience(&self) -> MutexGuard<'_, Audience> {
        self.audience.lock().unwrap_or_else(|poisoned| {
            self.audience.clear_poison();
            let mut audience = poisoned.into_inner();
            audience.close_all(1011, "the sync-peer failed", u64::MAX);
            audience
        })
    }

    fn deliver_queued(&self) {
        let queued = self.inbox.locked().events.len();
        for _ in 0..queued {
            self.deliver_next();
        }
    }

    fn deliver_next(&self) -> bool {
        let mut audience = self.audience();
        let mut inbox = self.inbox.locked();
        let Some((event, bytes)) = inbox.events.pop_front() else {
            return false;
        };
        inbox.bytes -= bytes;
        let lost = inbox.lost.take();
        drop(inbox);
        if let Some(height) = lost {
            audience.close_all(1013, "the server fell behind", height);
        }
        // Judged before this event's frames, so that one large block evicts nobody.
        audience.drop_laggards();
        match event {
            Event::Committed(Committed { blocks, names }) => {
                let mut adapter = Adapter::new(self.topic.database, &names);
                match blocks.last() {
                    Some(last) if audience.is_empty() => audience.pass(adapter.header(last)),
                    _ => blocks
                        .iter()
                        .for_each(|it| audience.block(adapter.block(it))),
                }
            }
            Event::Blocks(blocks) => blocks.into_iter().for_each(|it| audience.block(it)),
            Event::Reorg {
                first,
                tip,
                restored,
            } => audience.reorg(first, tip, restored),
            Event::Opened(tip) => audience.opened(tip),
            Event::CaughtUp(tip) => audience.moved(tip),
            Event::Replaced(tip) => {
                audience.close_all(1012, "the database was replaced", 0);
                audience.moved(tip);
            }
        }
        true
    }
}
