//! `xchaind bridge replay`

use std::io::Write;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::desk::{ALICE, NOW, brief, transaction};
use crate::engines::RELAY;
use crate::order::{bridge_file, ferried};
use crate::support::process::Process;

pub fn file(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

fn start(events: &NamedTempFile, options: &[&str]) -> Process {
    Process::start(
        ["bridge", "replay", events.path().to_str().unwrap()]
            .iter()
            .chain(options),
    )
}

pub async fn replay(events: &str, options: &[&str]) -> Vec<Value> {
    let events = file(events);
    let output = start(&events, options).succeeds().await;
    output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

fn lines() -> Vec<Value> {
    let sent = [
        ("ethereum", RELAY.deposit()),
        ("base", RELAY.fill()),
        ("ethereum", ferried(0, ALICE, 100)),
        ("base", ferried(1, ALICE, 95)),
    ];
    (0..)
        .zip(sent)
        .map(|(at, (chain, evm))| json!(transaction(chain, NOW + at, 0xab0 + at, evm)))
        .collect()
}

fn joined(lines: &[Value], separator: &str) -> String {
    Vec::from_iter(lines.iter().map(Value::to_string)).join(separator)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_as_people_save_it_gives_the_same_transfers() {
    let bridge = file(&format!("\u{feff}{}", bridge_file().replace('\n', "\r\n")));
    let options = ["--bridge", bridge.path().to_str().unwrap()];
    let clean = replay(&joined(&lines(), "\n"), &options).await;
    assert_eq!(
        brief(&clean, "protocol status match"),
        ["across completed exact", "ferry completed heuristic"]
    );

    let mut shouted = joined(&lines(), "\n")
        .to_uppercase()
        .replace("NULL", "null");
    for key in "chain network height block_hash time hash from to value input logs address topics data index".split(' ') {
        shouted = shouted.replace(&format!("\"{}\"", key.to_uppercase()), &format!("\"{key}\""));
    }
    let twice = Vec::from_iter(lines().into_iter().rev().chain(lines()));
    for variant in [
        format!("\u{feff}{}\r\n\r\n", joined(&lines(), "\r\n \r\n")),
        joined(&twice, "\n"),
        shouted,
    ] {
        assert_eq!(replay(&variant, &options).await, clean);
    }
    assert!(replay("\n", &[]).await.is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn what_is_malformed_or_failed_costs_only_itself() {
    let mut lines = lines();
    let mut cut = lines[0]["logs"][0].clone();
    (cut["data"], cut["index"]) = ("0x00".into(), 8.into());
    lines[0]["logs"]
        .as_array_mut()
        .unwrap()
        .extend([cut, json!({ "data": "0xz" })]);
    (lines[2], lines[3]) = (lines[1].clone(), lines[1].clone());
    (lines[2]["hash"], lines[2]["status"]) = (crate::desk::hash(1).into(), "0x0".into());
    (lines[3]["hash"], lines[3]["network"]) = (crate::desk::hash(2).into(), "testnet".into());
    let events = file(&format!(
        "{}\n{{\"chain\": \"base\", \"hei",
        joined(&lines, "\n")
    ));
    let finished = start(&events, &[]).finish().await;
    let found = Vec::from_iter(
        finished
            .stdout
            .lines()
            .map(|it| serde_json::from_str(it).unwrap()),
    );
    assert_eq!(
        brief(&found, "network status"),
        ["mainnet completed", "testnet pending"]
    );
    for said in ["line 1: a log", "line 5: EOF", "\"skipped\":3"] {
        assert!(
            finished.status.success() && finished.stderr.contains(said),
            "{finished:?}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_file_of_another_kind_is_refused_by_name() {
    let events = file(&joined(&lines(), "\n"));
    start(&file("chain,height\nbase,1"), &[])
        .fails_with("holds no transaction")
        .await;
    let wrong = [
        (
            "--vaults",
            "\n{\"protocol\":\"thor\",\"chain\":\"bitcoin\",\"address\":\"x\"}".into(),
            "line 2: the protocol must be",
        ),
        (
            "--bridge",
            bridge_file().replace("sender", "whoever"),
            "unknown variant `whoever`",
        ),
        (
            "--bridge",
            bridge_file().replace("ferry", "across"),
            "there is a bridge \"across\" already",
        ),
        (
            "--deployments",
            "[chains.base]\nacross = { spoke_pool = \"0x12\" }".into(),
            "chains.base.across.spoke_pool",
        ),
    ];
    for (option, text, expected) in wrong {
        let other: NamedTempFile = file(&text);
        start(&events, &[option, other.path().to_str().unwrap()])
            .fails_with(expected)
            .await;
    }
}
