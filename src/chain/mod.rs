//! Coins: their parameters, their block formats and their nodes.

pub mod address;
pub mod block;
pub mod dev;
pub mod evm;
mod feed;
mod fork;
mod id;
mod node;
pub mod params;
pub mod payments;

pub use feed::{BatchStream, BlockFeed, BlockStream, Fed, decode_mempool};
pub use fork::ForkSearch;
pub use id::{BlockRef, ChainId, Coin, Network};
pub use node::{CoinNode, Credentials, NodeError, NodeTip};
pub use params::ChainParams;
