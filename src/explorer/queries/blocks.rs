//! `block` and `blocks`.

use std::sync::LazyLock;

use serde_json::json;

use crate::explorer::catalogue;
use crate::explorer::cells::parse_index;
use crate::explorer::fields::{Fields, fields};
use crate::explorer::paging::Query;
use crate::explorer::{Failure, Object, Outcome, Reading};

static HEADER: LazyLock<Fields> =
    LazyLock::new(|| fields().text("block_index timestamp=block_time"));

pub static BLOCK: LazyLock<Fields> =
    LazyLock::new(|| (HEADER.clone()).hash("ledger_hash actions_hash contract_hash state_hash"));

pub async fn block(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let height = [parse_index(&query.segments[0]).ok_or(Failure::NotFound)?];
    let found = BLOCK.rows(reading.db().await?, "blocks m", "m.block_index", &height);
    found.await?.pop().ok_or(Failure::NotFound)
}

pub async fn blocks(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (paging, end) = (query.newest_first()?, reading.height() + 1);
    let db = reading.db().await?;
    let first = db.scalar("SELECT MIN(block_index) FROM blocks", []).await?;
    // A ledger skips no height.
    let first: u64 = first.unwrap_or(end);
    let below = |height: u64| (height.clamp(first, end) - first) as usize;
    let page = paging.of_ids(below(end), |at| first + at as u64, below)?;
    let mut rows = (HEADER.rows(db, "blocks m", "m.block_index", &page.rows)).await?;
    let mut counts = vec![Object::new(); page.rows.len()];
    for source in catalogue::sources().filter(|source| source.is_counted) {
        let counting = reading.postings(source.table, |postings| {
            for (counts, height) in counts.iter_mut().zip(&page.rows) {
                let count = postings.count_in(*height).map(|it| it.to_string().into());
                counts.extend(count.map(|count| (source.table.into(), count)));
            }
        });
        counting.await?;
    }
    for (row, counts) in rows.iter_mut().zip(counts) {
        row.insert("actions".into(), json!(counts));
    }
    Ok(page.with(rows))
}
