//! COLLECT pays a validator's rewards out of the reward pool.

use super::Request;
use crate::ledger::context::{Context, Name};
use crate::ledger::entries::Entries;
use crate::ledger::verdict::{Check, Halt, Refusal, require};
use crate::ledger::wire::Layout;
use crate::protocol::Amount;
use crate::storage::registry::indexer::staking::RewardClaim;

pub const LAYOUTS: &[Layout] = &[Layout::Untrimmed("AMOUNT")];

pub fn run(cx: &mut Context, request: &Request) -> Result<(), Halt> {
    let (gas, pool) = (cx.gas_tick(), cx.address(Some(&cx.rules.reward_address)));
    let mut claim = RewardClaim {
        action_index: cx.action,
        source_id: cx.source().id,
        amount: "0".into(),
        block_index: cx.height,
        ..RewardClaim::default()
    };
    let verdict = check(cx, request, (gas, pool), &mut claim.amount);
    claim.status_id = cx.status(&verdict)?;
    cx.changes.insert(claim);
    cx.state.forbid_references(cx.action);
    if let Ok(amount) = verdict {
        cx.state.add_unclaimed(cx.source().id, &-&amount);
        let mut entries = Entries::default();
        entries.debit(gas, pool, &amount);
        entries.credit(gas, cx.source(), &amount);
        cx.book(entries);
    }
    cx.mention_source(&[gas]);
    cx.mention(pool, &[]);
    cx.end_action();
    Ok(())
}

/// The row shows the amount as soon as it is known, even if a later check fails.
fn check(
    cx: &Context,
    request: &Request,
    (gas, pool): (Name, Name),
    shown: &mut String,
) -> Check<Amount> {
    request.check_version()?;
    cx.check_bitcoin()?;
    cx.check_staker()?;
    cx.check_source_awake()?;
    check_rewards_known(cx)?;
    let mut amount = cx.state.unclaimed_by(cx.source().id);
    *shown = amount.to_string();
    require(amount.is_positive(), "no unclaimed rewards")?;
    let asked = request.fields().raw("AMOUNT");
    if let Some(part) = cx.check_part(asked, &amount, "AMOUNT (exceeds unclaimed rewards)")? {
        *shown = part.to_fixed(Amount::COIN_PLACES);
        amount = part;
    }
    require(
        cx.state.balance(pool.id, gas.id) >= amount,
        "insufficient reward pool",
    )?;
    Ok(amount)
}

/// Early on, hubs wrote the rewards for anchors straight into their own indexers.
fn check_rewards_known(cx: &Context) -> Check {
    let was_pushed = |height| !cx.rules.gates_at(height).no_pushed_rewards;
    let mut stakes = cx.state.stakes_of(cx.source().id, 0);
    match was_pushed(0) && stakes.any(|stake| was_pushed(stake.start_height)) {
        true => Err(Refusal::Undecidable(
            "a COLLECT by so early a staker may count rewards that only a hub's own indexer was told of".into(),
        )),
        false => Ok(()),
    }
}
