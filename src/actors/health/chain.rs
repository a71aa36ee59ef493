//! How far a coin's chain has got, and whether it is at its tip.

use serde::Serialize;

use super::actors::{Actors, Role, halt, straggler, trouble};
use crate::chain::{BlockRef, Network, NodeTip};
use crate::limits::operator::REMEMBERED_REORGS;
use crate::storage::Database;
use crate::sync::follow::Standing;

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
    pub(in crate::actors) fn note_reorg(&mut self, first_block: u64, depth: u64) {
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

    pub(in crate::actors) fn store_mut(&mut self, database: Database) -> &mut StoreHealth {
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
