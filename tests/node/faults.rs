//! A coin node that misbehaves: wait for what will mend, halt on what will not, and write no wrong row.

use xchaind::actors::Node;
use xchaind::actors::health::{ChainHealth, Role, State};
use xchaind::chain::dev::{DevChain, Fault};
use xchaind::storage::Database;

use crate::support::dump::snapshot;
use crate::support::process::Process;
use crate::support::site::{Backend, RPC_PASSWORD, RPC_USER};
use crate::support::{health, reaches, within};
use crate::{assert_as_fresh, setting};

async fn waits(node: &Node, words: &str) -> ChainHealth {
    health(node, words, |chain| {
        let state = &chain.actors[&Role::BlockPoller].state;
        matches!(state, State::Waiting(why) if why.contains(words)).then(|| chain.clone())
    })
    .await
}

#[tokio::test(flavor = "multi_thread")]
async fn what_will_mend_is_waited_for() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    site.sync().await;
    for (fault, words) in [
        (Fault::Down, "no answer"),
        (Fault::Busy, "work queue"),
        (Fault::WarmingUp, "warming up"),
        (Fault::TxindexBuilding, "being built"),
        (Fault::FailTransactionLookups, "No such"),
        (Fault::Garbled, "garbled"),
    ] {
        let before = chain.tip();
        chain.misbehave(Some(fault));
        let tip = miner.mine(2, 3);
        let node = site.start().await;
        let waiting = waits(&node, words).await;
        assert_eq!(waiting.decoder.tip, Some(before), "{fault:?}");
        assert!(waiting.not_ready(DevChain::CHAIN.network).is_some());
        chain.misbehave(None);
        reaches(&node, tip).await;
        assert!(
            node.health().chains()[0]
                .1
                .actors
                .values()
                .all(|actor| actor.restarts == 0)
        );
        node.stop().await;
    }
    assert_as_fresh(&site, &chain, "after every fault").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn what_will_not_mend_halts_before_the_first_write() {
    for (fault, words) in [
        (Fault::Pruned, "prune=0"),
        (Fault::NoTxindex, "txindex=1"),
        (Fault::WrongGenesis, "it is on BTC/mainnet"),
        (Fault::CorruptBlocks, "block 0 (0f9188f1"),
    ] {
        let (chain, _, site) = setting(Backend::Sqlite).await;
        chain.misbehave(Some(fault));
        Process::at(&site, "run --exit-at-tip")
            .fails_with(words)
            .await;
        assert_eq!(snapshot(&site.store(Database::Decoder)).await.0, None);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn another_chain_at_the_same_address_unwinds_nothing() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let (node, tip) = (site.start().await, chain.tip());
    reaches(&node, tip).await;
    chain.misbehave(Some(Fault::Down));
    waits(&node, "no answer").await;
    miner.reorg(8, 9, 1);
    chain.misbehave(Some(Fault::WrongGenesis));
    let halted = within("the halt", node.health().at_tip())
        .await
        .unwrap_err();
    assert!(halted.reason.contains("BTC/mainnet"), "{halted}");
    assert_eq!(snapshot(&site.store(Database::Decoder)).await.0, Some(tip));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_coin_node_that_is_behind_is_no_reason_to_unwind_or_to_be_ready() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let node = site.start().await;
    reaches(&node, chain.tip()).await;
    chain.misbehave(Some(Fault::Behind(5)));
    waits(&node, "behind our block 8").await;

    let tip = miner.mine(5, 1);
    let not_ready = |chain: &ChainHealth| chain.not_ready(DevChain::CHAIN.network);
    let downloading = |chain: &ChainHealth| {
        not_ready(chain)?
            .contains("still downloading")
            .then(|| chain.lag())
    };
    assert_eq!(health(&node, "the lag", downloading).await, Some(5));
    chain.misbehave(None);
    reaches(&node, tip).await;
    assert_eq!(node.health().chains()[0].1.decoder.reorgs, 0);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_refused_password_is_named_and_never_shown() {
    let (chain, _, site) = setting(Backend::Sqlite).await;
    chain.require(RPC_USER, "another");
    let process = Process::at(&site, "run --exit-at-tip");
    assert!(
        process.logged("waiting").await["reason"]
            .to_string()
            .contains("rpc_password")
    );
    chain.require(RPC_USER, RPC_PASSWORD);
    let finished = process.finish().await;
    assert!(
        finished.status.success() && !finished.stderr.contains(RPC_PASSWORD),
        "{finished:?}"
    );
}
