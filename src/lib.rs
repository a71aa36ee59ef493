//! An independent validator node for the XChain token protocol.
//!
//! `docs/architecture.md` explains how the modules fit together.

mod backoff;
pub mod chain;
pub mod decoder;
pub mod ledger;
pub mod limits;
pub mod probe;
pub mod protocol;
pub mod storage;
