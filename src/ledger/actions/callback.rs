//! CALLBACK lets an owner buy back the whole supply, at the price that the token was issued with.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::fees::Cost;
use crate::ledger::state::Lock;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::{self, Fields, Layout};
use crate::protocol::{Amount, js};
use crate::storage::registry::indexer::Callback;

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("TICK MEMO")];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let tick = cx.tick(fields.get("TICK"));
    let terms = cx.state.tokens.get(tick.id);
    let paid = Name::stored(terms.map_or(0, |terms| terms.callback_tick_id));
    let callback_amount = terms.and_then(|terms| terms.callback_amount.clone());
    let verdict = check(cx, request, &fields, tick, paid);
    let row = Callback {
        action_index: cx.action,
        tick_id: tick.column(),
        callback_tick_id: paid.column(),
        callback_amount,
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[tick, paid]);
    if let Ok((entries, holders)) = verdict {
        holders
            .into_iter()
            .for_each(|(holder, _)| cx.mention(holder, &[]));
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
    paid: Name,
) -> Check<(Entries, Vec<(Name, Amount)>)> {
    request.check_version()?;
    let token = cx.known_token(tick, "TICK")?;
    let paid_decimals = cx.known_token(paid, "CALLBACK_TICK")?.decimals;
    let terms = cx.terms(token);
    let (block, price) = (
        terms.callback_block.as_deref(),
        terms.callback_amount.as_deref(),
    );
    require(!terms.is_locked(Lock::Callback), "LOCK_CALLBACK")?;
    require(cx.is_source_owner(token), "SOURCE (not authorized)")?;
    require(!cx.is_for_sale(token), "TICK (ownership escrowed)")?;
    let is_whole = |text| js::parse_int(text).map(Into::into) == wire::number(Some(text));
    require(block.is_none_or(is_whole), "CALLBACK_BLOCK (format)")?;
    let price = checks::amount(
        &Fields::new("CALLBACK_AMOUNT", price.into_iter()),
        "CALLBACK_AMOUNT",
        paid_decimals,
    )?;
    cx.check_source_awake()?;
    cx.check_tick_awake(tick, "TICK")?;
    cx.check_tick_awake(paid, "CALLBACK_TICK")?;
    require(
        Amount::loose(block) <= cx.height.into(),
        "CALLBACK_BLOCK (block index)",
    )?;
    checks::memo(fields)?;

    let holders = cx
        .state
        .holders(tick.id)
        .map(|(holder, balance)| (Name::stored(holder), balance));
    let mut holders = Vec::from_iter(holders.filter(|(holder, _)| *holder != cx.source()));
    // The sum below rounds as it goes, from the largest balance down.
    holders.sort_by(|a, b| b.1.cmp(&a.1));
    let (mut entries, mut taken) = (Entries::default(), Amount::zero());
    for (holder, balance) in &holders {
        entries.debit(tick, *holder, balance);
        taken = taken.plus(balance, token.decimals);
    }
    entries.credit(tick, cx.source(), &taken);
    // A holder who may not have the other token gets nothing.
    let (access, mut owed, mut recipients) = (cx.token_access(paid.id), Amount::zero(), 0);
    for (holder, balance) in holders.iter().filter(|(holder, _)| access.admits(*holder)) {
        let share = balance.times_floor(&price, paid_decimals);
        entries.credit(paid, *holder, &share);
        owed += &share;
        recipients += 1;
    }
    entries.spend(cx, paid, &owed, "insufficient funds (CALLBACK_TICK)")?;
    cx.charge(&mut entries, Cost::rows(cx, &[4, 3 * recipients]))?;
    entries.check()?;
    Ok((entries, holders))
}
