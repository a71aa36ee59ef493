//! The health table as JSON: `/readyz`, `/admin/actors`, and all of it at once in `/admin/status`.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Admin;
use crate::actors::health::{ChainHealth, TreeHealth, TreeName};
use crate::actors::{Chain, Node};
use crate::chain::{ChainId, ChainParams};
use crate::limits::operator::LISTED_PEERS;
use crate::lock::Lock;

pub fn readiness(node: &Node) -> Value {
    let chains = node.health().chains();
    let chains = Vec::from_iter(chains.iter().map(|(id, chain)| chain_readiness(*id, chain)));
    let mut trees = node.health().trees();
    trees.retain(|it| !matches!(it.name, TreeName::Coin(_)));
    let others = Vec::from_iter(trees.iter().map(tree_readiness));
    let ready = chains.iter().chain(&others).all(|it| it["ready"] == true);
    json!({ "ready": ready, "chains": chains, "others": others })
}

pub fn actors(node: &Node) -> Vec<Value> {
    node.health().trees().iter().flat_map(actor_rows).collect()
}

pub fn status(admin: &Admin) -> Value {
    let (health, now) = (admin.node.health(), Timestamp::now().as_second());
    let trees = Vec::from_iter(health.trees().iter().map(|tree| {
        let mut described = tree_readiness(tree);
        described["actors"] = actor_rows(tree).collect();
        described
    }));
    let chains = health.chains().into_iter().map(|(id, health)| {
        let mut described = chain_readiness(id, &health);
        // The first store that there is has seen them all.
        let reorgs = health.databases().first().map(|it| health.store(*it));
        described["reorgs"] = json!(reorgs.map(|store| store.reorgs));
        described["recent_reorgs"] = json!(reorgs.map(|store| &store.recent_reorgs));
        described["first_block"] = ChainParams::of(id).first_block.into();
        described["target_height"] = health.target().into();
        described["mempool_transactions"] = health.mempool_transactions.into();
        described["actions"] = admin.throughput.actions(id).into();
        let peers = admin
            .node
            .chain(id)
            .map(|chain| peers(chain, &health, &admin.expected_validators));
        described["peers"] = peers.unwrap_or_default().into();
        described
    });
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "running": true,
        "ready": trees.iter().all(|tree| tree["ready"] == true),
        "time": now,
        "uptime_seconds": (now - admin.started.as_second()).max(0),
        "engine": admin.engine,
        "data_dir": admin.data_dir.to_string_lossy(),
        "trees": trees,
        "chains": Vec::from_iter(chains),
    })
}

pub fn tip_age_seconds(chain: &ChainHealth) -> Option<u64> {
    let now = Timestamp::now().as_second().unsigned_abs();
    chain.coin_node.map(|tip| now.saturating_sub(tip.time))
}

fn tree_readiness(tree: &TreeHealth) -> Value {
    let ([chain, network], reason) = (tree.name.parts(), &tree.not_ready);
    json!({ "chain": chain, "network": network, "ready": reason.is_none(), "reason": reason })
}

fn chain_readiness(id: ChainId, chain: &ChainHealth) -> Value {
    let reason = chain.not_ready(id.network);
    let coin_node = chain.coin_node.map(|tip| {
        json!({
            "blocks": tip.best.height,
            "headers": tip.headers,
            "tip_age_seconds": tip_age_seconds(chain),
        })
    });
    json!({
        "chain": id.coin,
        "network": id.network,
        "ready": reason.is_none(),
        "reason": reason,
        "height": chain.height(),
        "lag_blocks": chain.lag(),
        "decoder_height": chain.decoder.tip.map(|tip| tip.height),
        "ledger_height": chain.ledger.tip.map(|tip| tip.height),
        "coin_node": coin_node,
        "sources": chain.is_follower.then(|| {
            json!({ "decoder": chain.decoder.standing, "indexer": chain.ledger.standing })
        }),
    })
}

fn actor_rows(tree: &TreeHealth) -> impl Iterator<Item = Value> {
    let [chain, network] = tree.name.parts();
    tree.actors.iter().map(move |(role, actor)| {
        json!({
            "chain": chain,
            "network": network,
            "actor": role.name(),
            "state": actor.state.name(),
            "reason": actor.state.reason(),
            "restarts": actor.restarts,
            "height": actor.height,
            "last_error": actor.last_error,
            "last_error_at": actor.last_error_at,
        })
    })
}

/// Whom the chain reads from, and who reads from it.
fn peers(chain: &Chain, health: &ChainHealth, expected: &[String]) -> Vec<Value> {
    let peer = |kind: &str, name: &str, height: &Value, fault: Option<&str>| json!({ "kind": kind, "name": name, "height": height, "fault": fault });
    let (plan, mut peers) = (&chain.plan, Vec::new());
    // Faults are reported in words, which start with the address or quote it.
    let stores = [&health.decoder, &health.ledger];
    let faults = stores.iter().flat_map(|it| &it.standing.source_faults);
    let reasons = health.actors.values().filter_map(|it| it.state.reason());
    let faults = Vec::from_iter(faults.map(String::as_str).chain(reasons));
    let fault = |name: &str| {
        let names = |fault: &&str| {
            let mut ends = fault.split(name).skip(1);
            ends.any(|rest| !rest.starts_with(|next: char| next.is_ascii_alphanumeric()))
        };
        faults.iter().copied().find(names)
    };
    if let Some(node) = &plan.coin_node {
        let height = health.coin_node.map(|tip| tip.best.height).into();
        peers.push(peer(
            "coin node",
            node.origin(),
            &height,
            fault(node.origin()),
        ));
    }
    let witnesses = plan.witnesses.iter().flatten().map(|it| ("witness", it));
    for (kind, source) in plan
        .sources
        .iter()
        .map(|it| ("source", it))
        .chain(witnesses)
    {
        let name = source.to_string();
        peers.push(peer(kind, &name, &Value::Null, fault(&name)));
    }
    for service in chain.services() {
        let database = service.topic.database.name();
        let subscribers = service.feed.audience().describe();
        peers.extend(subscribers.iter().take(LISTED_PEERS).map(|it| {
            let (kind, name) = (format!("{database} subscriber"), it["ip"].as_str());
            peer(&kind, name.unwrap_or_default(), &it["lastSentBlock"], None)
        }));
        let report = (service.validators.locked()).report(health.height(), expected);
        let followers = report["validators"].as_object().into_iter().flatten();
        peers.extend(followers.take(LISTED_PEERS).map(|(name, it)| {
            let fault = it["status"]
                .as_str()
                .filter(|it| ["stale", "absent"].contains(it));
            peer(
                &format!("{database} follower"),
                name,
                &it["applied_height"],
                fault,
            )
        }));
    }
    peers
}
