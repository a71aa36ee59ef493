//! What each chain has told the hub, or is about to. It is recorded before it is sent, so that
//! whatever a hub may have heard can be retracted after any crash.

use super::{HubWriter, Mirrored, now};
use crate::chain::Coin;
use crate::limits::hub::FIRST_PUSH_RETRY_SECONDS;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Row, TableRow, Value};
use crate::storage::sql::{Connection, Tuples};

crate::storage::registry::tables! {
    /// One push, which is the ledger's row of the same action for as long as the digest agrees.
    Sent in "node_hub_sent", Keyed(&["coin", "action_index"]) => {
        coin: String = WideText(10),
        action_index: u64 = Int,
        block_index: u64 = Int,
        digest: Vec<u8> = Blob,
        block_hash: Vec<u8> = Blob,
        round: Option<u64> = Int,
        attempts: u64 = Int,
        /// When to send it. `None` once the hub has given its last word.
        due_at: Option<u64> = Int,
    }

    Outbox in "node_hub_outboxes", Keyed(&["coin"]) => {
        coin: String = WideText(10),
        /// That of the next push. It tells a hub a reused action index from a retracted one.
        generation: u64 = Int,
        /// A retraction of the generations before, which goes ahead of any push.
        retract_from: Option<u64> = Int,
    }
}

/// Made as one.
#[derive(Default)]
pub struct OutboxChange {
    /// Pushes from this action up are void.
    pub forget_from: Option<u64>,
    pub outbox: Option<Outbox>,
    pub sent: Vec<Sent>,
}

impl HubWriter {
    pub async fn change_outbox(
        &mut self,
        coin: Coin,
        change: OutboxChange,
    ) -> Result<(), StoreError> {
        if let Some(first) = change.forget_from {
            let sql = "DELETE FROM node_hub_sent WHERE coin = ? AND action_index >= ?";
            let range = [Value::Text(coin.tick().into()), first.into_value()];
            self.connection.execute(sql, &range).await?;
        }
        let outbox = Vec::from_iter(change.outbox.map(Outbox::into_row));
        let sent = Vec::from_iter(change.sent.into_iter().map(Sent::into_row));
        for (table, rows) in TABLES.iter().zip([sent, outbox]) {
            let upsert = Tuples::upsert(table, self.connection.dialect());
            upsert.execute(&mut self.connection, &rows).await?;
        }
        Ok(())
    }
}

/// The hub has lost rows that a ledger may still hold, as when another node retracts a branch of its
/// own. The delay lets this node meet the same reorg first.
pub(super) async fn offer_again(
    hub: &mut Connection,
    table: Mirrored,
    lost: &[Row],
) -> Result<(), StoreError> {
    let (theirs, ours): (&[_], &[_]) = match table {
        Mirrored::Rounds => (&["round_number"], &["round"]),
        Mirrored::OraclePrices => (&["source_chain", "action_index"], &["coin", "action_index"]),
        _ => return Ok(()),
    };
    let key =
        |row: &Row| Row::from_iter(theirs.iter().map(|it| table.record(row).cell(it).clone()));
    let mut keys = Vec::from_iter(lost.iter().map(key));
    keys.dedup();
    let due_at = now() + FIRST_PUSH_RETRY_SECONDS;
    let update = format!("UPDATE node_hub_sent SET attempts = 0, due_at = {due_at}");
    Tuples::matching(&update, ours).execute(hub, &keys).await
}
