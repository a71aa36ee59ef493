//! What the hashes cover of contracts, stakes, polls and bets, which this node can copy but not
//! validate. Each list is JSON whose keys are its query's columns.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};

use super::history::{Block, Owners};
use super::names::Names;
use super::{Cells, Filled};
use crate::chain::ChainId;
use crate::ledger::hashes::entry_order;
use crate::ledger::rules::stake_delay;
use crate::protocol::collation::{bin_cmp, general_ci_cmp};
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Connection;

/// By their path in the preimage.
pub type Lists = BTreeMap<&'static str, Box<RawValue>>;

struct List {
    path: &'static str,
    table: &'static str,
    /// A column of `t`, or `name=column` for the text that an id stands for.
    columns: &'static str,
    condition: &'static str,
}

const fn list(
    path: &'static str,
    table: &'static str,
    columns: &'static str,
    condition: &'static str,
) -> List {
    List {
        path,
        table,
        columns,
        condition,
    }
}

const IN_WINDOW: &str = "t.action_index >= ? AND t.action_index < ?";
const TRANSFER: &str =
    "action_index contract_index source_address=source_id tick=tick_id amount status=status_id";

/// The first column is the action that ties a row to its block.
#[rustfmt::skip]
const CONTRACTS: &[List] = &[
    list("contracts", "contracts", "action_index source_address=source_id code_hash status=status_id", IN_WINDOW),
    list("executions", "contract_executions",
         "action_index contract_index caller_address=caller_id gas_used status=status_id emitted_count", IN_WINDOW),
    list("emissions", "contract_emissions", "execution_index emitted_action action_index position",
         "t.execution_index >= ? AND t.execution_index < ? \
          AND EXISTS (SELECT 1 FROM contract_executions WHERE action_index = t.execution_index)"),
    list("deposits", "deposits", TRANSFER, IN_WINDOW),
    list("withdrawals", "withdrawals", TRANSFER, IN_WINDOW),
];

const DEACTIVATION: &str = "action_index deactivation_block";
const DEACTIVATES: &str = "t.deactivation_block = {B} + {DELAY}";
const SLASH: &str = "action_index amount";
const CAPABILITY_SLASHED: &str = "t.action_index IN (SELECT stake_action_index \
    FROM capability_slash_debits WHERE target_table = '{TABLE}' AND block_index = {B})";
const CONTRACT_SLASHED: &str = "t.action_index IN (SELECT stake_action_index \
    FROM contract_slash_debits WHERE target_table = '{TABLE}' AND block_index = {B})";
const REQUEST: &str = "action_index request_status resolved_block";
const RESOLVES: &str = "t.version = 0 AND t.resolved_block = {B}";
const STATUS: &str = "action_index status=status_id";
const MATURES: &str = "t.cooldown_end_block = {B}";

/// These read the tables as they stand right after block `{B}`.
#[rustfmt::skip]
const STATE: &[List] = &[
    list("deactivations.stakes", "stakes", DEACTIVATION, DEACTIVATES),
    list("deactivations.delegations", "delegations", DEACTIVATION, DEACTIVATES),
    list("deactivations.contract_stakes", "contract_stakes", DEACTIVATION, DEACTIVATES),
    list("deactivations.contract_delegations", "contract_delegations", DEACTIVATION, DEACTIVATES),
    list("slashes.stakes", "stakes", SLASH, CAPABILITY_SLASHED),
    list("slashes.unstakes", "unstakes", SLASH, CAPABILITY_SLASHED),
    list("slashes.contract_stakes", "contract_stakes", SLASH, CONTRACT_SLASHED),
    list("slashes.contract_unstakes", "contract_unstakes", SLASH, CONTRACT_SLASHED),
    list("request_status.attests", "attests", REQUEST, RESOLVES),
    list("request_status.xcalls", "xcalls", REQUEST, RESOLVES),
    list("cooldown.unstakes", "unstakes", STATUS, MATURES),
    list("cooldown.contract_unstakes", "contract_unstakes", STATUS, MATURES),
    list("anchor_invalid", "anchor_actions", STATUS, ""),
    list("poll_finalize", "polls",
         "action_index poll_status winning_option total_weight total_voters quorum_met min_voters_met \
          fail_reason decided_early effective_close_block finalized_action_index resolved_block \
          deposit_resolved callback_execute_action_index",
         "t.resolved_block = {B}"),
    list("bet_feed_status", "bet_feeds", "action_index feed_status=feed_status_id closed_block terminal_block",
         "(t.closed_block = {B} OR t.terminal_block = {B}) AND t.feed_status_id IN (SELECT id FROM index_statuses)"),
    list("bet_status", "bets", "action_index bet_status=bet_status_id settled_block",
         "t.settled_block = {B} AND t.bet_status_id IN (SELECT id FROM index_statuses)"),
];

