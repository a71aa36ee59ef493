//! The rows of one transaction. Their order decides the ids of addresses, so it is fixed.

use foldhash::HashSet;

use super::action::Action;
use super::addresses;
use super::effects::Effects;
use super::scan::Candidate;
use super::script::split;
use super::state::Decoder;
use crate::chain::{ChainParams, address, block};
use crate::storage::changes::Changes;
use crate::storage::registry::decoder::{Dispenser, Transaction, TransactionOutput};
use crate::utxo::Coins;

/// Added to the `vout` of a fee that the commit transaction paid, to tell it from the reveal's own.
const COMMIT_VOUT_BASE: u64 = 1_000_000;

/// A transaction that takes a `tx_index`.
pub(super) struct Selected<'a> {
    pub transaction: &'a block::Transaction,
    pub candidate: &'a Candidate,
    /// Ascending.
    pub dispense_vouts: Vec<u64>,
    pub effects: Effects,
}

impl Decoder {
    pub(super) fn store(&mut self, tx: &Selected, height: u64, time: u64, changes: &mut Changes) {
        let source = tx.candidate.source.as_deref();
        if let (Some(source), Some(key)) = (source, public_key(tx.transaction)) {
            self.addresses.offer_pubkey(source, key, height, changes);
        }
        let tx_index = self.next_tx_index;
        self.next_tx_index += 1;

        let (data, raw_data) = match tx.candidate.action.clone() {
            Some(Action::Accepted { data, raw_data }) => (data, raw_data),
            Some(Action::Rejected)
                if !pays_an_address(self.params, tx.transaction, tx.candidate) =>
            {
                return;
            }
            Some(Action::Rejected) | None => (String::new(), None),
        };
        let source_id = self.addresses.intern(source.unwrap_or_default(), changes);
        changes.insert(Transaction {
            tx_index,
            tx_hash_id: tx.transaction.txid().to_string(),
            block_index: height,
            source_id,
            data,
            raw_data,
            ..Transaction::default()
        });
        self.store_outputs(tx, tx_index, time, changes);
        self.store_dispensers(tx, tx_index, changes);
        if let (Some(until), Some(party)) = (tx.effects.extend_to, self.party(tx)) {
            self.dispensers.extend(&party, until, height, changes);
        }
    }

    /// The source as the `dispensers` table spells it.
    fn party(&self, tx: &Selected) -> Option<String> {
        let source = tx.candidate.source.as_deref()?;
        self.addresses.spelling(source).map(str::to_owned)
    }

    /// Payments to dispensers come first, then other payments that the ledger needs.
    fn store_outputs(&mut self, tx: &Selected, tx_index: u64, time: u64, changes: &mut Changes) {
        let params = self.params;
        let oracles = self.oracle_scripts(tx, time);
        let is_needed = |script: &[u8]| {
            tx.effects.pays_in_coin || script == params.fee_script || oracles.contains(script)
        };
        let is_dispense = |vout: &u64| tx.dispense_vouts.binary_search(vout).is_ok();

        let outputs = || (0..).zip(tx.transaction.outputs());
        let dispenses = outputs().filter(|(vout, _)| is_dispense(vout));
        let payments =
            outputs().filter(|(vout, paid)| !is_dispense(vout) && is_needed(paid.script));
        let commit_fees = tx.candidate.commit_fees.iter().map(|&(vout, value)| {
            let script = &params.fee_script;
            (COMMIT_VOUT_BASE + vout, block::Output { value, script })
        });
        for (vout, block::Output { value, script }) in dispenses.chain(payments).chain(commit_fees)
        {
            if let Some(destination) = address::from_script(params, script) {
                let destination_id = self.addresses.intern(&destination, changes);
                changes.insert(TransactionOutput {
                    tx_index,
                    vout,
                    destination_id,
                    amount: Coins(value.into()).to_string(),
                });
            }
        }
    }

    fn oracle_scripts(&self, tx: &Selected, time: u64) -> HashSet<Vec<u8>> {
        let gates = self.params.decoder_gates;
        if !gates.oracle_outputs.is_active(time) {
            return HashSet::default();
        }
        let mut oracles: HashSet<_> = tx.effects.oracles.iter().map(String::as_str).collect();
        if tx.effects.edits
            && let Some(party) = self.party(tx)
        {
            oracles.extend(
                self.dispensers
                    .oracles_of(&party, gates.oracle_set.is_active(time)),
            );
        }
        let script = |oracle| address::to_exact_script(self.params, oracle);
        oracles.into_iter().filter_map(script).collect()
    }

    fn store_dispensers(&mut self, tx: &Selected, tx_index: u64, changes: &mut Changes) {
        for (address, create) in &tx.effects.creates {
            let mut intern = |text: &str| self.addresses.intern(text, changes);
            let address_id = intern(address);
            // An oracle that does not fit is still interned, as far as it fits, but is then no oracle.
            let oracle_address_id = create.oracle.as_deref().and_then(|oracle| {
                let spelling = intern(oracle);
                addresses::can_store(oracle).then_some(spelling)
            });
            let delegating = tx.candidate.source.as_deref().filter(|s| s != address);
            let row = Dispenser {
                tx_index,
                address_id,
                expiration: create.expiration,
                oracle_address_id,
                source_address_id: delegating.map(intern),
                expired_block_index: None,
            };
            self.dispensers.create(row, changes);
        }
    }
}

pub(super) fn pays_an_address(
    params: &ChainParams,
    transaction: &block::Transaction,
    candidate: &Candidate,
) -> bool {
    let has_address = |output: block::Output| address::has_address(params, output.script);
    !candidate.commit_fees.is_empty() || transaction.outputs().any(has_address)
}

/// What looks like a public key in input 0. It is not checked against the source.
pub(super) fn public_key(transaction: &block::Transaction) -> Option<&[u8]> {
    let is_key = |data: &&[u8]| matches!(data.len(), 33 | 65);
    let in_witness = transaction.witnesses().next().and_then(|mut w| w.nth(1));
    in_witness.filter(is_key).or_else(|| {
        let script = transaction.inputs().next()?.script;
        split(script).skip(1).last()?.data().filter(is_key)
    })
}
