//! The commitment, the escrow journal and the log through a real store.

use xchaind::chain::dev::DevChain;
use xchaind::chain::{ChainParams, address};
use xchaind::decoder::DecodedBlock;
use xchaind::ledger::Ledger;
use xchaind::ledger::hub::NoHub;
use xchaind::ledger::traffic::Traffic;
use xchaind::probe::Probe;
use xchaind::storage::{Database, Writer};

use crate::support::dump::{assert_same, snapshot};
use crate::support::process::Process;
use crate::support::site::Backend;
use crate::{on_each_engine, setting};

on_each_engine!(a_reorg_across_the_first_escrow_leaves_leaves_no_trace);

/// It ends an epoch of the log too.
const FIRST_ESCROW_LEAVES: u64 = 11_200;

fn blocks() -> Vec<DecodedBlock> {
    let account = |number| {
        let script = [&[0x00, 0x14][..], &[number; 20]].concat();
        address::from_script(ChainParams::of(DevChain::CHAIN), &script).unwrap()
    };
    let mut traffic = Traffic::new(1, DevChain::CHAIN, (1..=6).map(account).collect());
    for height in FIRST_ESCROW_LEAVES - 20..FIRST_ESCROW_LEAVES + 20 {
        for _ in 0..12 {
            traffic.next(height, 1_700_000_000 + height * 600);
        }
    }
    traffic.blocks().to_vec()
}

async fn commit(writer: &mut Writer, ledger: &mut Ledger, blocks: &[DecodedBlock]) {
    let deltas = blocks
        .iter()
        .map(|block| ledger.apply(block, &mut NoHub).unwrap());
    writer.commit(deltas.collect()).await.unwrap();
}

async fn a_reorg_across_the_first_escrow_leaves_leaves_no_trace(backend: Backend) {
    let ((_chain, _, site), blocks) = (setting(backend).await, blocks());
    std::fs::create_dir(&site.config.data_dir).unwrap();
    let store = site.store(Database::Indexer);
    store.migrate().await.unwrap();
    let mut writer = store.writer(Probe::default()).await.unwrap();
    commit(&mut writer, &mut Ledger::new(DevChain::CHAIN), &blocks).await;
    let (_, undisturbed) = snapshot(&store).await;
    assert!(undisturbed["indexer.escrow_leaf_journal"].len() > 20);
    assert_eq!(undisturbed["indexer.merkle_epochs"].len(), 1);

    let mut restarted = Ledger::new(DevChain::CHAIN);
    writer.reader().load(&mut restarted).await.unwrap();
    let replaced = &blocks[15..];
    let unwound = writer.unwind(replaced[0].block).await.unwrap().unwrap();
    unwound.restored.apply(&mut restarted).unwrap();
    commit(&mut writer, &mut restarted, replaced).await;
    assert_same(&snapshot(&store).await.1, &undisturbed, "after the reorg");
    Process::at(&site, "verify").succeeds().await;
}
