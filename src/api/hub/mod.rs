//! The hub role's listener: JSON-RPC, snapshots and the stream.

mod rpc;
mod stream;

use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Buf;
use futures_util::Stream;
use tokio_util::task::AbortOnDropHandle;
use warp::Filter;
use warp::http::{Method, StatusCode};
use warp::path::Tail;

use super::gate::Gate;
use super::public::{Request, no_route, read_body_within};
use super::reply::{self, Answer, Refusal};
use super::server::Listener;
use super::token::is_secret;
use crate::actors::Hub;
use crate::config::ApiSettings;
use crate::hub::Keys;
use crate::hub::role::reads::Snapshot;
use crate::limits::hub::{CALL_BYTES, PAGE_ROWS};
use crate::storage::hub::{Mirrored, now};

struct Server {
    hub: Arc<Hub>,
    keys: Keys,
    gate: Gate,
}

/// Serves the hub, if it is to listen, until the handle is dropped.
pub async fn start(
    hub: Option<&Arc<Hub>>,
    settings: &ApiSettings,
) -> anyhow::Result<Option<(SocketAddr, AbortOnDropHandle<()>)>> {
    let Some((hub, (address, keys))) =
        hub.and_then(|hub| Some((hub.clone(), hub.plan.listen.clone()?)))
    else {
        return Ok(None);
    };
    let listener = Listener::bind(address, "hub.listen", settings.client_timeout).await?;
    let (address, gate) = (listener.address, Gate::new(settings.clone()));
    tracing::info!(%address, "serving the hub");
    let server = Arc::new(Server { hub, keys, gate });
    let (gated, served) = (server.clone(), server.clone());
    let respond = move |request: Request, path: Tail, body| {
        let server = served.clone();
        async move {
            let client = request.client;
            let answer = async |_: &mut _| server.answer(request, path.as_str(), body).await;
            server.gate.guard(client, answer).await
        }
    };
    let request = Request::filter(move |peer, headers| gated.gate.client(peer, headers));
    let routes = request
        .and(warp::path::tail())
        .and(warp::body::stream())
        .then(respond);
    Ok(Some((
        address,
        listener.serve(routes.boxed(), move |peer| server.gate.connect(peer)),
    )))
}

impl Server {
    async fn answer(
        &self,
        request: Request,
        path: &str,
        body: impl Stream<Item = Result<impl Buf, warp::Error>>,
    ) -> Answer {
        let segments = Vec::from_iter(path.split_terminator('/'));
        match (&request.method, &segments[..]) {
            (&Method::POST, []) => Ok(self
                .rpc(&request, &read_body_within(body, CALL_BYTES).await?)
                .await),
            (&Method::GET, ["hub-db", "snapshot", table]) => self.snapshot(&request, table).await,
            (&Method::GET, ["hub-db", "subscribe"]) => self.subscribe(request).await,
            _ => Err(no_route()),
        }
    }

    async fn snapshot(&self, request: &Request, table: &str) -> Answer {
        if !self.admits(request, "snapshot") {
            return Err(unauthorised());
        }
        let table = Mirrored::named(table).ok_or_else(no_route)?;
        let number = |name, default, range: std::ops::RangeInclusive<u64>, complaint| {
            let Some(text) = request.parameter(name).filter(|it| !it.is_empty()) else {
                return Ok(default);
            };
            let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
            let number =
                Some(text.parse().unwrap_or(u64::MAX)).filter(|it| is_digits && range.contains(it));
            number.ok_or_else(|| Refusal::uncoded(StatusCode::BAD_REQUEST, complaint))
        };
        let snapshot = Snapshot {
            table,
            limit: number(
                "limit",
                PAGE_ROWS,
                1..=PAGE_ROWS,
                "limit must be a positive integer no greater than 10000",
            )?,
            after: number(
                "since_id",
                0,
                0..=u64::MAX,
                "since_id must be a non-negative integer",
            )?,
            is_latest: matches!(request.parameter("latest"), Some("1" | "true")),
        };
        // Taken before the read, which therefore has every earlier row.
        let watermark = now();
        let mut view = self.hub.pool.view().await?;
        let body = snapshot.read(view.connection(), watermark).await?;
        view.release();
        Ok(reply::json_text(StatusCode::OK, body))
    }

    fn admits(&self, request: &Request, method: &str) -> bool {
        let given = request
            .headers
            .get("x-api-key")
            .and_then(|it| it.to_str().ok());
        given
            .zip(self.keys.for_method(method))
            .is_some_and(|(given, key)| is_secret(given, key))
    }
}

fn unauthorised() -> Refusal {
    Refusal::uncoded(StatusCode::UNAUTHORIZED, "Unauthorized")
}
