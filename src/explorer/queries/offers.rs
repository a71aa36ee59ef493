//! The present state of orders, swaps and dispensers, which the protocol's tables only imply.

use foldhash::HashMap;
use serde_json::{Value, json};

use crate::explorer::Object;
use crate::explorer::cells::{Read, fetch_in, has_status};
use crate::ledger::LIST_DELAY_SECONDS;
use crate::protocol::Amount;
use crate::storage::StoreError;
use crate::storage::sql::Connection;

pub fn price(paid: &str, bought: &str) -> Amount {
    Amount::loose(Some(paid)).over(&Amount::loose(Some(bought)), Amount::FULL_PLACES)
}

/// What each order has given and got so far.
pub async fn fills(
    db: &mut Connection,
    orders: &[u64],
) -> Result<HashMap<u64, [Amount; 2]>, StoreError> {
    let (mut fills, is_valid) = (HashMap::default(), has_status("m.status_id", "valid"));
    // A match's `give_amount` is what its `get_action_index` gave.
    for (side, other) in [("get", "give"), ("give", "get")] {
        let sql = format!(
            "SELECT {side}_action_index, {other}_amount, {side}_amount FROM order_matches m \
             WHERE {side}_action_index IN ({{ids}}) AND {is_valid}"
        );
        for row in fetch_in(db, &sql, orders).await? {
            let sums: &mut [Amount; 2] = fills.entry(row[0].int().unwrap_or(0)).or_default();
            (0..2).for_each(|at| sums[at] += &Amount::loose(row[1 + at].text()));
        }
    }
    Ok(fills)
}

/// An order that has no fills keeps its own spelling.
pub fn remaining(offered: [&str; 2], filled: Option<&[Amount; 2]>) -> [String; 2] {
    [0, 1].map(|at| match filled {
        Some(filled) => (&Amount::loose(Some(offered[at])) - &filled[at]).to_string(),
        None => offered[at].into(),
    })
}

/// What each valid dispenser was stocked with, less what it sold.
pub async fn escrows(
    db: &mut Connection,
    dispensers: &[u64],
) -> Result<HashMap<u64, String>, StoreError> {
    let valid = |columns: &str, table: &str, key: &str| {
        let is_valid = has_status("m.status_id", "valid");
        format!("SELECT {key}, {columns} FROM {table} m WHERE {key} IN ({{ids}}) AND {is_valid}")
    };
    let stocks = valid("give_escrow", "dispensers", "action_index");
    let rows = fetch_in(db, &stocks, dispensers).await?;
    let stock = |row: &Vec<_>| Some((Read::int(&row[0])?, Read::text(&row[1])?.to_owned()));
    let mut escrows = HashMap::from_iter(rows.iter().filter_map(stock));
    for (table, column, is_sale) in [
        ("dispenser_edits", "give_escrow", false),
        ("dispenses", "give_amount", true),
    ] {
        let columns = format!("{column}, COUNT(*)");
        let sql = valid(&columns, table, "dispenser_action_index") + " GROUP BY 1, 2";
        for row in fetch_in(db, &sql, dispensers).await? {
            if let Some(left) = row[0].int().and_then(|it| escrows.get_mut(&it))
                && let (Some(amount), Some(times)) = (row[1].text(), row[2].int())
            {
                let moved = Amount::loose(Some(amount)).times(&times.into(), Amount::FULL_PLACES);
                let moved = if is_sale { -&moved } else { moved };
                *left = (&Amount::loose(Some(left)) + &moved).to_string();
            }
        }
    }
    Ok(escrows)
}

/// Gives `state` to the details of offers of one kind. `now` is the tip's time.
pub async fn add_states(
    db: &mut Connection,
    kind: &str,
    offers: &mut HashMap<u64, Object>,
    now: u64,
) -> Result<(), StoreError> {
    let (ids, is_dispenser) = (Vec::from_iter(offers.keys().copied()), kind == "dispenser");
    let fills = fills(db, if kind == "order" { &ids } else { &[] }).await?;
    let mut escrows = escrows(db, if is_dispenser { &ids } else { &[] }).await?;
    for (id, offer) in offers.iter_mut() {
        let mut state = json!({ "status": null });
        for term in ["expiration", "allow_list", "block_list"] {
            state[term] = offer[term].clone();
        }
        let offered = ["give_amount", "get_amount"].map(|name| offer[name].as_str());
        if is_dispenser {
            state["give_remaining"] = escrows.remove(id).into();
            offer.insert("cancelled_by".into(), Value::Null);
        } else {
            let left = match fills.get(id) {
                None => offered.map(Value::from),
                filled => remaining(offered.map(Option::unwrap_or_default), filled).map(Into::into),
            };
            [state["give_remaining"], state["get_remaining"]] = left;
        }
        offer.insert("state".into(), state);
    }

    let canceller = match is_dispenser {
        true => "(SELECT address FROM index_addresses WHERE id = m.cancelled_by_id)",
        false => "NULL",
    };
    let sql = format!(
        "SELECT {kind}_action_index, (SELECT status FROM index_statuses WHERE id = m.status_id), \
         {canceller} FROM {kind}_statuses m WHERE {kind}_action_index IN ({{ids}}) \
         ORDER BY m.action_index + 0, m.{}",
        db.dialect().row_id()
    );
    for row in fetch_in(db, &sql, &ids).await? {
        if let Some(offer) = row[0].int().and_then(|id| offers.get_mut(&id)) {
            offer["state"]["status"] = row[1].text().into();
            if is_dispenser {
                offer["cancelled_by"] = row[2].text().into();
            }
        }
    }
    for state in offers.values_mut().map(|offer| &mut offer["state"]) {
        let status = state["status"].as_str();
        if kind == "swap" && matches!(status, Some("complete" | "cancelled" | "expired")) {
            [state["give_remaining"], state["get_remaining"]] = ["0", "0"].map(Value::from);
        }
    }
    apply_edits(db, kind, offers, now).await
}

/// Changes each offer's `state` by its valid edits.
pub async fn apply_edits(
    db: &mut Connection,
    kind: &str,
    offers: &mut HashMap<u64, Object>,
    now: u64,
) -> Result<(), StoreError> {
    let sql = format!(
        "SELECT {kind}_action_index, (SELECT b.block_time FROM actions a, blocks b \
         WHERE a.action_index = m.action_index AND b.block_index = a.block_index), \
         expiration, allow_list, block_list FROM {kind}_edits m \
         WHERE {kind}_action_index IN ({{ids}}) AND {} ORDER BY m.action_index + 0",
        has_status("m.status_id", "valid")
    );
    for mut row in fetch_in(db, &sql, &Vec::from_iter(offers.keys().copied())).await? {
        let Some(offer) = row[0].int().and_then(|id| offers.get_mut(&id)) else {
            continue;
        };
        let lists_wait =
            kind == "dispenser" && now <= row[1].int().unwrap_or(0) + LIST_DELAY_SECONDS;
        let terms = &["expiration", "allow_list", "block_list"][..if lists_wait { 1 } else { 3 }];
        for (term, value) in terms.iter().zip(row.drain(2..).map(Read::into_json)) {
            if !value.is_null() {
                offer["state"][term] = value;
            }
        }
    }
    Ok(())
}
