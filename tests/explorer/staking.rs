//! Stakes and prices.

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;
use xchaind::ledger::traffic::Federation;

use crate::client::Stage;
use crate::on_each_engine;
use crate::support::eventually;
use crate::support::site::Backend;

on_each_engine!(stakes_and_prices_are_listed_and_described);

fn pick(row: &Value, names: &str) -> Value {
    names.split(' ').map(|name| row[name].clone()).collect()
}

async fn stakes_and_prices_are_listed_and_described(backend: Backend) {
    let (stage, federation) = (Stage::new(backend).await, Federation::default());
    let (server, keys, spare) = (&stage.server, federation.keys(), "ab".repeat(32));
    for (account, key) in (0..).zip(&keys) {
        let stake = format!("BATCH|0|MINT|0|XCHAIN|9000;STAKE|1|6000|{key}");
        stage.mine(&[(account, &stake)]).await;
    }
    stage.reorg(0, &[&[][..]; 6]).await;
    stage
        .mine(&[
            (4, &federation.round(1, 1, 1)),
            (0, "PRICE|1|BTC|GOLD|USD|7.5"),
            (0, &format!("DELEGATE|0|{spare}")),
            (2, &format!("UNSTAKE|0|{}|500", keys[2])),
            (3, "COLLECT|0|1"),
        ])
        .await;
    let [first, third] = [0, 2].map(DevChain::address);
    for (path, names, expected) in [
        (
            format!("stakes/{first}/source"),
            "amount signing_pubkey version status",
            json!(["6000", keys[0], 1, "valid"]),
        ),
        (
            format!("delegations/{first}/address"),
            "signing_pubkey status",
            json!([spare, "valid"]),
        ),
        (
            format!("unstakes/{third}/address"),
            "signing_pubkey status",
            json!([keys[2], "valid"]),
        ),
        (
            "prices/GOLD/token".into(),
            "value fiat source",
            json!(["7.5", "USD", first]),
        ),
        (
            "collects".into(),
            "action source",
            json!(["COLLECT", DevChain::address(3)]),
        ),
    ] {
        let row = &server.api(&path)["data"][0];
        assert_eq!(pick(row, names), expected, "{path}");
        let action = server.api(&format!("action/{}", row["action_index"].as_str().unwrap()));
        assert_eq!(pick(&action, names), expected, "{path}");
    }
    let round = server.api("prices?sortorder=ASC")["data"][0]["action_index"].clone();
    let round = server.api(&format!("action/{}", round.as_str().unwrap()));
    assert_eq!(
        json!(round["signatures"].as_array().unwrap().len()),
        round["sig_count"]
    );

    let listed =
        async || Some(server.api("oracle_prices/GOLD/token")).filter(|it| it["total"] == 1);
    let price = &eventually("the hub to have the price", listed).await["data"][0];
    assert_eq!(pick(price, "value source_address"), json!(["7.5", first]));
    assert!(
        price["created_at"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
}
