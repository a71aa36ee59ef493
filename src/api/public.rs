//! The public API: which route a request is for, and what it must pass first.

use std::collections::HashMap;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;

use bytes::{Buf, BufMut};
use futures_util::{Stream, TryStreamExt};
use hyper::upgrade::OnUpgrade;
use warp::Filter;
use warp::filters::BoxedFilter;
use warp::http::{HeaderMap, Method, StatusCode};
use warp::path::Tail;
use warp::reply::Response;

use super::explorer::{self, ReadApi};
use super::gate::{Allowance, Client, Gate};
use super::limiter::Usage;
use super::reply::{Answer, Refusal};
use super::server::Peer;
use super::status::Catalog;
use super::{
    bridges, checkpoints, following, snapshots, status, subscribe, transparency, validators,
};
use crate::actors::Node;
use crate::limits::{HTTP_BODY_BYTES, HTTP_HEADER_TIMEOUT};
use crate::protocol::js;
use crate::storage::Database;
use crate::sync::Service;

pub struct Api {
    pub node: Arc<Node>,
    pub gate: Gate,
    pub catalog: Catalog,
    pub explorer: Arc<ReadApi>,
}

pub struct Request {
    pub client: Client,
    pub headers: HeaderMap,
    pub upgrade: Option<OnUpgrade>,
    pub method: Method,
    pub query: HashMap<String, String>,
}

/// `/DBTYPE/CHAIN/NETWORK`, as the request has it.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub api: &'a Api,
    pub database: &'a str,
    pub chain: &'a str,
    pub network: &'a str,
}

pub fn routes(api: Arc<Api>) -> BoxedFilter<(Response,)> {
    let gate = api.clone();
    let request = Request::filter(move |peer, headers| gate.gate.client(peer, headers));
    let respond = move |request: Request, path: Tail, body| {
        let api = api.clone();
        async move {
            let (client, path) = (request.client, path.as_str());
            let answer = async |usage: &mut _| api.answer(request, path, body, usage).await;
            let mut response = api.gate.guard(client, answer).await;
            if explorer::claims(path) {
                explorer::allow_any_origin(&mut response);
            }
            response
        }
    };
    let parts = request.and(warp::path::tail()).and(warp::body::stream());
    parts.then(respond).boxed()
}

impl Api {
    pub fn services(&self) -> impl Iterator<Item = &Arc<Service>> {
        self.node
            .chains()
            .into_iter()
            .flat_map(|chain| chain.services().rev())
    }

    async fn answer(
        &self,
        request: Request,
        path: &str,
        body: impl Stream<Item = Result<impl Buf, warp::Error>>,
        usage: &mut Option<Usage>,
    ) -> Answer {
        let segments = Vec::from_iter(path.trim_end_matches('/').split('/'));
        if explorer::claims(path) {
            return self.explorer.serve(&segments, request, &self.gate).await;
        }
        self.gate.check_key(&request.headers)?;
        let is_post = request.method == Method::POST;
        if !is_post && request.method != Method::GET && request.method != Method::HEAD {
            return Err(no_route());
        }
        if let Some((route, segments)) = bridges::ROUTES.find(&segments).filter(|_| !is_post) {
            return bridges::answer(self, *route, &segments, request).await;
        }
        let (name, [database, chain, network], rest) = match (is_post, &segments[..]) {
            (false, ["health"]) => return status::health(self),
            (false, ["status"]) => return status::of_all(self).await,
            (false, ["catalog"]) => return self.catalog.answer(self).await,
            (false, ["validator-status"]) => return validators::of_all(self),
            (true, ["halt", "clear", database, chain, network]) => {
                return following::clear_halt(Place {
                    api: self,
                    database,
                    chain,
                    network,
                })
                .await;
            }
            (_, [name, database, chain, network, rest @ ..]) => {
                (*name, [*database, *chain, *network], rest)
            }
            _ => return Err(no_route()),
        };
        let place = Place {
            api: self,
            database,
            chain,
            network,
        };
        if let Some(allowance) = place.allowance(name, rest) {
            self.gate.spend(request.client, allowance, usage)?;
        }
        match (is_post, name, rest) {
            (false, "status", []) => status::of_one(place).await,
            (false, "schema", []) => snapshots::schema(place),
            (false, "snapshot", []) => snapshots::full(place, &request).await,
            (false, "snapshot", ["since", height]) => {
                snapshots::since(place, &request, height).await
            }
            (false, "snapshot-rows", [table]) => snapshots::page(place, &request, table).await,
            (false, "snapshot-dispensers", []) => snapshots::dispensers(place, &request).await,
            (false, "transparency", ["roots"]) => transparency::roots(place, &request).await,
            (false, "transparency", ["proof", height]) => transparency::proof(place, height).await,
            (false, "transparency", ["root", "latest"]) => transparency::latest(place).await,
            (false, "checkpoint", ["latest"]) => checkpoints::latest(place).await,
            (false, "checkpoint", ["range"]) => checkpoints::range(place, &request).await,
            (false, "checkpoint", [height]) => checkpoints::at(place, height).await,
            (false, "validator-status", []) => validators::of_one(place),
            (true, "validator-heartbeat", []) => {
                validators::heartbeat(place, &read_body(body).await?)
            }
            (false, "subscribe", []) => subscribe::accept(place, request),
            _ => Err(no_route()),
        }
    }
}

