//! One chain's tree, and what its actors share: addresses, stores and feeds, but no chain data.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tokio::sync::broadcast;

use super::Hub;
use super::action_validator::ActionValidator;
use super::block_poller::BlockPoller;
use super::database_watcher::DatabaseWatcher;
use super::follower::Follower;
use super::health::{ChainHealth, Role};
use super::ledger_writer::LedgerWriter;
use super::mempool_watcher::MempoolWatcher;
use super::price_subscriber::PriceSubscriber;
use super::reorg_handler::ReorgHandler;
use super::replica_writer::ReplicaWriter;
use super::supervisor::Child;
use super::supply::Supply;
use super::sync_peer::SyncPeer;
use super::tree::{Host, Tree};
use super::utxo_tracker::UtxoTracker;
use super::worker::child;
use crate::chain::{ChainId, Coin, CoinNode};
use crate::decoder::MempoolNews;
use crate::ledger::genesis::Genesis;
use crate::limits::utxo::MEMPOOL_NEWS;
use crate::messages::{CopyRequest, Mailbox, Unwind, WriterRequest};
use crate::probe::Probe;
use crate::storage::utxo::UtxoSet;
use crate::storage::{Committed, Database, Engine, Foreign, Store, StoreError, Unwound, Writer};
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
    /// Runs only beside a coin node.
    pub utxo: Option<UtxoPlan>,
    /// By database, for a chain that another program writes and this node only serves.
    pub served: Option<[Foreign; 2]>,
}

#[derive(Clone)]
pub struct UtxoPlan {
    pub listen: SocketAddr,
    pub directory: PathBuf,
}

impl ChainPlan {
    /// A made-up chain, whose ledger follows whatever its Decoder DB holds.
    pub fn new(id: ChainId) -> Self {
        Self {
            id,
            coin_node: None,
            ledger: true,
            genesis: None,
            sources: Vec::new(),
            witnesses: None,
            utxo: None,
            served: None,
        }
    }

    pub fn databases(&self) -> &'static [Database] {
        match (self.served.as_ref()).map(|it| it.each_ref().map(|it| it.server().is_some())) {
            Some([false, _]) => &[Database::Indexer],
            Some([true, has_ledger]) => Database::of_chain(has_ledger),
            None => Database::of_chain(self.ledger),
        }
    }

    pub fn stores(&self, engine: &Engine) -> impl Iterator<Item = Store> {
        self.databases()
            .iter()
            .map(|database| self.store(engine, *database))
    }

    pub fn store(&self, engine: &Engine, database: Database) -> Store {
        let store = engine.store(self.id, database);
        match &self.served {
            Some(served) => store.foreign(served[database as usize].clone()),
            None if self.is_follower() => store.followed(),
            None => store,
        }
    }

    pub fn validates(&self) -> bool {
        self.ledger && !self.is_follower()
    }

    pub fn is_follower(&self) -> bool {
        !self.sources.is_empty()
    }
}

pub struct Chain {
    pub plan: ChainPlan,
    engine: Engine,
    /// If the chain reads the hub's rows, or gives it BTC's stakes.
    pub(super) hub: Option<Arc<Hub>>,
    pub(super) supply: Mutex<Supply>,
    tree: Arc<Tree>,
    services: [Arc<Service>; 2],
    utxo_set: Option<Arc<UtxoSet>>,
    pub(super) mempool_news: broadcast::Sender<Arc<MempoolNews>>,
    pub(super) poller: Mailbox<Unwind>,
    pub(super) validator: Mailbox<Unwind>,
    pub(super) writer: Mailbox<WriterRequest>,
    pub(super) replica_writer: Mailbox<CopyRequest>,
    pub(super) reorg_handler: Mailbox<Infallible>,
    pub(super) price_subscriber: Mailbox<Infallible>,
    pub(super) sync_peer: Mailbox<Infallible>,
    pub(super) utxo_tracker: Mailbox<Infallible>,
    pub(super) mempool_watcher: Mailbox<Infallible>,
    pub(super) correlator: Mailbox<Infallible>,
}

