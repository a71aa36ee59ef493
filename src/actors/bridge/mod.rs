//! The actors of the bridge-correlator, and what they share.
//!
//! A coin's tree has one correlator, which fetches for itself. An EVM chain's tree has a poller and a
//! reorg-handler beside it. The node has one matcher.

mod coin_blocks;
mod coin_correlator;
mod coin_ledger;
mod evm;
mod evm_correlator;
mod evm_poller;
mod evm_reorg_handler;
mod hub_quotes;
mod transfer_matcher;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use self::coin_correlator::{CoinCorrelator, CoinSite};
pub use self::evm::EvmPlan;
use self::evm::EvmSite;
use self::transfer_matcher::TransferMatcher;
use super::fault::Fault;
use super::health::Role;
use super::hub::Hub;
use super::supervisor::Child;
use super::tree::{Host, Tree};
use super::worker::hosted;
use super::{Chain, ChainPlan};
use crate::bridge::Catalog;
use crate::bridge::engines::xchain;
use crate::limits::bridge::{READ_CONNECTIONS, VOLUME_CONNECTIONS};
use crate::lock::Lock;
use crate::messages::Mailbox;
use crate::storage::bridge::BridgeDb;
use crate::storage::bridge::tables::ChangeRow;
use crate::storage::{Engine, Place, ReadPool, StoreError};

/// What to correlate. All of it is on one network, which is the catalog's.
#[derive(Clone)]
pub struct BridgePlan {
    pub catalog: Catalog,
    pub evm: Vec<EvmPlan>,
    /// Of coin chains, by name. The others start at their tip.
    pub start_heights: BTreeMap<String, u64>,
}

impl BridgePlan {
    /// XChain's own trades only, which cost no call to a coin node.
    pub fn new(network: &str) -> Self {
        Self {
            catalog: Catalog::shipped(network),
            evm: Vec::new(),
            start_heights: BTreeMap::new(),
        }
    }

    pub fn place(&self, engine: &Engine) -> Place {
        engine.bridge_place(&self.catalog.network)
    }

    /// The feeds of a coin chain: its blocks if it has vaults, and its ledger.
    fn feeds_of(&self, chain: &ChainPlan) -> [Option<String>; 2] {
        let name = chain.id.coin.name();
        let takes_part =
            chain.coin_node.is_some() && chain.id.network.name() == self.catalog.network;
        let has_vaults = self.catalog.vaults.iter().any(|vault| vault.chain == name);
        [
            (takes_part && has_vaults).then(|| name.to_owned()),
            (takes_part && chain.ledger).then(|| xchain::feed(name)),
        ]
    }
}

pub struct Bridges {
    pub catalog: Arc<Catalog>,
    pub pool: ReadPool,
    /// For totals, which take long and must not hold up other reads.
    pub slow_pool: ReadPool,
    plan: BridgePlan,
    db: BridgeDb,
    hub: Option<Arc<Hub>>,
    tree: Arc<Tree>,
    matcher: Mailbox<Infallible>,
    /// Counts the commits of correlators that are catching up.
    backlog: Mutex<u64>,
    changes: watch::Sender<Arc<[ChangeRow]>>,
}

impl Host for Bridges {
    fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }
}

impl Bridges {
    /// `tree` is the node's own.
    pub(super) fn new(
        plan: &BridgePlan,
        chains: &[ChainPlan],
        engine: &Engine,
        hub: Option<Arc<Hub>>,
        tree: &Arc<Tree>,
    ) -> Arc<Self> {
        let (mut catalog, place) = (plan.catalog.clone(), plan.place(engine));
        let coins = chains.iter().flat_map(|chain| plan.feeds_of(chain));
        catalog.followed.extend(coins.flatten());
        for evm in &plan.evm {
            catalog.followed.insert(evm.chain.clone());
            // Its payouts leave no log.
            catalog
                .chain_mut(&evm.chain)
                .gaszip
                .take_if(|_| !evm.whole_blocks);
        }
        Arc::new(Self {
            catalog: Arc::new(catalog),
            pool: ReadPool::new(place.clone(), READ_CONNECTIONS),
            slow_pool: ReadPool::new(place.clone(), VOLUME_CONNECTIONS),
            plan: plan.clone(),
            db: BridgeDb::new(place),
            hub,
            tree: tree.clone(),
            matcher: Mailbox::new(Role::TransferMatcher.name()),
            backlog: Mutex::default(),
            changes: watch::Sender::default(),
        })
    }

    /// The changes of the matcher's last commit. Whoever has missed some reads them from the database.
    pub fn changes(&self) -> watch::Receiver<Arc<[ChangeRow]>> {
        self.changes.subscribe()
    }

    pub(super) fn matcher(self: &Arc<Self>) -> Arc<dyn Child> {
        hosted::<TransferMatcher, _>(self)
    }

    pub(super) fn correlator(self: &Arc<Self>, chain: &Arc<Chain>) -> Option<Arc<dyn Child>> {
        CoinSite::new(self, chain).map(|site| hosted::<CoinCorrelator, _>(&site))
    }

    /// Each EVM chain's tree, and that tree as a child of the root.
    pub(super) fn evm_trees(self: &Arc<Self>) -> impl Iterator<Item = (Arc<Tree>, Arc<dyn Child>)> {
        let sites = self.plan.evm.iter().map(|plan| EvmSite::new(self, plan));
        sites.map(|site| (site.tree().clone(), site.tree().with_actors(site.actors())))
    }

    /// Tells the matcher of a commit. What a correlator brings while it is catching up must be
    /// matched before the node is at its tip; a later block does not make the node unready.
    fn committed(&self, is_catching_up: bool) {
        if is_catching_up {
            let mut backlog = self.backlog.locked();
            *backlog += 1;
            self.tree.report_progress(Role::TransferMatcher, None, true);
        }
        self.matcher.wake();
    }
}

/// A fault of the Bridge DB or of what feeds it.
struct Trouble(Fault);

impl From<StoreError> for Trouble {
    fn from(error: StoreError) -> Self {
        Self(match error {
            StoreError::Damaged(_) => Fault::Halt(format!(
                "{error}. Delete the Bridge DB to read the chains again"
            )),
            other => other.into(),
        })
    }
}

macro_rules! waited_for {
    ($($error:ty),+) => {$(
        impl From<$error> for Trouble {
            fn from(error: $error) -> Self {
                Self(Fault::Wait(error.to_string()))
            }
        }
    )+};
}

waited_for!(
    crate::chain::evm::EvmError,
    crate::chain::NodeError,
    crate::messages::Gone
);

impl From<Trouble> for Fault {
    fn from(Trouble(fault): Trouble) -> Self {
        fault
    }
}

fn now() -> u64 {
    jiff::Timestamp::now().as_second().unsigned_abs()
}

fn behind_us(upstream: impl std::fmt::Display, next_height: u64) -> Trouble {
    let ours = next_height.saturating_sub(1);
    Trouble(Fault::Wait(format!(
        "the {upstream} is behind our block {ours}"
    )))
}
