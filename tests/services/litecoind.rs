//! What the node assumes of a coin node, held against a real one.

use serde_json::json;
use xchaind::chain::dev::DevChain;
use xchaind::chain::{BlockRef, ChainParams};
use xchaind::cli::traffic::Miner;

use crate::on_each_engine;
use crate::support::litecoind::Litecoind;
use crate::support::process::Process;
use crate::support::site::{Backend, Site, dev_section};
use crate::support::{health, reaches, within};

on_each_engine!(two_coins_sync_side_by_side);

fn generate(litecoind: &Litecoind, blocks: u64) -> BlockRef {
    let address = &ChainParams::of(Litecoind::CHAIN).fee_address;
    litecoind.call("generatetoaddress", json!([blocks, address]));
    litecoind.load("")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_restart_with_a_new_cookie_is_waited_out() {
    let mut litecoind = Litecoind::start().await;
    let site = Site::new(Backend::Sqlite, &litecoind.section());
    let node = site.start().await;
    reaches(&node, generate(&litecoind, 3)).await;
    litecoind.stop().await;
    let waits = |why: &String| why.contains("is waiting");
    health(&node, "the wait", |chain| {
        chain.not_ready(Litecoind::CHAIN.network).filter(waits)
    })
    .await;
    litecoind.start_again().await;
    reaches(&node, generate(&litecoind, 2)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_node_that_cannot_serve_the_chain_is_told_what_to_set() {
    for (option, words) in [
        ("-txindex=0", "set txindex=1"),
        ("-prune=550", "set prune=0"),
    ] {
        let litecoind = Litecoind::start_with(option).await;
        let site = Site::new(Backend::Sqlite, &litecoind.section());
        Process::at(&site, "run --exit-at-tip")
            .fails_with(words)
            .await;
    }
    let litecoind = Litecoind::start().await;
    let site = Site::new(Backend::Sqlite, &litecoind.section().replace("LTC", "DOGE"));
    Process::at(&site, "run --exit-at-tip")
        .fails_with("it is on LTC/regtest")
        .await;
}

async fn two_coins_sync_side_by_side(backend: Backend) {
    let (bitcoin, litecoind) = (DevChain::start().await.unwrap(), Litecoind::start().await);
    let tips = [Miner::new(&bitcoin, 1).mine(9, 3), generate(&litecoind, 5)];
    let site = Site::new(backend, &(dev_section(&bitcoin) + &litecoind.section()));
    let node = site.start().await;
    within("both tips", node.health().at_tip()).await.unwrap();
    assert!(
        node.health()
            .chains()
            .iter()
            .map(|(_, chain)| chain.ledger.tip)
            .eq(tips.map(Some))
    );
}
