//! Decides each next step of one copy: which source to take it from, and whether to commit it.
//!
//! Rows come from one source at a time, the lead. The others only vouch for hashes.

mod advance;
mod link;
mod panel;

use tokio::time::Instant;

use self::link::Reach;
pub use self::panel::Standing;
use self::panel::{Panel, Peer};
use super::client::Source;
use super::replica::{Input, Refusal, Step};
use super::{Attested, Topic};
use crate::limits::{DISPENSERS_INTERVAL, LEAD_PATIENCE, SOURCE_PATIENCE, STEP_BLOCKS};
use crate::storage::{Reader, Store, StoreError};

/// To the copy's writer.
pub enum Order {
    /// Abandons any step that is prepared.
    Open,
    Prepare(Step),
    Commit,
}

/// Where the copy stands, or would after the prepared step.
#[derive(Default)]
pub struct Position {
    pub tip: Option<Attested>,
    /// The step brought no `dispensers`, though it may have changed them.
    pub lacks_dispensers: bool,
}

pub trait Keeper: Send {
    fn perform(&mut self, order: Order) -> impl Future<Output = Result<Position, Refusal>> + Send;
}

pub enum Outcome {
    /// There may be more to do at once.
    Moved,
    Idle,
    Waiting(String),
    Halted(String),
}

pub struct Following {
    store: Store,
    /// The chain can do without this database.
    is_optional: bool,
    panel: Panel,
    lead: usize,
    session: Option<Session>,
    is_level: bool,
    /// Fewer than a full step while a wrong block is being singled out.
    frames_at_once: usize,
    /// Since when the sources have been ahead, with no step taken.
    stalled: Option<Instant>,
    dispensers_due: Option<Instant>,
    dispensers_fetched: Option<Instant>,
}

struct Session {
    reader: Reader,
    tip: Option<Attested>,
}

impl Following {
    /// Calls `notify` whenever a source has news.
    pub fn new(
        store: Store,
        is_optional: bool,
        sources: &[Source],
        notify: impl Fn() + Clone + Send + Sync + 'static,
    ) -> Self {
        Self {
            panel: Panel::open(Topic::of(&store), sources, notify),
            store,
            is_optional,
            lead: 0,
            session: None,
            is_level: false,
            frames_at_once: STEP_BLOCKS,
            stalled: None,
            dispensers_due: None,
            dispensers_fetched: None,
        }
    }

    pub fn standing(&self) -> Standing {
        Standing {
            is_unserved: self.is_unserved(),
            is_level: self.is_level,
            ..self.panel.standing()
        }
    }

