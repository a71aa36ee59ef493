//! The commands, run as a user runs them.

use xchaind::chain::dev::{DevChain, Fault};
use xchaind::storage::Database;

use crate::support::dump::{assert_same, snapshot};
use crate::support::eventually;
use crate::support::http::get;
use crate::support::process::Process;
use crate::support::site::{Backend, Site, dev_section};
use crate::{UNIMPLEMENTED, action, on_each_engine, setting};

on_each_engine!(
    verify_names_the_first_difference,
    rollback_removes_blocks_and_a_run_brings_them_back,
    reindex_rebuilds_a_damaged_ledger_with_no_coin_node
);

async fn verify_names_the_first_difference(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    chain.mine(&[action(0, "ISSUE|0|XCHAIN|21000000|1000|8")]);
    chain.mine(&[action(1, "MINT|0|XCHAIN|100")]);
    chain.mine(&[action(1, "DESTROY|0|XCHAIN|40")]);
    let site = Site::following(backend, &chain);
    Process::at(&site, "verify")
        .fails_with("does not exist")
        .await;
    site.sync().await;
    assert!(
        Process::at(&site, "verify")
            .succeeds()
            .await
            .contains("up to block 3")
    );

    // Each damage is found before those that came before it.
    let mut database = site.store(Database::Indexer).connect().await.unwrap();
    for (damage, words) in [
        (
            "DELETE FROM node_tree_leaves",
            "node_tree_leaves differs from the ledger",
        ),
        (
            "UPDATE tokens SET supply = '61'",
            "supply of \"XCHAIN\" is \"61\", but its entries add up to 60",
        ),
        (
            "UPDATE balances SET amount = '59'",
            "is 59, but its entries add up to 60",
        ),
        (
            "INSERT INTO credits VALUES (99, 1, 1, '1')",
            "action 99, which is not stored",
        ),
        (
            "DELETE FROM sync_meta WHERE block_index = 3",
            "block 3: sync_meta has []",
        ),
        (
            "UPDATE state_tree_roots SET state_root = stakes_root WHERE block_index = 3",
            "block 3: state_tree_roots has",
        ),
        ("DELETE FROM debits", "block 3: the stored ledger hash"),
        (
            "UPDATE credits SET amount = '101'",
            "block 2: the stored ledger hash",
        ),
        (
            "DELETE FROM blocks WHERE block_index = 3",
            "block 3 is missing",
        ),
    ] {
        database.script(damage).await.unwrap();
        Process::at(&site, "verify").fails_with(words).await;
    }
}

async fn rollback_removes_blocks_and_a_run_brings_them_back(backend: Backend) {
    let (_chain, mut miner, site) = setting(backend).await;
    Process::at(&site, "rollback --to 8")
        .fails_with("does not exist")
        .await;
    site.sync().await;
    let at_8 = site.dump().await;
    miner.mine(5, 4);
    Process::at(&site, "run --exit-at-tip").succeeds().await;
    let at_13 = site.dump().await;

    let report = Process::at(&site, "rollback --to 8").succeeds().await;
    assert!(
        report.contains("BTC/regtest indexer: removed 5 blocks, now at block 8"),
        "{report}"
    );
    assert_same(&site.dump().await, &at_8, "rolled back");
    assert!(
        Process::at(&site, "rollback --to 99")
            .succeeds()
            .await
            .contains("removed 0 blocks")
    );
    Process::at(&site, "rollback --to 1 --chain LTC/regtest")
        .fails_with("not among the configured")
        .await;
    Process::at(&site, "run --exit-at-tip").succeeds().await;
    assert_same(&site.dump().await, &at_13, "synced again");
}

async fn reindex_rebuilds_a_damaged_ledger_with_no_coin_node(backend: Backend) {
    let (chain, _, site) = setting(backend).await;
    site.sync().await;
    let expected = site.dump().await;
    chain.misbehave(Some(Fault::Down));
    for damage in [
        "DELETE FROM blocks WHERE block_index = 3; DELETE FROM node_undo",
        "DROP TABLE blocks",
    ] {
        site.store(Database::Indexer)
            .connect()
            .await
            .unwrap()
            .script(damage)
            .await
            .unwrap();
        assert!(
            Process::at(&site, "reindex")
                .succeeds()
                .await
                .contains("up to block 8")
        );
        assert_same(&site.dump().await, &expected, damage);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn exit_at_tip_fails_if_a_chain_halts() {
    let (chain, _, site) = setting(Backend::Sqlite).await;
    let before = chain.tip();
    chain.mine(&[action(1, UNIMPLEMENTED)]);
    Process::at(&site, "run --exit-at-tip")
        .fails_with("BTC/regtest halted")
        .await;
    assert_eq!(
        snapshot(&site.store(Database::Indexer)).await.0,
        Some(before)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn what_stops_a_start_is_named() {
    let (chain, _, site) = setting(Backend::Sqlite).await;
    std::fs::write(site.file(), dev_section(&chain) + "ledgr = true").unwrap();
    Process::at(&site, "run")
        .fails_with("xchaind.toml, line 7, ledgr: unknown field")
        .await;
    std::fs::remove_file(site.file()).unwrap();
    Process::at(&site, "run").fails_with("cannot read").await;

    let taken = format!("[api]\nlisten = \"{}\"\n", chain.url().authority());
    Process::at(&Site::with_file(&(taken + &dev_section(&chain))), "run")
        .fails_with("(api.listen)")
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn dev_says_where_to_look_produces_blocks_and_leaves_nothing_behind() {
    let process = Process::start([
        "dev",
        "--api-listen=127.0.0.1:0",
        "--admin-listen=127.0.0.1:0",
    ]);
    let (api, admin) = process.listeners().await;
    let height = || get(&format!("{admin}/readyz")).json()["chains"][0]["height"].as_u64();
    eventually("a new block", async || {
        height().filter(|height| *height > 20)
    })
    .await;
    for coin in ["RLTC", "RDOGE"] {
        let issues = format!("{api}/{coin}/api/issues/GOLD/token");
        let first = eventually("a fee paid in the coin", async || {
            get(&issues).json()["data"].as_array()?.last().cloned()
        });
        assert_eq!(first.await["status"], "valid");
    }
    process.terminate();
    let greeting = process.succeeds().await;
    assert!(greeting.contains(&format!("ws://{api}/subscribe/")) && greeting.contains(&admin));
    let ledger = greeting
        .split_whitespace()
        .find(|word| word.ends_with(".sqlite"))
        .unwrap();
    assert!(!std::path::Path::new(ledger).parent().unwrap().exists());
}
