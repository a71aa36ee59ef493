//! The present state of what a channel is about.

use serde_json::{Value, json};

use super::{Channel, Event};
use crate::explorer::fields::fields;
use crate::explorer::index::Held;
use crate::explorer::queries::{markets, offers};
use crate::explorer::{Object, Outcome, Reading, catalogue, object};

/// The data of a `SNAPSHOT`, without the channel's own names; `None` for a channel that has none.
pub async fn snapshot(reading: &mut Reading, channel: &Channel) -> Outcome<Option<Object>> {
    let (height, last_action) = (reading.height(), reading.stamp.last_action);
    let [height, last_action] = [height, last_action].map(|it| it.to_string());
    let mut data = object(match channel {
        Channel::Blocks => json!({ "latest_block_index": height, "block_index": height }),
        Channel::Network => json!({ "block_height": height, "total_actions": last_action }),
        Channel::Address(_) => json!({ "last_action_index": last_action }),
        Channel::Actions | Channel::Mempool | Channel::Attestation => return Ok(None),
        _ => json!({}),
    });
    data.extend(state(reading, channel).await?.into_iter().flatten());
    Ok(Some(data))
}

pub(super) async fn update(
    reading: &mut Reading,
    channel: &Channel,
    last_action: u64,
) -> Outcome<Option<Event>> {
    let (kind, name, is_indexed) = match channel {
        Channel::Address(_) => ("ADDRESS_UPDATE", "address", true),
        Channel::Token(_) => ("TOKEN_UPDATE", "token", true),
        Channel::Market(_) => ("MARKET_UPDATE", "market", false),
        Channel::Dispenser(_) => ("DISPENSER_UPDATE", "dispenser", false),
        _ => return Ok(None),
    };
    let Some(mut data) = state(reading, channel).await? else {
        return Ok(None);
    };
    data.insert("channel".into(), name.into());
    if is_indexed {
        data.insert("last_action_index".into(), last_action.to_string().into());
    }
    Ok(Some(Event::new(reading.explorer.id(), kind, data)))
}

/// `None` for something that the ledger does not know.
async fn state(reading: &mut Reading, channel: &Channel) -> Outcome<Option<Object>> {
    match channel {
        Channel::Address(address) => address_state(reading, &address.text).await,
        Channel::Token(tick) => token_state(reading, tick).await,
        Channel::Market(ticks) => market_state(reading, ticks).await,
        Channel::Dispenser(index) => dispenser_state(reading, *index).await,
        _ => Ok(None),
    }
}

/// A reorg may have taken the address itself away, and its holder must hear that too.
async fn address_state(reading: &mut Reading, address: &str) -> Outcome<Option<Object>> {
    let state = reading.holdings(|state| {
        let name = state.addresses.find(address);
        let row = |held: &Held| json!({ "tick": state.ticks.text(held.id), "amount": held.amount });
        let balances = Value::from_iter(state.balances(name.map(|it| it.id)).iter().map(row));
        let address = name.map_or(address, |name| &name.text);
        Some(object(json!({ "address": address, "balances": balances })))
    });
    state.await
}

async fn token_state(reading: &mut Reading, tick: &str) -> Outcome<Option<Object>> {
    let found = reading.holdings(|state| {
        (
            state.tick_id(tick),
            state.holders(state.tick_id(tick)).len(),
        )
    });
    let (id, holders) = found.await?;
    let token = (fields().tick("tick").text("supply description")).number("decimals");
    let db = reading.db().await?;
    let mut token = (token
        .rows(db, "tokens m", "m.tick_id", id.as_slice())
        .await?)
        .pop();
    if let Some(token) = &mut token {
        token.insert("holders".into(), holders.to_string().into());
    }
    Ok(token)
}

async fn market_state(reading: &mut Reading, names: &[String; 2]) -> Outcome<Option<Object>> {
    let ticks = markets::ticks(reading, names).await?;
    let describe = |market: Object| {
        object(json!({
            "tick1": market["tick1"],
            "tick2": market["tick2"],
            "last_price": market["tick1_price"],
            "volume_24h": market["tick1_24hr_volume"],
            "bid": market["tick1_bid"],
            "ask": market["tick1_ask"],
        }))
    };
    Ok(markets::of_pair(reading, ticks).await?.map(describe))
}

async fn dispenser_state(reading: &mut Reading, index: u64) -> Outcome<Option<Object>> {
    let terms = fields().text("action_index give_amount give_escrow get_amount expiration");
    let terms = terms
        .tick("give_tick get_tick")
        .address("t.source")
        .status();
    let (db, from) = (
        reading.db().await?,
        catalogue::list("dispensers").source.from(),
    );
    let mut dispenser = (terms.rows(db, &from, "m.action_index", &[index]).await?).pop();
    if let Some(dispenser) = &mut dispenser {
        let left = Value::from(offers::escrows(db, &[index]).await?.remove(&index));
        dispenser
            .extend(["escrow_remaining", "give_remaining"].map(|it| (it.into(), left.clone())));
    }
    Ok(dispenser)
}
