//! How the tracker stands. The methods ask the coin node now; `/status` says what was last heard.

use serde_json::{Value, json};
use tokio::time::timeout;
use warp::http::StatusCode;
use warp::reply::Response;

use super::Tracker;
use crate::api::reply;
use crate::chain::BlockRef;
use crate::limits::utxo::{STALLED_AFTER, STATUS_PATIENCE};
use crate::utxo::{Coins, Progress};

impl Tracker {
    pub(super) async fn sync_status(&self) -> Value {
        let (progress, is_live) = self.live_progress().await;
        let mut status = heights(&progress);
        status["reorg_count"] = progress.reorgs.into();
        status["last_reorg_depth"] = progress.last_reorg_depth.into();
        if !is_live {
            status["node_height_stale"] = true.into();
        }
        if progress.mempool_failures > 0 {
            status["mempool_rpc_failures"] = progress.mempool_failures.into();
            status["last_mempool_error_at"] = progress.mempool_failed_at.into();
        }
        status
    }

    pub(super) async fn health(&self) -> Value {
        let (mut health, is_open) = (self.sync_status().await, self.set.totals().await.is_ok());
        health["status"] = match is_open {
            _ if health["halted"] == true => "halted".into(),
            true => "healthy".into(),
            false => "unhealthy".into(),
        };
        health["db"] = is_open.into();
        health
    }

    pub(super) async fn quiescence(&self) -> Value {
        let size = timeout(STATUS_PATIENCE, self.coin_node.mempool_size()).await;
        let size = size.ok().and_then(Result::ok);
        let (mut progress, is_live) = self.live_progress().await;
        progress.node_height = progress.node_height.filter(|_| is_live);
        let sync = progress.freshness();
        json!({
            "ready": sync.lag == Some(0) && progress.is_level && size == Some(0),
            "mempool_size": size.map_or(-1, |size| size as i64),
            "committed_height": sync.tracker_height,
            "tracker_height": sync.tracker_height,
            "node_height": sync.node_height,
            "lag": sync.lag,
        })
    }

    pub(super) async fn status(&self) -> Response {
        let totals = self.set.totals().await.ok();
        let progress = totals.map_or_else(|| *self.set.progress(), |(_, progress)| progress);
        let now = jiff::Timestamp::now().as_millisecond();
        let silent_ms = progress.node_answered_at.map(|at| now - at);
        let silent_ms = silent_ms.filter(|ms| *ms > STALLED_AFTER.as_millis() as i64);
        let (code, word) = match totals {
            _ if progress.is_halted => (StatusCode::SERVICE_UNAVAILABLE, "halted"),
            None => (StatusCode::SERVICE_UNAVAILABLE, "degraded"),
            _ if progress.is_rebuilding => (StatusCode::SERVICE_UNAVAILABLE, "rebuilding"),
            _ if silent_ms.is_some() => (StatusCode::SERVICE_UNAVAILABLE, "stalled"),
            _ => (StatusCode::OK, "ok"),
        };
        let mut status = heights(&progress);
        status["status"] = word.into();
        status["db"] = totals.is_some().into();
        status["request_gate"] = self.requests.usage();
        status["probe_gate"] = self.probes.usage();
        if let Some((totals, _)) = totals {
            status["txouts"] = totals.outputs.into();
            status["total_amount"] = Coins(totals.value as i128).to_string().into();
        }
        if let Some(silent_ms) = silent_ms {
            status["node_rpc_stale"] = true.into();
            status["stale_for_ms"] = silent_ms.into();
        }
        reply::json(code, &status)
    }

    /// With the coin node's height of now, and whether it answered.
    async fn live_progress(&self) -> (Progress, bool) {
        // Ours first: read afterwards, it could be above a height that was true when it was given.
        let mut progress = *self.set.progress();
        let theirs = timeout(STATUS_PATIENCE, self.coin_node.tip()).await;
        let theirs = theirs.ok().and_then(Result::ok);
        if let Some(theirs) = theirs {
            progress.hear(theirs, self.coin_node.params().chain.network);
            let is_rival =
                |ours: BlockRef| ours.height == theirs.best.height && ours != theirs.best;
            let is_astray = progress.is_rebuilding || progress.tip.is_some_and(is_rival);
            progress.is_level = !is_astray;
        }
        progress.is_level &= theirs.is_some();
        (progress, theirs.is_some())
    }
}

fn heights(progress: &Progress) -> Value {
    let sync = progress.freshness();
    let mut heights = json!(sync);
    heights["committed_height"] = sync.tracker_height.into();
    heights
}
