//! Following a chain: forward, back, and several at once.

use xchaind::actors::health::State;
use xchaind::chain::dev::{DevChain, Fault};
use xchaind::chain::{ChainId, Coin, Network};
use xchaind::probe::Probe;
use xchaind::storage::Database;
use xchaind::storage::registry::Value;

use crate::support::dump::snapshot;
use crate::support::process::Process;
use crate::support::site::{Backend, Site, chain_section, dev_section};
use crate::support::{health, reaches, within};
use crate::{UNIMPLEMENTED, action, assert_as_fresh, on_each_engine, setting};

on_each_engine!(
    actions_on_the_chain_become_balances,
    a_reorg_of_any_depth_is_one_unwinding_of_each_store,
    stores_that_are_out_of_step_each_find_their_way,
    a_log_row_that_another_program_left_above_the_tip_is_replaced,
);

async fn balances(site: &Site) -> Vec<Vec<Value>> {
    let sql = "SELECT a.address, b.amount FROM balances b \
               JOIN index_addresses a ON a.id = b.address_id WHERE b.amount <> '0' ORDER BY a.id";
    let mut connection = site.store(Database::Indexer).connect().await.unwrap();
    connection.fetch(sql, []).await.unwrap()
}

async fn actions_on_the_chain_become_balances(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let site = Site::following(backend, &chain);
    let node = site.start().await;
    let send = |amount, to| {
        action(
            1,
            &format!("SEND|0|XCHAIN|{amount}|{}", DevChain::address(to)),
        )
    };
    let holding =
        |account, amount: &str| [DevChain::address(account), amount.into()].map(Value::Text);

    chain.mine(&[
        action(0, "ISSUE|0|XCHAIN|21000000|1000|8"),
        action(1, "MINT|0|XCHAIN|100"),
    ]);
    reaches(&node, chain.mine(&[send("12.5", 2), send("88", 2)])).await;
    assert_eq!(
        balances(&site).await,
        [holding(1, "87.5"), holding(2, "12.5")]
    );

    reaches(&node, chain.reorg(1, &[vec![send("88", 3)]])).await;
    assert_eq!(balances(&site).await, [holding(1, "12"), holding(3, "88")]);
}

async fn a_reorg_of_any_depth_is_one_unwinding_of_each_store(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    let node = site.start().await;
    reaches(&node, miner.mine(300, 1)).await;
    // The winning branch is longer, as long, shorter, and then starts at the genesis block.
    for (depth, blocks) in [(1, 2), (3, 3), (150, 2), (161, 5)] {
        reaches(&node, miner.reorg(depth, blocks, 3)).await;
        assert_as_fresh(&site, &chain, &format!("depth {depth}")).await;
    }
    let (_, chain) = node.health().chains().remove(0);
    for store in [chain.decoder, chain.ledger] {
        assert_eq!((store.reorgs, store.blocks_unwound), (4, 1 + 3 + 150 + 161));
    }
}

async fn stores_that_are_out_of_step_each_find_their_way(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    site.sync().await;
    for database in Database::ALL {
        let mut writer = site.store(database).writer(Probe::default()).await.unwrap();
        writer.unwind_from(4).await.unwrap().unwrap();
        miner.reorg(2, 3, 4);
        site.sync().await;
        assert_as_fresh(&site, &chain, database.name()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn an_unimplemented_action_halts_the_ledger_until_a_reorg_removes_it() {
    let (chain, mut miner, site) = setting(Backend::Sqlite).await;
    let before = chain.tip();
    chain.mine(&[action(1, UNIMPLEMENTED)]);
    let node = site.start().await;
    let halted = within("the halt", node.health().at_tip())
        .await
        .unwrap_err();
    assert!(halted.reason.contains("EXECUTE"), "{halted}");

    let decoded = miner.mine(1, 2);
    let stuck = health(&node, "the decoder", |chain| {
        (chain.decoder.tip == Some(decoded)).then(|| chain.clone())
    })
    .await;
    assert_eq!(stuck.ledger.tip, Some(before));
    assert!(stuck.actors.values().all(|actor| actor.restarts == 0));

    let tip = miner.reorg(2, 3, 2);
    health(&node, "the halt to lift", |chain| {
        chain.halt().is_none().then_some(())
    })
    .await;
    reaches(&node, tip).await;
    assert_as_fresh(&site, &chain, "after the halt").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_store_that_cannot_be_unwound_halts_untouched_and_names_the_way_out() {
    for database in Database::ALL {
        let (_chain, mut miner, site) = setting(Backend::Sqlite).await;
        site.sync().await;
        let store = site.store(database);
        store
            .connect()
            .await
            .unwrap()
            .script("DELETE FROM node_undo WHERE block_index = 7")
            .await
            .unwrap();
        let before = snapshot(&store).await;
        miner.reorg(3, 4, 1);
        Process::at(&site, "run --exit-at-tip")
            .fails_with("block 7 has no undo data. Rebuild")
            .await;
        assert_eq!(snapshot(&store).await, before);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chain_that_halts_or_waits_stops_no_other() {
    let (chain, mut miner, _) = setting(Backend::Sqlite).await;
    let silent = DevChain::start().await.unwrap();
    silent.misbehave(Some(Fault::Down));
    let sections = [
        dev_section(&chain),
        chain_section(
            ChainId::new(Coin::Ltc, Network::Regtest),
            chain.url().as_str(),
        ),
        chain_section(
            ChainId::new(Coin::Doge, Network::Regtest),
            silent.url().as_str(),
        ),
    ];
    let site = Site::new(Backend::Sqlite, &sections.concat());
    let node = site.start().await;
    let troubled = node.health().until(|chains| {
        let waits = chains[2]
            .1
            .actors
            .values()
            .any(|actor| matches!(actor.state, State::Waiting(_)));
        (chains[1].1.halt().is_some() && waits).then_some(())
    });
    within("the trouble", troubled).await;
    reaches(&node, miner.mine(2, 3)).await;
    assert_as_fresh(&site, &chain, "the healthy chain").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_chain_without_a_ledger_is_only_decoded() {
    let (chain, _, _) = setting(Backend::Sqlite).await;
    let tip = chain.mine(&[action(1, UNIMPLEMENTED)]);
    let site = Site::new(Backend::Sqlite, &(dev_section(&chain) + "ledger = false"));
    reaches(&*site.start().await, tip).await;
    assert!(!site.store(Database::Indexer).exists().await.unwrap());
}

async fn a_log_row_that_another_program_left_above_the_tip_is_replaced(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    site.sync().await;
    let mut db = site.store(Database::Indexer).connect().await.unwrap();
    let stray = "INSERT INTO sync_meta (block_index, ledger_hash) VALUES (9, 'orphaned')";
    db.script(stray).await.unwrap();
    miner.mine(2, 3);
    site.sync().await;
    assert_as_fresh(&site, &chain, "after the stray row").await;
}
