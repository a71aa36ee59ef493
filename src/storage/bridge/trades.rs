//! Reads XChain's cross-chain trades from an Indexer DB and the Hub DB.

use std::ops::RangeInclusive;

use super::{Mark, cell, text};
use crate::bridge::Transaction;
use crate::bridge::engines::xchain::{Offer, Settlement, Trade};
use crate::bridge::transaction::Body;
use crate::chain::{ChainId, Coin};
use crate::limits::bridge::BATCH_TRANSACTIONS;
use crate::protocol::Amount;
use crate::storage::registry::indexer::hub;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;
use crate::storage::{Reader, StoreError};

/// A match that a chain has not settled this long after its time never will be.
const UNSETTLED_SECONDS: u64 = 86_400;

/// The settlements in as many of the blocks as one batch takes, and the last of those blocks. The
/// reader is in a snapshot.
pub async fn settlements(
    ledger: &mut Reader,
    chain: ChainId,
    heights: RangeInclusive<u64>,
) -> Result<(Vec<Transaction>, Mark), StoreError> {
    // The table has an index on the action only, which rises with the block.
    const BETWEEN: &str = "WHERE action_index > COALESCE((SELECT action_index FROM cross_chain_settlements \
        WHERE block_index < ? ORDER BY action_index DESC LIMIT 1), -1) AND block_index <= ? ORDER BY action_index";
    let (first, mut last) = heights.into_inner();
    let beyond = format!("{BETWEEN} LIMIT 1 OFFSET {BATCH_TRANSACTIONS}");
    let beyond: Vec<hub::Settlement> = ledger
        .select(&beyond, &[first, last].map(Cell::into_value))
        .await?;
    last = beyond.first().map_or(last, |it| it.block_index);
    let rows: Vec<hub::Settlement> = ledger
        .select(BETWEEN, &[first, last].map(Cell::into_value))
        .await?;
    let mut found = Vec::new();
    for row in rows {
        let Mark { height, hash, time } = mark(ledger, row.block_index).await?;
        found.extend(
            settlement(ledger.connection(), chain.coin, row)
                .await?
                .map(|it| Transaction {
                    chain: chain.coin.name().into(),
                    network: chain.network.name().into(),
                    height,
                    block_hash: Some(hash),
                    time,
                    hash: it.name(),
                    body: Body::Settlement(it),
                }),
        );
    }
    Ok((found, mark(ledger, last).await?))
}

async fn mark(ledger: &mut Reader, height: u64) -> Result<Mark, StoreError> {
    let block = ledger.blocks(height..=height).await?.pop();
    let block =
        block.ok_or_else(|| StoreError::Stale(format!("the ledger has no block {height}")))?;
    let sql = "SELECT block_time FROM blocks WHERE block_index = ?";
    let time = ledger
        .connection()
        .scalar(sql, [&height.into_value()])
        .await?;
    Ok(Mark {
        height,
        hash: block.hash.to_string(),
        time: time.unwrap_or(0),
    })
}

/// One that found its offer closed has no entries, and moves nothing.
async fn settlement(
    ledger: &mut Connection,
    coin: Coin,
    row: hub::Settlement,
) -> Result<Option<Settlement>, StoreError> {
    let peer = peer(coin, [row.a_chain, row.b_chain].into_iter().flatten());
    let Some((peer_chain, offer)) = peer.zip(offer(ledger, row.local_action_index).await?) else {
        return Ok(None);
    };
    let sql = "SELECT a.address, e.amount, c.amount FROM escrows e JOIN index_addresses a ON a.id = e.address_id \
        LEFT JOIN credits c ON c.action_index = e.action_index AND c.address_id = e.address_id WHERE e.action_index = ?";
    let (mut payee, mut given, mut paid) = (None, Amount::zero(), Amount::zero());
    for entries in ledger.fetch(sql, [&row.action_index.into_value()]).await? {
        let entries = &mut entries.into_iter();
        payee = cell(entries)?;
        given = -&Amount::loose(cell::<Option<String>>(entries)?.as_deref());
        paid += &Amount::loose(cell::<Option<String>>(entries)?.as_deref());
    }
    Ok(Some(Settlement {
        action_index: row.action_index,
        trade: Trade {
            match_id: row.match_id,
            peer_chain,
            offer,
            amount: given.to_string(),
        },
        payee,
        paid: paid.to_string(),
    }))
}

