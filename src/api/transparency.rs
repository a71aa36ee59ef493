//! `/transparency`: the log of block hashes, its epochs' roots, and proofs.

use serde_json::{Value, json};

use super::public::{Place, Request};
use super::records::Query;
use super::reply::{self, Answer, Refusal};
use crate::commitment::log;
use crate::limits::LARGEST_LOG_PAGE;
use crate::protocol::js;
use crate::storage::registry::Cell;
use crate::storage::registry::indexer::commitment::{MerkleEpoch, SyncMeta};
use crate::storage::{Database, Reader, StoreError};
use crate::sync::Service;
use crate::sync::server::json::Object;

const INDEXER_ONLY: &str = "Transparency log is indexer-only";
const DEFAULT_PAGE: i64 = 100;

pub async fn roots(place: Place<'_>, request: &Request) -> Answer {
    let complaint = format!("{INDEXER_ONLY}. Decoder DB has no synthetic chain-of-state hashes.");
    let service = service(place, &complaint)?;
    let page = request.number("page").unwrap_or(0).max(0);
    let limit = request.number("limit").filter(|limit| *limit != 0);
    let limit = limit.unwrap_or(DEFAULT_PAGE).clamp(1, LARGEST_LOG_PAGE);
    let query = Query {
        table: "sync_meta",
        hidden: &["id"],
        clause: "ORDER BY block_index DESC LIMIT ? OFFSET ?",
        parameters: &[limit, page.saturating_mul(limit)].map(Cell::into_value),
    };
    let mut body = Object::default();
    body.field("page", page);
    body.field("limit", limit);
    body.field("total", service.counts().await?.1[query.table]);
    query.read_from(service).await?.listed(body, "results")
}

pub async fn latest(place: Place<'_>) -> Answer {
    let query = Query {
        table: "merkle_epochs",
        hidden: &[],
        clause: "ORDER BY epoch DESC LIMIT 1",
        parameters: &[],
    };
    let found = query
        .read_from(service(place, INDEXER_ONLY)?)
        .await?
        .first();
    found.unwrap_or_else(|| reply::ok(&json!({ "epoch": null, "merkle_root": null })))
}

pub async fn proof(place: Place<'_>, height: &str) -> Answer {
    let service = service(place, INDEXER_ONLY)?;
    let height = js::parse_int(height).filter(|height| *height >= 1);
    let height = height.ok_or_else(|| Refusal::not_found("Block not found"))?;
    let mut view = service.pool.view().await?;
    let proof = prove(&mut view, height as u64).await?;
    view.release();
    reply::ok(&proof.unwrap_or_else(|reason| json!({ "error": reason })))
}

async fn prove(
    reader: &mut Reader,
    height: u64,
) -> Result<Result<Value, &'static str>, StoreError> {
    let clause = "WHERE end_block >= ? ORDER BY end_block LIMIT 1";
    let epochs: Vec<MerkleEpoch> = reader.select(clause, &[height.into_value()]).await?;
    // A follower has its source's epochs, of whatever length, so the row must tell where it begins.
    let is_own = |it: &&MerkleEpoch| {
        let length = it.end_block.checked_div(it.epoch).unwrap_or(0);
        height >= it.start_block || height > it.end_block - length
    };
    let Some(epoch) = epochs.first().filter(is_own) else {
        return Ok(Err("epoch not yet committed"));
    };
    let heights = epoch.start_block..=epoch.end_block;
    let blocks: Vec<SyncMeta> = reader.between("block_index", heights).await?;
    if blocks.len() as u64 != epoch.leaf_count {
        return Ok(Err("epoch leaves incomplete"));
    }
    let Some(index) = blocks.iter().position(|it| it.block_index == height) else {
        return Ok(Err("block not found in epoch"));
    };
    let leaves = Vec::from_iter(blocks.iter().map(log::leaf));
    let proof = log::proof(&leaves, index);
    Ok(Ok(json!({
        "blockIndex": height,
        "epoch": epoch.epoch,
        "leaf": leaves[index],
        "merkleRoot": epoch.merkle_root,
        "verified": log::proves(&leaves[index], &proof, &epoch.merkle_root),
        "proof": proof,
    })))
}

fn service<'a>(place: Place<'a>, complaint: &str) -> Result<&'a Service, Refusal> {
    if place.database != Database::Indexer.name() {
        return Err(Refusal::bad_request(complaint));
    }
    Ok(place
        .find()
        .ok_or_else(|| Refusal::not_found("Chain/network not found"))?)
}
