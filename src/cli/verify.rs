//! `xchaind verify`

use std::collections::VecDeque;

use anyhow::{Context, ensure};

use super::ChainChoice;
use super::output::Output;
use crate::ledger::audit::{Audit, StakingRows, StoredRows};
use crate::limits::{COMMIT_BYTES, READ_BLOCKS};
use crate::storage::registry::TableRow;
use crate::storage::registry::indexer::commitment::TreeLeaf;
use crate::storage::registry::indexer::{Action, Balance, Block, IndexAddress, IndexTicker, Token};
use crate::storage::{Database, Reader, Store, StoreError};
use crate::sync::replica;

#[derive(clap::Args)]
pub struct Verify {
    #[command(flatten)]
    choice: ChainChoice,
}

impl Verify {
    pub async fn execute(self, output: &Output) -> anyhow::Result<()> {
        let mut config = self.choice.load()?;
        config.chains.retain(|chain| chain.ledger);
        ensure!(
            !config.chains.is_empty(),
            "there is no ledger to verify: `ledger` is false"
        );
        let mut verified = Vec::new();
        for chain in &config.chains {
            let store = chain.store(&config.engine, Database::Indexer);
            store.expect_current().await?;
            let (tip, checked): (anyhow::Result<_>, _) = match chain.is_follower() {
                true => (
                    replica::verify(&store).await.map_err(Into::into),
                    "hash chain and balance",
                ),
                false => (
                    verify(&store).await.map_err(Into::into),
                    "hash, root, balance and supply",
                ),
            };
            let tip = tip.with_context(|| format!("cannot verify {}", chain.id))?;
            verified.push((chain.id, tip, format!("every {checked} holds,")));
        }
        output.heights(verified)
    }
}

/// Reads one snapshot, and returns its height.
async fn verify(store: &Store) -> Result<Option<u64>, StoreError> {
    let (mut reader, mut audit) = (store.reader().await?, Audit::new(store.chain));
    reader.begin_snapshot().await?;
    let tip = reader.tip().await?.map(|tip| tip.height);
    if let Some(tip) = tip {
        check_history(&mut reader, &mut audit, tip).await?;
    }
    check_each::<Balance>(&mut reader, "id", |row| audit.balance(row)).await?;
    check_each::<Token>(&mut reader, "id", |row| audit.token(row)).await?;
    check_tree(&mut reader, &audit).await?;
    audit.finish().map_err(StoreError::Damaged)?;
    Ok(tip)
}

/// History is read a few blocks at a time. Names are live state, which the audit holds anyway.
async fn check_history(reader: &mut Reader, audit: &mut Audit, tip: u64) -> Result<(), StoreError> {
    let mut addresses = VecDeque::from(reader.between::<IndexAddress>("id", 0..=u64::MAX).await?);
    let mut ticks = VecDeque::from(reader.between::<IndexTicker>("id", 0..=u64::MAX).await?);
    let (mut next_height, mut next_action) = (0, 0);
    while let Some(heights) = reader
        .next_heights(next_height, READ_BLOCKS, COMMIT_BYTES)
        .await?
    {
        let last = *heights.end();
        let blocks: Vec<Block> = reader.between("block_index", heights.clone()).await?;
        let stored = |position: usize| blocks.get(position).map(|block| block.block_index);
        if let Some((_, height)) = heights
            .clone()
            .enumerate()
            .find(|&(at, height)| stored(at) != Some(height))
        {
            return Err(StoreError::Damaged(format!("block {height} is missing")));
        }
        let mut actions: Vec<Action> = reader.between("block_index", heights.clone()).await?;
        actions.sort_by_key(|action| action.action_index);
        let first_action = next_action;
        next_action = actions
            .last()
            .map_or(next_action, |action| action.action_index + 1);
        // The last blocks take all entries that are left, so that one without an action shows.
        let entries = first_action..=if last == tip {
            u64::MAX
        } else {
            next_action.saturating_sub(1)
        };
        let rows = StoredRows {
            blocks,
            addresses: std::iter::from_fn(|| addresses.pop_front_if(|row| row.block_index <= last))
                .collect(),
            ticks: std::iter::from_fn(|| ticks.pop_front_if(|row| row.block_index <= last))
                .collect(),
            actions,
            issues: reader.between("action_index", entries.clone()).await?,
            credits: reader.between("action_index", entries.clone()).await?,
            debits: reader.between("action_index", entries.clone()).await?,
            staking: StakingRows {
                stakes: reader.between("action_index", entries.clone()).await?,
                delegations: reader.between("action_index", entries.clone()).await?,
                revocations: reader.between("action_index", entries.clone()).await?,
                unstakes: reader.between("action_index", entries.clone()).await?,
            },
            escrows: reader.between("action_index", entries).await?,
            journal: reader.between("block_index", heights.clone()).await?,
            roots: reader.between("block_index", heights.clone()).await?,
            log: reader.between("block_index", heights.clone()).await?,
            epochs: reader.between("end_block", heights).await?,
        };
        audit.blocks(rows).map_err(StoreError::Damaged)?;
        next_height = last + 1;
    }
    Ok(())
}

async fn check_tree(reader: &mut Reader, audit: &Audit) -> Result<(), StoreError> {
    let differs = |leaf: &TreeLeaf| {
        let path = hex_simd::encode_to_string(&leaf.path, hex_simd::AsciiCase::Lower);
        format!("node_tree_leaves differs from the ledger at the path {path}")
    };
    let mut implied = audit.tree_leaves();
    let check = |stored: &TreeLeaf| match implied.next() {
        Some(leaf) if leaf == *stored => Ok(()),
        Some(leaf) if leaf.path < stored.path => Err(differs(&leaf)),
        _ => Err(differs(stored)),
    };
    check_each(reader, "path", check).await?;
    implied.next().map_or(Ok(()), |missing| {
        Err(StoreError::Damaged(differs(&missing)))
    })
}

async fn check_each<R: TableRow>(
    reader: &mut Reader,
    order: &str,
    mut check: impl FnMut(&R) -> Result<(), String>,
) -> Result<(), StoreError> {
    let visit = |row| check(&R::from_row(row)?).map_err(StoreError::Damaged);
    reader
        .scan(R::TABLE, &format!("ORDER BY t.`{order}`"), &[], visit)
        .await
}
