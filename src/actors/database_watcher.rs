//! The sync-peer of a discovered chain, whose databases another program writes.

use std::convert::Infallible;
use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::sync_peer::Serving;
use super::worker::{Next, Worker};
use crate::limits::POLL_INTERVAL;
use crate::messages::Mailbox;
use crate::sync::server::Watch;

pub struct DatabaseWatcher {
    chain: Arc<Chain>,
    serving: Serving,
    watches: Vec<Watch>,
}

impl Worker for DatabaseWatcher {
    const ROLE: Role = Role::SyncPeer;
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        chain.report(|health| health.served = Some(chain.plan.databases()));
        Self {
            serving: Serving::start(chain.clone()),
            watches: chain.services().map(|it| Watch::new(it.clone())).collect(),
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.sync_peer
    }

    /// Whatever is wrong with such a database is for its writer to mend, so nothing halts.
    async fn step(&mut self) -> Result<Next, Fault> {
        let mut outcome = self.serving.check().map(|()| Next::After(POLL_INTERVAL));
        for watch in &mut self.watches {
            let database = watch.database();
            match watch.look().await {
                Ok(tip) => self
                    .chain
                    .report(|health| health.store_mut(database).tip = tip),
                Err(error) => {
                    let store = self.chain.store(database);
                    outcome = Err(Fault::Wait(format!(
                        "cannot read {store}: {}",
                        error.cause()
                    )));
                }
            }
        }
        outcome
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}
