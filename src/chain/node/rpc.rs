//! The blocking JSON-RPC calls. This is the only file that knows `bitcoincore-rpc`.
//!
//! Its typed replies expect Bitcoin's formats, so blocks and transactions are fetched raw, and
//! other replies are read into structs that hold only what all three coins' nodes send.

use std::fmt;

use bitcoin::{BlockHash, Txid};
use bitcoincore_rpc::jsonrpc::{self, Request, Response};
use bitcoincore_rpc::{Client, RpcApi};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::CallError;
use super::http::Http;

/// The largest Litecoin block with its extension block, in hex, fits well within this.
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_BATCH_REPLY_BYTES: u64 = 12 << 20;

#[derive(Debug, Deserialize)]
pub(super) struct ChainInfo {
    pub blocks: u64,
    pub headers: u64,
    pub bestblockhash: BlockHash,
    #[serde(default)]
    pub initialblockdownload: bool,
    #[serde(default)]
    pub pruned: bool,
}

/// An answer for each of the first requests of a batch: all of them, unless that is too much.
pub(super) type Answers<T> = Vec<Result<T, CallError>>;

pub(super) struct Rpc(Client);

impl Rpc {
    pub fn new(http: Http) -> Self {
        Self(Client::from_jsonrpc(jsonrpc::Client::with_transport(http)))
    }

    pub fn genesis(&self) -> Result<BlockHash, CallError> {
        Ok(self.0.get_block_hash(0)?)
    }

    pub fn chain_info(&self) -> Result<ChainInfo, CallError> {
        Ok(self.0.call("getblockchaininfo", &[])?)
    }

    pub fn block_time(&self, hash: BlockHash) -> Result<u64, CallError> {
        #[derive(Deserialize)]
        struct Header {
            time: u64,
        }
        let header: Header = self.0.call("getblockheader", &[json!(hash)])?;
        Ok(header.time)
    }

    pub fn height_of(&self, txid: Txid) -> Result<Option<u64>, CallError> {
        let found: serde_json::Value =
            self.0.call("getrawtransaction", &[json!(txid), json!(1)])?;
        let Some(block) = found.get("blockhash") else {
            return Ok(None);
        };
        let header: serde_json::Value =
            self.0.call("getblockheader", std::slice::from_ref(block))?;
        Ok(header["height"].as_u64())
    }

    pub fn mempool(&self) -> Result<Vec<Txid>, CallError> {
        Ok(self.0.get_raw_mempool()?)
    }

    pub fn mempool_size(&self) -> Result<u64, CallError> {
        #[derive(Deserialize)]
        struct Info {
            size: u64,
        }
        let info: Info = self.0.call("getmempoolinfo", &[])?;
        Ok(info.size)
    }

    pub fn block_hashes(&self, heights: &[u64]) -> Result<Answers<BlockHash>, CallError> {
        let params = heights.iter().map(|height| [height]);
        self.batch("getblockhash", params, |hex| hex.parse().ok())
    }

    pub fn blocks(&self, hashes: &[BlockHash]) -> Result<Answers<Vec<u8>>, CallError> {
        // Dogecoin takes the verbosity only as a boolean, which the others accept too.
        let params = hashes.iter().map(|hash| (hash, false));
        self.batch("getblock", params, from_hex)
    }

    pub fn transactions(&self, txids: &[Txid]) -> Result<Answers<Vec<u8>>, CallError> {
        let params = txids.iter().map(|txid| [txid]);
        self.batch("getrawtransaction", params, from_hex)
    }

    /// Calls a method whose result is a string, once for each of `params`.
    fn batch<T>(
        &self,
        method: &str,
        params: impl Iterator<Item = impl Serialize>,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Answers<T>, CallError> {
        let client = self.0.get_jsonrpc_client();
        let params: Vec<_> = params.map(jsonrpc::arg).collect();
        let mut requests: Vec<_> = params
            .iter()
            .map(|params| client.build_request(method, Some(params)))
            .collect();
        let responses = loop {
            match client.send_batch(&requests).map_err(CallError::from) {
                Err(CallError::TooLarge) if requests.len() > 1 => {
                    requests.truncate(requests.len().div_ceil(8));
                }
                outcome => break outcome?,
            }
        };
        let answer = |response: Option<Response>| {
            let response = response.ok_or(CallError::Garbled)?;
            if let Some(error) = response.error {
                return Err(jsonrpc::Error::Rpc(error).into());
            }
            // Hex needs no unescaping, and a second pass over a block would be costly.
            let quoted = response.result.ok_or(CallError::Garbled)?;
            parse(quoted.get().trim_matches('"')).ok_or(CallError::Garbled)
        };
        Ok(responses.into_iter().map(answer).collect())
    }
}

fn from_hex(hex: &str) -> Option<Vec<u8>> {
    hex_simd::decode_to_vec(hex).ok()
}

fn exchange<T: DeserializeOwned>(
    http: &Http,
    request: &impl Serialize,
    limit_bytes: u64,
) -> Result<T, jsonrpc::Error> {
    http.post(&serde_json::to_vec(request)?, limit_bytes)
        .map_err(|error| jsonrpc::Error::Transport(Box::new(error)))
}

impl jsonrpc::Transport for Http {
    fn send_request(&self, request: Request) -> Result<Response, jsonrpc::Error> {
        exchange(self, &request, MAX_REPLY_BYTES)
    }

    fn send_batch(&self, requests: &[Request]) -> Result<Vec<Response>, jsonrpc::Error> {
        match requests {
            [only] => Ok(vec![self.send_request(only.clone())?]),
            _ => exchange(self, &requests, MAX_BATCH_REPLY_BYTES),
        }
    }

    fn fmt_target(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("coin node")
    }
}

impl From<jsonrpc::Error> for CallError {
    fn from(error: jsonrpc::Error) -> Self {
        match error {
            jsonrpc::Error::Transport(error) => error.downcast().map_or(Self::Garbled, |own| *own),
            jsonrpc::Error::Rpc(error) => Self::Refused {
                code: error.code,
                message: error.message,
            },
            _ => Self::Garbled,
        }
    }
}

impl From<bitcoincore_rpc::Error> for CallError {
    fn from(error: bitcoincore_rpc::Error) -> Self {
        match error {
            bitcoincore_rpc::Error::JsonRpc(error) => error.into(),
            _ => Self::Garbled,
        }
    }
}
