//! One read of one committed block, from the database and from the indexes alike.

use std::sync::Arc;
use std::time::Instant;

use futures_util::future::BoxFuture;
use tokio::sync::RwLock;

use super::cells::Read;
use super::index::{Index, Step};
use super::lineage::Point;
use super::{Explorer, Failure, Outcome, unix_seconds};
use crate::chain::Network;
use crate::limits::explorer::{READ_ATTEMPTS, STAMP_LIFE, TIP_AGE_SECONDS, TIP_LEAD_SECONDS};
use crate::lock::Lock;
use crate::storage::sql::Connection;
use crate::storage::{Database, StoreError, View};
use crate::sync::{Pulse, Service};

/// Equal stamps mean equal databases.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub tip: Option<Point>,
    pub time: u64,
    pub last_action: u64,
    replacements: u64,
    epoch: u64,
    writes: u64,
}

/// A stamp, and what was known just before it was read.
#[derive(Clone, Copy)]
pub(super) struct Sighting {
    stamp: Stamp,
    pulse: Pulse,
    begun: Instant,
}

/// It takes a connection only when it needs one, and holds none while it waits for an index.
pub struct Reading {
    pub explorer: Arc<Explorer>,
    pub stamp: Stamp,
    view: Option<(View, Instant)>,
}

/// An index, which whoever needs it brings up to date.
pub(super) type Part<T> = Arc<RwLock<Slot<T>>>;

pub(super) struct Slot<T> {
    index: T,
    /// `None` before the first advance, and after one that failed.
    stamp: Option<Stamp>,
    advanced: Instant,
}

pub(super) fn part<T>(index: T) -> Part<T> {
    Arc::new(RwLock::new(Slot {
        index,
        stamp: None,
        advanced: Instant::now(),
    }))
}

impl Explorer {
    /// Runs a query against the latest committed block, and again if a commit overtakes it.
    pub async fn read<A: Sync + ?Sized, T>(
        self: &Arc<Self>,
        arguments: &A,
        query: impl for<'a> Fn(&'a mut Reading, &'a A) -> BoxFuture<'a, Outcome<T>>,
    ) -> Outcome<T> {
        for attempt in 0..READ_ATTEMPTS {
            let (stamp, view) = match self.fresh_stamp().filter(|_| attempt == 0) {
                Some(stamp) => (stamp, None),
                None => self.open().await.map(|(stamp, view)| (stamp, Some(view)))?,
            };
            let mut reading = Reading {
                explorer: self.clone(),
                stamp,
                view,
            };
            let outcome = query(&mut reading, arguments).await;
            if !matches!(outcome, Err(Failure::Store(_))) {
                reading.release();
            }
            if !matches!(outcome, Err(Failure::Overtaken)) {
                return outcome;
            }
        }
        Err(Failure::Overtaken)
    }

    pub(super) fn service(&self) -> &Service {
        self.chain.service(Database::Indexer)
    }

    fn fresh_stamp(&self) -> Option<Stamp> {
        let pulse = *self.service().feed.pulse().borrow();
        let is_fresh = |seen: &Sighting| seen.pulse == pulse && seen.begun.elapsed() < STAMP_LIFE;
        (*self.latest.locked()).filter(is_fresh).map(|it| it.stamp)
    }

    async fn open(&self) -> Result<(Stamp, (View, Instant)), StoreError> {
        let (pulse, begun) = (*self.service().feed.pulse().borrow(), Instant::now());
        let mut view = self.service().pool.view().await?;
        let point = &self.lineage.columns;
        let sql = format!(
            "SELECT m.epoch, m.writes, (SELECT MAX(action_index) FROM actions), {point} \
             FROM node_meta m \
             LEFT JOIN blocks b ON b.block_index = (SELECT MAX(block_index) FROM blocks)"
        );
        let row = view.connection().fetch(&sql, []).await?.pop();
        let row = row.ok_or_else(|| StoreError::Damaged("node_meta is empty".into()))?;
        let [epoch, writes, last_action, time] = [0, 1, 2, 4].map(|at| row[at].int().unwrap_or(0));
        let stamp = Stamp {
            tip: Point::of(&row[3..]),
            time,
            last_action,
            replacements: pulse.replacements,
            epoch,
            writes,
        };
        if let Some(tip) = stamp.tip {
            self.lineage.learn(view.connection(), tip).await?;
        }
        let mut latest = self.latest.locked();
        if latest.is_none_or(|seen| seen.begun <= begun) {
            *latest = Some(Sighting {
                stamp,
                pulse,
                begun,
            });
        }
        Ok((stamp, (view, begun)))
    }

