//! Each chain's constants and activation gates, from `config/ledger.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use crate::chain::{ChainId, Coin, Network};
use crate::protocol::Amount;

/// Declares the gates that the rules read, each named as in the file but in lower case.
macro_rules! gates {
    ($($gate:ident),+ $(,)?) => {
        /// Which rule changes hold in one block.
        #[derive(Clone, Copy, Debug)]
        pub struct Gates {
            $(pub $gate: bool,)+
        }

        const GATE_NAMES: &[&str] = &[$(stringify!($gate)),+];

        impl Rules {
            pub fn gates(&self, height: u64, time: u64) -> Gates {
                let mut reached = self.gates.iter().map(|start| start.is_reached(height, time));
                Gates { $($gate: reached.next() == Some(true),)+ }
            }
        }
    };
}

gates! {
    archive_heads,
    archive_height,
    batch_cost_weighting,
    batch_issuance_limits,
    batch_subaction_normalization,
    binary_state_keys,
    coinpay_expire_token_amount,
    coinpay_native_reciprocity,
    commitment,
    contract_state_leaves,
    cross_settle_per_block_cap,
    delegate_revoke_no_reinsert,
    derived_rewards,
    dispense_while_cancelling,
    dispenser_caps,
    dispenser_close_per_unit,
    dispenser_freshness,
    dispenser_give_amount,
    dispenser_oracle_per_token_price,
    dispenser_ownership_cancel,
    equivocation_header,
    escrow_leaves,
    exact_amounts,
    fix_output_fanout,
    hashed_bets,
    hashed_supply,
    issuance_fee,
    issue_mint_supply_cumulative_cap,
    legacy_fee_numeric_dbhits,
    list_edits,
    lock_max_supply_exact,
    mint_self_minted_only,
    native_fee_price_time_gate,
    no_pushed_rewards,
    partial_unstake_collect,
    signed_payout_legs,
    signed_retractions,
    sleep_respects_lock_sleep,
    stake_cap,
    strict_references,
    uncapped_max_supply_zero,
    unstake_cooldown_completion_action,
    verify_before_counting,
    weighted_quorum,
    wide_price_pairs,
}

/// `config/ledger.toml` explains each field.
#[derive(Debug)]
pub struct Rules {
    pub chain: ChainId,
    pub gas_address: String,
    pub donation_address: String,
    pub reward_address: String,
    pub genesis: Option<GenesisPin>,
    names: HashMap<String, Start>,
    /// In the order of `GATE_NAMES`.
    gates: Vec<Start>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GenesisPin {
    pub height: u64,
    pub sha256: String,
}

#[derive(Clone, Copy, Debug)]
struct Start {
    height: u64,
    time: u64,
}

impl Start {
    fn is_reached(self, height: u64, time: u64) -> bool {
        height >= self.height && time >= self.time
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    activation: Vec<Activation>,
    chains: BTreeMap<Coin, BTreeMap<Network, Constants>>,
    minimum_stakes: BTreeMap<String, u64>,
    roles: BTreeMap<String, Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Activation {
    time: u64,
    height: u64,
    heights: BTreeMap<Coin, u64>,
    testnet_heights: BTreeMap<Coin, u64>,
    regtest_heights: BTreeMap<Coin, u64>,
    names: Vec<String>,
    rules: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Constants {
    gas_address: String,
    donation_address: String,
    reward_address: String,
    genesis: Option<GenesisPin>,
}

impl Activation {
    fn start(&self, ChainId { coin, network }: ChainId) -> Start {
        match network {
            Network::Mainnet => Start {
                height: *self.heights.get(&coin).unwrap_or(&self.height),
                time: self.time,
            },
            Network::Testnet => Start {
                height: *self.testnet_heights.get(&coin).unwrap_or(&0),
                time: 0,
            },
            Network::Regtest => Start {
                height: *self.regtest_heights.get(&coin).unwrap_or(&0),
                time: 0,
            },
        }
    }
}

static FILE: LazyLock<File> = LazyLock::new(|| {
    toml::from_str(include_str!("../../config/ledger.toml")).expect("ledger.toml is well formed")
});

static RULES: LazyLock<BTreeMap<ChainId, Rules>> = LazyLock::new(|| {
    let chains = Coin::ALL
        .into_iter()
        .flat_map(|coin| Network::ALL.map(|network| ChainId::new(coin, network)));
    chains
        .map(|chain| (chain, Rules::from_file(chain)))
        .collect()
});

static ROLES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let roles = FILE.roles.iter();
    roles
        .flat_map(|(role, addresses)| {
            addresses
                .iter()
                .map(|address| (address.as_str(), role.as_str()))
        })
        .collect()
});

pub(super) fn role_of(address: &str) -> Option<&'static str> {
    ROLES.get(address).copied()
}

/// The blocks, about an hour's worth, that pass before a change of stake takes effect.
pub fn stake_delay(coin: Coin) -> u64 {
    match coin {
        Coin::Btc => 6,
        Coin::Ltc => 24,
        Coin::Doge => 60,
    }
}

/// The blocks, about a week's worth, that pass before an ended stake is returned.
pub fn cooldown_blocks(coin: Coin) -> u64 {
    match coin {
        Coin::Btc => 1_000,
        Coin::Ltc => 4_032,
        Coin::Doge => 10_080,
    }
}

/// The smallest output that the protocol asks for.
pub(super) fn dust(coin: Coin) -> Amount {
    let satoshis: u64 = match coin {
        Coin::Btc => 546,
        Coin::Ltc => 5_460,
        Coin::Doge => 100_000,
    };
    Amount::from_units(satoshis)
}

/// The weight that a source needs for each capability.
pub fn minimum_stakes() -> &'static BTreeMap<String, u64> {
    &FILE.minimum_stakes
}

impl Rules {
    pub fn of(chain: ChainId) -> &'static Self {
        &RULES[&chain]
    }

    fn from_file(chain: ChainId) -> Self {
        let constants = &FILE.chains[&chain.coin][&chain.network];
        let gate = |gate: &&str| {
            let has_gate = |activation: &&Activation| {
                activation
                    .names
                    .iter()
                    .chain(&activation.rules)
                    .any(|name| name.eq_ignore_ascii_case(gate))
            };
            FILE.activation
                .iter()
                .find(has_gate)
                .expect("each gate has an activation")
                .start(chain)
        };
        let activations = FILE.activation.iter();
        Self {
            chain,
            gas_address: constants.gas_address.clone(),
            donation_address: constants.donation_address.clone(),
            reward_address: constants.reward_address.clone(),
            genesis: constants.genesis.clone(),
            names: activations
                .flat_map(|activation| {
                    activation
                        .names
                        .iter()
                        .map(move |name| (name.clone(), activation.start(chain)))
                })
                .collect(),
            gates: GATE_NAMES.iter().map(gate).collect(),
        }
    }

    /// For the gates that go by height alone, as all those of the hashes and the commitment do.
    pub fn gates_at(&self, height: u64) -> Gates {
        self.gates(height, 0)
    }

    /// Whether `height` is the first at which such a gate holds.
    pub fn begins_at(&self, height: u64, gate: fn(Gates) -> bool) -> bool {
        let holds = |height| gate(self.gates_at(height));
        holds(height) && !height.checked_sub(1).is_some_and(holds)
    }

    /// Whether the protocol's table has the name, as an action or as a rule change.
    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    pub(super) fn is_active(&self, name: &str, height: u64, time: u64) -> bool {
        self.names
            .get(name)
            .is_some_and(|start| start.is_reached(height, time))
    }
}
