//! `status`, `completions`, and `--json` on the commands that repair a node.

use serde_json::json;
use xchaind::chain::dev::DevTransaction;

use crate::support::eventually;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::{document, edit, running, setting};

#[tokio::test(flavor = "multi_thread")]
async fn status_tells_a_running_a_halted_and_a_stopped_node_apart() {
    let (chain, _, mut site) = setting(Backend::Sqlite).await;
    let (node, admin) = running(&site, &chain).await;
    let listen = |address: &str| format!("[admin]\nlisten = \"{address}\"");
    let mut other = Site::following(Backend::Sqlite, &chain);
    edit(&mut other, &listen("127.0.0.1:0"), &listen(&admin));
    Process::at(&other, "status")
        .fails_with("another node")
        .await;

    edit(&mut site, &listen("127.0.0.1:0"), &listen(&admin));
    let text = Process::at(&site, "status").succeeds().await;
    assert!(text.contains("BTC/regtest: block 8, at the tip"), "{text}");
    let by_address = || Process::start(["status", "--json", "--admin", &admin]);
    let (succeeded, status) = document(by_address()).await;
    assert!(succeeded && status["ready"] == true && status["chains"][0]["height"] == 8);

    chain.mine(&[DevTransaction::action(0, "EXECUTE|0|1|x")]);
    let halted = eventually("the halt", async || {
        let finished = Process::at(&site, "status").finish().await;
        (!finished.status.success()).then_some(finished)
    });
    let halted = halted.await;
    assert!(halted.stderr.contains("BTC/regtest has halted") && halted.stdout.contains("EXECUTE"));

    node.terminate();
    node.succeeds().await;
    edit(&mut site, &listen(&admin), &listen("127.0.0.1:0"));
    let (succeeded, status) = document(Process::at(&site, "status --json")).await;
    let heights = ["decoder_height", "ledger_height"].map(|key| &status["chains"][0][key]);
    assert!(
        !succeeded && status["running"] == false && heights == [9, 8],
        "{status}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_script_gets_one_document_from_each_command() {
    let (_chain, _, site) = setting(Backend::Sqlite).await;
    let run = async |command| document(Process::at(&site, command)).await;
    let (succeeded, failure) = run("verify --json").await;
    assert!(
        !succeeded
            && failure["error"]
                .as_str()
                .unwrap()
                .contains("does not exist")
    );

    let at =
        |height| json!({ "chains": [{ "chain": "BTC", "network": "regtest", "height": height }] });
    assert_eq!(run("run --exit-at-tip --json").await, (true, at(8)));
    let (_, rollback) = run("--json rollback --to 5").await;
    let expected = json!({ "database": "indexer", "removed": 3, "height": 5 });
    assert_eq!(rollback["databases"][0], expected);
    assert_eq!(run("reindex --json").await, (true, at(5)));
    assert_eq!(run("verify --json").await, (true, at(5)));
}

#[tokio::test(flavor = "multi_thread")]
async fn bash_completes_commands_and_options() {
    let script = Process::start(["completions", "bash"]).succeeds().await;
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("complete.sh");
    let ask = r#"COMP_WORDS=(xchaind "$@"); COMP_CWORD=$#; _xchaind xchaind "${!#}" ""; echo "${COMPREPLY[@]}""#;
    std::fs::write(&file, script + ask).unwrap();
    for (typed, expected) in [(&["doc"][..], "doctor"), (&["restore", "--fo"], "--force")] {
        let mut bash = std::process::Command::new("bash");
        let output = bash.arg(&file).args(typed).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).trim(), expected);
    }
}
