//! Times the UTXO tracker in the real binary: a first sync, address queries, and large sets.
//!
//! An argument is a number of million outputs to grow the built-in chain to, or a gzipped file of
//! LTC/regtest blocks, one in hex on each line, to load into a litecoind. After such a file,
//! `PID@HOST:PORT` sends the same queries to another tracker of that chain.

#[path = "../tests/support/mod.rs"]
pub mod support;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use bitcoin::hashes::Hash;
use bitcoin::{Amount, OutPoint, ScriptBuf, Transaction, TxIn, TxOut, WPubkeyHash};
use serde_json::json;
use xchaind::chain::block::Block;
use xchaind::chain::dev::DevChain;
use xchaind::chain::{ChainParams, Coin, address};

use self::support::litecoind::Litecoind;
use self::support::process::Process;
use self::support::site::{Backend, Site, dev_section};
use self::support::{data, http};

const TRACKED: &str = "ledger = false\nutxo_listen = \"127.0.0.1:0\"\n";
const RUNS: usize = 5;
const CLIENTS: usize = 8;
const QUERY_TIME: Duration = Duration::from_secs(3);
const BLOCK_TRANSACTIONS: usize = 2_000;

#[tokio::main]
async fn main() {
    let words = std::env::args().skip(1);
    let mut words = Vec::from_iter(words.filter(|word| !word.starts_with('-')));
    if words.is_empty() {
        words.push("1".into());
    }
    let (mut growth, mut addresses) = (Growth::start().await, Vec::new());
    for word in words {
        if let Ok(millions) = word.parse::<usize>() {
            growth.time(millions * 1_000_000).await;
        } else if let Some((pid, listener)) = word.split_once('@') {
            println!("The tracker at {listener}");
            query(pid.parse().unwrap(), listener, &addresses);
        } else {
            addresses = time_file(&word).await;
        }
    }
}

/// Gives addresses that the chain pays.
async fn time_file(name: &str) -> Vec<String> {
    let (litecoind, blocks) = (Litecoind::start().await, data::read(name.as_ref()));
    let tip = litecoind.load(&blocks).height;
    let section = litecoind.section() + TRACKED;
    let (mut fetches, mut syncs) = (Vec::new(), Vec::new());
    for _ in 0..RUNS {
        let site = Site::new(Backend::Sqlite, &section);
        let coin_node = site.config.chains[0].coin_node.as_ref().unwrap();
        fetches.push(support::timing::bare_fetch(coin_node).await.0);
        syncs.push(support::timing::sync(&site).await);
    }
    fetches.sort();
    syncs.sort_by_key(|cost| cost.wall);
    println!("{name}: {} blocks, the median of {RUNS} runs", tip + 1);
    println!("  bare fetch  {:.2?}", fetches[RUNS / 2]);
    println!("  first sync  {}", syncs[RUNS / 2]);

    let last = data::from_hex(blocks.lines().last().unwrap());
    let last = Block::parse(Coin::Ltc, last.into()).unwrap();
    let outputs = last.transactions[1..].iter().flat_map(|tx| tx.outputs());
    let params = ChainParams::of(Litecoind::CHAIN);
    let addresses =
        Vec::from_iter(outputs.filter_map(|it| address::from_script(params, it.script)));
    serve(&Site::new(Backend::Sqlite, &section), &addresses).await;
    addresses
}

async fn serve(site: &Site, addresses: &[String]) {
    let process = Process::at(site, "run");
    let serving = process.logged("serving unspent outputs").await;
    let (_, admin) = process.listeners().await;
    let is_ready = async || (http::get(&format!("{admin}/readyz")).status == 200).then_some(());
    support::eventually("the tip", is_ready).await;
    query(
        process.id(),
        serving["address"].as_str().unwrap(),
        addresses,
    );
}

