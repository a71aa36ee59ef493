//! What a dispenser pays its oracle, in the coin, for the stock that it adds.

use super::{COIN, EXACT, Purse};
use crate::decoder::DecodedOutput;
use crate::ledger::context::Context;
use crate::ledger::hub::{Feed, Window};
use crate::ledger::rules::dust;
use crate::ledger::verdict::{Check, Refusal, invalid};
use crate::protocol::Amount;

/// In a BATCH this uses the fee up, whatever the later checks find.
pub fn pay(cx: &mut Context, feed: Feed, stock: &Amount, outputs: &[DecodedOutput]) -> Check {
    let expected = quote(cx, &feed, stock)?;
    if expected < dust(cx.rules.chain.coin) {
        return Ok(());
    }
    let oracle = feed.source_address;
    let output = outputs.iter().find(|output| output.address == oracle);
    let output = output.ok_or_else(|| refusal("missing oracle fee output"))?;
    let used = cx
        .sender
        .used
        .as_mut()
        .map(|used| used.oracle_fees.entry(oracle).or_default());
    let purse = Purse::new(&Amount::loose(Some(&output.amount)), used.as_deref());
    let drawn = purse.draw(&expected).map_err(|_| {
        let [paid, expected] = [&purse.available, &expected].map(|it| it.to_fixed(COIN));
        refusal(&format!(
            "insufficient oracle fee, paid {paid}, expected {expected}"
        ))
    })?;
    if let Some(used) = used {
        *used += &drawn;
    }
    Ok(())
}

/// The oracle's share of what the stock would sell for. Its price may be of any age.
fn quote(cx: &mut Context, feed: &Feed, stock: &Amount) -> Check<Amount> {
    let last_day = Window::until(cx.time, true);
    let prices = cx.hub.oracle_prices(
        feed.clone(),
        Window {
            from: 0,
            ..last_day
        },
    )?;
    let price = prices
        .first()
        .ok_or_else(|| refusal("no effective oracle price"))?;
    let [value, share] = [Some(&*price.value), price.fee.as_deref()].map(Amount::loose);
    if !share.is_positive() {
        return Ok(Amount::zero());
    }
    let coin = cx.coin_prices(&feed.fiat, last_day)?.first();
    let coin = coin.ok_or_else(|| refusal("no validator price to value the oracle fee"))?;
    let proceeds = value.times(stock, EXACT).over(&coin.amount(), EXACT);
    Ok(proceeds.times(&share, COIN))
}

fn refusal(problem: &str) -> Refusal {
    invalid(format!("ORACLE_ADDRESS ({problem})"))
}
