//! The exchange that was recorded between the stock server and client, with us as the server.

use serde_json::{Value, json};
use xchaind::storage::Database::{self, Decoder, Indexer};
use xchaind::storage::catalogue::Travel;
use xchaind::storage::{Reader, Restored};
use xchaind::sync::{Header, Roots, WireBlock};

use crate::on_each_engine;
use crate::server::{Server, stored_rows};
use crate::support::data;
use crate::support::site::Backend;
use crate::support::subscriber::Subscriber;

on_each_engine!(replies_are_the_recorded_ones);

fn body(name: &str) -> Value {
    data::json(&format!("sync/http/{name}.json"))
}

/// Sends the recorded requests that have these numbers.
fn replay(server: &Server, numbers: &[u32]) {
    let index = data::json_lines("sync/http-index.jsonl");
    for number in numbers {
        let is_it = |it: &&Value| {
            it["body"]
                .as_str()
                .unwrap()
                .starts_with(&format!("http/{number:02}"))
        };
        let recorded = index.iter().find(is_it).unwrap();
        let [method, path, file] =
            ["method", "path", "body"].map(|key| recorded[key].as_str().unwrap());
        let sent = recorded.get("request_body").map(Value::to_string);
        let reply = server.send(method, path, &[], &sent.unwrap_or_default());
        assert_eq!(reply.status, recorded["status"], "{file}: {}", reply.text);
        for (name, value) in recorded["headers"].as_object().unwrap() {
            match name.as_str() {
                "ratelimit-remaining" | "ratelimit-reset" => assert!(reply.header(name).is_some()),
                // The first line also has the headers that are meant for browsers.
                _ if *number == 1 && !name.starts_with("rate") && name != "content-type" => {}
                _ => assert_eq!(reply.header(name), value.as_str(), "{file}: {name}"),
            }
        }
        let expected = data::text(&format!("sync/{file}"));
        if reply.header("content-encoding").is_some() {
            assert_eq!(in_one_order(&reply.text), in_one_order(&expected), "{file}");
        } else if !file.contains("schema") {
            let [ours, theirs] =
                [&reply.text, &expected].map(|it| steady(serde_json::from_str(it).unwrap()));
            assert_eq!(ours, theirs, "{file}");
        }
    }
}

/// The recording's `tokens` has one column in another place, and its `mappings_actions`, which has
/// no key, comes in different orders.
fn in_one_order(body: &str) -> String {
    let (prices, escrow) = (
        r#""coin_price":"0","coin_floor":"0""#,
        r#""escrow_action_index":null"#,
    );
    let body = body.replace(&format!("{prices},{escrow}"), &format!("{escrow},{prices}"));
    let Some((before, rest)) = body.split_once(r#""mappings_actions":[{"#) else {
        return body;
    };
    let (rows, after) = rest.split_once("}]").unwrap();
    let mut rows = Vec::from_iter(rows.split("},{"));
    rows.sort();
    format!("{before}{rows:?}{after}")
}

/// Blanks what depends on the moment, the connections or the engine, but keeps its key.
fn steady(mut value: Value) -> Value {
    const UNSTEADY: [&str; 12] = [
        "last_updated",
        "last_seen",
        "generated_at",
        "subscribers",
        "snapshots_served",
        "hub_config_age_seconds",
        "armed_map_fingerprint",
        "db_name",
        "table_count",
        "data_bytes",
        "index_bytes",
        "total_bytes",
    ];
    match &mut value {
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| {
            *field = if UNSTEADY.contains(&key.as_str()) {
                Value::Null
            } else {
                steady(field.take())
            };
        }),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| *item = steady(item.take())),
        _ => {}
    }
    value
}

async fn replies_are_the_recorded_ones(backend: Backend) {
    let server = Server::empty(backend, |api| api.transparency_per_minute = 50).await;
    server.sql(Indexer, "DELETE FROM index_fiats").await;
    server
        .insert(Indexer, &body("03-snapshot-at-4")["tables"])
        .await;
    server
        .insert(Decoder, &body("06-decoder-snapshot-at-2")["tables"])
        .await;
    replay(&server, &[1, 2, 3, 4, 5, 6]);

    let mut at_9 = body("14-snapshot-at-11")["tables"].take();
    for (table, rows) in at_9.as_object_mut().unwrap() {
        let is_later = |row: &Value| {
            let is_above = |name: &str, last| row[name].as_u64().is_some_and(|it| it > last);
            is_above("block_index", 9)
                || is_above("action_index", 11)
                || (table == "index_transactions" && is_above("id", 55))
        };
        rows.as_array_mut().unwrap().retain(|row| !is_later(row));
    }
    refill(&server, &at_9).await;
    drop(server.subscribe("{I}").await);
    let heartbeat = json!({"validator_id": "follower-1", "applied_height": 9, "applied_block_time": 1_700_005_400});
    let reply = server.send(
        "POST",
        "/validator-heartbeat/{I}",
        &[],
        &heartbeat.to_string(),
    );
    assert_eq!(reply.json(), json!({"ok": true}));
    replay(&server, &[8, 10]);

    refill(&server, &body("14-snapshot-at-11")["tables"]).await;
    server
        .insert(Decoder, &body("22-decoder-since-3")["tables"])
        .await;
    replay(
        &server,
        &[11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23],
    );
    replay(&server, &[30, 31, 32, 33, 34, 35, 36, 38]);
}

