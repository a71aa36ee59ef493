//! BATCH runs several commands from one transaction. Each is an action of its own, and fails alone.

use super::Request;
use crate::ledger::context::{Context, Used};
use crate::ledger::fees::{CHILD_ISSUE_GAS, Cost, GAS_TICK, ISSUE_GAS, lifetime_gas};
use crate::ledger::state::OrderedMap;
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::{Command, Layout};
use crate::protocol::{js, names};
use crate::storage::registry::indexer::Batch;

pub const LAYOUTS: &[Layout] = &[Layout::Fixed("COMMAND")];

const MAX_WEIGHT: usize = 250;
/// The least that an EXECUTE costs.
const EXECUTE_GAS: u64 = 1_000;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let text = &request.transaction.data;
    let first_length = text.find(';').unwrap_or(text.len());
    let text = text[..first_length].replacen("BATCH|0|", "", 1) + &text[first_length..];
    let verdict = check(cx, request, &text);
    let status_id = cx.status(&verdict)?;
    cx.changes.insert(Batch {
        action_index: cx.action,
        status_id,
    });
    cx.mention_source(&[]);
    cx.end_action();

    let Ok(parts) = verdict else { return Ok(()) };
    let handoff = |part: &Command| match (part.name.as_str(), part.pieces.as_slice()) {
        ("MESSAGE", ["2", _coin, destination, ..]) => Some(destination.to_string()),
        _ => None,
    };
    cx.sender.key_handoffs = parts.iter().filter_map(handoff).collect();
    cx.sender.used = cx.gates.batch_issuance_limits.then(Used::default);
    let run = |part: &Command| {
        super::dispatch(
            cx,
            &part.name,
            &Request::new(part, request.transaction, request.output),
        )
    };
    parts.iter().try_for_each(run)
}

fn check<'a>(cx: &Context, request: &Request, text: &'a str) -> Check<Vec<Command<'a>>> {
    request.check_version()?;
    let (has_limits, normalise) = (
        cx.gates.batch_issuance_limits,
        cx.gates.batch_subaction_normalization,
    );
    require(
        !has_limits || text.split(';').count() <= MAX_WEIGHT,
        "COMMAND (limit)",
    )?;
    // Here a name counts only if it is spelled exactly.
    let names = Vec::from_iter(text.split(';').map(|part| {
        let name = part.split('|').next().unwrap_or_default();
        if normalise {
            names::canonical(name)
        } else {
            name
        }
    }));
    let parts = Vec::from_iter(
        text.split(';')
            .map(|part| Command::parse_part(part, normalise)),
    );
    if cx.gates.batch_cost_weighting {
        let weights = names
            .iter()
            .zip(&parts)
            .map(|(name, part)| weight(name, part));
        require(weights.sum::<usize>() <= MAX_WEIGHT, "COMMAND (limit)")?;
    }
    require(
        names
            .iter()
            .all(|name| cx.rules.is_active(name, cx.height, cx.time)),
        "ACTION (unknown)",
    )?;
    check_counts(cx, &parts)?;
    cx.check_source_awake()?;
    require(
        !has_limits || !can_afford_nothing(cx, &parts, request),
        "GAS (insufficient)",
    )?;
    Ok(parts)
}

fn weight(name: &str, part: &Command) -> usize {
    match name {
        "DEPLOY" if part.version() == Some(4) => 1,
        "DEPLOY" | "EXECUTE" | "XEXEC" => 30,
        "AIRDROP" | "DIVIDEND" => 25,
        _ => 1,
    }
}

fn tick_of<'a>(part: &Command<'a>) -> &'a str {
    part.pieces.get(1).copied().unwrap_or_default()
}

/// Of the actions that come too often, the one that appears first is named.
fn check_counts(cx: &Context, parts: &[Command]) -> Check {
    let has_limits = cx.gates.batch_issuance_limits;
    let mut counts: OrderedMap<&str, OrderedMap<Option<u64>, usize>> = OrderedMap::default();
    for part in parts {
        let tick = tick_of(part);
        let group = match part.name.as_str() {
            "ISSUE" if has_limits && tick.contains('.') && !tick.starts_with('^') => continue,
            // One for each token, and one for all the ticks that have no id yet.
            "MINT" if has_limits => cx.state.ticks.find(js::trim(tick)),
            "DEPLOY" if has_limits => None,
            "BATCH" | "ISSUE" | "MINT" => None,
            _ => continue,
        };
        *counts
            .entry(&part.name)
            .or_default()
            .entry(group)
            .or_default() += 1;
    }
    counts.iter().try_for_each(|(&name, groups)| {
        require_field(
            name != "BATCH" && groups.values().all(|&count| count == 1),
            name,
            "limit",
        )
    })
}

/// Whether every part is sure to cost something, and the source cannot pay for even the cheapest.
fn can_afford_nothing(cx: &Context, parts: &[Command], request: &Request) -> bool {
    if !cx.pays_from_balance() || !cx.gates.issuance_fee {
        return false;
    }
    let least_gas = |part: &Command| match part.name.as_str() {
        "ISSUE" => {
            let tick = js::trim(tick_of(part));
            let may_be_free =
                tick.is_empty() || tick.starts_with('^') || tick.to_uppercase() == GAS_TICK;
            match (
                may_be_free || cx.find_terms(tick).is_some(),
                tick.contains('.'),
            ) {
                (true, _) => 0,
                (false, true) => CHILD_ISSUE_GAS,
                (false, false) => ISSUE_GAS,
            }
        }
        _ if !cx.gates.batch_cost_weighting => 0,
        "ORDER" | "SWAP" | "DISPENSER" if part.version() == Some(0) => {
            let expiration = Request::new(part, request.transaction, None)
                .fields()
                .loose("EXPIRATION");
            let beyond_range = if expiration.is_positive() {
                i64::MAX as u64
            } else {
                0
            };
            lifetime_gas(
                cx.time,
                expiration.round(0).to_whole().unwrap_or(beyond_range),
            )
        }
        "EXECUTE" if cx.find_terms(GAS_TICK).is_some() => EXECUTE_GAS,
        _ => 0,
    };
    let cheapest = Cost::gas(parts.iter().map(least_gas).min().unwrap_or(0)).amount;
    let balance = cx
        .state
        .ticks
        .find(GAS_TICK)
        .map(|tick| cx.state.balance(cx.source().id, tick));
    cheapest.is_positive() && balance.unwrap_or_default() < cheapest
}