impl Chain {
    pub(super) fn new(
        plan: ChainPlan,
        engine: Engine,
        hub: Option<&Arc<Hub>>,
        tree: Arc<Tree>,
    ) -> Self {
        let has_stakes = |hub: &Hub| {
            plan.ledger && plan.id.coin == Coin::Btc && hub.plan.network == Some(plan.id.network)
        };
        let hub = hub
            .filter(|hub| plan.validates() || has_stakes(hub))
            .cloned();
        let utxo = plan.coin_node.as_ref().and(plan.utxo.as_ref());
        Self {
            utxo_set: utxo.map(|utxo| UtxoSet::new(plan.id, utxo.directory.clone())),
            mempool_news: broadcast::Sender::new(MEMPOOL_NEWS),
            services: Database::ALL.map(|it| Arc::new(Service::new(plan.store(&engine, it)))),
            tree,
            hub,
            supply: Mutex::default(),
            plan,
            engine,
            poller: Mailbox::new(Role::BlockPoller.name()),
            validator: Mailbox::new(Role::ActionValidator.name()),
            writer: Mailbox::new(Role::LedgerWriter.name()),
            replica_writer: Mailbox::new(Role::LedgerWriter.name()),
            reorg_handler: Mailbox::new(Role::ReorgHandler.name()),
            price_subscriber: Mailbox::new(Role::PriceSubscriber.name()),
            sync_peer: Mailbox::new(Role::SyncPeer.name()),
            utxo_tracker: Mailbox::new(Role::UtxoTracker.name()),
            mempool_watcher: Mailbox::new(Role::MempoolWatcher.name()),
            correlator: Mailbox::new(Role::BridgeCorrelator.name()),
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

    pub fn utxo_set(&self) -> Option<&Arc<UtxoSet>> {
        self.utxo_set.as_ref()
    }

    /// Each change is sent after its commit. A listener that lags misses some, and is told so.
    pub fn mempool_news(&self) -> broadcast::Receiver<Arc<MempoolNews>> {
        self.mempool_news.subscribe()
    }

    pub fn announce_mempool(&self, news: MempoolNews) {
        self.mempool_news.send(Arc::new(news)).ok();
    }

    /// Kills an actor where it stands, and returns once it is back. `false` if there is none such.
    pub async fn restart(&self, actor: &str) -> bool {
        self.tree.restart(actor).await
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
    pub(super) fn actors(self: &Arc<Self>) -> Vec<Arc<dyn Child>> {
        let (plan, mut actors) = (&self.plan, Vec::new());
        let subscriber = self.hub.as_ref().map(|_| child::<PriceSubscriber>(self));
        if plan.served.is_some() {
            return vec![child::<DatabaseWatcher>(self)];
        } else if plan.is_follower() {
            actors.extend(plan.ledger.then(|| child::<ReplicaWriter>(self)));
            actors.extend(subscriber);
            actors.push(child::<Follower>(self));
            return actors;
        }
        if plan.ledger {
            actors.extend([child::<LedgerWriter>(self), child::<ActionValidator>(self)]);
        }
        actors.push(child::<ReorgHandler>(self));
        actors.extend(plan.coin_node.as_ref().map(|_| child::<BlockPoller>(self)));
        actors.extend(subscriber);
        actors.push(child::<SyncPeer>(self));
        actors.extend(self.utxo_set().map(|_| child::<UtxoTracker>(self)));
        actors.extend(
            plan.coin_node
                .as_ref()
                .map(|_| child::<MempoolWatcher>(self)),
        );
        actors
    }

    pub(super) fn probe(&self, role: Role) -> Probe {
        self.tree.probe(role)
    }

    pub(super) fn report<T>(&self, change: impl FnOnce(&mut ChainHealth) -> T) -> T {
        self.tree.health.update(self.plan.id, change)
    }

    pub(super) fn read_health<T>(&self, look: impl FnOnce(&ChainHealth) -> T) -> T {
        self.tree.health.read(self.plan.id, look)
    }

    pub(super) fn is_halted(&self, role: Role) -> bool {
        self.tree.is_halted(role)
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
        self.correlator.wake();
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
            store.note_reorg(first, depth);
        });
        Ok(())
    }
}

impl Host for Chain {
    fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }
}
