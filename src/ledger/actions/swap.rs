//! SWAP offers a token or an ownership for another, all or nothing.

use super::{Request, swap_match};
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::entries::Entries;
use crate::ledger::offers::amendment::Amendment;
use crate::ledger::offers::proposal::Proposal;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Layout::{self, Fixed};
use crate::storage::registry::indexer::state::OfferKind;

pub const LAYOUTS: &[Layout] = &[
    super::order::LAYOUTS[0],
    Fixed("SWAP_ACTION_INDEX MEMO"),
    Fixed("SWAP_ACTION_INDEX EXPIRATION ALLOW_LIST BLOCK_LIST MEMO"),
];

/// Only a new swap looks for a match.
pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    match request.version {
        Some(0) => {
            let swap = Proposal::new(cx, request.fields(), &request.transaction.source);
            let verdict = check(cx, &swap);
            if swap.place_trade(cx, OfferKind::Swap, verdict)? {
                swap_match::run(cx, cx.action);
            }
        }
        Some(version @ (1 | 2)) => {
            Amendment::new(cx, OfferKind::Swap, version == 1, request.fields()).amend_trade(cx)?;
        }
        _ => {}
    }
    Ok(())
}

fn check(cx: &mut Context, swap: &Proposal) -> Check<Entries> {
    let address = swap.get_address.as_deref();
    cx.check_resolved(address, "GET_ADDRESS")?;
    let get_coin = swap.check_coins(cx)?;
    let give = cx.known_token(swap.give_tick, "GIVE_TICK")?;
    let get = (!swap.cross_chain)
        .then(|| cx.known_token(swap.get_tick, "GET_TICK"))
        .transpose()?;
    checks::amount_form(&swap.fields, "GIVE_AMOUNT", give.decimals)?;
    if let Some(get) = get {
        checks::amount_form(&swap.fields, "GET_AMOUNT", get.decimals)?;
    }
    require(!swap.cross_chain || address.is_some(), "GET_ADDRESS")?;
    require(
        address.is_none_or(|address| cx.is_address_of(get_coin, address)),
        "GET_ADDRESS (format)",
    )?;
    swap.check_trade(cx, OfferKind::Swap, Some(give))
}
