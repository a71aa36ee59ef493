//! The reference's answers, and the coin node's own totals, on a real litecoind.

use serde_json::json;
use xchaind::storage::Database;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::mempool::MempoolTransaction;

use crate::on_each_engine;
use crate::stage::{self, Tracker, mempool_rows};
use crate::support::litecoind::Litecoind;
use crate::support::site::{Backend, Site};
use crate::support::{data, reaches};

on_each_engine!(the_reference_answers_through_a_fork_and_a_mempool);

fn assert_answers(tracker: &Tracker, file: &str) {
    for line in data::json_lines(file) {
        let reply = tracker.call(line["method"].as_str().unwrap(), line["params"].clone());
        let outcome = |of: &serde_json::Value| json!([of["result"], of["error"]]);
        assert_eq!(
            outcome(&reply),
            outcome(&line),
            "{file}: {}",
            line["params"]
        );
    }
}

fn assert_totals(tracker: &Tracker, litecoind: &Litecoind) {
    let (ours, theirs) = (
        tracker.get("status").json(),
        litecoind.call("gettxoutsetinfo", json!([])),
    );
    assert_eq!(ours["txouts"], theirs["txouts"]);
    assert_eq!(
        ours["total_amount"],
        format!("{:.8}", theirs["total_amount"].as_f64().unwrap())
    );
}

/// With ids resolved, since those depend on the branches that a node has seen.
async fn pubkeys(site: &Site) -> Vec<String> {
    let mut connection = site.store(Database::Decoder).connect().await.unwrap();
    let sql =
        "SELECT a.address, p.pubkey FROM pubkeys p JOIN index_addresses a ON a.id = p.address_id";
    let rows = connection.fetch(sql, []).await.unwrap();
    let mut rows = Vec::from_iter(rows.iter().map(|row| format!("{row:?}")));
    rows.sort();
    rows
}

fn reference_pubkeys() -> Vec<String> {
    let addresses = data::json_lines("decoder/expected-after-fork/index_addresses.jsonl");
    let resolved = |key: serde_json::Value| {
        let known = addresses
            .iter()
            .find(|it| it["id"] == key["address_id"])
            .unwrap();
        format!("[Text({}), Text({})]", known["address"], key["pubkey"])
    };
    let keys = data::json_lines("decoder/expected-mempool/pubkeys.jsonl");
    let mut rows = Vec::from_iter(keys.into_iter().map(resolved));
    rows.sort();
    rows
}

async fn the_reference_answers_through_a_fork_and_a_mempool(backend: Backend) {
    let litecoind = Litecoind::start().await;
    let tip = litecoind.load(&data::text("decoder/chain.hex.gz"));
    let site = stage::site(backend, &litecoind.section());
    let tracker = Tracker::start(&site).await;
    tracker.settles_at(tip).await;
    reaches(&tracker.node, tip).await;
    assert_answers(&tracker, "decoder/utxo-expected.jsonl");
    assert_totals(&tracker, &litecoind);

    let tip = litecoind.load(&data::text("decoder/fork.hex.gz"));
    tracker.settles_at(tip).await;
    reaches(&tracker.node, tip).await;
    tracker.has_seen(0).await;
    assert_answers(&tracker, "decoder/utxo-expected-after-fork.jsonl");
    assert_totals(&tracker, &litecoind);

    // The reference's answers below come from a new process, which has counted no reorg.
    tracker.stop().await;
    let tracker = Tracker::start(&site).await;
    tracker.settles_at(tip).await;
    let sent = data::text("decoder/mempool.hex");
    for transaction in sent.lines() {
        litecoind.call("sendrawtransaction", json!([transaction, 0]));
    }
    tracker.has_seen(sent.lines().count()).await;
    assert_answers(&tracker, "decoder/utxo-expected-mempool.jsonl");
    let rows = mempool_rows(&site).await;
    let lines = rows
        .iter()
        .map(|row| data::dump_line(MempoolTransaction::TABLE, row));
    let expected = data::text("decoder/expected-mempool/mempool_transactions.jsonl");
    assert_eq!(lines.collect::<String>(), expected);
    assert_eq!(pubkeys(&site).await, reference_pubkeys());
}

#[tokio::test(flavor = "multi_thread")]
async fn the_load_chain_gives_its_answers_and_survives_a_deep_reorg() {
    let litecoind = Litecoind::start().await;
    let tip = litecoind.load(&data::text("load/chain.hex.gz"));
    let site = stage::site(Backend::Sqlite, &litecoind.section());
    let tracker = Tracker::start(&site).await;
    tracker.settles_at(tip).await;
    assert_answers(&tracker, "load/utxo-expected.jsonl");
    assert_totals(&tracker, &litecoind);

    let first = litecoind.call("getblockhash", json!([tip.height - 199]));
    litecoind.call("invalidateblock", json!([first]));
    litecoind.call("generateblock", json!(["raw(51)", []]));
    let tip = litecoind.load("");
    tracker.settles_at(tip).await;
    assert_eq!(
        tracker.result("get_sync_status", json!({}))["last_reorg_depth"],
        200
    );
    assert_totals(&tracker, &litecoind);
}
