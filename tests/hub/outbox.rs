//! A chain's prices reach the hub, and leave it with their blocks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use tokio::sync::Notify;
use xchaind::actors::health::Role;
use xchaind::chain::Coin;
use xchaind::probe::{Probe, Step};
use xchaind::storage::Database;

use crate::on_each_engine;
use crate::stage::*;
use crate::support::process::Process;

on_each_engine!(
    a_reindex_keeps_the_outbox_and_the_generation,
    wiping_either_database_leaves_the_other_whole
);

fn price(tick: &str) -> String {
    format!("PRICE|1|LTC|{tick}|USD|2")
}

/// Replaces the top block with a longer branch.
fn replace_top(ltc: &Coins, actions: &[&str]) {
    ltc.chain.invalidate(1);
    ltc.mine(T0 + 5, &[]);
    ltc.mine(T0 + 6, actions);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reorg_retracts_a_price_everywhere_wherever_the_node_dies() {
    for (actor, step) in [
        ("ledger-writer", Step::UnwindCommitted),
        ("action-validator", Step::Rewound),
        ("hub", Step::RowsWritten),
        ("hub", Step::Committed),
        ("price-subscriber", Step::Published),
    ] {
        let (hub, ltc) = (
            Hub::start(Backend::Sqlite).await,
            Coins::start(Coin::Ltc).await,
        );
        let bystander = Site::new(Backend::Sqlite, &mirror_section(hub.address()));
        let _mirror = bystander.start().await;
        let site = Site::new(
            Backend::Sqlite,
            &(mirror_section(hub.address()) + &ltc.section()),
        );
        let (is_armed, frozen) = (Arc::new(AtomicBool::new(false)), Arc::new(Notify::new()));
        let (armed, tell) = (is_armed.clone(), frozen.clone());
        let freeze = Probe::new(move |who, at| {
            match (who, at) == (actor, step) && armed.load(Ordering::SeqCst) {
                true => {
                    tell.notify_one();
                    std::future::pending().boxed()
                }
                false => async {}.boxed(),
            }
        });
        ltc.mine(T0, &[&price("KEPT")]);
        ltc.mine(T0 + 1, &[&price("GONE")]);
        let node = site.start_probed(freeze).await;
        for site in [&bystander, &site] {
            holds(site, FEEDS, &["KEPT 2", "GONE 2"]).await;
        }
        ltc.settled(&node).await;

        is_armed.store(true, Ordering::SeqCst);
        replace_top(&ltc, &[]);
        within(actor, frozen.notified()).await;
        drop(node);
        let node = site.start().await;
        ltc.settled(&node).await;
        for site in [&hub.site, &bystander, &site] {
            holds(site, FEEDS, &["KEPT 2"]).await;
        }
        ltc.mine(T0 + 7, &[&price("NEXT")]);
        holds(&bystander, FEEDS, &["KEPT 2", "NEXT 2"]).await;
    }
}

async fn a_reindex_keeps_the_outbox_and_the_generation(backend: Backend) {
    let (hub, ltc) = (
        Hub::start(Backend::Sqlite).await,
        Coins::start(Coin::Ltc).await,
    );
    let line = Line::to(hub.address()).await;
    let site = Site::new(backend, &(mirror_section(line.address) + &ltc.section()));
    ltc.mine(T0, &[&price("FIRST")]);
    site.sync().await;
    replace_top(&ltc, &[&price("SECOND")]);
    let node = site.start().await;
    holds(&site, FEEDS, &["SECOND 2"]).await;

    line.set(None);
    replace_top(&ltc, &[&price("THIRD")]);
    ltc.waits(&node, Role::PriceSubscriber, "cannot push").await;
    crate::support::reaches(&node, ltc.chain.tip()).await;
    node.stop().await;
    drop(node);
    let before = site.dump().await;
    Process::at(&site, "reindex").succeeds().await;
    assert_same(&site.dump().await, &before, "after the reindex");
    assert_eq!(
        texts(
            &ltc.ledger(&site),
            "SELECT coin, generation FROM push_generations"
        )
        .await,
        ["LTC 2"]
    );

    line.set(Some(0));
    site.sync().await;
    holds(
        &hub.site,
        "SELECT tick, push_generation FROM oracle_prices",
        &["THIRD 2"],
    )
    .await;
}

async fn wiping_either_database_leaves_the_other_whole(backend: Backend) {
    let ltc = Coins::start(Coin::Ltc).await;
    let site = Site::new(backend, &ltc.section());
    ltc.mine(T0, &[&price("FIRST")]);
    site.sync().await;
    replace_top(&ltc, &[&price("SECOND")]);
    site.sync().await;
    let (hub, before) = (site.config.engine.hub(), site.dump().await);
    for wiped in [&hub, &site.store(Database::Indexer).place] {
        wiped.destroy().await.unwrap();
        site.sync().await;
        assert_eq!(
            texts(&hub, "SELECT tick, push_generation FROM oracle_prices").await,
            ["SECOND 1"]
        );
        assert_same(&site.dump().await, &before, "after a wipe");
    }
    // The chain moves on while there is no ledger to see it.
    site.store(Database::Indexer).destroy().await.unwrap();
    replace_top(&ltc, &[&price("THIRD")]);
    site.sync().await;
    assert_eq!(texts(&hub, FEEDS).await, ["THIRD 2"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn neither_another_nodes_fence_nor_a_refused_price_stops_later_ones() {
    let (hub, ltc) = (
        Hub::start(Backend::Sqlite).await,
        Coins::start(Coin::Ltc).await,
    );
    let fence = serde_json::json!({ "source_chain": "LTC", "from_action_index": 0, "retraction_generation": 3 });
    hub.call("pushpricereorg", &fence);
    ltc.mine(T0, &[&price(&"L".repeat(51)), &price("SHORT")]);
    let site = Site::new(
        Backend::Sqlite,
        &(mirror_section(hub.address()) + &ltc.section()),
    );
    let node = site.start().await;
    holds(&hub.site, FEEDS, &["SHORT 2"]).await;
    ltc.settled(&node).await;
}
