//! The end of a block: the supply invariant, the hashes and roots, and the rows that record them.

use std::collections::BTreeSet;

use super::context::Context;
use super::entries::{Booked, Entry};
use super::hashes::{BlockContent, BlockHashes, HashedAction, HashedEntry};
use super::roots::Trees;
use super::staking::hashed::{Lists, take_lists};
use super::state::State;
use super::verdict::Halt;
use crate::storage::changes::Changes;
use crate::storage::registry::TableRow;
use crate::storage::registry::indexer::state::Tip;
use crate::storage::registry::indexer::{Action, Block, Credit, Debit, Escrow};

impl Context<'_> {
    pub fn seal(mut self, trees: &mut Trees) -> Result<Changes, Halt> {
        for tick in self.booked.ticks() {
            check_supply(self.state, tick).map_err(|reason| self.halt(reason))?;
        }
        let journal = self.journal_escrows();
        let mut changes = std::mem::take(&mut self.changes);
        let lists = take_lists(self.state, self.rules.chain.coin, self.height);
        let content =
            content(self.state, self.height, &self.actions, &self.booked, &lists).sorted();
        let hashes = content.hashes(&self.gates);
        let roots = trees
            .commit(self.state, &content, &journal, &mut changes)
            .map_err(|reason| self.halt(reason))?;
        trees.log(self.height, self.time, &hashes, &mut changes);
        self.tip.advance(&hashes);
        self.tip.balances_root = roots.map(|roots| roots.balances_root);
        journal.into_iter().for_each(|row| changes.insert(row));
        self.actions
            .into_iter()
            .for_each(|action| changes.insert(action));
        let Booked {
            credits,
            debits,
            escrows,
        } = self.booked;
        for (table, entries) in [
            (Credit::TABLE, credits),
            (Debit::TABLE, debits),
            (Escrow::TABLE, escrows),
        ] {
            for Entry {
                action_index,
                address_id,
                tick_id,
                amount,
            } in entries
            {
                changes.insert_into(
                    table,
                    Credit {
                        action_index,
                        address_id,
                        tick_id,
                        amount,
                    },
                );
            }
        }
        changes.insert(Block {
            id: self.tip.blocks,
            block_index: self.height,
            block_time: self.time,
            ledger_hash_id: hashes.ledger,
            actions_hash_id: hashes.actions,
            contract_hash_id: hashes.contracts,
            state_hash_id: hashes.state,
        });
        self.state.tip.set(self.tip);
        self.state.flush(&mut changes);
        Ok(changes)
    }
}

impl Tip {
    pub(super) fn advance(&mut self, hashes: &BlockHashes) {
        self.blocks += 1;
        self.ledger_hash.clone_from(&hashes.ledger);
        self.actions_hash.clone_from(&hashes.actions);
        self.contract_hash.clone_from(&hashes.contracts);
    }
}

impl Booked {
    fn ticks(&self) -> BTreeSet<u64> {
        let entries = self.credits.iter().chain(&self.debits).chain(&self.escrows);
        entries.filter_map(|entry| entry.tick_id).collect()
    }
}

/// Supply is credits - debits + escrows, and must equal balances + escrows. The two sides are
/// running totals that are kept apart, so the check costs nothing per holder.
fn check_supply(state: &State, tick: u64) -> Result<(), String> {
    let booked = state
        .totals
        .get(tick)
        .map(|totals| totals.credits_less_debits.clone())
        .unwrap_or_default();
    let held = state.sum_of_balances(tick);
    if booked == held {
        return Ok(());
    }
    let tick = state.ticks.text(tick).unwrap_or_default();
    Err(format!(
        "the supply of {tick:?} does not add up: credits less debits are {booked}, and balances are \
         {held}. `xchaind verify` finds damaged rows, and `xchaind reindex` rebuilds them"
    ))
}

/// What the hashes cover, given a state that has had the block's changes but not flushed them.
pub(super) fn content<'a>(
    state: &'a State,
    height: u64,
    actions: &'a [Action],
    booked: &'a Booked,
    lists: &'a Lists,
) -> BlockContent<'a> {
    let resolve = |entries: &'a [Entry]| {
        Vec::from_iter(entries.iter().map(|entry| HashedEntry {
            action_index: entry.action_index,
            address: entry.address_id.and_then(|id| state.addresses.text(id)),
            tick: entry.tick_id.and_then(|id| state.ticks.text(id)),
            amount: Some(&entry.amount),
        }))
    };
    let action = |action: &'a Action| HashedAction {
        action_index: action.action_index,
        tx_index: action.tx_index,
        action: Some(&action.action_id),
    };
    let supply = |tick| {
        state.tokens.get(tick)?;
        Some((
            state.ticks.text(tick)?,
            Some(state.supply(tick).to_string()),
        ))
    };
    let previous = |tip: &'a Tip| {
        [&tip.ledger_hash, &tip.actions_hash, &tip.contract_hash].map(|hash| Some(hash.as_str()))
    };
    BlockContent {
        height,
        previous: state.tip.get(()).map(previous),
        credits: resolve(&booked.credits),
        debits: resolve(&booked.debits),
        escrows: resolve(&booked.escrows),
        actions: actions.iter().map(action).collect(),
        new_addresses: state.addresses.added().collect(),
        new_ticks: state.ticks.added().collect(),
        supplies: booked.ticks().into_iter().filter_map(supply).collect(),
        other_lists: lists.iter().map(|(path, list)| (*path, &**list)).collect(),
    }
}
