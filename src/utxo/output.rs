//! An unspent output, and the names that it goes by.

use std::fmt;

use bitcoin::hashes::Hash;
use bitcoin::{OutPoint, Txid};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::chain::block::Transaction;

const OP_RETURN: u8 = 0x6a;
const MAX_SCRIPT_BYTES: usize = 10_000;

/// 160 bits of a script's SHA-256: as many as tell Base58 addresses apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScriptId(pub [u8; 20]);

/// An outpoint with its whole txid, in the order in which it is displayed and sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct OutputId {
    pub txid: [u8; 32],
    pub vout: u32,
}

/// Where an output stands among those of its address. Two can share one, so it identifies neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub txid_start: u64,
    pub vout: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unspent {
    pub script: ScriptId,
    pub value: u64,
    pub height: u64,
    pub is_coinbase: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub outputs: u64,
    /// Dogecoin's supply will outgrow 64 bits.
    pub value: u128,
}

impl ScriptId {
    pub fn of(script: &[u8]) -> Self {
        let digest = Sha256::digest(script);
        Self(std::array::from_fn(|at| digest[at]))
    }
}

impl OutputId {
    pub const FIRST: Self = Self {
        txid: [0; 32],
        vout: 0,
    };

    pub fn new(txid: Txid, vout: u32) -> Self {
        let mut txid = txid.to_byte_array();
        txid.reverse();
        Self { txid, vout }
    }

    pub fn position(&self) -> Position {
        Position {
            txid_start: u64::from_be_bytes(std::array::from_fn(|at| self.txid[at])),
            vout: self.vout,
        }
    }
}

impl Position {
    pub fn parse(text: &str) -> Option<Self> {
        let (start, vout) = text.split_once(':')?;
        let is_plain = start.len() == 16 && !text.contains('+');
        is_plain.then_some(Self {
            txid_start: u64::from_str_radix(start, 16).ok()?,
            vout: vout.parse().ok()?,
        })
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}:{}", self.txid_start, self.vout)
    }
}

impl Totals {
    pub fn add(&mut self, output: &Unspent) {
        self.outputs += 1;
        self.value += u128::from(output.value);
    }

    pub fn remove(&mut self, output: &Unspent) {
        self.outputs -= 1;
        self.value -= u128::from(output.value);
    }
}

/// The outputs that a transaction adds to the set. As in the coin node's, those that provably
/// cannot be spent are left out; none of them has an address.
pub(super) fn created_by(tx: &Transaction) -> impl Iterator<Item = (OutputId, ScriptId, u64)> {
    let first = OutputId::new(tx.txid(), 0);
    (0..).zip(tx.outputs()).filter_map(move |(vout, output)| {
        let script = output.script;
        let is_spendable = script.first() != Some(&OP_RETURN) && script.len() <= MAX_SCRIPT_BYTES;
        let id = OutputId { vout, ..first };
        is_spendable.then(|| (id, ScriptId::of(script), output.value))
    })
}

/// A coinbase's input names the index `u32::MAX`, and spends nothing.
pub(super) fn spent_by(tx: &Transaction) -> impl Iterator<Item = OutputId> {
    tx.inputs().filter_map(|input| {
        let OutPoint { txid, vout } = input.spends;
        (vout != u32::MAX).then(|| OutputId::new(txid, vout))
    })
}
