//! The hub actor: the only writer of the Hub DB. It plays the hub role, or keeps a mirror of an
//! outside hub, for all chains.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

use bytes::Bytes;
use tokio::sync::broadcast;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use super::fault::Fault;
use super::health::Role;
use super::node::Chains;
use super::tree::{Host, Tree};
use super::worker::{Next, Worker, answer};
use crate::backoff::Backoff;
use crate::chain::Network;
use crate::hub::mirror::{self, Intake};
use crate::hub::{self, HubLink, HubPlan, stakes};
use crate::ledger::hub::Price;
use crate::limits::LONGEST_RESTART_DELAY;
use crate::limits::hub::{BACKLOG_FRAMES, LONGEST_RECONNECT, READ_CONNECTIONS, WATERMARK_INTERVAL};
use crate::lock::Lock;
use crate::messages::{HubRequest, Mailbox};
use crate::probe::{Probe, Step};
use crate::storage::hub::{HubWriter, now};
use crate::storage::{Place, ReadPool, StoreError};

pub struct Hub {
    pub plan: HubPlan,
    pub place: Place,
    pub pool: ReadPool,
    pub link: HubLink,
    tree: Arc<Tree>,
    chains: Weak<Chains>,
    stream: broadcast::Sender<Broadcast>,
    pub(super) finder: Mailbox<std::convert::Infallible>,
}

/// For the hub role's subscribers, in the order of the commits.
#[derive(Clone)]
pub enum Broadcast {
    Frames(Arc<[Bytes]>),
    Close(u16, &'static str),
}

impl Hub {
    pub(super) async fn open(
        plan: HubPlan,
        place: Place,
        tree: Arc<Tree>,
        chains: &Arc<Chains>,
    ) -> Result<Arc<Self>, StoreError> {
        let mut writer = HubWriter::take_over(&place).await?;
        writer.adopt(plan.network, &plan.origin.to_string()).await?;
        Ok(Arc::new(Self {
            plan,
            pool: ReadPool::new(place.clone(), READ_CONNECTIONS),
            place,
            link: HubLink(Arc::new(Mailbox::new(Role::Hub.name()))),
            tree,
            chains: Arc::downgrade(chains),
            stream: broadcast::Sender::new(BACKLOG_FRAMES),
            finder: Mailbox::new(Role::ChainFinder.name()),
        }))
    }

    /// The newest price of a pair such as `BTC/USD` at a time, however old it is then.
    pub async fn price_at(&self, pair: &str, time: u64) -> Result<Option<Price>, StoreError> {
        let mut view = self.pool.view().await?;
        let price = hub::ledger::price_at(view.connection(), pair, time).await?;
        view.release();
        Ok(price)
    }

    pub fn subscribe(&self) -> broadcast::Receiver<Broadcast> {
        self.stream.subscribe()
    }

    pub fn subscribers(&self) -> usize {
        self.stream.receiver_count()
    }

    /// The chains that the node validates.
    pub(super) fn validated(&self) -> Vec<Arc<super::Chain>> {
        let chains = self.chains.upgrade().unwrap_or_default();
        chains
            .iter()
            .filter(|it| it.plan.validates())
            .cloned()
            .collect()
    }

    pub(super) fn shut_down(&self) {
        self.publish(Broadcast::Close(1001, "the node is stopping"));
        self.pool.disconnect();
    }

    fn publish(&self, broadcast: Broadcast) {
        // An error only says that nobody listens.
        self.stream.send(broadcast).ok();
    }
}

impl Host for Hub {
    fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }
}

pub(super) struct HubKeeper {
    hub: Arc<Hub>,
    probe: Probe,
    session: Option<Session>,
    next_watermark: Instant,
    /// They end with the actor.
    feeds: JoinSet<()>,
    troubles: Troubles,
}

struct Session {
    writer: HubWriter,
    role: hub::role::Role,
    intake: Intake,
}

