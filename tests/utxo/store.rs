//! What no real chain can be made to show, written straight to the store.

use std::sync::Arc;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::dev::DevChain;
use xchaind::chain::{BlockRef, ChainParams};
use xchaind::limits::utxo::ADDRESS_OUTPUTS;
use xchaind::storage::StoreError;
use xchaind::storage::utxo::UtxoSet;
use xchaind::utxo::{Address, Batch, OutputId, Page, QueryError, Totals, Unspent};

fn address() -> Address {
    Address::parse(ChainParams::of(DevChain::CHAIN), &DevChain::address(0)).unwrap()
}

/// The first eight bytes of all these txids are the same.
fn id(last_byte: u8, vout: u32) -> OutputId {
    let mut txid = [7; 32];
    txid[31] = last_byte;
    OutputId { txid, vout }
}

fn block(height: u64, created: &[OutputId], spent: &[OutputId]) -> Batch {
    let hash = |height: u64| BlockHash::hash(&height.to_le_bytes());
    let output = Unspent {
        script: address().id(),
        value: u64::MAX,
        height,
        is_coinbase: true,
    };
    Batch {
        parent: hash(height),
        blocks: vec![BlockRef {
            height,
            hash: hash(height + 1),
        }],
        created: created.iter().map(|id| (*id, output)).collect(),
        spent: spent.iter().map(|id| (*id, height)).collect(),
        paid: Vec::new(),
        undo: Vec::new(),
    }
}

fn empty_set() -> (tempfile::TempDir, Arc<UtxoSet>) {
    let folder = tempfile::tempdir().unwrap();
    let set = UtxoSet::new(DevChain::CHAIN, folder.path().join("set"));
    (folder, set)
}

#[tokio::test]
async fn txids_that_start_alike_stay_apart_and_no_page_loses_one() {
    let (_folder, set) = empty_set();
    let created = [id(1, 0), id(1, 1), id(2, 0), id(3, 0)];
    set.commit(block(0, &created, &[])).await.unwrap();
    set.commit(block(1, &[], &[id(2, 0)])).await.unwrap();
    let (mut after, mut seen) = (None, Vec::new());
    for _ in 0..2 {
        let page = set
            .holdings(&address().text, Some(Page { limit: 1, after }))
            .await
            .unwrap();
        seen.extend(page.outputs.iter().map(|output| output.id));
        after = page.next;
    }
    assert_eq!(seen, [id(1, 0), id(3, 0), id(1, 1)]);
    let info = set.info(&address().text).await.unwrap();
    assert_eq!(info.balances.confirmed, "553402322211.28654845");
}

#[tokio::test]
async fn a_repeated_coinbase_counts_once_and_stale_work_is_refused() {
    let (_folder, set) = empty_set();
    set.commit(block(0, &[id(1, 0)], &[])).await.unwrap();
    set.commit(block(1, &[id(1, 0)], &[id(9, 9)]))
        .await
        .unwrap();
    for height in [1, 3] {
        let outcome = set.commit(block(height, &[id(2, 0)], &[])).await;
        assert!(matches!(outcome, Err(StoreError::Stale(_))));
    }
    let (outputs, value) = (1, u64::MAX.into());
    assert_eq!(set.totals().await.unwrap().0, Totals { outputs, value });
    let held = set.holdings(&address().text, None).await.unwrap().outputs;
    assert_eq!(Vec::from_iter(held.iter().map(|it| it.height)), [Some(1)]);
}

#[tokio::test]
async fn an_address_with_too_many_outputs_must_be_paged() {
    let (_folder, set) = empty_set();
    let created = Vec::from_iter((0..=ADDRESS_OUTPUTS as u32).map(|vout| id(1, vout)));
    set.commit(block(0, &created, &[])).await.unwrap();
    assert_eq!(
        set.info(&address().text).await.unwrap_err(),
        QueryError::TooLarge
    );
    let page = Page {
        limit: 5,
        after: None,
    };
    let page = set.holdings(&address().text, Some(page)).await.unwrap();
    assert_eq!(page.next.unwrap().to_string(), "0707070707070707:4");
}
