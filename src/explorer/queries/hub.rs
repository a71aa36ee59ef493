//! The hub's prices and matches, which every chain of its network shares.

use std::sync::LazyLock;

use crate::explorer::cells::{parse_index, storable};
use crate::explorer::fields::{Fields, fields};
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::storage::registry::Cell;

pub struct HubList {
    pub table: &'static str,
    pub fields: Fields,
    /// Each `{type}`, and its column.
    pub filters: &'static [(&'static str, &'static str)],
}

pub static HUB_LISTS: LazyLock<[HubList; 3]> = LazyLock::new(|| {
    let own = |words| (fields().text(words)).sql("created_at", "CAST(m.created_at AS CHAR)");
    let snapshot = own(
        "id round_number coin_pair price reference_block reference_chain block_timestamp
         consensus_proof status",
    );
    let oracle_price = own(
        "id source_address source_chain coin tick fiat value fee memo block_time effective_at
         action_index",
    );
    let matched = own(
        "id match_id snapshot_block network a_chain a_action_index a_kind a_tick a_amount
         a_filled_before a_payout_addr b_chain b_action_index b_kind b_tick b_amount b_filled_before
         b_payout_addr effective_time validator_signatures status batch_root anchor_txid",
    );
    [
        HubList {
            table: "price_snapshots",
            fields: snapshot.number("validator_count consensus_round"),
            filters: &[
                ("pair", "coin_pair"),
                ("round", "round_number"),
                ("status", "status"),
            ],
        },
        HubList {
            table: "oracle_prices",
            fields: oracle_price,
            filters: &[("token", "tick"), ("address", "source_address")],
        },
        HubList {
            table: "cross_chain_matches",
            fields: matched.number("a_ownership b_ownership finalizing_view"),
            filters: &[
                ("match", "match_id"),
                ("block", "snapshot_block"),
                ("status", "status"),
            ],
        },
    ]
});

/// Empty on a node that has no hub for the chain's network.
pub async fn list(reading: &mut Reading, list: &HubList, query: &Query) -> Outcome<Object> {
    let (paging, kind) = (query.newest_first()?, query.kind());
    let (mut from, mut parameters) = (format!("{} WHERE 1", list.table), Vec::new());
    if let Some(subject) = query.segments.first() {
        let filter = list.filters.iter().find(|(name, _)| *name == kind);
        from += &format!(" AND {} = ?", filter.ok_or(Failure::NotFound)?.1);
        parameters.push(match kind.as_str() {
            "round" | "block" => parse_index(subject).into_value(),
            _ => storable(subject),
        });
    }
    let Some(hub) = reading.explorer.hub() else {
        return Ok(paging.empty::<Object>().reply());
    };
    let mut view = hub.pool.view().await?;
    let (db, table) = (view.connection(), format!("{} m", list.table));
    let page = paging.of_query(db, "id", &from, parameters).await?;
    let mut rows = list.fields.rows(db, &table, "m.id", &page.rows).await?;
    view.release();
    for row in &mut rows {
        let time = row["created_at"].as_str();
        row["created_at"] = time.map(|it| it.replace(' ', "T") + ".000Z").into();
    }
    Ok(page.with(rows))
}
