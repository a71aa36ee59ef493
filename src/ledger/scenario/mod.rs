//! Scenarios: decoded transactions in, the ledger out. `docs/ledger.md` gives the format.

mod hub;
mod outcome;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use foldhash::HashSet;
pub use hub::HubRows;
pub use outcome::{Hashes, Outcome, Status};
use serde::Deserialize;

use super::hashes::sha256_hex;
use crate::chain::{BlockRef, ChainId, Coin, Network};
use crate::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use crate::protocol::Amount;
use crate::protocol::signing::is_hex;

/// What a coin block's header can hold.
const MAX_HEADER_NUMBER: u64 = u32::MAX as u64;

/// Other keys, such as `name` and `source`, are notes for the reader.
#[derive(Clone, Debug, Deserialize)]
pub struct Scenario {
    pub chain: Coin,
    pub network: Network,
    pub blocks: Vec<ScenarioBlock>,
    /// What the hub holds from the start.
    #[serde(default)]
    pub hub: HubRows,
    #[serde(default)]
    pub expect: Outcome,
}

#[derive(Clone, Debug, Deserialize)]
pub struct ScenarioBlock {
    pub height: u64,
    pub time: u64,
    #[serde(default)]
    pub transactions: Vec<ScenarioTransaction>,
    /// What reaches the hub once the blocks before this one have been decided.
    #[serde(default)]
    pub hub: HubRows,
    #[serde(flatten)]
    pub notes: Notes,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ScenarioTransaction {
    pub hash: Option<String>,
    pub source: String,
    pub data: String,
    /// With `amount`, short for one output.
    pub destination: Option<String>,
    pub amount: Option<String>,
    #[serde(default)]
    pub outputs: Vec<ScenarioOutput>,
    #[serde(flatten)]
    pub notes: Notes,
}

/// Other keys are for the reader. One that holds a list is a misspelling, which would lose its data.
#[derive(Clone, Debug, Default)]
pub struct Notes;

impl<'de> Deserialize<'de> for Notes {
    fn deserialize<D: serde::Deserializer<'de>>(others: D) -> Result<Self, D::Error> {
        let others = serde_json::Map::deserialize(others)?;
        match others.iter().find(|(_, value)| value.is_array()) {
            Some((key, _)) => Err(serde::de::Error::custom(format!("unknown list {key:?}"))),
            None => Ok(Self),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct ScenarioOutput {
    pub address: String,
    pub amount: String,
}

impl Scenario {
    pub fn chain_id(&self) -> ChainId {
        ChainId::new(self.chain, self.network)
    }

    /// In file order. A block that is not above the one before it replaces that height and all
    /// later ones.
    pub fn decoded_blocks(&self) -> Result<Vec<DecodedBlock>, String> {
        let mut decoded: Vec<DecodedBlock> = Vec::new();
        let (mut branch, mut hashes) = (Vec::<usize>::new(), HashSet::default());
        for (position, block) in self.blocks.iter().enumerate() {
            let fault = |problem: String| {
                format!("blocks[{position}], at height {}: {problem}", block.height)
            };
            if block.height.max(block.time) > MAX_HEADER_NUMBER {
                return Err(fault(format!(
                    "its height and time must be at most {MAX_HEADER_NUMBER}"
                )));
            }
            while let Some(replaced) =
                branch.pop_if(|&mut last| decoded[last].block.height >= block.height)
            {
                for transaction in &decoded[replaced].transactions {
                    hashes.remove(&transaction.hash);
                }
            }
            let parent = branch.last().map(|&last| decoded[last].block);
            if let Some(parent) = parent.filter(|parent| parent.height + 1 != block.height) {
                return Err(fault(format!(
                    "it follows height {}, and heights can have no gaps",
                    parent.height
                )));
            }
            let mut transactions = Vec::new();
            for (index, transaction) in block.transactions.iter().enumerate() {
                let in_transaction =
                    |problem: &str| fault(format!("transaction {index} {problem}"));
                let transaction = transaction
                    .decoded(&format!("{position}/{index}"))
                    .map_err(in_transaction)?;
                if !hashes.insert(transaction.hash.clone()) {
                    return Err(in_transaction("has the hash of an earlier one"));
                }
                transactions.push(transaction);
            }
            branch.push(position);
            decoded.push(DecodedBlock {
                block: BlockRef {
                    height: block.height,
                    hash: BlockHash::hash(&position.to_le_bytes()),
                },
                parent: parent.map_or(BlockHash::all_zeros(), |parent| parent.hash),
                time: block.time,
                transactions,
            });
        }
        Ok(decoded)
    }
}

impl ScenarioTransaction {
    fn decoded(&self, place: &str) -> Result<DecodedTransaction, &'static str> {
        let hash = self
            .hash
            .as_deref()
            .map_or_else(|| sha256_hex(place.as_bytes()), str::to_lowercase);
        if !is_hex(&hash, 64) {
            return Err("has a hash that is not 64 hexadecimal digits");
        }
        let short = self
            .destination
            .iter()
            .filter(|address| !address.is_empty() && self.outputs.is_empty());
        let short = short.map(|address| (address.as_str(), self.amount.as_deref().unwrap_or("0")));
        let long = self
            .outputs
            .iter()
            .map(|output| (output.address.as_str(), output.amount.as_str()));
        let output = |(vout, (address, amount)): (u64, (&str, &str))| {
            let is_coin = |value: &Amount| {
                *value >= Amount::zero()
                    && *value < u64::MAX.into()
                    && value.round(Amount::COIN_PLACES) == *value
            };
            let value = Amount::parse(amount)
                .filter(is_coin)
                .ok_or("pays an amount that is not one of coins, such as \"0.5\"")?;
            Ok(DecodedOutput {
                vout,
                address: address.into(),
                amount: value.to_fixed(Amount::COIN_PLACES),
            })
        };
        Ok(DecodedTransaction {
            hash,
            source: self.source.clone(),
            data: self.data.clone(),
            outputs: (0..)
                .zip(short.chain(long))
                .map(output)
                .collect::<Result<_, &str>>()?,
            ..DecodedTransaction::default()
        })
    }
}
