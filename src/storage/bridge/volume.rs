//! Adds transfers up, exactly, which neither engine's SQL can do with 256-bit amounts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Query, cell, parse};
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::registry::Value;
use crate::storage::sql::Connection;

/// What was sent on one route, in one token.
#[derive(Debug, Default, Serialize)]
pub struct Volume {
    #[serde(flatten)]
    pub route: Route,
    pub transfers: u64,
    #[serde(serialize_with = "decimal")]
    pub amount: Option<Amount>,
    #[serde(serialize_with = "decimal")]
    pub scaled: Option<Amount>,
    /// Of the `priced` transfers.
    #[serde(serialize_with = "decimal")]
    pub usd_value: Option<Amount>,
    pub priced: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Route {
    protocol: String,
    source_chain: Option<String>,
    destination_chain: Option<String>,
    source_token: Option<String>,
    source_symbol: Option<String>,
}

#[derive(Deserialize)]
struct Sums<'a> {
    source_amount: Option<&'a str>,
    source_scaled: Option<&'a str>,
    usd_value: Option<&'a str>,
}

impl Query {
    /// `None` if there are more transfers than `most`.
    pub async fn volume(
        &self,
        connection: &mut Connection,
        most: u64,
    ) -> Result<Option<Vec<Volume>>, StoreError> {
        let mut count = 0;
        for (condition, parameters) in self.conditions() {
            let sql = format!(
                "SELECT COUNT(*) FROM (SELECT 1 FROM transfers WHERE {condition} LIMIT {}) AS found",
                most + 1
            );
            count += connection
                .scalar::<u64>(&sql, &parameters)
                .await?
                .unwrap_or(0);
        }
        if count > most {
            return Ok(None);
        }
        let mut volumes: BTreeMap<Route, Volume> = BTreeMap::new();
        for (condition, parameters) in self.conditions() {
            let sql = format!("SELECT record FROM transfers WHERE {condition} AND is_volume = 1");
            let add = |row: Vec<Value>| {
                let record: String = cell(&mut row.into_iter())?;
                volumes
                    .entry(parse(&record)?)
                    .or_default()
                    .add(parse(&record)?);
                Ok(())
            };
            connection.for_each(&sql, &parameters, add).await?;
        }
        let volumes = volumes
            .into_iter()
            .map(|(route, it)| Volume { route, ..it });
        Ok(Some(volumes.collect()))
    }
}

impl Volume {
    fn add(&mut self, sums: Sums) {
        self.transfers += 1;
        self.priced += u64::from(sums.usd_value.is_some());
        let totals = [&mut self.amount, &mut self.scaled, &mut self.usd_value];
        for (total, part) in
            totals
                .into_iter()
                .zip([sums.source_amount, sums.source_scaled, sums.usd_value])
        {
            if let Some(part) = part.and_then(Amount::parse) {
                *total.get_or_insert_default() += &part;
            }
        }
    }
}

fn decimal<S: serde::Serializer>(
    amount: &Option<Amount>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    amount.as_ref().map(Amount::to_string).serialize(serializer)
}
