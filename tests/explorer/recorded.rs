//! The stock explorer's recorded replies and frames. Each difference is one of its known faults.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use xchaind::decoder::{MempoolAction, MempoolNews};
use xchaind::storage::Database;

use crate::client::{Client, kinds};
use crate::on_each_engine;
use crate::server::Server;
use crate::support::data;
use crate::support::site::Backend;

on_each_engine!(the_replies_match, the_transcript_matches);

const SENDER: &str = "bc1qaddr1aaaaaaaaaaaaaaaaaaaaaaaaaaa";

async fn with_the_rows(backend: Backend) -> Server {
    let (server, rows) = (
        Server::empty(backend, |_| ()).await,
        data::json("explorer/rows.json"),
    );
    server.insert(Database::Indexer, &rows["indexer"]).await;
    server.insert(Database::Decoder, &rows["decoder"]).await;
    server
}

fn timeless(mut value: Value) -> Value {
    let clocks = ["runtime", "tip_age_seconds"].map(|key| ("", key));
    let is_frame = value.get("schema_version").is_some();
    let of_frames = [("", "timestamp"), ("/data", "server_time")];
    for (place, key) in clocks.iter().chain(of_frames.iter().filter(|_| is_frame)) {
        value
            .pointer_mut(place)
            .and_then(|it| it.as_object_mut()?.remove(*key));
    }
    value
}

async fn the_replies_match(backend: Backend) {
    let server = with_the_rows(backend).await;
    let files = std::fs::read_dir(data::path("explorer/replies")).unwrap();
    let files = Vec::from_iter(files.map(|file| file.unwrap().path()));
    assert_eq!(files.len(), 19);
    for file in files {
        let case: Value = serde_json::from_str(&data::read(&file)).unwrap();
        let mut expected = timeless(case["body"].clone());
        match file.file_stem().unwrap().to_str().unwrap() {
            "blocks" => expected["total"] = json!(10),
            "orderbook" => expected["asks"] = json!([["2", "1100"]]),
            "token" => {
                expected["market"] = json!({ "price": "0.0001", "floor": "0" });
                expected["mints"]["max"] = json!("1000");
                expected["mints"]["address_max"] = json!("0");
            }
            _ => {}
        }
        let reply = server.get(&case["request"].as_str().unwrap()["GET ".len()..]);
        assert_eq!(timeless(reply.json()), expected, "{file:?}");
        assert_eq!(reply.status, case["status"]);
    }
}

/// Makes a change that the transcript describes, and returns the frames that the stock explorer
/// fails to send for it, by client.
async fn change(server: &Server, step: usize) -> Value {
    let (hash, chain) = ("cd".repeat(32), server.node.chains()[0]);
    let block = |height: u64, digit: &str| {
        let id = 100 + digit.parse::<u64>().unwrap();
        format!(
            "INSERT INTO index_transactions (id, hash) VALUES ({id}, '{}');
             INSERT INTO blocks (block_index, block_time, ledger_hash_id) VALUES ({height}, {}, {id});",
            digit.repeat(64),
            1_699_999_400 + 600 * height
        )
    };
    let (sql, added) = match step {
        0 => {
            let data = "SEND|0|XCHAIN|7|bc1qaddr2bbbbbbbbbbbbbbbbbbbbbbbbbbb".into();
            let (tx_hash, source) = (hash, Some(SENDER.into()));
            let added = vec![MempoolAction { tx_hash, source, data }];
            chain.announce_mempool(MempoolNews { added, removed: vec![] });
            return json!({ "recipient": ["MEMPOOL_ACTION"] });
        }
        1 => (
            block(11, "1") + &format!(
                "INSERT INTO index_transactions (id, hash) VALUES (99, '{hash}');
                 INSERT INTO index_actions (id, action) VALUES (99, 'ORDER_EXPIRE');
                 INSERT INTO transactions (tx_index, block_index, tx_hash_id, source_id) VALUES (60, 11, 99, 1);
                 INSERT INTO actions VALUES (60, 11, 60, 0, 1, 0, 1), (61, 11, NULL, NULL, 99, NULL, NULL);
                 INSERT INTO credits VALUES (60, 2, 1, '7');
                 INSERT INTO debits VALUES (60, 1, 1, '7');
                 UPDATE balances SET amount = '499993.00000000' WHERE id = 1;"
            ),
            json!({ "a": ["NEW_ACTION", "ORDER_EXPIRED"], "recipient": ["NEW_ACTION", "ADDRESS_UPDATE"] }),
        ),
        2 => (
            "DELETE FROM blocks WHERE block_index = 11; DELETE FROM transactions WHERE block_index = 11;
             DELETE FROM actions WHERE block_index = 11; DELETE FROM credits WHERE action_index = 60;
             DELETE FROM debits WHERE action_index = 60;"
                .to_owned() + &block(11, "2"),
            json!({
                "a": ["REORG", "NEW_BLOCK", "NETWORK_STATS", "MARKET_UPDATE", "TOKEN_UPDATE"],
                "sender": ["REORG", "ADDRESS_UPDATE"],
                "recipient": ["REORG", "ADDRESS_UPDATE"],
            }),
        ),
        _ => (block(12, "3"), json!({})),
    };
    server
        .sql(Database::Indexer, &format!("BEGIN; {sql} COMMIT"))
        .await;
    server.insert(Database::Indexer, &json!({})).await;
    if step == 1 {
        let (added, removed) = (vec![], vec![hash]);
        chain.announce_mempool(MempoolNews { added, removed });
    }
    added
}

