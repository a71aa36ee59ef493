//! Prices within a window of time.

use std::cmp::Reverse;

use crate::ledger::hub::{Feed, OraclePrice, Price, Window};
use crate::protocol::collation::general_ci_key;
use crate::storage::StoreError;
use crate::storage::hub::{Mirrored, Record};
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::{Connection, Dialect};

pub(super) const PRICE_COLUMNS: &str = "price, round_number, block_timestamp";
pub(super) const USABLE: &str = "status = 'finalized' AND price IS NOT NULL";

/// The pair's newest price at a time, however old it is then.
pub async fn price_at(
    hub: &mut Connection,
    pair: &str,
    time: u64,
) -> Result<Option<Price>, StoreError> {
    let window = Window {
        from: 0,
        to: time,
        newest_only: true,
    };
    Ok(rounds_in(hub, pair, window).await?.pop())
}

pub(super) async fn rounds_in(
    hub: &mut Connection,
    pair: &str,
    window: Window,
) -> Result<Vec<Price>, StoreError> {
    let mut bounds = [
        Value::Text(pair.into()),
        window.from.into_value(),
        window.to.into_value(),
    ];
    let condition = "coin_pair = ? AND block_timestamp BETWEEN ? AND ?";
    if window.newest_only {
        let sql = format!(
            "SELECT block_timestamp FROM price_snapshots WHERE {condition} AND {USABLE} ORDER BY block_timestamp DESC LIMIT 1"
        );
        bounds[1] = hub.scalar::<u64>(&sql, &bounds).await?.into_value();
    }
    let sql = format!("SELECT {PRICE_COLUMNS} FROM price_snapshots WHERE {condition} AND {USABLE}");
    let rows = hub.fetch(&sql, &bounds).await?;
    let mut prices = Vec::from_iter(rows.into_iter().filter_map(read_price));
    prices.sort_by_key(|it| Reverse((it.block_timestamp, it.round_number)));
    prices.truncate(window.length());
    Ok(prices)
}

pub(super) fn read_price(row: Row) -> Option<Price> {
    let mut cells = row.into_iter();
    Some(Price {
        price: String::from_value(cells.next()?)?,
        round_number: u64::from_value(cells.next()?)?,
        block_timestamp: u64::from_value(cells.next()?)?,
    })
}

/// The database narrows the rows down, and the protocol's collation decides.
pub(super) async fn feed_in(
    hub: &mut Connection,
    feed: &Feed,
    window: Window,
) -> Result<Vec<OraclePrice>, StoreError> {
    let (table, tick) = (Mirrored::OraclePrices, general_ci_key(&feed.tick));
    let texts = [&feed.source_address, &feed.coin, &feed.fiat].map(|it| Value::Text(it.clone()));
    let mut bounds = Vec::from_iter(
        texts
            .into_iter()
            .chain([window.from, window.to].map(Cell::into_value)),
    );
    let within = "source_address = ? AND coin = ? AND fiat = ? AND effective_at BETWEEN ? AND ?";
    let mut rows = Vec::new();
    if hub.dialect() == Dialect::Sqlite {
        let clause =
            format!("INDEXED BY oracle_prices_odd_ticks WHERE {within} AND tick GLOB '*[^!-~]*'");
        rows = hub.fetch(&table.table().select(&clause), &bounds).await?;
    }
    let plain = if tick.is_ascii() { &tick } else { &feed.tick };
    bounds.push(Value::Text(plain.clone()));
    if window.newest_only {
        let sql = format!(
            "SELECT effective_at FROM oracle_prices WHERE {within} AND tick = ? ORDER BY effective_at DESC LIMIT 1"
        );
        bounds[3] = hub.scalar::<u64>(&sql, &bounds).await?.into_value();
    }
    let clause = format!("WHERE {within} AND tick = ?");
    rows.extend(hub.fetch(&table.table().select(&clause), &bounds).await?);

    let mut rows = Vec::from_iter(rows.iter().map(|row| table.record(row)));
    rows.retain(|it| general_ci_key(it.text("tick")) == tick);
    rows.sort_by_key(|it| {
        Reverse(["effective_at", "action_index", "source_chain"].map(|name| it.cell(name)))
    });
    rows.dedup_by_key(|it| it.number("id"));
    let read = |row: Record| OraclePrice {
        value: row.get("value"),
        fee: row.get("fee"),
        effective_at: row.number("effective_at"),
    };
    Ok(rows.into_iter().take(window.length()).map(read).collect())
}

impl Window {
    /// The most rows that it asks for.
    fn length(self) -> usize {
        if self.newest_only { 1 } else { usize::MAX }
    }
}
