//! SLEEP pauses the source, or a token that it owns, until a height.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::state::Lock;
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Layout::{self, Fixed};
use crate::ledger::wire::{self, Fields};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Sleep;
use crate::storage::registry::indexer::state::Sleeper;

pub const LAYOUTS: &[Layout] = &[Fixed("RESUME_BLOCK MEMO"), Fixed("RESUME_BLOCK TICK MEMO")];

const FOR_EVER: i64 = -1;
const WAKE: i64 = 0;
/// Only what the row keeps of the height counts.
const STORED_CHARS: usize = 25;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let (tick, is_for_tick) = (cx.tick(fields.get("TICK")), request.version == Some(1));
    let verdict = check(cx, request, &fields, is_for_tick.then_some(tick));
    let resume_block: Option<String> = fields
        .numeric("RESUME_BLOCK")
        .map(|text| text.chars().take(STORED_CHARS).collect());
    let (address_id, tick_id) = if is_for_tick {
        (0, tick.id)
    } else {
        (cx.source().id, 0)
    };
    if verdict.is_ok() && (address_id, tick_id) != (0, 0) {
        cx.state.sleepers.set(Sleeper {
            address_id,
            tick_id,
            resume_height: resume_height(resume_block.as_deref()),
        });
    }
    let row = Sleep {
        action_index: cx.action,
        r#type: Some(if is_for_tick { 2 } else { 1 }),
        tick_id: tick.column(),
        resume_block,
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[tick]);
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, fields: &Fields, tick: Option<Name>) -> Check {
    request.check_version()?;
    let token = tick.map(|tick| cx.known_token(tick, "TICK")).transpose()?;
    require(
        fields.numeric("RESUME_BLOCK").is_some(),
        "RESUME_BLOCK (format)",
    )?;
    let is_special = fields.equals("RESUME_BLOCK", FOR_EVER) || fields.equals("RESUME_BLOCK", WAKE);
    require(
        is_special || fields.loose("RESUME_BLOCK") >= cx.height.into(),
        "RESUME_BLOCK (block_index)",
    )?;
    cx.check_source_awake()?;
    if let Some(token) = token {
        require(cx.is_source_owner(token), "TICK (not authorized)")?;
        require(
            !cx.gates.sleep_respects_lock_sleep || !cx.terms(token).is_locked(Lock::Sleep),
            "LOCK_SLEEP",
        )?;
        require(!cx.is_for_sale(token), "TICK (ownership escrowed)")?;
    }
    checks::memo(fields)
}

/// The first height that is not below the text's value.
fn resume_height(text: Option<&str>) -> u64 {
    const NEVER: u64 = i64::MAX as u64;
    match wire::number(text) {
        Some(number) if number == FOR_EVER.into() => NEVER,
        Some(number) if number > WAKE.into() => {
            let rounded_up = || {
                (-&(-&Amount::loose(text)).floor(0))
                    .to_whole()
                    .unwrap_or(NEVER)
            };
            number
                .to_safe_integer()
                .map_or_else(rounded_up, |height| height as u64)
        }
        _ => 0,
    }
}
