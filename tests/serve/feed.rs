//! What subscribers are told besides blocks, and what they may say.

use std::time::Duration;

use futures_util::SinkExt;
use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::CloseFrame;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::limits::HAND_OVER_BYTES;
use xchaind::storage::Database::{Decoder, Indexer};
use xchaind::sync::{Delivery, Feed, Header, Topic, Variant, WireBlock};

use crate::limits::LOOPBACK;
use crate::server::{Server, column, expand, stored_rows};
use crate::support::site::Backend;
use crate::support::subscriber::Subscriber;
use crate::support::{eventually, reaches};

fn decoder_block(height: u64, data_bytes: usize) -> WireBlock {
    WireBlock {
        is_complete: true,
        header: Header {
            height,
            time: 0,
            hashes: vec![None],
        },
        roots: Default::default(),
        added: stored_rows(
            Decoder,
            &json!({"transactions": [{"data": "x".repeat(data_bytes)}]}),
        ),
        updated: Vec::new(),
        removed: Vec::new(),
    }
}

async fn subscribers_become(server: &Server, name: &str, expected: Value) {
    let is_so = async || {
        (column(&server.json("/status/{D}")["subscribers"], name) == expected).then_some(())
    };
    eventually(&format!("{name} {expected}"), is_so).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn killing_the_sync_peer_loses_no_frame() {
    let server = Server::empty(Backend::Sqlite, |_| {}).await;
    let mut subscriber = server.subscribe("{D}").await;
    for height in 0..50 {
        server
            .service(Decoder)
            .feed
            .publish(vec![decoder_block(height, 10_000)]);
        assert!(server.node.chains()[0].restart("sync-peer").await);
    }
    for height in 0..50 {
        assert_eq!(subscriber.next().await["block_index"], height);
    }
}

#[tokio::test]
async fn what_the_hand_over_cannot_hold_closes_subscribers_with_a_height() {
    let feed = Feed::new(Topic {
        chain: DevChain::CHAIN,
        database: Decoder,
    });
    feed.publish(vec![decoder_block(4, 0)]);
    let mut subscription = feed.subscribe(LOOPBACK, Variant::Stock);
    for height in 5..=7 {
        feed.publish(vec![decoder_block(height, HAND_OVER_BYTES / 2)]);
    }
    feed.shut_down();
    assert!(matches!(
        subscription.next().await,
        Some(Delivery::Frame(_))
    ));
    let Some(Delivery::Close(closing)) = subscription.next().await else {
        panic!("a frame came after a gap");
    };
    assert_eq!(closing.1, "the server fell behind; resume from block 5");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_catch_up_is_announced_and_a_bootstrap_closes() {
    let server = Server::empty(Backend::Sqlite, |_| {}).await;
    let mut subscriber = server.subscribe("{D}").await;
    server
        .insert(Decoder, &json!({"blocks": [{"block_index": 7}]}))
        .await;
    assert_eq!(subscriber.next().await["block_height"], 7);
    let mut reader = server.site.store(Decoder).reader().await.unwrap();
    server.service(Decoder).replaced(&mut reader).await.unwrap();
    let closed = json!([1012, "the database was replaced; resume from block 0"]);
    assert_eq!(subscriber.next().await, closed);
}

#[tokio::test(flavor = "multi_thread")]
async fn heartbeats_show_in_the_status_and_a_missed_ping_ends_the_socket() {
    let server = Server::empty(Backend::Sqlite, |api| {
        api.client_timeout = Duration::from_secs(1)
    })
    .await;
    let _deaf = server.subscribe("{D}").await;
    let mut answering = server.subscribe("{D}").await;
    server
        .service(Decoder)
        .feed
        .publish(vec![decoder_block(9, 0)]);
    for said in [
        r#"{"type":"heartbeat","appliedBlock":7}"#,
        "{",
        r#"{"type":"heartbeat","appliedBlock":-1}"#,
    ] {
        answering.0.send(Message::text(said)).await.unwrap();
    }
    answering.next().await;
    // Reading is what answers pings.
    let _reading =
        tokio_util::task::AbortOnDropHandle::new(tokio::spawn(
            async move { answering.next().await },
        ));
    subscribers_become(&server, "lag", json!([2])).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    subscribers_become(&server, "lagStatus", json!(["known"])).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_client_that_refused_a_large_frame_is_made_to_catch_up_once() {
    let server = Server::empty(Backend::Sqlite, |_| {}).await;
    let mut subscriber = server.subscribe("{D}").await;
    server
        .service(Decoder)
        .feed
        .publish(vec![decoder_block(9, 2 << 20)]);
    assert_eq!(subscriber.next().await["block_index"], 9);
    let too_large = CloseFrame {
        code: 1009.into(),
        reason: "".into(),
    };
    subscriber.0.close(Some(too_large)).await.unwrap();
    subscribers_become(&server, "ip", json!([])).await;
    // At block 8, it fetches only when a status is above 9.
    for heights in [&[10, 9][..], &[9]] {
        let mut again = Subscriber::connect(&server.servers, &expand("{D}"))
            .await
            .unwrap();
        for height in heights {
            assert_eq!(again.next().await["block_height"], *height);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_block_after_a_reorg_takes_back_an_orphaned_edit() {
    let chain = DevChain::start().await.unwrap();
    let gas = ["ISSUE|0|XCHAIN|||8|first"].map(|text| DevTransaction::action(0, text));
    chain.mine(&gas);
    chain.mine(&[DevTransaction::action(0, "ISSUE|1|XCHAIN|second")]);
    let server = Server::of(Backend::Sqlite, &chain).await;
    let descriptions = |tables: &Value| column(&tables["tokens"], "description");
    assert_eq!(
        descriptions(&server.json("/snapshot/{I}")["tables"]),
        json!(["second"])
    );
    let mut subscriber = server.subscribe("{I}").await;
    reaches(&server.node, chain.reorg(1, &[Vec::new(), Vec::new()])).await;
    assert_eq!(subscriber.next().await["type"], "reorg");
    assert_eq!(
        descriptions(&subscriber.next().await["updated_rows"]),
        json!(["first"])
    );
    assert_eq!(subscriber.next().await["updated_rows"], Value::Null);
    assert_eq!(server.service(Indexer).feed.audience().len(), 1);
}
