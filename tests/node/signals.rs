//! SIGTERM ends the process cleanly within two seconds, whatever it is doing.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use tokio::io::AsyncWriteExt;
use xchaind::chain::dev::Fault;
use xchaind::storage::Database;

use crate::support::process::Process;
use crate::support::site::{Backend, Site, dev_section};
use crate::{assert_as_fresh, on_each_engine, setting};

on_each_engine!(while_syncing, while_its_database_is_locked);

async fn assert_stops(process: Process) {
    let asked = Instant::now();
    process.terminate();
    process.succeeds().await;
    assert!(
        asked.elapsed() < Duration::from_secs(2),
        "{:?}",
        asked.elapsed()
    );
}

async fn while_syncing(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    miner.mine(100, 10);
    let process = Process::at(&site, "run");
    process.listeners().await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    assert_stops(process).await;
    site.sync().await;
    assert_as_fresh(&site, &chain, "after SIGTERM").await;
}

async fn while_its_database_is_locked(backend: Backend) {
    let (_chain, _, site) = setting(backend).await;
    site.sync().await;
    let mut holder = site.store(Database::Indexer).connect().await.unwrap();
    holder
        .script("BEGIN; UPDATE node_meta SET writes = writes + 1")
        .await
        .unwrap();
    let process = Process::at(&site, "run");
    process.listeners().await;
    assert_stops(process).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn at_the_tip_waiting_halted_or_in_a_call_that_never_returns() {
    for (fault, cue) in [
        (None, "committed"),
        (Some(Fault::Down), "waiting"),
        (Some(Fault::Pruned), "halted"),
        (Some(Fault::Hang), "started"),
    ] {
        let (chain, _, site) = setting(Backend::Sqlite).await;
        chain.misbehave(fault);
        let process = Process::at(&site, "run");
        let mut client = tokio::net::TcpStream::connect(process.listeners().await.1)
            .await
            .unwrap();
        client.write_all(b"GET /half-sent").await.unwrap();
        process.logged(cue).await;
        assert_stops(process).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn while_mariadb_is_down() {
    let (chain, _, _) = setting(Backend::Sqlite).await;
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let storage = format!(
        "[storage]\nurl = \"mysql://u:p@{}\"\n",
        listener.local_addr().unwrap()
    );
    std::thread::spawn(move || listener.incoming().for_each(drop));
    let site = Site::with_file(&(storage + &dev_section(&chain)));
    let process = Process::at(&site, "run");
    process.logged("waiting for MariaDB").await;
    assert_stops(process).await;
}
