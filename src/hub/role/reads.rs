//! What a hub tells without changing anything.

use serde_json::{Value as Json, json};

use super::params;
use crate::hub::wire::{self, SCHEMA_VERSION};
use crate::limits::hub::WATERMARK_INTERVAL;
use crate::storage::StoreError;
use crate::storage::hub::{Mirrored, Setting, now};
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;
use crate::sync::server::json::Object;

/// Of each coin's consensus parameters in XChain v0.10.0, by network. Clients compare theirs.
const CONSENSUS_HASHES: &str = include_str!("../../../config/consensus_hashes.toml");

/// A page of a table, or the price that each feed has now.
pub struct Snapshot {
    pub table: Mirrored,
    pub after: u64,
    pub limit: u64,
    pub is_latest: bool,
}

impl Snapshot {
    pub async fn read(self, hub: &mut Connection, watermark: u64) -> Result<Vec<u8>, StoreError> {
        let Self { table, limit, .. } = self;
        let is_latest = self.is_latest && table == Mirrored::OraclePrices;
        let (condition, bound) = match is_latest {
            true => (
                "effective_at = (SELECT MAX(effective_at) FROM oracle_prices WHERE source_address = t.source_address \
                 AND tick = t.tick AND coin = t.coin AND fiat = t.fiat AND effective_at <= ?)",
                watermark,
            ),
            false => ("id > ?", self.after),
        };
        let clause = format!(
            "WHERE {condition} AND {} ORDER BY id LIMIT ?",
            table.served()
        );
        let (mut body, mut count) = (Object::default(), 0);
        body.field("table", table.name());
        body.open("rows", b'[');
        let write = |row| {
            wire::write(body.element(), table, row, &[]);
            count += 1;
            Ok(())
        };
        let bounds = [bound, limit].map(Cell::into_value);
        hub.for_each(&table.table().select(&clause), &bounds, write)
            .await?;
        body.close(b']');
        body.field("count", count);
        if table == Mirrored::OraclePrices {
            body.field("mode", if is_latest { "latest" } else { "page" });
        }
        body.field("watermark", watermark);
        body.field("schema_version", SCHEMA_VERSION);
        Ok(body.finish())
    }
}

pub async fn ready_frame(hub: &mut Connection) -> Result<Json, StoreError> {
    let mut ids = json!({});
    for table in Mirrored::ALL {
        let sql = format!(
            "SELECT id FROM `{}` WHERE {} ORDER BY id DESC LIMIT 1",
            table.name(),
            table.served()
        );
        ids[table.name()] = hub.scalar::<u64>(&sql, []).await?.unwrap_or(0).into();
    }
    Ok(json!({
        "type": "ready",
        "max_ids": ids,
        "watermark": now(),
        "watermark_interval_ms": WATERMARK_INTERVAL.as_millis(),
    }))
}

/// `getallconfigs`
pub async fn configs(hub: &mut Connection, params: &Json) -> Result<Json, StoreError> {
    let since = params::leading_number(&params["since_updated_at"]).unwrap_or(0);
    let (mut tree, mut watermark) = (json!({}), 0);
    for (Setting { path, value }, time) in Setting::all(hub).await? {
        watermark = watermark.max(time);
        if time.unsigned_abs() >= since {
            let [coin, network, module, name] = path;
            tree[coin][network][module][name] = value.into();
        }
    }
    let hashes: Json = toml::from_str(CONSENSUS_HASHES).expect("the file is compiled in");
    Ok(
        json!({ "configs": tree, "seq": 0, "watermark": watermark, "coin_consensus_hashes": hashes }),
    )
}

/// `getprice`
pub async fn price(hub: &mut Connection, params: &Json) -> Result<Json, StoreError> {
    const MAX_AGE_SECONDS: u64 = 1_800;
    let Some(pair) = params["coin_pair"].as_str().filter(|it| !it.is_empty()) else {
        return Ok(json!({ "error": "coin_pair is required" }));
    };
    let table = Mirrored::Rounds;
    let clause = "WHERE coin_pair = ? AND status = 'finalized' ORDER BY block_timestamp DESC, round_number DESC LIMIT 1";
    let name = [Value::Text(pair.into())];
    let Some(row) = hub.fetch(&table.table().select(clause), &name).await?.pop() else {
        return Ok(json!({ "error": format!("no price data for {pair}") }));
    };
    let age = now().saturating_sub(table.record(&row).number("block_timestamp"));
    if age > MAX_AGE_SECONDS {
        let text =
            format!("oracle price for {pair} is stale (age {age}s exceeds max {MAX_AGE_SECONDS}s)");
        return Ok(json!({ "error": text }));
    }
    let mut text = Vec::new();
    wire::write(&mut text, table, row, &[]);
    Ok(serde_json::from_slice(&text).expect("a row is written as JSON"))
}
