//! Hands each commit to every subscriber, without ever waiting for one.
//!
//! A subscriber gets every frame in order, or is closed and told the height to resume from.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::mpsc;

use super::frames::{Header, Topic};
use crate::limits::{SUBSCRIBER_BACKLOG_BYTES, SUBSCRIBERS};
use crate::storage::registry::Cell;
use crate::storage::{Committed, Reader, StoreError};

pub struct Feed {
    topic: Topic,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The last block that was published; the outer `None` until a writer has opened the store.
    tip: Option<Option<Header>>,
    subscribers: Vec<Subscriber>,
}

struct Subscriber {
    queue: mpsc::UnboundedSender<Delivery>,
    backlog_bytes: Arc<AtomicUsize>,
}

#[derive(Clone, Debug)]
pub enum Delivery {
    Frame(Arc<str>),
    Close(Closing),
}

/// A WebSocket close code, with its reason.
#[derive(Clone, Debug)]
pub struct Closing(pub u16, pub String);

impl Closing {
    fn resume_from(code: u16, cause: &str, height: u64) -> Self {
        Self(code, format!("{cause}; resume from block {height}"))
    }
}

pub struct Subscription {
    queue: mpsc::UnboundedReceiver<Delivery>,
    backlog_bytes: Arc<AtomicUsize>,
}

impl Subscription {
    pub async fn next(&mut self) -> Option<Delivery> {
        let delivery = self.queue.recv().await;
        if let Some(Delivery::Frame(frame)) = &delivery {
            self.backlog_bytes.fetch_sub(frame.len(), Ordering::Relaxed);
        }
        delivery
    }
}

impl Subscriber {
    /// A subscriber that has left is dropped at the next commit.
    fn send(&self, delivery: Delivery) {
        if let Delivery::Frame(frame) = &delivery {
            self.backlog_bytes.fetch_add(frame.len(), Ordering::Relaxed);
        }
        self.queue.send(delivery).ok();
    }
}

impl Feed {
    pub fn new(topic: Topic) -> Self {
        Self {
            topic,
            state: Mutex::default(),
        }
    }

    /// The first frame is a status that names the block which the others follow.
    pub fn subscribe(&self) -> Subscription {
        let (sender, queue) = mpsc::unbounded_channel();
        let subscriber = Subscriber {
            queue: sender,
            backlog_bytes: Arc::default(),
        };
        let subscription = Subscription {
            queue,
            backlog_bytes: subscriber.backlog_bytes.clone(),
        };
        let mut state = self.state();
        state
            .subscribers
            .retain(|subscriber| !subscriber.queue.is_closed());
        if state.subscribers.len() >= SUBSCRIBERS {
            subscriber.send(Delivery::Close(Closing(
                1013,
                "too many subscribers".into(),
            )));
        } else {
            state.subscribers.push(subscriber);
            self.send_status(&state, &state.subscribers[state.subscribers.len() - 1..]);
        }
        subscription
    }

    /// Queues a status for one subscriber, in its place among the blocks.
    pub fn repeat_status(&self, subscription: &Subscription) {
        let state = self.state();
        let is_own =
            |other: &&Subscriber| Arc::ptr_eq(&other.backlog_bytes, &subscription.backlog_bytes);
        if let Some(own) = state.subscribers.iter().find(is_own) {
            self.send_status(&state, std::slice::from_ref(own));
        }
    }

    pub fn subscriber_count(&self) -> usize {
        self.state()
            .subscribers
            .iter()
            .filter(|subscriber| !subscriber.queue.is_closed())
            .count()
    }

    /// A new writer reports where the store stands. If that is not what was last published, a
    /// commit went unannounced.
    pub async fn resume(&self, store: &mut Reader) -> Result<(), StoreError> {
        let stored = self.stored_tip(store).await?;
        let mut state = self.state();
        let first_time = state.tip.is_none();
        if state
            .tip
            .as_ref()
            .is_some_and(|published| *published != stored)
        {
            let resume = self
                .next_height(stored.as_ref())
                .min(self.published_next(&state));
            close(
                &mut state,
                Closing::resume_from(1012, "the writer restarted", resume),
                |_| true,
            );
        }
        state.tip = Some(stored);
        if first_time {
            self.send_status(&state, &state.subscribers);
        }
        Ok(())
    }

    pub fn publish_blocks(&self, Committed { blocks, names }: &Committed) {
        let mut state = self.state();
        // Judged before this commit's frames, so that one large block evicts nobody.
        let too_slow = Closing::resume_from(1008, "too slow", self.published_next(&state));
        close(&mut state, too_slow, |subscriber| {
            subscriber.queue.is_closed()
                || subscriber.backlog_bytes.load(Ordering::Relaxed) > SUBSCRIBER_BACKLOG_BYTES
        });
        let unheard = if state.subscribers.is_empty() {
            blocks.len().saturating_sub(1)
        } else {
            0
        };
        for delta in &blocks[unheard..] {
            let header = self.topic.header(delta, names);
            if let (Some(header), false) = (&header, state.subscribers.is_empty()) {
                broadcast(&state.subscribers, self.topic.block(delta, header, names));
            }
            state.tip = Some(header);
        }
    }

    pub async fn publish_reorg(&self, first: u64, store: &mut Reader) -> Result<(), StoreError> {
        let stored = self.stored_tip(store).await?;
        let mut state = self.state();
        broadcast(&state.subscribers, self.topic.reorg(first));
        state.tip = Some(stored);
        Ok(())
    }

    pub fn shut_down(&self) {
        let mut state = self.state();
        let stopping =
            Closing::resume_from(1001, "the node is stopping", self.published_next(&state));
        close(&mut state, stopping, |_| true);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn stored_tip(&self, store: &mut Reader) -> Result<Option<Header>, StoreError> {
        let last = store
            .rows(
                self.topic.blocks_table(),
                "ORDER BY t.block_index DESC LIMIT 1",
            )
            .await?;
        Ok(last.into_iter().next().map(Header))
    }

    fn send_status(&self, state: &State, to: &[Subscriber]) {
        if let Some(tip) = &state.tip {
            broadcast(to, self.topic.status(tip.as_ref(), state.subscribers.len()));
        }
    }

    fn published_next(&self, state: &State) -> u64 {
        self.next_height(state.tip.as_ref().and_then(Option::as_ref))
    }

    fn next_height(&self, tip: Option<&Header>) -> u64 {
        u64::from_value(self.topic.field(tip, "block_index").clone()).map_or(0, |height| height + 1)
    }
}

/// Those closed still get what was queued for them, so all of them resume at the same height.
fn close(state: &mut State, closing: Closing, leaves: impl Fn(&Subscriber) -> bool) {
    for subscriber in state
        .subscribers
        .extract_if(.., |subscriber| leaves(subscriber))
    {
        subscriber.send(Delivery::Close(closing.clone()));
    }
}

/// Serialised once, however many listen.
fn broadcast(subscribers: &[Subscriber], frame: String) {
    let frame = Delivery::Frame(frame.into());
    subscribers
        .iter()
        .for_each(|subscriber| subscriber.send(frame.clone()));
}
