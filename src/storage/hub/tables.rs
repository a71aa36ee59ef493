//! The seven tables that a hub's subscribers mirror.

use std::sync::LazyLock;

use crate::storage::Database;
use crate::storage::catalogue::{Stored, read_schema};
use crate::storage::registry::{Cell, Row, Table, Value};

/// In the order in which a mirror reads them. Column 0 of each is its `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mirrored {
    OraclePrices,
    Matches,
    Calls,
    ValidatorSets,
    Checkpoints,
    Attestations,
    Rounds,
}

static SCHEMA: LazyLock<[Stored; 7]> = LazyLock::new(|| {
    let schema = include_str!("../../../migrations/mariadb/hub/0001_protocol.sql");
    let mut tables = read_schema(Database::Indexer, schema);
    Mirrored::ALL.map(|table| {
        let position = tables.iter().position(|it| it.table.name == table.name());
        tables.swap_remove(position.expect("the schema has every mirrored table"))
    })
});

impl Mirrored {
    pub const ALL: [Self; 7] = [
        Self::OraclePrices,
        Self::Matches,
        Self::Calls,
        Self::ValidatorSets,
        Self::Checkpoints,
        Self::Attestations,
        Self::Rounds,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::OraclePrices => "oracle_prices",
            Self::Matches => "cross_chain_matches",
            Self::Calls => "cross_chain_calls",
            Self::ValidatorSets => "capability_snapshots",
            Self::Checkpoints => "state_checkpoints",
            Self::Attestations => "anchor_reward_attestations",
            Self::Rounds => "price_snapshots",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|table| table.name() == name)
    }

    pub fn stored(self) -> &'static Stored {
        &SCHEMA[self as usize]
    }

    pub fn table(self) -> &'static Table {
        &self.stored().table
    }

    /// What names a row on every hub, which its `id` does not. The first column leads an index.
    pub fn key(self) -> &'static [&'static str] {
        match self {
            Self::OraclePrices => &["action_index", "source_chain"],
            Self::Matches => &["match_id"],
            Self::Calls => &["call_id", "phase"],
            Self::ValidatorSets => &["snapshot_block", "capability", "signing_pubkey", "source"],
            Self::Checkpoints => &["checkpoint_seq", "chain", "network"],
            Self::Attestations => &[
                "snapshot_block",
                "chain",
                "network",
                "reward_type",
                "round_reference",
                "publisher",
            ],
            Self::Rounds => &["round_number", "coin_pair"],
        }
    }

    /// The condition on the rows that a snapshot holds.
    pub fn served(self) -> &'static str {
        match self {
            Self::Matches | Self::Calls => "status <> 'retracted'",
            _ => "1 = 1",
        }
    }

    /// A row with these values, and defaults for the rest.
    pub fn row<const N: usize>(self, values: [(&str, Value); N]) -> Row {
        let defaults = self.stored().defaults.iter();
        let mut row = Row::from_iter(defaults.map(|it| it.value().unwrap_or(Value::Null)));
        for (name, value) in values {
            row[self.table().position(name)] = value;
        }
        row
    }

    pub fn record(self, row: &[Value]) -> Record<'_> {
        Record { table: self, row }
    }
}

/// A row's cells by name.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    table: Mirrored,
    row: &'a [Value],
}

impl<'a> Record<'a> {
    pub fn cell(self, column: &str) -> &'a Value {
        &self.row[self.table.table().position(column)]
    }

    /// A null reads as `T`'s default.
    pub fn get<T: Cell + Default>(self, column: &str) -> T {
        T::from_value(self.cell(column).clone()).unwrap_or_default()
    }

    pub fn number(self, column: &str) -> u64 {
        self.get(column)
    }

    pub fn text(self, column: &str) -> &'a str {
        match self.cell(column) {
            Value::Text(text) => text,
            _ => "",
        }
    }

    pub fn is_finalized(self) -> bool {
        self.text("status") == "finalized"
    }
}
