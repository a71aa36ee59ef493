//! Stakes, rewards and settlements through real stores. The follower works out the state hash and
//! the stakes root from the tables, with code of its own.

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::dev::{DevChain, DevTransaction};
use xchaind::chain::{BlockRef, Coin};
use xchaind::decoder::{DecodedBlock, DecodedTransaction};
use xchaind::ledger::Ledger;
use xchaind::ledger::hub::{
    Anchor, Answer, Attestation, Due, HubData, HubUnavailable, Leg, Question,
};
use xchaind::ledger::traffic::Federation;
use xchaind::probe::Probe;
use xchaind::protocol::signing::Signer;
use xchaind::storage::{Database, Store};

use crate::fake::Fake;
use crate::on_each_engine;
use crate::stage::{Running, contents, follower};
use crate::support::dump::{assert_same, snapshot};
use crate::support::process::Process;
use crate::support::reaches;
use crate::support::site::{Backend, Site, chain_section};

on_each_engine!(
    stakes_and_rewards_are_copied_live_and_through_reorgs,
    what_the_hub_brings_is_undone_and_caught_up_on
);

type Block = Vec<(u32, String)>;

/// Blocks 1 to 12. The last changes a stake and the rewards in place.
fn history() -> Vec<Block> {
    let (federation, spare) = (Federation::default(), Signer::from_seed([9; 32]).pubkey());
    let keys = federation.keys();
    let mut blocks = vec![Block::new(); 12];
    blocks[0].push((0, "ISSUE|0|XCHAIN|||8".into()));
    for (account, key) in (0..).zip(&keys) {
        blocks[0].push((
            account,
            format!("BATCH|0|MINT|0|XCHAIN|9000;STAKE|1|6000|{key};DELEGATE|0|{spare}"),
        ));
    }
    let pool = &xchaind::ledger::rules::Rules::of(DevChain::CHAIN).reward_address;
    let payee = DevChain::address(5);
    blocks[1] = vec![
        (0, format!("SEND|0|XCHAIN|100|{pool}")),
        (1, format!("ORDER|0|BTC|XCHAIN|10||LTC|FAR|10||{payee}")),
        (2, format!("STAKE|1|x|É😀{} z", "a".repeat(61))),
        (2, format!("PRICE|0|1|2|3|1|{}|1", "😀".repeat(300))),
        (2, "PRICE|1|😀|😀|😀|😀|😀|😀".into()),
        (2, "UNSTAKE".into()),
    ];
    blocks[6] = vec![
        (0, format!("DELEGATE|0|{spare}")),
        (4, federation.round(1, 1, 1)),
    ];
    blocks[8] = vec![
        (1, "COLLECT|0|1".into()),
        (1, format!("DELEGATE|2|{}", keys[1])),
    ];
    blocks[11] = vec![
        (4, federation.round(1, 1, 1)),
        (2, format!("UNSTAKE|0|{}|500", keys[2])),
    ];
    blocks
}

fn full_snapshots(proxy: &Fake) -> usize {
    let path = "/snapshot/indexer/bitcoin/regtest";
    proxy.requests(path) - proxy.requests(&format!("{path}/"))
}

async fn count(store: &Store, rows: &str) -> u64 {
    let mut db = store.connect().await.unwrap();
    let sql = format!("SELECT COUNT(*) FROM {rows}");
    db.scalar(&sql, []).await.unwrap().unwrap()
}

async fn stakes_and_rewards_are_copied_live_and_through_reorgs(backend: Backend) {
    let chain = DevChain::start().await.unwrap();
    let site = Site::following(backend, &chain);
    let origin = Running::at(&site).await;
    reaches(&origin.node, chain.tip()).await;
    let copy = follower(backend, &[origin.url()]);
    let running = Running::at(&copy).await;
    let replace = async |running: &Running, depth, blocks: &[Block]| {
        let sent = |(account, data): &(u32, String)| DevTransaction::action(*account, data);
        let blocks = Vec::from_iter(blocks.iter().map(|block| block.iter().map(sent).collect()));
        reaches(&origin.node, chain.reorg(depth, &blocks)).await;
        running.copies(&site).await;
    };
    let (history, ledger) = (history(), copy.store(Database::Indexer));
    for block in history.chunks(1) {
        replace(&running, 0, block).await;
    }
    assert_eq!(
        count(&ledger, "validator_rewards WHERE block_index = 12").await,
        3
    );
    replace(&running, 1, &vec![Block::new(); 2]).await;
    assert_eq!(
        count(&ledger, "validator_rewards WHERE block_index = 7").await,
        3
    );
    assert_eq!(
        count(&ledger, "stakes WHERE deactivation_block > 0").await,
        0
    );

    let revoke = (0, history[6][0].1.replace("|0|", "|2|"));
    replace(&running, 1, &[history[11].clone(), vec![revoke]]).await;
    running.stop().await;
    reaches(&origin.node, chain.reorg(0, &vec![Vec::new(); 998])).await;
    let running = Running::at(&copy).await;
    running.copies(&site).await;
    let returned = "credits WHERE amount = '500'";
    for (depth, blocks) in [(0, 1), (1, 2)] {
        replace(&running, depth, &vec![Block::new(); blocks]).await;
        assert_eq!(count(&ledger, returned).await, 1);
    }
    assert_eq!(
        count(&ledger, "delegations WHERE deactivation_block = 20").await,
        1
    );
    Process::at(&site, "verify").succeeds().await;
    Process::at(&copy, "verify").succeeds().await;
}

