//! A source whose rows are wrong: nothing of them is committed, and the halt names the source.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use xchaind::actors::health::Role;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::limits::SOURCE_ROW_BYTES;
use xchaind::storage::Database;

use crate::fake::{self, Fake};
use crate::on_each_engine;
use crate::stage::{Origin, Running, contents, follower};
use crate::support::dump::assert_same;
use crate::support::http::get;
use crate::support::site::Backend;
use crate::support::{reaches, within};

on_each_engine!(wrong_snapshots_are_refused, wrong_blocks_are_refused);

type Edit = fn(&mut Value);

fn rows<'a>(tables: &'a mut Value, table: &str) -> &'a mut Vec<Value> {
    let rows = &mut tables[table];
    if rows.is_null() {
        *rows = json!([]);
    }
    rows.as_array_mut().unwrap()
}

fn middle<'a>(tables: &'a mut Value, table: &str) -> &'a mut Value {
    let rows = rows(tables, table);
    let middle = rows.len() / 2;
    &mut rows[middle]
}

fn credit_under(tables: &mut Value, action: u64) {
    let credit = json!({ "action_index": action, "address_id": 1, "tick_id": 1, "amount": "5" });
    rows(tables, "credits").push(credit);
}

/// Edits of a set of tables, which hold for snapshots, catch-ups and live blocks alike.
const ANYWHERE: &[(Edit, &str)] = &[
    (
        |it| middle(it, "credits")["amount"] = json!("123456"),
        "ledger_hash",
    ),
    (
        |it| rows(it, "credits").last_mut().unwrap()["address_id"] = json!(999),
        "ledger_hash",
    ),
    (|it| drop(rows(it, "debits").pop()), "ledger_hash"),
    (
        |it| middle(it, "actions")["tx_index"] = json!(0),
        "actions_hash",
    ),
    (
        |it| middle(it, "credits")["amount"] = json!("9".repeat(251)),
        "invalid length 251",
    ),
    (|it| credit_under(it, 1_000_000), "of no block"),
    (
        |it| middle(it, "sync_meta")["ledger_hash"] = json!("0".repeat(64)),
        "its log",
    ),
    (
        |it| it["sqlite_schema"] = json!([{ "id": 2 }]),
        "no table \"sqlite_schema\"",
    ),
    (
        |it| it["blocks`; DROP TABLE `sends"] = json!([]),
        "no table",
    ),
    (
        |it| middle(it, "credits")["amount`) --"] = json!(1),
        "credits has no column",
    ),
    (
        |it| middle(it, "credits")["tick_id"] = json!("1 OR 1"),
        "credits.tick_id",
    ),
];

async fn assert_halts_on(running: &Running, source: &Fake, words: &str) {
    let reason = running.halts().await;
    assert!(reason.contains(words), "expected {words:?} in {reason:?}");
    assert!(reason.contains(&format!("{} lied", source.url)), "{reason}");
    assert_eq!(get(&format!("{}/health", running.servers.api)).status, 503);
}

async fn wrong_snapshots_are_refused(backend: Backend) {
    let origin = Origin::start(Backend::Sqlite).await;
    let only_here: &[(Edit, &str)] = &[
        (
            |it| middle(it, "balances")["amount"] = json!("123456"),
            "its balances",
        ),
        (
            |it| drop(rows(it, "blocks").remove(4)),
            "block 4 is missing",
        ),
        (|it| credit_under(it, 1), "ledger_hash"),
        (
            |it| {
                rows(it, "tokens")
                    .iter_mut()
                    .for_each(|it| it["supply"] = json!("1"))
            },
            "state_hash",
        ),
    ];
    let site = follower(backend, &["http://127.0.0.1:1".into()]);
    let template = std::fs::read_to_string(site.file()).unwrap();
    let mut site = site;
    for &(edit, words) in ANYWHERE.iter().chain(only_here) {
        let tamper = move |path: &str, body: &mut Value| {
            if path == "/snapshot/indexer/bitcoin/regtest" {
                edit(&mut body["tables"]);
            }
        };
        let source = Fake::proxy(origin.url(), tamper).await;
        site.reconfigure(&template.replace("http://127.0.0.1:1\"", &format!("{}\"", source.url)));
        let running = Running::at(&site).await;
        assert_halts_on(&running, &source, words).await;
        let stored = contents(&site.store(Database::Indexer)).await;
        assert!(stored.values().all(Vec::is_empty), "{words}");
        running.stop().await;
    }
}

async fn transfers(origin: &Origin, blocks: u64) {
    let send = format!("SEND|0|XCHAIN|0.001|{}", DevChain::address(2));
    for _ in 0..blocks {
        let tip = origin.chain.mine(&[DevTransaction::action(1, &send)]);
        reaches(&origin.running.node, tip).await;
    }
}

