//! ADDRESS sets the source's preferences.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::Context;
use crate::ledger::verdict::{Check, Halt, require_field};
use crate::ledger::wire::{Fields, Layout};
use crate::storage::registry::indexer::AddressOptions;
use crate::storage::registry::indexer::state::Preferences;

pub const LAYOUTS: &[Layout] = &[
    Layout::Fixed("FEE_PREFERENCE REQUIRE_MEMO DISPENSER_PREFERENCE MEMO"),
    Layout::Controller,
];

const CHOICES: [(&str, &[u8]); 3] = [
    ("FEE_PREFERENCE", &[0, 1, 2]),
    ("REQUIRE_MEMO", &[0, 1]),
    ("DISPENSER_PREFERENCE", &[1, 2]),
];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let verdict = check(cx, request, &fields);
    let [fee_preference, require_memo, dispenser_preference] = CHOICES.map(|(name, _)| {
        fields
            .numeric(name)
            .and_then(|_| fields.loose(name).round(0).to_whole())
    });
    let row = AddressOptions {
        action_index: cx.action,
        fee_preference,
        require_memo,
        dispenser_preference,
        memo_id: fields.text("MEMO"),
        status_id: cx.status(&verdict)?,
    };
    cx.changes.insert(row);
    if let (Ok(()), Some(address_id)) = (verdict, cx.source().column()) {
        // An empty field resets the first two, and leaves the third as it was.
        let hosted_any = cx.state.preferences_of(address_id).hosts_any_dispenser;
        cx.state.preferences.set(Preferences {
            address_id,
            burns_fees: fee_preference == Some(1),
            requires_memo: require_memo == Some(1),
            hosts_any_dispenser: dispenser_preference.map_or(hosted_any, |choice| choice == 2),
        });
    }
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

fn check(cx: &Context, request: &Request, fields: &Fields) -> Check {
    request.check_version()?;
    for (name, _) in CHOICES {
        require_field(fields.is_numeric_or_empty(name), name, "format")?;
    }
    for (name, choices) in CHOICES {
        require_field(
            !fields.has(name) || fields.one_of(name, choices).is_some(),
            name,
            "value",
        )?;
    }
    cx.check_source_awake()?;
    checks::memo(fields)
}
