//! Stored prices, and the USD values that they give.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::BoxFuture;

use super::tables::PriceRow;
use super::{Session, column, select, text};
use crate::bridge::Transfer;
use crate::bridge::prices::{LONGEST_IN_FORCE_SECONDS, Price, in_force};
use crate::bridge::transfer::{Clocks, Due};
use crate::storage::StoreError;
use crate::storage::registry::Cell;

/// Prices that are kept elsewhere, and go before the feeds'.
pub trait Quotes: Send + Sync {
    fn covers(&self, asset: &str) -> bool;

    /// The time of the newest price. An answer for a later time may still change.
    fn horizon(&self) -> BoxFuture<'_, Result<u64, StoreError>>;

    fn at<'a>(
        &'a self,
        asset: &'a str,
        time: u64,
    ) -> BoxFuture<'a, Result<Option<Price>, StoreError>>;
}

/// The name of the clock that shows the quotes' horizon.
pub(super) const QUOTES: &str = "quotes";

impl Session {
    pub(super) async fn add_prices(
        &mut self,
        feed: &str,
        prices: Vec<Price>,
    ) -> Result<(), StoreError> {
        let mut new = Vec::new();
        for Price {
            asset,
            usd,
            time,
            stale_at,
            origin,
            height,
        } in prices
        {
            // A feed that is asked gives its last answer again.
            let known =
                "SELECT 1 FROM prices WHERE asset = ? AND time = ? AND feed = ? AND usd = ?";
            let key = [text(&asset), time.into_value(), text(feed), text(&usd)];
            if self.connection.fetch(known, &key).await?.is_empty() {
                let feed = feed.to_owned();
                new.push(PriceRow {
                    asset,
                    time,
                    feed,
                    height,
                    usd,
                    stale_at,
                    origin,
                });
            }
        }
        self.revalue(&new).await?;
        self.put(new).await
    }

    /// The chain of a feed may be read later than the chains whose transfers it prices.
    pub(super) async fn revalue(&mut self, changed: &Vec<PriceRow>) -> Result<(), StoreError> {
        let mut spans = BTreeMap::new();
        for price in changed {
            let (since, until) = spans.entry(&price.asset).or_insert((price.time, 0));
            (*since, *until) = (price.time.min(*since), price.stale_at.max(*until));
        }
        for (asset, (since, until)) in spans {
            let sql = "SELECT group_id FROM transfers WHERE time >= ? AND time < ? AND asset = ?";
            let span = [since.into_value(), until.into_value(), text(asset)];
            let groups = column(self.connection.fetch(sql, &span).await?)?;
            self.touch(groups).await?;
        }
        Ok(())
    }

    pub(super) async fn value(
        &mut self,
        transfers: &mut [Transfer<'_>],
        quotes: Option<&dyn Quotes>,
        clocks: &Clocks,
    ) -> Result<(), StoreError> {
        let wanted = transfers.iter().filter_map(Transfer::price_wanted);
        let wanted = Vec::from_iter(BTreeSet::from_iter(wanted));
        let mut found = BTreeMap::new();
        // One query serves the times that are near each other.
        for run in wanted.chunk_by(|a, b| a.0 == b.0 && b.1 - a.1 < LONGEST_IN_FORCE_SECONDS) {
            let ((asset, first), (_, last)) = (run[0], run[run.len() - 1]);
            let prices = self.prices(asset, first, last).await?;
            for (_, time) in run {
                let quoted = match quotes.filter(|it| it.covers(asset)) {
                    Some(quotes) => quotes.at(asset, *time).await?,
                    None => None,
                };
                let price = quoted.or_else(|| in_force(&prices, *time).cloned());
                found.extend(price.map(|price| ((asset.to_owned(), *time), price)));
            }
        }
        let horizon = clocks.get(QUOTES).map_or(0, |clock| clock.time);
        for transfer in transfers {
            if let Some((asset, time)) = transfer.price_wanted()
                && quotes.is_some_and(|it| it.covers(asset) && horizon <= time)
            {
                transfer.due.get_or_insert(Due::Time(QUOTES.into(), time));
            }
            let wanted = transfer
                .price_wanted()
                .map(|(asset, time)| (asset.to_owned(), time));
            if let Some(price) = wanted.and_then(|wanted| found.get(&wanted)) {
                transfer.value_at(price);
            }
        }
        Ok(())
    }

    /// All that may be in force between two times.
    async fn prices(
        &mut self,
        asset: &str,
        first: u64,
        last: u64,
    ) -> Result<Vec<Price>, StoreError> {
        let since = first.saturating_sub(LONGEST_IN_FORCE_SECONDS);
        let span = [text(asset), since.into_value(), last.into_value()];
        let condition = "WHERE asset = ? AND time >= ? AND time <= ? ORDER BY time, feed";
        let rows: Vec<PriceRow> = select(&mut self.connection, condition, &span).await?;
        let price = |PriceRow {
                         asset,
                         time,
                         height,
                         usd,
                         stale_at,
                         origin,
                         ..
                     }| Price {
            asset,
            usd,
            time,
            stale_at,
            origin,
            height,
        };
        Ok(rows.into_iter().map(price).collect())
    }
}
