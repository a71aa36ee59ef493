//! From coin blocks to ACTION strings. No I/O happens here.
//!
//! A block takes two steps. [`ScannedBlock`] finds the actions and names the earlier transactions
//! that it needs; it has no state, so it can run ahead. [`Decoder`] then turns it into rows.

pub mod action;
mod addresses;
pub mod carrier;
pub mod commands;
mod dispensers;
mod effects;
mod mempool;
mod output;
mod rows;
mod scan;
mod script;
mod state;

pub use mempool::{MempoolAction, MempoolNews, Unconfirmed};
pub use output::{DecodedBlock, DecodedOutput, DecodedTransaction};
pub use scan::ScannedBlock;
pub use state::Decoder;

#[cfg(test)]
mod tests;
