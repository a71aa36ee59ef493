//! DIVIDEND pays each holder of a token in proportion to the balance.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::fees::{Cost, RECIPIENT_GAS};
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::{Fields, Layout};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Dividend;

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("TICK DIVIDEND_TICK AMOUNT MEMO")];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let (held, paid, gas) = (
        cx.tick(fields.get("TICK")),
        cx.tick(fields.get("DIVIDEND_TICK")),
        cx.gas_tick(),
    );
    let verdict = check(cx, request, &fields, held, paid);
    let row = Dividend {
        action_index: cx.action,
        tick_id: held.column(),
        dividend_tick_id: paid.column(),
        amount: fields.numeric("AMOUNT"),
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[gas]);
    if let Ok((entries, recipients)) = verdict {
        recipients
            .into_iter()
            .for_each(|recipient| cx.mention(recipient, &[paid]));
        cx.book(entries);
    }
    cx.end_action();
    Ok(())
}

fn check(
    cx: &mut Context,
    request: &Request,
    fields: &Fields,
    held: Name,
    paid: Name,
) -> Check<(Entries, Vec<Name>)> {
    request.check_version()?;
    cx.known_token(held, "TICK")?;
    let decimals = cx.known_token(paid, "DIVIDEND_TICK")?.decimals;
    require(fields.has("AMOUNT"), "AMOUNT (format)")?;
    let per_unit = checks::amount(fields, "AMOUNT", decimals)?;
    cx.check_source_awake()?;
    cx.check_tick_awake(held, "TICK")?;
    cx.check_tick_awake(paid, "DIVIDEND_TICK")?;
    checks::memo(fields)?;

    let access = cx.token_access(paid.id);
    let (mut entries, mut recipients, mut total) = (Entries::default(), Vec::new(), Amount::zero());
    for (holder, balance) in cx.state.holders(held.id) {
        let (holder, share) = (
            Name::stored(holder),
            balance.times_floor(&per_unit, decimals),
        );
        if holder != cx.source() && access.admits(holder) && !share.is_zero() {
            entries.credit(paid, holder, &share);
            recipients.push(holder);
            total += &share;
        }
    }
    entries.spend(cx, paid, &total, "insufficient funds (TICK)")?;
    cx.charge(
        &mut entries,
        Cost::gas(recipients.len() as u64 * RECIPIENT_GAS),
    )?;
    entries.check()?;
    Ok((entries, recipients))
}