/// Why each feed is down.
#[derive(Clone)]
struct Troubles(Arc<Hub>, Arc<Mutex<BTreeMap<&'static str, String>>>);

impl Worker<Hub> for HubKeeper {
    const ROLE: Role = Role::Hub;
    type Request = HubRequest;

    fn new(hub: Arc<Hub>) -> Self {
        let (mut feeds, troubles) = (JoinSet::new(), Troubles(hub.clone(), Arc::default()));
        if !hub.plan.is_built_in() && !hub.plan.is_offline {
            hub.tree.report_progress(Self::ROLE, None, true);
            feeds.spawn(keep_mirror(troubles.clone()));
        }
        if let Some(network) = hub
            .plan
            .network
            .filter(|_| !hub.plan.stake_sources.is_empty())
        {
            feeds.spawn(keep_stakes(troubles.clone(), network));
        }
        Self {
            probe: hub.tree.probe(Self::ROLE),
            session: None,
            next_watermark: Instant::now() + WATERMARK_INTERVAL,
            feeds,
            troubles,
            hub,
        }
    }

    fn mailbox(hub: &Hub) -> &Mailbox<HubRequest> {
        &hub.link.0
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        if let Some(ended) = self.feeds.try_join_next() {
            panic!("a feed ended: {ended:?}");
        }
        self.session = Some(self.session().await?);
        if Instant::now() >= self.next_watermark {
            self.next_watermark = Instant::now() + WATERMARK_INTERVAL;
            let frame = format!(r#"{{"type":"watermark","ts":{}}}"#, now());
            self.hub.publish(Broadcast::Frames([frame.into()].into()));
        }
        match self.troubles.1.locked().values().next() {
            Some(trouble) => Err(Fault::Wait(trouble.clone())),
            None => Ok(Next::After(self.next_watermark - Instant::now())),
        }
    }

    async fn serve(&mut self, request: HubRequest) -> Result<Next, Fault> {
        match request {
            HubRequest::Call(calls, done) => {
                let calling = self.transact(async |Session { writer, role, .. }| {
                    let mut results = Vec::new();
                    for call in &calls {
                        results.push(role.call(writer, call).await?);
                    }
                    Ok(results)
                });
                let results = calling.await;
                if calls.iter().any(|call| call.method == "updateconfig") {
                    self.hub.finder.wake();
                }
                answer(done, results)
            }
            HubRequest::Mirror(updates, done) => {
                let taking =
                    self.transact(async |it| it.intake.take(&mut it.writer, updates).await);
                let taken = taking.await;
                // A watermark changes no row, and may open a barrier.
                self.hub
                    .validated()
                    .iter()
                    .for_each(|it| it.validator.wake());
                answer(done, taken)
            }
            HubRequest::Outbox(coin, change, done) => answer(
                done,
                self.transact(async |it| it.writer.change_outbox(coin, change).await)
                    .await,
            ),
            HubRequest::Stakes(change, done) => answer(
                done,
                self.transact(async |it| it.writer.change_stakes(change).await)
                    .await,
            ),
        }?;
        self.step().await
    }
}

impl HubKeeper {
    /// Takes the session. It is put back only if the work on it succeeds.
    async fn session(&mut self) -> Result<Session, StoreError> {
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        let writer = HubWriter::take_over(&self.hub.place).await?;
        // The last writer may have died between a commit and its announcement.
        self.hub
            .publish(Broadcast::Close(1012, "read everything again"));
        self.hub.validated().iter().for_each(|it| it.hub_changed());
        Ok(Session {
            writer,
            role: hub::role::Role::new(&self.hub.plan),
            intake: Intake::new(self.hub.plan.network),
        })
    }

    async fn transact<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut Session) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let mut session = self.session().await?;
        session.writer.begin().await?;
        let outcome = work(&mut session).await?;
        self.probe.passed(Step::RowsWritten).await;
        let has_changed = session.writer.commit().await?;
        self.probe.passed(Step::Committed).await;
        let frames = session.role.take_frames();
        if !frames.is_empty() {
            self.hub.publish(Broadcast::Frames(frames.into()));
        }
        if has_changed {
            self.hub.validated().iter().for_each(|it| it.hub_changed());
        }
        self.session = Some(session);
        Ok(outcome)
    }
}

impl Troubles {
    fn note(&self, feed: &'static str, trouble: Option<String>) {
        match trouble {
            Some(trouble) => self.1.locked().insert(feed, trouble),
            None => self.1.locked().remove(feed),
        };
        self.0.link.0.wake();
    }
}

async fn keep_mirror(troubles: Troubles) {
    let (
        Hub {
            plan, link, tree, ..
        },
        mut backoff,
    ) = (&*troubles.0, Backoff::up_to(LONGEST_RECONNECT));
    let report = |trouble: Option<String>| {
        tree.report_progress(Role::Hub, None, trouble.is_some());
        troubles.note("mirror", trouble);
    };
    loop {
        let interruption = mirror::run(&plan.origin, link, || report(None)).await;
        report(Some(format!(
            "cannot mirror {}: {interruption}",
            plan.origin
        )));
        sleep(backoff.next_delay()).await;
    }
}

async fn keep_stakes(troubles: Troubles, network: Network) {
    let (
        Hub {
            plan, link, place, ..
        },
        mut backoff,
    ) = (&*troubles.0, Backoff::up_to(LONGEST_RESTART_DELAY));
    for source in plan.stake_sources.iter().cycle() {
        let level = || troubles.note("stakes", None);
        let Err(interruption) = stakes::follow(source, network, place, link, level).await;
        troubles.note(
            "stakes",
            Some(format!(
                "cannot copy the stakes from {source}: {interruption}"
            )),
        );
        sleep(backoff.next_delay()).await;
    }
}
