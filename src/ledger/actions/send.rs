//! SEND moves tokens to one or more addresses.

use super::legs::{self, Leg};
use super::{Request, dispense};
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Layout::{self, Legs, OneLeg};
use crate::protocol::{Amount, collation};
use crate::storage::registry::indexer::Send;

pub const LAYOUTS: &[Layout] = &[
    OneLeg("TICK AMOUNT DESTINATION MEMO"),
    Legs {
        shared: "TICK",
        leg: "AMOUNT DESTINATION",
    },
    Legs {
        shared: "",
        leg: "TICK AMOUNT DESTINATION",
    },
    Legs {
        shared: "",
        leg: "TICK AMOUNT DESTINATION MEMO",
    },
];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let legs = legs::merge(cx, legs::of_any_version(request), "DESTINATION");
    let destinations = Vec::from_iter(
        legs.iter()
            .map(|leg| cx.address(leg.fields.get("DESTINATION"))),
    );
    cx.gas_tick();
    let mut entries = Entries::default();
    let check = |(leg, &destination)| check(cx, request, leg, destination, &mut entries);
    let mut verdicts = Vec::from_iter(legs.iter().zip(&destinations).map(check));
    let entries = legs::bookable(entries, &mut verdicts);

    let mut payment = None;
    for ((leg, destination), verdict) in legs.iter().zip(destinations).zip(verdicts) {
        let row = Send {
            action_index: cx.action,
            tick_id: leg.tick.column(),
            destination_id: destination.column(),
            amount: leg.stored_amount(),
            memo_id: leg.memo.clone(),
            status_id: cx.status(&verdict)?,
        };
        cx.mention_source(&[leg.tick]);
        if verdict.is_ok() {
            cx.mention(destination, &[]);
            // Only the first leg that pays a dispenser buys from it.
            payment = payment.or_else(|| {
                dispense::token_payment(cx, destination.id, leg.tick.id, row.amount.as_deref())
            });
        }
        cx.changes.insert(row);
    }
    cx.book(entries);
    cx.end_action();
    payment.map_or(Ok(()), |payment| dispense::buy_with_tokens(cx, &payment))
}

fn check(
    cx: &Context,
    request: &Request,
    leg: &Leg,
    destination: Name,
    entries: &mut Entries,
) -> Check {
    request.check_version()?;
    let token = cx.known_token(leg.tick, "TICK")?;
    let amount = leg.check_amount(token)?;
    let text = leg.fields.get("DESTINATION");
    require(
        text.is_none_or(|text| cx.is_address(text)),
        "DESTINATION (format)",
    )?;
    cx.check_source_awake()?;
    cx.check_tick_awake(leg.tick, "TICK")?;
    cx.check_permitted(token, cx.source(), "SOURCE")?;
    if text.is_some() {
        cx.check_permitted(token, destination, "DESTINATION")?;
    }
    leg.memo_verdict.clone()?;
    require(
        leg.fields.has("MEMO") || !cx.state.preferences_of(destination.id).requires_memo,
        "MEMO (required)",
    )?;
    leg.check_funds(cx, entries, &amount)?;
    let has_handoff = || text.is_some_and(|text| cx.sender.key_handoffs.contains(text));
    require(
        !unlocks_a_file(cx, leg, destination, &amount) || has_handoff(),
        "gated token transfer requires key handoff message",
    )?;
    require(text.is_some(), "DESTINATION (null)")?;
    entries.spend(cx, leg.tick, &amount, "insufficient funds")?;
    entries.credit(leg.tick, destination, &amount);
    Ok(())
}

/// Gates are found by the tick's text, so one that was published for a name misses its `^N`.
fn unlocks_a_file(cx: &Context, leg: &Leg, destination: Name, amount: &Amount) -> bool {
    let gate = cx.state.file_gates.get(collation::general_ci_key(
        leg.fields.get("TICK").unwrap_or_default(),
    ));
    gate.is_some_and(|gate| {
        cx.state
            .balance(destination.id, leg.tick.id)
            .plus(amount, Amount::LEDGER_PLACES)
            >= gate.threshold
    })
}
