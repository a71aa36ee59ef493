//! A coin chain's bridge-correlator. It reads the chain's blocks, if vaults are configured there, and
//! its ledger, each from a cursor of its own. So no other actor ever waits for it.

use std::convert::Infallible;
use std::sync::Arc;

use super::coin_blocks::VaultBlocks;
use super::coin_ledger::LedgerTrades;
use super::{Bridges, Trouble};
use crate::actors::Chain;
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::tree::{Host, Tree};
use crate::actors::worker::{Next, Worker};
use crate::chain::Coin;
use crate::limits::{FIRST_RETRY, POLL_INTERVAL};
use crate::messages::Mailbox;

pub struct CoinSite {
    pub bridges: Arc<Bridges>,
    pub chain: Arc<Chain>,
    feeds: [Option<String>; 2],
}

impl Host for CoinSite {
    fn tree(&self) -> &Arc<Tree> {
        self.chain.tree()
    }
}

impl CoinSite {
    /// `None` for a chain that has nothing to give.
    pub fn new(bridges: &Arc<Bridges>, chain: &Arc<Chain>) -> Option<Arc<Self>> {
        let feeds = bridges.plan.feeds_of(&chain.plan);
        feeds.iter().any(Option::is_some).then(|| {
            Arc::new(Self {
                bridges: bridges.clone(),
                chain: chain.clone(),
                feeds,
            })
        })
    }

    /// By the confirmations that XChain's hub asks of an offer.
    pub fn final_below(&self, tip: u64) -> u64 {
        let confirmations = match self.chain.plan.id.coin {
            Coin::Btc => 6,
            Coin::Ltc => 12,
            Coin::Doge => 60,
        };
        (tip + 2).saturating_sub(confirmations)
    }
}

/// Where a feed stands after a step.
#[derive(Clone, Copy, PartialEq)]
pub struct Progress {
    pub next_height: u64,
    pub is_behind: bool,
    pub has_more: bool,
}

pub struct CoinCorrelator {
    site: Arc<CoinSite>,
    blocks: Option<VaultBlocks>,
    ledger: Option<LedgerTrades>,
    reported: Option<(Option<u64>, bool)>,
}

impl Worker<CoinSite> for CoinCorrelator {
    const ROLE: Role = Role::BridgeCorrelator;
    type Request = Infallible;

    fn new(site: Arc<CoinSite>) -> Self {
        Self {
            site,
            blocks: None,
            ledger: None,
            reported: None,
        }
    }

    fn mailbox(site: &CoinSite) -> &Mailbox<Infallible> {
        &site.chain.correlator
    }

    /// Trouble with one feed must not hold up the other.
    async fn step(&mut self) -> Result<Next, Fault> {
        let (blocks, ledger) = (self.read_blocks().await, self.read_ledger().await);
        let feeds = Vec::from_iter(blocks?.into_iter().chain(ledger?));
        let next_height = feeds.iter().map(|it| it.next_height).min();
        let standing = (
            next_height.and_then(|it| it.checked_sub(1)),
            feeds.iter().any(|it| it.is_behind),
        );
        if self.reported.replace(standing) != Some(standing) {
            self.site
                .tree()
                .report_progress(Self::ROLE, standing.0, standing.1);
        }
        Ok(match standing {
            _ if feeds.iter().any(|it| it.has_more) => Next::Now,
            // Watching the ledger costs nothing, and the node is not at its tip until we are.
            (_, true) if self.blocks.is_none() => Next::After(FIRST_RETRY),
            _ => Next::After(POLL_INTERVAL),
        })
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl CoinCorrelator {
    async fn read_blocks(&mut self) -> Result<Option<Progress>, Trouble> {
        let mut blocks = match (self.blocks.take(), &self.site.feeds[0]) {
            (Some(blocks), _) => blocks,
            (None, Some(feed)) => VaultBlocks::open(&self.site, feed).await?,
            (None, None) => return Ok(None),
        };
        let progress = blocks.advance().await?;
        self.blocks = Some(blocks);
        Ok(Some(progress))
    }

    async fn read_ledger(&mut self) -> Result<Option<Progress>, Trouble> {
        let mut ledger = match (self.ledger.take(), &self.site.feeds[1]) {
            (Some(ledger), _) => ledger,
            (None, Some(feed)) => LedgerTrades::open(&self.site, feed).await?,
            (None, None) => return Ok(None),
        };
        let progress = ledger.advance().await?;
        self.ledger = Some(ledger);
        Ok(Some(progress))
    }
}
