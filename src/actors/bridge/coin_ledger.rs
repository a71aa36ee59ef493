//! The legs in a coin chain's ledger: XChain's own cross-chain trades.

use std::sync::Arc;

use tokio::sync::Mutex;
use tokio::time::Instant;

use super::coin_correlator::{CoinSite, Progress};
use super::{Trouble, now};
use crate::bridge::{Leg, Scanner};
use crate::chain::BlockRef;
use crate::limits::bridge::IDLE_INTERVAL;
use crate::storage::bridge::tables::FeedRow;
use crate::storage::bridge::{Batch, Session, legs_in, open_trades, settlements};
use crate::storage::sql::Connection;
use crate::storage::{Database, Reader};

/// Dropped after any fault.
pub struct LedgerTrades {
    site: Arc<CoinSite>,
    session: Session,
    feed: FeedRow,
    ledger: Reader,
    hub: Option<Connection>,
    /// Until the ledger has been at its tip once, and we with it.
    is_behind: bool,
    next_look: Instant,
}

impl LedgerTrades {
    pub async fn open(site: &Arc<CoinSite>, name: &str) -> Result<Self, Trouble> {
        let mut session = site.bridges.db.session().await?;
        let feed = match session.feed(name).await? {
            Some(feed) => feed,
            None => session.open_feed(name, 0).await?,
        };
        site.bridges.committed(true);
        Ok(Self {
            ledger: site.chain.store(Database::Indexer).reader().await?,
            hub: match &site.bridges.hub {
                Some(hub) => Some(hub.place.connect().await?),
                None => None,
            },
            site: site.clone(),
            session,
            feed,
            is_behind: true,
            next_look: Instant::now() + IDLE_INTERVAL,
        })
    }

    /// While the ledger catches up this looks once a second, so that its sync is no slower.
    pub async fn advance(&mut self) -> Result<Progress, Trouble> {
        let (tip, best) = self
            .site
            .chain
            .report(|it| (it.ledger.tip, it.coin_node.map(|it| it.best)));
        let (is_level, is_due) = (
            tip.is_some() && tip == best,
            Instant::now() >= self.next_look,
        );
        let mut has_more = false;
        if is_due || (is_level && (self.is_behind || !self.is_at(tip))) {
            self.ledger.begin_snapshot().await?;
            let tip = self.ledger.tip().await?;
            has_more = self.read_settlements(tip).await?;
            if is_level && self.is_at(tip) {
                self.read_matches().await?;
                self.is_behind = false;
            }
            self.ledger.end_snapshot().await?;
            self.next_look = Instant::now()
                + if has_more {
                    Default::default()
                } else {
                    IDLE_INTERVAL
                };
        }
        Ok(Progress {
            next_height: self.feed.next_height,
            is_behind: self.is_behind,
            has_more,
        })
    }

    fn is_at(&self, tip: Option<BlockRef>) -> bool {
        tip.map(|tip| tip.hash.to_string()) == self.feed.last_hash
    }

    /// Says whether the ledger has further blocks.
    async fn read_settlements(&mut self, tip: Option<BlockRef>) -> Result<bool, Trouble> {
        let Some(tip) = tip.filter(|_| !self.is_at(tip)) else {
            return Ok(false);
        };
        let (site, ledger) = (&self.site, &Mutex::new(&mut self.ledger));
        let hash = |height| async move {
            let block = ledger.lock().await.blocks(height..=height).await?.pop();
            Ok::<_, Trouble>(block.map(|it| it.hash.to_string()))
        };
        if let Some(kept) = self.session.fork(&self.feed.name, hash).await? {
            self.feed = self.session.unwind(&self.feed, kept).await?;
            site.bridges.committed(self.is_behind);
        }
        if tip.height < self.feed.next_height {
            return Ok(false);
        }
        let (chain, heights) = (site.chain.plan.id, self.feed.next_height..=tip.height);
        let (found, last) = settlements(&mut self.ledger, chain, heights).await?;
        let mut findings =
            Scanner::new(&site.bridges.catalog, chain.coin.name(), &[]).scan(found, |_| now());
        // A source that the hub made known was detected then.
        let groups = Vec::from_iter(findings.legs.iter().map(|leg| leg.group));
        for known in legs_in(self.session.connection(), &groups).await? {
            let is_same = |leg: &&mut Leg| (leg.group, leg.side) == (known.group, known.side);
            findings
                .legs
                .iter_mut()
                .filter(is_same)
                .for_each(|leg| leg.seen_at = known.seen_at);
        }
        let batch = Batch {
            last: Some(last),
            final_below: site.final_below(tip.height),
            findings,
        };
        self.feed = self.session.extend(&self.feed, batch).await?;
        site.bridges.committed(self.is_behind);
        Ok(self.feed.next_height <= tip.height)
    }

    /// The hub may add, change or retract any match that is not settled, so these are read whole.
    async fn read_matches(&mut self) -> Result<(), Trouble> {
        let (Some(hub), chain) = (&mut self.hub, self.site.chain.plan.id) else {
            return Ok(());
        };
        let (name, bridges) = (chain.coin.name(), &self.site.bridges);
        let trades = open_trades(hub, self.ledger.connection(), chain, self.feed.time).await?;
        let legs = trades
            .iter()
            .map(|it| it.open_source(&bridges.catalog, name, now()));
        if self
            .session
            .replace(&format!("{name}:matches"), legs.collect())
            .await?
        {
            bridges.committed(self.is_behind);
        }
        Ok(())
    }
}
