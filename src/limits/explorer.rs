//! The read API and its WebSocket. `docs/api.md` lists those that users meet.

use std::time::Duration;

pub const PAGE_ROWS: usize = 100;
/// For balances and holders.
pub const LONG_PAGE_ROWS: usize = 500;
pub const SHORTEST_SEARCH: usize = 3;
/// A search looks inside the hashes of this many transactions, and at the start of all others.
pub const SEARCHED_TRANSACTIONS: u64 = 5_000;
/// A file that unpacks to more than this many times its stored size is served as stored.
pub const FILE_RATIO: usize = 150;

/// Outside regtest, a tip that is older, or further ahead, is not served as the present.
pub const TIP_AGE_SECONDS: u64 = 6 * 3_600;
pub const TIP_LEAD_SECONDS: u64 = 2 * 3_600;

/// Writers announce their commits. The database is asked this often anyway, to notice a failure.
pub const STAMP_LIFE: Duration = Duration::from_millis(100);
/// How often a read begins again because a commit overtook it.
pub const READ_ATTEMPTS: usize = 100;
/// Blocks whose parents are remembered, and so the deepest reorg that costs only its own depth.
pub const LINEAGE_BLOCKS: usize = 2_048;
/// What one statement reads while an index is built.
pub const SCAN_ROWS: u64 = 10_000;

/// Events are read in whole blocks, until there are this many blocks or actions.
pub const BATCH_BLOCKS: u64 = 200;
pub const BATCH_ACTIONS: u64 = 1_000;
/// A subscriber that is further behind is served from the database.
pub const QUEUED_BATCHES: usize = 64;
pub const QUEUED_MEMPOOL_BATCHES: usize = 1_024;
/// Subscribers of one chain that read the database at once.
pub const REPLAYS: usize = 2;

/// Per chain.
pub const SOCKETS: usize = 50_000;
/// These are the protocol's.
pub const SOCKETS_PER_ADDRESS: usize = 5;
pub const SUBSCRIPTIONS: usize = 25;
pub const MESSAGES_PER_SECOND: u32 = 10;
pub const MESSAGE_BYTES: usize = 1_024;
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// What a socket gathers before it writes. In a burst, every socket holds this much.
pub const WRITE_BYTES: usize = 12 * 1024;
