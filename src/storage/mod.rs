//! Tables, the changes that a block makes to them, and the SQL stores that keep them.
//!
//! `registry`, `catalogue`, `changes` and `live` are plain data, which the pure core uses too.

#[macro_use]
mod migrate;

pub mod backup;
pub mod bridge;
pub mod catalogue;
pub mod changes;
mod claim;
mod decoded;
mod epoch;
mod error;
mod foreign;
pub mod hub;
mod ids;
pub mod live;
mod mempool;
mod place;
mod pool;
mod reader;
pub mod registry;
mod selection;
pub mod sql;
mod steps;
mod store;
mod undo;
pub mod utxo;
mod verdicts;
mod writer;

pub use claim::Claim;
pub use epoch::Epoch;
pub use error::StoreError;
pub use foreign::Foreign;
pub use ids::LookupNames;
pub use mempool::MempoolWriter;
pub use place::{Engine, Place};
pub use pool::{ReadPool, View};
pub use reader::Reader;
pub use selection::{Ids, Selection};
pub use store::{Database, Store};
pub use undo::Restored;
pub use verdicts::Verdict;
pub use writer::{Committed, Unwound, Writer};
