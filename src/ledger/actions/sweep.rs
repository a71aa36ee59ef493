//! SWEEP moves everything that an address has to another: balances, ownerships and open offers.

use std::collections::BTreeSet;

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::fees::Cost;
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::{Fields, Layout};
use crate::protocol::collation::bin_cmp;
use crate::storage::registry::indexer::Sweep;
use crate::storage::registry::indexer::state::{OfferKind, OfferStatus};

pub const LAYOUTS: &[Layout] = &[Layout::Fixed(
    "DESTINATION BALANCES OWNERSHIPS ORDERS SWAPS DISPENSERS MEMO",
)];

/// Each field, the name that its status uses, and its default.
const FLAGS: [(&str, &str, bool); 5] = [
    ("BALANCES", "BALANCES", true),
    ("OWNERSHIPS", "OWNERSHIP", true),
    ("ORDERS", "ORDERS", false),
    ("SWAPS", "SWAPS", false),
    ("DISPENSERS", "DISPENSERS", false),
];

struct Belongings {
    ticks: Vec<u64>,
    ownerships: Vec<u64>,
    offers: Vec<u64>,
}

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let text = cx.resolve(fields.get("DESTINATION"));
    cx.gas_tick();
    let verdict = check(cx, request, &fields, text.as_deref());
    let destination = cx.address(text.as_deref());
    let [balances, ownerships, orders, swaps, dispensers] = FLAGS.map(|(name, _, default)| {
        if fields.has(name) {
            fields.whole(name)
        } else {
            Some(default.into())
        }
    });
    let row = Sweep {
        action_index: cx.action,
        balances,
        ownerships,
        orders,
        swaps,
        dispensers,
        destination_id: destination.column(),
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    let Ok((mut entries, swept)) = verdict else {
        return Ok(());
    };

    let sweep = cx.actions.last().cloned().unwrap_or_default();
    cx.book_fee(&mut entries);
    // An order whose sale went unpaid no longer holds its ownership, but still hands it over.
    let mut handed_over = BTreeSet::new();
    for &offer in &swept.offers {
        cx.cancel_offer(offer, Some(destination), &mut entries);
        let offer = cx.state.offer(offer);
        if offer.gives_ownership && offer.status == OfferStatus::Cancelled {
            handed_over.insert(offer.give_tick_id);
        }
    }
    if !swept.offers.is_empty() || !swept.ticks.is_empty() {
        cx.mention_source(&[]);
        cx.mention(destination, &[]);
    }
    for tick in swept.ticks.into_iter().map(Name::stored) {
        let amount = entries.funds(cx, tick.id);
        entries.debit(tick, cx.source(), &amount);
        entries.credit(tick, destination, &amount);
        cx.mention(destination, &[tick]);
    }
    cx.book(entries);
    cx.end_action();
    for tick in swept
        .ownerships
        .into_iter()
        .filter(|tick| !handed_over.contains(tick))
    {
        cx.hand_over(tick, sweep.clone(), destination, fields.text("MEMO"));
        cx.forget_mentions();
    }
    Ok(())
}

fn check(
    cx: &mut Context,
    request: &Request,
    fields: &Fields,
    destination: Option<&str>,
) -> Check<(Entries, Belongings)> {
    request.check_version()?;
    cx.check_resolved(destination, "DESTINATION")?;
    require(destination.is_some(), "DESTINATION (null)")?;
    require(
        destination.is_some_and(|text| cx.is_address(text)),
        "DESTINATION (format)",
    )?;
    for (name, label, _) in FLAGS {
        require_field(
            !fields.has(name) || fields.flag(name).is_some(),
            label,
            "format",
        )?;
    }
    cx.check_source_awake()?;
    checks::memo(fields)?;

    let [balances, ownerships, orders, swaps, dispensers] = FLAGS.map(|(name, _, default)| {
        if fields.has(name) {
            fields.equals(name, 1)
        } else {
            default
        }
    });
    let (state, source) = (&*cx.state, cx.source().id);
    let is_swept = |offer: &u64| match state.offer(*offer).kind {
        OfferKind::Order => orders,
        OfferKind::Swap => swaps,
        OfferKind::Dispenser => dispensers,
    };
    let mut swept = Belongings {
        ticks: state.ticks_of(source),
        ownerships: state.owned_by(source).collect(),
        offers: state
            .offers
            .index()
            .open_by_source
            .of(source)
            .filter(is_swept)
            .collect(),
    };
    swept.offers.sort_by_key(|&offer| state.offer(offer).kind);
    let name = |tick: &u64| state.ticks.text(*tick).unwrap_or_default();
    swept.ownerships.sort_by(|a, b| bin_cmp(name(a), name(b)));

    // Balances and ownerships are paid for even when they stay.
    let rows = [
        1,
        4 * swept.ticks.len(),
        4 * swept.offers.len(),
        2 * swept.ownerships.len(),
    ];
    let mut entries = Entries::default();
    cx.charge(&mut entries, Cost::rows(cx, &rows))?;
    swept.ticks.retain(|_| balances);
    swept.ownerships.retain(|_| ownerships);
    Ok((entries, swept))
}
