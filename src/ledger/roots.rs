//! Feeds each block to the state commitment and the transparency log, for the rules and the audit.

use super::hashes::{BlockHashes, SortedContent};
use super::rules::Rules;
use super::state::State;
use crate::commitment::log::{EPOCH_BLOCKS, Log};
use crate::commitment::{Commitment, Roots, block_merkle_root};
use crate::storage::changes::Changes;
use crate::storage::registry::indexer::commitment::{EscrowJournal, SyncMeta};

pub struct Trees {
    rules: &'static Rules,
    pub commitment: Commitment,
    pub log: Log,
}

impl Trees {
    pub fn new(rules: &'static Rules) -> Self {
        Self {
            rules,
            commitment: Commitment::new(rules.chain),
            log: Log::new(EPOCH_BLOCKS),
        }
    }

    /// Takes a state that has had the block's changes but not flushed them. There are no roots
    /// before the commitment's height.
    pub fn commit(
        &mut self,
        state: &State,
        content: &SortedContent,
        journal: &[EscrowJournal],
        changes: &mut Changes,
    ) -> Result<Option<Roots>, String> {
        let height = content.height;
        if !self.rules.gates_at(height).commitment {
            return Ok(None);
        }
        let names = |address, tick| {
            let names = state.addresses.text(address).zip(state.ticks.text(tick));
            names.ok_or_else(|| format!("address {address} or tick {tick} has no name"))
        };
        let balances: Vec<_> = match self.rules.begins_at(height, |gates| gates.commitment) {
            true => state
                .balances
                .rows()
                .map(|row| (row.address_id, row.tick_id))
                .collect(),
            false => state.balances.touched().copied().collect(),
        };
        for (address_id, tick_id) in balances {
            let (address, tick) = names(address_id, tick_id)?;
            self.commitment
                .set_balance(address, tick, &state.balance(address_id, tick_id))?;
        }
        for row in journal {
            let (address, tick) = names(row.address_id, row.tick_id)?;
            self.commitment
                .set_escrow(address, tick, row.locked_amount.as_deref())?;
        }
        let begins = |gate| self.rules.begins_at(height, gate);
        if state.grants_change_at(height) || begins(|it| it.commitment) || begins(|it| it.stake_cap)
        {
            self.commitment
                .set_stakes(height, &state.stake_rows(height))?;
        }
        let roots = self
            .commitment
            .seal(height, block_merkle_root(content)?, changes)?;
        Ok(Some(roots))
    }

    pub fn log(&mut self, height: u64, time: u64, hashes: &BlockHashes, changes: &mut Changes) {
        let block = SyncMeta {
            id: None,
            block_index: height,
            block_time: Some(time),
            ledger_hash: Some(hashes.ledger.clone()),
            actions_hash: Some(hashes.actions.clone()),
            contract_hash: Some(hashes.contracts.clone()),
        };
        self.log.record(block, changes);
    }
}
