//! MINT adds to a token's supply, within the terms that its issuer set.

use super::Request;
use crate::chain::Network;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::entries::Entries;
use crate::ledger::state::Lock;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::{Fields, Layout};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Mint;
use crate::storage::registry::indexer::state::Minted;

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("TICK AMOUNT DESTINATION MEMO")];

/// Even a token without a cap stays below what the protocol's sums can hold.
pub fn supply_ceiling() -> Amount {
    Amount::power_of_ten(42)
}

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let tick = cx.tick(fields.get("TICK"));
    let text = cx.resolve(fields.get("DESTINATION"));
    let destination = cx.address(text.as_deref());
    let other = text
        .as_deref()
        .filter(|_| destination != cx.source())
        .map(|text| (text, destination));
    let verdict = check(cx, request, &fields, tick, other);

    let row = Mint {
        action_index: cx.action,
        tick_id: tick.column(),
        amount: fields.numeric("AMOUNT"),
        destination_id: destination.column(),
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[tick]);
    cx.mention(destination, &[]);
    if let Ok((token, amount, entries)) = verdict {
        count(cx, cx.source(), token, &fields.loose("AMOUNT"), &amount);
        if let Some((_, destination)) = other {
            count(cx, destination, token, &Amount::zero(), &amount);
        }
        cx.book(entries);
    }
    cx.end_action();
    Ok(())
}

fn check(
    cx: &mut Context,
    request: &Request,
    fields: &Fields,
    tick: Name,
    destination: Option<(&str, Name)>,
) -> Check<(Token, Amount, Entries)> {
    request.check_version()?;
    cx.check_resolved(destination.map(|(text, _)| text), "DESTINATION")?;
    let token = cx.known_token(tick, "TICK")?;
    let (terms, decimals) = (cx.terms(token), token.decimals);
    let limit =
        |text: &Option<String>| Some(Amount::loose(text.as_deref())).filter(Amount::is_positive);
    require(!terms.is_locked(Lock::Mint), "LOCK_MINT")?;
    let amount = checks::amount(fields, "AMOUNT", decimals)?;
    require(
        destination.is_none_or(|(text, _)| cx.is_address(text)),
        "DESTINATION (format)",
    )?;
    cx.check_source_awake()?;
    cx.check_tick_awake(tick, "TICK")?;
    checks::memo(fields)?;
    require(
        limit(&terms.max_mint).is_none_or(|most| fields.loose("AMOUNT") <= most),
        "AMOUNT > MAX_MINT",
    )?;

    let supply = cx.state.supply(tick.id).plus(&amount, decimals);
    let fits = match limit(&terms.max_supply) {
        None if cx.gates.uncapped_max_supply_zero => supply < supply_ceiling(),
        cap => supply <= cap.unwrap_or_default().round(decimals),
    };
    require(fits, "mint exceeds MAX_SUPPLY")?;
    cx.check_permitted(token, cx.source(), "SOURCE")?;
    if let Some((_, destination)) = destination {
        cx.check_permitted(token, destination, "DESTINATION")?;
    }
    if let Some(most) = limit(&terms.mint_address_max) {
        let minted = cx
            .state
            .minted
            .get((cx.source().id, tick.id))
            .cloned()
            .unwrap_or_default();
        let minted = if cx.gates.mint_self_minted_only {
            minted.by_itself
        } else {
            minted.credited
        };
        require(
            minted.plus(&amount, decimals) <= most,
            "mint exceeds MINT_ADDRESS_MAX",
        )?;
    }
    let height = Amount::from(cx.height);
    require(
        limit(&terms.mint_start_block).is_none_or(|start| height >= start),
        "MINT_START_BLOCK",
    )?;
    require(
        limit(&terms.mint_stop_block).is_none_or(|stop| height <= stop),
        "MINT_STOP_BLOCK",
    )?;

    cx.gas_tick();
    let mut entries = Entries::default();
    if fields.has("AMOUNT") {
        entries.mint(
            tick,
            &amount,
            cx.source(),
            destination.map(|(_, name)| name),
        );
    }
    entries.check()?;
    Ok((token, amount, entries))
}

/// Keeps count for MINT_ADDRESS_MAX, which a later ISSUE may set.
fn count(cx: &mut Context, address: Name, token: Token, by_itself: &Amount, credited: &Amount) {
    let counts_credits = cx.rules.chain.network == Network::Mainnet;
    if address.id == 0 || (by_itself.is_zero() && !counts_credits) {
        return;
    }
    let (address_id, tick_id) = (address.id, token.tick.id);
    let mut minted = cx
        .state
        .minted
        .get((address_id, tick_id))
        .cloned()
        .unwrap_or_default();
    minted.by_itself = minted.by_itself.plus(by_itself, token.decimals);
    if counts_credits {
        minted.credited += &credited.round(cx.booked_places(tick_id));
    }
    cx.state.minted.set(Minted {
        address_id,
        tick_id,
        ..minted
    });
}
