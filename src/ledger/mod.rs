//! The token ledger: every rule, as a pure function from a decoded block to the rows it changes.
//!
//! `docs/ledger.md` lists the actions and the verdicts that are this node's own.

mod actions;
mod attested;
pub mod audit;
mod block;
mod checks;
mod context;
mod entries;
mod escrow_journal;
mod fees;
pub mod genesis;
pub mod hashes;
pub mod hub;
mod inquiry;
mod lists;
mod offers;
mod pricing;
mod roots;
pub mod rules;
pub mod scenario;
mod seal;
mod staking;
mod state;
pub mod traffic;
mod verdict;
pub mod wire;

use std::sync::Arc;

pub use actions::dispense::LIST_DELAY_SECONDS;
pub use actions::{Support, layout_of, support};
use context::Context;
use genesis::Genesis;
use hub::HubData;
use roots::Trees;
use rules::Rules;
use state::State;
pub use verdict::{Halt, Unapplied};

use crate::chain::ChainId;
use crate::commitment::Commitment;
use crate::commitment::log::Log;
use crate::decoder::DecodedBlock;
use crate::storage::changes::BlockDelta;
use crate::storage::live::{LiveState, tables_of};
use crate::storage::registry::{MalformedRow, Row, Table};

pub struct Ledger {
    rules: &'static Rules,
    genesis: Option<Arc<Genesis>>,
    state: State,
    trees: Trees,
}

impl Ledger {
    pub fn new(chain: ChainId) -> Self {
        Self {
            rules: Rules::of(chain),
            genesis: None,
            state: State::default(),
            trees: Trees::new(Rules::of(chain)),
        }
    }

    /// Without its genesis, a chain that has one halts at that height.
    pub fn with_genesis(self, genesis: Option<Arc<Genesis>>) -> Self {
        Self { genesis, ..self }
    }

    /// After an error the state is partly changed, so the ledger must be dropped.
    pub fn apply(
        &mut self,
        block: &DecodedBlock,
        hub: &mut dyn HubData,
    ) -> Result<BlockDelta, Unapplied> {
        let mut cx = Context::new(
            &mut self.state,
            hub,
            self.rules,
            block.block.height,
            block.time,
        );
        let outcome = block::run(&mut cx, block, self.genesis.as_deref());
        if let Some(failure) = cx.hub.failure.take() {
            return Err(failure.into());
        }
        outcome?;
        Ok(BlockDelta {
            block: block.block,
            parent: block.parent,
            changes: cx.seal(&mut self.trees)?,
        })
    }
}

impl LiveState for Ledger {
    const TABLES: &'static [&'static Table] = tables_of![State, Commitment, Log];

    fn put(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow> {
        match table {
            _ if Commitment::TABLES.contains(&table) => self.trees.commitment.put(table, row),
            _ if Log::TABLES.contains(&table) => self.trees.log.put(table, row),
            _ => self.state.load(table, row, true),
        }
    }

    fn remove(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow> {
        match table {
            _ if Commitment::TABLES.contains(&table) => self.trees.commitment.remove(table, row),
            _ if Log::TABLES.contains(&table) => self.trees.log.remove(table, row),
            _ => self.state.load(table, row, false),
        }
    }

    fn settle(&mut self) -> Result<(), String> {
        self.state.addresses.settle()?;
        self.state.ticks.settle()?;
        let loaded = self.trees.commitment.balances_root();
        match self
            .state
            .tip
            .get(())
            .and_then(|tip| tip.balances_root.as_ref())
        {
            Some(sealed) if *sealed != loaded => Err(format!(
                "node_tree_leaves has the root {loaded}, but the last block has {}",
                sealed.escape_debug()
            )),
            _ => Ok(()),
        }
    }
}
