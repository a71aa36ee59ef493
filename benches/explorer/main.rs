//! Times the read API of the real binary, over loopback.
//!
//! The arguments choose among `balances`, `routes` and `subscribers`; a number is how many actions
//! `routes` runs on. `docs/performance.md` has the settings. Linux only.

#[path = "../../tests/support/mod.rs"]
pub mod support;

mod client;
mod ledger;
mod routes;
mod subscribers;

use std::net::TcpListener;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;
use xchaind::chain::dev::DevChain;

use self::client::{Connection, percentile};
use self::ledger::{ACCOUNTS, Economy};
use self::support::process::Process;
use self::support::site::{Backend, Site, chain_section, mariadb_url};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CONNECTIONS: usize = 16;
const RUNS: usize = 3;
const RUN_TIME: Duration = Duration::from_secs(10);

#[tokio::main]
async fn main() {
    let words = Vec::from_iter(std::env::args().skip(1).filter(|word| word != "--bench"));
    let actions = words.iter().find_map(|word| word.parse().ok());
    let is_chosen = |name: &str| {
        words.iter().all(|it| it.parse::<u64>().is_ok()) || words.iter().any(|it| it == name)
    };
    let mariadb = std::env::var_os("XCHAIND_TEST_MARIADB").map(|_| Backend::MariaDb);
    for backend in [Backend::Sqlite].into_iter().chain(mariadb) {
        if is_chosen("balances") {
            balances(Served::start(backend, 0).await).await;
        }
        if is_chosen("routes") {
            routes::run(Served::start(backend, actions.unwrap_or(5_000_000)).await).await;
        }
    }
    if is_chosen("subscribers") {
        subscribers::run().await;
    }
}

/// The binary, on a ledger that is already built.
pub struct Served {
    pub api: String,
    pub process: Process,
    pub started: Instant,
    backend: Backend,
    /// A coin node that never answers: the node waits for it, and serves meanwhile.
    _silent: TcpListener,
    _site: Option<Site>,
}

impl Served {
    /// With `XCHAIND_BENCH_KEEP`, a directory, the databases are kept and used again.
    async fn start(backend: Backend, actions: u64) -> Self {
        let silent = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", silent.local_addr().unwrap());
        let chain = chain_section(DevChain::CHAIN, &url);
        let kept = std::env::var("XCHAIND_BENCH_KEEP").ok();
        let site = match &kept {
            None => Site::new(backend, &chain),
            Some(directory) => {
                let storage = match backend {
                    Backend::Sqlite => String::new(),
                    Backend::MariaDb => format!(
                        "[storage]\nurl = {:?}\nprefix = \"Bench{actions}\"",
                        mariadb_url()
                    ),
                };
                Site::with_file(&format!(
                    "data_dir = \"{directory}/{actions}\"\n[api]\nlisten = \"127.0.0.1:0\"\n\
                     [admin]\nlisten = \"127.0.0.1:0\"\n{storage}\n{chain}"
                ))
            }
        };
        Economy::store(&site, actions).await;
        println!("{backend:?}");
        let (process, started) = (Process::at(&site, "run"), Instant::now());
        let (api, _) = process.listeners().await;
        let site = match kept {
            // Dropping it would delete the databases.
            Some(_) => {
                std::mem::forget(site);
                None
            }
            None => Some(site),
        };
        Self {
            api,
            process,
            started,
            backend,
            _silent: silent,
            _site: site,
        }
    }
}

/// `XCHAIND_BENCH_STOCK` is the address of a stock explorer on the same MariaDB, to take turns with.
async fn balances(served: Served) {
    let stock = std::env::var("XCHAIND_BENCH_STOCK").ok();
    let stock = stock.filter(|_| served.backend == Backend::MariaDb);
    let paths = (0..ACCOUNTS).map(|it| format!("balances/{}", ledger::account(it)));
    let paths: &[String] = Vec::from_iter(paths).leak();
    for _ in 0..RUNS {
        for (name, address) in [("xchaind", Some(&served.api)), ("stock", stock.as_ref())] {
            let Some(address) = address else { continue };
            let mut clients = JoinSet::new();
            for _ in 0..CONNECTIONS {
                let mut connection = Connection::open(address).await;
                assert_eq!(connection.json(&paths[7]).await["total"], 3);
                clients.spawn(async move {
                    let (started, mut times) = (Instant::now(), Vec::new());
                    while started.elapsed() < RUN_TIME {
                        times.push(
                            connection
                                .time(&paths[fastrand::usize(..paths.len())])
                                .await,
                        );
                    }
                    times
                });
            }
            let mut times = clients.join_all().await.concat();
            let rate = times.len() as f64 / RUN_TIME.as_secs_f64();
            let p99 = percentile(&mut times, 99);
            println!("  balances, {name:8} {rate:7.0} a second, p99 {p99:.1?}");
        }
    }
}
