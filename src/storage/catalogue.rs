//! Every table of the protocol as it is stored and sent: all its columns, with ids for lookups.
//!
//! The registry has typed rows for the tables that the node's own rules write. Replication needs
//! the rest too, so this reads them from the MariaDB schema, which has one column on each line.

use std::sync::LazyLock;

use super::Database;
use super::registry::{Column, Kind, Scope, Table, Value};

pub struct Stored {
    /// Keyed by its primary key if it has a visible one.
    pub table: Table,
    pub travel: Travel,
    /// The `CREATE TABLE` statement, without its semicolon.
    pub definition: &'static str,
    /// For each column, what a row that leaves it out holds.
    pub defaults: Vec<Fallback>,
    /// For each column, the name of the lookup table whose id it holds.
    pub lookups: Vec<Option<&'static str>>,
    /// Columns that the database computes, which a peer may send but nobody stores.
    pub generated: Vec<&'static str>,
}

/// How a table's rows reach a follower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Travel {
    /// With the blocks that refer to them.
    Lookup,
    /// With the block whose height this column holds.
    ByBlock(&'static str),
    /// With the block that has the action in this column.
    ByAction(&'static str),
    /// With the block that has the transaction in this column.
    ByTransaction(&'static str),
    /// Whole, in every snapshot.
    Whole,
    /// In full snapshots only.
    FullSnapshot,
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fallback {
    Value(Value),
    CurrentTime,
    /// The database numbers the row.
    NextId,
    /// The column must be given.
    Required,
}

static INDEXER: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let schema = include_str!("../../migrations/mariadb/indexer/0001_protocol.sql");
    read_schema(Database::Indexer, schema)
});
static DECODER: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let schema = include_str!("../../migrations/mariadb/decoder/0001_protocol.sql");
    read_schema(Database::Decoder, schema)
});

impl Database {
    /// In the order of a snapshot, in which a row comes after those that it refers to.
    pub fn catalogue(self) -> &'static [Stored] {
        match self {
            Self::Decoder => &DECODER,
            Self::Indexer => &INDEXER,
        }
    }

    pub fn stored(self, name: &str) -> Option<&'static Stored> {
        self.catalogue().iter().find(|it| it.table.name == name)
    }

    /// For a name that the program itself gives.
    pub fn table(self, name: &'static str) -> &'static Stored {
        let missing = || panic!("the schema has no table {name}");
        self.stored(name).unwrap_or_else(missing)
    }
}

impl Stored {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.table.columns.iter().position(|it| it.name == name)
    }
}

impl Fallback {
    /// Null stands for an id that is still to be given; `None` if there is no default.
    pub fn value(&self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value.clone()),
            Self::CurrentTime => Some(Value::Text(current_time())),
            Self::NextId => Some(Value::Null),
            Self::Required => None,
        }
    }
}

/// As a `DateTime` column holds it.
pub fn current_time() -> String {
    let now = jiff::Timestamp::now();
    now.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

pub(super) fn read_schema(database: Database, schema: &'static str) -> Vec<Stored> {
    const FIRST: [&str; 3] = ["blocks", "transactions", "actions"];
    const LAST: [&str; 3] = ["balances", "sync_meta", "pubkeys"];
    let starts = schema.match_indices("CREATE TABLE");
    let definitions = starts.filter_map(|(start, _)| schema[start..].split(";\n").next());
    let mut tables = Vec::from_iter(definitions.map(|it| read_table(database, it)));
    tables.sort_by_key(|stored| {
        let name = stored.table.name;
        let place = |names: [&str; 3]| names.iter().position(|it| *it == name);
        let is_lookup = stored.travel == Travel::Lookup;
        (!is_lookup, place(FIRST).unwrap_or(3), place(LAST), name)
    });
    tables
}

fn read_table(database: Database, definition: &'static str) -> Stored {
    let quoted = |line: &'static str| line.split('`').skip(1).step_by(2);
    let name = quoted(definition).next().expect("a table has a name");
    let (mut columns, mut defaults, mut generated) = (Vec::new(), Vec::new(), Vec::new());
    let mut key = Vec::new();
    for line in definition.lines().map(|line| line.trim_matches([' ', ','])) {
        if line.starts_with("PRIMARY KEY") {
            key.extend(quoted(line).filter(|column| *column != "node_row"));
        }
        let Some((column, sql)) = line.strip_prefix('`').and_then(|it| it.split_once("` ")) else {
            continue;
        };
        if sql.ends_with("VIRTUAL") {
            generated.push(column);
        } else if !sql.ends_with("INVISIBLE") {
            let kind = kind_of(sql);
            defaults.push(fallback_of(sql, kind));
            columns.push(Column { name: column, kind });
        }
    }
    let travel = travel_of(database, name);
    let scope = match travel {
        _ if !key.is_empty() => Scope::Keyed(key.leak()),
        Travel::ByBlock(column) | Travel::ByAction(column) => Scope::Appended(column),
        _ => Scope::Permanent,
    };
    Stored {
        lookups: columns.iter().map(|it| lookup_of(name, it)).collect(),
        table: Table {
            name,
            scope,
            columns: columns.leak(),
        },
        travel,
        definition,
        defaults,
        generated,
    }
}

