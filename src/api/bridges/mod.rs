//! `/bridges`: cross-chain transfers.

mod changes;
mod export;
mod filters;
mod routes;

use std::sync::Arc;

use serde_json::json;
use warp::http::StatusCode;

pub use self::routes::{ROUTES, Route};
use super::public::{Api, Request};
use super::reply::{self, Answer, Refusal};
use crate::actors::Bridges;
use crate::limits::bridge::VOLUME_TRANSFERS;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::bridge::{Listed, Query, evidence_of, feeds, kept_changes};

pub(super) async fn answer(
    api: &Api,
    route: Route,
    segments: &[String],
    request: Request,
) -> Answer {
    let absent = || Refusal::not_found("this node correlates no bridges");
    let bridges = api.node.bridges().ok_or_else(absent)?;
    let query = || filters::query(&request);
    match route {
        Route::Status => status(bridges).await,
        Route::Transfers => list(bridges, query()?, filters::limit(&request)?).await,
        Route::Export => export::csv(bridges.clone(), query()?).await,
        Route::Transfer => {
            let record = one(bridges, &segments[0]).await?.record;
            Ok(reply::json_text(StatusCode::OK, record.into_bytes()))
        }
        Route::Evidence => evidence(bridges, &segments[0]).await,
        Route::Volume => volume(bridges, query()?).await,
        Route::Subscribe => changes::subscribe(bridges, &api.gate, request).await,
    }
}

/// The newest of the transfers that fit.
pub async fn page(bridges: &Bridges, query: &Query, limit: u64) -> Result<Vec<Listed>, StoreError> {
    let mut view = bridges.pool.view().await?;
    let page = query.page(view.connection(), limit).await?;
    view.release();
    Ok(page)
}

async fn list(bridges: &Bridges, query: Query, limit: u64) -> Answer {
    let mut page = page(bridges, &query, limit + 1).await?;
    let has_more = page.len() as u64 > limit;
    page.truncate(limit as usize);
    let next = page
        .last()
        .filter(|_| has_more)
        .map(|it| it.position.to_string());
    let records = Vec::from_iter(page.into_iter().map(|it| it.record)).join(",");
    let body = format!(r#"{{"transfers":[{records}],"next":{}}}"#, json!(next));
    Ok(reply::json_text(StatusCode::OK, body.into_bytes()))
}

async fn one(bridges: &Bridges, id: &str) -> Result<Listed, Refusal> {
    let query = Query {
        id: Some(filters::id(id)?),
        ..Query::default()
    };
    page(bridges, &query, 1)
        .await?
        .pop()
        .ok_or_else(unknown_transfer)
}

fn unknown_transfer() -> Refusal {
    Refusal::not_found("there is no such transfer; a reorg may have withdrawn it")
}

async fn evidence(bridges: &Bridges, id: &str) -> Answer {
    let id = filters::id(id)?;
    let mut view = bridges.pool.view().await?;
    let found = evidence_of(view.connection(), id).await?;
    view.release();
    let (legs, transactions) = found.ok_or_else(unknown_transfer)?;
    reply::ok(&json!({ "legs": legs, "transactions": transactions }))
}

async fn volume(bridges: &Bridges, mut query: Query) -> Answer {
    query.status.get_or_insert_with(|| "completed".into());
    let mut view = bridges.slow_pool.view().await?;
    let routes = query.volume(view.connection(), VOLUME_TRANSFERS).await?;
    view.release();
    let too_many =
        format!("more than {VOLUME_TRANSFERS} transfers fit; narrow it with since and until");
    let routes = routes.ok_or_else(|| Refusal::bad_request(&too_many))?;
    let values = routes.iter().filter_map(|it| it.usd_value.as_ref());
    reply::ok(&json!({
        "transfers": routes.iter().map(|it| it.transfers).sum::<u64>(),
        "priced": routes.iter().map(|it| it.priced).sum::<u64>(),
        "usd_value": values.fold(Amount::zero(), |sum, it| &sum + it).to_string(),
        "routes": routes,
    }))
}

async fn status(bridges: &Arc<Bridges>) -> Answer {
    let mut view = bridges.pool.view().await?;
    let feeds = feeds(view.connection()).await?;
    let changes = kept_changes(view.connection()).await?;
    view.release();
    let feeds = feeds.into_iter().map(|feed| {
        json!({
            "feed": feed.name,
            "start_height": feed.start_height,
            "height": feed.last_hash.map(|_| feed.next_height - 1),
            "final_height": feed.final_below.checked_sub(1),
            "time": feed.time,
            "skipped": feed.skipped,
        })
    });
    reply::ok(&json!({
        "network": bridges.catalog.network,
        "seq": changes.end - 1,
        "feeds": Vec::from_iter(feeds),
    }))
}
