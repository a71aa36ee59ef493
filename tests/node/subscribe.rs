//! The WebSocket: every commit in order, or a close that says where to resume.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::FutureExt;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Error;
use xchaind::api::Servers;
use xchaind::limits::SUBSCRIBER_BACKLOG_BYTES;
use xchaind::probe::{Probe, Step};
use xchaind::storage::Database;
use xchaind::storage::registry::indexer::Block;
use xchaind::sync::{Delivery, Variant};

use crate::support::site::{Backend, Site, dev_section};
use crate::support::subscriber::Subscriber;
use crate::support::{eventually, reaches, within};
use crate::{action, setting};

#[tokio::test(flavor = "multi_thread")]
async fn blocks_and_reorgs_arrive_in_order_and_after_their_commit() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let node = site.start().await;
    let servers = Servers::start(&site.config, node.clone()).await.unwrap();
    reaches(&node, chain.tip()).await;
    let mut ledger = Subscriber::connect(&servers, "indexer/bitcoin/regtest")
        .await
        .unwrap();
    let mut decoder = Subscriber::connect(&servers, "decoder/bitcoin/regtest")
        .await
        .unwrap();
    assert_eq!(ledger.next().await["block_height"], 8);
    assert_eq!(decoder.next().await["block_hash"], json!(chain.tip().hash));

    let mined = chain.mine(&[action(1, "DESTROY|0|NONE|1")]);
    let frame = decoder.next().await;
    assert_eq!(frame["block_hash"], json!(mined.hash));
    assert_eq!(frame["data"]["transactions"][0]["data"], "DESTROY|0|NONE|1");
    let frame = ledger.next().await;
    let mut reader = site.store(Database::Indexer).reader().await.unwrap();
    let stored: Vec<Block> = reader.between("block_index", 9..=9).await.unwrap();
    assert_eq!(
        json!(
            [
                "type",
                "chain",
                "network",
                "dbType",
                "ledger_hash",
                "state_hash"
            ]
            .map(|key| &frame[key])
        ),
        json!([
            "block",
            "bitcoin",
            "regtest",
            "indexer",
            stored[0].ledger_hash_id,
            stored[0].state_hash_id
        ])
    );

    miner.reorg(2, 3, 2);
    for client in [&mut ledger, &mut decoder] {
        for expected in [("reorg", 8), ("block", 8), ("block", 9), ("block", 10)] {
            let frame = client.next().await;
            assert_eq!(
                json!([frame["type"], frame["block_index"]]),
                json!(expected)
            );
        }
    }
    let unknown = Subscriber::connect(&servers, "other/bitcoin/regtest").await;
    assert!(matches!(unknown, Err(Error::Http(reply)) if reply.status() == 404));
    node.stop().await;
    assert_eq!(
        ledger.next().await,
        json!([1001, "the node is stopping; resume from block 11"])
    );
}

/// Subscribes at block 8, and gives what follows when the writer dies once at `step`.
async fn after_a_death_at(step: Step, depth: u64) -> Value {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    site.sync().await;
    let armed = Arc::new(AtomicBool::new(true));
    let probe = Probe::new(move |actor, passed| {
        let dies =
            (actor, passed) == ("ledger-writer", step) && armed.swap(false, Ordering::SeqCst);
        async move { assert!(!dies, "the panic that this test asked for") }.boxed()
    });
    let node = site.start_probed(probe).await;
    let servers = Servers::start(&site.config, node.clone()).await.unwrap();
    reaches(&node, chain.tip()).await;
    let mut client = Subscriber::connect(&servers, "indexer/bitcoin/regtest")
        .await
        .unwrap();
    assert_eq!(client.next().await["type"], "status");
    miner.reorg(depth, 1, 2);
    client.next().await
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_that_went_unannounced_closes_subscribers_with_a_height() {
    assert_eq!(
        after_a_death_at(Step::RowsWritten, 0).await["block_index"],
        9
    );
    let closed_at = |height| {
        json!([
            1012,
            format!("the writer restarted; resume from block {height}")
        ])
    };
    assert_eq!(after_a_death_at(Step::Committed, 0).await, closed_at(9));
    assert_eq!(
        after_a_death_at(Step::UnwindCommitted, 3).await,
        closed_at(6)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_subscriber_that_does_not_read_is_closed_without_a_gap_and_delays_nothing() {
    const FILE_BYTES: usize = 380_000;
    let (chain, _, _) = setting(Backend::Sqlite).await;
    let site = Site::new(Backend::Sqlite, &(dev_section(&chain) + "ledger = false"));
    let node = site.start().await;
    reaches(&node, chain.tip()).await;
    let feed = node.chains()[0].feed(Database::Decoder);
    let mut stalled = feed.subscribe([127, 0, 0, 1].into(), Variant::Stock);

    let file = action(0, &format!("FILE|{}", "x".repeat(FILE_BYTES)));
    for _ in 0..=SUBSCRIBER_BACKLOG_BYTES / FILE_BYTES {
        chain.mine(std::slice::from_ref(&file));
    }
    reaches(&node, chain.tip()).await;
    reaches(&node, chain.mine(&[])).await;
    eventually("its eviction", async || {
        feed.audience().is_empty().then_some(())
    })
    .await;

    let mut next_height = 8;
    let closing = loop {
        match within("a delivery", stalled.next()).await.unwrap() {
            Delivery::Frame(_) => next_height += 1,
            Delivery::Close(closing) => break closing,
        }
    };
    assert_eq!(
        (closing.0, closing.1),
        (1008, format!("too slow; resume from block {next_height}"))
    );
}
