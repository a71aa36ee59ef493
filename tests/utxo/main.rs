//! The UTXO tracker and the mempool, against a model and, with the feature, a real litecoind.

#[path = "../support/mod.rs"]
pub mod support;

mod crashes;
mod economy;
mod following;
#[cfg(feature = "conformance")]
mod litecoind;
mod mempool;
mod routes;
mod stage;
mod store;
