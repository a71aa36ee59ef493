//! AIRDROP gives the same amount to each address of a list, or to each holder of its ticks.

use std::collections::BTreeSet;

use super::{Request, legs};
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::fees::{Cost, RECIPIENT_GAS};
use crate::ledger::lists::{ADDRESS_LIST, TICK_LIST};
use crate::ledger::verdict::{Check, Halt, invalid, require};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Legs, OneLeg};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Airdrop;

pub const LAYOUTS: &[Layout] = &[
    OneLeg("TICK AMOUNT LIST_ACTION_INDEX MEMO"),
    Legs {
        shared: "LIST_ACTION_INDEX",
        leg: "TICK AMOUNT",
    },
    Legs {
        shared: "",
        leg: "TICK AMOUNT LIST_ACTION_INDEX",
    },
    Legs {
        shared: "",
        leg: "TICK AMOUNT LIST_ACTION_INDEX MEMO",
    },
];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let legs = Vec::from_iter(
        request
            .legs()
            .into_iter()
            .map(|leg| (cx.tick(leg.get("TICK")), leg)),
    );
    let gas = cx.gas_tick();
    let mut entries = Entries::default();
    let mut verdicts = Vec::from_iter(
        legs.iter()
            .map(|(tick, leg)| check(cx, leg, *tick, gas, &mut entries)),
    );
    let entries = legs::bookable(entries, &mut verdicts);

    for ((tick, leg), verdict) in legs.iter().zip(verdicts) {
        let row = Airdrop {
            action_index: cx.action,
            tick_id: tick.column(),
            list_action_index: leg.whole("LIST_ACTION_INDEX"),
            amount: leg.numeric("AMOUNT"),
            memo_id: leg.text("MEMO"),
            status_id: cx.status(&verdict)?,
        };
        cx.changes.insert(row);
        cx.mention_source(&[*tick]);
        verdict
            .into_iter()
            .flatten()
            .for_each(|recipient| cx.mention(recipient, &[]));
    }
    cx.book(entries);
    cx.end_action();
    Ok(())
}

/// Gives the leg's recipients.
fn check(
    cx: &mut Context,
    leg: &Fields,
    tick: Name,
    gas: Name,
    entries: &mut Entries,
) -> Check<Vec<Name>> {
    let token = cx.known_token(tick, "TICK")?;
    let amount = checks::amount(leg, "AMOUNT", token.decimals)?;
    require(
        leg.is_numeric_or_empty("LIST_ACTION_INDEX"),
        "LIST_ACTION_INDEX (format)",
    )?;
    cx.check_source_awake()?;
    cx.check_tick_awake(tick, "TICK")?;
    checks::memo(leg)?;
    let listed = listed_addresses(cx, leg.action_index("LIST_ACTION_INDEX"))?;
    let access = cx.token_access(tick.id);
    let recipients = Vec::from_iter(
        listed
            .into_iter()
            .map(Name::stored)
            .filter(|&to| access.strictly_admits(to)),
    );
    if !recipients.is_empty() {
        cx.mention_source(&[gas]);
    }
    cx.check_permitted(token, cx.source(), "SOURCE")?;
    require(entries.funds(cx, tick.id) >= amount, "insufficient funds")?;

    let count = recipients.len() as u64;
    let (total, cost) = (
        amount.times(&count.into(), token.decimals),
        Cost::gas(count * RECIPIENT_GAS),
    );
    // Nothing is entered until the whole leg is known to be valid.
    require(
        entries.funds(cx, tick.id) >= total,
        "insufficient funds (TICK)",
    )?;
    cx.check_fee(
        entries,
        &cost,
        &if tick.id == gas.id {
            total.clone()
        } else {
            Amount::zero()
        },
    )?;
    entries.spend(cx, tick, &total, "insufficient funds (TICK)")?;
    cx.charge(entries, cost)?;
    recipients
        .iter()
        .for_each(|&recipient| entries.credit(tick, recipient, &amount));
    Ok(recipients)
}

fn listed_addresses(cx: &Context, list: Option<u64>) -> Check<BTreeSet<u64>> {
    let (list, list_type) = list
        .zip(cx.list_type(list))
        .ok_or_else(|| invalid("LIST (unknown)"))?;
    let items = cx.list_items(list);
    let items = items.ids().iter().copied();
    match list_type {
        TICK_LIST => Ok(items
            .flat_map(|tick| cx.state.holders(tick))
            .map(|(holder, _)| holder)
            .collect()),
        ADDRESS_LIST => Ok(items.collect()),
        _ => Err(invalid("LIST TYPE (unsupported)")),
    }
}
