//! Talks to another node's sync server. All that it says is checked for shape and size here, and
//! for truth by the caller.

mod body;
mod download;
mod head;
mod history;
mod rows;
mod socket;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use dashmap::DashMap;
use reqwest::header::RETRY_AFTER;
use reqwest::{RequestBuilder, Response, StatusCode};
use tokio::time::Instant;
use url::Url;

pub use download::{Download, Piece};
pub use rows::{Rows, Section};
pub use socket::{Event, Frame, LiveBlock, Socket, WebSocket, open_socket};

use self::body::read_json;
use self::head::Head;
use super::{Attested, Topic};

#[derive(Clone, Debug, thiserror::Error)]
pub enum SourceError {
    /// May mend by itself.
    #[error("{0}")]
    Unavailable(String),
    /// No server that keeps to the protocol sends this.
    #[error("{0}")]
    Invalid(String),
}

/// Displays as its address, which never holds the key.
#[derive(Clone)]
pub struct Source {
    url: Url,
    key: Option<Arc<str>>,
    /// By route, when the server said to come back.
    pauses: Arc<DashMap<String, Instant>>,
}

impl Source {
    pub fn new(url: Url, key: Option<String>) -> Self {
        Self {
            url,
            key: key.map(Arc::from),
            pauses: Arc::default(),
        }
    }

    /// The server's last block. The outer `None` if it does not serve that database.
    pub async fn tip(&self, topic: Topic) -> Result<Option<Option<Attested>>, SourceError> {
        let Some(reply) = self.get("status", topic, "").await? else {
            return Ok(None);
        };
        let head: Head = read_json(reply).await?;
        head.attested(topic.database).map(Some)
    }

    /// `None` for "not found".
    async fn get(
        &self,
        route: &str,
        topic: Topic,
        rest: &str,
    ) -> Result<Option<Response>, SourceError> {
        let limited = format!("{route} {} {}", topic.database.name(), rest.is_empty());
        if (self.pauses.get(&limited)).is_some_and(|until| Instant::now() < *until) {
            return Err(SourceError::Unavailable(format!(
                "it has asked for a pause on /{route}"
            )));
        }
        let request = self.request(route, topic, rest)?;
        let reply = request.send().await.map_err(unreachable)?;
        let pause = reply.headers().get(RETRY_AFTER);
        if let Some(seconds) = pause.and_then(|it| it.to_str().ok()?.parse::<u64>().ok()) {
            let pause = Duration::from_secs(seconds.min(3_600));
            self.pauses.insert(limited, Instant::now() + pause);
        }
        match reply.status() {
            StatusCode::OK => Ok(Some(reply)),
            StatusCode::NOT_FOUND => Ok(None),
            status => Err(refusal(route, status)),
        }
    }

    fn request(
        &self,
        route: &str,
        topic: Topic,
        rest: &str,
    ) -> Result<RequestBuilder, SourceError> {
        let (database, coin, network) = (topic.database, topic.chain.coin, topic.chain.network);
        let request = http()?.get(format!(
            "{self}/{route}/{}/{}/{}{rest}",
            database.name(),
            coin.name(),
            network.name()
        ));
        Ok(match &self.key {
            Some(key) => request.bearer_auth(key),
            None => request,
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.url.as_str().trim_end_matches('/'))
    }
}

pub fn http() -> Result<&'static reqwest::Client, SourceError> {
    crate::tls::http().map_err(|error| SourceError::Unavailable(causes(error)))
}

pub fn refusal(route: &str, status: StatusCode) -> SourceError {
    let advice = match status {
        StatusCode::UNAUTHORIZED => "; give it an api_key that it accepts",
        _ => "",
    };
    SourceError::Unavailable(format!("it answered {status} on /{route}{advice}"))
}

pub fn unreachable(error: reqwest::Error) -> SourceError {
    SourceError::Unavailable(format!("no answer ({})", causes(&error)))
}

/// The outer errors of a failed request say little.
fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.last().unwrap_or(error).to_string()
}

impl From<serde_json::Error> for SourceError {
    fn from(error: serde_json::Error) -> Self {
        // The message can quote what was sent.
        let message: String = error.to_string().chars().take(200).collect();
        match error.io_error_kind() {
            Some(std::io::ErrorKind::FileTooLarge) => Self::Invalid(message),
            _ if error.is_io() || error.is_eof() => {
                Self::Unavailable(format!("its reply broke off ({message})"))
            }
            _ => Self::Invalid(message.replace(char::is_control, " ")),
        }
    }
}
