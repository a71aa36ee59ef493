//! The JSON frames of `/subscribe`.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use indexmap::IndexSet;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::chain::ChainId;
use crate::storage::changes::BlockDelta;
use crate::storage::registry::{Column, Kind, Row, Table, TableRow, Value, decoder, indexer};
use crate::storage::{Database, LookupNames};

/// One database of one chain, as the protocol names it.
#[derive(Clone, Copy)]
pub struct Topic {
    pub chain: ChainId,
    pub database: Database,
}

/// What frames say of a block besides its rows: its row of `blocks`, with hashes for ids.
#[derive(Clone, Debug, PartialEq)]
pub struct Header(pub Row);

#[derive(serde::Serialize)]
struct Frame<'a, Body> {
    r#type: &'static str,
    chain: &'static str,
    network: &'static str,
    #[serde(rename = "dbType")]
    database: &'static str,
    #[serde(flatten)]
    body: Body,
    #[serde(flatten)]
    fields: Fields<'a>,
}

#[derive(Default, serde::Serialize)]
struct BlockRows<'a> {
    data: Tables<'a>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    updated_rows: Tables<'a>,
}

type Tables<'a> = BTreeMap<&'static str, Vec<WireRow<'a>>>;

impl Topic {
    pub fn blocks_table(self) -> &'static Table {
        match self.database {
            Database::Decoder => decoder::Block::TABLE,
            Database::Indexer => indexer::Block::TABLE,
        }
    }

    pub fn header(self, delta: &BlockDelta, names: &LookupNames) -> Option<Header> {
        let table = self.blocks_table();
        let stored = delta
            .changes
            .iter()
            .find(|change| change.table == table)?
            .row();
        let resolved = table.columns.iter().zip(stored).map(|(column, value)| {
            lookup_row(column, value, names)
                .map_or(value, |(_, _, text)| text)
                .clone()
        });
        Some(Header(resolved.collect()))
    }

    pub fn status(self, tip: Option<&Header>, subscribers: usize) -> String {
        let (zero, subscribers) = (Value::Int(0), Value::Int(subscribers as i64));
        let mut fields = vec![
            ("block_height", self.field(tip, "block_index")),
            ("block_time", self.field(tip, "block_time")),
            ("source_block_height", self.field(tip, "block_index")),
            ("poll_error_count", &zero),
            ("replica_seconds_behind", &Value::Null),
        ];
        fields.extend(self.hashes(tip).filter(|(name, _)| *name != "state_hash"));
        fields.push(("subscriber_count", &subscribers));
        self.frame("status", BTreeMap::from([("replica_stale", false)]), fields)
    }

    pub fn block(self, delta: &BlockDelta, header: &Header, names: &LookupNames) -> String {
        let schema_version = Value::Int(match self.database {
            Database::Decoder => 3,
            Database::Indexer => 7,
        });
        let mut fields = vec![
            ("schema_version", &schema_version),
            ("block_index", self.field(Some(header), "block_index")),
            ("block_time", self.field(Some(header), "block_time")),
        ];
        fields.extend(self.hashes(Some(header)));
        if self.database == Database::Indexer {
            fields.extend(
                ["balances_root", "block_merkle_root", "state_root"]
                    .map(|root| (root, &Value::Null)),
            );
        }

        let (mut rows, mut mentioned) = (BlockRows::default(), IndexSet::new());
        for change in delta
            .changes
            .iter()
            .filter(|change| self.streams(change.table))
        {
            let (Some(row), columns) = (&change.after, change.table.columns) else {
                continue;
            };
            let tables = if change.before.is_none() {
                &mut rows.data
            } else {
                &mut rows.updated_rows
            };
            tables
                .entry(change.table.name)
                .or_default()
                .push(WireRow(columns, row));
            mentioned.extend(
                columns
                    .iter()
                    .zip(row)
                    .filter_map(|(column, id)| lookup_row(column, id, names)),
            );
        }
        let lookups = mentioned
            .into_iter()
            .map(|(table, id, text)| (table, [id.clone(), text.clone()]));
        let lookups: Vec<_> = lookups.collect();
        for (table, row) in &lookups {
            rows.data
                .entry(table.name)
                .or_default()
                .push(WireRow(table.columns, row));
        }
        self.frame("block", rows, fields)
    }

    /// `first` is the lowest height that was removed.
    pub fn reorg(self, first: u64) -> String {
        self.frame(
            "reorg",
            BTreeMap::from([("block_index", first)]),
            Vec::new(),
        )
    }

    pub fn field<'a>(self, header: Option<&'a Header>, column: &str) -> &'a Value {
        header.map_or(&Value::Null, |header| {
            &header.0[self.blocks_table().position(column)]
        })
    }

    fn hashes(self, header: Option<&Header>) -> impl Iterator<Item = (&'static str, &Value)> {
        let names: &[_] = match self.database {
            Database::Decoder => &["block_hash"],
            Database::Indexer => &["ledger_hash", "actions_hash", "contract_hash", "state_hash"],
        };
        names
            .iter()
            .map(move |name| (*name, self.field(header, &format!("{name}_id"))))
    }

    /// Followers derive the other tables of the protocol, or get them from snapshots.
    fn streams(self, table: &Table) -> bool {
        let left_out: &[_] = match self.database {
            Database::Decoder => &["dispensers"],
            Database::Indexer => &["balances", "markets", "pubkeys"],
        };
        !table.name.starts_with("node_") && !left_out.contains(&table.name)
    }

    fn frame(
        self,
        kind: &'static str,
        body: impl Serialize,
        fields: Vec<(&'static str, &Value)>,
    ) -> String {
        let frame = Frame {
            r#type: kind,
            chain: self.chain.coin.name(),
            network: self.chain.network.name(),
            database: self.database.name(),
            body,
            fields: Fields(fields),
        };
        serde_json::to_string(&frame).expect("frames have text keys only")
    }
}

/// The lookup row that a stored cell refers to, as its table, id and text.
fn lookup_row<'a>(
    column: &Column,
    cell: &'a Value,
    names: &'a LookupNames,
) -> Option<(&'static Table, &'a Value, &'a Value)> {
    match (column.kind, cell) {
        (Kind::Lookup(table), Value::Int(id)) => Some((table, cell, names.text(table, *id)?)),
        _ => None,
    }
}

struct Fields<'a>(Vec<(&'static str, &'a Value)>);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, Wire(value))))
    }
}

struct WireRow<'a>(&'static [Column], &'a [Value]);

impl Serialize for WireRow<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let cells = self.0.iter().zip(self.1);
        serializer.collect_map(cells.map(|(column, value)| (column.name, Wire(value))))
    }
}

struct Wire<'a>(&'a Value);

impl Serialize for Wire<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Null => serializer.serialize_none(),
            Value::Int(number) => serializer.serialize_i64(*number),
            Value::Text(text) => serializer.serialize_str(text),
            Value::Blob(bytes) => {
                let mut map = serializer.serialize_map(Some(1))?;
                map.serialize_entry("__xbin__", &BASE64.encode(bytes))?;
                map.end()
            }
        }
    }
}
