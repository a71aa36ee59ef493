//! The hub as its clients meet it.

use serde_json::{Value as Json, json};
use xchaind::chain::Coin;
use xchaind::config::Config;

use crate::on_each_engine;
use crate::stage::*;

on_each_engine!(
    settings_are_filtered_stored_and_told_by_cursor,
    snapshots_page_by_ids_that_are_never_reused
);

#[tokio::test(flavor = "multi_thread")]
async fn forged_repeated_and_too_few_signatures_are_refused() {
    let hub = Hub::start(Backend::Sqlite).await;
    let sound = round_push(1, T0, "50", 0);
    let [a, b, c] = [0, 1, 2].map(|it| sound["sigs"][it].clone());
    let forged = json!({ "pubkey": c["pubkey"], "sig": a["sig"] });
    let stranger = json!(signer(9).sign("anything"));
    let of_another_round = round_push(1, T0, "51", 0)["sigs"].take();
    for (sigs, verified) in [
        (json!([a, b]), 2),
        (json!([a, b, b, a]), 2),
        (json!([a, b, forged]), 2),
        (json!([a, b, stranger]), 2),
        (of_another_round, 0),
    ] {
        let mut push = sound.clone();
        push["sigs"] = sigs;
        let reason = format!("insufficient signer stake ({verified} verified signers)");
        assert_eq!(
            hub.call("pushpriceround", &push),
            json!({ "accepted": false, "reason": reason })
        );
    }
    assert!(rows(&hub.site.config.engine.hub(), ROUNDS).await.is_empty());
    assert_eq!(
        hub.call("pushpriceround", &sound),
        json!({ "accepted": true })
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_bad_parameter_has_the_protocols_reason() {
    let hub = Hub::start(Backend::Sqlite).await;
    let price = json!({ "source_chain": "BTC", "source_address": "m", "coin": "BTC", "tick": "A", "fiat": "USD", "value": "1", "block_time": 1, "action_index": 1 });
    let reorg = json!({ "source_chain": "BTC", "from_action_index": 5 });
    let (round, pushed, retracted) = (
        ("pushpriceround", &round_push(1, T0, "50", 0)),
        ("pushoracleprice", &price),
        ("pushpricereorg", &reorg),
    );
    for ((method, params), name, value, expected) in [
        (
            round,
            "source_chain",
            json!("btc"),
            "chain must be one of: BTC, LTC, DOGE",
        ),
        (round, "round", Json::Null, "round is required"),
        (round, "round", json!(-1), "invalid round"),
        (round, "timestamp", json!("soon"), "invalid timestamp"),
        (round, "block_index", Json::Null, "invalid block_index"),
        (round, "pairs", json!({}), "pairs must be an array"),
        (round, "pairs", json!([]), "invalid roundData"),
        (
            round,
            "pairs",
            json!([{ "pair": "BTC/USD", "price": "10000000000" }]),
            "invalid pairs",
        ),
        (round, "pairs", json!([7]), "invalid pairs"),
        (
            round,
            "sigs",
            json!([{ "pubkey": "00", "sig": "00" }]),
            "invalid sigs",
        ),
        (
            pushed,
            "source_address",
            json!(""),
            "source_address is required",
        ),
        (
            pushed,
            "source_address",
            json!("m".repeat(101)),
            "invalid source_address",
        ),
        (pushed, "tick", json!(5), "invalid tick"),
        (pushed, "value", json!("1e3"), "invalid value"),
        (pushed, "memo", json!([]), "invalid memo"),
        (pushed, "action_index", json!("1.5"), "invalid action_index"),
        (pushed, "block_time", json!(0), "invalid block_time"),
        (pushed, "block_time", json!(u64::MAX), "invalid block_time"),
        (
            retracted,
            "from_action_index",
            json!(""),
            "invalid from_action_index",
        ),
        (
            retracted,
            "to_action_index",
            json!(4),
            "invalid to_action_index",
        ),
        (
            retracted,
            "retraction_generation",
            json!(true),
            "invalid retraction_generation",
        ),
    ] {
        let mut params = params.clone();
        params[name] = value;
        let result = hub.call(method, &params);
        assert_eq!(
            result["reason"].as_str().or(result["error"].as_str()),
            Some(expected),
            "{params}"
        );
    }
    for params in [Json::Null, json!([1]), json!("text")] {
        assert_eq!(
            hub.call("pushoracleprice", &params),
            json!({ "error": "source_chain is required" })
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn only_ping_and_prices_need_no_key() {
    let hub = Hub::with(Backend::Sqlite, "reorg_api_key = \"other\"").await;
    let call = |method: &str| json!({ "jsonrpc": "2.0", "id": 7, "method": method, "params": {} });
    let post = |body: Json, key| hub.request("POST", "/", key, &body.to_string());
    assert_eq!(
        post(call("ping"), "").json()["result"],
        json!({ "status": "success", "db": true })
    );
    for (method, key) in [
        ("getallconfigs", ""),
        ("GetAllConfigs", "wrong"),
        ("updateconfig", "other"),
        ("pushpricereorg", KEY),
    ] {
        let reply = post(call(method), key);
        assert_eq!(
            (reply.status, &reply.json()["error"]["code"]),
            (401, &json!(-32001)),
            "{method}"
        );
    }
    assert_eq!(
        post(json!([call("ping"), call("getallconfigs")]), "").status,
        401
    );
    assert_eq!(post(call("pushpricereorg"), "other").status, 200);
    assert_eq!(post(call("propose"), KEY).json()["error"]["code"], -32601);
    assert_eq!(hub.request("POST", "/", KEY, "{").status, 400);
    for path in [
        "/hub-db/snapshot/price_snapshots",
        "/hub-db/snapshot/configs",
        "/hub-db/subscribe",
    ] {
        assert_eq!(hub.request("GET", path, "wrong", "").status, 401);
    }
    assert_eq!(
        hub.request("GET", "/hub-db/snapshot/configs", KEY, "")
            .status,
        404
    );
}

async fn settings_are_filtered_stored_and_told_by_cursor(backend: Backend) {
    let hub = Hub::start(backend).await;
    let update = |module: Json| {
        hub.call(
            "updateconfig",
            &json!({ "config": { "bitcoin": { "regtest": { "m": module } } } }),
        )
    };
    assert_eq!(
        update(json!({ "port": 1, "other": "x", "STAKING": { "a": 1 } })),
        json!({ "status": "success" })
    );
    update(json!({ "port": 2, "pass": "'; --\u{1f600}" }));
    let refusal = update(json!({ "host": "h", "name": "n".repeat(1_025) }));
    assert_eq!(
        refusal,
        json!({ "error": "Config value for name exceeds max length of 1024 chars" })
    );
    hub.call(
        "pushchaintip",
        &json!({ "coin": "LTC", "block_height": "5", "block_time": 6 }),
    );

    let all = hub.call("getallconfigs", &json!({}));
    let expected = json!({
        "bitcoin": { "regtest": { "m": { "port": "2", "pass": "'; --\u{1f600}", "STAKING": "{\"a\":1}" } } },
        "litecoin": { "mainnet": { "chain_tips": { "block_height": "5", "block_time": "6" } } },
    });
    assert_eq!((&all["configs"], &all["seq"]), (&expected, &json!(0)));
    let since = |time: u64| {
        hub.call("getallconfigs", &json!({ "since_updated_at": time }))["configs"].take()
    };
    let watermark = all["watermark"].as_u64().unwrap();
    assert!(since(watermark)["litecoin"].is_object());
    assert_eq!(since(watermark + 1), json!({}));
}

async fn snapshots_page_by_ids_that_are_never_reused(backend: Backend) {
    let hub = Hub::start(backend).await;
    hub.publish(1, T0, "50", 0);
    hub.publish(2, T0, "50", 0);
    hub.retract(2, 0);
    hub.publish(2, T0, "60", 1);
    let page = |query: &str| hub.request("GET", &format!("/hub-db/snapshot/{query}"), KEY, "");
    let body = page("price_snapshots?since_id=3&limit=2").json();
    assert_eq!(
        json!([
            body["rows"][0]["id"],
            body["rows"][1]["id"],
            body["count"],
            body["schema_version"]
        ]),
        json!([4, 9, 2, 4])
    );
    for query in [
        "limit=0",
        "limit=10001",
        "limit=1x",
        "since_id=-1",
        "since_id=%2B1",
    ] {
        assert_eq!(
            page(&format!("price_snapshots?{query}")).status,
            400,
            "{query}"
        );
    }
    assert_eq!(hub.subscribe().await.1["max_ids"]["price_snapshots"], 12);

    let soon = xchaind::storage::hub::now() - DAY + 3_600;
    for (action, time) in [(1, T0), (2, T0 + 1), (3, soon)] {
        let price = json!({ "source_chain": "BTC", "source_address": "m", "coin": "BTC", "tick": "A", "fiat": "USD", "value": action, "block_time": time, "action_index": action });
        hub.call("pushoracleprice", &price);
    }
    let latest = page("oracle_prices?latest=1").json();
    assert_eq!(
        json!([latest["mode"], latest["count"], latest["rows"][0]["value"]]),
        json!(["latest", 1, "2"])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn subscribers_are_told_to_read_again_when_the_hub_actor_restarts() {
    let hub = Hub::start(Backend::Sqlite).await;
    let (mut subscriber, _) = hub.subscribe().await;
    assert!(hub.node.tree("node", "all").unwrap().restart("hub").await);
    assert_eq!(next_row_frame(&mut subscriber).await[0], 1012);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_configuration_that_could_not_be_right_is_refused() {
    let ltc = Coins::start(Coin::Ltc).await;
    let regtest = ltc.section();
    let (testnet, outside) = (
        regtest.replace("regtest", "testnet"),
        "[hub]\nurl = \"http://127.0.0.1:1\"\n",
    );
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("xchaind.toml");
    for (text, words) in [
        (
            testnet.clone(),
            "LTC/testnet cannot be validated without the prices of an outside hub",
        ),
        (
            format!("{outside}{regtest}{testnet}"),
            "one node validates one network",
        ),
        (
            "[hub]\nlisten = \"127.0.0.1:0\"".into(),
            "does not listen without a key",
        ),
        (
            "[hub]\nlisten = \"127.0.0.1:0\"\napi_key = \"\"".into(),
            "expected a key",
        ),
        (
            format!("{outside}listen = \"127.0.0.1:0\"\napi_key = \"hush\""),
            "either is a hub or mirrors one",
        ),
        (
            format!("{outside}grace_seconds = 0\n{testnet}"),
            "except on regtest",
        ),
        (
            "[hub]\nurl = \"http://me:hush@127.0.0.1:1\"".into(),
            "with no login",
        ),
        (
            "[hub]\ndatabase = \"mysql://me:hush@127.0.0.1:1\"".into(),
            "name the database too",
        ),
    ] {
        std::fs::write(&file, text).unwrap();
        let error = Config::load(&file).err().expect(words).to_string();
        assert!(error.contains(words) && !error.contains("hush"), "{error}");
    }

    let mut site = Site::with_file(&regtest);
    site.sync().await;
    site.reconfigure(&format!("{outside}{testnet}"));
    site.config.bridges = None;
    let refusal = xchaind::actors::Node::start(&site.config, Default::default())
        .await
        .err()
        .unwrap();
    assert!(
        format!("{refusal:#}").contains("the prices of regtest, not of testnet"),
        "{refusal:#}"
    );
}
