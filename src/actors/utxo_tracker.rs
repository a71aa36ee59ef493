//! The utxo-tracker: coin node -> the UTXO set, of which it is the only writer.
//!
//! It has a cursor of its own and finds its own forks, so no other actor ever waits for it.

use std::convert::Infallible;
use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::{Role, StoreHealth};
use super::tree::Host;
use super::worker::{Next, Worker};
use crate::chain::{BatchStream, BlockRef, CoinNode, ForkSearch, NodeTip};
use crate::limits::POLL_INTERVAL;
use crate::limits::utxo::SYNCED_LAG_BLOCKS;
use crate::messages::Mailbox;
use crate::probe::{Probe, Step};
use crate::storage::StoreError;
use crate::storage::utxo::{Unwinding, UtxoSet};

pub struct UtxoTracker {
    chain: Arc<Chain>,
    set: Arc<UtxoSet>,
    coin_node: CoinNode,
    probe: Probe,
    /// Cleared by any fault: another node may answer at the same address afterwards.
    coin_node_checked: bool,
    batches: Option<BatchStream>,
}

impl Worker for UtxoTracker {
    const ROLE: Role = Role::UtxoTracker;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        let parts = chain.utxo_set().zip(chain.plan.coin_node.as_ref());
        let (set, coin_node) = parts.expect("a tracker has a set and a coin node");
        Self {
            set: set.clone(),
            coin_node: coin_node.aside(),
            probe: chain.probe(Self::ROLE),
            coin_node_checked: false,
            batches: None,
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.utxo_tracker
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let next = self.advance().await;
        self.coin_node_checked = next.is_ok();
        self.set.progress().is_halted = matches!(next, Err(Fault::Halt(_)));
        next
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl UtxoTracker {
    async fn advance(&mut self) -> Result<Next, Fault> {
        let (mut batches, is_new) = match self.batches.take() {
            Some(batches) => (batches, false),
            None => match self.poll().await? {
                Some(batches) => (batches, true),
                None => return Ok(Next::After(POLL_INTERVAL)),
            },
        };
        let Some(batch) = batches.next().await.transpose()? else {
            return Ok(if is_new {
                Next::After(POLL_INTERVAL)
            } else {
                Next::Now
            });
        };
        self.set.progress().node_answered_at = Some(jiff::Timestamp::now().as_millisecond());
        self.probe.passed(Step::Decoded).await;
        let blocks = batch.blocks.len() as u64;
        self.stored(self.set.commit(batch).await)?;
        self.probe.passed(Step::Committed).await;
        self.report(true, |health| health.blocks_committed += blocks);
        self.batches = Some(batches);
        Ok(Next::Now)
    }

    /// Leaves a dead branch, and starts on the blocks that the coin node has beyond ours.
    async fn poll(&mut self) -> Result<Option<BatchStream>, Fault> {
        let mut ours = self.stored(self.set.tip().await)?;
        if !self.coin_node_checked {
            self.report(true, |_| {});
            self.probe.passed(Step::Loaded).await;
            self.coin_node.check().await.map_err(Fault::aside)?;
        }
        let theirs = self.coin_node.tip().await?;
        let best = theirs.best;
        self.compare(ours, theirs);
        if ours == Some(best) {
            return Ok(None);
        }
        if let Some(tip) = ours
            && let Some(first) = self.first_stale(tip.height.min(best.height)).await?
        {
            // A node of another chain would differ at every height.
            self.coin_node.check().await.map_err(Fault::aside)?;
            self.unwind(first).await?;
            ours = self.set.progress().tip;
            self.compare(ours, theirs);
        }
        match ours {
            Some(ours) if ours.height > best.height => Err(Fault::Wait(format!(
                "the coin node is behind our block {}",
                ours.height
            ))),
            _ => {
                let coin_node = self.coin_node.clone();
                Ok(Some(BatchStream::start(coin_node, ours, best.height)))
            }
        }
    }

    /// Makes known how we stand against the coin node.
    fn compare(&self, ours: Option<BlockRef>, theirs: NodeTip) {
        let (best, is_level) = (theirs.best, ours == Some(theirs.best));
        let is_far = ours.is_none_or(|ours| ours.height + SYNCED_LAG_BLOCKS < best.height);
        let was_behind = self.chain.report(|health| {
            let actor = health.actors.get(&Self::ROLE);
            actor.is_some_and(|actor| actor.is_behind)
        });
        {
            let mut progress = self.set.progress();
            progress.hear(theirs, self.chain.plan.id.network);
            progress.node_answered_at = Some(jiff::Timestamp::now().as_millisecond());
            progress.is_level = is_level || (progress.is_level && !is_far);
            progress.is_rebuilding &= !is_level;
        }
        self.report(!is_level, |_| {});
        if is_level && was_behind {
            self.chain.mempool_watcher.wake();
        }
    }

    async fn first_stale(&self, top: u64) -> Result<Option<BlockRef>, Fault> {
        let mut search = ForkSearch::down_from(top);
        while let Some(heights) = search.heights() {
            let stored = self.stored(self.set.blocks(heights.clone()).await)?;
            search.compare(stored, self.coin_node.block_hashes(heights).await?);
        }
        Ok(search.first_stale())
    }

    async fn unwind(&self, first: BlockRef) -> Result<(), Fault> {
        self.probe.passed(Step::ForkFound).await;
        let outcome = self.stored(self.set.unwind(first).await)?;
        self.probe.passed(Step::UnwindCommitted).await;
        let (chain, first) = (self.chain.plan.id, first.height);
        let depth = match outcome {
            Unwinding::Needless => return Ok(()),
            Unwinding::Undone { depth } => {
                tracing::warn!(%chain, database = "utxo", first, depth, "unwound a reorg");
                depth
            }
            Unwinding::Emptied { depth } => {
                tracing::warn!(%chain, first, depth, "a reorg is deeper than the UTXO set's undo data; rebuilding the set");
                depth
            }
        };
        self.report(true, |health| {
            health.reorgs += 1;
            health.blocks_unwound += depth;
        });
        Ok(())
    }

    fn report(&self, is_behind: bool, change: impl FnOnce(&mut StoreHealth)) {
        let tip = self.set.progress().tip;
        let height = tip.map(|tip| tip.height);
        (self.chain.tree()).report_progress(Self::ROLE, height, is_behind);
        self.chain.report(|health| {
            let store = health.utxo.get_or_insert_default();
            store.tip = tip;
            change(store);
        });
    }

    fn stored<T>(&self, outcome: Result<T, StoreError>) -> Result<T, Fault> {
        let set = &self.set;
        outcome.map_err(|error| match error {
            StoreError::Unavailable(_) | StoreError::Stale(_) => {
                Fault::Wait(format!("{set}: {error}"))
            }
            StoreError::Damaged(_) | StoreError::Refused(_) => Fault::Halt(format!(
                "{set}: {error}. Delete that folder and restart this actor to build it again"
            )),
        })
    }
}
