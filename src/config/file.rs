//! The file's shape, and errors that name a line and a key without ever quoting the line.

use std::net::IpAddr;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::bridges::{BridgesSection, EvmSection};
use super::hub::HubSection;
use super::sources::SourceList;
use crate::chain::{Coin, Network};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    pub data_dir: Option<PathBuf>,
    #[serde(default)]
    pub api: ApiSection,
    #[serde(default)]
    pub admin: AdminSection,
    pub storage: Option<StorageSection>,
    pub hub: Option<HubSection>,
    #[serde(default)]
    pub chain: Vec<Spanned<ChainSection>>,
    #[serde(default)]
    pub bridges: BridgesSection,
    #[serde(default)]
    pub evm: Vec<EvmSection>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a section")]
pub struct AdminSection {
    pub listen: Option<Spanned<String>>,
    #[serde(default)]
    pub hosts: Vec<Spanned<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a section")]
pub struct ApiSection {
    pub listen: Option<Spanned<String>>,
    pub key: Option<Spanned<Secret>>,
    pub key_env: Option<Spanned<String>>,
    pub proxies: Vec<IpAddr>,
    pub requests_per_minute: Option<NonZeroU32>,
    pub snapshots_per_hour: Option<NonZeroU32>,
    pub catch_ups_per_hour: Option<NonZeroU32>,
    pub transparency_per_minute: Option<NonZeroU32>,
    pub client_timeout_seconds: Option<NonZeroU32>,
    pub expected_validators: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a section")]
pub struct StorageSection {
    pub url: Option<Spanned<Secret>>,
    pub url_env: Option<Spanned<String>>,
    pub prefix: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [[chain]] section")]
pub struct ChainSection {
    pub coin: Spanned<Coin>,
    pub network: Network,
    pub rpc_url: Option<Spanned<Secret>>,
    pub rpc_user: Option<String>,
    pub rpc_password: Option<Spanned<Secret>>,
    pub rpc_password_env: Option<Spanned<String>>,
    pub rpc_cookie_file: Option<Spanned<PathBuf>>,
    pub ledger: Option<bool>,
    pub genesis_file: Option<Spanned<PathBuf>>,
    pub utxo_listen: Option<Spanned<String>>,
    pub follow: Option<SourceList>,
    pub witnesses: Option<SourceList>,
}

/// Text that an error must not repeat, even when it has the wrong type.
pub struct Secret(pub String);

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer);
        text.map(Self)
            .map_err(|_| serde::de::Error::custom("expected text in quotes"))
    }
}

impl File {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        toml::from_str(text).map_err(|error| Mistake {
            span: error.span(),
            reason: error.message().into(),
        })
    }
}

pub struct Mistake {
    span: Option<Range<usize>>,
    reason: String,
}

impl Mistake {
    pub fn at<T>(place: &Spanned<T>, reason: impl Into<String>) -> Self {
        Self {
            span: Some(place.span()),
            reason: reason.into(),
        }
    }

    pub fn in_file(reason: &str) -> Self {
        Self {
            span: None,
            reason: reason.into(),
        }
    }

    pub fn explain(&self, text: &str) -> String {
        let reason = self.reason.replace(
            "map, expected a sequence",
            "map, expected [[chain]], with double brackets",
        );
        let Some(before) = self.span.as_ref().and_then(|span| text.get(..span.start)) else {
            return reason;
        };
        let number = before.matches('\n').count() + 1;
        let line = text
            .lines()
            .nth(number - 1)
            .unwrap_or_default()
            .trim_start_matches(['\u{feff}', ' ', '\t']);
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_-.[]".contains(c);
        let key = line.split(|c| !is_name(c)).next().unwrap_or_default();
        // A word on its own could be a stray password.
        if key.starts_with('[') || (!key.is_empty() && line.trim_end() != key) {
            format!("line {number}, {key}: {reason}")
        } else {
            format!("line {number}: {reason}")
        }
    }
}
