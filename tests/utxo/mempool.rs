//! The mempool in the Decoder DB, in the news, and in the tracker's answers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bitcoin::OutPoint;
use serde_json::{Value, json};
use xchaind::actors::health::{Role, State};
use xchaind::chain::dev::{Carrier, DevChain, DevTransaction, Fault};
use xchaind::decoder::MempoolAction;
use xchaind::limits::utxo::MEMPOOL_STEP_TRANSACTIONS;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::mempool::MempoolTransaction;

use crate::economy::Economy;
use crate::following::brake;
use crate::on_each_engine;
use crate::stage::{self, Tracker, mempool_rows};
use crate::support::dump::assert_same;
use crate::support::site::{Backend, Site};
use crate::support::{eventually, health, reaches, within};

on_each_engine!(
    actions_come_and_go_without_a_tracker,
    a_key_from_the_mempool_gives_way_to_its_blocks
);

/// The confirmed and pending balances, and the values that can be spent.
fn standing(tracker: &Tracker, account: u32) -> Value {
    let params = json!({ "address": DevChain::address(account) });
    let balances = &tracker.result("get_info", params.clone())["balances"];
    let listing = tracker.result("get_utxos", params);
    let values = listing["utxos"].as_array().unwrap().iter();
    let values = Vec::from_iter(values.map(|entry| json!([entry["value"], entry["height"]])));
    json!([balances["confirmed"], balances["pending"], values])
}

async fn actions_come_and_go_without_a_tracker(backend: Backend) {
    let economy = Economy::start(8).await;
    let (chain, site) = (&economy.chain, Site::new(backend, &economy.section));
    let node = site.start().await;
    reaches(&node, chain.mine(&[])).await;
    let mut news = node.chains()[0].mempool_news();
    let mut expected = Vec::from_iter((0..).zip(Carrier::ALL).map(|(account, carrier)| {
        let data = format!("BROADCAST|0|'\u{1f980}\0 by {carrier:?}");
        let transaction = DevTransaction {
            carrier,
            ..DevTransaction::action(account, &data)
        };
        MempoolAction {
            tx_hash: chain.submit(&transaction).to_string(),
            source: Some(DevChain::address(account)),
            data,
        }
    }));
    expected.sort_by_key(|action| action.tx_hash.clone());
    let mut added = Vec::new();
    while added.len() < expected.len() {
        added.extend(within("news", news.recv()).await.unwrap().added.clone());
    }
    added.sort_by_key(|action| action.tx_hash.clone());
    assert_eq!(added, expected);
    let rows = mempool_rows(&site).await.into_iter();
    let rows = Vec::from_iter(rows.map(|row| MempoolTransaction::from_row(row).unwrap()));
    // Each has its funding, and three have a commit too.
    assert_eq!(rows.len(), 13);
    let stored = rows.iter().filter(|row| !row.data.is_empty());
    assert!(
        stored
            .map(|row| (&row.source, &row.data))
            .eq(expected.iter().map(|it| (&it.source, &it.data)))
    );

    // A new watcher tells only what has changed since the last one's commit.
    assert!(node.chains()[0].restart("mempool-watcher").await);
    chain.evict(expected[0].tx_hash.parse().unwrap());
    let change = within("news", news.recv()).await.unwrap();
    assert_eq!(
        (&change.added[..], &change.removed[..]),
        (&[][..], &[expected[0].tx_hash.clone()][..])
    );
    chain.mine(&[]);
    assert_eq!(within("news", news.recv()).await.unwrap().removed.len(), 4);
    assert!(mempool_rows(&site).await.is_empty());
}

