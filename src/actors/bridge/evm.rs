//! An EVM chain's tree, and what its actors share.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use alloy_primitives::Address;
use ractor::RpcReplyPort;

use super::evm_correlator::EvmCorrelator;
use super::evm_poller::EvmPoller;
use super::evm_reorg_handler::EvmReorgHandler;
use super::{Bridges, Trouble};
use crate::actors::fault::Fault;
use crate::actors::health::{Role, TreeName};
use crate::actors::supervisor::Child;
use crate::actors::tree::{Host, Tree};
use crate::actors::worker::hosted;
use crate::bridge::catalog::Numbering;
use crate::bridge::prices::Price;
use crate::bridge::{Scanner, Transaction};
use crate::chain::evm::{EvmNode, Reader};
use crate::messages::Mailbox;
use crate::storage::bridge::tables::FeedRow;
use crate::storage::bridge::{Mark, Session};

#[derive(Clone)]
pub struct EvmPlan {
    pub chain: String,
    pub node: EvmNode,
    /// Without one, the tip at the first start.
    pub start_height: Option<u64>,
    pub whole_blocks: bool,
    pub traces: bool,
    /// What makes a block final where the provider has no `finalized`.
    pub confirmations: u64,
    pub poll_interval: Duration,
}

impl EvmPlan {
    pub fn new(chain: &str, node: EvmNode) -> Self {
        Self {
            chain: chain.to_owned(),
            node,
            start_height: None,
            whole_blocks: true,
            traces: true,
            confirmations: 128,
            poll_interval: Duration::from_secs(2),
        }
    }
}

/// What the correlator is asked to write. Each was worked out when the cursor was `seen`.
pub struct Order {
    pub seen: FeedRow,
    pub work: Work,
    pub done: RpcReplyPort<()>,
}

pub enum Work {
    Extend(Box<Stretch>),
    /// Back to this block, or all the way.
    Unwind(Option<Mark>),
}

pub struct Stretch {
    pub last: Mark,
    pub final_below: u64,
    pub transactions: Vec<Transaction>,
    /// What the price feeds said when they were asked.
    pub aggregators: Vec<(String, Address)>,
    pub prices: Vec<Price>,
}

pub struct EvmSite {
    pub bridges: Arc<Bridges>,
    pub plan: EvmPlan,
    pub reader: Reader,
    pub poller: Mailbox<Infallible>,
    pub reorg_handler: Mailbox<Infallible>,
    pub correlator: Mailbox<Order>,
    tree: Arc<Tree>,
    is_behind: AtomicBool,
}

impl Host for EvmSite {
    fn tree(&self) -> &Arc<Tree> {
        &self.tree
    }
}

impl EvmSite {
    pub fn new(bridges: &Arc<Bridges>, plan: &EvmPlan) -> Arc<Self> {
        let (chain, network) = (plan.chain.clone(), bridges.catalog.network.clone());
        Arc::new(Self {
            reader: Reader {
                node: plan.node.clone(),
                chain: bridges.catalog.chains[&chain].clone(),
                network: network.clone(),
                whole_blocks: plan.whole_blocks,
                traces: plan.traces,
            },
            tree: bridges.tree.sibling(TreeName::Evm { chain, network }),
            bridges: bridges.clone(),
            plan: plan.clone(),
            poller: Mailbox::new(Role::BlockPoller.name()),
            reorg_handler: Mailbox::new(Role::ReorgHandler.name()),
            correlator: Mailbox::new(Role::BridgeCorrelator.name()),
            is_behind: AtomicBool::new(true),
        })
    }

    pub fn actors(self: &Arc<Self>) -> Vec<Arc<dyn Child>> {
        vec![
            hosted::<EvmCorrelator, _>(self),
            hosted::<EvmReorgHandler, _>(self),
            hosted::<EvmPoller, _>(self),
        ]
    }

    pub fn is_behind(&self) -> bool {
        self.is_behind.load(Ordering::Relaxed)
    }

    pub fn report(&self, next_height: u64, is_behind: bool) {
        self.is_behind.store(is_behind, Ordering::Relaxed);
        for role in [
            Role::BridgeCorrelator,
            Role::ReorgHandler,
            Role::BlockPoller,
        ] {
            let is_behind = is_behind && role == Role::BlockPoller;
            self.tree
                .report_progress(role, next_height.checked_sub(1), is_behind);
        }
    }

    /// The addresses mean nothing on another chain, whose blocks would all look like a reorg.
    pub async fn check_node(&self) -> Result<(), Trouble> {
        let (node, chain) = (&self.plan.node, &self.plan.chain);
        match (self.reader.chain.id(Numbering::Evm), node.chain_id().await?) {
            (Some(ours), theirs) if ours != theirs => Err(Trouble(Fault::Halt(format!(
                "the {node} has chain id {theirs}, and {chain} has {ours}; correct rpc_url or chain"
            )))),
            _ => Ok(()),
        }
    }

    /// As it stands at the cursor.
    pub async fn scanner(&self, session: &mut Session) -> Result<Scanner, Trouble> {
        let learned = session.learned_vaults(&self.plan.chain).await?;
        Ok(Scanner::new(
            &self.bridges.catalog,
            &self.plan.chain,
            &learned,
        ))
    }

    /// Takes the session out of its slot. It is put back only if the work on it succeeds.
    pub async fn session(&self, slot: &mut Option<Session>) -> Result<Session, Trouble> {
        match slot.take() {
            Some(session) => Ok(session),
            None => {
                self.check_node().await?;
                Ok(self.bridges.db.session().await?)
            }
        }
    }

    pub async fn order(&self, seen: FeedRow, work: Work) -> Result<(), Trouble> {
        let order = self.correlator.ask(|done| Order { seen, work, done });
        Ok(order.answer().await?)
    }
}
