//! The ledger-writer: the only writer of the Indexer DB.

use std::sync::Arc;

use ractor::RpcReplyPort;

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::chain::BlockRef;
use crate::messages::{Mailbox, WriterRequest};
use crate::probe::{Probe, Step};
use crate::storage::changes::BlockDelta;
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
        }
    }
}

impl LedgerWriter {
    async fn attach(&mut self) -> Result<Epoch, StoreError> {
        self.writer = None;
        let writer = self.chain.take_over(Database::Indexer, Self::ROLE).await?;
        Ok(self.writer.insert(writer).epoch())
    }

    /// Takes the writer. It is put back only if the work on it succeeds.
    fn writer_for(&mut self, epoch: Epoch) -> Result<Writer, StoreError> {
        let writer = self.writer.take_if(|writer| writer.epoch() == epoch);
        writer.ok_or_else(|| StoreError::Stale("its epoch is over".into()))
    }

    async fn commit(&mut self, epoch: Epoch, blocks: Vec<BlockDelta>) -> Result<(), StoreError> {
        let mut writer = self.writer_for(epoch)?;
        let committed = writer.commit(blocks).await?;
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
            self.chain
                .announce_reorg(Database::Indexer, unwound, &mut writer)
                .await?;
        }
        Ok((self.writer.insert(writer).epoch(), unwound))
    }
}

/// Both actors show a failure: the validator must reload, and the operator looks here.
fn answer<T: Send + 'static>(
    done: RpcReplyPort<Result<T, StoreError>>,
    result: Result<T, StoreError>,
) -> Result<Next, Fault> {
    let failure = result.as_ref().err().cloned();
    done.send(result).ok();
    failure.map_or(Ok(Next::OnNews), |error| Err(error.into()))
}
