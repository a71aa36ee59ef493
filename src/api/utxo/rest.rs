//! The address routes. Their headers say how fresh an answer is.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::{Value, json};
use warp::http::StatusCode;
use warp::reply::{Reply, Response};

use super::body::Body;
use super::{Tracker, busy, no_route};
use crate::api::reply::{self, Answer, Refusal, set_header};
use crate::utxo::{AddressInfo, Freshness, Page, QueryError};

#[derive(Serialize)]
struct Info {
    #[serde(flatten)]
    info: AddressInfo,
    mempool_ready: bool,
}

impl Tracker {
    pub(super) async fn rest(
        &self,
        route: &str,
        address: &str,
        query: &HashMap<String, String>,
    ) -> Answer {
        let address = percent_decode_str(address).decode_utf8_lossy();
        let (mut response, sync) = match route {
            "utxos" => self.utxos(&address, query).await?,
            "balance" => {
                let holdings = self.set.holdings(&address, None).await?;
                (
                    holdings.balance().to_string().into_response(),
                    holdings.sync,
                )
            }
            "info" => {
                let info = self.set.info(&address).await?;
                let (sync, mempool_ready) = (info.sync, info.sync.mempool_ready);
                let body = Info {
                    info,
                    mempool_ready,
                };
                (reply::json(StatusCode::OK, &body), sync)
            }
            "firstseen" => match self.set.first_seen(&address).await? {
                (Some(height), sync) => (reply::ok(&json!({ "height": height }))?, sync),
                (None, sync) => (StatusCode::OK.into_response(), sync),
            },
            _ => return Err(no_route()),
        };
        set_header(&mut response, "x-tracker-height", sync.tracker_height);
        set_header(&mut response, "x-node-height", sync.node_height);
        if let Some(lag) = sync.lag {
            set_header(&mut response, "x-sync-lag", lag);
        }
        set_header(&mut response, "x-synced", sync.synced);
        if route != "firstseen" {
            set_header(&mut response, "x-mempool-ready", sync.mempool_ready);
        }
        Ok(response)
    }

    async fn utxos(
        &self,
        address: &str,
        query: &HashMap<String, String>,
    ) -> Result<(Response, Freshness), Refusal> {
        let [limit, after] = ["limit", "after"].map(|name| Value::from(query.get(name).cloned()));
        let page = Page::parse(&limit, &after)?;
        let holdings = self.set.holdings(address, page).await?;
        let (next, sync, mut body) = (holdings.next, holdings.sync, Body::default());
        self.list(holdings, &mut body).await.map_err(|_| busy())?;
        let mut response = body.into_response();
        if let Some(next) = next {
            set_header(&mut response, "x-next-cursor", next);
        }
        Ok((response, sync))
    }
}

/// The status and the code of an error.
pub fn classify(error: &QueryError) -> (StatusCode, &'static str) {
    match error {
        QueryError::NoScript(_) | QueryError::OtherNetwork(_) => {
            (StatusCode::BAD_REQUEST, "INVALID_ADDRESS")
        }
        QueryError::Limit => (StatusCode::BAD_REQUEST, "BAD_REQUEST"),
        QueryError::Cursor(_) => (StatusCode::BAD_REQUEST, "INVALID_CURSOR"),
        QueryError::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "ADDRESS_TOO_LARGE"),
        QueryError::Rebuilding => (StatusCode::SERVICE_UNAVAILABLE, "REBUILDING"),
        QueryError::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "UNAVAILABLE"),
    }
}

impl From<QueryError> for Refusal {
    fn from(error: QueryError) -> Self {
        let (status, code) = classify(&error);
        Self::coded(status, &error.to_string(), code)
    }
}
