//! What a copy works out for itself, because the protocol does not send it or no hash covers it.

use std::ops::RangeInclusive;

use super::history::{Block, Entry};
use super::intake::Intake;
use super::{Cells, Filled, Refusal};
use crate::commitment::log::{EPOCH_BLOCKS, Log};
use crate::storage::changes::{Change, Changes};
use crate::storage::registry::indexer::commitment::SyncMeta;
use crate::storage::registry::{Cell, TableRow, Value};
use crate::storage::sql::{Connection, Tuples, write_changes};
use crate::storage::{Database, StoreError};

/// The credits that matured unstakes file under their own, earlier actions, with their heights.
pub async fn refunds(
    db: &mut Connection,
    filled: &Filled,
    heights: RangeInclusive<u64>,
) -> Result<Vec<(u64, Entry)>, StoreError> {
    let gas = "IN (SELECT id FROM index_tickers WHERE tick = 'XCHAIN')";
    let bounds = [heights.start(), heights.end()].map(|height| height.into_value());
    let mut refunds = Vec::new();
    for (table, tick) in [("unstakes", gas), ("contract_unstakes", "= u.tick_id")] {
        if filled.has(table) {
            let sql = format!(
                "SELECT u.cooldown_end_block, c.action_index, c.address_id, c.tick_id, c.amount \
                 FROM {table} u JOIN index_statuses s ON s.id = u.status_id JOIN credits c \
                 ON c.action_index = u.action_index AND c.address_id = u.source_id \
                 WHERE s.status = 'completed' AND u.cooldown_end_block BETWEEN ? AND ? \
                 AND c.tick_id {tick}"
            );
            let rows = db.fetch(&sql, &bounds).await?.into_iter().map(Cells::of);
            refunds.extend(rows.map(|mut cells| (cells.number(), Entry::read(&mut cells))));
        }
    }
    Ok(refunds)
}

pub async fn remove_refunds(
    db: &mut Connection,
    filled: &Filled,
    from: u64,
) -> Result<(), StoreError> {
    let key = |(_, entry): (u64, Entry)| {
        [Some(entry.action_index), entry.address_id, entry.tick_id].map(Cell::into_value)
    };
    let refunds = refunds(db, filled, from..=u64::MAX).await?;
    let columns = ["action_index", "address_id", "tick_id"];
    let delete = Tuples::matching("DELETE FROM credits", &columns);
    delete
        .execute(db, &Vec::from_iter(refunds.into_iter().map(key)))
        .await
}

async fn logged(
    db: &mut Connection,
    heights: RangeInclusive<u64>,
) -> Result<Vec<SyncMeta>, StoreError> {
    let sql = SyncMeta::TABLE.select("WHERE block_index BETWEEN ? AND ?");
    let bounds = [heights.start(), heights.end()].map(|height| height.into_value());
    let rows = db.fetch(&sql, &bounds).await?.into_iter();
    Ok(rows.map(SyncMeta::from_row).collect::<Result<_, _>>()?)
}

/// A source's log may have gaps, but what it does hold must be the blocks' own hashes.
pub async fn check_log(db: &mut Connection, blocks: &[Block]) -> Result<(), Refusal> {
    let first = blocks[0].stored.height;
    for row in logged(db, first..=first + blocks.len() as u64 - 1).await? {
        let (height, hashes) = (
            row.block_index,
            [row.ledger_hash, row.actions_hash, row.contract_hash],
        );
        if blocks[(height - first) as usize].stored.hashes != hashes {
            let problem = format!("its log has other hashes for block {height}");
            return Err(Refusal::Wrong(problem));
        }
    }
    Ok(())
}

/// `is_complete` if the source sent every row that changed.
pub async fn follow_step(
    db: &mut Connection,
    intake: &mut Intake,
    last: u64,
    is_complete: bool,
) -> Result<(), StoreError> {
    close_epochs(db, intake.first_height, last).await?;
    if !is_complete {
        follow_escrowed_ownership(db, intake).await?;
        drop_reconciled_rewards(db, intake).await?;
    }
    Ok(())
}

async fn close_epochs(
    db: &mut Connection,
    first: Option<u64>,
    last: u64,
) -> Result<(), StoreError> {
    let first = match first {
        Some(first) => Some(first),
        None => db.scalar("SELECT MIN(block_index) FROM blocks", []).await?,
    };
    let (size, mut epochs) = (EPOCH_BLOCKS.get(), Changes::default());
    let first_end = first.unwrap_or(last).max(1).next_multiple_of(size);
    for end in (first_end..=last).step_by(size as usize) {
        let mut log = Log::new(EPOCH_BLOCKS);
        let rows = logged(db, end + 1 - size..=end).await?;
        rows.iter()
            .for_each(|row| log.adopt(row, &mut Changes::default()));
        if rows.iter().any(|row| row.block_index == end) {
            log.close_epoch(end, &mut epochs);
        }
    }
    write_changes(db, &Vec::from_iter(epochs.iter())).await
}

/// A token's `escrow_action_index` names the open offer that holds its ownership.
async fn follow_escrowed_ownership(
    db: &mut Connection,
    intake: &mut Intake,
) -> Result<(), StoreError> {
    let mut events = Vec::new();
    for offer in ["order", "swap", "dispenser"] {
        if intake.tables.contains(format!("{offer}_statuses").as_str()) {
            let sql = format!(
                "SELECT t.action_index, o.action_index, o.give_tick_id, s.status \
                 FROM {offer}_statuses t JOIN {offer}s o ON o.action_index = t.{offer}_action_index \
                 JOIN index_statuses s ON s.id = t.status_id \
                 WHERE t.action_index >= ? AND o.give_ownership = 1"
            );
            events.extend(db.fetch(&sql, [&intake.first_index.into_value()]).await?);
        }
    }
    events.sort_by(|a, b| a[0].cmp(&b[0]));
    let table = &Database::Indexer.table("tokens").table;
    let column = table.position("escrow_action_index");
    for event in events {
        let [_, offer, tick, Value::Text(status)] = event.as_slice() else {
            continue;
        };
        let is_open = matches!(status.as_str(), "open" | "cancelling" | "expiring");
        for before in db.fetch(&table.select("WHERE tick_id = ?"), [tick]).await? {
            if is_open != (before[column] == *offer) {
                let mut after = before.clone();
                after[column] = if is_open { offer.clone() } else { Value::Null };
                let change = Change {
                    table,
                    before: Some(before),
                    after: Some(after),
                };
                intake.journal.write(db, vec![change]).await?;
            }
        }
    }
    Ok(())
}

/// The reconcile log names rewards that were withdrawn.
async fn drop_reconciled_rewards(
    db: &mut Connection,
    intake: &mut Intake,
) -> Result<(), StoreError> {
    if !intake.tables.contains("anchor_reward_reconcile_log") {
        return Ok(());
    }
    let table = &Database::Indexer.table("validator_rewards").table;
    let sql = table.select(
        "WHERE t.id IN (SELECT r.id FROM anchor_reward_reconcile_log d JOIN validator_rewards r \
         ON d.source_id = r.source_id AND d.signing_pubkey_id = r.signing_pubkey_id \
         AND d.reward_type = r.reward_type AND (d.round_reference = r.round_reference \
         OR d.round_reference IS NULL AND r.round_reference IS NULL) WHERE d.block_index >= ?)",
    );
    let rows = db.fetch(&sql, [&intake.first_height.into_value()]).await?;
    let removal = |row| Change {
        table,
        before: Some(row),
        after: None,
    };
    intake
        .journal
        .write(db, rows.into_iter().map(removal).collect())
        .await
}
