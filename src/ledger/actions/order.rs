//! ORDER offers a token, an ownership or the coin at a price, and can be filled in parts.

use super::{Request, order_match};
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::entries::Entries;
use crate::ledger::offers::amendment::Amendment;
use crate::ledger::offers::proposal::Proposal;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Layout::{self, Fixed};
use crate::protocol::Amount;
use crate::storage::registry::indexer::state::OfferKind;

pub const LAYOUTS: &[Layout] = &[
    Fixed(
        "GIVE_COIN GIVE_TICK GIVE_AMOUNT GIVE_OWNERSHIP GET_COIN GET_TICK GET_AMOUNT GET_OWNERSHIP \
         GET_ADDRESS EXPIRATION ALLOW_LIST BLOCK_LIST MEMO",
    ),
    Fixed("ORDER_ACTION_INDEX MEMO"),
    Fixed("ORDER_ACTION_INDEX EXPIRATION ALLOW_LIST BLOCK_LIST MEMO"),
];

/// Matching runs after every valid version, a cancel too.
pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let taker = match request.version {
        Some(0) => {
            let order = Proposal::new(cx, request.fields(), &request.transaction.source);
            let verdict = check(cx, &order);
            order
                .place_trade(cx, OfferKind::Order, verdict)?
                .then_some(cx.action)
        }
        Some(version @ (1 | 2)) => {
            let amendment = Amendment::new(cx, OfferKind::Order, version == 1, request.fields());
            amendment
                .amend_trade(cx)?
                .filter(|order| !order.cross_chain)
                .map(|order| order.action_index)
        }
        _ => None,
    };
    taker.inspect(|&taker| order_match::run(cx, taker));
    Ok(())
}

/// A side without a tick is the coin.
fn check(cx: &mut Context, order: &Proposal) -> Check<Entries> {
    let (fields, address) = (&order.fields, order.get_address.as_deref());
    cx.check_resolved(address, "GET_ADDRESS")?;
    order.check_coins(cx)?;
    let (gives_coin, gets_coin) = (!fields.has("GIVE_TICK"), !fields.has("GET_TICK"));
    require(
        !gives_coin || !gets_coin,
        "cannot trade native coin for native coin",
    )?;
    let give = (!gives_coin)
        .then(|| cx.known_token(order.give_tick, "GIVE_TICK"))
        .transpose()?;
    let get = (!gets_coin && !order.cross_chain)
        .then(|| cx.known_token(order.get_tick, "GET_TICK"))
        .transpose()?;
    checks::amount_form(
        fields,
        "GIVE_AMOUNT",
        give.map_or(Amount::COIN_PLACES, |token| token.decimals),
    )?;
    if !order.cross_chain {
        checks::amount_form(
            fields,
            "GET_AMOUNT",
            get.map_or(Amount::COIN_PLACES, |token| token.decimals),
        )?;
        require(
            order.gets_ownership || fields.loose("GET_AMOUNT").is_positive(),
            "GET_AMOUNT (must be positive)",
        )?;
    }
    require(!order.cross_chain || address.is_some(), "GET_ADDRESS")?;
    // The address must be one of this chain, whichever chain pays.
    if let Some(address) = address.filter(|address| !cx.is_address(address)) {
        require(is_contract(address), "GET_ADDRESS (format)")?;
        require(
            !gets_coin,
            "GET_ADDRESS (contract cannot receive native coin)",
        )?;
    }
    order.check_trade(cx, OfferKind::Order, give)
}

/// Such as `C:BTC:500`.
fn is_contract(address: &str) -> bool {
    let all =
        |text: &str, test: fn(&u8) -> bool| !text.is_empty() && text.as_bytes().iter().all(test);
    let parts = address
        .strip_prefix("C:")
        .and_then(|rest| rest.split_once(':'));
    parts.is_some_and(|(chain, index)| {
        all(chain, u8::is_ascii_uppercase) && all(index, u8::is_ascii_digit)
    })
}
