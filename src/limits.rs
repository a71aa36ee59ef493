//! The node's bounds on memory, time and clients. `docs/operating.md` lists those that users meet.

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
pub const SUBSCRIBER_SEND_TIMEOUT: Duration = Duration::from_secs(30);
pub const SUBSCRIBER_MESSAGE_BYTES: usize = 16 * 1024;
