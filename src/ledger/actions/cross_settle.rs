//! CROSS_SETTLE pays this chain's leg of a signed match to the address that the other leg names.

use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::hub::{Leg, Match};
use crate::ledger::offers::royalties;
use crate::protocol::Amount;
use crate::protocol::signing::SigningRules;
use crate::storage::registry::indexer::hub::Settlement;
use crate::storage::registry::indexer::state::{Offer, OfferKind, OfferStatus};
use crate::storage::registry::indexer::{Action, OrderMatch};

const FULL: u8 = Amount::FULL_PLACES;

pub enum Outcome {
    /// By this action.
    Settled(u64),
    /// The chain has not reached the offer's action index.
    NotYet,
    Never,
}

/// An offer that is no longer open gets a settlement that moves nothing.
pub fn run(cx: &mut Context, row: &Match) -> Outcome {
    let (own, other) = match cx.coin() {
        coin if row.a.chain == coin => (&row.a, &row.b),
        coin if row.b.chain == coin => (&row.b, &row.a),
        _ => return Outcome::Never,
    };
    let Some(offer) = find_offer(cx, own, &other.chain).cloned() else {
        return match own.action_index > cx.tip.last_action {
            true => Outcome::NotYet,
            false => Outcome::Never,
        };
    };
    let is_clamped = offer.kind == OfferKind::Order && own.ownership != 1;
    let moves =
        offer.status == OfferStatus::Open && (!is_clamped || offer.give_remaining.is_positive());
    if moves && !is_payable(cx, own, other) {
        return Outcome::Never;
    }

    cx.begin_generated("CROSS_SETTLE", None, Name::default());
    if moves {
        let mut given = own.amount.clone();
        if is_clamped && offer.give_remaining < Amount::loose(Some(&given)) {
            given = offer.give_remaining.to_string();
        }
        let has_royalties =
            SigningRules::at(cx.rules.chain.network, row.snapshot_block).signs_payout_legs;
        pay(cx, &offer, (own, other), &given, has_royalties);
        if offer.kind == OfferKind::Swap || fill(cx, &offer, (own, other), given) {
            cx.set_offer_status(offer.action_index, OfferStatus::Complete);
        }
    }
    cx.changes.insert(Settlement {
        action_index: cx.action,
        match_id: row.match_id.clone(),
        local_action_index: offer.action_index,
        block_index: cx.height,
        a_chain: Some(row.a.chain.clone()),
        a_action_index: Some(row.a.action_index),
        b_chain: Some(row.b.chain.clone()),
        b_action_index: Some(row.b.action_index),
    });
    cx.end_action();
    Outcome::Settled(cx.action)
}

/// It must be of the leg's kind, and ask to be paid on the other leg's chain.
fn find_offer<'a>(cx: &'a Context, leg: &Leg, paid_on: &str) -> Option<&'a Offer> {
    let kind = if leg.kind == "order" {
        OfferKind::Order
    } else {
        OfferKind::Swap
    };
    let offer = cx.state.offers.get(leg.action_index)?;
    let get_coin = match offer.cross_chain {
        true => &cx.state.foreign_offers.get(leg.action_index)?.get_coin,
        false => cx.coin(),
    };
    (offer.kind == kind && get_coin.eq_ignore_ascii_case(paid_on)).then_some(offer)
}

/// Whether the terms can be booked at all. Those that cannot would stop the protocol's own indexer.
fn is_payable(cx: &Context, own: &Leg, other: &Leg) -> bool {
    let is_named =
        |text: &str, id: Option<u64>| id.is_some() || !(text.is_empty() || text.starts_with('^'));
    let has_payee = is_named(
        &other.payout_addr,
        cx.state.addresses.find(&other.payout_addr),
    );
    let tick = own.tick.as_deref().unwrap_or_default();
    let most = Amount::power_of_ten(42);
    has_payee
        && match own.ownership {
            1 => is_named(tick, cx.state.ticks.find(tick)),
            _ => Amount::parse(&own.amount).is_some_and(|it| (Amount::zero()..most).contains(&it)),
        }
}

/// The tick and the amount are the match's, whatever the offer holds.
fn pay(
    cx: &mut Context,
    offer: &Offer,
    (own, other): (&Leg, &Leg),
    given: &str,
    has_royalties: bool,
) {
    // The protocol books a missing tick under this name.
    let tick = cx.tick(Some(own.tick.as_deref().unwrap_or("null")));
    let payee = cx.address(Some(&other.payout_addr));
    if own.ownership == 1 {
        let issue = Action {
            source_id: Some(offer.source_id),
            ..Action::default()
        };
        return cx.hand_over(tick.id, issue, payee, None);
    }
    let (amount, mut entries) = (Amount::loose(Some(given)), Entries::default());
    entries.escrow(tick, payee, &-&amount);
    let has_tick = own.tick.as_ref().is_some_and(|tick| !tick.is_empty());
    let decimals = cx.token(tick).map_or(0, |token| token.decimals);
    let split = (has_royalties && has_tick)
        .then(|| royalties::split(cx.rules.chain, other, &amount, decimals));
    let whole = || vec![(other.payout_addr.clone(), amount.clone())];
    for (address, share) in split.flatten().unwrap_or_else(whole) {
        let address = cx.address(Some(&address));
        entries.credit(tick, address, &share);
        cx.mention(address, has_tick.then_some(tick).as_slice());
    }
    cx.book(entries);
}

/// Records a fill of an order, and says whether that was its last.
fn fill(cx: &mut Context, order: &Offer, (own, other): (&Leg, &Leg), given: String) -> bool {
    let rest = |remaining: &Amount, text: &str| remaining.minus(&Amount::loose(Some(text)), FULL);
    let order = Offer {
        give_remaining: rest(&order.give_remaining, &given),
        get_remaining: rest(&order.get_remaining, &other.amount),
        ..order.clone()
    };
    let row = OrderMatch {
        action_index: cx.action,
        give_action_index: cx.action,
        give_coin_id: Some(cx.coin().into()),
        give_tick_id: cx.tick(own.tick.as_deref()).column(),
        give_amount: Some(given),
        get_action_index: order.action_index,
        get_coin_id: Some(other.chain.clone()),
        get_tick_id: cx.tick(other.tick.as_deref()).column(),
        get_amount: Some(other.amount.clone()),
        settlement_type: "instant".into(),
        status_id: "valid".into(),
    };
    cx.changes.insert(row);
    let is_complete = own.ownership == 1 || !order.give_remaining.is_positive();
    cx.state.offers.set(order);
    is_complete
}
