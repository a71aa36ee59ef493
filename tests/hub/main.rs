//! The hub role, mirrors, and ledgers that read and publish prices.

#[path = "../support/mod.rs"]
pub mod support;

mod answers;
mod convergence;
mod discovery;
mod local;
mod mirror;
mod outbox;
#[cfg(feature = "conformance")]
mod recorded;
mod role;
mod stage;
