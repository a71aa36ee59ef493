//! Several sources: a majority must vouch for each block, however long that takes.

use std::time::Duration;

use serde_json::{Value, json};
use xchaind::actors::health::Role;
use xchaind::limits::LEAD_PATIENCE;

use crate::fake::Fake;
use crate::stage::{Origin, Running, follower};
use crate::support::site::Backend;
use crate::support::{health, reaches};

async fn names(running: &Running, fault: &str) {
    let is_named = |chain: &xchaind::actors::health::ChainHealth| {
        let last = chain.actors[&Role::SyncPeer]
            .last_error
            .as_deref()
            .unwrap_or_default();
        let mut faults = chain.ledger.standing.source_faults.iter();
        (faults.any(|it| it.starts_with(fault)) && !last.is_empty()).then_some(())
    };
    health(&running.node, fault, is_named).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_lead_whose_rows_are_wrong_is_evicted_and_the_others_go_on() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let tamper = |_: &str, frame: &mut Value| {
        if let Some(amount) = frame.pointer_mut("/data/credits/0/amount") {
            *amount = json!("123456");
        }
    };
    let liar = Fake::proxy(origin.url(), tamper).await;
    let honest = Fake::proxy(origin.url(), |_, _| {}).await;
    let site = follower(
        Backend::Sqlite,
        &[liar.url.clone(), origin.url(), honest.url.clone()],
    );
    let running = Running::at(&site).await;
    running.reaches_height(8).await;
    running.reaches_height(origin.mine(3).await).await;
    names(&running, &format!("{} lied: the rows of block 9", liar.url)).await;
    assert_eq!(running.health().ledger.standing.sources_evicted, [liar.url]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_consistent_ledger_of_its_own_is_outvoted_and_named() {
    let (mut origin, mut forger) = (
        Origin::start(Backend::Sqlite).await,
        Origin::start(Backend::Sqlite).await,
    );
    forger.miner = xchaind::cli::traffic::Miner::new(&forger.chain, 2);
    forger.reorg(4, 9).await;
    let second_site = origin.peer("");
    let second = Running::at(&second_site).await;
    let site = follower(Backend::Sqlite, &[forger.url(), origin.url(), second.url()]);
    let running = Running::at(&site).await;
    running.copies(&origin.site).await;

    // Neither its height nor its reorgs move the copy.
    origin.mine(5).await;
    forger.reorg(6, 6).await;
    running.copies(&origin.site).await;
    names(
        &running,
        &format!("{} differs from the quorum", forger.url()),
    )
    .await;
    assert_eq!(running.health().ledger.reorgs, 0);

    origin.reorg(2, 3).await;
    running.copies(&origin.site).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn no_timeout_stands_in_for_a_quorum() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let mute = |_: &str, frame: &mut Value| {
        if frame["type"] == "block" {
            *frame = Value::Null;
        }
    };
    let silent = Fake::proxy(origin.url(), mute).await;
    let contradict = |_: &str, frame: &mut Value| {
        if frame["type"] == "block" && frame.get("ledger_hash").is_some() {
            frame["ledger_hash"] = json!("0".repeat(64));
        }
    };
    let contrary = Fake::proxy(origin.url(), contradict).await;
    let site = follower(
        Backend::Sqlite,
        &[origin.url(), silent.url.clone(), contrary.url.clone()],
    );
    let running = Running::at(&site).await;
    running.reaches_height(8).await;
    origin.mine(1).await;
    running
        .waits(Role::SyncPeer, "no quorum confirms its block 9")
        .await;
    tokio::time::sleep(LEAD_PATIENCE + Duration::from_secs(2)).await;
    assert_eq!(running.height(), Some(8));
}

#[tokio::test(flavor = "multi_thread")]
async fn too_few_sources_are_waited_for_and_a_lead_with_other_ids_takes_over() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    // Having seen a reorg, the first source has used up lookup ids that the others have not.
    origin.reorg(2, 3).await;
    let peer_sites = [origin.peer(""), origin.peer("")];
    let (second, third) = (
        Running::at(&peer_sites[0]).await,
        Running::at(&peer_sites[1]).await,
    );
    let site = follower(Backend::Sqlite, &[origin.url(), second.url(), third.url()]);
    let running = Running::at(&site).await;
    running.copies(&origin.site).await;

    origin.running.stop().await;
    reaches(&second.node, origin.miner.mine(2, 5)).await;
    running.copies(&peer_sites[0]).await;

    third.stop().await;
    reaches(&second.node, origin.miner.mine(1, 5)).await;
    running
        .waits(Role::SyncPeer, "needs 2 of its 3 sources")
        .await;
    assert_eq!(running.height(), Some(11));
}
