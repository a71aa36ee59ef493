//! JSON replies, with errors in the sync protocol's shape.

use std::convert::Infallible;

use serde::Serialize;
use serde_json::json;
use warp::http::header::CONTENT_TYPE;
use warp::http::{HeaderValue, StatusCode};
use warp::reject::MethodNotAllowed;
use warp::reply::{Reply, Response};

use crate::storage::StoreError;

/// What a route gives.
pub type Answer = Result<Response, Refusal>;

pub struct Refusal(Box<Response>);

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let text = serde_json::to_vec(body).expect("replies have text keys only");
    json_text(status, text)
}

pub fn json_text(status: StatusCode, text: Vec<u8>) -> Response {
    let mut response = warp::reply::with_status(text, status).into_response();
    let kind = HeaderValue::from_static("application/json; charset=utf-8");
    response.headers_mut().insert(CONTENT_TYPE, kind);
    response
}

pub fn ok(body: &impl Serialize) -> Answer {
    Ok(json(StatusCode::OK, body))
}

/// The code is the status's name, such as `NOT_FOUND`.
pub fn error(status: StatusCode, message: &str) -> Response {
    let name = status.canonical_reason().unwrap_or_default();
    let code = name.to_uppercase().replace(' ', "_");
    Refusal::coded(status, message, &code).into()
}

/// A value that cannot be a header's, as a stored hash might be, is left out.
pub fn set_header(response: &mut Response, name: &'static str, value: impl ToString) {
    if let Ok(value) = HeaderValue::try_from(value.to_string()) {
        response.headers_mut().insert(name, value);
    }
}

impl Refusal {
    pub fn new(status: StatusCode, message: &str) -> Self {
        Self(error(status, message).into())
    }

    pub fn bad_request(message: &str) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn not_found(message: &str) -> Self {
        Self::new(StatusCode::NOT_FOUND, message)
    }

    pub fn coded(status: StatusCode, message: &str, code: &str) -> Self {
        Self(json(status, &json!({ "error": message, "code": code })).into())
    }

    /// Some of the protocol's errors have no code.
    pub fn uncoded(status: StatusCode, message: &str) -> Self {
        Self(json(status, &json!({ "error": message })).into())
    }

    pub fn retry_after(mut self, seconds: u64) -> Self {
        set_header(&mut self.0, "retry-after", seconds);
        self
    }
}

impl From<Refusal> for Response {
    fn from(refusal: Refusal) -> Self {
        *refusal.0
    }
}

/// The cause stays in the log: it may name hosts and files.
impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        log_failure(&error);
        let status = StatusCode::INTERNAL_SERVER_ERROR;
        Self::coded(status, "Internal server error", "INTERNAL_ERROR")
    }
}

pub fn log_failure(error: &StoreError) {
    match error {
        // The sync-peer reports this once, rather than each request.
        StoreError::Unavailable(_) => tracing::debug!(%error, "cannot answer a request"),
        _ => tracing::warn!(%error, "cannot answer a request"),
    }
}

pub async fn rejection(rejection: warp::Rejection) -> Result<Response, Infallible> {
    Ok(if rejection.is_not_found() {
        error(StatusCode::NOT_FOUND, "there is no such route")
    } else if rejection.find::<MethodNotAllowed>().is_some() {
        error(
            StatusCode::METHOD_NOT_ALLOWED,
            "this route takes another method",
        )
    } else {
        error(StatusCode::BAD_REQUEST, "a header is missing or malformed")
    })
}
