//! Who holds how much of each token.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::State;
use super::tracked::{Index, entities, toggle};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Balance;
use crate::storage::registry::indexer::state::EmptyBalance;

entities! {
    Balance: (u64, u64) = |row| (row.address_id, row.tick_id);
    EmptyBalance: (u64, u64) = |row| (row.address_id, row.tick_id);
}

/// Pairs of address and tick, found from either side.
#[derive(Default)]
pub struct Pairs {
    by_address: BTreeSet<(u64, u64)>,
    by_tick: BTreeSet<(u64, u64)>,
}

impl Pairs {
    fn toggle(&mut self, address: u64, tick: u64, present: bool) {
        toggle(&mut self.by_address, (address, tick), present);
        toggle(&mut self.by_tick, (tick, address), present);
    }
}

/// The second halves of the pairs whose first is `first`.
pub fn paired_with(
    pairs: &BTreeSet<(u64, u64)>,
    first: u64,
) -> impl DoubleEndedIterator<Item = u64> {
    pairs
        .range((first, 0)..=(first, u64::MAX))
        .map(|pair| pair.1)
}

impl Index<EmptyBalance> for Pairs {
    fn set(&mut self, row: &EmptyBalance, present: bool) {
        if row.was_credited {
            toggle(&mut self.by_address, (row.address_id, row.tick_id), present);
        }
        if row.is_holder {
            toggle(&mut self.by_tick, (row.tick_id, row.address_id), present);
        }
    }
}

#[derive(Default)]
pub struct Holdings {
    pairs: Pairs,
    /// The sum of each tick's balances, which the invariant holds against its entries.
    sums: HashMap<u64, Amount>,
}

impl Index<Balance> for Holdings {
    fn set(&mut self, row: &Balance, present: bool) {
        self.pairs.toggle(row.address_id, row.tick_id, present);
    }

    fn replace(&mut self, old: Option<&Balance>, new: Option<&Balance>) {
        let Some(row) = old.or(new) else { return };
        let sum = self.sums.entry(row.tick_id).or_default();
        old.inspect(|old| *sum -= &old.amount);
        new.inspect(|new| *sum += &new.amount);
        if old.is_some() != new.is_some() {
            self.set(row, new.is_some());
        }
    }
}

impl State {
    pub fn balance(&self, address: u64, tick: u64) -> Amount {
        let row = self.balances.get((address, tick));
        row.map(|row| row.amount.clone()).unwrap_or_default()
    }

    pub fn sum_of_balances(&self, tick: u64) -> Amount {
        self.balances
            .index()
            .sums
            .get(&tick)
            .cloned()
            .unwrap_or_default()
    }

    /// The addresses that hold a tick, with their balances, in no order that matters.
    pub fn holders(&self, tick: u64) -> impl Iterator<Item = (u64, Amount)> {
        let funded = paired_with(&self.balances.index().pairs.by_tick, tick)
            .map(move |address| (address, self.balance(address, tick)))
            .filter(|(_, balance)| balance.is_positive());
        let empty = paired_with(&self.empty_balances.index().by_tick, tick);
        funded.chain(empty.map(|address| (address, Amount::zero())))
    }

    /// Every tick that the address was ever credited, by id.
    pub fn ticks_of(&self, address: u64) -> Vec<u64> {
        let sides = [&self.balances.index().pairs, self.empty_balances.index()];
        let ticks = sides
            .into_iter()
            .flat_map(|pairs| paired_with(&pairs.by_address, address));
        BTreeSet::from_iter(ticks).into_iter().collect()
    }

    /// Applies what one action credits and debits an address; `None` if it has no such entry.
    pub fn move_balance(
        &mut self,
        address_id: u64,
        tick_id: u64,
        credit: Option<&Amount>,
        debit: Option<&Amount>,
    ) {
        let key = (address_id, tick_id);
        let funded = self
            .balances
            .get(key)
            .map(|row| (row.id, row.amount.clone()));
        let empty = self.empty_balances.get(key).cloned();
        if funded.is_none() && empty.is_none() && credit.is_none() && debit.is_none() {
            return;
        }
        let was_credited = credit.is_some()
            || funded.is_some()
            || empty.as_ref().is_some_and(|row| row.was_credited);
        let next_id = self.balances.count() + self.empty_balances.count() + 1;
        let id = empty.as_ref().map_or(next_id, |row| row.id);
        let (id, mut amount) = funded.unwrap_or((id, Amount::zero()));
        credit.inspect(|credit| amount += credit);
        debit.inspect(|debit| amount -= debit);
        if amount.is_zero() {
            let is_holder = empty.is_none_or(|row| row.is_holder) && debit.is_none();
            self.balances.remove(key);
            self.empty_balances.set(EmptyBalance {
                id,
                address_id,
                tick_id,
                is_holder,
                was_credited,
            });
        } else {
            if empty.is_some() {
                self.empty_balances.remove(key);
            }
            self.balances.set(Balance {
                id,
                address_id,
                tick_id,
                amount,
            });
        }
    }
}
