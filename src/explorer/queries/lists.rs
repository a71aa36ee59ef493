//! The catalogue's lists, and `actions`.

use std::sync::LazyLock;

use super::{height, offers};
use crate::explorer::catalogue::{self, ALL, Filter, List};
use crate::explorer::cells::{index_in, storable};
use crate::explorer::fields::{Fields, fields};
use crate::explorer::index::{Key, text_key};
use crate::explorer::paging::{Page, Paging, Query};
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::storage::registry::Cell;

pub static REWARD: LazyLock<Fields> = LazyLock::new(|| {
    let reward = fields().text("id reward_type round_reference amount");
    (reward.address("source").pubkey("signing_pubkey")).block("m")
});

pub async fn list(reading: &mut Reading, list: &List, query: &Query) -> Outcome<Object> {
    let (paging, table) = (query.newest_first()?, list.source.table);
    let Some(subject) = query.segments.first() else {
        let page = reading.listed(table, ALL, Some(Key::default()), &paging);
        let page = page.await?;
        return rows(reading, list, page).await;
    };
    let kind = query.kind();
    let filter = list.filters.iter().find(|(name, _)| *name == kind);
    let key = match filter.ok_or(Failure::NotFound)?.1 {
        Filter::Block => {
            let page = in_block(reading, list, height(subject)?, &paging).await?;
            return rows(reading, list, page).await;
        }
        Filter::LinkedTick => {
            let tick = vec![reading.tick_id(subject).await?.into_value()];
            let (db, from) = (
                reading.db().await?,
                "mappings_files WHERE id = ? AND type_id = 1",
            );
            let page = paging.of_query(db, "action_index", from, tick).await?;
            return rows(reading, list, page).await;
        }
        Filter::Address => key([reading.address_id(subject).await?]),
        Filter::Tick => key([reading.tick_id(subject).await?]),
        Filter::Index => key([Some(query.action_index()?)]),
        Filter::Text => Some(text_key(subject)),
    };
    let page = reading.listed(table, &kind, key, &paging).await?;
    rows(reading, list, page).await
}

pub async fn actions(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let paging = query.newest_first()?;
    let tick = match query.parameter("tick") {
        Some(tick) => Some(reading.tick_id(tick).await?),
        None => None,
    };
    let (mut from, mut parameters) = ("actions a WHERE tx_index IS NOT NULL".to_owned(), vec![]);
    if let Some(block) = query.parameter("blockIndex") {
        from += " AND block_index = ?";
        parameters.push(height(block)?.into_value());
    }
    if let Some(hash) = query.parameter("txid") {
        for column in ["block_index", "tx_index"] {
            from += &format!(" AND {column} = (SELECT {column} FROM transactions {HAS_HASH})");
            parameters.push(storable(&hash.to_lowercase()));
        }
    }
    let page = match (parameters.is_empty(), tick) {
        (true, None) => (reading.listed("actions", ALL, key([]), &paging)).await?,
        (true, Some(tick)) => {
            (reading.listed("mappings_actions", "sent_token", key([tick]), &paging)).await?
        }
        (false, tick) => {
            if let Some(tick) = tick {
                from += " AND (SELECT COUNT(*) FROM mappings_actions \
                         WHERE action_index = a.action_index AND type_id + 0 = 1 AND id + 0 = ?) > 0";
                parameters.push(tick.into_value());
            }
            let db = reading.db().await?;
            (paging.of_query(db, "action_index + 0", &from, parameters)).await?
        }
    };
    rows(reading, catalogue::list("actions"), page).await
}

/// Ends a query of `transactions`.
pub(super) const HAS_HASH: &str =
    "WHERE tx_hash_id = (SELECT id FROM index_transactions WHERE hash = ?) LIMIT 1";

pub async fn rewards(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    if !matches!(query.kind().as_str(), "address" | "source") {
        return Err(Failure::NotFound);
    }
    let source = vec![reading.address_id(&query.segments[0]).await?.into_value()];
    let (db, from) = (reading.db().await?, "validator_rewards WHERE source_id = ?");
    let paging = query.newest_first()?;
    let page = paging.of_query(db, "id", from, source).await?;
    let rows = REWARD.rows(db, "validator_rewards m", "m.id", &page.rows);
    let rows = rows.await?;
    Ok(page.with(rows))
}

/// `None` if one of the ids is unknown, so that nothing is listed.
pub(super) fn key<const N: usize>(ids: [Option<u64>; N]) -> Option<Key> {
    let mut key = Key::default();
    for (part, id) in key.iter_mut().zip(ids) {
        *part = id?.try_into().ok()?;
    }
    Some(key)
}

impl Reading {
    pub(super) async fn listed(
        &mut self,
        table: &str,
        facet: &str,
        key: Option<Key>,
        paging: &Paging,
    ) -> Outcome<Page<u64>> {
        match key {
            Some(key) => (self.postings(table, |it| it.page(facet, key, paging))).await?,
            None => Ok(paging.empty()),
        }
    }
}

/// Adding 0 keeps both planners from walking the whole table in the order of its ids.
async fn in_block(
    reading: &mut Reading,
    list: &List,
    height: u64,
    paging: &Paging,
) -> Outcome<Page<u64>> {
    let db = reading.db().await?;
    let mut from = format!(
        "actions a CROSS JOIN {} m WHERE m.action_index = a.action_index AND a.block_index = ?",
        list.source.table
    );
    if list.source.needs_transaction {
        from += " AND a.tx_index IS NOT NULL";
    }
    let id = format!("m.{} + 0", db.dialect().row_id());
    (paging.of_query(db, &id, &from, vec![height.into_value()])).await
}

async fn rows(reading: &mut Reading, list: &List, page: Page<u64>) -> Outcome<Object> {
    let db = reading.db().await?;
    let (from, id) = (list.source.from(), format!("m.{}", db.dialect().row_id()));
    let mut rows = list.fields.rows(db, &from, &id, &page.rows).await?;
    if list.resource == "dispensers" {
        let mut escrows = offers::escrows(db, &page.rows).await?;
        for row in &mut rows {
            let left = index_in(&row["action_index"]).and_then(|it| escrows.remove(&it));
            row.insert("escrow_remaining".into(), left.into());
        }
    }
    Ok(page.with(rows))
}
