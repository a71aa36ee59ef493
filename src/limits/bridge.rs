//! The bounds of the bridge-correlator. `docs/bridges.md` lists those that users meet.

use std::time::Duration;

use super::MIB;

pub const EVENTS_FILE_BYTES: u64 = 1_024 * MIB as u64;
pub const VAULTS_FILE_BYTES: u64 = 16 * MIB as u64;
/// The name of a chain, a protocol or a priced asset.
pub const NAME_CHARS: usize = 40;
/// A longer recipient in a memo is no address, and a longer memo is cut.
pub const ADDRESS_CHARS: usize = 128;
pub const MEMO_CHARS: usize = 512;
/// A larger transaction is kept with the logs of its legs only.
pub const EVIDENCE_BYTES: usize = 2 * MIB;

/// How far two chains' clocks may differ.
pub const CLOCK_DRIFT_SECONDS: u64 = 300;
/// An older price of the hub gives no value.
pub const HUB_PRICE_SECONDS: u64 = 3_600;
pub const LONGEST_DELAY_SECONDS: u64 = 90 * 86_400;

/// What one transaction of a correlator takes.
pub const BATCH_TRANSACTIONS: usize = 2_048;
/// What one transaction of the matcher takes, of new work and of each clock's due transfers.
pub const ROUND_GROUPS: usize = 2_048;
/// Block hashes are kept this far below the last final block.
pub const KEPT_BLOCKS: u64 = 10_000;
/// A subscriber can resume this many changes back.
pub const KEPT_CHANGES: u64 = 100_000;

pub const RPC_CONCURRENCY: usize = 6;
pub const RPC_REPLY_BYTES: usize = 64 * MIB;
pub const RPC_TIMEOUT: Duration = Duration::from_secs(60);
/// How often, and how long at most, a call waits after a provider has said "too many requests".
pub const RPC_PAUSES: u32 = 10;
pub const LONGEST_RPC_PAUSE: Duration = Duration::from_secs(30);
/// The widest `eth_getLogs` of a scan, and the most whole blocks in one batch.
pub const LOG_RANGE_BLOCKS: u64 = 10_000;
pub const WHOLE_BLOCKS: u64 = 128;
/// Blocks this near the tip are asked for by hash: a lagging node may answer a range with too little.
pub const NEAR_TIP_BLOCKS: u64 = 32;
/// Between looks at which aggregator is behind each price feed.
pub const FEED_INTERVAL: Duration = Duration::from_secs(600);
/// Between looks for work that nobody announces.
pub const IDLE_INTERVAL: Duration = Duration::from_secs(1);

/// A source's partner is first searched for after this long, and then at four times its age.
pub const FIRST_SEARCH_SECONDS: u64 = 120;
/// What one attempt may cost: `eth_getLogs` calls, and transactions fetched.
pub const SEARCH_CALLS: usize = 40;
pub const SEARCH_TRANSACTIONS: usize = 32;

pub const READ_CONNECTIONS: usize = 6;
pub const VOLUME_CONNECTIONS: usize = 2;
pub const PAGE_TRANSFERS: u64 = 100;
pub const LARGEST_PAGE_TRANSFERS: u64 = 1_000;
/// The most transfers that one volume request adds up.
pub const VOLUME_TRANSFERS: u64 = 1_000_000;
