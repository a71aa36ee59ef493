//! A follower's ledger-writer: the only writer of its copy of the Indexer DB.

use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::messages::{CopyRequest, Mailbox};
use crate::probe::Step;
use crate::storage::{Database, StoreError};
use crate::sync::Topic;
use crate::sync::follow::{Keeper, Order, Position};
use crate::sync::replica::{Refusal, Replica};

pub struct ReplicaWriter(CopyKeeper);

/// Carries out orders on one copy, and announces what it commits.
pub(super) struct CopyKeeper {
    chain: Arc<Chain>,
    database: Database,
    role: Role,
    replica: Option<Replica>,
}

impl Worker for ReplicaWriter {
    const ROLE: Role = Role::LedgerWriter;
    type Request = CopyRequest;

    fn new(chain: Arc<Chain>) -> Self {
        Self(CopyKeeper::new(chain, Database::Indexer, Self::ROLE))
    }

    fn mailbox(chain: &Chain) -> &Mailbox<CopyRequest> {
        &chain.replica_writer
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        if self.0.replica.is_none() {
            self.0.replica = Some(self.0.open().await?);
        }
        Ok(Next::OnNews)
    }

    async fn serve(&mut self, CopyRequest { order, done }: CopyRequest) -> Result<Next, Fault> {
        let result = self.0.perform(order).await;
        let outcome = match &result {
            Err(Refusal::Store(error)) => Err(Fault::of_copy(error.clone())),
            _ => Ok(Next::OnNews),
        };
        done.send(result).ok();
        outcome
    }
}

impl CopyKeeper {
    pub(super) fn new(chain: Arc<Chain>, database: Database, role: Role) -> Self {
        Self {
            chain,
            database,
            role,
            replica: None,
        }
    }

    async fn open(&self) -> Result<Replica, StoreError> {
        let writer = self.chain.take_over(self.database, self.role).await?;
        let topic = Topic::of(&self.chain.store(self.database));
        Replica::open(topic, writer, self.chain.probe(self.role)).await
    }

    /// Returns whether the step was complete.
    async fn commit(&self, replica: &mut Replica) -> Result<bool, StoreError> {
        let landed = replica.commit().await?;
        let (service, store) = (self.chain.service(self.database), replica.writer().reader());
        let before = landed.previous_height;
        if let Some(first) = landed.fork {
            let (chain, database) = (self.chain.plan.id, self.database.name());
            tracing::warn!(%chain, database, first, "unwound a reorg");
            service
                .feed
                .publish_reorg(first, &landed.restored, store)
                .await?;
        }
        let height = landed.tip.as_ref().map(|tip| tip.height);
        let kept = landed.fork.map_or(before, |fork| fork.checked_sub(1));
        if landed.is_fresh && before.is_some() {
            service.replaced(store).await?;
        } else if !landed.blocks.is_empty() {
            service
                .feed
                .publish(landed.blocks.into_iter().map(Into::into).collect());
        } else if height != kept {
            service.feed.caught_up(store).await?;
        }
        let count = |height: Option<u64>| height.map_or(0, |height| height + 1);
        self.chain.report(|health| {
            let store = health.store_mut(self.database);
            store.tip = landed.tip.map(|tip| tip.cursor());
            if let Some(first) = landed.fork {
                store.note_reorg(first, count(before).saturating_sub(first));
            }
            store.blocks_committed += count(height).saturating_sub(count(kept));
        });
        self.chain.probe(self.role).passed(Step::Published).await;
        Ok(landed.is_complete)
    }
}

impl Keeper for CopyKeeper {
    /// Takes the replica. It is put back only if the work on it succeeds.
    async fn perform(&mut self, order: Order) -> Result<Position, Refusal> {
        let abandons = |it: &Replica| it.is_in_step() && !matches!(order, Order::Commit);
        let mut replica = match self.replica.take().filter(|it| !abandons(it)) {
            Some(replica) => replica,
            None => self.open().await?,
        };
        let mut position = Position::default();
        match order {
            Order::Open => {}
            Order::Prepare(step) => replica.prepare(step).await?,
            Order::Commit => {
                let is_complete = self.commit(&mut replica).await?;
                position.lacks_dispensers = self.database == Database::Decoder && !is_complete;
            }
        }
        position.tip = self.replica.insert(replica).tip().cloned();
        Ok(position)
    }
}
