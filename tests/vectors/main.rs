//! Holds the coin layer and the decoder against real blocks and the reference's own output.

mod blocks;
mod carriers;
mod chains;
mod commitment;
#[path = "../support/data.rs"]
mod data;
mod hashes;
mod ledger;
mod tables;
