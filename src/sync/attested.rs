//! What a database or a server says of one block.

use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;

use super::Header;
use crate::chain::BlockRef;
use crate::storage::changes::BlockDelta;
use crate::storage::registry::indexer::Block;
use crate::storage::registry::{Cell, Row};
use crate::storage::{Database, Reader, StoreError};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attested {
    pub height: u64,
    /// No hash covers it, but it tells apart two branches that have the same actions.
    pub time: Option<u64>,
    /// The chained hashes, as `hash_names` lists them.
    pub hashes: Vec<Option<String>>,
    pub state_hash: Option<String>,
    /// As `ROOT_NAMES` lists them.
    pub roots: [Option<String>; 3],
}

pub const ROOT_NAMES: [&str; 3] = ["balances_root", "block_merkle_root", "state_root"];

pub fn hash_names(database: Database) -> &'static [&'static str] {
    let names = Header::hash_names(database);
    names.strip_suffix(&["state_hash"]).unwrap_or(names)
}

impl Attested {
    /// The name of the first value that both give and that differs.
    pub fn difference(&self, other: &Self) -> Option<&'static str> {
        let database = match self.hashes.len() {
            1 => Database::Decoder,
            _ => Database::Indexer,
        };
        let chained = hash_names(database)
            .iter()
            .zip(self.hashes.iter().zip(&other.hashes));
        let state = [(&"state_hash", (&self.state_hash, &other.state_hash))];
        let roots = ROOT_NAMES.iter().zip(self.roots.iter().zip(&other.roots));
        let mut values = chained.chain(state).chain(roots);
        let differing = values.find(|(_, (a, b))| a.is_some() && b.is_some() && a != b);
        let times = self.time.zip(other.time).filter(|(a, b)| a != b);
        (differing.map(|(name, _)| *name)).or(times.map(|_| "block_time"))
    }

    /// A server can name a block without giving its hashes, which is no evidence of anything.
    pub fn has_hashes(&self) -> bool {
        self.hashes.iter().all(Option::is_some)
    }

    /// Whether both vouch for the same block. Saying nothing of a chained hash vouches for nothing.
    pub fn agrees(&self, other: &Self) -> bool {
        self.height == other.height
            && self.hashes == other.hashes
            && self.difference(other).is_none()
    }

    /// Names the block as a store's cursor does. A ledger's copy does not know the coin's block hash.
    pub fn cursor(&self) -> BlockRef {
        let coin_hash = match self.hashes.as_slice() {
            [Some(hash)] => hash.parse().ok(),
            _ => None,
        };
        let digest = || {
            let identity = serde_json::to_vec(&(self.time, &self.hashes));
            BlockHash::hash(&identity.expect("text and numbers always serialise"))
        };
        BlockRef {
            height: self.height,
            hash: coin_hash.unwrap_or_else(digest),
        }
    }

    /// The stored blocks in a range, lowest first and without their roots.
    pub async fn stored(
        store: &mut Reader,
        database: Database,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Self>, StoreError> {
        Self::select(store, database, heights, "").await
    }

    pub async fn stored_at_or_below(
        store: &mut Reader,
        database: Database,
        height: u64,
    ) -> Result<Option<Self>, StoreError> {
        Ok(Self::select(store, database, 0..=height, "DESC LIMIT 1")
            .await?
            .pop())
    }

    async fn select(
        store: &mut Reader,
        database: Database,
        heights: RangeInclusive<u64>,
        order: &str,
    ) -> Result<Vec<Self>, StoreError> {
        let hash = |name| format!(", (SELECT hash FROM index_transactions WHERE id = {name}_id)");
        let hashes = String::from_iter(Header::hash_names(database).iter().map(hash));
        let sql = format!(
            "SELECT block_index, block_time{hashes} FROM blocks \
             WHERE block_index BETWEEN ? AND ? ORDER BY block_index {order}"
        );
        let bounds = [heights.start(), heights.end()].map(|height| height.into_value());
        let read = |row: Row| {
            let mut cells = row.into_iter();
            let mut number = || cells.next().and_then(u64::from_value);
            let (height, time) = (number().unwrap_or_default(), number());
            let mut texts = cells.map(String::from_value);
            Self {
                height,
                time,
                hashes: texts.by_ref().take(hash_names(database).len()).collect(),
                state_hash: texts.next().flatten(),
                roots: Default::default(),
            }
        };
        let rows = store.connection().fetch(&sql, &bounds).await?;
        Ok(rows.into_iter().map(read).collect())
    }

    pub async fn stored_tip(
        store: &mut Reader,
        database: Database,
    ) -> Result<Option<Self>, StoreError> {
        Self::stored_at_or_below(store, database, u64::MAX).await
    }

    /// What the ledger's rules made of a block.
    pub fn of_delta(delta: &BlockDelta) -> Self {
        let block = delta.changes.inserted::<Block>().flatten().next();
        let block = block.expect("the ledger gives each block its row");
        let chained = [
            block.ledger_hash_id,
            block.actions_hash_id,
            block.contract_hash_id,
        ];
        Self {
            height: block.block_index,
            time: Some(block.block_time),
            hashes: chained.map(Some).into(),
            state_hash: Some(block.state_hash_id),
            roots: Default::default(),
        }
    }

    pub async fn stored_at(
        store: &mut Reader,
        database: Database,
        height: u64,
    ) -> Result<Option<Self>, StoreError> {
        Ok(Self::stored(store, database, height..=height).await?.pop())
    }
}
