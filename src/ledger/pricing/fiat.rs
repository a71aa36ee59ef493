//! What a payment buys from a dispenser that is priced in a fiat currency.
//!
//! A buyer may have paid at any price of the last day, so the newest one counts at which the payment
//! buys anything. That is nearly always the first, and the hub is asked for the rest only if not.

use super::{EXACT, WINDOW_SECONDS};
use crate::ledger::context::Context;
use crate::ledger::hub::{Feed, OraclePrice, Price, Window};
use crate::ledger::verdict::{Check, invalid};
use crate::protocol::Amount;
use crate::storage::registry::indexer::hub::DispenserPrice;
use crate::storage::registry::indexer::state::{Offer, Pricing};

const FULL: u8 = Amount::FULL_PLACES;

pub struct Quote {
    /// Not rounded.
    pub units: Amount,
    /// In the coin.
    pub unit_price: Amount,
}

impl Context<'_> {
    /// `None` unless the dispenser has an oracle.
    pub fn feed_of(&self, dispenser: &Offer) -> Option<Feed> {
        let terms = self.state.dispenser_prices.get(dispenser.action_index);
        let terms = terms.filter(|_| dispenser.pricing == Pricing::Oracle)?;
        Some(Feed {
            source_address: self.state.addresses.text(terms.oracle_id)?.into(),
            coin: self.coin().into(),
            tick: self.state.ticks.text(dispenser.give_tick_id)?.into(),
            fiat: terms.fiat.clone(),
        })
    }
}

pub fn quote(cx: &mut Context, dispenser: &Offer, paid: &Amount) -> Check<Quote> {
    let Some(feed) = cx.feed_of(dispenser) else {
        let terms = cx.state.dispenser_prices.get(dispenser.action_index);
        return at_fixed_amount(cx, &terms.cloned().unwrap_or_default(), paid);
    };
    let tokens = affordable_tokens(cx, &feed, paid)?;
    let (token_price, unit) = (paid.over(&tokens, FULL), dispenser.amounts().0);
    // Before this gate, the oracle's price was taken for that of a whole unit.
    Ok(
        match cx.gates.dispenser_oracle_per_token_price && unit.is_positive() {
            true => Quote {
                units: tokens.over(&unit, FULL),
                unit_price: token_price.times(&unit, FULL),
            },
            false => Quote {
                units: tokens,
                unit_price: token_price,
            },
        },
    )
}

fn at_fixed_amount(cx: &mut Context, terms: &DispenserPrice, paid: &Amount) -> Check<Quote> {
    let amount = Amount::loose(terms.fiat_amount.as_deref());
    let quote = |price: &Price| {
        let unit_price = amount.over(&price.amount(), EXACT);
        Quote {
            units: paid.over(&unit_price, FULL),
            unit_price,
        }
    };
    for newest_only in [true, false] {
        let prices = cx.coin_prices(&terms.fiat, Window::until(cx.time, newest_only))?;
        if let Some(quote) = prices.iter().map(quote).find(|it| it.units >= 1.into()) {
            return Ok(quote);
        }
    }
    Err(invalid("no matching price snapshot"))
}

/// Each of the oracle's prices goes with the coin's last price before it took effect.
fn affordable_tokens(cx: &mut Context, feed: &Feed, paid: &Amount) -> Check<Amount> {
    for newest_only in [true, false] {
        let window = Window::until(cx.time, newest_only);
        let offered = cx.hub.oracle_prices(feed.clone(), window)?.to_vec();
        let Some((newest, oldest)) = offered.first().zip(offered.last()) else {
            break;
        };
        let window = Window {
            to: newest.effective_at,
            ..Window::until(oldest.effective_at, newest_only)
        };
        let coin_prices = cx.coin_prices(&feed.fiat, window)?;
        let tokens = |token: &OraclePrice| {
            let later = coin_prices.partition_point(|it| it.block_timestamp > token.effective_at);
            let is_recent = |it: &&Price| token.effective_at - it.block_timestamp <= WINDOW_SECONDS;
            let worth = paid.times(&coin_prices.get(later).filter(is_recent)?.amount(), EXACT);
            Some(worth.over(&Amount::loose(Some(&token.value)), FULL))
        };
        if let Some(tokens) = offered.iter().filter_map(tokens).find(|it| *it >= 1.into()) {
            return Ok(tokens);
        }
    }
    Err(invalid("no matching oracle price"))
}
