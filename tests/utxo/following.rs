//! The set follows the chain through reorgs and faults, and the ledger never waits for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use serde_json::json;
use xchaind::actors::health::{Role, State};
use xchaind::chain::Network;
use xchaind::chain::dev::{DevChain, Fault};
use xchaind::config::Config;
use xchaind::limits::utxo::UNDO_BLOCKS;
use xchaind::probe::{Probe, Step};

use crate::economy::Economy;
use crate::stage::{self, TRACKED, Tracker};
use crate::support::site::{Backend, Site};
use crate::support::{eventually, health, http, reaches};

/// Holds the tracker before each commit for as long as the flag is up.
pub fn brake(is_on: &Arc<AtomicBool>) -> Probe {
    let is_on = is_on.clone();
    Probe::new(move |actor, step| {
        let is_on = is_on.clone();
        async move {
            while (actor, step) == ("utxo-tracker", Step::Decoded) && is_on.load(Ordering::SeqCst) {
                tokio::time::sleep(std::time::Duration::from_millis(5)).await;
            }
        }
        .boxed()
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn random_blocks_reorgs_and_restarts_end_as_the_model_does() {
    let mut economy = Economy::start(1).await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    economy.mine(20).await;
    let mut random = fastrand::Rng::with_seed(1);
    for life in 0..3 {
        let tracker = Tracker::start(&site).await;
        for round in 0..4 {
            economy.mine(random.usize(..20)).await;
            economy
                .judge(&tracker, &format!("blocks {life}.{round}"))
                .await;
            economy.reorg(random.usize(1..15)).await;
            economy
                .judge(&tracker, &format!("reorg {life}.{round}"))
                .await;
        }
        tracker.stop().await;
        economy.reorg(5).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_undo_data_reaches_exactly_as_far_as_it_should_and_a_deeper_reorg_rebuilds() {
    let window = UNDO_BLOCKS as usize;
    let mut economy = Economy::start(2).await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    economy.mine(window + 40).await;
    site.sync().await;
    let braking = Arc::new(AtomicBool::new(false));
    for (depth, is_rebuilt) in [(200, false), (window, false), (window + 1, true)] {
        economy.reorg(depth).await;
        braking.store(true, Ordering::SeqCst);
        let tracker = Tracker::start_probed(&site, brake(&braking)).await;
        health(&tracker.node, "the reorg", |chain| {
            (chain.utxo.as_ref()?.reorgs == 1).then_some(())
        })
        .await;
        let reply = tracker.get(&format!("balance/{}", DevChain::address(0)));
        if is_rebuilt {
            assert_eq!(
                (reply.status, &reply.json()["code"]),
                (503, &json!("REBUILDING"))
            );
            assert_eq!(tracker.get("status").json()["status"], "rebuilding");
        } else {
            let fork = (economy.chain.tip().height - 1 - depth as u64).to_string();
            assert_eq!(reply.header("x-tracker-height"), Some(&*fork));
            assert_eq!(reply.header("x-synced"), Some("false"));
        }
        let status = tracker.result("get_sync_status", json!({}));
        assert_eq!(
            (&status["synced"], &status["last_reorg_depth"]),
            (&json!(false), &json!(depth))
        );
        braking.store(false, Ordering::SeqCst);
        economy.judge(&tracker, &format!("depth {depth}")).await;
        tracker.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn each_fault_of_the_coin_node_is_waited_out() {
    let mut economy = Economy::start(3).await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    economy.mine(10).await;
    let tracker = Tracker::start(&site).await;
    for fault in [Fault::Down, Fault::WarmingUp, Fault::Behind(4)] {
        economy.judge(&tracker, "before").await;
        economy.chain.misbehave(Some(fault));
        health(&tracker.node, "the wait", |chain| {
            matches!(chain.actors[&Role::UtxoTracker].state, State::Waiting(_)).then_some(())
        })
        .await;
        let status = tracker.result("get_sync_status", json!({}));
        assert_eq!(status["synced"], false, "{fault:?}");
        assert_eq!(status["tracker_height"], economy.chain.tip().height);
        assert_eq!(status["reorg_count"], 0);
        economy.chain.misbehave(None);
        economy.mine(2).await;
    }
    economy.judge(&tracker, "after").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stuck_tracker_holds_up_readiness_and_not_the_ledger() {
    let mut economy = Economy::start(4).await;
    let section = economy.section.clone() + &TRACKED.replace("false", "true");
    let site = Site::new(Backend::Sqlite, &section);
    let braking = Arc::new(AtomicBool::new(true));
    let tracker = Tracker::start_probed(&site, brake(&braking)).await;
    reaches(&tracker.node, economy.mine(9).await).await;
    assert!(
        tracker.node.health().chains()[0]
            .1
            .not_ready(Network::Regtest)
            .is_some()
    );

    braking.store(false, Ordering::SeqCst);
    tracker.restart("utxo-tracker").await;
    economy.judge(&tracker, "set free").await;
    let admin = tracker.servers.admin;
    let is_ready = async || (http::get(&format!("{admin}/readyz")).status == 200).then_some(());
    eventually("readiness", is_ready).await;
    let actors = http::get(&format!("{admin}/admin/actors")).json();
    for (name, restarts) in [("utxo-tracker", 1), ("mempool-watcher", 0)] {
        let mut rows = actors.as_array().unwrap().iter();
        let row = rows.find(|row| row["actor"] == name).unwrap();
        assert_eq!(
            (&row["height"], &row["restarts"]),
            (&json!(9), &json!(restarts))
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_damaged_store_halts_the_tracker_alone_and_names_the_remedy() {
    let mut economy = Economy::start(5).await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    economy.mine(5).await;
    site.sync().await;
    let folder = site.config.data_dir.join("XChain_BTC_Regtest_Utxo");
    std::fs::write(folder.join("CURRENT"), "no newline").unwrap();

    let tracker = Tracker::start(&site).await;
    let tip = economy.mine(2).await;
    let reason = health(&tracker.node, "the halt", |chain| {
        let (_, reason) = chain.halt().filter(|_| chain.decoder.tip == Some(tip))?;
        Some(reason.to_owned())
    })
    .await;
    assert!(
        reason.contains("Regtest_Utxo") && reason.contains("Delete"),
        "{reason}"
    );
    let status = tracker.get("status");
    assert_eq!(
        (status.status, &status.json()["status"]),
        (503, &json!("halted"))
    );
    assert!(!status.text.contains("Regtest_Utxo"));
    assert_eq!(
        tracker
            .get(&format!("info/{}", DevChain::address(0)))
            .status,
        503
    );

    std::fs::remove_dir_all(folder).unwrap();
    tracker.restart("utxo-tracker").await;
    economy.judge(&tracker, "built again").await;
}

#[test]
fn a_tracker_needs_a_coin_node_and_an_address() {
    let chain = "[[chain]]\ncoin = \"LTC\"\nnetwork = \"regtest\"\n";
    let node = "rpc_url = \"http://127.0.0.1:1\"\nrpc_cookie_file = \"c\"\n";
    for (keys, words) in [
        (
            format!("follow = [\"http://127.0.0.1:1\"]\n{TRACKED}"),
            "needs rpc_url",
        ),
        (
            format!("{node}utxo_listen = \"3001\""),
            "an IP address and a port",
        ),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{chain}{keys}")).unwrap();
        let error = Config::load(file.path()).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}
