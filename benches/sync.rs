//! Times a full sync by the real binary, beside the bare fetch of the same blocks.
//!
//! An argument is a number of blocks to mine on the built-in chain, or a gzipped file of LTC/regtest
//! blocks, one in hex on each line, to load into a litecoind.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::time::Duration;

use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::storage::Database;

use self::support::litecoind::Litecoind;
use self::support::site::{Backend, Site, dev_section};
use self::support::timing;

const RUNS: usize = 5;

#[tokio::main]
async fn main() {
    let mut chains = Vec::from_iter(
        std::env::args()
            .skip(1)
            .filter(|word| !word.starts_with('-')),
    );
    if chains.is_empty() {
        chains.push("300".into());
    }
    for name in chains {
        if let Ok(blocks) = name.parse() {
            let chain = DevChain::start().await.unwrap();
            Miner::new(&chain, 1).mine(blocks, 40);
            compare("The built-in chain", &dev_section(&chain)).await;
        } else {
            let litecoind = Litecoind::start().await;
            litecoind.load(&support::data::read(name.as_ref()));
            compare(&name, &litecoind.section()).await;
        }
    }
}

async fn compare(name: &str, section: &str) {
    println!("{name}: the median of {RUNS} runs, and their range");
    let site = Site::new(Backend::Sqlite, section);
    let coin_node = site.config.chains[0].coin_node.as_ref().unwrap();
    report("bare fetch", async || timing::bare_fetch(coin_node).await).await;
    report("SQLite, decoder alone", async || {
        sync(Backend::Sqlite, &format!("{section}ledger = false")).await
    })
    .await;
    report("SQLite, with the ledger", async || {
        sync(Backend::Sqlite, section).await
    })
    .await;
    if std::env::var_os("XCHAIND_TEST_MARIADB").is_some() {
        report("MariaDB, with the ledger", async || {
            sync(Backend::MariaDb, section).await
        })
        .await;
    }
}

async fn report(name: &str, mut run: impl AsyncFnMut() -> (Duration, String)) {
    let mut runs = Vec::new();
    for _ in 0..RUNS {
        runs.push(run().await);
    }
    runs.sort();
    let [least, median, most] = [0, RUNS / 2, RUNS - 1].map(|run| runs[run].0.as_secs_f64());
    println!(
        "  {name:25} {median:5.2} s ({least:.2} to {most:.2})  {}",
        runs[RUNS / 2].1
    );
}

/// From the start of the process, with no database yet, to its exit at the tip.
async fn sync(backend: Backend, section: &str) -> (Duration, String) {
    let site = Site::new(backend, section);
    let cost = timing::sync(&site).await;
    let mut decoder = site.store(Database::Decoder).connect().await.unwrap();
    let actions: u64 = decoder
        .scalar("SELECT COUNT(*) FROM transactions", [])
        .await
        .unwrap()
        .unwrap();
    (
        cost.wall,
        format!(
            "{actions} actions, peak RSS {} MB",
            cost.peak_bytes / 1_000_000
        ),
    )
}
