//! The state commitment: Merkle roots over all balances, stakes and contract state, for each block.
//!
//! `docs/commitment.md` explains the trees and what is stored of them.

mod block;
pub mod fixed;
pub mod hash;
#[cfg(target_arch = "x86_64")]
mod lanes;
mod leaves;
pub mod log;
mod sparse;
mod stakes;
mod stored;

use std::collections::BTreeMap;

pub use block::{block_leaves, block_merkle_root};
pub use hash::Hash;
use hash::{DEPTH, EMPTY, amount_leaf, hex};
pub use leaves::Leaf;
pub use sparse::{SparseProof, SparseTree};
use stakes::StakeSet;
pub use stakes::{Grant, Revocation, Slash, Stake, StakeRows};

use crate::chain::{ChainId, Coin};
use crate::ledger::rules::{Gates, Rules};
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::registry::indexer::commitment::StateRoots;

/// Stage what a block changed with the `set_` calls, then `seal` it.
///
/// A part is staged only while its gate in `ledger::rules::Gates` holds (`commitment`,
/// `escrow_leaves`, `contract_state_leaves`), and whole in the block where that begins.
pub struct Commitment {
    chain: ChainId,
    trees: [SparseTree; Tree::ALL.len()],
    /// For each tree, the new values by key; `None` removes a leaf.
    staged: [BTreeMap<Hash, Option<Hash>>; Tree::ALL.len()],
    /// What the stakes tree was last set to, unless a load or a reorg has changed it since.
    stake_set: Option<StakeSet>,
}

/// The numbers are stored.
#[derive(Clone, Copy)]
enum Tree {
    Balances = 0,
    Stakes = 1,
    ContractState = 2,
}

impl Tree {
    const ALL: [Self; 3] = [Self::Balances, Self::Stakes, Self::ContractState];
}

/// A block's roots, in hex, as its row of `state_tree_roots`.
pub type Roots = StateRoots;

impl Commitment {
    pub fn new(chain: ChainId) -> Self {
        Self {
            chain,
            trees: Default::default(),
            staged: Default::default(),
            stake_set: None,
        }
    }

    /// `amount` is all the address's credits less its debits.
    pub fn set_balance(
        &mut self,
        address: &str,
        tick: &str,
        amount: &Amount,
    ) -> Result<(), String> {
        let value = amount_leaf(&amount.to_string())
            .map_err(|problem| format!("the balance of {address:?} in {tick:?}: {problem}"))?;
        self.stage(Tree::Balances, ["XCHAIN_BAL", address, tick], value)
    }

    /// `locked` is the `locked_amount` of the latest row of `escrow_leaf_journal`.
    pub fn set_escrow(
        &mut self,
        address: &str,
        tick: &str,
        locked: Option<&str>,
    ) -> Result<(), String> {
        let locked = locked.filter(|text| !text.is_empty());
        let value = locked
            .map_or(Ok(None), amount_leaf)
            .map_err(|problem| format!("the escrow of {address:?} in {tick:?}: {problem}"))?;
        self.stage(Tree::Balances, ["XCHAIN_ESC", address, tick], value)
    }

    pub fn set_contract_state(
        &mut self,
        contract_index: u64,
        key: &str,
        value: Option<&str>,
    ) -> Result<(), String> {
        let name = ["XCHAIN_CST", &contract_index.to_string(), key];
        self.stage(Tree::ContractState, name, value.map(hash::leaf))
    }

    /// Replaces all stakes with those that are active at `height`. Only Bitcoin commits to any.
    pub fn set_stakes(&mut self, height: u64, rows: &StakeRows) -> Result<(), String> {
        if self.chain.coin != Coin::Btc {
            return Ok(());
        }
        let set = rows.set_at(height, self.gates(height).stake_cap);
        if self.stake_set.as_ref() != Some(&set) {
            let old = self.trees[Tree::Stakes as usize]
                .leaves()
                .map(|leaf| (leaf.key, None));
            let new = set
                .leaves()?
                .into_iter()
                .map(|(key, value)| (key, Some(value)));
            let mut staged = BTreeMap::from_iter(old);
            staged.extend(new);
            self.staged[Tree::Stakes as usize] = staged;
            self.stake_set = Some(set);
        }
        Ok(())
    }

