//! The explorer's read API: `/{COIN}/api/...`.

mod file;
mod routes;
mod schemas;
mod socket;

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use serde_json::json;
use tokio_util::task::AbortOnDropHandle;
use warp::http::{Method, StatusCode};
use warp::reply::Response;

use self::routes::{Handler, ROUTES};
use super::gate::Gate;
use super::public::Request;
use super::reply::{self, Answer, Refusal, set_header};
use super::{bridges, openapi};
use crate::actors::Node;
use crate::chain::{ChainId, Coin, Network};
use crate::explorer::paging::Query;
use crate::explorer::queries::{hub, lists, node};
use crate::explorer::{Explorer, Failure, Object, Outcome, Reading, coin_code, queries};

const DOCUMENT: &str = "openapi.json";

pub struct ReadApi {
    /// Of the chains that have a ledger.
    explorers: Vec<Arc<Explorer>>,
    codes: Vec<(String, ChainId)>,
    document: OnceLock<Vec<u8>>,
    _tasks: Vec<AbortOnDropHandle<()>>,
}

/// Whether a chain whose tip is old is answered for.
#[derive(Clone, Copy, PartialEq)]
enum Age {
    Recent,
    Any,
}

enum Reply {
    Json(Object),
    Bytes(Response),
}

/// Whether a path is this API's.
pub(super) fn claims(path: &str) -> bool {
    let second = path.split('/').nth(1);
    path == DOCUMENT || second.is_some_and(|it| it.eq_ignore_ascii_case("api"))
}

/// Wallets run in web pages. The data is public, and a key is never sent unasked.
pub(super) fn allow_any_origin(response: &mut Response) {
    set_header(response, "access-control-allow-origin", "*");
}

fn all_chains() -> impl Iterator<Item = ChainId> {
    let of_coin = |coin| Network::ALL.map(|network| ChainId::new(coin, network));
    Coin::ALL.into_iter().flat_map(of_coin)
}

impl ReadApi {
    pub(super) fn start(node: &Arc<Node>) -> Arc<Self> {
        let ledgers = node.chains().into_iter().filter(|chain| chain.plan.ledger);
        let explorers = Vec::from_iter(ledgers.map(|it| Explorer::new(node.clone(), it.clone())));
        let run = |it: &Arc<Explorer>| AbortOnDropHandle::new(tokio::spawn(it.clone().run()));
        Arc::new(Self {
            _tasks: explorers.iter().map(run).collect(),
            codes: all_chains().map(|id| (coin_code(id), id)).collect(),
            document: OnceLock::new(),
            explorers,
        })
    }

    /// Answers for the node itself, with no key or limit, and whatever the age of the tip.
    /// The path is like `RBTC/api/blocks`; it and the query string are percent-encoded.
    pub async fn get(&self, path: &str, query: &str) -> Response {
        let segments = Vec::from_iter(path.trim_matches('/').split('/'));
        let parameters = url::form_urlencoded::parse(query.as_bytes()).into_owned();
        (self.answer(&segments, parameters.collect(), Age::Any)).await
    }

    /// The open WebSockets of each chain.
    pub fn sockets(&self) -> impl Iterator<Item = (ChainId, usize)> {
        (self.explorers.iter()).map(|explorer| (explorer.id(), explorer.audience.sockets()))
    }

    pub(super) async fn serve(&self, segments: &[&str], request: Request, gate: &Gate) -> Answer {
        if request.method != Method::GET && request.method != Method::HEAD {
            return Ok(other_method(&request.method));
        }
        gate.check_key(&request.headers)?;
        match segments {
            [DOCUMENT] => {
                let document = self.document.get_or_init(|| self.describe());
                Ok(reply::json_text(StatusCode::OK, document.clone()))
            }
            [coin, _, route] if route.eq_ignore_ascii_case("websocket") => {
                let unknown = || Refusal::not_found("there is no such coin");
                let explorer = self.explorer(self.chain(coin).ok_or_else(unknown)?);
                let (status, code, message) = NOT_AVAILABLE;
                let explorer = explorer.ok_or_else(|| Refusal::coded(status, message, code))?;
                socket::accept(explorer, request, gate)
            }
            _ => Ok(self.answer(segments, request.query, Age::Recent).await),
        }
    }

    async fn answer(
        &self,
        path: &[&str],
        parameters: HashMap<String, String>,
        age: Age,
    ) -> Response {
        let started = Instant::now();
        let (status, mut body) = match self.reply(path, parameters, age).await {
            Ok(Reply::Bytes(response)) => return response,
            Ok(Reply::Json(body)) => (StatusCode::OK, body.into()),
            Err((status, code, message)) => (status, json!({ "error": message, "code": code })),
        };
        body["runtime"] = format!("{}ms", started.elapsed().as_millis()).into();
        reply::json(status, &body)
    }

