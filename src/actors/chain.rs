//! One chain's tree, and what its actors share: addresses, stores and feeds, but no chain data.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use ractor::{Actor, ActorCell, ActorRef, SpawnErr};

use super::action_validator::ActionValidator;
use super::block_poller::BlockPoller;
use super::follower::Follower;
use super::health::{ChainHealth, Health, Role, State};
use super::ledger_writer::LedgerWriter;
use super::reorg_handler::ReorgHandler;
use super::replica_writer::ReplicaWriter;
use super::supervisor::{Child, Supervisor};
use super::sync_peer::SyncPeer;
use super::worker::child;
use crate::chain::{ChainId, CoinNode};
use crate::ledger::genesis::Genesis;
use crate::lock::Lock;
use crate::messages::{CopyRequest, Mailbox, SupervisorMessage, Unwind, WriterRequest};
use crate::probe::Probe;
use crate::storage::{Committed, Database, Engine, Store, StoreError, Unwound, Writer};
use crate::sync::client::Source;
use crate::sync::{Feed, Service};

/// What to run for one chain.
#[derive(Clone)]
pub struct ChainPlan {
    pub id: ChainId,
    /// Without one, the ledger follows whatever the Decoder DB holds.
    pub coin_node: Option<CoinNode>,
    pub ledger: bool,
    pub genesis: Option<Arc<Genesis>>,
    /// If there are any, the chain's databases are copies of theirs.
    pub sources: Vec<Source>,
    /// `None` for a chain that is made up, whose blocks need no witness whatever their date.
    pub witnesses: Option<Vec<Source>>,
}

impl ChainPlan {
    pub fn databases(&self) -> &'static [Database] {
        Database::of_chain(self.ledger)
    }

    pub fn stores(&self, engine: &Engine) -> impl Iterator<Item = Store> {
        self.databases()
            .iter()
            .map(|database| self.store(engine, *database))
    }

    pub fn store(&self, engine: &Engine, database: Database) -> Store {
        let mut store = engine.store(self.id, database);
        store.is_copy = self.is_follower();
        store
    }

    pub fn is_follower(&self) -> bool {
        !self.sources.is_empty()
    }
}

pub struct Chain {
    pub plan: ChainPlan,
    engine: Engine,
    health: Health,
    probe: Probe,
    services: [Arc<Service>; 2],
    supervisor: Mutex<Option<ActorRef<SupervisorMessage>>>,
    pub(super) poller: Mailbox<Unwind>,
    pub(super) validator: Mailbox<Unwind>,
    pub(super) writer: Mailbox<WriterRequest>,
    pub(super) replica_writer: Mailbox<CopyRequest>,
    pub(super) reorg_handler: Mailbox<Infallible>,
    pub(super) sync_peer: Mailbox<Infallible>,
}

impl Chain {
    pub(super) fn new(plan: ChainPlan, engine: Engine, health: Health, probe: Probe) -> Self {
        Self {
            services: Database::ALL.map(|it| Arc::new(Service::new(plan.store(&engine, it)))),
            plan,
            engine,
            health,
            probe,
            supervisor: Mutex::default(),
            poller: Mailbox::new(Role::BlockPoller.name()),
            validator: Mailbox::new(Role::ActionValidator.name()),
            writer: Mailbox::new(Role::LedgerWriter.name()),
            replica_writer: Mailbox::new(Role::LedgerWriter.name()),
            reorg_handler: Mailbox::new(Role::ReorgHandler.name()),
            sync_peer: Mailbox::new(Role::SyncPeer.name()),
        }
    }

    pub fn store(&self, database: Database) -> Store {
        self.plan.store(&self.engine, database)
    }

    pub fn feed(&self, database: Database) -> &Feed {
        &self.service(database).feed
    }

    pub fn service(&self, database: Database) -> &Arc<Service> {
        &self.services[database as usize]
    }

    /// Of the databases that the chain has.
    pub fn services(&self) -> impl DoubleEndedIterator<Item = &Arc<Service>> {
        self.plan.databases().iter().map(|it| self.service(*it))
    }

    /// Kills an actor where it stands, and returns once it is back. `false` if there is none such.
    pub async fn restart(&self, actor: &str) -> bool {
        let supervisor = self.supervisor.locked().clone();
        let Some(supervisor) = supervisor else {
            return false;
        };
        let request = |reply| SupervisorMessage::Restart(actor.to_owned(), reply);
        supervisor
            .call(request, None)
            .await
            .is_ok_and(|found| found.unwrap_or(false))
    }

    /// Tells a chain without a poller that someone else has changed its Decoder DB.
    pub async fn decoder_changed(&self) -> Result<(), StoreError> {
        let mut reader = self.store(Database::Decoder).reader().await?;
        let tip = reader.tip().await?;
        self.feed(Database::Decoder).caught_up(&mut reader).await?;
        self.report(|health| health.decoder.tip = tip);
        self.validator.wake();
        Ok(())
    }

