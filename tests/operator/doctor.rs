//! `doctor`

use serde_json::Value;
use xchaind::chain::dev::Fault;
use xchaind::storage::Database;

use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::{document, edit, on_each_engine, running, setting};

on_each_engine!(a_sound_site_passes_and_a_newer_schema_does_not);

/// Asserts that some finding has that status and text, and that only a failure fails the command.
async fn finds(site: &Site, status: &str, text: &str) {
    let (succeeded, report) = document(Process::at(site, "doctor --json")).await;
    let is_it =
        |it: &Value| it["status"] == status && it["detail"].as_str().unwrap().contains(text);
    let is_found = report["checks"].as_array().unwrap().iter().any(is_it);
    assert!(is_found, "no {status} with {text:?} in {report:#}");
    assert!(
        succeeded == (status != "fail") && report["ok"] == succeeded,
        "{report:#}"
    );
}

async fn a_sound_site_passes_and_a_newer_schema_does_not(backend: Backend) {
    let (_chain, _, site) = setting(backend).await;
    finds(&site, "ok", "will create it").await;
    let indexer = site.store(Database::Indexer);
    assert!(!site.config.data_dir.exists() && !indexer.exists().await.unwrap());
    site.sync().await;
    finds(&site, "ok", "up to block 8").await;
    let mut connection = indexer.connect().await.unwrap();
    let upgrade = "UPDATE node_meta SET schema_version = 99";
    connection.script(upgrade).await.unwrap();
    finds(&site, "fail", "Run the newer release").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn each_fault_of_the_coin_node_comes_with_its_remedy() {
    let (chain, _, site) = setting(Backend::Sqlite).await;
    for (fault, status, text) in [
        (Fault::Down, "fail", "check that it is running"),
        (Fault::Pruned, "fail", "prune=0"),
        (Fault::NoTxindex, "fail", "txindex=1"),
        (Fault::WrongGenesis, "fail", "it is on BTC/mainnet"),
        (Fault::Behind(3), "warn", "still downloading"),
    ] {
        chain.misbehave(Some(fault));
        finds(&site, status, text).await;
    }
    chain.misbehave(None);
    site.sync().await;
    chain.invalidate(2);
    finds(&site, "warn", "rollback --to 6").await;
    chain.require("another", "login");
    finds(&site, "fail", "rpc_password").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn files_ports_and_peers_are_checked() {
    let (chain, _, mut site) = setting(Backend::Sqlite).await;
    let (node, admin) = running(&site, &chain).await;
    let (api, _) = node.listeners().await;
    let listen = |address: &str| format!("[admin]\nlisten = \"{address}\"");
    edit(&mut site, &listen("127.0.0.1:0"), &listen(&admin));
    finds(&site, "ok", "running, at").await;

    let follow = |coin| {
        format!("[[chain]]\ncoin = '{coin}'\nnetwork = 'regtest'\nfollow = ['http://{api}']")
    };
    let mut other = Site::new(Backend::Sqlite, &follow("BTC"));
    finds(&other, "ok", &format!("{api}: block 8")).await;
    let unserved = Site::new(Backend::Sqlite, &follow("LTC"));
    finds(&unserved, "fail", "does not serve").await;
    edit(&mut other, &listen("127.0.0.1:0"), &listen(&admin));
    finds(&other, "fail", "change admin.listen").await;
    std::fs::write(&other.config.data_dir, "").unwrap();
    finds(&other, "fail", "correct data_dir").await;
    std::fs::write(other.file(), "colour = 1").unwrap();
    finds(&other, "fail", "line 1, colour").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_hub_must_answer_and_take_the_key() {
    let (chain, _, mut hub) = setting(Backend::Sqlite).await;
    let free = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = free.local_addr().unwrap();
    let section = |key: &str| format!("[hub]\n{key}\napi_key = 'right'\n[[chain]]");
    edit(
        &mut hub,
        "[[chain]]",
        &section(&format!("listen = '{address}'")),
    );
    finds(&hub, "fail", "change hub.listen").await;
    drop(free);
    let _hub = running(&hub, &chain).await;

    let mut site = Site::following(Backend::Sqlite, &chain);
    edit(
        &mut site,
        "[[chain]]",
        &section(&format!("url = 'http://{address}'")),
    );
    finds(&site, "ok", "takes the key").await;
    edit(&mut site, "right", crate::RPC_PASSWORD);
    finds(&site, "fail", "401").await;
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn a_wrong_database_password_is_named_but_not_shown() {
    let (_chain, _, mut site) = setting(Backend::MariaDb).await;
    edit(&mut site, "@", &format!("{}@", crate::RPC_PASSWORD));
    finds(&site, "fail", "Check storage.url").await;
}
