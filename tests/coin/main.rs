//! The coin node client and the block feed, against the built-in chain and its faults.

mod client;
mod feed;
mod transport;

use xchaind::chain::dev::DevChain;
use xchaind::chain::{ChainParams, CoinNode, NodeError};

fn params() -> &'static ChainParams {
    ChainParams::of(DevChain::CHAIN)
}

async fn start() -> (DevChain, CoinNode) {
    let chain = DevChain::start().await.unwrap();
    let node = CoinNode::new(params(), &chain.url(), chain.credentials());
    (chain, node)
}

#[track_caller]
fn assert_waits<T: std::fmt::Debug>(outcome: Result<T, NodeError>, words: &str) {
    let waits = matches!(&outcome, Err(NodeError::Unavailable(why)) if why.contains(words));
    assert!(
        waits,
        "expected to wait because of {words:?}, got {outcome:?}"
    );
}

#[track_caller]
fn assert_halts<T: std::fmt::Debug>(outcome: Result<T, NodeError>, words: &str) {
    let halts = matches!(&outcome, Err(NodeError::Unusable(why)) if why.contains(words));
    assert!(
        halts,
        "expected to halt because of {words:?}, got {outcome:?}"
    );
}
