//! The reorg-handler: finds where a store left its upstream, and orders the unwinding.
//!
//! The Decoder DB's upstream is the coin node, and the Indexer DB's is the Decoder DB. The handler
//! remembers nothing: the poller and the validator wake it for as long as they cannot go on.

use std::convert::Infallible;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bitcoin::BlockHash;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::chain::{BlockRef, CoinNode, ForkSearch};
use crate::messages::{Mailbox, Unwind};
use crate::probe::{Probe, Step};
use crate::storage::{Database, Reader};

pub struct ReorgHandler {
    chain: Arc<Chain>,
    probe: Probe,
}

enum Upstream<'a> {
    CoinNode(&'a CoinNode),
    DecoderDb(Reader),
}

impl Worker for ReorgHandler {
    const ROLE: Role = Role::ReorgHandler;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            probe: chain.probe(Self::ROLE),
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.reorg_handler
    }

    /// Trouble with one store must not keep the other on a dead branch.
    async fn step(&mut self) -> Result<Next, Fault> {
        let ledger = self.reconcile_ledger().await;
        let decoder = self.reconcile_decoder().await;
        ledger.and(decoder).map(|()| Next::OnNews)
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl ReorgHandler {
    async fn reconcile_ledger(&self) -> Result<(), Fault> {
        if self.chain.plan.ledger && !self.chain.is_halted(Role::ActionValidator) {
            let upstream = Upstream::DecoderDb(self.chain.store(Database::Decoder).reader().await?);
            if let Some(first) = self.first_stale(Database::Indexer, upstream).await? {
                self.order(&self.chain.validator, first).await?;
            }
        }
        Ok(())
    }

    async fn reconcile_decoder(&self) -> Result<(), Fault> {
        if let Some(coin_node) = &self.chain.plan.coin_node
            && !self.chain.is_halted(Role::BlockPoller)
            && let Some(first) = self
                .first_stale(Database::Decoder, Upstream::CoinNode(coin_node))
                .await?
        {
            // A node of another chain would differ at every height.
            coin_node.check().await?;
            self.order(&self.chain.poller, first).await?;
        }
        Ok(())
    }

    async fn first_stale(
        &self,
        database: Database,
        mut upstream: Upstream<'_>,
    ) -> Result<Option<BlockRef>, Fault> {
        let mut store = self.chain.store(database).reader().await?;
        let Some(ours) = store.tip().await? else {
            return Ok(None);
        };
        let Some(theirs) = upstream.height().await? else {
            return Ok(None);
        };
        let mut search = ForkSearch::down_from(theirs.min(ours.height));
        while let Some(heights) = search.heights() {
            let stored = store.blocks(heights.clone()).await?;
            search.compare(stored, upstream.hashes(heights).await?);
        }
        Ok(search.first_stale())
    }

    async fn order(&self, actor: &Mailbox<Unwind>, first: BlockRef) -> Result<(), Fault> {
        tracing::info!(chain = %self.chain.plan.id, first = first.height, "found a fork");
        self.probe.passed(Step::ForkFound).await;
        let order = actor.ask(|done| Unwind { first, done });
        self.probe.passed(Step::UnwindOrdered).await;
        Ok(order.answer().await?)
    }
}

impl Upstream<'_> {
    async fn height(&mut self) -> Result<Option<u64>, Fault> {
        Ok(match self {
            Self::CoinNode(node) => Some(node.tip().await?.best.height),
            Self::DecoderDb(reader) => reader.tip().await?.map(|tip| tip.height),
        })
    }

    async fn hashes(
        &mut self,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Option<BlockHash>>, Fault> {
        match self {
            Self::CoinNode(node) => Ok(node.block_hashes(heights).await?),
            Self::DecoderDb(reader) => {
                let blocks = reader.blocks(heights.clone()).await?;
                let mut blocks = blocks.into_iter().peekable();
                let at = |height| {
                    blocks
                        .next_if(|block| block.height == height)
                        .map(|block| block.hash)
                };
                Ok(heights.map(at).collect())
            }
        }
    }
}
