//! Runs every engine over one chain's transactions.

use std::collections::BTreeMap;
use std::sync::Arc;

use alloy_primitives::Address;
use alloy_sol_types::SolEvent;

use super::catalog::{Catalog, Deployment};
use super::engines::{ENGINES, thorchain};
use super::leg::{Group, Leg, Side};
use super::prices::{AnswerUpdated, Price};
use super::search::Watch;
use super::transaction::{Body, Log, Transaction, hex};
use super::vaults::Vault;

#[derive(Debug, Default)]
pub struct Findings {
    pub legs: Vec<Leg>,
    /// The transactions that the legs came from.
    pub evidence: Vec<Transaction>,
    pub vaults: Vec<Vault>,
    pub prices: Vec<Price>,
    /// Events that look like a bridge's, but are malformed or come from elsewhere.
    pub skipped: u64,
}

impl Findings {
    pub fn absorb(&mut self, later: Self) {
        self.legs.extend(later.legs);
        self.evidence.extend(later.evidence);
        self.vaults.extend(later.vaults);
        self.prices.extend(later.prices);
        self.skipped += later.skipped;
    }
}

#[derive(Clone)]
pub struct Scanner {
    catalog: Arc<Catalog>,
    chain: Deployment,
    /// The protocol of each.
    vaults: BTreeMap<String, String>,
}

/// What an engine has while it reads one transaction.
pub struct Scan<'a> {
    pub catalog: &'a Catalog,
    pub chain: &'a Deployment,
    pub vaults: &'a BTreeMap<String, String>,
    pub transaction: &'a Transaction,
    pub found: &'a mut Findings,
}

impl Scanner {
    /// `learned` is the vaults that earlier blocks made known.
    pub fn new(catalog: &Arc<Catalog>, chain: &str, learned: &[Vault]) -> Self {
        let mut deployment = catalog.chains.get(chain).cloned().unwrap_or_default();
        deployment.name = chain.to_owned();
        let mut scanner = Self {
            catalog: catalog.clone(),
            chain: deployment,
            vaults: BTreeMap::new(),
        };
        scanner.learn(&catalog.vaults);
        scanner.learn(learned);
        scanner
    }

    pub fn chain(&self) -> &Deployment {
        &self.chain
    }

    pub fn vaults(&self) -> impl Iterator<Item = &str> {
        self.vaults.keys().map(String::as_str)
    }

    /// Takes a price feed's answers from this contract too.
    pub fn add_aggregator(&mut self, asset: &str, aggregator: Address) {
        if let Some(feed) = self.chain.chainlink.get_mut(asset)
            && !feed.aggregators.contains(&aggregator)
        {
            feed.aggregators.push(aggregator);
        }
    }

    pub fn watch(&self) -> Watch {
        let mut watch = Watch::default();
        for engine in ENGINES {
            engine.watch(&self.catalog, &self.chain, &mut watch);
        }
        for feed in self.chain.chainlink.values() {
            watch.logs(feed.aggregators.clone(), &[AnswerUpdated::SIGNATURE_HASH]);
        }
        let vaults = self.vaults().filter_map(|it| it.parse::<Address>().ok());
        for vault in vaults {
            watch.payees.insert(vault);
            watch.payers.insert(vault);
        }
        watch
    }

    /// Reads transactions that are in the order of their blocks. `seen_at` dates each leg.
    pub fn scan(
        &mut self,
        transactions: Vec<Transaction>,
        seen_at: impl Fn(&Transaction) -> u64,
    ) -> Findings {
        let (mut found, mut has_legs) = (Findings::default(), Vec::new());
        for block in transactions.chunk_by(|a, b| a.height == b.height) {
            // A vault counts from the start of the block that names it, whatever the order within.
            let (of_block, counts) = loop {
                let mut of_block = Findings::default();
                let counts = block
                    .iter()
                    .map(|it| self.scan_one(it, &seen_at, &mut of_block));
                let counts = Vec::from_iter(counts);
                let new = self.learn(&of_block.vaults);
                if new.is_empty() {
                    break (of_block, counts);
                }
                found.vaults.extend(new);
            };
            has_legs.extend(counts.into_iter().map(|count| count > 0));
            found.absorb(Findings {
                vaults: Vec::new(),
                ..of_block
            });
        }
        let kept = transactions.into_iter().zip(has_legs).filter(|it| it.1);
        found.evidence = kept.map(|(transaction, _)| transaction).collect();
        found
    }

