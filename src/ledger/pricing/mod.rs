//! Everything that is worked out from the hub's prices.

pub mod coin_fee;
pub mod fiat;
pub mod oracle_fee;

use super::context::Context;
use super::fees::DAY_SECONDS;
use super::hub::{Price, Question, Window};
use super::verdict::Check;
use crate::protocol::Amount;

/// How old a price may be that a dispenser sells at.
const WINDOW_SECONDS: u64 = DAY_SECONDS;
const EXACT: u8 = Amount::LEDGER_PLACES;
const COIN: u8 = Amount::COIN_PLACES;

impl Window {
    fn until(to: u64, newest_only: bool) -> Self {
        let from = to.saturating_sub(WINDOW_SECONDS);
        Self {
            from,
            to,
            newest_only,
        }
    }
}

impl Price {
    fn amount(&self) -> Amount {
        Amount::loose(Some(&self.price))
    }
}

impl Context<'_> {
    /// The validators' prices for this chain's coin, newest first.
    fn coin_prices(&mut self, fiat: &str, window: Window) -> Check<&[Price]> {
        let pair = format!("{}/{fiat}", self.coin());
        self.hub.prices(Question::Prices { pair, window })
    }
}

/// An output that pays for one action or, in a BATCH, for several in turn.
struct Purse {
    available: Amount,
    is_shared: bool,
}

impl Purse {
    fn new(paid: &Amount, used: Option<&Amount>) -> Self {
        Self {
            available: used.map_or_else(|| paid.clone(), |used| paid.minus(used, COIN)),
            is_shared: used.is_some(),
        }
    }

    /// Gives what the action uses up or, if less than 95% of `expected` is left, that least amount.
    fn draw(&self, expected: &Amount) -> Result<Amount, Amount> {
        let tolerance = Amount::from(95).over(&100.into(), COIN);
        match expected.times(&tolerance, COIN) {
            least if self.available < least => Err(least),
            _ if self.is_shared => Ok(expected.min(&self.available).round(COIN)),
            _ => Ok(self.available.clone()),
        }
    }
}
