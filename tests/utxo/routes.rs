//! Pages, headers, and what bad requests get.

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;

use crate::economy::Economy;
use crate::stage::{self, Tracker};
use crate::support::site::{Backend, Site};

const RICH: u32 = 100;
const OUTPUTS: u64 = 10_050;
const MAINNET: &str = "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4";

/// One account has that many outputs, of 1, 2, 3... satoshis, from block 2.
async fn setting(outputs: u64) -> (Economy, Site, Tracker, String) {
    let mut economy = Economy::start(7).await;
    economy.mine(1).await;
    economy.pay(
        &[economy.reward()],
        &Vec::from_iter((1..=outputs).map(|value| (RICH, value))),
    );
    let tip = economy.mine_mempool().await;
    let site = stage::site(Backend::Sqlite, &economy.section);
    let tracker = Tracker::start(&site).await;
    tracker.settles_at(tip).await;
    (economy, site, tracker, DevChain::address(RICH))
}

#[tokio::test(flavor = "multi_thread")]
async fn pages_make_up_the_whole_and_headers_say_how_fresh_it_is() {
    let (_economy, _site, tracker, address) = setting(OUTPUTS).await;
    let whole = tracker.get(&format!("utxos/{address}?after=ignored"));
    assert_eq!(whole.json().as_array().unwrap().len() as u64, OUTPUTS);
    for (limit, sizes) in [
        ("4000", &[4000, 4000, 2050][..]),
        ("1e9", &[10_000, 50]),
        ("5025", &[5025, 5025, 0]),
    ] {
        let (mut after, mut pages) = (Some(String::new()), Vec::new());
        while let Some(cursor) = after {
            let page = tracker.get(&format!("utxos/{address}?limit={limit}&after={cursor}"));
            after = page.header("x-next-cursor").map(str::to_owned);
            pages.push(page.json().as_array().unwrap().clone());
        }
        assert_eq!(Vec::from_iter(pages.iter().map(Vec::len)), sizes);
        assert!(Value::from(pages.concat()) == whole.json(), "limit {limit}");
    }

    let balance = tracker.get(&format!("balance/{}", address.to_uppercase()));
    assert_eq!(balance.text, "0.50506275");
    let names = [
        "tracker-height",
        "node-height",
        "sync-lag",
        "synced",
        "mempool-ready",
    ];
    let headers = names.map(|name| balance.header(&format!("x-{name}")).unwrap());
    assert_eq!(headers, ["2", "2", "0", "true", "true"]);
    let expected = json!({
        "address": address, "type": "p2wpkh", "mempool_ready": true,
        "balances": { "confirmed": "0.50506275", "pending": "0.00000000", "received": "0.50506275" },
        "utxos": { "confirmed": OUTPUTS, "pending": 0 },
        "sync": { "tracker_height": 2, "node_height": 2, "lag": 0, "synced": true, "mempool_ready": true },
    });
    assert_eq!(tracker.get(&format!("info/{address}")).json(), expected);
    assert_eq!(
        tracker.get(&format!("firstseen/{address}")).json(),
        json!({ "height": 2 })
    );
    let unseen = tracker.get(&format!("firstseen/{}", DevChain::address(101)));
    assert_eq!(
        (
            unseen.status,
            &*unseen.text,
            unseen.header("x-mempool-ready")
        ),
        (200, "", None)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_addresses_limits_and_cursors_are_named() {
    let (_economy, _site, tracker, good) = setting(3).await;
    let long = "1".repeat(5_000);
    let mut cases = vec![
        ("nonsense", "1", "", "nonsense has no matching Script"),
        (MAINNET, "1", "", "has an invalid prefix"),
        (&long, "1", "", "has no matching Script"),
        (&good[..good.len() - 1], "1", "", "has no matching Script"),
    ];
    let limits = ["0", "-1", "1.5", "many", "inf", "NaN"];
    cases.extend(limits.map(|limit| (&*good, limit, "", "limit must be a positive integer")));
    let cursors = [
        "zz",
        "00:1",
        "0123456789abcdef",
        "0123456789abcdef:-1",
        "0123456789abcdef:4294967296",
    ];
    cases.extend(cursors.map(|after| (&*good, "1", after, "invalid pagination cursor")));
    for (address, limit, after, words) in cases {
        let reply = tracker.get(&format!("utxos/{address}?limit={limit}&after={after}"));
        assert!(
            reply.status == 400 && reply.text.contains(words),
            "{reply:?}"
        );
        assert!(reply.text.len() < 300);
        let params = json!({ "address": address, "limit": limit, "after": after });
        assert_eq!(
            tracker.call("get_utxos", params)["error"]["message"],
            reply.json()["error"]
        );
    }
    for route in ["balance", "info", "firstseen"] {
        assert_eq!(tracker.get(&format!("{route}/%ff%3Cb%3E")).status, 400);
    }
    for params in [
        json!({}),
        json!([good]),
        json!({ "address": 1 }),
        json!(null),
    ] {
        assert_eq!(tracker.call("get_info", params)["error"]["code"], -32602);
    }
    assert_eq!(tracker.get("other/route").status, 404);
}

#[tokio::test(flavor = "multi_thread")]
async fn batches_notifications_and_malformed_calls() {
    let (_economy, _site, tracker, _) = setting(1).await;
    let ping = |id: Value| json!({ "jsonrpc": "2.0", "method": "ping", "id": id });
    let batch = json!([ping(json!("a")), ping(Value::Null), 7, ping(json!(0))]);
    let replies = tracker.post(&batch.to_string()).json();
    assert_eq!(
        replies[0],
        json!({ "jsonrpc": "2.0", "result": { "status": "success" }, "id": "a" })
    );
    assert_eq!(
        (&replies[1]["error"]["code"], &replies[2]["id"]),
        (&json!(-32600), &json!(0))
    );
    assert_eq!(tracker.post(&ping(Value::Null).to_string()).text, "");

    let too_many = json!(vec![ping(json!(1)); 21]).to_string();
    let admin = r#"{"jsonrpc":"2.0","method":"getbootstrap","id":1}"#;
    for (body, status, code) in [
        (&*too_many, 400, -32600),
        ("{", 400, -32700),
        (&"[".repeat(5_000), 400, -32700),
        (r#"{"method":"ping","id":1}"#, 200, -32600),
        (admin, 401, -32001),
    ] {
        let reply = tracker.post(body);
        assert_eq!(
            (reply.status, &reply.json()["error"]["code"]),
            (status, &json!(code))
        );
    }
    assert_eq!(tracker.post(&" ".repeat(20_000)).status, 413);
}
