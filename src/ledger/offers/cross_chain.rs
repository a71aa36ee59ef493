//! The hub's matches between offers of two chains, from when they are due until they are settled.

use crate::chain::Coin;
use crate::ledger::actions::cross_settle::{self, Outcome};
use crate::ledger::context::Context;
use crate::ledger::hub::{DueMatch, Match};
use crate::ledger::verdict::Halt;
use crate::protocol::collation::general_ci_key;
use crate::protocol::signing::{Signature, SigningRules, ValidatorSet};
use crate::storage::registry::indexer::hub::{PendingMatch, SettledMatch};
use crate::storage::registry::indexer::state::Standing;

/// One that cannot be settled takes up its place all the same, in every block.
const MAX_PER_BLOCK: usize = 25;
/// The most keys that a quorum of keys is counted over.
const MAX_KEYS: usize = 1_000;

pub fn settle(cx: &mut Context, due: Vec<DueMatch>) -> Result<(), Halt> {
    if cx.rules.chain.coin == Coin::Btc && cx.state.grants.touched().next().is_some() {
        judge_again(cx)?;
    }
    due.into_iter().for_each(|due| admit(cx, due));
    for mut pending in next_in_line(cx) {
        let key = pending.match_key.clone();
        match cross_settle::run(cx, &terms(cx, &pending)?) {
            Outcome::Settled(action_index) => {
                cx.state.pending_matches.remove(key.clone());
                cx.state.settled_matches.set(SettledMatch {
                    action_index,
                    match_key: key,
                });
            }
            Outcome::Never => {
                pending.standing = Standing::Orphan;
                cx.state.pending_matches.set(pending);
            }
            Outcome::NotYet => {}
        }
    }
    Ok(())
}

fn admit(cx: &mut Context, DueMatch { row, validators }: DueMatch) {
    let match_key = general_ci_key(&row.match_id);
    if cx.state.settled_matches.get(match_key.clone()).is_some() {
        return;
    }
    let known = cx
        .state
        .pending_matches
        .get(match_key.clone())
        .map(|it| it.id);
    let pending = PendingMatch {
        id: known.unwrap_or_else(|| cx.state.next_id(|it| &mut it.matches)),
        match_key,
        snapshot_block: row.snapshot_block,
        effective_time: row.effective_time,
        standing: judge(cx, &row, validators),
        terms: serde_json::to_string(&row).expect("text and numbers always serialise"),
    };
    cx.state.pending_matches.set(pending);
}

/// A match may name a height whose validators are still changing.
fn judge_again(cx: &mut Context) -> Result<(), Halt> {
    let is_open = |it: &&PendingMatch| {
        let may_change = it.snapshot_block > cx.height || !cx.gates.delegate_revoke_no_reinsert;
        may_change && it.standing != Standing::Orphan
    };
    let mut open = Vec::from_iter(cx.state.pending_matches.rows().filter(is_open).cloned());
    open.sort_by_key(|pending| pending.id);
    for mut pending in open {
        pending.standing = judge(cx, &terms(cx, &pending)?, ValidatorSet::default());
        cx.state.pending_matches.set(pending);
    }
    Ok(())
}

/// `given` is the hub's set, which Bitcoin has no need of.
fn judge(cx: &mut Context, row: &Match, given: ValidatorSet) -> Standing {
    let network = cx.rules.chain.network;
    let (rules, mut set) = (SigningRules::at(network, row.snapshot_block), given);
    if cx.rules.chain.coin == Coin::Btc {
        set = (*cx.validators("cross_chain", row.snapshot_block, rules.is_weighted)).clone();
        if !rules.is_weighted {
            set.validators.truncate(MAX_KEYS);
        }
    }
    let signatures = Signature::list(&row.validator_signatures);
    let tally = rules.tally(&row.signed_text(rules), &signatures, &set);
    match tally.is_met && row.network == network.name() {
        true => Standing::Signed,
        false => Standing::Unsigned,
    }
}

/// A block's time may be earlier than that of the block with which a match fell due.
fn next_in_line(cx: &Context) -> Vec<PendingMatch> {
    let pending = &cx.state.pending_matches;
    let (queue, most) = match cx.gates.cross_settle_per_block_cap {
        true => (&pending.index().all, MAX_PER_BLOCK),
        false => (&pending.index().signed, usize::MAX),
    };
    let queued = queue.iter().filter_map(|(_, key)| pending.get(key.clone()));
    let first = queued.filter(|it| it.effective_time <= cx.time).take(most);
    first
        .filter(|it| it.standing == Standing::Signed)
        .cloned()
        .collect()
}

fn terms(cx: &Context, pending: &PendingMatch) -> Result<Match, Halt> {
    serde_json::from_str(&pending.terms).map_err(|error| {
        let id = pending.id;
        cx.halt(format!(
            "row {id} of node_pending_matches is damaged: {error}"
        ))
    })
}
