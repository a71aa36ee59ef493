//! What a client may ask about an address, and why it may be refused.

use bitcoin::ScriptBuf;
use bitcoin::bech32::primitives::decode::UncheckedHrpstring;
use bitcoin::bech32::{Bech32, Bech32m};
use serde_json::Value;

use super::{Position, ScriptId};
use crate::chain::{ChainParams, address};
use crate::limits::utxo::{ADDRESS_OUTPUTS, PAGE_OUTPUTS};
use crate::protocol::js;

/// How much of a bad value an error repeats.
const QUOTED_CHARS: usize = 120;

/// The first five messages are the protocol's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError {
    #[error("{0} has no matching Script")]
    NoScript(String),
    #[error("{0} has an invalid prefix")]
    OtherNetwork(String),
    #[error("limit must be a positive integer")]
    Limit,
    #[error("invalid pagination cursor {0} (expected \"<txHash8Hex>:<vout>\")")]
    Cursor(Value),
    #[error("address has more than {ADDRESS_OUTPUTS} outputs; page the result with ?limit=&after=")]
    TooLarge,
    #[error("the UTXO set is being rebuilt after a deep reorg")]
    Rebuilding,
    #[error("the UTXO set is unavailable")]
    Unavailable,
}

#[derive(Clone, Debug)]
pub struct Address {
    pub text: String,
    pub script: ScriptBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Page {
    pub limit: usize,
    pub after: Option<Position>,
}

impl Address {
    pub fn parse(params: &ChainParams, text: &str) -> Result<Self, QueryError> {
        match address::to_script(params, text) {
            Some(script) => Ok(Self {
                text: text.to_owned(),
                script,
            }),
            None if is_foreign_bech32(params, text) => Err(QueryError::OtherNetwork(cut(text))),
            None => Err(QueryError::NoScript(cut(text))),
        }
    }

    pub fn id(&self) -> ScriptId {
        ScriptId::of(self.script.as_bytes())
    }

    /// The protocol has no name for P2WSH.
    pub fn kind(&self) -> &'static str {
        match &self.script {
            script if script.is_p2pkh() => "p2pkh",
            script if script.is_p2sh() => "p2sh",
            script if script.is_p2wpkh() => "p2wpkh",
            script if script.is_p2tr() => "p2tr",
            _ => "unknown",
        }
    }
}

impl Page {
    /// `None` without a limit, and then the cursor is ignored. Empty text counts as absent.
    pub fn parse(limit: &Value, after: &Value) -> Result<Option<Self>, QueryError> {
        let is_absent = |value: &Value| value.is_null() || value == "";
        if is_absent(limit) {
            return Ok(None);
        }
        let number = limit.as_f64();
        let number = number.or_else(|| js::trim(limit.as_str()?).parse().ok());
        let number = number.filter(|number| *number >= 1.0 && number.fract() == 0.0);
        let limit = (number.ok_or(QueryError::Limit)? as usize).min(PAGE_OUTPUTS);
        let after = match after {
            _ if is_absent(after) => None,
            Value::String(text) => Some(Position::parse(text).ok_or_else(|| bad_cursor(text))?),
            other => return Err(bad_cursor(&other.to_string())),
        };
        Ok(Some(Self { limit, after }))
    }
}

fn is_foreign_bech32(params: &ChainParams, text: &str) -> bool {
    UncheckedHrpstring::new(text).is_ok_and(|parts| {
        (parts.has_valid_checksum::<Bech32>() || parts.has_valid_checksum::<Bech32m>())
            && params.bech32_prefix != Some(parts.hrp().to_lowercase())
    })
}

fn bad_cursor(text: &str) -> QueryError {
    QueryError::Cursor(cut(text).into())
}

fn cut(text: &str) -> String {
    text.chars().take(QUOTED_CHARS).collect()
}
