//! Coins: their parameters, their block formats and their nodes.

pub mod address;
pub mod block;
pub mod dev;
mod feed;
mod id;
mod node;
pub mod params;

pub use feed::{BlockFeed, BlockStream, Fed};
pub use id::{BlockRef, ChainId, Coin, Network};
pub use node::{CoinNode, Credentials, NodeError, NodeTip};
pub use params::ChainParams;
