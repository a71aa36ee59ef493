//! What engines read: a transaction of either kind of chain, in the shape in which it is recorded.

use alloy_primitives::{Address, B256, Bytes, U256};
use serde::{Deserialize, Serialize, Serializer};

/// The token that stands for a chain's own coin.
pub const NATIVE: &str = "native";

/// Only those that succeeded.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Transaction {
    pub chain: String,
    pub network: String,
    pub height: u64,
    pub block_hash: Option<String>,
    pub time: u64,
    /// In lower case, with `0x` on EVM chains only.
    pub hash: String,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Body {
    Evm(Evm),
    Coin(Coin),
    /// An XChain action that has no transaction.
    Settlement(super::engines::xchain::Settlement),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Evm {
    #[serde(flatten)]
    pub call: Call,
    /// In order.
    pub logs: Vec<Log>,
    /// The inner calls that were not reverted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub traces: Vec<Call>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub from: Address,
    /// `None` creates a contract.
    pub to: Option<Address>,
    #[serde(default, serialize_with = "decimal")]
    pub value: U256,
    #[serde(default)]
    pub input: Bytes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Log {
    pub address: Address,
    pub topics: Vec<B256>,
    pub data: Bytes,
    /// Within the block.
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coin {
    /// Engines read only the first.
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub address: Option<String>,
    pub value: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Output {
    pub address: Option<String>,
    pub value: u64,
    #[serde(default, serialize_with = "bare_hex")]
    pub script: Bytes,
}

impl Evm {
    /// The transaction's own call, then the inner ones.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        std::iter::once(&self.call).chain(&self.traces)
    }
}

fn decimal<S: Serializer>(value: &U256, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

fn bare_hex<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&alloy_primitives::hex::encode(bytes))
}

pub fn hex(bytes: impl AsRef<[u8]>) -> String {
    alloy_primitives::hex::encode_prefixed(bytes)
}

/// A 32-byte address that starts with 12 zero bytes is an EVM address. Any other is kept whole.
pub fn wide_address(word: B256) -> String {
    hex(word.strip_prefix(&[0; 12]).unwrap_or(word.as_slice()))
}

/// One spelling for each address: hex and Bech32 have no case, and Base58 has.
pub fn normal_address(address: &str) -> String {
    const CASELESS: [&str; 7] = ["0x", "bc1", "tb1", "bcrt1", "ltc1", "tltc1", "rltc1"];
    let lower = address.to_ascii_lowercase();
    // A Base58 address may start with "LTC1" too, but does not stay in upper case.
    let is_base58 = !lower.starts_with("0x")
        && address.contains(|c: char| c.is_ascii_lowercase())
        && address.contains(|c: char| c.is_ascii_uppercase());
    match !is_base58 && CASELESS.iter().any(|prefix| lower.starts_with(prefix)) {
        true => lower,
        false => address.to_owned(),
    }
}

/// A transaction's hash in lower case and without `0x`, if it is one.
pub fn bare_hash(hash: &str) -> Option<String> {
    let hash: B256 = hash.to_ascii_lowercase().parse().ok()?;
    Some(alloy_primitives::hex::encode(hash))
}
