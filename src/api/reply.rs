//! JSON replies, with errors in the sync protocol's shape.

use std::convert::Infallible;

use serde::Serialize;
use serde_json::json;
use warp::http::StatusCode;
use warp::reject::MethodNotAllowed;
use warp::reply::{Reply, Response};

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    warp::reply::with_status(warp::reply::json(body), status).into_response()
}

/// The code is the status's name, such as `NOT_FOUND`.
pub fn error(status: StatusCode, message: &str) -> Response {
    let code = status
        .canonical_reason()
        .unwrap_or_default()
        .to_uppercase()
        .replace(' ', "_");
    json(status, &json!({ "error": message, "code": code }))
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
        error(
            StatusCode::BAD_REQUEST,
            "a header is missing or malformed; /subscribe needs a WebSocket client",
        )
    })
}
