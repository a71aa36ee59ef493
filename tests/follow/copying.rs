//! A follower ends with its source's tables, whatever happens on the way.

use serde_json::{Value, json};
use xchaind::actors::health::Role;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::storage::Database;

use crate::fake::Fake;
use crate::on_each_engine;
use crate::stage::{Origin, Running, contents, follower};
use crate::support::dump::assert_same;
use crate::support::http::{get, post};
use crate::support::process::Process;
use crate::support::site::{Backend, Site, dev_section};
use crate::support::{eventually, reaches, within};

on_each_engine!(
    any_history_is_copied_and_passed_on,
    a_reorg_while_it_was_stopped_is_found
);

const FULL_SNAPSHOT: &str = "/snapshot/indexer/bitcoin/regtest";

fn full_snapshots(proxy: &Fake) -> usize {
    proxy.requests(FULL_SNAPSHOT) - proxy.requests(&format!("{FULL_SNAPSHOT}/"))
}

async fn any_history_is_copied_and_passed_on(backend: Backend) {
    let mut origin = Origin::start(backend).await;
    let site = follower(backend, &[origin.url()]);
    let first = Running::at(&site).await;
    let second_site = follower(Backend::Sqlite, &[first.url()]);
    let second = Running::at(&second_site).await;
    second.copies(&origin.site).await;

    let mut random = fastrand::Rng::with_seed(4);
    while origin.chain.tip().height < 110 {
        let depth = random.u64(..=(origin.chain.tip().height - 6).min(5)) * random.u64(..2);
        origin.reorg(depth, random.u64(1..depth + 9)).await;
        if random.bool() {
            first.copies(&origin.site).await;
        }
    }
    first.copies(&origin.site).await;
    second.copies(&origin.site).await;
    assert!(first.health().ledger.reorgs > 0);
    assert_eq!(
        contents(&site.store(Database::Indexer)).await["merkle_epochs"].len(),
        1
    );
    within("readiness", second.node.health().at_tip())
        .await
        .unwrap();
    assert!(
        Process::at(&site, "verify")
            .succeeds()
            .await
            .contains("every hash chain")
    );
}

async fn a_reorg_while_it_was_stopped_is_found(backend: Backend) {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let proxy = Fake::proxy(origin.url(), |_, _| {}).await;
    let site = follower(backend, std::slice::from_ref(&proxy.url));
    // The bootstrap is at block 8. The forks are above it, within a catch-up, and below it.
    for (depth, blocks, snapshots) in [(0, 0, 1), (0, 30, 1), (20, 21, 1), (3, 2, 1), (32, 5, 2)] {
        let height = origin.reorg(depth, blocks).await;
        let running = Running::at(&site).await;
        within("the tip", running.node.health().at_tip())
            .await
            .unwrap();
        assert_eq!(running.height(), Some(height));
        assert_eq!(
            full_snapshots(&proxy),
            snapshots,
            "after a reorg of {depth}"
        );
        assert_same_ledger(&site, &origin.site).await;
        running.stop().await;
    }
}

