//! The health table: what each actor is doing and how far each chain has got.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use dashmap::DashMap;
use serde::Serialize;
use tokio::sync::watch;

use crate::chain::{BlockRef, ChainId, Network, NodeTip};
use crate::limits::operator::REMEMBERED_REORGS;
use crate::storage::Database;
use crate::sync::follow::Standing;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TreeName {
    /// The actors that serve every chain.
    Node,
    Coin(ChainId),
    Evm {
        chain: String,
        network: String,
    },
}

impl TreeName {
    /// The chain and the network, as the admin routes show them.
    pub fn parts(&self) -> [&str; 2] {
        match self {
            Self::Node => ["node", "all"],
            Self::Coin(id) => [id.coin.tick(), id.network.name()],
            Self::Evm { chain, network } => [chain, network],
        }
    }
}

impl fmt::Display for TreeName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.parts().join("/"))
    }
}

/// In the order in which a tree's actors start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Hub,
    ChainFinder,
    LedgerWriter,
    ActionValidator,
    ReorgHandler,
    BlockPoller,
    PriceSubscriber,
    SyncPeer,
    UtxoTracker,
    MempoolWatcher,
    BridgeCorrelator,
    TransferMatcher,
}

impl Role {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Hub => "hub",
            Self::ChainFinder => "chain-finder",
            Self::PriceSubscriber => "price-subscriber",
            Self::LedgerWriter => "ledger-writer",
            Self::ActionValidator => "action-validator",
            Self::ReorgHandler => "reorg-handler",
            Self::BlockPoller => "block-poller",
            Self::SyncPeer => "sync-peer",
            Self::UtxoTracker => "utxo-tracker",
            Self::MempoolWatcher => "mempool-watcher",
            Self::BridgeCorrelator => "bridge-correlator",
            Self::TransferMatcher => "transfer-matcher",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Starting,
    Running,
    Waiting(String),
    Halted(String),
    /// Dead, and about to be started again.
    Restarting,
}

impl State {
    pub const NAMES: [&str; 5] = ["starting", "running", "waiting", "halted", "restarting"];

