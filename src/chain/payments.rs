//! Picks out of a coin block the transactions that may be legs of a vault bridge.

use bitcoin::Txid;
use foldhash::{HashMap, HashSet};

use super::block::{Block, Output, Transaction};
use super::{BlockRef, ChainParams, CoinNode, NodeError, address};
use crate::bridge::engines::memo::{self, Memo};
use crate::bridge::transaction::{self as recorded, Body, Coin};

const TRANSACTIONS_PER_CALL: usize = 100;

/// Those that pay one of the vaults or carry a vault's memo, each with the output that its first
/// input spends. A coinbase has no sender, and is none.
pub async fn vault_payments(
    node: &CoinNode,
    vaults: &[String],
    at: BlockRef,
    block: &Block,
) -> Result<Vec<recorded::Transaction>, NodeError> {
    let params = node.params();
    let scripts = vaults
        .iter()
        .filter_map(|it| address::to_exact_script(params, it));
    let scripts = HashSet::from_iter(scripts);
    let is_wanted = |transaction: &&Transaction| {
        let paid = || transaction.outputs().map(|output| output.script);
        paid().any(|script| scripts.contains(script))
            || Memo::parse(&memo::in_scripts(paid())).is_a_vaults()
    };
    let wanted = Vec::from_iter(block.transactions[1..].iter().filter(is_wanted));
    let parents = Vec::from_iter(wanted.iter().filter_map(|it| Some(it.first_spent()?.txid)));
    let (mut earlier, mut fetched) = (HashMap::<Txid, _>::default(), 0);
    while fetched < parents.len() {
        let next = parents[fetched..]
            .iter()
            .copied()
            .take(TRANSACTIONS_PER_CALL);
        let found = node.transactions(next.collect()).await?;
        fetched += found.len();
        earlier.extend(found.into_iter().map(|it| (it.txid(), it)));
    }
    let record = |transaction: &Transaction| {
        let spent = transaction.first_spent();
        let spent = spent.and_then(|it| earlier.get(&it.txid)?.outputs().nth(it.vout as usize));
        recorded::Transaction {
            chain: params.chain.coin.name().into(),
            network: params.chain.network.name().into(),
            height: at.height,
            block_hash: Some(at.hash.to_string()),
            time: block.time,
            hash: transaction.txid().to_string(),
            body: Body::Coin(body(params, transaction, spent)),
        }
    };
    Ok(wanted.into_iter().map(record).collect())
}

fn body(params: &ChainParams, transaction: &Transaction, spent: Option<Output>) -> Coin {
    let input = spent.map(|spent| recorded::Input {
        address: address::from_script(params, spent.script),
        value: Some(spent.value),
    });
    let outputs = transaction.outputs().map(|output| recorded::Output {
        address: address::from_script(params, output.script),
        value: output.value,
        script: output.script.to_vec().into(),
    });
    Coin {
        inputs: Vec::from_iter(input),
        outputs: outputs.collect(),
        raw: Some(alloy_primitives::hex::encode(transaction.raw())),
    }
}
