//! The root of the tree: it claims and migrates the stores, and supervises the chains.

use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use ractor::{Actor, ActorRef};

use super::health::Health;
use super::supervisor::{Child, Supervisor};
use super::{Chain, ChainPlan};
use crate::chain::ChainId;
use crate::limits::SHUTDOWN_TIMEOUT;
use crate::messages::SupervisorMessage;
use crate::probe::Probe;
use crate::storage::{Claim, Engine};

/// Dropping a node kills its actors where they stand.
pub struct Node {
    root: ActorRef<SupervisorMessage>,
    chains: Vec<Arc<Chain>>,
    health: Health,
    _claim: Claim,
}

impl Node {
    pub async fn start(
        data_dir: &Path,
        engine: &Engine,
        plans: Vec<ChainPlan>,
        probe: Probe,
    ) -> anyhow::Result<Self> {
        let stores: Vec<_> = plans.iter().flat_map(|plan| plan.stores(engine)).collect();
        let claim = Claim::take(data_dir, &stores).await?;
        for store in &stores {
            store
                .migrate()
                .await
                .with_context(|| format!("cannot open {store}"))?;
        }
        Self::start_claimed(claim, engine, plans, probe).await
    }

    /// Starts on stores that the caller has claimed and migrated.
    pub async fn start_claimed(
        claim: Claim,
        engine: &Engine,
        plans: Vec<ChainPlan>,
        probe: Probe,
    ) -> anyhow::Result<Self> {
        let health = Health::default();
        let chain = |plan| {
            Arc::new(Chain::new(
                plan,
                engine.clone(),
                health.clone(),
                probe.clone(),
            ))
        };
        let chains: Vec<_> = plans.into_iter().map(chain).collect();
        for chain in &chains {
            if chain.plan.is_follower() {
                chain.report(|health| health.is_follower = true);
            } else if chain.plan.coin_node.is_none() {
                chain.decoder_changed().await?;
            }
        }
        let children = chains.iter().map(|chain| chain.clone() as Arc<dyn Child>);
        let (root, _) = Supervisor::spawn(None, Supervisor, children.collect()).await?;
        Ok(Self {
            root,
            chains,
            health,
            _claim: claim,
        })
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    pub fn chains(&self) -> &[Arc<Chain>] {
        &self.chains
    }

    pub fn chain(&self, id: ChainId) -> Option<&Arc<Chain>> {
        self.chains.iter().find(|chain| chain.plan.id == id)
    }

    /// Ends every actor. A transaction in progress is rolled back, and redone after the next start.
    pub async fn stop(&self) {
        let orderly = async {
            self.root.stop_and_wait(None, None).await.ok();
            for chain in &self.chains {
                chain.services().for_each(|service| service.shut_down());
            }
            for chain in &self.chains {
                for database in chain.plan.databases() {
                    if let Err(error) = chain.store(*database).tidy().await {
                        tracing::debug!(%error, "the next start will tidy up");
                    }
                }
            }
        };
        tokio::time::timeout(SHUTDOWN_TIMEOUT, orderly).await.ok();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.root.kill();
    }
}
