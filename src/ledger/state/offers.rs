//! The ways to find offers, so that no rule has to walk through all of them.

use std::collections::{BTreeMap, BTreeSet};

use super::balances::paired_with;
use super::tracked::{Index, entities, toggle};
use crate::protocol::{Amount, collation};
use crate::storage::registry::indexer::Market;
use crate::storage::registry::indexer::state::{
    DispenserLists, Offer, OfferKind, OfferStatus, Trade, UnpaidMatch,
};

entities! {
    Offer: u64 = |row| row.action_index;
    DispenserLists: u64 = |row| row.action_index;
    UnpaidMatch: u64 = |row| row.action_index;
    Trade: u64 = |row| row.action_index;
    Market: u64 = |row| row.id;
}

/// What an offer trades for what.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    pub get_tick: u64,
    pub gets_ownership: bool,
    pub gives_ownership: bool,
    pub give_tick: u64,
}

impl Pair {
    pub fn of(offer: &Offer) -> Self {
        Self {
            get_tick: offer.get_tick_id,
            gets_ownership: offer.gets_ownership,
            gives_ownership: offer.gives_ownership,
            give_tick: offer.give_tick_id,
        }
    }

    /// The pair of the offers on the other side.
    pub fn mirrored(self) -> Self {
        Self {
            get_tick: self.give_tick,
            gets_ownership: self.gives_ownership,
            gives_ownership: self.gets_ownership,
            give_tick: self.get_tick,
        }
    }
}

/// The orders of one pair that can still be filled, by price and action index.
pub type Book = BTreeSet<(Amount, u64)>;

/// A swap's pair, then the amounts that it gives and gets, as text is compared.
type SwapKey = (Pair, Option<String>, Option<String>);

fn swap_key(swap: &Offer) -> SwapKey {
    let key = |amount: &Option<String>| amount.as_deref().map(collation::general_ci_key);
    (
        Pair::of(swap),
        key(&swap.give_amount),
        key(&swap.get_amount),
    )
}

/// Action indexes by a time or an id.
#[derive(Default)]
pub struct Sorted(BTreeSet<(u64, u64)>);

impl Sorted {
    /// Those whose time is before `time`, earliest first.
    pub fn before(&self, time: u64) -> impl Iterator<Item = u64> {
        self.0.range(..(time, 0)).map(|entry| entry.1)
    }

    /// The same, by action index.
    pub fn due_before(&self, time: u64) -> BTreeSet<u64> {
        self.before(time).collect()
    }

    /// Those whose time is after `time`.
    pub fn after(&self, time: u64) -> impl Iterator<Item = u64> {
        let later = self.0.range((time.saturating_add(1), 0)..);
        later.map(|entry| entry.1)
    }

    pub(super) fn toggle(&mut self, key: u64, action: u64, present: bool) {
        toggle(&mut self.0, (key, action), present);
    }

    pub fn of(&self, id: u64) -> impl DoubleEndedIterator<Item = u64> {
        paired_with(&self.0, id)
    }
}

#[derive(Default)]
pub struct OfferIndex {
    pub books: BTreeMap<Pair, Book>,
    swaps: BTreeSet<(SwapKey, u64)>,
    pub open_by_expiration: Sorted,
    pub open_by_source: Sorted,
    /// Open or cancelling dispensers, by the address that buyers pay.
    pub selling_at: Sorted,
    pub cancelling_since: Sorted,
    /// The address, source and action index of every dispenser there has been.
    hosted: BTreeSet<(u64, u64, u64)>,
}

impl OfferIndex {
    /// The open swaps that want exactly what this one gives and the reverse, oldest first.
    pub fn counter_swaps(&self, swap: &Offer) -> impl Iterator<Item = u64> {
        let (pair, give, get) = swap_key(swap);
        let key = (pair.mirrored(), get, give);
        self.swaps
            .range((key.clone(), 0)..=(key, u64::MAX))
            .map(|entry| entry.1)
    }

