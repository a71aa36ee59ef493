//! The accounts that THORChain and Maya hold on other chains.

use serde::Deserialize;

use super::catalog::name;
use super::engines::thorchain::{MAYA, THORCHAIN};
use super::recording::{explain, numbered_lines};
use super::transaction::normal_address;
use crate::limits::bridge::ADDRESS_CHARS;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(expecting = "a protocol, a chain and an address")]
pub struct Vault {
    pub protocol: String,
    pub chain: String,
    pub address: String,
    /// Of the migration that made it known; 0 if it is configured.
    #[serde(skip)]
    pub height: u64,
}

impl Vault {
    /// One JSON object on each line.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        let parse = |(number, line)| Self::parse(line).map_err(|it| format!("line {number}: {it}"));
        numbered_lines(text).map(parse).collect()
    }

    fn parse(line: &str) -> Result<Self, String> {
        let written: Self = serde_json::from_str(line).map_err(explain)?;
        let vault = Self {
            protocol: name(&written.protocol)?,
            chain: name(&written.chain)?,
            address: normal_address(written.address.trim()),
            height: 0,
        };
        if ![THORCHAIN, MAYA].contains(&vault.protocol.as_str()) {
            return Err(format!("the protocol must be {THORCHAIN} or {MAYA}"));
        }
        let is_address = match vault.address.starts_with("0x") {
            true => vault.address.parse::<alloy_primitives::Address>().is_ok(),
            false => is_address(&vault.address),
        };
        is_address
            .then_some(vault)
            .ok_or("that is not an address".into())
    }
}

/// Whether the text could be an address on some chain, or a registered name.
pub fn is_address(text: &str) -> bool {
    let is_plain = |c: u8| c.is_ascii_alphanumeric() || b"-_+".contains(&c);
    (1..=ADDRESS_CHARS).contains(&text.len()) && text.bytes().all(is_plain)
}
