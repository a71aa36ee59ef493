//! Random actions, reorgs and restarts: the invariant holds, and the end is that of a fresh sync.

use std::collections::BTreeMap;
use std::time::Duration;

use bigdecimal::{BigDecimal, Zero};
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::storage::Database;
use xchaind::storage::registry::{Cell, Row};
use xchaind::storage::sql::Connection;

use crate::support::process::Process;
use crate::support::reaches;
use crate::support::site::{Backend, Site};
use crate::{assert_as_fresh, on_each_engine};

on_each_engine!(any_history_ends_as_a_fresh_sync_of_its_winning_chain);

async fn any_history_ends_as_a_fresh_sync_of_its_winning_chain(backend: Backend) {
    let seeds = std::env::var("XCHAIND_TEST_SEEDS").map_or(4, |count| count.parse().unwrap());
    for seed in 0..seeds {
        println!("seed {seed}");
        run(backend, seed).await;
    }
}

async fn run(backend: Backend, seed: u64) {
    let (chain, mut random) = (
        DevChain::start().await.unwrap(),
        fastrand::Rng::with_seed(seed),
    );
    let mut miner = Miner::new(&chain, seed);
    miner.mine(5, 8);
    if seed % 2 == 1 {
        miner = miner.hostile();
    }
    let site = Site::following(backend, &chain);
    let node = site.start().await;
    for _ in 0..24 {
        // The first blocks stay, since they hand out the gas that the rest needs.
        let deepest = (chain.tip().height - 5).min(6);
        let depth = if random.bool() {
            0
        } else {
            random.u64(..=deepest)
        };
        let tip = miner.reorg(depth, random.u64(1..=depth + 3), random.usize(..20));
        match random.u8(..4) {
            0 => {
                reaches(&node, tip).await;
                assert_conserved(&site).await;
            }
            // Without a pause, the chain changes again under the work that this sets off.
            1 => assert!(node.chains()[0].restart("block-poller").await),
            2 => assert!(node.chains()[0].restart("ledger-writer").await),
            _ => tokio::time::sleep(Duration::from_millis(random.u64(..100))).await,
        }
    }
    reaches(&node, chain.tip()).await;
    assert!(
        assert_conserved(&site).await > 1,
        "the actions made too few balances to show anything"
    );
    assert_as_fresh(&site, &chain, &format!("seed {seed}")).await;
    Process::at(&site, "verify").succeeds().await;
}

/// Adds the rows up apart from the ledger's own code. Returns the number of balances.
async fn assert_conserved(site: &Site) -> usize {
    let db = &mut site.store(Database::Indexer).connect().await.unwrap();
    let balances = sums(db, "address_id, tick_id", &[("balances", "amount", 1)]).await;
    let entries = [
        ("credits", "amount", 1),
        ("debits", "amount", -1),
        ("escrows", "amount", 1),
    ];
    assert_eq!(
        balances,
        sums(db, "address_id, tick_id", &entries[..2]).await
    );
    assert!(balances.values().all(|amount| *amount > BigDecimal::zero()));
    let supplies = sums(db, "tick_id", &[("tokens", "supply", 1)]).await;
    assert_eq!(supplies, sums(db, "tick_id", &entries).await);
    balances.len()
}

/// The totals that are not zero, of columns with a sign each.
async fn sums(
    db: &mut Connection,
    key: &str,
    terms: &[(&str, &str, i8)],
) -> BTreeMap<Row, BigDecimal> {
    let mut totals = BTreeMap::<Row, BigDecimal>::new();
    for (table, column, sign) in terms {
        let sql = format!("SELECT {key}, {column} FROM {table} WHERE {column} IS NOT NULL");
        for mut row in db.fetch(&sql, []).await.unwrap() {
            let amount = row.pop().and_then(String::from_value).unwrap();
            *totals.entry(row).or_default() += amount.parse::<BigDecimal>().unwrap() * sign;
        }
    }
    totals.retain(|_, total| !total.is_zero());
    totals
}
