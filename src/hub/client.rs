//! Talks to an outside hub. All that it says is checked for shape and size here.

use std::fmt;
use std::time::Duration;

use reqwest::{RequestBuilder, Response, StatusCode};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::Keys;
use super::wire::{Cells, SCHEMA_VERSION, read_row};
use crate::limits::hub::{FRAME_BYTES, PAGE_BYTES};
use crate::limits::{SOURCE_PATIENCE, SOURCE_REPLY_BYTES};
use crate::storage::hub::Mirrored;
use crate::storage::registry::Row;
use crate::sync::client::{SourceError, WebSocket, http, open_socket, refusal, unreachable};
use crate::task::blocking;

/// Displays as its address, which never holds a key.
#[derive(Clone)]
pub struct HubClient {
    url: Url,
    keys: Keys,
}

pub(super) struct Page {
    pub rows: Vec<Row>,
    pub watermark: u64,
}

impl HubClient {
    pub fn new(url: Url, keys: Keys) -> Self {
        Self { url, keys }
    }

    /// The method's result. A method's own failure is a result too.
    pub async fn call(&self, method: &str, params: &Json) -> Result<Json, SourceError> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = http()?.post(format!("{self}/")).timeout(SOURCE_PATIENCE);
        let request = request.header("content-type", "application/json");
        let reply = self.send(request.body(body.to_string()), method).await?;
        let body = read(reply, SOURCE_REPLY_BYTES as usize).await?;
        let too_large = || SourceError::Invalid(format!("its answer to {method} is too large"));
        let mut reply: Json = serde_json::from_slice(&body.ok_or_else(too_large)?)?;
        match reply.get_mut("result") {
            Some(result) => Ok(result.take()),
            None => Err(SourceError::Unavailable(format!(
                "it answered {method} with the error {}",
                reply["error"]["code"].as_i64().unwrap_or_default()
            ))),
        }
    }

    /// `None` if the page is too large to hold.
    pub(super) async fn page(
        &self,
        table: Mirrored,
        after: u64,
        limit: u64,
    ) -> Result<Option<Page>, SourceError> {
        let route = format!("hub-db/snapshot/{}", table.name());
        let request = http()?.get(format!("{self}/{route}?since_id={after}&limit={limit}"));
        let Some(body) = read(self.send(request, &route).await?, PAGE_BYTES).await? else {
            return Ok(None);
        };
        blocking(move || parse_page(table, &body)).await.map(Some)
    }

    pub(super) async fn subscribe(&self) -> Result<WebSocket, SourceError> {
        let mut request = http()?.get(format!("{self}/hub-db/subscribe"));
        if let Some(key) = &self.keys.api {
            request = request.bearer_auth(key);
        }
        open_socket(request, FRAME_BYTES).await
    }

    /// Sits out a rate limit, since a long read that started again would meet it again.
    async fn send(
        &self,
        mut request: RequestBuilder,
        route: &str,
    ) -> Result<Response, SourceError> {
        if let Some(key) = self.keys.for_method(route) {
            request = request.header("x-api-key", key);
        }
        let again = request.try_clone().expect("no body is a stream");
        let mut reply = request.send().await.map_err(unreachable)?;
        if reply.status() == StatusCode::TOO_MANY_REQUESTS {
            let pause = reply.headers().get("retry-after");
            let seconds = pause.and_then(|it| it.to_str().ok()?.parse::<u64>().ok());
            tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(60).min(60))).await;
            reply = again.send().await.map_err(unreachable)?;
        }
        match reply.status() {
            StatusCode::OK => Ok(reply),
            status => Err(refusal(route, status)),
        }
    }
}

impl fmt::Display for HubClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

/// `None` beyond the limit.
async fn read(mut reply: Response, limit: usize) -> Result<Option<Vec<u8>>, SourceError> {
    let mut body = Vec::new();
    while let Some(piece) = reply.chunk().await.map_err(unreachable)? {
        if body.len() + piece.len() > limit {
            return Ok(None);
        }
        body.extend_from_slice(&piece);
    }
    Ok(Some(body))
}

fn parse_page(table: Mirrored, body: &[u8]) -> Result<Page, SourceError> {
    #[derive(Deserialize)]
    struct Body<'a> {
        #[serde(borrow)]
        rows: Vec<Cells<'a>>,
        #[serde(default)]
        watermark: u64,
        schema_version: Option<u64>,
    }

    let body: Body = serde_json::from_slice(body)?;
    expect_schema(body.schema_version)?;
    let rows = body.rows.iter().map(|cells| read_row(table, cells));
    Ok(Page {
        rows: rows
            .collect::<Result<_, _>>()
            .map_err(SourceError::Invalid)?,
        watermark: body.watermark,
    })
}

pub(super) fn expect_schema(version: Option<u64>) -> Result<(), SourceError> {
    match version {
        Some(version) if version != SCHEMA_VERSION => Err(SourceError::Invalid(format!(
            "its schema version is {version}, and this xchaind knows {SCHEMA_VERSION}"
        ))),
        _ => Ok(()),
    }
}
