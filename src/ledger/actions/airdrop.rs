//! AIRDROP gives the same amount to each address of a list, or to each holder of its ticks.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::Request;
use super::legs::{self, Leg};
use crate::ledger::context::{Context, Name, Token};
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

/// A leg's LIST_ACTION_INDEX.
#[derive(Clone, Copy)]
struct NamedList {
    is_well_formed: bool,
    action: Option<u64>,
    stored: Option<u64>,
}

impl NamedList {
    const FIELD: &str = "LIST_ACTION_INDEX";

    fn read(leg: &Fields) -> Self {
        Self {
            is_well_formed: leg.is_numeric_or_empty(Self::FIELD),
            action: leg.action_index(Self::FIELD),
            stored: leg.whole(Self::FIELD),
        }
    }
}

/// Recipients by the leg's list and its token's two. A leg that fails pays no fee, so thousands of
/// them must not each walk a long list.
#[derive(Default)]
struct Audiences(HashMap<[Option<u64>; 3], Rc<[Name]>>);

impl Audiences {
    fn of(&mut self, cx: &Context, list: Option<u64>, token: Token) -> Check<Rc<[Name]>> {
        let terms = cx.terms(token);
        let key = [list, terms.allow_list, terms.block_list];
        if let Some(recipients) = self.0.get(&key) {
            return Ok(recipients.clone());
        }
        let access = cx.token_access(token.tick.id);
        let listed = listed_addresses(cx, list)?.into_iter().map(Name::stored);
        let recipients = Rc::from_iter(listed.filter(|&to| access.strictly_admits(to)));
        self.0.insert(key, recipients.clone());
        Ok(recipients)
    }
}

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.legs();
    let lists = legs::read_field(&fields, NamedList::FIELD, NamedList::read);
    let legs = Vec::from_iter(legs::read(cx, fields).into_iter().zip(lists));
    let gas = cx.gas_tick();
    let (mut entries, mut audiences) = (Entries::default(), Audiences::default());
    let mut verdicts = Vec::from_iter(
        legs.iter()
            .map(|(leg, list)| check(cx, leg, *list, gas, &mut audiences, &mut entries)),
    );
    let entries = legs::bookable(entries, &mut verdicts);

    for ((leg, list), verdict) in legs.into_iter().zip(verdicts) {
        let row = Airdrop {
            action_index: cx.action,
            tick_id: leg.tick.column(),
            list_action_index: list.stored,
            amount: leg.stored_amount(),
            memo_id: leg.memo,
            status_id: cx.status(&verdict)?,
        };
        cx.changes.insert(row);
        cx.mention_source(&[leg.tick]);
        for &recipient in verdict.as_deref().unwrap_or_default() {
            cx.mention(recipient, &[]);
        }
    }
    cx.book(entries);
    cx.end_action();
    Ok(())
}

/// Gives the leg's recipients.
fn check(
    cx: &mut Context,
    leg: &Leg,
    list: NamedList,
    gas: Name,
    audiences: &mut Audiences,
    entries: &mut Entries,
) -> Check<Rc<[Name]>> {
    let tick = leg.tick;
    let token = cx.known_token(tick, "TICK")?;
    let amount = leg.check_amount(token)?;
    require(list.is_well_formed, "LIST_ACTION_INDEX (format)")?;
    cx.check_source_awake()?;
    cx.check_tick_awake(tick, "TICK")?;
    leg.memo_verdict.clone()?;
    let recipients = audiences.of(cx, list.action, token)?;
    if !recipients.is_empty() {
        cx.mention_source(&[gas]);
    }
    cx.check_permitted(token, cx.source(), "SOURCE")?;
    leg.check_funds(cx, entries, &amount)?;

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
