//! The UTXO tracker's listener: JSON-RPC by POST, and REST by GET.

mod body;
mod rest;
mod rpc;
mod status;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Buf;
use futures_util::Stream;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio_util::task::AbortOnDropHandle;
use warp::Filter;
use warp::http::{HeaderMap, Method, StatusCode};
use warp::path::Tail;

use super::gate::Gate;
use super::public::read_body;
use super::reply::{Answer, Refusal};
use super::server::{Listener, Peer};
use crate::actors::Chain;
use crate::chain::CoinNode;
use crate::config::ApiSettings;
use crate::limits::utxo::{PROBES_AT_ONCE, REQUESTS_AT_ONCE, UNSENT_OUTPUTS};
use crate::storage::utxo::UtxoSet;

const BUSY: &str = "Server busy, retry shortly";
const BUSY_CODE: &str = "SERVER_BUSY";

struct Tracker {
    set: Arc<UtxoSet>,
    coin_node: CoinNode,
    gate: Gate,
    requests: Slots,
    /// For `/status`, which must answer however busy the rest is.
    probes: Slots,
    unsent_outputs: Arc<Semaphore>,
}

/// Requests in progress. One beyond the limit is turned away.
struct Slots {
    limit: usize,
    free: Semaphore,
    shed: AtomicU64,
}

/// Serves a chain's tracker, if it has one, until the handle is dropped.
pub async fn start(
    chain: &Chain,
    settings: &ApiSettings,
) -> anyhow::Result<Option<(SocketAddr, AbortOnDropHandle<()>)>> {
    let plan = &chain.plan;
    let (Some(set), Some(utxo), Some(coin_node)) = (chain.utxo_set(), &plan.utxo, &plan.coin_node)
    else {
        return Ok(None);
    };
    let listener = Listener::bind(utxo.listen, "utxo_listen", settings.client_timeout).await?;
    let address = listener.address;
    tracing::info!(chain = %plan.id, %address, "serving unspent outputs");
    let tracker = Arc::new(Tracker {
        set: set.clone(),
        coin_node: coin_node.aside(),
        gate: Gate::new(settings.clone()),
        requests: Slots::new(REQUESTS_AT_ONCE),
        probes: Slots::new(PROBES_AT_ONCE),
        unsent_outputs: Arc::new(Semaphore::new(UNSENT_OUTPUTS)),
    });
    let served = tracker.clone();
    let respond = move |Peer(peer), method, headers: HeaderMap, path: Tail, query, body| {
        let tracker = served.clone();
        async move {
            let answer = async |_: &mut _| tracker.answer(method, path.as_str(), query, body).await;
            tracker
                .gate
                .guard(tracker.gate.client(peer, &headers), answer)
                .await
        }
    };
    let routes = warp::ext::get()
        .and(warp::method())
        .and(warp::header::headers_cloned())
        .and(warp::path::tail())
        .and(warp::query())
        .and(warp::body::stream())
        .then(respond);
    let task = listener.serve(routes.boxed(), move |peer| tracker.gate.connect(peer));
    Ok(Some((address, task)))
}

impl Tracker {
    async fn answer(
        &self,
        method: Method,
        path: &str,
        query: HashMap<String, String>,
        body: impl Stream<Item = Result<impl Buf, warp::Error>>,
    ) -> Answer {
        let path = path.trim_end_matches('/');
        let is_get = method == Method::GET || method == Method::HEAD;
        if is_get && path == "status" {
            let _slot = self.probes.take()?;
            return Ok(self.status().await);
        }
        if method == Method::POST {
            // A client that is slow to send holds no slot meanwhile.
            let body = read_body(body).await?;
            let _slot = self.requests.take()?;
            return Ok(self.rpc(&body).await);
        }
        let _slot = self.requests.take()?;
        match path.split_once('/') {
            Some((route, address)) if is_get => self.rest(route, address, &query).await,
            _ => Err(no_route()),
        }
    }
}

impl Slots {
    fn new(limit: usize) -> Self {
        Self {
            limit,
            free: Semaphore::new(limit),
            shed: AtomicU64::new(0),
        }
    }

    fn take(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        self.free.try_acquire().map_err(|_| {
            self.shed.fetch_add(1, Ordering::Relaxed);
            busy()
        })
    }

    fn usage(&self) -> Value {
        json!({
            "limit": self.limit,
            "in_flight": self.limit - self.free.available_permits(),
            "shed": self.shed.load(Ordering::Relaxed),
        })
    }
}

fn busy() -> Refusal {
    Refusal::coded(StatusCode::TOO_MANY_REQUESTS, BUSY, BUSY_CODE).retry_after(1)
}

fn no_route() -> Refusal {
    Refusal::not_found("there is no such route")
}
