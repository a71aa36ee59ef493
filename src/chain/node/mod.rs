//! The client of a coin node: Bitcoin Core, Litecoin Core or Dogecoin Core.

mod credentials;
mod error;
mod history;
mod http;
mod mempool;
mod rpc;

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Txid};
use tokio::sync::Semaphore;
use url::Url;

pub use self::credentials::Credentials;
pub use self::error::NodeError;
pub(super) use self::error::code;
use self::error::{CallError, PRUNED_REMEDY};
use self::http::Http;
use self::rpc::Rpc;
use super::block::{Block, Transaction};
use super::{BlockRef, ChainParams};
use crate::lock::Lock;
use crate::task::blocking;

/// A coin node serves four calls at a time by default, and other clients need one.
const MAX_CALLS: u32 = 3;
/// How long we keep to one call at a time after the coin node said that it is busy.
const QUIET_PERIOD: Duration = Duration::from_secs(60);
/// The waits before a call that met a busy node is sent again.
const BUSY_WAITS_MS: [u64; 3] = [50, 150, 400];
const HASHES_PER_CALL: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeTip {
    pub best: BlockRef,
    /// The height of the best header, which is above `best` while the coin node catches up.
    pub headers: u64,
    pub initial_download: bool,
    /// The timestamp of `best`.
    pub time: u64,
}

/// Clones share one limit on concurrent calls.
#[derive(Clone)]
pub struct CoinNode(Arc<Shared>, Lane);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lane {
    Ledger,
    Aside,
}

struct Shared {
    params: &'static ChainParams,
    /// The scheme, host and port. The rest of a URL may hold a secret.
    origin: String,
    rpc: Rpc,
    calls: Arc<Semaphore>,
    calls_aside: Arc<Semaphore>,
    last_busy: Mutex<Option<Instant>>,
    last_tip: Mutex<Option<NodeTip>>,
}

impl CoinNode {
    pub fn new(params: &'static ChainParams, url: &Url, credentials: Credentials) -> Self {
        let shared = Shared {
            params,
            origin: url.origin().ascii_serialization(),
            rpc: Rpc::new(Http::new(url, credentials)),
            calls: Arc::new(Semaphore::new(MAX_CALLS as usize)),
            calls_aside: Arc::new(Semaphore::new(MAX_CALLS as usize - 1)),
            last_busy: Mutex::default(),
            last_tip: Mutex::default(),
        };
        Self(Arc::new(shared), Lane::Ledger)
    }

    /// A clone for work that the ledger does not need. However slow or many their calls, such
    /// clones leave the ledger one of its own.
    pub fn aside(&self) -> Self {
        Self(self.0.clone(), Lane::Aside)
    }

