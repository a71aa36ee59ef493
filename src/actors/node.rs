//! The root of the tree: it claims and migrates the stores, and supervises the chains.

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use ractor::{Actor, ActorRef};

use super::chain_finder::{ChainFinder, Nursery};
use super::health::{Health, Role, State, TreeName};
use super::hub::HubKeeper;
use super::supervisor::Supervisor;
use super::tree::{Host, Tree};
use super::worker::hosted;
use super::{Bridges, Chain, ChainPlan, Hub};
use crate::chain::ChainId;
use crate::config::Config;
use crate::limits::SHUTDOWN_TIMEOUT;
use crate::messages::SupervisorMessage;
use crate::probe::Probe;
use crate::storage::{Claim, Engine, Place};

/// Dropping a node kills its actors where they stand.
pub struct Node {
    root: ActorRef<SupervisorMessage>,
    chains: Arc<Chains>,
    hub: Option<Arc<Hub>>,
    /// The trees that are not a coin's.
    others: Vec<Arc<Tree>>,
    bridges: Option<Arc<Bridges>>,
    places: Vec<Place>,
    health: Health,
    _claim: Claim,
}

/// Chains come, as a hub names them, but never go. There is a slot for each coin and network.
#[derive(Default)]
pub(super) struct Chains([OnceLock<Arc<Chain>>; 9]);

impl Chains {
    pub fn iter(&self) -> impl Iterator<Item = &Arc<Chain>> {
        self.0.iter().map_while(OnceLock::get)
    }

    pub fn get(&self, id: ChainId) -> Option<&Arc<Chain>> {
        self.iter().find(|chain| chain.plan.id == id)
    }

    /// The caller starts its actors.
    pub fn add(
        &self,
        plan: ChainPlan,
        engine: &Engine,
        hub: Option<&Arc<Hub>>,
        root: &Tree,
    ) -> Arc<Chain> {
        let tree = root.sibling(TreeName::Coin(plan.id));
        let chain = Arc::new(Chain::new(plan, engine.clone(), hub, tree.clone()));
        // It is not ready before its actors have said so.
        tree.set_state(Role::SyncPeer, State::Starting);
        chain.report(|health| health.is_follower = chain.plan.is_follower());
        if chain.plan.validates() {
            chain.hub_changed();
        }
        let is_added = self.0.iter().any(|slot| slot.set(chain.clone()).is_ok());
        assert!(is_added, "{} is there twice", chain.plan.id);
        chain
    }
}

impl Node {
    pub async fn start(config: &Config, probe: Probe) -> anyhow::Result<Self> {
        let claim = Claim::take(&config.data_dir, &config.places()).await?;
        Self::start_claimed(claim, config, probe).await
    }

    /// Starts on databases that the caller has claimed.
    pub async fn start_claimed(
        claim: Claim,
        config: &Config,
        probe: Probe,
    ) -> anyhow::Result<Self> {
        let places = config.places();
        for place in &places {
            let migrated = place.migrate().await;
            migrated.with_context(|| format!("cannot open {place}"))?;
        }
        let (health, chains) = (Health::default(), Arc::new(Chains::default()));
        let own = Tree::new(TreeName::Node, health.clone(), probe.clone());
        let (mut children, mut hub) = (Vec::new(), None);
        if let Some(plan) = config.hub.clone() {
            let place = config.engine.hub();
            let opened = Hub::open(plan, place.clone(), own.clone(), &chains).await;
            let hub = hub.insert(opened.with_context(|| format!("cannot open {place}"))?);
            children.push(hosted::<HubKeeper, _>(hub));
        }
        let bridges = config.bridges.as_ref();
        let bridges = bridges
            .map(|plan| Bridges::new(plan, &config.chains, &config.engine, hub.clone(), &own));
        children.extend(bridges.as_ref().map(Bridges::matcher));
        for plan in &config.chains {
            let chain = chains.add(plan.clone(), &config.engine, hub.as_ref(), &own);
            if plan.coin_node.is_none() && !plan.is_follower() {
                chain.decoder_changed().await?;
            }
            let mut actors = chain.actors();
            actors.extend(bridges.as_ref().and_then(|it| it.correlator(&chain)));
            children.push(chain.tree().with_actors(actors));
        }
        let mut others = vec![own.clone()];
        for (tree, child) in bridges.iter().flat_map(Bridges::evm_trees) {
            others.push(tree);
            children.push(child);
        }
        let (root, _) = Supervisor::spawn(None, Supervisor, children).await?;
        own.supervised_by(root.clone());
        if let Some(hub) = hub.clone().filter(|hub| hub.plan.discovers) {
            own.set_state(Role::ChainFinder, State::Starting);
            own.adopt(hosted::<ChainFinder, _>(&Arc::new(Nursery {
                hub,
                engine: config.engine.clone(),
                chains: Arc::downgrade(&chains),
                claims: Default::default(),
            })));
        }
        Ok(Self {
            root,
            chains,
            hub,
            others,
            bridges,
            places,
            health,
            _claim: claim,
        })
    }

    pub fn health(&self) -> &Health {
        &self.health
    }

    pub fn bridges(&self) -> Option<&Arc<Bridges>> {
        self.bridges.as_ref()
    }

    /// `None` if the node validates nothing and names no hub.
    pub fn hub(&self) -> Option<&Arc<Hub>> {
        self.hub.as_ref()
    }

    pub fn chains(&self) -> Vec<&Arc<Chain>> {
        self.chains.iter().collect()
    }

    pub fn chain(&self, id: ChainId) -> Option<&Arc<Chain>> {
        self.chains.get(id)
    }

    pub fn tree(&self, chain: &str, network: &str) -> Option<&Arc<Tree>> {
        let name = format!("{chain}/{network}");
        let is_named = |tree: &&Arc<Tree>| tree.name.to_string().eq_ignore_ascii_case(&name);
        match name.parse() {
            Ok(id) => self.chain(id).map(|chain| chain.tree()),
            Err(_) => self.others.iter().find(is_named),
        }
    }

    /// Ends every actor. A transaction in progress is rolled back, and redone after the next start.
    pub async fn stop(&self) {
        let orderly = async {
            self.root.stop_and_wait(None, None).await.ok();
            for chain in self.chains.iter() {
                chain.services().for_each(|service| service.shut_down());
            }
            self.hub.iter().for_each(|hub| hub.shut_down());
            for set in self.chains.iter().filter_map(|chain| chain.utxo_set()) {
                set.close().await;
            }
            for place in &self.places {
                if let Err(error) = place.tidy().await {
                    tracing::debug!(%error, "the next start will tidy up");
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
