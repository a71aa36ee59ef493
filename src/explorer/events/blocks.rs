//! The events of the next few blocks.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::particulars::Particulars;
use super::{Batch, Channel, Event, Place, Position, updates};
use crate::chain::ChainId;
use crate::explorer::cells::Read;
use crate::explorer::{Object, Outcome, Point, Reading, object};
use crate::limits::explorer::{BATCH_ACTIONS, BATCH_BLOCKS};
use crate::storage::registry::{Cell, Row};
use crate::storage::sql::Connection;

/// After every action of its block.
pub const END: u64 = u64::MAX;

/// The batch that starts at `from`. It has updates for the channels that are `wanted`, which is
/// asked only once the reading has begun; `all_wanted` gives those to update after a reorg.
pub async fn next_batch(
    reading: &mut Reading,
    from: Position,
    wanted: impl Fn(&Channel) -> bool,
    all_wanted: impl Fn() -> Vec<Channel>,
) -> Outcome<Batch> {
    let (explorer, tip) = (reading.explorer.clone(), reading.position());
    let mut batch = Batch {
        from,
        to: tip,
        reaches_tip: true,
        ..Batch::default()
    };
    if from.point == tip.point {
        return Ok(batch);
    }
    let (db, mut changed) = (reading.db().await?, IndexMap::new());
    let kept = explorer.lineage.survivor(db, from.point).await?;
    let mut position = from;
    if kept != from.point {
        position = end_of(db, kept).await?;
        batch.reorg = Some(reorg(explorer.id(), from, position));
        changed.extend(all_wanted().into_iter().map(|it| (it, None)));
    }
    let (blocks, actions) = next_rows(db, &explorer.lineage.columns, kept).await?;
    let mut particulars = Particulars::read(db, &actions).await?;
    let mut by_block = BTreeMap::<_, Vec<_>>::new();
    (actions.iter()).for_each(|row| by_block.entry(row[1].int()).or_default().push(row));

    for block in &blocks {
        let Some(point) = Point::of(&block[1..]) else {
            continue;
        };
        let actions = by_block.remove(&Some(point.height)).unwrap_or_default();
        let event = |kind, action: Option<&str>, (index, order), data: Object| Event {
            action: action.map(String::from),
            place: Some((point, (point.height, index, order))),
            ..Event::new(explorer.id(), kind, data)
        };
        let data = block_data(block, &actions);
        batch.push(event("NEW_BLOCK", None, (0, 0), data), [Channel::Blocks]);
        for action in actions {
            let index = action[0].int().unwrap_or(0);
            let mut channels = particulars.channels.remove(&index).unwrap_or_default();
            channels.extend(action[4].text().map(Channel::address));
            changed.extend(
                channels
                    .iter()
                    .filter(|it| wanted(it))
                    .map(|it| (it.clone(), Some((point.height, index, 0)))),
            );
            channels.push(Channel::Actions);
            for (order, (kind, name, data)) in (0..).zip(particulars.events(action)) {
                let is_told = |channel: &&Channel| match channel {
                    Channel::Actions | Channel::Address(_) => true,
                    Channel::Dispenser(_) => order > 0,
                    _ => false,
                };
                let told = channels.iter().filter(is_told).cloned();
                batch.push(event(kind, name, (index, order), data), told);
            }
            position.last_action = position.last_action.max(index);
        }
        position.point = Some(point);
        let stats = json!({
            "block_height": point.height.to_string(),
            "total_actions": position.last_action.to_string(),
        });
        let stats = event("NETWORK_STATS", None, (END, 0), object(stats));
        batch.push(stats, [Channel::Network]);
    }
    if position.point != tip.point {
        (batch.to, batch.reaches_tip) = (position, false);
    }
    for (channel, cause) in changed {
        let last_action = cause.map_or(tip.last_action, |(_, action, _)| action);
        if let Some(event) = updates::update(reading, &channel, last_action).await? {
            batch.push(Event { cause, ..event }, [channel]);
        }
    }
    Ok(batch)
}

pub(super) async fn end_of(db: &mut Connection, point: Option<Point>) -> Outcome<Position> {
    let sql = "SELECT action_index FROM actions WHERE block_index <= ? \
               ORDER BY block_index DESC, action_index DESC LIMIT 1";
    let height = point.map(|point| point.height).into_value();
    let last_action = db.scalar(sql, [&height]).await?.unwrap_or(0);
    Ok(Position { point, last_action })
}

fn reorg(chain: ChainId, from: Position, kept: Position) -> Event {
    let first = kept.point.map_or(0, |point| point.height + 1);
    let data = json!({
        "block_index": first.to_string(),
        "previous_block_index": from.point.map(|point| point.height.to_string()),
        "last_action_index": kept.last_action.to_string(),
    });
    let place = |point: Point| -> (Point, Place) { (point, (point.height, END, END)) };
    Event {
        place: kept.point.map(place),
        ..Event::new(chain, "REORG", data)
    }
}

/// Whole blocks, each its count of transactions and then its point's columns, and their actions.
async fn next_rows(
    db: &mut Connection,
    point: &str,
    after: Option<Point>,
) -> Outcome<(Vec<Row>, Vec<Row>)> {
    let first = after.map_or(0, |point| point.height + 1).into_value();
    let sql = format!(
        "SELECT block_index FROM actions WHERE block_index >= ? \
         ORDER BY block_index LIMIT 1 OFFSET {BATCH_ACTIONS}"
    );
    let last = db.scalar(&sql, [&first]).await?.unwrap_or(u64::MAX);
    let sql = format!(
        "SELECT (SELECT COUNT(*) FROM transactions WHERE block_index = b.block_index), \
         {point} FROM blocks b WHERE b.block_index BETWEEN ? AND ? \
         ORDER BY b.block_index LIMIT {BATCH_BLOCKS}"
    );
    let blocks = db.fetch(&sql, [&first, &last.into_value()]).await?;
    let last = blocks.last().and_then(|block| block[1].int()).into_value();
    let sql = "SELECT a.action_index, a.block_index, \
        (SELECT action FROM index_actions WHERE id = a.action_id), \
        (SELECT hash FROM index_transactions \
            WHERE id = (SELECT tx_hash_id FROM transactions WHERE tx_index = a.tx_index)), \
        (SELECT address FROM index_addresses WHERE id = a.source_id) \
        FROM actions a WHERE a.block_index BETWEEN ? AND ? ORDER BY a.block_index, a.action_index";
    let actions = db.fetch(sql, [&first, &last]).await?;
    Ok((blocks, actions))
}

fn block_data(block: &Row, actions: &[&Row]) -> Object {
    // The protocol spells a count as a string, but none as a number.
    let count = |count: u64| match count {
        0 => Value::from(0),
        count => count.to_string().into(),
    };
    let sent = actions.iter().filter(|action| action[3].text().is_some());
    let [height, time, ledger_hash] = [1, 2, 3].map(|at| block[at].clone().into_json());
    object(json!({
        "block_index": height,
        "block_hash": ledger_hash,
        "block_time": time,
        "tx_count": count(block[0].int().unwrap_or(0)),
        "action_count": count(sent.count() as u64),
    }))
}
