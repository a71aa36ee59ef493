//! `pushpriceround` and `pushoracleprice`. The order of the checks decides which reason is given.

use serde_json::{Value as Json, json};

use super::params::{self, is_truthy, leading_number, text, whole_number};
use super::retractions::check_fence;
use super::{Outcome, Role, error, refused};
use crate::chain::Coin;
use crate::hub::wire::inserted_frame;
use crate::protocol::Amount;
use crate::protocol::js::{self, Number};
use crate::protocol::signing::{
    Needed, PairPrice, Round, Signature, SigningRules, ValidatorSet, is_decimal, is_pair,
};
use crate::storage::hub::{HubWriter, Mirrored};
use crate::storage::registry::{Cell, Row, Value};
use crate::sync::replica::read_stakes;

/// How long a feed's price is known before it counts.
pub const LOCK_SECONDS: u64 = 86_400;
/// A round's signers are those who held their stake this far below its block.
const BURIED_BLOCKS: u64 = 6;
const PRICE_CEILING: i64 = 10_000_000_000;
const FIATS: [&str; 12] = [
    "USD", "CAD", "AUD", "MXN", "GBP", "JPY", "CNY", "CHF", "BRL", "INR", "EUR", "KRW",
];

impl Role {
    pub(super) async fn push_round(&mut self, writer: &mut HubWriter, params: &Json) -> Outcome {
        let coin = params::coin(params, "source_chain")?;
        let (round, block_index) = self.read_round(params)?;
        let signatures = read_signatures(&params["sigs"]).ok_or_else(|| refused("invalid sigs"))?;
        let (table, number) = (Mirrored::Rounds, [round.round.into_value()]);
        let condition = "round_number = ? AND status <> 'skipped' LIMIT 1";
        if !writer.select(table, condition, &number).await?.is_empty() {
            return Err(refused("duplicate"));
        }
        let rules = SigningRules::at(self.network, round.btc_block_height);
        let set = self.signers(writer, block_index, rules).await?;
        let tally = rules.tally_round(&round, &signatures, &set);
        let count = tally.verified.len();
        if !tally.is_met {
            return Err(refused(match tally.needed {
                Needed::Stake => format!("insufficient signer stake ({count} verified signers)"),
                Needed::Keys(quorum) => format!("insufficient quorum ({count}/{quorum})"),
            }));
        }
        let action_index = Some(&params["action_index"]).filter(|it| is_truthy(it));
        let (action_index, generation) =
            (action_index.and_then(leading_number), generation(params));
        if let Some(action_index) = action_index {
            check_fence(writer, coin, action_index, generation).await?;
        }
        let proof = serde_json::to_string(&tally.verified).expect("text always serialises");
        let row = |PairPrice { pair, price }| {
            table.row([
                ("round_number", round.round.into_value()),
                ("coin_pair", Value::Text(pair)),
                ("price", Value::Text(price)),
                ("reference_block", block_index.into_value()),
                ("reference_chain", name(coin)),
                ("block_timestamp", round.timestamp.into_value()),
                ("validator_count", (count as u64).into_value()),
                ("consensus_proof", Value::Text(proof.clone())),
                ("source_chain", name(coin)),
                ("source_action_index", action_index.into_value()),
                ("push_generation", generation.into_value()),
            ])
        };
        self.accept(writer, table, round.pairs.into_iter().map(row).collect())
            .await
    }

    pub(super) async fn push_oracle_price(
        &mut self,
        writer: &mut HubWriter,
        params: &Json,
    ) -> Outcome {
        let coin = params::coin(params, "source_chain")?;
        check_feed(params)?;
        let number = |name: &str, least| {
            let number = whole_number(&params[name]).filter(|it| *it >= least);
            number.ok_or_else(|| refused(format!("invalid {name}")))
        };
        let (action_index, time) = (number("action_index", 0)?, number("block_time", 1)?);
        let generation = generation(params);
        check_fence(writer, coin, action_index, generation).await?;

        let (table, key) = (
            Mirrored::OraclePrices,
            [action_index.into_value(), name(coin)],
        );
        let held = writer
            .select(table, "action_index = ? AND source_chain = ?", &key)
            .await?;
        let held = held.first().map(|row| table.record(row));
        if let Some(held) = held.filter(|it| it.number("push_generation") >= generation) {
            let address = text(&params["source_address"]);
            return match held.text("source_address").eq_ignore_ascii_case(&address) {
                true => Err(refused("duplicate")),
                // The protocol accepts another address's price, and keeps the one it has.
                false => Ok(json!({ "accepted": true })),
            };
        }
        let given = |name| {
            (
                name,
                is_truthy(&params[name])
                    .then(|| text(&params[name]))
                    .into_value(),
            )
        };
        let row = table.row([
            given("source_address"),
            given("coin"),
            given("tick"),
            given("fiat"),
            given("value"),
            given("fee"),
            given("memo"),
            ("source_chain", name(coin)),
            ("block_time", time.into_value()),
            ("effective_at", (time + LOCK_SECONDS).into_value()),
            ("action_index", action_index.into_value()),
            ("push_generation", generation.into_value()),
        ]);
        self.accept(writer, table, vec![row]).await
    }

