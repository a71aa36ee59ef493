//! Random payments on the built-in chain, and a plain model of what they leave unspent.

use std::collections::BTreeMap;

use bitcoin::absolute::LockTime;
use bitcoin::transaction::Version;
use bitcoin::{
    Address, Amount, Block, OutPoint, ScriptBuf, Transaction, TxIn, TxOut, Txid, consensus,
};
use serde_json::{Value, json};
use xchaind::chain::dev::DevChain;
use xchaind::chain::{BlockRef, ChainParams, CoinNode};

use crate::stage::Tracker;
use crate::support::site::dev_section;

/// The accounts in use grow with the height, so that reorgs undo first payments too.
const ACCOUNTS: u32 = 16;
const MINER: u32 = u32::MAX;

pub struct Economy {
    pub chain: DevChain,
    pub section: String,
    coin_node: CoinNode,
    random: fastrand::Rng,
    /// From height 1.
    blocks: Vec<Block>,
    model: Model,
}

#[derive(Default)]
struct Model {
    /// With the height, and whether it is a coinbase's.
    unspent: BTreeMap<OutPoint, (TxOut, usize, bool)>,
    first_paid: BTreeMap<ScriptBuf, usize>,
}

impl Economy {
    pub async fn start(seed: u64) -> Self {
        let chain = DevChain::start().await.unwrap();
        let section = dev_section(&chain);
        let params = ChainParams::of(DevChain::CHAIN);
        Self {
            coin_node: CoinNode::new(params, &chain.url(), chain.credentials()),
            random: fastrand::Rng::with_seed(seed),
            blocks: Vec::new(),
            model: Model::default(),
            chain,
            section,
        }
    }

    /// Each block has a few payments, which spend old outputs and those of the same block.
    pub async fn mine(&mut self, blocks: usize) -> BlockRef {
        for _ in 0..blocks {
            let mut coins = Vec::from_iter(self.model.unspent.keys().copied());
            for _ in 0..self.random.usize(..4).min(coins.len()) {
                let inputs = self.random.usize(1..=2).min(coins.len());
                let mut pick = || coins.swap_remove(self.random.usize(..coins.len()));
                let inputs = Vec::from_iter((0..inputs).map(|_| pick()));
                let known = ACCOUNTS.min(2 + self.blocks.len() as u32 / 4);
                let pays = [(); 2].map(|()| (self.random.u32(..known), self.random.u64(..1 << 40)));
                let txid = self.pay(&inputs, &pays);
                coins.extend([0, 1].map(|vout| OutPoint { txid, vout }));
            }
            self.mine_mempool().await;
        }
        self.chain.tip()
    }

    pub async fn mine_mempool(&mut self) -> BlockRef {
        let tip = self.chain.mine(&[]);
        let raw = self.coin_node.raw_block(tip.hash).await.unwrap();
        let block = consensus::deserialize(&raw).unwrap();
        self.model.apply(&block, tip.height as usize);
        self.blocks.push(block);
        tip
    }

    pub async fn reorg(&mut self, depth: usize) -> BlockRef {
        self.chain.invalidate(depth as u64);
        self.blocks.truncate(self.blocks.len() - depth);
        self.model = Model::default();
        for (below, block) in self.blocks.iter().enumerate() {
            self.model.apply(block, below + 1);
        }
        self.mine(depth + 1).await
    }

    /// Sends a payment to the mempool: an output for each account and value, then an OP_RETURN.
    pub fn pay(&self, inputs: &[OutPoint], pays: &[(u32, u64)]) -> Txid {
        let input = |spent: &OutPoint| TxIn {
            previous_output: *spent,
            ..TxIn::default()
        };
        let output = |script_pubkey, value| TxOut {
            script_pubkey,
            value: Amount::from_sat(value),
        };
        let paid = pays.iter().map(|(to, value)| output(script(*to), *value));
        let note = output(ScriptBuf::new_op_return([1]), 1);
        self.chain.submit_raw(Transaction {
            version: Version::TWO,
            lock_time: LockTime::ZERO,
            input: inputs.iter().map(input).collect(),
            output: paid.chain([note]).collect(),
        })
    }

    /// The reward of the last block.
    pub fn reward(&self) -> OutPoint {
        OutPoint::new(self.blocks.last().unwrap().txdata[0].compute_txid(), 0)
    }

    /// Waits for the tracker, and holds every answer against the model. The mempool must be empty.
    pub async fn judge(&self, tracker: &Tracker, context: &str) {
        tracker.settles_at(self.chain.tip()).await;
        for account in (0..ACCOUNTS).chain([MINER]) {
            let ask =
                |method| tracker.result(method, json!({ "address": DevChain::address(account) }));
            let context = format!("{context}, account {account}");
            assert_eq!(
                ask("get_utxos")["utxos"],
                self.listing(account),
                "{context}"
            );
            let first = self.model.first_paid.get(&script(account));
            let first = json!(first.map(|height| json!({ "height": height })));
            assert_eq!(ask("get_first_seen"), first, "{context}");
        }
        let (status, unspent) = (tracker.get("status").json(), &self.model.unspent);
        let total: Amount = unspent.values().map(|(output, ..)| output.value).sum();
        assert_eq!(status["txouts"], unspent.len(), "{context}");
        assert_eq!(status["total_amount"], coins(total), "{context}");
    }

    fn listing(&self, account: u32) -> Value {
        let script = script(account);
        let mut listing = Vec::new();
        for (point, (output, height, is_coinbase)) in &self.model.unspent {
            let confirmations = self.blocks.len() - height + 1;
            if output.script_pubkey == script && (!is_coinbase || confirmations >= 100) {
                listing.push(json!({
                    "txid": point.txid, "fullTxid": point.txid, "vout": point.vout,
                    "value": output.value.to_sat().to_string(), "amount": coins(output.value),
                    "height": height, "coinbase": is_coinbase, "confirmations": confirmations,
                    "scriptPubKey": script.to_hex_string(),
                }));
            }
        }
        listing.sort_by_key(|entry| (entry["txid"].to_string(), entry["vout"].as_u64()));
        listing.into()
    }
}

impl Model {
    fn apply(&mut self, block: &Block, height: usize) {
        for tx in &block.txdata {
            for input in &tx.input {
                self.unspent.remove(&input.previous_output);
            }
            let txid = tx.compute_txid();
            for (vout, output) in (0..).zip(&tx.output) {
                if !output.script_pubkey.is_op_return() {
                    let entry = (output.clone(), height, tx.is_coinbase());
                    self.unspent.insert(OutPoint { txid, vout }, entry);
                    (self.first_paid.entry(output.script_pubkey.clone())).or_insert(height);
                }
            }
        }
    }
}

fn script(account: u32) -> ScriptBuf {
    let address: Address<_> = DevChain::address(account).parse().unwrap();
    address.assume_checked().script_pubkey()
}

fn coins(amount: Amount) -> String {
    format!("{:.8}", amount.display_in(bitcoin::Denomination::Bitcoin))
}
