//! USD prices, and the Chainlink feeds that give some of them.

use alloy_primitives::{Address, I256, U256};
use alloy_sol_types::{SolEvent, sol};
use serde::Deserialize;

use super::transaction::{Log, hex};
use crate::protocol::Amount;

sol! {
    event AnswerUpdated(int256 indexed answer, uint256 indexed round, uint256 updatedAt);
    function aggregator() returns (address);
    function latestRoundData() returns (
        uint80 round, int256 answer, uint256 startedAt, uint256 updatedAt, uint80 answeredInRound
    );
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceFeed {
    pub proxy: Address,
    /// The longest that it goes without an answer.
    pub interval_seconds: u32,
    #[serde(default = "usual_decimals")]
    pub decimals: u8,
    /// Those that the proxy has pointed to. The present one is asked for.
    #[serde(default)]
    pub aggregators: Vec<Address>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    pub asset: String,
    pub usd: String,
    /// It is in force from this time until the next price, or until it is stale.
    pub time: u64,
    pub stale_at: u64,
    pub origin: String,
    /// Of the block whose reorg takes it back.
    pub height: u64,
}

/// No price is in force for longer, whatever its feed's interval.
pub const LONGEST_IN_FORCE_SECONDS: u64 = 3 * 86_400;

fn usual_decimals() -> u8 {
    8
}

impl PriceFeed {
    /// `None` for an answer that is not positive.
    pub fn price(&self, asset: &str, answer: I256, time: U256, height: u64) -> Option<Price> {
        let time = u64::from(u32::try_from(time).ok()?);
        let usd = scaled(&answer.to_string(), self.decimals).filter(Amount::is_positive)?;
        Some(Price {
            asset: asset.to_owned(),
            usd: usd.to_string(),
            time,
            stale_at: time + LONGEST_IN_FORCE_SECONDS.min(2 * u64::from(self.interval_seconds)),
            origin: format!("chainlink:{}", hex(self.proxy)),
            height,
        })
    }

    pub fn price_in(&self, asset: &str, log: &Log, height: u64) -> Option<Price> {
        if !self.aggregators.contains(&log.address) {
            return None;
        }
        let event = AnswerUpdated::decode_raw_log_validate(&log.topics, &log.data).ok()?;
        self.price(asset, event.answer, event.updatedAt, height)
    }
}

/// Moves the point, and loses no digit.
pub fn scaled(raw: &str, decimals: u8) -> Option<Amount> {
    Amount::parse(&format!("{raw}e-{decimals}"))
}

/// The price in force at `time`, among one asset's in order of time.
pub fn in_force(prices: &[Price], time: u64) -> Option<&Price> {
    let last = prices[..prices.partition_point(|price| price.time <= time)].last()?;
    (time < last.stale_at).then_some(last)
}
