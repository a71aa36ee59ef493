//! A client that comes back, or falls behind, misses nothing and is told nothing twice.

use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::limits::explorer::QUEUED_BATCHES;
use xchaind::probe::Probe;
use xchaind::storage::Database;

use crate::client::{Client, Stage, kinds};
use crate::server::Server;
use crate::support::history::History;
use crate::support::site::Backend;
use crate::support::{PATIENCE, eventually};

const HISTORY: [&str; 3] = ["blocks", "actions", "network"];

fn bare(frames: &[Value]) -> Vec<Value> {
    (frames
        .iter()
        .map(|it| json!([it["type"], it["data"], it["cursor"]])))
    .collect()
}

async fn replay(server: &Server, channels: &[&str], params: Value) -> Vec<Value> {
    let mut client = Client::subscribed(server, channels, params).await;
    let mut frames = client.until_kind("CATCH_UP_COMPLETE").await;
    let end = frames.pop().unwrap();
    frames.retain(|frame| frame["catch_up"] == true);
    assert_eq!(end["data"]["events_replayed"], frames.len());
    frames
}

/// The indexes of the actions that a client holds once it has applied the frames.
fn held(frames: &[Value]) -> Vec<u64> {
    let (mut held, number) = (Vec::new(), |it: &Value| {
        it.as_str().unwrap().parse::<u64>().unwrap()
    });
    for (kind, frame) in kinds(frames).into_iter().zip(frames) {
        match kind {
            "NEW_ACTION" => held.push(number(&frame["data"]["action_index"])),
            "REORG" => held.retain(|it| *it <= number(&frame["data"]["last_action_index"])),
            _ => {}
        }
    }
    held
}

#[tokio::test(flavor = "multi_thread")]
async fn a_replay_from_any_point_is_the_rest_of_what_was_sent_live() {
    let chain = DevChain::start().await.unwrap();
    let server = Server::of(Backend::Sqlite, &chain).await;
    let mut live = Client::subscribed(&server, &HISTORY, json!({ "cursors": true })).await;
    let tip = Miner::new(&chain, 5).mine(40, 30);
    let sent = live.through_block(tip.height).await;
    let last = *held(&sent).last().unwrap();
    assert!(last > 1_100 && kinds(&sent).contains(&"ORDER_MATCH"));
    assert_eq!(held(&sent), Vec::from_iter(1..=last));

    let mut random = fastrand::Rng::with_seed(1);
    for at in (0..8)
        .map(|_| random.usize(..sent.len()))
        .chain([0, sent.len() - 1])
    {
        let rest = replay(
            &server,
            &HISTORY,
            json!({ "since_cursor": sent[at]["cursor"] }),
        )
        .await;
        assert_eq!(bare(&rest), bare(&sent[at + 1..]));
    }
    for since in [0, 1, 517, last] {
        let rest = replay(
            &server,
            &["actions"],
            json!({ "since_action_index": since }),
        )
        .await;
        assert_eq!(held(&rest), Vec::from_iter(since + 1..=last));
    }
    let blocks = replay(&server, &["blocks"], json!({ "since_block_index": 37 })).await;
    let heights = Value::from_iter(blocks.iter().map(|it| it["data"]["block_index"].clone()));
    assert_eq!(heights, json!(["38", "39", "40"]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_reorg_that_a_client_slept_through_is_announced() {
    let stage = Stage::new(Backend::Sqlite).await;
    let (server, address) = (&stage.server, DevChain::address(1));
    let params = json!({ "address": address, "cursors": true });
    let mut client = Client::subscribed(server, &["address"], params).await;
    stage
        .mine(&[(0, "SEND|0|GOLD|1|@1"), (0, "SEND|0|GOLD|1|@1")])
        .await;
    let had = client.until_kind("ADDRESS_UPDATE").await;
    assert_eq!(held(&had), [5, 6]);
    drop(client);
    let is_gone = async || {
        server
            .servers
            .explorer
            .sockets()
            .all(|(_, open)| open == 0)
            .then_some(())
    };
    eventually("the socket to close", is_gone).await;

    let (own, other) = ((0, "SEND|0|GOLD|2|@1"), (0, "SEND|0|GOLD|2|@2"));
    stage.reorg(1, &[&[own, other], &[other, own]]).await;
    for (name, since) in [
        ("since_cursor", &had[1]["cursor"]),
        ("since_action_index", &json!(6)),
    ] {
        let rest = replay(
            server,
            &["address"],
            json!({ "address": address, name: since }),
        )
        .await;
        assert_eq!(kinds(&rest), ["REORG", "NEW_ACTION", "NEW_ACTION"]);
        assert_eq!(held(&[had.clone(), rest].concat()), [5, 8]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn neither_a_stalled_client_nor_one_that_joins_a_moving_chain_loses_anything() {
    let server = Server::empty(Backend::Sqlite, |api| api.client_timeout = PATIENCE).await;
    let mut clients = vec![Client::subscribed(&server, &HISTORY, json!({})).await];
    let (mut history, chain) = (History::new(DevChain::CHAIN), server.node.chains()[0]);
    let store = server.site.store(Database::Indexer);
    let mut writer = store.writer(Probe::default()).await.unwrap();
    // Nobody reads meanwhile, so the sockets fill up, and then the queue of published batches.
    let (rounds, blocks_each) = (QUEUED_BATCHES as u64 + 36, 8);
    let mut reader = Client::subscribed(&server, &["network"], json!({})).await;
    for round in 1..=rounds {
        let blocks = (0..blocks_each).map(|_| history.block()).collect();
        let committed = writer.commit(blocks).await.unwrap();
        chain.feed(Database::Indexer).publish_committed(committed);
        if round % 40 == 0 {
            let params = json!({ "since_action_index": 0 });
            clients.push(Client::subscribed(&server, &HISTORY, params).await);
        }
        reader.through_block(round * blocks_each).await;
    }
    let total = server.api("actions")["total"].as_u64().unwrap();
    for client in &mut clients {
        let frames = client.through_block(rounds * blocks_each).await;
        assert_eq!(held(&frames), Vec::from_iter(1..=total));
    }
}
