//! The copy of the BTC ledger's staking rows. `node_blocks` holds where its last steps ended.

use bitcoin::hashes::Hash;

use super::HubWriter;
use crate::chain::{BlockRef, Coin};
use crate::ledger::rules::stake_delay;
use crate::limits::hub::STAKE_COPY_STEPS;
use crate::storage::StoreError;
use crate::storage::catalogue::Stored;
use crate::storage::registry::{Cell, Row, Value};
use crate::storage::sql::Tuples;

pub const STAKE_TABLES: [&str; 5] = [
    "stakes",
    "delegations",
    "stake_key_revocations",
    "capability_slash_events",
    "validator_rewards",
];
pub const STAKE_LOOKUPS: [&str; 3] = ["index_addresses", "index_pubkeys", "index_statuses"];

/// Its parts apply in this order. Rows above the last `tip` count for nothing until one covers them.
#[derive(Default)]
pub struct StakeChange {
    /// Undoes this block and all later ones.
    pub rewind: Option<u64>,
    pub rows: Vec<(&'static Stored, Vec<Row>)>,
    pub tip: Option<BlockRef>,
}

impl HubWriter {
    pub async fn change_stakes(&mut self, change: StakeChange) -> Result<(), StoreError> {
        if let Some(height) = change.rewind {
            self.rewind_stakes(height).await?;
        }
        let hub = &mut self.connection;
        for (Stored { table, .. }, rows) in change.rows {
            Tuples::upsert(table, hub.dialect())
                .execute(hub, &rows)
                .await?;
        }
        if let Some(BlockRef { height, hash }) = change.tip {
            let block = [
                height.into_value(),
                Value::Blob(hash.to_byte_array().into()),
            ];
            hub.execute("REPLACE INTO node_blocks VALUES (?, ?, 0)", &block)
                .await?;
            let sql = format!(
                "SELECT block_index FROM node_blocks ORDER BY block_index DESC LIMIT 1 OFFSET {STAKE_COPY_STEPS}"
            );
            let oldest = hub.scalar::<u64>(&sql, []).await?.into_value();
            let sql = "DELETE FROM node_blocks WHERE block_index <= ?";
            hub.execute(sql, [&oldest]).await?;
        }
        Ok(())
    }

    async fn rewind_stakes(&mut self, height: u64) -> Result<(), StoreError> {
        let (hub, first) = (&mut self.connection, [height.into_value()]);
        for table in STAKE_TABLES.iter().chain(&["node_blocks"]) {
            let sql = format!("DELETE FROM {table} WHERE block_index >= ?");
            hub.execute(&sql, &first).await?;
        }
        let sql = "DELETE FROM validator_rewards WHERE derive_block_index >= ?";
        hub.execute(sql, &first).await?;
        // A block ends a stake or a delegation only after the delay.
        let ended = [(height + stake_delay(Coin::Btc)).into_value()];
        for table in ["stakes", "delegations"] {
            let sql = format!(
                "UPDATE {table} SET deactivation_block = NULL WHERE deactivation_block >= ?"
            );
            hub.execute(&sql, &ended).await?;
        }
        Ok(())
    }
}
