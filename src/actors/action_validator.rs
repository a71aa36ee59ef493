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
use crate::ledger::{Halt, Ledger};
use crate::limits::{COMMIT_BYTES, POLL_INTERVAL};
use crate::messages::{Mailbox, Pending, Unwind, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::changes::BlockDelta;
use crate::storage::{Database, Epoch, Reader, StoreError};

pub struct ActionValidator {
    chain: Arc<Chain>,
    probe: Probe,
    session: Option<Session>,
    /// The block that the rules halted before.
    refused: Option<BlockRef>,
}

struct Session {
    ledger: Ledger,
    /// The last block applied to `ledger`, which the writer may not have committed yet.
    tip: Option<BlockRef>,
    decoded: Reader,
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
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Unwind> {
        &chain.validator
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        let from = session.tip.map_or(0, |tip| tip.height + 1);
        let blocks = session.decoded.decoded_blocks(from).await?;
        let follows = |first: &DecodedBlock| first.block.follows(first.parent, session.tip);
        if blocks.first().is_some_and(follows) {
            self.probe.passed(Step::Read).await;
            self.session = Some(self.validate(session, blocks).await?);
            return Ok(Next::Now);
        }
        session.in_flight.settle().await?;
        let upstream = session.decoded.tip().await?;
        let ours = session.tip;
        self.session = Some(session);
        if upstream == ours {
            return Ok(Next::OnNews);
        }
        // The Decoder DB is on another branch, or lower; the handler tells which.
        self.chain.reorg_handler.wake();
        Ok(Next::After(POLL_INTERVAL))
    }

    async fn serve(&mut self, Unwind { first, done }: Unwind) -> Result<Next, Fault> {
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

    /// A reorg can take away the block that the rules refused.
    async fn halt_is_over(&mut self) -> bool {
        let Some(refused) = self.refused else {
            return false;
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
        let tip = self
            .chain
            .store(Database::Indexer)
            .reader()
            .await?
            .load(&mut ledger)
            .await?;
        let decoded = self.chain.store(Database::Decoder).reader().await?;
        self.probe.passed(Step::Loaded).await;
        Ok(Session {
            ledger,
            tip,
            decoded,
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
        let applying = tokio::task::spawn_blocking(move || {
            let batch = apply(&mut session.ledger, &blocks);
            (session, batch)
        });
        let (mut session, Batch { deltas, halt }) = match applying.await {
            Ok(applied) => applied,
            Err(error) => std::panic::resume_unwind(error.into_panic()),
        };
        self.probe.passed(Step::Applied).await;

        session.in_flight.settle().await?;
        if let Some(last) = deltas.last() {
            session.tip = Some(last.block);
            let epoch = session.epoch;
            let commit = |done| WriterRequest::Commit {
                epoch,
                blocks: deltas,
                done,
            };
            session.in_flight = InFlight(Some(self.chain.writer.ask(commit)));
            self.probe.passed(Step::HandedOver).await;
        }
        if let Some((block, halt)) = halt {
            session.in_flight.settle().await?;
            self.refused = Some(block);
            return Err(Fault::Halt(halt.to_string()));
        }
        Ok(session)
    }
}

#[derive(Default)]
struct Batch {
    deltas: Vec<BlockDelta>,
    halt: Option<(BlockRef, Halt)>,
}

/// Applies blocks until they fill a transaction or one is refused.
fn apply(ledger: &mut Ledger, blocks: &[DecodedBlock]) -> Batch {
    let (mut batch, mut bytes) = (Batch::default(), 0);
    for block in blocks {
        match ledger.apply(block) {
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
