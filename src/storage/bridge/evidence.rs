//! The transactions that legs came from.

use alloy_primitives::B128;
use serde_json::value::RawValue;

use super::tables::EvidenceRow;
use super::{load_groups, parse, record, select, text, without_0x};
use crate::bridge::transaction::Body;
use crate::bridge::{Leg, Transaction};
use crate::limits::bridge::EVIDENCE_BYTES;
use crate::storage::StoreError;
use crate::storage::registry::Cell;
use crate::storage::sql::Connection;

/// A transfer's legs and links, and the transactions that they came from, as they were recorded.
pub async fn evidence_of(
    connection: &mut Connection,
    id: B128,
) -> Result<Option<(Vec<serde_json::Value>, Vec<Box<RawValue>>)>, StoreError> {
    let sql = "SELECT group_id FROM transfers WHERE id = ?";
    let Some(group) = connection.scalar(sql, [&id.into_value()]).await? else {
        return Ok(None);
    };
    let (_, groups) = load_groups(connection, &[group]).await?;
    let Some(pair) = groups.pairs(group).into_iter().find(|pair| pair.id == id) else {
        return Ok(None);
    };
    let legs = Vec::from_iter(
        pair.source
            .into_iter()
            .chain(pair.links)
            .chain(pair.destination),
    );
    let mut places = Vec::from_iter(
        legs.iter()
            .map(|leg| [text(&without_0x(&leg.tx)), text(&leg.feed())]),
    );
    places.dedup();
    let mut transactions = Vec::new();
    for place in places {
        for row in select::<EvidenceRow>(connection, "WHERE tx = ? AND feed = ?", &place).await? {
            transactions.push(parse(&row.record)?);
        }
    }
    Ok(Some((
        legs.iter().map(|leg| leg.published()).collect(),
        transactions,
    )))
}

/// A transaction that is too large loses its input and its traces, then all but its legs' logs.
pub(super) fn evidence_record(mut transaction: Transaction, legs: &[Leg]) -> String {
    for cut in 0.. {
        let whole = record(&transaction);
        match &mut transaction.body {
            _ if whole.len() <= EVIDENCE_BYTES || cut > 2 => return whole,
            Body::Evm(evm) if cut == 0 => (evm.call.input, evm.traces) = Default::default(),
            Body::Evm(evm) if cut == 1 => {
                let ours = legs.iter().filter(|leg| leg.tx == transaction.hash);
                let ours = foldhash::HashSet::from_iter(ours.filter_map(|leg| leg.log_index));
                evm.logs.retain(|log| ours.contains(&log.index));
            }
            Body::Evm(evm) => evm.logs.clear(),
            Body::Coin(coin) if cut == 0 => coin.raw = None,
            Body::Coin(coin) => {
                coin.inputs.truncate(1);
                coin.outputs
                    .retain(|output| cut == 1 && output.address.is_some());
            }
            Body::Settlement(_) => return whole,
        }
    }
    unreachable!("the last cut returns")
}
