//! Reads the cursor, block hashes and an address's outputs.

use std::ops::RangeInclusive;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;

use super::keys::{self, Cursor, FORMAT};
use super::level::{View, decode};
use crate::chain::BlockRef;
use crate::limits::utxo::ADDRESS_OUTPUTS;
use crate::storage::StoreError;
use crate::utxo::{Held, Page, Pending, Position, ScriptId};

/// Outputs, and the position that ends them if they fill a page.
type Found = (Vec<Held>, Option<Position>);

impl View<'_> {
    pub fn cursor(&self) -> Result<Cursor, StoreError> {
        match self.bytes(keys::CURSOR)?.as_deref() {
            None => Ok(Cursor::default()),
            Some([FORMAT, cursor @ ..]) => decode(cursor),
            Some(other) => Err(StoreError::Refused(format!(
                "it has format {}, and this version of xchaind reads format {FORMAT}",
                other.first().unwrap_or(&0)
            ))),
        }
    }

    pub fn block(&self, height: u64) -> Result<Option<BlockRef>, StoreError> {
        let hash = self.get(&keys::block(height))?;
        let hash = hash.map(BlockHash::from_byte_array);
        Ok(hash.map(|hash| BlockRef { height, hash }))
    }

    pub fn blocks(&self, heights: RangeInclusive<u64>) -> Result<Vec<BlockRef>, StoreError> {
        let blocks = heights.map_while(|height| self.block(height).transpose());
        blocks.collect()
    }

    pub fn first_paid(&self, script: &ScriptId) -> Result<Option<u64>, StoreError> {
        let (from, mut first) = (keys::paid(script, 0), None);
        self.scan(&from, |key, _| {
            let height = key.strip_prefix(&from[..keys::SCRIPT_PART]);
            first = height.and_then(|height| height.try_into().ok());
            Ok(false)
        })?;
        Ok(first.map(u64::from_be_bytes))
    }

    /// A page of a script's outputs, or all of them; `None` if they are too many. The mempool's
    /// come with the first page, on top of its limit.
    pub fn outputs(
        &self,
        pending: &Pending,
        script: ScriptId,
        page: Option<Page>,
    ) -> Result<Option<Found>, StoreError> {
        let after = page.and_then(|page| page.after);
        let limit = page.map_or(ADDRESS_OUTPUTS + 1, |page| page.limit);
        let mut outputs = self.confirmed(pending, script, after, limit)?;
        let last = outputs.get(limit - 1).map(|last| last.id.position());
        let unconfirmed = pending.outputs(script).take_while(|_| after.is_none());
        for (id, value) in unconfirmed.take(ADDRESS_OUTPUTS + 1) {
            // The watcher may have listed it just before its block came.
            if self.bytes(&keys::hint(&id))?.is_none() {
                outputs.push(Held {
                    id,
                    value,
                    height: None,
                    is_coinbase: false,
                    is_spent_in_mempool: pending.is_spent(&id),
                });
            }
        }
        Ok((outputs.len() <= ADDRESS_OUTPUTS).then_some((outputs, last)))
    }

    /// Goes past the limit rather than end between two outputs that share a position.
    fn confirmed(
        &self,
        pending: &Pending,
        script: ScriptId,
        after: Option<Position>,
        limit: usize,
    ) -> Result<Vec<Held>, StoreError> {
        let from = keys::outputs_after(&script, after);
        let mut outputs: Vec<Held> = Vec::new();
        self.scan(&from, |key, value| {
            if !key.starts_with(&from[..keys::SCRIPT_PART]) {
                return Ok(false);
            }
            let id = keys::output_id(key);
            let id = id.ok_or_else(|| StoreError::Damaged("a key is malformed".into()))?;
            let last = outputs.get(limit - 1);
            if last.is_some_and(|last| last.id.position() != id.position()) {
                return Ok(false);
            }
            let (value, height, is_coinbase) = decode(value)?;
            outputs.push(Held {
                id,
                value,
                height: Some(height),
                is_coinbase,
                is_spent_in_mempool: pending.is_spent(&id),
            });
            Ok(true)
        })?;
        Ok(outputs)
    }
}
