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
use crate::storage::registry::indexer::hub::Settlement;
use crate::storage::registry::indexer::{
    Dispense, DispenserClose, DispenserEdit, OrderMatch, SwapMatch,
};

/// Whose escrow an action moves, where its entries may name another address.
enum Holder {
    Offer(u64),
    /// Each offer, and the amount that it gives.
    Match([(u64, Option<String>); 2]),
}

impl Context<'_> {
    /// Adds the block's entries to the totals, and returns its journal rows. The totals are kept
    /// from the first block, so the block in which the leaves begin needs no history.
    pub(super) fn journal_escrows(&mut self) -> Vec<EscrowJournal> {
        let mut changed = self.add_to_locked();
        if !self.gates.escrow_leaves {
            return Vec::new();
        }
        if self
            .rules
            .begins_at(self.height, |gates| gates.escrow_leaves)
        {
            let open = self
                .state
                .locked
                .rows()
                .filter(|row| row.amount.is_positive());
            changed = open.cloned().collect();
            changed.sort_by_key(|row| (row.first_action, row.address_id, row.tick_id));
        }
        // A cancelled order can still match, and so release more than it locked.
        let journal = changed.into_iter().map(|row| EscrowJournal {
            id: None,
            address_id: row.address_id,
            tick_id: row.tick_id,
            locked_amount: row
                .amount
                .is_positive()
                .then(|| row.amount.to_fixed(Amount::LEDGER_PLACES)),
            block_index: self.height,
        });
        journal.collect()
    }

    /// Returns the totals that changed, in the order of their first entries.
    fn add_to_locked(&mut self) -> Vec<Locked> {
        if self.booked.escrows.is_empty() {
            return Vec::new();
        }
        let holders = holders(&self.changes);
        let mut sums: OrderedMap<(u64, u64), Locked> = OrderedMap::default();
        for entries in self
            .booked
            .escrows
            .chunk_by(|a, b| a.action_index == b.action_index)
        {
            for moved in self.attribute(entries, holders.get(&entries[0].action_index)) {
                let sum = sums.entry((moved.address_id, moved.tick_id));
                sum.and_modify(|sum| sum.amount += &moved.amount)
                    .or_insert(moved);
            }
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
        changed
    }

    /// What one action's entries add to each total.
    fn attribute(&self, entries: &[Entry], holder: Option<&Holder>) -> Vec<Locked> {
        let moved = |locker: Option<u64>, entry: &Entry, amount| {
            Some(Locked {
                address_id: locker?,
                tick_id: entry.tick_id?,
                amount,
                first_action: entry.action_index,
            })
        };
        let each_for = |locker: &dyn Fn(&Entry) -> Option<u64>| {
            let whole = |entry| moved(locker(entry), entry, Amount::loose(Some(&entry.amount)));
            entries.iter().filter_map(whole).collect()
        };
        let sides = match holder {
            None => return each_for(&|entry| entry.address_id),
            Some(&Holder::Offer(action)) => {
                return each_for(&|_| Some(self.state.offer(action).source_id));
            }
            Some(Holder::Match(sides)) => sides
                .each_ref()
                .map(|(action, given)| (self.state.offer(*action), given)),
        };
        let givers = || sides.iter().filter(|(offer, _)| !offer.gives_ownership);
        if sides[0].0.give_tick_id != sides[1].0.give_tick_id {
            return each_for(&|entry| {
                let giver = givers().find(|(offer, _)| Some(offer.give_tick_id) == entry.tick_id);
                giver.map(|(offer, _)| offer.source_id)
            });
        }
        // The tick cannot tell the sides apart, and they may even share an entry.
        let released = givers().filter_map(|(offer, given)| {
            let given =
                Amount::loose(given.as_deref()).round(self.booked_places(offer.give_tick_id));
            moved(Some(offer.source_id), &entries[0], -&given)
        });
        released.collect()
    }
}

/// By action.
fn holders(changes: &Changes) -> HashMap<u64, Holder> {
    fn rows<R: TableRow>(changes: &Changes) -> impl Iterator<Item = R> {
        changes
            .inserted()
            .map(|row| row.expect("the rules have just written it"))
    }
    let mut holders = HashMap::default();
    // This table crosses its columns: `give_amount` is what the `get_` offer gives.
    for row in rows::<OrderMatch>(changes) {
        let sides = [
            (row.get_action_index, row.give_amount),
            (row.give_action_index, row.get_amount),
        ];
        holders.insert(row.action_index, Holder::Match(sides));
    }
    for row in rows::<SwapMatch>(changes) {
        let sides = [
            (row.get_action_index, row.get_amount),
            (row.give_action_index, row.give_amount),
        ];
        holders.insert(row.action_index, Holder::Match(sides));
    }
    let sales = rows::<Dispense>(changes)
        .filter_map(|row| Some((row.action_index, row.dispenser_action_index?)));
    let edits =
        rows::<DispenserEdit>(changes).map(|row| (row.action_index, row.dispenser_action_index));
    let closes =
        rows::<DispenserClose>(changes).map(|row| (row.action_index, row.dispenser_action_index));
    // These come last, since the fill of a cross-chain order is in `order_matches` too.
    let settlements =
        rows::<Settlement>(changes).map(|row| (row.action_index, row.local_action_index));
    for (action, offer) in sales.chain(edits).chain(closes).chain(settlements) {
        holders.insert(action, Holder::Offer(offer));
    }
    holders
}
