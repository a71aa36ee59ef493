//! Fills the built-in chain with generated actions.

use crate::chain::BlockRef;
use crate::chain::dev::{DevChain, DevTransaction};
use crate::ledger::traffic::{Generated, Traffic};

const ACCOUNTS: u32 = 12;

/// The same seed gives the same actions.
pub struct Miner {
    chain: DevChain,
    traffic: Traffic,
}

impl Miner {
    pub fn new(chain: &DevChain, seed: u64) -> Self {
        let accounts = (0..ACCOUNTS).map(DevChain::address).collect();
        Self {
            chain: chain.clone(),
            traffic: Traffic::new(seed, DevChain::CHAIN, accounts),
        }
    }

    /// Some fields are malformed or extreme from now on.
    pub fn hostile(self) -> Self {
        Self {
            traffic: self.traffic.hostile(),
            ..self
        }
    }

    pub fn mine(&mut self, blocks: u64, actions_each: usize) -> BlockRef {
        self.reorg(0, blocks, actions_each)
    }

    /// Puts the next block's actions in the mempool.
    pub fn announce(&mut self, actions: usize) {
        let height = self.chain.tip().height + 1;
        for _ in 0..actions {
            let transaction = self.transaction(height);
            self.chain.submit(&transaction);
        }
    }

    /// Replaces the top `depth` blocks in one step.
    pub fn reorg(&mut self, depth: u64, blocks: u64, actions_each: usize) -> BlockRef {
        let first = self.chain.tip().height.saturating_sub(depth) + 1;
        if depth > 0 {
            self.traffic.rewind(first);
        }
        let block = |height| {
            (0..actions_each)
                .map(|_| self.transaction(height))
                .collect()
        };
        let blocks: Vec<_> = (first..first + blocks).map(block).collect();
        self.chain.reorg(depth, &blocks)
    }

    fn transaction(&mut self, height: u64) -> DevTransaction {
        let Generated {
            account,
            data,
            payments,
        } = self.traffic.next(height, DevChain::now());
        DevTransaction {
            payments,
            ..DevTransaction::action(account as u32, data)
        }
    }
}