    pub fn name(&self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Running => "running",
            Self::Waiting(_) => "waiting",
            Self::Halted(_) => "halted",
            Self::Restarting => "restarting",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Waiting(reason) | Self::Halted(reason) => Some(reason),
            Self::Starting | Self::Running | Self::Restarting => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct ActorHealth {
    pub state: State,
    pub restarts: u64,
    /// The times that it began to wait, or halted.
    pub faults: u64,
    pub last_error: Option<String>,
    /// A Unix time.
    pub last_error_at: Option<i64>,
    /// Of an actor with a cursor of its own.
    pub height: Option<u64>,
    pub is_behind: bool,
}

impl ActorHealth {
    pub(super) fn note_error(&mut self, error: &str) {
        self.last_error = Some(error.to_owned());
        self.last_error_at = Some(jiff::Timestamp::now().as_second());
    }
}

pub type Actors = BTreeMap<Role, ActorHealth>;

/// A tree of any kind, as it stood at one moment.
pub struct TreeHealth {
    pub name: TreeName,
    pub actors: Actors,
    pub not_ready: Option<String>,
}

/// What the worst off of the actors is doing, unless all are running.
fn trouble(actors: &Actors) -> Option<String> {
    let troubled = actors.iter().filter(|(_, it)| it.state != State::Running);
    let (role, ActorHealth { state, .. }) = troubled.max_by_key(|(role, actor)| {
        (
            matches!(actor.state, State::Halted(_)),
            actor.state.reason().is_some(),
            !matches!(role, Role::UtxoTracker | Role::MempoolWatcher),
        )
    })?;
    let reason = state.reason().map(|reason| format!(": {reason}"));
    Some(format!(
        "{} is {}{}",
        role.name(),
        state.name(),
        reason.unwrap_or_default()
    ))
}

fn straggler(actors: &Actors) -> Option<String> {
    let (role, _) = actors.iter().find(|(_, actor)| actor.is_behind)?;
    Some(format!("{} is catching up", role.name()))
}

fn halt(actors: &Actors) -> Option<(Role, &str)> {
    actors.iter().find_map(|(role, actor)| match &actor.state {
        State::Halted(reason) => Some((*role, reason.as_str())),
        _ => None,
    })
}

#[derive(Clone, Debug, Default)]
pub struct ChainHealth {
    pub actors: Actors,
    pub coin_node: Option<NodeTip>,
    pub is_follower: bool,
    /// Of a chain whose databases another program writes.
    pub served: Option<&'static [Database]>,
    pub decoder: StoreHealth,
    pub ledger: StoreHealth,
    pub utxo: Option<StoreHealth>,
    /// After the last whole pass.
    pub mempool_transactions: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct StoreHealth {
    /// A follower's.
    pub standing: Standing,
    pub tip: Option<BlockRef>,
    pub blocks_committed: u64,
    pub reorgs: u64,
    pub blocks_unwound: u64,
    /// The latest first.
    pub recent_reorgs: Vec<Reorg>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Reorg {
    pub time: i64,
    pub first_block: u64,
    pub depth: u64,
}

impl StoreHealth {
    pub(super) fn note_reorg(&mut self, first_block: u64, depth: u64) {
        self.reorgs += 1;
        self.blocks_unwound += depth;
        self.recent_reorgs.truncate(REMEMBERED_REORGS - 1);
        let time = jiff::Timestamp::now().as_second();
        self.recent_reorgs.insert(
            0,
            Reorg {
                time,
                first_block,
                depth,
            },
        );
    }
}

impl ChainHealth {
    pub fn store(&self, database: Database) -> &StoreHealth {
        match database {
            Database::Decoder => &self.decoder,
            Database::Indexer => &self.ledger,
        }
    }

    pub(super) fn store_mut(&mut self, database: Database) -> &mut StoreHealth {
        match database {
            Database::Decoder => &mut self.decoder,
            Database::Indexer => &mut self.ledger,
        }
    }

    /// The chain's databases, upstream first.
    pub fn databases(&self) -> &'static [Database] {
        if let Some(served) = self.served {
            return served;
        } else if self.decoder.standing.is_unserved {
            return &[Database::Indexer];
        }
        Database::of_chain(self.actors.contains_key(&Role::LedgerWriter))
    }

    /// The height of the store that an actor works for.
    pub fn height_of(&self, role: Role) -> Option<u64> {
        match role {
            Role::LedgerWriter | Role::ActionValidator | Role::PriceSubscriber => {
                self.ledger.tip.map(|tip| tip.height)
            }
            Role::ReorgHandler | Role::BlockPoller => self.decoder.tip.map(|tip| tip.height),
            Role::SyncPeer => self.height(),
            Role::MempoolWatcher => self.coin_node.map(|tip| tip.best.height),
            _ => self.actors.get(&role)?.height,
        }
    }

    /// The height that every store has reached.
    pub fn height(&self) -> Option<u64> {
        let tips = self
            .databases()
            .iter()
            .map(|database| self.store(*database).tip);
        tips.map(|tip| tip.map(|tip| tip.height)).min().flatten()
    }

    /// The height that the chain is making for.
    pub fn target(&self) -> Option<u64> {
        let coin_node = self.coin_node.map(|tip| tip.headers.max(tip.best.height));
        let sources = [&self.ledger, &self.decoder].map(|store| store.standing.source_height);
        (coin_node.or(sources[0]).or(sources[1])).or(self.decoder.tip.map(|tip| tip.height))
    }

    pub fn lag(&self) -> Option<u64> {
        Some(self.target()?.saturating_sub(self.height().unwrap_or(0)))
    }

    pub fn halt(&self) -> Option<(Role, &str)> {
        halt(&self.actors)
    }

    /// Why the chain is not at its tip; `None` if it is.
    pub fn not_ready(&self, network: Network) -> Option<String> {
        if let Some(trouble) = trouble(&self.actors) {
            return Some(trouble);
        }
        let best = self.coin_node.map(|tip| tip.best).or(self.decoder.tip);
        let is_behind = |store: &StoreHealth| match self.is_follower {
            true => !store.standing.is_level,
            false => store.tip != best && self.served.is_none(),
        };
        if self.databases().iter().any(|it| is_behind(self.store(*it))) {
            return Some("catching up".into());
        }
        let correlator = self.actors.get(&Role::BridgeCorrelator);
        if correlator.is_some_and(|it| it.height < self.ledger.tip.map(|tip| tip.height)) {
            return Some(format!("{} is catching up", Role::BridgeCorrelator.name()));
        }
        if self.utxo.as_ref().is_some_and(is_behind) {
            return Some(format!("{} is catching up", Role::UtxoTracker.name()));
        }
        let syncing = self.coin_node.is_some_and(|tip| {
            tip.headers > tip.best.height || (tip.initial_download && network != Network::Regtest)
        });
        (syncing.then(|| "the coin node is still downloading blocks".into()))
            .or_else(|| straggler(&self.actors))
    }
}

/// Shared by every actor of the node and by whatever reports on them.
#[derive(Clone, Default)]
pub struct Health {
    chains: Arc<DashMap<ChainId, ChainHealth>>,
    /// The trees that are not a coin's.
    others: Arc<DashMap<TreeName, Actors>>,
    changes: watch::Sender<()>,
}

impl Health {
    pub(super) fn update<T>(
        &self,
        chain: ChainId,
        change: impl FnOnce(&mut ChainHealth) -> T,
    ) -> T {
        let result = change(&mut self.chains.entry(chain).or_default());
        self.changes.send_replace(());
        result
    }

    /// Wakes nobody.
    pub(super) fn read<T>(&self, chain: ChainId, look: impl FnOnce(&ChainHealth) -> T) -> T {
        look(&self.chains.entry(chain).or_default().downgrade())
    }

    pub(super) fn update_actors<T>(
        &self,
        tree: &TreeName,
        change: impl FnOnce(&mut Actors) -> T,
    ) -> T {
        if let TreeName::Coin(chain) = tree {
            return self.update(*chain, |health| change(&mut health.actors));
        }
        let result = change(&mut self.others.entry(tree.clone()).or_default());
        self.changes.send_replace(());
        result
    }

    /// The coins' trees, then the others.
    pub fn trees(&self) -> Vec<TreeHealth> {
        let coins = self.chains().into_iter().map(|(id, chain)| {
            let mut actors = chain.actors.clone();
            for (role, actor) in &mut actors {
                actor.height = chain.height_of(*role);
            }
            TreeHealth {
                name: TreeName::Coin(id),
                actors,
                not_ready: chain.not_ready(id.network),
            }
        });
        let others = self.others.iter().map(|entry| TreeHealth {
            name: entry.key().clone(),
            actors: entry.value().clone(),
            not_ready: trouble(entry.value()).or_else(|| straggler(entry.value())),
        });
        let mut others: Vec<_> = others.collect();
        others.sort_by(|a, b| a.name.cmp(&b.name));
        coins.chain(others).collect()
    }

    pub fn chains(&self) -> Vec<(ChainId, ChainHealth)> {
        let entries = self.chains.iter();
        let mut chains: Vec<_> = entries
            .map(|entry| (*entry.key(), entry.value().clone()))
            .collect();
        chains.sort_by_key(|(chain, _)| *chain);
        chains
    }

    /// Waits until `outcome` has one for the state of the chains.
    pub async fn until<T>(
        &self,
        mut outcome: impl FnMut(&[(ChainId, ChainHealth)]) -> Option<T>,
    ) -> T {
        let mut changes = self.changes.subscribe();
        loop {
            if let Some(outcome) = outcome(&self.chains()) {
                return outcome;
            }
            changes.changed().await.expect("the sender lives in `self`");
        }
    }

    /// Waits until every tree is at its tip, or one has halted.
    pub async fn at_tip(&self) -> Result<(), Halted> {
        self.until(|_| {
            let trees = self.trees();
            let is_ready = trees.iter().all(|tree| tree.not_ready.is_none());
            let halted = trees.iter().find_map(|it| Halted::of(&it.name, &it.actors));
            halted.map(Err).or(is_ready.then_some(Ok(())))
        })
        .await
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{chain} halted in its {actor}: {reason}")]
pub struct Halted {
    pub chain: TreeName,
    pub actor: &'static str,
    pub reason: String,
}

impl Halted {
    pub fn first_of(chains: &[(ChainId, ChainHealth)]) -> Option<Self> {
        (chains.iter()).find_map(|(id, health)| Self::of(&TreeName::Coin(*id), &health.actors))
    }

    fn of(tree: &TreeName, actors: &Actors) -> Option<Self> {
        halt(actors).map(|(role, reason)| Self {
            chain: tree.clone(),
            actor: role.name(),
            reason: reason.to_owned(),
        })
    }
}
