//! The admin listener's guard, and its metrics.

use xchaind::chain::dev::Fault;

use crate::support::eventually;
use crate::support::http::{Reply, get, send_with};
use crate::support::site::Backend;
use crate::{edit, reached, running, setting};

fn send(method: &str, address: &str, headers: &[(&str, &str)]) -> Reply {
    tokio::task::block_in_place(|| send_with(method, address, headers, "").unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn only_its_own_names_and_pages_are_answered() {
    let (chain, _, mut site) = setting(Backend::Sqlite).await;
    edit(&mut site, "[admin]", "[admin]\nhosts = ['Node.Example']");
    let (_node, admin) = running(&site, &chain).await;
    for (host, status) in [
        ("localhost:9000", 200),
        ("LOCALHOST", 200),
        ("[::1]:3007", 200),
        ("node.example:443", 200),
        ("other.example", 403),
        ("localhost.other.example", 403),
        ("127.0.0.1.other.example", 403),
        ("other.example@localhost", 403),
        ("192.0.2.1", 403),
    ] {
        for route in ["/", "/metrics", "/admin/status"] {
            let reply = send("GET", &format!("{admin}{route}"), &[("Host", host)]);
            assert_eq!(reply.status, status, "{host}{route}");
        }
    }

    let token = std::fs::read_to_string(site.config.data_dir.join("admin.token")).unwrap();
    let bearer = format!("Bearer {token}");
    let restart = format!("{admin}/admin/actors/BTC/regtest/block-poller/restart");
    for (origin, status) in [
        (&*format!("http://{admin}"), 200),
        ("https://node.example", 200),
        ("http://127.0.0.1:1", 403),
        ("http://other.example", 403),
        ("null", 403),
    ] {
        let headers = [("Origin", origin), ("Authorization", &bearer)];
        assert_eq!(send("POST", &restart, &headers).status, status, "{origin}");
    }
    let actors = get(&format!("{admin}/admin/actors")).json();
    let mut actors = actors.as_array().unwrap().iter();
    let poller = actors.find(|it| it["actor"] == "block-poller").unwrap();
    assert_eq!(poller["restarts"], 2);

    for route in ["/", "/main.js", "/admin/status", "/metrics"] {
        let reply = get(&format!("{admin}{route}"));
        assert!(
            reply.status == 200 && !reply.text.contains(&token),
            "{route}"
        );
        let policy = reply.header("content-security-policy").unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn metrics_and_charts_count_blocks_reorgs_and_faults() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let (_node, admin) = running(&site, &chain).await;
    miner.reorg(2, 3, 6);
    reached(&admin, &chain).await;
    let reorg = &get(&format!("{admin}/admin/status")).json()["chains"][0]["recent_reorgs"][0];
    assert_eq!([&reorg["first_block"], &reorg["depth"]], [7, 2]);
    eventually("a bar with blocks and actions", async || {
        let charts = get(&format!("{admin}/admin/throughput")).json();
        let day = &charts["chains"][0]["ranges"][2][0];
        if day["blocks"].as_u64() > Some(0) && day["actions"].as_u64() > Some(0) {
            return Some(());
        }
        miner.mine(1, 6);
        reached(&admin, &chain).await;
        None
    })
    .await;

    chain.misbehave(Some(Fault::Down));
    let (height, of) = (chain.tip().height, r#"chain="BTC",network="regtest""#);
    let expected = [
        format!(r#"xchaind_actor_state{{{of},actor="block-poller",state="waiting"}} 1"#),
        format!(r#"xchaind_actor_faults_total{{{of},actor="block-poller"}} 1"#),
        format!(r#"xchaind_actor_height{{{of},actor="ledger-writer"}} {height}"#),
        format!(r#"xchaind_blocks_unwound_total{{{of},database="indexer"}} 2"#),
        format!(r#"xchaind_coin_node_headers{{{of}}} {height}"#),
        format!(r#"xchaind_ready{{{of}}} 0"#),
    ];
    let metrics = eventually("the fault to show", async || {
        Some(get(&format!("{admin}/metrics")).text).filter(|text| text.contains(&expected[0]))
    });
    let metrics = metrics.await;
    for line in expected {
        assert!(metrics.lines().any(|it| it == line), "{line}\n{metrics}");
    }
}
