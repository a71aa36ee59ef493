//! One provider, and the calls that we make of it.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use alloy_primitives::{Address, B256, U64};
use alloy_sol_types::SolCall;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::Semaphore;
use url::Url;

use super::wire::{Frame, Header, Hit, Receipt, WholeBlock};
use crate::backoff::Backoff;
use crate::bridge::search::Filter;
use crate::bridge::transaction::{Call, hex};
use crate::limits::bridge::{
    LONGEST_RPC_PAUSE, RPC_CONCURRENCY, RPC_PAUSES, RPC_REPLY_BYTES, RPC_TIMEOUT,
};

#[derive(Clone, Debug, thiserror::Error)]
pub enum EvmError {
    /// No answer, or answers that do not fit together. The same call may do better later.
    #[error("{0}")]
    Unavailable(String),
    /// The provider will not answer this call. A smaller one may do.
    #[error("{0}")]
    Refused(String),
}

/// Clones share one limit on concurrent calls. It displays as its origin: the rest of a provider's
/// URL is often the key.
#[derive(Clone)]
pub struct EvmNode {
    url: Url,
    calls: Arc<Semaphore>,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Complaint>,
}

#[derive(Deserialize)]
struct Complaint {
    #[serde(default)]
    code: i64,
    #[serde(default)]
    message: String,
}

impl EvmNode {
    pub fn new(url: Url) -> Self {
        Self {
            url,
            calls: Arc::new(Semaphore::new(RPC_CONCURRENCY)),
        }
    }

    pub async fn chain_id(&self) -> Result<u64, EvmError> {
        Ok(self.call::<U64>("eth_chainId", json!([])).await?.to())
    }

    pub async fn head(&self) -> Result<Header, EvmError> {
        let head = self.tagged("latest").await?;
        head.ok_or_else(|| self.unavailable("it has no blocks"))
    }

    /// `None` where the provider does not know the tag.
    pub async fn finalized(&self) -> Result<Option<Header>, EvmError> {
        Ok(unless_refused(self.tagged("finalized").await)?.flatten())
    }

    pub async fn header(&self, height: u64) -> Result<Option<Header>, EvmError> {
        self.tagged(&format!("{height:#x}")).await
    }

    async fn tagged(&self, tag: &str) -> Result<Option<Header>, EvmError> {
        self.call("eth_getBlockByNumber", json!([tag, false])).await
    }

    pub(super) async fn whole_block(&self, height: u64) -> Result<Option<WholeBlock>, EvmError> {
        self.call(
            "eth_getBlockByNumber",
            json!([format!("{height:#x}"), true]),
        )
        .await
    }

    pub(super) async fn logs_between(
        &self,
        filter: &Filter,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Hit>, EvmError> {
        let [from, to] = [heights.start(), heights.end()].map(|it| format!("{it:#x}"));
        self.logs(filter, json!({ "fromBlock": from, "toBlock": to }))
            .await
    }

    pub(super) async fn logs_in(&self, filter: &Filter, block: B256) -> Result<Vec<Hit>, EvmError> {
        self.logs(filter, json!({ "blockHash": block })).await
    }

    async fn logs(&self, filter: &Filter, mut terms: Value) -> Result<Vec<Hit>, EvmError> {
        let topics = filter
            .topics
            .iter()
            .map(|it| (!it.is_empty()).then_some(it));
        terms["topics"] = json!(Vec::from_iter(topics));
        if !filter.addresses.is_empty() {
            terms["address"] = filter.addresses.iter().map(hex).collect();
        }
        self.call("eth_getLogs", json!([terms])).await
    }

    pub(super) async fn receipt(&self, hash: B256) -> Result<Option<Receipt>, EvmError> {
        self.call("eth_getTransactionReceipt", json!([hash])).await
    }

    pub(super) async fn transaction(&self, hash: B256) -> Result<Option<Call>, EvmError> {
        self.call("eth_getTransactionByHash", json!([hash])).await
    }

    /// Empty where the provider has no traces.
    pub(super) async fn inner_calls(&self, hash: B256) -> Result<Vec<Call>, EvmError> {
        let traced = self.call(
            "debug_traceTransaction",
            json!([hash, { "tracer": "callTracer" }]),
        );
        Ok(unless_refused(traced.await)?
            .map(Frame::inner_calls)
            .unwrap_or_default())
    }

    /// `None` if the call reverts, or there is no such contract.
    pub async fn view<C: SolCall>(
        &self,
        contract: Address,
        call: C,
    ) -> Result<Option<C::Return>, EvmError> {
        let terms = json!([{ "to": hex(contract), "data": hex(call.abi_encode()) }, "latest"]);
        let answer = unless_refused(
            self.call::<alloy_primitives::Bytes>("eth_call", terms)
                .await,
        )?;
        Ok(answer.and_then(|bytes| C::abi_decode_returns_validate(&bytes).ok()))
    }

    pub(super) fn unavailable(&self, reason: impl fmt::Display) -> EvmError {
        EvmError::Unavailable(format!("{self}: {reason}"))
    }

    async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, EvmError> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        // Held through a pause, so that the other calls wait too.
        let _permit = self.calls.acquire().await;
        let mut backoff = Backoff::up_to(LONGEST_RPC_PAUSE);
        let refused = |reason: String| EvmError::Refused(format!("{self}: {method}: {reason}"));
        for _ in 0..RPC_PAUSES {
            let (status, asked_pause, body) = self.post(request.to_string()).await?;
            let reply = serde_json::from_slice::<Reply>(&body).ok();
            let complaint = reply.as_ref().and_then(|it| it.error.as_ref());
            if status == StatusCode::TOO_MANY_REQUESTS
                || complaint.is_some_and(Complaint::is_about_rate)
            {
                tokio::time::sleep(backoff.next_delay().max(asked_pause)).await;
                continue;
            }
            return match (complaint, &reply) {
                (Some(it), _) => Err(refused(format!(
                    "error {}: {:?}",
                    it.code,
                    self.redact(&it.message)
                ))),
                (None, Some(reply)) if status.is_success() => {
                    let result = reply.result.map_or("null", RawValue::get);
                    serde_json::from_str(result)
                        .map_err(|_| refused("the reply has another shape".into()))
                }
                _ if status.is_client_error() => {
                    Err(refused(format!("HTTP {status}; check rpc_url")))
                }
                _ => Err(self.unavailable(format_args!(
                    "HTTP {status} without JSON-RPC; check rpc_url"
                ))),
            };
        }
        Err(self.unavailable("it keeps saying that there are too many requests"))
    }

