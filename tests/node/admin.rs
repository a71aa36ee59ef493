//! The admin routes of a running process.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use xchaind::chain::dev::Fault;

use crate::support::eventually;
use crate::support::http::{get, post};
use crate::support::process::Process;
use crate::support::site::Backend;
use crate::{assert_as_fresh, setting};

async fn ready_at(admin: &str, height: u64) {
    let is_ready = async || {
        let reply = get(&format!("{admin}/readyz"));
        (reply.status == 200 && reply.json()["chains"][0]["height"] == height).then_some(())
    };
    eventually("readiness", is_ready).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn health_readiness_and_metrics_follow_the_chain() {
    let (chain, _, site) = setting(Backend::Sqlite).await;
    let process = Process::at(&site, "run");
    let (api, admin) = process.listeners().await;
    ready_at(&admin, 8).await;
    let metrics = get(&format!("{admin}/metrics")).text;
    for line in [
        r#"xchaind_height{chain="BTC",network="regtest",database="indexer"} 8"#,
        r#"xchaind_blocks_committed_total{chain="BTC",network="regtest",database="decoder"} 9"#,
        r#"xchaind_ready{chain="BTC",network="regtest"} 1"#,
    ] {
        assert!(
            metrics.lines().any(|found| found == line),
            "{line} is not in\n{metrics}"
        );
    }

    chain.misbehave(Some(Fault::Down));
    let readiness =
        async || Some(get(&format!("{admin}/readyz"))).filter(|reply| reply.status == 503);
    let reason =
        eventually("the fault to show", readiness).await.json()["chains"][0]["reason"].to_string();
    assert!(reason.contains("is waiting: coin node at"), "{reason}");
    assert_eq!(get(&format!("{admin}/healthz")).status, 200);
    assert_eq!(get(&format!("{admin}/nothing")).json()["code"], "NOT_FOUND");
    assert_eq!(get(&format!("{api}/admin/actors")).status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn an_actor_is_restarted_for_the_holder_of_the_token_alone() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let process = Process::at(&site, "run");
    let (_, admin) = process.listeners().await;
    let file = site.config.data_dir.join("admin.token");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let bearer = format!("Bearer {}", std::fs::read_to_string(file).unwrap());
    let route = |actor: &str| format!("{admin}/admin/actors/{actor}/restart");

    for wrong in ["", "Bearer", "Bearer wrong", &bearer[..bearer.len() - 1]] {
        assert_eq!(post(&route("BTC/regtest/block-poller"), wrong).status, 401);
    }
    assert_eq!(get(&route("BTC/regtest/block-poller")).status, 405);
    for unknown in ["BTC/regtest/nobody", "LTC/regtest/block-poller", "x/y/z"] {
        assert_eq!(post(&route(unknown), &bearer).status, 404);
    }
    for actor in [
        "ledger-writer",
        "action-validator",
        "reorg-handler",
        "block-poller",
    ] {
        miner.mine(1, 3);
        assert_eq!(
            post(&route(&format!("BTC/regtest/{actor}")), &bearer).status,
            200
        );
    }
    ready_at(&admin, 12).await;

    let actors = get(&format!("{admin}/admin/actors")).json();
    let brief = |row: &Value| {
        json!(["chain", "network", "actor", "restarts", "height"].map(|key| &row[key]))
    };
    let of_chain = actors
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["chain"] == "BTC");
    let found: Vec<_> = of_chain.map(brief).collect();
    // The validator runs ahead of the writer, so it restarts with it.
    let expected = [
        ("ledger-writer", 1),
        ("action-validator", 2),
        ("reorg-handler", 1),
        ("block-poller", 1),
        ("price-subscriber", 0),
        ("sync-peer", 0),
        ("mempool-watcher", 0),
        ("bridge-correlator", 0),
    ];
    assert_eq!(
        found,
        expected.map(|(actor, restarts)| json!(["BTC", "regtest", actor, restarts, 12]))
    );
    assert_as_fresh(&site, &chain, "after restarts").await;
}
