//! What the node's chains and routes share of the hub.

mod feeds;
mod keeper;

use std::sync::{Arc, Weak};

use bytes::Bytes;
use tokio::sync::broadcast;

pub(super) use self::keeper::HubKeeper;
use super::health::Role;
use super::node::Chains;
use super::tree::{Host, Tree};
use crate::hub::{self, HubLink, HubPlan};
use crate::ledger::hub::Price;
use crate::limits::hub::{BACKLOG_FRAMES, READ_CONNECTIONS};
use crate::messages::Mailbox;
use crate::storage::hub::HubWriter;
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
