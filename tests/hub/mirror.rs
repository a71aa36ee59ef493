//! A mirror, against a real hub and against one that sends what it should not.

use std::sync::{Arc, Mutex};

use futures_util::SinkExt;
use serde_json::{Value as Json, json};
use tokio::sync::broadcast;
use warp::Filter;
use xchaind::actors::Node;
use xchaind::actors::health::{Role, TreeName};
use xchaind::chain::Coin;

use crate::on_each_engine;
use crate::stage::*;
use crate::support::process::Process;

on_each_engine!(whatever_was_missed_is_repaired_and_a_wiped_mirror_is_rebuilt);

async fn whatever_was_missed_is_repaired_and_a_wiped_mirror_is_rebuilt(backend: Backend) {
    let (hub, ltc) = (
        Hub::start(Backend::Sqlite).await,
        Coins::start(Coin::Ltc).await,
    );
    let line = Line::to(hub.address()).await;
    hub.publish(1, T0, "50", 0);
    ltc.buy_name(T0 + 10, "A");
    let site = Site::new(backend, &(mirror_section(line.address) + &ltc.section()));
    let node = site.start().await;
    ltc.settled(&node).await;
    hub.publish(2, T0 + 20, "60", 0);
    hub.publish(3, T0 + 30, "70", 0);
    holds(&site, ROUNDS, &["1 50", "2 60", "3 70"]).await;

    line.set(None);
    hub.retract(2, 0);
    hub.publish(3, T0 + 30, "80", 1);
    line.set(Some(0));
    holds(&site, ROUNDS, &["1 50", "3 80"]).await;
    node.stop().await;
    drop(node);

    site.config.engine.hub().destroy().await.unwrap();
    Process::at(&site, "reindex").fails_with("Hub").await;
    line.set(None);
    let node = site.start().await;
    assert_eq!(
        ltc.waits(&node, Role::ActionValidator, "still to be read")
            .await,
        Some(1)
    );
    line.set(Some(0));
    ltc.settled(&node).await;
    holds(&site, ROUNDS, &["1 50", "3 80"]).await;
    assert_eq!(node.health().chains()[0].1.ledger.reorgs, 0);
    assert_eq!(ltc.verdicts(&site).await, ["valid"]);
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn direct_mode_sees_new_changed_and_deleted_rows() {
    let hub = Hub::start(Backend::MariaDb).await;
    hub.publish(1, T0, "50", 0);
    let (ltc, theirs) = (Coins::start(Coin::Ltc).await, hub.site.config.engine.hub());
    ltc.buy_name(T0 + 30, "A");
    let database = format!("{}/{}", crate::support::site::mariadb_url(), theirs.name());
    let site = Site::new(
        Backend::Sqlite,
        &format!("[hub]\ndatabase = {database:?}\n{}", ltc.section()),
    );
    let node = site.start().await;
    ltc.settled(&node).await;
    assert_eq!(ltc.verdicts(&site).await, ["valid"]);

    hub.publish(2, T0 + 20, "5", 0);
    holds(&site, ROUNDS, &["1 50", "2 5"]).await;
    eventually("the rollback", async || {
        ltc.verdicts(&site)
            .await
            .pop()
            .filter(|it| it.contains("insufficient"))
    })
    .await;
    hub.retract(2, 0);
    rows(
        &theirs,
        "UPDATE price_snapshots SET price = '55' WHERE coin_pair = 'LTC/USD'",
    )
    .await;
    holds(&site, ROUNDS, &["1 55"]).await;
    eventually("the second rollback", async || {
        (ltc.verdicts(&site).await == ["valid"]).then_some(())
    })
    .await;
}

/// A hub whose rows, clock and frames are the test's.
struct Script {
    tables: Arc<Mutex<Json>>,
    frames: broadcast::Sender<Json>,
    section: String,
}

impl Script {
    async fn start(tables: Json) -> Self {
        let (tables, frames) = (
            Arc::new(Mutex::new(tables)),
            broadcast::Sender::<Json>::new(64),
        );
        let (served, sent) = (tables.clone(), frames.clone());
        let snapshot = warp::path!("hub-db" / "snapshot" / String).map(move |table: String| {
            let tables = served.lock().unwrap();
            let rows = tables[table].as_array().cloned().unwrap_or_default();
            warp::reply::json(
                &json!({ "rows": rows, "watermark": tables["clock"], "schema_version": 4 }),
            )
        });
        let stream = warp::path!("hub-db" / "subscribe").and(warp::ws()).map(
            move |upgrade: warp::ws::Ws| {
                let mut frames = sent.subscribe();
                upgrade.on_upgrade(async move |mut socket| {
                    let mut frame =
                        Ok(json!({ "type": "ready", "watermark_interval_ms": 300_000 }));
                    while let Ok(text) = frame
                        && socket
                            .send(warp::ws::Message::text(text.to_string()))
                            .await
                            .is_ok()
                    {
                        frame = frames.recv().await;
                    }
                })
            },
        );
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let section = mirror_section(listener.local_addr().unwrap());
        tokio::spawn(warp::serve(snapshot.or(stream)).incoming(listener).run());
        Self {
            tables,
            frames,
            section,
        }
    }

    fn insert(&self, table: &str, row: Json) {
        self.send(json!({ "type": "row:inserted", "table": table, "row": row }));
    }

    fn send(&self, frame: Json) {
        self.frames.send(frame).unwrap();
    }
}

fn a_match(time: u64) -> Json {
    json!({
        "id": 1, "match_id": "m", "snapshot_block": 7, "network": "regtest", "effective_time": time, "validator_signatures": "[]",
        "a_chain": "BTC", "a_action_index": 5, "a_amount": "1", "a_payout_addr": "x", "a_column_of_a_later_hub": {},
        "b_chain": "LTC", "b_action_index": 6, "b_amount": "1", "b_payout_addr": "y", "created_at": "2026-01-02T03:04:05.678Z",
    })
}

fn validator(number: u8) -> Json {
    json!({ "id": number, "snapshot_block": 7, "capability": "cross_chain", "signing_pubkey": signer(number).pubkey(), "amount": "10", "source": format!("s{number}") })
}

/// Waits for the hub actor to name a fault, and to be over it.
async fn complains(node: &Node, words: &str) {
    eventually(words, async || {
        let tree = node
            .health()
            .trees()
            .into_iter()
            .find(|it| it.name == TreeName::Node)?;
        (tree.actors[&Role::Hub].last_error.as_ref()?.contains(words) && tree.not_ready.is_none())
            .then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_match_is_retracted_only_by_a_quorum() {
    const MATCHES: &str = "SELECT match_id, created_at FROM cross_chain_matches";
    let script = Script::start(json!({ "clock": T0, "cross_chain_matches": [a_match(T0)], "capability_snapshots": ([1, 2, 3].map(validator)) })).await;
    let retraction = |signers: &[u8]| {
        let signatures = Vec::from_iter(
            signers
                .iter()
                .map(|it| signer(*it).sign("XRETRACTV1|cross_chain_matches|LTC|6||0|7")),
        );
        json!({
            "type": "row:deleted", "table": "cross_chain_matches", "source_chain": "LTC", "from_action_index": 6,
            "retraction_generation": 0, "snapshot_block": 7, "retraction_signatures": signatures,
        })
    };
    let (mut unfenced, mut widened) = (retraction(&[1, 2, 3]), retraction(&[1, 2, 3]));
    (
        unfenced["retraction_generation"],
        widened["from_action_index"],
    ) = (Json::Null, json!(0));
    for (frame, words) in [
        (retraction(&[1, 2]), "no quorum"),
        (retraction(&[1, 2, 2, 9]), "no quorum"),
        (widened, "no quorum"),
        (unfenced, "no generation"),
        (
            json!({ "type": "row:deleted", "table": "cross_chain_matches", "schema_version": 5 }),
            "schema version is 5",
        ),
        (
            json!({ "type": "row:inserted", "table": "oracle_prices", "row": { "source_address": 1.5, "source_chain": [] } }),
            "source_chain is not text",
        ),
    ] {
        let site = Site::new(Backend::Sqlite, &script.section);
        let node = site.start().await;
        within("the mirror", node.health().at_tip()).await.unwrap();
        script.send(frame);
        complains(&node, words).await;
        let hub = site.config.engine.hub();
        assert_eq!(texts(&hub, MATCHES).await, ["m 2026-01-02 03:04:05"]);
        assert_eq!(
            texts(&hub, "SELECT COUNT(*) FROM node_hub_changes").await,
            ["2"],
            "it never went"
        );
        script.send(retraction(&[3, 1, 2]));
        holds(&site, MATCHES, &[]).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_block_waits_at_each_barrier_until_a_later_row_or_the_watermark_opens_it() {
    let feed = |time: u64| json!({ "id": 1, "source_address": "m", "source_chain": "BTC", "coin": "LTC", "tick": "A", "fiat": "USD", "value": 1, "block_time": 1, "effective_at": time, "action_index": time });
    let script = Script::start(json!({ "clock": T0, "oracle_prices": [feed(T0 - 1)], "cross_chain_matches": [a_match(T0 - 1)] })).await;
    let ltc = Coins::start(Coin::Ltc).await;
    ltc.mine(T0, &["MINT|0|XCHAIN|1"]);
    let site = Site::new(Backend::Sqlite, &(script.section.clone() + &ltc.section()));
    let node = site.start().await;
    let waits_for = async |input: &str| ltc.waits(&node, Role::ActionValidator, input).await;
    assert_eq!(waits_for("block 1 needs its prices by time").await, Some(0));
    script.insert(
        "price_snapshots",
        json!({ "round_number": 1, "coin_pair": "LTC/USD", "price": "1", "block_timestamp": T0 }),
    );
    assert_eq!(waits_for("oracle prices").await, Some(0));
    script.insert("oracle_prices", feed(T0));
    assert_eq!(waits_for("cross-chain matches").await, Some(0));
    script.send(json!({ "type": "watermark", "ts": T0 + 120 }));
    assert_eq!(waits_for("validator sets").await, Some(0));
    script.insert("capability_snapshots", validator(1));
    ltc.settled(&node).await;

    ltc.mine(T0 + 1, &[]);
    ltc.mine(T0 + 2, &["MINT|0|XCHAIN|1"]);
    script.send(json!({ "type": "watermark", "ts": T0 + 601 }));
    assert_eq!(waits_for("block 3 needs its prices by time").await, Some(2));
    script.tables.lock().unwrap()["clock"] = json!(T0 + 602);
    script.send(json!({ "type": "watermark", "ts": T0 + 602 }));
    ltc.settled(&node).await;
}
