//! ORDER_MATCH: one action for each fill of an order against those that rest on the books.

use std::ops::Bound::{Excluded, Unbounded};

use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::state::Pair;
use crate::protocol::Amount;
use crate::storage::registry::indexer::state::{Offer, OfferStatus, UnpaidMatch};
use crate::storage::registry::indexer::{CoinpayObligation, CoinpayStatus, OrderMatch};

pub const PENDING: &str = "pending_coinpay";
const PAYMENT_SECONDS: u64 = 7_200;
const FULL: u8 = Amount::FULL_PLACES;

/// Fills go at the taker's price. Of the makers that give at most what it asks per unit, the one
/// that gives most comes first, and of equals the newest.
pub fn run(cx: &mut Context, action: u64) {
    let mut taker = cx.state.offer(action).clone();
    let (give, get) = taker.amounts();
    let asked = get.over(&give, FULL);
    let pairs = counter_pairs(cx, &taker);
    let mut cursor = (asked.clone(), u64::MAX);
    while !taker.is_filled() {
        let books = pairs
            .iter()
            .filter_map(|pair| cx.state.offers.index().books.get(pair));
        let next = books
            .filter_map(|book| book.range((Unbounded, Excluded(&cursor))).next_back())
            .max();
        let Some(next) = next else { break };
        cursor = next.clone();
        let maker = cx.state.offer(cursor.1);
        if maker.source_id == taker.source_id {
            continue;
        }
        let most_given = (&maker.get_remaining).min(&taker.give_remaining);
        let most_got = (&maker.give_remaining).min(&taker.get_remaining);
        let Some((gave, got)) = fill(cx, &taker, &asked, most_given, most_got) else {
            // If even all that is left of the taker is dust, no maker can fill it.
            match fill(
                cx,
                &taker,
                &asked,
                &taker.give_remaining,
                &taker.get_remaining,
            ) {
                Some(_) => continue,
                None => break,
            }
        };
        let is_partial_ownership =
            (taker.gives_ownership || taker.gets_ownership) && (&gave, &got) != (&give, &get);
        if !is_partial_ownership && cx.may_trade(&taker, maker) {
            settle(cx, &taker, &maker.clone(), gave, got);
            taker = cx.state.offer(action).clone();
        }
    }
}

/// The books that an order can be filled from. Before a gate, a coin side matched any tick.
fn counter_pairs(cx: &Context, taker: &Offer) -> Vec<Pair> {
    let exact = Pair::of(taker).mirrored();
    if cx.gates.coinpay_native_reciprocity {
        return vec![exact];
    }
    let books = cx.state.offers.index().books.range(
        Pair {
            give_tick: 0,
            ..exact
        }..=Pair {
            give_tick: u64::MAX,
            ..exact
        },
    );
    let matches =
        |pair: &Pair| exact.give_tick == 0 || [0, exact.give_tick].contains(&pair.give_tick);
    books.map(|(pair, _)| *pair).filter(matches).collect()
}

/// What the taker would give and get, each rounded to its tick, unless either is then nothing.
fn fill(
    cx: &Context,
    taker: &Offer,
    asked: &Amount,
    most_given: &Amount,
    most_got: &Amount,
) -> Option<(Amount, Amount)> {
    let cost = most_got.times(&taker.price, FULL);
    let (gave, got) = match cost > *most_given {
        true => (most_given.clone(), most_given.times(asked, FULL)),
        false => (cost, most_got.clone()),
    };
    let places = |tick| {
        cx.token(tick)
            .map_or(Amount::COIN_PLACES, |token| token.decimals)
    };
    let (gave, got) = (
        gave.round(places(taker.give_tick())),
        got.round(places(taker.get_tick())),
    );
    (gave.is_positive() && got.is_positive()).then_some((gave, got))
}

fn settle(cx: &mut Context, taker: &Offer, maker: &Offer, gave: Amount, got: Amount) {
    cx.begin_generated("ORDER_MATCH", None, Name::default());
    let needs_coin = [taker, maker]
        .iter()
        .any(|order| order.give_tick_id == 0 || order.get_tick_id == 0);
    for (order, gave, got) in [(taker, &gave, &got), (maker, &got, &gave)] {
        cx.state.offers.update(order.action_index, |order| {
            order.give_remaining = order.give_remaining.minus(gave, FULL);
            order.get_remaining = order.get_remaining.minus(got, FULL);
            order.unpaid_matches += u64::from(needs_coin);
        });
    }
    let fill = UnpaidMatch {
        action_index: cx.action,
        maker: maker.action_index,
        taker: taker.action_index,
        give_amount: gave,
        get_amount: got,
        ..UnpaidMatch::default()
    };
    if needs_coin {
        cx.changes.insert(match_row(cx, &fill, "coinpay", PENDING));
        oblige(cx, taker, maker, fill);
    } else {
        cx.changes.insert(match_row(cx, &fill, "instant", "valid"));
        let mut entries = Entries::default();
        cx.deliver(taker, &fill.give_amount, maker.get_address(), &mut entries);
        cx.deliver(maker, &fill.get_amount, taker.get_address(), &mut entries);
        cx.book(entries);
        cx.record_trade(taker, &fill.give_amount, &fill.get_amount);
        for order in [taker.action_index, maker.action_index] {
            if cx.state.offer(order).is_filled() {
                cx.set_offer_status(order, OfferStatus::Complete);
            }
        }
    }
    cx.end_action();
}

/// Nothing moves until a COINPAY pays the seller.
fn oblige(cx: &mut Context, taker: &Offer, maker: &Offer, fill: UnpaidMatch) {
    let taker_pays = taker.give_tick_id == 0 || (maker.give_tick_id != 0 && taker.get_tick_id != 0);
    let (payer, seller, coin_amount) = match taker_pays {
        true => (taker, maker, fill.give_amount.clone()),
        false => (maker, taker, fill.get_amount.clone()),
    };
    let (action_index, expiration) = (cx.action, cx.time + PAYMENT_SECONDS);
    cx.changes.insert(CoinpayObligation {
        action_index,
        payer_address_id: payer.source_id,
        payee_address_id: seller.get_address_id,
        coin_id: cx.coin().into(),
        coin_amount: coin_amount.to_string(),
        expiration,
        block_index: cx.height,
    });
    cx.changes.insert(CoinpayStatus {
        action_index,
        coinpay_action_index: action_index,
        status_id: PENDING.into(),
    });
    for order in [maker, taker]
        .into_iter()
        .filter(|order| order.get_tick_id != 0)
    {
        cx.mention(order.get_address(), &[order.get_tick()]);
    }
    cx.state.unpaid_matches.set(UnpaidMatch {
        payee_id: seller.get_address_id,
        coin_amount,
        expiration,
        ..fill
    });
}

/// Ticks and amounts are the taker's, although `give_action_index` is the maker.
pub fn match_row(cx: &Context, fill: &UnpaidMatch, settlement: &str, status: &str) -> OrderMatch {
    let taker = cx.state.offer(fill.taker);
    OrderMatch {
        action_index: fill.action_index,
        give_action_index: fill.maker,
        give_coin_id: Some(cx.coin().into()),
        give_tick_id: taker.give_tick().column(),
        give_amount: Some(fill.give_amount.to_string()),
        get_action_index: fill.taker,
        get_coin_id: Some(cx.coin().into()),
        get_tick_id: taker.get_tick().column(),
        get_amount: Some(fill.get_amount.to_string()),
        settlement_type: settlement.into(),
        status_id: status.into(),
    }
}
