//! The action-validator: Decoder DB -> ledger rules -> deltas for the ledger-writer.
//!
//! It holds the ledger's live state and runs one batch ahead of the writer.

use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::chain::BlockRef;
use crate::decoder::DecodedBlock;
use crate::ledger::hub::NoHub;
use crate::ledger::{Ledger, Unapplied};
use crate::limits::{COMMIT_BYTES, LONGEST_RETRY, POLL_INTERVAL};
use crate::messages::{Mailbox, Pending, Unwind, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::changes::BlockDelta;
use crate::storage::{Database, Epoch, Reader, StoreError};
use crate::sync::witnesses::{Clearance, Stop, Witnesses};
use crate::task::blocking;

pub struct ActionValidator {
    chain: Arc<Chain>,
    probe: Probe,
    session: Option<Session>,
    /// The block that the rules halted before.
    refused: Option<BlockRef>,
    witnesses: Option<Witnesses>,
}

struct Session {
    ledger: Ledger,
    /// The last block applied to `ledger`, which the writer may not have committed yet.
    tip: Option<BlockRef>,
    decoded: Reader,
    committed: Reader,
    /// Applied, but not yet cleared by the witnesses.
    held: Batch,
    epoch: Epoch,
    in_flight: InFlight,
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
            // If a reorg has taken them, the ledger in memory is of no more use.
            if session.decoded.blocks(last.height..=last.height).await? == [last] {
                self.release(session).await?;
            }
            return Ok(Next::Now);
        }
        let from = session.tip.map_or(0, |tip| tip.height + 1);
        let blocks = session.decoded.decoded_blocks(from).await?;
        let follows = |first: &DecodedBlock| first.block.follows(first.parent, session.tip);
        if blocks.first().is_some_and(follows) {
            self.probe.passed(Step::Read).await;
            let session = self.validate(session, blocks).await?;
            self.release(session).await?;
            return Ok(Next::Now);
        }
        session.in_flight.settle().await?;
        let upstream = session.decoded.tip().await?;
        if upstream == session.tip {
            return self.release(session).await;
        }
        self.session = Some(session);
        // The Decoder DB is on another branch, or lower; the handler tells which.
        self.chain.reorg_handler.wake();
        Ok(Next::After(POLL_INTERVAL))
    }

    async fn serve(&mut self, Unwind { first, done }: Unwind) -> Result<Next, Fault> {
        self.session
            .take_if(|session| !session.held.deltas.is_empty());
        let mut session = self.session().await?;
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
            unwound.restored.apply(&mut session.ledger)?;
            self.probe.passed(Step::Rewound).await;
        }
        self.session = Some(session);
        done.send(()).ok();
        Ok(Next::Now)
    }

    /// A reorg can take away the block that the rules refused, and a witness can change its mind.
    async fn halt_is_over(&mut self) -> bool {
        let Some(refused) = self.refused else {
            return self.session.is_some();
        };
        let stored = async {
            let mut decoded = self.chain.store(Database::Decoder).reader().await?;
            decoded.blocks(refused.height..=refused.height).await
        };
        stored.await.is_ok_and(|stored| stored != [refused])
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
        self.probe.passed(Step::Loaded).await;
        Ok(Session {
            ledger,
            tip,
            decoded,
            committed,
            held: Batch::default(),
            epoch,
            in_flight: InFlight::default(),
        })
    }

    async fn validate(
        &mut self,
        mut session: Session,
        blocks: Vec<DecodedBlock>,
    ) -> Result<Session, Fault> {
        // One block can take long, and must hold up neither signals nor other chains.
        let applying = blocking(move || {
            session.held = apply(&mut session.ledger, &blocks);
            session.tip = (session.held.deltas.last().map(|delta| delta.block)).or(session.tip);
            session
        });
        let session = applying.await;
        self.probe.passed(Step::Applied).await;
        Ok(session)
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
        if !blocks.is_empty() {
            let commit = |done| WriterRequest::Commit {
                epoch,
                blocks,
                done,
            };
            session.in_flight = InFlight(Some(self.chain.writer.ask(commit)));
            self.probe.passed(Step::HandedOver).await;
        }
        if clearance.stop.is_some() || session.held.halt.is_some() {
            session.in_flight.settle().await?;
        }
        if let (None, Some((block, halt))) = (&clearance.stop, &session.held.halt) {
            self.refused = Some(*block);
            return Err(Fault::Halt(halt.to_string()));
        }
        // After a refusal the ledger in memory is partly changed, and only its held blocks count.
        if session.held.halt.is_none() || !session.held.deltas.is_empty() {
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

#[derive(Default)]
struct Batch {
    deltas: Vec<BlockDelta>,
    halt: Option<(BlockRef, Unapplied)>,
}

/// Applies blocks until they fill a transaction or one is refused.
fn apply(ledger: &mut Ledger, blocks: &[DecodedBlock]) -> Batch {
    let (mut batch, mut bytes) = (Batch::default(), 0);
    for block in blocks {
        match ledger.apply(block, &mut NoHub) {
            Ok(delta) => {
                bytes += delta.changes.size_bytes();
                batch.deltas.push(delta);
            }
            Err(halt) => batch.halt = Some((block.block, halt)),
        }
        if bytes >= COMMIT_BYTES || batch.halt.is_some() {
            break;
        }
    }
    batch
}