/// Tables whose current rows a block's state hash or roots depend on.
pub fn state_tables() -> impl Iterator<Item = &'static str> {
    let of_stakes = ["stake_key_revocations", "capability_slash_events"];
    STATE.iter().map(|list| list.table).chain(of_stakes)
}

pub fn optional_tables() -> impl Iterator<Item = &'static str> {
    let contracts = CONTRACTS.iter().map(|list| list.table);
    (state_tables().chain(contracts)).chain(["contract_state", "escrow_leaf_journal"])
}

impl List {
    fn select(&self) -> String {
        let expression = |column: &str| match column.split_once('=') {
            None => format!("t.`{column}`"),
            Some((name, id)) => {
                let (text, table) = match name {
                    "tick" => ("tick", "index_tickers"),
                    _ if name.ends_with("address") => ("address", "index_addresses"),
                    _ => ("status", "index_statuses"),
                };
                format!("(SELECT {text} FROM {table} WHERE id = t.{id})")
            }
        };
        let columns = Vec::from_iter(self.columns.split_whitespace().map(expression));
        format!("SELECT {} FROM {} t", columns.join(", "), self.table)
    }

    fn json(&self, rows: &[Row]) -> Box<RawValue> {
        let keys = self.columns.split_whitespace();
        objects(keys.filter_map(|column| column.split('=').next()), rows)
    }
}

fn objects<'a>(keys: impl Iterator<Item = &'a str> + Clone, rows: &[Row]) -> Box<RawValue> {
    let cell = |value: &Value| match value {
        Value::Int(number) => serde_json::Value::from(*number),
        Value::Text(text) => text.as_str().into(),
        Value::Null | Value::Blob(_) => serde_json::Value::Null,
    };
    let object = |row: &Row| {
        let members = keys.clone().zip(row);
        let members = members.map(|(key, value)| format!("\"{key}\":{}", cell(value)));
        format!("{{{}}}", Vec::from_iter(members).join(","))
    };
    let json = format!("[{}]", Vec::from_iter(rows.iter().map(object)).join(","));
    RawValue::from_string(json).expect("this is JSON")
}

/// Gives each block of a window the lists of its contract hash.
pub async fn read_contracts(
    db: &mut Connection,
    filled: &Filled,
    blocks: &mut [Block],
    owners: &Owners,
) -> Result<(), StoreError> {
    let number = |row: &Row| u64::from_value(row[0].clone()).unwrap_or_default();
    for list in CONTRACTS.iter().filter(|list| filled.has(list.table)) {
        let order = if list.path == "emissions" {
            "1, 4"
        } else {
            "1"
        };
        let sql = format!(
            "{} WHERE {} ORDER BY {order}",
            list.select(),
            list.condition
        );
        let rows = db.fetch(&sql, &owners.bounds()).await?;
        let owner = |row: &Row| owners.block_of(number(row));
        for own in rows.chunk_by(|a, b| owner(a) == owner(b)) {
            blocks[owner(&own[0])]
                .lists
                .insert(list.path, list.json(own));
        }
    }
    if filled.has("contract_state") {
        let first = blocks[0].stored.height;
        let sql = "SELECT block_index, contract_index, state_key, state_value FROM contract_state \
                   WHERE block_index >= ? AND block_index < ? ORDER BY block_index, id DESC";
        let bounds = [first, first + blocks.len() as u64].map(Cell::into_value);
        for own in db.fetch(sql, &bounds).await?.chunk_by(|a, b| a[0] == b[0]) {
            let block = &mut blocks[(number(&own[0]) - first) as usize];
            let state = latest_state(own, block.gates.binary_state_keys);
            block.lists.insert("state", state);
        }
    }
    Ok(())
}

