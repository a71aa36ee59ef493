//! An independent validator node for the XChain token protocol.
//!
//! `docs/architecture.md` explains how the modules fit together.

pub mod chain;
pub mod decoder;
pub mod ledger;
pub mod protocol;
pub mod storage;