/// Stock frames carry neither markets nor keys, nor changes to rows that no hash covers.
async fn assert_same_ledger(copy: &Site, source: &Site) {
    let mut dumps = Vec::new();
    for site in [copy, source] {
        let mut dump = contents(&site.store(Database::Indexer)).await;
        dump.retain(|table, _| !["markets", "pubkeys"].contains(&table.as_str()));
        dumps.push(dump);
    }
    assert_same(&dumps[0], &dumps[1], "the copy");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missed_block_is_fetched_without_waiting_for_the_next() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    // What a subscriber hears when it connects again.
    let lose_block = |_: &str, frame: &mut Value| {
        if frame["type"] == "block" && frame["block_index"] == 9 {
            frame["type"] = json!("status");
        }
    };
    let proxy = Fake::proxy(origin.url(), lose_block).await;
    let site = follower(Backend::Sqlite, std::slice::from_ref(&proxy.url));
    let running = Running::at(&site).await;
    running.reaches_height(8).await;
    running.reaches_height(origin.mine(1).await).await;
    assert_same_ledger(&site, &origin.site).await;
    assert_eq!(full_snapshots(&proxy), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn tables_that_are_a_servers_own_are_passed_over() {
    let origin = Origin::start(Backend::Sqlite).await;
    let add_own = |path: &str, body: &mut Value| {
        if path == FULL_SNAPSHOT {
            body["tables"]["node_blocks"] = json!([{ "block_index": 99, "block_hash": "" }]);
            body["tables"]["state_tree_nodes"] = json!([{ "id": 1, "node_hash": "00" }]);
        }
    };
    let proxy = Fake::proxy(origin.url(), add_own).await;
    let site = follower(Backend::Sqlite, std::slice::from_ref(&proxy.url));
    Running::at(&site).await.copies(&origin.site).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_stock_frames_leave_out_is_derived_or_fetched() {
    let origin = Origin::start(Backend::Sqlite).await;
    let hide_escrowed_ownership = |_: &str, frame: &mut Value| {
        let tokens = frame
            .pointer_mut("/updated_rows/tokens")
            .and_then(Value::as_array_mut);
        for token in tokens.into_iter().flatten() {
            token["escrow_action_index"] = Value::Null;
        }
    };
    let proxy = Fake::proxy(origin.url(), hide_escrowed_ownership).await;
    let site = follower(Backend::Sqlite, std::slice::from_ref(&proxy.url));
    let running = Running::at(&site).await;
    running.reaches_height(8).await;

    let address = DevChain::address(1);
    let expiration = DevChain::now() + 86_400;
    let actions = [
        "ISSUE|0|DEED|10|10|0|a deed|10".to_owned(),
        format!("DISPENSER|0|BTC|DEED|1||5|BTC||0.1|{address}||||{expiration}"),
        format!("ORDER|0|BTC|DEED||1|BTC|XCHAIN|5|||{expiration}"),
    ];
    let actions = actions.map(|text| DevTransaction::action(1, &text));
    for block in [&actions[..2], &actions[2..]] {
        let tip = origin.chain.mine(block);
        reaches(&origin.running.node, tip).await;
        running.reaches_height(tip.height).await;
    }
    let mut db = site.store(Database::Indexer).connect().await.unwrap();
    let sql = "SELECT COUNT(*) FROM tokens WHERE escrow_action_index IS NOT NULL";
    assert!(db.scalar::<u64>(sql, []).await.unwrap() > Some(0));
    assert_same_ledger(&site, &origin.site).await;

    let wanted = contents(&origin.site.store(Database::Decoder))
        .await
        .remove("dispensers");
    assert!(!wanted.as_ref().unwrap().is_empty());
    let has_them = async || {
        let held = contents(&site.store(Database::Decoder))
            .await
            .remove("dispensers");
        (held == wanted).then_some(())
    };
    eventually("the dispensers", has_them).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_source_with_a_key_is_followed_only_with_it() {
    let origin = Origin::start(Backend::Sqlite).await;
    let listeners = "[api]\nlisten = \"127.0.0.1:0\"\nkey = \"not-for-logs\"\n[admin]\nlisten = \"127.0.0.1:0\"\n";
    let keyed_site = Site::with_file(&format!("{listeners}{}", dev_section(&origin.chain)));
    let keyed = Running::at(&keyed_site).await;
    reaches(&keyed.node, origin.chain.tip()).await;

    let site = follower(Backend::Sqlite, &[keyed.url()]);
    let running = Running::at(&site).await;
    running.waits(Role::SyncPeer, "401").await;

    let entry = format!("{{ url = {:?}, key = \"not-for-logs\" }}", keyed.url());
    let section = format!("[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nfollow = [{entry}]\n");
    let site = Site::with_file(&format!("{listeners}{section}"));
    let running = Running::at(&site).await;
    running.copies(&keyed_site).await;
    let path = format!("{}/halt/clear/indexer/bitcoin/regtest", running.servers.api);
    assert_eq!(post(&path, "").status, 401);
    assert_eq!(post(&path, "Bearer not-for-logs").json()["halted"], false);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_command_line_follows_and_keeps_the_two_kinds_of_database_apart() {
    let origin = Origin::start(Backend::Sqlite).await;
    let site = follower(Backend::Sqlite, &[origin.url()]);
    Process::at(&site, "run --exit-at-tip").succeeds().await;
    Process::at(&site, "rollback --to 3")
        .fails_with("is followed")
        .await;
    Process::at(&site, "reindex")
        .fails_with("is followed")
        .await;

    let running = Running::at(&site).await;
    within("the tip", running.node.health().at_tip())
        .await
        .unwrap();
    let status = get(&format!(
        "{}/status/indexer/bitcoin/regtest",
        running.servers.api
    ))
    .json();
    let expected =
        json!({ "block_height": 8, "source_height": 8, "halted": false, "source_quorum": 1 });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(status[name], *value, "{name}");
    }
    running.stop().await;

    std::fs::write(site.file(), dev_section(&origin.chain)).unwrap();
    Process::at(&site, "run")
        .fails_with("holds the \"followed decoder database")
        .await;
}
