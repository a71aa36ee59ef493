//! `search`: addresses, broadcasts, tokens and transactions that hold some text.

use std::sync::LazyLock;

use serde_json::json;

use crate::explorer::cells::{Read, storable};
use crate::explorer::fields::{Fields, fields};
use crate::explorer::index::fold;
use crate::explorer::paging::{Order, Query};
use crate::explorer::{Failure, Object, Outcome, Reading};
use crate::limits::explorer::{PAGE_ROWS, SEARCHED_TRANSACTIONS, SHORTEST_SEARCH};
use crate::protocol::js;
use crate::storage::registry::Cell;
use crate::storage::sql::Connection;

pub const KINDS: [&str; 4] = ["address", "broadcast", "token", "transaction"];

pub static BROADCAST: LazyLock<Fields> =
    LazyLock::new(|| fields().text("action_index message").memo());
pub static TOKEN: LazyLock<Fields> = LazyLock::new(|| fields().tick("tick").text("description"));

pub async fn search(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (text, kind) = (fold(js::trim(&query.segments[0])), query.kind());
    if !kind.is_empty() && !KINDS.contains(&kind.as_str()) {
        return Err(Failure::NotFound);
    }
    let paging = query.paging(PAGE_ROWS, Order::Ascending)?;
    let (mut reply, mut totals) = (paging.empty::<Object>().reply(), [0; 4]);
    if js::utf16_len(&text) >= SHORTEST_SEARCH {
        let broadcasts = reading.broadcasts_with(&text).await?;
        let hashes = transactions(reading.db().await?, &text).await?;
        let named = reading.holdings(|state| {
            let addresses = state
                .addresses
                .iter()
                .filter(|it| it.folded.contains(&text));
            let addresses = paging.of_unsorted(addresses.map(|it| (&*it.folded, it)).collect());
            let tokens = state.tokens.iter().filter_map(|(id, token)| {
                let name = state.ticks.get(*id)?;
                let fits = name.folded.contains(&text) || token.folded_description.contains(&text);
                fits.then_some((&*name.text, token.row))
            });
            let tokens = paging.of_unsorted(tokens.collect());
            (addresses.map(|it| json!({ "address": it.text })), tokens)
        });
        let (addresses, tokens) = named.await?;
        totals = [
            addresses.total,
            broadcasts.len(),
            tokens.total,
            hashes.len(),
        ];
        let db = reading.db().await?;
        match kind.as_str() {
            "address" => reply = addresses.reply(),
            "broadcast" => {
                let page = query.newest_first()?.of_slice(&broadcasts)?;
                let rows =
                    (BROADCAST.rows(db, "broadcasts m", "m.action_index", &page.rows)).await?;
                reply = page.with(rows);
            }
            "token" => {
                let rows = TOKEN.rows(db, "tokens m", "m.id", &tokens.rows).await?;
                reply = tokens.with(rows);
            }
            "transaction" => {
                let page = paging.of_unsorted(hashes.iter().map(|it| (it.as_str(), it)).collect());
                reply = page.map(|hash| json!({ "hash": hash })).reply();
            }
            _ => {}
        }
    }
    let names = ["addresses", "broadcasts", "tokens", "transactions"];
    reply.insert("totals".into(), names.into_iter().zip(totals).collect());
    Ok(reply)
}

/// Looking inside every hash would read them all.
async fn transactions(db: &mut Connection, text: &str) -> Outcome<Vec<String>> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Ok(Vec::new());
    }
    let starting = "SELECT h.hash FROM index_transactions h CROSS JOIN transactions t \
                    WHERE h.hash >= ? AND h.hash < ? AND t.tx_hash_id = h.id";
    let range = [storable(text), storable(&format!("{text}~"))];
    let mut rows = db.fetch(starting, &range).await?;
    if text.len() < 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let last = db.scalar::<u64>("SELECT MAX(tx_index) FROM transactions", []);
        let first = (last.await?.unwrap_or(0) + 1).saturating_sub(SEARCHED_TRANSACTIONS);
        let inside = "SELECT h.hash FROM transactions t CROSS JOIN index_transactions h \
                      WHERE t.tx_index >= ? AND h.id = t.tx_hash_id AND INSTR(h.hash, ?) > 1";
        rows.extend(db.fetch(inside, [&first.into_value(), &range[0]]).await?);
    }
    let hashes = rows.iter().filter_map(|row| row[0].text());
    Ok(hashes.map(String::from).collect())
}
