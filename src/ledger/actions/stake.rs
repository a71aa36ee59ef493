//! STAKE puts the gas token behind a signing key. The amount leaves the supply until it is returned.

use super::Request;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::staking::{check_amount, check_key, stored_key};
use crate::ledger::verdict::{Check, Halt, invalid, require};
use crate::ledger::wire::Layout::{self, Contract, Gap, Untrimmed};
use crate::storage::registry::indexer::staking::Grant;
use crate::storage::registry::indexer::state::GrantKind;

const FIELDS: &str = "AMOUNT SIGNING_PUBKEY";
pub const LAYOUTS: &[Layout] = &[Gap, Untrimmed(FIELDS), Untrimmed(FIELDS), Contract];

const NEW: u8 = 1;
pub const TOP_UP: u8 = 2;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let (fields, gas) = (request.command.untrimmed(FIELDS), cx.gas_tick());
    let stake = Grant {
        version: request.version.unwrap_or(NEW).max(NEW),
        amount: fields.numeric("AMOUNT").unwrap_or_else(|| "0".into()),
        ..cx.new_grant(GrantKind::Stake, stored_key(fields.get("SIGNING_PUBKEY")))
    };
    let verdict = check(cx, request, &stake.pubkey, gas);
    let status = cx.status(&verdict)?;
    cx.record_grant(stake, status);
    cx.mention_source(&[gas]);
    if let Ok(entries) = verdict {
        cx.book(entries);
    }
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, pubkey: &str, gas: Name) -> Check<Entries> {
    request.check_version()?;
    cx.check_bitcoin()?;
    let fields = request.fields();
    let amount = check_amount(fields.get("AMOUNT"))?;
    check_key(fields.get("SIGNING_PUBKEY"))?;
    if request.version == Some(TOP_UP) {
        let active = cx.state.active(pubkey, GrantKind::Stake, cx.height).next();
        let active = active.ok_or_else(|| invalid("SIGNING_PUBKEY (no active stake to top up)"))?;
        require(
            active.source_id == cx.source().id,
            "SOURCE (does not own this stake)",
        )?;
    } else {
        cx.check_key_free(pubkey)?;
    }
    let mut entries = Entries::default();
    entries.spend(cx, gas, &amount, "insufficient funds (STAKE)")?;
    cx.check_source_awake()?;
    Ok(entries)
}
