//! Nodes with their listeners, and the comparison of two nodes' tables.

use std::sync::Arc;

use xchaind::actors::Node;
use xchaind::actors::health::{ChainHealth, Role, State};
use xchaind::api::Servers;
use xchaind::chain::dev::DevChain;
use xchaind::cli::traffic::Miner;
use xchaind::probe::Probe;
use xchaind::storage::catalogue::{Stored, Travel};
use xchaind::storage::registry::{Kind, Value};
use xchaind::storage::{Database, Store};
use xchaind::sync::Attested;

use crate::support::dump::{Dump, assert_same};
use crate::support::site::{Backend, Site, dev_section};
use crate::support::{eventually, health, reaches};

pub struct Running {
    pub node: Arc<Node>,
    pub servers: Servers,
}

impl Running {
    pub async fn at(site: &Site) -> Self {
        Self::probed(site, Probe::default()).await
    }

    pub async fn probed(site: &Site, probe: Probe) -> Self {
        let node = site.start_probed(probe).await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        Self { node, servers }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.servers.api)
    }

    pub async fn stop(self) {
        let Self { node, servers } = self;
        node.stop().await;
        drop(servers);
        eventually("the listeners to let go", async || {
            (Arc::strong_count(&node) == 1).then_some(())
        })
        .await;
    }

    pub fn health(&self) -> ChainHealth {
        self.node.health().chains().remove(0).1
    }

    pub fn height(&self) -> Option<u64> {
        self.health().ledger.tip.map(|tip| tip.height)
    }

    pub async fn reaches_height(&self, height: u64) {
        let is_there = |chain: &ChainHealth| {
            assert_eq!(chain.halt(), None);
            (chain.ledger.tip?.height == height).then_some(())
        };
        health(&self.node, &format!("block {height}"), is_there).await;
    }

    pub async fn halts(&self) -> String {
        health(&self.node, "a halt", |chain| {
            Some(chain.halt()?.1.to_owned())
        })
        .await
    }

    pub async fn waits(&self, role: Role, words: &str) -> String {
        let reason = |chain: &ChainHealth| match &chain.actors.get(&role)?.state {
            State::Waiting(reason) if reason.contains(words) => Some(reason.clone()),
            _ => None,
        };
        health(&self.node, words, reason).await
    }

    /// Waits until both databases end with the blocks of `source`, then compares every table.
    pub async fn copies(&self, source: &Site) {
        let chain = &self.node.chains()[0];
        for database in Database::ALL {
            let wanted = tip(&source.store(database)).await.unwrap().cursor();
            let is_there = |chain: &ChainHealth| {
                assert_eq!(chain.halt(), None);
                (chain.store(database).tip == Some(wanted)).then_some(())
            };
            health(
                &self.node,
                &format!("{wanted:?} of the {database:?}"),
                is_there,
            )
            .await;
            let copy = contents(&chain.store(database)).await;
            assert_same(&copy, &contents(&source.store(database)).await, "the copy");
        }
    }
}

/// A validator on the built-in chain.
pub struct Origin {
    pub chain: DevChain,
    pub miner: Miner,
    pub running: Running,
    pub site: Site,
}

impl Origin {
    pub async fn start(backend: Backend) -> Self {
        let chain = DevChain::start().await.unwrap();
        let mut miner = Miner::new(&chain, 1);
        miner.mine(8, 6);
        let site = Site::following(backend, &chain);
        let running = Running::at(&site).await;
        reaches(&running.node, chain.tip()).await;
        Self {
            chain,
            miner,
            running,
            site,
        }
    }

    pub fn url(&self) -> String {
        self.running.url()
    }

    pub async fn mine(&mut self, blocks: u64) -> u64 {
        self.reorg(0, blocks).await
    }

    pub async fn reorg(&mut self, depth: u64, blocks: u64) -> u64 {
        let tip = self.miner.reorg(depth, blocks, 12);
        reaches(&self.running.node, tip).await;
        tip.height
    }

    /// Another validator of the same chain, with `keys` in its section.
    pub fn peer(&self, keys: &str) -> Site {
        Site::new(Backend::Sqlite, &(dev_section(&self.chain) + keys))
    }
}

pub fn follower(backend: Backend, sources: &[String]) -> Site {
    let section =
        format!("[[chain]]\ncoin = \"BTC\"\nnetwork = \"regtest\"\nfollow = {sources:?}\n");
    Site::new(backend, &section)
}

pub async fn tip(store: &Store) -> Option<Attested> {
    let mut reader = store.reader().await.unwrap();
    Attested::stored_tip(&mut reader, store.database)
        .await
        .unwrap()
}

/// Every table that a follower holds, read at one moment and with lookup ids resolved.
pub async fn contents(store: &Store) -> Dump {
    let (mut reader, mut dump) = (store.reader().await.unwrap(), Dump::new());
    reader.begin_snapshot().await.unwrap();
    for stored in store
        .database
        .catalogue()
        .iter()
        .filter(|it| is_compared(it))
    {
        let table = &stored.table;
        let mut columns = Vec::new();
        for (column, lookup) in table.columns.iter().zip(&stored.lookups) {
            let is_local = column.kind == Kind::DateTime
                || column.name == "id"
                    && [
                        "blocks",
                        "balances",
                        "sync_meta",
                        "merkle_epochs",
                        "pubkeys",
                    ]
                    .contains(&table.name);
            columns.extend((!is_local).then(|| match lookup {
                Some(lookup) => {
                    let text = store.database.table(lookup).table.columns[1].name;
                    format!(
                        "(SELECT `{text}` FROM {lookup} WHERE id = t.`{}`)",
                        column.name
                    )
                }
                None => column.expression(),
            }));
        }
        let sql = format!("SELECT {} FROM `{}` t", columns.join(", "), table.name);
        let mut rows = reader.connection().fetch(&sql, []).await.unwrap();
        rows.sort();
        dump.insert(table.name.into(), rows);
    }
    if store.database == Database::Indexer {
        let sql = "SELECT balances_root, state_root, block_merkle_root FROM state_tree_roots \
                   ORDER BY block_index DESC LIMIT 1";
        let roots: Vec<Vec<Value>> = reader.connection().fetch(sql, []).await.unwrap();
        dump.insert("roots".into(), roots);
    }
    dump
}

/// Lookup rows, events and push generations outlive reorgs, so they depend on what a node has seen.
fn is_compared(stored: &Stored) -> bool {
    match stored.travel {
        Travel::Lookup => stored.column("block_index").is_some(),
        travel => {
            travel != Travel::Never && !["events", "push_generations"].contains(&stored.table.name)
        }
    }
}
