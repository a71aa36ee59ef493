//! What each channel says.

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;

use crate::client::{Client, Stage, kinds, transaction};
use crate::on_each_engine;
use crate::server::Server;
use crate::support::reaches;
use crate::support::site::Backend;

on_each_engine!(
    a_recipient_hears_of_a_payment_and_of_its_reorg,
    offers_tell_their_markets_and_their_owners,
);

async fn a_recipient_hears_of_a_payment_and_of_its_reorg(backend: Backend) {
    let stage = Stage::new(backend).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    let mut recipient =
        Client::subscribed(server, &["address"], json!({ "address": address })).await;
    let params = json!({ "address": DevChain::address(2), "tick": "SILVER" });
    let mut other = Client::subscribed(server, &["address", "token", "network"], params).await;
    let mut mempool = Client::subscribed(server, &["mempool"], json!({})).await;

    let hash = (stage.chain.submit(&transaction(&(0, "SEND|0|GOLD|5|@1")))).to_string();
    for client in [&mut recipient, &mut mempool] {
        let frame = client.next().await;
        assert_eq!(
            json!([frame["type"], frame["data"]["tx_hash"]]),
            json!(["MEMPOOL_ACTION", hash])
        );
    }
    for path in [format!("{address}/address"), "gold/token".into()] {
        assert_eq!(
            server.api(&format!("mempool/{path}"))["data"][0]["tx_hash"],
            hash
        );
    }
    assert_eq!(server.api("mempool/SILVER/token")["total"], 0);

    let height = stage.chain.mine(&[]).height;
    let frames = recipient.until_kind("ADDRESS_UPDATE").await;
    assert_eq!(kinds(&frames), ["NEW_ACTION", "ADDRESS_UPDATE"]);
    assert_eq!(
        frames[1]["data"]["balances"],
        json!([{ "tick": "GOLD", "amount": "5" }])
    );
    assert_eq!(
        server.api(&format!("balances/{address}"))["data"][0]["amount"],
        "5"
    );
    assert_eq!(mempool.next().await["type"], "MEMPOOL_REMOVED");
    assert_eq!(kinds(&other.through_block(height).await), ["NETWORK_STATS"]);
    assert!(other.pending().await.is_empty());

    stage.reorg(1, &[&[(0, "SEND|0|SILVER|1|@3")]]).await;
    let reorg = recipient.until_kind("REORG").await.pop().unwrap();
    let undone = json!([
        reorg["data"]["block_index"],
        reorg["data"]["last_action_index"]
    ]);
    assert_eq!(undone, json!([height.to_string(), "4"]));
    let update = recipient.until_kind("ADDRESS_UPDATE").await.pop().unwrap();
    assert_eq!(update["data"]["balances"], json!([]));
    let is_new = |frame: &Value| frame["data"]["holders"] == "2";
    assert_eq!(other.until(is_new).await[0]["type"], "REORG");
}

async fn offers_tell_their_markets_and_their_owners(backend: Backend) {
    let stage = Stage::new(backend).await;
    let (server, expiry) = (&stage.server, DevChain::now() + 5_000);
    let params = json!({ "tick1": "GOLD", "tick2": "SILVER" });
    let mut market = Client::subscribed(server, &["market"], params).await;
    let mut dispenser =
        Client::subscribed(server, &["dispenser"], json!({ "action_index": 6 })).await;
    let types = ["ORDER_EXPIRED", "COINPAY_REQUIRED"];
    let params = json!({ "address": DevChain::address(0), "types": types });
    let mut owner = Client::subscribed(server, &["address"], params).await;
    stage
        .mine(&[
            (0, &format!("ORDER|0|BTC|GOLD|1||BTC|SILVER|3|||{expiry}")),
            (0, "DISPENSER|0|BTC|GOLD|2||10|BTC|SILVER|1"),
            (0, "SEND|0|SILVER|9|@1"),
            (0, "ORDER|0|BTC|GOLD|1||BTC||0.5"),
            (1, "ORDER|0|BTC||0.5||BTC|GOLD|1"),
        ])
        .await;
    let update = market.next().await;
    assert_eq!(
        json!([update["type"], update["data"]["ask"]]),
        json!(["MARKET_UPDATE", "3"])
    );
    assert_eq!(dispenser.next().await["data"]["escrow_remaining"], "10");
    let required = &owner.next().await["data"];
    let payment = json!([required["payer_address"], required["coin_amount"]]);
    assert_eq!(payment, json!([DevChain::address(1), "0.5"]));

    stage.mine(&[(1, "SEND|0|SILVER|2|@0")]).await;
    let frames = dispenser.until_kind("DISPENSER_UPDATE").await;
    assert_eq!(kinds(&frames), ["DISPENSE", "DISPENSER_UPDATE"]);
    assert_eq!(frames[1]["data"]["escrow_remaining"], "6");

    reaches(&server.node, stage.chain.mine_at(expiry + 1, &[])).await;
    let expired = owner.next().await;
    assert_eq!(
        json!([expired["type"], expired["data"]["tx_hash"]]),
        json!(["ORDER_EXPIRED", null])
    );
    assert_eq!(market.next().await["data"]["ask"], "0");
}

