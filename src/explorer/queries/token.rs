//! `token` and `tokens`.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{height, item_lists};
use crate::explorer::cells::index_in;
use crate::explorer::fields::{Fields, TRANSACTION, fields};
use crate::explorer::index::{Holdings, fold};
use crate::explorer::paging::{Page, Paging, Query};
use crate::explorer::{Failure, Object, Outcome, Reading, coin_code, object};
use crate::limits::explorer::SHORTEST_SEARCH;
use crate::protocol::{Amount, js};

pub const LOCKS: &str = "lock_max_supply lock_mint lock_mint_supply lock_max_mint \
                         lock_description lock_sleep lock_callback";
const OPEN_POLLS: usize = 25;

pub static ROW: LazyLock<Fields> = LazyLock::new(|| {
    let terms = fields().text("id supply max_supply max_mint").tick("tick");
    let issued = terms.block("a").hash("t.tx_hash").text("t.tx_index");
    issued.number("decimals").number(LOCKS)
});

pub static POLL: LazyLock<Fields> = LazyLock::new(|| {
    fields().text(
        "action_index question end_block quorum min_voters weight_mode callback_contract_index
         callback_method",
    )
});

static TERMS: LazyLock<Fields> = LazyLock::new(|| {
    let texts = fields().text(
        "supply max_supply max_mint description callback_block callback_amount mint_address_max
         coin_price coin_floor escrow_action_index callback_price=c.coin_price",
    );
    let numbers = texts.number(LOCKS).number(
        "decimals allow_list block_list mint_start_block mint_stop_block
         callback_decimals=c.decimals",
    );
    numbers.tick("tick callback_tick").address("owner")
});

pub async fn token(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let name = reading.holdings(|state| {
        let name = state.ticks.get(state.tick_id(&query.segments[0])?)?;
        Some((name.id, name.is_agreed))
    });
    let (id, is_agreed) = name.await?.ok_or(Failure::NotFound)?;
    let db = reading.db().await?;
    let from = "tokens m LEFT JOIN tokens c ON c.tick_id = m.callback_tick_id";
    let row = TERMS.rows(db, from, "m.tick_id", &[id]).await?.pop();
    let row = row.ok_or(Failure::NotFound)?;
    let open_poll = "CASE WHEN m.poll_status = 'open' THEN m.tick_id END";
    let mut polls = POLL.rows(db, "polls m", open_poll, &[id]).await?;
    polls.sort_by_key(|poll| index_in(&poll["end_block"]));
    polls.truncate(OPEN_POLLS);
    let (registry, projects) = item_lists::rosters(reading, id).await?;

    let amount = |name: &str| Amount::loose(row[name].as_str());
    let fixed = |name, places: &str| amount(name).to_fixed(row[places].as_u64().unwrap_or(0) as u8);
    let height = |name: &str| row[name].as_u64().unwrap_or(0);
    let locks = (LOCKS.split(' ')).map(|lock| (&lock["lock_".len()..], row[lock] == 1));
    Ok(object(json!({
        "info": {
            "coin": coin_code(reading.explorer.id()),
            "tick": row["tick"],
            "tick_id": is_agreed.then_some(id),
            "description": row["description"],
            "owner": row["owner"],
            "decimals": height("decimals"),
            "escrow_action_index": row["escrow_action_index"],
        },
        "supply": {
            "current": fixed("supply", "decimals"),
            "max": fixed("max_supply", "decimals"),
            "decimals": height("decimals"),
        },
        "callback": {
            "tick": row["callback_tick"],
            "price": row["callback_price"],
            "block": row["callback_block"],
            "amount": fixed("callback_amount", "callback_decimals"),
        },
        "mints": {
            "max": amount("max_mint").to_string(),
            "address_max": amount("mint_address_max").to_string(),
            "start_block": height("mint_start_block"),
            "stop_block": height("mint_stop_block"),
        },
        "market": {
            "price": amount("coin_price").to_string(),
            "floor": amount("coin_floor").to_string(),
        },
        "lists": { "allow": row["allow_list"], "block": row["block_list"] },
        "locks": Value::from_iter(locks),
        "controllers": controllers(reading, "token", Some(id)).await?,
        "open_polls": polls,
        "projects": projects,
        "registry": registry,
    })))
}

pub async fn tokens(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let paging = query.newest_first()?;
    let page = reading.holdings(|state| find(state, &query.segments[0], &query.kind(), &paging));
    let page = page.await??;
    let from =
        format!("tokens m LEFT JOIN actions a ON a.action_index = m.action_index {TRANSACTION}");
    let rows = (ROW.rows(reading.db().await?, &from, "m.id", &page.rows)).await?;
    Ok(page.with(rows))
}

fn find(state: &Holdings, subject: &str, kind: &str, paging: &Paging) -> Outcome<Page<u64>> {
    let issued = (state.tokens.iter()).filter(|(_, token)| token.height.is_some());
    let (block, owner) = match kind {
        "block" => (Some(height(subject)?), None),
        "address" => (None, Some(state.address_id(subject).unwrap_or(0))),
        "token" | "subtoken" if js::utf16_len(js::trim(subject)) < SHORTEST_SEARCH => {
            return Ok(paging.empty());
        }
        "token" | "subtoken" => {
            let (part, parent) = (fold(subject), fold(subject) + ".");
            let named = issued.filter_map(|(id, token)| {
                let name = state.ticks.get(*id)?;
                let fits = match kind {
                    "token" => name.folded.contains(&part),
                    _ => name.folded.starts_with(&parent),
                };
                fits.then_some((&*name.text, token.row))
            });
            return Ok(paging.of_unsorted(named.collect()));
        }
        _ => return Err(Failure::NotFound),
    };
    let found =
        issued.filter(|(_, it)| it.height == block || (owner.is_some() && it.owner == owner));
    let mut rows = Vec::from_iter(found.map(|(_, token)| token.row));
    rows.sort_unstable();
    paging.of_slice(&rows)
}

/// The contracts that govern a token or an address, which only a followed chain has.
pub(super) async fn controllers(
    reading: &mut Reading,
    kind: &str,
    id: Option<u64>,
) -> Outcome<Vec<Object>> {
    let binding = fields().text("action_class").number(
        "action_index contract_index cooldown_blocks cooldown_end_block is_unbind
         bind_block=block_index",
    );
    let (binding, key) = match kind {
        "token" => (binding.address("bound_by"), "m.tick_id"),
        _ => (binding.sql("bound_by", "NULL"), "m.address_id"),
    };
    let (tip, db) = (reading.height(), reading.db().await?);
    let (from, ids) = (format!("{kind}_controllers m"), Vec::from_iter(id));
    let mut rows = binding.rows(db, &from, key, &ids).await?;
    rows.sort_by_key(|row| row["action_index"].as_u64());
    let by_class = rows
        .into_iter()
        .map(|row| (row["action_class"].to_string(), row));
    let in_force = |mut row: Object| {
        row.remove("action_index");
        let cooldown_end = row.remove("cooldown_end_block")?.as_u64();
        (row["is_unbind"] != 1 || cooldown_end > Some(tip)).then_some(row)
    };
    let latest = IndexMap::<_, _>::from_iter(by_class);
    Ok(latest.into_values().filter_map(in_force).collect())
}
