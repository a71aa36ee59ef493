//! LIST makes or edits a list of ticks or addresses. Bad items are left out, and anyone may edit.

use std::collections::BTreeSet;

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name};
use crate::ledger::lists::{ADDRESS_LIST, TICK_LIST};
use crate::ledger::state::OrderedMap;
use crate::ledger::verdict::{Check, Halt, invalid, require_field};
use crate::ledger::wire::Fields;
use crate::ledger::wire::Layout::{self, Fixed};
use crate::storage::registry::indexer::state::{IdSet, ListHead, ListVersion};
use crate::storage::registry::indexer::{InvalidListItem, List, ListEdit, ListItem};

/// ITEM repeats to the end.
pub const LAYOUTS: &[Layout] = &[
    Fixed("TYPE MEMO ITEM"),
    Fixed("EDIT LIST_ACTION_INDEX MEMO ITEM"),
];

const REMOVE: &str = "2";

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let fields = request.fields();
    let mut row = List {
        action_index: cx.action,
        r#type: fields.numeric("TYPE"),
        edit: fields.numeric("EDIT"),
        list_action_index: fields.whole("LIST_ACTION_INDEX"),
        memo_id: fields.text("MEMO"),
        status_id: String::new(),
    };
    let verdict = check(cx, request, &fields, &mut row);
    row.status_id = cx.status(&verdict)?;

    // Even an invalid LIST can be named later, as an empty list of its type.
    let list_type = row
        .r#type
        .as_deref()
        .and_then(|text| text.parse().ok())
        .unwrap_or(0);
    let mut version = ListVersion {
        action_index: cx.action,
        list_type,
        parent: row.list_action_index,
        ..ListVersion::default()
    };
    if verdict.is_ok() {
        // An edit of a LIST without a proper type is valid, and empties the list that it descends from.
        if [TICK_LIST, ADDRESS_LIST].contains(&list_type) {
            let first_item = if version.parent.is_some() { 4 } else { 3 };
            let items = request.command.pieces.get(first_item..).unwrap_or_default();
            version.items = apply_items(cx, &version, items, row.edit.as_deref() == Some(REMOVE));
        }
        if let Some(root) = version.parent {
            cx.state.list_heads.set(ListHead {
                root,
                head: cx.action,
            });
        }
    }
    cx.state.lists.set(version);
    cx.changes.insert(row);
    cx.mention_source(&[]);
    cx.end_action();
    Ok(())
}

/// An edit's row takes its type and its parent from the list that it names.
fn check(cx: &Context, request: &Request, fields: &Fields, row: &mut List) -> Check {
    request.check_version()?;
    let is_edit = request.version == Some(1);
    let choice = if is_edit { "EDIT" } else { "TYPE" };
    require_field(
        matches!(fields.get(choice), Some("1" | "2")),
        choice,
        "unknown",
    )?;
    if is_edit {
        let parent = fields.action_index("LIST_ACTION_INDEX");
        row.list_action_index = None;
        let list_type = cx
            .list_type(parent)
            .ok_or_else(|| invalid("LIST_ACTION_INDEX (unknown)"))?;
        row.r#type = (list_type != 0).then(|| list_type.to_string());
        row.list_action_index = parent.map(|parent| {
            if cx.gates.list_edits {
                cx.list_root(parent)
            } else {
                parent
            }
        });
    }
    cx.check_source_awake()?;
    checks::memo(fields)
}

/// Writes the rows of the items, and gives the whole list as it then is.
fn apply_items(cx: &mut Context, version: &ListVersion, items: &[&str], removes: bool) -> IdSet {
    let mut items = items.to_vec();
    if version.list_type == ADDRESS_LIST {
        // They get their ids in the order of a JavaScript object's keys: whole numbers come first.
        let index = |item: &str| {
            item.parse::<u32>()
                .ok()
                .filter(|index| *index < u32::MAX && index.to_string() == item)
        };
        items.sort_by_cached_key(|item| index(item).unwrap_or(u32::MAX));
    }
    let mut judged: OrderedMap<Name, Option<&str>> = OrderedMap::default();
    for item in items {
        let (name, fault) = match version.list_type {
            TICK_LIST => {
                let tick = cx.tick(Some(item));
                (
                    tick,
                    cx.token(tick)
                        .is_none()
                        .then_some("invalid: TICK (unknown)"),
                )
            }
            _ => (
                cx.address(Some(item)),
                (!cx.is_address(item)).then_some("invalid: ADDRESS (format)"),
            ),
        };
        judged.insert(name, fault);
    }

    let before = version
        .parent
        .map(|parent| cx.list_items(parent))
        .unwrap_or_default();
    let mut members = BTreeSet::from_iter(before.ids().iter().copied());
    let (action_index, mut written) = (cx.action, BTreeSet::new());
    for (name, fault) in judged {
        if fault.is_none() && !removes {
            members.insert(name.id);
        } else if fault.is_none() && name.is_stored_spelling() {
            members.remove(&name.id);
        }
        if name.id == 0 || written.insert((name.id, fault)) {
            let (item_id, status_id) = (name.column(), fault.unwrap_or("valid").to_owned());
            if fault.is_some() {
                cx.changes.insert(InvalidListItem {
                    action_index,
                    item_id,
                    status_id: status_id.clone(),
                });
            }
            cx.changes.insert(ListEdit {
                action_index,
                item_id,
                status_id,
            });
        }
    }
    members.iter().for_each(|&id| {
        cx.changes.insert(ListItem {
            action_index,
            item_id: Some(id),
        })
    });
    members.into_iter().collect()
}
