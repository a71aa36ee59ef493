//! Reads blocks out of the Decoder DB for the ledger.

use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use foldhash::HashMap;

use super::registry::decoder::{Block, Transaction, TransactionOutput};
use super::registry::{Cell, Value};
use super::{Reader, StoreError};
use crate::chain::BlockRef;
use crate::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use crate::limits::{READ_BLOCKS, READ_BYTES};

impl Reader {
    /// The next decoded blocks from height `from` up, from one snapshot and bounded in size.
    pub async fn decoded_blocks(&mut self, from: u64) -> Result<Vec<DecodedBlock>, StoreError> {
        self.begin_snapshot().await?;
        let blocks = match self.next_heights(from, READ_BLOCKS, READ_BYTES).await? {
            Some(heights) => self.assemble(heights).await?,
            None => Vec::new(),
        };
        self.end_snapshot().await?;
        Ok(blocks)
    }

    async fn assemble(
        &mut self,
        heights: RangeInclusive<u64>,
    ) -> Result<Vec<DecodedBlock>, StoreError> {
        let blocks: Vec<Block> = self.between("block_index", heights.clone()).await?;
        let mut transactions: Vec<Transaction> =
            self.between("block_index", heights.clone()).await?;
        transactions.sort_by_key(|transaction| transaction.tx_index);
        let (mut outputs, mut pubkeys): (Vec<TransactionOutput>, _) = Default::default();
        if let (Some(first), Some(last)) = (transactions.first(), transactions.last()) {
            let indexes = first.tx_index..=last.tx_index;
            outputs = self.between("tx_index", indexes.clone()).await?;
            outputs.sort_by_key(|output| (output.tx_index, output.vout));
            pubkeys = self.source_pubkeys(indexes).await?;
        }

        let mut outputs = outputs.into_iter().peekable();
        let mut transactions = transactions.into_iter().peekable();
        let mut decoded = Vec::with_capacity(blocks.len());
        for block in blocks {
            let mut own = Vec::new();
            while let Some(row) = transactions.next_if(|row| row.block_index == block.block_index) {
                let paid =
                    std::iter::from_fn(|| outputs.next_if(|paid| paid.tx_index == row.tx_index));
                own.push(DecodedTransaction {
                    outputs: paid.map(decoded_output).collect(),
                    hash: row.tx_hash_id,
                    source: row.source_id,
                    source_pubkey: pubkeys
                        .remove(&row.tx_index.into_value())
                        .and_then(String::from_value),
                    data: row.data,
                    raw_data: row.raw_data,
                });
            }
            decoded.push(DecodedBlock {
                block: BlockRef {
                    height: block.block_index,
                    hash: parse_hash(&block.block_hash_id)?,
                },
                parent: parse_hash(&block.previous_block_hash_id)?,
                time: block.block_time,
                transactions: own,
            });
        }
        if decoded.len() != heights.clone().count()
            || transactions.peek().is_some()
            || outputs.peek().is_some()
        {
            return Err(StoreError::Damaged(format!(
                "the Decoder DB lacks rows of blocks {heights:?}"
            )));
        }
        Ok(decoded)
    }

    /// By `tx_index`. Keys from later blocks are left out, or the ledger's rows would depend on
    /// how far the decoder had run ahead.
    async fn source_pubkeys(
        &mut self,
        indexes: RangeInclusive<u64>,
    ) -> Result<HashMap<Value, Value>, StoreError> {
        let sql = "SELECT t.tx_index, p.pubkey FROM transactions t \
                   JOIN node_addresses a ON a.address_id = t.source_id \
                   JOIN pubkeys p ON p.address_id = t.source_id \
                   WHERE t.tx_index BETWEEN ? AND ? AND a.pubkey_block_index <= t.block_index";
        let bounds = [indexes.start().into_value(), indexes.end().into_value()];
        let rows = self.connection().fetch(sql, &bounds).await?;
        Ok(rows
            .into_iter()
            .filter_map(|row| <[Value; 2]>::try_from(row).ok())
            .map(Into::into)
            .collect())
    }
}

fn decoded_output(row: TransactionOutput) -> DecodedOutput {
    DecodedOutput {
        vout: row.vout,
        address: row.destination_id,
        amount: row.amount,
    }
}

fn parse_hash(text: &str) -> Result<BlockHash, StoreError> {
    text.parse()
        .map_err(|_| StoreError::Damaged(format!("{text:?} is not a block hash")))
}
