//! Times storing and matching legs beside bare inserts of the same rows, and then one match among few
//! and among many pending legs.
//!
//! The arguments are the transfers of the first part, and the pending legs of each run of the second.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::sync::Arc;
use std::time::{Duration, Instant};

use alloy_primitives::{Address, keccak256};
use xchaind::bridge::transaction::{Body, hex};
use xchaind::bridge::{Catalog, Findings, Scanner, Transaction};
use xchaind::cli::bridge_traffic::Relay;
use xchaind::limits::bridge::BATCH_TRANSACTIONS;
use xchaind::storage::bridge::tables::TABLES;
use xchaind::storage::bridge::{Batch, BridgeDb, Mark, Session};
use xchaind::storage::registry::{Row, Table};
use xchaind::storage::sql::Tuples;

use self::support::site::{Backend, Site};
use self::support::timing::cpu_time;

const CHAINS: [&str; 2] = ["ethereum", "base"];
const START: u64 = 1_750_000_000;
const RUNS: usize = 3;
const MATCHES: u64 = 1_000;
const TURNS: u64 = 5;

struct Bench {
    catalog: Arc<Catalog>,
    session: Session,
    _site: Site,
}

#[tokio::main]
async fn main() {
    let mut sizes = Vec::from_iter(std::env::args().filter_map(|word| word.parse::<u64>().ok()));
    if sizes.is_empty() {
        sizes = vec![50_000, 10_000, 1_000_000];
    }
    let has_mariadb = std::env::var_os("XCHAIND_TEST_MARIADB").is_some();
    for backend in [Backend::Sqlite]
        .into_iter()
        .chain(has_mariadb.then_some(Backend::MariaDb))
    {
        println!("{backend:?}");
        for _ in 0..RUNS {
            throughput(backend, sizes[0]).await;
        }
        one_match(backend, &sizes[1..]).await;
    }
}

/// Each deposit is matched as pending before its fill comes, which is the most work.
async fn throughput(backend: Backend, transfers: u64) {
    let mut bench = Bench::new(backend).await;
    let (batches, engines) = timed(async {
        let both = |ids: Vec<u64>| [0, 1].map(|side| (side, bench.scan(side, &ids)));
        Vec::from_iter(batches(transfers).flat_map(both))
    })
    .await;
    let commits = batches.len();
    let ((), ours) = timed(async {
        for (side, findings) in batches {
            bench.store_and_match(side, findings).await;
        }
    })
    .await;
    assert_eq!(bench.completed().await, transfers);

    let mut tables = Vec::new();
    for table in TABLES {
        tables.push((
            *table,
            bench
                .session
                .connection()
                .fetch(&table.select(""), [])
                .await
                .unwrap(),
        ));
    }
    let mut bare = Bench::new(backend).await;
    let ((), floor) = timed(bare.insert(&tables, commits)).await;
    let legs = 2 * transfers as u32;
    println!(
        "  {legs} legs, each: stored and matched {:.1?} ({:.1?} of CPU), bare inserts {:.1?} ({:.1?}); \
         {:.2}x ({:.2}x). Making and scanning it: {:.1?} of CPU",
        ours[0] / legs,
        ours[1] / legs,
        floor[0] / legs,
        floor[1] / legs,
        ours[0].div_duration_f64(floor[0]),
        ours[1].div_duration_f64(floor[1]),
        engines[1] / legs,
    );
}

/// Each fill is committed and matched on its own. The databases take turns, so that both meet the
/// same load. A fill mostly answers a recent deposit; an old one is in no cache of a large database.
async fn one_match(backend: Backend, sizes: &[u64]) {
    let mut benches = Vec::new();
    for pending in sizes {
        let mut bench = Bench::new(backend).await;
        for ids in batches(*pending) {
            let findings = Findings {
                legs: bench.scan(0, &ids).legs,
                ..Findings::default()
            };
            bench.store_and_match(0, findings).await;
        }
        benches.push(bench);
    }
    for (age, is_recent) in [("a recent", true), ("any", false)] {
        let mut costs = vec![(Vec::new(), Duration::ZERO); sizes.len()];
        for turn in 0..TURNS {
            for ((bench, pending), (times, cpu)) in benches.iter_mut().zip(sizes).zip(&mut costs) {
                let older = pending - MATCHES;
                let id = |nth| {
                    if is_recent {
                        older + nth
                    } else {
                        nth * (older / MATCHES)
                    }
                };
                let fills = (turn..MATCHES).step_by(TURNS as usize);
                let fills = Vec::from_iter(fills.map(|nth| bench.scan(1, &[id(nth)])));
                let matching = async {
                    for fill in fills {
                        let started = Instant::now();
                        bench.store_and_match(1, fill).await;
                        times.push(started.elapsed());
                    }
                };
                *cpu += timed(matching).await.1[1];
            }
        }
        for (pending, (mut times, cpu)) in sizes.iter().zip(costs) {
            times.sort();
            let (median, cpu) = (times[times.len() / 2], cpu / MATCHES as u32);
            println!(
                "  a fill of {age} deposit among {pending} pending legs: median {median:.2?}, mean CPU {cpu:.2?}"
            );
        }
    }
    for bench in &mut benches {
        assert_eq!(bench.completed().await, 2 * MATCHES);
    }
}

