//! Which bridges are deployed where, and which tokens are known: `config/bridges.toml`, with what
//! the operator adds.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::Address;
use serde::Deserialize;

use super::engines::declared::Declared;
use super::engines::{self, across, cctp, gaszip, layerzero, op, thorchain, wormhole};
use super::prices::PriceFeed;
use super::transaction::normal_address;
use super::vaults::Vault;
use crate::limits::bridge::NAME_CHARS;

const SHIPPED: &str = include_str!("../../config/bridges.toml");

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Catalog {
    pub memo_chains: BTreeMap<String, String>,
    pub chains: BTreeMap<String, Deployment>,
    #[serde(skip)]
    pub network: String,
    #[serde(skip)]
    pub vaults: Vec<Vault>,
    #[serde(skip)]
    pub declared: Vec<Declared>,
    /// The feeds that the node reads. A leg that waits for any other is one-sided.
    #[serde(skip)]
    pub followed: BTreeSet<String>,
}

/// What is on one chain.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Deployment {
    #[serde(skip)]
    pub name: String,
    pub ids: BTreeMap<Numbering, u64>,
    pub across: Option<across::Contracts>,
    #[serde(rename = "cctp-v1")]
    pub cctp_v1: Option<cctp::Contracts>,
    #[serde(rename = "cctp-v2")]
    pub cctp_v2: Option<cctp::Contracts>,
    pub wormhole: Option<wormhole::Contracts>,
    pub layerzero: Option<layerzero::Contracts>,
    pub gaszip: Option<gaszip::Accounts>,
    /// By the chain at the other end.
    pub op: BTreeMap<String, op::Contracts>,
    pub thorchain: thorchain::Routers,
    pub maya: thorchain::Routers,
    /// By asset.
    pub chainlink: BTreeMap<String, PriceFeed>,
    /// By address, or `native`.
    pub tokens: BTreeMap<String, Token>,
}

/// Each protocol numbers the chains in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Numbering {
    Evm,
    Cctp,
    Wormhole,
    Layerzero,
    Gaszip,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Token {
    pub symbol: String,
    pub decimals: u8,
    /// The asset whose USD price it has.
    pub price: Option<String>,
}

impl Catalog {
    pub fn shipped(network: &str) -> Self {
        Self::with(network, "").expect("the shipped deployments are well-formed")
    }

    /// The shipped deployments with a file of the same shape laid over them.
    pub fn with(network: &str, additions: &str) -> Result<Self, String> {
        let explain = |error: toml::de::Error| error.to_string().trim_end().to_owned();
        let mut table: toml::Table = SHIPPED.parse().map_err(explain)?;
        overlay(&mut table, additions.parse().map_err(explain)?);
        let mut catalog: Self = table.try_into().map_err(explain)?;
        catalog.network = network.to_owned();
        for (key, chain) in &mut catalog.chains {
            chain.name = name(key)?;
            let prices = chain.tokens.values().filter_map(|it| it.price.as_ref());
            for asset in prices.chain(chain.chainlink.keys()) {
                name(asset)?;
            }
            for token in chain.tokens.keys().filter(|it| *it != "native") {
                let fault = |_| format!("the token {token:?} on {key} is not an address");
                token.parse::<Address>().map_err(fault)?;
            }
        }
        Ok(catalog)
    }

    /// Adds the chain if it is new.
    pub fn chain_mut(&mut self, name: &str) -> &mut Deployment {
        let chain = self.chains.entry(name.to_owned()).or_default();
        chain.name = name.to_owned();
        chain
    }

    pub fn declare(&mut self, bridge: Declared) -> Result<(), String> {
        let is_there = self.declared.iter().any(|it| it.overlaps(&bridge));
        if is_there || engines::PROTOCOLS.contains(&bridge.protocol.as_str()) {
            return Err(format!("there is a bridge {:?} already", bridge.protocol));
        }
        self.chain_mut(&bridge.source_chain);
        self.chain_mut(&bridge.destination_chain);
        self.declared.push(bridge);
        Ok(())
    }

    pub fn numbered(&self, numbering: Numbering, number: u64) -> Option<&Deployment> {
        (self.chains.values()).find(|chain| chain.id(numbering) == Some(number))
    }

    /// A chain that is not in the catalog goes by its number, as `lz-eid:30102` does.
    pub fn name_of<N>(&self, numbering: Numbering, number: N) -> String
    where
        N: TryInto<u64> + std::fmt::Display + Copy,
    {
        let known = number.try_into().ok();
        if let Some(chain) = known.and_then(|number| self.numbered(numbering, number)) {
            return chain.name.clone();
        }
        let prefix = match numbering {
            Numbering::Evm => "chain-id",
            Numbering::Cctp => "cctp-domain",
            Numbering::Wormhole => "wormhole-chain",
            Numbering::Layerzero => "lz-eid",
            Numbering::Gaszip => "gaszip-id",
        };
        format!("{prefix}:{number}")
    }

    pub fn token(&self, chain: &str, token: &str) -> Option<Token> {
        wormhole::carried_token(self, token)
            .or_else(|| self.chains.get(chain)?.tokens.get(token).cloned())
    }
}

impl Deployment {
    pub fn id(&self, numbering: Numbering) -> Option<u64> {
        self.ids.get(&numbering).copied()
    }
}

/// The name of a chain, a network or a protocol, in lower case.
pub fn name(text: &str) -> Result<String, String> {
    let text = text.trim();
    let is_plain = |c: u8| c.is_ascii_alphanumeric() || b"-_.".contains(&c);
    match (1..=NAME_CHARS).contains(&text.len()) && text.bytes().all(is_plain) {
        true => Ok(text.to_ascii_lowercase()),
        false => Err(format!(
            "{:?} is not a name: use 1 to {NAME_CHARS} letters, digits, dots, dashes or underscores",
            String::from_iter(text.chars().take(NAME_CHARS + 1))
        )),
    }
}

/// Tables are merged, and any other value is replaced. Only assets and symbols have a case.
fn overlay(base: &mut toml::Table, additions: toml::Table) {
    for (key, value) in additions {
        let same = base.keys().find(|it| it.eq_ignore_ascii_case(&key));
        let key = same.cloned().unwrap_or_else(|| normal_address(&key));
        match value {
            toml::Value::Table(additions) => {
                let mut table = match base.remove(&key) {
                    Some(toml::Value::Table(table)) => table,
                    _ => toml::Table::new(),
                };
                overlay(&mut table, additions);
                base.insert(key, table.into());
            }
            toml::Value::String(text) => drop(base.insert(key, normal_address(&text).into())),
            value => drop(base.insert(key, value)),
        }
    }
}
