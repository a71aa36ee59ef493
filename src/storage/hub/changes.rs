//! A log of how far back each change of the hub's rows reaches, so that a validator can tell which
//! of its blocks to check again.

use super::{Mirrored, Record};
use crate::ledger::hub::REWARD_DELAY_BLOCKS;
use crate::limits::hub::REMEMBERED_CHANGES;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row};
use crate::storage::sql::Connection;

/// A state of the hub's rows. The nonce tells it from that of a database rebuilt or restored since.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mark {
    pub serial: u64,
    pub nonce: u64,
}

/// The lowest value of each kind among the rows that changed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reach {
    pub round: Option<u64>,
    /// Of prices.
    pub time: Option<u64>,
    pub height: Option<u64>,
    /// Of matches, calls and attestations.
    pub due_time: Option<u64>,
    pub due_height: Option<u64>,
}

impl Mark {
    pub async fn latest(hub: &mut Connection) -> Result<Self, StoreError> {
        let sql = "SELECT serial, nonce FROM node_hub_changes ORDER BY serial DESC LIMIT 1";
        Ok(Self::of(hub.fetch(sql, []).await?))
    }

    /// From the rows of a query for a serial and a nonce. With none, it is that of an empty hub.
    pub fn of(rows: Vec<Row>) -> Self {
        let mut numbers = rows.into_iter().flatten().filter_map(u64::from_value);
        let [serial, nonce] = [(); 2].map(|()| numbers.next().unwrap_or(0));
        Self { serial, nonce }
    }
}

impl Reach {
    pub const EVERYTHING: Self = Self::of([Some(0); 5]);

    const fn of([round, time, height, due_time, due_height]: [Option<u64>; 5]) -> Self {
        Self {
            round,
            time,
            height,
            due_time,
            due_height,
        }
    }

    /// Of all that has changed since `mark`.
    pub async fn since(hub: &mut Connection, mark: Mark) -> Result<Self, StoreError> {
        let serial = [mark.serial.into_value()];
        let sql =
            "SELECT serial, nonce FROM node_hub_changes WHERE serial >= ? ORDER BY serial LIMIT 1";
        let first = Mark::of(hub.fetch(sql, &serial).await?);
        if first != mark && (mark.serial, first.serial) != (0, 1) {
            return Ok(Self::EVERYTHING);
        }
        let sql = "SELECT MIN(first_round), MIN(first_time), MIN(first_height), MIN(first_due_time), \
                   MIN(first_due_height) FROM node_hub_changes WHERE serial > ?";
        let mut lowest = hub.fetch(sql, &serial).await?.into_iter().flatten();
        Ok(Self::of(
            [(); 5].map(|()| lowest.next().and_then(u64::from_value)),
        ))
    }

    /// Takes in a row that came, went or changed. A validator set reaches as far as its matches.
    pub(super) fn extend(&mut self, table: Mirrored, row: Record) {
        match table {
            Mirrored::Rounds => {
                lower(&mut self.round, row.number("round_number"));
                lower(&mut self.time, row.number("block_timestamp"));
                lower(&mut self.height, row.number("reference_block"));
            }
            Mirrored::OraclePrices => lower(&mut self.time, row.number("effective_at")),
            Mirrored::Matches | Mirrored::Calls => {
                lower(&mut self.due_time, row.number("effective_time"))
            }
            Mirrored::Attestations => lower(
                &mut self.due_height,
                row.number("snapshot_block") + REWARD_DELAY_BLOCKS,
            ),
            Mirrored::ValidatorSets | Mirrored::Checkpoints => {}
        }
    }

    pub(super) async fn log(self, hub: &mut Connection) -> Result<(), StoreError> {
        let serial = Mark::latest(hub).await?.serial + 1;
        let values = [
            Some(serial),
            Some(fastrand::u64(1..1 << 62)),
            self.round,
            self.time,
            self.height,
            self.due_time,
            self.due_height,
        ];
        let sql = "INSERT INTO node_hub_changes VALUES (?, ?, ?, ?, ?, ?, ?)";
        hub.execute(sql, &values.map(Cell::into_value)).await?;
        let oldest = serial.saturating_sub(REMEMBERED_CHANGES).into_value();
        let sql = "DELETE FROM node_hub_changes WHERE serial <= ?";
        hub.execute(sql, [&oldest]).await.map(drop)
    }
}

pub(super) fn lower(lowest: &mut Option<u64>, value: u64) {
    *lowest = Some(lowest.map_or(value, |it| it.min(value)));
}
