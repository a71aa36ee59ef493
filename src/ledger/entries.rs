//! Double entry: what an action debits, credits and escrows, and the booking of it.

use super::checks;
use super::context::{Context, Name, Token};
use super::fees::Fee;
use super::state::OrderedMap;
use super::verdict::{Check, require, require_field};
use super::wire::Fields;
use crate::protocol::Amount;
use crate::storage::registry::indexer::state::Totals;

/// Amounts by tick and address, each as it was spelled.
#[derive(Default)]
struct Side(OrderedMap<(Name, Name), Amount>);

impl Side {
    fn add(&mut self, tick: Name, address: Name, amount: &Amount) {
        let sum = |sum: &mut Amount| *sum = sum.plus(amount, Amount::LEDGER_PLACES);
        self.0
            .entry((tick, address))
            .and_modify(sum)
            .or_insert_with(|| amount.clone());
    }

    /// One amount for each tick id and address id: of two spellings, the later takes the place of
    /// the earlier. Entries with a missing id all stay.
    fn rows(&self) -> OrderedMap<(u64, u64, usize), &Amount> {
        let rows = self
            .0
            .iter()
            .enumerate()
            .map(|(position, ((tick, address), amount))| {
                let apart = if tick.id == 0 || address.id == 0 {
                    position
                } else {
                    0
                };
                ((tick.id, address.id, apart), amount)
            });
        rows.collect()
    }

    fn has_other_spellings(&self) -> bool {
        self.0
            .keys()
            .any(|(tick, address)| !tick.is_stored_spelling() || !address.is_stored_spelling())
    }
}

/// The entries of one action, gathered while it is checked.
#[derive(Default)]
pub struct Entries {
    debits: Side,
    credits: Side,
    escrows: Side,
    /// By tick id, what the source has been debited.
    spent: OrderedMap<u64, Amount>,
    pub(super) fee: Option<Fee>,
}

impl Entries {
    pub fn debit(&mut self, tick: Name, address: Name, amount: &Amount) {
        self.debits.add(tick, address, amount);
    }

    pub fn credit(&mut self, tick: Name, address: Name, amount: &Amount) {
        self.credits.add(tick, address, amount);
    }

    pub fn escrow(&mut self, tick: Name, address: Name, amount: &Amount) {
        self.escrows.add(tick, address, amount);
    }

    /// What the source has left of a tick.
    pub fn funds(&self, cx: &Context, tick: u64) -> Amount {
        let mut balance = cx.state.balance(cx.source().id, tick);
        self.spent
            .get(&tick)
            .inspect(|spent| balance -= &spent.round(Amount::LEDGER_PLACES));
        balance
    }

    /// Debits the source, if it has enough.
    pub fn spend(
        &mut self,
        cx: &Context,
        tick: Name,
        amount: &Amount,
        otherwise: &'static str,
    ) -> Check {
        require(self.funds(cx, tick.id) >= *amount, otherwise)?;
        self.take(cx, tick, amount);
        Ok(())
    }

    fn take(&mut self, cx: &Context, tick: Name, amount: &Amount) {
        *self.spent.entry(tick.id).or_default() += amount;
        self.debit(tick, cx.source(), amount);
    }

    /// Moves the amount in a field from the source's balance into escrow.
    pub fn lock(&mut self, cx: &Context, token: Token, fields: &Fields, field: &str) -> Check {
        let amount = checks::amount(fields, field, token.decimals)?;
        require_field(
            self.funds(cx, token.tick.id) >= amount,
            "insufficient funds",
            field,
        )?;
        self.take(cx, token.tick, &amount);
        self.escrow(token.tick, cx.source(), &amount);
        Ok(())
    }

    /// New tokens always pass through the source on their way to another.
    pub fn mint(&mut self, tick: Name, amount: &Amount, source: Name, destination: Option<Name>) {
        self.credit(tick, source, amount);
        if let Some(destination) = destination {
            self.debit(tick, source, amount);
            self.credit(tick, destination, amount);
        }
    }

    /// Pays `to` out of escrow. Escrows add up per tick, so the release may be booked on anyone.
    pub fn release(&mut self, tick: u64, amount: &Amount, booked_on: Name, to: Name) {
        self.escrow(Name::stored(tick), booked_on, &-amount);
        self.credit(Name::stored(tick), to, amount);
    }

