//! Markets, their books and their trades.

use std::sync::LazyLock;

use serde_json::json;

use super::lists::key;
use super::offers;
use crate::explorer::catalogue;
use crate::explorer::fields::{Fields, fields};
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading, object};
use crate::protocol::Amount;
use crate::storage::registry::Cell;

pub static MARKET: LazyLock<Fields> = LazyLock::new(|| {
    fields().number("id").tick("tick1 tick2").text(
        "last_updated tick1_price tick1_bid tick1_ask tick1_24hr_price tick1_24hr_high
         tick1_24hr_low tick1_24hr_change tick1_24hr_volume tick2_price tick2_bid tick2_ask
         tick2_24hr_price tick2_24hr_high tick2_24hr_low tick2_24hr_change tick2_24hr_volume",
    )
});

static DEAL: LazyLock<Fields> = LazyLock::new(|| {
    let amounts = fields().text("action_index give_amount get_amount");
    amounts.number("give_tick_id").block("a")
});

pub async fn markets(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let mut from = "markets WHERE tick1_id + 0 > 0 AND tick2_id + 0 > 0".to_owned();
    let (mut parameters, mut second) = (Vec::new(), None);
    if let Some(tick) = query.segments.first() {
        let id = reading.tick_id(tick).await?;
        from += " AND (tick1_id = ? OR tick2_id = ?)";
        (parameters, second) = (vec![id.into_value(); 2], id);
    }
    let (paging, db) = (query.newest_first()?, reading.db().await?);
    let page = paging.of_query(db, "id", &from, parameters).await?;
    let rows = figures(reading, &page.rows, second).await?;
    Ok(page.with(rows))
}

pub async fn market(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let ticks = ticks(reading, &query.segments).await?;
    of_pair(reading, ticks).await?.ok_or(Failure::NotFound)
}

pub(in crate::explorer) async fn of_pair(
    reading: &mut Reading,
    ticks: Option<[u64; 2]>,
) -> Outcome<Option<Object>> {
    let Some([first, second]) = ticks else {
        return Ok(None);
    };
    let sql = "SELECT id FROM markets \
               WHERE (tick1_id = ? AND tick2_id = ?) OR (tick1_id = ? AND tick2_id = ?)";
    let parameters = [first, second, second, first].map(u64::into_value);
    let id = reading.db().await?.scalar::<u64>(sql, &parameters).await?;
    Ok((figures(reading, id.as_slice(), Some(second)).await?).pop())
}

/// Each market is turned round, unless it is stored with `second` as its `tick2`.
async fn figures(reading: &mut Reading, ids: &[u64], second: Option<u64>) -> Outcome<Vec<Object>> {
    let (fields, db) = (MARKET.clone().number("tick2_id"), reading.db().await?);
    let other_side = |name: String| match name.split_at_checked("tick1".len()) {
        Some(("tick1", figure)) => format!("tick2{figure}"),
        Some(("tick2", figure)) => format!("tick1{figure}"),
        _ => name,
    };
    let turn = |mut row: Object| match row.remove("tick2_id").and_then(|id| id.as_u64()) == second {
        true => row,
        false => (row.into_iter().map(|(name, it)| (other_side(name), it))).collect(),
    };
    let rows = fields.rows(db, "markets m", "m.id", ids).await?;
    Ok(rows.into_iter().map(turn).collect())
}

pub async fn orderbook(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (asks, mut bids) = match ticks(reading, &query.segments).await? {
        // A tick against itself has one side.
        Some([a, b]) if a == b => (Vec::new(), reading.book(|it| it.levels([a, b], 1)).await?),
        Some([a, b]) => (reading.book(|it| (it.levels([a, b], 0), it.levels([b, a], 1)))).await?,
        None => Default::default(),
    };
    bids.reverse();
    let name = (!asks.is_empty() || !bids.is_empty()).then(|| query.segments.join("/"));
    let mut reply = object(json!({ "asks": asks, "bids": bids }));
    reply.extend(name.map(|name| ("market".into(), name.into())));
    Ok(reply)
}

pub async fn history(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let paging = query.newest_first()?;
    let [first, second] =
        (ticks(reading, &query.segments).await?).map_or([None; 2], |it| it.map(Some));
    let (facet, key) = match query.segments.get(2) {
        Some(address) => (
            "trader",
            key([first, second, reading.address_id(address).await?]),
        ),
        None => ("market", key([first, second])),
    };
    let page = reading.listed("order_matches", facet, key, &paging).await?;
    let (db, from) = (
        reading.db().await?,
        catalogue::list("order_matches").source.from(),
    );
    let trades = DEAL.rows(db, &from, "m.action_index", &page.rows).await?;
    let describe = |trade: Object| {
        let (gives_second, price, amount) = terms(&trade, second);
        json!({
            "type": if gives_second { "sell" } else { "buy" },
            "price": price,
            "amount": Amount::loose(Some(amount)).to_string(),
            "action_index": trade["action_index"],
            "block_index": trade["block_index"],
            "timestamp": trade["timestamp"],
        })
    };
    Ok(page.with(trades.into_iter().map(describe).collect()))
}

pub async fn orders(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let paging = query.newest_first()?;
    let ticks = ticks(reading, &query.segments).await?.unwrap_or_default();
    let source = match query.segments.get(2) {
        Some(address) => Some(reading.address_id(address).await?.unwrap_or(0)),
        None => None,
    };
    let page = paging.of_slice(&reading.book(|it| it.orders(ticks, source)).await?)?;
    let (db, from) = (reading.db().await?, catalogue::list("orders").source.from());
    let fields = DEAL.clone().text("expiration");
    let rows = fields.rows(db, &from, "m.action_index", &page.rows).await?;
    let with_state = |mut order: Object| {
        order.insert("state".into(), json!({ "expiration": order["expiration"] }));
        order
    };
    let mut orders = (page
        .rows
        .iter()
        .copied()
        .zip(rows.into_iter().map(with_state)))
    .collect();
    offers::apply_edits(db, "order", &mut orders, 0).await?;
    let describe = |index: &u64| {
        let order = orders.get(index)?;
        let (gives_second, price, amount) = terms(order, Some(ticks[1]));
        Some(json!({
            "type": if gives_second { "buy" } else { "sell" },
            "price": price,
            "amount": amount,
            "action_index": index,
            "expiration": order["state"]["expiration"],
        }))
    };
    let rows = page.rows.iter().filter_map(describe).collect();
    Ok(page.with(rows))
}

/// Whether a deal gives the market's second tick, and its price and amount of the first.
fn terms(deal: &Object, second: Option<u64>) -> (bool, String, &str) {
    let gives_second = deal["give_tick_id"].as_u64() == second;
    let mut amounts = ["give_amount", "get_amount"].map(|it| deal[it].as_str().unwrap_or_default());
    amounts.swap(0, usize::from(gives_second));
    let price = offers::price(amounts[1], amounts[0]);
    (gives_second, price.to_string(), amounts[0])
}

pub(in crate::explorer) async fn ticks(
    reading: &mut Reading,
    names: &[String],
) -> Outcome<Option<[u64; 2]>> {
    (reading.holdings(|it| Some([it.tick_id(&names[0])?, it.tick_id(&names[1])?]))).await
}
