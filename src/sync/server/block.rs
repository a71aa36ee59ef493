//! A block as it is published: in the catalogue's rows, whoever made it.

use crate::storage::catalogue::Stored;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::{Database, Reader, StoreError};
use crate::sync::Attested;

/// All of a table's columns, with ids for lookups.
pub type StoredRow = (&'static Stored, Row);

/// Rows of any table may be given: each kind of frame takes those that it carries.
#[derive(Clone)]
pub struct WireBlock {
    pub header: Header,
    pub roots: Roots,
    /// Not so for a stock frame that is passed on.
    pub is_complete: bool,
    /// With the lookup rows that a subscriber may lack, which may be older than the block.
    pub added: Vec<StoredRow>,
    /// Rows of earlier blocks, once each, as this block left them.
    pub updated: Vec<StoredRow>,
    pub removed: Vec<StoredRow>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Header {
    pub height: u64,
    pub time: u64,
    /// In the order of `hash_names`.
    pub hashes: Vec<Option<String>>,
}

/// None of them below the commitment's height.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roots {
    pub balances: Option<String>,
    pub block_merkle: Option<String>,
    pub state: Option<String>,
}

impl WireBlock {
    pub(in crate::sync) fn size_bytes(&self) -> usize {
        let rows = self.added.iter().chain(&self.updated).chain(&self.removed);
        rows.flat_map(|(_, row)| row).map(Value::size_bytes).sum()
    }
}

impl From<Attested> for Header {
    fn from(mut block: Attested) -> Self {
        if block.hashes.len() > 1 {
            block.hashes.push(block.state_hash);
        }
        Self {
            height: block.height,
            time: block.time.unwrap_or(0),
            hashes: block.hashes,
        }
    }
}

impl Header {
    /// With `_id`, each is a column of `blocks`.
    pub fn hash_names(database: Database) -> &'static [&'static str] {
        match database {
            Database::Decoder => &["block_hash"],
            Database::Indexer => &["ledger_hash", "actions_hash", "contract_hash", "state_hash"],
        }
    }

    /// Those that a status shows, by name.
    pub fn status_hashes(
        database: Database,
        header: Option<&Self>,
    ) -> impl Iterator<Item = (&'static str, Option<&str>)> {
        let names = Self::hash_names(database).iter().take(3).enumerate();
        names.map(move |(at, name)| (*name, header.and_then(|it| it.hashes[at].as_deref())))
    }

    pub async fn tip(reader: &mut Reader, database: Database) -> Result<Option<Self>, StoreError> {
        Self::at_or_below(reader, database, u64::MAX).await
    }

    pub async fn at_or_below(
        reader: &mut Reader,
        database: Database,
        height: u64,
    ) -> Result<Option<Self>, StoreError> {
        let stored = Attested::stored_at_or_below(reader, database, height).await?;
        Ok(stored.map(Self::from))
    }

    /// The height, the time and then the hashes.
    pub(super) fn from_values(values: impl IntoIterator<Item = Value>) -> Self {
        let mut values = values.into_iter();
        let mut number = || values.next().and_then(u64::from_value).unwrap_or(0);
        Self {
            height: number(),
            time: number(),
            hashes: values.map(String::from_value).collect(),
        }
    }
}
