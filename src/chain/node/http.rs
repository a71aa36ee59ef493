//! One blocking HTTP exchange with a coin node.

use std::io::Read;
use std::time::Duration;

use serde::de::DeserializeOwned;
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};
use url::Url;

use super::{CallError, Credentials};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// A coin node holds its replies while it writes its caches to disk.
const REPLY_TIMEOUT: Duration = Duration::from_secs(30);
/// Enough for the largest block over a slow link.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Http {
    agent: Agent,
    url: Url,
    credentials: Credentials,
}

impl Http {
    pub fn new(url: &Url, credentials: Credentials) -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crate::tls::crypto())
            .build();
        let config = Agent::config_builder()
            .tls_config(tls)
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(REPLY_TIMEOUT))
            .timeout_global(Some(CALL_TIMEOUT))
            .user_agent(concat!("xchaind/", env!("CARGO_PKG_VERSION")))
            .build();
        Self {
            agent: config.new_agent(),
            url: url.clone(),
            credentials,
        }
    }

    /// Posts a JSON request, and reads a JSON reply of at most `limit_bytes`.
    pub fn post<T: DeserializeOwned>(&self, body: &[u8], limit_bytes: u64) -> Result<T, CallError> {
        let authorization = self
            .credentials
            .authorization()
            .map_err(CallError::Failed)?;
        let mut request = self
            .agent
            .post(self.url.as_str())
            .header("Authorization", authorization)
            .content_type("application/json");
        // On a reused connection, the end of a large reply can wait 40 ms for our delayed
        // acknowledgement. A new connection costs far less than that, unless it needs TLS.
        if self.url.scheme() == "http" {
            request = request.header("Connection", "close");
        }
        let mut response = request.send(body).map_err(unreachable)?;

        let announced = response.body().content_length().unwrap_or(0);
        if announced > limit_bytes {
            return Err(CallError::TooLarge);
        }
        let mut reply = Vec::with_capacity(announced as usize);
        let mut reader = response.body_mut().as_reader().take(limit_bytes + 1);
        let length = reader
            .read_to_end(&mut reply)
            .map_err(|e| unreachable(e.into()))?;
        if length as u64 > limit_bytes {
            return Err(CallError::TooLarge);
        }
        // An RPC error is JSON too, but older nodes send it with a status of 404 or 500.
        serde_json::from_slice(&reply)
            .map_err(|_| self.not_json(response.status().as_u16(), &reply))
    }

    fn not_json(&self, status: u16, reply: &[u8]) -> CallError {
        match status {
            200 => CallError::Garbled,
            429 | 503 => CallError::Busy,
            500 if reply.starts_with(b"Work queue depth exceeded") => CallError::Busy,
            401 => CallError::Failed(self.credentials.refusal()),
            403 => CallError::Failed("access denied; check its rpcallowip and rpcwhitelist".into()),
            _ => CallError::Failed(format!("it answered HTTP {status}; check rpc_url")),
        }
    }
}

fn unreachable(error: ureq::Error) -> CallError {
    let cause = match error {
        // This one quotes the URL, which may hold a secret.
        ureq::Error::BadUri(_) => "not an http or https address".to_owned(),
        ureq::Error::Io(error) => error.to_string(),
        other => other.to_string(),
    };
    CallError::Failed(format!(
        "no answer ({cause}); check that it is running, and rpc_url"
    ))
}
