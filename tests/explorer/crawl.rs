//! Every route of the OpenAPI document, on a chain of hostile traffic.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use xchaind::api::Servers;
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;

use crate::client::{Client, escaped};
use crate::on_each_engine;
use crate::server::Server;
use crate::support::site::{Backend, Site};
use crate::support::{health, http, reaches};

on_each_engine!(indexes_that_followed_reorgs_answer_as_fresh_ones_do);

/// Paths that have rows behind them, each with its reply's schema.
fn paths(server: &Server) -> BTreeMap<String, Value> {
    let tip = server.api("blocks?limit=1")["data"][0]["block_index"].clone();
    let tip: u64 = tip.as_str().unwrap().parse().unwrap();
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|it| (*it).to_owned()));
    let addresses = Vec::from_iter([0, 5].map(DevChain::address));
    let mut of_each_kind = BTreeMap::new();
    for row in server.all("history/0/recent") {
        of_each_kind.insert(row["action"].to_string(), row["action_index"].clone());
    }
    let indexes = of_each_kind.values().map(|it| it.as_str().unwrap().into());
    let indexes = Vec::from_iter(indexes);
    let values = |name: &str, kind: &str| match (name, kind) {
        ("address", _) | (_, "address" | "source" | "destination") => addresses.clone(),
        ("height", _) | (_, "block") => vec![tip.to_string(), (tip - 2).to_string()],
        ("index", _) => indexes.clone(),
        (_, "dispenser" | "tx_index") => words(&["7", "90"]),
        ("tick2", _) => words(&["SILVER", "XCHAIN"]),
        _ => words(&["GOLD", "\u{1f600}\0%'"]),
    };
    let (document, mut paths) = (server.json("/openapi.json"), BTreeMap::new());
    for (template, item) in document["paths"].as_object().unwrap() {
        let schema = &item["get"]["responses"]["200"]["content"]["application/json"]["schema"];
        let Some(template) = (template.strip_prefix("/{coin}/api/")).filter(|_| schema.is_object())
        else {
            continue;
        };
        let mut parameters = item["get"]["parameters"].as_array().unwrap().iter();
        let kinds = parameters.find(|it| it["name"] == "type");
        let kinds = kinds.map_or(json!([""]), |it| it["schema"]["enum"].clone());
        for kind in kinds.as_array().unwrap().iter().filter_map(Value::as_str) {
            let mut filled = vec![template.replace("{type}", kind)];
            for name in [
                "query", "address", "tick", "tick1", "tick2", "index", "height",
            ] {
                let (open, values) = (format!("{{{name}}}"), values(name, kind));
                let each = |path: &String| {
                    Vec::from_iter(values.iter().map(|it| path.replace(&open, &escaped(it))))
                };
                filled = Vec::from_iter(BTreeSet::from_iter(filled.iter().flat_map(each)));
            }
            paths.extend(filled.into_iter().map(|path| (path, schema.clone())));
        }
    }
    // These tell of the node, rather than of the ledger.
    paths.retain(|path, _| !path.starts_with("status"));
    paths
}

fn replies(servers: &Servers, paths: &BTreeMap<String, Value>) -> Vec<Value> {
    let reply = |(path, schema)| {
        let reply = http::get(&format!("{}/RBTC/api/{path}", servers.api));
        let mut body = reply.json();
        match reply.status {
            200 => assert!(fits(&body, schema), "{path}: {body}"),
            status => assert!([400, 404].contains(&status), "{path}: {body}"),
        }
        body["runtime"] = json!(path);
        body
    };
    paths.iter().map(reply).collect()
}

/// As much of JSON Schema as the document uses.
fn fits(value: &Value, schema: &Value) -> bool {
    let list = |key: &str| schema[key].as_array().into_iter().flatten();
    let kind = match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    let mut fields = value.as_object().into_iter().flatten();
    let of_field =
        |name| (schema["properties"].get(name)).unwrap_or(&schema["additionalProperties"]);
    *schema != false
        && (schema["type"].is_null() || schema["type"] == kind || list("type").any(|it| it == kind))
        && (schema["enum"].is_null() || list("enum").any(|it| it == value))
        && (schema["anyOf"].is_null() || list("anyOf").any(|it| fits(value, it)))
        && (!value.is_object()
            || list("required").all(|it| value.get(it.as_str().unwrap()).is_some()))
        && fields.all(|(name, field)| fits(field, of_field(name)))
        && (value.as_array().into_iter().flatten()).all(|item| fits(item, &schema["items"]))
}

fn assert_same(ours: &[Value], theirs: &[Value]) {
    ours.iter().zip(theirs).for_each(|(a, b)| assert_eq!(a, b));
    let with_rows = ours.iter().filter(|it| it["total"].as_u64() > Some(0));
    assert!(with_rows.count() > 60);
}

async fn indexes_that_followed_reorgs_answer_as_fresh_ones_do(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 8).hostile();
    miner.mine(20, 25);
    let server = Server::of(backend, &chain).await;
    let mut known = paths(&server);
    replies(&server.servers, &known);
    known.retain(|_, _| fastrand::u8(..4) == 0);
    for (depth, blocks) in [(0, 2), (3, 4), (1, 2), (0, 1)] {
        reaches(&server.node, miner.reorg(depth, blocks, 25)).await;
        replies(&server.servers, &known);
    }
    let paths = paths(&server);
    let fresh = Servers::start(&server.site.config, server.node.clone());
    let fresh = fresh.await.unwrap();
    assert_same(&replies(&server.servers, &paths), &replies(&fresh, &paths));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_follower_answers_as_its_source_does() {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 9);
    miner.mine(20, 25);
    let source = Server::of(Backend::Sqlite, &chain).await;
    let section = format!(
        "[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nfollow = [\"http://{}\"]\n",
        source.servers.api
    );
    let site = Site::new(Backend::Sqlite, &section);
    let node = site.start().await;
    let servers = Servers::start(&site.config, node.clone()).await.unwrap();
    let mut client = Client::open(servers.api).await;
    let (channels, params) = (["network"], json!({ "since_block_index": 0 }));
    (client.say(&json!({ "action": "subscribe", "channels": channels, "params": params }))).await;
    for (depth, blocks) in [(0, 1), (2, 3)] {
        let tip = miner.reorg(depth, blocks, 25);
        reaches(&source.node, tip).await;
        let is_level = |it: Option<u64>| (it == Some(tip.height)).then_some(());
        health(&node, "the follower", |chain| is_level(chain.height())).await;
        let frames = client.through_block(tip.height).await;
        let reorgs = frames.iter().filter(|frame| frame["type"] == "REORG");
        assert_eq!(reorgs.count(), usize::from(depth > 0));
        let paths = paths(&source);
        assert_same(
            &replies(&source.servers, &paths),
            &replies(&servers, &paths),
        );
    }
}
