//! The explorer's view of one ledger: its queries and its events.
//!
//! Rows come from the Indexer DB. Which rows, and how many, comes from indexes in memory that are
//! derived from it, so the ledger's writer does no work for them. `docs/api.md` has the routes.

pub mod catalogue;
mod cells;
pub mod events;
pub mod fields;
mod index;
mod lineage;
pub mod paging;
pub mod queries;
mod reading;

use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;

use self::events::Audience;
use self::index::Indexes;
use self::lineage::Lineage;
pub use self::lineage::Point;
pub use self::reading::Reading;
use self::reading::Sighting;
use crate::actors::{Chain, Node};
use crate::chain::{ChainId, Network};
use crate::limits::LONGEST_RETRY;
use crate::storage::StoreError;

pub type Object = serde_json::Map<String, serde_json::Value>;
pub type Outcome<T> = Result<T, Failure>;

pub struct Explorer {
    pub audience: Audience,
    node: Arc<Node>,
    chain: Arc<Chain>,
    indexes: Indexes,
    lineage: Lineage,
    latest: Mutex<Option<Sighting>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The read begins again.
    #[error("a commit overtook the read")]
    Overtaken,
    #[error("The requested resource was not found.")]
    NotFound,
    /// With the error's code.
    #[error("{1}")]
    Invalid(&'static str, &'static str),
    #[error("The chain has no state commitment at this height.")]
    Uncommitted,
    #[error(
        "Indexed data for this coin is stale beyond its maximum tip age; refusing to serve it as current."
    )]
    Stale,
    #[error("The block is not on this chain, and where its branch left it is not known.")]
    UnknownBranch,
}

impl Explorer {
    pub fn new(node: Arc<Node>, chain: Arc<Chain>) -> Arc<Self> {
        Arc::new(Self {
            audience: Audience::default(),
            indexes: Indexes::new(chain.plan.id),
            lineage: Lineage::new(chain.plan.is_follower()),
            latest: Mutex::default(),
            node,
            chain,
        })
    }

    pub fn id(&self) -> ChainId {
        self.chain.plan.id
    }

    /// Publishes events, and keeps the indexes ready, until the node stops.
    pub async fn run(self: Arc<Self>) {
        let working = async {
            // All that they know is in the database, so after a panic they only start again.
            loop {
                let both = async { tokio::join!(self.publish(), self.keep_indexes()) };
                AssertUnwindSafe(both).catch_unwind().await.ok();
                tokio::time::sleep(LONGEST_RETRY).await;
            }
        };
        tokio::select! {
            () = working => {}
            () = self.stopping() => {}
        }
    }

    pub async fn stopping(&self) {
        let mut pulse = self.service().feed.pulse().subscribe();
        pulse.wait_for(|pulse| pulse.is_stopping).await.ok();
    }
}

/// How a path names a chain, such as `RBTC`.
pub fn coin_code(chain: ChainId) -> String {
    let prefix = match chain.network {
        Network::Mainnet => "",
        Network::Testnet => "T",
        Network::Regtest => "R",
    };
    format!("{prefix}{}", chain.coin)
}

fn unix_seconds() -> u64 {
    jiff::Timestamp::now().as_second().max(0) as u64
}

fn object(value: serde_json::Value) -> Object {
    match value {
        serde_json::Value::Object(object) => object,
        _ => Object::new(),
    }
}