    /// With the height of the block that carried it.
    fn read_round(&self, params: &Json) -> Outcome<(Round, u64)> {
        params::required(params, "round")?;
        let pairs = params["pairs"]
            .as_array()
            .ok_or_else(|| error("pairs must be an array"))?;
        if pairs.is_empty() {
            return Err(refused("invalid roundData"));
        }
        let number = |name: &str| {
            leading_number(&params[name]).ok_or_else(|| refused(format!("invalid {name}")))
        };
        let (round, timestamp) = (number("round")?, number("timestamp")?);
        let (block_index, btc_block_height) = (number("block_index")?, number("btc_block_height")?);
        let read = |entry: &Json| {
            let (pair, price) = (entry["pair"].as_str()?.to_owned(), text(&entry["price"]));
            let is_sound =
                is_pair(&pair, Some(self.network), timestamp) && is_price(&price, usize::MAX);
            is_sound.then_some(PairPrice { pair, price })
        };
        let pairs = pairs.iter().map(read).collect::<Option<_>>();
        let round = Round {
            round,
            timestamp,
            btc_block_height,
            pairs: pairs.ok_or_else(|| refused("invalid pairs"))?,
        };
        Ok((round, block_index))
    }

    async fn signers(
        &self,
        writer: &mut HubWriter,
        block: u64,
        rules: SigningRules,
    ) -> Outcome<ValidatorSet> {
        if let Some(set) = &self.price_validators {
            return Ok(set.clone());
        }
        let (hub, height) = (&mut writer.connection, block.saturating_sub(BURIED_BLOCKS));
        let copied: Option<u64> = hub
            .scalar("SELECT MAX(block_index) FROM node_blocks", [])
            .await?;
        if copied < Some(height) {
            return Err(refused("validator snapshot unavailable"));
        }
        let stakes = read_stakes(hub, height).await?;
        match rules.is_weighted {
            true => Some(stakes.weighted_set(self.network, "price", height))
                .filter(|set| !set.is_truncated)
                .ok_or_else(|| refused("validator snapshot truncated")),
            false => Ok(stakes.key_set("price", height)),
        }
    }

    async fn accept(&mut self, writer: &mut HubWriter, table: Mirrored, rows: Vec<Row>) -> Outcome {
        let mut cells = rows
            .iter()
            .flat_map(|row| table.table().columns.iter().zip(row));
        // As the protocol has it: such text passes the checks, and fails in the table.
        if cells.any(|(column, value)| column.kind.fit(value.clone()) != *value) {
            return Err(refused("db error"));
        }
        let frames = rows
            .iter()
            .map(|row| inserted_frame(table, row.clone()).into());
        self.frames.extend(frames);
        writer.put(table, rows, |_, new| new).await?;
        Ok(json!({ "accepted": true }))
    }
}

fn read_signatures(list: &Json) -> Option<Vec<Signature>> {
    let read = |entry: &Json| Signature::parse(entry["pubkey"].as_str()?, entry["sig"].as_str()?);
    list.as_array()
        .filter(|it| !it.is_empty())?
        .iter()
        .map(read)
        .collect()
}

fn check_feed(params: &Json) -> Outcome<()> {
    if !is_truthy(&params["source_address"]) {
        return Err(error("source_address is required"));
    }
    if !["coin", "tick", "fiat", "value"]
        .iter()
        .all(|it| is_truthy(&params[it]))
    {
        return Err(error("coin, tick, fiat, value are required"));
    }
    let fits = |name: &str, length| {
        params[name]
            .as_str()
            .is_some_and(|it| js::utf16_len(it) <= length)
    };
    let fee = text(&params["fee"]);
    let is_share =
        || fee.len() <= 250 && is_decimal(&fee, 18) && Amount::parse(&fee) <= Some(1u64.into());
    let checks = [
        ("source_address", fits("source_address", 100)),
        (
            "coin",
            Coin::ALL.iter().any(|it| params["coin"] == it.tick()),
        ),
        ("tick", fits("tick", 250)),
        ("fiat", FIATS.iter().any(|it| params["fiat"] == *it)),
        ("memo", params["memo"].is_null() || fits("memo", 250)),
        ("value", is_price(&text(&params["value"]), 8)),
        (
            "fee",
            params["fee"].is_null() || fee.is_empty() || is_share(),
        ),
    ];
    match checks.iter().find(|(_, is_sound)| !is_sound) {
        Some((name, _)) => Err(refused(format!("invalid {name}"))),
        None => Ok(()),
    }
}

fn is_price(text: &str, places: usize) -> bool {
    let is_in_range = |price| Number::from(0) < price && price < Number::from(PRICE_CEILING);
    is_decimal(text, places) && Number::parse(text).is_some_and(is_in_range)
}

fn generation(params: &Json) -> u64 {
    leading_number(&params["push_generation"]).unwrap_or(0)
}

fn name(coin: Coin) -> Value {
    Value::Text(coin.tick().into())
}
