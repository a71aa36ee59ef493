//! Times what a server does: a full snapshot from the real binary, and a block's way to subscribers.
//!
//! Each argument is a scale: 1 is 20,001 blocks with 100,000 SENDs. Linux only.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio_tungstenite::connect_async_with_config;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use xchaind::api::Servers;
use xchaind::probe::Probe;
use xchaind::storage::{Database, Store};

use self::support::history::{BLOCKS, History, UNCOMMITTED};
use self::support::process::Process;
use self::support::site::{Backend, NO_HUB, Site, chain_section};
use self::support::{http, within};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLACE: &str = "indexer/litecoin/mainnet";
const RUNS: usize = 5;
const SUBSCRIBERS: usize = 1_000;
const LIVE_BLOCKS: usize = 40;

#[tokio::main]
async fn main() {
    let mut scales = Vec::from_iter(std::env::args().filter_map(|word| word.parse::<u64>().ok()));
    if scales.is_empty() {
        scales.push(1);
    }
    // A coin node that never answers: the node waits for it, and serves meanwhile.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let section = NO_HUB.to_owned()
        + &chain_section(
            UNCOMMITTED,
            &format!("http://{}", silent.local_addr().unwrap()),
        );
    fan_out(Site::new(Backend::Sqlite, &section)).await;
    let mariadb = std::env::var_os("XCHAIND_TEST_MARIADB").map(|_| Backend::MariaDb);
    for scale in scales {
        for backend in [Backend::Sqlite].into_iter().chain(mariadb) {
            println!("{backend:?} at scale {scale}");
            export(Site::new(backend, &section), scale).await;
        }
    }
}

async fn export(site: Site, scale: u64) {
    let store = site.store(Database::Indexer);
    std::fs::create_dir(&site.config.data_dir).unwrap();
    store.migrate().await.unwrap();
    let mut history = History::new(UNCOMMITTED);
    history.store(&store, 1 + scale * BLOCKS).await;
    drop(history);

    let process = Process::at(&site, "run");
    let (api, _) = process.listeners().await;
    let status = || http::get(&format!("{api}/status/{PLACE}")).text.len() as u64;
    time("the first /status", 1, "bytes", process.id(), async || {
        status()
    })
    .await;
    time("a later /status", RUNS, "bytes", process.id(), async || {
        status()
    })
    .await;
    time(
        "bare table scan",
        RUNS,
        "rows",
        std::process::id(),
        async || scan(&store).await,
    )
    .await;
    let idle_bytes = process.peak_memory_bytes().unwrap();
    let tip = 1 + scale * BLOCKS;
    for (name, path) in [
        ("full snapshot", String::new()),
        ("one block, all lookups", format!("/since/{tip}")),
        (
            "one block, referenced",
            format!("/since/{tip}?lookups=referenced"),
        ),
    ] {
        let path = format!("/snapshot/{PLACE}{path}");
        time(name, RUNS, "bytes", process.id(), async || {
            download(&api, &path)
        })
        .await;
    }
    let peak_bytes = process.peak_memory_bytes().unwrap();
    let [idle, peak] = [idle_bytes, peak_bytes].map(|bytes| bytes / 1_000_000);
    println!("  peak RSS {idle} MB with the ledger loaded, {peak} MB after the snapshots");
}

/// Prints the median wall time, and the mean CPU time of `process`.
async fn time(
    name: &str,
    runs: usize,
    unit: &str,
    process: u32,
    mut run: impl AsyncFnMut() -> u64,
) {
    let (cpu_before, mut times, mut size) = (cpu_time(process), Vec::new(), 0);
    for _ in 0..runs {
        let started = Instant::now();
        size = run().await;
        times.push(started.elapsed());
    }
    times.sort();
    let (wall, cpu) = (
        times[runs / 2],
        (cpu_time(process) - cpu_before) / runs as u32,
    );
    println!("  {name:24} {wall:9.2?}  CPU {cpu:9.2?}  {size} {unit}");
}

fn cpu_time(process: u32) -> Duration {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let user_and_system = stat
        .rsplit(") ")
        .next()
        .unwrap()
        .split(' ')
        .skip(11)
        .take(2);
    Duration::from_millis(
        user_and_system
            .map(|ticks| 10 * ticks.parse::<u64>().unwrap())
            .sum(),
    )
}

