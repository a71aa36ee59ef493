//! One transaction of the matcher: it pairs the groups that have changed or are due, and writes
//! how their transfers differ from the stored ones.

use std::collections::BTreeMap;

use alloy_primitives::{B128, FixedBytes};
use foldhash::HashSet;
use serde::Deserialize;

use super::tables::{ChangeRow, FeedRow, QueueRow, TransferRow};
use super::valuation::QUOTES;
use super::{
    Quotes, Session, cell, column, feeds, kept_changes, keys, load_groups, parse, record, searches,
    select, text, without_0x,
};
use crate::bridge::matching::Pair;
use crate::bridge::transaction::normal_address;
use crate::bridge::transfer::{Clock, Clocks, Due};
use crate::bridge::{Catalog, Group, Status, Transfer};
use crate::limits::bridge::{KEPT_CHANGES, ROUND_GROUPS};
use crate::storage::StoreError;
use crate::storage::registry::Cell;
use crate::storage::sql::Tuples;

#[derive(Debug, Default)]
pub struct Round {
    /// There was nothing to do.
    pub is_idle: bool,
    /// In order.
    pub changes: Vec<ChangeRow>,
}

/// What tells one kind of change from another.
#[derive(Deserialize)]
struct Before<'a> {
    status: &'a str,
    r#final: bool,
    source_tx: Option<&'a str>,
    destination_tx: Option<&'a str>,
}

struct Stored {
    due: (Option<String>, Option<u64>),
    record: String,
}