/// Matches that settle and others that never will, and an anchor that a lower key then takes over.
struct Hub;

impl HubData for Hub {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        let Question::Due { height, time } = *question else {
            return Ok(Answer::IsMined(true));
        };
        let (federation, mut due) = (Federation::default(), Due::default());
        let leg = |coin: Coin| Leg {
            chain: coin.to_string(),
            action_index: 15,
            kind: "order".into(),
            tick: Some("XCHAIN".into()),
            amount: "4".into(),
            payout_addr: DevChain::address(6),
            ..Leg::default()
        };
        if [10, 152].contains(&height) {
            let own = Leg {
                filled_before: height.to_string(),
                ..leg(Coin::Btc)
            };
            let matched = |other| federation.matched([own.clone(), leg(other)], 7, time);
            due.matches = [Coin::Ltc, Coin::Doge].map(matched).into();
        }
        if [151, 153].contains(&height) {
            let keys = federation.keys().into_iter();
            let anchor = Anchor {
                reward_type: "anchor_BTC".into(),
                round_reference: 1,
                snapshot_block: height - 144,
                publisher: if height == 151 {
                    keys.max()
                } else {
                    keys.min()
                }
                .unwrap(),
                doge_anchor_txid: Some("ab".repeat(32)),
            };
            let signatures = federation.sign(&anchor.signed_text(DevChain::CHAIN.network).unwrap());
            let publisher_attestations = serde_json::to_string(&signatures).unwrap();
            due.attestations.push(Attestation {
                anchor,
                publisher_attestations,
            });
        }
        Ok(Answer::Due(due))
    }
}

/// Brings a store to `last` as a validator would that has just started, first undoing from `fork`.
async fn validate(store: &Store, fork: u64, last: u64) {
    let mut writer = store.writer(Probe::default()).await.unwrap();
    let mut ledger = Ledger::new(DevChain::CHAIN);
    writer.reader().load(&mut ledger).await.unwrap();
    if let Some(unwound) = writer.unwind_from(fork).await.unwrap() {
        unwound.restored.apply(&mut ledger).unwrap();
    }
    let (history, hash) = (history(), |height: u64| {
        BlockHash::hash(&height.to_le_bytes())
    });
    let apply = |height: u64| {
        let sent = history.get(height as usize - 1).into_iter().flatten();
        let transaction =
            |(position, (account, data)): (usize, &(u32, String))| DecodedTransaction {
                hash: format!("{height:032x}{position:032x}"),
                source: DevChain::address(*account),
                data: data.clone(),
                ..DecodedTransaction::default()
            };
        let block = DecodedBlock {
            block: BlockRef {
                height,
                hash: hash(height),
            },
            parent: hash(height - 1),
            time: 1_700_000_000 + height,
            transactions: sent.enumerate().map(transaction).collect(),
        };
        ledger.apply(&block, &mut Hub).unwrap()
    };
    writer
        .commit((fork..=last).map(apply).collect())
        .await
        .unwrap();
}

async fn what_the_hub_brings_is_undone_and_caught_up_on(backend: Backend) {
    let mut site = Site::new(
        backend,
        &chain_section(DevChain::CHAIN, "http://unused.invalid"),
    );
    site.config.chains[0].coin_node = None;
    std::fs::create_dir(&site.config.data_dir).unwrap();
    let store = site.store(Database::Indexer);
    store.migrate().await.unwrap();
    let mut copy = follower(backend, &["http://unused.invalid".into()]);
    for (first, last) in [(1, 8), (9, 151), (152, 155)] {
        validate(&store, first, last).await;
        let origin = Running::at(&site).await;
        let proxy = Fake::proxy(origin.url(), |_, _| {}).await;
        let file = std::fs::read_to_string(copy.file()).unwrap();
        let head = file.split("follow =").next().unwrap();
        copy.reconfigure(&format!("{head}follow = [{:?}]\n", proxy.url));
        let running = Running::at(&copy).await;
        running.reaches_height(last).await;
        assert_same(
            &contents(&copy.store(Database::Indexer)).await,
            &contents(&store).await,
            "the copy",
        );
        assert_eq!(full_snapshots(&proxy), usize::from(first == 1));
        running.stop().await;
        drop(proxy);
        origin.stop().await;
    }
    for (rows, expected) in [
        ("cross_chain_settlements", 2),
        ("node_pending_matches", 2),
        ("anchor_reward_reconcile_log", 1),
        ("validator_rewards WHERE derive_block_index > 0", 1),
    ] {
        assert_eq!(count(&store, rows).await, expected, "{rows}");
    }
    let (_, undisturbed) = snapshot(&store).await;
    for fork in [153, 10, 2] {
        validate(&store, fork, 155).await;
        assert_same(&snapshot(&store).await.1, &undisturbed, "after the reorg");
    }
    Process::at(&site, "verify").succeeds().await;
}
