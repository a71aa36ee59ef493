//! Recomputes a step's hashes and roots from the rows that it stored, and on the way brings the
//! balances and the commitment up to date.

use std::collections::BTreeMap;

use super::balances::{Balances, Fingerprint};
use super::check::{Check, Supplies, supplies};
use super::history::{Block, Entry, History, expect_same};
use super::intake::Intake;
use super::names::Names;
use super::roots::{self, Writes};
use super::{Filled, Journal, Refusal, Replica, derived, lists};
use crate::commitment::{Commitment, block_merkle_root};
use crate::ledger::hashes::SortedContent;
use crate::ledger::rules::{Gates, Rules};
use crate::storage::StoreError;
use crate::storage::changes::Changes;
use crate::storage::sql::Connection;
use crate::sync::Attested;

struct Pass<'a> {
    check: &'a Check,
    rules: &'static Rules,
    filled: &'a Filled,
    commitment: &'a mut Commitment,
    journal: &'a mut Journal,
    /// Those of the block that the step follows.
    parent_gates: Option<Gates>,
    previous: Option<Attested>,
    balances: Balances,
    /// The commitment's rows that are still to be written.
    tree: Changes,
}

/// What the state hashes of a window need besides its lists.
#[derive(Default)]
struct State {
    /// Addresses, then ticks.
    new_names: [BTreeMap<u64, Vec<(u64, String)>>; 2],
    /// Those of a snapshot's last block.
    last_supplies: Supplies,
}

/// Returns the last block.
pub async fn check(
    replica: &mut Replica,
    check: &Check,
    intake: &mut Intake,
) -> Result<Attested, Refusal> {
    let (rules, filled, parent) = (
        Rules::of(replica.topic.chain),
        &replica.filled,
        &replica.tip,
    );
    let store = replica.writer.reader();
    let db = store.connection();
    let heights = check.heights(db, parent.as_ref()).await?;
    let mut history = History::new(db, rules, filled, heights, intake.first_index).await?;
    let is_late = |(_, refund): &&(u64, Entry)| refund.action_index < intake.first_index;
    if history.refunds.iter().filter(is_late).count() != intake.late_credits {
        let problem = "it changes the credits of earlier blocks";
        return Err(Refusal::Wrong(problem.into()));
    }
    let mut pass = Pass {
        check,
        rules,
        filled,
        commitment: &mut replica.commitment,
        journal: &mut intake.journal,
        parent_gates: parent.as_ref().map(|it| rules.gates_at(it.height)),
        previous: parent.clone(),
        balances: Balances::new(db).await?,
        tree: Changes::default(),
    };
    loop {
        let blocks = history.window(store, filled).await?;
        if blocks.is_empty() {
            break;
        }
        pass.window(store.connection(), blocks, &history.names)
            .await?;
    }
    if let (Some(claimed), None) = (&intake.claimed_balances, parent)
        && *claimed != Fingerprint::of_table(store.connection()).await?
    {
        let problem = "its balances are not what its credits and debits add up to";
        return Err(Refusal::Wrong(problem.into()));
    }
    Ok(pass.previous.unwrap_or_default())
}

