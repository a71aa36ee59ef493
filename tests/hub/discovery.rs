//! Chains that only the hub's configuration names.

use serde_json::{Value as Json, json};
use xchaind::api::Servers;
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::storage::Database;
use xchaind::sync::Attested;

use crate::stage::*;
use crate::support::reaches;

fn register(hub: &Hub, database: Database, entry: Json) {
    let module = format!("xchain-{}", database.name());
    let config = json!({ "bitcoin": { "regtest": { module: entry } }, "monero": { "regtest": { "xchain-indexer": { "name": "x" } } } });
    assert_eq!(
        hub.call("updateconfig", &json!({ "config": config }))["status"],
        "success"
    );
}

async fn has_the_ledger_of(copy: &Site, origin: &Site) {
    let tip = async |store: xchaind::storage::Store| {
        Attested::stored_tip(&mut store.reader().await.ok()?, Database::Indexer)
            .await
            .ok()?
    };
    let ours = copy.config.engine.store(DevChain::CHAIN, Database::Indexer);
    eventually("the same tip", async || {
        (tip(ours.clone()).await? == tip(origin.store(Database::Indexer)).await?).then_some(())
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_discovered_chain_is_followed_where_there_are_sources() {
    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 1);
    let origin = Site::following(Backend::Sqlite, &chain);
    let node = origin.start().await;
    reaches(&node, miner.mine(5, 4)).await;
    let servers = Servers::start(&origin.config, node.clone()).await.unwrap();
    let hub = Hub::start(Backend::Sqlite).await;
    let section = mirror_section(hub.address()).replace(
        "discover = false",
        &format!("follow = [\"http://{}\"]", servers.api),
    );
    let site = Site::new(Backend::Sqlite, &section);
    let follower = site.start().await;
    within("the first look", follower.health().at_tip())
        .await
        .unwrap();
    assert!(follower.chains().is_empty());

    register(&hub, Database::Indexer, json!({ "name": "theirs" }));
    assert!(
        follower
            .tree("node", "all")
            .unwrap()
            .restart("chain-finder")
            .await
    );
    has_the_ledger_of(&site, &origin).await;
    reaches(&node, miner.mine(2, 4)).await;
    has_the_ledger_of(&site, &origin).await;
    assert_eq!(follower.chains().len(), 1);
}

#[cfg(feature = "conformance")]
#[tokio::test(flavor = "multi_thread")]
async fn a_discovered_database_is_served_with_its_blocks_and_reorgs() {
    use crate::support::http::get;
    use crate::support::subscriber::Subscriber;

    let chain = DevChain::start().await.unwrap();
    let mut miner = Miner::new(&chain, 2);
    let mut origin = Site::following(Backend::MariaDb, &chain);
    origin.config.bridges = None;
    // As in the reference's schema, these have no key at all.
    let ledger = origin.store(Database::Indexer);
    ledger.migrate().await.unwrap();
    for table in ["credits", "debits", "sends", "escrows", "mappings_actions"] {
        rows(
            &ledger,
            &format!("ALTER TABLE {table} DROP COLUMN node_row"),
        )
        .await;
    }
    let node = origin.start().await;
    // Enough for several pages of a snapshot.
    reaches(&node, miner.mine(8, 200)).await;
    let (hub, url) = (
        Hub::with(Backend::Sqlite, "discover = true").await,
        url::Url::parse(&crate::support::site::mariadb_url()).unwrap(),
    );
    for database in [Database::Indexer, Database::Decoder] {
        let name = origin.store(database).name();
        register(
            &hub,
            database,
            json!({ "db_host": url.host_str(), "db_port": url.port(), "user": url.username(), "pass": url.password(), "name": name }),
        );
        let status = format!(
            "{}/status/{}/bitcoin/regtest",
            hub.servers.api,
            database.name()
        );
        eventually("the status", async || {
            (get(&status).json()["block_height"] == 8).then_some(())
        })
        .await;
    }
    within("the first look", hub.node.health().at_tip())
        .await
        .unwrap();
    let copy = Site::new(
        Backend::Sqlite,
        &format!(
            "[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nfollow = [\"http://{}\"]",
            hub.servers.api
        ),
    );
    let follower = copy.start().await;
    has_the_ledger_of(&copy, &origin).await;

    let direct = Servers::start(&origin.config, node.clone()).await.unwrap();
    let mut feeds = Vec::new();
    for servers in [&direct, &hub.servers] {
        feeds.push(
            Subscriber::connect(servers, "indexer/bitcoin/regtest")
                .await
                .unwrap(),
        );
    }
    for (depth, blocks) in [(0, 1), (0, 5), (2, 3), (0, 1)] {
        reaches(&node, miner.reorg(depth, blocks, 6)).await;
        let mut heard = [Vec::new(), Vec::new()];
        for (feed, heard) in feeds.iter_mut().zip(&mut heard) {
            while heard.len() < (blocks + depth.min(1)) as usize {
                let mut frame = feed.next().await;
                if frame["type"] != "status" {
                    let tables = frame["data"].take();
                    let counts = tables
                        .as_object()
                        .into_iter()
                        .flatten()
                        .filter(|(name, _)| !name.starts_with("index_"));
                    let counts = Vec::from_iter(
                        counts.map(|(name, rows)| (name.clone(), rows.as_array().unwrap().len())),
                    );
                    heard.push(json!([
                        frame["type"],
                        frame["block_index"],
                        frame["ledger_hash"],
                        frame["balances_root"],
                        counts
                    ]));
                }
            }
        }
        assert_eq!(heard[1], heard[0]);
        has_the_ledger_of(&copy, &origin).await;
    }
    within("the follower", follower.health().at_tip())
        .await
        .unwrap();
}
