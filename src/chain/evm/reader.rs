//! Fetches the transactions that engines must see, a stretch of blocks at a time.

use std::collections::{BTreeMap, BTreeSet};

use alloy_primitives::B256;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::wire::{Header, Hit, Listed};
use super::{EvmError, EvmNode};
use crate::bridge::Transaction;
use crate::bridge::catalog::Deployment;
use crate::bridge::engines::ENGINES;
use crate::bridge::search::Watch;
use crate::bridge::transaction::{Body, Evm, hex};
use crate::limits::bridge::{
    BATCH_TRANSACTIONS, LOG_RANGE_BLOCKS, NEAR_TIP_BLOCKS, RPC_CONCURRENCY, WHOLE_BLOCKS,
};

#[derive(Clone)]
pub struct Reader {
    pub node: EvmNode,
    pub chain: Deployment,
    pub network: String,
    pub whole_blocks: bool,
    pub traces: bool,
}

#[derive(Debug)]
pub enum Read {
    /// The transactions are in the order of their blocks.
    Blocks {
        last: Header,
        transactions: Vec<Transaction>,
    },
    /// The next block does not build on the given parent.
    Diverged,
}

/// A block, and those of its transactions that are wanted without leaving a log.
struct Sighting {
    header: Header,
    wanted: Vec<B256>,
    /// The accounts to watch may be others from the next block on.
    moves_a_vault: bool,
}

/// How many blocks to ask for logs of. Providers have limits of every kind and word their refusals
/// in every way, so it is halved on any refusal, and grows slowly.
#[derive(Clone, Copy, Debug)]
pub struct Span(pub u64);

impl Span {
    /// Gives the error back if not even one block was answered.
    pub(super) fn after_refusal(&mut self, asked: u64, error: EvmError) -> Result<(), EvmError> {
        match error {
            EvmError::Refused(_) if asked > 1 => self.0 = asked / 2,
            error => return Err(error),
        }
        Ok(())
    }

    pub(super) fn after_answer(&mut self, asked: u64) {
        self.0 = self.0.max(asked + asked / 16 + 1);
    }
}

impl Default for Span {
    fn default() -> Self {
        Self(LOG_RANGE_BLOCKS)
    }
}

impl Reader {
    /// Reads from the block `next` towards `head`, at least one block.
    pub async fn read(
        &self,
        watch: &Watch,
        span: &mut Span,
        next: u64,
        parent: Option<&str>,
        head: u64,
    ) -> Result<Read, EvmError> {
        let (hits, blocks) = match head - next < NEAR_TIP_BLOCKS {
            true => self.by_hash(watch, next, head).await?,
            false => {
                self.by_range(watch, span, next, head - NEAR_TIP_BLOCKS)
                    .await?
            }
        };
        if parent.is_some_and(|parent| parent != hex(blocks[0].header.parent_hash)) {
            return Ok(Read::Diverged);
        }
        let end = blocks.iter().position(|block| block.moves_a_vault);
        let blocks = &blocks[..=end.unwrap_or(blocks.len() - 1)];
        let headers = BTreeMap::from_iter(blocks.iter().map(|it| (it.header.height, it.header)));
        let mut wanted = BTreeSet::new();
        for block in blocks {
            wanted.extend(block.wanted.iter().map(|hash| (block.header.height, *hash)));
        }
        for hit in hits {
            match headers.get(&hit.height) {
                Some(header) if header.hash != hit.block_hash => return Err(self.unsteady()),
                Some(_) => drop(wanted.insert((hit.height, hit.transaction_hash))),
                None => {}
            }
        }
        let fetch = |(height, hash)| self.transaction(watch, headers[&height], hash);
        let transactions = all(Vec::from_iter(wanted.into_iter().map(fetch))).await?;
        Ok(Read::Blocks {
            last: blocks[blocks.len() - 1].header,
            transactions: transactions.into_iter().flatten().collect(),
        })
    }

    async fn by_hash(
        &self,
        watch: &Watch,
        next: u64,
        last: u64,
    ) -> Result<(Vec<Hit>, Vec<Sighting>), EvmError> {
        let (blocks, filters) = (
            self.blocks(watch, (next..=last).collect()).await?,
            watch.filters(),
        );
        let mut calls = Vec::new();
        for block in &blocks {
            calls.extend(
                filters
                    .iter()
                    .map(|it| self.node.logs_in(it, block.header.hash)),
            );
        }
        Ok((all(calls).await?.into_iter().flatten().collect(), blocks))
    }

