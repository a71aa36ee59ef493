//! Three built-in chains on one clock, with validators who sign prices.

use std::io;

use crate::actors::ChainPlan;
use crate::chain::dev::DevChain;
use crate::chain::{ChainId, ChainParams, Coin, CoinNode, Network};
use crate::cli::traffic::Miner;

pub const BLOCK_SECONDS: u64 = 2;
/// Bitcoin starts earlier, so that its validators have published prices before the others need any.
const FIRST_BLOCKS: [u64; 3] = [20, 5, 5];
const ACTIONS_PER_BLOCK: usize = 6;
const BLOCKS_PER_REORG: u64 = 15;

pub struct DevNetwork {
    /// In the order of `Coin::ALL`.
    miners: Vec<Miner>,
    /// That of the next blocks, whose actions wait in the mempools.
    pub time: u64,
}

impl DevNetwork {
    pub async fn start() -> io::Result<Self> {
        let (mut miners, now) = (Vec::new(), DevChain::now());
        for (coin, blocks) in Coin::ALL.into_iter().zip(FIRST_BLOCKS) {
            let chain = DevChain::start_as(coin).await?;
            let mut miner = Miner::federated(&chain, coin, fastrand::u64(..));
            for age in (0..blocks).rev() {
                miner.reorg_at(now - age * BLOCK_SECONDS, 0, 1, ACTIONS_PER_BLOCK);
            }
            miner.announce_at(now + BLOCK_SECONDS, ACTIONS_PER_BLOCK);
            miners.push(miner);
        }
        let time = now + BLOCK_SECONDS;
        Ok(Self { miners, time })
    }

    pub fn bitcoin(&self) -> &DevChain {
        &self.miners[0].chain
    }

    pub fn plans(&self) -> Vec<ChainPlan> {
        let plan = |(coin, Miner { chain, .. }): (Coin, &Miner)| {
            let id = ChainId::new(coin, Network::Regtest);
            ChainPlan {
                coin_node: Some(CoinNode::new(
                    ChainParams::of(id),
                    &chain.url(),
                    chain.credentials(),
                )),
                ..ChainPlan::new(id)
            }
        };
        Coin::ALL.into_iter().zip(&self.miners).map(plan).collect()
    }

    /// Adds a block to each chain.
    pub fn advance(&mut self) {
        for (position, miner) in (0..).zip(&mut self.miners) {
            let is_reorg_due = miner.chain.tip().height % BLOCKS_PER_REORG == 2 * position;
            match is_reorg_due.then(|| fastrand::u64(1..=3)) {
                Some(depth) => miner.reorg_at(self.time, depth, depth + 1, ACTIONS_PER_BLOCK),
                None => miner.reorg_at(self.time, 0, 1, 0),
            };
        }
        self.time = (self.time + 1).max(DevChain::now() + BLOCK_SECONDS);
        for miner in &mut self.miners {
            miner.announce_at(self.time, ACTIONS_PER_BLOCK);
        }
    }
}
