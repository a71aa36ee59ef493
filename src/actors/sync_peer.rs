//! The sync-peer: it serves what the chain's writers commit.

use std::convert::Infallible;
use std::sync::Arc;

use tokio::task::JoinSet;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::limits::PROBE_INTERVAL;
use crate::messages::Mailbox;

pub struct SyncPeer {
    serving: Serving,
}

/// A task for each database. They end with their actor, but do not wait for its steps.
pub(super) struct Serving {
    chain: Arc<Chain>,
    tasks: JoinSet<()>,
}

impl Worker for SyncPeer {
    const ROLE: Role = Role::SyncPeer;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            serving: Serving::start(chain),
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.sync_peer
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        self.serving.check()?;
        Ok(Next::After(PROBE_INTERVAL))
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl Serving {
    pub(super) fn start(chain: Arc<Chain>) -> Self {
        let mut tasks = JoinSet::new();
        for service in chain.services() {
            let service = service.clone();
            tasks.spawn(async move { service.run().await });
        }
        Self { chain, tasks }
    }

    /// Passes a task's panic on to the actor, and makes an open circuit its fault.
    pub(super) fn check(&mut self) -> Result<(), Fault> {
        if let Some(ended) = self.tasks.try_join_next() {
            panic!("serving ended: {ended:?}");
        }
        match self.chain.services().find(|it| it.pool.is_circuit_open()) {
            Some(service) => Err(Fault::Wait(format!(
                "the {} database does not answer, so the circuit is open",
                service.topic.database.name()
            ))),
            None => Ok(()),
        }
    }
}