/// The last write of each key. The rows come latest first, and the sort keeps that order.
fn latest_state(writes: &[Row], has_binary_keys: bool) -> Box<RawValue> {
    let key_order = if has_binary_keys {
        bin_cmp
    } else {
        general_ci_cmp
    };
    let order = |a: &Row, b: &Row| {
        a[0].cmp(&b[0]).then_with(|| match (&a[1], &b[1]) {
            (Value::Text(a), Value::Text(b)) => key_order(a, b),
            (a, b) => a.cmp(b),
        })
    };
    let mut rows = Vec::from_iter(writes.iter().map(|row| row[1..].to_vec()));
    rows.sort_by(order);
    rows.dedup_by(|later, first| order(later, first).is_eq());
    let keys = ["contract_index", "state_key", "state_value"];
    objects(keys.into_iter(), &rows)
}

/// Adds the lists of the state hash. The tables must stand at this block.
pub async fn read_state(
    db: &mut Connection,
    chain: ChainId,
    filled: &Filled,
    names: &Names,
    block: &mut Block,
) -> Result<(), StoreError> {
    let delay = &stake_delay(chain.coin).to_string();
    for list in STATE.iter().filter(|list| filled.has(list.table)) {
        let mut sql = list.select();
        if list.path == "anchor_invalid" {
            sql += &invalid_archives(block);
        } else {
            sql += &format!(" WHERE {}", list.condition);
        }
        let height = block.stored.height.into_value();
        let heights = vec![&height; sql.matches("{B}").count()];
        let sql =
            (sql.replace("{B}", "?").replace("{DELAY}", delay)).replace("{TABLE}", list.table);
        let rows = db.fetch(&format!("{sql} ORDER BY 1"), heights).await?;
        block.lists.insert(list.path, list.json(&rows));
    }
    let mut refunds = Vec::from_iter(block.refunds.iter().map(|entry| entry.hashed(names)));
    refunds.sort_by(entry_order);
    let refunds = to_raw_value(&refunds).expect("text and numbers always serialise");
    block.lists.insert("credits", refunds);
    Ok(())
}

/// An archive's head, once for each of its chunks in the block.
fn invalid_archives(block: &Block) -> String {
    let versions = if block.gates.archive_heads {
        "1, 6"
    } else {
        "1"
    };
    let height = match block.gates.archive_height {
        true => "block_index_doge",
        false => "block_index",
    };
    let status = |text| format!("IN (SELECT id FROM index_statuses WHERE status = '{text}')");
    format!(
        " JOIN anchor_actions c ON c.version = 2 AND c.match_batch_seq = t.match_batch_seq \
         WHERE t.version IN ({versions}) AND c.{height} = {{B}} \
         AND t.status_id {} AND c.status_id {}",
        status("invalid_archive"),
        status("valid")
    )
}

/// The addresses or ticks that blocks first mention, by height.
pub async fn new_names(
    db: &mut Connection,
    (table, column): (&str, &str),
    heights: [u64; 2],
) -> Result<BTreeMap<u64, Vec<(u64, String)>>, StoreError> {
    let sql =
        format!("SELECT block_index, id, {column} FROM {table} WHERE block_index BETWEEN ? AND ?");
    let mut names = BTreeMap::<u64, Vec<_>>::new();
    for row in db.fetch(&sql, &heights.map(Cell::into_value)).await? {
        let mut cells = Cells::of(row);
        let (height, id) = (cells.number(), cells.number());
        let text = cells.next().unwrap_or_default();
        names.entry(height).or_default().push((id, text));
    }
    Ok(names)
}
