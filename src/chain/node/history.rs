//! The call that places a transaction in the chain.

use bitcoin::Txid;

use super::{CoinNode, NodeError};

impl CoinNode {
    /// `None` for a transaction that is in no block.
    pub async fn height_of(&self, txid: Txid) -> Result<Option<u64>, NodeError> {
        self.call(move |rpc| match rpc.height_of(txid) {
            Err(error) if error.is_unknown_transaction() => Ok(None),
            other => other,
        })
        .await
    }
}
