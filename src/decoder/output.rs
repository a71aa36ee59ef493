//! A block as the Decoder DB hands it to the ledger.

use bitcoin::BlockHash;

use crate::chain::BlockRef;

#[derive(Clone, Debug, PartialEq)]
pub struct DecodedBlock {
    pub block: BlockRef,
    pub parent: BlockHash,
    /// The header's timestamp, which can go backwards.
    pub time: u64,
    pub transactions: Vec<DecodedTransaction>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct DecodedTransaction {
    pub hash: String,
    /// Empty if the spent output has no address.
    pub source: String,
    /// The source's public key in hex, if this block or an earlier one revealed it.
    pub source_pubkey: Option<String>,
    /// The ACTION string; empty for a plain payment.
    pub data: String,
    pub raw_data: Option<Vec<u8>>,
    /// The outputs that matter to the protocol, by ascending `vout`.
    pub outputs: Vec<DecodedOutput>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DecodedOutput {
    pub vout: u64,
    pub address: String,
    /// In whole coins.
    pub amount: String,
}
