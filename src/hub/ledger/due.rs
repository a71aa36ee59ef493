//! The matches, calls and attestations that each block is the first to reach.

use super::Oracle;
use crate::chain::Coin;
use crate::ledger::hub::{Anchor, Attestation, Due, DueMatch, Leg, Match, REWARD_DELAY_BLOCKS};
use crate::protocol::signing::{Validator, ValidatorSet};
use crate::storage::hub::{Mirrored, Record};
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;
use crate::storage::{Reader, StoreError};

/// The highest height and time of the blocks so far, if there are any. Times can go back.
pub(super) type Past = Option<(u64, u64)>;

/// Nothing is due below this height and before this time.
pub(super) struct Agenda {
    height: u64,
    time: u64,
}

/// With the network, then the coin twice.
pub(super) const OUR_MATCHES: &str =
    "status = 'finalized' AND network = ? AND (a_chain = ? OR b_chain = ?)";
pub(super) const OUR_CALLS: &str = "status = 'finalized' AND network = ? AND \
    ((phase = 'dispatch' AND target_chain = ?) OR (phase = 'result' AND source_chain = ?))";

/// Of a ledger's blocks below a height.
pub(super) async fn past(ledger: &mut Reader, height: u64) -> Result<Past, StoreError> {
    let (ledger, height) = (ledger.connection(), [height.into_value()]);
    let last = ledger
        .scalar(
            "SELECT MAX(block_index) FROM blocks WHERE block_index < ?",
            &height,
        )
        .await?;
    // The sum keeps the planner on the index of times.
    let sql =
        "SELECT block_time FROM blocks WHERE block_index + 0 < ? ORDER BY block_time DESC LIMIT 1";
    Ok(last.zip(ledger.scalar(sql, &height).await?))
}

impl Oracle {
    pub(super) fn go_back(&mut self, past: Past) {
        (self.past, self.agenda) = (past, None);
    }

    /// Moves past a block if it is known, without a query, that nothing is due with it.
    pub(super) fn pass_if_idle(&mut self, height: u64, time: u64) -> bool {
        let is_idle =
            (self.agenda.as_ref()).is_some_and(|next| height < next.height && time < next.time);
        if is_idle {
            self.pass(height, time);
        }
        is_idle
    }

    pub(super) async fn due(&mut self, height: u64, time: u64) -> Result<Due, StoreError> {
        let mut due = Due::default();
        if self.pass_if_idle(height, time) {
            return Ok(due);
        }
        let (first_snapshot, first_time) = self.first_unreached();
        let window = "effective_time BETWEEN ? AND ?";
        let bounds = self.ours([first_time, time]);
        let matches = format!("{OUR_MATCHES} AND {window} ORDER BY match_id");
        for row in self.select(Mirrored::Matches, &matches, &bounds).await? {
            let row = read_match(Mirrored::Matches.record(&row));
            let validators = match self.chain.coin {
                Coin::Btc => ValidatorSet::default(),
                _ => validator_set(self.hub.connection(), row.snapshot_block).await?,
            };
            due.matches.push(DueMatch { row, validators });
        }
        let sql =
            format!("SELECT MIN(call_id) FROM cross_chain_calls WHERE {OUR_CALLS} AND {window}");
        due.call = self.hub.connection().scalar(&sql, &bounds).await?;
        if let Some(last) = height
            .checked_sub(REWARD_DELAY_BLOCKS)
            .filter(|_| self.chain.coin == Coin::Btc)
        {
            let (table, bounds) = (
                Mirrored::Attestations,
                [
                    self.network(),
                    first_snapshot.into_value(),
                    last.into_value(),
                ],
            );
            let condition = format!(
                "network = ? AND snapshot_block BETWEEN ? AND ? ORDER BY {}",
                table.key().join(", ")
            );
            let rows = self.select(table, &condition, &bounds).await?;
            due.attestations
                .extend(rows.iter().map(|row| read_attestation(table.record(row))));
        }
        self.pass(height, time);
        self.agenda = Some(self.read_agenda().await?);
        Ok(due)
    }

    /// The parameters of `OUR_MATCHES` or `OUR_CALLS`, and then some more.
    pub(super) fn ours<const N: usize>(&self, more: [u64; N]) -> Row {
        let coin = Value::Text(self.chain.coin.tick().into());
        let ours = [self.network(), coin.clone(), coin];
        ours.into_iter().chain(more.map(Cell::into_value)).collect()
    }

