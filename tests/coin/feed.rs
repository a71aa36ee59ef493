use std::ops::RangeInclusive;
use std::time::Duration;

use futures_util::FutureExt;
use xchaind::chain::dev::{Carrier, DevChain, DevTransaction, Fault};
use xchaind::chain::{BlockFeed, CoinNode, Fed};
use xchaind::decoder::Decoder;
use xchaind::storage::changes::BlockDelta;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::decoder::{Transaction, TransactionOutput};

use crate::{assert_halts, assert_waits, params, start};

const OPEN_DISPENSER: &str = "DISPENSER|0|BTC|A|1||10|BTC||0.1";

async fn drain(feed: &mut BlockFeed, decoder: &mut Decoder) -> Vec<BlockDelta> {
    let mut deltas: Vec<BlockDelta> = Vec::new();
    loop {
        match feed
            .next(decoder, deltas.last().map(|last| last.block.hash))
            .await
            .unwrap()
        {
            Fed::Block(delta) => deltas.push(delta),
            Fed::End => return deltas,
            Fed::Diverged => panic!("diverged after {} blocks", deltas.len()),
        }
    }
}

async fn sync(node: &CoinNode, heights: RangeInclusive<u64>) -> Vec<BlockDelta> {
    drain(
        &mut BlockFeed::start(node.clone(), heights),
        &mut Decoder::new(params()),
    )
    .await
}

fn rows<R: TableRow>(deltas: &[BlockDelta]) -> Vec<R> {
    deltas
        .iter()
        .flat_map(|delta| delta.changes.inserted())
        .map(Result::unwrap)
        .collect()
}

fn actions(deltas: &[BlockDelta]) -> Vec<(String, String)> {
    rows(deltas)
        .into_iter()
        .map(|row: Transaction| (row.source_id, row.data))
        .collect()
}

fn buy_from(seller: u32) -> DevTransaction {
    DevTransaction::action(99, "").paying(DevChain::address(seller), 10_000_000)
}

#[tokio::test]
async fn every_carrier_gives_back_its_action_and_its_sender() {
    let (chain, node) = start().await;
    let mut sent = Vec::new();
    // The last three sizes leave a chunk of one byte, which ends in what could be an opcode.
    for (account, size) in (0..).zip([8, 75, 76, 300, 8189, 60, 474, 518]) {
        let text = format!("BROADCAST|{}", "\x05".repeat(size))[..size.max(10)].to_owned();
        let plain = DevTransaction::action(account, text);
        sent.extend(Carrier::ALL.map(|carrier| DevTransaction {
            carrier,
            ..plain.clone()
        }));
    }
    sent.push(DevTransaction::action(
        1,
        format!("FILE|{}", "x".repeat(300_000)),
    ));
    chain.mine(&sent);
    let expected: Vec<_> = sent
        .into_iter()
        .map(|tx| (DevChain::address(tx.account), tx.action))
        .collect();
    assert!(actions(&sync(&node, 0..=1).await) == expected);
}

#[tokio::test]
async fn a_long_run_of_small_blocks_comes_in_order_and_ends_with_the_chain() {
    let (chain, node) = start().await;
    let mined: Vec<_> = (0..600).map(|_| chain.mine(&[])).collect();
    let fed = |deltas: Vec<BlockDelta>| deltas.into_iter().map(|delta| delta.block);
    assert!(fed(sync(&node, 1..=u64::MAX).await).eq(mined.iter().copied()));
    assert!(fed(sync(&node, 5..=300).await).eq(mined[4..300].iter().copied()));
    assert!(sync(&node, 601..=700).await.is_empty());
}

#[tokio::test]
async fn full_blocks_after_empty_ones_overflow_no_reply() {
    let (chain, node) = start().await;
    let file = DevTransaction::action(0, format!("FILE|{}", "x".repeat(380_000)));
    for height in 1..=18 {
        chain.mine(&vec![file.clone(); if height > 16 { 10 } else { 0 }]);
    }
    assert_eq!(actions(&sync(&node, 0..=18).await).len(), 20);
}