    async fn by_range(
        &self,
        watch: &Watch,
        span: &mut Span,
        next: u64,
        most: u64,
    ) -> Result<(Vec<Hit>, Vec<Sighting>), EvmError> {
        let filters = watch.filters();
        let widest = if self.whole_blocks {
            WHOLE_BLOCKS
        } else {
            LOG_RANGE_BLOCKS
        };
        let (anchor, mut hits) = loop {
            let count = span.0.min(widest).min(most - next + 1);
            let last = next + count - 1;
            let anchor = self
                .node
                .header(last)
                .await?
                .ok_or_else(|| self.lacks(last))?;
            let calls = filters
                .iter()
                .map(|it| self.node.logs_between(it, next..=last));
            match all(Vec::from_iter(calls)).await {
                Ok(hits) => {
                    span.after_answer(count);
                    break (anchor, Vec::from_iter(hits.into_iter().flatten()));
                }
                Err(error) => span.after_refusal(count, error)?,
            }
        };
        hits.retain(|hit| (next..=anchor.height).contains(&hit.height));
        hits.sort_by_key(|hit| hit.height);
        let last = hits
            .get(BATCH_TRANSACTIONS)
            .map_or(anchor.height, |hit| hit.height);
        let heights: BTreeSet<u64> = match self.whole_blocks {
            true => (next..=last).collect(),
            false => hits
                .iter()
                .map(|hit| hit.height.min(last))
                .chain([next, last])
                .collect(),
        };
        let blocks = self.blocks(watch, heights.into_iter().collect()).await?;
        // The same last block before and after means that all answers were of one branch.
        match self.node.header(anchor.height).await? == Some(anchor) {
            true => Ok((hits, blocks)),
            false => Err(self.unsteady()),
        }
    }

    /// Those that are next to each other build on each other.
    async fn blocks(&self, watch: &Watch, heights: Vec<u64>) -> Result<Vec<Sighting>, EvmError> {
        let blocks = all(Vec::from_iter(
            heights.into_iter().map(|it| self.block(watch, it)),
        ))
        .await?;
        let is_broken = |pair: &[Sighting]| {
            let (first, second) = (pair[0].header, pair[1].header);
            first.height + 1 == second.height && first.hash != second.parent_hash
        };
        match blocks.windows(2).any(is_broken) {
            true => Err(self.unsteady()),
            false => Ok(blocks),
        }
    }

    async fn block(&self, watch: &Watch, height: u64) -> Result<Sighting, EvmError> {
        let block = match self.whole_blocks {
            true => (self.node.whole_block(height).await?).map(|it| (it.header, it.transactions)),
            false => (self.node.header(height).await?).map(|header| (header, Vec::new())),
        };
        let block = block.filter(|(header, _)| header.height == height);
        let (header, mut listed) = block.ok_or_else(|| self.lacks(height))?;
        listed.retain(|Listed { call, .. }| {
            watch.payers.contains(&call.from)
                || call.to.is_some_and(|to| watch.payees.contains(&to))
        });
        let is_migration = |it: &Listed| {
            it.call
                .input
                .windows(7)
                .any(|it| it.eq_ignore_ascii_case(b"MIGRATE"))
        };
        Ok(Sighting {
            header,
            moves_a_vault: (listed.iter())
                .any(|it| watch.payers.contains(&it.call.from) && is_migration(it)),
            wanted: listed.into_iter().map(|it| it.hash).collect(),
        })
    }

    /// `None` if it failed.
    pub(super) async fn transaction(
        &self,
        watch: &Watch,
        block: Header,
        hash: B256,
    ) -> Result<Option<Transaction>, EvmError> {
        let receipt = self
            .node
            .receipt(hash)
            .await?
            .filter(|it| it.block_hash == block.hash);
        let receipt = receipt.ok_or_else(|| self.unsteady())?;
        if receipt.status.is_some_and(|status| status.is_zero()) {
            return Ok(None);
        }
        let mut evm = Evm {
            call: self
                .node
                .transaction(hash)
                .await?
                .ok_or_else(|| self.unsteady())?,
            logs: receipt.logs.into_iter().map(Into::into).collect(),
            traces: Vec::new(),
        };
        if self.traces && ENGINES.iter().any(|it| it.wants_trace(&self.chain, &evm)) {
            evm.traces = self.node.inner_calls(hash).await?;
            let is_watched = |to| watch.payees.contains(&to);
            (evm.traces).retain(|call| !call.value.is_zero() || call.to.is_some_and(is_watched));
        }
        Ok(Some(Transaction {
            chain: self.chain.name.clone(),
            network: self.network.clone(),
            height: block.height,
            block_hash: Some(hex(block.hash)),
            time: block.time,
            hash: hex(hash),
            body: Body::Evm(evm),
        }))
    }

    fn lacks(&self, height: u64) -> EvmError {
        self.node
            .unavailable(format_args!("it does not have block {height}"))
    }

    fn unsteady(&self) -> EvmError {
        self.node
            .unavailable("its answers are of different branches, or it lacks a receipt")
    }
}

/// The answers, in order.
async fn all<T>(calls: Vec<impl Future<Output = Result<T, EvmError>>>) -> Result<Vec<T>, EvmError> {
    stream::iter(calls)
        .buffered(RPC_CONCURRENCY)
        .try_collect()
        .await
}
