//! Looks through a chain's past for one leg, at a bounded cost.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use alloy_primitives::B256;

use super::client::unless_refused;
use super::{EvmError, Reader, Span};
use crate::bridge::Transaction;
use crate::bridge::search::{Filter, Search, Watch};
use crate::limits::bridge::{SEARCH_CALLS, SEARCH_TRANSACTIONS};

/// A time is placed to within this many blocks.
const GRAIN_BLOCKS: u64 = 64;
const REMEMBERED_TIMES: usize = 16_384;

pub struct Searcher {
    reader: Reader,
    /// A provider may allow far more for a narrow filter than a scan asks for.
    span: Span,
    times: BTreeMap<u64, u64>,
}

impl Searcher {
    pub fn new(reader: Reader) -> Self {
        Self {
            reader,
            span: Span(u32::MAX.into()),
            times: BTreeMap::new(),
        }
    }

    /// The transactions up to the block `top` that fit, in order. The look starts at the late end of
    /// `times` if `is_backwards`, and ends early where the provider refuses or the budget is spent.
    pub async fn find(
        &mut self,
        watch: &Watch,
        search: Search,
        times: RangeInclusive<u64>,
        is_backwards: bool,
        top: u64,
    ) -> Result<Vec<Transaction>, EvmError> {
        let places = match search {
            Search::Transaction(hash) => {
                let receipt = unless_refused(self.reader.node.receipt(hash).await)?.flatten();
                receipt.map(|it| (it.height, hash)).into_iter().collect()
            }
            Search::Logs { filter, word } => {
                let first = self.height_before(*times.start(), top).await?;
                let last = self.height_before(*times.end() + 1, top).await? + GRAIN_BLOCKS;
                self.hits(&filter, word, first..=last.min(top), is_backwards)
                    .await?
            }
        };
        let mut found = Vec::new();
        for (height, hash) in places.into_iter().filter(|(height, _)| *height <= top) {
            if let Some(block) = unless_refused(self.reader.node.header(height).await)?.flatten() {
                // One transaction that the provider has lost must not hold up every later search.
                found.extend(
                    self.reader
                        .transaction(watch, block, hash)
                        .await
                        .ok()
                        .flatten(),
                );
            }
        }
        Ok(found)
    }

    async fn hits(
        &mut self,
        filter: &Filter,
        word: Option<B256>,
        mut left: RangeInclusive<u64>,
        is_backwards: bool,
    ) -> Result<BTreeSet<(u64, B256)>, EvmError> {
        let mut places = BTreeSet::new();
        for _ in 0..SEARCH_CALLS {
            if left.is_empty() || places.len() == SEARCH_TRANSACTIONS {
                break;
            }
            let (first, last) = left.clone().into_inner();
            let count = self.span.0.min(last - first + 1);
            let (asked, rest) = match is_backwards {
                true => (
                    last + 1 - count..=last,
                    last.checked_sub(count).map(|end| first..=end),
                ),
                false => (first..=first + count - 1, Some(first + count..=last)),
            };
            let mut hits = match self.reader.node.logs_between(filter, asked).await {
                Ok(hits) => hits,
                Err(error) => match unless_refused(self.span.after_refusal(count, error))? {
                    Some(()) => continue,
                    // It is the filter or the age that it refuses, not the range.
                    None => {
                        self.span = Span::default();
                        break;
                    }
                },
            };
            self.span.after_answer(count);
            hits.retain(|hit| {
                word.is_none_or(|word| hit.data.chunks(32).any(|it| it == word.as_slice()))
            });
            if is_backwards {
                hits.reverse();
            }
            let room = SEARCH_TRANSACTIONS - places.len();
            places.extend(
                hits.iter()
                    .take(room)
                    .map(|it| (it.height, it.transaction_hash)),
            );
            let Some(rest) = rest else { break };
            left = rest;
        }
        Ok(places)
    }

    /// The last multiple of the grain whose block is before `time`, or 0. The probes lie on one
    /// grid, so that most are remembered from earlier searches.
    async fn height_before(&mut self, time: u64, top: u64) -> Result<u64, EvmError> {
        if self.times.len() > REMEMBERED_TIMES {
            self.times.clear();
        }
        let (mut height, mut step) = (0, top.next_power_of_two());
        while step >= GRAIN_BLOCKS {
            if height + step <= top && self.time_at(height + step).await? < time {
                height += step;
            }
            step /= 2;
        }
        Ok(height)
    }

    /// A block that the provider has dropped counts as very old.
    async fn time_at(&mut self, height: u64) -> Result<u64, EvmError> {
        if !self.times.contains_key(&height) {
            let header = unless_refused(self.reader.node.header(height).await)?.flatten();
            self.times.insert(height, header.map_or(0, |it| it.time));
        }
        Ok(self.times[&height])
    }
}
