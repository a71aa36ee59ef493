//! One attempt to move a copy on from one source: a bootstrap, a reorg, live blocks or a catch-up.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::panel::Peer;
use super::{Following, Keeper, Order, Position, Session};
use crate::limits::SOURCE_PATIENCE;
use crate::storage::{Database, Reader, StoreError};
use crate::sync::client::{Frame, SourceError};
use crate::sync::replica::{Input, Refusal, Step};
use crate::sync::{Attested, Topic};

/// A step, before its rows are at hand.
struct Plan {
    keep: Option<u64>,
    fork: Option<u64>,
    rows: Origin,
}

enum Origin {
    /// The step only unwinds.
    None,
    Frames(Vec<Frame>),
    /// Everything above `keep`, or everything.
    Snapshot,
}

fn no_quorum(block: &Attested) -> Refusal {
    let hash = block.hashes[0].as_deref().unwrap_or("none");
    let problem = format!("no quorum confirms its block {} ({hash})", block.height);
    SourceError::Unavailable(problem).into()
}

impl Following {
    /// Returns whether anything changed that makes another try worthwhile at once.
    pub(super) async fn try_source(
        &mut self,
        peer: usize,
        target: Option<u64>,
        session: &mut Session,
        keeper: &mut impl Keeper,
    ) -> Result<bool, StoreError> {
        self.panel.peers[peer].setback = None;
        let plan = match self.plan(peer, target, session).await {
            Ok(Some(plan)) => plan,
            Ok(None) => return Ok(false),
            Err(refusal) => return self.set_back(peer, refusal),
        };
        match self.carry_out(peer, &plan, keeper).await {
            Ok(position) => {
                if plan.keep.is_none() {
                    let peers = self.panel.peers.iter_mut();
                    peers.for_each(|peer| peer.has_foreign_ids = false);
                }
                if plan.fork.is_some() {
                    let mut view = self.panel.peers[peer].link.view();
                    view.fork.take_if(|fork| Some(*fork) >= plan.fork);
                }
                self.took_step(peer, &position);
                session.tip = position.tip;
                if let Some(tip) = &session.tip {
                    self.panel.compare(&mut session.reader, tip).await?;
                }
                Ok(true)
            }
            Err(refusal @ (Refusal::Store(_) | Refusal::Source(SourceError::Unavailable(_)))) => {
                self.set_back(peer, refusal)
            }
            Err(refusal) => match self.judge(peer, &plan, refusal, session).await {
                Ok(()) => Ok(true),
                Err(refusal) => self.set_back(peer, refusal),
            },
        }
    }

    fn set_back(&mut self, peer: usize, refusal: Refusal) -> Result<bool, StoreError> {
        match refusal {
            Refusal::Store(error) => return Err(error),
            other => self.panel.peers[peer].setback = Some(other.to_string()),
        }
        Ok(false)
    }

    async fn plan(
        &self,
        lead: usize,
        target: Option<u64>,
        session: &mut Session,
    ) -> Result<Option<Plan>, Refusal> {
        let (peer, store) = (&self.panel.peers[lead], &mut session.reader);
        let height = session.tip.as_ref().map(|tip| tip.height);
        let reached = target.min(peer.link.view().height);
        let (mut keep, mut fork) = (height, None);
        if let Some(tip) = &session.tip {
            fork = self.fork(peer, store, tip, reached > height).await?;
            if let Some(fork) = fork {
                if !self.panel.disowns(lead, store, tip).await? {
                    return Ok(None);
                }
                keep = store.step_below(fork).await?;
            }
        }
        if fork.is_none() && reached <= height {
            return Ok(None);
        }
        let frames = keep.map(|keep| peer.link.view().frames_after(keep, self.frames_at_once));
        let rows = match frames.filter(|frames| !frames.is_empty()) {
            _ if fork.is_some() && keep.map(|keep| keep + 1) == fork => Origin::None,
            Some(frames) if !peer.has_foreign_ids => {
                Origin::Frames(self.confirmed(lead, frames).await?)
            }
            _ if peer.has_foreign_ids && !self.may_start_over() => {
                let problem = "its ids differ from this copy's".into();
                return Err(SourceError::Unavailable(problem).into());
            }
            _ => {
                // No transfer is begun that could not be committed.
                if let (Some(height), true) = (reached, self.panel.quorum() > 1)
                    && let Some(block) = self.panel.ask(peer, height).await
                    && !self.panel.confirms(lead, &block).await
                {
                    return Err(no_quorum(&block));
                }
                keep = keep.filter(|_| !peer.has_foreign_ids);
                Origin::Snapshot
            }
        };
        Ok(Some(Plan { keep, fork, rows }))
    }

    /// Those at the front that a quorum vouches for.
    async fn confirmed(&self, lead: usize, mut frames: Vec<Frame>) -> Result<Vec<Frame>, Refusal> {
        if !self.panel.confirms(lead, &frames[0].attested).await {
            return Err(no_quorum(&frames[0].attested));
        }
        let lacks_quorum = |frame: &Frame| !self.panel.has_confirmed(lead, &frame.attested);
        let first_without = frames.iter().skip(1).position(lacks_quorum);
        frames.truncate(first_without.map_or(frames.len(), |position| position + 1));
        Ok(frames)
    }