    /// Gives the number of legs.
    fn scan_one(
        &self,
        transaction: &Transaction,
        seen_at: &impl Fn(&Transaction) -> u64,
        found: &mut Findings,
    ) -> usize {
        let before = found.legs.len();
        let mut scan = Scan {
            catalog: &self.catalog,
            chain: &self.chain,
            vaults: &self.vaults,
            transaction,
            found,
        };
        match &transaction.body {
            Body::Coin(coin) => thorchain::scan_coin(&mut scan, coin),
            Body::Settlement(settlement) => settlement.scan(&mut scan),
            Body::Evm(evm) => {
                ENGINES.iter().for_each(|it| it.scan(&mut scan, evm));
                for (asset, feed) in &self.chain.chainlink {
                    let price = |log| feed.price_in(asset, log, transaction.height);
                    found.prices.extend(evm.logs.iter().filter_map(price));
                }
            }
        }
        let legs = &mut found.legs[before..];
        (legs.iter_mut()).for_each(|leg| leg.seen_at = seen_at(transaction));
        legs.len()
    }

    /// Gives those that are new here.
    fn learn(&mut self, vaults: &[Vault]) -> Vec<Vault> {
        let mut new = Vec::new();
        for vault in vaults.iter().filter(|it| it.chain == self.chain.name) {
            if !self.vaults.contains_key(&vault.address) {
                (self.vaults).insert(vault.address.clone(), vault.protocol.clone());
                new.push(vault.clone());
            }
        }
        new
    }
}

impl Scan<'_> {
    /// The log as an `E`, if it has that event's topic. One that has, but does not come from
    /// `emitter` or does not decode, is counted.
    pub fn event<E: SolEvent>(&mut self, log: &Log, emitter: Option<Address>) -> Option<E> {
        if log.topics.first() != Some(&E::SIGNATURE_HASH) {
            return None;
        }
        let decode = || E::decode_raw_log_validate(&log.topics, &log.data).ok();
        let event = (emitter == Some(log.address)).then(decode).flatten();
        self.count_if_none(event)
    }

    pub fn count_if_none<T>(&mut self, outcome: Option<T>) -> Option<T> {
        self.found.skipped += u64::from(outcome.is_none());
        outcome
    }

    /// Keeps the leg, or counts the event that gave none.
    pub fn offer(&mut self, leg: Option<Leg>) {
        let leg = self.count_if_none(leg);
        self.found.legs.extend(leg);
    }

    /// A leg at this place, which waits for its partner for so long.
    pub fn leg(&self, protocol: &str, side: Side, log: Option<&Log>, patience_seconds: u64) -> Leg {
        let transaction = self.transaction;
        Leg {
            protocol: protocol.to_owned(),
            side,
            chain: transaction.chain.clone(),
            tx: transaction.hash.clone(),
            log_index: log.map(|log| log.index),
            height: transaction.height,
            block_hash: transaction.block_hash.clone(),
            time: transaction.time,
            deadline: transaction.time + patience_seconds,
            from: match &transaction.body {
                Body::Evm(evm) => Some(hex(evm.call.from)),
                Body::Coin(coin) => coin.inputs.first().and_then(|it| it.address.clone()),
                Body::Settlement(_) => None,
            },
            ..Leg::default()
        }
    }

    pub fn group(&self, protocol: &str, terms: &[&[u8]]) -> Group {
        let scope = [self.catalog.network.as_bytes(), protocol.as_bytes()];
        Group::of(&[&scope, terms].concat())
    }

    /// For a protocol without a key.
    pub fn slice(&self, protocol: &str, terms: &[&[u8]], window_seconds: u64) -> Group {
        let scope = self.group(protocol, terms);
        Group::sliced(&[scope.0.as_slice()], self.transaction.time, window_seconds)
    }
}
