//! Bounds on the hub role, on a mirror, and on what goes to a hub.

use std::time::Duration;

use super::MIB;

/// A round signed by a thousand validators is a fifth of this.
pub const CALL_BYTES: usize = MIB;
pub const CALLS_PER_REQUEST: usize = 100;
/// The protocol's.
pub const PAGE_ROWS: u64 = 10_000;
pub const SUBSCRIBERS: usize = 1_000;
pub const WATERMARK_INTERVAL: Duration = Duration::from_secs(10);
/// A subscriber that falls this far behind is closed.
pub const BACKLOG_FRAMES: usize = 4_096;
pub const READ_CONNECTIONS: usize = 4;

/// A mirror asks for fewer rows when a page is larger.
pub const PAGE_BYTES: usize = 64 * MIB;
pub const FRAME_BYTES: usize = 4 * MIB;
/// Frames that wait while the tables are read. Beyond this the read starts again.
pub const HELD_FRAME_BYTES: usize = 64 * MIB;
/// A hub allows 100 requests a minute, and a read takes seven at least.
pub const LONGEST_RECONNECT: Duration = Duration::from_secs(10);
/// Direct mode looks at the newest rows of each table this often, and at all of them less often.
pub const DIRECT_INTERVAL: Duration = Duration::from_secs(1);
pub const DIRECT_NEWEST_ROWS: u64 = 2_000;
pub const DIRECT_POLLS_PER_AUDIT: u64 = 60;

/// A validator that is further behind than this checks all of its blocks again.
pub const REMEMBERED_CHANGES: u64 = 10_000;
pub const PUSHES_PER_STEP: u64 = 256;
/// The protocol's, for a push that is refused for a passing reason.
pub const FIRST_PUSH_RETRY_SECONDS: u64 = 30;
pub const LONGEST_PUSH_RETRY_SECONDS: u64 = 600;
pub const ROUND_ATTEMPTS: u64 = 10;
pub const STAKE_COPY_BLOCKS: u64 = 2_000;
/// A reorg below the last this many steps of the stakes' copy starts it again.
pub const STAKE_COPY_STEPS: usize = 200;

pub const DISCOVERY_INTERVAL: Duration = Duration::from_secs(300);
pub const DISCOVERY_RETRY: Duration = Duration::from_secs(10);
/// Subscribers of a discovered database get frames for this many new blocks, and else a status.
pub const FRAMED_BLOCKS: u64 = 32;
pub const WATCHED_BLOCKS: u64 = 1_024;