#[tokio::test]
async fn a_payment_to_a_dispenser_is_stored_with_its_source() {
    let (chain, node) = start().await;
    chain.mine(&[
        buy_from(1),
        DevTransaction::action(1, OPEN_DISPENSER),
        buy_from(1),
    ]);
    chain.mine(&[buy_from(2), buy_from(1)]);
    let deltas = sync(&node, 0..=2).await;

    let purchase = (DevChain::address(99), String::new());
    let opening = (DevChain::address(1), OPEN_DISPENSER.to_owned());
    assert_eq!(actions(&deltas), [opening, purchase.clone(), purchase]);
    let paid = rows(&deltas)
        .into_iter()
        .map(|row: TransactionOutput| (row.tx_index, row.amount));
    assert!(paid.eq([1, 2].map(|tx_index| (tx_index, "0.10000000".to_owned()))));
}

#[tokio::test]
async fn a_block_of_another_branch_is_not_decoded() {
    let (chain, node) = start().await;
    let orphan = chain.mine(&[]);
    chain.reorg(1, &[vec![], vec![DevTransaction::action(1, "MINT|0|A|1")]]);
    let (mut feed, mut decoder) = (
        BlockFeed::start(node.clone(), 2..=2),
        Decoder::new(params()),
    );
    assert!(matches!(
        feed.next(&mut decoder, Some(orphan.hash)).await,
        Ok(Fed::Diverged)
    ));
    assert_eq!(
        drain(&mut feed, &mut decoder).await,
        sync(&node, 2..=2).await
    );
}

#[tokio::test]
async fn a_failure_is_never_read_as_not_ours() {
    let (chain, node) = start().await;
    chain.mine(&[DevTransaction::action(1, OPEN_DISPENSER)]);
    chain.mine(&[buy_from(1)]);
    let undisturbed = sync(&node, 1..=2).await;
    for (fault, words) in [
        (Fault::FailTransactionLookups, "No such"),
        (Fault::Garbled, "garbled"),
        (Fault::Down, "no answer"),
    ] {
        let (mut decoder, mut deltas) = (Decoder::new(params()), Vec::new());
        for height in 1..=2 {
            chain.misbehave(Some(fault));
            let mut feed = BlockFeed::start(node.clone(), height..=height);
            assert_waits(feed.next(&mut decoder, None).await, words);
            chain.misbehave(None);
            deltas.extend(drain(&mut feed, &mut decoder).await);
        }
        assert_eq!(deltas, undisturbed);
    }
}

#[tokio::test]
async fn a_block_that_cannot_be_parsed_halts_with_its_height_and_hash() {
    let (chain, node) = start().await;
    let block = chain.mine(&[]);
    chain.misbehave(Some(Fault::CorruptBlocks));
    let outcome = BlockFeed::start(node, 1..=1)
        .next(&mut Decoder::new(params()), None)
        .await;
    assert_halts(outcome, &format!("block 1 ({})", block.hash));
}

#[tokio::test]
async fn a_caller_that_never_waits_still_gets_every_block() {
    let (chain, node) = start().await;
    for account in 0..10 {
        chain.mine(&[
            DevTransaction::action(account, OPEN_DISPENSER),
            buy_from(account / 2),
        ]);
    }
    let undisturbed = sync(&node, 0..=10).await;

    chain.misbehave(Some(Fault::Hang));
    let (mut feed, mut decoder) = (BlockFeed::start(node, 0..=10), Decoder::new(params()));
    let hung = tokio::time::timeout(Duration::from_millis(30), feed.next(&mut decoder, None));
    assert!(hung.await.is_err());
    chain.misbehave(None);

    let mut deltas = Vec::new();
    while deltas.len() < undisturbed.len() {
        match feed.next(&mut decoder, None).now_or_never() {
            Some(Ok(Fed::Block(delta))) => deltas.push(delta),
            Some(other) => panic!("{other:?}"),
            None => tokio::task::yield_now().await,
        }
    }
    assert_eq!(deltas, undisturbed);
}
