//! What blocks do to the coin's unspent outputs, in batches and ahead of the store.

use std::collections::VecDeque;

use futures_util::stream;
use tokio::time::{Instant, timeout_at};

use super::BlockStream;
use crate::chain::block::Block;
use crate::chain::{BlockRef, CoinNode, NodeError};
use crate::limits::utxo::{BATCH_DELAY, UNDO_BLOCKS};
use crate::task::{Ahead, Serial};
use crate::utxo::{Batch, BatchBuilder};

/// Holds at most two batches, and stops when it is dropped.
pub struct BatchStream(Ahead<Result<Batch, NodeError>>);

impl BatchStream {
    /// The blocks after `tip`, up to the height `last`. Those near it get undo data.
    pub fn start(node: CoinNode, tip: Option<BlockRef>, last: u64) -> Self {
        let first = tip.map_or(0, |tip| tip.height + 1);
        let gatherer = Gatherer {
            blocks: Some(BlockStream::start(node, first..=last)),
            tip,
            undo_from: (last + 1).saturating_sub(UNDO_BLOCKS),
            ready: VecDeque::new(),
            error: None,
            thread: Serial::start("utxo-batches"),
        };
        Self(Ahead::spawn(stream::unfold(
            gatherer,
            async |mut gatherer| Some((gatherer.next().await?, gatherer)),
        )))
    }

    /// `None` at the end of the range, where the coin node changed branches, and after an error.
    pub async fn next(&mut self) -> Option<Result<Batch, NodeError>> {
        self.0.next().await
    }
}

struct Gatherer {
    /// `None` once no more are to come.
    blocks: Option<BlockStream>,
    /// The last block that was fetched.
    tip: Option<BlockRef>,
    undo_from: u64,
    ready: VecDeque<(BlockRef, Block)>,
    /// Given after the blocks that came before it, which are good.
    error: Option<NodeError>,
    thread: Serial,
}

impl Gatherer {
    async fn next(&mut self) -> Option<Result<Batch, NodeError>> {
        let (mut builder, mut deadline) = (BatchBuilder::default(), Instant::now());
        while !builder.is_full() {
            if builder.is_empty() {
                self.refill().await;
                deadline = Instant::now() + BATCH_DELAY;
            } else {
                timeout_at(deadline, self.refill()).await.ok();
            }
            if self.ready.is_empty() {
                break;
            }
            let (mut ready, undo_from) = (std::mem::take(&mut self.ready), self.undo_from);
            let add = move || {
                while !builder.is_full()
                    && let Some((at, block)) = ready.pop_front()
                {
                    builder.add(at, &block, undo_from);
                }
                (builder, ready)
            };
            (builder, self.ready) = self.thread.run(add).await;
        }
        let batch = self.thread.run(move || builder.finish()).await;
        batch.map(Ok).or_else(|| self.error.take().map(Err))
    }

    async fn refill(&mut self) {
        let Some(blocks) = self.blocks.as_mut().filter(|_| self.ready.is_empty()) else {
            return;
        };
        let fetched = blocks.next().await.transpose();
        let fetched = fetched.unwrap_or_else(|error| {
            self.error = Some(error);
            None
        });
        let Some(fetched) = fetched else {
            self.blocks = None;
            return;
        };
        for (at, block) in fetched {
            if !at.follows(block.parent, self.tip) {
                self.blocks = None;
                return;
            }
            self.tip = Some(at);
            self.ready.push_back((at, block));
        }
    }
}
