//! The hub's rows as input to one chain's ledger.
//!
//! A block is decided on one snapshot of the Hub DB, and commits a digest of each answer that it got.
//! When rows change, the questions that they can reach are asked again. So the ledger depends on the
//! hub's rows, and never on when they came.

mod barriers;
mod due;
mod prices;
mod review;
mod rounds;

use sha2::{Digest, Sha256};
use tokio::runtime::Handle;

pub use self::barriers::Barriers;
pub use self::due::validator_set;
use self::due::{Agenda, Past};
pub use self::prices::price_at;
use self::rounds::Rounds;
use crate::chain::ChainId;
use crate::decoder::DecodedBlock;
use crate::ledger::hub::{Answer, Due, HubData, HubUnavailable, Question};
use crate::ledger::{Ledger, Unapplied};
use crate::storage::changes::BlockDelta;
use crate::storage::hub::{Completeness, Mark, Reach};
use crate::storage::registry::indexer::readings::Reading;
use crate::storage::{Place, Reader, StoreError};

/// After an error, drop it.
pub struct Oracle {
    chain: ChainId,
    /// Nobody can prove an anchor on a chain that is made up, so its signers are believed.
    trusts_anchors: bool,
    hub: Reader,
    /// That of the open snapshot, or of the last.
    mark: Mark,
    rounds: Rounds,
    /// `None` until it is needed.
    agenda: Option<Agenda>,
    past: Past,
}

/// Prices up to `time` are complete, and later ones are not, for this reason.
pub struct Horizon {
    pub time: u64,
    pub reason: String,
}

/// Why a block has no delta. The ledger is then partly changed.
pub enum Undecided {
    Halt(String),
    /// It reads a price beyond the horizon.
    Early(String),
    Failed(StoreError),
}

/// One block's questions.
struct Inquiry<'a> {
    oracle: &'a mut Oracle,
    runtime: &'a Handle,
    block: &'a DecodedBlock,
    horizon: Option<&'a Horizon>,
    readings: Vec<Reading>,
    failure: Option<Undecided>,
}

impl Oracle {
    pub async fn open(
        hub: &Place,
        chain: ChainId,
        trusts_anchors: bool,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            chain,
            trusts_anchors,
            hub: hub.reader().await?,
            mark: Mark::default(),
            rounds: Rounds::default(),
            agenda: None,
            past: None,
        })
    }

    /// The next block follows the last one of this ledger.
    pub async fn follow(&mut self, ledger: &mut Reader) -> Result<(), StoreError> {
        self.go_back(due::past(ledger, u64::MAX).await?);
        Ok(())
    }

    /// The highest time of the blocks so far.
    pub fn time(&self) -> u64 {
        self.past.map_or(0, |(_, time)| time)
    }

    /// Until `end`, every answer comes from the rows as they are now.
    pub async fn begin(&mut self) -> Result<Mark, StoreError> {
        self.hub.begin_snapshot().await?;
        let mark = Mark::latest(self.hub.connection()).await?;
        if mark != self.mark {
            let reach = Reach::since(self.hub.connection(), self.mark).await?;
            self.rounds.forget_from(reach.round);
            (self.mark, self.agenda) = (mark, None);
        }
        Ok(mark)
    }

    pub async fn end(&mut self) -> Result<(), StoreError> {
        self.hub.end_snapshot().await
    }

    pub async fn completeness(&mut self) -> Result<Completeness, StoreError> {
        Completeness::read(self.hub.connection()).await
    }

    /// Applies a block, and adds what it read to its delta. It blocks, so it belongs on a thread
    /// that may.
    pub fn apply(
        &mut self,
        ledger: &mut Ledger,
        block: &DecodedBlock,
        horizon: Option<&Horizon>,
        runtime: &Handle,
    ) -> Result<BlockDelta, Undecided> {
        let mut inquiry = Inquiry {
            oracle: self,
            runtime,
            block,
            horizon,
            readings: Vec::new(),
            failure: None,
        };
        let applied = ledger.apply(block, &mut inquiry);
        let halt = |error: Unapplied| Undecided::Halt(error.to_string());
        let mut delta = inquiry.failure.map_or(applied.map_err(halt), Err)?;
        for reading in inquiry.readings {
            delta.changes.insert(reading);
        }
        Ok(delta)
    }

    /// `Due` must be asked once for each block, in order. `None` if the rows cannot tell.
    pub async fn answer(&mut self, question: &Question) -> Result<Option<Answer>, StoreError> {
        let hub = self.hub.connection();
        Ok(Some(match question {
            &Question::Due { height, time } => Answer::Due(self.due(height, time).await?),
            Question::PriceAtHeight { pair, height } => Answer::Prices(
                self.rounds
                    .latest(hub, pair, "reference_block", *height)
                    .await?,
            ),
            Question::PriceAtTime { pair, time } => Answer::Prices(
                self.rounds
                    .latest(hub, pair, "block_timestamp", *time)
                    .await?,
            ),
            Question::Prices { pair, window } => {
                Answer::Prices(prices::rounds_in(hub, pair, *window).await?)
            }
            Question::OraclePrices { feed, window } => {
                Answer::OraclePrices(prices::feed_in(hub, feed, *window).await?)
            }
            Question::IsMined(_) if self.trusts_anchors => Answer::IsMined(true),
            Question::IsMined(_) => return Ok(None),
        }))
    }
}

impl HubData for Inquiry<'_> {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        self.answer(question).map_err(|failure| {
            self.failure.get_or_insert(failure);
            HubUnavailable("the question has no answer".into())
        })
    }
}

impl Inquiry<'_> {
    fn answer(&mut self, question: &Question) -> Result<Answer, Undecided> {
        let (last_time, last_height) = match question {
            &Question::Due { height, time } if self.oracle.pass_if_idle(height, time) => {
                return Ok(Answer::Due(Due::default()));
            }
            Question::Due { .. } | Question::IsMined(_) => (None, None),
            Question::PriceAtHeight { height, .. } => (None, Some(*height)),
            Question::PriceAtTime { time, .. } => (Some(*time), None),
            Question::Prices { window, .. } | Question::OraclePrices { window, .. } => {
                (Some(window.to), None)
            }
        };
        if let Some(horizon) = self.horizon.filter(|it| it.time < self.block.time)
            && last_time.or(last_height).is_some()
        {
            return Err(Undecided::Early(horizon.reason.clone()));
        }
        let answer = self.runtime.block_on(self.oracle.answer(question));
        let unproven = || {
            Undecided::Halt(format!(
                "block {} pays a reward for an anchor, and this node cannot check ANCHOR actions on DOGE",
                self.block.block.height
            ))
        };
        let answer = answer.map_err(Undecided::Failed)?.ok_or_else(unproven)?;
        if answer != Answer::Due(Due::default()) {
            self.readings.push(Reading {
                block_index: self.block.block.height,
                position: self.readings.len() as u64,
                last_time,
                last_height,
                question: serde_json::to_string(question).expect("a question always serialises"),
                digest: digest(&answer),
            });
        }
        Ok(answer)
    }
}

fn digest(answer: &Answer) -> Vec<u8> {
    Sha256::digest(serde_json::to_vec(answer).expect("an answer always serialises"))[..16].to_vec()
}
