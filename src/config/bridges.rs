//! The `[bridges]` and `[[evm]]` sections.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use toml::Spanned;
use url::Url;

use super::file::{Mistake, Secret};
use super::{Environment, secret};
use crate::actors::{BridgePlan, ChainPlan, EvmPlan};
use crate::bridge::Catalog;
use crate::bridge::catalog::{Numbering, name};
use crate::bridge::engines::declared::Declared;
use crate::bridge::vaults::Vault;
use crate::chain::evm::EvmNode;
use crate::chain::{ChainParams, Coin, Network, address};
use crate::files::read_text;
use crate::limits::CONFIG_BYTES;
use crate::limits::bridge::VAULTS_FILE_BYTES;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a section")]
pub struct BridgesSection {
    enabled: Option<Spanned<bool>>,
    deployments_file: Option<Spanned<PathBuf>>,
    vaults_file: Option<Spanned<PathBuf>>,
    bridge_files: Vec<Spanned<PathBuf>>,
    start_heights: BTreeMap<String, Spanned<u32>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an [[evm]] section")]
pub struct EvmSection {
    chain: Spanned<String>,
    network: Option<Network>,
    chain_id: Option<u64>,
    rpc_url: Option<Spanned<Secret>>,
    rpc_url_env: Option<Spanned<String>>,
    start_height: Option<u32>,
    whole_blocks: Option<bool>,
    traces: Option<bool>,
    confirmations: Option<u32>,
    poll_interval_ms: Option<NonZeroU32>,
}

impl Catalog {
    pub fn load(network: &str, deployments: Option<&Path>) -> anyhow::Result<Self> {
        match deployments {
            Some(file) => parsed(file, CONFIG_BYTES, |text| Self::with(network, text)),
            None => Ok(Self::shipped(network)),
        }
    }

    pub fn load_bridge(&mut self, file: &Path) -> anyhow::Result<()> {
        parsed(file, CONFIG_BYTES, |text| {
            self.declare(Declared::parse(text)?)
        })
    }

