//! `xchaind simulate`, run as a user runs it.

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use xchaind::chain::dev::DevChain;

use crate::support::process::Process;
use crate::support::site::Backend;
use crate::{UNIMPLEMENTED, on_each_engine};

on_each_engine!(the_branch_that_survives_is_printed);

fn block(height: u64, actions: &[&str]) -> Value {
    let sent = |data| json!({ "source": DevChain::address(1), "data": data });
    json!({ "height": height, "time": 1_700_000_000, "transactions": Vec::from_iter(actions.iter().map(sent)) })
}

fn scenario(blocks: &[Value], expect: Value) -> String {
    json!({ "chain": "BTC", "network": "regtest", "blocks": blocks, "expect": expect }).to_string()
}

fn saved(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

async fn the_branch_that_survives_is_printed(backend: Backend) {
    let blocks = [
        block(7, &["ISSUE|0|XCHAIN|21000000|1000|8"]),
        block(8, &["MINT|0|XCHAIN|100"]),
        block(9, &["MINT|0|XCHAIN|200"]),
        block(8, &["MINT|0|XCHAIN|1001", "MINT|0|XCHAIN|2.5"]),
    ];
    let file = saved(&format!("\u{feff}{}\r\n", scenario(&blocks, json!({}))));
    let printed = Process::simulate(backend, file.path(), &[])
        .succeeds()
        .await;
    let outcome: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        outcome["balances"],
        json!({ DevChain::address(1): { "XCHAIN": "2.5" } })
    );
    assert!(outcome["hashes"].as_object().unwrap().keys().eq(["7", "8"]));
    let verdicts = outcome["statuses"]
        .as_array()
        .unwrap()
        .iter()
        .map(|status| &status["valid"]);
    assert!(verdicts.eq(&[true, false, true]));

    let file = saved(&scenario(&blocks, json!({ "supply": { "XCHAIN": "300" } })));
    Process::simulate(backend, file.path(), &[])
        .fails_with("the supply of \"XCHAIN\" is 2.5, not \"300\"")
        .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_stops_a_simulation_is_named() {
    let gap = scenario(&[block(1, &[]), block(3, &[])], json!({}));
    let halting = scenario(&[block(1, &[UNIMPLEMENTED])], json!({}));
    for (text, options, words) in [
        (
            "{\n\"chain\": \"ETH\"}",
            &[][..],
            "expected BTC, LTC or DOGE at line 2",
        ),
        (&gap, &[], "heights can have no gaps"),
        (&halting, &[], "halted"),
        (
            &halting.replace("transactions", "txs"),
            &[],
            "unknown list \"txs\"",
        ),
        (
            &halting,
            &["--storage-url=postgres://u:p@h"],
            "--storage-url: expected mysql://",
        ),
    ] {
        let file = saved(text);
        Process::simulate(Backend::Sqlite, file.path(), options)
            .fails_with(words)
            .await;
    }
}