    pub async fn step(&mut self, keeper: &mut impl Keeper) -> Result<Outcome, StoreError> {
        self.is_level = false;
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session {
                tip: keeper.perform(Order::Open).await.map_err(store_error)?.tip,
                reader: self.store.reader().await?,
            },
        };
        let outcome = self.follow(&mut session, keeper).await?;
        self.session = Some(session);
        Ok(outcome)
    }

    async fn follow(
        &mut self,
        session: &mut Session,
        keeper: &mut impl Keeper,
    ) -> Result<Outcome, StoreError> {
        let database = self.store.database.name();
        if !self.panel.can_do_without(|peer| peer.lie.is_some()) {
            let troubles = self.panel.troubles();
            let reason =
                format!("too few honest sources of the {database} database are left: {troubles}");
            return Ok(Outcome::Halted(reason));
        }
        if self.is_unserved() {
            return Ok(Outcome::Idle);
        }
        let Some(target) = self.panel.target() else {
            return Ok(self.without_quorum());
        };
        for peer in self.candidates() {
            if self.try_source(peer, target, session, keeper).await? {
                return Ok(Outcome::Moved);
            }
        }
        if let Some(tip) = &session.tip {
            self.panel.compare(&mut session.reader, tip).await?;
        }
        let height = session.tip.as_ref().map(|tip| tip.height);
        if height >= target {
            self.stalled = None;
            self.refresh_dispensers(height, keeper).await?;
            self.is_level = self.panel.peers[self.lead].setback.is_none();
            return Ok(Outcome::Idle);
        }
        let stalled = *self.stalled.get_or_insert_with(Instant::now);
        let has_failed = self.panel.quorum() == 1 && self.panel.peers[0].setback.is_some();
        Ok(match has_failed || stalled.elapsed() > LEAD_PATIENCE {
            true => Outcome::Waiting(format!(
                "cannot copy the {database} database further: {}",
                self.panel.troubles()
            )),
            false => Outcome::Idle,
        })
    }

    fn is_unserved(&self) -> bool {
        let lacks_it = |peer: &Peer| peer.link.view().reach == Reach::NotServed;
        self.is_optional && !self.panel.can_do_without(lacks_it)
    }

    fn without_quorum(&self) -> Outcome {
        let has_failed = |peer: &Peer| {
            peer.lie.is_some() || !matches!(peer.link.view().reach, Reach::Connecting | Reach::Up)
        };
        match self.panel.can_do_without(has_failed) {
            true => Outcome::Idle,
            false => Outcome::Waiting(format!(
                "the {} database needs {} of its {} sources: {}",
                self.store.database.name(),
                self.panel.quorum(),
                self.panel.peers.len(),
                self.panel.troubles()
            )),
        }
    }

    /// The lead, and the others too once it is of no use or has kept the copy waiting.
    fn candidates(&self) -> Vec<usize> {
        let (peers, lead) = (&self.panel.peers, &self.panel.peers[self.lead]);
        let is_coming = lead.link.view().reach == Reach::Connecting;
        let is_enough = (is_coming || lead.is_usable() && !lead.has_foreign_ids)
            && self
                .stalled
                .is_none_or(|since| since.elapsed() < LEAD_PATIENCE);
        let others = (0..peers.len()).filter(|peer| *peer != self.lead && !is_enough);
        let all = std::iter::once(self.lead).chain(others);
        all.filter(|peer| peers[*peer].is_usable()).collect()
    }

    /// Copying everything again is the last resort, after the sources whose ids fit.
    fn may_start_over(&self) -> bool {
        self.panel.usable().all(|peer| peer.has_foreign_ids)
            || self
                .stalled
                .is_some_and(|since| since.elapsed() > LEAD_PATIENCE + SOURCE_PATIENCE)
    }

    fn took_step(&mut self, peer: usize, position: &Position) {
        (self.lead, self.stalled, self.frames_at_once) = (peer, None, STEP_BLOCKS);
        if position.lacks_dispensers {
            let earliest = self.dispensers_fetched.map(|at| at + DISPENSERS_INTERVAL);
            self.dispensers_due = Some(earliest.unwrap_or_else(Instant::now));
        }
        if let Some(tip) = &position.tip {
            let peers = self.panel.peers.iter();
            peers.for_each(|peer| peer.link.report_applied(tip.height));
        }
    }

    /// A failure is not worth waiting on: nothing else depends on this table.
    async fn refresh_dispensers(
        &mut self,
        height: Option<u64>,
        keeper: &mut impl Keeper,
    ) -> Result<(), StoreError> {
        if self.dispensers_due.is_none_or(|due| Instant::now() < due) {
            return Ok(());
        }
        self.dispensers_fetched = Some(Instant::now());
        let source = &self.panel.peers[self.lead].source;
        let refreshing = async {
            let input = Input::Dispensers(source.dispensers(Topic::of(&self.store)).await?);
            let step = Step {
                keep: height,
                fork: None,
                input,
            };
            keeper.perform(Order::Prepare(step)).await?;
            keeper.perform(Order::Commit).await
        };
        self.dispensers_due = match refreshing.await {
            Ok(_) => None,
            Err(Refusal::Store(error)) => return Err(error),
            Err(error) => {
                tracing::warn!(%source, %error, "cannot fetch the dispensers");
                Some(Instant::now() + DISPENSERS_INTERVAL)
            }
        };
        Ok(())
    }
}

fn store_error(refusal: Refusal) -> StoreError {
    match refusal {
        Refusal::Store(error) => error,
        other => StoreError::Unavailable(other.to_string()),
    }
}
