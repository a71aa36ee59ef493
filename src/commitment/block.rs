//! The block Merkle root: one leaf for each row that the block's three hashes cover.

use serde_json::{Map, Value};

use super::fixed;
use super::hash::{Hash, leaf_of_fields};
use crate::ledger::hashes::{CONTRACT_LISTS, SortedContent};

/// A null is the empty string, except in these columns, where it is spelled out.
const NULL_IS_SPELLED: &[&str] = &[
    "action_index",
    "contract_index",
    "execution_index",
    "position",
    "amount",
];

pub fn block_merkle_root(content: &SortedContent) -> Result<Hash, String> {
    block_leaves(content).map(fixed::root)
}

pub fn block_leaves(content: &SortedContent) -> Result<Vec<Hash>, String> {
    let mut leaves = Vec::new();
    for (kind, entries) in [
        ("credit", &content.credits),
        ("debit", &content.debits),
        ("escrow", &content.escrows),
    ] {
        for entry in entries {
            leaves.push(leaf_of_fields(&[
                "L",
                kind,
                &entry.action_index.to_string(),
                entry.address.unwrap_or_default(),
                entry.tick.unwrap_or_default(),
                entry.amount.unwrap_or("null"),
            ])?);
        }
    }
    for action in &content.actions {
        leaves.push(leaf_of_fields(&[
            "A",
            &action.action_index.to_string(),
            &action.tx_index.map(|it| it.to_string()).unwrap_or_default(),
            action.action.unwrap_or_default(),
        ])?);
    }
    for list in CONTRACT_LISTS {
        let Some(json) = content.other_lists.get(list) else {
            continue;
        };
        let rows: Vec<Map<String, Value>> = serde_json::from_str(json.get())
            .map_err(|error| format!("{list} is not a list of rows: {error}"))?;
        for row in rows {
            let cells = Vec::from_iter(columns(list).iter().map(|column| cell(&row, column)));
            let mut fields = vec!["C", list];
            fields.extend(cells.iter().map(String::as_str));
            leaves.push(leaf_of_fields(&fields)?);
        }
    }
    Ok(leaves)
}

fn columns(list: &str) -> &'static [&'static str] {
    match list {
        "contracts" => &["action_index", "source_address", "code_hash", "status"],
        "state" => &["contract_index", "state_key", "state_value"],
        "executions" => &[
            "action_index",
            "contract_index",
            "caller_address",
            "gas_used",
            "status",
            "emitted_count",
        ],
        "emissions" => &[
            "execution_index",
            "emitted_action",
            "action_index",
            "position",
        ],
        _ => &[
            "action_index",
            "contract_index",
            "source_address",
            "tick",
            "amount",
            "status",
        ],
    }
}

fn cell(row: &Map<String, Value>, column: &str) -> String {
    match row.get(column).unwrap_or(&Value::Null) {
        Value::String(text) => text.clone(),
        Value::Null if !NULL_IS_SPELLED.contains(&column) => String::new(),
        other => other.to_string(),
    }
}
