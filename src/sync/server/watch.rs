//! Makes the frames of a database that another program writes, by looking at it now and then.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::{Contents, Header, Lookups, Roots, Service, StoredRow, WireBlock};
use crate::chain::BlockRef;
use crate::limits::hub::{FRAMED_BLOCKS, WATCHED_BLOCKS};
use crate::storage::catalogue::Travel;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;
use crate::storage::{Database, Reader, Selection, StoreError};
use crate::sync::{Attested, Topic};

pub struct Watch {
    service: Arc<Service>,
    /// The last blocks that were published. `None` before the first look.
    seen: Option<VecDeque<Attested>>,
}

impl Watch {
    pub fn new(service: Arc<Service>) -> Self {
        service.pool.disconnect();
        Self {
            service,
            seen: None,
        }
    }

    pub fn database(&self) -> Database {
        self.service.topic.database
    }

    /// Publishes what has happened since the last look, and returns the tip.
    pub async fn look(&mut self) -> Result<Option<BlockRef>, StoreError> {
        let mut view = self.service.pool.view().await?;
        let tip = Attested::stored_tip(&mut view, self.database()).await?;
        match &self.seen {
            Some(seen) if seen.back() == tip.as_ref() => {}
            Some(_) => self.publish(&mut view, tip.as_ref()).await?,
            None => {
                self.service.feed.resume(&mut view).await?;
                self.seen = Some(self.newest(&mut view, tip.as_ref()).await?);
            }
        }
        view.release();
        Ok(tip.map(|it| it.cursor()))
    }

    async fn publish(
        &mut self,
        store: &mut Reader,
        tip: Option<&Attested>,
    ) -> Result<(), StoreError> {
        let Service { feed, topic, .. } = &*self.service.clone();
        let seen = self.seen.as_mut().expect("there has been a first look");
        let (mut kept, had_blocks) = (seen.len(), !seen.is_empty());
        while let Some(last) = kept.checked_sub(1).map(|at| &seen[at])
            && Attested::stored_at(store, topic.database, last.height)
                .await?
                .as_ref()
                != Some(last)
        {
            kept -= 1;
        }
        if kept == 0 && had_blocks {
            // The fork may be below all that is remembered.
            self.service.replaced(store).await?;
        } else {
            if let Some(first) = seen.get(kept).map(|it| it.height) {
                seen.truncate(kept);
                feed.publish_fork(first, seen.back().cloned().map(Header::from));
            }
            let heights = seen
                .back()
                .zip(tip)
                .map(|(last, tip)| last.height + 1..=tip.height);
            match heights.filter(|it| it.end() + 1 - it.start() <= FRAMED_BLOCKS) {
                Some(heights) => {
                    let blocks = Attested::stored(store, topic.database, heights).await?;
                    feed.publish(frames(store.connection(), *topic, &blocks).await?);
                    seen.extend(blocks);
                    seen.drain(..seen.len().saturating_sub(WATCHED_BLOCKS as usize));
                    return Ok(());
                }
                None => feed.caught_up(store).await?,
            }
        }
        self.seen = Some(self.newest(store, tip).await?);
        Ok(())
    }

    async fn newest(
        &self,
        store: &mut Reader,
        tip: Option<&Attested>,
    ) -> Result<VecDeque<Attested>, StoreError> {
        let last = tip.map_or(0, |it| it.height);
        let heights = last.saturating_sub(WATCHED_BLOCKS - 1)..=last;
        Ok(Attested::stored(store, self.database(), heights)
            .await?
            .into())
    }
}

/// The last of the blocks is the tip. A block's rows are those that a catch-up from it has, and one
/// from the next block has not.
async fn frames(
    store: &mut Connection,
    topic: Topic,
    blocks: &[Attested],
) -> Result<Vec<WireBlock>, StoreError> {
    let (mut frames, mut later) = (Vec::new(), HashMap::<(&str, Row), usize>::default());
    for block in blocks.iter().rev() {
        let heights = [block.height, blocks[blocks.len() - 1].height];
        let contents = Contents::since(store, topic, heights, Lookups::Referenced).await?;
        let mut updated = read(store, contents.updated_rows.unwrap_or_default()).await?;
        updated.retain(|(stored, row)| !later.contains_key(&(stored.table.name, row.clone())));
        let (mut added, mut unmatched) = (read(store, contents.tables).await?, later.clone());
        added.retain(|(stored, row)| match stored.travel {
            Travel::Lookup => true,
            Travel::Whole | Travel::FullSnapshot => stored.table.name == "pubkeys",
            _ => match unmatched.get_mut(&(stored.table.name, row.clone())) {
                Some(count @ 1..) => {
                    *count -= 1;
                    false
                }
                _ => {
                    *later.entry((stored.table.name, row.clone())).or_default() += 1;
                    true
                }
            },
        });
        let (mut block, mut roots) = (block.clone(), roots(store, topic, block.height).await?);
        // Changed rows stand as the tip left them, so no earlier block's state can be checked.
        if !frames.is_empty() {
            (block.state_hash, roots.state) = (None, None);
        }
        frames.push(WireBlock {
            header: block.into(),
            roots,
            is_complete: false,
            added,
            updated,
            removed: Vec::new(),
        });
    }
    frames.reverse();
    Ok(frames)
}

/// Each with all of its table's columns.
async fn read(
    store: &mut Connection,
    selections: Vec<Selection>,
) -> Result<Vec<StoredRow>, StoreError> {
    let mut rows = Vec::new();
    for selection in selections {
        let stored = selection.stored;
        let places = Vec::from_iter(
            selection
                .columns()
                .iter()
                .map(|it| stored.table.position(it.name)),
        );
        let keep = |cells: &[Value]| {
            let mut row = vec![Value::Null; stored.table.columns.len()];
            places
                .iter()
                .zip(cells)
                .for_each(|(at, cell)| row[*at] = cell.clone());
            rows.push((stored, row));
        };
        selection.for_each(store, keep).await?;
    }
    Ok(rows)
}

async fn roots(store: &mut Connection, topic: Topic, height: u64) -> Result<Roots, StoreError> {
    if topic.database == Database::Decoder {
        return Ok(Roots::default());
    }
    let sql = "SELECT balances_root, block_merkle_root, state_root FROM state_tree_roots \
               WHERE chain = ? AND network = ? AND block_index = ?";
    let [coin, network] =
        [topic.chain.coin.tick(), topic.chain.network.name()].map(|it| Value::Text(it.into()));
    let mut cells = store
        .fetch(sql, [&coin, &network, &height.into_value()])
        .await?
        .into_iter()
        .flatten();
    let [balances, block_merkle, state] =
        [(); 3].map(|()| cells.next().and_then(String::from_value));
    Ok(Roots {
        balances,
        block_merkle,
        state,
    })
}
