//! `decode`

use serde_json::{Value, json};
use xchaind::chain::block::{Block, Transaction};
use xchaind::chain::dev::{DevChain, DevTransaction};

use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::{document, on_each_engine, running};

on_each_engine!(the_raw_action_stands_beside_the_verdict);

/// Mines an action, and gives its transaction.
async fn mine(chain: &DevChain, site: &Site, action: &str) -> Transaction {
    let mined = chain.mine(&[DevTransaction::action(0, action)]);
    let coin_node = site.config.chains[0].coin_node.as_ref().unwrap();
    let raw = coin_node.raw_block(mined.hash).await.unwrap();
    let mut block = Block::parse(DevChain::CHAIN.coin, raw.into()).unwrap();
    block.transactions.pop().unwrap()
}

fn hex(transaction: &Transaction) -> String {
    hex_simd::encode_to_string(transaction.raw(), hex_simd::AsciiCase::Upper)
}

async fn decode(site: &Site, given: impl std::fmt::Display) -> Value {
    let (succeeded, found) = document(Process::at(site, &format!("decode --json {given}"))).await;
    assert!(succeeded, "{found}");
    found
}

async fn the_raw_action_stands_beside_the_verdict(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let site = Site::following(backend, &chain);
    let broadcast = "BROADCAST|0|red \u{1b}[31m\u{202e}text";
    let valid = mine(&chain, &site, broadcast).await;
    let send = format!("SEND|0|NOSUCH|1|{}", DevChain::address(1));
    let invalid = mine(&chain, &site, &send).await;
    let unknown = mine(&chain, &site, "NONSENSE|0").await;
    assert_eq!(decode(&site, valid.txid()).await["stage"], "unseen");

    let (_node, admin) = running(&site, &chain).await;
    let expected = json!({
        "txid": valid.txid(),
        "chain": "BTC/regtest",
        "stage": "judged",
        "block": 1,
        "source": DevChain::address(0),
        "action": broadcast,
        "raw_data_bytes": null,
        "verdicts": [{ "action_index": 1, "action": "BROADCAST", "statuses": ["valid"] }],
    });
    let txid = valid.txid().to_string();
    assert_eq!(decode(&site, txid.to_uppercase()).await, expected);
    assert_eq!(decode(&site, hex(&valid)).await, expected);
    let asked = Process::start(["decode", "--json", "--admin", &admin, &txid]);
    assert_eq!(document(asked).await, (true, expected));
    let text = Process::at(&site, &format!("decode {txid}"))
        .succeeds()
        .await;
    assert!(
        text.contains(r"red \u{1b}[31m\u{202e}text") && text.contains(": valid"),
        "{text}"
    );

    let status = &decode(&site, invalid.txid()).await["verdicts"][0]["statuses"];
    assert_eq!(*status, json!(["invalid: TICK (unknown)"]));
    let (_, alone) = document(Process::start(["decode", "--json", &hex(&unknown)])).await;
    assert_eq!(
        [&alone["stage"], &alone["action"]],
        ["rejected", "NONSENSE|0"]
    );
    for (given, error) in [
        (&*"0".repeat(64), "was not found"),
        (&txid[1..], "not 63 digits"),
        ("xyz", "not 'x'"),
        (&hex(&valid)[..100], "ends too early"),
    ] {
        Process::at(&site, &format!("decode {given}"))
            .fails_with(error)
            .await;
    }
}
