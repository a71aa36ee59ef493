//! What orders, swaps and dispensers share: their checks, and their life from opening to closing.

pub mod amendment;
pub mod cross_chain;
pub mod markets;
pub mod proposal;
mod rows;
pub mod royalties;

use super::context::{Context, Name};
use super::entries::Entries;
use crate::protocol::Amount;
use crate::storage::registry::indexer::Action;
use crate::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus};

impl Offer {
    pub(super) fn source(&self) -> Name {
        Name::stored(self.source_id)
    }

    pub(super) fn get_address(&self) -> Name {
        Name::stored(self.get_address_id)
    }

    pub(super) fn give_tick(&self) -> Name {
        Name::stored(self.give_tick_id)
    }

    pub(super) fn get_tick(&self) -> Name {
        Name::stored(self.get_tick_id)
    }

    /// Where a SWEEP has asked for what is left to go.
    pub(super) fn swept_to(&self) -> Option<Name> {
        (self.swept_to_id != 0).then(|| Name::stored(self.swept_to_id))
    }
}

impl Context<'_> {
    pub fn open_offer(&mut self, offer: Offer) {
        if offer.gives_ownership {
            self.state.tokens.update(offer.give_tick_id, |terms| {
                terms.escrow_action = Some(offer.action_index)
            });
        }
        self.write_offer_status(&offer);
        self.touch_market(&offer);
        let can_be_found = match offer.kind {
            OfferKind::Order => offer.source_id != 0,
            OfferKind::Swap => offer.source_id != 0 && offer.get_tick_id != 0,
            OfferKind::Dispenser => offer.get_address_id != 0,
        };
        if can_be_found {
            self.state.offers.set(offer);
        }
    }

    pub fn set_offer_status(&mut self, action: u64, status: OfferStatus) {
        let offer = Offer {
            status,
            ..self.state.offer(action).clone()
        };
        self.write_offer_status(&offer);
        self.state.offers.set(offer);
    }

    /// A dispenser goes on selling for a while, and an order first waits for its coin payments.
    pub fn cancel_offer(&mut self, action: u64, swept_to: Option<Name>, entries: &mut Entries) {
        let (time, by) = (self.time, self.source().id);
        self.state.offers.update(action, |offer| {
            (offer.cancelled_time, offer.cancelled_by_id) = (time, by);
            offer.swept_to_id = swept_to.map_or(0, |to| to.id);
        });
        let offer = self.state.offer(action).clone();
        if offer.kind == OfferKind::Dispenser || offer.unpaid_matches > 0 {
            return self.set_offer_status(action, OfferStatus::Cancelling);
        }
        self.give_back(&offer, &offer.give_remaining, swept_to, entries);
        self.set_offer_status(action, OfferStatus::Cancelled);
    }

    /// Returns an offer's ownership, or an amount of its escrow, to its source or to `swept_to`.
    pub fn give_back(
        &mut self,
        offer: &Offer,
        amount: &Amount,
        swept_to: Option<Name>,
        entries: &mut Entries,
    ) {
        match (offer.gives_ownership, swept_to) {
            (true, Some(to)) => self.deliver_ownership(offer, to),
            (true, None) => self
                .state
                .tokens
                .update(offer.give_tick_id, |terms| terms.escrow_action = None),
            (false, _) if offer.give_tick_id == 0 => {}
            (false, to) => {
                let to = to.unwrap_or(offer.source());
                entries.release(offer.give_tick_id, amount, offer.source(), to);
                self.mention(to, &[offer.give_tick()]);
            }
        }
    }

    /// Whether a dispenser has anything to give back. It can lose its hold on an ownership to the
    /// closing of an older order for that.
    pub fn has_stock(&self, dispenser: &Offer) -> bool {
        if !dispenser.gives_ownership {
            return dispenser.give_remaining.is_positive();
        }
        let terms = self.state.tokens.get(dispenser.give_tick_id);
        terms.is_some_and(|terms| terms.escrow_action == Some(dispenser.action_index))
    }

    /// Gives a buyer the offer's ownership, or an amount of its escrow.
    pub fn deliver(&mut self, offer: &Offer, amount: &Amount, to: Name, entries: &mut Entries) {
        if offer.gives_ownership {
            return self.deliver_ownership(offer, to);
        }
        entries.release(offer.give_tick_id, amount, to, to);
        self.mention(to, &[offer.give_tick()]);
    }

    pub fn deliver_ownership(&mut self, offer: &Offer, to: Name) {
        let issue = Action {
            tx_index: self.sender.tx_index,
            source_id: Some(offer.source_id),
            ..Action::default()
        };
        self.hand_over(offer.give_tick_id, issue, to, None);
    }

    /// Whether both tokens' lists admit both sides, and each offer's lists the other side.
    pub fn may_trade(&self, one: &Offer, other: &Offer) -> bool {
        let admits_both = |tick| {
            let access = self.token_access(tick);
            access.admits(one.get_address()) && access.admits(other.get_address())
        };
        let admits = |a: &Offer, b: &Offer| {
            self.access(a.allow_list, a.block_list)
                .admits(b.get_address())
        };
        admits_both(one.give_tick_id)
            && admits_both(one.get_tick_id)
            && admits(one, other)
            && admits(other, one)
    }
}

/// Ends the open offers whose time has passed, oldest first.
pub fn expire(cx: &mut Context) {
    for action in cx
        .state
        .offers
        .index()
        .open_by_expiration
        .due_before(cx.time)
    {
        let offer = cx.state.offer(action).clone();
        cx.begin_generated(
            &format!("{}_EXPIRE", offer.kind.word()),
            None,
            Name::default(),
        );
        cx.write_offer_expiry(&offer);
        cx.mention(offer.source(), &[offer.give_tick()]);
        cx.touch_market(&offer);
        let mut entries = Entries::default();
        if offer.kind == OfferKind::Dispenser {
            cx.mention(offer.get_address(), &[]);
        }
        let is_sold_out = offer.kind == OfferKind::Dispenser && !cx.has_stock(&offer);
        if offer.unpaid_matches == 0 && !is_sold_out {
            cx.give_back(&offer, &offer.give_remaining, None, &mut entries);
        }
        cx.set_offer_status(
            action,
            if offer.unpaid_matches == 0 {
                OfferStatus::Expired
            } else {
                OfferStatus::Expiring
            },
        );
        cx.book(entries);
        cx.end_action();
    }
}
