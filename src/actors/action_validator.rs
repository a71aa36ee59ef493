//! The action-validator: Decoder DB and Hub DB -> ledger rules -> deltas for the ledger-writer.
//!
//! It holds the ledger's live state and runs one batch ahead of the writer.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::time::Instant;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::price_gate::{Batch, PriceGate, has_pushes};
use super::worker::{Next, Worker};
use crate::chain::BlockRef;
use crate::decoder::DecodedBlock;
use crate::hub::ledger::Undecided;
use crate::ledger::Ledger;
use crate::limits::{LONGEST_RETRY, POLL_INTERVAL, PROBE_INTERVAL};
use crate::messages::{Mailbox, Pending, Unwind, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::{Database, Epoch, Reader, StoreError};
use crate::sync::witnesses::{Clearance, Stop, Witnesses};
use crate::task::blocking;

pub struct ActionValidator {
    chain: Arc<Chain>,
    probe: Probe,
    session: Option<Session>,
    /// The block that the rules halted before, and the count of the hub's changes then.
    refused: Option<(BlockRef, u64)>,
    /// A block that reads a price which may not be there yet.
    stuck: Option<BlockRef>,
    hindered_since: Option<Instant>,
    witnesses: Option<Witnesses>,
}

struct Session {
    ledger: Ledger,
    /// The last block applied to `ledger`, which the writer may not have committed yet.
    tip: Option<BlockRef>,
    decoded: Reader,
    committed: Reader,
    prices: PriceGate,
    /// Read, but not yet applied.
    unapplied: Vec<DecodedBlock>,
    /// Applied, but not yet cleared by the witnesses.
    held: Batch,
    epoch: Epoch,
    in_flight: InFlight,
}

/// What one snapshot of the hub's rows leads to.
enum Turn {
    /// This many of the unapplied blocks.
    Apply(usize),
    RollBack(BlockRef),
    Wait(String),
    /// The Decoder DB has no block that follows.
    Rest,
}

#[derive(Default)]
struct InFlight(Option<Pending<Result<(), StoreError>>>);

impl InFlight {
    async fn settle(&mut self) -> Result<(), Fault> {
        match self.0.take() {
            Some(commit) => Ok(commit.answer().await??),
            None => Ok(()),
        }
    }
}

impl Worker for ActionValidator {
    const ROLE: Role = Role::ActionValidator;
    const DEPENDS_ON: Option<Role> = Some(Role::LedgerWriter);
    type Request = Unwind;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            probe: chain.probe(Self::ROLE),
            session: None,
            refused: None,
            stuck: None,
            hindered_since: None,
            witnesses: (chain.plan.witnesses.as_ref()).map(|it| Witnesses::new(chain.plan.id, it)),
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Unwind> {
        &chain.validator
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        if let Some(last) = session.held.deltas.last().map(|delta| delta.block) {
            // If a reorg has taken them, or prices have changed, the ledger in memory is of no more use.
            if session.prices.is_current() && session.is_decoded(last).await? {
                self.release(session).await?;
            }
            return Ok(Next::Now);
        }
        if self.chain.awaits_deliveries() {
            self.session = Some(session);
            return Ok(Next::After(POLL_INTERVAL));
        }
        let turn = self.look(&mut session).await?;
        let hindered_since = self.hindered_since.take();
        if let Turn::Apply(count) = turn {
            session = self.validate(session, count).await;
        }
        session.prices.oracle.end().await?;
        match turn {
            Turn::Apply(_) => self.release(session).await.map(|_| Next::Now),
            Turn::RollBack(first) => {
                tracing::warn!(chain = %self.chain.plan.id, first = first.height, "the hub's rows changed under a block");
                self.unwind(session, first).await.map(|()| Next::Now)
            }
            Turn::Wait(reason) => {
                session.in_flight.settle().await?;
                self.session = Some(session);
                // Local chains take turns while they catch up, which is no fault.
                let since = self
                    .hindered_since
                    .insert(hindered_since.unwrap_or_else(Instant::now));
                match since.elapsed() < PROBE_INTERVAL
                    && self.chain.has_built_in_hub()
                    && self.stuck.is_none()
                {
                    true => Ok(Next::After(POLL_INTERVAL)),
                    false => Err(Fault::Wait(reason)),
                }
            }
            Turn::Rest => self.rest(session).await,
        }
    }

    async fn serve(&mut self, Unwind { first, done }: Unwind) -> Result<Next, Fault> {
        self.session
            .take_if(|session| !session.held.deltas.is_empty());
        let session = self.session().await?;
        self.unwind(session, first).await?;
        done.send(()).ok();
        Ok(Next::Now)
    }

    /// A reorg can take away the block that the rules refused, and a hub or a witness change its mind.
    async fn halt_is_over(&mut self) -> bool {
        let Some((refused, hub_news)) = self.refused else {
            return self.session.is_some();
        };
        let stored = async {
            let mut decoded = self.chain.store(Database::Decoder).reader().await?;
            decoded.blocks(refused.height..=refused.height).await
        };
        hub_news != self.chain.hub_news() || stored.await.is_ok_and(|stored| stored != [refused])
    }
}

impl ActionValidator {
    /// Takes the session. It is put back only if the work on it succeeds.
    async fn session(&mut self) -> Result<Session, Fault> {
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        self.refused = None;
        let epoch = self
            .chain
            .writer
            .ask(WriterRequest::Attach)
            .answer()
            .await?;
        let mut ledger =
            Ledger::new(self.chain.plan.id).with_genesis(self.chain.plan.genesis.clone());
        let mut committed = self.chain.store(Database::Indexer).reader().await?;
        let tip = committed.load(&mut ledger).await?;
        let decoded = self.chain.store(Database::Decoder).reader().await?;
        let prices = PriceGate::open(&self.chain, &mut committed).await?;
        self.probe.passed(Step::Loaded).await;
        Ok(Session {
            ledger,
            tip,
            decoded,
            committed,
            prices,
            unapplied: Vec::new(),
            held: Batch::default(),
            epoch,
            in_flight: InFlight::default(),
        })
    }

    /// Opens a snapshot of the hub's rows, which the caller ends.
    async fn look(&mut self, session: &mut Session) -> Result<Turn, Fault> {
        if let Some(reason) = session.prices.begin().await? {
            return Ok(Turn::Wait(reason));
        }
        if session.prices.needs_review() {
            session.in_flight.settle().await?;
        }
        if let Some(first) = session.prices.review(&mut session.committed).await? {
            return Ok(Turn::RollBack(first));
        }
        session.read_ahead().await?;
        let Session {
            prices,
            unapplied,
            tip,
            ..
        } = session;
        self.chain
            .report_frontier(*tip, prices.oracle.time(), unapplied);
        self.stuck
            .take_if(|stuck| unapplied.first().map(|it| it.block) != Some(*stuck));
        self.chain.report_stuck(self.stuck.is_some());
        if unapplied.is_empty() {
            return Ok(Turn::Rest);
        }
        let admitted = prices.admit(unapplied, self.stuck).await?;
        Ok(admitted.map_or_else(Turn::Wait, Turn::Apply))
    }

    async fn validate(&mut self, mut session: Session, count: usize) -> Session {
        self.probe.passed(Step::Read).await;
        let runtime = Handle::current();
        // One block can take long, and must hold up neither signals nor other chains.
        let applying = blocking(move || {
            let Session {
                prices,
                ledger,
                unapplied,
                held,
                tip,
                ..
            } = &mut session;
            *held = prices.apply(ledger, &unapplied[..count], &runtime);
            *tip = (held.deltas.last().map(|delta| delta.block)).or(*tip);
            unapplied.drain(..held.deltas.len());
            session
        });
        let session = applying.await;
        self.probe.passed(Step::Applied).await;
        session
    }

    async fn rest(&mut self, mut session: Session) -> Result<Next, Fault> {
        session.in_flight.settle().await?;
        if session.decoded.tip().await? == session.tip {
            return self.release(session).await;
        }
        self.session = Some(session);
        // The Decoder DB is on another branch, or lower; the handler tells which.
        self.chain.reorg_handler.wake();
        Ok(Next::After(POLL_INTERVAL))
    }

    async fn unwind(&mut self, mut session: Session, first: BlockRef) -> Result<(), Fault> {
        session.in_flight.settle().await?;
        let epoch = session.epoch;
        let request = self
            .chain
            .writer
            .ask(|done| WriterRequest::Unwind { epoch, first, done });
        self.probe.passed(Step::UnwindOrdered).await;
        let unwound;
        (session.epoch, unwound) = request.answer().await??;
        if let Some(unwound) = unwound {
            session.tip = unwound.tip;
            session.unapplied.clear();
            session.prices.oracle.follow(&mut session.committed).await?;
            unwound.restored.apply(&mut session.ledger)?;
            self.probe.passed(Step::Rewound).await;
        }
        self.session = Some(session);
        Ok(())
    }

    /// Hands the writer those of the held blocks that the witnesses clear. The session outlives a
    /// wait for them, which every block of a public network may need.
    async fn release(&mut self, mut session: Session) -> Result<Next, Fault> {
        session.in_flight.settle().await?;
        let held = &mut session.held.deltas;
        let clearance = match &mut self.witnesses {
            Some(witnesses) => witnesses.clear(&mut session.committed, held).await?,
            None => Clearance::of_all(held),
        };
        let (blocks, epoch) = (Vec::from_iter(held.drain(..clearance.count)), session.epoch);
        // No later block is decided before the price-subscriber has heard of them.
        let has_pushes = has_pushes(&blocks);
        if !blocks.is_empty() {
            let commit = |done| WriterRequest::Commit {
                epoch,
                blocks,
                done,
            };
            session.in_flight = InFlight(Some(self.chain.writer.ask(commit)));
            self.probe.passed(Step::HandedOver).await;
        }
        if has_pushes || clearance.stop.is_some() || session.held.refused.is_some() {
            session.in_flight.settle().await?;
        }
        if let Some((block, undecided)) = session.held.refused.take_if(|_| clearance.stop.is_none())
        {
            return Err(match undecided {
                Undecided::Halt(reason) => {
                    self.refused = Some((block, session.prices.news));
                    Fault::Halt(reason)
                }
                Undecided::Early(reason) => {
                    self.stuck = Some(block);
                    Fault::Wait(reason)
                }
                Undecided::Failed(error) => error.into(),
            });
        }
        // After a refusal the ledger in memory is partly changed, and only its held blocks count.
        if session.held.refused.is_none() || !session.held.deltas.is_empty() {
            self.session = Some(session);
        }
        match clearance.stop {
            Some(Stop::Wait(reason)) => Err(Fault::Wait(reason)),
            Some(Stop::Halt(reason)) => Err(Fault::Halt(reason)),
            None if clearance.is_settled => Ok(Next::OnNews),
            None => Ok(Next::After(LONGEST_RETRY)),
        }
    }
}

impl Session {
    async fn is_decoded(&mut self, block: BlockRef) -> Result<bool, StoreError> {
        Ok(self.decoded.blocks(block.height..=block.height).await? == [block])
    }

    /// Leaves in `unapplied` blocks that follow the tip, if the Decoder DB has any.
    async fn read_ahead(&mut self) -> Result<(), StoreError> {
        if let Some(last) = self.unapplied.last().map(|it| it.block)
            && self.is_decoded(last).await?
        {
            return Ok(());
        }
        let from = self.tip.map_or(0, |tip| tip.height + 1);
        self.unapplied = self.decoded.decoded_blocks(from).await?;
        let follows = |first: &DecodedBlock| first.block.follows(first.parent, self.tip);
        if !self.unapplied.first().is_some_and(follows) {
            self.unapplied.clear();
        }
        Ok(())
    }
}
