//! Finds a pair's highest round that is not after a time or a height.
//!
//! Neither need rise with the round, so no index of the database can seek to it. Each pair that a
//! ledger asks for has one in memory instead, of about 70 bytes a round.

use foldhash::HashMap;

use super::prices::{PRICE_COLUMNS, USABLE, read_price};
use crate::ledger::hub::Price;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;

/// By pair and column.
#[derive(Default)]
pub struct Rounds(HashMap<(String, &'static str), Index>);

struct Index {
    /// By round.
    entries: Vec<Entry>,
    /// The rounds from this one up are still to be read.
    unread_from: Option<u64>,
}

struct Entry {
    price: Price,
    value: u64,
    /// Of this round and all higher ones. It never falls from one entry to the next.
    lowest_value: u64,
}

impl Rounds {
    pub fn forget_from(&mut self, round: Option<u64>) {
        for index in self.0.values_mut() {
            index.unread_from = index.unread_from.into_iter().chain(round).min();
        }
    }

    /// At most one: the highest round whose `column` is at most `bound`.
    pub async fn latest(
        &mut self,
        hub: &mut Connection,
        pair: &str,
        column: &'static str,
        bound: u64,
    ) -> Result<Vec<Price>, StoreError> {
        let index = self.0.entry((pair.into(), column)).or_insert(Index {
            entries: Vec::new(),
            unread_from: Some(0),
        });
        if let Some(first) = index.unread_from.take() {
            index
                .read(hub, &Value::Text(pair.into()), column, first)
                .await?;
        }
        let count = index.entries.partition_point(|it| it.lowest_value <= bound);
        Ok(Vec::from_iter(
            index.entries[..count].last().map(|it| it.price.clone()),
        ))
    }
}

impl Index {
    async fn read(
        &mut self,
        hub: &mut Connection,
        pair: &Value,
        column: &str,
        first: u64,
    ) -> Result<(), StoreError> {
        let kept = self
            .entries
            .partition_point(|it| it.price.round_number < first);
        self.entries.truncate(kept);
        // After the first read, the few newest rounds are found faster by round than by pair.
        let name = if kept == 0 {
            "coin_pair"
        } else {
            "SUBSTR(coin_pair, 1)"
        };
        let sql = format!(
            "SELECT {PRICE_COLUMNS}, {column} FROM price_snapshots WHERE {name} = ? AND round_number >= ? AND {USABLE}"
        );
        let add = |mut row: Row| {
            let value = row.pop().and_then(u64::from_value).unwrap_or(0);
            self.entries.extend(read_price(row).map(|price| Entry {
                price,
                value,
                lowest_value: value,
            }));
            Ok(())
        };
        hub.for_each(&sql, [pair, &first.into_value()], add).await?;
        self.entries[kept..].sort_unstable_by_key(|it| it.price.round_number);
        let mut lowest = u64::MAX;
        for (position, entry) in self.entries.iter_mut().enumerate().rev() {
            lowest = lowest.min(entry.value);
            if std::mem::replace(&mut entry.lowest_value, lowest) == lowest && position < kept {
                break;
            }
        }
        Ok(())
    }
}
