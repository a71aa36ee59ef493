//! An EVM chain's bridge-correlator: runs the engines over what the poller brings, and is the only
//! writer of the chain's legs. In between, it searches the chain for legs that are missing.

use std::sync::Arc;

use super::evm::{EvmSite, Order, Stretch, Work};
use super::{Trouble, now};
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::tree::Host;
use crate::actors::worker::{Next, Worker};
use crate::bridge::{Side, engines};
use crate::chain::evm::Searcher;
use crate::limits::bridge::IDLE_INTERVAL;
use crate::messages::Mailbox;
use crate::probe::{Probe, Step};
use crate::storage::bridge::tables::FeedRow;
use crate::storage::bridge::{Batch, Session};
use crate::task::blocking;

pub struct EvmCorrelator {
    site: Arc<EvmSite>,
    probe: Probe,
    searcher: Searcher,
    session: Option<Session>,
}

impl Worker<EvmSite> for EvmCorrelator {
    const ROLE: Role = Role::BridgeCorrelator;
    type Request = Order;

    fn new(site: Arc<EvmSite>) -> Self {
        Self {
            probe: site.tree().probe(Self::ROLE),
            searcher: Searcher::new(site.reader.clone()),
            session: None,
            site,
        }
    }

    fn mailbox(site: &EvmSite) -> &Mailbox<Order> {
        &site.correlator
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        let has_more = !self.site.is_behind() && self.search(&mut session).await?;
        self.session = Some(session);
        Ok(if has_more {
            Next::Now
        } else {
            Next::After(IDLE_INTERVAL)
        })
    }

    async fn serve(&mut self, Order { seen, work, done }: Order) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        match work {
            Work::Extend(stretch) => self.extend(&mut session, &seen, *stretch).await?,
            Work::Unwind(kept) => {
                session.unwind(&seen, kept).await.map_err(Trouble::from)?;
                self.probe.passed(Step::UnwindCommitted).await;
            }
        }
        self.session = Some(session);
        self.site.bridges.committed(self.site.is_behind());
        done.send(()).ok();
        Ok(Next::Now)
    }
}

impl EvmCorrelator {
    async fn session(&mut self) -> Result<Session, Trouble> {
        let (site, is_new) = (&self.site, self.session.is_none());
        let mut session = site.session(&mut self.session).await?;
        if is_new {
            let start = match (
                site.plan.start_height,
                session.feed(&site.plan.chain).await?,
            ) {
                (Some(start), _) => start,
                (None, Some(feed)) => feed.start_height,
                (None, None) => site.plan.node.head().await?.height,
            };
            session.open_feed(&site.plan.chain, start).await?;
            // The last correlator may have died between a commit and its announcement.
            site.bridges.committed(site.is_behind());
            site.poller.wake();
        }
        Ok(session)
    }

    async fn extend(
        &self,
        session: &mut Session,
        seen: &FeedRow,
        stretch: Stretch,
    ) -> Result<(), Trouble> {
        let Stretch {
            last,
            final_below,
            transactions,
            aggregators,
            prices,
        } = stretch;
        let mut scanner = self.site.scanner(session).await?;
        (aggregators.iter()).for_each(|(asset, it)| scanner.add_aggregator(asset, *it));
        let mut findings = blocking(move || scanner.scan(transactions, |_| now())).await;
        findings.prices.extend(prices);
        self.probe.passed(Step::Decoded).await;
        session
            .extend(
                seen,
                Batch {
                    last: Some(last),
                    final_below,
                    findings,
                },
            )
            .await?;
        self.probe.passed(Step::Committed).await;
        Ok(())
    }

    /// Makes one search, if one is due.
    async fn search(&mut self, session: &mut Session) -> Result<bool, Trouble> {
        let (site, now) = (&self.site, now());
        let Some(feed) = session
            .feed(&site.plan.chain)
            .await?
            .filter(|it| it.last_hash.is_some())
        else {
            return Ok(false);
        };
        let (wanted, has_more) = session.next_search(&feed, now.max(feed.time)).await?;
        let Some(wanted) = wanted else {
            return Ok(has_more);
        };
        let (mut scanner, top) = (site.scanner(session).await?, feed.next_height - 1);
        let (times, is_backwards) = (wanted.times.clone(), wanted.leg.side == Side::Destination);
        let found = match engines::search(&site.bridges.catalog, &wanted.leg, &feed.name) {
            Some(search) => {
                self.searcher
                    .find(&scanner.watch(), search, times, is_backwards, top)
                    .await?
            }
            None => Vec::new(),
        };
        // What was found is of our branch only if the node is still on it.
        if !found.is_empty() {
            let header = site.plan.node.header(top).await?;
            if header.map(|it| it.hash.to_string()) != feed.last_hash {
                return Ok(false);
            }
        }
        session
            .end_search(
                &feed,
                wanted,
                scanner.scan(found, |_| now),
                now.max(feed.time),
            )
            .await?;
        site.bridges.committed(false);
        Ok(true)
    }
}