async fn a_key_from_the_mempool_gives_way_to_its_blocks(backend: Backend) {
    let economy = Economy::start(9).await;
    let (chain, site) = (&economy.chain, Site::new(backend, &economy.section));
    let action = |account| DevTransaction::action(account, "BROADCAST|0|hello");
    let node = site.start().await;
    reaches(&node, chain.mine(&[action(0), action(1)])).await;
    assert!(site.dump().await["decoder.pubkeys"].is_empty());
    for account in [0, 2] {
        chain.submit(&action(account));
    }
    let has_key = async || (site.dump().await["decoder.pubkeys"].len() == 1).then_some(());
    eventually("the known source's key", has_key).await;

    reaches(&node, chain.mine(&[action(1)])).await;
    let fresh = Site::new(backend, &economy.section);
    fresh.sync().await;
    assert_same(&site.dump().await, &fresh.dump().await, "once mined");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_payment_is_pending_then_replaced_then_mined() {
    let mut economy = Economy::start(10).await;
    economy.mine(1).await;
    let coin = OutPoint::new(economy.pay(&[economy.reward()], &[(50, 900)]), 0);
    let tip = economy.mine_mempool().await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    let braking = Arc::new(AtomicBool::new(false));
    let tracker = Tracker::start_probed(&site, brake(&braking)).await;
    tracker.settles_at(tip).await;

    let first = economy.pay(&[coin], &[(51, 500), (50, 300)]);
    economy.pay(&[OutPoint::new(first, 0)], &[(52, 400)]);
    tracker.has_seen(2).await;
    assert_eq!(
        standing(&tracker, 50),
        json!(["0.00000900", "-0.00000600", [["300", null]]])
    );
    assert_eq!(
        standing(&tracker, 51),
        json!(["0.00000000", "0.00000000", []])
    );
    assert_eq!(
        standing(&tracker, 52),
        json!(["0.00000000", "0.00000400", [["400", null]]])
    );

    economy.chain.evict(first);
    economy.pay(&[coin], &[(50, 700)]);
    tracker.has_seen(1).await;
    let pending = json!(["0.00000900", "-0.00000200", [["700", null]]]);
    assert_eq!(standing(&tracker, 50), pending);
    assert_eq!(
        standing(&tracker, 52),
        json!(["0.00000000", "0.00000000", []])
    );

    // Out of the mempool and not yet in the set, its input must not look unspent again.
    braking.store(true, Ordering::SeqCst);
    let tip = economy.mine_mempool().await;
    tracker.has_seen(0).await;
    assert_eq!(standing(&tracker, 50), pending);
    braking.store(false, Ordering::SeqCst);
    tracker.settles_at(tip).await;
    assert_eq!(
        standing(&tracker, 50),
        json!(["0.00000700", "0.00000000", [["700", 3]]])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_vanished_transaction_is_normal_and_a_failed_listing_is_no_empty_mempool() {
    let mut economy = Economy::start(11).await;
    let tip = economy.mine(1).await;
    let mut coin = economy.reward();
    let count = 2 * MEMPOOL_STEP_TRANSACTIONS + 1;
    for _ in 0..count {
        coin = OutPoint::new(economy.pay(&[coin], &[(50, 5)]), 0);
    }
    economy.chain.misbehave(Some(Fault::Vanishing));
    let site = stage::site(Backend::Sqlite, &economy.section);
    let tracker = Tracker::start(&site).await;
    tracker.settles_at(tip).await;
    let pending = json!(["0.00000000", "0.00000005", [["5", null]]]);
    assert_eq!(standing(&tracker, 50), pending);
    assert!(tracker.result("get_sync_status", json!({}))["mempool_rpc_failures"].is_null());

    economy.chain.misbehave(Some(Fault::NoMempool));
    health(&tracker.node, "the wait", |chain| {
        matches!(chain.actors[&Role::MempoolWatcher].state, State::Waiting(_)).then_some(())
    })
    .await;
    let status = tracker.result("get_sync_status", json!({}));
    assert_eq!(
        (&status["synced"], &status["mempool_ready"]),
        (&json!(true), &json!(false))
    );
    assert_eq!(
        (standing(&tracker, 50), mempool_rows(&site).await.len()),
        (pending, count)
    );
    reaches(&tracker.node, economy.mine_mempool().await).await;

    economy.chain.misbehave(None);
    tracker.has_seen(0).await;
    economy.judge(&tracker, "after the fault").await;
}
