//! A built-in EVM chain behind JSON-RPC, for `xchaind dev` and for tests. It runs no code: a
//! transaction comes with its logs.

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use alloy_primitives::{Address, B256, U64, keccak256};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;
use url::Url;
use warp::Filter;
use warp::http::StatusCode;
use warp::reply::{WithStatus, with_status};

use crate::bridge::transaction::{Evm, Log};
use crate::lock::Lock;

/// How far `finalized` trails the tip.
const UNSETTLED_BLOCKS: usize = 8;

/// What a provider does not allow.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub log_range: Option<u64>,
    /// Every so many calls get HTTP 429.
    pub busy_every: Option<u64>,
    pub has_no_finalized: bool,
}

/// Clones share the chain, and the server ends with the last of them.
#[derive(Clone)]
pub struct DevEvm {
    url: Url,
    state: Arc<Mutex<State>>,
    _server: Arc<AbortOnDropHandle<()>>,
}

#[derive(Default)]
struct State {
    chain_id: u64,
    blocks: Vec<Block>,
    /// Of each transaction, be it of a dead branch.
    heights: foldhash::HashMap<B256, usize>,
    made: u64,
    calls: u64,
    limits: Limits,
}

struct Block {
    hash: B256,
    time: u64,
    transactions: Vec<(B256, Evm)>,
}

impl DevEvm {
    /// Serves a chain that has only its genesis block, on a free loopback port.
    pub async fn start(chain_id: u64) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let state = Arc::new(Mutex::new(State {
            chain_id,
            ..State::default()
        }));
        let served = state.clone();
        let route = warp::body::content_length_limit(1 << 20).and(warp::body::json());
        let route = route.map(move |request: Value| served.locked().respond(&request));
        let server = tokio::spawn(warp::serve(route).incoming(listener).run());
        let chain = Self {
            url: url.parse().map_err(io::Error::other)?,
            state,
            _server: Arc::new(AbortOnDropHandle::new(server)),
        };
        chain.mine(0, Vec::new());
        Ok(chain)
    }

    pub fn url(&self) -> Url {
        self.url.clone()
    }

    pub fn limit(&self, limits: Limits) {
        self.state.locked().limits = limits;
    }

    pub fn height(&self) -> u64 {
        self.state.locked().blocks.len() as u64 - 1
    }

    /// Numbers the logs, and gives the transactions' hashes.
    pub fn mine(&self, time: u64, mut transactions: Vec<Evm>) -> Vec<B256> {
        let mut state = self.state.locked();
        let logs = transactions.iter_mut().flat_map(|it| &mut it.logs);
        (0..).zip(logs).for_each(|(index, log)| log.index = index);
        let (hash, height) = (state.new_hash(), state.blocks.len());
        let hashes = Vec::from_iter(transactions.iter().map(|_| state.new_hash()));
        state
            .heights
            .extend(hashes.iter().map(|hash| (*hash, height)));
        let transactions = hashes.iter().copied().zip(transactions).collect();
        state.blocks.push(Block {
            hash,
            time,
            transactions,
        });
        hashes
    }

    /// Drops the top blocks, so that mining builds another branch.
    pub fn invalidate(&self, depth: usize) {
        let blocks = &mut self.state.locked().blocks;
        blocks.truncate(blocks.len().saturating_sub(depth).max(1));
    }
}

impl State {
    fn new_hash(&mut self) -> B256 {
        self.made += 1;
        keccak256([self.chain_id, self.made].map(u64::to_be_bytes).concat())
    }

    fn respond(&mut self, request: &Value) -> WithStatus<String> {
        self.calls += 1;
        if self
            .limits
            .busy_every
            .is_some_and(|it| self.calls.is_multiple_of(it))
        {
            return with_status(String::new(), StatusCode::TOO_MANY_REQUESTS);
        }
        let mut reply = match self.answer(
            request["method"].as_str().unwrap_or_default(),
            &request["params"],
        ) {
            Ok(result) => json!({ "result": result }),
            Err(message) => json!({ "error": { "code": -32600, "message": message } }),
        };
        (reply["jsonrpc"], reply["id"]) = ("2.0".into(), request["id"].clone());
        with_status(reply.to_string(), StatusCode::OK)
    }

