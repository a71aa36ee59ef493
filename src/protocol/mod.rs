//! Rules of text that the decoder and the ledger share.
//!
//! The protocol is defined by a JavaScript program on MariaDB, so the way those two read numbers
//! and compare strings is consensus.

mod amount;
pub mod collation;
pub mod js;
pub mod names;
pub mod signing;

pub use amount::Amount;
