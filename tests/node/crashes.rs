//! Each actor dies at each step, and the process at seeded moments, while a reader looks on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::Notify;
use xchaind::actors::health::Role::{self, *};
use xchaind::chain::BlockRef;
use xchaind::probe::Probe;
use xchaind::probe::Step::{self, *};
use xchaind::storage::Database;

use crate::oracle::{Oracle, Watcher};
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::support::{eventually, health, reaches, within};
use crate::{on_each_engine, setting};

on_each_engine!(
    kills_during_sync,
    kills_during_a_reorg,
    panics_during_sync,
    panics_during_a_reorg,
    sigkill_of_the_process
);

const COMMIT: &[Step] = &[Begun, LookupsWritten, RowsWritten, Committed, Published];
const UNWIND: &[Step] = &[
    UnwindBegun,
    HistoryDeleted,
    LookupsWritten,
    StateRestored,
    UnwindCommitted,
];

const SYNC: &[(Role, &[Step])] = &[
    (BlockPoller, &[Loaded, Decoded]),
    (BlockPoller, COMMIT),
    (ActionValidator, &[Loaded, Read, Applied, HandedOver]),
    (LedgerWriter, COMMIT),
];

/// Beside the unwinding, this has the moments at which one store is on the new branch and one not.
const REORG: &[(Role, &[Step])] = &[
    (ReorgHandler, &[ForkFound, UnwindOrdered]),
    (BlockPoller, UNWIND),
    (BlockPoller, &[Rewound, RowsWritten, Committed]),
    (ActionValidator, &[UnwindOrdered, Rewound, HandedOver]),
    (LedgerWriter, UNWIND),
    (LedgerWriter, &[RowsWritten, Committed]),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Death {
    Kill,
    Panic,
}

async fn kills_during_sync(backend: Backend) {
    die_at_each(backend, Death::Kill, SYNC, 0).await;
}

async fn kills_during_a_reorg(backend: Backend) {
    die_at_each(backend, Death::Kill, REORG, 2).await;
}

async fn panics_during_sync(backend: Backend) {
    die_at_each(backend, Death::Panic, SYNC, 0).await;
}

async fn panics_during_a_reorg(backend: Backend) {
    die_at_each(backend, Death::Panic, REORG, 2).await;
}

async fn die_at_each(backend: Backend, death: Death, places: &[(Role, &[Step])], depth: u64) {
    let (chain, mut miner, site) = setting(backend).await;
    let mut oracle = Oracle::of(&site);
    site.sync().await;
    oracle.judge(&site, &chain, "undisturbed").await;
    for &(role, steps) in places {
        for &step in steps {
            let context = format!("{death:?} of the {role:?} at {step:?}");
            let tip = miner.reorg(depth, 3, 3);
            let sprung = Arc::new(Notify::new());
            let node = site
                .start_probed(trap(role, step, death, &oracle.watcher, &sprung))
                .await;
            watching(&oracle.watcher, async {
                within(&context, sprung.notified()).await;
                if death == Death::Kill {
                    assert!(node.chains()[0].restart(role.name()).await);
                }
                health(&node, &context, |chain| {
                    (chain.actors[&role].restarts == 1).then_some(())
                })
                .await;
                reaches(&node, tip).await;
            })
            .await;
            node.stop().await;
            oracle.judge(&site, &chain, &context).await;
        }
    }
}

/// The first time that the actor passes the step, it panics, or stands still to be killed.
fn trap(role: Role, step: Step, death: Death, watcher: &Watcher, sprung: &Arc<Notify>) -> Probe {
    let (armed, watcher, sprung) = (AtomicBool::new(true), watcher.clone(), sprung.clone());
    Probe::new(move |actor, passed| {
        let springs = (actor, passed) == (role.name(), step) && armed.swap(false, Ordering::SeqCst);
        let (watcher, sprung) = (watcher.clone(), sprung.clone());
        async move {
            if springs {
                watcher.look().await;
                sprung.notify_one();
                assert!(death != Death::Panic, "the panic that this test asked for");
                std::future::pending().await
            }
        }
        .boxed()
    })
}

async fn watching(watcher: &Watcher, work: impl Future<Output = ()>) {
    let done = AtomicBool::new(false);
    let looking = async {
        while !done.load(Ordering::SeqCst) {
            watcher.look().await;
        }
    };
    tokio::join!(looking, work.map(|()| done.store(true, Ordering::SeqCst)));
}

async fn sigkill_of_the_process(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    let (mut oracle, mut random) = (Oracle::of(&site), fastrand::Rng::with_seed(7));
    site.sync().await;
    oracle.judge(&site, &chain, "undisturbed").await;
    let (mut cut_syncs, mut cut_reorgs) = (0, 0);
    for depth in [0, 20, 20, 0, 30] {
        let tip = miner.reorg(depth, 21, 8);
        // Each kill but the first of a round meets what the one before it left.
        for cue in [
            "started",
            "found a fork",
            "unwound a reorg",
            "started",
            "started",
        ] {
            let cue = if depth == 0 { "started" } else { cue };
            let process = Process::at(&site, "run");
            let is_due =
                async || !process.events(cue).is_empty() || ledger_tip(&site).await == Some(tip);
            eventually(cue, async || is_due().await.then_some(())).await;
            tokio::time::sleep(Duration::from_millis(random.u64(..20))).await;
            let had_found_a_fork = !process.events("found a fork").is_empty();
            drop(process);
            if ledger_tip(&site).await != Some(tip) {
                cut_syncs += u32::from(depth == 0);
                cut_reorgs += u32::from(had_found_a_fork);
            }
            oracle.watcher.look().await;
        }
        Process::at(&site, "run --exit-at-tip").succeeds().await;
        oracle
            .judge(&site, &chain, &format!("SIGKILL at depth {depth}"))
            .await;
    }
    println!("{cut_syncs} syncs and {cut_reorgs} reorgs were cut short");
    assert!(cut_syncs > 0 && cut_reorgs > 0, "the kills came too late");
}

async fn ledger_tip(site: &Site) -> Option<BlockRef> {
    site.store(Database::Indexer)
        .reader()
        .await
        .unwrap()
        .tip()
        .await
        .unwrap()
}
