//! The JSON frames of `/subscribe`.

use bytes::Bytes;
use indexmap::IndexMap;

use super::server::json::{Object, write_row};
use super::server::{is_sent_in_range, late_key};
use super::{Header, StoredRow, WireBlock};
use crate::chain::ChainId;
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::registry::{Column, Value};
use crate::storage::{Database, Store};

/// One database of one chain, as the protocol names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Topic {
    pub chain: ChainId,
    pub database: Database,
}

/// Which tables a subscriber's block frames carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Stock,
    InfraOnly,
    /// Also what a follower can neither derive nor wait for a snapshot for.
    AllTables,
}

const INFRASTRUCTURE: [&str; 10] = [
    "stakes",
    "delegations",
    "validator_rewards",
    "prices",
    "reward_claims",
    "index_pubkeys",
    "index_addresses",
    "index_actions",
    "index_statuses",
    "index_fiats",
];

type Tables<'a> = IndexMap<&'static str, Vec<&'a StoredRow>, foldhash::fast::RandomState>;

impl Variant {
    pub const ALL: [Self; 3] = [Self::Stock, Self::InfraOnly, Self::AllTables];

    pub(super) fn carries(self, database: Database, stored: &Stored) -> bool {
        match (database, stored.table.name, stored.travel) {
            (_, name, _) if self == Self::InfraOnly => INFRASTRUCTURE.contains(&name),
            (Database::Decoder, "pubkeys", _) => true,
            (Database::Decoder, "dispensers", _)
            | (Database::Indexer, "markets" | "pubkeys", _) => self == Self::AllTables,
            (_, _, Travel::Whole | Travel::FullSnapshot | Travel::Never) => false,
            _ => true,
        }
    }
}

impl Topic {
    pub fn of(store: &Store) -> Self {
        Self {
            chain: store.chain,
            database: store.database,
        }
    }

    /// Of the chain, the network and the database.
    pub fn names(self) -> [&'static str; 3] {
        let ChainId { coin, network } = self.chain;
        [coin.name(), network.name(), self.database.name()]
    }

    pub fn schema_version(self) -> u8 {
        self.database.wire_version()
    }

    pub(super) fn status(self, tip: Option<&Header>, subscribers: usize, errors: u64) -> Bytes {
        let height = tip.map(|tip| tip.height);
        let mut frame = self.frame("status");
        frame.field("block_height", height);
        frame.field("block_time", tip.map(|tip| tip.time));
        frame.field("source_block_height", height);
        frame.field("poll_error_count", errors);
        frame.field("replica_seconds_behind", ());
        frame.field("replica_stale", false);
        for (name, hash) in Header::status_hashes(self.database, tip) {
            frame.field(name, hash);
        }
        frame.field("subscriber_count", subscribers);
        frame.finish().into()
    }

    /// `restored` are rows that a reorg took back to older values, before this block.
    pub(super) fn block(
        self,
        block: &WireBlock,
        variant: Variant,
        restored: &[StoredRow],
    ) -> Bytes {
        let is_carried = |(stored, _): &&StoredRow| variant.carries(self.database, stored);
        let is_late = late_key(block);
        let (late, added): (Vec<_>, Vec<_>) = block.added.iter().partition(|row| is_late(row));
        let updated = restored.iter().chain(&block.updated).chain(late);
        let updated = by_table(updated.filter(is_carried));

        let mut frame = self.frame("block");
        frame.field("schema_version", self.schema_version());
        frame.field("block_index", block.header.height);
        frame.field("block_time", block.header.time);
        let added = by_table(added.into_iter().filter(is_carried));
        write_tables(&mut frame, "data", &added);
        let names = Header::hash_names(self.database);
        for (name, hash) in names.iter().zip(&block.header.hashes) {
            frame.field(name, hash);
        }
        if self.database == Database::Indexer {
            frame.field("balances_root", &block.roots.balances);
            frame.field("block_merkle_root", &block.roots.block_merkle);
            frame.field("state_root", &block.roots.state);
        }
        if !updated.is_empty() {
            write_tables(&mut frame, "updated_rows", &updated);
        }
        let removed = by_table(block.removed.iter().filter(is_carried));
        if variant == Variant::AllTables && !removed.is_empty() {
            write_tables(&mut frame, "removed_rows", &removed);
        }
        match variant {
            Variant::InfraOnly => frame.field("sync_mode", "infra-only"),
            Variant::AllTables => frame.field("complete", block.is_complete),
            Variant::Stock => {}
        }
        frame.finish().into()
    }

    /// `first` is the lowest height that was removed.
    pub(super) fn reorg(self, first: u64) -> Bytes {
        let mut frame = self.frame("reorg");
        frame.field("block_index", first);
        frame.finish().into()
    }

    fn frame(self, kind: &str) -> Object {
        let mut frame = Object::default();
        frame.field("type", kind);
        for (key, name) in ["chain", "network", "dbType"].into_iter().zip(self.names()) {
            frame.field(key, name);
        }
        frame
    }
}

fn by_table<'a>(rows: impl Iterator<Item = &'a StoredRow>) -> Tables<'a> {
    let mut tables = Tables::default();
    for row in rows {
        tables.entry(row.0.table.name).or_default().push(row);
    }
    tables
}

fn write_tables(frame: &mut Object, key: &str, tables: &Tables) {
    frame.open(key, b'{');
    for (name, rows) in tables {
        frame.open(name, b'[');
        for (stored, row) in rows {
            let cells = stored.table.columns.iter().zip(row);
            let sent = |(column, _): &(&Column, &Value)| is_sent_live(stored, column);
            write_row(frame.element(), cells.filter(sent));
        }
        frame.close(b']');
    }
    frame.close(b'}');
}

/// A follower numbers and dates its own log.
fn is_sent_live(stored: &Stored, column: &Column) -> bool {
    let is_own = stored.table.name == "sync_meta" && matches!(column.name, "id" | "logged_at");
    !is_own && is_sent_in_range(stored, column)
}
