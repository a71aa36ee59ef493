//! `balances`, `holders` and `address`.

use serde_json::json;

use super::token::controllers;
use crate::explorer::cells::parse_index;
use crate::explorer::index::{Held, by_size};
use crate::explorer::paging::{Order, Query};
use crate::explorer::{Failure, Object, Outcome, Reading, object};
use crate::limits::explorer::LONG_PAGE_ROWS;
use crate::protocol::{Amount, collation};
use crate::storage::registry::Cell;

const LONGEST_ADDRESS: usize = 128;

pub async fn balances(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let address = &query.segments[0];
    let paging = query.paging(LONG_PAGE_ROWS, Order::Ascending)?;
    let page = reading.holdings(|state| {
        let held = state.balances(state.address_id(address));
        let tick = |held: &Held| state.ticks.text(held.id).unwrap_or_default();
        let locate = |key: &str| {
            let found = held.binary_search_by(|it| collation::bin_cmp(tick(it), key));
            Some(found.map_or_else(|at| at..at, |at| at..at + 1))
        };
        let page = paging.of_sorted(held.len(), |at| &held[at], |it| tick(it).into(), locate)?;
        Outcome::Ok(page.map(|held| {
            let token = state.tokens.get(&held.id);
            json!({
                "amount": held.amount,
                "coin_price": token.map(|it| &it.coin_price),
                "decimals": token.map(|it| it.decimals),
                "supply": token.map(|it| &it.supply),
                "tick": tick(held),
            })
        }))
    });
    let mut reply = page.await??.reply();
    let is_plain = address.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let echoed = (is_plain && address.len() <= LONGEST_ADDRESS).then_some(address.as_str());
    reply.insert("address".into(), echoed.into());
    Ok(reply)
}

pub async fn holders(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let paging = query.paging(LONG_PAGE_ROWS, Order::Descending)?;
    let reply = reading.holdings(|state| {
        let tick = state.tick_id(&query.segments[0]);
        let held = state.holders(tick);
        let key = |held: &&Held| format!("{} {}", held.id, held.amount);
        let locate = |key: &str| {
            let (id, amount) = key.split_once(' ')?;
            let (id, amount) = (parse_index(id)?, amount.into());
            let last = Held { id, amount };
            let found = held.binary_search_by(|it| by_size(it, &last));
            Some(found.map_or_else(|at| at..at, |at| at..at + 1))
        };
        let page = paging.of_sorted(held.len(), |at| &held[at], key, locate)?;
        let token = tick.and_then(|id| Some((state.ticks.text(id), state.tokens.get(&id)?)));
        let token = token.filter(|_| !page.rows.is_empty());
        let row =
            |it: &Held| json!({ "address": state.addresses.text(it.id), "amount": it.amount });
        let mut reply = page.map(row).reply();
        if let Some((tick, token)) = token {
            reply.extend(object(json!({
                "tick": tick,
                "supply": token.supply,
                "decimals": token.decimals,
                "coin_price": token.coin_price,
            })));
        }
        Ok(reply)
    });
    reply.await?
}

pub async fn address(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let address = &query.segments[0];
    let name = reading.holdings(|state| {
        let name = state.addresses.get(state.address_id(address)?)?;
        Some((name.id, name.is_agreed))
    });
    let name = name.await?;
    let agreed_id = name.and_then(|(id, is_agreed)| is_agreed.then_some(id));
    let mut reply = json!({
        "address": address,
        "type": null,
        "balances": { "confirmed": null, "pending": null, "received": null },
        "utxos": { "confirmed": null, "pending": null },
        "estimated_value": { "btc": null, "usd": null },
        "tracker_available": false,
        "controllers": controllers(reading, "address", name.map(|(id, _)| id)).await?,
        "info": { "address": address, "address_id": agreed_id },
    });
    reading.release();
    if let Some(set) = reading.explorer.chain.utxo_set()
        && let Ok(coins) = set.info(address).await
    {
        let confirmed = Amount::loose(Some(&coins.balances.confirmed));
        let price = reading.explorer.coin_price().await?;
        let value = price.map(|it| confirmed.times(&Amount::loose(Some(&it)), 2).to_string());
        reply["estimated_value"] = json!({ "btc": coins.balances.confirmed, "usd": value });
        reply["type"] = coins.kind.into();
        reply["balances"] = json!(coins.balances);
        reply["utxos"] = json!(coins.utxos);
        reply["mempool_ready"] = coins.sync.mempool_ready.into();
        reply["tracker_available"] = true.into();
    }
    Ok(object(reply))
}

pub async fn pubkey(reading: &mut Reading, query: &Query) -> Outcome<Object> {
    let id = reading.address_id(&query.segments[0]).await?.into_value();
    let sql = "SELECT pubkey FROM pubkeys WHERE address_id = ?";
    let key: Option<String> = reading.db().await?.scalar(sql, [&id]).await?;
    Ok(object(json!({ "pubkey": key.ok_or(Failure::NotFound)? })))
}
