//! Coins: their parameters, their block formats and their nodes.

mod id;

pub use id::{BlockRef, ChainId, Coin, Network};
