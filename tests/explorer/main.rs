//! The read API and its WebSocket, as their clients see them. With the `conformance` feature, on
//! MariaDB too, and against the stock explorer's recordings.

#[path = "../serve/server.rs"]
pub mod server;
#[path = "../support/mod.rs"]
pub mod support;

mod client;
mod crawl;
mod events;
mod lists;
#[cfg(feature = "conformance")]
mod recorded;
mod resuming;
mod routes;
mod staking;
