//! The `markets` table: each pair's last price, its range of offers and its day's trading.
//! No hash covers it and no rule reads it.

use crate::ledger::context::Context;
use crate::ledger::fees::DAY_SECONDS;
use crate::ledger::state::Pair;
use crate::protocol::Amount;
use crate::storage::registry::indexer::Market;
use crate::storage::registry::indexer::state::{Offer, OfferKind, Trade};

/// How many markets with day-old figures a block brings up to date.
const STALE_PER_BLOCK: usize = 25;

impl Context<'_> {
    /// Has an order's market refreshed at the end of the block, and gives its id.
    pub fn touch_market(&mut self, order: &Offer) -> Option<u64> {
        if order.kind != OfferKind::Order || order.cross_chain {
            return None;
        }
        let (tick1_id, tick2_id) = (order.get_tick_id, order.give_tick_id);
        let id = self
            .state
            .markets
            .index()
            .find(tick1_id, tick2_id)
            .unwrap_or_else(|| {
                let id = self.state.markets.count() + 1;
                self.state.markets.set(market_row(
                    id,
                    [tick1_id, tick2_id],
                    Default::default(),
                    None,
                ));
                id
            });
        // A market against the coin is listed, but has no figures.
        if tick1_id != 0 && tick2_id != 0 {
            self.touched_markets.insert(id);
        }
        Some(id)
    }

    pub fn record_trade(&mut self, taker: &Offer, gave: &Amount, got: &Amount) {
        let Some(market_id) = self.touch_market(taker) else {
            return;
        };
        let gave_tick1 = self
            .state
            .markets
            .get(market_id)
            .is_some_and(|market| market.tick1_id == taker.give_tick_id);
        let (tick1_amount, tick2_amount) = if gave_tick1 { (gave, got) } else { (got, gave) };
        self.state.trades.set(Trade {
            action_index: self.action,
            market_id,
            block_time: self.time,
            tick1_price: tick2_amount.over(tick1_amount, Amount::FULL_PLACES),
            tick2_price: tick1_amount.over(tick2_amount, Amount::FULL_PLACES),
            tick1_amount: tick1_amount.clone(),
            tick2_amount: tick2_amount.clone(),
        });
    }
}

pub fn refresh(cx: &mut Context) {
    for id in std::mem::take(&mut cx.touched_markets) {
        refresh_market(cx, id);
    }
    let stale = cx
        .state
        .markets
        .index()
        .by_update_time
        .before(cx.time.saturating_sub(DAY_SECONDS));
    for id in Vec::from_iter(stale.take(STALE_PER_BLOCK)) {
        refresh_market(cx, id);
    }
}

/// One tick's figures, with prices in the other tick.
#[derive(Default)]
struct Figures {
    price: Amount,
    highest_offer: Amount,
    lowest_offer: Amount,
    price_a_day_ago: Amount,
    high: Amount,
    low: Amount,
    volume: Amount,
}

fn refresh_market(cx: &mut Context, id: u64) {
    let Some(ticks) = cx
        .state
        .markets
        .get(id)
        .map(|market| [market.tick1_id, market.tick2_id])
    else {
        return;
    };
    let day_ago = cx.time.saturating_sub(DAY_SECONDS);
    let trades = Vec::from_iter(
        cx.state
            .trades
            .index()
            .of(id)
            .filter_map(|action| cx.state.trades.get(action)),
    );
    let figures = [0, 1].map(|side| {
        let price = |trade: &&'_ Trade| [&trade.tick1_price, &trade.tick2_price][side].clone();
        let today = trades.iter().filter(|trade| trade.block_time >= day_ago);
        let offers = extreme_prices(cx, ticks[side], ticks[1 - side]);
        let mut figures = Figures {
            price: trades.last().map(price).unwrap_or_default(),
            highest_offer: offers.iter().max().cloned().unwrap_or_default(),
            lowest_offer: offers.iter().min().cloned().unwrap_or_default(),
            price_a_day_ago: trades
                .iter()
                .rfind(|trade| trade.block_time <= day_ago)
                .map(price)
                .unwrap_or_default(),
            high: today.clone().map(price).max().unwrap_or_default(),
            low: today.clone().map(price).min().unwrap_or_default(),
            volume: Amount::zero(),
        };
        today.for_each(|trade| figures.volume += [&trade.tick1_amount, &trade.tick2_amount][side]);
        figures
    });
    // Block times can go back, so a second day is kept, and the last trade before that.
    let is_old = |trade: &&&Trade| trade.block_time < day_ago.saturating_sub(DAY_SECONDS);
    let old = Vec::from_iter(
        trades
            .iter()
            .filter(is_old)
            .rev()
            .skip(1)
            .map(|trade| trade.action_index),
    );
    old.into_iter()
        .for_each(|action| cx.state.trades.remove(action));
    cx.state
        .markets
        .set(market_row(id, ticks, figures, Some(cx.time)));
}

/// The prices of `tick` in `other` at both ends of the books on either side.
fn extreme_prices(cx: &Context, tick: u64, other: u64) -> Vec<Amount> {
    let selling = Pair {
        give_tick: tick,
        get_tick: other,
        ..Pair::default()
    };
    let books = [selling, selling.mirrored()].map(|pair| cx.state.offers.index().books.get(&pair));
    let ends = books
        .into_iter()
        .flatten()
        .flat_map(|book| book.first().into_iter().chain(book.last()));
    let price = |&(_, action): &(Amount, u64)| {
        let order = cx.state.offer(action);
        let (give, get) = order.amounts();
        if order.give_tick_id == tick {
            get.over(&give, Amount::FULL_PLACES)
        } else {
            order.price.clone()
        }
    };
    ends.map(price).filter(Amount::is_positive).collect()
}

impl Figures {
    /// In per cent.
    fn change(&self) -> String {
        let rise = self.price.minus(&self.price_a_day_ago, 8);
        rise.over(&self.price_a_day_ago, 8)
            .times(&100.into(), 2)
            .to_string()
    }
}

fn market_row(
    id: u64,
    [tick1_id, tick2_id]: [u64; 2],
    [one, two]: [Figures; 2],
    last_updated: Option<u64>,
) -> Market {
    Market {
        id,
        tick1_id,
        tick1_price: one.price.to_string(),
        tick1_bid: one.highest_offer.to_string(),
        tick1_ask: one.lowest_offer.to_string(),
        tick1_24hr_price: one.price_a_day_ago.to_string(),
        tick1_24hr_high: one.high.to_string(),
        tick1_24hr_low: one.low.to_string(),
        tick1_24hr_change: one.change(),
        tick1_24hr_volume: one.volume.to_string(),
        tick2_id,
        tick2_price: two.price.to_string(),
        tick2_bid: two.highest_offer.to_string(),
        tick2_ask: two.lowest_offer.to_string(),
        tick2_24hr_price: two.price_a_day_ago.to_string(),
        tick2_24hr_high: two.high.to_string(),
        tick2_24hr_low: two.low.to_string(),
        tick2_24hr_change: two.change(),
        tick2_24hr_volume: two.volume.to_string(),
        last_updated,
    }
}
