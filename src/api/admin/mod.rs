//! The admin listener: health, metrics, the dashboard and control.

mod guard;
mod metrics;
mod overview;
mod panels;
mod throughput;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::json;
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::filters::path::FullPath;
use warp::http::{HeaderMap, Method, StatusCode, header};
use warp::reply::{Reply, Response};

use self::guard::Guard;
use self::throughput::Throughput;
use super::dashboard;
use super::explorer::ReadApi;
use super::reply::{self, Answer, Refusal};
use super::token::AdminToken;
use crate::actors::{Chain, Node};
use crate::config::Config;
use crate::inspection::Inspection;
use crate::storage::{Engine, StoreError};

/// The page may use its own files and routes, and nothing else; no text can become markup.
const HEADERS: [(&str, &str); 5] = [
    (
        "content-security-policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    ("x-content-type-options", "nosniff"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "same-origin"),
    ("cache-control", "no-store"),
];

pub struct Admin {
    node: Arc<Node>,
    explorer: Arc<ReadApi>,
    token: AdminToken,
    guard: Guard,
    throughput: Throughput,
    started: Timestamp,
    engine: &'static str,
    data_dir: PathBuf,
    expected_validators: Vec<String>,
}

impl Admin {
    pub fn new(
        config: &Config,
        node: Arc<Node>,
        explorer: Arc<ReadApi>,
        token: AdminToken,
    ) -> Self {
        Self {
            throughput: Throughput::watch(node.clone()),
            node,
            explorer,
            token,
            guard: Guard::new(config.admin_listen.ip(), config.admin_hosts.clone()),
            started: Timestamp::now(),
            engine: match config.engine {
                Engine::Sqlite { .. } => "SQLite",
                Engine::MariaDb { .. } => "MariaDB",
            },
            data_dir: std::path::absolute(&config.data_dir).unwrap_or_default(),
            expected_validators: config.api.expected_validators.clone(),
        }
    }

    pub fn routes(self) -> BoxedFilter<(Response,)> {
        let admin = Arc::new(self);
        let query = warp::query::raw().or(warp::any().map(String::new)).unify();
        let request = warp::method()
            .and(warp::path::full())
            .and(query)
            .and(warp::header::headers_cloned());
        let answer = move |method, path: FullPath, query: String, headers| {
            let admin = admin.clone();
            async move {
                let answer = admin.answer(method, path.as_str(), &query, headers).await;
                let mut response = answer.unwrap_or_else(Response::from);
                for (name, value) in HEADERS {
                    reply::set_header(&mut response, name, value);
                }
                response
            }
        };
        request.then(answer).boxed()
    }

    async fn answer(&self, method: Method, path: &str, query: &str, headers: HeaderMap) -> Answer {
        if let Some(reason) = self.guard.refusal(&headers) {
            return Err(Refusal::new(StatusCode::FORBIDDEN, reason));
        }
        let path = path.strip_suffix('/').unwrap_or(path);
        let segments = Vec::from_iter(path.split('/').skip(1));
        match (method, segments.as_slice()) {
            (Method::POST, ["admin", "actors", chain, network, actor, "restart"]) => {
                self.restart([chain, network], actor, &headers).await
            }
            (Method::GET | Method::HEAD, route)
                if !matches!(route, ["admin", "actors", _, _, _, "restart"]) =>
            {
                self.read(route, query).await
            }
            _ => Err(Refusal::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "this route takes another method",
            )),
        }
    }

    async fn read(&self, route: &[&str], query: &str) -> Answer {
        match route {
            ["healthz"] => reply::ok(&json!({ "alive": true })),
            ["readyz"] => {
                let readiness = overview::readiness(&self.node);
                let status = match readiness["ready"] == true {
                    true => StatusCode::OK,
                    false => StatusCode::SERVICE_UNAVAILABLE,
                };
                Ok(reply::json(status, &readiness))
            }
            ["metrics"] => {
                let text = metrics::render(self);
                let typed = warp::reply::with_header(text, "content-type", metrics::CONTENT_TYPE);
                Ok(typed.into_response())
            }
            ["admin", "actors"] => reply::ok(&overview::actors(&self.node)),
            ["admin", "status"] => reply::ok(&overview::status(self)),
            ["admin", "throughput"] => reply::ok(&self.throughput.charts()),
            ["admin", "prices"] => panels::prices(self).await,
            ["admin", "transfers"] => panels::transfers(self).await,
            ["admin", "read", route @ ..] => panels::read(self, route, query).await,
            ["admin", "transactions", txid] => self.inspect(txid).await,
            file => dashboard::asset(&file.join("/"))
                .ok_or_else(|| Refusal::not_found("there is no such route")),
        }
    }

    async fn inspect(&self, txid: &str) -> Answer {
        let malformed = |_| Refusal::bad_request("expected a txid of 64 hex digits");
        let txid = txid.parse().map_err(malformed)?;
        let stores = |chain: &Chain| {
            Vec::from_iter(chain.plan.databases().iter().map(|it| chain.store(*it)))
        };
        let chains = self.node.chains().into_iter();
        let scopes = Vec::from_iter(chains.map(|chain| (&chain.plan, stores(chain))));
        match Inspection::find(txid, &scopes).await {
            Ok(found) => reply::ok(&found),
            Err(error) => Err(match error.downcast::<StoreError>() {
                Ok(error) => error.into(),
                Err(error) => Refusal::not_found(&error.to_string()),
            }),
        }
    }

    async fn restart(&self, tree: [&str; 2], actor: &str, headers: &HeaderMap) -> Answer {
        let given = headers.get(header::AUTHORIZATION);
        if !self.token.authorises(given.and_then(|it| it.to_str().ok())) {
            let advice = "send the token in admin.token as a bearer token";
            let mut refusal = reply::error(StatusCode::UNAUTHORIZED, advice);
            reply::set_header(&mut refusal, "www-authenticate", "Bearer");
            return Ok(refusal);
        }
        match self.node.tree(tree[0], tree[1]) {
            Some(tree) if tree.restart(actor).await => reply::ok(&json!({ "restarted": actor })),
            _ => Err(Refusal::not_found(
                "there is no such actor; /admin/actors lists them",
            )),
        }
    }
}