async fn refill(server: &Server, tables: &Value) {
    let names = tables.as_object().unwrap().keys();
    let emptying = String::from_iter(names.map(|table| format!("DELETE FROM `{table}`;")));
    server.sql(Indexer, &emptying).await;
    server.insert(Indexer, tables).await;
    let replaced = server
        .service(Indexer)
        .replaced(&mut reader(server, Indexer).await)
        .await;
    replaced.unwrap();
}

async fn reader(server: &Server, database: Database) -> Reader {
    server.site.store(database).reader().await.unwrap()
}

/// The recorded blocks are published as a follower would publish them.
#[tokio::test(flavor = "multi_thread")]
async fn frames_are_the_recorded_ones() {
    for (database, snapshot, source, feed, file) in [
        (Indexer, "03-snapshot-at-4", "indexer", "{I}", "indexer"),
        (
            Indexer,
            "03-snapshot-at-4",
            "indexer",
            "{I}?sync_mode=infra-only",
            "indexer-infra-only",
        ),
        (
            Decoder,
            "06-decoder-snapshot-at-2",
            "decoder",
            "{D}",
            "decoder",
        ),
    ] {
        let server = Server::empty(Backend::Sqlite, |_| {}).await;
        server.insert(database, &body(snapshot)["tables"]).await;
        let path = crate::server::expand(feed);
        let mut subscriber = Subscriber::connect(&server.servers, &path).await.unwrap();
        let feed = &server.service(database).feed;
        for frame in data::json_lines(&format!("sync/ws-{source}.jsonl")) {
            let height = frame["block_index"].as_u64().unwrap_or(0);
            if frame["type"] == "block" {
                feed.publish(vec![wire_block(database, &frame)]);
            } else if frame["type"] == "reorg" {
                let (restored, mut reader) = (Restored::default(), reader(&server, database).await);
                feed.publish_reorg(height, &restored, &mut reader)
                    .await
                    .unwrap();
            }
        }
        for mut expected in data::json_lines(&format!("sync/ws-{file}.jsonl")) {
            let fields = expected.as_object_mut().unwrap();
            fields.retain(|key, value| key != "updated_rows" || *value != json!({}));
            fields
                .entry("subscriber_count")
                .and_modify(|count| *count = 1.into());
            assert_eq!(subscriber.next().await, expected, "{file}");
        }
    }
}

fn wire_block(database: Database, frame: &Value) -> WireBlock {
    let text = |name: &str| frame[name].as_str().map(String::from);
    WireBlock {
        is_complete: true,
        header: Header {
            height: frame["block_index"].as_u64().unwrap(),
            time: frame["block_time"].as_u64().unwrap(),
            hashes: Header::hash_names(database)
                .iter()
                .map(|name| text(name))
                .collect(),
        },
        roots: Roots {
            balances: text("balances_root"),
            block_merkle: text("block_merkle_root"),
            state: text("state_root"),
        },
        added: stored_rows(database, &frame["data"]),
        updated: stored_rows(database, &frame["updated_rows"]),
        removed: Vec::new(),
    }
}

#[test]
fn the_catalogue_has_the_references_tables_in_their_classes() {
    let listed = data::json("sync/tables.json");
    let own = [
        "merkle_reorgs",
        "schema_migrations",
        "sync_halt",
        "sync_state",
        "mempool_transactions",
    ];
    for database in Database::ALL {
        let mut unlisted = Vec::from_iter(database.catalogue().iter().map(|it| it.table.name));
        for (class, tables) in listed[database.name()].as_object().unwrap() {
            for name in tables.as_array().unwrap().iter().filter_map(Value::as_str) {
                let travel = database.stored(name).expect(name).travel;
                let fits = match (class.as_str(), name) {
                    (_, "balances" | "push_generations") | ("special", _) => {
                        travel == Travel::FullSnapshot
                    }
                    // Followers build their own tree.
                    (_, "state_tree_nodes") => travel == Travel::Never,
                    ("snapshot", _) | ("index", "pubkeys" | "events") => travel == Travel::Whole,
                    ("stream:action", _) => matches!(travel, Travel::ByAction(_)),
                    ("stream:block" | "stream:special" | "blockScoped", _) => {
                        matches!(travel, Travel::ByBlock(_))
                    }
                    ("stream:index" | "index", _) => travel == Travel::Lookup,
                    ("txScoped", _) => matches!(travel, Travel::ByTransaction(_)),
                    _ => travel == Travel::Never,
                };
                assert!(fits, "{name} is {class}, and travels as {travel:?}");
                unlisted.retain(|other| *other != name);
            }
        }
        for name in unlisted {
            assert!(own.contains(&name), "{name} is in no class");
            assert_eq!(database.stored(name).unwrap().travel, Travel::Never);
        }
    }
}
