//! A follower's copy of one database. Each step is one transaction: rows go in, are read back and
//! checked, and only then, and once enough sources agree, is it committed.

mod balances;
mod check;
mod derived;
mod history;
mod intake;
mod ledger;
mod lists;
mod names;
mod roots;
mod verify;

use std::collections::BTreeSet;

pub use roots::read_stakes;
pub use verify::verify;

use self::check::Check;
use self::intake::Intake;
use super::client::{Download, LiveBlock, Piece, Rows, SourceError};
use super::{Attested, Topic};
use crate::commitment::Commitment;
use crate::limits::STEP_UNDO_BYTES;
use crate::probe::{self, Probe};
use crate::storage::catalogue::Travel;
use crate::storage::changes::{Change, Changes};
use crate::storage::live::LiveState;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::{Connection, write_changes};
use crate::storage::{Database, Restored, StoreError, Writer};

/// After a refusal, or a step that is not to be committed, drop it: that ends the transaction.
pub struct Replica {
    topic: Topic,
    writer: Writer,
    probe: Probe,
    commitment: Commitment,
    filled: Filled,
    tip: Option<Attested>,
    /// The source was past the tip when it sent it, so changed rows may show later values.
    is_tip_blurred: bool,
    prepared: Option<Landed>,
}

pub struct Step {
    /// The last block to keep: the tip, or the end of an earlier step. `None` keeps nothing.
    pub keep: Option<u64>,
    /// The lowest block that is replaced by another, as subscribers must hear.
    pub fork: Option<u64>,
    pub input: Input,
}

pub enum Input {
    Nothing,
    Blocks(Vec<LiveBlock>),
    Snapshot(Download),
    /// The whole of a decoder's `dispensers`.
    Dispensers(Vec<Rows>),
}

