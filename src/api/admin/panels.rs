//! What the dashboard's panels read from the databases.

use serde_json::json;
use warp::http::StatusCode;

use super::Admin;
use crate::api::bridges;
use crate::api::reply::{self, Answer};
use crate::limits::operator::LISTED_TRANSFERS;
use crate::storage::bridge::Query;

const PAIRS: [&str; 4] = ["BTC/USD", "LTC/USD", "DOGE/USD", "XCHAIN/USD"];

/// A route of the read API. A search expects misses, which a browser would log as errors.
pub async fn read(admin: &Admin, route: &[&str], query: &str) -> Answer {
    let response = admin.explorer.get(&route.join("/"), query).await;
    match response.status() {
        StatusCode::NOT_FOUND | StatusCode::BAD_REQUEST => reply::ok(&()),
        _ => Ok(response),
    }
}

pub async fn prices(admin: &Admin) -> Answer {
    let (now, mut prices) = (jiff::Timestamp::now().as_second(), Vec::new());
    for pair in PAIRS {
        if let Some(hub) = admin.node.hub()
            && let Some(it) = hub.price_at(pair, now.unsigned_abs()).await?
        {
            let (price, round, time) = (it.price, it.round_number, it.block_timestamp);
            prices.push(json!({ "pair": pair, "price": price, "round": round, "time": time }));
        }
    }
    reply::ok(&prices)
}

pub async fn transfers(admin: &Admin) -> Answer {
    let latest = match admin.node.bridges() {
        Some(bridges) => bridges::page(bridges, &Query::default(), LISTED_TRANSFERS).await?,
        None => Vec::new(),
    };
    let records = Vec::from_iter(latest.into_iter().map(|it| it.record)).join(",");
    Ok(reply::json_text(
        StatusCode::OK,
        format!("[{records}]").into(),
    ))
}
