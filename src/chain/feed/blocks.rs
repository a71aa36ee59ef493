//! Plain blocks, fetched and parsed ahead of their consumer.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use bytes::Bytes;
use futures_util::stream;

use crate::chain::block::{Block, Malformed};
use crate::chain::{BlockRef, CoinNode, NodeError};
use crate::task::{Ahead, blocking};

/// What a batch of blocks should come to. Larger blocks travel alone.
const TARGET_BATCH_BYTES: usize = 1 << 20;
/// Sizes are known only afterwards, and the coin node builds a whole reply in memory. This bounds
/// what that can cost it when full blocks follow empty ones.
const MAX_BATCH_BLOCKS: usize = 16;
const HASHES_AHEAD: u64 = 256;

type Batch<T> = Result<Vec<(BlockRef, T)>, NodeError>;

/// The blocks at a range of heights, in batches. It holds a fixed number of batches, each bounded
/// by the size of one reply, and stops when it is dropped.
///
/// The coin node may change branches meanwhile, so the consumer must check each block's parent.
pub struct BlockStream(Ahead<Batch<Block>>);

impl BlockStream {
    pub fn start(node: CoinNode, heights: RangeInclusive<u64>) -> Self {
        let fetcher = Fetcher {
            node: node.clone(),
            heights,
            known: VecDeque::new(),
            batch_blocks: 1,
        };
        let fetched = Ahead::spawn(stream::try_unfold(fetcher, async |mut fetcher| {
            Ok(fetcher.next().await?.map(|batch| (batch, fetcher)))
        }));
        let parsed = stream::try_unfold((node, fetched), async |(node, mut fetched)| {
            let Some(batch): Option<Batch<Bytes>> = fetched.next().await else {
                return Ok(None);
            };
            Ok(Some((parse(&node, batch?).await?, (node, fetched))))
        });
        Self(Ahead::spawn(parsed))
    }

    /// `None` at the end of the range or of the coin node's chain, and after an error. Cancel-safe.
    pub async fn next(&mut self) -> Option<Batch<Block>> {
        self.0.next().await
    }
}

struct Fetcher {
    node: CoinNode,
    /// The heights whose hashes are still to be asked for.
    heights: RangeInclusive<u64>,
    known: VecDeque<BlockRef>,
    batch_blocks: usize,
}

impl Fetcher {
    async fn next(&mut self) -> Result<Option<Vec<(BlockRef, Bytes)>>, NodeError> {
        if self.known.is_empty() && !self.heights.is_empty() {
            let (first, end) = (*self.heights.start(), *self.heights.end());
            let hashes = self
                .node
                .block_hashes(first..=end.min(first + HASHES_AHEAD - 1))
                .await?;
            let found = hashes.into_iter().map_while(|hash| hash);
            let blocks = found.zip(self.heights.by_ref());
            self.known = blocks
                .map(|(hash, height)| BlockRef { height, hash })
                .collect();
        }
        let wanted = self.known.iter().take(self.batch_blocks);
        let hashes: Vec<BlockHash> = wanted.map(|block| block.hash).collect();
        if hashes.is_empty() {
            return Ok(None);
        }
        let raws = self.node.raw_blocks(hashes).await?;
        let largest = raws.iter().map(Vec::len).fold(1, usize::max);
        let most = MAX_BATCH_BLOCKS.min(2 * raws.len());
        self.batch_blocks = (TARGET_BATCH_BYTES / largest).clamp(1, most);
        let blocks = self.known.drain(..raws.len());
        Ok(Some(
            blocks.zip(raws.into_iter().map(Bytes::from)).collect(),
        ))
    }
}

async fn parse(node: &CoinNode, batch: Vec<(BlockRef, Bytes)>) -> Batch<Block> {
    let coin = node.params().chain.coin;
    let parse_one = move |(at, raw): (BlockRef, Bytes)| match Block::parse(coin, raw.clone()) {
        Ok(block) => Ok((at, block)),
        Err(fault) => Err((at, raw, fault)),
    };
    let outcomes: Vec<_> = blocking(move || batch.into_iter().map(parse_one).collect()).await;
    let mut blocks = Vec::new();
    for outcome in outcomes {
        match outcome {
            Ok(block) => blocks.push(block),
            Err((at, raw, fault)) => return Err(judge(node, at, &raw, fault).await),
        }
    }
    Ok(blocks)
}

/// Damage in transit does not repeat itself, so only a block that comes again as it was is at fault.
async fn judge(node: &CoinNode, block: BlockRef, raw: &[u8], fault: Malformed) -> NodeError {
    let BlockRef { height, hash } = block;
    match node.raw_block(hash).await {
        Ok(again) if again == raw => node.unusable(format_args!(
            "block {height} ({hash}) cannot be parsed: {fault}; \
             upgrade xchaind if the block format has changed, or else reindex the coin node"
        )),
        Ok(_) => node.unavailable(format_args!("block {height} ({hash}) arrived garbled")),
        Err(error) => error,
    }
}
