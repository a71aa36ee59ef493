//! What the state hash covers of staking, for the rules and the audit.

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::VALID;
use crate::chain::Coin;
use crate::ledger::rules::stake_delay;
use crate::ledger::state::State;
use crate::storage::registry::indexer::staking::{
    Cooldown, Delegation, Grant, KeyRevocation, Stake, Unstake,
};
use crate::storage::registry::indexer::state::GrantKind;

/// Those that are not empty, by their path in the preimage.
pub type Lists = Vec<(&'static str, Box<RawValue>)>;

#[derive(Serialize)]
struct Deactivation {
    action_index: u64,
    deactivation_block: u64,
}

#[derive(Serialize)]
struct Matured {
    action_index: u64,
    status: String,
}

/// Also forgets the cooldowns that end with this block.
pub fn take_lists(state: &mut State, coin: Coin, height: u64) -> Lists {
    let (mut lists, deactivation_block) = (Lists::new(), height + stake_delay(coin));
    for (path, kind) in [
        ("deactivations.stakes", GrantKind::Stake),
        ("deactivations.delegations", GrantKind::Delegation),
    ] {
        let ending = state.grants_ending_at(deactivation_block);
        let rows = ending.filter(|it| it.kind == kind).map(|it| Deactivation {
            action_index: it.action_index,
            deactivation_block,
        });
        add(&mut lists, path, rows.collect());
    }
    let mut matured = Vec::new();
    for action_index in Vec::from_iter(state.cooldowns.index().of(height)) {
        let status = state
            .cooldowns
            .get(action_index)
            .map(|it| it.status.clone());
        matured.extend(status.map(|status| Matured {
            action_index,
            status,
        }));
        state.cooldowns.remove(action_index);
    }
    add(&mut lists, "cooldown.unstakes", matured);
    lists
}

fn add(lists: &mut Lists, path: &'static str, rows: Vec<impl Serialize>) {
    if !rows.is_empty() {
        let json = to_raw_value(&rows).expect("text and numbers always serialise");
        lists.push((path, json));
    }
}

/// The stored rows of some actions, as they are now. A later block may have given one its end, but
/// never an end that an earlier height can see.
#[derive(Default)]
pub struct StakingRows {
    pub stakes: Vec<Stake>,
    pub delegations: Vec<Delegation>,
    pub revocations: Vec<KeyRevocation>,
    pub unstakes: Vec<Unstake>,
}

impl StakingRows {
    /// The valid grants and all cooldowns, each by action index.
    pub(in crate::ledger) fn into_state(self) -> (Vec<Grant>, Vec<Cooldown>) {
        macro_rules! grants {
            ($rows:expr, $kind:ident, |$row:ident| $($field:ident: $value:expr),+) => {
                $rows.into_iter().filter(|row| row.status_id == VALID).map(|$row| Grant {
                    action_index: $row.action_index,
                    kind: GrantKind::$kind,
                    source_id: $row.source_id,
                    pubkey: $row.signing_pubkey_id,
                    $($field: $value,)+
                    ..Grant::default()
                })
            };
        }
        let stakes = grants!(self.stakes, Stake, |row|
            amount: row.amount, start_height: row.activation_block, end_height: row.deactivation_block);
        let delegations = grants!(self.delegations, Delegation, |row|
            start_height: row.activation_block, end_height: row.deactivation_block);
        let revocations = grants!(self.revocations, Revocation, |row|
            start_height: row.deactivation_block);
        let mut grants = Vec::from_iter(stakes.chain(delegations).chain(revocations));
        grants.sort_by_key(|grant| grant.action_index);
        let cooldown = |row: Unstake| Cooldown {
            action_index: row.action_index,
            status: row.status_id,
            end_height: row.cooldown_end_block,
            ..Cooldown::default()
        };
        (grants, self.unstakes.into_iter().map(cooldown).collect())
    }
}
