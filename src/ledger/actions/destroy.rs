//! DESTROY takes tokens out of the supply.

use super::Request;
use super::legs::{self, Leg};
use crate::ledger::context::Context;
use crate::ledger::entries::Entries;
use crate::ledger::verdict::{Check, Halt};
use crate::ledger::wire::Layout::{self, Legs, OneLeg};
use crate::storage::registry::indexer::Destroy;

pub const LAYOUTS: &[Layout] = &[
    OneLeg("TICK AMOUNT MEMO"),
    Legs {
        shared: "",
        leg: "TICK AMOUNT",
    },
    Legs {
        shared: "",
        leg: "TICK AMOUNT MEMO",
    },
];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let legs = legs::merge(cx, legs::of_any_version(request), "MEMO");
    cx.gas_tick();
    let mut entries = Entries::default();
    let mut verdicts = Vec::from_iter(legs.iter().map(|leg| check(cx, request, leg, &mut entries)));
    let entries = legs::bookable(entries, &mut verdicts);

    for (leg, verdict) in legs.iter().zip(verdicts) {
        let row = Destroy {
            action_index: cx.action,
            tick_id: leg.tick.column(),
            amount: leg.stored_amount(),
            memo_id: leg.memo.clone(),
            status_id: cx.status(&verdict)?,
        };
        cx.changes.insert(row);
        cx.mention_source(&[leg.tick]);
    }
    cx.book(entries);
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, leg: &Leg, entries: &mut Entries) -> Check {
    request.check_version()?;
    let token = cx.known_token(leg.tick, "TICK")?;
    let amount = leg.check_amount(token)?;
    cx.check_source_awake()?;
    cx.check_tick_awake(leg.tick, "TICK")?;
    leg.memo_verdict.clone()?;
    cx.check_permitted(token, cx.source(), "SOURCE")?;
    leg.check_funds(cx, entries, &amount)?;
    entries.spend(cx, leg.tick, &amount, "insufficient funds")
}
