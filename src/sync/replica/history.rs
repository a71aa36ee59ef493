//! Reads a copy's blocks back, a window at a time, with all that their chained hashes cover.

use std::ops::RangeInclusive;

use super::lists::{self, Lists};
use super::names::Names;
use super::{Cells, Filled, Refusal, derived};
use crate::ledger::hashes::{BlockContent, BlockHashes, HashedAction, HashedEntry};
use crate::ledger::rules::{Gates, Rules};
use crate::limits::{READ_BLOCKS, STEP_WINDOW_ACTIONS};
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::Connection;
use crate::storage::{Database, Reader, StoreError};
use crate::sync::Attested;

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub action_index: u64,
    pub address_id: Option<u64>,
    pub tick_id: Option<u64>,
    pub amount: Option<String>,
}

struct Action {
    action_index: u64,
    tx_index: Option<u64>,
    action_id: Option<u64>,
}

pub struct Block {
    pub stored: Attested,
    pub gates: Gates,
    actions: Vec<Action>,
    /// Credits, debits and escrows.
    pub entries: [Vec<Entry>; 3],
    /// Credits that this block files under the actions of earlier unstakes.
    pub refunds: Vec<Entry>,
    pub lists: Lists,
}

pub struct History {
    rules: &'static Rules,
    next_height: u64,
    last_height: u64,
    next_action: u64,
    /// All of the range, by the height at which they are paid.
    pub refunds: Vec<(u64, Entry)>,
    pub names: Names,
}

impl History {
    pub async fn new(
        db: &mut Connection,
        rules: &'static Rules,
        filled: &Filled,
        heights: RangeInclusive<u64>,
        first_action: u64,
    ) -> Result<Self, StoreError> {
        Ok(Self {
            rules,
            next_height: *heights.start(),
            last_height: *heights.end(),
            next_action: first_action,
            refunds: derived::refunds(db, filled, heights).await?,
            names: Names::new(),
        })
    }

    /// Empty at the end.
    pub async fn window(
        &mut self,
        store: &mut Reader,
        filled: &Filled,
    ) -> Result<Vec<Block>, Refusal> {
        if self.next_height > self.last_height {
            return Ok(Vec::new());
        }
        let heights = self.next_height..=self.window_end(store.connection()).await?;
        let stored = Attested::stored(store, Database::Indexer, heights.clone()).await?;
        expect_each(&stored, heights.clone())?;
        let mut blocks = Vec::from_iter(stored.into_iter().map(|stored| Block {
            gates: self.rules.gates(stored.height, stored.time.unwrap_or(0)),
            stored,
            actions: Vec::new(),
            entries: Default::default(),
            refunds: Vec::new(),
            lists: Lists::new(),
        }));
        let db = store.connection();
        let owners = self.read_actions(db, &mut blocks).await?;
        self.read_entries(db, &mut blocks, &owners).await?;
        lists::read_contracts(db, filled, &mut blocks, &owners).await?;
        for (height, refund) in self.refunds.iter().filter(|it| heights.contains(&it.0)) {
            blocks[(height - heights.start()) as usize]
                .refunds
                .push(refund.clone());
        }
        self.load_names(db, &blocks).await?;
        (self.next_height, self.next_action) = (heights.end() + 1, owners.next_action());
        Ok(blocks)
    }

    async fn window_end(&self, db: &mut Connection) -> Result<u64, StoreError> {
        let end = self.last_height.min(self.next_height + READ_BLOCKS - 1);
        if end == self.next_height {
            return Ok(end);
        }
        let sql = "SELECT block_index FROM actions WHERE action_index >= ? \
                   ORDER BY action_index LIMIT 1";
        let far = (self.next_action + STEP_WINDOW_ACTIONS).into_value();
        let full_at = db.scalar::<u64>(sql, [&far]).await?;
        Ok(full_at.map_or(end, |height| height.clamp(self.next_height, end)))
    }

    async fn read_actions(
        &self,
        db: &mut Connection,
        blocks: &mut [Block],
    ) -> Result<Owners, Refusal> {
        let sql = "SELECT block_index, action_index, tx_index, action_id FROM actions \
                   WHERE block_index BETWEEN ? AND ? ORDER BY block_index, action_index";
        let first = self.next_height;
        let bounds = [first, first + blocks.len() as u64 - 1].map(Cell::into_value);
        let mut next = self.next_action;
        for row in db.fetch(sql, &bounds).await? {
            let mut cells = Cells::of(row);
            let (height, action_index) = (cells.number(), cells.number());
            if action_index < next {
                let problem = format!("action {action_index} of block {height} is out of turn");
                return Err(Refusal::Wrong(problem));
            }
            next = action_index + 1;
            blocks[(height - first) as usize].actions.push(Action {
                action_index,
                tx_index: cells.next(),
                action_id: cells.next(),
            });
        }
        let ends = blocks.iter().scan(self.next_action, |end, block| {
            *end = block.actions.last().map_or(*end, |it| it.action_index + 1);
            Some(*end)
        });
        Ok(Owners {
            first_action: self.next_action,
            ends: ends.collect(),
        })
    }