    pub fn has_hosted(&self, address: u64, source: u64) -> bool {
        self.hosted
            .range((address, source, 0)..=(address, source, u64::MAX))
            .next()
            .is_some()
    }
}

impl Index<Offer> for OfferIndex {
    fn set(&mut self, offer: &Offer, present: bool) {
        let action = offer.action_index;
        // Only a payment finds a dispenser that has no source, so it never closes.
        if offer.source_id == 0 {
            return toggle(
                &mut self.selling_at.0,
                (offer.get_address_id, action),
                present,
            );
        }
        let is_open = offer.status == OfferStatus::Open;
        if is_open {
            toggle(
                &mut self.open_by_expiration.0,
                (offer.expiration, action),
                present,
            );
            toggle(
                &mut self.open_by_source.0,
                (offer.source_id, action),
                present,
            );
        }
        let trades_here = is_open && !offer.cross_chain;
        match offer.kind {
            OfferKind::Order if trades_here && !offer.is_filled() => {
                let book = self.books.entry(Pair::of(offer)).or_default();
                toggle(book, (offer.price.clone(), action), present);
                if book.is_empty() {
                    self.books.remove(&Pair::of(offer));
                }
            }
            OfferKind::Swap if trades_here => {
                toggle(&mut self.swaps, (swap_key(offer), action), present)
            }
            OfferKind::Order | OfferKind::Swap => {}
            OfferKind::Dispenser => {
                toggle(
                    &mut self.hosted,
                    (offer.get_address_id, offer.source_id, action),
                    present,
                );
                let is_cancelling = offer.status == OfferStatus::Cancelling;
                if is_open || is_cancelling {
                    toggle(
                        &mut self.selling_at.0,
                        (offer.get_address_id, action),
                        present,
                    );
                }
                if is_cancelling {
                    toggle(
                        &mut self.cancelling_since.0,
                        (offer.cancelled_time, action),
                        present,
                    );
                }
            }
        }
    }
}

impl Offer {
    pub fn is_filled(&self) -> bool {
        !self.give_remaining.is_positive() || !self.get_remaining.is_positive()
    }

    /// What it gives and gets when whole. An ownership counts as 1.
    pub fn amounts(&self) -> (Amount, Amount) {
        let side = |ownership, text: &Option<String>| match ownership {
            true => Amount::from(1),
            false => Amount::loose(text.as_deref()),
        };
        (
            side(self.gives_ownership, &self.give_amount),
            side(self.gets_ownership, &self.get_amount),
        )
    }
}

impl Index<DispenserLists> for Sorted {
    fn set(&mut self, edit: &DispenserLists, present: bool) {
        toggle(&mut self.0, (edit.dispenser, edit.action_index), present);
    }
}

impl Index<UnpaidMatch> for Sorted {
    fn set(&mut self, unpaid: &UnpaidMatch, present: bool) {
        toggle(
            &mut self.0,
            (unpaid.expiration, unpaid.action_index),
            present,
        );
    }
}

impl Index<Trade> for Sorted {
    fn set(&mut self, trade: &Trade, present: bool) {
        toggle(&mut self.0, (trade.market_id, trade.action_index), present);
    }
}

#[derive(Default)]
pub struct MarketIndex {
    by_ticks: BTreeSet<(u64, u64, u64)>,
    pub by_update_time: Sorted,
}

impl MarketIndex {
    /// The market of two ticks, whichever comes first in it.
    pub fn find(&self, one: u64, other: u64) -> Option<u64> {
        let (low, high) = (one.min(other), one.max(other));
        self.by_ticks
            .range((low, high, 0)..=(low, high, u64::MAX))
            .next()
            .map(|entry| entry.2)
    }
}

impl Index<Market> for MarketIndex {
    fn set(&mut self, market: &Market, present: bool) {
        let (one, other) = (market.tick1_id, market.tick2_id);
        toggle(
            &mut self.by_ticks,
            (one.min(other), one.max(other), market.id),
            present,
        );
        if let Some(time) = market.last_updated {
            toggle(&mut self.by_update_time.0, (time, market.id), present);
        }
    }
}
