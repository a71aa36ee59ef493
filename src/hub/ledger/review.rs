//! Finds the first committed block whose questions the hub's rows now answer otherwise.

use super::{Oracle, digest, due};
use crate::ledger::hub::{Answer, Due, Question};
use crate::limits::READ_BLOCKS;
use crate::storage::hub::{Mark, Reach};
use crate::storage::registry::indexer::readings::Reading;
use crate::storage::registry::{Cell, Row};
use crate::storage::{Reader, StoreError};

impl Oracle {
    /// The ledger's blocks agree with the rows at `reviewed`. Returns the height of the first that
    /// does not with the open snapshot.
    pub async fn review(
        &mut self,
        ledger: &mut Reader,
        reviewed: Mark,
    ) -> Result<Option<u64>, StoreError> {
        let reach = Reach::since(self.hub.connection(), reviewed).await?;
        let Some(mut height) = first_within(ledger, reach).await? else {
            return Ok(None);
        };
        self.go_back(due::past(ledger, height).await?);
        loop {
            let sql = "SELECT block_index, block_time FROM blocks WHERE block_index >= ? ORDER BY block_index LIMIT ?";
            let bounds = [height, READ_BLOCKS].map(Cell::into_value);
            let blocks = Vec::from_iter(
                ledger
                    .connection()
                    .fetch(sql, &bounds)
                    .await?
                    .into_iter()
                    .map(numbers),
            );
            let Some(&[last, _]) = blocks.last() else {
                return Ok(None);
            };
            let readings: Vec<Reading> = ledger.between("block_index", height..=last).await?;
            let mut readings = readings.as_slice();
            for [height, time] in blocks {
                let own;
                (own, readings) =
                    readings.split_at(readings.partition_point(|it| it.block_index <= height));
                if !self.still_answers(height, time, own).await? {
                    return Ok(Some(height));
                }
            }
            height = last + 1;
        }
    }

    async fn still_answers(
        &mut self,
        height: u64,
        time: u64,
        readings: &[Reading],
    ) -> Result<bool, StoreError> {
        let mut had_due = false;
        for reading in readings {
            let Ok(question) = serde_json::from_str(&reading.question) else {
                return Ok(false);
            };
            had_due |= matches!(question, Question::Due { .. });
            let answer: Option<Answer> = self.answer(&question).await?;
            if answer.is_some_and(|answer| digest(&answer) != reading.digest) {
                return Ok(false);
            }
        }
        Ok(had_due || self.due(height, time).await? == Due::default())
    }
}

/// Each sum keeps the planner on the index that bounds the search.
async fn first_within(ledger: &mut Reader, reach: Reach) -> Result<Option<u64>, StoreError> {
    let searches = [
        ("node_hub_readings", "last_time", reach.time),
        ("node_hub_readings", "last_height", reach.height),
        ("blocks", "block_time", reach.due_time),
        ("blocks", "block_index", reach.due_height),
    ];
    let mut firsts = Vec::new();
    for (table, column, lowest) in searches.into_iter().filter(|it| it.2.is_some()) {
        let sql = format!("SELECT MIN(block_index + 0) FROM {table} WHERE {column} >= ?");
        firsts.extend(
            ledger
                .connection()
                .scalar::<u64>(&sql, [&lowest.into_value()])
                .await?,
        );
    }
    Ok(firsts.into_iter().min())
}

fn numbers(row: Row) -> [u64; 2] {
    let mut numbers = row.into_iter().map(u64::from_value);
    [(); 2].map(|()| numbers.next().flatten().unwrap_or(0))
}