    async fn read_entries(
        &self,
        db: &mut Connection,
        blocks: &mut [Block],
        owners: &Owners,
    ) -> Result<(), StoreError> {
        let key = |entry: &Entry| (entry.action_index, entry.address_id, entry.tick_id);
        let refunded = foldhash::HashSet::from_iter(self.refunds.iter().map(|it| key(&it.1)));
        for (kind, table) in ["credits", "debits", "escrows"].into_iter().enumerate() {
            let sql = format!(
                "SELECT action_index, address_id, tick_id, amount FROM {table} \
                 WHERE action_index >= ? AND action_index < ?"
            );
            let file = |row| {
                let entry = Entry::read(&mut Cells::of(row));
                if table != "credits" || !refunded.contains(&key(&entry)) {
                    blocks[owners.block_of(entry.action_index)].entries[kind].push(entry);
                }
                Ok(())
            };
            db.for_each(&sql, &owners.bounds(), file).await?;
        }
        Ok(())
    }

    async fn load_names(
        &mut self,
        db: &mut Connection,
        blocks: &[Block],
    ) -> Result<(), StoreError> {
        let entries = || {
            let lists = blocks
                .iter()
                .flat_map(|it| it.entries.iter().chain([&it.refunds]));
            lists.flatten()
        };
        let addresses = entries().filter_map(|entry| entry.address_id).collect();
        let ticks = entries().filter_map(|entry| entry.tick_id).collect();
        let actions = blocks.iter().flat_map(|block| &block.actions);
        let actions = actions.filter_map(|action| action.action_id).collect();
        self.names.addresses.load(db, addresses).await?;
        self.names.ticks.load(db, ticks).await?;
        self.names.actions.load(db, actions).await
    }
}

/// Which block of a window each action is in.
pub struct Owners {
    first_action: u64,
    /// For each block, the action after its last.
    ends: Vec<u64>,
}

impl Owners {
    fn next_action(&self) -> u64 {
        self.ends.last().copied().unwrap_or(self.first_action)
    }

    /// The first action, and the one after the last.
    pub fn bounds(&self) -> [Value; 2] {
        [self.first_action, self.next_action()].map(Cell::into_value)
    }

    pub fn block_of(&self, action: u64) -> usize {
        self.ends.partition_point(|end| *end <= action)
    }
}

impl Entry {
    pub fn read(cells: &mut Cells) -> Self {
        Self {
            action_index: cells.number(),
            address_id: cells.next(),
            tick_id: cells.next(),
            amount: cells.next(),
        }
    }

    pub fn hashed<'a>(&'a self, names: &'a Names) -> HashedEntry<'a> {
        HashedEntry {
            action_index: self.action_index,
            address: names.addresses.text(self.address_id),
            tick: names.ticks.text(self.tick_id),
            amount: self.amount.as_deref(),
        }
    }
}

impl Block {
    /// Without what only the state hash covers.
    pub fn content<'a>(
        &'a self,
        names: &'a Names,
        previous: Option<&'a Attested>,
    ) -> BlockContent<'a> {
        let [credits, debits, escrows] = (self.entries.each_ref())
            .map(|entries| entries.iter().map(|entry| entry.hashed(names)).collect());
        let actions = self.actions.iter().map(|action| HashedAction {
            action_index: action.action_index,
            tx_index: action.tx_index,
            action: names.actions.text(action.action_id),
        });
        BlockContent {
            height: self.stored.height,
            previous: previous.map(|it| [0, 1, 2].map(|chain| it.hashes[chain].as_deref())),
            credits,
            debits,
            escrows,
            actions: actions.collect(),
            other_lists: self
                .lists
                .iter()
                .map(|(path, json)| (*path, &**json))
                .collect(),
            ..BlockContent::default()
        }
    }

    /// Returns what the rows hash to, if the block's row says the same.
    pub fn expect_hashes(
        &self,
        hashes: BlockHashes,
        with_state: bool,
    ) -> Result<Attested, Refusal> {
        let computed = Attested {
            hashes: [hashes.ledger, hashes.actions, hashes.contracts]
                .map(Some)
                .into(),
            state_hash: with_state.then_some(hashes.state),
            ..self.stored.clone()
        };
        expect_same(&computed, &self.stored)?;
        Ok(computed)
    }
}

pub fn expect_same(computed: &Attested, claimed: &Attested) -> Result<(), Refusal> {
    match computed.agrees(claimed) {
        true => Ok(()),
        false => Err(Refusal::Wrong(format!(
            "the rows of block {} do not give its {}",
            claimed.height,
            computed.difference(claimed).unwrap_or("hashes")
        ))),
    }
}

pub fn expect_each(blocks: &[Attested], heights: RangeInclusive<u64>) -> Result<(), Refusal> {
    let mut stored = blocks.iter().map(|block| block.height);
    let wrong = heights
        .clone()
        .find(|height| stored.next() != Some(*height));
    match wrong.or(stored.next()) {
        Some(height) => Err(Refusal::Wrong(format!(
            "block {height} is missing, or the one before is there twice"
        ))),
        None => Ok(()),
    }
}