fn batches(count: u64) -> impl Iterator<Item = Vec<u64>> {
    let size = BATCH_TRANSACTIONS as u64;
    (0..count.div_ceil(size)).map(move |nth| (nth * size..count.min((nth + 1) * size)).collect())
}

/// The time on the clock, and this process's CPU.
async fn timed<T>(work: impl Future<Output = T>) -> (T, [Duration; 2]) {
    let cpu = || cpu_time(std::process::id()).unwrap_or_default();
    let (started, before) = (Instant::now(), cpu());
    (work.await, [started.elapsed(), cpu() - before])
}

impl Bench {
    async fn new(backend: Backend) -> Self {
        // Nothing is started, so the address is never called.
        let site = Site::new(
            backend,
            "[[evm]]\nchain = \"base\"\nrpc_url = \"http://unused.invalid\"",
        );
        let plan = site.config.bridges.clone().unwrap();
        std::fs::create_dir_all(&site.config.data_dir).unwrap();
        let place = plan.place(&site.config.engine);
        place.migrate().await.unwrap();
        let followed = CHAINS.map(String::from).into();
        Self {
            catalog: Arc::new(Catalog {
                followed,
                ..plan.catalog
            }),
            session: BridgeDb::new(place).session().await.unwrap(),
            _site: site,
        }
    }

    fn scan(&self, side: usize, ids: &[u64]) -> Findings {
        let transaction = |id: &u64| {
            let hash = keccak256([*id, side as u64].map(u64::to_be_bytes).concat());
            let relay = Relay {
                route: CHAINS,
                id: *id,
                user: Address::from_word(keccak256(id.to_be_bytes())),
                amounts: [1_000_000_000_000_000 + id, 999_000_000_000_000],
                deadline: u32::MAX.into(),
            };
            Transaction {
                chain: CHAINS[side].into(),
                network: self.catalog.network.clone(),
                height: id / 8,
                block_hash: Some(hex(keccak256((id / 8).to_be_bytes()))),
                time: START + id / 8,
                hash: hex(hash),
                body: Body::Evm(if side == 0 {
                    relay.deposit()
                } else {
                    relay.fill()
                }),
            }
        };
        let transactions = ids.iter().map(transaction).collect();
        Scanner::new(&self.catalog, CHAINS[side], &[]).scan(transactions, |it| it.time)
    }

    async fn store_and_match(&mut self, side: usize, findings: Findings) {
        let feed = match self.session.feed(CHAINS[side]).await.unwrap() {
            Some(feed) => feed,
            None => self.session.open_feed(CHAINS[side], 0).await.unwrap(),
        };
        let leg = findings.legs.last().unwrap();
        let last = Mark {
            height: leg.height,
            hash: leg.block_hash.clone().unwrap(),
            time: leg.time,
        };
        let batch = Batch {
            final_below: last.height + 1,
            last: Some(last),
            findings,
        };
        self.session.extend(&feed, batch).await.unwrap();
        while !self
            .session
            .match_round(&self.catalog, None)
            .await
            .unwrap()
            .is_idle
        {}
    }

    /// Each row once, many to a statement, in one transaction for each batch of legs.
    async fn insert(&mut self, tables: &[(&Table, Vec<Row>)], commits: usize) {
        let connection = self.session.connection();
        for nth in 0..commits {
            connection
                .script(connection.dialect().begin_write())
                .await
                .unwrap();
            for (table, rows) in tables {
                let share = &rows[rows.len() * nth / commits..rows.len() * (nth + 1) / commits];
                let insert = Tuples::insert(table.name, table.columns);
                insert.execute(connection, share).await.unwrap();
            }
            connection.script("COMMIT").await.unwrap();
        }
    }

    async fn completed(&mut self) -> u64 {
        let count = "SELECT COUNT(*) FROM transfers WHERE status = 'completed'";
        self.session
            .connection()
            .scalar(count, [])
            .await
            .unwrap()
            .unwrap()
    }
}
