//! A node with a tracker, and a client of that tracker.

use std::sync::Arc;

use serde_json::{Value, json};
use xchaind::actors::Node;
use xchaind::api::Servers;
use xchaind::chain::BlockRef;
use xchaind::probe::Probe;
use xchaind::storage::Database;
use xchaind::storage::registry::mempool::MempoolTransaction;
use xchaind::storage::registry::{Row, TableRow};

use crate::support::http::{self, Reply};
use crate::support::site::{Backend, Site};
use crate::support::{eventually, health};

pub const TRACKED: &str = "ledger = false\nutxo_listen = \"127.0.0.1:0\"\n";

pub struct Tracker {
    pub node: Arc<Node>,
    pub servers: Servers,
}

pub fn site(backend: Backend, section: &str) -> Site {
    Site::new(backend, &format!("{section}{TRACKED}"))
}

/// In the order of their hashes.
pub async fn mempool_rows(site: &Site) -> Vec<Row> {
    let mut reader = site.store(Database::Decoder).reader().await.unwrap();
    let mut rows = reader.rows(MempoolTransaction::TABLE, "").await.unwrap();
    rows.sort();
    rows
}

impl Tracker {
    pub async fn start(site: &Site) -> Self {
        Self::start_probed(site, Probe::default()).await
    }

    pub async fn start_probed(site: &Site, probe: Probe) -> Self {
        let node = site.start_probed(probe).await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        Self { node, servers }
    }

    /// Returns once the site is free for another node.
    pub async fn stop(self) {
        let Self { node, servers } = self;
        drop(servers);
        node.stop().await;
        let is_last = async || (Arc::strong_count(&node) == 1).then_some(());
        eventually("the listeners to end", is_last).await;
    }

    pub async fn restart(&self, actor: &str) {
        assert!(self.node.chains()[0].restart(actor).await);
    }

    pub fn get(&self, path: &str) -> Reply {
        http::get(&format!("{}/{path}", self.servers.utxo[0]))
    }

    pub fn post(&self, body: &str) -> Reply {
        let address = self.servers.utxo[0].to_string();
        tokio::task::block_in_place(|| http::send("POST", &address, "", body).unwrap())
    }

    pub fn call(&self, method: &str, params: Value) -> Value {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.post(&call.to_string()).json()
    }

    pub fn result(&self, method: &str, params: Value) -> Value {
        let mut reply = self.call(method, params);
        assert!(reply["error"].is_null(), "{method}: {reply}");
        reply["result"].take()
    }

    /// Waits until the set is at that block, and the mempool has been read.
    pub async fn settles_at(&self, tip: BlockRef) {
        health(&self.node, "the tracker", |chain| {
            assert_eq!(chain.halt(), None);
            (chain.utxo.as_ref()?.tip == Some(tip)).then_some(())
        })
        .await;
        let is_ready = async || (self.get("status").json()["mempool_ready"] == true).then_some(());
        eventually("the mempool", is_ready).await;
    }

    /// Waits until the watcher has been through a mempool of that size.
    pub async fn has_seen(&self, transactions: usize) {
        health(&self.node, "a pass over the mempool", |chain| {
            (chain.mempool_transactions == Some(transactions)).then_some(())
        })
        .await;
    }
}
