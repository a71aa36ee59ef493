//! From coin blocks to ACTION strings. No I/O happens here.

mod output;

pub use output::{DecodedBlock, DecodedOutput, DecodedTransaction};
