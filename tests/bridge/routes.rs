//! The REST routes.

use alloy_primitives::Address;
use serde_json::{Value, json};
use xchaind::bridge::transaction::hex;
use xchaind::cli::bridge_traffic::{Relay, ether_price};

use crate::desk::{ALICE, BOB, MALLORY, NOW, brief};
use crate::engines::RELAY;
use crate::on_each_engine;
use crate::replay::replay;
use crate::stage::{Stage, two_chains};
use crate::support::site::Backend;
use crate::vaults::vault_deposit;

on_each_engine!(transfers_are_found_paged_added_up_and_exported);

const MEMO: &str = "=HYPERLINK(\"x\"),\n<b>";

async fn transfers_are_found_paged_added_up_and_exported(backend: Backend) {
    let (ethereum, base, sections) = two_chains("start_height = 0").await;
    let relay = |id: u64| Relay {
        id,
        user: [ALICE, BOB][id as usize % 2],
        ..RELAY
    };
    ethereum.mine(NOW, vec![ether_price(300_000, NOW)]);
    let mut hashes = Vec::new();
    // Three to a block, so that pages end among equal times. The last three are not filled.
    for block in 0..4 {
        let relays = [0, 1, 2].map(|nth| relay(3 * block + nth));
        let mut deposits = relays.map(|it| it.deposit());
        deposits[0].call.from = MALLORY;
        let sent = ethereum.mine(NOW + 10 * block, deposits.into());
        let fills = relays.iter().filter(|_| block < 3).map(Relay::fill);
        hashes.push((sent, base.mine(NOW + 10 * block, fills.collect())));
    }
    ethereum.mine(NOW + 40, vec![vault_deposit(Address::ZERO, 1, MEMO.into())]);
    let stage = Stage::start(backend, &sections).await;
    let all = stage.transfers("");

    let keys = |query: &str| brief(&stage.transfers(query), "key").join(" ");
    let (deposit, fill) = (hex(hashes[1].0[2]), hex(hashes[1].1[2]));
    for (query, expected) in [
        (format!("tx={deposit}"), "1:5"),
        (format!("tx={}", fill[2..].to_uppercase()), "1:5"),
        (format!("tx={fill}&status=pending"), ""),
        (format!("address={BOB}&status=Completed"), "1:1 1:3 1:5 1:7"),
        (format!("address={MALLORY}"), "1:0 1:3 1:6 1:9"),
        (
            "status=pending&chain=BASE&protocol=across".into(),
            "1:10 1:11 1:9",
        ),
        (
            format!(
                "source_chain=ethereum&since={}&until={}",
                NOW + 10,
                NOW + 20
            ),
            "1:3 1:4 1:5",
        ),
        (
            "destination_chain=base&until=2025-06-15T17:06:41%2B02:00&since=2025-06-15".into(),
            "1:0 1:1 1:2",
        ),
        ("source_chain=base".into(), ""),
    ] {
        assert_eq!(keys(&query), expected, "{query}");
    }
    for filter in ["", "chain=ethereum"] {
        let (mut paged, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page = stage
                .get(&format!("transfers?limit=2&cursor={after}&{filter}"))
                .json();
            paged.extend(page["transfers"].as_array().unwrap().clone());
            cursor = page["next"].as_str().map(String::from);
        }
        assert_eq!((paged.len(), &paged), (13, &all));
    }
    for wrong in [
        "transfers?adress=1",
        "transfers?tx=12",
        "transfers?limit=0",
        "volume?since=soon",
        "transfers?cursor=x",
        "transfers/zz",
    ] {
        assert_eq!(stage.get(wrong).json()["code"], "BAD_REQUEST", "{wrong}");
    }

    let volume = stage.get("volume").json();
    let route = brief(
        volume["routes"].as_array().unwrap(),
        "protocol source_symbol transfers amount scaled usd_value",
    );
    assert_eq!(route, ["across WETH 9 18000000000000000000 18 54000"]);
    assert_eq!(
        stage.get(&format!("volume?address={BOB}")).json()["usd_value"],
        "24000"
    );

    let export = stage.get("transfers.csv").text;
    let mut reader = csv::Reader::from_reader(export.as_bytes());
    let rows: Vec<std::collections::BTreeMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    assert!(
        rows.iter()
            .map(|row| json!(row["id"]))
            .eq(all.iter().map(|it| it["id"].clone()))
    );
    assert_eq!(
        (&all[0]["memo"], &rows[0]["memo"]),
        (&json!(MEMO), &format!("'{MEMO}"))
    );
    let fixed = all[1].as_object().unwrap().keys();
    assert!(
        fixed.into_iter().all(|name| rows[1].contains_key(name)),
        "a field has no column"
    );

    // The evidence is enough to find the transfer again.
    let one = &stage.transfers(&format!("tx={fill}"))[0];
    let id = one["id"].as_str().unwrap();
    assert_eq!(&stage.get(&format!("transfers/{id}")).json(), one);
    let evidence = stage.get(&format!("transfers/{id}/evidence")).json();
    assert_eq!(
        brief(evidence["legs"].as_array().unwrap(), "side tx"),
        [format!("destination {fill}"), format!("source {deposit}")]
    );
    let lines = evidence["transactions"]
        .as_array()
        .unwrap()
        .iter()
        .map(Value::to_string);
    let replayed = replay(&Vec::from_iter(lines).join("\n"), &[]).await;
    assert_eq!(brief(&replayed, "id status"), [format!("{id} completed")]);
    let feeds = stage.get("status").json()["feeds"].clone();
    assert_eq!(
        brief(feeds.as_array().unwrap(), "feed height skipped"),
        ["base 4 0", "ethereum 6 0"]
    );
}
