//! A coin's unspent outputs: the confirmed ones in LevelDB, and the mempool's in memory.
//!
//! Work on the store outlives an actor that is killed. So writes take turns on one thread, and each
//! checks its premise against the cursor, and brings what is in memory up to date itself.

mod answers;
mod keys;
mod level;
mod read;
mod write;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, RwLock};

use tokio::sync::Semaphore;

use self::level::Level;
use super::{Engine, StoreError};
use crate::chain::{BlockRef, ChainId, ChainParams};
use crate::limits::utxo::READS_AT_ONCE;
use crate::lock::{Lock, SharedLock};
use crate::task::{Serial, blocking};
use crate::utxo::{Batch, Pending, Progress};

pub struct UtxoSet {
    params: &'static ChainParams,
    directory: PathBuf,
    /// `None` until the first write, and after a failed one.
    level: RwLock<Option<Level>>,
    writes: Serial,
    pending: RwLock<Pending>,
    progress: Mutex<Progress>,
    reads: Arc<Semaphore>,
}

/// What became of a reorg.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwinding {
    /// The block was not there any more.
    Needless,
    Undone {
        depth: u64,
    },
    /// It went below the undo data, so the set is empty now.
    Emptied {
        depth: u64,
    },
}

impl UtxoSet {
    pub fn directory(data_dir: &Path, ChainId { coin, network }: ChainId) -> PathBuf {
        data_dir.join(format!(
            "{}_{coin}_{network:?}_Utxo",
            Engine::DEFAULT_PREFIX
        ))
    }

    pub fn new(chain: ChainId, directory: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            params: ChainParams::of(chain),
            directory,
            level: RwLock::default(),
            writes: Serial::start("utxo-writer"),
            pending: RwLock::default(),
            progress: Mutex::default(),
            reads: Arc::new(Semaphore::new(READS_AT_ONCE)),
        })
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.locked()
    }

    /// Opens the store if need be, once any earlier write has ended.
    pub async fn tip(self: &Arc<Self>) -> Result<Option<BlockRef>, StoreError> {
        self.writer(|set| Ok(set.progress().tip)).await
    }

    pub async fn blocks(
        self: &Arc<Self>,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<BlockRef>, StoreError> {
        self.writer(|set| set.opened(|level| level.view().blocks(heights)))
            .await
    }

    /// The blocks' transactions leave the mempool with it.
    pub async fn commit(self: &Arc<Self>, mut batch: Batch) -> Result<(), StoreError> {
        self.writer(move |set| {
            let inputs = set.opened(|level| level.commit(&mut batch))?;
            let tip = batch.blocks.last().copied();
            if inputs > 0 {
                let (chain, height) = (set.params.chain, tip.map(|tip| tip.height));
                tracing::warn!(%chain, height, inputs, "passed over inputs that spend no known output");
            }
            if batch.blocks.len() > 1 {
                // Catching up frees buffers far faster than the allocator returns them by itself.
                mimalloc::collect(true);
            }
            let mut pending = set.pending.exclusive();
            for (txid, _) in batch.undo.iter().flat_map(|undo| &undo.transactions) {
                pending.remove_mined(*txid);
            }
            set.progress().tip = tip;
            Ok(())
        })
        .await
    }

    /// Removes `first` and every later block, all at once.
    pub async fn unwind(self: &Arc<Self>, first: BlockRef) -> Result<Unwinding, StoreError> {
        self.writer(move |set| {
            let tip = set.progress().tip;
            let stored = set.opened(|level| level.view().block(first.height))?;
            let Some(tip) = tip.filter(|_| stored == Some(first)) else {
                return Ok(Unwinding::Needless);
            };
            let depth = tip.height - first.height + 1;
            // The dead branch's transactions return to the mempool, which has to be read again.
            set.progress().mempool_is_whole = false;
            let outcome = match set.opened(|level| level.unwind(first.height))? {
                true => Unwinding::Undone { depth },
                false => set.empty().map(|()| Unwinding::Emptied { depth })?,
            };
            set.open()?;
            let mut progress = set.progress();
            (progress.reorgs, progress.last_reorg_depth) = (progress.reorgs + 1, depth);
            Ok(outcome)
        })
        .await
    }

    pub async fn close(self: &Arc<Self>) {
        let set = self.clone();
        self.writes.run(move || *set.level.exclusive() = None).await;
    }

    pub async fn read_pending<T: Send + 'static>(
        self: &Arc<Self>,
        read: impl FnOnce(&Pending) -> T + Send + 'static,
    ) -> T {
        let set = self.clone();
        blocking(move || read(&set.pending.shared())).await
    }

    /// Queries wait meanwhile, so they see all of the change or none.
    pub async fn change_pending<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&mut Pending) -> T + Send + 'static,
    ) -> T {
        let set = self.clone();
        blocking(move || work(&mut set.pending.exclusive())).await
    }

    async fn writer<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let set = self.clone();
        let job = move || {
            let is_open = set.level.shared().is_some();
            let opening = if is_open { Ok(()) } else { set.open() };
            let outcome = opening.and_then(|()| work(&set));
            if !matches!(outcome, Ok(_) | Err(StoreError::Stale(_))) {
                *set.level.exclusive() = None;
            }
            outcome
        };
        self.writes.run(job).await
    }

    /// Opens the store if it is closed, and reads its tip.
    fn open(&self) -> Result<(), StoreError> {
        if self.level.shared().is_none() {
            let level = Level::open(&self.directory)?;
            *self.level.exclusive() = Some(level);
        }
        let tip = self.opened(|level| level.view().cursor())?.tip();
        self.progress().tip = tip;
        Ok(())
    }

    fn empty(&self) -> Result<(), StoreError> {
        {
            let mut progress = self.progress();
            (progress.is_rebuilding, progress.is_level) = (true, false);
        }
        *self.level.exclusive() = None;
        Level::discard(&self.directory)
    }

    fn opened<T>(
        &self,
        work: impl FnOnce(&Level) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let level = self.level.shared();
        let closed = || StoreError::Unavailable("it is closed".into());
        work(level.as_ref().ok_or_else(closed)?)
    }
}

impl fmt::Display for UtxoSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.directory.display().fmt(f)
    }
}
