//! LINK ties two actions together, on this chain or across chains. An owner uses it to attach a
//! FILE to a token's ISSUE.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::state::Mark;
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::{Fields, Layout};
use crate::storage::registry::indexer::{FileMapping, Link};

pub const LAYOUTS: &[Layout] = &[Layout::Fixed(
    "COIN1 COIN1_ACTION_INDEX COIN2 COIN2_ACTION_INDEX MEMO",
)];

const ENDS: [(&str, &str); 2] = [
    ("COIN1", "COIN1_ACTION_INDEX"),
    ("COIN2", "COIN2_ACTION_INDEX"),
];
const TICK_MAPPING: u8 = 1;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let verdict = check(cx, request, &fields);
    let row = Link {
        action_index: cx.action,
        coin1_id: fields.text("COIN1"),
        coin1_action_index: fields.whole("COIN1_ACTION_INDEX"),
        coin2_id: fields.text("COIN2"),
        coin2_action_index: fields.whole("COIN2_ACTION_INDEX"),
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    if let Ok([Some(one), Some(other)]) = verdict
        && !cx.is_of_this_block(one.max(other))
    {
        attach(cx, one, other);
        attach(cx, other, one);
    }
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

/// Gives the ends that are on this chain.
fn check(cx: &Context, request: &Request, fields: &Fields) -> Check<[Option<u64>; 2]> {
    request.check_version()?;
    for (coin, _) in ENDS {
        checks::coin(fields, coin)?;
    }
    for (_, index) in ENDS {
        require_field(fields.numeric(index).is_some(), index, "format")?;
    }
    cx.check_source_awake()?;
    let mut ends = [None; 2];
    for (end, (coin, index)) in ends.iter_mut().zip(ENDS) {
        if fields.get(coin) == Some(cx.coin()) {
            *end = fields
                .action_index(index)
                .filter(|&action| cx.state.is_marked(action, Mark::Valid));
            require_field(end.is_some(), index, "status")?;
        }
    }
    if let Some(token) = ends[1].and_then(|action| issued_token(cx, action)) {
        require(cx.is_source_owner(token), "SOURCE (not current TICK owner)")?;
        require(!cx.is_for_sale(token), "TICK (ownership escrowed)")?;
    }
    checks::memo(fields)?;
    Ok(ends)
}

fn issued_token(cx: &Context, action: u64) -> Option<Token> {
    cx.token(Name::stored(cx.state.issued_ticks.get(action)?.tick_id))
}

fn attach(cx: &mut Context, file: u64, issue: u64) {
    let token = issued_token(cx, issue).filter(|&token| cx.is_source_owner(token));
    if let Some(token) = token.filter(|_| cx.state.is_marked(file, Mark::TypedFile)) {
        let mapping = FileMapping {
            action_index: file,
            type_id: TICK_MAPPING,
            id: token.tick.id,
        };
        cx.state.file_mappings.set(mapping);
    }
}
