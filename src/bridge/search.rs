//! What engines ask a chain's node for: everything that may hold a leg, or one leg's partner.

use std::collections::BTreeSet;

use alloy_primitives::{Address, B256};

/// The terms of an `eth_getLogs`. An empty list matches anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub addresses: Vec<Address>,
    /// The alternatives at each position.
    pub topics: Vec<Vec<B256>>,
}

impl Filter {
    /// One of the events, from one of the contracts.
    pub fn new(addresses: impl IntoIterator<Item = Address>, events: &[B256]) -> Self {
        Self {
            addresses: Vec::from_iter(addresses),
            topics: vec![events.to_vec()],
        }
    }

    pub fn topic(mut self, position: usize, word: impl Into<B256>) -> Self {
        self.topics
            .resize(self.topics.len().max(position + 1), Vec::new());
        self.topics[position].push(word.into());
        self
    }
}

/// Which transactions of an EVM chain the engines must see.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    /// One call serves all the engines that need no indexed field.
    contracts: BTreeSet<Address>,
    events: BTreeSet<B256>,
    narrow: Vec<Filter>,
    /// Their transactions leave no log, and are found only in whole blocks.
    pub payees: BTreeSet<Address>,
    pub payers: BTreeSet<Address>,
}

impl Watch {
    pub fn logs(&mut self, contracts: impl IntoIterator<Item = Address>, events: &[B256]) {
        for contract in contracts {
            self.contracts.insert(contract);
            self.events.extend(events);
        }
    }

    pub fn filter(&mut self, filter: Filter) {
        self.narrow.push(filter);
    }

    pub fn filters(&self) -> Vec<Filter> {
        let events = Vec::from_iter(self.events.iter().copied());
        let wide = Filter::new(self.contracts.iter().copied(), &events);
        let all = std::iter::once(wide).chain(self.narrow.iter().cloned());
        all.filter(|it| !it.addresses.is_empty()).collect()
    }
}

/// How to find the partner of a leg.
#[derive(Clone, Debug, PartialEq)]
pub enum Search {
    /// Where the key is not indexed, `word` is what the log's data must hold.
    Logs {
        filter: Filter,
        word: Option<B256>,
    },
    Transaction(B256),
}

impl From<Filter> for Search {
    fn from(filter: Filter) -> Self {
        Self::Logs { filter, word: None }
    }
}