    async fn step(&self, db: &mut Connection, from: Option<Stamp>, to: Stamp) -> Outcome<Step> {
        let is_of_use = |from: &Stamp| from.tip.is_some() && from.replacements == to.replacements;
        let Some(from) = from.filter(is_of_use) else {
            return Ok(Step::Rewound(None));
        };
        match self.lineage.survivor(db, from.tip).await {
            Ok(kept) if kept == from.tip && from.epoch == to.epoch => Ok(Step::Onward),
            Ok(kept) => Ok(Step::Rewound(kept.map(|point| point.height))),
            Err(Failure::UnknownBranch) => Ok(Step::Rewound(None)),
            Err(failure) => Err(failure),
        }
    }
}

impl Reading {
    pub fn height(&self) -> u64 {
        self.stamp.tip.map_or(0, |tip| tip.height)
    }

    pub fn is_stale(&self) -> bool {
        let (time, now) = (self.stamp.time, unix_seconds());
        let present = now.saturating_sub(TIP_AGE_SECONDS)..=now + TIP_LEAD_SECONDS;
        self.explorer.id().network != Network::Regtest && !present.contains(&time)
    }

    pub(super) async fn db(&mut self) -> Outcome<&mut Connection> {
        let (stamp, view) = match self.view.take() {
            Some(view) => (self.stamp, view),
            None => self.explorer.open().await?,
        };
        let (view, _) = self.view.insert(view);
        match stamp == self.stamp {
            true => Ok(view.connection()),
            false => Err(Failure::Overtaken),
        }
    }

    pub(super) fn release(&mut self) {
        if let Some((view, _)) = self.view.take() {
            view.release();
        }
    }

    /// Looks at an index as it is at this reading's block.
    pub(super) async fn with<T: Index, R>(
        &mut self,
        part: Part<T>,
        look: impl FnOnce(&T) -> R,
    ) -> Outcome<R> {
        let slot = match part.try_read() {
            Ok(slot) => slot,
            Err(_) => {
                self.release();
                part.read().await
            }
        };
        if slot.stamp == Some(self.stamp) {
            return Ok(look(&slot.index));
        }
        drop(slot);
        let mut slot = match part.clone().try_write_owned() {
            Ok(slot) => slot,
            Err(_) => {
                self.release();
                part.write_owned().await
            }
        };
        if slot.stamp != Some(self.stamp) {
            // Only a view that began after the last advance is sure not to be older than it.
            if (self.view.as_ref()).is_some_and(|(_, begun)| *begun < slot.advanced) {
                self.release();
            }
            self.db().await?;
            let (explorer, stamp) = (self.explorer.clone(), self.stamp);
            let (mut view, begun) = self.view.take().expect("`db` opened it");
            // On a task of its own, so that a client that hangs up wastes nothing.
            let advancing = tokio::spawn(async move {
                let db = view.connection();
                let step = explorer.step(db, slot.stamp, stamp).await?;
                (slot.stamp, slot.advanced) = (None, Instant::now());
                slot.index.advance(db, step, stamp.tip).await?;
                slot.stamp = Some(stamp);
                Outcome::Ok((slot, view))
            });
            let failed = |error| StoreError::Unavailable(format!("indexing failed: {error}"));
            (slot, view) = advancing.await.map_err(failed)??;
            self.view = Some((view, begun));
        }
        Ok(look(&slot.downgrade().index))
    }
}
