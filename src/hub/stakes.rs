//! Copies the BTC ledger's staking rows to the Hub DB, from a local chain or from a sync server.

use std::collections::BTreeMap;
use std::convert::Infallible;

use super::{HubLink, Interruption};
use crate::chain::{BlockRef, ChainId, Coin, Network};
use crate::limits::hub::STAKE_COPY_BLOCKS;
use crate::storage::hub::{STAKE_LOOKUPS, STAKE_TABLES, StakeChange};
use crate::storage::registry::{Cell, Value};
use crate::storage::{Database, Ids, Place, Reader, Selection, StoreError};
use crate::sync::Topic;
use crate::sync::client::{Event, Piece, Section, Source, SourceError};

/// Takes one step towards a local ledger's tip. Returns whether there is more to copy.
pub async fn copy_local(
    ledger: &mut Reader,
    hub: &mut Reader,
    link: &HubLink,
) -> Result<bool, StoreError> {
    ledger.begin_snapshot().await?;
    let step = next_step(ledger, hub).await?;
    ledger.end_snapshot().await?;
    let Some((change, has_more)) = step else {
        return Ok(false);
    };
    link.change_stakes(change).await?;
    Ok(has_more)
}

async fn next_step(
    ledger: &mut Reader,
    hub: &mut Reader,
) -> Result<Option<(StakeChange, bool)>, StoreError> {
    let (copied, tip) = (hub.tip().await?, ledger.tip().await?);
    let first_stake: Option<u64> = ledger
        .connection()
        .scalar(
            "SELECT block_index FROM stakes ORDER BY action_index LIMIT 1",
            [],
        )
        .await?;
    // A ledger without stakes costs the Hub DB no write.
    if copied == tip || (copied, first_stake) == (None, None) {
        return Ok(None);
    }
    let mut shared = copied;
    while let Some(BlockRef { height, .. }) = shared
        && ledger.blocks(height..=height).await?.pop() != shared
    {
        shared = last_below(hub, height).await?;
    }
    let first = shared.map_or(0, |it| it.height + 1);
    let last = first
        .max(first_stake.unwrap_or(u64::MAX))
        .saturating_add(STAKE_COPY_BLOCKS);
    let reached = ledger.blocks(last..=last).await?.pop().or(tip);
    let mut change = StakeChange {
        rewind: Some(first),
        rows: Vec::new(),
        tip: reached,
    };
    let mut names = BTreeMap::<&str, Ids>::new();
    for selection in selections(first, last) {
        let (stored, mut rows) = (selection.stored, Vec::new());
        selection
            .for_each(ledger.connection(), |row| rows.push(row.to_vec()))
            .await?;
        for (lookup, cell) in rows.iter().flat_map(|row| stored.lookups.iter().zip(row)) {
            if let (Some(lookup), Value::Int(id)) = (lookup, cell) {
                names.entry(lookup).or_default().insert(*id as u64);
            }
        }
        change.rows.push((stored, rows));
    }
    for (lookup, ids) in names {
        let (stored, mut rows) = (Database::Indexer.table(lookup), Vec::new());
        let named = Selection::among(stored, "id", ids);
        named
            .for_each(ledger.connection(), |row| rows.push(row.to_vec()))
            .await?;
        change.rows.push((stored, rows));
    }
    Ok(Some((change, reached != tip)))
}

/// The rows that the blocks wrote, and the earlier ones that they may have changed.
fn selections(first: u64, last: u64) -> Vec<Selection> {
    let from = |table, column| Selection::from(Database::Indexer.table(table), column, first);
    let up_to =
        |selection: Selection| selection.such_that("t.block_index <= ?", vec![last.into_value()]);
    let written = STAKE_TABLES.map(|table| from(table, "block_index"));
    let changed = [
        from("stakes", "deactivation_block"),
        from("delegations", "deactivation_block"),
        from("validator_rewards", "derive_block_index"),
    ];
    written.into_iter().chain(changed).map(up_to).collect()
}

async fn last_below(hub: &mut Reader, height: u64) -> Result<Option<BlockRef>, StoreError> {
    let steps = hub.blocks(0..=height).await?;
    Ok(steps.into_iter().rfind(|it| it.height < height))
}

/// Follows a sync server until something goes wrong. Its infra-only frames leave out revocations and
/// changes to earlier rows, so they only say when to ask for the new blocks' rows. `level` is
/// called whenever the copy has caught up.
pub async fn follow(
    source: &Source,
    network: Network,
    hub: &Place,
    link: &HubLink,
    level: impl Fn(),
) -> Result<Infallible, Interruption> {
    let topic = Topic {
        chain: ChainId::new(Coin::Btc, network),
        database: Database::Indexer,
    };
    let mut socket = source.subscribe_to(topic, "?sync_mode=infra-only").await?;
    let mut hub = hub.reader().await?;
    loop {
        let tip = match socket.next().await? {
            Event::Status(Some(tip)) => tip,
            Event::Block(frame) => frame.attested,
            Event::Status(None) | Event::Reorg(_) => continue,
        };
        if !hub
            .blocks(tip.height..=tip.height)
            .await?
            .contains(&tip.cursor())
        {
            copy_remote(source, topic, &mut hub, link).await?;
        }
        level();
    }
}

async fn copy_remote(
    source: &Source,
    topic: Topic,
    hub: &mut Reader,
    link: &HubLink,
) -> Result<(), Interruption> {
    let theirs = async |height| {
        let blocks = source.attested(topic, height..=height).await?;
        Ok::<_, SourceError>(blocks.first().map(|it| it.cursor()))
    };
    let tip = source.tip(topic).await?.flatten().map(|it| it.cursor());
    let mut shared = hub.tip().await?;
    while let Some(BlockRef { height, .. }) = shared
        && shared != tip
        && theirs(height).await? != shared
    {
        shared = last_below(hub, height).await?;
    }
    let since = shared.map(|it| it.height + 1);
    let rewind = StakeChange {
        rewind: Some(since.unwrap_or(0)),
        ..StakeChange::default()
    };
    link.change_stakes(rewind).await?;
    let Some(mut download) = source.snapshot(topic, since).await? else {
        return Ok(());
    };
    while let Piece::Rows(piece) = download.next().await? {
        let name = piece.stored.table.name;
        if piece.section != Section::Removed
            && (STAKE_TABLES.contains(&name) || STAKE_LOOKUPS.contains(&name))
        {
            let rows = StakeChange {
                rows: vec![(piece.stored, piece.rows)],
                ..StakeChange::default()
            };
            link.change_stakes(rows).await?;
        }
    }
    // The rows were read after this tip was, so they cover it, or a reorg will show that it is gone.
    Ok(link
        .change_stakes(StakeChange {
            tip,
            ..StakeChange::default()
        })
        .await?)
}
