//! BROADCAST publishes a message or a value.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::state::Mark;
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Fixed};
use crate::protocol::js;
use crate::storage::registry::indexer::Broadcast;

pub const LAYOUTS: &[Layout] = &[
    Fixed("MESSAGE VALUE"),
    Fixed("MESSAGE VALUE FEE MEMO"),
    Fixed("MESSAGE FEE MEMO"),
    Fixed("BROADCAST_ACTION_INDEX VALUE MEMO"),
];

const MAX_MESSAGE_LENGTH: usize = 250;
const MAX_VALUE_LENGTH: usize = 25;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    // A version without FEE finds the transaction's own in that place.
    if matches!(request.version, Some(1 | 2)) {
        cx.sender.miner_fee = fields.text("FEE");
    }
    let verdict = check(cx, request, &fields);
    let row = Broadcast {
        action_index: cx.action,
        message: fields.text("MESSAGE"),
        value: fields.numeric("VALUE"),
        fee: cx
            .sender
            .miner_fee
            .clone()
            .filter(|fee| js::is_numeric(fee)),
        memo_id: fields.text("MEMO"),
        broadcast_action_index: fields.whole("BROADCAST_ACTION_INDEX"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, fields: &Fields) -> Check {
    const EARLIER: &str = "BROADCAST_ACTION_INDEX";
    request.check_version()?;
    require(fields.is_numeric_or_empty("VALUE"), "VALUE (format)")?;
    require(
        cx.sender.miner_fee.as_deref().is_none_or(js::is_numeric),
        "FEE (format)",
    )?;
    require_field(fields.is_numeric_or_empty(EARLIER), EARLIER, "format")?;
    cx.check_source_awake()?;
    let is_valid = fields
        .action_index(EARLIER)
        .is_some_and(|action| cx.state.is_marked(action, Mark::Valid));
    require_field(!fields.has(EARLIER) || is_valid, EARLIER, "status")?;
    checks::length(fields, "MESSAGE", MAX_MESSAGE_LENGTH)?;
    checks::length(fields, "VALUE", MAX_VALUE_LENGTH)?;
    checks::memo(fields)
}
