//! What an operator touches: the commands, the admin listener and the dashboard.

#[path = "../support/mod.rs"]
pub mod support;

mod admin;
mod backup;
#[cfg(feature = "conformance")]
mod dashboard;
mod decode;
mod doctor;
mod init;
mod status;

use serde_json::Value;
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;

use self::support::eventually;
use self::support::http::get;
use self::support::process::Process;
use self::support::site::{Backend, RPC_PASSWORD, Site};

/// A chain of 8 blocks, and a site that has yet to sync it.
async fn setting(backend: Backend) -> (DevChain, Miner, Site) {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 1);
    miner.mine(8, 6);
    let site = Site::following(backend, &chain);
    (chain, miner, site)
}

/// Runs the binary until it is at the chain's tip, and gives its admin address.
async fn running(site: &Site, chain: &DevChain) -> (Process, String) {
    let process = Process::at(site, "run");
    let (_, admin) = process.listeners().await;
    reached(&admin, chain).await;
    (process, admin)
}

async fn reached(admin: &str, chain: &DevChain) {
    eventually("the tip", async || {
        let reply = get(&format!("{admin}/readyz"));
        let is_there = reply.json()["chains"][0]["height"] == chain.tip().height;
        (reply.status == 200 && is_there).then_some(())
    })
    .await;
}

/// Whether a command with `--json` succeeded, and its document.
async fn document(process: Process) -> (bool, Value) {
    let finished = process.finish().await;
    assert!(!format!("{finished:?}").contains(RPC_PASSWORD));
    let parsed = serde_json::from_str(&finished.stdout);
    let parsed = parsed.unwrap_or_else(|_| panic!("not one JSON document: {finished:?}"));
    (finished.status.success(), parsed)
}

/// Changes the first occurrence of some text in the site's configuration.
fn edit(site: &mut Site, old: &str, new: &str) {
    let text = std::fs::read_to_string(site.file()).unwrap();
    assert!(text.contains(old), "{old} is not in {text}");
    site.reconfigure(&text.replacen(old, new, 1));
}
