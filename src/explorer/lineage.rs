//! Names blocks whatever their branch, and finds where a branch left the chain.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;

use super::cells::Read;
use super::{Failure, Outcome};
use crate::limits::explorer::LINEAGE_BLOCKS;
use crate::lock::Lock;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;

const HASHED: &str = "b.block_index, b.block_time, \
    (SELECT hash FROM index_transactions WHERE id = b.ledger_hash_id), \
    (SELECT hash FROM index_transactions WHERE id = b.actions_hash_id)";
const COIN_HASH: &str = "(SELECT block_hash FROM node_blocks WHERE block_index = b.block_index)";

/// A block of some branch. `None` in its place is the start of the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub height: u64,
    pub fingerprint: u64,
}

pub struct Lineage {
    /// What `Point::of` reads from a row `b` of `blocks`: its height, time and ledger hash first.
    pub columns: String,
    seen: Mutex<Seen>,
}

/// The parents of the latest blocks, on any branch.
#[derive(Default)]
struct Seen {
    parents: HashMap<Point, Option<Point>>,
    oldest_first: VecDeque<Point>,
}

impl Point {
    pub(super) fn of(cells: &[Value]) -> Option<Self> {
        let digest = blake3::hash(&postcard::to_stdvec(cells).ok()?);
        Some(Self {
            height: cells.first()?.int()?,
            fingerprint: u64::from_be_bytes(*digest.as_bytes().first_chunk()?),
        })
    }
}

impl Lineage {
    /// A follower's `node_blocks` has only the ends of its steps, and not for good.
    pub fn new(is_follower: bool) -> Self {
        Self {
            columns: match is_follower {
                true => HASHED.into(),
                false => format!("{HASHED}, {COIN_HASH}"),
            },
            seen: Mutex::default(),
        }
    }

    /// The stored blocks up to `height`, newest first.
    pub async fn down_from(
        &self,
        db: &mut Connection,
        height: u64,
        count: usize,
    ) -> Result<Vec<Point>, StoreError> {
        let sql = format!(
            "SELECT {} FROM blocks b WHERE b.block_index <= ? \
             ORDER BY b.block_index DESC LIMIT {count}",
            self.columns
        );
        let rows = db.fetch(&sql, [&height.into_value()]).await?;
        Ok(rows.iter().filter_map(|row| Point::of(row)).collect())
    }

    /// Notes the way down from a tip.
    pub async fn learn(&self, db: &mut Connection, tip: Point) -> Result<(), StoreError> {
        let mut unknown = tip;
        for count in [4, LINEAGE_BLOCKS / 2] {
            if self.seen.locked().parents.contains_key(&unknown) {
                break;
            }
            let points = self.down_from(db, unknown.height, count).await?;
            let mut seen = self.seen.locked();
            unknown = points.last().copied().unwrap_or(unknown);
            if points.len() < count {
                seen.note(unknown, None);
            }
            for pair in points.windows(2).rev() {
                seen.note(pair[0], Some(pair[1]));
            }
        }
        Ok(())
    }

    /// The last block of a point's branch that is still stored.
    pub async fn survivor(
        &self,
        db: &mut Connection,
        mut branch: Option<Point>,
    ) -> Outcome<Option<Point>> {
        while let Some(point) = branch
            && self.down_from(db, point.height, 1).await? != [point]
        {
            let parent = self.seen.locked().parents.get(&point).copied();
            branch = parent.ok_or(Failure::UnknownBranch)?;
        }
        Ok(branch)
    }
}

impl Seen {
    fn note(&mut self, point: Point, parent: Option<Point>) {
        if self.parents.insert(point, parent).is_none() {
            self.oldest_first.push_back(point);
        }
        if self.oldest_first.len() > LINEAGE_BLOCKS
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.parents.remove(&oldest);
        }
    }
}
