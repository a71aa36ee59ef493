//! Reads recorded transactions, one JSON object on each line.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::catalog::name;
use super::transaction::{Body, Call, Coin, Evm, Transaction, bare_hash, normal_address};

#[derive(Default)]
pub struct Recording {
    /// Each once, and each chain's in the order of its blocks.
    pub transactions: Vec<Transaction>,
    /// What was left out, by line number.
    pub faults: Vec<(usize, String)>,
}

#[derive(Deserialize)]
#[serde(expecting = "a transaction")]
struct Head {
    chain: String,
    network: Option<String>,
    height: u64,
    block_hash: Option<String>,
    time: u32,
    hash: String,
    outputs: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Effects<'a> {
    #[serde(borrow)]
    logs: Option<Vec<&'a RawValue>>,
    #[serde(borrow)]
    traces: Option<Vec<&'a RawValue>>,
}

/// Recorders that keep failed transactions and calls say so in these fields.
#[derive(Deserialize)]
struct Outcome {
    status: Option<Value>,
    error: Option<IgnoredAny>,
}

impl Recording {
    pub fn parse(text: &str) -> Self {
        let (mut by_hash, mut faults) = (BTreeMap::new(), Vec::new());
        for (number, line) in numbered_lines(text) {
            let mut complain = |fault: String| faults.push((number, fault));
            match parse_line(line, &mut complain) {
                Ok(Some(found)) => {
                    let key = (
                        found.chain.clone(),
                        found.network.clone(),
                        found.hash.clone(),
                    );
                    let merged = match by_hash.remove(&key) {
                        Some(earlier) => merge(earlier, found),
                        None => found,
                    };
                    by_hash.insert(key, merged);
                }
                Ok(None) => {}
                Err(fault) => complain(fault),
            }
        }
        let mut transactions = Vec::from_iter(by_hash.into_values());
        transactions.sort_by(|a, b| {
            (&a.network, &a.chain, a.height).cmp(&(&b.network, &b.chain, b.height))
        });
        Self {
            transactions,
            faults,
        }
    }
}

/// The lines that are not blank. Files that were joined have a byte-order mark in the middle.
pub fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text
        .lines()
        .map(|it| it.trim_start_matches('\u{feff}').trim());
    (1..).zip(lines).filter(|(_, line)| !line.is_empty())
}

/// Within a line, "line 1" would mislead.
pub fn explain(error: serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}

/// `None` for a transaction that failed. A broken log costs only itself.
fn parse_line(
    line: &str,
    complain: &mut impl FnMut(String),
) -> Result<Option<Transaction>, String> {
    let head: Head = serde_json::from_str(line).map_err(explain)?;
    let hash = |text: &str| bare_hash(text).ok_or("a hash must be 64 hex digits");
    let (prefix, body) = match head.outputs {
        Some(_) => ("", Body::Coin(parse_coin(line)?)),
        // Nothing in these has a case.
        None => match parse_evm(&line.to_ascii_lowercase(), complain)? {
            Some(evm) => ("0x", Body::Evm(evm)),
            None => return Ok(None),
        },
    };
    let block_hash = head.block_hash.as_deref().map(hash).transpose()?;
    Ok(Some(Transaction {
        chain: name(&head.chain)?,
        network: name(head.network.as_deref().unwrap_or("mainnet"))?,
        height: head.height.min(i64::MAX as u64 - 1),
        block_hash: block_hash.map(|hash| format!("{prefix}{hash}")),
        time: head.time.into(),
        hash: format!("{prefix}{}", hash(&head.hash)?),
        body,
    }))
}

fn parse_coin(line: &str) -> Result<Coin, String> {
    let mut coin: Coin = serde_json::from_str(line).map_err(explain)?;
    let inputs = coin.inputs.iter_mut().map(|input| &mut input.address);
    let outputs = coin.outputs.iter_mut().map(|output| &mut output.address);
    for address in inputs.chain(outputs).flatten() {
        *address = normal_address(address);
    }
    Ok(coin)
}

fn parse_evm(line: &str, complain: &mut impl FnMut(String)) -> Result<Option<Evm>, String> {
    if has_failed(line) {
        return Ok(None);
    }
    let call: Call = serde_json::from_str(line).map_err(explain)?;
    let Effects { logs, traces } = serde_json::from_str(line).map_err(explain)?;
    let traces = traces.into_iter().flatten();
    let mut evm = Evm {
        call,
        logs: parse_each("log", logs.into_iter().flatten(), complain),
        traces: parse_each("trace", traces.filter(|it| !has_failed(it.get())), complain),
    };
    order_logs(&mut evm);
    Ok(Some(evm))
}

fn parse_each<'a, T: Deserialize<'a>>(
    what: &str,
    items: impl Iterator<Item = &'a RawValue>,
    complain: &mut impl FnMut(String),
) -> Vec<T> {
    let parse = |item: &'a RawValue| {
        let parsed = serde_json::from_str(item.get());
        (parsed.map_err(|error| complain(format!("a {what}: {}", explain(error))))).ok()
    };
    items.filter_map(parse).collect()
}

fn has_failed(object: &str) -> bool {
    serde_json::from_str(object).is_ok_and(|Outcome { status, error }| {
        let is_failure = |it: Value| it == 0 || it == false || it == "0" || it == "0x0";
        error.is_some() || status.is_some_and(is_failure)
    })
}

fn order_logs(evm: &mut Evm) {
    evm.logs.sort_by_key(|log| log.index);
    evm.logs.dedup();
}

/// Two records of one transaction. If a reorg moved it, the higher block is taken for the later.
fn merge(a: Transaction, b: Transaction) -> Transaction {
    let rank = |it: &Transaction| (it.height, it.time, it.block_hash.clone());
    let (mut kept, other) = if rank(&a) >= rank(&b) { (a, b) } else { (b, a) };
    let is_same_block = kept.height == other.height
        && (other.block_hash.is_none() || kept.block_hash == other.block_hash);
    if let (Body::Evm(kept), Body::Evm(other), true) = (&mut kept.body, other.body, is_same_block) {
        kept.logs.extend(other.logs);
        order_logs(kept);
        if kept.traces.len() < other.traces.len() {
            kept.traces = other.traces;
        }
    }
    kept
}
