//! Recomputes a step's hashes and roots from the rows that it stored.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::balances::{Balances, Fingerprint};
use super::history::{Block, Entry, History, expect_each, expect_same};
use super::intake::Intake;
use super::roots::{self, Writes};
use super::{Cells, Filled, Refusal, Replica, derived, lists};
use crate::commitment::block_merkle_root;
use crate::ledger::rules::Rules;
use crate::limits::READ_BLOCKS;
use crate::storage::changes::Changes;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::{Connection, Tuples};
use crate::storage::{Database, Reader, StoreError};
use crate::sync::client::LiveBlock;
use crate::sync::{Attested, Topic};

/// By tick id, for the ticks that have a token.
type Supplies = HashMap<u64, Option<String>>;

pub struct Check {
    pub last: u64,
    /// What each frame said of its block, with the supplies after it. Empty for a snapshot.
    frames: BTreeMap<u64, (Attested, Supplies)>,
    /// What a snapshot's source said of its last block.
    roots: [Option<String>; 3],
}

/// A step's tables stand at its last block. So a block that is checked against whole tables, as
/// when there are stakes or a new kind of leaf begins, has a step of its own.
pub fn sharing_a_step(topic: Topic, filled: &Filled, blocks: &[LiveBlock]) -> usize {
    let gates = |height| Rules::of(topic.chain).gates(height, 0);
    let stands_alone = |block: &LiveBlock| {
        let height = block.attested.height;
        let has_rows = |table| filled.has(table) || block.rows_of(table).next().is_some();
        topic.database == Database::Indexer
            && (lists::state_tables().any(has_rows)
                || !roots::same_leaves(&gates(height), &gates(height.saturating_sub(1))))
    };
    blocks
        .iter()
        .position(stands_alone)
        .unwrap_or(blocks.len())
        .max(1)
}

impl Check {
    pub fn of_snapshot(last: u64, roots: [Option<String>; 3]) -> Self {
        Self {
            last,
            frames: BTreeMap::new(),
            roots,
        }
    }

    /// Call it before the blocks' rows are stored, since it starts from the earlier supplies.
    pub async fn of_blocks(db: &mut Connection, blocks: &[LiveBlock]) -> Result<Self, StoreError> {
        let ticks = |block: &LiveBlock| {
            let entries = ["credits", "debits", "escrows"].map(|table| block.rows_of(table));
            let ticks = entries.into_iter().flatten().map(|row| row[2].clone());
            BTreeSet::from_iter(ticks.filter_map(u64::from_value))
        };
        let mut current = supplies(db, blocks.iter().flat_map(ticks).collect()).await?;
        let tokens = &Database::Indexer.table("tokens").table;
        let columns = ["tick_id", "supply"].map(|name| tokens.position(name));
        let mut check = Self::of_snapshot(0, Default::default());
        for block in blocks {
            for row in block.rows_of("tokens") {
                let mut cells = Cells::of(columns.map(|column| row[column].clone()).into());
                current.insert(cells.number(), cells.next());
            }
            let own = ticks(block).into_iter();
            let own = own.filter_map(|tick| Some((tick, current.get(&tick)?.clone())));
            check.last = block.attested.height;
            check
                .frames
                .insert(check.last, (block.attested.clone(), own.collect()));
        }
        Ok(check)
    }

    async fn heights(
        &self,
        db: &mut Connection,
        parent: Option<&Attested>,
    ) -> Result<RangeInclusive<u64>, Refusal> {
        let first = match parent {
            Some(parent) => Some(parent.height + 1),
            None => db.scalar("SELECT MIN(block_index) FROM blocks", []).await?,
        };
        let missing = || Refusal::Wrong(format!("block {} is missing", self.last));
        Ok(first.ok_or_else(missing)?..=self.last)
    }

    /// No hash covers a Decoder DB's rows, but each block must name the one before.
    pub async fn decoder(
        &self,
        store: &mut Reader,
        parent: Option<&Attested>,
    ) -> Result<Attested, Refusal> {
        let heights = self.heights(store.connection(), parent).await?;
        let mut previous = parent.cloned();
        for first in heights.step_by(READ_BLOCKS as usize) {
            let window = first..=self.last.min(first + READ_BLOCKS - 1);
            let blocks = Attested::stored(store, Database::Decoder, window.clone()).await?;
            expect_each(&blocks, window.clone())?;
            let sql = "SELECT (SELECT hash FROM index_transactions WHERE id = previous_block_hash_id) \
                       FROM blocks WHERE block_index BETWEEN ? AND ? ORDER BY block_index";
            let bounds = [window.start(), window.end()].map(|height| height.into_value());
            let parents = store.connection().fetch(sql, &bounds).await?;
            for (block, named) in blocks.into_iter().zip(parents) {
                let named = Cells::of(named).next::<String>();
                if block.hashes[0].is_none() || previous.is_some_and(|it| it.hashes[0] != named) {
                    let height = block.height;
                    let problem = format!("block {height} does not follow the one before");
                    return Err(Refusal::Wrong(problem));
                }
                if let Some((claimed, _)) = self.frames.get(&block.height) {
                    expect_same(&block, claimed)?;
                }
                previous = Some(block);
            }
        }
        Ok(previous.unwrap_or_default())
    }

