//! The legs in a coin chain's blocks: payments to and from vaults.

use std::sync::Arc;

use bitcoin::Txid;
use tokio::time::Instant;

use super::coin_correlator::{CoinSite, Progress};
use super::{Trouble, behind_us, now};
use crate::actors::health::Role;
use crate::bridge::search::Search;
use crate::bridge::{Findings, Scanner, engines};
use crate::chain::block::Block;
use crate::chain::payments::vault_payments;
use crate::chain::{BlockRef, BlockStream, CoinNode};
use crate::limits::COMMIT_DELAY;
use crate::probe::Step;
use crate::storage::bridge::tables::FeedRow;
use crate::storage::bridge::{Batch, Mark, Session};

/// A few new blocks do not make the node unready.
const NEAR_TIP_BLOCKS: u64 = 3;

/// Dropped after any fault.
pub struct VaultBlocks {
    site: Arc<CoinSite>,
    node: CoinNode,
    session: Session,
    feed: FeedRow,
    scanner: Scanner,
    /// With the height at which it ends.
    stream: Option<(BlockStream, u64)>,
    is_behind: bool,
}

impl VaultBlocks {
    pub async fn open(site: &Arc<CoinSite>, name: &str) -> Result<Self, Trouble> {
        let node = site.chain.plan.coin_node.as_ref();
        let node = node
            .expect("only a chain with a coin node takes part")
            .aside();
        node.check().await?;
        let mut session = site.bridges.db.session().await?;
        let start = match (
            site.bridges.plan.start_heights.get(name),
            session.feed(name).await?,
        ) {
            (Some(start), _) => *start,
            (None, Some(feed)) => feed.start_height,
            (None, None) => node.tip().await?.headers,
        };
        let feed = session.open_feed(name, start).await?;
        site.bridges.committed(true);
        let learned = session.learned_vaults(name).await?;
        Ok(Self {
            scanner: Scanner::new(&site.bridges.catalog, name, &learned),
            site: site.clone(),
            node,
            session,
            feed,
            stream: None,
            is_behind: true,
        })
    }

    pub async fn advance(&mut self) -> Result<Progress, Trouble> {
        let has_more = match self.stream.take() {
            Some((stream, tip)) => self.read(stream, tip).await?,
            None => self.poll().await?,
        };
        Ok(Progress {
            next_height: self.feed.next_height,
            is_behind: self.is_behind,
            has_more,
        })
    }

    async fn poll(&mut self) -> Result<bool, Trouble> {
        let best = self.node.tip().await?.best;
        let is_ours = self
            .feed
            .last_hash
            .as_ref()
            .is_none_or(|it| *it == best.hash.to_string());
        if best.height + 1 == self.feed.next_height && is_ours {
            self.is_behind = false;
            return self.search().await;
        }
        self.leave_dead_branch().await?;
        let next = self.feed.next_height;
        if best.height + 1 < next {
            return Err(behind_us(&self.node, next));
        }
        self.is_behind |= best.height > next + NEAR_TIP_BLOCKS;
        self.read(
            BlockStream::start(self.node.clone(), next..=best.height),
            best.height,
        )
        .await
    }

    async fn leave_dead_branch(&mut self) -> Result<(), Trouble> {
        let node = &self.node;
        let hash = |height| async move {
            let hash = node.block_hashes(height..=height).await?.pop().flatten();
            Ok::<_, Trouble>(hash.map(|it| it.to_string()))
        };
        if let Some(kept) = self.session.fork(&self.feed.name, hash).await? {
            // A node of another chain would differ at every height.
            node.check().await?;
            self.feed = self.session.unwind(&self.feed, kept).await?;
            self.site.bridges.committed(self.is_behind);
            let learned = self.session.learned_vaults(&self.feed.name).await?;
            self.scanner = Scanner::new(&self.site.bridges.catalog, &self.feed.name, &learned);
        }
        Ok(())
    }

    /// Commits the stream's next blocks, and says whether there were any.
    async fn read(&mut self, mut stream: BlockStream, tip: u64) -> Result<bool, Trouble> {
        let mut batch = Batch {
            final_below: self.site.final_below(tip),
            ..Batch::default()
        };
        let deadline = Instant::now() + COMMIT_DELAY;
        'blocks: while let Some(blocks) = stream.next().await.transpose()? {
            for (at, block) in blocks {
                let parent = batch
                    .last
                    .as_ref()
                    .map(|it| &it.hash)
                    .or(self.feed.last_hash.as_ref());
                if parent.is_some_and(|it| *it != block.parent.to_string()) {
                    break 'blocks;
                }
                batch
                    .findings
                    .absorb(scan(&self.node, &mut self.scanner, at, &block).await?);
                batch.last = Some(Mark {
                    height: at.height,
                    hash: at.hash.to_string(),
                    time: block.time,
                });
            }
            if Instant::now() > deadline {
                self.stream = Some((stream, tip));
                break;
            }
        }
        if batch.last.is_none() {
            return Ok(false);
        }
        let probe = self.site.chain.probe(Role::BridgeCorrelator);
        probe.passed(Step::Decoded).await;
        self.feed = self.session.extend(&self.feed, batch).await?;
        probe.passed(Step::Committed).await;
        self.site.bridges.committed(self.is_behind);
        Ok(true)
    }

    /// A payout names the transaction that it answers, and the coin node can find any.
    async fn search(&mut self) -> Result<bool, Trouble> {
        let now = now().max(self.feed.time);
        let (wanted, has_more) = self.session.next_search(&self.feed, now).await?;
        let Some(wanted) = wanted else {
            return Ok(has_more);
        };
        let mut found = Findings::default();
        if let Some(Search::Transaction(hash)) =
            engines::search(&self.site.bridges.catalog, &wanted.leg, &self.feed.name)
            && let Ok(txid) = format!("{hash:x}").parse::<Txid>()
            && let Some(height) = self
                .node
                .height_of(txid)
                .await?
                .filter(|it| *it < self.feed.next_height)
        {
            let blocks = BlockStream::start(self.node.clone(), height..=height)
                .next()
                .await;
            for (at, block) in blocks.transpose()?.into_iter().flatten() {
                found = scan(&self.node, &mut self.scanner.clone(), at, &block).await?;
            }
            // What was found is of our branch only if the node is still on it.
            if Some(self.node.tip().await?.best.hash.to_string()) != self.feed.last_hash {
                return Ok(false);
            }
        }
        self.session
            .end_search(&self.feed, wanted, found, now)
            .await?;
        self.site.bridges.committed(false);
        Ok(true)
    }
}

async fn scan(
    node: &CoinNode,
    scanner: &mut Scanner,
    at: BlockRef,
    block: &Block,
) -> Result<Findings, Trouble> {
    let vaults = Vec::from_iter(scanner.vaults().map(String::from));
    let payments = vault_payments(node, &vaults, at, block).await?;
    Ok(scanner.scan(payments, |_| now()))
}