    async fn reply(
        &self,
        path: &[&str],
        parameters: HashMap<String, String>,
        age: Age,
    ) -> Result<Reply, (StatusCode, &'static str, String)> {
        let route = ROUTES
            .find(path)
            .zip(path.first().and_then(|it| self.chain(it)));
        let ((handler, mut segments), chain) = route.ok_or_else(|| refusal(Failure::NotFound))?;
        if matches!(handler, Handler::Status) {
            return Ok(Reply::Json(node::status(&self.explorers).await));
        }
        let (status, code, message) = NOT_AVAILABLE;
        let explorer = self
            .explorer(chain)
            .ok_or_else(|| (status, code, message.into()))?;
        segments.remove(0);
        let query = Query {
            segments,
            parameters,
        };
        let request = (*handler, query, age);
        let outcome = explorer.read(&request, |it, request| Box::pin(run(it, request)));
        outcome.await.map_err(refusal)
    }

    /// The coins that it names are those that this node serves.
    fn describe(&self) -> Vec<u8> {
        let mut document =
            openapi::document(ROUTES.operations().chain(bridges::ROUTES.operations()));
        let served = self
            .codes
            .iter()
            .filter(|(_, id)| self.explorers.is_empty() || self.explorer(*id).is_some());
        let coins = openapi::schema::one_of(served.map(|(code, _)| code.as_str()));
        document["components"]["schemas"]["Coin"] = coins;
        document.to_string().into()
    }

    fn chain(&self, code: &str) -> Option<ChainId> {
        let mut codes = self.codes.iter();
        codes.find_map(|(it, id)| it.eq_ignore_ascii_case(code).then_some(*id))
    }

    fn explorer(&self, chain: ChainId) -> Option<&Arc<Explorer>> {
        self.explorers.iter().find(|it| it.id() == chain)
    }
}

const NOT_AVAILABLE: (StatusCode, &str, &str) = (
    StatusCode::SERVICE_UNAVAILABLE,
    "COIN_NOT_AVAILABLE",
    "Explorer not configured to support data requests for this coin.",
);

/// A browser asks with `OPTIONS` whether it may send the key.
fn other_method(method: &Method) -> Response {
    let mut response = match *method {
        Method::OPTIONS => reply::json(StatusCode::OK, &json!({})),
        _ => reply::error(StatusCode::METHOD_NOT_ALLOWED, "this route takes GET"),
    };
    set_header(&mut response, "allow", "GET, HEAD, OPTIONS");
    set_header(
        &mut response,
        "access-control-allow-headers",
        "authorization, *",
    );
    response
}

async fn run(reading: &mut Reading, request: &(Handler, Query, Age)) -> Outcome<Reply> {
    let (handler, query, age) = request;
    if *age == Age::Recent && reading.is_stale() {
        return Err(Failure::Stale);
    }
    Ok(match handler {
        Handler::Query(answer) => Reply::Json(answer(reading, query).await?),
        Handler::List(list) => Reply::Json(Box::pin(lists::list(reading, list, query)).await?),
        Handler::Hub(list) => Reply::Json(Box::pin(hub::list(reading, list, query)).await?),
        Handler::File => {
            let found = Box::pin(queries::file::raw(reading, query)).await?;
            Reply::Bytes(file::response(found))
        }
        Handler::Status => return Err(Failure::NotFound),
    })
}

/// A database's error stays in the log: it may name hosts and files.
fn refusal(failure: Failure) -> (StatusCode, &'static str, String) {
    let (status, code) = match &failure {
        Failure::NotFound => (StatusCode::NOT_FOUND, "NOT_FOUND"),
        Failure::Invalid(code, _) => (StatusCode::BAD_REQUEST, *code),
        Failure::UnknownBranch => (StatusCode::BAD_REQUEST, "UNKNOWN_CURSOR"),
        Failure::Uncommitted => (StatusCode::CONFLICT, "CHECKPOINT_PRE_COMMITMENT"),
        Failure::Overtaken => (StatusCode::TOO_MANY_REQUESTS, "SERVER_BUSY"),
        Failure::Stale => (StatusCode::SERVICE_UNAVAILABLE, "COIN_DATA_STALE"),
        Failure::Store(error) => {
            reply::log_failure(error);
            let message = "A database error occurred while serving this request.";
            return (
                StatusCode::INTERNAL_SERVER_ERROR,
                "DB_ERROR",
                message.into(),
            );
        }
    };
    (status, code, failure.to_string())
}
