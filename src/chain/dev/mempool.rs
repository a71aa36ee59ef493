//! The dev chain's mempool. The next block takes all of it.

use bitcoin::{Amount, OutPoint, Transaction, TxIn, Txid};
use indexmap::IndexMap;

use super::DevChain;
use super::blocks::{MINER, REWARD};
use super::encode::{DevTransaction, account_script, build, output};
use crate::lock::Lock;

#[derive(Default)]
pub(super) struct Mempool {
    /// Parents come before their children.
    pub transactions: IndexMap<Txid, Transaction>,
    /// The miner's change from the last funding.
    purse: Option<OutPoint>,
}

impl DevChain {
    /// Puts a transaction in the mempool, after one in which the miner funds its account.
    pub fn submit(&self, transaction: &DevTransaction) -> Txid {
        let mut state = self.state.locked();
        let previous_output = state.mempool.purse.unwrap_or_else(|| state.blocks.reward());
        let input = TxIn {
            previous_output,
            ..TxIn::default()
        };
        let change = output(account_script(MINER), REWARD - Amount::ONE_BTC);
        let funding = build(vec![input], vec![transaction.funding(), change]);
        let mut txid = state.mempool.add(funding);
        state.mempool.purse = Some(OutPoint::new(txid, 1));
        for encoded in transaction.encode(OutPoint::new(txid, 0)) {
            txid = state.mempool.add(encoded);
        }
        txid
    }

    /// Puts any transaction in the mempool, unchecked.
    pub fn submit_raw(&self, transaction: Transaction) -> Txid {
        self.state.locked().mempool.add(transaction)
    }

    /// Drops a transaction from the mempool, with those that descend from it.
    pub fn evict(&self, txid: Txid) {
        let mut gone = vec![txid];
        self.state.locked().mempool.transactions.retain(|id, tx| {
            let is_orphan = |input: &TxIn| gone.contains(&input.previous_output.txid);
            let goes = *id == txid || tx.input.iter().any(is_orphan);
            gone.extend(goes.then_some(*id));
            !goes
        });
    }
}

impl Mempool {
    pub fn take(&mut self) -> Vec<Transaction> {
        std::mem::take(self).transactions.into_values().collect()
    }

    fn add(&mut self, transaction: Transaction) -> Txid {
        let txid = transaction.compute_txid();
        self.transactions.insert(txid, transaction);
        txid
    }
}
