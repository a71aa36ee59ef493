//! The coin's unspent outputs: what blocks and the mempool do to them, and what an address holds.
//! No I/O happens here.

mod batch;
mod holdings;
mod output;
mod pending;
mod progress;
mod query;

pub use batch::{Batch, BatchBuilder, Undo};
pub use holdings::{AddressInfo, Balances, Coins, Counts, Held, Holdings};
pub use output::{OutputId, Position, ScriptId, Totals, Unspent};
pub use pending::Pending;
pub use progress::{Freshness, Progress};
pub use query::{Address, Page, QueryError};
