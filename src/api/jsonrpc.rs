//! The envelope of JSON-RPC 2.0, as the protocol's services have it.

use serde_json::{Value, json};
use warp::http::StatusCode;
use warp::reply::Response;

use super::reply;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const UNAUTHORIZED: i32 = -32001;

/// The `error` member of a reply.
pub struct Failure(pub Value);

/// One call, or a batch of at most so many.
pub fn parse(text: &[u8], most_calls: usize) -> Result<Value, Failure> {
    let unreadable = |_| Failure::new(PARSE_ERROR, "Parse error: the body is not JSON");
    let body = serde_json::from_slice(text).map_err(unreadable)?;
    if calls(&body).len() > most_calls {
        let message = format!("Batch too large (max {most_calls} requests per call)");
        return Err(Failure::new(INVALID_REQUEST, &message));
    }
    Ok(body)
}

pub fn calls(body: &Value) -> &[Value] {
    body.as_array()
        .map_or(std::slice::from_ref(body), Vec::as_slice)
}

pub fn method(call: &Value) -> Result<&str, Failure> {
    let invalid = |what| Failure::new(INVALID_REQUEST, &format!("Invalid Request, {what}"));
    if call["jsonrpc"] != "2.0" {
        return Err(invalid("wrong version - jsonrpc must be \"2.0\""));
    }
    let method = call["method"].as_str();
    method.ok_or_else(|| invalid("wrong method - it must be a string"))
}

impl Failure {
    pub fn new(code: i32, message: &str) -> Self {
        Self(json!({ "code": code, "message": message }))
    }

    pub fn unauthorised() -> Self {
        Self::new(UNAUTHORIZED, "Unauthorized")
    }

    pub fn no_method(method: &str) -> Self {
        Self::new(METHOD_NOT_FOUND, &format!("Method not found - {method}"))
    }

    pub fn reply(self, id: &Value) -> Value {
        json!({ "jsonrpc": "2.0", "error": self.0, "id": id })
    }

    pub fn refuse(self, status: StatusCode, id: &Value) -> Response {
        reply::json(status, &self.reply(id))
    }
}