    /// Refuses entries that would not add up once they are rows.
    pub fn check(&self) -> Check {
        let nobody = |side: &Side| {
            let mut sum = Amount::zero();
            let entries = side.0.iter().filter(|((_, address), _)| address.id == 0);
            entries.for_each(|(_, amount)| sum += amount);
            sum
        };
        require(
            nobody(&self.credits) == nobody(&self.debits),
            "SOURCE (null)",
        )?;
        if !self.debits.has_other_spellings() {
            return Ok(());
        }
        // By tick: the change in supply that is meant, and the one that the rows would make.
        let mut changes: OrderedMap<u64, [Amount; 2]> = OrderedMap::default();
        if let Some((tick, donation)) = self.fee.as_ref().and_then(Fee::donation) {
            changes.insert(tick.id, [donation.clone(), donation.clone()]);
        }
        for (side, is_debit) in [
            (&self.debits, true),
            (&self.credits, false),
            (&self.escrows, false),
        ] {
            let meant = side
                .0
                .iter()
                .map(|((tick, _), amount)| (tick.id, 0, amount));
            let rows = side
                .rows()
                .into_iter()
                .map(|((tick, ..), amount)| (tick, 1, amount));
            for (tick, which, amount) in meant.chain(rows) {
                let change = &mut changes.entry(tick).or_default()[which];
                if is_debit {
                    *change -= amount
                } else {
                    *change += amount
                }
            }
        }
        let mints = |[meant, made]: &[Amount; 2]| made.is_positive() && made > meant;
        require(!changes.values().any(mints), "TICK (spelled in two ways)")
    }
}

/// A row of `credits`, `debits` or `escrows`.
#[derive(Clone, Debug)]
pub struct Entry {
    pub action_index: u64,
    pub address_id: Option<u64>,
    pub tick_id: Option<u64>,
    pub amount: String,
}

/// The entries of a block.
#[derive(Default)]
pub struct Booked {
    pub credits: Vec<Entry>,
    pub debits: Vec<Entry>,
    pub escrows: Vec<Entry>,
}

impl Context<'_> {
    /// Writes the running action's entries, and moves balances and totals by them.
    pub fn book(&mut self, mut entries: Entries) {
        self.book_fee(&mut entries);
        let mut totals: OrderedMap<u64, Totals> = OrderedMap::default();
        let [mut debits, credits, escrows] = [&entries.debits, &entries.credits, &entries.escrows]
            .map(|side| self.rounded_rows(side));
        let booked = &mut self.booked;
        let sides = [
            (&debits, &mut booked.debits),
            (&credits, &mut booked.credits),
            (&escrows, &mut booked.escrows),
        ];
        for (side, (rows, booked)) in sides.into_iter().enumerate() {
            for (&(tick_id, address, _), amount) in rows {
                booked.push(Entry {
                    action_index: self.action,
                    address_id: Name::stored(address).column(),
                    tick_id: Name::stored(tick_id).column(),
                    amount: amount.to_string(),
                });
                let stored = || {
                    self.state.totals.get(tick_id).cloned().unwrap_or(Totals {
                        tick_id,
                        ..Totals::default()
                    })
                };
                let totals = totals.entry(tick_id).or_insert_with(stored);
                match side {
                    0 => totals.credits_less_debits -= amount,
                    1 => totals.credits_less_debits += amount,
                    _ => totals.escrows += amount,
                }
            }
        }
        for totals in totals.into_values().filter(|totals| totals.tick_id != 0) {
            self.state.totals.set(totals);
        }
        let has_ids = |&(tick, address, _): &(u64, u64, usize)| tick != 0 && address != 0;
        for (key, credit) in credits.iter().filter(|(key, _)| has_ids(key)) {
            self.state
                .move_balance(key.1, key.0, Some(credit), debits.swap_remove(key).as_ref());
        }
        for (key, debit) in debits.iter().filter(|(key, _)| has_ids(key)) {
            self.state.move_balance(key.1, key.0, None, Some(debit));
        }
    }

    /// The places that a tick's entries are rounded to.
    pub fn booked_places(&self, tick: u64) -> u8 {
        match self.gates.exact_amounts {
            true => Amount::LEDGER_PLACES,
            false => self
                .state
                .tokens
                .get(tick)
                .map_or(0, |terms| terms.decimals),
        }
    }

    fn rounded_rows(&self, side: &Side) -> OrderedMap<(u64, u64, usize), Amount> {
        side.rows()
            .into_iter()
            .map(|(key, amount)| (key, amount.round(self.booked_places(key.0))))
            .collect()
    }
}