    /// The lowest `snapshot_block` of an attestation, and the lowest time, that no block has reached.
    pub(super) fn first_unreached(&self) -> (u64, u64) {
        let next = |(height, time): (u64, u64)| {
            ((height + 1).saturating_sub(REWARD_DELAY_BLOCKS), time + 1)
        };
        self.past.map_or((0, 0), next)
    }

    fn pass(&mut self, height: u64, time: u64) {
        self.past = Some((
            height,
            self.past.map_or(time, |(_, latest)| latest.max(time)),
        ));
    }

    async fn read_agenda(&mut self) -> Result<Agenda, StoreError> {
        let (first_snapshot, first_time) = self.first_unreached();
        let (mut time, bounds) = (u64::MAX, self.ours([first_time]));
        for (table, ours) in [
            (Mirrored::Matches, OUR_MATCHES),
            (Mirrored::Calls, OUR_CALLS),
        ] {
            let sql = format!(
                "SELECT effective_time FROM {} WHERE {ours} AND effective_time >= ? ORDER BY effective_time LIMIT 1",
                table.name()
            );
            time = time.min(
                self.hub
                    .connection()
                    .scalar(&sql, &bounds)
                    .await?
                    .unwrap_or(u64::MAX),
            );
        }
        let sql = "SELECT MIN(snapshot_block) FROM anchor_reward_attestations WHERE network = ? AND snapshot_block >= ?";
        let bounds = [self.network(), first_snapshot.into_value()];
        let snapshot: Option<u64> = self.hub.connection().scalar(sql, &bounds).await?;
        let height = snapshot.map_or(u64::MAX, |it| it + REWARD_DELAY_BLOCKS);
        Ok(Agenda { height, time })
    }

    async fn select(
        &mut self,
        table: Mirrored,
        condition: &str,
        bounds: &[Value],
    ) -> Result<Vec<Row>, StoreError> {
        let sql = table.table().select(&format!("WHERE {condition}"));
        self.hub.connection().fetch(&sql, bounds).await
    }

    fn network(&self) -> Value {
        Value::Text(self.chain.network.name().into())
    }
}

/// Those who sign matches and their retractions.
pub async fn validator_set(
    hub: &mut Connection,
    snapshot_block: u64,
) -> Result<ValidatorSet, StoreError> {
    let table = Mirrored::ValidatorSets;
    let clause =
        "WHERE snapshot_block = ? AND capability = 'cross_chain' ORDER BY signing_pubkey, source";
    let rows = hub
        .fetch(
            &table.table().select(clause),
            [&snapshot_block.into_value()],
        )
        .await?;
    let read = |row: Record| Validator {
        pubkey: row.get("signing_pubkey"),
        source: row.get("source"),
        weight: row.get("amount"),
    };
    Ok(ValidatorSet {
        validators: rows.iter().map(|row| read(table.record(row))).collect(),
        is_truncated: false,
    })
}

fn read_match(row: Record) -> Match {
    let leg = |side: &str| {
        let column = |name| format!("{side}_{name}");
        Leg {
            chain: row.get(&column("chain")),
            action_index: row.get(&column("action_index")),
            kind: row.get(&column("kind")),
            tick: row.get(&column("tick")),
            amount: row.get(&column("amount")),
            filled_before: row.get(&column("filled_before")),
            ownership: row.get(&column("ownership")),
            payout_addr: row.get(&column("payout_addr")),
            payout_legs: row.get(&column("payout_legs")),
        }
    };
    Match {
        match_id: row.get("match_id"),
        snapshot_block: row.get("snapshot_block"),
        network: row.get("network"),
        a: leg("a"),
        b: leg("b"),
        effective_time: row.get("effective_time"),
        finalizing_view: row.get("finalizing_view"),
        validator_signatures: row.get("validator_signatures"),
    }
}

fn read_attestation(row: Record) -> Attestation {
    Attestation {
        anchor: Anchor {
            reward_type: row.get("reward_type"),
            round_reference: row.get("round_reference"),
            snapshot_block: row.get("snapshot_block"),
            publisher: row.get("publisher"),
            doge_anchor_txid: row.get("doge_anchor_txid"),
        },
        publisher_attestations: row.get("publisher_attestations"),
    }
}