async fn offer(ledger: &mut Connection, action_index: u64) -> Result<Option<Offer>, StoreError> {
    for table in ["orders", "swaps"] {
        let sql = format!(
            "SELECT h.hash, a.block_index, b.block_time, s.address, r.address, k.tick, o.give_ownership FROM {table} o \
             JOIN actions a ON a.action_index = o.action_index JOIN transactions t ON t.tx_index = a.tx_index \
             JOIN index_transactions h ON h.id = t.tx_hash_id JOIN blocks b ON b.block_index = a.block_index \
             JOIN index_addresses s ON s.id = COALESCE(a.source_id, t.source_id) \
             LEFT JOIN index_addresses r ON r.id = o.get_address_id \
             LEFT JOIN index_tickers k ON k.id = o.give_tick_id WHERE o.action_index = ?"
        );
        if let Some(row) = ledger
            .fetch(&sql, [&action_index.into_value()])
            .await?
            .pop()
        {
            let row = &mut row.into_iter();
            return Ok(Some(Offer {
                action_index,
                tx: cell(row)?,
                height: cell(row)?,
                time: cell(row)?,
                sender: cell(row)?,
                recipient: cell(row)?,
                tick: cell(row)?,
                is_ownership: cell(row)?,
            }));
        }
    }
    Ok(None)
}

/// The chain's part in the matches that the hub has and its ledger, at `time`, has yet to settle.
pub async fn open_trades(
    hub: &mut Connection,
    ledger: &mut Connection,
    chain: ChainId,
    time: u64,
) -> Result<Vec<Trade>, StoreError> {
    let sql = "SELECT match_id, a_chain, a_action_index, a_amount, b_chain, b_action_index, b_amount \
        FROM cross_chain_matches WHERE effective_time > ? AND status = 'finalized' AND network = ? AND ? IN (a_chain, b_chain)";
    let since = time.saturating_sub(UNSETTLED_SECONDS).into_value();
    let mut trades = Vec::new();
    for row in hub
        .fetch(
            sql,
            [
                &since,
                &text(chain.network.name()),
                &text(chain.coin.tick()),
            ],
        )
        .await?
    {
        let row = &mut row.into_iter();
        let match_id: String = cell(row)?;
        let mut party =
            || Ok::<(String, u64, String), StoreError>((cell(row)?, cell(row)?, cell(row)?));
        let (a, b) = (party()?, party()?);
        let ((_, action_index, amount), (other, ..)) = if a.0 == chain.coin.tick() {
            (a, b)
        } else {
            (b, a)
        };
        let settled = "SELECT 1 FROM cross_chain_settlements WHERE match_id = ?";
        if ledger
            .fetch(settled, [&Value::Text(match_id.clone())])
            .await?
            .is_empty()
            && let Some((peer_chain, offer)) =
                peer(chain.coin, [other]).zip(offer(ledger, action_index).await?)
        {
            let amount = Amount::loose(Some(&amount)).to_string();
            trades.push(Trade {
                match_id,
                peer_chain,
                offer,
                amount,
            });
        }
    }
    Ok(trades)
}

fn peer(own: Coin, ticks: impl IntoIterator<Item = String>) -> Option<String> {
    let mut coins = ticks
        .into_iter()
        .filter_map(|tick| tick.parse::<Coin>().ok());
    coins
        .find(|coin| *coin != own)
        .map(|coin| coin.name().into())
}
