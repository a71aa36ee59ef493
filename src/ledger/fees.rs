//! What actions cost in the gas token, and how that is paid.

use super::context::{Context, Name};
use super::entries::Entries;
use super::pricing::coin_fee::{self, CoinPayment};
use super::verdict::{Check, require};
use crate::chain::Coin;
use crate::protocol::Amount;
use crate::storage::registry::indexer as rows;

pub const GAS_TICK: &str = "XCHAIN";
/// One unit of gas costs 10 to this power.
const GAS_PRICE_EXPONENT: i64 = -5;

pub const ISSUE_GAS: u64 = 100_000;
pub const CHILD_ISSUE_GAS: u64 = 50_000;
pub const OWNERSHIP_SALE_GAS: u64 = 50_000;
pub const RECIPIENT_GAS: u64 = 100;
const DAY_GAS: u64 = 550;
/// An offer is free for this long, which is also how long it lasts by default.
const FREE_DAYS: u64 = 90;
pub const DAY_SECONDS: u64 = 86_400;
pub const DEFAULT_LIFETIME_SECONDS: u64 = FREE_DAYS * DAY_SECONDS;

#[derive(Clone, Debug)]
pub struct Cost {
    /// `None` for the two actions that are priced by the rows they write.
    gas: Option<u64>,
    pub amount: Amount,
}

impl Cost {
    pub fn gas(gas: u64) -> Self {
        Self {
            gas: Some(gas),
            amount: priced(&gas.into()),
        }
    }

    /// The cost of a sum of row counts. Before a gate, the counts were written side by side.
    pub fn rows(cx: &Context, counts: &[usize]) -> Self {
        let rows = match cx.gates.legacy_fee_numeric_dbhits {
            true => Amount::from(counts.iter().sum::<usize>() as u64),
            false => Amount::loose(Some(
                &counts.iter().map(usize::to_string).collect::<String>(),
            )),
        };
        Self {
            gas: None,
            amount: priced(&rows),
        }
    }
}

fn priced(units: &Amount) -> Amount {
    units.times(
        &Amount::power_of_ten(GAS_PRICE_EXPONENT),
        Amount::COIN_PLACES,
    )
}

/// To the nearest day.
fn days_between(from: u64, to: u64) -> u64 {
    (to.saturating_sub(from) + DAY_SECONDS / 2) / DAY_SECONDS
}

pub fn lifetime_gas(now: u64, expiration: u64) -> u64 {
    days_between(now, expiration).saturating_sub(FREE_DAYS) * DAY_GAS
}

/// Every added day is paid for, once the whole lifetime is beyond the free days.
pub fn extension_gas(created: u64, old_expiration: u64, new_expiration: u64) -> u64 {
    let days = days_between(created, new_expiration);
    match days > FREE_DAYS {
        true => days.saturating_sub(days_between(created, old_expiration)) * DAY_GAS,
        false => 0,
    }
}

/// What an action has been charged.
pub struct Fee {
    tick: Name,
    /// Of the last leg, which is the one that the action's `fees` row shows.
    cost: Cost,
    /// What the source has been debited.
    total: Amount,
    is_burned: bool,
    in_coin: Option<CoinPayment>,
}

impl Fee {
    pub(super) fn donation(&self) -> Option<(Name, &Amount)> {
        (!self.is_burned && self.in_coin.is_none()).then_some((self.tick, &self.total))
    }
}

impl Context<'_> {
    /// Many actions give the gas tick its id as they go, whether or not they charge anything.
    pub fn gas_tick(&mut self) -> Name {
        self.tick(Some(GAS_TICK))
    }

    pub fn pays_from_balance(&self) -> bool {
        self.sender.coin_fee.is_none() && self.rules.chain.coin == Coin::Btc
    }

    /// Checks that the source can pay, when `reserved` of the gas token is spoken for besides. Gives
    /// the payment if it is in the coin.
    pub fn check_fee(
        &mut self,
        entries: &Entries,
        cost: &Cost,
        reserved: &Amount,
    ) -> Check<Option<CoinPayment>> {
        if !cost.amount.is_positive() {
            return Ok(None);
        }
        if let Some(paid) = self.sender.coin_fee.clone() {
            return coin_fee::check(self, &paid, &cost.amount).map(Some);
        }
        require(
            self.pays_from_balance(),
            "insufficient fee (native coin output required)",
        )?;
        let funds = self
            .state
            .ticks
            .find(GAS_TICK)
            .map(|tick| entries.funds(self, tick));
        require(
            &funds.unwrap_or_default() - reserved >= cost.amount,
            "insufficient funds (FEE)",
        )?;
        Ok(None)
    }

    pub fn charge(&mut self, entries: &mut Entries, cost: Cost) -> Check {
        let in_coin = self.check_fee(entries, &cost, &Amount::zero())?;
        if !cost.amount.is_positive() {
            return Ok(());
        }
        let tick = self.gas_tick();
        let mut total = entries.fee.take().map(|fee| fee.total).unwrap_or_default();
        match (&in_coin, &mut self.sender.used) {
            (Some(payment), Some(used)) => used.fee += &payment.amount,
            (Some(_), None) => {}
            (None, _) => {
                entries.spend(self, tick, &cost.amount, "insufficient funds (FEE)")?;
                total += &cost.amount;
            }
        }
        entries.fee = Some(Fee {
            tick,
            cost,
            total,
            is_burned: self.state.preferences_of(self.source().id).burns_fees,
            in_coin,
        });
        Ok(())
    }

    /// Writes the fee's row and enters its donation, once. `book` does it if nothing did before.
    pub fn book_fee(&mut self, entries: &mut Entries) {
        const BURN: u8 = 1;
        const DONATE: u8 = 2;
        const IN_COIN: u8 = 1;
        const FROM_BALANCE: u8 = 2;
        let Some(fee) = entries.fee.take() else {
            return;
        };
        self.mention_source(&[fee.tick]);
        let destination = fee.donation().map(|(tick, amount)| {
            let destination = self.address(Some(&self.rules.donation_address));
            entries.credit(tick, destination, amount);
            self.mention(destination, &[]);
            destination.id
        });
        let method = if fee.is_burned { BURN } else { DONATE };
        let in_coin = fee.in_coin.as_ref();
        self.changes.insert(rows::Fee {
            action_index: self.action,
            tick_id: fee.tick.column(),
            amount: Some(fee.cost.amount.to_string()),
            method: method.into(),
            destination_id: destination,
            gas_cost: fee.cost.gas.or(Some(0)),
            gas_price: Some(Amount::power_of_ten(GAS_PRICE_EXPONENT).to_string()),
            xchain_amount: Some(fee.cost.amount.to_string()),
            payment_mode: in_coin.map_or(FROM_BALANCE, |_| IN_COIN),
            native_coin_amount: in_coin.map(|it| it.amount.to_fixed(Amount::COIN_PLACES)),
            native_coin: in_coin.map(|_| self.coin().into()),
            oracle_round: in_coin.map(|it| it.round).filter(|&round| round != 0),
            fee_preference: method,
            fee_version: if fee.cost.gas.is_some() { 2 } else { 1 },
            status_id: None,
        });
    }
}
