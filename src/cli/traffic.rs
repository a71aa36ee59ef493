//! Fills the built-in chain with generated actions.

use crate::chain::dev::{DevChain, DevTransaction};
use crate::chain::{BlockRef, ChainId, Coin, Network};
use crate::ledger::traffic::{Generated, Traffic};

const ACCOUNTS: u32 = 12;

/// The same seed gives the same actions.
pub struct Miner {
    pub chain: DevChain,
    traffic: Traffic,
    /// The chain's number for each of the traffic's accounts.
    accounts: Vec<u32>,
}

impl Miner {
    pub fn new(chain: &DevChain, seed: u64) -> Self {
        Self::of(chain, DevChain::CHAIN.coin, seed, (0..ACCOUNTS).collect())
    }

    /// With staking, prices and cross-chain offers, from accounts that can be paid on every coin.
    pub fn federated(chain: &DevChain, coin: Coin, seed: u64) -> Self {
        let miner = Self::of(
            chain,
            coin,
            seed,
            (0..ACCOUNTS).map(|it| 2 * it + 1).collect(),
        );
        Self {
            traffic: miner.traffic.with_federation(),
            ..miner
        }
    }

    fn of(chain: &DevChain, coin: Coin, seed: u64, accounts: Vec<u32>) -> Self {
        let addresses = accounts.iter().copied().map(DevChain::address).collect();
        Self {
            chain: chain.clone(),
            traffic: Traffic::new(seed, ChainId::new(coin, Network::Regtest), addresses),
            accounts,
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

    /// Puts the actions of the next block, which is to have this time, in the mempool.
    pub fn announce_at(&mut self, time: u64, actions: usize) {
        let height = self.chain.tip().height + 1;
        for _ in 0..actions {
            let transaction = self.transaction(height, time);
            self.chain.submit(&transaction);
        }
    }

    /// Replaces the top `depth` blocks in one step.
    pub fn reorg(&mut self, depth: u64, blocks: u64, actions_each: usize) -> BlockRef {
        self.reorg_at(DevChain::now(), depth, blocks, actions_each)
    }

    pub fn reorg_at(
        &mut self,
        time: u64,
        depth: u64,
        blocks: u64,
        actions_each: usize,
    ) -> BlockRef {
        let first = self.chain.tip().height.saturating_sub(depth) + 1;
        if depth > 0 {
            self.traffic.rewind(first);
        }
        let block = |height| {
            (0..actions_each)
                .map(|_| self.transaction(height, time))
                .collect()
        };
        let blocks: Vec<_> = (first..first + blocks).map(block).collect();
        self.chain.reorg_at(time, depth, &blocks)
    }

    fn transaction(&mut self, height: u64, time: u64) -> DevTransaction {
        let Generated {
            account,
            data,
            payments,
        } = self.traffic.next(height, time);
        DevTransaction {
            payments,
            ..DevTransaction::action(self.accounts[account], data)
        }
    }
}
