//! The health table: what each actor is doing and how far each chain has got.

mod actors;
mod chain;

use std::sync::Arc;

use dashmap::DashMap;
use tokio::sync::watch;

pub use self::actors::{ActorHealth, Actors, Role, State, TreeHealth, TreeName};
use self::actors::{halt, straggler, trouble};
pub use self::chain::{ChainHealth, Reorg, StoreHealth};
use crate::chain::ChainId;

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
