//! The routes that the recording leaves out, or shows in one state only.

use serde_json::{Value, json};
use xchaind::actors::health::{Role, State};
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::cli::traffic::Miner;
use xchaind::storage::Database::{Decoder, Indexer};

use crate::on_each_engine;
use crate::server::{Server, column};
use crate::support::data::sha256;
use crate::support::site::Backend;
use crate::support::{eventually, health, reaches};

on_each_engine!(
    counts_and_roots_follow_blocks_and_reorgs,
    the_log_proves_the_blocks_of_a_closed_epoch,
    checkpoints_are_served_by_height_and_sequence,
    lookups_and_dispensers_are_paged,
    a_lost_database_opens_the_circuit_until_it_is_back,
);

async fn counts_and_roots_follow_blocks_and_reorgs(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let (mut miner, server) = (Miner::new(&chain, 2), Server::of(backend, &chain).await);
    for (depth, blocks) in [(0, 4), (0, 2), (0, 1), (2, 3), (7, 8)] {
        let tip = miner.reorg(depth, blocks, 5);
        reaches(&server.node, tip).await;
        for place in ["{I}", "{D}"] {
            let status = server.json(&format!("/status/{place}"));
            let snapshot = server.json(&format!("/snapshot/{place}"));
            assert_eq!(status["block_height"], tip.height);
            assert_eq!(status["table_counts"]["blocks"], tip.height + 1);
            for (table, count) in status["table_counts"].as_object().unwrap() {
                assert_eq!(
                    *count,
                    snapshot["tables"][table].as_array().map_or(0, Vec::len),
                    "{table}"
                );
            }
        }
    }
    let mut subscriber = server.subscribe("{I}").await;
    reaches(&server.node, miner.mine(1, 3)).await;
    let (frame, snapshot) = (subscriber.next().await, server.get("/snapshot/{I}"));
    for (header, field) in [
        ("x-balances-root", "balances_root"),
        ("x-state-root", "state_root"),
    ] {
        assert_eq!(snapshot.header(header).expect(header), frame[field]);
    }
    assert!(server.json("/catalog")["databases"][0]["total_bytes"].as_u64() > Some(0));
}

async fn the_log_proves_the_blocks_of_a_closed_epoch(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let server = Server::of(backend, &chain).await;
    let latest = || server.json("/transparency/{I}/root/latest");
    assert_eq!(latest(), json!({"epoch": null, "merkle_root": null}));
    reaches(&server.node, Miner::new(&chain, 1).mine(101, 0)).await;

    let page = server.json("/transparency/{I}/roots?page=1&limit=2");
    assert_eq!(column(&page["results"], "block_index"), json!([99, 98]));
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let hashes = ["ledger_hash", "actions_hash", "contract_hash"];
    let leaf = sha256(hashes.map(|name| text(&page["results"][0][name])).concat());
    let proof = server.json("/transparency/{I}/proof/99");
    let climb = |hash: String, step: &Value| match step["position"] == "left" {
        true => sha256(text(&step["hash"]) + &hash),
        false => sha256(hash + &text(&step["hash"])),
    };
    let root = proof["proof"].as_array().unwrap().iter().fold(leaf, climb);
    assert_eq!(
        json!([latest()["merkle_root"], proof["verified"]]),
        json!([root, true])
    );
    let open = server.json("/transparency/{I}/proof/101");
    assert_eq!(open, json!({"error": "epoch not yet committed"}));
    assert_eq!(server.get("/transparency/{I}/proof/0").status, 404);
}

async fn checkpoints_are_served_by_height_and_sequence(backend: Backend) {
    let server = Server::empty(backend, |_| {}).await;
    let rows = [(10, 1), (10, 3), (20, 2), (30, 4)];
    let rows = rows.map(|(height, seq)| json!({"block_index": height, "checkpoint_seq": seq}));
    server
        .insert(Indexer, &json!({ "state_checkpoints": rows }))
        .await;
    let latest = server.json("/checkpoint/{I}/latest");
    assert_eq!(
        (&latest["block_index"], latest.as_object().unwrap().len()),
        (&json!(30), 14)
    );
    assert_eq!(server.json("/checkpoint/{I}/10")["checkpoint_seq"], 3);
    let range = server.json("/checkpoint/{I}/range?from=10&to=29");
    assert_eq!(
        column(&range["checkpoints"], "checkpoint_seq"),
        json!([3, 2])
    );
}

async fn lookups_and_dispensers_are_paged(backend: Backend) {
    let server = Server::empty(backend, |_| {}).await;
    let page = |query| {
        let page = server.json(&format!("/snapshot-rows/{{I}}/index_fiats?{query}"));
        json!([
            column(&page["rows"], "id"),
            page["max_id"],
            page["has_more"]
        ])
    };
    assert_eq!(page("after_id=10"), json!([[11, 12], 12, false]));
    assert_eq!(page("after_id=10&limit=2"), json!([[11, 12], 12, true]));
    assert_eq!(page("limit=-5"), json!([[1], 1, true]));
    assert_eq!(page("after_id=99"), json!([[], 99, false]));

    // More than a page of rows under one value of the key's first column.
    let keys = (1..=2_100).map(|address| (1, address)).chain([(2, 1)]);
    let rows =
        Vec::from_iter(keys.map(|(tx, address)| json!({"tx_index": tx, "address_id": address})));
    server.insert(Decoder, &json!({ "dispensers": rows })).await;
    let after = |query| {
        let page = server.json(&format!("/snapshot-dispensers/{{D}}?{query}"));
        json!([
            page["rows"].as_array().unwrap().len(),
            page["max_tx"],
            page["max_addr"]
        ])
    };
    assert_eq!(after(""), json!([2_101, 2, 1]));
    assert_eq!(after("after_tx=1&after_addr=10"), json!([2_091, 2, 1]));
    assert_eq!(after("after_tx=7&after_addr=0"), json!([0, 7, 0]));
}

