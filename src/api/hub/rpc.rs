//! The hub's JSON-RPC methods.

use serde_json::{Value, json};
use warp::http::StatusCode;
use warp::reply::Response;

use super::Server;
use crate::api::jsonrpc::{self, Failure};
use crate::api::public::Request;
use crate::api::reply;
use crate::hub::role::{Call, WRITE_METHODS, reads};
use crate::limits::hub::CALLS_PER_REQUEST;
use crate::storage::StoreError;

impl Server {
    pub(super) async fn rpc(&self, request: &Request, text: &[u8]) -> Response {
        let body = match jsonrpc::parse(text, CALLS_PER_REQUEST) {
            Ok(body) => body,
            Err(failure) => return failure.refuse(StatusCode::BAD_REQUEST, &Value::Null),
        };
        // The configuration holds other services' passwords.
        let is_refused = |call: &Value| {
            let method = call["method"]
                .as_str()
                .unwrap_or_default()
                .to_ascii_lowercase();
            (method == "getallconfigs" || WRITE_METHODS.contains(&&*method))
                && !self.admits(request, &method)
        };
        if jsonrpc::calls(&body).iter().any(is_refused) {
            return Failure::unauthorised().refuse(StatusCode::UNAUTHORIZED, &body["id"]);
        }
        let (mut replies, mut status) = (Vec::new(), StatusCode::OK);
        for call in jsonrpc::calls(&body) {
            let id = &call["id"];
            match self.call(call).await {
                Ok(_) if id.is_null() => {}
                Ok(result) => {
                    if result["status"] == "degraded" {
                        status = StatusCode::SERVICE_UNAVAILABLE;
                    }
                    replies.push(json!({ "jsonrpc": "2.0", "result": result, "id": id }));
                }
                Err(failure) => replies.push(failure.reply(id)),
            }
        }
        match replies.first() {
            _ if body.is_array() => reply::json(status, &replies),
            Some(only) => reply::json(status, only),
            None => reply::json_text(status, Vec::new()),
        }
    }

    async fn call(&self, call: &Value) -> Result<Value, Failure> {
        let (method, params) = (jsonrpc::method(call)?, &call["params"]);
        let outcome = match method {
            "ping" | "health" => {
                let is_up = self.hub.pool.probe().await.is_ok();
                let well = if method == "ping" {
                    "success"
                } else {
                    "healthy"
                };
                Ok(json!({ "status": if is_up { well } else { "degraded" }, "db": is_up }))
            }
            "getallconfigs" | "getprice" => self.read(method, params).await,
            _ if WRITE_METHODS.contains(&method) => {
                let (method, params) = (method.into(), params.clone());
                let results = self.hub.link.call(vec![Call { method, params }]).await;
                results.map(|mut results| results.remove(0))
            }
            _ => return Err(Failure::no_method(method)),
        };
        // The cause may name hosts and files. The hub actor reports it.
        Ok(outcome.unwrap_or_else(|_| json!({ "error": "the hub's database is unavailable" })))
    }

    async fn read(&self, method: &str, params: &Value) -> Result<Value, StoreError> {
        let mut view = self.hub.pool.view().await?;
        let result = match method {
            "getprice" => reads::price(view.connection(), params).await?,
            _ => reads::configs(view.connection(), params).await?,
        };
        view.release();
        Ok(result)
    }
}
