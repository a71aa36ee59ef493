//! When a mirror has all the rows that a block may read.

use super::Oracle;
use super::due::{OUR_CALLS, OUR_MATCHES};
use crate::chain::Coin;
use crate::decoder::DecodedBlock;
use crate::limits::PAGE_ROWS;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};

/// How long after its time a hub may still make a price, or any other row.
const PRICE_GRACE_SECONDS: u64 = 600;
const GRACE_SECONDS: u64 = 120;

/// The highest values that the mirror holds. `None` where it holds no row.
pub struct Barriers {
    is_btc: bool,
    /// The times up to which the hub's watermark vouches for prices, and for the rest.
    prices_until: u64,
    rest_until: u64,
    round_height: Option<u64>,
    round_time: Option<u64>,
    oracle_time: Option<u64>,
    match_time: Option<u64>,
    call_time: Option<u64>,
    /// The lowest time of a match that lacks its validator set.
    unsigned_time: Option<u64>,
}

impl Oracle {
    pub async fn barriers(
        &mut self,
        watermark: u64,
        grace_seconds: Option<u64>,
    ) -> Result<Barriers, StoreError> {
        // A maximum over the newest rows can only be too low, and then the watermark decides.
        let newest = |table: &str, column: &str, condition: &str| {
            format!(
                "SELECT MAX({column}) FROM (SELECT * FROM {table} ORDER BY id DESC LIMIT {PAGE_ROWS}) t WHERE {condition}"
            )
        };
        let last = |table: &str, ours: &str| {
            format!(
                "SELECT effective_time FROM {table} WHERE {ours} ORDER BY effective_time DESC LIMIT 1"
            )
        };
        let unsigned = format!(
            "SELECT effective_time FROM cross_chain_matches t WHERE {OUR_MATCHES} AND effective_time >= ? AND NOT EXISTS \
             (SELECT 1 FROM capability_snapshots WHERE snapshot_block = t.snapshot_block AND capability = 'cross_chain') \
             ORDER BY effective_time LIMIT 1"
        );
        let (ours, pending) = (self.ours([]), self.ours([self.first_unreached().1]));
        let finalized = "status = 'finalized'";
        Ok(Barriers {
            is_btc: self.chain.coin == Coin::Btc,
            prices_until: watermark.saturating_sub(grace_seconds.unwrap_or(PRICE_GRACE_SECONDS)),
            rest_until: watermark.saturating_sub(grace_seconds.unwrap_or(GRACE_SECONDS)),
            round_height: self
                .number(newest("price_snapshots", "reference_block", finalized), &[])
                .await?,
            round_time: self
                .number(newest("price_snapshots", "block_timestamp", finalized), &[])
                .await?,
            oracle_time: self
                .number(newest("oracle_prices", "effective_at", "1 = 1"), &[])
                .await?,
            match_time: self
                .number(last("cross_chain_matches", OUR_MATCHES), &ours)
                .await?,
            call_time: self
                .number(last("cross_chain_calls", OUR_CALLS), &ours)
                .await?,
            unsigned_time: self.number(unsigned, &pending).await?,
        })
    }

    async fn number(
        &mut self,
        sql: String,
        parameters: &[Value],
    ) -> Result<Option<u64>, StoreError> {
        let rows = self.hub.connection().fetch(&sql, parameters).await?;
        Ok(rows.into_iter().flatten().next().and_then(u64::from_value))
    }
}

impl Barriers {
    /// What the block must wait for, if anything.
    pub fn closed_to(&self, block: &DecodedBlock) -> Option<&'static str> {
        let (height, time) = (Some(block.block.height), Some(block.time));
        let needs_prices = !block.transactions.is_empty() && block.time > self.prices_until;
        let is_recent = block.time > self.rest_until;
        let is_short = |highest: Option<u64>| highest.is_some() && highest < time;
        let barriers = [
            (
                needs_prices && self.is_btc && self.round_height < height,
                "prices by height",
            ),
            (needs_prices && self.round_time < time, "prices by time"),
            (needs_prices && is_short(self.oracle_time), "oracle prices"),
            (
                is_recent && is_short(self.match_time),
                "cross-chain matches",
            ),
            (is_recent && is_short(self.call_time), "cross-chain calls"),
            (
                self.unsigned_time.is_some() && self.unsigned_time <= time,
                "validator sets",
            ),
            (is_recent && self.is_btc, "reward attestations"),
        ];
        barriers
            .into_iter()
            .find_map(|(is_closed, input)| is_closed.then_some(input))
    }
}
