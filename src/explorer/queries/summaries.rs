//! Actions of mixed kinds with their own fields, read a kind at a time; `history` and `transaction`.

use std::sync::LazyLock;

use foldhash::HashMap;
use indexmap::IndexMap;
use serde_json::Value;

use super::lists::{HAS_HASH, key};
use super::{height, staking};
use crate::explorer::catalogue::{self, ALL, DETAILS};
use crate::explorer::cells::{Read, index_in, parse_index, storable};
use crate::explorer::fields::{Fields, TRANSACTION, fields};
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::storage::StoreError;
use crate::storage::registry::Cell;
use crate::storage::sql::Connection;

/// The fields of an action that its `details` shows.
pub const SUMMARISED: &str = "coin tick amount source destination type edit expiration allow_list \
    block_list action_format action_index fee_preference require_memo dispenser_preference message \
    value broadcast_action_index broadcast_fee callback_tick callback_amount dividend_tick name \
    title coin1 coin2 coin1_action_index coin2_action_index list_action_index encryption_method \
    plaintext_message give_coin get_coin give_tick get_tick give_amount get_amount give_escrow \
    order_action_index swap_action_index dispenser_action_index resume_block balances ownerships \
    orders swaps dispensers target_contract_index cooldown_end_block";

/// The last BATCH before an action is its parent if they share a transaction and an output.
const PARENT: &str = "(SELECT p.action_index FROM actions p WHERE p.action_index = \
    (SELECT action_index FROM batches WHERE action_index < a.action_index \
    ORDER BY action_index DESC LIMIT 1) AND p.tx_index = a.tx_index AND p.tx_vout = a.tx_vout)";

pub static HISTORY_ROW: LazyLock<Fields> = LazyLock::new(|| {
    let row = catalogue::sent().text("a.action_index");
    row.sql("parent_batch_action_index", PARENT)
});

pub static TRANSACTION_ROW: LazyLock<Fields> = LazyLock::new(|| {
    let row = fields().text("tx_index tx_data=data").hash("tx_hash");
    row.address("source").block("m")
});

/// By kind, then by index.
pub type Actions = HashMap<String, HashMap<u64, Object>>;

/// The fields that every action has, in the order of `ids`.
pub(super) async fn heads(
    db: &mut Connection,
    fields: &Fields,
    ids: &[u64],
) -> Result<Vec<Object>, StoreError> {
    let from = format!("actions a {TRANSACTION}");
    fields.rows(db, &from, "a.action_index", ids).await
}

/// Adds to each head what its kind's table says. A kind that we do not implement has no more.
pub(super) async fn with_own_fields(db: &mut Connection, heads: Vec<Object>) -> Outcome<Actions> {
    let mut kinds = Actions::default();
    for head in heads {
        let kind = head["action"].as_str().unwrap_or_default().to_owned();
        let index = index_in(&head["action_index"]).unwrap_or(0);
        kinds.entry(kind).or_default().insert(index, head);
    }
    for detail in DETAILS.iter() {
        let Some(actions) = kinds.get_mut(detail.action) else {
            continue;
        };
        let ids = Vec::from_iter(actions.keys().copied());
        let found = (detail.fields).grouped(db, &detail.from, "m.action_index", &ids);
        let mut found = found.await?;
        for (index, action) in actions {
            let Some(mut rows) = found.remove(index) else {
                continue;
            };
            action.retain(|name, _| !detail.omitted.contains(&name.as_str()));
            match detail.action {
                "SEND" => drop(action.insert("sends".into(), rows.into())),
                _ => action.append(&mut rows[0]),
            }
        }
    }
    if let Some(unstakes) = kinds.get_mut("UNSTAKE") {
        staking::add_refunds(db, unstakes).await?;
    }
    if let Some(delegates) = kinds.get_mut("DELEGATE") {
        staking::add_ended_delegations(db, delegates).await?;
    }
    Ok(kinds)
}

/// `status`, if the action has one, and its `details`. A SEND is summed up by its first leg.
pub(super) fn summary(action: &Object) -> (Option<Value>, Value) {
    let leg = action.get("sends").and_then(|legs| legs[0].as_object());
    let shown = leg.unwrap_or(action);
    let details = SUMMARISED.split(' ');
    let details = details.filter_map(|name| Some((name, shown.get(name)?.clone())));
    (shown.get("status").cloned(), details.collect())
}

/// Rows with `names` of the head, and the summary.
async fn summaries(db: &mut Connection, ids: &[u64], names: &str) -> Outcome<Vec<Object>> {
    let heads = heads(db, &HISTORY_ROW, ids).await?;
    let row = |head: &Object| {
        let own = (names.split(' ')).map(|name| (name.to_owned(), head[name].clone()));
        (index_in(&head["action_index"]), Object::from_iter(own))
    };
    let mut rows = IndexMap::<_, _>::from_iter(heads.iter().map(row));
    for (index, action) in with_own_fields(db, heads).await?.values().flatten() {
        let (row, (status, details)) = (&mut rows[&Some(*index)], summary(action));
        row.extend(status.map(|status| ("status".into(), status)));
        row.insert("details".into(), details);
    }
    Ok(rows.into_values().collect())
}

pub async fn history(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (paging, subject, kind) = (query.newest_first()?, &query.segments[0], query.kind());
    let page = if kind == "block" {
        let from = "actions a WHERE block_index = ? AND \
            (SELECT COUNT(*) FROM mappings_actions WHERE action_index = a.action_index) > 0";
        let (block, db) = (vec![height(subject)?.into_value()], reading.db().await?);
        paging.of_query(db, "action_index + 0", from, block).await?
    } else {
        let (facet, key) = match kind.as_str() {
            "address" => ("address", key([reading.address_id(subject).await?])),
            "token" => ("token", key([reading.tick_id(subject).await?])),
            "recent" => (ALL, key([])),
            _ => return Err(Failure::NotFound),
        };
        (reading.listed("mappings_actions", facet, key, &paging)).await?
    };
    let names = "action action_index block_index timestamp tx_hash tx_index \
                 parent_batch_action_index";
    let rows = summaries(reading.db().await?, &page.rows, names).await?;
    Ok(page.with(rows))
}

pub async fn transaction(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (db, subject) = (reading.db().await?, &query.segments[0]);
    let index = match query.kind().as_str() {
        "tx_index" => parse_index(subject),
        "tx_hash" => {
            let sql = format!("SELECT tx_index FROM transactions {HAS_HASH}");
            db.scalar(&sql, [&storable(&subject.to_lowercase())])
                .await?
        }
        _ => None,
    };
    let index = [index.ok_or(Failure::NotFound)?];
    let found = TRANSACTION_ROW.rows(db, "transactions m", "m.tx_index", &index);
    let mut reply = found.await?.pop().ok_or(Failure::NotFound)?;
    let mut ids = actions_of(db, index[0]).await?;
    ids.reverse();
    let actions = summaries(db, &ids, "action action_index").await?;
    reply.insert("actions".into(), actions.into());
    Ok(reply)
}

/// Oldest first.
pub(super) async fn actions_of(db: &mut Connection, tx_index: u64) -> Outcome<Vec<u64>> {
    let sql = "SELECT a.action_index FROM transactions t CROSS JOIN actions a \
               WHERE t.tx_index = ? AND a.block_index = t.block_index AND a.tx_index = t.tx_index";
    let rows = db.fetch(sql, [&tx_index.into_value()]).await?;
    let mut ids = Vec::from_iter(rows.iter().filter_map(|row| row[0].int()));
    ids.sort_unstable();
    Ok(ids)
}
