//! The decoder's state, and the order of work in a block.

use foldhash::HashSet;

use super::action::Action;
use super::addresses::Addresses;
use super::dispensers::Dispensers;
use super::effects::Effects;
use super::rows::Selected;
use super::scan::ScannedBlock;
use crate::chain::block::Transaction;
use crate::chain::{BlockRef, ChainParams, address};
use crate::storage::changes::{BlockDelta, Changes};
use crate::storage::live::LiveState;
use crate::storage::registry::decoder::{Block, Counters, Dispenser, KnownAddress};
use crate::storage::registry::{MalformedRow, Row, Table, TableRow};

/// Turns blocks, in order, into rows of the Decoder DB.
#[derive(Debug)]
pub struct Decoder {
    pub(super) params: &'static ChainParams,
    pub(super) addresses: Addresses,
    pub(super) dispensers: Dispensers,
    pub(super) next_tx_index: u64,
}

impl Decoder {
    pub fn new(params: &'static ChainParams) -> Self {
        Self {
            params,
            addresses: Addresses::default(),
            dispensers: Dispensers::new(params),
            next_tx_index: 0,
        }
    }

    /// Decodes the next block. `None` means that the block wants earlier transactions, as it does
    /// when it turns out to pay a dispenser: supply them and call again. Until then nothing changes.
    pub fn decode(&mut self, block: &mut ScannedBlock) -> Option<BlockDelta> {
        if block.wanted().next().is_some() {
            return None;
        }
        let (selected, untracked) = self.select(block);
        if untracked.is_empty() {
            return Some(self.apply(block, selected));
        }
        for position in untracked {
            block.track_payment(position);
        }
        None
    }

    /// Finds the transactions that have an action or pay a dispenser, and the positions of those
    /// whose source has yet to be looked for.
    fn select<'a>(&self, scanned: &'a ScannedBlock) -> (Vec<Selected<'a>>, Vec<usize>) {
        let time = scanned.block.time;
        let (mut selected, mut untracked) = (Vec::new(), Vec::new());
        let mut opened = HashSet::default();
        for (position, transaction) in scanned.block.transactions.iter().enumerate() {
            let dispense_vouts = self.dispense_vouts(transaction, time, &opened);
            let Some(candidate) = scanned.candidates.get(&position) else {
                untracked.extend((!dispense_vouts.is_empty()).then_some(position));
                continue;
            };
            let source = candidate.source.as_deref();
            let has_action = candidate.action.is_some() && source.is_some();
            if !has_action && dispense_vouts.is_empty() {
                continue;
            }
            let effects = match &candidate.action {
                Some(Action::Accepted { data, .. }) => Effects::of(self.params, time, data, source),
                Some(Action::Rejected) | None => Effects::default(),
            };
            let created = effects.creates.keys();
            opened.extend(created.filter_map(|text| address::to_exact_script(self.params, text)));
            selected.push(Selected {
                transaction,
                candidate,
                dispense_vouts,
                effects,
            });
        }
        (selected, untracked)
    }

    /// The outputs that pay a dispenser: one that is open when the block's transactions start, or
    /// one whose script an earlier transaction of the block has `opened`.
    fn dispense_vouts(&self, tx: &Transaction, time: u64, opened: &HashSet<Vec<u8>>) -> Vec<u64> {
        if (opened.is_empty() && !self.dispensers.any_open()) || tx.first_spent().is_none() {
            return Vec::new();
        }
        let late_expiry = self.params.decoder_gates.late_expiry.is_active(time);
        let is_open = |script| {
            let until = self.dispensers.open_until(script);
            until.is_some_and(|until| late_expiry || until >= time) || opened.contains(script)
        };
        (0..)
            .zip(tx.outputs())
            .filter_map(|(vout, output)| is_open(output.script).then_some(vout))
            .collect()
    }

    fn apply(&mut self, scanned: &ScannedBlock, selected: Vec<Selected>) -> BlockDelta {
        let (height, block) = (scanned.height, &scanned.block);
        let late_expiry = self.params.decoder_gates.late_expiry.is_active(block.time);
        let counters = self.counters();
        let mut changes = Changes::default();

        changes.insert(Block {
            block_index: height,
            block_time: block.time,
            block_hash_id: block.hash.to_string(),
            previous_block_hash_id: block.parent.to_string(),
        });
        if !late_expiry {
            self.dispensers.expire(block.time, height, &mut changes);
        }
        for transaction in &selected {
            self.store(transaction, height, block.time, &mut changes);
        }
        if late_expiry {
            self.dispensers.expire(block.time, height, &mut changes);
        }
        self.dispensers.purge(height, &mut changes);
        changes.replace(counters, self.counters());

        BlockDelta {
            block: BlockRef {
                height,
                hash: block.hash,
            },
            parent: block.parent,
            changes,
        }
    }

    /// The row exists from the first transaction on.
    fn counters(&self) -> Option<Counters> {
        (self.next_tx_index > 0).then_some(Counters {
            id: 1,
            next_tx_index: self.next_tx_index,
        })
    }
}

impl LiveState for Decoder {
    const TABLES: &'static [&'static Table] =
        &[KnownAddress::TABLE, Counters::TABLE, Dispenser::TABLE];

    fn put(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow> {
        if table == KnownAddress::TABLE {
            self.addresses.put(KnownAddress::from_row(row)?);
        } else if table == Dispenser::TABLE {
            self.dispensers.put(Dispenser::from_row(row)?);
        } else if table == Counters::TABLE {
            self.next_tx_index = Counters::from_row(row)?.next_tx_index;
        }
        Ok(())
    }

    fn remove(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow> {
        if table == KnownAddress::TABLE {
            self.addresses.remove(&KnownAddress::from_row(row)?);
        } else if table == Dispenser::TABLE {
            self.dispensers.remove(&Dispenser::from_row(row)?);
        } else if table == Counters::TABLE {
            self.next_tx_index = 0;
        }
        Ok(())
    }
}
