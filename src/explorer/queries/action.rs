//! `action/{index}`: all that an action says and did.

use std::cmp::Reverse;
use std::sync::LazyLock;

use foldhash::HashMap;
use serde_json::Value;

use super::summaries::{Actions, actions_of, heads, summary, with_own_fields};
use super::{item_lists, offers};
use crate::explorer::catalogue;
use crate::explorer::cells::index_in;
use crate::explorer::fields::{Fields, fields};
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::protocol::{Amount, collation};
use crate::storage::sql::Connection;

static HEAD: LazyLock<Fields> =
    LazyLock::new(|| catalogue::sent().text("a.action_index tx_data=t.data"));

pub async fn action(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let index = query.action_index()?;
    let found = in_full(reading, &[index]).await?.remove(&index);
    let mut action = found.ok_or(Failure::NotFound)?;
    if action["action"] == "BATCH"
        && let Some(transaction) = index_in(&action["tx_index"])
    {
        let mut ids = actions_of(reading.db().await?, transaction).await?;
        ids.retain(|id| *id != index);
        let mut members = in_full(reading, &ids).await?;
        let summed_up = |mut member: Object| {
            let (status, details) = summary(&member);
            member.extend(status.map(|status| ("status".into(), status)));
            member.insert("summary".into(), details);
            member
        };
        let members = ids.iter().filter_map(|id| members.remove(id));
        if !ids.is_empty() {
            action.insert("actions".into(), members.map(summed_up).collect());
        }
    }
    Ok(action)
}

async fn in_full(reading: &mut Reading, ids: &[u64]) -> Outcome<HashMap<u64, Object>> {
    let (now, follows_edits) = (reading.stamp.time, reading.lists_follow_edits());
    let db = reading.db().await?;
    let heads = heads(db, &HEAD, ids).await?;
    let mut kinds: Actions = with_own_fields(db, heads).await?;
    for (kind, actions) in &mut kinds {
        let has_row = |(_, it): &(u64, Object)| it.contains_key("status");
        let (mut whole, bare): (HashMap<_, _>, HashMap<_, _>) = actions.drain().partition(has_row);
        match kind.as_str() {
            "ORDER" | "SWAP" | "DISPENSER" => {
                offers::add_states(db, &kind.to_lowercase(), &mut whole, now).await?;
            }
            "LIST" => item_lists::add_items(db, &mut whole, follows_edits).await?,
            "DESTROY" => add_legs(db, &mut whole).await?,
            "SWEEP" => add_ownerships(db, &mut whole).await?,
            "PRICE" => whole.values_mut().for_each(unpack_round),
            _ => {}
        }
        actions.extend(whole.into_iter().chain(bare));
    }
    let mut actions = HashMap::from_iter(kinds.into_values().flatten());
    for table in ["credits", "debits", "escrows"] {
        let (entry, from) = (catalogue::entry(), format!("{table} m"));
        let mut entries = entry.grouped(db, &from, "m.action_index", ids).await?;
        for (index, action) in &mut actions {
            action.insert(table.into(), entries.remove(index).map(sorted).into());
        }
    }
    let (fee, from) = (catalogue::fee(), catalogue::list("fees").source.from());
    let mut fees = fee.grouped(db, &from, "m.action_index", ids).await?;
    for (index, action) in &mut actions {
        let fee = fees.remove(index).and_then(|mut rows| rows.pop());
        action.insert("fee".into(), fee.into());
        if !action.contains_key("tx_hash") {
            action["tx_data"] = Value::Null;
        }
    }
    Ok(actions)
}

/// By tick, then the largest first, then by address.
fn sorted(mut entries: Vec<Object>) -> Vec<Object> {
    entries.sort_by_cached_key(|entry| {
        let [tick, amount, address] = ["tick", "amount", "address"].map(|it| entry[it].as_str());
        let address = address.map(collation::general_ci_key);
        (
            tick.map(String::from),
            Reverse(Amount::loose(amount)),
            address,
        )
    });
    entries
}

/// The protocol gives them in the order of their ids.
async fn add_legs(db: &mut Connection, destroys: &mut HashMap<u64, Object>) -> Outcome<()> {
    const IDS: &str = "tick_id memo_id";
    let ids = Vec::from_iter(destroys.keys().copied());
    let leg = fields().tick("tick").text("amount").memo().number(IDS);
    for (index, mut legs) in leg
        .grouped(db, "destroys m", "m.action_index", &ids)
        .await?
    {
        legs.sort_by_key(|leg| Vec::from_iter(IDS.split(' ').map(|id| leg[id].as_u64())));
        legs.iter_mut()
            .for_each(|leg| leg.retain(|name, _| !name.ends_with("_id")));
        (destroys.entry(index).or_default()).insert("destroys".into(), legs.into());
    }
    Ok(())
}

async fn add_ownerships(db: &mut Connection, sweeps: &mut HashMap<u64, Object>) -> Outcome<()> {
    let ids = Vec::from_iter(sweeps.keys().copied());
    let moved = fields().address("address=transfer").tick("tick");
    for (index, issues) in moved
        .grouped(db, "issues m", "m.action_index", &ids)
        .await?
    {
        (sweeps.entry(index).or_default()).insert("issues".into(), issues.into());
    }
    Ok(())
}

fn unpack_round(price: &mut Object) {
    for (stored, shown) in [("pairs_json", "pairs"), ("sigs_json", "signatures")] {
        if let Some(Value::String(text)) = price.remove(stored) {
            let unpacked = serde_json::from_str(&text).unwrap_or(Value::Array(Vec::new()));
            price.insert(shown.into(), unpacked);
        }
    }
}
