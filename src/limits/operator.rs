//! The bounds of the commands and the dashboard.

use std::time::Duration;

/// For a running node's answer to a command.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(15);
/// For each of `doctor`'s checks. Longer than any wait for a connection, whose error says more.
pub const CHECK_TIMEOUT: Duration = Duration::from_secs(12);
pub const FULL_DISK_BYTES: u64 = 256 << 20;
pub const LOW_DISK_BYTES: u64 = 5 << 30;
/// MariaDB's default.
pub const MARIADB_PACKET_BYTES: u64 = 16 << 20;
/// No public chain goes this long without a block.
pub const OLD_TIP: Duration = Duration::from_secs(3 * 3_600);
/// Twice the hex of the largest block.
pub const TRANSACTION_HEX_BYTES: u64 = 16 << 20;

pub const SAMPLE_INTERVAL: Duration = Duration::from_secs(2);
/// The bars of a chart, and the samples to a bar in each of its ranges: 2 minutes, an hour, a day.
pub const CHART_BARS: usize = 60;
pub const SAMPLES_PER_BAR: [u64; 3] = [1, 30, 720];
/// For each store.
pub const REMEMBERED_REORGS: usize = 8;
/// For each chain and database, on the dashboard.
pub const LISTED_PEERS: usize = 20;
pub const LISTED_TRANSFERS: u64 = 8;
