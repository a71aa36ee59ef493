//! The search for the point at which a store left its upstream. The caller does the reading.

use std::ops::RangeInclusive;

use bitcoin::BlockHash;

use super::BlockRef;
use crate::limits::FORK_SEARCH_BLOCKS;

/// Goes down in growing steps until a hash is the same on both sides.
pub struct ForkSearch {
    top: Option<u64>,
    span: u64,
    stale: Option<BlockRef>,
}

impl ForkSearch {
    /// `top` is the highest height that both sides have.
    pub fn down_from(top: u64) -> Self {
        Self {
            top: Some(top),
            span: 8,
            stale: None,
        }
    }

    /// The heights to compare next, or `None` at the end.
    pub fn heights(&self) -> Option<RangeInclusive<u64>> {
        self.top.map(|top| top.saturating_sub(self.span - 1)..=top)
    }

    /// Takes what the store has of those heights, and upstream's hash at each of them.
    pub fn compare(&mut self, stored: Vec<BlockRef>, upstream: Vec<Option<BlockHash>>) {
        let lowest = self.heights().map_or(0, |heights| *heights.start());
        self.top = stored.first().and_then(|it| it.height.checked_sub(1));
        self.span = FORK_SEARCH_BLOCKS.min(self.span * 4);
        for block in stored.into_iter().rev() {
            match upstream[(block.height - lowest) as usize] {
                Some(hash) if hash == block.hash => return self.top = None,
                Some(_) => self.stale = Some(block),
                None => {}
            }
        }
    }

    /// The lowest stored block at whose height upstream has another. An upstream that is merely
    /// shorter has none.
    pub fn first_stale(&self) -> Option<BlockRef> {
        self.stale
    }
}