#[tokio::test(flavor = "multi_thread")]
async fn mistakes_get_the_references_errors() {
    let server = Server::empty(Backend::Sqlite, |_| {}).await;
    for (path, status, error) in [
        ("/snapshot/{I}", 404, "No blocks in database"),
        (
            "/snapshot/{D}/since/0",
            404,
            "No data available after block 0",
        ),
        ("/snapshot/{I}/since/-1", 400, "Invalid blockHeight"),
        ("/snapshot/{I}/since/x", 400, "Invalid blockHeight"),
        (
            "/snapshot/indexer/dogecoin/regtest",
            404,
            "Chain/network/dbType not found",
        ),
        (
            "/snapshot-rows/{I}/index_memos?after_id=-1",
            400,
            "Invalid after_id",
        ),
        (
            "/snapshot-rows/{I}/node_meta",
            400,
            "Table not pageable: node_meta",
        ),
        (
            "/snapshot-dispensers/{I}",
            400,
            "dispensers reconcile is decoder-only",
        ),
        ("/snapshot-dispensers/{D}?after_tx=x", 400, "Invalid cursor"),
        (
            "/checkpoint/{D}/latest",
            400,
            "Checkpoints exist only for indexer DBs",
        ),
        ("/checkpoint/{I}/5", 404, "No checkpoint at that height"),
        ("/checkpoint/{I}/x", 400, "Invalid height"),
        ("/checkpoint/{I}/range?to=1", 400, "Invalid from"),
        (
            "/checkpoint/{I}/range?from=2&to=1",
            400,
            "Invalid to (must be >= from)",
        ),
        (
            "/transparency/{D}/proof/1",
            400,
            "Transparency log is indexer-only",
        ),
        (
            "/transparency/indexer/bitcoin/testnet/roots",
            404,
            "Chain/network not found",
        ),
    ] {
        let reply = server.get(path);
        assert_eq!(
            (reply.status, &reply.json()["error"]),
            (status, &json!(error)),
            "{path}"
        );
    }
    assert_eq!(server.json("/status/{I}")["block_height"], Value::Null);
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn mariadb_runs_the_schema_and_it_has_nothing_of_ours() {
    let server = Server::empty(Backend::MariaDb, |_| {}).await;
    for (database, place) in [(Indexer, "{I}"), (Decoder, "{D}")] {
        let schema = server.json(&format!("/schema/{place}"));
        for (table, definition) in schema["tables"].as_object().unwrap() {
            let definition = definition.as_str().unwrap();
            assert!(!definition.contains("`node_row") && !table.starts_with("node_"));
            let head = format!("CREATE TABLE `{table}` (\n");
            let body = definition.strip_prefix(&head).expect(definition);
            server
                .sql(database, &format!("CREATE TEMPORARY TABLE copy ({body}"))
                .await;
        }
    }
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn a_stock_server_that_logs_a_block_again_does_not_stop_the_ledger() {
    let chain = DevChain::start().await.unwrap();
    let server = Server::of(Backend::MariaDb, &chain).await;
    let again = "DELETE FROM sync_meta; INSERT INTO sync_meta (block_index) VALUES (0)";
    server.sql(Indexer, again).await;
    reaches(&server.node, chain.mine(&[])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn health_fails_while_a_chain_is_halted() {
    let chain = DevChain::start().await.unwrap();
    let server = Server::of(Backend::Sqlite, &chain).await;
    assert_eq!(server.json("/health")["status"], "healthy");
    chain.mine(&[DevTransaction::action(0, "EXECUTE|0|1|x")]);
    health(&server.node, "the halt", |chain| chain.halt().map(drop)).await;
    let reply = server.get("/health");
    assert_eq!(
        (reply.status, &reply.json()["status"]),
        (503, &json!("degraded"))
    );
    assert_eq!(server.json("/snapshot/{I}")["block_height"], 0);
}

async fn a_lost_database_opens_the_circuit_until_it_is_back(backend: Backend) {
    let server = Server::empty(backend, |_| {}).await;
    let circuit_is = async |state: &str, status| {
        eventually(state, async || {
            let reply = server.get("/health");
            (reply.status == status && reply.json()["databases"][1]["circuit"] == state)
                .then_some(())
        })
        .await;
        health(&server.node, "the sync-peer", |chain| {
            let is_running = chain.actors[&Role::SyncPeer].state == State::Running;
            (is_running == (status == 200)).then_some(())
        })
        .await;
    };
    server
        .sql(Decoder, "ALTER TABLE node_meta RENAME TO gone")
        .await;
    circuit_is("open", 503).await;
    let failure = json!({"error": "Internal server error", "code": "INTERNAL_ERROR"});
    assert_eq!(server.get("/status/{D}").json(), failure);
    server.json("/status/{I}");
    server
        .sql(Decoder, "ALTER TABLE gone RENAME TO node_meta")
        .await;
    circuit_is("closed", 200).await;
    server.json("/status/{D}");
}
