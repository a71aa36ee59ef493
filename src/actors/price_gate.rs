//! The action-validator's dealings with the hub: which blocks it may decide, and which of those it
//! has decided no longer stand.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::fault::Fault;
use super::supply::Limit;
use super::{Chain, Hub};
use crate::chain::BlockRef;
use crate::decoder::DecodedBlock;
use crate::hub::ledger::{Horizon, Oracle, Undecided};
use crate::hub::role::LOCK_SECONDS;
use crate::ledger::Ledger;
use crate::limits::COMMIT_BYTES;
use crate::messages::{Note, WriterRequest};
use crate::storage::changes::BlockDelta;
use crate::storage::hub::Mark;
use crate::storage::registry::indexer::hub::HubPush;
use crate::storage::{Reader, StoreError};

/// How a reason for waiting starts, if an outside hub is what is waited for.
pub const AWAITING_HUB: &str = "waiting for the hub";

pub(super) struct PriceGate {
    chain: Arc<Chain>,
    hub: Arc<Hub>,
    pub oracle: Oracle,
    /// The rows that the committed blocks agree with.
    reviewed: Mark,
    mark: Mark,
    /// The chain's count of the hub's changes, before the last snapshot began.
    pub news: u64,
    watermark: u64,
    /// Of the blocks that were last admitted.
    horizon: Option<Horizon>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub deltas: Vec<BlockDelta>,
    pub refused: Option<(BlockRef, Undecided)>,
}

impl PriceGate {
    pub async fn open(chain: &Arc<Chain>, ledger: &mut Reader) -> Result<Self, StoreError> {
        let hub = chain.hub.clone().expect("a chain that validates has a hub");
        let is_made_up = chain.plan.witnesses.is_none();
        let mut oracle = Oracle::open(&hub.place, chain.plan.id, is_made_up).await?;
        oracle.follow(ledger).await?;
        let sql = "SELECT serial, nonce FROM node_hub_mark";
        Ok(Self {
            reviewed: Mark::of(ledger.connection().fetch(sql, []).await?),
            mark: Mark::default(),
            chain: chain.clone(),
            hub,
            oracle,
            news: 0,
            watermark: 0,
            horizon: None,
        })
    }

    /// Whether the hub's rows are still those of the last snapshot.
    pub fn is_current(&self) -> bool {
        self.news == self.chain.hub_news()
    }

    /// Opens a snapshot of the hub's rows. Returns why it cannot be used, if it cannot.
    pub async fn begin(&mut self) -> Result<Option<String>, StoreError> {
        self.news = self.chain.hub_news();
        self.mark = self.oracle.begin().await?;
        if self.hub.plan.is_built_in() {
            return Ok(None);
        }
        let completeness = self.oracle.completeness().await?;
        self.watermark = completeness.watermark;
        Ok((!completeness.is_whole)
            .then(|| format!("{AWAITING_HUB}: its tables are still to be read")))
    }

    pub fn needs_review(&self) -> bool {
        self.mark != self.reviewed
    }

    /// The first block that must be decided again. No commit may be in flight.
    pub async fn review(&mut self, ledger: &mut Reader) -> Result<Option<BlockRef>, Fault> {
        if self.needs_review() {
            if let Some(height) = self.oracle.review(ledger, self.reviewed).await? {
                return Ok(ledger.first_block_from(height).await?);
            }
            self.oracle.follow(ledger).await?;
            // Before any block is decided on these rows, so that a crash loses no later change.
            let note = Note::Reviewed(self.mark);
            self.chain
                .writer
                .ask(|done| WriterRequest::Note { note, done })
                .answer()
                .await??;
            self.reviewed = self.mark;
        }
        self.chain.report_reviewed(self.news);
        Ok(None)
    }

    /// How many of the blocks may be decided, or why the first may not. `stuck` is a block that is
    /// known to read a price.
    pub async fn admit(
        &mut self,
        blocks: &[DecodedBlock],
        stuck: Option<BlockRef>,
    ) -> Result<Result<usize, String>, StoreError> {
        let (plan, limits) = (&self.hub.plan, self.chain.limits());
        let barriers = match plan.is_built_in() {
            true => None,
            false => Some(
                self.oracle
                    .barriers(self.watermark, plan.grace_seconds)
                    .await?,
            ),
        };
        let hindrance = |block: &DecodedBlock| {
            if let Some(input) = barriers.as_ref().and_then(|it| it.closed_to(block)) {
                let (height, time) = (block.block.height, block.time);
                return Some(format!(
                    "{AWAITING_HUB}: block {height} needs its {input} up to time {time}"
                ));
            }
            let binds = |limit: &&Limit| {
                let may_read = !block.transactions.is_empty() && !limit.is_down;
                limit.horizon.time < block.time && (may_read || stuck == Some(block.block))
            };
            limits
                .iter()
                .find(binds)
                .map(|it| it.horizon.reason.clone())
        };
        let hindered = blocks
            .iter()
            .enumerate()
            .find_map(|(count, it)| Some((count, hindrance(it)?)));
        self.horizon = limits
            .into_iter()
            .map(|it| it.horizon)
            .min_by_key(|it| it.time);
        Ok(match hindered {
            Some((0, reason)) => Err(reason),
            Some((count, _)) => Ok(count),
            None => Ok(blocks.len()),
        })
    }

    /// Applies admitted blocks until they fill a transaction, one is refused, or the next could read
    /// a price that these have yet to bring to the built-in hub. It blocks.
    pub fn apply(
        &mut self,
        ledger: &mut Ledger,
        blocks: &[DecodedBlock],
        runtime: &Handle,
    ) -> Batch {
        let (mut batch, mut bytes, mut first_in_effect) = (Batch::default(), 0, u64::MAX);
        for block in blocks {
            let may_read_own = block.time >= first_in_effect && !block.transactions.is_empty();
            if bytes >= COMMIT_BYTES || (may_read_own && self.hub.plan.is_built_in()) {
                break;
            }
            match self
                .oracle
                .apply(ledger, block, self.horizon.as_ref(), runtime)
            {
                Ok(delta) => {
                    for push in delta.changes.inserted::<HubPush>().flatten() {
                        let in_effect = push.round.map_or(block.time + LOCK_SECONDS, |_| 0);
                        first_in_effect = first_in_effect.min(in_effect);
                    }
                    bytes += delta.changes.size_bytes();
                    batch.deltas.push(delta);
                }
                Err(undecided) => {
                    batch.refused = Some((block.block, undecided));
                    break;
                }
            }
        }
        batch
    }
}

pub(super) fn has_pushes(blocks: &[BlockDelta]) -> bool {
    blocks
        .iter()
        .any(|delta| delta.changes.inserted::<HubPush>().next().is_some())
}
