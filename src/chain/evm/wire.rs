//! The fields that we use of a node's replies.

use alloy_primitives::{Address, B256, Bytes, U64};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::bridge::transaction::{Call, Log};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    #[serde(rename = "number", deserialize_with = "quantity")]
    pub height: u64,
    pub hash: B256,
    pub parent_hash: B256,
    #[serde(rename = "timestamp", deserialize_with = "quantity")]
    pub time: u64,
}

#[derive(Deserialize)]
pub struct WholeBlock {
    #[serde(flatten)]
    pub header: Header,
    pub transactions: Vec<Listed>,
}

#[derive(Deserialize)]
pub struct Listed {
    pub hash: B256,
    #[serde(flatten)]
    pub call: Call,
}

/// Where a log is.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    #[serde(rename = "blockNumber", deserialize_with = "quantity")]
    pub height: u64,
    pub block_hash: B256,
    pub transaction_hash: B256,
    pub data: Bytes,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    #[serde(rename = "blockNumber", deserialize_with = "quantity")]
    pub height: u64,
    pub block_hash: B256,
    pub status: Option<U64>,
    pub logs: Vec<ReceiptLog>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReceiptLog {
    address: Address,
    topics: Vec<B256>,
    data: Bytes,
    #[serde(deserialize_with = "quantity")]
    log_index: u64,
}

/// What `callTracer` gives.
#[derive(Deserialize)]
pub struct Frame {
    r#type: String,
    #[serde(flatten)]
    call: Call,
    error: Option<IgnoredAny>,
    #[serde(default)]
    calls: Vec<Frame>,
}

impl From<ReceiptLog> for Log {
    fn from(
        ReceiptLog {
            address,
            topics,
            data,
            log_index,
        }: ReceiptLog,
    ) -> Self {
        let index = log_index as u32;
        Self {
            address,
            topics,
            data,
            index,
        }
    }
}

impl Frame {
    /// The calls below this one, less those that were reverted with all below them.
    pub fn inner_calls(self) -> Vec<Call> {
        let kept = self.calls.into_iter().filter(|frame| frame.error.is_none());
        let with_inner = |mut frame: Self| {
            let own = (frame.r#type == "CALL").then(|| std::mem::take(&mut frame.call));
            own.into_iter().chain(frame.inner_calls())
        };
        kept.flat_map(with_inner).collect()
    }
}

/// No height, time or index is near the limit, and sums of them must not overflow.
fn quantity<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    Ok(U64::deserialize(deserializer)?.to::<u64>().min(1 << 48))
}
