//! The tracker dies at each step and at random moments, and so does the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use xchaind::limits::utxo::UNDO_BLOCKS;
use xchaind::probe::{Probe, Step};

use crate::economy::Economy;
use crate::stage::{self, Tracker};
use crate::support::process::Process;
use crate::support::site::Backend;

/// A first sync, a reorg that is undone, and one that rebuilds the set.
const DEPTHS: [usize; 3] = [0, 200, UNDO_BLOCKS as usize + 10];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("XCHAIND_TEST_SEEDS").map_or(1, |seeds| seeds.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_at_each_step() {
    use Step::*;
    let mut economy = Economy::start(6).await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    economy.mine(12).await;
    site.sync().await;
    for fatal in [Loaded, ForkFound, UnwindCommitted, Decoded, Committed] {
        economy.reorg(4).await;
        let sprung = Arc::new(AtomicBool::new(false));
        let trap = sprung.clone();
        let probe = Probe::new(move |actor, step| {
            let is_due = (actor, step) == ("utxo-tracker", fatal);
            assert!(!is_due || trap.swap(true, Ordering::SeqCst), "staged");
            async {}.boxed()
        });
        let tracker = Tracker::start_probed(&site, probe).await;
        economy.judge(&tracker, &format!("{fatal:?}")).await;
        assert!(sprung.load(Ordering::SeqCst));
        tracker.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_of_the_actors_at_random_moments() {
    for seed in seeds() {
        let (mut economy, mut random) =
            (Economy::start(seed).await, fastrand::Rng::with_seed(seed));
        let site = stage::site(Backend::Sqlite, &economy.section);
        economy.mine(330).await;
        for depth in DEPTHS {
            economy.reorg(depth).await;
            let tracker = Tracker::start(&site).await;
            for _ in 0..15 {
                tokio::time::sleep(Duration::from_millis(random.u64(..80))).await;
                tracker.restart("utxo-tracker").await;
                tracker.restart("mempool-watcher").await;
            }
            economy
                .judge(&tracker, &format!("seed {seed}, depth {depth}"))
                .await;
            tracker.stop().await;
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn sigkill_of_the_process_at_random_moments() {
    for seed in seeds() {
        let (mut economy, mut random) =
            (Economy::start(seed).await, fastrand::Rng::with_seed(seed));
        let site = stage::site(Backend::Sqlite, &economy.section);
        economy.mine(330).await;
        for depth in DEPTHS {
            economy.reorg(depth).await;
            for _ in 0..6 {
                let process = Process::at(&site, "run");
                process.logged("started").await;
                tokio::time::sleep(Duration::from_millis(random.u64(..150))).await;
            }
            Process::at(&site, "run --exit-at-tip").succeeds().await;
            let tracker = Tracker::start(&site).await;
            economy
                .judge(&tracker, &format!("seed {seed}, depth {depth}"))
                .await;
            let (_, health) = &tracker.node.health().chains()[0];
            assert_eq!(health.utxo.as_ref().unwrap().blocks_committed, 0);
            tracker.stop().await;
        }
    }
}