impl Pass<'_> {
    async fn window(
        &mut self,
        db: &mut Connection,
        blocks: Vec<Block>,
        names: &Names,
    ) -> Result<(), Refusal> {
        derived::check_log(db, &blocks).await?;
        self.balances.load(db, &blocks).await?;
        let has_tree = self.parent_gates.is_some_and(|gates| gates.commitment);
        let mut writes = match has_tree {
            true => Some(Writes::read(db, self.filled, &blocks).await?),
            false => None,
        };
        let state = self.state_of(db, &blocks).await?;
        for mut block in blocks {
            self.balances.apply(&block);
            if let Some(writes) = &mut writes {
                writes.stage(self.commitment, &block, &self.balances, names)?;
            }
            if block.stored.height == self.check.last {
                self.balances.flush(db, self.journal).await?;
                lists::read_state(db, self.rules.chain, self.filled, names, &mut block).await?;
            }
            self.previous = Some(self.block(db, &block, names, &state).await?);
        }
        if self.balances.is_full() {
            self.balances.flush(db, self.journal).await?;
            self.commitment.flush(&mut self.tree);
        }
        Ok(self
            .journal
            .write(db, std::mem::take(&mut self.tree).into())
            .await?)
    }

    /// Of a snapshot's blocks only the last has its state checked, since the tables stand there.
    async fn block(
        &mut self,
        db: &mut Connection,
        block: &Block,
        names: &Names,
        state: &State,
    ) -> Result<Attested, Refusal> {
        let (height, previous) = (block.stored.height, self.previous.take());
        let mut content = block.content(names, previous.as_ref());
        let at_tip;
        let (claimed, supplies) = match self.check.frames.get(&height) {
            Some((claimed, supplies)) => (claimed, supplies),
            None if height == self.check.last => {
                at_tip = Attested {
                    roots: self.check.roots.clone(),
                    ..block.stored.clone()
                };
                (&at_tip, &state.last_supplies)
            }
            None => return block.expect_hashes(content.hashes(&block.gates), false),
        };
        let named = |(tick, supply): (&u64, &Option<String>)| {
            Some((names.ticks.text(Some(*tick))?, supply.clone()))
        };
        content.supplies = supplies.iter().filter_map(named).collect();
        [content.new_addresses, content.new_ticks] = state.new_names.each_ref().map(|by_height| {
            let own = by_height.get(&height).into_iter().flatten();
            own.map(|(id, text)| (*id, text.as_str())).collect()
        });
        let content = content.sorted();
        let with_state = claimed.state_hash.is_some();
        let mut computed = block.expect_hashes(content.hashes(&block.gates), with_state)?;
        if block.gates.commitment {
            computed.roots = self.seal(db, &block.gates, &content).await?.map(Some);
        }
        expect_same(&computed, claimed)?;
        Ok(computed)
    }

    async fn seal(
        &mut self,
        db: &mut Connection,
        gates: &Gates,
        content: &SortedContent<'_>,
    ) -> Result<[String; 3], Refusal> {
        if !self
            .parent_gates
            .is_some_and(|parent| roots::same_leaves(&parent, gates))
        {
            roots::stage_all(db, self.commitment, gates, self.journal).await?;
        }
        let stakes = match self.filled.has("stakes") {
            true => roots::read_stakes(db, content.height).await?,
            false => Default::default(),
        };
        let sealing = self
            .commitment
            .set_stakes(content.height, &stakes)
            .and_then(|()| {
                let block_root = block_merkle_root(content)?;
                self.commitment
                    .seal(content.height, block_root, &mut self.tree)
            });
        let roots = sealing.map_err(Refusal::Wrong)?;
        Ok([
            roots.balances_root,
            roots.block_merkle_root,
            roots.state_root,
        ])
    }

    async fn state_of(&self, db: &mut Connection, blocks: &[Block]) -> Result<State, StoreError> {
        let (mut state, end) = (State::default(), &blocks[blocks.len() - 1]);
        let is_snapshot = self.check.frames.is_empty();
        let first = match is_snapshot {
            true if end.stored.height < self.check.last => return Ok(state),
            true => self.check.last,
            false => blocks[0].stored.height,
        };
        let tables = [("index_addresses", "address"), ("index_tickers", "tick")];
        for (names, table) in state.new_names.iter_mut().zip(tables) {
            *names = lists::new_names(db, table, [first, end.stored.height]).await?;
        }
        if is_snapshot {
            let ticks = end.entries.iter().flatten().filter_map(|it| it.tick_id);
            state.last_supplies = supplies(db, ticks.collect()).await?;
        }
        Ok(state)
    }
}
