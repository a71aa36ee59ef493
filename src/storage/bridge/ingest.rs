//! What a correlator writes: a feed's legs with their evidence and its cursor, or their removal.

use std::collections::BTreeMap;

use super::evidence::evidence_record;
use super::tables::{BlockRow, EvidenceRow, FeedRow, LegRow, QueueRow, VaultRow};
use super::{Session, column, parse, record, select, text, without_0x};
use crate::bridge::vaults::Vault;
use crate::bridge::{Findings, Group, Leg, Transaction};
use crate::limits::bridge::{KEPT_BLOCKS, ROUND_GROUPS};
use crate::storage::StoreError;
use crate::storage::registry::Cell;

/// A block that a feed has reached.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub height: u64,
    pub hash: String,
    pub time: u64,
}

/// The findings in the blocks after a cursor.
#[derive(Debug, Default)]
pub struct Batch {
    /// `None` leaves the cursor where it is.
    pub last: Option<Mark>,
    pub final_below: u64,
    pub findings: Findings,
}

impl Session {
    /// The feed's cursor, if it has begun.
    pub async fn feed(&mut self, name: &str) -> Result<Option<FeedRow>, StoreError> {
        Ok(
            select(&mut self.connection, "WHERE name = ?", &[text(name)])
                .await?
                .pop(),
        )
    }

    /// Begins a feed at `start`, or reads it again from there if it began later.
    pub async fn open_feed(&mut self, name: &str, start: u64) -> Result<FeedRow, StoreError> {
        self.begin().await?;
        let feed = match self.feed(name).await? {
            Some(feed) if feed.start_height <= start => feed,
            _ => {
                self.remove_from(name, 0).await?;
                let feed = FeedRow {
                    name: name.to_owned(),
                    start_height: start,
                    next_height: start,
                    ..FeedRow::default()
                };
                self.put([feed.clone()]).await?;
                feed
            }
        };
        self.commit().await?;
        Ok(feed)
    }

    pub async fn learned_vaults(&mut self, chain: &str) -> Result<Vec<Vault>, StoreError> {
        let rows: Vec<VaultRow> =
            select(&mut self.connection, "WHERE feed = ?", &[text(chain)]).await?;
        let vault = |row: VaultRow| Vault {
            protocol: row.protocol,
            chain: row.feed,
            address: row.address,
            height: row.height,
        };
        Ok(rows.into_iter().map(vault).collect())
    }

    /// Commits a batch that was read when the cursor was `seen`, and gives the new cursor.
    pub async fn extend(&mut self, seen: &FeedRow, batch: Batch) -> Result<FeedRow, StoreError> {
        let mut feed = self.begin_at(seen).await?;
        feed.skipped += batch.findings.skipped;
        self.store(&feed.name, batch.findings).await?;
        if let Some(Mark { height, hash, time }) = batch.last {
            (feed.next_height, feed.last_hash) = (height + 1, Some(hash.clone()));
            feed.time = feed.time.max(time);
            self.put([BlockRow {
                feed: feed.name.clone(),
                height,
                hash,
                time,
            }])
            .await?;
        }
        feed.final_below = (feed.final_below.max(batch.final_below)).min(feed.next_height);
        let oldest = feed.final_below.saturating_sub(KEPT_BLOCKS).into_value();
        let prune = "DELETE FROM blocks WHERE feed = ? AND height < ?";
        self.connection
            .execute(prune, [&text(&feed.name), &oldest])
            .await?;
        self.put([feed.clone()]).await?;
        self.commit().await?;
        Ok(feed)
    }

    /// Finds the last stored block that upstream has too. The outer `None` if no block differs: an
    /// upstream that is merely shorter is waited for. The inner `None` if they all do.
    pub async fn fork<E: From<StoreError>, F: Future<Output = Result<Option<String>, E>>>(
        &mut self,
        feed: &str,
        upstream_hash: impl Fn(u64) -> F,
    ) -> Result<Option<Option<Mark>>, E> {
        let (mut below, mut differs) = (u64::MAX, false);
        loop {
            let page = "WHERE feed = ? AND height < ? ORDER BY height DESC LIMIT 64";
            let blocks: Vec<BlockRow> = select(
                &mut self.connection,
                page,
                &[text(feed), below.into_value()],
            )
            .await?;
            if blocks.is_empty() {
                return Ok(differs.then_some(None));
            }
            for BlockRow {
                height, hash, time, ..
            } in blocks
            {
                match upstream_hash(height).await? {
                    Some(theirs) if theirs == hash => {
                        return Ok(differs.then_some(Some(Mark { height, hash, time })));
                    }
                    theirs => (below, differs) = (height, differs || theirs.is_some()),
                }
            }
        }
    }

