//! An independent validator node for the XChain token protocol.
//!
//! `docs/architecture.md` explains how the modules fit together.

pub mod actors;
pub mod api;
mod backoff;
pub mod bridge;
pub mod chain;
pub mod cli;
pub mod commitment;
pub mod config;
pub mod decoder;
pub mod explorer;
mod files;
pub mod hub;
mod inspection;
pub mod ledger;
pub mod limits;
mod lock;
mod messages;
pub mod probe;
pub mod protocol;
pub mod simulation;
pub mod storage;
pub mod sync;
mod task;
mod tls;
pub mod utxo;