#[tokio::test(flavor = "multi_thread")]
async fn filters_shape_the_events_and_none_comes_twice() {
    let stage = Stage::new(Backend::Sqlite).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    let params = json!({ "types": ["MINT"], "fields": ["action"], "once": true });
    let mut once = Client::subscribed(server, &["actions"], params).await;
    let mut both = Client::subscribed(
        server,
        &["actions", "address"],
        json!({ "address": address }),
    )
    .await;
    let mint = (0, "MINT|0|XCHAIN|1");
    stage.mine(&[(0, "SEND|0|GOLD|1|@1"), mint, mint]).await;
    let frames = once.until_kind("UNSUBSCRIBED").await;
    assert_eq!(
        json!([frames.len(), frames[0]["data"]]),
        json!([2, { "action": "MINT" }])
    );
    assert!(once.pending().await.is_empty());
    assert_eq!(both.until_kind("ADDRESS_UPDATE").await.len(), 4);

    both.say(&json!({ "action": "unsubscribe", "channels": ["actions"] }))
        .await;
    both.say(&json!({ "action": "list_subscriptions" })).await;
    assert_eq!(
        both.next().await["data"]["subscriptions"][0]["address"],
        address
    );
    stage.server.node.stop().await;
    assert_eq!(both.next().await[0], 1001);
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_requests_are_refused_and_a_proxied_client_is_limited() {
    let proxy = "127.0.0.1".parse().unwrap();
    let server = Server::empty(Backend::Sqlite, |api| api.proxies = vec![proxy]).await;
    let subscribe =
        |channel, params| json!({ "action": "subscribe", "channels": [channel], "params": params });
    let many = Vec::from_iter((0..26).map(|it| it.to_string()));
    let mut client = Client::subscribed(&server, &["blocks"], json!({})).await;
    for (request, code) in [
        (json!("hello"), "INVALID_ACTION"),
        (
            subscribe("address", json!({ "address": 5 })),
            "INVALID_CHANNEL",
        ),
        (
            subscribe("dispenser", json!({ "action_index": "01" })),
            "INVALID_CHANNEL",
        ),
        (
            subscribe("actions", json!({ "types": ["NOPE"] })),
            "INVALID_TYPE",
        ),
        (
            subscribe("actions", json!({ "since_action_index": -1 })),
            "INVALID_PARAMS",
        ),
        (
            subscribe("actions", json!({ "since_cursor": "1-1-1-1" })),
            "UNKNOWN_CURSOR",
        ),
        (
            subscribe("token", json!({ "ticks": many })),
            "SUBSCRIPTION_LIMIT",
        ),
    ] {
        client.say(&request).await;
        assert_eq!(client.next().await["data"]["code"], code, "{request}");
    }
    for _ in 0..200 {
        client.say(&json!({ "action": "ping" })).await;
    }
    client
        .until(|frame| frame["data"]["code"] == "RATE_LIMITED")
        .await;

    let mut others = Vec::new();
    for _ in 0..4 {
        others.push(Client::subscribed(&server, &["blocks"], json!({})).await);
    }
    let url = format!("ws://{}/RBTC/api/websocket", server.servers.api);
    let refusal = tokio_tungstenite::connect_async(url).await.unwrap_err();
    assert!(refusal.to_string().contains("429"), "{refusal}");
    others[0].say(&json!("x".repeat(2_000))).await;
    assert_eq!(others[0].next().await[0], 1009);
}