    /// Moves what is staged into the trees, and records their changed rows. `seal` does this too;
    /// a bulk load calls it now and then, so that it can write the rows as it goes.
    pub fn flush(&mut self, changes: &mut Changes) {
        for kind in Tree::ALL {
            let (tree, mut altered) = (&mut self.trees[kind as usize], Vec::new());
            for (key, value) in std::mem::take(&mut self.staged[kind as usize]) {
                match value {
                    None => changes.replace(tree.remove(&key).map(|old| kind.row(&old)), None),
                    Some(value) if tree.get(&key).is_some_and(|old| old.value == value) => {}
                    Some(value) => altered.push((key, value)),
                }
            }
            for leaf in Leaf::grow_all(altered) {
                let old = tree.insert(leaf);
                changes.replace(old.map(|old| kind.row(&old)), Some(kind.row(&leaf)));
            }
        }
    }

    /// Ends a block: records the changed leaves and the block's row of `state_tree_roots`.
    pub fn seal(
        &mut self,
        height: u64,
        block_merkle_root: Hash,
        changes: &mut Changes,
    ) -> Result<Roots, String> {
        let gates = self.gates(height);
        if !gates.commitment {
            return Err(format!(
                "{} has no state commitment at height {height}",
                self.chain
            ));
        }
        self.flush(changes);
        let [balances, stakes, contracts] = self.trees.each_mut().map(SparseTree::root);
        let contracts = gates.contract_state_leaves.then_some(contracts);
        let roots = Roots {
            chain: self.chain.coin.to_string(),
            network: self.chain.network.to_string(),
            block_index: height,
            balances_root: hex(&balances),
            stakes_root: hex(&stakes),
            state_root: hex(&fixed::root(state_leaves(balances, stakes, contracts))),
            block_merkle_root: hex(&block_merkle_root),
            contract_state_root: contracts.as_ref().map(hex),
        };
        changes.insert(roots.clone());
        Ok(roots)
    }

    /// Of the leaves that have been flushed or loaded.
    pub fn balances_root(&mut self) -> String {
        hex(&self.trees[Tree::Balances as usize].root())
    }

    /// Proves a balance, or that there is none, against the last `balances_root`.
    pub fn prove_balance(&mut self, address: &str, tick: &str) -> Result<SparseProof, String> {
        let key = self.key(["XCHAIN_BAL", address, tick])?;
        Ok(self.trees[Tree::Balances as usize].prove(&key))
    }

    fn stage(&mut self, tree: Tree, name: [&str; 3], value: Option<Hash>) -> Result<(), String> {
        let key = self.key(name)?;
        self.staged[tree as usize].insert(key, value);
        Ok(())
    }

    fn key(&self, [domain, owner, item]: [&str; 3]) -> Result<Hash, String> {
        let ChainId { coin, network } = self.chain;
        hash::key(&[domain, coin.tick(), network.name(), owner, item])
    }

    fn gates(&self, height: u64) -> Gates {
        Rules::of(self.chain).gates_at(height)
    }
}

/// The leaves of the fixed tree whose root is `state_root`. Those for ownership and tokens are unused.
pub fn state_leaves(balances: Hash, stakes: Hash, contracts: Option<Hash>) -> Vec<Hash> {
    let unused = EMPTY[DEPTH];
    vec![
        balances,
        stakes,
        unused,
        unused,
        contracts.unwrap_or(unused),
    ]
}

/// Published beside `state_root`, and not hashed.
pub fn state_root_version(chain: ChainId, height: u64) -> u8 {
    let gates = Rules::of(chain).gates_at(height);
    1 + u8::from(gates.contract_state_leaves || gates.escrow_leaves)
}
