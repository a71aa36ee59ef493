//! What the sync routes add for a chain that is followed.

use serde_json::{Value, json};
use warp::http::StatusCode;

use super::gate::unauthorised;
use super::public::{Api, Place};
use super::reply::{self, Answer, Refusal};
use crate::actors::health::{ChainHealth, Role};
use crate::sync::Topic;

fn health_of(api: &Api, topic: Topic) -> Option<ChainHealth> {
    let mut chains = api.node.health().chains().into_iter();
    let (_, health) = chains.find(|(chain, _)| *chain == topic.chain)?;
    health.is_follower.then_some(health)
}

fn halt_of(health: &ChainHealth, topic: Topic) -> Option<Value> {
    let (_, reason) = health.halt()?;
    let store = health.store(topic.database);
    Some(json!({
        "blockIndex": store.tip.map(|tip| tip.height + 1),
        "reason": reason,
        "mismatches": store.standing.source_faults,
        "sources": store.standing.sources_evicted,
    }))
}

/// Adds a client's fields to a status row.
pub fn describe(api: &Api, topic: Topic, row: &mut Value) {
    let Some(health) = health_of(api, topic) else {
        return;
    };
    let standing = &health.store(topic.database).standing;
    for (name, value) in json!(standing).as_object().into_iter().flatten() {
        row[name] = value.clone();
    }
    let heights = standing.source_height.zip(row["block_height"].as_u64());
    row["lag_blocks"] = json!(heights.map(|(theirs, ours)| theirs.saturating_sub(ours)));
    row["source_height_stale"] = json!(standing.sources_active < standing.source_quorum);
    row["halt"] = json!(halt_of(&health, topic));
    row["halted"] = json!(!row["halt"].is_null());
    row["truncated"] = json!(false);
}

/// Restarts the sync-peer, which forgets the sources that it had evicted. The key has been checked,
/// if there is one.
pub async fn clear_halt(place: Place<'_>) -> Answer {
    let api = place.api;
    api.gate.settings.key.as_ref().ok_or_else(unauthorised)?;
    let followed = |topic| Some((topic, health_of(api, topic)?, api.node.chain(topic.chain)?));
    let Some((topic, health, chain)) = place.find().and_then(|it| followed(it.topic)) else {
        let message = "Halt clearing only applies to client mode";
        return Err(Refusal::new(StatusCode::FORBIDDEN, message));
    };
    let Some(was) = halt_of(&health, topic) else {
        return reply::ok(&json!({ "ok": true, "halted": false, "message": "it is not halted" }));
    };
    let role = health.halt().map_or(Role::SyncPeer, |(role, _)| role);
    chain.restart(role.name()).await;
    let note = "the block is fetched and checked again";
    reply::ok(&json!({ "ok": true, "cleared": true, "was": was, "note": note }))
}