/// Every row of the snapshot through the database driver, and nothing else.
async fn scan(store: &Store) -> u64 {
    let (mut connection, mut rows) = (store.connect().await.unwrap(), 0);
    for selection in xchaind::sync::server::Contents::full(store.database).tables {
        let columns = Vec::from_iter(selection.columns().iter().map(|it| it.expression()));
        let sql = format!(
            "SELECT {} FROM `{}` t",
            columns.join(","),
            selection.stored.table.name
        );
        let count = |_| {
            rows += 1;
            Ok(())
        };
        connection.for_each(&sql, [], count).await.unwrap();
    }
    rows
}

/// The bytes on the wire, which are not unpacked.
fn download(api: &str, path: &str) -> u64 {
    let (mut stream, mut status) = (TcpStream::connect(api).unwrap(), [0; 12]);
    write!(
        stream,
        "GET {path} HTTP/1.1\r\nhost: {api}\r\nconnection: close\r\n\r\n"
    )
    .unwrap();
    stream.read_exact(&mut status).unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    std::io::copy(&mut stream, &mut std::io::sink()).unwrap()
}

/// This takes the ledger-writer's place, so that it knows the instant of each commit.
async fn fan_out(mut site: Site) {
    site.config.chains[0].coin_node = None;
    let node = site.start().await;
    within("the actors", node.health().at_tip()).await.unwrap();
    let servers = Servers::start(&site.config, node.clone()).await.unwrap();
    let mut writer = site
        .store(Database::Indexer)
        .writer(Probe::default())
        .await
        .unwrap();
    let (mut history, mut arrivals) = (History::new(UNCOMMITTED), subscribe(servers.api));
    let mut last_of = async |frames| {
        let mut last = Instant::now();
        for _ in 0..frames {
            last = within("a frame", arrivals.recv()).await.unwrap();
        }
        last
    };
    let mut commit = async |blocks| {
        let blocks = (0..blocks).map(|_| history.block()).collect();
        let committed = writer.commit(blocks).await.unwrap();
        let instant = Instant::now();
        node.chains()[0]
            .feed(Database::Indexer)
            .publish_committed(committed);
        instant
    };
    commit(1).await;
    last_of(SUBSCRIBERS).await;
    let mut delays = Vec::new();
    for _ in 0..LIVE_BLOCKS {
        tokio::time::sleep(Duration::from_millis(50)).await;
        let committed = commit(1).await;
        delays.push(last_of(SUBSCRIBERS).await - committed);
    }
    delays.sort();
    let [median, high] = [50, 95].map(|percent| delays[LIVE_BLOCKS * percent / 100]);
    println!(
        "Commit to the last of {SUBSCRIBERS}: median {median:.1?}, 95th percentile {high:.1?}"
    );
    let (committed, frames) = (commit(200).await, 200 * SUBSCRIBERS);
    let seconds = (last_of(frames).await - committed).as_secs_f64();
    println!(
        "200 blocks at once: {:.0} frames/s",
        frames as f64 / seconds
    );
    node.stop().await;
}

/// Gives the instants at which block frames arrive, at clients that share a thread of their own.
fn subscribe(api: SocketAddr) -> mpsc::UnboundedReceiver<Instant> {
    let (arrived, arrivals) = mpsc::unbounded_channel();
    let (connected, all_connected) = std::sync::mpsc::channel();
    let listen = async move {
        let mut clients = tokio::task::JoinSet::new();
        for _ in 0..SUBSCRIBERS {
            let config = WebSocketConfig::default().read_buffer_size(16 * 1024);
            let url = format!("ws://{api}/subscribe/{PLACE}");
            let (mut socket, _) = connect_async_with_config(url, Some(config), true)
                .await
                .unwrap();
            let arrived = arrived.clone();
            clients.spawn(async move {
                while let Some(Ok(message)) = socket.next().await {
                    if message.into_data().starts_with(br#"{"type":"block""#) {
                        arrived.send(Instant::now()).ok();
                    }
                }
            });
        }
        connected.send(()).unwrap();
        clients.join_all().await;
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    std::thread::spawn(|| runtime.unwrap().block_on(listen));
    all_connected.recv().unwrap();
    arrivals
}
