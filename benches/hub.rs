//! Times a mirror's bootstrap beside bare inserts of the same rows, and the ledger's price lookups.
//!
//! Each argument is a number of rows. The hub runs in this process, on SQLite.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::time::{Duration, Instant};

use xchaind::api::Servers;
use xchaind::chain::dev::DevChain;
use xchaind::hub::ledger::Oracle;
use xchaind::ledger::hub::{Answer, Question, Window};
use xchaind::storage::Place;
use xchaind::storage::hub::Mirrored;
use xchaind::storage::registry::{Cell, Row, Value};
use xchaind::storage::sql::Tuples;

use self::support::process::Process;
use self::support::site::{Backend, Site};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PAIRS: [&str; 4] = ["BTC/USD", "DOGE/USD", "LTC/USD", "XCHAIN/USD"];
const FIRST_TIME: u64 = 1_500_000_000;
const ROWS_PER_COMMIT: u64 = 10_000;
const LOOKUPS: usize = 5_000;

#[tokio::main]
async fn main() {
    let mut sizes = Vec::from_iter(std::env::args().filter_map(|word| word.parse::<u64>().ok()));
    if sizes.is_empty() {
        sizes.extend([1_000, 1_000_000]);
    }
    let mariadb = std::env::var_os("XCHAIND_TEST_MARIADB").map(|_| Backend::MariaDb);
    for rows in sizes {
        let hub = Site::new(
            Backend::Sqlite,
            "[hub]\nlisten = \"127.0.0.1:0\"\napi_key = \"key\"",
        );
        fill(&hub, rows).await;
        let servers = Servers::start(&hub.config, hub.start().await)
            .await
            .unwrap();
        let section = format!(
            "[hub]\nurl = \"http://{}\"\napi_key = \"key\"",
            servers.hub.unwrap()
        );
        for backend in [Backend::Sqlite].into_iter().chain(mariadb) {
            let floor = fill(&Site::new(backend, &section), rows).await;
            let mirror = Site::new(backend, &section);
            let started = Instant::now();
            let mut process = Process::at(&mirror, "run --exit-at-tip");
            let mut peak_bytes = 0;
            while process.exit_status().is_none() {
                peak_bytes = process.peak_memory_bytes().unwrap_or(peak_bytes);
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
            let (time, place) = (started.elapsed(), mirror.config.engine.hub());
            let mut connection = place.connect().await.unwrap();
            assert_eq!(
                connection
                    .scalar("SELECT COUNT(*) FROM price_snapshots", [])
                    .await
                    .unwrap(),
                Some(rows)
            );
            println!(
                "{backend:?}, {rows} rows: bootstrap {time:.2?} in {} MB, bare inserts {floor:.2?} ({:.2}x)",
                peak_bytes >> 20,
                time.div_duration_f64(floor)
            );
            look_up(&place, rows / PAIRS.len() as u64).await;
        }
    }
}

/// Returns the time that the inserts and commits alone took.
async fn fill(site: &Site, rows: u64) -> Duration {
    let (place, table) = (site.config.engine.hub(), Mirrored::Rounds.table());
    std::fs::create_dir_all(&site.config.data_dir).unwrap();
    place.migrate().await.unwrap();
    let (mut connection, mut time) = (place.connect().await.unwrap(), Duration::ZERO);
    for first in (0..rows).step_by(ROWS_PER_COMMIT as usize) {
        let page = Vec::from_iter((first..rows.min(first + ROWS_PER_COMMIT)).map(row));
        let started = Instant::now();
        connection
            .script(connection.dialect().begin_write())
            .await
            .unwrap();
        Tuples::insert(table.name, table.columns)
            .execute(&mut connection, &page)
            .await
            .unwrap();
        connection.script("COMMIT").await.unwrap();
        time += started.elapsed();
    }
    time
}

/// A round every ten minutes, with three signatures.
fn row(number: u64) -> Row {
    let round = number / PAIRS.len() as u64;
    let signature = format!(r#"{{"pubkey":"{round:064x}","sig":"{round:0128x}"}}"#);
    Mirrored::Rounds.row([
        ("id", (number + 1).into_value()),
        ("round_number", round.into_value()),
        (
            "coin_pair",
            Value::Text(PAIRS[number as usize % PAIRS.len()].into()),
        ),
        ("price", Value::Text(format!("{}.25", number % 90_000 + 1))),
        ("reference_block", round.into_value()),
        ("block_timestamp", (FIRST_TIME + round * 600).into_value()),
        (
            "consensus_proof",
            Value::Text(format!("[{signature},{signature},{signature}]")),
        ),
        ("source_action_index", round.into_value()),
    ])
}

/// In the order in which a ledger asks, from some round on, and then at random over the whole history.
async fn look_up(place: &Place, rounds: u64) {
    let mut oracle = Oracle::open(place, DevChain::CHAIN, false).await.unwrap();
    oracle.begin().await.unwrap();
    type Ask = fn(String, u64) -> Question;
    let questions: [(&str, Ask); 3] = [
        ("by height", |pair, height| Question::PriceAtHeight {
            pair,
            height,
        }),
        ("by time", |pair, round| Question::PriceAtTime {
            pair,
            time: FIRST_TIME + round * 600,
        }),
        ("newest of a day", |pair, round| {
            let to = FIRST_TIME + round * 600;
            Question::Prices {
                pair,
                window: Window {
                    from: to - 86_400,
                    to,
                    newest_only: true,
                },
            }
        }),
    ];
    for (name, question) in questions {
        let mut ask = async |round| {
            let started = Instant::now();
            let answer = oracle
                .answer(&question(PAIRS[2].into(), round))
                .await
                .unwrap();
            assert!(matches!(answer, Some(Answer::Prices(it)) if it[0].round_number == round));
            started.elapsed()
        };
        let (first, start, mut medians) = (ask(0).await, fastrand::u64(..rounds), Vec::new());
        for is_random in [false, true] {
            let mut times = Vec::new();
            for round in (start..).take(LOOKUPS) {
                times.push(ask(if is_random { fastrand::u64(..) } else { round } % rounds).await);
            }
            times.sort();
            medians.push(times[LOOKUPS / 2]);
        }
        println!("  lookup {name}: {medians:.2?} in order and at random; the first {first:.1?}");
    }
}
