//! Coins: their parameters, their block formats and their nodes.

pub mod address;
mod id;
pub mod params;

pub use id::{BlockRef, ChainId, Coin, Network};
pub use params::ChainParams;
