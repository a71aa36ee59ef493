//! A validator that holds its hashes against other servers'.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use serde_json::Value;
use xchaind::actors::health::Role;
use xchaind::api::Servers;
use xchaind::chain::{BlockRef, ChainId};
use xchaind::probe::Probe;
use xchaind::storage::Database;
use xchaind::storage::changes::{BlockDelta, Changes};
use xchaind::storage::registry::decoder::Block;
use xchaind::sync::Attested;

use crate::fake::Fake;
use crate::stage::{Origin, Running};
use crate::support::reaches;
use crate::support::site::{Backend, Site, chain_section};

/// Gives other ledger hashes from the height in `from` up, by every route.
async fn dissenter(origin: &Origin, from: Arc<AtomicU64>) -> Fake {
    let store = origin.site.store(Database::Indexer);
    let edit = move |_: &str, body: &mut Value| {
        let reading = async {
            let (mut reader, heights) = (
                store.reader().await.unwrap(),
                from.load(Ordering::SeqCst)..=u64::MAX,
            );
            Attested::stored(&mut reader, Database::Indexer, heights)
                .await
                .unwrap()
        };
        let mut text = body.to_string();
        for block in tokio::runtime::Handle::current().block_on(reading) {
            let hash = block.hashes[0].as_deref().unwrap();
            text = text.replace(hash, &hash.chars().rev().collect::<String>());
        }
        *body = serde_json::from_str(&text).unwrap();
    };
    Fake::proxy(origin.url(), edit).await
}

fn witnessed_by(url: &str) -> String {
    format!("witnesses = [{url:?}]\n")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_difference_halts_before_its_block_until_the_witness_agrees() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let from = Arc::new(AtomicU64::new(6));
    let witness = dissenter(&origin, from.clone()).await;
    let site = origin.peer(&witnessed_by(&witness.url));
    let running = Running::at(&site).await;
    let reason = running.halts().await;
    let expected = format!(
        "{} first differs at block 6, in its ledger_hash",
        witness.url
    );
    assert!(reason.contains(&expected), "{reason}");
    assert_eq!(running.height(), Some(5));

    from.store(u64::MAX, Ordering::SeqCst);
    let height = origin.mine(1).await;
    crate::support::eventually("the end of the halt", async || {
        (running.height() == Some(height)).then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_difference_in_committed_history_is_traced_to_its_first_block() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    origin.mine(40).await;
    let mut site = origin.peer("");
    site.sync().await;
    let witness = dissenter(&origin, Arc::new(AtomicU64::new(7))).await;
    let text = std::fs::read_to_string(site.file()).unwrap();
    site.reconfigure(&(text + &witnessed_by(&witness.url)));
    let reason = Running::at(&site).await.halts().await;
    assert!(reason.contains("first differs at block 7,"), "{reason}");
}

#[tokio::test(flavor = "multi_thread")]
async fn on_regtest_neither_reorgs_nor_an_absent_witness_stop_the_chain() {
    let mut origin = Origin::start(Backend::Sqlite).await;
    let absent = Fake::start(|_| crate::fake::status(503), |_| None).await;
    let vague = Fake::start(|_| crate::fake::ok(r#"{"block_height":1}"#), |_| None).await;
    let site = origin.peer(&format!(
        "witnesses = [{:?}, {:?}, {:?}]\n",
        absent.url,
        vague.url,
        origin.url()
    ));
    let running = Running::at(&site).await;
    for depth in [0, 2, 0, 3, 1] {
        origin.reorg(depth, 4).await;
        reaches(&running.node, origin.chain.tip()).await;
    }
}

const RELEASE_DAY: u64 = 1_787_270_400;

/// A testnet validator without a coin node, whose Decoder DB the test fills.
struct Testnet {
    running: Running,
    site: Site,
}

impl Testnet {
    async fn start(witnesses: Option<&str>) -> Self {
        let chain: ChainId = "LTC/testnet".parse().unwrap();
        let section = chain_section(chain, "http://127.0.0.1:1") + witnesses.unwrap_or_default();
        let mut site = Site::made_up(Backend::Sqlite, &section);
        site.config.chains[0]
            .witnesses
            .take_if(|_| witnesses.is_none());
        let node = site.start().await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        Self {
            running: Running { node, servers },
            site,
        }
    }

    /// Block `n` is `n - 1` half days after the start of the release's day.
    async fn decode(&self, heights: std::ops::RangeInclusive<u64>) {
        let hash = |height: u64| BlockHash::hash(&height.to_le_bytes());
        let delta = |height| {
            let mut changes = Changes::default();
            changes.insert(Block {
                block_index: height,
                block_time: RELEASE_DAY + (height - 1) * 43_200,
                block_hash_id: hash(height).to_string(),
                previous_block_hash_id: hash(height - 1).to_string(),
            });
            BlockDelta {
                block: BlockRef {
                    height,
                    hash: hash(height),
                },
                parent: hash(height - 1),
                changes,
            }
        };
        let store = self.site.store(Database::Decoder);
        let mut writer = store.writer(Probe::default()).await.unwrap();
        writer.commit(heights.map(delta).collect()).await.unwrap();
        self.running.node.chains()[0]
            .decoder_changed()
            .await
            .unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_public_block_after_the_release_needs_a_witness() {
    let alone = Testnet::start(Some("")).await;
    alone.decode(1..=5).await;
    let reason = alone.running.halts().await;
    assert!(
        reason.contains("block 3 is dated after XChain v0.10.0"),
        "{reason}"
    );
    assert_eq!(alone.running.height(), Some(2));

    let witness = Testnet::start(None).await;
    let node = Testnet::start(Some(&witnessed_by(&witness.running.url()))).await;
    node.decode(1..=9).await;
    for (blocks, confirmed) in [(1..=1, 2), (2..=3, 3), (4..=7, 7)] {
        witness.decode(blocks).await;
        let words = format!("no witness has confirmed block {}", confirmed + 1);
        node.running.waits(Role::ActionValidator, &words).await;
        assert_eq!(node.running.height(), Some(confirmed));
    }
    witness.decode(8..=12).await;
    node.running.reaches_height(9).await;
}