fn query(pid: u32, listener: &str, addresses: &[String]) {
    for method in ["get_utxos", "get_balance", "get_info"] {
        let request = |address: &String| {
            let params = json!({ "address": address });
            let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
            let (call, kind) = (call.to_string(), "Content-Type: application/json");
            let length = call.len();
            format!(
                "POST / HTTP/1.1\r\nHost: x\r\n{kind}\r\nContent-Length: {length}\r\n\r\n{call}"
            )
        };
        let requests = Vec::from_iter(addresses.iter().map(request));
        let cpu = || support::timing::cpu_time(pid).unwrap_or_default();
        let before = cpu();
        let answers: u32 = std::thread::scope(|scope| {
            let clients = [(); CLIENTS].map(|()| scope.spawn(|| ask(listener, &requests)));
            clients.map(|it| it.join().unwrap()).iter().sum()
        });
        let (rate, each) = (
            answers / QUERY_TIME.as_secs() as u32,
            (cpu() - before) / answers,
        );
        println!("  {method:11} {rate} a second, {each:.0?} of the server's CPU each");
    }
}

/// One request at a time on one connection. Gives the number of answers.
fn ask(listener: &str, requests: &[String]) -> u32 {
    let mut connection = BufReader::new(TcpStream::connect(listener).unwrap());
    let (started, mut answers) = (Instant::now(), 0);
    while started.elapsed() < QUERY_TIME {
        let request = &requests[fastrand::usize(..requests.len())];
        connection.get_mut().write_all(request.as_bytes()).unwrap();
        let head = (&mut connection).lines().map(Result::unwrap);
        let head = Vec::from_iter(head.take_while(|line| !line.is_empty()));
        let length = |line: &String| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        };
        let mut body = vec![0; head.iter().find_map(length).unwrap()];
        connection.read_exact(&mut body).unwrap();
        assert!(body.starts_with(br#"{"jsonrpc":"2.0","result""#));
        answers += 1;
    }
    answers
}

/// A chain in which each transaction spends one output, drawn evenly from the whole set, and makes
/// three. Half of those pay a new address, and the others any earlier one.
struct Growth {
    chain: DevChain,
    random: fastrand::Rng,
    unspent: Vec<OutPoint>,
    addresses: u64,
}

impl Growth {
    async fn start() -> Self {
        let chain = DevChain::start().await.unwrap();
        chain.mine(&[]);
        let first = chain.submit(&xchaind::chain::dev::DevTransaction::action(0, ""));
        Self {
            chain,
            random: fastrand::Rng::with_seed(1),
            unspent: vec![OutPoint::new(first, 0)],
            addresses: 1,
        }
    }

    async fn time(&mut self, outputs: usize) {
        while self.unspent.len() < outputs {
            (0..BLOCK_TRANSACTIONS).for_each(|_| self.pay());
            self.chain.mine(&[]);
        }
        let site = Site::new(Backend::Sqlite, &(dev_section(&self.chain) + TRACKED));
        let cost = support::timing::sync(&site).await;
        let rate = self.unspent.len() as f64 / cost.wall.as_secs_f64();
        println!("{outputs} outputs: {cost}; {rate:.0} a second");
        let params = ChainParams::of(DevChain::CHAIN);
        let any =
            |_| address::from_script(params, script(self.random.u64(..self.addresses)).as_bytes());
        serve(&site, &Vec::from_iter((0..100_000).filter_map(any))).await;
    }

    fn pay(&mut self) {
        let spent = self.random.usize(..self.unspent.len());
        let input = TxIn {
            previous_output: self.unspent.swap_remove(spent),
            ..TxIn::default()
        };
        let output = [(); 3].map(|()| {
            let is_new = self.random.bool();
            self.addresses += u64::from(is_new);
            let first = if is_new { self.addresses - 1 } else { 0 };
            TxOut {
                value: Amount::from_sat(self.random.u64(..1 << 28)),
                script_pubkey: script(self.random.u64(first..self.addresses)),
            }
        });
        let txid = self.chain.submit_raw(Transaction {
            version: bitcoin::transaction::Version::TWO,
            lock_time: bitcoin::absolute::LockTime::ZERO,
            input: vec![input],
            output: output.into(),
        });
        self.unspent
            .extend([0, 1, 2].map(|vout| OutPoint { txid, vout }));
    }
}

fn script(address: u64) -> ScriptBuf {
    let mut hash = [0; 20];
    hash[..8].copy_from_slice(&address.to_le_bytes());
    ScriptBuf::new_p2wpkh(&WPubkeyHash::from_byte_array(hash))
}
