//! Holds a validator's hashes against those of other servers.
//!
//! The rules here are those of XChain v0.10.0, and the public networks have changed theirs since.
//! So a later block of one of them is committed only once a witness has the same hashes.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::client::{Source, SourceError};
use super::{Attested, Topic};
use crate::backoff::Backoff;
use crate::chain::{ChainId, Network};
use crate::limits::{BRANCH_GRACE, SOURCE_PATIENCE, WITNESS_GRACE, WITNESS_WINDOW_BLOCKS};
use crate::storage::changes::BlockDelta;
use crate::storage::{Database, Reader, StoreError};

/// The end of 2026-08-21, the day of that release, in UTC.
const RULES_KNOWN_UNTIL: u64 = 1_787_356_800;

pub struct Witnesses {
    topic: Topic,
    witnesses: Vec<Witness>,
}

struct Witness {
    source: Source,
    /// What it said of the blocks that come next, fetched ahead to spare its rate limit.
    window: BTreeMap<u64, Attested>,
    /// The last of our blocks that it had too.
    agreed: Option<Attested>,
    differs_since: Option<Instant>,
    /// While no block depends on it, one that is down is not asked before this.
    rest_until: Instant,
    backoff: Backoff,
}

/// How many of the blocks may be committed, and why no more.
pub struct Clearance {
    pub count: usize,
    pub stop: Option<Stop>,
    /// Every witness has our last block.
    pub is_settled: bool,
}

impl Clearance {
    pub fn of_all(held: &[BlockDelta]) -> Self {
        Self {
            count: held.len(),
            stop: None,
            is_settled: true,
        }
    }
}

pub enum Stop {
    Wait(String),
    Halt(String),
}

enum Testimony {
    /// It has our blocks up to here.
    Agrees(Option<u64>),
    Differs(Box<(Attested, Attested)>),
    Absent(SourceError),
}

impl Witnesses {
    pub fn new(chain: ChainId, sources: &[Source]) -> Self {
        let witness = |source: &Source| Witness {
            source: source.clone(),
            window: BTreeMap::new(),
            agreed: None,
            differs_since: None,
            rest_until: Instant::now(),
            backoff: Backoff::up_to(Duration::from_secs(60)),
        };
        Self {
            topic: Topic {
                chain,
                database: Database::Indexer,
            },
            witnesses: sources.iter().map(witness).collect(),
        }
    }

    /// Compares the committed blocks in `store`, and those that are `held` to follow them.
    pub async fn clear(
        &mut self,
        store: &mut Reader,
        held: &[BlockDelta],
    ) -> Result<Clearance, StoreError> {
        let is_public = self.topic.chain.network != Network::Regtest;
        if self.witnesses.is_empty() && !is_public {
            return Ok(Clearance::of_all(held));
        }
        let held = &Vec::from_iter(held.iter().map(Attested::of_delta));
        let needs_witness = |it: &Attested| is_public && it.time >= Some(RULES_KNOWN_UNTIL);
        let top = match held.last() {
            Some(last) => Some(last.clone()),
            None => Attested::stored_tip(store, Database::Indexer).await?,
        };
        let (mut confirmed, mut notes, mut differences) = (None, Vec::new(), Vec::new());
        for witness in &mut self.witnesses {
            let (Some(top), source) = (&top, witness.source.clone()) else {
                continue;
            };
            if witness.rest_until > Instant::now() && !held.iter().any(needs_witness) {
                continue;
            }
            match witness.testify(self.topic, store, held, top).await? {
                Testimony::Agrees(height) => {
                    (confirmed, witness.differs_since) = (confirmed.max(height), None);
                    notes.push(format!("{source} does not have it yet"));
                }
                Testimony::Differs(pair) => {
                    confirmed = confirmed.max(pair.0.height.checked_sub(1));
                    differences.push((pair.0.height, witness.stop_for(&pair.0, &pair.1)));
                }
                Testimony::Absent(error) => {
                    witness.rest_until = Instant::now() + witness.backoff.next_delay();
                    notes.push(format!("{source}: {error}"));
                }
            }
        }
        let unconfirmed = held
            .iter()
            .find(|it| needs_witness(it) && Some(it.height) > confirmed);
        let waiting = unconfirmed.map(|block| (block.height, unconfirmed_stop(block, &notes)));
        let first = differences.into_iter().chain(waiting).min_by_key(|it| it.0);
        let limit = first.as_ref().map_or(u64::MAX, |(height, _)| *height);
        Ok(Clearance {
            count: held.partition_point(|block| block.height < limit),
            stop: first.map(|(_, stop)| stop),
            is_settled: self.witnesses.iter().all(|witness| witness.agreed == top),
        })
    }
}