    fn answer(&self, method: &str, params: &Value) -> Result<Value, &'static str> {
        let first = &params[0];
        Ok(match method {
            "eth_chainId" => json!(U64::from(self.chain_id)),
            "eth_getBlockByNumber" => self.block(self.height_of(first)?, params[1] == true),
            "eth_getLogs" => self.logs(first)?,
            "eth_getTransactionByHash" | "eth_getTransactionReceipt" => {
                let hash = read::<B256>(first).ok_or("invalid hash")?;
                let listed = self
                    .heights
                    .get(&hash)
                    .into_iter()
                    .flat_map(|at| self.listed(*at));
                listed
                    .into_iter()
                    .find(|it| it["hash"] == json!(hash))
                    .into()
            }
            _ => return Err("the method does not exist"),
        })
    }

    fn height_of(&self, tag: &Value) -> Result<usize, &'static str> {
        let tip = self.blocks.len() - 1;
        match tag.as_str() {
            Some("latest") => Ok(tip),
            Some("finalized") if !self.limits.has_no_finalized => {
                Ok(tip.saturating_sub(UNSETTLED_BLOCKS))
            }
            _ => read::<U64>(tag)
                .map(|it| it.to())
                .ok_or("unknown block tag"),
        }
    }

    fn block(&self, height: usize, is_whole: bool) -> Value {
        let Some(block) = self.blocks.get(height) else {
            return Value::Null;
        };
        json!({
            "number": U64::from(height),
            "hash": block.hash,
            "parentHash": height.checked_sub(1).map_or(B256::ZERO, |it| self.blocks[it].hash),
            "timestamp": U64::from(block.time),
            "transactions": match is_whole {
                true => json!(self.listed(height)),
                false => json!(Vec::from_iter(block.transactions.iter().map(|it| it.0))),
            },
        })
    }

    /// A block's transactions, each with the fields of its receipt too.
    fn listed(&self, height: usize) -> Vec<Value> {
        let Some(block) = self.blocks.get(height) else {
            return Vec::new();
        };
        let describe = |(hash, Evm { call, logs, .. }): &(B256, Evm)| {
            json!({
                "hash": hash, "blockHash": block.hash, "blockNumber": U64::from(height), "status": "0x1",
                "from": call.from, "to": call.to, "value": call.value, "input": call.input,
                "logs": Vec::from_iter(logs.iter().map(|log| self.log(height, *hash, log))),
            })
        };
        block.transactions.iter().map(describe).collect()
    }

    fn log(&self, height: usize, transaction: B256, log: &Log) -> Value {
        json!({
            "blockHash": self.blocks[height].hash, "blockNumber": U64::from(height),
            "transactionHash": transaction, "logIndex": U64::from(log.index),
            "address": log.address, "topics": log.topics, "data": log.data,
        })
    }

    fn logs(&self, terms: &Value) -> Result<Value, &'static str> {
        let (first, last) = match read::<B256>(&terms["blockHash"]) {
            Some(hash) => {
                let height = self.blocks.iter().rposition(|block| block.hash == hash);
                height.zip(height).ok_or("unknown block")?
            }
            None => (
                self.height_of(&terms["fromBlock"])?,
                self.height_of(&terms["toBlock"])?,
            ),
        };
        if (self.limits.log_range).is_some_and(|most| last.saturating_sub(first) as u64 >= most) {
            return Err("the range is too wide");
        }
        let addresses: Option<Vec<Address>> = read(&terms["address"]);
        let topics: Vec<Option<Vec<B256>>> = read(&terms["topics"]).unwrap_or_default();
        let fits = |log: &&Log| {
            let has = |(at, any): (usize, &Option<Vec<B256>>)| {
                any.as_ref()
                    .is_none_or(|any| log.topics.get(at).is_some_and(|it| any.contains(it)))
            };
            addresses
                .as_ref()
                .is_none_or(|it| it.contains(&log.address))
                && topics.iter().enumerate().all(has)
        };
        let mut found = Vec::new();
        for height in first..=last.min(self.blocks.len() - 1) {
            for (hash, evm) in &self.blocks[height].transactions {
                found.extend(
                    evm.logs
                        .iter()
                        .filter(fits)
                        .map(|log| self.log(height, *hash, log)),
                );
            }
        }
        Ok(found.into())
    }
}

fn read<T: serde::de::DeserializeOwned>(value: &Value) -> Option<T> {
    T::deserialize(value).ok()
}
