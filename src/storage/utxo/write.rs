//! Moves the set forward or back. Either is one atomic write, with the cursor in it.

use bitcoin::hashes::Hash;

use super::keys::{self, Cursor, FORMAT};
use super::level::{Edits, Level, View};
use crate::limits::utxo::UNDO_BLOCKS;
use crate::storage::StoreError;
use crate::utxo::{Batch, OutputId, Unspent};

/// What an `O` key holds: the value, the height, and whether it is a coinbase's.
type Stored = (u64, u64, bool);

/// Edits of outputs, which keep the hints and the totals in step.
struct Rewrite<'a> {
    view: &'a View<'a>,
    cursor: Cursor,
    edits: Edits,
    /// Held back to be written in the order of their keys, which LevelDB takes far quicker.
    outputs: Vec<([u8; 57], Option<Stored>)>,
}

impl Level {
    /// Gives the number of inputs that spend nothing known, which on a valid chain is none.
    pub fn commit(&self, batch: &mut Batch) -> Result<usize, StoreError> {
        let view = self.view();
        let mut rewrite = Rewrite::start(&view)?;
        let first = batch.blocks[0];
        if first.height != rewrite.cursor.blocks
            || !first.follows(batch.parent, rewrite.cursor.tip())
        {
            let problem = format!("block {} does not extend the cursor", first.height);
            return Err(StoreError::Stale(problem));
        }
        (rewrite.outputs).reserve_exact(batch.created.len() + batch.spent.len());
        let unknown = rewrite.spend(batch)?;
        rewrite.create(batch)?;
        rewrite.record_blocks(batch);
        self.write(&rewrite.finish())?;
        Ok(unknown)
    }

    /// Removes the blocks from `first` up. `false`, with nothing changed, if undo data is lacking.
    pub fn unwind(&self, first: u64) -> Result<bool, StoreError> {
        let view = self.view();
        let mut rewrite = Rewrite::start(&view)?;
        let parent = match first.checked_sub(1) {
            Some(height) if first >= rewrite.cursor.undo_from => view.block(height)?,
            _ => None,
        };
        let Some(parent) = parent else {
            return Ok(false);
        };
        for height in first..rewrite.cursor.blocks {
            if !rewrite.undo_block(height, first)? {
                return Ok(false);
            }
        }
        rewrite.cursor.blocks = first;
        rewrite.cursor.last_hash = parent.hash.to_byte_array();
        self.write(&rewrite.finish())?;
        Ok(true)
    }
}

impl<'a> Rewrite<'a> {
    fn start(view: &'a View<'a>) -> Result<Self, StoreError> {
        Ok(Self {
            cursor: view.cursor()?,
            view,
            edits: Edits::default(),
            outputs: Vec::new(),
        })
    }

    fn spend(&mut self, batch: &mut Batch) -> Result<usize, StoreError> {
        let undo_from = batch.undo.first().map_or(u64::MAX, |undo| undo.height);
        let (hints, mut unknown, mut previous) = (self.view.sweep(), 0, None);
        for (id, height) in &batch.spent {
            let is_repeat = previous.replace(id) == Some(id);
            let Some(output) = hints.get(&keys::hint(id))?.filter(|_| !is_repeat) else {
                unknown += 1;
                continue;
            };
            self.remove(id, &output);
            if let Some(at) = height.checked_sub(undo_from) {
                batch.undo[at as usize].spent.push((*id, output));
            }
        }
        Ok(unknown)
    }

    fn create(&mut self, batch: &Batch) -> Result<(), StoreError> {
        for (id, output) in &batch.created {
            // Two early Bitcoin blocks repeat a coinbase of one output, which replaces its twin.
            if output.is_coinbase
                && id.vout == 0
                && let Some(twin) = self.view.get(&keys::hint(id))?
            {
                self.remove(id, &twin);
            }
            self.put(id, output);
        }
        for (script, height) in &batch.paid {
            self.edits.put(&keys::paid(script, *height), &());
        }
        Ok(())
    }

    /// Adds the blocks and their undo data, and drops the undo data that has aged.
    fn record_blocks(&mut self, batch: &Batch) {
        let before = self.cursor;
        for block in &batch.blocks {
            self.cursor.blocks += 1;
            self.cursor.last_hash = block.hash.to_byte_array();
            (self.edits).put(&keys::block(block.height), &self.cursor.last_hash);
        }
        let unbroken_from = match batch.undo.len() == batch.blocks.len() {
            true => before.undo_from,
            false => self.cursor.blocks - batch.undo.len() as u64,
        };
        let undo_from = unbroken_from.max(self.cursor.blocks.saturating_sub(UNDO_BLOCKS));
        self.cursor.undo_from = undo_from;
        for height in before.undo_from..undo_from.min(before.blocks) {
            self.drop_undo(height);
        }
        for undo in batch.undo.iter().filter(|undo| undo.height >= undo_from) {
            self.edits.put(&keys::inputs(undo.height), &undo.spent);
            (self.edits).put(&keys::transactions(undo.height), &undo.transactions);
        }
    }

    /// Every read sees the store as it was before the reorg, so the blocks' order does not matter.
    fn undo_block(&mut self, height: u64, first: u64) -> Result<bool, StoreError> {
        let transactions: Option<Vec<([u8; 32], u32)>> =
            self.view.get(&keys::transactions(height))?;
        let spent: Option<Vec<(OutputId, Unspent)>> = self.view.get(&keys::inputs(height))?;
        let (Some(mut transactions), Some(spent)) = (transactions, spent) else {
            return Ok(false);
        };
        transactions.sort_unstable();
        for (txid, outputs) in transactions {
            for vout in 0..outputs {
                let id = OutputId { txid, vout };
                let output = self.view.get::<Unspent>(&keys::hint(&id))?;
                if let Some(output) = output.filter(|output| output.height == height) {
                    self.remove(&id, &output);
                    self.edits.delete(&keys::paid(&output.script, height));
                }
            }
        }
        for (id, output) in spent {
            match output.height < first {
                true => self.put(&id, &output),
                false => (self.edits).delete(&keys::paid(&output.script, output.height)),
            }
        }
        self.edits.delete(&keys::block(height));
        self.drop_undo(height);
        Ok(true)
    }

    fn drop_undo(&mut self, height: u64) {
        self.edits.delete(&keys::inputs(height));
        self.edits.delete(&keys::transactions(height));
    }

    fn put(&mut self, id: &OutputId, output: &Unspent) {
        let value = (output.value, output.height, output.is_coinbase);
        (self.outputs).push((keys::output(&output.script, id), Some(value)));
        self.edits.put(&keys::hint(id), output);
        self.cursor.totals.add(output);
    }

    fn remove(&mut self, id: &OutputId, output: &Unspent) {
        self.outputs.push((keys::output(&output.script, id), None));
        self.edits.delete(&keys::hint(id));
        self.cursor.totals.remove(output);
    }

    fn finish(mut self) -> Edits {
        // Of two edits of one key, the removal sorts first.
        self.outputs.sort_unstable();
        for (key, value) in &self.outputs {
            match value {
                Some(value) => self.edits.put(key, value),
                None => self.edits.delete(key),
            }
        }
        self.edits.put(keys::CURSOR, &(FORMAT, self.cursor));
        self.edits
    }
}
