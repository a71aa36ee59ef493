//! The supervision tree: a root, one supervisor per chain, and that chain's actors.

mod action_validator;
mod block_poller;
mod bridge;
mod chain;
mod chain_finder;
mod database_watcher;
mod fault;
mod follower;
pub mod health;
mod hub;
mod ledger_writer;
mod mempool_watcher;
mod node;
mod price_gate;
mod price_subscriber;
mod reorg_handler;
mod replica_writer;
pub(crate) mod supervisor;
mod supply;
mod sync_peer;
mod tree;
mod utxo_tracker;
mod worker;

pub use bridge::{BridgePlan, Bridges, EvmPlan};
pub use chain::{Chain, ChainPlan, UtxoPlan};
pub use hub::{Broadcast, Hub};
pub use node::Node;
pub use price_gate::AWAITING_HUB;
pub use tree::Tree;
