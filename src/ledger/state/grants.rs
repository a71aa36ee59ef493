//! The ways to find stakes, delegations and revocations, none of which walks through ended ones.

use std::collections::BTreeSet;

use super::State;
use super::offers::Sorted;
use super::tracked::{Index, entities, toggle};
use crate::commitment::{self, Revocation, Stake, StakeRows};
use crate::protocol::{Amount, collation};
use crate::storage::registry::indexer::staking::{
    Cooldown, Counters, Grant, RewardRound, Unclaimed,
};
use crate::storage::registry::indexer::state::GrantKind;

entities! {
    Grant: u64 = |row| row.action_index;
    Cooldown: u64 = |row| row.action_index;
    RewardRound: (String, u64) = |row| RewardRound::key_for(&row.reward_type, row.round);
    Unclaimed: u64 = |row| row.address_id;
    Counters: () = |_row| ();
}

impl RewardRound {
    pub(in crate::ledger) fn key_for(reward_type: &str, round: u64) -> (String, u64) {
        (collation::general_ci_key(reward_type), round)
    }
}

/// The end of a grant that has none.
const NEVER: u64 = u64::MAX;

/// The last of each tuple is an action index.
#[derive(Default)]
pub struct GrantIndex {
    /// With the end.
    by_key: BTreeSet<(String, GrantKind, u64, u64)>,
    /// With the end.
    stakes_by_source: BTreeSet<(u64, u64, u64)>,
    by_start: Sorted,
    /// Not revocations, which never end.
    by_end: Sorted,
}

impl Index<Grant> for GrantIndex {
    fn set(&mut self, grant: &Grant, present: bool) {
        let (action, end) = (grant.action_index, grant.end_height.unwrap_or(NEVER));
        let by_key = (grant.pubkey.clone(), grant.kind, end, action);
        toggle(&mut self.by_key, by_key, present);
        self.by_start.toggle(grant.start_height, action, present);
        if grant.kind != GrantKind::Revocation {
            self.by_end.toggle(end, action, present);
        }
        if grant.kind == GrantKind::Stake {
            let by_source = (grant.source_id, end, action);
            toggle(&mut self.stakes_by_source, by_source, present);
        }
    }
}

impl Index<Cooldown> for Sorted {
    fn set(&mut self, row: &Cooldown, present: bool) {
        self.toggle(row.end_height, row.action_index, present);
    }
}

impl State {
    /// For an index that the state itself gave.
    pub fn grant(&self, action: u64) -> &Grant {
        self.grants.get(action).expect("an indexed grant exists")
    }

    /// A key's grants that have not ended by `height`, begun or not. Those without an end come last,
    /// oldest first.
    pub fn unended(
        &self,
        pubkey: &str,
        kind: GrantKind,
        height: u64,
    ) -> impl DoubleEndedIterator<Item = &Grant> + use<'_> {
        let bound = |end, action| (pubkey.to_owned(), kind, end, action);
        let range = bound(height.saturating_add(1), 0)..=bound(NEVER, u64::MAX);
        let entries = self.grants.index().by_key.range(range);
        entries.map(|entry| self.grant(entry.3))
    }

    pub fn active(
        &self,
        pubkey: &str,
        kind: GrantKind,
        height: u64,
    ) -> impl DoubleEndedIterator<Item = &Grant> + use<'_> {
        let unended = self.unended(pubkey, kind, height);
        unended.filter(move |grant| grant.start_height <= height)
    }

    /// A source's stakes that have not ended by `height`, begun or not, by their end.
    pub fn stakes_of(&self, source: u64, height: u64) -> impl Iterator<Item = &Grant> {
        let range = (source, height + 1, 0)..=(source, NEVER, u64::MAX);
        let entries = self.grants.index().stakes_by_source.range(range);
        entries.map(|entry| self.grant(entry.2))
    }

    /// The stake or delegation through which a key earns at `height`.
    pub fn earning_grant(&self, pubkey: &str, height: u64) -> Option<&Grant> {
        let newest = |kind| {
            let active = self.active(pubkey, kind, height);
            active.max_by_key(|grant| grant.action_index)
        };
        let revoked = self.last_revocation(pubkey, height);
        newest(GrantKind::Stake)
            .filter(|stake| revoked.is_none_or(|it| it.action_index < stake.action_index))
            .or_else(|| newest(GrantKind::Delegation))
    }

    /// Only its staker can revoke a key, so the source need not be compared.
    fn last_revocation(&self, pubkey: &str, height: u64) -> Option<&Grant> {
        self.active(pubkey, GrantKind::Revocation, height)
            .next_back()
    }

    pub fn grants_ending_at(&self, height: u64) -> impl Iterator<Item = &Grant> {
        let actions = self.grants.index().by_end.of(height);
        actions.map(|action| self.grant(action))
    }

    /// Whether the validators may differ from those of the height before.
    pub fn grants_change_at(&self, height: u64) -> bool {
        let index = self.grants.index();
        let mut actions = index.by_start.of(height).chain(index.by_end.of(height));
        actions.next().is_some()
    }

    /// The rows that bear on the validator sets of one height.
    pub fn stake_rows(&self, height: u64) -> StakeRows {
        let source = |grant: &Grant| {
            let text = self.addresses.text(grant.source_id);
            text.unwrap_or_default().to_owned()
        };
        let mut rows = StakeRows::default();
        for action in self.grants.index().by_end.after(height) {
            let grant = self.grant(action);
            let span = commitment::Grant {
                source: source(grant),
                pubkey: Some(grant.pubkey.clone()),
                activation_block: grant.start_height,
                deactivation_block: grant.end_height,
            };
            if grant.kind == GrantKind::Delegation {
                rows.delegations.push(span);
                continue;
            }
            rows.stakes.push(Stake {
                action_index: action,
                amount: Amount::loose(Some(&grant.amount)),
                grant: span,
            });
            let revoked = self.last_revocation(&grant.pubkey, height);
            rows.revocations.extend(revoked.map(|row| Revocation {
                action_index: row.action_index,
                source: source(row),
                pubkey: row.pubkey.clone(),
                deactivation_block: row.start_height,
            }));
        }
        rows
    }

    pub fn unclaimed_by(&self, address: u64) -> Amount {
        let row = self.unclaimed.get(address);
        row.map(|row| row.amount.clone()).unwrap_or_default()
    }

    pub fn add_unclaimed(&mut self, address_id: u64, change: &Amount) {
        let amount = &self.unclaimed_by(address_id) + change;
        match amount.is_zero() {
            true => self.unclaimed.remove(address_id),
            false => self.unclaimed.set(Unclaimed { address_id, amount }),
        }
    }

    /// Takes the next id of one of the counters.
    pub fn next_id(&mut self, counter: fn(&mut Counters) -> &mut u64) -> u64 {
        let mut counters = self.counters.get(()).cloned().unwrap_or_default();
        *counter(&mut counters) += 1;
        let id = *counter(&mut counters);
        self.counters.set(counters);
        id
    }
}
