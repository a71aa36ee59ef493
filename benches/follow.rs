//! Times a follower, as the real binary with every check on: a bootstrap, live blocks and a reorg.
//!
//! Each argument is a scale: 1 is 20,001 blocks with 100,000 SENDs. Linux only.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::time::{Duration, Instant};

use xchaind::api::Servers;
use xchaind::chain::ChainId;
use xchaind::chain::dev::DevChain;
use xchaind::probe::Probe;
use xchaind::storage::{Database, Store};
use xchaind::sync::Attested;

use self::support::history::{BLOCKS, History, UNCOMMITTED};
use self::support::process::Process;
use self::support::site::{Backend, Site, chain_section};
use self::support::within;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const LIVE_BLOCKS: u64 = 1_000;

#[tokio::main]
async fn main() {
    let mut scales = Vec::from_iter(std::env::args().filter_map(|word| word.parse::<u64>().ok()));
    if scales.is_empty() {
        scales.push(1);
    }
    let mariadb = std::env::var_os("XCHAIND_TEST_MARIADB").map(|_| Backend::MariaDb);
    for backend in [Backend::Sqlite].into_iter().chain(mariadb) {
        for scale in &scales {
            println!("{backend:?} at scale {scale}, below the commitment");
            follow(backend, UNCOMMITTED, scale * BLOCKS).await;
        }
        println!("{backend:?} after 200 blocks, with the commitment");
        follow(backend, DevChain::CHAIN, 200).await;
    }
}

/// This process is the source, on SQLite, and takes its ledger-writer's place.
async fn follow(backend: Backend, chain: ChainId, blocks: u64) {
    let origin = Site::made_up(Backend::Sqlite, &chain_section(chain, "http://127.0.0.1:1"));
    let node = origin.start().await;
    within("the actors", node.health().at_tip()).await.unwrap();
    let servers = Servers::start(&origin.config, node.clone()).await.unwrap();
    let (source, feed) = (
        origin.store(Database::Indexer),
        node.chains()[0].feed(Database::Indexer),
    );
    let mut history = History::new(chain);
    history.store(&source, 1 + blocks).await;
    let mut writer = source.writer(Probe::default()).await.unwrap();
    feed.resume(writer.reader()).await.unwrap();

    let (coin, network) = (chain.coin, chain.network);
    let section = format!(
        "[[chain]]\ncoin = \"{coin}\"\nnetwork = \"{network}\"\nfollow = [\"http://{}\"]\n",
        servers.api
    );
    let site = Site::new(backend, &section);
    let copy = site.store(Database::Indexer);
    let process = Process::at(&site, "run");
    process.logged("started").await;
    let report = async |name: &str, count: u64| {
        let took = until_level(&source, &copy).await;
        let (rate, megabytes) = (
            count as f64 / took.as_secs_f64(),
            process.peak_memory_bytes().unwrap() / 1_000_000,
        );
        println!("  {name:28} {took:9.2?}  {rate:7.0} blocks/s  peak RSS {megabytes} MB");
    };
    report("bootstrap", blocks).await;
    for (name, count) in [
        ("1,000 live blocks at once", LIVE_BLOCKS),
        ("one live block", 1),
    ] {
        let deltas = (0..count).map(|_| history.block()).collect();
        feed.publish_committed(writer.commit(deltas).await.unwrap());
        report(name, count).await;
    }
    let height = 2 + blocks + LIVE_BLOCKS;
    let unwound = writer.unwind_from(height).await.unwrap().unwrap();
    feed.publish_reorg(height, &unwound.restored, writer.reader())
        .await
        .unwrap();
    report("a reorg of one block", 1).await;
    node.stop().await;
}

async fn until_level(source: &Store, copy: &Store) -> Duration {
    let started = Instant::now();
    let (mut source, mut copy) = (source.reader().await.unwrap(), copy.reader().await.unwrap());
    let wanted = Attested::stored_tip(&mut source, Database::Indexer)
        .await
        .unwrap();
    while copy.tip().await.unwrap() != wanted.as_ref().map(Attested::cursor) {
        assert!(started.elapsed().as_secs() < 600, "the follower is stuck");
        tokio::time::sleep(Duration::from_millis(1) + started.elapsed() / 100).await;
    }
    started.elapsed()
}