/// What a step did.
pub struct Landed {
    pub previous_height: Option<u64>,
    pub tip: Option<Attested>,
    pub fork: Option<u64>,
    /// Everything was replaced, so ids may have changed.
    pub is_fresh: bool,
    /// The source sent the rows that stock ones leave out.
    pub is_complete: bool,
    pub restored: Restored,
    pub blocks: Vec<LiveBlock>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Refusal {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Source(#[from] SourceError),
    /// The rows are not those that the hashes, or the copy's last block, allow.
    #[error("{0}")]
    Wrong(String),
    /// The source numbers its rows otherwise than the one that the copy came from.
    #[error("{0}")]
    ForeignIds(String),
}

impl Replica {
    pub async fn open(topic: Topic, mut writer: Writer, probe: Probe) -> Result<Self, StoreError> {
        let mut commitment = Commitment::new(topic.chain);
        let mut filled = Filled::default();
        if topic.database == Database::Indexer {
            writer.reader().load(&mut commitment).await?;
            filled = Filled::read(writer.connection()).await?;
        }
        let tip = Attested::stored_tip(writer.reader(), topic.database).await?;
        probe.passed(probe::Step::Loaded).await;
        Ok(Self {
            topic,
            writer,
            probe,
            commitment,
            filled,
            tip,
            is_tip_blurred: false,
            prepared: None,
        })
    }

    pub fn tip(&self) -> Option<&Attested> {
        self.tip.as_ref()
    }

    pub fn writer(&mut self) -> &mut Writer {
        &mut self.writer
    }

    pub fn is_in_step(&self) -> bool {
        self.prepared.is_some()
    }

    /// Does all of a step but commit it.
    pub async fn prepare(&mut self, step: Step) -> Result<(), Refusal> {
        let mut landed = Landed {
            previous_height: self.height(),
            tip: None,
            fork: step.fork,
            is_fresh: step.keep.is_none(),
            is_complete: true,
            restored: Restored::default(),
            blocks: Vec::new(),
        };
        self.writer.begin().await?;
        self.probe.passed(probe::Step::Begun).await;
        match step.keep {
            None => self.empty().await?,
            Some(keep) if Some(keep) < self.height() => landed.restored = self.unwind(keep).await?,
            Some(keep) if Some(keep) == self.height() => {}
            Some(_) => return Err(StoreError::Stale("the copy has moved".into()).into()),
        }
        match step.input {
            Input::Nothing => {}
            Input::Dispensers(pieces) => {
                let mut intake = Intake::new(self.writer.connection(), self.topic, None).await?;
                intake
                    .replace_dispensers(self.writer.connection(), &pieces)
                    .await?;
            }
            Input::Snapshot(download) => landed.is_complete = self.take_snapshot(download).await?,
            Input::Blocks(mut blocks) => {
                self.take_blocks(&mut blocks).await?;
                landed.is_complete = blocks.iter().all(|block| block.complete);
                blocks.retain(|block| Some(block.attested.height) >= step.fork);
                landed.blocks = blocks;
            }
        }
        self.probe.passed(probe::Step::Applied).await;
        landed.tip = self.tip.clone();
        landed.fork = landed.fork.min(self.height().map(|height| height + 1));
        self.prepared = Some(landed);
        Ok(())
    }

    pub async fn commit(&mut self) -> Result<Landed, StoreError> {
        let unprepared = || StoreError::Stale("no step is prepared".into());
        let landed = self.prepared.take().ok_or_else(unprepared)?;
        self.writer.connection().script("COMMIT").await?;
        self.probe.passed(probe::Step::Committed).await;
        Ok(landed)
    }

    fn height(&self) -> Option<u64> {
        self.tip.as_ref().map(|tip| tip.height)
    }

    async fn empty(&mut self) -> Result<(), StoreError> {
        let database = self.topic.database;
        let copied = database.catalogue().iter();
        let copied = copied.filter(|stored| stored.travel != Travel::Never);
        let mut tables = Vec::from_iter(copied.map(|stored| stored.table.name));
        tables.extend(["node_blocks", "node_undo"]);
        if database == Database::Indexer {
            tables.extend(Commitment::TABLES.iter().map(|table| table.name));
            tables.push("state_tree_roots");
        }
        let deletions = tables.iter().map(|name| format!("DELETE FROM `{name}`;"));
        let script = String::from_iter(deletions);
        self.writer.connection().script(&script).await?;
        self.commitment = Commitment::new(self.topic.chain);
        (self.tip, self.filled, self.is_tip_blurred) = (None, Filled::default(), false);
        Ok(())
    }

    async fn unwind(&mut self, keep: u64) -> Result<Restored, StoreError> {
        let database = self.topic.database;
        // Refunds are recognised by their unstakes, so they go before those are put back.
        derived::remove_refunds(self.writer.connection(), &self.filled, keep + 1).await?;
        let restored = self.writer.undo_steps(keep).await?;
        self.probe.passed(probe::Step::StateRestored).await;
        intake::delete_above(self.writer.connection(), database, keep).await?;
        self.probe.passed(probe::Step::HistoryDeleted).await;
        restored.apply(&mut self.commitment)?;
        self.tip = Attested::stored_at(self.writer.reader(), database, keep).await?;
        self.is_tip_blurred = false;
        Ok(restored)
    }

    /// Returns whether the source called the snapshot complete.
    async fn take_snapshot(&mut self, mut download: Download) -> Result<bool, Refusal> {
        let (keep, db) = (self.height(), self.writer.connection());
        let mut intake = Intake::new(db, self.topic, keep).await?;
        let (height, since, complete) = loop {
            match download.next().await? {
                Piece::Rows(piece) => intake.put(db, [&piece]).await?,
                Piece::End {
                    height,
                    since,
                    complete,
                } => break (height, since, complete),
            }
        };
        if since != keep.map(|keep| keep + 1) || Some(height) <= keep {
            let problem = "it sent other blocks than those that were asked for";
            return Err(Refusal::Wrong(problem.into()));
        }
        if complete && keep.is_some() && self.topic.database == Database::Decoder {
            intake.drop_unsent_dispensers(db).await?;
        }
        let check = Check::of_snapshot(height, download.roots);
        let is_complete = complete || keep.is_none();
        self.finish(intake, check, is_complete).await?;
        Ok(is_complete)
    }

    /// Takes as many of the blocks as can share a step, and leaves only those in the list.
    async fn take_blocks(&mut self, blocks: &mut Vec<LiveBlock>) -> Result<(), Refusal> {
        blocks.truncate(check::sharing_a_step(self.topic, &self.filled, blocks));
        blocks.iter_mut().for_each(intake::tidy);
        let (keep, db) = (self.height(), self.writer.connection());
        let check = Check::of_blocks(db, blocks).await?;
        let mut intake = Intake::new(db, self.topic, keep).await?;
        intake
            .put(db, blocks.iter().flat_map(|block| &block.tables))
            .await?;
        let is_complete = blocks.iter().all(|block| block.complete);
        self.finish(intake, check, is_complete).await?;
        let lacks_state = |last: &LiveBlock| last.attested.state_hash.is_none();
        self.is_tip_blurred =
            self.topic.database == Database::Indexer && blocks.last().is_some_and(lacks_state);
        Ok(())
    }

    async fn finish(
        &mut self,
        mut intake: Intake,
        check: Check,
        is_complete: bool,
    ) -> Result<(), Refusal> {
        self.probe.passed(probe::Step::RowsWritten).await;
        intake
            .expect_within(self.writer.connection(), check.last)
            .await?;
        self.filled.0.extend(&intake.tables);
        let tip = match self.topic.database {
            Database::Decoder => {
                check
                    .decoder(self.writer.reader(), self.tip.as_ref())
                    .await?
            }
            Database::Indexer => {
                let tip = ledger::check(self, &check, &mut intake).await?;
                let db = self.writer.connection();
                derived::follow_step(db, &mut intake, tip.height, is_complete).await?;
                tip
            }
        };
        let undo = intake.journal.undo.as_ref();
        if let (Some(previous), true) = (self.height(), self.is_tip_blurred) {
            self.writer.join_steps(previous).await?;
        }
        self.writer.end_step(tip.cursor(), undo).await?;
        (self.tip, self.is_tip_blurred) = (Some(tip), false);
        Ok(())
    }
}

/// The Indexer DB's tables that may have rows. Most chains have no stakes, contracts or bets, and
/// then no block pays for looking.
#[derive(Default)]
struct Filled(BTreeSet<&'static str>);

impl Filled {
    async fn read(db: &mut Connection) -> Result<Self, StoreError> {
        let mut filled = Self::default();
        for table in lists::optional_tables() {
            let sql = format!("SELECT 1 FROM `{table}` LIMIT 1");
            if !db.fetch(&sql, []).await?.is_empty() {
                filled.0.insert(table);
            }
        }
        Ok(filled)
    }

    fn has(&self, table: &str) -> bool {
        self.0.contains(table)
    }
}

/// Writes changes to keyed rows, and remembers them for a reorg.
struct Journal {
    /// `None` for a step that cannot be undone.
    undo: Option<Changes>,
    undo_bytes: usize,
}

impl Journal {
    async fn write(&mut self, db: &mut Connection, changes: Vec<Change>) -> Result<(), StoreError> {
        write_changes(db, &Vec::from_iter(&changes)).await?;
        if let Some(undo) = &mut self.undo {
            self.undo_bytes += changes.iter().map(Change::size_bytes).sum::<usize>();
            undo.extend(changes);
        }
        self.undo.take_if(|_| self.undo_bytes > STEP_UNDO_BYTES);
        Ok(())
    }
}

/// A query's row, read from left to right.
struct Cells(std::vec::IntoIter<Value>);

impl Cells {
    fn of(row: Row) -> Self {
        Self(row.into_iter())
    }

    /// `None` for a null.
    fn next<T: Cell>(&mut self) -> Option<T> {
        self.0.next().and_then(T::from_value)
    }

    fn number(&mut self) -> u64 {
        self.next().unwrap_or_default()
    }
}
