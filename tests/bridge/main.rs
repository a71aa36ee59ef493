//! The bridge-correlator. With the `conformance` feature, also on MariaDB, on recorded transactions,
//! and against anvil and litecoind.

#[path = "../support/mod.rs"]
pub mod support;

#[cfg(feature = "conformance")]
mod anvil;
#[cfg(feature = "conformance")]
mod cases;
mod coins;
mod desk;
mod engines;
mod layerzero;
mod live;
mod order;
mod replay;
mod routes;
mod stage;
mod trades;
mod vaults;
mod wormhole;
