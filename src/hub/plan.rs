//! Where a node's hub rows come from, and whom it serves them to.

use std::net::SocketAddr;

use sqlx::mysql::MySqlConnectOptions;

use super::HubClient;
use crate::chain::Network;
use crate::protocol::signing::ValidatorSet;
use crate::sync::client::Source;

/// Not `Debug`: it holds keys.
#[derive(Clone, Default)]
pub struct HubPlan {
    pub origin: Origin,
    /// That of the chains that the node validates.
    pub network: Option<Network>,
    pub listen: Option<(SocketAddr, Keys)>,
    /// Who signs the built-in hub's rounds, in place of those who stake on BTC.
    pub price_validators: Option<ValidatorSet>,
    /// In place of the protocol's margins at the barriers.
    pub grace_seconds: Option<u64>,
    pub discovers: bool,
    /// If there are any, discovered chains are followed from them.
    pub sources: Vec<Source>,
    /// Sync servers that have the BTC ledger, for a node that does not.
    pub stake_sources: Vec<Source>,
    /// An outside hub is neither read nor told anything: the rows that are stored must do.
    pub is_offline: bool,
}

#[derive(Clone, Default)]
pub enum Origin {
    #[default]
    BuiltIn,
    Mirror(HubClient),
    /// The hub's own database. Without a client nothing is pushed or discovered.
    Direct(Box<MySqlConnectOptions>, Option<HubClient>),
}

#[derive(Clone, Default)]
pub struct Keys {
    pub api: Option<String>,
    /// If set, retractions need it instead.
    pub reorg: Option<String>,
}

impl HubPlan {
    pub fn is_built_in(&self) -> bool {
        matches!(self.origin, Origin::BuiltIn)
    }

    pub fn client(&self) -> Option<&HubClient> {
        match &self.origin {
            Origin::BuiltIn => None,
            Origin::Mirror(client) => Some(client),
            Origin::Direct(_, client) => client.as_ref(),
        }
    }
}

impl Keys {
    pub fn for_method(&self, method: &str) -> Option<&str> {
        let own = self.reorg.as_deref().filter(|_| method.ends_with("reorg"));
        own.or(self.api.as_deref())
    }
}

/// Without a password or a key.
impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::BuiltIn => f.write_str("the built-in hub"),
            Self::Mirror(client) => write!(f, "the hub at {client}"),
            Self::Direct(server, _) => write!(
                f,
                "the hub's database {} on {}:{}",
                server.get_database().unwrap_or_default(),
                server.get_host(),
                server.get_port()
            ),
        }
    }
}
