//! The dev chain's HTTP side.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use hyper::server::conn::http1;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::task::JoinSet;
use warp::Filter;
use warp::http::StatusCode;
use warp::reply::{WithStatus, with_status};

use super::{Fault, State};
use crate::lock::Lock;

const MAX_REQUEST_BYTES: u64 = 1 << 20;
const PAUSE: Duration = Duration::from_millis(10);

/// Serves until it is dropped, which ends its connections too.
pub(super) async fn serve(listener: TcpListener, state: Arc<Mutex<State>>) {
    let served = state.clone();
    let route = warp::post()
        .and(warp::header::optional("authorization"))
        .and(warp::body::content_length_limit(MAX_REQUEST_BYTES))
        .and(warp::body::bytes())
        .then(move |authorization, body| respond(served.clone(), authorization, body));
    let service = TowerToHyperService::new(warp::service(route));

    let mut connections = JoinSet::new();
    loop {
        match listener.accept().await {
            Ok(_) if state.locked().fault == Some(Fault::Down) => {}
            Ok((stream, _)) => {
                let io = TokioIo::new(stream);
                connections.spawn(http1::Builder::new().serve_connection(io, service.clone()));
            }
            // Out of file descriptors, perhaps.
            Err(_) => tokio::time::sleep(PAUSE).await,
        }
        while connections.try_join_next().is_some() {}
    }
}

async fn respond(
    state: Arc<Mutex<State>>,
    authorization: Option<String>,
    body: Bytes,
) -> WithStatus<String> {
    while state.locked().fault == Some(Fault::Hang) {
        tokio::time::sleep(PAUSE).await;
    }
    let mut state = state.locked();
    let (reply, status) = match serde_json::from_slice(&body) {
        _ if state.fault == Some(Fault::Busy) => (
            "Work queue depth exceeded".into(),
            StatusCode::INTERNAL_SERVER_ERROR,
        ),
        _ if authorization != state.credentials.authorization().ok() => {
            (String::new(), StatusCode::UNAUTHORIZED)
        }
        Ok(Value::Array(batch)) => {
            let replies: Value = batch.iter().map(|request| state.answer(request)).collect();
            (replies.to_string(), StatusCode::OK)
        }
        Ok(request) => match state.answer(&request) {
            reply if reply["error"].is_null() => (reply.to_string(), StatusCode::OK),
            reply => (reply.to_string(), StatusCode::INTERNAL_SERVER_ERROR),
        },
        Err(_) => ("Parse error".into(), StatusCode::BAD_REQUEST),
    };
    with_status(reply, status)
}
