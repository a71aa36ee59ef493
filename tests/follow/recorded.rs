//! The exchange that was recorded between the reference's server and client, with us as the client.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;
use xchaind::storage::Database;
use xchaind::storage::registry;

use crate::fake::{self, Fake};
use crate::on_each_engine;
use crate::stage::{Running, follower};
use crate::support::site::{Backend, Site};
use crate::support::{data, health};

on_each_engine!(frame_by_frame, in_bursts, with_a_catch_up, the_decoder);

fn body(name: &str) -> String {
    data::text(&format!("sync/http/{name}.json"))
}

fn frames(name: &str) -> Vec<String> {
    data::text(&format!("sync/{name}.jsonl"))
        .lines()
        .map(String::from)
        .collect()
}

fn answer(path: &str) -> fake::Reply {
    match path.split('?').next().unwrap() {
        "/snapshot/indexer/bitcoin/regtest" => fake::ok(body("03-snapshot-at-4")),
        "/snapshot/indexer/bitcoin/regtest/since/10" => fake::ok(body("11-snapshot-since-10")),
        _ => fake::status(404),
    }
}

/// Sends the frames in groups of these sizes, and waits for each group to land.
async fn replay(
    backend: Backend,
    groups: &[usize],
) -> (Site, Running, tokio::sync::broadcast::Sender<String>, Fake) {
    let mut frames = frames("ws-indexer").into_iter();
    let (source, sender) = Fake::scripted(answer, frames.next().unwrap()).await;
    let site = follower(backend, std::slice::from_ref(&source.url));
    let running = Running::at(&site).await;
    running.reaches_height(4).await;
    for size in groups {
        let group = Vec::from_iter(frames.by_ref().take(*size));
        let last: Value = serde_json::from_str(group.last().unwrap()).unwrap();
        group.into_iter().for_each(|frame| drop(sender.send(frame)));
        let height = last["block_index"].as_u64().unwrap();
        running
            .reaches_height(height - u64::from(last["type"] == "reorg"))
            .await;
    }
    (site, running, sender, source)
}

async fn frame_by_frame(backend: Backend) {
    let (site, ..) = &replay(backend, &[1; 10]).await;
    assert_holds(site, Database::Indexer, &body("14-snapshot-at-11")).await;
}

async fn in_bursts(backend: Backend) {
    for groups in [&[4, 1, 5][..], &[4, 6], &[10]] {
        let (site, ..) = &replay(backend, groups).await;
        assert_holds(site, Database::Indexer, &body("14-snapshot-at-11")).await;
    }
}

async fn with_a_catch_up(backend: Backend) {
    let (site, running, sender, _source) = replay(backend, &[4, 4]).await;
    sender.send(frames("ws-indexer").pop().unwrap()).unwrap();
    running.reaches_height(11).await;
    assert_holds(&site, Database::Indexer, &body("14-snapshot-at-11")).await;
}

async fn the_decoder(backend: Backend) {
    let is_sent = Arc::new(AtomicBool::new(false));
    let answer = |path: &str| match path {
        "/snapshot/decoder/bitcoin/regtest" => fake::ok(body("06-decoder-snapshot-at-2")),
        _ => fake::status(404),
    };
    let frames = move |_: &str| {
        use futures_util::{StreamExt, stream};
        let paced = stream::iter(frames("ws-decoder")).then(async |frame| {
            tokio::time::sleep(std::time::Duration::from_millis(100)).await;
            frame
        });
        (!is_sent.swap(true, Ordering::SeqCst)).then(|| paced.chain(stream::pending()).boxed())
    };
    let source = Fake::start(answer, frames).await;
    let section = format!(
        "[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nledger = false\nfollow = [{:?}]\n",
        source.url
    );
    let site = Site::new(backend, &section);
    let running = Running::at(&site).await;
    let last = "a3e49a02406f6b3820dc5229f06ff675d884185c714e9eca2f351b99d769cb8e";
    health(&running.node, "the last block", |it| {
        (it.decoder.tip?.hash.to_string() == last).then_some(())
    })
    .await;

    let mut expected: Value = serde_json::from_str(&body("06-decoder-snapshot-at-2")).unwrap();
    let since: Value = serde_json::from_str(&body("22-decoder-since-3")).unwrap();
    let tables = expected["tables"].as_object_mut().unwrap();
    tables.retain(|table, _| {
        ["blocks", "transactions", "transaction_outputs"].contains(&table.as_str())
    });
    for (table, rows) in tables {
        rows.as_array_mut()
            .unwrap()
            .extend(since["tables"][table].as_array().unwrap().clone());
    }
    assert_holds(&site, Database::Decoder, &expected.to_string()).await;
}

/// Compares ids too, but for what the recording's notes say to ignore.
async fn assert_holds(site: &Site, database: Database, snapshot: &str) {
    let snapshot: Value = serde_json::from_str(snapshot).unwrap();
    let mut db = site.store(database).connect().await.unwrap();
    for (name, rows) in snapshot["tables"].as_object().unwrap() {
        let table = &database.stored(name).unwrap().table;
        let is_local = |column: &str| {
            column == "logged_at"
                || column == "id" && ["blocks", "balances", "sync_meta"].contains(&name.as_str())
        };
        let as_sent = |row: registry::Row| {
            let cells = table.columns.iter().zip(row).map(|(column, value)| {
                let value = match value {
                    registry::Value::Null => Value::Null,
                    registry::Value::Int(number) => number.into(),
                    registry::Value::Text(text) => text.into(),
                    registry::Value::Blob(bytes) => {
                        use base64::Engine;
                        serde_json::json!({ "__xbin__": base64::prelude::BASE64_STANDARD.encode(bytes) })
                    }
                };
                (column.name.to_owned(), value)
            });
            Value::Object(cells.collect())
        };
        let comparable = |rows: Vec<Value>| {
            let strip = |mut row: Value| {
                row.as_object_mut()
                    .unwrap()
                    .retain(|column, _| !is_local(column));
                row.to_string()
            };
            let mut rows = Vec::from_iter(rows.into_iter().map(strip));
            rows.sort();
            rows
        };
        let held = db.fetch(&table.select(""), []).await.unwrap();
        let held = comparable(held.into_iter().map(as_sent).collect());
        let sent = comparable(rows.as_array().unwrap().clone());
        match name.as_str() {
            "merkle_epochs" => {}
            "index_transactions" => assert!(held.iter().all(|row| sent.contains(row))),
            _ => assert_eq!(held, sent, "{name}"),
        }
    }
}
