//! Decoded blocks from a coin node.
//!
//! Fetching, parsing and finding sources each run ahead on a task of their own. Only the last step,
//! which needs the decoder's state, runs on the caller's.

mod batches;
mod blocks;
mod lookups;
mod mempool;

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use futures_util::stream;

pub use self::batches::BatchStream;
pub use self::blocks::BlockStream;
use self::lookups::Lookups;
pub use self::mempool::decode_mempool;
use super::block::Block;
use super::{BlockRef, CoinNode, NodeError};
use crate::decoder::{Decoder, ScannedBlock};
use crate::storage::changes::BlockDelta;
use crate::task::{Ahead, blocking};

#[derive(Debug)]
pub enum Fed {
    Block(BlockDelta),
    /// The next block does not build on the given parent.
    Diverged,
    /// The range is done, or the coin node's chain ends before it does.
    End,
}

type Scanned = Ahead<Result<Vec<ScannedBlock>, NodeError>>;

/// Decodes a range of heights in order. Its memory is bounded in bytes, and it stops when dropped.
pub struct BlockFeed {
    node: CoinNode,
    lookups: Lookups,
    /// The heights that have not been handed out.
    heights: RangeInclusive<u64>,
    /// `None` after an error.
    scanned: Option<Scanned>,
    /// The next block, while the sources of its payments to dispensers are looked up.
    detour: Option<Scanned>,
    ready: VecDeque<ScannedBlock>,
}

impl BlockFeed {
    pub fn start(node: CoinNode, heights: RangeInclusive<u64>) -> Self {
        let lookups = Lookups::new(node.clone());
        Self {
            scanned: Some(scan_ahead(&node, &lookups, &heights)),
            node,
            lookups,
            heights,
            detour: None,
            ready: VecDeque::new(),
        }
    }

    /// Decodes the next block, which must build on `parent` if that is given.
    ///
    /// The decoder changes only when a block is returned. The call is cancel-safe and loses no
    /// progress. After an error, the next call tries the same block again.
    pub async fn next(
        &mut self,
        decoder: &mut Decoder,
        parent: Option<BlockHash>,
    ) -> Result<Fed, NodeError> {
        loop {
            if let Err(error) = self.refill().await {
                (self.scanned, self.detour, self.ready) = Default::default();
                return Err(error);
            }
            let parent_differs =
                |next: &ScannedBlock| parent.is_some_and(|p| p != next.block.parent);
            if self.ready.front().is_some_and(parent_differs) {
                return Ok(Fed::Diverged);
            }
            let Some(mut block) = self.ready.pop_front() else {
                return Ok(Fed::End);
            };
            if let Some(delta) = decoder.decode(&mut block) {
                self.heights.next();
                return Ok(Fed::Block(delta));
            }
            let supplied = self.lookups.clone().supply(vec![block]);
            self.detour = Some(Ahead::spawn(stream::once(supplied)));
        }
    }

    /// Brings the next block, if there is one, to the front of `ready`.
    async fn refill(&mut self) -> Result<(), NodeError> {
        let source = match &mut self.detour {
            Some(detour) => detour,
            None if !self.ready.is_empty() => return Ok(()),
            None => self
                .scanned
                .get_or_insert_with(|| scan_ahead(&self.node, &self.lookups, &self.heights)),
        };
        let blocks = source.next().await.transpose()?;
        self.detour = None;
        for block in blocks.into_iter().flatten().rev() {
            self.ready.push_front(block);
        }
        Ok(())
    }
}

fn scan_ahead(node: &CoinNode, lookups: &Lookups, heights: &RangeInclusive<u64>) -> Scanned {
    let blocks = BlockStream::start(node.clone(), heights.clone());
    let state = (node.clone(), lookups.clone(), blocks);
    Ahead::spawn(stream::try_unfold(
        state,
        async |(node, lookups, mut blocks)| {
            let Some(batch) = blocks.next().await.transpose()? else {
                return Ok(None);
            };
            let scanned = scan(&node, lookups.clone(), batch).await?;
            Ok(Some((scanned, (node, lookups, blocks))))
        },
    ))
}

async fn scan(
    node: &CoinNode,
    lookups: Lookups,
    batch: Vec<(BlockRef, Block)>,
) -> Result<Vec<ScannedBlock>, NodeError> {
    let params = node.params();
    let has_segwit = params.bech32_prefix.is_some();
    if let Some((at, _)) = batch
        .iter()
        .find(|(_, block)| has_segwit && block.lacks_witnesses())
    {
        return Err(node.unusable(format_args!(
            "it sent block {} ({}) without witnesses; remove rpcserialversion=0 from its settings",
            at.height, at.hash
        )));
    }
    let cache = lookups.clone();
    let scan_one = move |(at, block): (BlockRef, Block)| {
        cache.remember(&block);
        ScannedBlock::new(params, at.height, block)
    };
    let scanned = blocking(move || batch.into_iter().map(scan_one).collect()).await;
    lookups.supply(scanned).await
}
