//! What the mempool's transactions create and spend.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;

use bitcoin::Txid;
use bitcoin::hashes::Hash;
use foldhash::HashMap;

use super::output::{created_by, spent_by};
use super::{OutputId, ScriptId};
use crate::chain::block::Transaction;
use crate::limits::utxo::PENDING_BYTES;

/// About the memory that a transaction, an input or an output takes here.
const ENTRY_BYTES: usize = 128;

#[derive(Default)]
pub struct Pending {
    transactions: HashMap<Txid, Footprint>,
    outputs: BTreeMap<(ScriptId, OutputId), u64>,
    /// The number of spenders: a transaction and its replacement can both be here for a moment.
    spent: HashMap<OutputId, u32>,
}

struct Footprint {
    pays: Box<[(ScriptId, u32)]>,
    spends: Box<[OutputId]>,
}

impl Pending {
    pub fn is_full(&self) -> bool {
        let entries = self.transactions.len() + self.outputs.len() + self.spent.len();
        entries * ENTRY_BYTES >= PENDING_BYTES
    }

    pub fn contains(&self, txid: &Txid) -> bool {
        self.transactions.contains_key(txid)
    }

    pub fn txids(&self) -> impl Iterator<Item = Txid> {
        self.transactions.keys().copied()
    }

    pub fn is_spent(&self, id: &OutputId) -> bool {
        self.spent.contains_key(id)
    }

    /// In order, with their values, spent or not.
    pub fn outputs(&self, script: ScriptId) -> impl Iterator<Item = (OutputId, u64)> {
        let from_first = self.outputs.range((script, OutputId::FIRST)..);
        from_first.map_while(move |((paid, id), value)| (*paid == script).then_some((*id, *value)))
    }

    pub fn add(&mut self, tx: &Transaction) {
        let Entry::Vacant(slot) = self.transactions.entry(tx.txid()) else {
            return;
        };
        let pays = created_by(tx).map(|(id, script, value)| {
            self.outputs.insert((script, id), value);
            (script, id.vout)
        });
        let spends = spent_by(tx).inspect(|id| *self.spent.entry(*id).or_default() += 1);
        slot.insert(Footprint {
            pays: pays.collect(),
            spends: spends.collect(),
        });
    }

    pub fn remove(&mut self, txid: Txid) {
        let Some(Footprint { pays, spends }) = self.transactions.remove(&txid) else {
            return;
        };
        for (script, vout) in pays {
            self.outputs.remove(&(script, OutputId::new(txid, vout)));
        }
        for id in spends {
            match self.spent.get_mut(&id) {
                Some(spenders) if *spenders > 1 => *spenders -= 1,
                _ => drop(self.spent.remove(&id)),
            }
        }
    }

    /// Takes the txid as an [`OutputId`] has it.
    pub fn remove_mined(&mut self, mut txid: [u8; 32]) {
        txid.reverse();
        self.remove(Txid::from_byte_array(txid));
    }
}
