//! The two databases of a chain.

use std::fmt;
use std::ops::Deref;

use super::migrate::migrations;
use super::registry::{self, Table};
use super::{Engine, Place, StoreError, Writer};
use crate::chain::ChainId;
use crate::probe::Probe;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Database {
    Decoder,
    Indexer,
}

impl Database {
    pub const ALL: [Self; 2] = [Self::Decoder, Self::Indexer];

    /// The databases of a chain that does or does not keep a ledger, upstream first.
    pub fn of_chain(ledger: bool) -> &'static [Self] {
        if ledger { &Self::ALL } else { &[Self::Decoder] }
    }

    /// The name that the sync protocol uses.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decoder => "decoder",
            Self::Indexer => "indexer",
        }
    }

    /// The version of the schema that the sync protocol names.
    pub fn wire_version(self) -> u8 {
        match self {
            Self::Decoder => 3,
            Self::Indexer => 7,
        }
    }

    pub(super) fn own_table(self, name: &str) -> Option<&'static Table> {
        self.tables().iter().copied().find(|it| it.name == name)
    }

    pub fn tables(self) -> &'static [&'static Table] {
        match self {
            Self::Decoder => registry::decoder::TABLES,
            Self::Indexer => &registry::indexer::TABLES,
        }
    }
}

impl Engine {
    pub fn store(&self, chain: ChainId, database: Database) -> Store {
        let suffix = format!("{}_{:?}_{database:?}", chain.coin, chain.network);
        let identity = format!("{} database of {chain}", database.name());
        Store {
            place: self.place(&suffix, identity, migrations(database)),
            chain,
            database,
        }
    }
}

/// One database of one chain.
#[derive(Clone)]
pub struct Store {
    pub place: Place,
    pub chain: ChainId,
    pub database: Database,
}

impl Store {
    /// A follower's, which lacks the live state that validating needs.
    pub fn followed(mut self) -> Self {
        self.place.identity.insert_str(0, "followed ");
        self
    }

    /// Takes over as the only writer: whatever an earlier one still tries to commit is refused.
    pub async fn writer(&self, probe: Probe) -> Result<Writer, StoreError> {
        Writer::take_over(self.connect().await?, self.database, probe).await
    }
}

impl Deref for Store {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.place
    }
}

impl fmt::Display for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.place.fmt(f)
    }
}
