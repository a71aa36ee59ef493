//! `/health`, `/status` and `/catalog`.

use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};
use warp::http::StatusCode;

use super::following;
use super::public::{Api, Place};
use super::reply::{self, Answer};
use crate::actors::health::Halted;
use crate::limits::COUNT_PATIENCE;
use crate::storage::{Database, StoreError};
use crate::sync::server::{Counts, iso_time};
use crate::sync::{Header, Service, Topic};

const CATALOG_LIFETIME: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Catalog(Mutex<Option<(Instant, Value)>>);

pub fn health(api: &Api) -> Answer {
    let describe = |service: &Service| {
        let [chain, network, database] = service.topic.names();
        json!({
            "chain": chain,
            "network": network,
            "dbType": database,
            "circuit": if service.pool.is_circuit_open() { "open" } else { "closed" },
            "poll_error_count": service.pool.failures(),
        })
    };
    let is_degraded = Halted::first_of(&api.node.health().chains()).is_some()
        || api.services().any(|it| it.pool.failures() > 0);
    let (status, name) = match is_degraded {
        true => (StatusCode::SERVICE_UNAVAILABLE, "degraded"),
        false => (StatusCode::OK, "healthy"),
    };
    let only_follows = api.node.chains().iter().all(|it| it.plan.is_follower());
    let body = json!({
        "status": name,
        "mode": if only_follows { "client" } else { "server" },
        "databases": Vec::from_iter(api.services().map(|it| describe(it))),
        "hub_config_age_seconds": null,
        "armed_map_fingerprint": null,
    });
    Ok(reply::json(status, &dated(body)))
}

pub async fn of_one(place: Place<'_>) -> Answer {
    reply::ok(&dated(place.label(row(place.api, place.service()?).await?)))
}

pub async fn of_all(api: &Api) -> Answer {
    let services = Vec::from_iter(api.services());
    let rows = try_join_all(Vec::from_iter(services.iter().map(|it| row(api, it)))).await?;
    reply::ok(&nested(services.iter().map(|it| it.topic).zip(rows)))
}

/// By chain, network and database.
pub fn nested(rows: impl Iterator<Item = (Topic, Value)>) -> Value {
    let mut tree = json!({});
    for (topic, row) in rows {
        let [chain, network, database] = topic.names();
        tree[chain][network][database] = row;
    }
    dated(tree)
}

pub fn dated(mut body: Value) -> Value {
    body["last_updated"] = iso_time(Timestamp::now()).into();
    body
}

async fn row(api: &Api, service: &Service) -> Result<Value, StoreError> {
    let (tip, counts) = match timeout(COUNT_PATIENCE, service.counts()).await {
        Ok(counted) => counted?,
        Err(_) => (service.tip().await?, Counts::new()),
    };
    let height = tip.as_ref().map(|tip| tip.height);
    let mut row = json!({
        "block_height": height,
        "source_height": height,
        "lag_blocks": height.map(|_| 0),
        "block_time": tip.as_ref().map(|tip| tip.time),
        "poll_error_count": service.pool.failures(),
        "replica_seconds_behind": null,
        "replica_stale": false,
        "table_content_parity": null,
        "subscribers": service.feed.audience().describe(),
        "table_counts": counts,
        "missing_tables": [],
        "snapshots_served": service.snapshots_served.load(Ordering::Relaxed),
        "snapshots_rejected": service.snapshots_rejected.load(Ordering::Relaxed),
    });
    for (name, hash) in Header::status_hashes(service.topic.database, tip.as_ref()) {
        row[name] = hash.into();
    }
    if service.topic.database == Database::Indexer {
        row["index_map_checksum"] = Value::Null;
    }
    following::describe(api, service.topic, &mut row);
    Ok(row)
}

impl Catalog {
    pub async fn answer(&self, api: &Api) -> Answer {
        let mut cached = self.0.lock().await;
        if let Some((_, body)) = cached
            .as_ref()
            .filter(|it| it.0.elapsed() < CATALOG_LIFETIME)
        {
            return reply::ok(body);
        }
        let mut databases = Vec::new();
        for service in Vec::from_iter(api.services()) {
            databases.push(catalog_entry(service).await?);
        }
        let body = json!({ "generated_at": iso_time(Timestamp::now()), "databases": databases });
        reply::ok(&cached.insert((Instant::now(), body)).1)
    }
}

async fn catalog_entry(service: &Service) -> Result<Value, StoreError> {
    let mut view = service.pool.view().await?;
    let tip = Header::tip(&mut view, service.topic.database).await?;
    let [data_bytes, index_bytes] = view.size_bytes().await?;
    view.release();
    let [coin, network, database] = service.topic.names();
    Ok(json!({
        "coin": coin,
        "network": network,
        "dbType": database,
        "db_name": service.pool.database_name(),
        "block_height": tip.map(|tip| tip.height),
        "table_count": service.topic.database.catalogue().len(),
        "data_bytes": data_bytes,
        "index_bytes": index_bytes,
        "total_bytes": data_bytes + index_bytes,
    }))
}
