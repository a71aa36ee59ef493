//! PRICE publishes a round that validators signed, or anyone's own price for a token. Neither counts
//! for a fee or a sale until it comes back from the hub.

use serde::Serialize;

use super::{Request, price_round};
use crate::chain::Coin;
use crate::ledger::checks::{self, MAX_TICK_LENGTH};
use crate::ledger::context::Context;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Untrimmed};
use crate::protocol::signing::is_decimal;
use crate::protocol::{Amount, js};
use crate::storage::registry::indexer::hub::{HubPush, Price};

pub const LAYOUTS: &[Layout] = &[
    Untrimmed("ROUND TIMESTAMP BTC_BLOCK_HEIGHT PAIR_COUNT"),
    Untrimmed("COIN TICK FIAT VALUE FEE MEMO"),
];

#[derive(Serialize)]
struct OraclePush<'a> {
    source_chain: &'a str,
    source_address: &'a str,
    coin: Option<&'a str>,
    tick: Option<&'a str>,
    fiat: Option<&'a str>,
    value: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fee: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memo: Option<&'a str>,
    block_time: u64,
    action_index: u64,
}

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let mut row = Price {
        action_index: cx.action,
        version: request.version.unwrap_or(0),
        source_id: cx.source().id,
        ..Price::default()
    };
    let verdict = request.check_version().and_then(|()| match row.version {
        0 => price_round::publish(cx, request, &mut row),
        _ => publish_own(cx, request, &mut row),
    });
    row.status_id = cx.status(&verdict)?;
    row.validation_status = if verdict.is_ok() { "valid" } else { "invalid" }.into();
    cx.changes.insert(row);
    Ok(())
}

fn publish_own(cx: &mut Context, request: &Request, row: &mut Price) -> Check {
    let fields = request.fields();
    row.tick_id = cx.tick(fields.get("TICK")).column();
    [row.coin_id, row.fiat_id, row.value, row.fee, row.memo_id] =
        ["COIN", "FIAT", "VALUE", "FEE", "MEMO"].map(|name| fields.text(name));
    check(&fields)?;
    let [coin, tick, fiat, value, fee, memo] =
        ["COIN", "TICK", "FIAT", "VALUE", "FEE", "MEMO"].map(|name| fields.raw(name));
    let payload = OraclePush {
        source_chain: cx.coin(),
        source_address: &request.transaction.source,
        coin,
        tick,
        fiat,
        value,
        fee,
        memo,
        block_time: cx.time,
        action_index: cx.action,
    };
    push(cx, "pushoracleprice", None, &payload);
    Ok(())
}

fn check(fields: &Fields) -> Check {
    let is_coin = |text| Coin::ALL.iter().any(|coin| coin.tick() == text);
    require(
        fields.get("COIN").is_some_and(is_coin),
        "COIN (unsupported)",
    )?;
    let is_tick = |text| js::utf16_len(text) <= MAX_TICK_LENGTH;
    require(fields.get("TICK").is_some_and(is_tick), "TICK (format)")?;
    require(
        fields.get("FIAT").is_some_and(checks::is_fiat),
        "FIAT (unsupported)",
    )?;
    let decimal = |name, places: u8| {
        let text = fields
            .get(name)
            .filter(|text| is_decimal(text, places.into()));
        text.and_then(Amount::parse)
    };
    let value = decimal("VALUE", Amount::COIN_PLACES);
    require(
        value.is_some_and(|value| value.is_positive()),
        "VALUE (format)",
    )?;
    let fee = decimal("FEE", Amount::LEDGER_PLACES);
    require(
        !fields.has("FEE") || fee.is_some_and(|fee| fee <= 1.into()),
        "FEE (format)",
    )
}

pub(super) fn push(cx: &mut Context, method: &str, round: Option<u64>, payload: &impl Serialize) {
    cx.changes.insert(HubPush {
        action_index: cx.action,
        block_index: cx.height,
        method: method.into(),
        round,
        payload: serde_json::to_string(payload).expect("text and numbers always serialise"),
    });
}
