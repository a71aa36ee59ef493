//! What a server says of older blocks. The protocol has no route for that, so it is pieced together
//! from the start of an incremental snapshot and from pages of hashes.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;

use super::head::well_formed;
use super::{Piece, Source, SourceError, read_json};
use crate::limits::{FORK_SEARCH_BLOCKS, SOURCE_PAGE_ROWS};
use crate::storage::registry::{Cell, Row};
use crate::storage::{Reader, StoreError};
use crate::sync::attested::hash_names;
use crate::sync::{Attested, Topic};

impl Source {
    /// Those of the blocks that the server has, lowest first. Two requests, for any short range.
    pub async fn attested(
        &self,
        topic: Topic,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Attested>, SourceError> {
        let blocks = self.block_rows(topic, heights).await?;
        let table = topic.database.table("blocks");
        let number = |row: &Row, column: &str| u64::from_value(row[table.column(column)?].clone());
        let id = |row: &Row, hash: &str| number(row, &format!("{hash}_id"));
        let names = hash_names(topic.database);
        let ids = blocks.iter().flat_map(|row| {
            let hashes = names.iter().chain(&["state_hash"]);
            hashes.filter_map(move |name| id(row, name))
        });
        let hashes = self.hashes(topic, ids.collect()).await?;
        let hash = |row: &Row, name: &str| hashes.get(&id(row, name)?).cloned();
        let attest = |row: &Row| Attested {
            height: number(row, "block_index").unwrap_or_default(),
            time: number(row, "block_time"),
            hashes: names.iter().map(|name| hash(row, name)).collect(),
            state_hash: hash(row, "state_hash"),
            roots: Default::default(),
        };
        let whole = blocks.iter().map(attest).filter(Attested::has_hashes);
        whole.map(well_formed).collect()
    }

    async fn block_rows(
        &self,
        topic: Topic,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Row>, SourceError> {
        let rest = format!("/since/{}?skip_lookups=1", heights.start());
        let Some(mut download) = self.download(topic, &rest).await? else {
            return Ok(Vec::new());
        };
        let (mut blocks, wanted) = (BTreeMap::new(), heights.end() - heights.start() + 1);
        while (blocks.len() as u64) < wanted
            && let Piece::Rows(piece) = download.next().await?
        {
            if piece.stored.table.name == "blocks" {
                let column = piece.stored.table.position("block_index");
                blocks.extend(piece.rows.into_iter().filter_map(|row| {
                    let height = u64::from_value(row[column].clone())?;
                    heights.contains(&height).then_some((height, row))
                }));
            } else if !blocks.is_empty() {
                break;
            }
        }
        Ok(blocks.into_values().collect())
    }

    async fn hashes(
        &self,
        topic: Topic,
        mut ids: Vec<u64>,
    ) -> Result<BTreeMap<u64, String>, SourceError> {
        #[derive(Deserialize)]
        struct Page {
            rows: Vec<PageRow>,
        }
        #[derive(Deserialize)]
        struct PageRow {
            id: u64,
            hash: String,
        }

        ids.sort_unstable();
        let (mut hashes, mut left) = (BTreeMap::new(), ids.as_slice());
        while let Some(&first) = left.first() {
            let (wanted, rest) =
                left.split_at(left.partition_point(|id| id - first < SOURCE_PAGE_ROWS));
            let (after, limit) = (
                first.saturating_sub(1),
                wanted[wanted.len() - 1] - first + 1,
            );
            let query = format!("/index_transactions?after_id={after}&limit={limit}");
            let missing = || SourceError::Unavailable("it serves no pages of hashes".into());
            let reply = self.get("snapshot-rows", topic, &query).await?;
            let page: Page = read_json(reply.ok_or_else(missing)?).await?;
            let rows = page.rows.into_iter().map(|row| (row.id, row.hash));
            hashes.extend(rows.filter(|(id, _)| wanted.binary_search(id).is_ok()));
            left = rest;
        }
        Ok(hashes)
    }

    /// The lowest of the stored blocks up to `height` that differs from the server's, with what the
    /// server says of it. `None` if the highest that both have agrees. Hashes are chained, so the
    /// search goes down only as far as they differ.
    pub async fn first_difference(
        &self,
        topic: Topic,
        store: &mut Reader,
        height: u64,
    ) -> Result<Result<Option<(Attested, Attested)>, SourceError>, StoreError> {
        let (mut lowest, mut end, mut span) = (None, height, 16);
        loop {
            let start = end.saturating_sub(span - 1);
            let ours = Attested::stored(store, topic.database, start..=end).await?;
            let Some(first) = ours.first().map(|block| block.height) else {
                return Ok(Ok(lowest));
            };
            let theirs = match self.attested(topic, first..=end).await {
                Ok(theirs) => theirs,
                Err(error) => return Ok(Err(error)),
            };
            let mut pairs = theirs.into_iter().filter_map(|theirs| {
                let ours = ours.get((theirs.height - first) as usize)?;
                Some((ours.clone(), theirs))
            });
            match pairs.find(|(ours, theirs)| !ours.agrees(theirs)) {
                Some(pair) if pair.0.height == first && first > 0 => lowest = Some(pair),
                found => return Ok(Ok(found.or(lowest))),
            }
            (end, span) = (first - 1, (span * 8).min(FORK_SEARCH_BLOCKS * 16));
        }
    }
}
