//! The ledger-writer: the only writer of the Indexer DB.

use std::sync::Arc;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::price_gate::has_pushes;
use super::worker::{Next, Worker, answer};
use crate::chain::BlockRef;
use crate::messages::{Mailbox, Note, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::changes::BlockDelta;
use crate::storage::registry::Cell;
use crate::storage::{Database, Epoch, StoreError, Unwound, Writer};

pub struct LedgerWriter {
    chain: Arc<Chain>,
    probe: Probe,
    writer: Option<Writer>,
}

impl Worker for LedgerWriter {
    const ROLE: Role = Role::LedgerWriter;
    type Request = WriterRequest;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            probe: chain.probe(Self::ROLE),
            writer: None,
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<WriterRequest> {
        &chain.writer
    }

    /// It works on request only, and the validator attaches whenever either has had a fault.
    async fn step(&mut self) -> Result<Next, Fault> {
        if self.writer.is_none() {
            self.attach().await?;
        }
        Ok(Next::OnNews)
    }

    async fn serve(&mut self, request: WriterRequest) -> Result<Next, Fault> {
        match request {
            WriterRequest::Attach(done) => {
                done.send(self.attach().await?).ok();
                Ok(Next::OnNews)
            }
            WriterRequest::Commit {
                epoch,
                blocks,
                done,
            } => answer(done, self.commit(epoch, blocks).await),
            WriterRequest::Unwind { epoch, first, done } => {
                answer(done, self.unwind(epoch, first).await)
            }
            WriterRequest::Note { note, done } => answer(done, self.note(note).await),
        }
    }
}

impl LedgerWriter {
    async fn attach(&mut self) -> Result<Epoch, StoreError> {
        self.writer = None;
        let writer = self.chain.take_over(Database::Indexer, Self::ROLE).await?;
        // The last writer may have died between a commit and its announcement.
        self.chain.pushes_changed(Some(0));
        Ok(self.writer.insert(writer).epoch())
    }

    async fn note(&mut self, note: Note) -> Result<(), StoreError> {
        let detached = || StoreError::Stale("the ledger-writer is starting again".into());
        let mut writer = self.writer.take().ok_or_else(detached)?;
        let (sql, values) = match note {
            Note::Reviewed(mark) => (
                "REPLACE INTO node_hub_mark VALUES (1, ?, ?)",
                [mark.serial, mark.nonce].map(Cell::into_value),
            ),
            Note::PushGeneration(generation) => (
                "REPLACE INTO push_generations VALUES (?, ?)",
                [
                    self.chain.plan.id.coin.to_string().into_value(),
                    generation.into_value(),
                ],
            ),
        };
        writer.begin().await?;
        writer.connection().execute(sql, &values).await?;
        writer.connection().script("COMMIT").await?;
        self.writer = Some(writer);
        Ok(())
    }

    /// Takes the writer. It is put back only if the work on it succeeds.
    fn writer_for(&mut self, epoch: Epoch) -> Result<Writer, StoreError> {
        let writer = self.writer.take_if(|writer| writer.epoch() == epoch);
        writer.ok_or_else(|| StoreError::Stale("its epoch is over".into()))
    }

    async fn commit(&mut self, epoch: Epoch, blocks: Vec<BlockDelta>) -> Result<(), StoreError> {
        let mut writer = self.writer_for(epoch)?;
        let committed = writer.commit(blocks).await?;
        match has_pushes(&committed.blocks) {
            true => self.chain.pushes_changed(None),
            false => self.chain.price_subscriber.wake(),
        }
        self.chain.announce_commit(Database::Indexer, committed);
        self.probe.passed(Step::Published).await;
        self.writer = Some(writer);
        Ok(())
    }

    async fn unwind(
        &mut self,
        epoch: Epoch,
        first: BlockRef,
    ) -> Result<(Epoch, Option<Unwound>), StoreError> {
        let mut writer = self.writer_for(epoch)?;
        let unwound = writer.unwind(first).await?;
        if let Some(unwound) = &unwound {
            self.chain.pushes_changed(Some(first.height));
            self.chain
                .announce_reorg(Database::Indexer, unwound, &mut writer)
                .await?;
        }
        Ok((self.writer.insert(writer).epoch(), unwound))
    }
}
