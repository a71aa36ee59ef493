//! A follower's sync-peer: it takes the place of the poller and the validator, and serves too.

use std::convert::Infallible;
use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::replica_writer::CopyKeeper;
use super::sync_peer::Serving;
use super::worker::{Next, Worker};
use crate::limits::PROBE_INTERVAL;
use crate::messages::{CopyRequest, Mailbox};
use crate::storage::{Database, StoreError};
use crate::sync::follow::{Following, Keeper, Order, Outcome, Position};
use crate::sync::replica::Refusal;

pub struct Follower {
    chain: Arc<Chain>,
    serving: Serving,
    decoder: (Following, CopyKeeper),
    ledger: Option<(Following, LedgerWriter)>,
}

/// The way to the actor that writes the Indexer DB.
struct LedgerWriter(Arc<Chain>);

impl Keeper for LedgerWriter {
    async fn perform(&mut self, order: Order) -> Result<Position, Refusal> {
        let request = self
            .0
            .replica_writer
            .ask(|done| CopyRequest { order, done });
        let answer = request.answer().await;
        answer.map_err(|gone| StoreError::Unavailable(gone.to_string()))?
    }
}

impl Worker for Follower {
    const ROLE: Role = Role::SyncPeer;
    const DEPENDS_ON: Option<Role> = Some(Role::LedgerWriter);
    type Request = Infallible;

    fn new(chain: Arc<Chain>) -> Self {
        let follow = |database| {
            let is_optional = database == Database::Decoder && chain.plan.ledger;
            let waker = chain.clone();
            let notify = move || waker.sync_peer.wake();
            Following::new(
                chain.store(database),
                is_optional,
                &chain.plan.sources,
                notify,
            )
        };
        let keeper = CopyKeeper::new(chain.clone(), Database::Decoder, Self::ROLE);
        Self {
            serving: Serving::start(chain.clone()),
            decoder: (follow(Database::Decoder), keeper),
            ledger: (chain.plan.ledger)
                .then(|| (follow(Database::Indexer), LedgerWriter(chain.clone()))),
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Infallible> {
        &chain.sync_peer
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let served = self.serving.check();
        let chain = &self.chain;
        let ledger = async {
            match &mut self.ledger {
                Some(ledger) => step(chain, Database::Indexer, ledger).await,
                None => Ok(false),
            }
        };
        let outcomes = tokio::join!(ledger, step(chain, Database::Decoder, &mut self.decoder));
        match outcomes {
            (Err(halt @ Fault::Halt(_)), _) | (_, Err(halt @ Fault::Halt(_))) => Err(halt),
            // One database's wait must not slow the other.
            (Ok(true), _) | (_, Ok(true)) => Ok(Next::Now),
            (ledger, decoder) => ledger
                .and(decoder)
                .and(served)
                .map(|()| Next::After(PROBE_INTERVAL)),
        }
    }

    async fn serve(&mut self, request: Infallible) -> Result<Next, Fault> {
        match request {}
    }
}

/// Returns whether there is more to do at once.
async fn step(
    chain: &Chain,
    database: Database,
    (following, keeper): &mut (Following, impl Keeper),
) -> Result<bool, Fault> {
    let outcome = following.step(keeper).await;
    let standing = following.standing();
    chain.report(|health| {
        let known = &mut health.store_mut(database).standing;
        let known = std::mem::replace(known, standing.clone()).source_faults;
        for fault in standing.source_faults.iter().filter(|it| !known.contains(it)) {
            tracing::warn!(chain = %chain.plan.id, database = database.name(), fault, "a source is at fault");
            health.actors.entry(Role::SyncPeer).or_default().last_error = Some(fault.clone());
        }
    });
    match outcome.map_err(Fault::of_copy)? {
        Outcome::Moved => Ok(true),
        Outcome::Idle => Ok(false),
        Outcome::Waiting(reason) => Err(Fault::Wait(reason)),
        Outcome::Halted(reason) => Err(Fault::Halt(reason)),
    }
}
