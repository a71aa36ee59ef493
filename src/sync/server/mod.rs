//! Serving one database: its feed, its snapshots and what its followers report.
//!
//! Everything is read through the catalogue, so a follower's database is served like any other.

pub(super) mod adapter;
pub(super) mod audience;
mod block;
mod changes;
mod contents;
mod export;
pub mod json;
mod tally;
mod validators;
mod watch;

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, interval_at, sleep};

pub use self::audience::{Closing, Delivery, Subscription};
pub use self::block::{Header, Roots, StoredRow, WireBlock};
pub(super) use self::changes::late_key;
pub(super) use self::contents::is_sent_in_range;
pub use self::contents::{Contents, Lookups, is_paged};
pub use self::export::{Rows, export};
pub use self::tally::Counts;
use self::tally::Tally;
pub use self::validators::{Validators, iso_time};
pub use self::watch::Watch;
use super::{Feed, Topic};
use crate::limits::{DECODER_SNAPSHOTS, INDEXER_SNAPSHOTS, PROBE_INTERVAL, SPARE_CONNECTIONS};
use crate::storage::{Database, ReadPool, Reader, Store, StoreError};

const STATUS_INTERVAL: Duration = Duration::from_secs(60);

pub struct Service {
    pub topic: Topic,
    pub feed: Feed,
    pub pool: ReadPool,
    pub validators: Mutex<Validators>,
    pub snapshots_served: AtomicU64,
    pub snapshots_rejected: AtomicU64,
    snapshot_slots: Arc<Semaphore>,
    tally: Arc<tokio::sync::Mutex<Tally>>,
}

impl Service {
    pub fn new(store: Store) -> Self {
        let topic = Topic::of(&store);
        let snapshots = match store.database {
            Database::Decoder => DECODER_SNAPSHOTS,
            Database::Indexer => INDEXER_SNAPSHOTS,
        };
        Self {
            topic,
            feed: Feed::new(topic),
            pool: ReadPool::new(store.place, snapshots + SPARE_CONNECTIONS),
            validators: Mutex::default(),
            snapshots_served: AtomicU64::new(0),
            snapshots_rejected: AtomicU64::new(0),
            snapshot_slots: Arc::new(Semaphore::new(snapshots)),
            tally: Arc::default(),
        }
    }

    /// The sync-peer's work, for ever: frames, regular statuses, and watching the database.
    pub async fn run(&self) {
        let statuses = async {
            let mut ticks = interval_at(Instant::now() + STATUS_INTERVAL, STATUS_INTERVAL);
            loop {
                ticks.tick().await;
                self.feed.audience().repeat_status(self.pool.failures());
            }
        };
        let probes = async {
            loop {
                sleep(PROBE_INTERVAL).await;
                if let Err(error) = self.pool.probe().await {
                    tracing::debug!(%error, "a probe failed");
                }
            }
        };
        tokio::join!(self.feed.deliver(), statuses, probes);
    }

    /// The store has been filled anew, as by a bootstrap. Subscribers are closed.
    pub async fn replaced(&self, store: &mut Reader) -> Result<(), StoreError> {
        self.pool.disconnect();
        *self.tally.lock().await = Tally::default();
        self.feed.replaced(store).await
    }

    pub fn shut_down(&self) {
        self.feed.shut_down();
        self.pool.disconnect();
    }

    /// `None` while as many snapshots are being sent as the pool can spare connections for.
    pub fn snapshot_slot(&self) -> Option<OwnedSemaphorePermit> {
        self.snapshot_slots.clone().try_acquire_owned().ok()
    }

    /// The tip and the row counts there. Once begun, the count goes on if the caller gives up.
    pub async fn counts(&self) -> Result<(Option<Header>, Counts), StoreError> {
        let mut tally = self.tally.clone().lock_owned().await;
        let (mut view, database) = (self.pool.view().await?, self.topic.database);
        let counting = tokio::spawn(async move {
            let counted = tally.count(&mut view, database).await?;
            view.release();
            Ok(counted)
        });
        let failed = |error| Err(StoreError::Unavailable(format!("counting failed: {error}")));
        counting.await.unwrap_or_else(failed)
    }

    pub async fn tip(&self) -> Result<Option<Header>, StoreError> {
        let mut view = self.pool.view().await?;
        let tip = Header::tip(&mut view, self.topic.database).await?;
        view.release();
        Ok(tip)
    }
}
