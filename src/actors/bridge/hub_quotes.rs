//! The hub's prices of BTC, LTC and DOGE, for the values of transfers.

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::actors::hub::Hub;
use crate::bridge::prices::Price;
use crate::chain::Coin;
use crate::limits::bridge::HUB_PRICE_SECONDS;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::bridge::Quotes;

impl Quotes for Hub {
    fn covers(&self, asset: &str) -> bool {
        Coin::ALL.iter().any(|coin| coin.tick() == asset)
    }

    fn at<'a>(
        &'a self,
        asset: &'a str,
        time: u64,
    ) -> BoxFuture<'a, Result<Option<Price>, StoreError>> {
        async move {
            let round = self.price_at(&format!("{asset}/USD"), time).await?;
            Ok(round.and_then(|round| {
                let price = Price {
                    asset: asset.to_owned(),
                    usd: Amount::parse(&round.price)
                        .filter(Amount::is_positive)?
                        .to_string(),
                    time: round.block_timestamp,
                    stale_at: round.block_timestamp + HUB_PRICE_SECONDS,
                    origin: format!("hub:{}", round.round_number),
                    height: 0,
                };
                (time < price.stale_at).then_some(price)
            }))
        }
        .boxed()
    }

    fn horizon(&self) -> BoxFuture<'_, Result<u64, StoreError>> {
        let latest = self.price_at("BTC/USD", u64::MAX);
        async { Ok(latest.await?.map_or(0, |round| round.block_timestamp)) }.boxed()
    }
}
