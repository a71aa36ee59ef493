//! An EVM chain's reorg-handler: finds where the Bridge DB left the chain, and orders the unwinding.
//!
//! It remembers nothing: the poller wakes it for as long as it cannot go on.

use std::convert::Infallible;
use std::sync::Arc;

use super::Trouble;
use super::evm::{EvmSite, Work};
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::worker::{Next, Worker};
use crate::bridge::transaction::hex;
use crate::messages::Mailbox;

pub struct EvmReorgHandler(Arc<EvmSite>);

impl Worker<EvmSite> for EvmReorgHandler {
    const ROLE: Role = Role::ReorgHandler;
    type Request = Infallible;

    fn new(site: Arc<EvmSite>) -> Self {
        Self(site)
    }

    fn mailbox(site: &EvmSite) -> &Mailbox<Infallible> {
        &site.reorg_handler
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        self.reconcile().await?;
        Ok(Next::OnNews)
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl EvmReorgHandler {
    async fn reconcile(&self) -> Result<(), Trouble> {
        let (site, node) = (&self.0, &self.0.plan.node);
        let mut session = site.session(&mut None).await?;
        let Some(feed) = session.feed(&site.plan.chain).await? else {
            return Ok(());
        };
        let top = node.head().await?.height;
        let hash = |height| async move {
            let header = if height <= top {
                node.header(height).await?
            } else {
                None
            };
            Ok::<_, Trouble>(header.map(|it| hex(it.hash)))
        };
        if let Some(kept) = session.fork(&feed.name, hash).await? {
            site.order(feed, Work::Unwind(kept)).await?;
            site.poller.wake();
        }
        Ok(())
    }
}
