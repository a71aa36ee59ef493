//! What the benchmarks measure of a sync.

use std::fmt;
use std::time::{Duration, Instant};

use xchaind::chain::CoinNode;

use super::process::Process;
use super::site::Site;

/// Linux's `USER_HZ`.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub wall: Duration,
    pub cpu: Duration,
    pub peak_bytes: u64,
}

/// `getblockhash` and `getblock` for each height in turn, and nothing else.
pub async fn bare_fetch(node: &CoinNode) -> (Duration, String) {
    let tip = node.tip().await.unwrap().best.height;
    let (started, mut bytes) = (Instant::now(), 0);
    for height in 0..=tip {
        let hash = node.block_hashes(height..=height).await.unwrap()[0].unwrap();
        bytes += node.raw_block(hash).await.unwrap().len();
    }
    let size = format!("{} blocks, {:.1} MB", tip + 1, bytes as f64 / 1e6);
    (started.elapsed(), size)
}

/// From the start of the process to its exit at the tip.
pub async fn sync(site: &Site) -> Cost {
    let (started, mut cost) = (Instant::now(), Cost::default());
    let mut process = Process::at(site, "run --exit-at-tip");
    while process.exit_status().is_none() {
        tokio::time::sleep(Duration::from_millis(5)).await;
        cost.peak_bytes = process.peak_memory_bytes().unwrap_or(cost.peak_bytes);
        cost.cpu = cpu_time(process.id()).unwrap_or(cost.cpu);
    }
    cost.wall = started.elapsed();
    process.succeeds().await;
    cost
}

/// User and system time. Linux only.
pub fn cpu_time(pid: u32) -> Option<Duration> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let ticks = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(2);
    Some(TICK * ticks.map(|it| it.parse::<u32>().ok()).sum::<Option<_>>()?)
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (wall, cpu, megabytes) = (self.wall, self.cpu, self.peak_bytes / 1_000_000);
        write!(f, "{wall:.2?}, {cpu:.2?} of CPU, peak RSS {megabytes} MB")
    }
}