    pub fn load_vaults(&mut self, file: &Path) -> anyhow::Result<()> {
        for mut vault in parsed(file, VAULTS_FILE_BYTES, Vault::parse_all)? {
            // THORChain's own lists name a chain as its memos do.
            vault.chain = self
                .memo_chains
                .get(&vault.chain)
                .cloned()
                .unwrap_or(vault.chain);
            self.vaults.push(vault);
        }
        Ok(())
    }
}

fn parsed<T>(
    file: &Path,
    limit_bytes: u64,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> anyhow::Result<T> {
    let outcome = parse(&read_text(file, limit_bytes)?).map_err(|reason| anyhow!(reason));
    outcome.with_context(|| file.display().to_string())
}

/// `None` where there is nothing to correlate: no ledger is validated, and no bridge is asked for.
pub fn plan(
    section: &BridgesSection,
    evm: &[EvmSection],
    chains: &[ChainPlan],
    directory: &Path,
    environment: Environment,
) -> Result<Option<BridgePlan>, Mistake> {
    if let Some(switch) = section.enabled.as_ref().filter(|it| !it.get_ref()) {
        return match evm.is_empty() {
            true => Ok(None),
            false => Err(Mistake::at(
                switch,
                "[[evm]] chains are read for their bridges only",
            )),
        };
    }
    let read = || chains.iter().filter(|chain| chain.coin_node.is_some());
    let network = (read()
        .find(|chain| chain.ledger)
        .map(|chain| chain.id.network))
    .or(evm.first().map(EvmSection::network))
    .or(section
        .vaults_file
        .as_ref()
        .and(read().next())
        .map(|chain| chain.id.network));
    let Some(network) = network else {
        return Ok(None);
    };
    let mut plan = BridgePlan {
        catalog: section.catalog(network, directory)?,
        evm: Vec::new(),
        start_heights: BTreeMap::new(),
    };
    for section in evm {
        let chain = section.plan(network, &mut plan.catalog, environment)?;
        if plan.evm.iter().any(|other| other.chain == chain.chain) {
            return Err(Mistake::at(
                &section.chain,
                format!("{} is configured twice", chain.chain),
            ));
        }
        plan.evm.push(chain);
    }
    for (key, height) in &section.start_heights {
        let coin =
            coin_named(key).ok_or_else(|| Mistake::at(height, "expected BTC, LTC or DOGE"))?;
        plan.start_heights
            .insert(coin.name().into(), (*height.get_ref()).into());
    }
    for chain in read().filter(|chain| chain.id.network == network) {
        let is_foreign = |vault: &&Vault| {
            vault.chain == chain.id.coin.name()
                && address::to_exact_script(ChainParams::of(chain.id), &vault.address).is_none()
        };
        if let Some((file, vault)) = section
            .vaults_file
            .as_ref()
            .zip(plan.catalog.vaults.iter().find(is_foreign))
        {
            return Err(Mistake::at(
                file,
                format!("{} is not an address of {}", vault.address, chain.id),
            ));
        }
    }
    Ok(Some(plan))
}

fn coin_named(text: &str) -> Option<Coin> {
    let by_name = Coin::ALL
        .into_iter()
        .find(|coin| text.eq_ignore_ascii_case(coin.name()));
    by_name.or(text.parse().ok())
}

impl BridgesSection {
    fn catalog(&self, network: Network, directory: &Path) -> Result<Catalog, Mistake> {
        let path = |file: &Spanned<PathBuf>| directory.join(file.get_ref());
        let blame = |file, error: anyhow::Error| Mistake::at(file, format!("{error:#}"));
        let mut catalog = match &self.deployments_file {
            Some(file) => {
                Catalog::load(network.name(), Some(&path(file))).map_err(|it| blame(file, it))?
            }
            None => Catalog::shipped(network.name()),
        };
        for file in &self.bridge_files {
            catalog
                .load_bridge(&path(file))
                .map_err(|it| blame(file, it))?;
        }
        if let Some(file) = &self.vaults_file {
            catalog
                .load_vaults(&path(file))
                .map_err(|it| blame(file, it))?;
        }
        Ok(catalog)
    }
}

impl EvmSection {
    fn network(&self) -> Network {
        self.network.unwrap_or(Network::Mainnet)
    }

    fn plan(
        &self,
        network: Network,
        catalog: &mut Catalog,
        environment: Environment,
    ) -> Result<EvmPlan, Mistake> {
        let mistake = |reason: String| Mistake::at(&self.chain, reason);
        let chain = name(self.chain.get_ref()).map_err(mistake)?;
        if self.network() != network {
            return Err(mistake(format!(
                "it is on {}, and a node follows bridges on one network, here {network}; set network",
                self.network()
            )));
        }
        let is_evm = |name: &&str| coin_named(name).is_none();
        let known = Vec::from_iter(catalog.chains.keys().map(String::as_str).filter(is_evm));
        if !known.contains(&chain.as_str()) {
            return Err(mistake(format!(
                "expected one of {}, or a chain from bridges.deployments_file",
                known.join(", ")
            )));
        }
        catalog
            .chain_mut(&chain)
            .ids
            .extend(self.chain_id.map(|id| (Numbering::Evm, id)));
        let address = secret(&self.rpc_url, &self.rpc_url_env, environment)?;
        let address = address.ok_or_else(|| mistake("set rpc_url or rpc_url_env".into()))?;
        let url = Url::parse(address.get_ref())
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = url.ok_or_else(|| Mistake::at(&address, "expected an http or https address"))?;
        let usual = EvmPlan::new(&chain, EvmNode::new(url));
        Ok(EvmPlan {
            start_height: self.start_height.map(u64::from),
            whole_blocks: self.whole_blocks.unwrap_or(usual.whole_blocks),
            traces: self.traces.unwrap_or(usual.traces),
            confirmations: self.confirmations.map_or(usual.confirmations, u64::from),
            poll_interval: (self.poll_interval_ms).map_or(usual.poll_interval, |it| {
                Duration::from_millis(it.get().into())
            }),
            ..usual
        })
    }
}