fn kind_of(sql: &str) -> Kind {
    match sql.split([' ', '(']).next().unwrap_or_default() {
        "DATETIME" | "TIMESTAMP" => Kind::DateTime,
        "DECIMAL" => Kind::Decimal,
        name if name.ends_with("INT") => Kind::Int,
        name if name.ends_with("BLOB") => Kind::Blob,
        "CHAR" | "VARCHAR" => {
            let length = sql.split(['(', ')']).nth(1).and_then(|it| it.parse().ok());
            Kind::WideText(length.expect("these types have a length"))
        }
        _ => Kind::LongText,
    }
}

fn fallback_of(sql: &str, kind: Kind) -> Fallback {
    let default = sql.split_once(" DEFAULT ").map(|(_, rest)| rest);
    match default.and_then(|rest| rest.split(' ').next()) {
        Some("CURRENT_TIMESTAMP") => Fallback::CurrentTime,
        Some(number) if kind == Kind::Int => {
            Fallback::Value(Value::Int(number.parse().expect("an integer's default")))
        }
        Some(text) => Fallback::Value(Value::Text(text.trim_matches('\'').into())),
        None if sql.contains("AUTO_INCREMENT") => Fallback::NextId,
        None if sql.contains("NOT NULL") => Fallback::Required,
        None => Fallback::Value(Value::Null),
    }
}

fn travel_of(database: Database, table: &str) -> Travel {
    match (database, table) {
        _ if table.starts_with("index_") => Travel::Lookup,
        (_, "blocks" | "transactions") => Travel::ByBlock("block_index"),
        (_, "events" | "pubkeys") => Travel::Whole,
        (Database::Decoder, "transaction_outputs") => Travel::ByTransaction("tx_index"),
        (Database::Decoder, "dispensers") => Travel::FullSnapshot,
        (Database::Decoder, _) => Travel::Never,
        (
            _,
            "anchor_reward_reconcile_log"
            | "capability_slash_debits"
            | "capability_slash_events"
            | "contract_delegation_rotations"
            | "contract_slash_debits"
            | "contract_state"
            | "escrow_leaf_journal"
            | "slash_events"
            | "sync_meta"
            | "validator_rewards",
        ) => Travel::ByBlock("block_index"),
        (_, "attest_validator_stats" | "markets" | "merkle_epochs") => Travel::Whole,
        (_, "balances" | "push_generations") => Travel::FullSnapshot,
        (
            _,
            "anchor_reward_attestations"
            | "capability_snapshots"
            | "cross_chain_call_rejections"
            | "cross_chain_calls"
            | "cross_chain_matches"
            | "icons"
            | "merkle_reorgs"
            | "oracle_prices"
            | "pending_hub_pushes"
            | "price_snapshots"
            | "recovery_pending_rewards"
            | "schema_migrations"
            | "state_checkpoints"
            | "state_tree_nodes"
            | "state_tree_roots"
            | "sync_halt"
            | "sync_state",
        ) => Travel::Never,
        (_, "contract_emissions") => Travel::ByAction("execution_index"),
        _ => Travel::ByAction("action_index"),
    }
}

/// A list's `item_id` and a mapping's `id` are an address or a tick, so they have no one table.
fn lookup_of(table: &str, column: &Column) -> Option<&'static str> {
    let stem = column.name.strip_suffix("_id")?;
    let noun = stem.rsplit('_').next()?.trim_end_matches(['1', '2']);
    Some(match noun {
        _ if column.kind != Kind::Int => return None,
        "action" => "index_actions",
        "coin" => "index_coins",
        "fiat" => "index_fiats",
        "hash" => "index_transactions",
        "memo" => "index_memos",
        "pubkey" => "index_pubkeys",
        "status" => "index_statuses",
        "tick" => "index_tickers",
        "type" if table == "files" => "index_mime_types",
        "type" | "item" | "token" => return None,
        _ => "index_addresses",
    })
}