    async fn post(&self, request: String) -> Result<(StatusCode, Duration, Vec<u8>), EvmError> {
        let failed = |error: reqwest::Error| match error.is_timeout() && !error.is_connect() {
            // A provider that is asked too much may just go silent.
            true => EvmError::Refused(format!("{self}: no answer in {RPC_TIMEOUT:?}")),
            false => {
                let cause = anyhow::Error::from(error.without_url());
                self.unavailable(format_args!(
                    "no answer ({}); check rpc_url",
                    cause.root_cause()
                ))
            }
        };
        let client = crate::tls::http().map_err(|error| self.unavailable(error))?;
        let request = client
            .post(self.url.clone())
            .body(request)
            .timeout(RPC_TIMEOUT);
        let mut response = request
            .header(CONTENT_TYPE, "application/json")
            .send()
            .await
            .map_err(failed)?;
        let seconds = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|it| it.to_str().ok()?.parse().ok());
        let pause = Duration::from_secs(seconds.unwrap_or(0)).min(LONGEST_RPC_PAUSE);
        let mut body = Vec::new();
        while let Some(piece) = response.chunk().await.map_err(failed)? {
            body.extend(piece);
            if body.len() > RPC_REPLY_BYTES {
                return Err(EvmError::Refused(format!(
                    "{self}: a reply is over {} MiB",
                    RPC_REPLY_BYTES >> 20
                )));
            }
        }
        Ok((response.status(), pause, body))
    }

    /// A provider may quote the key that it does not like.
    fn redact(&self, message: &str) -> String {
        let url = &self.url;
        let rest = url
            .path()
            .split('/')
            .chain(url.query().unwrap_or_default().split(['&', '=']));
        let secrets = rest.filter(|it| it.len() > 5).chain(url.password());
        let redacted = secrets.fold(message.to_owned(), |text, secret| {
            text.replace(secret, "...")
        });
        redacted.chars().take(200).collect()
    }
}

impl Complaint {
    /// Providers use one code for this and for too many results, so the wording decides.
    fn is_about_rate(&self) -> bool {
        let message = self.message.to_lowercase();
        let words = [
            "rate limit",
            "too many requests",
            "request rate",
            "per second",
        ];
        self.code == 429 || words.iter().any(|it| message.contains(it))
    }
}

pub(super) fn unless_refused<T>(outcome: Result<T, EvmError>) -> Result<Option<T>, EvmError> {
    match outcome {
        Err(EvmError::Refused(reason)) => {
            tracing::debug!(reason, "doing without");
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl fmt::Display for EvmNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EVM node at {}", self.url.origin().ascii_serialization())
    }
}
