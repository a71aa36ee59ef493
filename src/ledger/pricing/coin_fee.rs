//! A fee that is paid in the coin, at what the gas token is worth in it.

use super::{COIN, EXACT, Purse};
use crate::chain::Coin;
use crate::ledger::context::Context;
use crate::ledger::fees::GAS_TICK;
use crate::ledger::hub::{Price, Question};
use crate::ledger::verdict::{Check, invalid, require};
use crate::protocol::Amount;

const MAX_AGE_SECONDS: u64 = 1_800;

pub struct CoinPayment {
    /// As much of the output as the action uses up.
    pub amount: Amount,
    pub round: u64,
}

/// `fee` is in the gas token. This uses nothing up yet.
pub fn check(cx: &mut Context, paid: &Amount, fee: &Amount) -> Check<CoinPayment> {
    let used = cx.sender.used.as_ref().map(|used| &used.fee);
    let purse = Purse::new(paid, used);
    require(purse.available.is_positive(), "fee output has zero value")?;
    let coin = dollar_price(cx, cx.coin())?;
    let gas = dollar_price(cx, GAS_TICK)?;
    let expected = fee.times(&gas.amount(), EXACT).over(&coin.amount(), EXACT);
    let amount = purse.draw(&expected).map_err(|least| {
        let [paid, expected, least] =
            [&purse.available, &expected, &least].map(|it| it.to_fixed(COIN));
        invalid(format!(
            "insufficient native coin fee (paid: {paid}, expected: {expected}, min: {least})"
        ))
    })?;
    Ok(CoinPayment {
        amount,
        round: coin.round_number,
    })
}

/// Rounds name Bitcoin heights, so the other chains go by time.
fn dollar_price(cx: &mut Context, asset: &str) -> Check<Price> {
    let (pair, height, time) = (format!("{asset}/USD"), cx.height, cx.time);
    let question = match cx.rules.chain.coin != Coin::Btc && cx.gates.native_fee_price_time_gate {
        true => Question::PriceAtTime { pair, time },
        false => Question::PriceAtHeight { pair, height },
    };
    let is_current = |price: &&Price| {
        let age = time.saturating_sub(price.block_timestamp);
        !price.price.is_empty() && (price.block_timestamp == 0 || age <= MAX_AGE_SECONDS)
    };
    match cx.hub.prices(question)?.first().filter(is_current) {
        Some(price) if price.amount().is_positive() => Ok(price.clone()),
        Some(_) => Err(invalid(format!("invalid oracle price for {asset}/USD"))),
        None => Err(invalid(format!(
            "no current oracle price for {asset}/USD (missing or stale beyond {MAX_AGE_SECONDS}s)"
        ))),
    }
}
