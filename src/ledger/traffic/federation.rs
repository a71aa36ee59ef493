//! The three validators of a development network, whose keys are public, and what they sign.

use std::collections::BTreeMap;

use crate::chain::{Coin, Network};
use crate::ledger::hashes::sha256_hex;
use crate::ledger::hub::{
    Answer, Due, DueMatch, HubData, HubUnavailable, Leg, Match, NoHub, Price, Question,
};
use crate::protocol::signing::{
    PairPrice, Round, Signature, Signer, SigningRules, Validator, ValidatorSet,
};

/// They never change, so a fee is right whichever round it is judged by.
const PRICES: [(&str, &str); 4] = [
    ("BTC/USD", "50000"),
    ("DOGE/USD", "0.2"),
    ("LTC/USD", "80"),
    ("XCHAIN/USD", "0.5"),
];
const NETWORK: Network = Network::Regtest;

pub struct Federation {
    signers: [Signer; 3],
}

impl Default for Federation {
    fn default() -> Self {
        Self {
            signers: [1, 2, 3].map(|it| Signer::from_seed([it; 32])),
        }
    }
}

impl Federation {
    /// Enough for every capability.
    pub const STAKE: u64 = 5_000;

    pub fn keys(&self) -> [String; 3] {
        self.signers.each_ref().map(Signer::pubkey)
    }

    pub fn sign(&self, text: &str) -> Vec<Signature> {
        self.signers
            .iter()
            .map(|signer| signer.sign(text))
            .collect()
    }

    /// In dollars.
    pub fn price_of(coin: Coin) -> &'static str {
        price(&format!("{coin}/USD")).expect("each coin has a price")
    }

    /// A PRICE with all three signatures.
    pub fn round(&self, round: u64, timestamp: u64, btc_block_height: u64) -> String {
        let pairs = PRICES.map(|(pair, price)| PairPrice {
            pair: pair.into(),
            price: price.into(),
        });
        let round = Round {
            round,
            timestamp,
            btc_block_height,
            pairs: pairs.into(),
        };
        round.action(&self.sign(&round.text(SigningRules::at(NETWORK, btc_block_height))))
    }

    /// A signed match of two legs, in either order, with the set that the hub publishes for it.
    pub fn matched(
        &self,
        mut legs: [Leg; 2],
        snapshot_block: u64,
        effective_time: u64,
    ) -> DueMatch {
        legs.sort_by(|a, b| a.chain.cmp(&b.chain));
        let name = |leg: &Leg| format!("{}:{}:{}", leg.chain, leg.action_index, leg.filled_before);
        let [a, b] = legs;
        let identity = format!("{NETWORK}|{}|{}|{snapshot_block}", name(&a), name(&b));
        let mut row = Match {
            match_id: sha256_hex(identity.as_bytes()),
            snapshot_block,
            network: NETWORK.to_string(),
            a,
            b,
            effective_time,
            ..Match::default()
        };
        let signatures = self.sign(&row.signed_text(SigningRules::at(NETWORK, snapshot_block)));
        row.validator_signatures =
            serde_json::to_string(&signatures).expect("text always serialises");
        let mut keys = self.keys();
        keys.sort();
        let validator = |(number, pubkey)| Validator {
            pubkey,
            source: format!("validator{number}"),
            weight: Self::STAKE.to_string(),
        };
        let validators = ValidatorSet {
            validators: (1..).zip(keys).map(validator).collect(),
            is_truncated: false,
        };
        DueMatch { row, validators }
    }
}

fn price(pair: &str) -> Option<&'static str> {
    PRICES.iter().find(|it| it.0 == pair).map(|it| it.1)
}

/// The hub as the traffic takes it to be: the federation's prices are always current.
#[derive(Clone, Default)]
pub struct SampleHub {
    /// By the height at which they fall due.
    due: BTreeMap<u64, Vec<DueMatch>>,
    pub(super) waiting: Vec<DueMatch>,
}

impl SampleHub {
    pub(super) fn start_block(&mut self, height: u64, time: u64) {
        for due in self
            .waiting
            .extract_if(.., |it| it.row.effective_time <= time)
        {
            self.due.entry(height).or_default().push(due);
        }
    }

    /// Whether a match that may be unsettled has this leg.
    pub(super) fn names(&self, chain: &str, action: u64) -> bool {
        let last = self.due.values().next_back().into_iter().flatten();
        let mut legs = self
            .waiting
            .iter()
            .chain(last)
            .flat_map(|it| [&it.row.a, &it.row.b]);
        legs.any(|leg| leg.chain == chain && leg.action_index == action)
    }

    pub(super) fn rewind(&mut self, height: u64) {
        self.waiting
            .extend(self.due.split_off(&height).into_values().flatten());
    }
}

impl HubData for SampleHub {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        let (pair, block_timestamp) = match question {
            Question::Due { height, .. } => {
                let matches = self.due.get(height).cloned().unwrap_or_default();
                return Ok(Answer::Due(Due {
                    matches,
                    ..Due::default()
                }));
            }
            // Without a time, it is never stale.
            Question::PriceAtHeight { pair, .. } => (pair, 0),
            Question::PriceAtTime { pair, time } => (pair, *time),
            Question::Prices { pair, window } => (pair, window.to),
            _ => return NoHub.ask(question),
        };
        let row = |price: &str| Price {
            price: price.into(),
            round_number: 1,
            block_timestamp,
        };
        Ok(Answer::Prices(price(pair).map(row).into_iter().collect()))
    }
}
