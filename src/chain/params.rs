//! The protocol's constants for each chain, from `config/coins.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use bitcoin::BlockHash;
use serde::Deserialize;

use super::{ChainId, Coin, Network, address};

/// `config/coins.toml` explains each field.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChainParams {
    #[serde(skip, default = "named_by_its_table")]
    pub chain: ChainId,
    pub genesis: BlockHash,
    pub first_block: u64,
    pub p2pkh_prefix: u8,
    pub p2sh_prefix: u8,
    pub bech32_prefix: Option<String>,
    pub fee_address: String,
    /// The output script that pays `fee_address`.
    #[serde(skip)]
    pub fee_script: Vec<u8>,
    #[serde(default)]
    pub envelope_height: Gate,
    #[serde(skip)]
    pub decoder_gates: DecoderGates,
}

/// Changes to the decoder's rules, by block time.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DecoderGates {
    pub oracle_outputs: Gate,
    pub oracle_set: Gate,
    pub batch_commands: Gate,
    pub late_expiry: Gate,
}

/// The height or time from which a rule holds, if it ever does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Gate(pub Option<u64>);

impl Gate {
    pub fn is_active(self, at: u64) -> bool {
        self.0.is_some_and(|start| at >= start)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct CoinsFile {
    chains: BTreeMap<Coin, BTreeMap<Network, ChainParams>>,
    decoder_gates: BTreeMap<Network, DecoderGates>,
}

fn named_by_its_table() -> ChainId {
    ChainId::new(Coin::Btc, Network::Regtest)
}

static COINS: LazyLock<CoinsFile> = LazyLock::new(|| {
    let mut file: CoinsFile =
        toml::from_str(include_str!("../../config/coins.toml")).expect("coins.toml is well formed");
    for (&coin, networks) in &mut file.chains {
        for (&network, params) in networks {
            params.chain = ChainId::new(coin, network);
            params.decoder_gates = file.decoder_gates[&network];
            params.fee_script = address::to_exact_script(params, &params.fee_address)
                .expect("each fee address belongs to its chain");
        }
    }
    file
});

impl ChainParams {
    pub fn of(chain: ChainId) -> &'static Self {
        &COINS.chains[&chain.coin][&chain.network]
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        COINS.chains.values().flat_map(BTreeMap::values)
    }
}

#[cfg(test)]
#[path = "params_tests.rs"]
mod tests;
