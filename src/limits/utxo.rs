//! Bounds of the UTXO tracker and the mempool. `docs/utxo.md` lists those that users meet.

use std::time::Duration;

const MIB: usize = 1 << 20;

/// While catching up, blocks share a batch until they are this many, or write this much...
pub const BATCH_BLOCKS: usize = 100;
pub const BATCH_BYTES: usize = 16 * MIB;
/// ...or the first of them has waited this long for a slow coin node.
pub const BATCH_DELAY: Duration = Duration::from_secs(2);
/// Two days of Bitcoin, and above the 12, 48 and 120 blocks that XChain v0.10.0 keeps.
pub const UNDO_BLOCKS: u64 = 288;

/// Below a full batch, so that each becomes a file. LevelDB holds two such buffers, and maps up
/// to a dozen such files into memory.
pub const WRITE_BUFFER_BYTES: usize = 8 * MIB;
/// The least that LevelDB takes. Each open file is mapped, and so counts as resident memory.
pub const OPEN_FILES: i32 = 74;
/// A look-up reads and checks one block in each level, so small ones are quicker.
pub const TABLE_BLOCK_BYTES: usize = 2_048;

/// The tracker counts as synced this far behind the coin node.
pub const SYNCED_LAG_BLOCKS: u64 = 3;
/// `/status` says `stalled` when the coin node has been silent for this long.
pub const STALLED_AFTER: Duration = Duration::from_secs(150);
/// A status request makes do with the last known height after this.
pub const STATUS_PATIENCE: Duration = Duration::from_secs(5);

/// These five are the protocol's.
pub const ADDRESS_OUTPUTS: usize = 500_000;
pub const PAGE_OUTPUTS: usize = 10_000;
pub const RPC_BATCH: usize = 20;
pub const REQUESTS_AT_ONCE: usize = 100;
pub const PROBES_AT_ONCE: usize = 16;
/// Requests that read the store at once; the others wait.
pub const READS_AT_ONCE: usize = 4;
/// A listing above this size is written off the async threads, and counts towards the next limit.
pub const SHORT_LISTING_OUTPUTS: usize = 500;
/// Of long listings that clients have yet to read. An output takes about 330 bytes.
pub const UNSENT_OUTPUTS: usize = 750_000;

pub const MEMPOOL_INTERVAL: Duration = Duration::from_secs(1);
/// Fetched in one call and stored in one transaction.
pub const MEMPOOL_STEP_TRANSACTIONS: usize = 250;
/// Deleted in one transaction, which on SQLite the block-poller has to wait for.
pub const MEMPOOL_STEP_REMOVALS: usize = 2_048;
/// Both are above what a coin node's default mempool of 300 MB can hold.
pub const MEMPOOL_TRANSACTIONS: usize = 500_000;
pub const PENDING_BYTES: usize = 400 * MIB;
/// Commits that a listener may be behind before it misses one.
pub const MEMPOOL_NEWS: usize = 32;
