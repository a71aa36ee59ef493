//! Finds a pair's highest round that is not after a time or a height.
//!
//! Neither need rise with the round, so no index of the database can seek to it. Each pair that a
//! ledger asks for has one in memory instead, of 24 bytes a round.

use foldhash::HashMap;

use super::prices::{USABLE, select_rounds};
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
    last_found: Vec<Price>,
}

struct Entry {
    round: u64,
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
            last_found: Vec::new(),
        });
        let pair = Value::Text(pair.into());
        if let Some(first) = index.unread_from.take() {
            index.read(hub, &pair, column, first).await?;
        }
        let count = index.entries.partition_point(|it| it.lowest_value <= bound);
        let Some(round) = index.entries[..count].last().map(|it| it.round) else {
            return Ok(Vec::new());
        };
        if index.last_found.first().map(|it| it.round_number) != Some(round) {
            let key = [round.into_value(), pair];
            index.last_found =
                select_rounds(hub, "round_number = ? AND coin_pair = ?", &key).await?;
        }
        Ok(index.last_found.clone())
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
        let kept = self.entries.partition_point(|it| it.round < first);
        self.entries.truncate(kept);
        self.last_found.clear();
        // After the first read, the few newest rounds are found faster by round than by pair.
        let name = if kept == 0 {
            "coin_pair"
        } else {
            "SUBSTR(coin_pair, 1)"
        };
        let sql = format!(
            "SELECT round_number, {column} FROM price_snapshots WHERE {name} = ? AND round_number >= ? AND {USABLE}"
        );
        let add = |row: Row| {
            let mut numbers = row.into_iter().map(u64::from_value);
            let [round, value] = [(); 2].map(|()| numbers.next().flatten().unwrap_or(0));
            self.entries.push(Entry {
                round,
                value,
                lowest_value: value,
            });
            Ok(())
        };
        hub.for_each(&sql, [pair, &first.into_value()], add).await?;
        self.entries[kept..].sort_unstable_by_key(|it| it.round);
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
