//! The RPC methods that the node calls, with Bitcoin Core's replies and error codes.

use std::str::FromStr;

use bitcoin::block::Header;
use bitcoin::constants::genesis_block;
use bitcoin::hashes::Hash;
use bitcoin::{BlockHash, Network, Txid, consensus};
use serde_json::{Value, json};

use super::{Fault, State};
use crate::chain::node::code;

const MISC_ERROR: i32 = -1;
const METHOD_NOT_FOUND: i32 = -32601;

type Refusal = (i32, &'static str);

impl State {
    /// The reply to one JSON-RPC request.
    pub(super) fn answer(&mut self, request: &Value) -> Value {
        let (id, method) = (&request["id"], request["method"].as_str());
        match self.call(method.unwrap_or_default(), &request["params"][0]) {
            Ok(result) => json!({ "result": result, "error": null, "id": id }),
            Err((code, message)) => {
                json!({ "result": null, "error": { "code": code, "message": message }, "id": id })
            }
        }
    }

    fn call(&mut self, method: &str, param: &Value) -> Result<Value, Refusal> {
        match method {
            _ if self.fault == Some(Fault::WarmingUp) => {
                Err((code::WARMING_UP, "Loading block index..."))
            }
            "getblockchaininfo" => Ok(self.chain_info()),
            "getblockhash" => self.block_hash(param).map(|hash| json!(hash)),
            "getblockheader" => self.header(parse(param)?),
            "getblock" => {
                let raw = self.block(parse(param)?)?;
                Ok(self.send_bytes(raw))
            }
            "getrawtransaction" => {
                self.transaction_index()?;
                let txid = parse(param)?;
                let raw = match self.mempool.transactions.get(&txid) {
                    Some(pending) => Ok(Some(consensus::serialize(pending))),
                    None => self.blocks.transaction(txid),
                };
                Ok(self.send_bytes(found(raw, "No such mempool or blockchain transaction")?))
            }
            "getrawmempool" if self.fault == Some(Fault::NoMempool) => {
                Err((MISC_ERROR, "Mempool disabled or instance not found"))
            }
            "getrawmempool" => {
                let gone = (self.fault == Some(Fault::Vanishing)).then(|| Txid::hash(b"gone"));
                let txids = gone.iter().chain(self.mempool.transactions.keys());
                Ok(json!(Vec::from_iter(txids)))
            }
            "getmempoolinfo" => Ok(json!({ "size": self.mempool.transactions.len() })),
            _ => Err((METHOD_NOT_FOUND, "Method not found")),
        }
    }

    /// The best chain, as far as the node admits to having it.
    fn visible_chain(&self) -> &[BlockHash] {
        let chain = self.blocks.best_chain();
        match self.fault {
            Some(Fault::Behind(blocks)) => {
                &chain[..chain.len().saturating_sub(blocks as usize).max(1)]
            }
            _ => chain,
        }
    }

    fn chain_info(&self) -> Value {
        let chain = self.visible_chain();
        json!({
            "chain": "regtest",
            "blocks": chain.len() - 1,
            "headers": self.blocks.tip().height,
            "bestblockhash": chain.last(),
            "initialblockdownload": false,
            "pruned": self.fault == Some(Fault::Pruned),
        })
    }

    fn block_hash(&self, height: &Value) -> Result<BlockHash, Refusal> {
        match height.as_u64() {
            Some(0) if self.fault == Some(Fault::WrongGenesis) => {
                Ok(genesis_block(Network::Bitcoin).block_hash())
            }
            height => height
                .and_then(|height| self.visible_chain().get(height as usize).copied())
                .ok_or((code::OUT_OF_RANGE, "Block height out of range")),
        }
    }

    fn header(&mut self, hash: BlockHash) -> Result<Value, Refusal> {
        let (header, _): (Header, _) = consensus::deserialize_partial(&self.block(hash)?)
            .map_err(|_| (MISC_ERROR, "Block not available"))?;
        Ok(json!({ "hash": hash, "time": header.time, "previousblockhash": header.prev_blockhash }))
    }

    fn block(&mut self, hash: BlockHash) -> Result<Vec<u8>, Refusal> {
        let mut raw = found(self.blocks.block(hash), "Block not found")?;
        if self.fault == Some(Fault::CorruptBlocks) {
            raw.pop();
        }
        Ok(raw)
    }

    fn transaction_index(&self) -> Result<(), Refusal> {
        let reason = match self.fault {
            Some(Fault::FailTransactionLookups) => "No such mempool or blockchain transaction",
            Some(Fault::NoTxindex) => {
                "No such mempool transaction. Use -txindex or provide a block hash to enable \
                 blockchain transaction queries"
            }
            Some(Fault::TxindexBuilding) => {
                "No such mempool transaction. Blockchain transactions are still in the process of \
                 being indexed"
            }
            _ => return Ok(()),
        };
        Err((code::NOT_FOUND, reason))
    }

    fn send_bytes(&mut self, mut raw: Vec<u8>) -> Value {
        // The lock time at the end is part of a txid, and no two replies damage it alike.
        if self.fault == Some(Fault::Garbled) {
            self.garbled_replies += 1;
            raw.truncate(raw.len() - 4);
            raw.extend(self.garbled_replies.to_le_bytes());
        }
        hex_simd::encode_to_string(raw, hex_simd::AsciiCase::Lower).into()
    }
}

fn parse<T: FromStr>(hash: &Value) -> Result<T, Refusal> {
    let hash = hash.as_str().and_then(|hex| hex.parse().ok());
    hash.ok_or((code::OUT_OF_RANGE, "The hash must be 64 hex digits"))
}

fn found(read: std::io::Result<Option<Vec<u8>>>, absent: &'static str) -> Result<Vec<u8>, Refusal> {
    read.map_err(|_| (MISC_ERROR, "Can't read from disk"))?
        .ok_or((code::NOT_FOUND, absent))
}
