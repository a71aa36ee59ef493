//! A node with its listeners, for the tests that follow chains.

use std::sync::Arc;

use serde_json::Value;
use tokio_tungstenite::connect_async;
use xchaind::actors::Node;
use xchaind::api::Servers;
use xchaind::chain::evm::dev::DevEvm;
use xchaind::probe::Probe;

use crate::desk::brief;
use crate::support::http::{Reply, get};
use crate::support::site::{Backend, Site};
use crate::support::subscriber::Subscriber;
use crate::support::{PATIENCE, within};

pub struct Stage {
    pub servers: Servers,
    pub node: Arc<Node>,
    pub site: Site,
}

pub fn evm_section(chain: &str, url: impl std::fmt::Display, more: &str) -> String {
    format!("[[evm]]\nchain = \"{chain}\"\nrpc_url = \"{url}\"\npoll_interval_ms = 20\n{more}\n")
}

/// Ethereum and Base, and their sections with `more` in each.
pub async fn two_chains(more: &str) -> (DevEvm, DevEvm, String) {
    let (ethereum, base) = (
        DevEvm::start(1).await.unwrap(),
        DevEvm::start(8453).await.unwrap(),
    );
    let sections =
        evm_section("ethereum", ethereum.url(), more) + &evm_section("base", base.url(), more);
    (ethereum, base, sections)
}

impl Stage {
    /// Returns at the tip.
    pub async fn start(backend: Backend, sections: &str) -> Self {
        let stage = Self::on(Site::new(backend, sections), Probe::default()).await;
        within("the tip", stage.node.health().at_tip())
            .await
            .unwrap();
        stage
    }

    pub async fn on(site: Site, probe: Probe) -> Self {
        let node = site.start_probed(probe).await;
        let servers = Servers::start(&site.config, node.clone()).await.unwrap();
        Self {
            servers,
            node,
            site,
        }
    }

    pub async fn stop(self) -> Site {
        let Self {
            servers,
            node,
            site,
        } = self;
        drop(servers);
        node.stop().await;
        crate::support::eventually("the node to be let go", async || {
            (Arc::strong_count(&node) == 1).then_some(())
        })
        .await;
        site
    }

    /// `route` is what follows `/bridges/`.
    pub fn get(&self, route: &str) -> Reply {
        get(&format!("{}/bridges/{route}", self.servers.api))
    }

    pub fn transfers(&self, query: &str) -> Vec<Value> {
        let reply = self.get(&format!("transfers?limit=1000&{query}"));
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.json()["transfers"].as_array().unwrap().clone()
    }

    /// Waits until these fields of the transfers are as expected, in any order.
    pub async fn shows(&self, fields: &str, expected: &[impl AsRef<str>]) {
        let mut expected = Vec::from_iter(expected.iter().map(AsRef::as_ref));
        expected.sort();
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let found = brief(&self.transfers(""), fields);
            if found == expected {
                return;
            }
            let trees = Vec::from_iter(
                self.node
                    .health()
                    .trees()
                    .into_iter()
                    .map(|it| it.not_ready),
            );
            assert!(
                tokio::time::Instant::now() < deadline,
                "{found:#?} is not {expected:#?}; {trees:?}"
            );
            tokio::time::sleep(std::time::Duration::from_millis(25)).await;
        }
    }

    pub async fn subscribe(&self, query: &str) -> Subscriber {
        let url = format!("ws://{}/bridges/subscribe?{query}", self.servers.api);
        let mut subscriber = Subscriber(connect_async(url).await.unwrap().0);
        assert_eq!(subscriber.next().await["type"], "ready");
        subscriber
    }

    pub async fn kill(&self, tree: &str, actor: &str) {
        let (chain, network) = tree.split_once('/').unwrap();
        assert!(self.node.tree(chain, network).unwrap().restart(actor).await);
    }
}

/// The kind of the next change, and the transfer's status after it.
pub async fn change(subscriber: &mut Subscriber) -> String {
    let frame = subscriber.next().await;
    format!("{} {}", frame["change"], frame["transfer"]["status"]).replace('"', "")
}
