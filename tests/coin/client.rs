use std::fs;

use bitcoin::consensus::deserialize;
use xchaind::chain::dev::{DevChain, DevTransaction, Fault};
use xchaind::chain::{CoinNode, Credentials};

use crate::{assert_halts, assert_waits, params, start};

#[tokio::test]
async fn reads_the_tip_hashes_and_blocks() {
    let (chain, node) = start().await;
    node.check().await.unwrap();
    assert_eq!(node.tip().await.unwrap().best.hash, params().genesis);

    let first = chain.mine_at(1_800_000_000, &[DevTransaction::action(1, "MINT|0|A|1")]);
    let tip = node.tip().await.unwrap();
    assert_eq!((tip.best, tip.headers, tip.time), (first, 1, 1_800_000_000));

    let hashes = node.block_hashes(0..=1500).await.unwrap();
    assert_eq!(
        hashes[..3],
        [Some(params().genesis), Some(first.hash), None]
    );
    assert_eq!(hashes.len(), 1501);

    let block: bitcoin::Block = deserialize(&node.raw_block(first.hash).await.unwrap()).unwrap();
    assert!(block.check_merkle_root());
    assert_eq!(
        block.header.validate_pow(block.header.target()),
        Ok(first.hash)
    );
}

#[tokio::test]
async fn a_node_that_is_behind_shows_it() {
    let (chain, node) = start().await;
    let blocks = [chain.mine(&[]), chain.mine(&[]), chain.mine(&[])];
    chain.misbehave(Some(Fault::Behind(2)));
    let tip = node.tip().await.unwrap();
    assert_eq!((tip.best, tip.headers), (blocks[0], 3));
    assert_eq!(node.block_hashes(2..=2).await.unwrap(), [None]);
}

#[tokio::test]
async fn waits_for_what_will_mend() {
    let (chain, node) = start().await;
    for (fault, words) in [
        (Fault::Down, "check that it is running"),
        (Fault::Busy, "work queue"),
        (Fault::WarmingUp, "warming up"),
        (Fault::TxindexBuilding, "still being built"),
    ] {
        chain.misbehave(Some(fault));
        assert_waits(node.check().await, words);
        chain.misbehave(None);
        node.check().await.unwrap();
    }
    drop(chain);
    assert_waits(node.tip().await, "check that it is running");
}

#[tokio::test]
async fn halts_on_what_will_not() {
    let (chain, node) = start().await;
    for (fault, words) in [
        (Fault::Pruned, "prune=0"),
        (Fault::NoTxindex, "txindex=1"),
        (Fault::WrongGenesis, "BTC/mainnet (genesis 000000000019d668"),
        (Fault::WrongGenesis, "BTC/regtest (genesis 0f9188f13cb7b2c7"),
    ] {
        chain.misbehave(Some(fault));
        assert_halts(node.check().await, words);
    }
}

#[tokio::test]
async fn follows_a_cookie_and_tells_its_faults_apart() {
    let chain = DevChain::start().await.unwrap();
    let folder = tempfile::tempdir().unwrap();
    let cookie = folder.path().join(".cookie");
    let node = CoinNode::new(
        params(),
        &chain.url(),
        Credentials::CookieFile(cookie.clone()),
    );
    assert_waits(node.tip().await, "does not exist");

    fs::create_dir(&cookie).unwrap();
    assert_waits(node.tip().await, "cannot be read");
    fs::remove_dir(&cookie).unwrap();

    fs::write(&cookie, "__cookie__:stale").unwrap();
    for secret in ["first", "second"] {
        chain.require("__cookie__", secret);
        assert_waits(node.tip().await, "refused the cookie");
        fs::write(&cookie, format!("__cookie__:{secret}\n")).unwrap();
        node.tip().await.unwrap();
    }
}

#[tokio::test]
async fn no_secret_is_ever_shown() {
    let chain = DevChain::start().await.unwrap();
    let mut url = chain.url().join("/hunter2?key=hunter2").unwrap();
    url.set_username("user")
        .and(url.set_password(Some("hunter2")))
        .unwrap();
    let credentials = Credentials::Password {
        user: "user".into(),
        password: "hunter2".into(),
    };
    let node = CoinNode::new(params(), &url, credentials.clone());

    let refused = node.check().await;
    chain.misbehave(Some(Fault::Down));
    let shown = format!(
        "{credentials:?} {node:?} {refused:?} {:?}",
        node.check().await
    );
    assert!(!shown.contains("hunter2"), "{shown}");
    assert_waits(refused, "wrong user or password");
}
