//! A round of prices, as validators sign it and a PRICE carries it.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Signature, SigningRules};
use crate::chain::{ChainId, Coin, Network};
use crate::ledger::rules::Rules;

/// The order of the fields is that of the signed JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Round {
    pub round: u64,
    pub timestamp: u64,
    pub btc_block_height: u64,
    pub pairs: Vec<PairPrice>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PairPrice {
    pub pair: String,
    pub price: String,
}

impl Round {
    /// The text that is signed.
    pub fn text(&self, rules: SigningRules) -> String {
        let mut sorted = self.clone();
        sorted.pairs.sort_by(|a, b| a.pair.cmp(&b.pair));
        let payload = serde_json::to_string(&sorted).expect("a round always serialises");
        rules.text("XORACLE", &self.btc_block_height.to_string(), 0, payload)
    }

    /// The PRICE action that publishes the round.
    pub fn action(&self, signatures: &[Signature]) -> String {
        let pairs = self.pairs.iter();
        let pairs = String::from_iter(pairs.map(|it| format!("|{}|{}", it.pair, it.price)));
        let sigs = signatures.iter();
        let sigs = String::from_iter(sigs.map(|it| format!("|{}|{}", it.pubkey, it.sig)));
        format!(
            "PRICE|0|{}|{}|{}|{}{pairs}|{}{sigs}",
            self.round,
            self.timestamp,
            self.btc_block_height,
            self.pairs.len(),
            signatures.len()
        )
    }
}

/// `BTC/USD`. `XCHAIN/USD` is too long for mainnet, and for a hub that knows no network.
pub fn is_pair(text: &str, network: Option<Network>, time: u64) -> bool {
    let is_wide = network.is_some_and(|network| {
        let rules = Rules::of(ChainId::new(Coin::Btc, network));
        rules.gates(0, time).wide_price_pairs
    });
    let is_name = |name: &str, lengths: RangeInclusive<usize>| {
        lengths.contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase())
    };
    text.split_once('/').is_some_and(|(asset, currency)| {
        is_name(asset, 3..=5 + usize::from(is_wide)) && is_name(currency, 3..=5)
    })
}

/// Digits, and perhaps a point and up to `max_places` more.
pub fn is_decimal(text: &str, max_places: usize) -> bool {
    let are_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    match text.split_once('.') {
        Some((whole, places)) => {
            are_digits(whole) && are_digits(places) && places.len() <= max_places
        }
        None => are_digits(text),
    }
}
