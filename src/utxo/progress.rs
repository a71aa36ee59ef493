//! How far the tracker has got, and so how far its answers can be trusted.

use serde::Serialize;

use crate::chain::{BlockRef, Network, NodeTip};
use crate::limits::utxo::SYNCED_LAG_BLOCKS;

/// The cause may name hosts and files, so it is not public.
const HALT_REASON: &str = "the node's /admin/actors gives the cause";

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub tip: Option<BlockRef>,
    pub node_height: Option<u64>,
    /// Unix milliseconds, as are the other times.
    pub node_answered_at: Option<i64>,
    pub node_is_downloading: bool,
    /// From reaching the coin node's tip until falling far behind it.
    pub is_level: bool,
    /// From finding a reorg too deep to undo until reaching the tip again.
    pub is_rebuilding: bool,
    pub is_halted: bool,
    pub reorgs: u64,
    pub last_reorg_depth: u64,
    pub mempool_is_whole: bool,
    pub mempool_failures: u64,
    pub mempool_failed_at: Option<i64>,
}

/// The `sync` object of an answer. An unknown height is -1.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Freshness {
    pub tracker_height: i64,
    pub node_height: i64,
    pub lag: Option<i64>,
    pub synced: bool,
    pub mempool_ready: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub halted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub halt_reason: Option<&'static str>,
}

impl Progress {
    pub fn hear(&mut self, theirs: NodeTip, network: Network) {
        self.node_height = Some(theirs.best.height);
        self.node_is_downloading = theirs.headers > theirs.best.height + SYNCED_LAG_BLOCKS
            || (theirs.initial_download && network != Network::Regtest);
    }

    pub fn freshness(&self) -> Freshness {
        let ours = self.tip.map(|tip| tip.height as i64);
        let theirs = self.node_height.map(|height| height as i64);
        let lag = theirs.zip(ours).map(|(theirs, ours)| theirs - ours);
        let is_near = lag.is_some_and(|lag| (0..=SYNCED_LAG_BLOCKS as i64).contains(&lag));
        let synced = is_near && self.is_level && !self.node_is_downloading && !self.is_halted;
        Freshness {
            tracker_height: ours.unwrap_or(-1),
            node_height: theirs.unwrap_or(-1),
            lag,
            synced,
            mempool_ready: synced && self.mempool_is_whole,
            halted: self.is_halted,
            halt_reason: self.is_halted.then_some(HALT_REASON),
        }
    }
}
