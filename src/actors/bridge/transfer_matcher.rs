//! The transfer-matcher: pairs the legs of all chains, and is the only writer of transfers.

use std::convert::Infallible;
use std::sync::Arc;

use super::{Bridges, Trouble};
use crate::actors::fault::Fault;
use crate::actors::health::Role;
use crate::actors::worker::{Next, Worker};
use crate::limits::bridge::IDLE_INTERVAL;
use crate::lock::Lock;
use crate::messages::Mailbox;
use crate::probe::{Probe, Step};
use crate::storage::bridge::{Quotes, Session};

pub struct TransferMatcher {
    bridges: Arc<Bridges>,
    probe: Probe,
    session: Option<Session>,
}

impl Worker<Bridges> for TransferMatcher {
    const ROLE: Role = Role::TransferMatcher;
    type Request = Infallible;

    fn new(bridges: Arc<Bridges>) -> Self {
        bridges.tree.report_progress(Self::ROLE, None, true);
        Self {
            probe: bridges.tree.probe(Self::ROLE),
            session: None,
            bridges,
        }
    }

    fn mailbox(bridges: &Bridges) -> &Mailbox<Infallible> {
        &bridges.matcher
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        Ok(self.round().await?)
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

impl TransferMatcher {
    async fn round(&mut self) -> Result<Next, Trouble> {
        let bridges = &self.bridges;
        let mut session = match self.session.take() {
            Some(session) => session,
            None => {
                // The last matcher may have died between a commit and its announcement.
                bridges.changes.send_replace(Arc::default());
                bridges.db.session().await?
            }
        };
        let backlog = *bridges.backlog.locked();
        let quotes = bridges.hub.as_deref().map(|hub| hub as &dyn Quotes);
        let round = session.match_round(&bridges.catalog, quotes).await?;
        if round.is_idle {
            self.session = Some(session);
            let latest = bridges.backlog.locked();
            bridges
                .tree
                .report_progress(Self::ROLE, None, *latest != backlog);
            // The hub's prices come unannounced.
            return Ok(quotes.map_or(Next::OnNews, |_| Next::After(IDLE_INTERVAL)));
        }
        self.probe.passed(Step::Committed).await;
        if !round.changes.is_empty() {
            bridges.changes.send_replace(round.changes.into());
        }
        self.session = Some(session);
        Ok(Next::Now)
    }
}