impl Session {
    pub async fn match_round(
        &mut self,
        catalog: &Catalog,
        quotes: Option<&dyn Quotes>,
    ) -> Result<Round, StoreError> {
        // Looking costs no write.
        let clocks = self.clocks(quotes).await?;
        let has_notes = !self
            .connection
            .fetch("SELECT id FROM queue LIMIT 1", [])
            .await?
            .is_empty();
        if !has_notes && self.due(&clocks).await?.is_empty() {
            return Ok(Round {
                is_idle: true,
                ..Round::default()
            });
        }
        self.begin().await?;
        let clocks = self.clocks(quotes).await?;
        let mut touched = self.take_notes().await?;
        touched.extend(self.due(&clocks).await?);
        let (affected, groups) = load_groups(&mut self.connection, &touched).await?;
        let pairs = Vec::from_iter(affected.iter().flat_map(|group| groups.pairs(*group)));
        let mut transfers =
            Vec::from_iter(pairs.iter().map(|it| Transfer::new(it, catalog, &clocks)));
        self.value(&mut transfers, quotes, &clocks).await?;

        let mut stored = self.stored(&affected).await?;
        let (mut rows, mut told, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
        for (pair, transfer) in pairs.iter().zip(&transfers) {
            let row = TransferRow::of(pair, transfer);
            let before = stored.remove(&pair.id);
            if before.as_ref().is_some_and(|it| it.record == row.record) {
                // Only what it waits for may have changed.
                rows.extend(
                    (before.map(|it| it.due) != Some((row.due_on.clone(), row.due_at)))
                        .then_some(row),
                );
                continue;
            }
            let change = name_change(before.as_ref(), transfer, &mut told)?;
            if matches!(change, "detected" | "reopened") {
                wanted.extend(searches::for_lone(catalog, pair));
            }
            told.push((change, row.record.clone()));
            rows.push(row);
        }
        let removed = Vec::from_iter(stored.keys().map(|id| [id.into_value()]));
        let mut changes = name_removals(stored, &pairs)?;
        changes.extend(told);

        let delete = Tuples::matching("DELETE FROM transfers", &["id"]);
        delete.execute(&mut self.connection, &removed).await?;
        self.put(rows).await?;
        self.put(wanted).await?;
        let changes = self.log(changes).await?;
        self.commit().await?;
        Ok(Round {
            is_idle: false,
            changes,
        })
    }

    async fn clocks(&mut self, quotes: Option<&dyn Quotes>) -> Result<Clocks, StoreError> {
        let mut clocks = Clocks::new();
        for FeedRow {
            name,
            time,
            final_below,
            ..
        } in feeds(&mut self.connection).await?
        {
            clocks.insert(name, Clock { time, final_below });
        }
        if let Some(quotes) = quotes {
            clocks.entry(QUOTES.into()).or_default().time = quotes.horizon().await?;
        }
        Ok(clocks)
    }

    async fn take_notes(&mut self) -> Result<Vec<Group>, StoreError> {
        let notes: Vec<QueueRow> =
            select(&mut self.connection, "ORDER BY id LIMIT 64", &[]).await?;
        let (mut groups, mut last) = (Vec::new(), 0);
        for note in notes {
            if groups.len() <= ROUND_GROUPS {
                let (ids, _) = note.group_ids.as_chunks();
                groups.extend(ids.iter().map(|id| Group(FixedBytes(*id))));
                last = note.id;
            }
        }
        let delete = "DELETE FROM queue WHERE id <= ?";
        self.connection
            .execute(delete, [&last.into_value()])
            .await?;
        Ok(groups)
    }

    /// The groups of the transfers whose clocks have passed what they wait for.
    async fn due(&mut self, clocks: &Clocks) -> Result<Vec<Group>, StoreError> {
        let sql = format!(
            "SELECT group_id FROM transfers WHERE due_on = ? AND due_at < ? LIMIT {ROUND_GROUPS}"
        );
        let mut groups = Vec::new();
        for (feed, clock) in clocks {
            let passed = [
                Due::Time(feed.clone(), clock.time),
                Due::Finality(feed.clone(), clock.final_below),
            ];
            for (on, at) in passed.iter().map(columns) {
                let rows = self
                    .connection
                    .fetch(&sql, [&text(&on), &at.into_value()])
                    .await?;
                groups.extend(column::<Group>(rows)?);
            }
        }
        Ok(groups)
    }

    async fn stored(&mut self, groups: &[Group]) -> Result<BTreeMap<B128, Stored>, StoreError> {
        let select = Tuples::matching(
            "SELECT id, due_on, due_at, record FROM transfers",
            &["group_id"],
        );
        let rows = select.fetch(&mut self.connection, &keys(groups)).await?;
        let stored = rows.into_iter().map(|row| {
            let row = &mut row.into_iter();
            Ok((
                cell(row)?,
                Stored {
                    due: (cell(row)?, cell(row)?),
                    record: cell(row)?,
                },
            ))
        });
        stored.collect()
    }

    async fn log(&mut self, changes: Vec<(&str, String)>) -> Result<Vec<ChangeRow>, StoreError> {
        let first = kept_changes(&mut self.connection).await?.end;
        let rows = (first..)
            .zip(changes)
            .map(|(seq, (change, record))| ChangeRow {
                seq,
                frame: format!(
                    r#"{{"type":"change","seq":{seq},"change":"{change}","transfer":{record}}}"#
                ),
            });
        let rows = Vec::from_iter(rows);
        self.put(rows.clone()).await?;
        let oldest = (first + rows.len() as u64)
            .saturating_sub(KEPT_CHANGES)
            .into_value();
        self.connection
            .execute("DELETE FROM changes WHERE seq < ?", [&oldest])
            .await?;
        Ok(rows)
    }
}

/// A transfer that has lost its source is withdrawn first. What is left is a lone destination.
fn name_change(
    stored: Option<&Stored>,
    now: &Transfer,
    told: &mut Vec<(&'static str, String)>,
) -> Result<&'static str, StoreError> {
    let is_complete = now.status == Status::Completed;
    let new = if is_complete { "completed" } else { "detected" };
    let Some(stored) = stored else {
        return Ok(new);
    };
    let before: Before = parse(&stored.record)?;
    Ok(
        match (before.status == Status::Completed.name(), is_complete) {
            _ if before.source_tx.is_some() && now.source.leg.is_none() => {
                told.push(("withdrawn", stored.record.clone()));
                new
            }
            (false, true) => "completed",
            (true, false) => "reopened",
            _ if now.r#final && !before.r#final => "finalized",
            _ if now.status == Status::Expired && before.status != now.status.name() => "expired",
            _ => "updated",
        },
    )
}

/// A lone destination whose source turns out to have another id is merged into that transfer.
fn name_removals(
    removed: BTreeMap<B128, Stored>,
    pairs: &[Pair],
) -> Result<Vec<(&'static str, String)>, StoreError> {
    let paired = pairs.iter().filter_map(|it| it.source.and(it.destination));
    let paired = HashSet::from_iter(paired.map(|leg| leg.tx.as_str()));
    let name = |Stored { record, .. }| {
        let before: Before = parse(&record)?;
        let is_merged = before.source_tx.is_none()
            && before.destination_tx.is_some_and(|tx| paired.contains(tx));
        Ok((if is_merged { "merged" } else { "withdrawn" }, record))
    };
    removed.into_values().map(name).collect()
}

fn columns(due: &Due) -> (String, u64) {
    match due {
        Due::Time(feed, time) => (format!("time of {feed}"), *time),
        Due::Finality(feed, height) => (format!("finality of {feed}"), *height),
    }
}

impl TransferRow {
    fn of(pair: &Pair, transfer: &Transfer) -> Self {
        let (due_on, due_at) = transfer.due.as_ref().map(columns).unzip();
        let signer = pair.source.and_then(|leg| leg.from.as_deref());
        Self {
            id: pair.id,
            group_id: pair.group,
            time: pair.first().time,
            protocol: transfer.protocol.to_owned(),
            status: transfer.status.name().to_owned(),
            source_chain: transfer.source.chain.map(String::from),
            destination_chain: transfer.destination.chain.map(String::from),
            source_tx: pair.source.map(|leg| without_0x(&leg.tx)),
            destination_tx: pair.destination.map(|leg| without_0x(&leg.tx)),
            sender: transfer.sender.map(normal_address),
            recipient: transfer.recipient.map(normal_address),
            signer: signer
                .filter(|it| Some(*it) != transfer.sender)
                .map(normal_address),
            asset: transfer.price_wanted().map(|(asset, _)| asset.to_owned()),
            is_volume: transfer.counts_as_volume,
            due_on,
            due_at,
            record: record(transfer),
        }
    }
}
