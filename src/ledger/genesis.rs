//! The names that mainnet starts with: those of Counterparty on BTC, and of Dogeparty on DOGE.

use foldhash::HashSet;

use super::checks::MAX_TICK_LENGTH;
use super::fees::GAS_TICK;
use super::hashes::sha256_hex;
use super::rules::Rules;
use super::state::OrderedMap;
use crate::chain::{ChainId, Coin};
use crate::decoder::DecodedTransaction;
use crate::protocol::js;

/// Owners by tick, in the order of the name file.
#[derive(Debug)]
pub struct Genesis(OrderedMap<String, String>);

impl Genesis {
    pub fn is_needed(chain: ChainId) -> bool {
        Rules::of(chain).genesis.is_some()
    }

    pub fn what_to_get(chain: ChainId) -> String {
        let sha256 = Rules::of(chain)
            .genesis
            .as_ref()
            .map_or("", |pin| &pin.sha256);
        format!(
            "the ledger of {chain} starts from a file of names. Get data/genesis/{}-ledger.csv from \
             github.com/XChain-Platform/xchain-indexer (its SHA-256 is {sha256}) and set \
             genesis_file to its path, or set ledger = false",
            chain.coin
        )
    }

    /// Takes the chain's name file, which must be the one whose hash the protocol pins.
    pub fn pinned(chain: ChainId, file: &[u8]) -> Result<Self, String> {
        let Some(pin) = &Rules::of(chain).genesis else {
            return Err(format!("{chain} has no genesis names"));
        };
        let sha256 = sha256_hex(file);
        if sha256 != pin.sha256 {
            return Err(format!(
                "its SHA-256 is {sha256}, so it is another file, or was changed (line ends count); {}",
                Self::what_to_get(chain)
            ));
        }
        Ok(Self::parse(&String::from_utf8_lossy(file)))
    }

    /// Reads `tick,owner_address` lines. Of two lines for one tick, the later names the owner.
    pub fn parse(file: &str) -> Self {
        let name = |line: &str| {
            let (tick, owner) = line
                .rsplit_once(',')
                .filter(|_| line != "tick,owner_address")?;
            let (tick, owner) = (js::trim(tick), js::trim(owner));
            let quoted = tick
                .strip_prefix('"')
                .and_then(|tick| tick.strip_suffix('"'));
            let tick = quoted.map_or(tick.into(), |tick| tick.replace("\"\"", "\""));
            let fits =
                (1..=MAX_TICK_LENGTH).contains(&js::utf16_len(&tick)) && !tick.contains(['|', ';']);
            (fits && !owner.is_empty()).then(|| (tick, owner.to_owned()))
        };
        Self(file.lines().filter_map(name).collect())
    }

    /// The gas address issues every name. It hands over those with children last, children first,
    /// since only a parent's owner can issue or change a child.
    pub(super) fn transactions(&self, rules: &Rules) -> impl Iterator<Item = DecodedTransaction> {
        let (coin, issuer) = (rules.chain.coin, rules.gas_address.as_str());
        let prefixes = self
            .0
            .keys()
            .flat_map(|tick| tick.match_indices('.').map(|(dot, _)| &tick[..dot]));
        let parents: HashSet<&str> = prefixes.collect();
        let transaction =
            move |label: &str, pass: &str, tick: &str, fields: String| DecodedTransaction {
                hash: format!(
                    "GENESIS-{coin}-{label}-{}",
                    &sha256_hex(format!("{coin}|{pass}|{tick}").as_bytes())[..48]
                ),
                source: issuer.into(),
                data: format!("ISSUE|0|{tick}{fields}"),
                ..DecodedTransaction::default()
            };
        let gas_terms = format!("|100000000||8|XChain gas token{}999999999", "|".repeat(15));
        let gas = (coin == Coin::Btc).then(|| transaction("GAS", "GAS", GAS_TICK, gas_terms));
        let transfer = |owner| format!("||||||{owner}");
        let mut handovers = Vec::new();
        let mut issues = Vec::with_capacity(self.0.len());
        for (tick, owner) in &self.0 {
            let (is_kept, is_parent) = (owner == issuer, parents.contains(tick.as_str()));
            let fields = if is_kept || is_parent {
                String::new()
            } else {
                transfer(owner)
            };
            issues.push(transaction("P1", "1", tick, fields));
            if is_parent && !is_kept {
                handovers.push(transaction("P2", "2", tick, transfer(owner)));
            }
        }
        gas.into_iter()
            .chain(issues)
            .chain(handovers.into_iter().rev())
    }
}
