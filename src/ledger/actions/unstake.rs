//! UNSTAKE ends all or part of a key's stake, which is returned after a cooldown.

use super::Request;
use super::stake::TOP_UP;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::rules::cooldown_blocks;
use crate::ledger::staking::{VALID, check_key, stored_key};
use crate::ledger::verdict::{Check, Halt, require};
use crate::ledger::wire::Layout::{self, Contract, Untrimmed};
use crate::protocol::Amount;
use crate::storage::registry::indexer::Action;
use crate::storage::registry::indexer::staking::{Cooldown, Grant, Unstake};
use crate::storage::registry::indexer::state::GrantKind;

const FIELDS: &str = "SIGNING_PUBKEY AMOUNT";
pub const LAYOUTS: &[Layout] = &[Untrimmed(FIELDS), Contract];

/// The version of the action that returns a stake.
const RELEASE: u8 = 2;
const PLACES: u8 = Amount::COIN_PLACES;

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let (fields, gas) = (request.command.untrimmed(FIELDS), cx.gas_tick());
    let mut cooldown = Cooldown {
        action_index: cx.action,
        source_id: cx.source().id,
        pubkey: stored_key(fields.get("SIGNING_PUBKEY")),
        amount: "0".into(),
        end_height: cx.height + cooldown_blocks(cx.rules.chain.coin),
        ..Cooldown::default()
    };
    let verdict = check(cx, request, &mut cooldown);
    cooldown.status = cx.status(&verdict)?;
    cx.changes.insert(row(cx, &cooldown));
    if let Ok((stakes, rest)) = verdict {
        cx.end_grants(stakes);
        // What is left is staked anew, from the height at which the old stakes end.
        if rest.is_positive() {
            let stake = Grant {
                version: TOP_UP,
                amount: rest.to_fixed(PLACES),
                ..cx.new_grant(GrantKind::Stake, cooldown.pubkey.clone())
            };
            cx.record_grant(stake, VALID.into());
        }
    }
    cx.state.cooldowns.set(cooldown);
    cx.mention_source(&[gas]);
    cx.end_action();
    Ok(())
}

/// Gives the stakes that end, and how much of them stays. The row shows the amount as soon as it is
/// known, even if a later check fails.
fn check(cx: &Context, request: &Request, cooldown: &mut Cooldown) -> Check<(Vec<u64>, Amount)> {
    request.check_version()?;
    cx.check_bitcoin()?;
    let fields = request.fields();
    check_key(fields.get("SIGNING_PUBKEY"))?;
    let active = cx
        .state
        .active(&cooldown.pubkey, GrantKind::Stake, cx.height);
    let stakes = Vec::from_iter(active.filter(|stake| stake.end_height.is_none()));
    require(
        !stakes.is_empty(),
        "SIGNING_PUBKEY (no active stake or unstake already in progress)",
    )?;
    require(
        stakes[0].source_id == cx.source().id,
        "SOURCE (does not own this stake)",
    )?;
    let mut total = Amount::zero();
    for stake in &stakes {
        total += &Amount::loose(Some(&stake.amount));
    }
    cooldown.amount = total.to_fixed(PLACES);
    cx.check_source_awake()?;
    let part = cx.check_part(
        fields.raw("AMOUNT"),
        &total,
        "AMOUNT (exceeds active stake)",
    )?;
    let part = part.unwrap_or_else(|| total.clone());
    cooldown.amount = part.to_fixed(PLACES);
    Ok((
        stakes.iter().map(|it| it.action_index).collect(),
        &total - &part,
    ))
}

fn row(cx: &Context, cooldown: &Cooldown) -> Unstake {
    Unstake {
        action_index: cooldown.action_index,
        source_id: cooldown.source_id,
        signing_pubkey_id: cooldown.pubkey.clone(),
        cooldown_end_block: cooldown.end_height,
        amount: cooldown.amount.clone(),
        status_id: cooldown.status.clone(),
        block_index: cooldown.end_height - cooldown_blocks(cx.rules.chain.coin),
    }
}

/// Returns the stakes whose cooldown ends with this block, each by an action without a transaction.
pub fn release_cooled(cx: &mut Context) -> Result<(), Halt> {
    let cooldowns = &cx.state.cooldowns;
    let ending = cooldowns
        .index()
        .of(cx.height)
        .filter_map(|it| cooldowns.get(it));
    for before in Vec::from_iter(ending.filter(|it| it.status == VALID).cloned()) {
        if !cx.gates.unstake_cooldown_completion_action {
            return Err(cx.halt(format!(
                "the stake of action {} is returned under that earlier action at this height, which \
                 this node does not implement",
                before.action_index
            )));
        }
        cx.action = cx.add_action(Action {
            action_id: "UNSTAKE".into(),
            action_format: Some(RELEASE),
            ..Action::default()
        });
        let (mut entries, amount) = (Entries::default(), Amount::loose(Some(&before.amount)));
        entries.credit(cx.gas_tick(), Name::stored(before.source_id), &amount);
        cx.book(entries);
        let after = Cooldown {
            status: "completed".into(),
            ..before.clone()
        };
        cx.changes
            .replace(Some(row(cx, &before)), Some(row(cx, &after)));
        cx.state.forbid_references(before.action_index);
        cx.state.cooldowns.set(after);
    }
    Ok(())
}
