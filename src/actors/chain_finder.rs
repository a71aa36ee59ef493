//! The chain-finder: starts a tree for each chain that the hub names and the configuration does not.

use std::convert::Infallible;
use std::sync::{Arc, Mutex, Weak};

use serde_json::{Value as Json, json};

use super::fault::Fault;
use super::health::Role;
use super::node::Chains;
use super::tree::{Host, Tree};
use super::worker::{Next, Worker};
use super::{ChainPlan, Hub};
use crate::chain::ChainId;
use crate::hub::Interruption;
use crate::hub::discovery::{self, Found};
use crate::hub::role::reads;
use crate::limits::hub::{DISCOVERY_INTERVAL, DISCOVERY_RETRY};
use crate::lock::Lock;
use crate::messages::Mailbox;
use crate::storage::{Claim, Database, Engine, StoreError};
use crate::sync::client::SourceError;

/// What new trees are made from.
pub(super) struct Nursery {
    pub hub: Arc<Hub>,
    pub engine: Engine,
    pub chains: Weak<Chains>,
    pub claims: Mutex<Vec<Claim>>,
}

impl Host for Nursery {
    fn tree(&self) -> &Arc<Tree> {
        self.hub.tree()
    }
}

pub(super) struct ChainFinder {
    nursery: Arc<Nursery>,
    last_failure: Option<String>,
}

impl Worker<Nursery> for ChainFinder {
    const ROLE: Role = Role::ChainFinder;
    type Request = Infallible;

    fn new(nursery: Arc<Nursery>) -> Self {
        Self {
            nursery,
            last_failure: None,
        }
    }

    fn mailbox(nursery: &Nursery) -> &Mailbox<Infallible> {
        &nursery.hub.finder
    }

    /// A hub that tells no configuration keeps no configured chain from being ready.
    async fn step(&mut self) -> Result<Next, Fault> {
        let Some(chains) = self.nursery.chains.upgrade() else {
            return Ok(Next::OnNews);
        };
        let found = match self.configs().await {
            Ok(result) => discovery::databases(&result),
            Err(error) => {
                let reason = format!("cannot discover chains: {error}");
                if chains.iter().next().is_none() {
                    return Err(Fault::Wait(reason));
                } else if self.last_failure.replace(reason.clone()).as_ref() != Some(&reason) {
                    tracing::warn!(reason, "trying again later");
                }
                return Ok(Next::After(DISCOVERY_RETRY));
            }
        };
        self.last_failure = None;
        let mut outcome = Ok(Next::After(DISCOVERY_INTERVAL));
        for databases in found.chunk_by(|a, b| a.chain == b.chain) {
            if let Err(error) = self.take_in(&chains, databases[0].chain, databases).await {
                outcome = Err(Fault::Wait(format!(
                    "cannot start {}: {error}",
                    databases[0].chain
                )));
            }
        }
        outcome
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl ChainFinder {
    async fn configs(&self) -> Result<Json, Interruption> {
        let (hub, params) = (&self.nursery.hub, json!({ "since_updated_at": 0 }));
        let Some(client) = hub.plan.client() else {
            let mut reader = hub.place.reader().await?;
            return Ok(reads::configs(reader.connection(), &params).await?);
        };
        let result = client.call("getallconfigs", &params).await?;
        match result["error"].is_null() {
            true => Ok(result),
            false => Err(SourceError::Unavailable(
                "the hub could not read its configuration".into(),
            )
            .into()),
        }
    }

    async fn take_in(
        &self,
        chains: &Chains,
        id: ChainId,
        databases: &[Found],
    ) -> Result<(), StoreError> {
        let Nursery {
            hub,
            engine,
            claims,
            ..
        } = &*self.nursery;
        let known = chains.get(id);
        let plan = known.map_or_else(|| self.plan(id, databases), |chain| chain.plan.clone());
        let mut has_moved = false;
        for Found {
            database, server, ..
        } in databases
        {
            if let (Some(served), Some(server)) = (&plan.served, server) {
                has_moved |= served[*database as usize].set(server.clone());
            }
        }
        match known {
            Some(chain) if has_moved => drop(chain.restart(Role::SyncPeer.name()).await),
            None if has_moved || plan.is_follower() => {
                if plan.is_follower() {
                    let places = Vec::from_iter(plan.stores(engine).map(|it| it.place));
                    let claim = Claim::take_more(&places).await?;
                    for place in &places {
                        place.migrate().await?;
                    }
                    claims.locked().push(claim);
                }
                tracing::info!(chain = %id, "discovered");
                let chain = chains.add(plan, engine, Some(hub), hub.tree());
                hub.tree().adopt(chain.tree().with_actors(chain.actors()));
            }
            _ => {}
        }
        Ok(())
    }

    fn plan(&self, id: ChainId, databases: &[Found]) -> ChainPlan {
        let sources = self.nursery.hub.plan.sources.clone();
        ChainPlan {
            ledger: !sources.is_empty()
                && databases.iter().any(|it| it.database == Database::Indexer),
            served: sources.is_empty().then(Default::default),
            sources,
            ..ChainPlan::new(id)
        }
    }
}
