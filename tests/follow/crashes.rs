//! A follower's actors die at each step. No reader sees part of one, and the end is the source's.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use tokio::sync::Notify;
use xchaind::actors::health::Role;
use xchaind::probe::Probe;
use xchaind::probe::Step::{self, *};
use xchaind::storage::Database;

use crate::on_each_engine;
use crate::stage::{Origin, Running, contents, follower};
use crate::support::dump::assert_same;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::support::within;

on_each_engine!(
    deaths_in_a_bootstrap,
    deaths_in_a_catch_up_and_a_reorg,
    sigkill_in_a_bootstrap
);

const WRITERS: [(Role, Database); 2] = [
    (Role::LedgerWriter, Database::Indexer),
    (Role::SyncPeer, Database::Decoder),
];

async fn deaths_in_a_bootstrap(backend: Backend) {
    let origin = Origin::start(Backend::Sqlite).await;
    for (writer, step) in WRITERS.into_iter().zip([Applied, RowsWritten]) {
        let site = follower(backend, &[origin.url()]);
        die_at(&site, &origin, writer, step, false).await;
    }
}

async fn deaths_in_a_catch_up_and_a_reorg(backend: Backend) {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let site = follower(backend, &[origin.url()]);
    site.sync().await;
    origin.mine(3).await;
    site.sync().await;
    let steps = [
        Begun,
        StateRestored,
        HistoryDeleted,
        RowsWritten,
        Applied,
        Committed,
        Published,
    ];
    for (round, step) in steps.into_iter().enumerate() {
        for (turn, writer) in WRITERS.into_iter().enumerate() {
            origin.reorg(1, 2).await;
            die_at(&site, &origin, writer, step, (round + turn) % 2 == 0).await;
        }
    }
}

async fn die_at(
    site: &Site,
    origin: &Origin,
    (role, database): (Role, Database),
    step: Step,
    panics: bool,
) {
    let (store, context) = (site.store(database), format!("{role:?} at {step:?}"));
    let before = match store.exists().await.unwrap() {
        true => Some(contents(&store).await),
        false => None,
    };
    let (armed, [reached, looked]) = (
        AtomicBool::new(true),
        [(); 2].map(|()| Arc::new(Notify::new())),
    );
    let signals = (reached.clone(), looked.clone());
    let probe = Probe::new(move |actor, passed| {
        let springs = (actor, passed) == (role.name(), step) && armed.swap(false, Ordering::SeqCst);
        let (reached, looked) = signals.clone();
        async move {
            if springs {
                reached.notify_one();
                looked.notified().await;
                panic!("the panic that this test asked for");
            }
        }
        .boxed()
    });
    let running = Running::probed(site, probe).await;
    within(&context, reached.notified()).await;
    let seen = contents(&store).await;
    match before {
        _ if [Committed, Published].contains(&step) => assert_same(
            &seen,
            &contents(&origin.site.store(database)).await,
            &context,
        ),
        Some(before) => assert_same(&seen, &before, &context),
        None => assert!(seen.values().all(Vec::is_empty), "{context}"),
    }
    match panics {
        true => looked.notify_one(),
        false => assert!(running.node.chains()[0].restart(role.name()).await),
    }
    running.copies(&origin.site).await;
    running.stop().await;
}

async fn sigkill_in_a_bootstrap(backend: Backend) {
    let mut origin = Origin::start(Backend::Sqlite).await;
    origin.mine(100).await;
    let site = follower(backend, &[origin.url()]);
    let whole = contents(&origin.site.store(Database::Indexer)).await;
    for delay in [0, 30, 100, 250] {
        let process = Process::at(&site, "run");
        process.logged("started").await;
        tokio::time::sleep(std::time::Duration::from_millis(delay)).await;
        drop(process);
        let left = contents(&site.store(Database::Indexer)).await;
        assert!(
            left.values().all(Vec::is_empty) || left == whole,
            "after {delay} ms"
        );
    }
    Running::at(&site).await.copies(&origin.site).await;
}
