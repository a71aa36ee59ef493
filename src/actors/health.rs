//! The health table: what each actor is doing and how far each chain has got.

use std::sync::Arc;

use dashmap::DashMap;
use tokio::sync::watch;

use crate::chain::{BlockRef, ChainId, Network, NodeTip};
use crate::storage::Database;
use crate::sync::follow::Standing;

/// In the order in which a chain's actors start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    LedgerWriter,
    ActionValidator,
    ReorgHandler,
    BlockPoller,
    SyncPeer,
}

impl Role {
    pub const fn name(self) -> &'static str {
        match self {
            Self::LedgerWriter => "ledger-writer",
            Self::ActionValidator => "action-validator",
            Self::ReorgHandler => "reorg-handler",
            Self::BlockPoller => "block-poller",
            Self::SyncPeer => "sync-peer",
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
    pub last_error: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ChainHealth {
    pub actors: std::collections::BTreeMap<Role, ActorHealth>,
    pub coin_node: Option<NodeTip>,
    pub is_follower: bool,
    pub decoder: StoreHealth,
    pub ledger: StoreHealth,
}

#[derive(Clone, Debug, Default)]
pub struct StoreHealth {
    /// A follower's.
    pub standing: Standing,
    pub tip: Option<BlockRef>,
    pub blocks_committed: u64,
    pub reorgs: u64,
    pub blocks_unwound: u64,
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
        if self.decoder.standing.is_unserved {
            return &[Database::Indexer];
        }
        Database::of_chain(self.actors.contains_key(&Role::LedgerWriter))
    }

    /// The height of the store that an actor works for.
    pub fn height_of(&self, role: Role) -> Option<u64> {
        let store = match role {
            Role::LedgerWriter | Role::ActionValidator => &self.ledger,
            Role::ReorgHandler | Role::BlockPoller => &self.decoder,
            Role::SyncPeer => return self.height(),
        };
        store.tip.map(|tip| tip.height)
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
        self.actors
            .iter()
            .find_map(|(role, actor)| match &actor.state {
                State::Halted(reason) => Some((*role, reason.as_str())),
                _ => None,
            })
    }

    /// Why the chain is not at its tip; `None` if it is.
    pub fn not_ready(&self, network: Network) -> Option<String> {
        let troubled = self
            .actors
            .iter()
            .filter(|(_, actor)| actor.state != State::Running);
        let worst = troubled.max_by_key(|(_, actor)| {
            (
                matches!(actor.state, State::Halted(_)),
                actor.state.reason().is_some(),
            )
        });
        if let Some((role, ActorHealth { state, .. })) = worst {
            let reason = state.reason().map(|reason| format!(": {reason}"));
            return Some(format!(
                "{} is {}{}",
                role.name(),
                state.name(),
                reason.unwrap_or_default()
            ));
        }
        let best = self.coin_node.map(|tip| tip.best).or(self.decoder.tip);
        let is_behind = |store: &StoreHealth| match self.is_follower {
            true => !store.standing.is_level,
            false => store.tip != best,
        };
        if self.databases().iter().any(|it| is_behind(self.store(*it))) {
            return Some("catching up".into());
        }
        let syncing = self.coin_node.is_some_and(|tip| {
            tip.headers > tip.best.height || (tip.initial_download && network != Network::Regtest)
        });
        syncing.then(|| "the coin node is still downloading blocks".into())
    }
}

/// Shared by every actor of the node and by whatever reports on them.
#[derive(Clone, Default)]
pub struct Health {
    chains: Arc<DashMap<ChainId, ChainHealth>>,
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

    /// Waits until every chain is at its tip, or one has halted.
    pub async fn at_tip(&self) -> Result<(), Halted> {
        self.until(|chains| {
            let ready =
                |(id, chain): &(ChainId, ChainHealth)| chain.not_ready(id.network).is_none();
            Halted::first_of(chains)
                .map(Err)
                .or(chains.iter().all(ready).then_some(Ok(())))
        })
        .await
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{chain} halted in its {actor}: {reason}")]
pub struct Halted {
    pub chain: ChainId,
    pub actor: &'static str,
    pub reason: String,
}

impl Halted {
    pub fn first_of(chains: &[(ChainId, ChainHealth)]) -> Option<Self> {
        chains.iter().find_map(|(chain, health)| {
            let (role, reason) = health.halt()?;
            Some(Self {
                chain: *chain,
                actor: role.name(),
                reason: reason.to_owned(),
            })
        })
    }
}