    /// In the order in which they start.
    fn actors(self: &Arc<Self>) -> Vec<Arc<dyn Child>> {
        let (plan, mut actors) = (&self.plan, Vec::new());
        if plan.is_follower() {
            actors.extend(plan.ledger.then(|| child::<ReplicaWriter>(self)));
            actors.push(child::<Follower>(self));
            return actors;
        }
        if plan.ledger {
            actors.extend([child::<LedgerWriter>(self), child::<ActionValidator>(self)]);
        }
        actors.push(child::<ReorgHandler>(self));
        actors.extend(plan.coin_node.as_ref().map(|_| child::<BlockPoller>(self)));
        actors.push(child::<SyncPeer>(self));
        actors
    }

    pub(super) fn probe(&self, role: Role) -> Probe {
        self.probe.for_actor(role.name())
    }

    pub(super) fn report<T>(&self, change: impl FnOnce(&mut ChainHealth) -> T) -> T {
        self.health.update(self.plan.id, change)
    }

    pub(super) fn is_halted(&self, role: Role) -> bool {
        self.report(|health| {
            health
                .actors
                .get(&role)
                .is_some_and(|actor| matches!(actor.state, State::Halted(_)))
        })
    }

    /// Opens a store for writing, and makes known where it stands: the last writer may have died
    /// between a commit and its announcement.
    pub(super) async fn take_over(
        &self,
        database: Database,
        role: Role,
    ) -> Result<Writer, StoreError> {
        let mut writer = self.store(database).writer(self.probe(role)).await?;
        let tip = writer.reader().tip().await?;
        self.feed(database).resume(writer.reader()).await?;
        self.report(|health| health.store_mut(database).tip = tip);
        Ok(writer)
    }

    pub(super) fn announce_commit(&self, database: Database, committed: Committed) {
        let tip = committed.blocks.last().map(|delta| delta.block);
        let count = committed.blocks.len() as u64;
        self.feed(database).publish_committed(committed);
        self.report(|health| {
            let store = health.store_mut(database);
            store.tip = tip.or(store.tip);
            store.blocks_committed += count;
        });
    }

    pub(super) async fn announce_reorg(
        &self,
        database: Database,
        unwound: &Unwound,
        writer: &mut Writer,
    ) -> Result<(), StoreError> {
        let (first, depth) = (*unwound.heights.start(), unwound.depth());
        tracing::warn!(chain = %self.plan.id, database = database.name(), first, depth, "unwound a reorg");
        self.feed(database)
            .publish_reorg(first, &unwound.restored, writer.reader())
            .await?;
        self.report(|health| {
            let store = health.store_mut(database);
            store.tip = unwound.tip;
            store.reorgs += 1;
            store.blocks_unwound += depth;
        });
        Ok(())
    }

    pub(super) fn set_state(&self, role: Role, state: State) {
        let previous = self.report(|health| {
            let actor = health.actors.entry(role).or_default();
            actor.restarts +=
                u64::from(actor.state == State::Restarting && state == State::Starting);
            if let Some(reason) = state.reason() {
                actor.last_error = Some(reason.to_owned());
            }
            std::mem::replace(&mut actor.state, state.clone())
        });
        let (chain, actor) = (self.plan.id, role.name());
        match &state {
            _ if state == previous => {}
            State::Waiting(reason) => tracing::warn!(%chain, actor, reason, "waiting"),
            State::Halted(reason) => tracing::error!(%chain, actor, reason, "halted"),
            State::Running if previous.reason().is_some() => {
                tracing::info!(%chain, actor, "running again")
            }
            _ => {}
        }
    }

    pub(super) fn actor_ended(&self, role: Role, cause: &str) {
        tracing::warn!(chain = %self.plan.id, actor = role.name(), cause, "restarting");
        self.report(|health| {
            let actor = health.actors.entry(role).or_default();
            (actor.state, actor.last_error) = (State::Restarting, Some(cause.to_owned()));
        });
    }
}

impl Child for Chain {
    fn name(&self) -> String {
        self.plan.id.to_string()
    }

    fn spawn(self: Arc<Self>, root: ActorCell) -> BoxFuture<'static, Result<ActorCell, SpawnErr>> {
        let actors = self.actors();
        async move {
            let (supervisor, _) = Supervisor::spawn_linked(None, Supervisor, actors, root).await?;
            *self.supervisor.locked() = Some(supervisor.clone());
            Ok(supervisor.get_cell())
        }
        .boxed()
    }

    fn ended(&self, cause: &str) {
        for role in self.report(|health| health.actors.keys().copied().collect::<Vec<_>>()) {
            self.actor_ended(role, &format!("its supervisor ended: {cause}"));
        }
    }
}