impl Request {
    pub fn filter(
        client: impl Fn(IpAddr, &HeaderMap) -> Client + Clone + Send + Sync + 'static,
    ) -> BoxedFilter<(Self,)> {
        let request = move |Peer(peer), method, headers, query, upgrade| Self {
            client: client(peer, &headers),
            headers,
            upgrade,
            method,
            query,
        };
        let parts = warp::ext::get()
            .and(warp::method())
            .and(warp::header::headers_cloned());
        parts
            .and(warp::query())
            .and(warp::ext::optional())
            .map(request)
            .boxed()
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    pub fn parameter_names(&self) -> impl Iterator<Item = &str> {
        self.query.keys().map(String::as_str)
    }

    /// Read as JavaScript's `parseInt` does.
    pub fn number(&self, name: &str) -> Option<i64> {
        js::parse_int(self.parameter(name)?)
    }
}

impl<'a> Place<'a> {
    pub fn database(self) -> Result<Database, Refusal> {
        let known = Database::ALL
            .into_iter()
            .find(|it| it.name() == self.database);
        known.ok_or_else(|| Refusal::bad_request("Invalid dbType. Must be 'indexer' or 'decoder'"))
    }

    pub fn service(self) -> Result<&'a Arc<Service>, Refusal> {
        self.database()?;
        self.find()
            .ok_or_else(|| Refusal::not_found("Chain/network/dbType not found"))
    }

    pub fn find(self) -> Option<&'a Arc<Service>> {
        let names = [self.chain, self.network, self.database];
        self.api.services().find(|it| it.topic.names() == names)
    }

    /// Adds the place's names to a reply.
    pub fn label(self, mut body: serde_json::Value) -> serde_json::Value {
        body["chain"] = self.chain.into();
        body["network"] = self.network.into();
        body["dbType"] = self.database.into();
        body
    }

    fn allowance(self, route: &str, rest: &[&str]) -> Option<Allowance> {
        let topic = self.find().map(|service| service.topic);
        Some(match route {
            "snapshot" if rest.is_empty() => Allowance::FullSnapshots(topic),
            "snapshot" | "snapshot-rows" | "snapshot-dispensers" | "checkpoint" => {
                Allowance::CatchUps(topic)
            }
            "transparency" => Allowance::Transparency,
            "validator-heartbeat" => Allowance::Heartbeats,
            _ => return None,
        })
    }
}

/// A number that must be there and not be negative.
pub fn natural(number: Option<i64>, complaint: &str) -> Result<u64, Refusal> {
    let natural = number.and_then(|number| u64::try_from(number).ok());
    natural.ok_or_else(|| Refusal::bad_request(complaint))
}

pub fn no_route() -> Refusal {
    Refusal::not_found("there is no such route")
}

pub async fn read_body(
    body: impl Stream<Item = Result<impl Buf, warp::Error>>,
) -> Result<Vec<u8>, Refusal> {
    read_body_within(body, HTTP_BODY_BYTES).await
}

pub async fn read_body_within(
    body: impl Stream<Item = Result<impl Buf, warp::Error>>,
    limit: usize,
) -> Result<Vec<u8>, Refusal> {
    let reading = async {
        let (mut body, mut bytes) = (pin!(body), Vec::new());
        let broken = |_| Refusal::bad_request("the body is broken off");
        while let Some(piece) = body.try_next().await.map_err(broken)? {
            if bytes.len() + piece.remaining() > limit {
                return Err(Refusal::new(
                    StatusCode::PAYLOAD_TOO_LARGE,
                    "the body is too large",
                ));
            }
            bytes.put(piece);
        }
        Ok(bytes)
    };
    let late = |_| {
        Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "the body came too slowly",
        ))
    };
    tokio::time::timeout(HTTP_HEADER_TIMEOUT, reading)
        .await
        .unwrap_or_else(late)
}
