//! An EVM chain's block-poller: fetches what comes after the cursor, and hands it to the correlator.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Arc;

use alloy_primitives::Address;
use tokio::time::Instant;

use super::evm::{EvmSite, Stretch, Work};
use super::{Trouble, behind_us};
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::worker::{Next, Worker};
use crate::bridge::prices::{Price, aggregatorCall, latestRoundDataCall};
use crate::bridge::transaction::hex;
use crate::chain::evm::{Header, Read, Span};
use crate::limits::bridge::{FEED_INTERVAL, NEAR_TIP_BLOCKS};
use crate::messages::Mailbox;
use crate::storage::bridge::tables::FeedRow;
use crate::storage::bridge::{Mark, Session};

pub struct EvmPoller {
    site: Arc<EvmSite>,
    session: Option<Session>,
    span: Span,
    /// By asset.
    aggregators: BTreeMap<String, Address>,
    feeds_due: Instant,
    /// Once it has been answered, a refusal of `finalized` is a hiccup.
    knows_finalized: bool,
}

impl Worker<EvmSite> for EvmPoller {
    const ROLE: Role = Role::BlockPoller;
    type Request = Infallible;

    fn new(site: Arc<EvmSite>) -> Self {
        Self {
            site,
            session: None,
            span: Span::default(),
            aggregators: BTreeMap::new(),
            feeds_due: Instant::now(),
            knows_finalized: false,
        }
    }

    fn mailbox(site: &EvmSite) -> &Mailbox<Infallible> {
        &site.poller
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let mut session = self.site.session(&mut self.session).await?;
        let next = self.poll(&mut session).await?;
        self.session = Some(session);
        Ok(next)
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl EvmPoller {
    async fn poll(&mut self, session: &mut Session) -> Result<Next, Trouble> {
        let site = self.site.clone();
        let (plan, later) = (&site.plan, Next::After(site.plan.poll_interval));
        let is_open = |feed: &FeedRow| {
            plan.start_height
                .is_none_or(|start| feed.start_height <= start)
        };
        let Some(feed) = session.feed(&plan.chain).await?.filter(is_open) else {
            site.report(0, true);
            return Ok(later);
        };
        let (next, head) = (feed.next_height, plan.node.head().await?);
        site.report(
            next,
            site.is_behind() || head.height > next + NEAR_TIP_BLOCKS,
        );
        if head.height < next {
            if head.height + 1 == next
                && feed
                    .last_hash
                    .as_ref()
                    .is_none_or(|it| *it == hex(head.hash))
            {
                site.report(next, false);
                return Ok(later);
            }
            site.reorg_handler.wake();
            // Behind one address there are often several nodes, a few blocks apart.
            return match head.height + NEAR_TIP_BLOCKS < next {
                true => Err(behind_us(&plan.node, next)),
                false => Ok(later),
            };
        }
        // Before the blocks, so that no block of a dead branch is taken for final.
        let finalized = plan.node.finalized().await?;
        self.knows_finalized |= finalized.is_some();
        let final_below = match finalized {
            Some(block) => block.height + 1,
            None if self.knows_finalized => 0,
            None => (head.height + 1).saturating_sub(plan.confirmations),
        };
        let prices = self.ask_feeds(head).await?;
        let mut scanner = site.scanner(session).await?;
        (self.aggregators.iter()).for_each(|(asset, it)| scanner.add_aggregator(asset, *it));
        let (watch, parent) = (scanner.watch(), feed.last_hash.as_deref());
        let read = site
            .reader
            .read(&watch, &mut self.span, next, parent, head.height);
        let Read::Blocks { last, transactions } = read.await? else {
            site.reorg_handler.wake();
            return Ok(later);
        };
        let asked_feeds = prices.is_some();
        let stretch = Stretch {
            last: Mark {
                height: last.height,
                hash: hex(last.hash),
                time: last.time,
            },
            final_below,
            transactions,
            aggregators: self.aggregators.clone().into_iter().collect(),
            prices: prices.unwrap_or_default(),
        };
        site.order(feed, Work::Extend(stretch.into())).await?;
        if asked_feeds {
            self.feeds_due = Instant::now() + FEED_INTERVAL;
        }
        let is_level = last.height == head.height;
        site.report(last.height + 1, site.is_behind() && !is_level);
        Ok(if is_level { later } else { Next::Now })
    }

    /// Now and then: which aggregator is behind each feed, and the answer that it last gave, which
    /// may be from before our start.
    async fn ask_feeds(&mut self, head: Header) -> Result<Option<Vec<Price>>, Trouble> {
        if Instant::now() < self.feeds_due {
            return Ok(None);
        }
        let (node, mut prices) = (&self.site.plan.node, Vec::new());
        for (asset, feed) in &self.site.reader.chain.chainlink {
            if let Some(aggregator) = node.view(feed.proxy, aggregatorCall {}).await? {
                self.aggregators.insert(asset.clone(), aggregator);
            }
            let round = node.view(feed.proxy, latestRoundDataCall {}).await?;
            prices.extend(
                round.and_then(|it| feed.price(asset, it.answer, it.updatedAt, head.height)),
            );
        }
        Ok(Some(prices))
    }
}
