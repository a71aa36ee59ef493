//! The block-poller: coin node -> decoder -> Decoder DB, of which it is the only writer.

use std::sync::Arc;

use tokio::time::{Instant, timeout_at};

use super::Chain;
use super::fault::Fault;
use super::health::Role;
use super::worker::{Next, Worker};
use crate::chain::{BlockFeed, BlockRef, ChainParams, CoinNode, Fed};
use crate::decoder::Decoder;
use crate::limits::{COMMIT_BYTES, COMMIT_DELAY, POLL_INTERVAL};
use crate::messages::{Mailbox, Unwind};
use crate::probe::{Probe, Step};
use crate::storage::changes::BlockDelta;
use crate::storage::{Database, StoreError, Writer};

pub struct BlockPoller {
    chain: Arc<Chain>,
    params: &'static ChainParams,
    coin_node: CoinNode,
    probe: Probe,
    /// Cleared by any failed call: another node may answer at the same address afterwards.
    coin_node_checked: bool,
    session: Option<Session>,
    feed: Option<BlockFeed>,
}

/// The store and the decoder's state, standing at the same block between steps.
struct Session {
    writer: Writer,
    decoder: Decoder,
    tip: Option<BlockRef>,
}

impl Worker for BlockPoller {
    const ROLE: Role = Role::BlockPoller;
    type Request = Unwind;

    fn new(chain: Arc<Chain>) -> Self {
        Self {
            params: ChainParams::of(chain.plan.id),
            coin_node: chain
                .plan
                .coin_node
                .clone()
                .expect("only a chain with a coin node has a poller"),
            probe: chain.probe(Self::ROLE),
            coin_node_checked: false,
            session: None,
            feed: None,
            chain,
        }
    }

    fn mailbox(chain: &Chain) -> &Mailbox<Unwind> {
        &chain.poller
    }

    async fn step(&mut self) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        let mut blocks = Vec::new();
        let next = self.fetch(&mut session, &mut blocks).await;
        self.coin_node_checked = next.is_ok();
        // Blocks from before a failed call are good, and the decoder has moved past them.
        if !blocks.is_empty() {
            self.probe.passed(Step::Decoded).await;
            let committed = session.writer.commit(blocks).await?;
            self.chain.announce_commit(Database::Decoder, committed);
            self.probe.passed(Step::Published).await;
            self.chain.validator.wake();
        }
        self.session = Some(session);
        next
    }

    async fn serve(&mut self, Unwind { first, done }: Unwind) -> Result<Next, Fault> {
        let mut session = self.session().await?;
        if let Some(unwound) = session.writer.unwind(first).await? {
            self.feed = None;
            self.chain
                .announce_reorg(Database::Decoder, &unwound, &mut session.writer)
                .await?;
            session.tip = unwound.tip;
            unwound.restored.apply(&mut session.decoder)?;
            self.probe.passed(Step::Rewound).await;
        }
        self.session = Some(session);
        done.send(()).ok();
        Ok(Next::Now)
    }
}

impl BlockPoller {
    /// Takes the session. It is put back only if the work on it succeeds.
    async fn session(&mut self) -> Result<Session, StoreError> {
        if let Some(session) = self.session.take() {
            return Ok(session);
        }
        self.feed = None;
        let mut writer = self.chain.take_over(Database::Decoder, Self::ROLE).await?;
        self.chain.validator.wake();
        let mut decoder = Decoder::new(self.params);
        let tip = writer.reader().load(&mut decoder).await?;
        self.probe.passed(Step::Loaded).await;
        Ok(Session {
            writer,
            decoder,
            tip,
        })
    }

    /// Decodes the next blocks into `blocks`, as many as one transaction should take.
    async fn fetch(
        &mut self,
        session: &mut Session,
        blocks: &mut Vec<BlockDelta>,
    ) -> Result<Next, Fault> {
        if !self.coin_node_checked {
            self.coin_node.check().await?;
        }
        let feed = match self.feed.take() {
            Some(feed) => Some(feed),
            None => self.poll(session.tip).await?,
        };
        let Some(mut feed) = feed else {
            return Ok(Next::After(POLL_INTERVAL));
        };
        let (mut bytes, mut deadline) = (0, Instant::now() + COMMIT_DELAY);
        while bytes < COMMIT_BYTES {
            let fed = feed.next(&mut session.decoder, session.tip.map(|tip| tip.hash));
            let fed = if blocks.is_empty() {
                let first = fed.await;
                deadline = Instant::now() + COMMIT_DELAY;
                first
            } else {
                match timeout_at(deadline, fed).await {
                    Ok(fed) => fed,
                    Err(_) => break,
                }
            };
            match fed? {
                Fed::Block(delta) => {
                    bytes += delta.changes.size_bytes();
                    session.tip = Some(delta.block);
                    blocks.push(delta);
                }
                Fed::Diverged => {
                    self.chain.reorg_handler.wake();
                    return Ok(Next::After(POLL_INTERVAL));
                }
                Fed::End if blocks.is_empty() => return Ok(Next::After(POLL_INTERVAL)),
                Fed::End => return Ok(Next::Now),
            }
        }
        self.feed = Some(feed);
        Ok(Next::Now)
    }

    /// Starts a feed of the blocks that the coin node has beyond `ours`, if there are any.
    async fn poll(&self, ours: Option<BlockRef>) -> Result<Option<BlockFeed>, Fault> {
        let theirs = self.coin_node.tip().await?;
        self.chain.report(|health| health.coin_node = Some(theirs));
        let best = theirs.best;
        let next = ours.map_or(self.params.first_block, |tip| tip.height + 1);
        match ours {
            _ if best.height >= next => Ok(Some(BlockFeed::start(
                self.coin_node.clone(),
                next..=best.height,
            ))),
            None => Err(Fault::Wait(format!(
                "the coin node has not reached block {next}, where XChain begins"
            ))),
            Some(ours) if ours == best => Ok(None),
            Some(ours) => {
                // Only a different block at one of our heights is a reorg; the handler looks for one.
                self.chain.reorg_handler.wake();
                match best.height < ours.height {
                    true => Err(Fault::Wait(format!(
                        "the coin node is behind our block {}",
                        ours.height
                    ))),
                    false => Ok(None),
                }
            }
        }
    }
}