async fn the_transcript_matches(backend: Backend) {
    let server = with_the_rows(backend).await;
    let (mut clients, mut changes) = (BTreeMap::<String, Client>::new(), 0);
    let lines = data::json_lines("explorer/websocket.jsonl");
    // A cause, and the frames that follow it.
    let is_effect = |it: &Value| it["received"].is_object() && it["received"]["type"] != "WELCOME";
    for scene in lines.chunk_by(|_, next| is_effect(next)) {
        let (cause, mut added) = (&scene[0], json!({}));
        let name = cause["client"].as_str().unwrap_or_default();
        if cause["database"].is_string() {
            (added, changes) = (change(&server, changes).await, changes + 1);
        } else if cause["sent"].is_object() {
            clients.get_mut(name).unwrap().say(&cause["sent"]).await;
            if cause["sent"]["channels"] == json!(["market"]) {
                added = json!({ "a": ["SNAPSHOT"] });
            }
        } else {
            clients.insert(name.into(), Client::open(server.servers.api).await);
        }
        for (name, client) in &mut clients {
            let own = scene
                .iter()
                .filter(|it| it["client"] == *name && it["received"].is_object());
            let mut recorded = Vec::from_iter(own.map(|line| timeless(line["received"].clone())));
            // The actions that were replayed are other people's.
            recorded.retain(|frame| frame["catch_up"] != true);
            if let Some(count) =
                (recorded.last_mut()).and_then(|it| it.pointer_mut("/data/events_replayed"))
            {
                *count = json!(0);
            }
            let added = added.get(name).cloned().unwrap_or(json!([]));
            let mut frames = Vec::new();
            for _ in 0..recorded.len() + added.as_array().unwrap().len() {
                frames.push(timeless(client.next().await));
            }
            let (mut same, further): (Vec<_>, Vec<_>) =
                frames.into_iter().partition(|it| recorded.contains(it));
            // The mempool's events and the ledger's have no order between them.
            same.sort_by_key(|frame| frame["type"] == "MEMPOOL_REMOVED");
            assert_eq!(same, recorded, "{name} after {cause}: {further:?}");
            let mut further = kinds(&further);
            let mut added: Vec<String> = serde_json::from_value(added).unwrap();
            further.sort();
            added.sort();
            assert_eq!(further, added, "{name} after {cause}");
            assert_eq!(
                client.pending().await,
                [] as [Value; 0],
                "{name} after {cause}"
            );
        }
    }
    assert_eq!((clients.len(), changes), (4, 4));
}