    /// Also brings the balances, the commitment and the log up to date. Returns the last block.
    pub async fn ledger(
        &self,
        replica: &mut Replica,
        intake: &mut Intake,
    ) -> Result<Attested, Refusal> {
        let Replica {
            topic: Topic { chain, .. },
            writer,
            commitment,
            filled,
            tip,
            ..
        } = replica;
        let (rules, journal) = (Rules::of(*chain), &mut intake.journal);
        let db = writer.connection();
        let heights = self.heights(db, tip.as_ref()).await?;
        let mut history = History::new(db, rules, filled, heights, intake.first_index).await?;
        let is_late = |(_, refund): &&(u64, Entry)| refund.action_index < intake.first_index;
        if history.refunds.iter().filter(is_late).count() != intake.late_credits {
            let problem = "it changes the credits of earlier blocks";
            return Err(Refusal::Wrong(problem.into()));
        }
        let last_gates = rules.gates(self.last, 0);
        let is_continued =
            |tip: &Attested| roots::same_leaves(&rules.gates(tip.height, 0), &last_gates);
        let stages_changes = last_gates.commitment && tip.as_ref().is_some_and(is_continued);
        let (mut balances, mut previous) = (Balances::new(db).await?, tip.clone());
        loop {
            let mut blocks = history.window(writer.reader(), filled).await?;
            let (db, names) = (writer.connection(), &history.names);
            if blocks.is_empty() {
                break;
            }
            derived::check_log(db, &blocks).await?;
            balances.load(db, &blocks).await?;
            let mut writes = Writes::read(db, filled, &blocks).await?;
            let mut state = self.state_of(db, &blocks).await?;
            let mut tree = Changes::default();
            for block in &mut blocks {
                let height = block.stored.height;
                let (frame, is_last) = (self.frames.get(&height), height == self.last);
                balances.apply(block);
                if stages_changes {
                    writes.stage(commitment, block, &balances, names)?;
                }
                if is_last {
                    lists::read_state(db, *chain, filled, names, block).await?;
                }
                let mut content = block.content(names, previous.as_ref());
                let claimed = frame.map_or(&block.stored, |(claimed, _)| claimed);
                let with_state = claimed.state_hash.is_some() && (frame.is_some() || is_last);
                let [addresses, ticks] = (state.new_names.each_mut())
                    .map(|by_height| by_height.remove(&height).unwrap_or_default());
                if with_state {
                    let supplies = frame.map_or(&state.last_supplies, |(_, supplies)| supplies);
                    let named = |(tick, supply): (&u64, &Option<String>)| {
                        Some((names.ticks.text(Some(*tick))?, supply.clone()))
                    };
                    content.supplies = supplies.iter().filter_map(named).collect();
                    content.new_addresses = addresses.iter().map(|(id, it)| (*id, &**it)).collect();
                    content.new_ticks = ticks.iter().map(|(id, it)| (*id, &**it)).collect();
                }
                let content = content.sorted();
                let mut computed = block.expect_hashes(content.hashes(&block.gates), with_state)?;
                if is_last {
                    balances.flush(db, journal).await?;
                }
                if block.gates.commitment && (frame.is_some() || is_last) {
                    if !stages_changes {
                        roots::stage_all(db, commitment, &block.gates, journal).await?;
                    }
                    let stakes = roots::stakes(db, filled).await?;
                    let sealing = commitment.set_stakes(height, &stakes).and_then(|()| {
                        commitment.seal(height, block_merkle_root(&content)?, &mut tree)
                    });
                    let roots = sealing.map_err(Refusal::Wrong)?;
                    computed.roots = [
                        roots.balances_root,
                        roots.block_merkle_root,
                        roots.state_root,
                    ]
                    .map(Some);
                }
                match frame {
                    Some((claimed, _)) => expect_same(&computed, claimed)?,
                    None if is_last => {
                        let roots = self.roots.clone();
                        expect_same(
                            &computed,
                            &Attested {
                                roots,
                                ..computed.clone()
                            },
                        )?
                    }
                    None => {}
                }
                previous = Some(computed);
            }
            if balances.is_full() {
                balances.flush(db, journal).await?;
                commitment.flush(&mut tree);
            }
            journal.write(db, tree.into()).await?;
        }
        if let (Some(claimed), None) = (&intake.claimed_balances, tip)
            && *claimed != Fingerprint::of_table(writer.connection()).await?
        {
            let problem = "its balances are not what its credits and debits add up to";
            return Err(Refusal::Wrong(problem.into()));
        }
        Ok(previous.unwrap_or_default())
    }

    async fn state_of(&self, db: &mut Connection, blocks: &[Block]) -> Result<State, StoreError> {
        let (mut state, end) = (State::default(), &blocks[blocks.len() - 1]);
        let first = match self.frames.is_empty() {
            true if end.stored.height < self.last => return Ok(state),
            true => self.last,
            false => blocks[0].stored.height,
        };
        let tables = [("index_addresses", "address"), ("index_tickers", "tick")];
        for (names, table) in state.new_names.iter_mut().zip(tables) {
            *names = lists::new_names(db, table, [first, end.stored.height]).await?;
        }
        if self.frames.is_empty() {
            let ticks = end.entries.iter().flatten().filter_map(|it| it.tick_id);
            state.last_supplies = supplies(db, ticks.collect()).await?;
        }
        Ok(state)
    }
}

/// What the state hashes of a window need besides its lists.
#[derive(Default)]
struct State {
    /// Addresses, then ticks.
    new_names: [BTreeMap<u64, Vec<(u64, String)>>; 2],
    /// Those of a snapshot's last block.
    last_supplies: Supplies,
}

async fn supplies(db: &mut Connection, ticks: BTreeSet<u64>) -> Result<Supplies, StoreError> {
    let keys: Vec<[Value; 1]> = ticks.into_iter().map(|tick| [tick.into_value()]).collect();
    let select = Tuples::matching("SELECT tick_id, supply FROM tokens", &["tick_id"]);
    let rows = select.fetch(db, &keys).await?.into_iter().map(Cells::of);
    Ok(rows
        .map(|mut cells| (cells.number(), cells.next()))
        .collect())
}