    /// The lowest block of the copy that the source does not have, if there is evidence of one. A
    /// source that is merely shorter is none.
    async fn fork(
        &self,
        peer: &Peer,
        store: &mut Reader,
        tip: &Attested,
        is_behind: bool,
    ) -> Result<Option<u64>, Refusal> {
        let (announced, height, agrees) = {
            let mut view = peer.link.view();
            let agrees = view.says(tip.height).is_some_and(|it| it.agrees(tip));
            view.fork.take_if(|fork| agrees || *fork > tip.height);
            (view.fork, view.height, agrees)
        };
        let has_frames_after = |height| !peer.link.view().frames_after(height, 1).is_empty();
        // An announcement may be older than the copy, so one that would cost a transfer is checked.
        if let Some(fork) = announced
            && let Some(keep) = store.step_below(fork).await?
            && (keep + 1 == fork || has_frames_after(keep))
        {
            return Ok(announced);
        }
        let is_catching_up = is_behind && !has_frames_after(tip.height);
        let differs = self.panel.differs(peer, store, tip).await?;
        let has_evidence = announced.is_some() || differs.is_some();
        if agrees || !(has_evidence || is_catching_up) {
            return Ok(None);
        }
        match self.search(peer, store, tip.height).await {
            Ok(None) if announced.is_some() && height < Some(tip.height) => {
                Ok(announced.max(height.map(|height| height + 1)))
            }
            Ok(None) => {
                // The news was older than the copy.
                let mut view = peer.link.view();
                view.fork.take_if(|fork| Some(*fork) == announced);
                differs.inspect(|(height, _)| view.forget(*height));
                Ok(None)
            }
            // A catch-up on another branch fails its check, and then the search is repeated.
            Err(Refusal::Source(_)) if !has_evidence => Ok(None),
            found => found,
        }
    }

    async fn search(
        &self,
        peer: &Peer,
        store: &mut Reader,
        height: u64,
    ) -> Result<Option<u64>, Refusal> {
        let height = height.min(peer.link.view().height.unwrap_or(0));
        let searching = peer
            .source
            .first_difference(Topic::of(&self.store), store, height);
        Ok(searching.await??.map(|(ours, _)| ours.height))
    }

    async fn carry_out(
        &self,
        lead: usize,
        plan: &Plan,
        keeper: &mut impl Keeper,
    ) -> Result<Position, Refusal> {
        let (source, topic) = (&self.panel.peers[lead].source, Topic::of(&self.store));
        let Plan { keep, fork, .. } = *plan;
        let input = match &plan.rows {
            Origin::None => Input::Nothing,
            Origin::Frames(frames) => {
                let blocks = frames.iter().map(|frame| frame.parse(topic.database));
                Input::Blocks(blocks.collect::<Result<_, _>>()?)
            }
            Origin::Snapshot => {
                let (chain, database) = (topic.chain, topic.database.name());
                let since = keep.map(|keep| keep + 1);
                tracing::info!(%chain, database, %source, since, "fetching a snapshot");
                let missing = || SourceError::Unavailable("it has no such snapshot".into());
                Input::Snapshot(source.snapshot(topic, since).await?.ok_or_else(missing)?)
            }
        };
        let position = keeper
            .perform(Order::Prepare(Step { keep, fork, input }))
            .await?;
        if let (Origin::Snapshot, Some(tip)) = (&plan.rows, &position.tip) {
            // The others may not have the snapshot's last block yet.
            let deadline = Instant::now() + SOURCE_PATIENCE;
            while !self.panel.confirms(lead, tip).await {
                if Instant::now() > deadline {
                    keeper.perform(Order::Open).await?;
                    return Err(no_quorum(tip));
                }
                sleep(Duration::from_millis(100)).await;
            }
        }
        keeper.perform(Order::Commit).await
    }

    /// Rows that fail their check are a lie only if they were meant for the copy's own branch.
    async fn judge(
        &mut self,
        lead: usize,
        plan: &Plan,
        refusal: Refusal,
        session: &mut Session,
    ) -> Result<(), Refusal> {
        let peer = &self.panel.peers[lead];
        if let (Some(keep), false) = (plan.keep, matches!(refusal, Refusal::Source(_))) {
            let vouched =
                |tip: &Attested| peer.link.view().says(keep).is_some_and(|it| it.agrees(tip));
            match self.search(peer, &mut session.reader, keep).await {
                Ok(None) => {}
                Ok(fork) => {
                    let mut view = peer.link.view();
                    view.forget(keep);
                    view.fork = fork;
                    return Ok(());
                }
                Err(Refusal::Source(_)) if session.tip.as_ref().is_some_and(vouched) => {}
                Err(error) => return Err(error),
            }
        }
        let (peer, database) = (&mut self.panel.peers[lead], self.store.database);
        let is_blurred =
            |it: &Frame| database == Database::Indexer && it.attested.state_hash.is_none();
        match (&plan.rows, refusal) {
            (_, Refusal::ForeignIds(problem)) => {
                tracing::warn!(source = %peer.source, problem, "its rows do not fit this copy");
                peer.has_foreign_ids = true;
            }
            // Such a frame may hold rows of later blocks, and a catch-up settles it.
            (Origin::Frames(frames), _) if frames.iter().any(is_blurred) => {
                peer.link.view().drop_frames(|_, _| true)
            }
            // The blocks before the wrong one are good.
            (Origin::Frames(frames), _) if frames.len() > 1 => {
                self.frames_at_once = frames.len() / 2
            }
            (_, refusal) => peer.lie = Some(refusal.to_string()),
        }
        Ok(())
    }
}
