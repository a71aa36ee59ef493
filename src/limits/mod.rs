//! The node's bounds on memory, time and clients. `docs/operating.md` lists those that users meet.

pub mod bridge;
pub mod explorer;
pub mod hub;
pub mod utxo;

pub mod operator;

use std::time::Duration;

const MIB: usize = 1 << 20;

/// Blocks share a transaction while catching up, until their changes reach this size...
pub const COMMIT_BYTES: usize = 8 * MIB;
/// ...or the first of them has waited this long, so that a slow coin node delays nothing.
pub const COMMIT_DELAY: Duration = Duration::from_millis(200);
/// What the validator reads at once. A block's ledger rows are several times its decoded size.
pub const READ_BYTES: usize = 2 * MIB;
pub const READ_BLOCKS: u64 = 2_000;

/// Well under MariaDB's default `max_allowed_packet` of 16 MiB.
pub const STATEMENT_BYTES: usize = 4 * MIB;
/// Keeps the widest table under SQLite's 32,766 parameters, and a list under the 1,000 values at
/// which MariaDB turns `IN` into a subquery.
pub const STATEMENT_ROWS: usize = 256;
pub const UNDO_PART_BYTES: usize = MIB;
pub const DATABASE_CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough for a deep rollback; it is there to notice a server that has gone silent.
pub const STATEMENT_TIMEOUT: Duration = Duration::from_secs(600);

pub const POLL_INTERVAL: Duration = Duration::from_millis(250);
/// The most block hashes that are compared at once in the search for a fork.
pub const FORK_SEARCH_BLOCKS: u64 = 1_024;

pub const FIRST_RETRY: Duration = Duration::from_millis(50);
/// Between attempts on a service that is down. Short, so that work resumes soon after its return.
pub const LONGEST_RETRY: Duration = Duration::from_secs(2);
/// Between restarts of an actor that keeps failing.
pub const LONGEST_RESTART_DELAY: Duration = Duration::from_secs(30);
/// Stopping is safe at any point, so nothing is waited for longer than this.
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(1_200);

pub const CONFIG_BYTES: u64 = MIB as u64;
pub const GENESIS_BYTES: u64 = 64 * MIB as u64;
pub const SCENARIO_BYTES: u64 = 256 * MIB as u64;

/// Open HTTP connections per listener; further ones wait to be accepted.
pub const HTTP_CONNECTIONS: usize = 512;
pub const HTTP_HEADER_BYTES: usize = 16 * 1024;
pub const HTTP_HEADER_TIMEOUT: Duration = Duration::from_secs(10);

/// Per chain and database.
pub const SUBSCRIBERS: usize = 4_096;
/// A subscriber that is this far behind when the next commit comes is closed.
pub const SUBSCRIBER_BACKLOG_BYTES: usize = 16 * MIB;
pub const SUBSCRIBER_MESSAGE_BYTES: usize = 16 * 1024;
/// Commits that wait for the sync-peer. Beyond this they are dropped, and subscribers closed.
pub const HAND_OVER_BYTES: usize = 32 * MIB;

/// A client that takes no bytes, or answers no ping, for this long is dropped.
pub const CLIENT_TIMEOUT: Duration = Duration::from_secs(30);
/// What the kernel queues for a socket beyond what is in flight.
pub const UNSENT_SOCKET_BYTES: u32 = 64 * 1024;
pub const HTTP_BODY_BYTES: usize = 16 * 1024;

/// For each client address. The rates are the protocol's.
pub const REQUESTS_PER_MINUTE: u32 = 500;
pub const SNAPSHOTS_PER_HOUR: u32 = 12;
pub const CATCH_UPS_PER_HOUR: u32 = 600;
pub const TRANSPARENCY_PER_MINUTE: u32 = 10;
pub const HEARTBEATS_PER_MINUTE: u32 = 120;
pub const CONNECTIONS_PER_ADDRESS: usize = 64;
pub const SOCKETS_PER_ADDRESS: usize = 100;
/// Of one database at once, so that one address cannot hold every slot.
pub const SNAPSHOTS_PER_ADDRESS: usize = 3;
pub const RATE_WINDOWS: usize = 65_536;
/// Per chain and database.
pub const VALIDATORS: usize = 1_024;

/// Snapshots in progress per database. Each holds a connection.
pub const INDEXER_SNAPSHOTS: usize = 10;
pub const DECODER_SNAPSHOTS: usize = 4;
/// For short reads, while every snapshot slot is taken.
pub const SPARE_CONNECTIONS: usize = 2;
pub const CIRCUIT_FAILURES: u64 = 3;
pub const PROBE_INTERVAL: Duration = Duration::from_secs(1);

/// What one statement of a snapshot reads; fewer rows where a column can hold a whole file.
pub const PAGE_ROWS: usize = 2_048;
pub const WIDE_PAGE_ROWS: usize = 256;
pub const PAGE_BYTES: usize = MIB;
pub const EXPORT_PIECE_BYTES: usize = 64 * 1024;
pub const LOOKUP_PAGE: i64 = 50_000;
pub const LARGEST_LOOKUP_PAGE: i64 = 100_000;
pub const LARGEST_LOG_PAGE: i64 = 1_000;
pub const CHECKPOINTS_PER_REPLY: u64 = 2_000;
/// `/status` leaves out the row counts rather than wait longer, as for the first on a large database.
pub const COUNT_PATIENCE: Duration = Duration::from_secs(1);
pub const REMEMBERED_COUNTS: usize = 32;

/// The sync servers that one chain follows, or is checked against.
pub const SOURCES: usize = 16;
pub const SOURCE_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Three missed pings.
pub const SOURCE_SILENCE: Duration = Duration::from_secs(90);
/// For a short question, and for other sources to reach a snapshot's last block.
pub const SOURCE_PATIENCE: Duration = Duration::from_secs(10);
/// Before other sources are tried. A stock server may be three seconds behind its database.
pub const LEAD_PATIENCE: Duration = Duration::from_secs(4);
/// Sizes are those after unpacking. A row can hold a file of 16 MiB in base64.
pub const SOURCE_ROW_BYTES: u64 = 32 * MIB as u64;
pub const SOURCE_REPLY_BYTES: u64 = 32 * MIB as u64;
pub const SOURCE_FRAME_BYTES: usize = 64 * MIB;
pub const SNAPSHOT_BYTES: u64 = 64 << 30;
pub const SNAPSHOT_PIECE_BYTES: usize = MIB;
pub const SOURCE_PAGE_ROWS: u64 = 100_000;
/// Frames that wait for their step, and blocks whose hashes are remembered, per source.
pub const SOURCE_BACKLOG_BYTES: usize = 32 * MIB;
pub const HEARD_BLOCKS: usize = 8_192;
pub const DISPENSERS_INTERVAL: Duration = Duration::from_secs(30);

/// Live blocks share a transaction while a follower is behind.
pub const STEP_BLOCKS: usize = 128;
/// What a step's check holds at once: actions, and names or balances.
pub const STEP_WINDOW_ACTIONS: u64 = 10_000;
pub const STEP_CACHE_ROWS: usize = 150_000;
/// A larger catch-up keeps no undo data, so a reorg that reaches it copies everything again.
pub const STEP_UNDO_BYTES: usize = 32 * MIB;

pub const WITNESS_WINDOW_BLOCKS: u64 = 16_000;
/// How long a difference lasts before it halts a chain, and one that looks like a race of branches.
pub const WITNESS_GRACE: Duration = Duration::from_secs(5);
pub const BRANCH_GRACE: Duration = Duration::from_secs(20);
