//! The trees, their actors, and what each is doing.

use std::collections::BTreeMap;
use std::fmt;

use crate::chain::ChainId;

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
    pub(in crate::actors) fn note_error(&mut self, error: &str) {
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
pub(super) fn trouble(actors: &Actors) -> Option<String> {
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

pub(super) fn straggler(actors: &Actors) -> Option<String> {
    let (role, _) = actors.iter().find(|(_, actor)| actor.is_behind)?;
    Some(format!("{} is catching up", role.name()))
}

pub(super) fn halt(actors: &Actors) -> Option<(Role, &str)> {
    actors.iter().find_map(|(role, actor)| match &actor.state {
        State::Halted(reason) => Some((*role, reason.as_str())),
        _ => None,
    })
}
