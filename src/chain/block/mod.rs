//! Raw blocks and transactions of Bitcoin, Litecoin (MWEB) and Dogecoin (AuxPoW).
//!
//! Parsing checks the structure and the hashes once, and copies nothing: inputs and outputs are
//! read from the raw bytes on demand.

mod mweb;
mod reader;
mod transaction;

use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, block::Header, consensus};
use bytes::Bytes;
use sha2::{Digest, Sha256};

use self::reader::Reader;
pub use self::transaction::{Input, Output, Transaction, Witness};
use super::Coin;

const HEADER_BYTES: usize = Header::SIZE;
const AUXPOW_VERSION_BIT: i32 = 0x100;
/// A transaction with one empty input and no outputs.
const MIN_TRANSACTION_BYTES: usize = 51;
/// How the coinbase output that commits to the witnesses starts (BIP 141).
const WITNESS_COMMITMENT_PREFIX: [u8; 6] = [0x6a, 0x24, 0xaa, 0x21, 0xa9, 0xed];

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Malformed {
    #[error("it ends too early")]
    Truncated,
    #[error("bytes follow the transaction")]
    TrailingBytes,
    #[error("a transaction has the unknown flags {0:#04x}")]
    UnknownFlags(u8),
    #[error("its transactions do not match its merkle root")]
    MerkleRoot,
    #[error("its witnesses do not match their commitment")]
    WitnessCommitment,
}

#[derive(Clone, Debug)]
pub struct Block {
    pub hash: BlockHash,
    pub parent: BlockHash,
    pub time: u64,
    pub size_bytes: usize,
    pub auxpow_bytes: usize,
    /// Never empty: the coinbase comes first.
    pub transactions: Vec<Transaction>,
}

impl Block {
    /// Parses a block as `getblock` serves it, and checks its content against its header.
    pub fn parse(coin: Coin, raw: Bytes) -> Result<Self, Malformed> {
        let mut reader = Reader::new(&raw);
        let header: Header =
            consensus::deserialize(reader.take(HEADER_BYTES)?).map_err(|_| Malformed::Truncated)?;
        if coin == Coin::Doge && header.version.to_consensus() & AUXPOW_VERSION_BIT != 0 {
            skip_auxpow(&raw, &mut reader)?;
        }
        let auxpow_bytes = raw.len() - reader.rest().len() - HEADER_BYTES;

        let count = reader.count(MIN_TRANSACTION_BYTES)?;
        let mut transactions = Vec::with_capacity(count);
        for _ in 0..count {
            transactions.push(Transaction::read(coin, &raw, &mut reader)?);
        }
        // What may follow is Litecoin's extension block, in which the protocol sees nothing.

        let txids = transactions.iter().map(|tx| tx.txid().to_byte_array());
        if merkle_root(txids.collect()) != Some(header.merkle_root.to_byte_array()) {
            return Err(Malformed::MerkleRoot);
        }
        let block = Self {
            hash: header.block_hash(),
            parent: header.prev_blockhash,
            time: header.time.into(),
            size_bytes: raw.len(),
            auxpow_bytes,
            transactions,
        };
        block.check_witnesses()?;
        Ok(block)
    }

    /// The hash of the header that `raw` starts with.
    pub fn hash_of(raw: &[u8]) -> Option<BlockHash> {
        let header = raw.get(..HEADER_BYTES)?;
        Some(BlockHash::from_byte_array(sha256d(&[header])))
    }

    /// Whether the block commits to witnesses that it does not hold. Once segwit is active, that
    /// means that the coin node left them out.
    pub fn lacks_witnesses(&self) -> bool {
        self.witness_commitment().is_some() && self.witness_nonce().is_none()
    }

    /// Two carriers live in witnesses, which the merkle root does not cover.
    fn check_witnesses(&self) -> Result<(), Malformed> {
        let (Some(commitment), Some(nonce)) = (self.witness_commitment(), self.witness_nonce())
        else {
            return Ok(());
        };
        let wtxids = self.transactions[1..].iter().map(Transaction::wtxid);
        let root = merkle_root(std::iter::once([0; 32]).chain(wtxids).collect());
        match root {
            Some(root) if sha256d(&[&root, nonce]) == commitment => Ok(()),
            _ => Err(Malformed::WitnessCommitment),
        }
    }

    fn witness_commitment(&self) -> Option<&[u8]> {
        let outputs = self.transactions[0].outputs();
        outputs
            .filter_map(|output| {
                output
                    .script
                    .strip_prefix(&WITNESS_COMMITMENT_PREFIX)?
                    .get(..32)
            })
            .last()
    }

    fn witness_nonce(&self) -> Option<&[u8]> {
        self.transactions[0].witnesses().next()?.next()
    }
}

/// The proof of merged mining: the parent chain's coinbase, two merkle branches and its header.
fn skip_auxpow<'a>(raw: &'a Bytes, reader: &mut Reader<'a>) -> Result<(), Malformed> {
    Transaction::read(Coin::Doge, raw, reader)?;
    reader.take(32)?;
    for _branch in 0..2 {
        let hashes = reader.count(32)?;
        reader.take(hashes * 32 + 4)?;
    }
    reader.take(HEADER_BYTES).map(drop)
}

fn merkle_root(mut level: Vec<[u8; 32]>) -> Option<[u8; 32]> {
    while level.len() > 1 {
        let parent = |pair: &[[u8; 32]]| sha256d(&[&pair[0], &pair[pair.len() - 1]]);
        level = level.chunks(2).map(parent).collect();
    }
    level.pop()
}

/// `sha2` uses the processor's SHA instructions, and hashing is most of the cost of a block.
fn sha256d(parts: &[&[u8]]) -> [u8; 32] {
    let mut hasher = Sha256::new();
    parts.iter().for_each(|part| hasher.update(part));
    Sha256::digest(hasher.finalize()).into()
}

#[cfg(test)]
mod tests;
