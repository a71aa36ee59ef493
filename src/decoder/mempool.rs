//! Transactions that are not in a block yet. They are read as a block's are, but open no dispenser.

use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid};

use super::action::Action;
use super::rows::{pays_an_address, public_key};
use super::scan::ScannedBlock;
use crate::chain::ChainParams;
use crate::chain::block::{Block, Transaction};
use crate::storage::registry::mempool::MempoolTransaction;

#[derive(Debug)]
pub struct Unconfirmed {
    pub txid: Txid,
    /// A transaction inside MWEB has none, nor has a rejected action that pays no address.
    pub row: Option<MempoolTransaction>,
    /// The source, and the public key that it shows, in hex.
    pub key: Option<(String, String)>,
}

/// One committed change of the actions in `mempool_transactions`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MempoolNews {
    pub added: Vec<MempoolAction>,
    /// The hashes of those that were mined or dropped.
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MempoolAction {
    pub tx_hash: String,
    pub source: Option<String>,
    pub data: String,
}

impl ScannedBlock {
    /// Scans transactions as if they were the block at `height`.
    pub fn of_mempool(
        params: &'static ChainParams,
        height: u64,
        transactions: Vec<Transaction>,
    ) -> Self {
        let block = Block {
            hash: BlockHash::all_zeros(),
            parent: BlockHash::all_zeros(),
            time: 0,
            size_bytes: 0,
            auxpow_bytes: 0,
            transactions,
        };
        Self::new(params, height, block)
    }

    /// Leaves out the transactions that still want an earlier one.
    pub fn into_unconfirmed(mut self) -> Vec<Unconfirmed> {
        let unresolved = self.unresolved();
        let transactions = std::mem::take(&mut self.block.transactions);
        let resolved = (transactions.iter().enumerate()).filter(|(at, _)| !unresolved.contains(at));
        resolved.map(|(at, tx)| self.unconfirmed(at, tx)).collect()
    }

    fn unconfirmed(&mut self, position: usize, tx: &Transaction) -> Unconfirmed {
        let mut row = MempoolTransaction {
            tx_hash: tx.txid().to_string(),
            ..MempoolTransaction::default()
        };
        let mut has_row = tx.first_spent().is_some();
        if let Some(candidate) = self.candidates.remove(&position) {
            match candidate.action {
                Some(Action::Accepted { data, raw_data }) => {
                    (row.data, row.raw_data) = (data, raw_data);
                }
                _ => has_row &= pays_an_address(self.params, tx, &candidate),
            }
            row.source = candidate.source;
        }
        let in_hex = |key| hex_simd::encode_to_string(key, hex_simd::AsciiCase::Lower);
        let shown = |source: &String| Some((source.clone(), in_hex(public_key(tx)?)));
        Unconfirmed {
            txid: tx.txid(),
            key: row.source.as_ref().and_then(shown),
            row: has_row.then_some(row),
        }
    }
}

impl Unconfirmed {
    pub fn action(&self) -> Option<MempoolAction> {
        let row = self.row.as_ref().filter(|row| !row.data.is_empty())?;
        Some(MempoolAction {
            tx_hash: row.tx_hash.clone(),
            source: row.source.clone(),
            data: row.data.clone(),
        })
    }
}
