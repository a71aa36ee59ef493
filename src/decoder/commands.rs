//! The commands of an action, which decide what else is stored with it.

use foldhash::HashSet;

use super::action::{expand_alias, name_of};
use crate::protocol::{js, names};

const MAX_BATCH_COMMANDS: usize = 250;

/// The action itself or, once `batches_active`, the commands of a BATCH. A BATCH that the ledger is
/// certain to refuse has none.
pub fn capture(data: &str, batches_active: bool) -> Vec<String> {
    let Some(batch) = data.strip_prefix("BATCH|").filter(|_| batches_active) else {
        return vec![data.to_owned()];
    };
    let Some(list) = batch.strip_prefix("0|") else {
        return Vec::new();
    };
    let commands = list.split(';').take(MAX_BATCH_COMMANDS + 1);
    let commands: Vec<_> = commands.map(expand_alias).collect();
    if is_within_limits(&commands) {
        commands
    } else {
        Vec::new()
    }
}

fn is_within_limits(commands: &[String]) -> bool {
    // What a batch may hold only one of.
    let mut taken = HashSet::default();
    let is_allowed = |command| match name_of(command) {
        "" | "BATCH" => false,
        "DEPLOY" => taken.insert(("DEPLOY", "")),
        "MINT" => taken.insert(("MINT", js::trim(tick_of(command)))),
        "ISSUE" => is_child_tick(tick_of(command)) || taken.insert(("ISSUE", "")),
        _ => true,
    };
    commands.len() <= MAX_BATCH_COMMANDS && commands.iter().map(String::as_str).all(is_allowed)
}

fn tick_of(command: &str) -> &str {
    let mut fields = command.split('|').skip(1);
    let first = fields.next();
    let omits_version = names::omits_version(name_of(command), first);
    if omits_version { first } else { fields.next() }.unwrap_or_default()
}

fn is_child_tick(tick: &str) -> bool {
    tick.contains('.') && !tick.starts_with('^')
}