    pub fn params(&self) -> &'static ChainParams {
        self.0.params
    }

    pub fn origin(&self) -> &str {
        &self.0.origin
    }

    /// Makes sure that the coin node is on our chain, has every block and can find any transaction.
    pub async fn check(&self) -> Result<(), NodeError> {
        let genesis = self.call(Rpc::genesis).await?;
        if genesis != self.params().genesis {
            return Err(self.unusable(self.wrong_chain(genesis)));
        }
        if self.call(Rpc::chain_info).await?.pruned {
            return Err(self.unusable(PRUNED_REMEDY));
        }
        // Dogecoin has no `getindexinfo`, but every node says why it cannot find a transaction.
        self.call(|rpc| match rpc.transactions(&[Txid::all_zeros()])?.pop() {
            Some(Err(error)) if !error.is_unknown_transaction() => Err(error),
            _ => Ok(()),
        })
        .await
    }

    /// One call, and a second one if the best block has changed.
    pub async fn tip(&self) -> Result<NodeTip, NodeError> {
        let info = self.call(Rpc::chain_info).await?;
        let (height, hash) = (info.blocks, info.bestblockhash);
        let last = *self.0.last_tip.locked();
        let time = match last.filter(|last| last.best.hash == hash) {
            Some(last) => last.time,
            None => self.call(move |rpc| rpc.block_time(hash)).await?,
        };
        let tip = NodeTip {
            best: BlockRef { height, hash },
            headers: info.headers,
            initial_download: info.initialblockdownload,
            time,
        };
        *self.0.last_tip.locked() = Some(tip);
        Ok(tip)
    }

    /// The hash at each height of the coin node's best chain, and `None` above its tip.
    pub async fn block_hashes(
        &self,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<Option<BlockHash>>, NodeError> {
        let found = |answer: Result<_, CallError>| match answer {
            Err(error) if error.is_code(code::OUT_OF_RANGE) => Ok(None),
            other => other.map(Some),
        };
        let mut hashes = Vec::new();
        loop {
            let next = heights.clone().skip(hashes.len()).take(HASHES_PER_CALL);
            let next: Vec<_> = next.collect();
            if next.is_empty() {
                return Ok(hashes);
            }
            let call = move |rpc: &Rpc| rpc.block_hashes(&next)?.into_iter().map(found).collect();
            hashes.extend(self.call::<Vec<_>>(call).await?);
        }
    }

    /// The block's bytes. Its header has that hash; [`Block::parse`] checks the rest.
    pub async fn raw_block(&self, hash: BlockHash) -> Result<Vec<u8>, NodeError> {
        Ok(self.raw_blocks(vec![hash]).await?.swap_remove(0))
    }

    /// The first of these blocks, as many as fit in one reply and at least one.
    pub(super) async fn raw_blocks(
        &self,
        hashes: Vec<BlockHash>,
    ) -> Result<Vec<Vec<u8>>, NodeError> {
        let checked = |(raw, hash): (Result<Vec<u8>, _>, _)| match raw? {
            raw if Block::hash_of(&raw) == Some(hash) => Ok(raw),
            _ => Err(CallError::Garbled),
        };
        self.call(move |rpc| {
            rpc.blocks(&hashes)?
                .into_iter()
                .zip(hashes.iter().copied())
                .map(checked)
                .collect()
        })
        .await
    }

    /// The first of these transactions, as many as fit in one reply and at least one.
    pub async fn transactions(&self, txids: Vec<Txid>) -> Result<Vec<Transaction>, NodeError> {
        let coin = self.params().chain.coin;
        let checked = move |(raw, txid): (Result<Vec<u8>, CallError>, _)| {
            let transaction = Transaction::parse(coin, raw?.into()).ok();
            transaction
                .filter(|found| found.txid() == txid)
                .ok_or(CallError::Garbled)
        };
        self.call(move |rpc| {
            rpc.transactions(&txids)?
                .into_iter()
                .zip(txids.iter().copied())
                .map(checked)
                .collect()
        })
        .await
    }

    pub(super) fn unavailable(&self, reason: impl fmt::Display) -> NodeError {
        NodeError::Unavailable(format!("{self}: {reason}"))
    }

    pub(super) fn unusable(&self, reason: impl fmt::Display) -> NodeError {
        NodeError::Unusable(format!("{self}: {reason}"))
    }

    fn wrong_chain(&self, genesis: BlockHash) -> String {
        let theirs = ChainParams::all().find(|params| params.genesis == genesis);
        let theirs = theirs.map_or("an unknown chain".into(), |params| params.chain.to_string());
        let ChainParams {
            chain,
            genesis: ours,
            ..
        } = self.params();
        format!(
            "it is on {theirs} (genesis {genesis}), not on {chain} (genesis {ours}); \
             correct rpc_url, coin or network"
        )
    }

    /// Runs a blocking call within the limit on concurrency, and again if the node is busy.
    async fn call<T: Send + 'static>(
        &self,
        call: impl Fn(&Rpc) -> Result<T, CallError> + Send + Sync + 'static,
    ) -> Result<T, NodeError> {
        let call = Arc::new(call);
        let mut waits_ms = BUSY_WAITS_MS.into_iter();
        loop {
            let is_quiet = self
                .0
                .last_busy
                .locked()
                .is_some_and(|at| at.elapsed() < QUIET_PERIOD);
            let share = if is_quiet { MAX_CALLS } else { 1 };
            let aside = match self.1 {
                Lane::Ledger => None,
                Lane::Aside => Some(self.0.calls_aside.clone().acquire_owned().await),
            };
            let permit = self.0.calls.clone().acquire_many_owned(share).await;
            let (node, call) = (self.clone(), call.clone());
            // The call goes on when its caller is cancelled, so it holds the permit itself.
            let outcome = blocking(move || {
                let _permits = (aside, permit);
                call(&node.0.rpc)
            });
            match (outcome.await, waits_ms.next()) {
                (Ok(value), _) => return Ok(value),
                (Err(CallError::Busy), Some(wait_ms)) => {
                    *self.0.last_busy.locked() = Some(Instant::now());
                    let jittered = fastrand::u64(wait_ms / 2..=wait_ms);
                    tokio::time::sleep(Duration::from_millis(jittered)).await;
                }
                (Err(error), _) if error.is_permanent() => return Err(self.unusable(error)),
                (Err(error), _) => return Err(self.unavailable(error)),
            }
        }
    }
}

impl fmt::Display for CoinNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "coin node at {}", self.0.origin)
    }
}

impl fmt::Debug for CoinNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
