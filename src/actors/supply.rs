//! What a chain's actors tell each other, and other chains, about prices.
//!
//! The built-in hub's rows come from the local chains. So its prices are complete up to a time once
//! every other chain has passed that time, or is at its tip, and has delivered what it published.

use std::sync::Arc;

use super::Chain;
use super::health::{Role, State};
use super::tree::Host;
use crate::chain::{BlockRef, Coin};
use crate::decoder::DecodedBlock;
use crate::hub::ledger::Horizon;
use crate::hub::role::LOCK_SECONDS;
use crate::lock::Lock;

/// A round is published after its time. One that takes longer than this rolls other chains back.
const PUBLISHING_SECONDS: u64 = 7_200;

#[derive(Default)]
pub(super) struct Supply {
    /// Counts the commits and rollbacks that may have changed what the hub should hold.
    ledger_news: u64,
    /// That count, when the price-subscriber last had nothing left to deliver.
    delivered: Option<u64>,
    unwound_from: Option<u64>,
    /// Counts the changes of the hub's rows.
    hub_news: u64,
    /// No block before this time has a PRICE that is still to be delivered.
    frontier: u64,
    /// Nor has any up to this block, the last that the validator has seen.
    clear_to: Option<BlockRef>,
    /// The validator waits for a chain that is down.
    is_stuck: bool,
}

/// How far another chain lets this one go.
pub(super) struct Limit {
    pub horizon: Horizon,
    /// A chain that is down holds up only the blocks that do read a price.
    pub is_down: bool,
}

impl Chain {
    /// The ledger has gained pushes, or lost the blocks from a height up.
    pub(super) fn pushes_changed(&self, unwound_from: Option<u64>) {
        if self.plan.validates() {
            let mut supply = self.supply.locked();
            supply.ledger_news += 1;
            supply.unwound_from = supply.unwound_from.into_iter().chain(unwound_from).min();
            self.tree()
                .report_progress(Role::PriceSubscriber, None, true);
            self.price_subscriber.wake();
        }
    }

    /// The count to report as delivered, and the lowest height unwound since the last call.
    pub(super) fn take_ledger_news(&self) -> (u64, Option<u64>) {
        let mut supply = self.supply.locked();
        (supply.ledger_news, supply.unwound_from.take())
    }

    pub(super) fn report_delivered(&self, news: u64, is_final: bool) {
        let mut supply = self.supply.locked();
        let is_news = supply.delivered.replace(news) != Some(news);
        let is_behind = !is_final || supply.ledger_news != news;
        self.tree()
            .report_progress(Role::PriceSubscriber, None, is_behind);
        drop(supply);
        if is_news {
            self.validator.wake();
            self.wake_suppliers();
        }
    }

    pub(super) fn hub_changed(&self) {
        let mut supply = self.supply.locked();
        supply.hub_news += 1;
        self.tree()
            .report_progress(Role::ActionValidator, None, true);
        self.validator.wake();
        self.price_subscriber.wake();
    }

    pub(super) fn hub_news(&self) -> u64 {
        self.supply.locked().hub_news
    }

    pub(super) fn report_reviewed(&self, news: u64) {
        let supply = self.supply.locked();
        let is_behind = supply.hub_news != news;
        self.tree()
            .report_progress(Role::ActionValidator, None, is_behind);
    }

    pub(super) fn report_stuck(&self, is_stuck: bool) {
        self.supply.locked().is_stuck = is_stuck;
    }

    /// `undecided` follows `tip`, whose blocks have times up to `time`.
    pub(super) fn report_frontier(
        &self,
        tip: Option<BlockRef>,
        mut time: u64,
        undecided: &[DecodedBlock],
    ) {
        if self.suppliers().is_empty() {
            return;
        }
        let mut clear_to = tip;
        for block in undecided {
            time = time.max(block.time);
            clear_to = Some(block.block).filter(|_| !may_hold_price(block));
            if clear_to.is_none() {
                break;
            }
        }
        let mut supply = self.supply.locked();
        if (supply.frontier, supply.clear_to) != (time, clear_to) {
            (supply.frontier, supply.clear_to) = (time, clear_to);
            drop(supply);
            self.wake_suppliers();
        }
    }

    /// Whether the built-in hub is about to get rows that are already in a ledger.
    pub(super) fn awaits_deliveries(&self) -> bool {
        let is_due = |chain: &Chain| {
            let supply = chain.supply.locked();
            supply.delivered != Some(supply.ledger_news)
        };
        self.has_built_in_hub()
            && (is_due(self)
                || self
                    .suppliers()
                    .iter()
                    .any(|it| is_due(it) && !it.is_down()))
    }

    pub(super) fn limits(&self) -> Vec<Limit> {
        self.suppliers()
            .iter()
            .filter_map(|it| it.limit())
            .collect()
    }

    pub(super) fn has_built_in_hub(&self) -> bool {
        self.hub.as_ref().is_some_and(|hub| hub.plan.is_built_in())
    }

    /// The coin node's best block, once the Decoder DB has it and no other is known of.
    pub(super) fn level_tip(&self) -> Option<BlockRef> {
        self.read_health(|health| match (&self.plan.coin_node, health.coin_node) {
            (None, _) => health.decoder.tip,
            (_, theirs) => {
                let best = theirs.filter(|it| it.headers <= it.best.height)?.best;
                health.decoder.tip.filter(|ours| *ours == best)
            }
        })
    }

    fn limit(&self) -> Option<Limit> {
        let (is_down, level_tip) = (self.is_down(), self.level_tip());
        let supply = self.supply.locked();
        if !is_down && level_tip.is_some() && supply.clear_to == level_tip {
            return None;
        }
        // Only BTC has the stakes to make a round valid. The lead that its rounds need is less than
        // the lock on other prices, so two chains never wait for each other.
        let time = match self.plan.id.coin {
            Coin::Btc => supply.frontier.saturating_sub(PUBLISHING_SECONDS),
            _ => supply.frontier + LOCK_SECONDS - 1,
        };
        let state = if is_down {
            "is held up"
        } else {
            "is catching up"
        };
        let reason = format!(
            "the built-in hub may lack prices from {}, which {state}",
            self.plan.id
        );
        Some(Limit {
            horizon: Horizon { time, reason },
            is_down,
        })
    }

    fn is_down(&self) -> bool {
        let is_stuck = self.supply.locked().is_stuck;
        self.read_health(|health| {
            health
                .actors
                .iter()
                .any(|(role, actor)| match (role, &actor.state) {
                    (Role::ActionValidator, State::Waiting(_)) => is_stuck,
                    (
                        Role::LedgerWriter
                        | Role::ActionValidator
                        | Role::BlockPoller
                        | Role::PriceSubscriber,
                        State::Waiting(_) | State::Halted(_),
                    ) => true,
                    _ => false,
                })
        })
    }

    /// The other chains whose prices reach this one through the built-in hub.
    fn suppliers(&self) -> Vec<Arc<Chain>> {
        let hub = self.hub.iter().filter(|hub| hub.plan.is_built_in());
        let chains = hub.flat_map(|hub| hub.validated());
        chains.filter(|it| it.plan.id != self.plan.id).collect()
    }

    fn wake_suppliers(&self) {
        self.suppliers().iter().for_each(|it| it.validator.wake());
    }
}

fn may_hold_price(block: &DecodedBlock) -> bool {
    let mut words = block
        .transactions
        .iter()
        .flat_map(|it| it.data.as_bytes().windows(5));
    words.any(|word| word.eq_ignore_ascii_case(b"PRICE"))
}
