//! The layout of the store. Integers in keys are big-endian, and values are postcard's.
//!
//! | Key                      | Value                                              |
//! |--------------------------|----------------------------------------------------|
//! | `B` height               | The block's hash                                   |
//! | `C`                      | The [`Cursor`]                                     |
//! | `H` txid vout            | The hint that leads from an outpoint to its script |
//! | `I` height               | Undo: the outputs that the block's inputs spent    |
//! | `O` script position rest | An unspent output; `rest` completes the txid       |
//! | `S` script height        | Nothing: the script was paid at that height        |
//! | `T` height               | Undo: the block's transactions                     |

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use serde::{Deserialize, Serialize};

use crate::chain::BlockRef;
use crate::utxo::{OutputId, Position, ScriptId, Totals};

/// The first byte of the cursor's value.
pub const FORMAT: u8 = 1;
pub const CURSOR: &[u8] = b"C";
/// The part of an `O` or `S` key that names the script.
pub const SCRIPT_PART: usize = 21;

/// Written with every batch.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cursor {
    /// The number of blocks, and so the next height.
    pub blocks: u64,
    pub last_hash: [u8; 32],
    /// Every block from this height up has undo data, and no other.
    pub undo_from: u64,
    pub totals: Totals,
}

impl Cursor {
    pub fn tip(&self) -> Option<BlockRef> {
        Some(BlockRef {
            height: self.blocks.checked_sub(1)?,
            hash: BlockHash::from_byte_array(self.last_hash),
        })
    }
}

pub fn block(height: u64) -> [u8; 9] {
    join(&[b"B", &height.to_be_bytes()])
}

pub fn inputs(height: u64) -> [u8; 9] {
    join(&[b"I", &height.to_be_bytes()])
}

pub fn transactions(height: u64) -> [u8; 9] {
    join(&[b"T", &height.to_be_bytes()])
}

pub fn hint(id: &OutputId) -> [u8; 37] {
    join(&[b"H", &id.txid, &id.vout.to_be_bytes()])
}

/// Each batch notes its first payment to a script, so the script's first key is the first of all.
/// Keeping only that one would take a look-up for nearly every output, most of them in vain.
pub fn paid(script: &ScriptId, height: u64) -> [u8; 29] {
    join(&[b"S", &script.0, &height.to_be_bytes()])
}

pub fn output(script: &ScriptId, id: &OutputId) -> [u8; 57] {
    let (start, rest) = id.txid.split_at(8);
    join(&[b"O", &script.0, start, &id.vout.to_be_bytes(), rest])
}

/// Sorts after every output of the script up to that position, and before all its others.
pub fn outputs_after(script: &ScriptId, position: Option<Position>) -> Vec<u8> {
    let mut key = [b"O", &script.0[..]].concat();
    if let Some(Position { txid_start, vout }) = position {
        key.extend(txid_start.to_be_bytes());
        key.extend(vout.to_be_bytes());
        key.extend([u8::MAX; 25]);
    }
    key
}

pub fn output_id(key: &[u8]) -> Option<OutputId> {
    let (start, key) = key.get(SCRIPT_PART..)?.split_first_chunk::<8>()?;
    let (vout, rest) = key.split_first_chunk()?;
    (rest.len() == 24).then(|| OutputId {
        txid: join(&[start, rest]),
        vout: u32::from_be_bytes(*vout),
    })
}

#[inline]
fn join<const N: usize>(parts: &[&[u8]]) -> [u8; N] {
    let (mut key, mut at) = ([0; N], 0);
    for part in parts {
        key[at..at + part.len()].copy_from_slice(part);
        at += part.len();
    }
    key
}
