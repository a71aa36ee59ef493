//! Single routes, and the stock explorer's faults that they must not have.

use std::io::Write;

use flate2::write::DeflateEncoder;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use xchaind::api::Servers;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::chain::{ChainId, Coin, Network};
use xchaind::commitment::{Hash, SparseProof, hash};
use xchaind::storage::Database;

use crate::client::{Stage, escaped};
use crate::server::Server;
use crate::support::data::{bytes, to_hex};
use crate::support::site::{Backend, Site, chain_section, dev_section};
use crate::support::{eventually, http, within};

#[tokio::test(flavor = "multi_thread")]
async fn what_is_wrong_or_unknown_gets_a_coded_error() {
    let Stage { server, .. } = &Stage::new(Backend::Sqlite).await;
    for (path, status, code) in [
        ("RBTC/api/action/999", 404, "NOT_FOUND"),
        ("RBTC/api/action/99999999999999999999999", 404, "NOT_FOUND"),
        ("RBTC/api/action/-1", 400, "INVALID_ACTION_INDEX"),
        ("RBTC/api/transaction/abcd/tx_hash", 404, "NOT_FOUND"),
        ("RBTC/api/market/GOLD/NOSUCH", 404, "NOT_FOUND"),
        ("RBTC/api/sends/1/colour", 404, "NOT_FOUND"),
        ("RBTC/api/nothing", 404, "NOT_FOUND"),
        ("XYZ/api/blocks", 404, "NOT_FOUND"),
        ("RBTC/api/sends/first/block", 400, "INVALID_HEIGHT"),
        ("RBTC/api/blocks?cursor=%21", 400, "INVALID_CURSOR"),
        ("RBTC/api/blocks?cursor=eA", 400, "INVALID_CURSOR"),
        ("TDOGE/api/blocks", 503, "COIN_NOT_AVAILABLE"),
    ] {
        let reply = server.get(&format!("/{path}"));
        assert_eq!(
            (reply.status, &reply.json()["code"]),
            (status, &json!(code)),
            "{path}"
        );
        assert_eq!(reply.header("access-control-allow-origin"), Some("*"));
    }
    assert_eq!(server.send("POST", "/RBTC/api/blocks", &[], "").status, 405);
    for (query, rows) in [
        ("limit=0", 1),
        ("limit=-3&page=0", 1),
        ("limit=x", 4),
        ("page=1e30", 0),
    ] {
        let reply = server.json(&format!("/rbtc/API/Actions/?{query}"));
        assert_eq!(reply["data"].as_array().unwrap().len(), rows, "{query}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn names_are_decoded_and_an_address_keeps_its_case() {
    let stage = Stage::new(Backend::Sqlite).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    let issue = "ISSUE|0|A#B|90071992547409.93|90071992547409.91|2|<b>|5";
    stage.mine(&[(0, issue), (0, "SEND|0|A#B|2|@1")]).await;
    let token = server.api("token/A%23B");
    assert_eq!(token["mints"]["max"], "90071992547409.91");
    assert_eq!(
        server.api(&format!("token/%5E{}", token["info"]["tick_id"])),
        token
    );
    assert_eq!(server.api(&format!("balances/{address}"))["total"], 1);
    let shouted = address.to_uppercase();
    assert_eq!(server.api(&format!("balances/{shouted}"))["total"], 0);

    // The ledger books a later payment to the true spelling under the one that it met first.
    let address = DevChain::address(2);
    let shouted = format!("SEND|0|GOLD|1|{}", address.to_uppercase());
    stage
        .mine(&[(0, &shouted), (0, "SEND|0|SILVER|3|@2")])
        .await;
    let balances = server.all(&format!("balances/{address}"));
    assert_eq!(balances.last().unwrap()["amount"], "3");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_book_merges_equal_prices_and_keeps_fractions() {
    let stage = Stage::new(Backend::Sqlite).await;
    stage
        .mine(&[
            (0, "SEND|0|SILVER|500|@1"),
            (0, "ORDER|0|BTC|GOLD|1.5||BTC|SILVER|3"),
            (0, "ORDER|0|BTC|GOLD|2.25||BTC|SILVER|4.5"),
            (0, "ORDER|0|BTC|GOLD|1||BTC|SILVER|10"),
            (0, "ORDER|0|BTC|SILVER|1||BTC|GOLD|4"),
            (0, "ORDER|0|BTC|SILVER|3||BTC|GOLD|2"),
        ])
        .await;
    let book = |asks| json!({ "asks": asks, "bids": [["1.5", "2"], ["0.25", "4"]], "market": "GOLD/SILVER" });
    let read = || stage.server.api("market/GOLD/SILVER/orderbook");
    assert_eq!(read(), book(json!([["2", "3.75"], ["10", "1"]])));
    stage
        .mine(&[(1, "ORDER|0|BTC|SILVER|0.5||BTC|GOLD|0.25")])
        .await;
    assert_eq!(read(), book(json!([["2", "3.5"], ["10", "1"]])));
    let trades = stage.server.api("market/GOLD/SILVER/history");
    let figures = ["price", "amount"].map(|name| &trades["data"][0][name]);
    assert_eq!(json!([trades["total"], figures]), json!([1, ["2", "0.25"]]));
    stage.reorg(1, &[&[], &[]]).await;
    assert_eq!(read(), book(json!([["2", "3.75"], ["10", "1"]])));
}

/// Checks a proof as a light client would, and returns the amount.
fn verified(server: &Server, address: &str, tick: &str) -> Value {
    let reply = server.api(&format!("proof/balance/{address}/{}", escaped(tick)));
    let (proof, digest) = (&reply["proof"], |it: &Value| {
        Hash::try_from(bytes(it)).unwrap()
    });
    let digests = |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(digest));
    let key = hash::key(&["XCHAIN_BAL", "BTC", "regtest", address, tick]).unwrap();
    let amount = proof["amount"].as_str().unwrap();
    let leaf = (amount != "0.000000000000000000").then(|| hash::leaf(amount));
    assert_eq!(proof["smt_proof"]["leaf_value"], json!(leaf.map(to_hex)));
    let path = SparseProof {
        bitmap: digest(&proof["smt_proof"]["compressed"]["bitmap"]),
        siblings: digests(&proof["smt_proof"]["compressed"]["siblings"]),
    };
    let climb =
        |below: Hash, sibling: Hash| Sha256::digest([&[1], &below[..], &sibling].concat()).into();
    let siblings = digests(&proof["sub_root_path"]["siblings"]);
    let root = (siblings.into_iter()).fold(path.root(&key, leaf).unwrap(), climb);
    let published = server.get(&format!("/snapshot/{{I}}/since/{}", proof["height"]));
    assert_eq!(published.header("x-state-root"), Some(&*to_hex(root)));
    proof["amount"].clone()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_balance_or_its_absence_is_proved_against_the_state_root() {
    let stage = Stage::new(Backend::Sqlite).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    assert_eq!(verified(server, &address, "GOLD"), "0.000000000000000000");
    stage.mine(&[(0, "SEND|0|GOLD|12.5|@1")]).await;
    assert_eq!(verified(server, &address, "GOLD"), "12.500000000000000000");
    assert_eq!(
        verified(server, &address, "NO/SUCH"),
        "0.000000000000000000"
    );
    stage.reorg(1, &[&[(0, "SEND|0|GOLD|7|@1")], &[]]).await;
    assert_eq!(verified(server, &address, "GOLD"), "7.000000000000000000");
    stage.mine(&[(1, "SEND|0|GOLD|7|@2")]).await;
    assert_eq!(verified(server, &address, "GOLD"), "0.000000000000000000");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_is_inflated_within_bounds_and_never_served_as_a_page() {
    let stage = Stage::new(Backend::Sqlite).await;
    let deflated = |text: &str| {
        let mut encoder = DeflateEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    let (packed, hidden) = ("|||||||1", "application/octet-stream");
    let (words, bomb) = ("word ".repeat(40), deflated(&"0".repeat(1_000_000)));
    let cases = [
        ("image/png", "", b"PNG".to_vec(), "image/png", 3),
        ("text/html", "", b"<script>".to_vec(), hidden, 8),
        ("image/svg+xml", "", b"<svg>".to_vec(), hidden, 5),
        (
            "application/json",
            packed,
            deflated(&words),
            "application/json",
            200,
        ),
        ("application/json", packed, bomb.clone(), hidden, bomb.len()),
        ("application/json", packed, b"\x07junk".to_vec(), hidden, 5),
    ];
    for (kind, flags, stored, served_as, length) in cases {
        stage
            .mine(&[(0, &format!("FILE|0|name|{kind}{flags}"))])
            .await;
        let file = stage.server.api("files/NAME/name")["data"][0].clone();
        let sql = format!(
            "UPDATE transactions SET raw_data = x'{}' \
             WHERE tx_hash_id = (SELECT id FROM index_transactions WHERE hash = '{}')",
            to_hex(stored),
            file["tx_hash"].as_str().unwrap()
        );
        stage.server.sql(Database::Decoder, &sql).await;
        let path = format!(
            "/RBTC/api/file/{}/raw",
            file["action_index"].as_str().unwrap()
        );
        let reply = stage.server.send("HEAD", &path, &[], "");
        let headers = ["content-type", "content-length"].map(|name| reply.header(name));
        assert_eq!(
            headers,
            [Some(served_as), Some(&*length.to_string())],
            "{kind}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_old_tip_is_refused_outside_regtest() {
    let mainnet = ChainId::new(Coin::Ltc, Network::Mainnet);
    let site = Site::made_up(
        Backend::Sqlite,
        &chain_section(mainnet, "http://unused.invalid"),
    );
    let servers = Servers::start(&site.config, site.start().await)
        .await
        .unwrap();
    let mut db = site.store(Database::Indexer).connect().await.unwrap();
    let get = |path| http::get(&format!("{}/LTC/api/{path}", servers.api));
    assert_eq!(get("blocks").json()["code"], "COIN_DATA_STALE");
    let now = jiff::Timestamp::now().as_second();
    for (height, (hours, status)) in (1..).zip([(-7, 503), (-5, 200), (3, 503), (1, 200)]) {
        let time = now + hours * 3_600;
        let sql = format!("INSERT INTO blocks (block_index, block_time) VALUES ({height}, {time})");
        db.script(&sql).await.unwrap();
        let is_seen =
            async || Some(get("status").json()).filter(|it| it["last_block"]["LTC"] == height);
        assert_eq!(
            eventually("the block", is_seen).await["stale"]["LTC"],
            status == 503
        );
        assert_eq!(get("blocks").status, status);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_address_has_the_trackers_coins() {
    let (chain, address) = (DevChain::start().await.unwrap(), DevChain::address(7));
    chain.mine(&[DevTransaction::action(0, "BROADCAST|0|Hello|1").paying(&address, 150_000)]);
    let section = dev_section(&chain) + "utxo_listen = \"127.0.0.1:0\"\n";
    let site = Site::new(Backend::Sqlite, &section);
    let node = site.start().await;
    within("the tip", node.health().at_tip()).await.unwrap();
    let servers = Servers::start(&site.config, node).await.unwrap();
    let reply = http::get(&format!("{}/RBTC/api/address/{address}", servers.api)).json();
    let coins = [
        &reply["balances"]["confirmed"],
        &reply["utxos"]["confirmed"],
        &reply["tracker_available"],
    ];
    assert_eq!(json!(coins), json!(["0.00150000", 1, true]));
}
