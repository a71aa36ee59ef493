//! Cross-chain transfers, with no I/O and no clock.
//!
//! Engines turn a chain's transactions into legs. Each leg belongs to a group, and a group's
//! transfers depend only on the legs that it holds, so never on the order in which they came.

pub mod catalog;
pub mod engines;
pub mod leg;
pub mod matching;
pub mod prices;
pub mod recording;
pub mod scan;
pub mod search;
pub mod transaction;
pub mod transfer;
pub mod vaults;

pub use catalog::Catalog;
pub use leg::{Group, Leg, Side};
pub use scan::{Findings, Scanner};
pub use transaction::Transaction;
pub use transfer::{Status, Transfer};
