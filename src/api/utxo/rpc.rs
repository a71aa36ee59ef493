//! The JSON-RPC 2.0 methods, with named parameters.

use serde_json::{Value, json};
use warp::http::StatusCode;
use warp::reply::Response;

use super::body::Body;
use super::rest::classify;
use super::{BUSY, BUSY_CODE, Tracker};
use crate::api::jsonrpc::{self, Failure};
use crate::limits::utxo::RPC_BATCH;
use crate::utxo::{Page, QueryError};

const INVALID_PARAMS: i32 = -32602;
const INTERNAL_ERROR: i32 = -32603;

/// They expose the store's own format, so they are refused as by a tracker that has no key.
const ADMIN_METHODS: [&str; 5] = [
    "get_input_from_key_pattern",
    "getbootstrap",
    "getbootstrapstatus",
    "restorebootstrap",
    "getbootstraprestorestatus",
];

impl Tracker {
    pub(super) async fn rpc(&self, text: &[u8]) -> Response {
        let request = match jsonrpc::parse(text, RPC_BATCH) {
            Ok(request) => request,
            Err(failure) => return failure.refuse(StatusCode::BAD_REQUEST, &Value::Null),
        };
        let calls = jsonrpc::calls(&request);
        let is_admin = |call: &Value| ADMIN_METHODS.iter().any(|name| call["method"] == *name);
        if calls.iter().any(is_admin) {
            return Failure::unauthorised().refuse(StatusCode::UNAUTHORIZED, &request["id"]);
        }
        let mut body = Body::default();
        if !request.is_array() {
            self.reply(&request, &mut body).await;
            return body.into_response();
        }
        // No method changes anything, so a notification needs no work.
        let is_asked = |call: &&Value| !call.is_object() || !call["id"].is_null();
        let asked = Vec::from_iter(calls.iter().filter(is_asked));
        body.push("[");
        for (position, call) in asked.into_iter().enumerate() {
            body.push(if position == 0 { "" } else { "," });
            self.reply(call, &mut body).await;
        }
        body.push("]");
        body.into_response()
    }

    /// Adds the reply to one call. A notification gets one only if it fails.
    async fn reply(&self, call: &Value, body: &mut Body) {
        let (start, id) = (body.text.len(), &call["id"]);
        body.push(r#"{"jsonrpc":"2.0","result":"#);
        match self.call(call, body).await {
            Ok(()) if id.is_null() => body.text.truncate(start),
            Ok(()) => {
                body.push(r#","id":"#);
                body.push_json(id);
                body.push("}");
            }
            Err(failure) => {
                body.text.truncate(start);
                body.push_json(&failure.reply(id));
            }
        }
    }

    /// Adds the result.
    async fn call(&self, call: &Value, body: &mut Body) -> Result<(), Failure> {
        let (method, params) = (jsonrpc::method(call)?, &call["params"]);
        let address = || {
            let missing = "Invalid params: expected an object whose address is a string";
            (params["address"].as_str()).ok_or_else(|| Failure::new(INVALID_PARAMS, missing))
        };
        let first_seen = |height: Option<u64>| height.map(|height| json!({ "height": height }));
        match method {
            "get_utxos" => {
                let page = Page::parse(&params["limit"], &params["after"])?;
                self.get_utxos(address()?, page, body).await?;
            }
            "get_balance" => {
                let holdings = self.set.holdings(address()?, None).await?;
                body.push_json(&json!({ "balance": holdings.balance(), "sync": holdings.sync }));
            }
            "get_info" => body.push_json(&self.set.info(address()?).await?),
            "get_first_seen" => {
                let (height, _) = self.set.first_seen(address()?).await?;
                body.push_json(&first_seen(height));
            }
            "get_first_seen_status" => {
                let (height, sync) = self.set.first_seen(address()?).await?;
                body.push_json(&json!({ "first_seen": first_seen(height), "sync": sync }));
            }
            "ping" => body.push_json(&json!({ "status": "success" })),
            "get_sync_status" => body.push_json(&self.sync_status().await),
            "health" => body.push_json(&self.health().await),
            "is_quiescent" => body.push_json(&self.quiescence().await),
            _ => return Err(Failure::no_method(method)),
        }
        Ok(())
    }

    async fn get_utxos(
        &self,
        address: &str,
        page: Option<Page>,
        body: &mut Body,
    ) -> Result<(), Failure> {
        let holdings = self.set.holdings(address, page).await?;
        let (next, sync) = (holdings.next, holdings.sync);
        body.push(r#"{"utxos":"#);
        let listed = self.list(holdings, body).await;
        listed.map_err(|_| named(BUSY, BUSY_CODE))?;
        if let Some(next) = next {
            body.push(&format!(r#","nextCursor":"{next}""#));
        }
        body.push(r#","sync":"#);
        body.push_json(&sync);
        body.push("}");
        Ok(())
    }
}

/// In the protocol, an error that has a name has no number.
fn named(message: &str, name: &str) -> Failure {
    Failure(json!({ "code": null, "message": message, "data": { "code": name } }))
}

impl From<QueryError> for Failure {
    fn from(error: QueryError) -> Self {
        let message = error.to_string();
        match error {
            QueryError::NoScript(_) | QueryError::OtherNetwork(_) => {
                Self::new(INTERNAL_ERROR, &message)
            }
            QueryError::Limit => Self(json!({ "code": null, "message": message })),
            _ => named(&message, classify(&error).1),
        }
    }
}