async fn wrong_blocks_are_refused(backend: Backend) {
    let origin = Origin::start(Backend::Sqlite).await;
    let lie = Arc::new(std::sync::Mutex::new(None::<(Edit, &str)>));
    let current = lie.clone();
    let tamper = move |path: &str, body: &mut Value| {
        let is_ours = path.contains("/indexer/") && !path.contains("skip_lookups");
        match *current.lock().unwrap() {
            Some((edit, "")) if is_ours && body["type"] == "block" => edit(body),
            Some((edit, key)) if is_ours && body.get(key).is_some() => edit(&mut body[key]),
            _ => {}
        }
    };
    let source = Fake::proxy(origin.url(), tamper).await;
    let site = follower(backend, std::slice::from_ref(&source.url));
    let of_later_blocks: &[(Edit, &str)] =
        &[(|it| credit_under(it, 1), "credits of earlier blocks")];
    let of_frames: &[(Edit, &str)] = &[
        (|it| it["state_hash"] = json!("0".repeat(64)), "state_hash"),
        (
            |it| it["balances_root"] = json!("0".repeat(64)),
            "balances_root",
        ),
        (
            |it| it["block_merkle_root"] = json!("0".repeat(64)),
            "block_merkle_root",
        ),
        (|it| it["state_root"] = json!("0".repeat(64)), "state_root"),
        (
            |it| it["updated_rows"]["actions"] = it["data"]["actions"].clone(),
            "changes the actions",
        ),
    ];
    let of_rows = || ANYWHERE.iter().chain(of_later_blocks);
    let cases = (of_rows().map(|case| (case, "tables")))
        .chain(of_rows().map(|case| (case, "data")))
        .chain(of_frames.iter().map(|case| (case, "")));
    for (&(edit, words), key) in cases {
        *lie.lock().unwrap() = None;
        let mut running = Running::at(&site).await;
        within("the tip", running.node.health().at_tip())
            .await
            .unwrap();
        let before = contents(&site.store(Database::Indexer)).await;
        *lie.lock().unwrap() = Some((edit, key));
        if key == "tables" {
            running.stop().await;
            transfers(&origin, 3).await;
            running = Running::at(&site).await;
        } else {
            transfers(&origin, 1).await;
        }
        assert_halts_on(&running, &source, words).await;
        assert_same(
            &contents(&site.store(Database::Indexer)).await,
            &before,
            words,
        );
        running.stop().await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_decoder_block_must_name_the_one_before() {
    let origin = Origin::start(Backend::Sqlite).await;
    let tamper = |path: &str, body: &mut Value| {
        if path == "/snapshot/decoder/bitcoin/regtest" {
            body["tables"]["blocks"][5]["previous_block_hash_id"] = json!(1);
        }
    };
    let source = Fake::proxy(origin.url(), tamper).await;
    let site = follower(Backend::Sqlite, std::slice::from_ref(&source.url));
    assert_halts_on(
        &Running::at(&site).await,
        &source,
        "block 5 does not follow",
    )
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_snapshot_that_breaks_off_is_no_lie_and_one_that_unpacks_too_far_is() {
    let is_bomb = Arc::new(AtomicBool::new(false));
    let (mut packed, switch) = (
        flate2::write::GzEncoder::new(Vec::new(), Default::default()),
        is_bomb.clone(),
    );
    let start = r#"{"schema_version":7,"block_height":1,"tables":{"index_memos":[{"id":1,"memo":""#;
    packed.write_all(start.as_bytes()).unwrap();
    packed
        .write_all(&vec![b'x'; 2 * SOURCE_ROW_BYTES as usize])
        .unwrap();
    let packed = packed.finish().unwrap();
    let answer = move |path: &str| match path {
        "/snapshot/indexer/bitcoin/regtest" if switch.load(Ordering::SeqCst) => {
            let reply = warp::http::Response::builder().header("content-encoding", "gzip");
            reply.body(packed.clone()).unwrap()
        }
        "/snapshot/indexer/bitcoin/regtest" => fake::ok(start),
        _ => fake::status(404),
    };
    let status = json!({ "type": "status", "block_height": 1 });
    let (source, _frames) = Fake::scripted(answer, status.to_string()).await;
    let site = follower(Backend::Sqlite, std::slice::from_ref(&source.url));
    let running = Running::at(&site).await;
    running.waits(Role::SyncPeer, "broke off").await;
    is_bomb.store(true, Ordering::SeqCst);
    assert_halts_on(&running, &source, "a row is over").await;
}
