//! The hub's protocol on both sides, and the hub's rows as input to the ledger.
//!
//! `role` answers as a hub, `mirror` copies another's rows, `ledger` gives them to the rules and
//! tells when they changed under a block, and `outbox` reports a chain's prices.

mod client;
pub mod discovery;
pub mod ledger;
mod link;
pub mod mirror;
pub mod outbox;
mod plan;
pub mod role;
pub mod stakes;
pub mod wire;

pub use client::HubClient;
pub use link::{HubLink, Interruption};
pub use plan::{HubPlan, Keys, Origin};