fn unconfirmed_stop(block: &Attested, notes: &[String]) -> Stop {
    let height = block.height;
    match notes.is_empty() {
        true => Stop::Halt(format!(
            "block {height} is dated after XChain v0.10.0, whose rules this node has, so a witness \
             must confirm it. List a sync server of this network under `witnesses`"
        )),
        false => Stop::Wait(format!(
            "no witness has confirmed block {height}: {}",
            notes.join("; ")
        )),
    }
}

impl Witness {
    async fn testify(
        &mut self,
        topic: Topic,
        store: &mut Reader,
        held: &[Attested],
        top: &Attested,
    ) -> Result<Testimony, StoreError> {
        if self.agreed.as_ref() == Some(top) {
            return Ok(Testimony::Agrees(Some(top.height)));
        }
        let first = held.first().unwrap_or(top).height;
        let theirs = match self.blocks(topic, first, top.height).await {
            Ok(theirs) => theirs,
            Err(error) => return Ok(Testimony::Absent(error)),
        };
        let mut agreed = None;
        for theirs in theirs {
            let position = theirs.height.checked_sub(first);
            let ours = match position.and_then(|it| held.get(it as usize)) {
                Some(ours) => Some(ours.clone()),
                None => Attested::stored_at(store, topic.database, theirs.height).await?,
            };
            let Some(ours) = ours else { continue };
            // Two branches with the same hashes have the same ledger.
            if !ours.agrees(&Attested {
                time: None,
                ..theirs.clone()
            }) {
                self.window.clear();
                let mut pair = (ours, theirs);
                if agreed.is_none() {
                    match self
                        .source
                        .first_difference(topic, store, pair.0.height)
                        .await?
                    {
                        Ok(earlier) => pair = earlier.unwrap_or(pair),
                        Err(error) => {
                            tracing::warn!(%error, "cannot look for an earlier difference")
                        }
                    }
                }
                return Ok(Testimony::Differs(pair.into()));
            }
            agreed = Some(ours);
        }
        self.agreed = agreed;
        Ok(Testimony::Agrees(self.agreed.as_ref().map(|it| it.height)))
    }

    /// What it says of these blocks or, if it has none of them yet, of its last one.
    async fn blocks(
        &mut self,
        topic: Topic,
        first: u64,
        last: u64,
    ) -> Result<Vec<Attested>, SourceError> {
        self.window = self.window.split_off(&first);
        if !(self.window.contains_key(&first) && self.window.contains_key(&last)) {
            let unavailable = |problem: &str| SourceError::Unavailable(problem.into());
            let status = timeout(SOURCE_PATIENCE, self.source.tip(topic)).await;
            let status = status.map_err(|_| unavailable("no answer"))??;
            let tip = status.ok_or_else(|| unavailable("it does not serve this chain"))?;
            let Some(tip) = tip.clone().filter(|tip| tip.height > first) else {
                return Ok(Vec::from_iter(tip.filter(Attested::has_hashes)));
            };
            let end = tip.height.min(last.max(first + WITNESS_WINDOW_BLOCKS));
            let blocks = self.source.attested(topic, first..=end).await?;
            self.window = blocks.into_iter().map(|it| (it.height, it)).collect();
        }
        Ok(self
            .window
            .range(first..=last)
            .map(|(_, it)| it.clone())
            .collect())
    }

    /// One of the two may be about to follow a reorg, so a difference must last before it halts.
    fn stop_for(&mut self, ours: &Attested, theirs: &Attested) -> Stop {
        let is_other_branch = theirs.time.is_some_and(|time| Some(time) != ours.time);
        let (grace, advice) = match is_other_branch {
            true => (
                BRANCH_GRACE,
                "Its block has another time, so it is on another branch",
            ),
            false => (
                WITNESS_GRACE,
                "The network may have changed a rule since XChain v0.10.0",
            ),
        };
        let reason = format!(
            "the witness {} first differs at block {}, in its {}. {advice}",
            self.source,
            ours.height,
            ours.difference(theirs).unwrap_or("hashes"),
        );
        match self
            .differs_since
            .get_or_insert_with(Instant::now)
            .elapsed()
            >= grace
        {
            true => Stop::Halt(reason),
            false => Stop::Wait(reason),
        }
    }
}
