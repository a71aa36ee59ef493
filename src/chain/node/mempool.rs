//! The calls that read a coin node's mempool.

use bitcoin::Txid;

use super::{CallError, CoinNode, NodeError, Rpc};
use crate::chain::block::Transaction;

impl CoinNode {
    pub async fn mempool(&self) -> Result<Vec<Txid>, NodeError> {
        self.call(Rpc::mempool).await
    }

    pub async fn mempool_size(&self) -> Result<u64, NodeError> {
        self.call(Rpc::mempool_size).await
    }

    /// An answer for the first of these transactions, as many as fit in one reply and at least one.
    /// It is `None` for one that has gone, or that cannot be read: neither may hold up the others.
    pub async fn find(&self, txids: Vec<Txid>) -> Result<Vec<Option<Transaction>>, NodeError> {
        let coin = self.params().chain.coin;
        let found = move |(raw, txid): (Result<Vec<u8>, CallError>, &Txid)| match raw {
            Ok(raw) => {
                let transaction = Transaction::parse(coin, raw.into()).ok();
                Ok(transaction.filter(|found| found.txid() == *txid))
            }
            Err(error) if error.is_unknown_transaction() => Ok(None),
            Err(error) => Err(error),
        };
        self.call(move |rpc| {
            let answers = rpc.transactions(&txids)?.into_iter();
            answers.zip(&txids).map(found).collect()
        })
        .await
    }
}
