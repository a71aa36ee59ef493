//! Actions that wait for a block. Nothing has judged them.

use serde_json::json;

use crate::explorer::cells::Read;
use crate::explorer::index::{Holdings, fold};
use crate::explorer::paging::{Order, Query};
use crate::explorer::{Failure, Object, Outcome, Reading, object};
use crate::limits::explorer::PAGE_ROWS;
use crate::protocol::js;

pub async fn mempool(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let (paging, kind) = (query.paging(PAGE_ROWS, Order::Ascending)?, query.kind());
    if !matches!(kind.as_str(), "" | "address" | "token") {
        return Err(Failure::NotFound);
    }
    let sql = "SELECT tx_hash, source, data FROM mempool_transactions WHERE data > ''";
    let rows = reading.explorer.decoded(sql, &[]).await?;
    let subject = query.segments.first().map_or("", String::as_str);
    let reply = reading.holdings(|state| {
        let reference = state.tick_id(subject).map(|id| format!("^{id}"));
        let tick = fold(subject);
        let fits = |source: Option<&str>, data: &str| match kind.as_str() {
            "address" => source == Some(subject) || addresses(data, state).any(|it| it == subject),
            "token" => named(data).any(|(field, follows_amount)| {
                fold(field) == tick || (!follows_amount && Some(field) == reference.as_deref())
            }),
            _ => true,
        };
        let found = rows.iter().filter_map(|row| {
            let (hash, source, data) = (row[0].text()?, row[1].text(), row[2].text()?);
            (action_name(data).is_some() && fits(source, data))
                .then_some((hash, (hash, source, data)))
        });
        let page = paging.of_unsorted(found.collect());
        (page.map(|(hash, source, data)| describe(hash, source, data))).reply()
    });
    reply.await
}

pub fn describe(hash: &str, source: Option<&str>, data: &str) -> Object {
    object(json!({ "tx_hash": hash, "source": source, "action": action_name(data), "data": data }))
}

pub fn action_name(data: &str) -> Option<String> {
    let name = js::trim(data.split('|').next()?).to_ascii_uppercase();
    let is_word = name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    (is_word && (2..=32).contains(&name.len())).then_some(name)
}

/// Every field that may be an address, with `^id` spelled out.
pub fn addresses<'a>(data: &'a str, state: &'a Holdings) -> impl Iterator<Item = &'a str> {
    named(data).filter_map(|(field, follows_amount)| match field.strip_prefix('^') {
        Some(id) if follows_amount => state.addresses.text(id.parse().ok()?),
        _ => Some(field),
    })
}

/// In every layout of a transfer a recipient follows its amount, and a tick does not.
fn named(data: &str) -> impl Iterator<Item = (&str, bool)> {
    data.split(';').flat_map(|command| {
        let fields = command.split('|');
        let pairs = fields.clone().zip(fields.skip(1)).enumerate();
        pairs.map(|(at, (before, field))| (field, at > 1 && js::is_numeric(before)))
    })
}
