//! Decoded transactions from a coin node's mempool.

use foldhash::HashSet;

use crate::chain::block::Transaction;
use crate::chain::{CoinNode, NodeError};
use crate::decoder::{ScannedBlock, Unconfirmed};
use crate::limits::utxo::MEMPOOL_STEP_TRANSACTIONS;
use crate::task::blocking;

/// Decodes transactions as the block at `height` would hold them. One whose source cannot be found
/// is left out, since its parent has just been dropped; should it stay, the next pass tries again.
pub async fn decode_mempool(
    node: &CoinNode,
    height: u64,
    transactions: Vec<Transaction>,
) -> Result<Vec<Unconfirmed>, NodeError> {
    let params = node.params();
    let mut scanned =
        blocking(move || ScannedBlock::of_mempool(params, height, transactions)).await;
    let mut absent = HashSet::default();
    loop {
        let wanted = scanned.wanted().filter(|txid| !absent.contains(txid));
        let wanted = Vec::from_iter(wanted.take(MEMPOOL_STEP_TRANSACTIONS));
        if wanted.is_empty() {
            return Ok(scanned.into_unconfirmed());
        }
        for (found, txid) in node.find(wanted.clone()).await?.into_iter().zip(wanted) {
            match found {
                Some(earlier) => scanned.supply(&earlier),
                None => absent.extend([txid]),
            }
        }
    }
}
