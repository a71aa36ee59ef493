//! The supervision tree: a root, one supervisor per chain, and that chain's actors.

mod action_validator;
mod block_poller;
mod bridge;
mod chain;
mod fault;
mod follower;
pub mod health;
mod ledger_writer;
mod mempool_watcher;
mod node;
mod reorg_handler;
mod replica_writer;
pub(crate) mod supervisor;
mod sync_peer;
mod tree;
mod utxo_tracker;
mod worker;

pub use bridge::{BridgePlan, Bridges, EvmPlan};
pub use chain::{Chain, ChainPlan, UtxoPlan};
pub use node::Node;
pub use tree::Tree;
