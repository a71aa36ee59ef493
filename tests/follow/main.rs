//! Followers and witnesses, against real nodes and against sources that misbehave.

#[path = "../support/mod.rs"]
pub mod support;

mod copying;
mod crashes;
mod fake;
mod lies;
mod quorum;
#[cfg(feature = "conformance")]
mod recorded;
mod stage;
mod staking;
#[cfg(feature = "conformance")]
mod vectors;
mod witnesses;
