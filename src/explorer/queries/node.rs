//! `network` and `status`, and what the explorer asks of the rest of the node.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::actors::Hub;
use crate::actors::health::ChainHealth;
use crate::chain::{ChainId, Coin, Network};
use crate::explorer::cells::Read;
use crate::explorer::paging::Query;
use crate::explorer::{
    Explorer, Object, Outcome, Reading, catalogue, coin_code, object, unix_seconds,
};
use crate::storage::Database;
use crate::storage::registry::{self, Row};

/// The keys of `status` that hold a number for each chain.
pub const FIGURES: [&str; 8] = [
    "last_block",
    "last_block_time",
    "tip_age_seconds",
    "tip_future_seconds",
    "decoder_tip",
    "decoder_lag_blocks",
    "chain_tip",
    "chain_lag_blocks",
];

impl Explorer {
    pub(in crate::explorer) fn health(&self) -> ChainHealth {
        let mut chains = self.node.health().chains().into_iter();
        let own = chains.find(|(id, _)| *id == self.id());
        own.map(|(_, health)| health).unwrap_or_default()
    }

    /// Rows of the Decoder DB.
    pub(super) async fn decoded(
        &self,
        sql: &str,
        parameters: &[registry::Value],
    ) -> Outcome<Vec<Row>> {
        let mut view = self.chain.service(Database::Decoder).pool.view().await?;
        let rows = view.connection().fetch(sql, parameters).await?;
        view.release();
        Ok(rows)
    }

    async fn decoded_number(&self, sql: &str) -> Outcome<Option<u64>> {
        Ok((self.decoded(sql, &[]).await?.first()).and_then(|row| row[0].int()))
    }

    /// In dollars. Only mainnet coins have one.
    pub(super) async fn coin_price(&self) -> Outcome<Option<String>> {
        let ChainId { coin, network } = self.id();
        let Some(hub) = self.hub().filter(|_| network == Network::Mainnet) else {
            return Ok(None);
        };
        let price = hub.price_at(&format!("{coin}/USD"), unix_seconds()).await?;
        Ok(price.map(|it| it.price))
    }

    pub(super) fn hub(&self) -> Option<&Arc<Hub>> {
        (self.node.hub()).filter(|hub| hub.plan.network == Some(self.id().network))
    }
}

pub async fn network(reading: &mut Reading, _: &Query) -> Outcome<Object> {
    let mut totals = Object::new();
    for source in catalogue::sources().filter(|source| source.is_counted) {
        let total = reading.postings(source.table, |it| it.total()).await?;
        totals.insert(source.table.into(), total.into());
    }
    let tokens = reading.holdings(|state| state.tokens.len()).await?;
    let sql = "SELECT COUNT(DISTINCT action_index) FROM full_node_verifications";
    let proofs = reading.db().await?.scalar::<u64>(sql, []).await?;
    totals.insert("tokens".into(), tokens.into());
    totals.insert("full_node_verifications".into(), proofs.into());
    let explorer = &reading.explorer;
    let unconfirmed = explorer.decoded_number("SELECT COUNT(*) FROM mempool_transactions");
    let (unconfirmed, coin) = (unconfirmed.await?, explorer.id().coin);
    let dollars = explorer.coin_price().await?.unwrap_or("0.00".into());
    // The protocol's explorer gives these fees and this XCHAIN price when it has no other source.
    Ok(object(json!({
        "totals": totals,
        "network": { "block": reading.height(), "time": reading.stamp.time, "unconfirmed": unconfirmed },
        "fee": { "low": 1, "medium": 2, "high": 3 },
        "coin": { "name": title(coin), "symbol": coin, "price": { "btc": "1.00000000", "usd": dollars } },
        "xchain": { "name": "XChain", "symbol": "XCHAIN", "price": { "btc": "0.00000000", "usd": "0.00" } },
        "finality": { "BTC": 6, "LTC": 12, "DOGE": 60 },
    })))
}

/// A database that fails shows as nulls, so that the other chains are still reported.
pub async fn status(explorers: &[Arc<Explorer>]) -> Object {
    let mut reply = json!({ "hub_config_fetched_at": null, "hub_config_age_seconds": null });
    let others = ["available", "stale", "decoder_health", "replica_halted"];
    for key in FIGURES.into_iter().chain(others) {
        reply[key] = json!({});
    }
    for (coin, network) in Coin::ALL
        .iter()
        .flat_map(|it| Network::ALL.map(|network| (*it, network)))
    {
        let code = coin_code(ChainId::new(coin, network));
        reply["supported"][code] = format!("{} ({network})", title(coin)).into();
    }
    for explorer in explorers {
        let (id, health, now) = (explorer.id(), explorer.health(), unix_seconds());
        let tip = explorer.read(&(), |it, ()| {
            Box::pin(async { Ok((it.height(), it.stamp.time, it.is_stale())) })
        });
        let tip = tip.await.ok();
        let (height, time) = tip.map(|(height, time, _)| (height, time)).unzip();
        let decoded = explorer.decoded_number("SELECT MAX(block_index) FROM blocks");
        let decoded = decoded.await.ok().flatten();
        let coin_node = health.coin_node.map(|tip| tip.best.height);
        let lead = |a: Option<u64>, b: Option<u64>| Some(a?.saturating_sub(b?));
        let dated = time.filter(|time| *time > 0);
        let figures = [
            height,
            time,
            lead(Some(now), dated),
            lead(dated, Some(now)),
            decoded,
            lead(decoded, height),
            coin_node,
            lead(coin_node, decoded),
        ];
        let (code, is_stale) = (coin_code(id), tip.is_none_or(|(.., is_stale)| is_stale));
        for (key, figure) in FIGURES.into_iter().zip(figures) {
            reply[key][&code] = figure.into();
        }
        reply["stale"][&code] = is_stale.into();
        reply["replica_halted"][&code] =
            (health.is_follower.then(|| health.halt().is_some())).into();
        reply["decoder_health"][&code] = Value::from(match coin_node {
            _ if explorer.chain.plan.coin_node.is_none() => "unconfigured",
            Some(_) if health.halt().is_none() => "healthy",
            Some(_) => "unhealthy",
            None => "unreachable",
        });
        if !is_stale {
            reply["available"][&code] = format!("{} ({})", id.coin, id.network).into();
        }
    }
    object(reply)
}

fn title(coin: Coin) -> String {
    coin.name()[..1].to_uppercase() + &coin.name()[1..]
}
