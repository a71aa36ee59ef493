//! What each address has locked in escrow, for the commitment's escrow leaves.
//!
//! An escrow entry is often booked on whoever receives the tokens. Here it counts for the source of
//! the offer that held them. Followers take these totals from the journal, and do not derive them.

use foldhash::HashMap;

use super::context::Context;
use super::entries::Entry;
use super::state::OrderedMap;
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::registry::TableRow;
use crate::storage::registry::indexer::commitment::{EscrowJournal, Locked};
use crate::storage::registry::indexer::{
    Dispense, DispenserClose, DispenserEdit, OrderMatch, SwapMatch,
};

/// By action, the offers whose escrow it moves, where its entries may name another address.
type OffersMoved = HashMap<u64, Vec<u64>>;

impl Context<'_> {
    /// Adds the block's entries to the totals, and returns its journal rows. The totals are kept
    /// from the first block, so the block in which the leaves begin needs no history.
    pub(super) fn journal_escrows(&mut self) -> Result<Vec<EscrowJournal>, String> {
        let mut changed = self.add_to_locked()?;
        if !self.gates.escrow_leaves {
            return Ok(Vec::new());
        }
        if self
            .rules
            .begins_at(self.height, |gates| gates.escrow_leaves)
        {
            let open = self.state.locked.rows().filter(|row| !row.amount.is_zero());
            changed = open.cloned().collect();
            changed.sort_by_key(|row| (row.first_action, row.address_id, row.tick_id));
        }
        let journal = changed.into_iter().map(|row| EscrowJournal {
            id: None,
            address_id: row.address_id,
            tick_id: row.tick_id,
            locked_amount: (!row.amount.is_zero())
                .then(|| row.amount.to_fixed(Amount::LEDGER_PLACES)),
            block_index: self.height,
        });
        Ok(journal.collect())
    }

    /// Returns the totals that changed, in the order of their first entries.
    fn add_to_locked(&mut self) -> Result<Vec<Locked>, String> {
        if self.booked.escrows.is_empty() {
            return Ok(Vec::new());
        }
        let offers = offers_moved(&self.changes);
        let mut sums: OrderedMap<(u64, u64), Locked> = OrderedMap::default();
        for entry in &self.booked.escrows {
            let Some(key @ (address_id, tick_id)) = self.locker(entry, &offers).zip(entry.tick_id)
            else {
                if !self.gates.escrow_leaves {
                    continue;
                }
                let action = entry.action_index;
                return Err(format!(
                    "the protocol cannot tell whose escrow action {action} moves"
                ));
            };
            let sum = sums.entry(key).or_insert(Locked {
                address_id,
                tick_id,
                amount: Amount::zero(),
                first_action: entry.action_index,
            });
            sum.amount += &Amount::loose(Some(&entry.amount));
        }
        let mut changed = Vec::new();
        for (key, mut total) in sums {
            let has_moved = !total.amount.is_zero();
            if let Some(before) = self.state.locked.get(key) {
                total.amount += &before.amount;
                total.first_action = before.first_action;
            }
            changed.extend(has_moved.then(|| total.clone()));
            self.state.locked.set(total);
        }
        Ok(changed)
    }

    /// There is none for an entry without an address, or for a match of a tick against itself.
    fn locker(&self, entry: &Entry, offers: &OffersMoved) -> Option<u64> {
        let booked_on = entry.address_id?;
        let Some(offers) = offers.get(&entry.action_index) else {
            return Some(booked_on);
        };
        let offers = offers
            .iter()
            .filter_map(|&action| self.state.offers.get(action));
        let mut givers = offers.filter(|offer| Some(offer.give_tick_id) == entry.tick_id);
        let giver = givers.next()?;
        givers.next().is_none().then_some(giver.source_id)
    }
}

fn offers_moved(changes: &Changes) -> OffersMoved {
    fn rows<R: TableRow>(changes: &Changes) -> impl Iterator<Item = R> {
        changes
            .inserted()
            .map(|row| row.expect("the rules have just written it"))
    }
    let mut offers = OffersMoved::default();
    for row in rows::<OrderMatch>(changes) {
        offers.insert(
            row.action_index,
            vec![row.give_action_index, row.get_action_index],
        );
    }
    for row in rows::<SwapMatch>(changes) {
        offers.insert(
            row.action_index,
            vec![row.give_action_index, row.get_action_index],
        );
    }
    for row in rows::<Dispense>(changes) {
        offers.insert(row.action_index, Vec::from_iter(row.dispenser_action_index));
    }
    for row in rows::<DispenserEdit>(changes) {
        offers.insert(row.action_index, vec![row.dispenser_action_index]);
    }
    for row in rows::<DispenserClose>(changes) {
        offers.insert(row.action_index, vec![row.dispenser_action_index]);
    }
    offers
}
