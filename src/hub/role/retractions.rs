//! The three retractions, and the fence that keeps a retracted price from coming back.

use std::cmp::Reverse;

use serde_json::{Value as Json, json};

use super::{Outcome, Role, error, params, refused};
use crate::chain::Coin;
use crate::hub::wire::Retraction;
use crate::protocol::js::{self, Number};
use crate::storage::StoreError;
use crate::storage::catalogue::current_time;
use crate::storage::hub::{HubWriter, Mirrored};
use crate::storage::registry::{Cell, Row, Value};

pub const STALE: &str = "stale (retracted generation)";

impl Role {
    pub(super) async fn retract_prices(
        &mut self,
        writer: &mut HubWriter,
        params: &Json,
    ) -> Outcome {
        let (retraction, mut counts) = (read(params)?, json!({}));
        for table in [Mirrored::Rounds, Mirrored::OraclePrices] {
            let rows = self.hit(writer, table, &retraction).await?;
            writer.remove(table, &rows).await?;
            counts[table.name()] = rows.len().into();
        }
        if let Some(generation) = retraction.retraction_generation {
            let (chain, from) = (retraction.source_chain, retraction.from_action_index);
            if fence(writer, &chain).await? < Some((generation, Reverse(from))) {
                let row = [
                    chain.into_value(),
                    generation.into_value(),
                    from.into_value(),
                    current_time().into_value(),
                ];
                let sql = "REPLACE INTO price_ingest_watermarks VALUES (?, ?, ?, ?)";
                writer.connection.execute(sql, &row).await?;
            }
        }
        Ok(json!({ "retracted": counts }))
    }

    /// Matches and calls stay, as `retracted`.
    pub(super) async fn retract_signed(
        &mut self,
        writer: &mut HubWriter,
        table: Mirrored,
        params: &Json,
    ) -> Outcome {
        let retraction = read(params)?;
        let mut rows = self.hit(writer, table, &retraction).await?;
        for row in &mut rows {
            row[table.table().position("status")] = Value::Text("retracted".into());
        }
        writer.put(table, rows, |_, new| new).await?;
        Ok(json!({
            "status": "ok",
            "source_chain": retraction.source_chain,
            "from_action_index": params["from_action_index"],
        }))
    }

    /// Subscribers are told if there are any.
    async fn hit(
        &mut self,
        writer: &mut HubWriter,
        table: Mirrored,
        retraction: &Retraction,
    ) -> Outcome<Vec<Row>> {
        let (condition, bounds) = retraction
            .condition(table)
            .expect("these tables are retracted from");
        let condition = format!("({condition}) AND {}", table.served());
        let rows = writer.select(table, &condition, &bounds).await?;
        if !rows.is_empty() {
            self.frames.push(retraction.frame(table).into());
        }
        Ok(rows)
    }
}

pub(super) async fn check_fence(
    writer: &mut HubWriter,
    coin: Coin,
    action_index: u64,
    generation: u64,
) -> Outcome<()> {
    match fence(writer, coin.tick()).await? {
        Some((retracted, Reverse(from))) if generation <= retracted && action_index >= from => {
            Err(refused(STALE))
        }
        _ => Ok(()),
    }
}

/// The highest generation that was retracted, and the lowest action retracted at it.
async fn fence(
    writer: &mut HubWriter,
    chain: &str,
) -> Result<Option<(u64, Reverse<u64>)>, StoreError> {
    let sql = "SELECT retraction_generation, from_action_index FROM price_ingest_watermarks WHERE source_chain = ?";
    let rows = writer
        .connection
        .fetch(sql, [&Value::Text(chain.into())])
        .await?;
    let mut numbers = rows.into_iter().flatten().filter_map(u64::from_value);
    Ok(numbers.next().zip(numbers.next().map(Reverse)))
}

fn read(params: &Json) -> Outcome<Retraction> {
    let coin = params::coin(params, "source_chain")?;
    params::required(params, "from_action_index")?;
    let bound = |name: &str, least: u64| {
        let text = Some(params::text(&params[name])).filter(|it| !js::trim(it).is_empty());
        let number = text.and_then(|it| params::in_range(Number::parse(&it)?.to_safe_integer()?));
        match number.filter(|it| *it >= least) {
            None if !params[name].is_null() => Err(error(format!("invalid {name}"))),
            number => Ok(number),
        }
    };
    let from = bound("from_action_index", 0)?.unwrap_or(0);
    Ok(Retraction {
        source_chain: coin.tick().into(),
        from_action_index: from,
        to_action_index: bound("to_action_index", from)?,
        retraction_generation: bound("retraction_generation", 0)?,
        ..Retraction::default()
    })
}