    /// Removes all that the feed brought after the block `kept`, or all of it.
    pub async fn unwind(
        &mut self,
        seen: &FeedRow,
        kept: Option<Mark>,
    ) -> Result<FeedRow, StoreError> {
        let mut feed = self.begin_at(seen).await?;
        let first = kept.as_ref().map_or(0, |it| it.height + 1);
        self.remove_from(&feed.name, first).await?;
        feed.next_height = first.max(feed.start_height);
        feed.final_below = feed.final_below.min(first);
        feed.time = kept.as_ref().map_or(0, |it| it.time);
        feed.last_hash = kept.map(|it| it.hash).filter(|_| first == feed.next_height);
        self.put([feed.clone()]).await?;
        self.commit().await?;
        tracing::warn!(feed = feed.name, first, "unwound a reorg of bridge legs");
        Ok(feed)
    }

    /// Begins a transaction, unless the cursor has moved.
    pub(super) async fn begin_at(&mut self, seen: &FeedRow) -> Result<FeedRow, StoreError> {
        self.begin().await?;
        let is_unmoved =
            |it: &FeedRow| (it.next_height, &it.last_hash) == (seen.next_height, &seen.last_hash);
        let stale = || StoreError::Stale(format!("the cursor of {} has moved", seen.name));
        (self.feed(&seen.name).await?.filter(is_unmoved)).ok_or_else(stale)
    }

    pub(super) async fn store(&mut self, feed: &str, findings: Findings) -> Result<(), StoreError> {
        let Findings {
            legs,
            evidence,
            vaults,
            prices,
            ..
        } = findings;
        let block = |it: &Transaction| {
            let (feed, height, hash) = (feed.to_owned(), it.height, it.block_hash.clone()?);
            Some((
                height,
                BlockRow {
                    feed,
                    height,
                    hash,
                    time: it.time,
                },
            ))
        };
        let blocks = BTreeMap::from_iter(evidence.iter().filter_map(block));
        self.put(blocks.into_values()).await?;
        let evidence = evidence.into_iter().map(|it| EvidenceRow {
            tx: without_0x(&it.hash),
            feed: feed.to_owned(),
            height: it.height,
            record: evidence_record(it, &legs),
        });
        self.put(Vec::from_iter(evidence)).await?;
        let vaults = vaults.into_iter().map(|it| VaultRow {
            feed: it.chain,
            address: it.address,
            protocol: it.protocol,
            height: it.height,
        });
        self.put(Vec::from_iter(vaults)).await?;
        self.add_prices(feed, prices).await?;
        self.put(Vec::from_iter(legs.iter().map(|leg| LegRow::of(feed, leg))))
            .await?;
        self.touch(legs.iter().map(|leg| leg.group).collect()).await
    }

    async fn remove_from(&mut self, feed: &str, first: u64) -> Result<(), StoreError> {
        const UNDONE: &str = "WHERE feed = ? AND height >= ?";
        let undone = [text(feed), first.into_value()];
        let groups = format!("SELECT group_id FROM legs {UNDONE}");
        let groups = column(self.connection.fetch(&groups, &undone).await?)?;
        self.touch(groups).await?;
        let prices = select(&mut self.connection, UNDONE, &undone).await?;
        self.revalue(&prices).await?;
        for table in ["legs", "evidence", "vaults", "prices", "blocks"] {
            let delete = format!("DELETE FROM {table} {UNDONE}");
            self.connection.execute(&delete, &undone).await?;
        }
        Ok(())
    }

    /// Makes these the only legs of a feed that has no blocks, and says whether that was a change.
    pub async fn replace(&mut self, feed: &str, mut legs: Vec<Leg>) -> Result<bool, StoreError> {
        let rows: Vec<LegRow> =
            select(&mut self.connection, "WHERE feed = ?", &[text(feed)]).await?;
        let stored = rows
            .iter()
            .map(|row| Ok((row.group_id, parse::<Leg>(&row.record)?)));
        let stored = stored.collect::<Result<BTreeMap<_, _>, StoreError>>()?;
        for leg in &mut legs {
            leg.seen_at = stored.get(&leg.group).map_or(leg.seen_at, |it| it.seen_at);
        }
        if legs.len() == stored.len() && legs.iter().all(|it| stored.get(&it.group) == Some(it)) {
            return Ok(false);
        }
        self.begin().await?;
        self.remove_from(feed, 0).await?;
        self.store(
            feed,
            Findings {
                legs,
                ..Findings::default()
            },
        )
        .await?;
        self.commit().await.map(|()| true)
    }

    /// Leaves the matcher a note to pair these groups again.
    pub(super) async fn touch(&mut self, groups: Vec<Group>) -> Result<(), StoreError> {
        if groups.is_empty() {
            return Ok(());
        }
        let last: Option<u64> = self
            .connection
            .scalar("SELECT MAX(id) FROM queue", [])
            .await?;
        let notes = (last.unwrap_or(0) + 1..).zip(groups.chunks(ROUND_GROUPS));
        let notes = notes.map(|(id, groups)| QueueRow {
            id,
            group_ids: groups.iter().flat_map(|group| group.0.0).collect(),
        });
        self.put(Vec::from_iter(notes)).await
    }
}

impl LegRow {
    pub fn of(feed: &str, leg: &Leg) -> Self {
        Self {
            group_id: leg.group,
            id: leg.id(),
            feed: feed.to_owned(),
            height: leg.shown_at.unwrap_or(leg.height),
            record: record(leg),
        }
    }
}
