//! Health, metrics and control.

use std::sync::Arc;

use serde_json::{Value, json};
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::http::StatusCode;
use warp::reply::{Reply, Response};

use super::token::AdminToken;
use super::{metrics, reply};
use crate::actors::Node;
use crate::actors::health::{ChainHealth, TreeName};
use crate::chain::ChainId;

pub fn routes(node: Arc<Node>, token: AdminToken) -> BoxedFilter<(Response,)> {
    let node = warp::any().map(move || node.clone());
    let get = warp::get().or(warp::head()).unify().and(node.clone());
    let healthz = warp::path!("healthz")
        .and(get.clone())
        .map(|_| reply::json(StatusCode::OK, &json!({ "alive": true })));
    let readyz = warp::path!("readyz").and(get.clone()).map(readiness);
    let actors = warp::path!("admin" / "actors").and(get.clone()).map(actors);
    let metrics = warp::path!("metrics").and(get).map(|node: Arc<Node>| {
        warp::reply::with_header(
            metrics::render(&node),
            "content-type",
            metrics::CONTENT_TYPE,
        )
        .into_response()
    });
    let authorised = warp::header::optional("authorization")
        .map(move |header: Option<String>| token.authorises(header.as_deref()));
    let restart = warp::path!("admin" / "actors" / String / String / String / "restart")
        .and(warp::post())
        .and(authorised)
        .and(node)
        .then(restart);
    let reads = healthz
        .or(readyz)
        .unify()
        .or(actors)
        .unify()
        .or(metrics)
        .unify();
    reads.or(restart).unify().boxed()
}

fn readiness(node: Arc<Node>) -> Response {
    let chains: Vec<Value> = node
        .health()
        .chains()
        .iter()
        .map(|(id, chain)| chain_readiness(*id, chain))
        .collect();
    let trees = node.health().trees();
    let others = trees
        .iter()
        .filter(|it| !matches!(it.name, TreeName::Coin(_)));
    let others = Vec::from_iter(others.map(|tree| {
        let ([chain, network], reason) = (tree.name.parts(), &tree.not_ready);
        json!({ "chain": chain, "network": network, "ready": reason.is_none(), "reason": reason })
    }));
    let ready = chains.iter().chain(&others).all(|it| it["ready"] == true);
    let status = if ready {
        StatusCode::OK
    } else {
        StatusCode::SERVICE_UNAVAILABLE
    };
    reply::json(
        status,
        &json!({ "ready": ready, "chains": chains, "others": others }),
    )
}

fn chain_readiness(id: ChainId, chain: &ChainHealth) -> Value {
    let reason = chain.not_ready(id.network);
    let coin_node = chain.coin_node.map(|tip| {
        json!({
            "blocks": tip.best.height,
            "headers": tip.headers,
            "tip_age_seconds": jiff::Timestamp::now().as_second().saturating_sub_unsigned(tip.time).max(0),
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

fn actors(node: Arc<Node>) -> Response {
    let mut rows = Vec::new();
    for tree in node.health().trees() {
        let [chain, network] = tree.name.parts();
        rows.extend(tree.actors.iter().map(|(role, actor)| {
            json!({
                "chain": chain,
                "network": network,
                "actor": role.name(),
                "state": actor.state.name(),
                "reason": actor.state.reason(),
                "restarts": actor.restarts,
                "height": actor.height,
                "last_error": actor.last_error,
            })
        }));
    }
    reply::json(StatusCode::OK, &rows)
}

async fn restart(
    coin: String,
    network: String,
    actor: String,
    authorised: bool,
    node: Arc<Node>,
) -> Response {
    if !authorised {
        let refusal = reply::error(
            StatusCode::UNAUTHORIZED,
            "send the token in admin.token as a bearer token",
        );
        return warp::reply::with_header(refusal, "www-authenticate", "Bearer").into_response();
    }
    match node.tree(&coin, &network) {
        Some(tree) if tree.restart(&actor).await => {
            reply::json(StatusCode::OK, &json!({ "restarted": actor }))
        }
        _ => reply::error(
            StatusCode::NOT_FOUND,
            "there is no such actor; /admin/actors lists them",
        ),
    }
}
