//! Recomputes every hash, root, balance and supply from stored rows, without running any rule.
//!
//! Pass all blocks in order to `blocks`, then every row of `balances` and `tokens`, then `finish`.
//! An error names the first difference. Escrow leaves come from the journal, as in a follower.

use std::fmt::Debug;

use super::entries::{Booked, Entry};
use super::roots::Trees;
use super::rules::Rules;
use super::seal;
pub use super::staking::hashed::StakingRows;
use super::staking::hashed::take_lists;
use super::state::State;
use crate::chain::ChainId;
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::registry::TableRow;
use crate::storage::registry::indexer::commitment::{
    EscrowJournal, MerkleEpoch, StateRoots, SyncMeta, TreeLeaf,
};
use crate::storage::registry::indexer::state::{Terms, Totals};
use crate::storage::registry::indexer::{
    Action, Balance, Block, Credit, Debit, Escrow, IndexAddress, IndexTicker, Issue, Token,
};

/// The rows of some consecutive blocks. Names are in the order of their ids, and the rest in that of
/// their height or action index.
#[derive(Default)]
pub struct StoredRows {
    pub blocks: Vec<Block>,
    pub addresses: Vec<IndexAddress>,
    pub ticks: Vec<IndexTicker>,
    pub actions: Vec<Action>,
    pub issues: Vec<Issue>,
    pub credits: Vec<Credit>,
    pub debits: Vec<Debit>,
    pub escrows: Vec<Escrow>,
    pub staking: StakingRows,
    pub journal: Vec<EscrowJournal>,
    pub roots: Vec<StateRoots>,
    pub log: Vec<SyncMeta>,
    pub epochs: Vec<MerkleEpoch>,
}

pub struct Audit {
    rules: &'static Rules,
    state: State,
    trees: Trees,
    last_height: Option<u64>,
    balances_seen: u64,
    tokens_seen: u64,
}

macro_rules! entries {
    ($rows:expr) => {
        $rows.into_iter().map(|row| Entry {
            action_index: row.action_index,
            address_id: row.address_id,
            tick_id: row.tick_id,
            amount: row.amount,
        })
    };
}

/// The rows at the front that belong to the block being checked.
fn take<T>(
    rows: &mut std::iter::Peekable<impl Iterator<Item = T>>,
    belongs: impl Fn(&T) -> bool,
) -> Vec<T> {
    std::iter::from_fn(|| rows.next_if(&belongs)).collect()
}

/// Holds a block's stored rows of one table against those that were computed for it.
fn check_rows<R: TableRow + PartialEq + Debug>(
    stored: &[R],
    computed: &Changes,
) -> Result<(), String> {
    let computed = Vec::from_iter(computed.inserted::<R>().flatten());
    let table = R::TABLE.name;
    match stored == computed {
        true => Ok(()),
        false => Err(format!(
            "{table} has {stored:?}, but the ledger implies {computed:?}"
        )),
    }
}

impl Audit {
    pub fn new(chain: ChainId) -> Self {
        Self {
            rules: Rules::of(chain),
            state: State::default(),
            trees: Trees::new(Rules::of(chain)),
            last_height: None,
            balances_seen: 0,
            tokens_seen: 0,
        }
    }

    pub fn blocks(&mut self, rows: StoredRows) -> Result<(), String> {
        let mut addresses = rows.addresses.into_iter().peekable();
        let mut ticks = rows.ticks.into_iter().peekable();
        let mut actions = rows.actions.into_iter().peekable();
        let mut issues = rows.issues.into_iter().peekable();
        let mut credits = entries!(rows.credits).peekable();
        let mut debits = entries!(rows.debits).peekable();
        let mut escrows = entries!(rows.escrows).peekable();
        let (grants, cooldowns) = rows.staking.into_state();
        let mut grants = grants.into_iter().peekable();
        let mut cooldowns = cooldowns.into_iter().peekable();
        let mut journal = rows.journal.into_iter().peekable();
        let mut roots = rows.roots.into_iter().peekable();
        let unnumbered = |row| SyncMeta { id: None, ..row };
        let mut log = rows.log.into_iter().map(unnumbered).peekable();
        let mut epochs = rows.epochs.into_iter().peekable();
        for block in rows.blocks {
            let height = block.block_index;
            let in_block = |problem: String| format!("block {height}: {problem}");
            let new_addresses = take(&mut addresses, |row| row.block_index == height);
            let new_ticks = take(&mut ticks, |row| row.block_index == height);
            self.add_names(height, &new_addresses, &new_ticks)
                .map_err(in_block)?;
            let own = take(&mut actions, |row| row.block_index == height);
            let last = own.last().map_or(0, |action| action.action_index);
            take(&mut issues, |row| row.action_index <= last)
                .iter()
                .for_each(|issue| self.add_issue(issue));
            for grant in take(&mut grants, |row| row.action_index <= last) {
                self.state.grants.set(grant);
            }
            for cooldown in take(&mut cooldowns, |row| row.action_index <= last) {
                self.state.cooldowns.set(cooldown);
            }
            let is_own = |entry: &Entry| entry.action_index <= last;
            let booked = Booked {
                credits: take(&mut credits, is_own),
                debits: take(&mut debits, is_own),
                escrows: take(&mut escrows, is_own),
            };
            self.add_entries(&booked).map_err(in_block)?;
            let locks = take(&mut journal, |row| row.block_index == height);
            let computed = self
                .check_hashes(&block, &own, &booked, &locks)
                .map_err(in_block)?;
            check_rows(
                &take(&mut roots, |row| row.block_index == height),
                &computed,
            )
            .and(check_rows(
                &take(&mut log, |row| row.block_index == height),
                &computed,
            ))
            .and(check_rows(
                &take(&mut epochs, |row| row.end_block == height),
                &computed,
            ))
            .map_err(in_block)?;
        }
        match credits.next().or(debits.next()).or(escrows.next()) {
            Some(entry) => Err(format!(
                "an entry belongs to action {}, which is not stored",
                entry.action_index
            )),
            None => Ok(()),
        }
    }

    fn add_names(
        &mut self,
        height: u64,
        addresses: &[IndexAddress],
        ticks: &[IndexTicker],
    ) -> Result<(), String> {
        let state = &mut self.state;
        if let Some(row) = addresses
            .iter()
            .find(|row| state.addresses.intern(&row.address, height) != Some(row.id))
        {
            return Err(format!("address id {} is out of turn", row.id));
        }
        match ticks
            .iter()
            .find(|row| state.ticks.intern(&row.tick, height) != Some(row.id))
        {
            Some(row) => Err(format!("ticker id {} is out of turn", row.id)),
            None => Ok(()),
        }
    }

    fn add_issue(&mut self, issue: &Issue) {
        if let Some(tick_id) = issue.tick_id.filter(|_| issue.status_id == "valid") {
            let decimals = self
                .state
                .tokens
                .get(tick_id)
                .map_or(0, |terms| terms.decimals)
                .max(issue.decimals_sent());
            self.state.tokens.set(Terms {
                tick_id,
                decimals,
                ..Terms::default()
            });
        }
    }

    fn add_entries(&mut self, booked: &Booked) -> Result<(), String> {
        for (table, entries) in [
            ("credits", &booked.credits),
            ("debits", &booked.debits),
            ("escrows", &booked.escrows),
        ] {
            for entry in entries {
                let amount = Amount::parse(&entry.amount).ok_or_else(|| {
                    format!(
                        "{table} has the amount {:?} for action {}",
                        entry.amount, entry.action_index
                    )
                })?;
                let Some(tick_id) = entry.tick_id else {
                    continue;
                };
                let mut totals = Totals {
                    tick_id,
                    ..self.state.totals.get(tick_id).cloned().unwrap_or_default()
                };
                let change = if table == "debits" { -&amount } else { amount };
                if table == "escrows" {
                    totals.escrows += &change;
                } else {
                    totals.credits_less_debits += &change;
                    entry.address_id.inspect(|&address| {
                        self.state
                            .move_balance(address, tick_id, Some(&change), None)
                    });
                }
                self.state.totals.set(totals);
            }
        }
        Ok(())
    }

    /// Returns the rows of the commitment and the log that the block implies.
    fn check_hashes(
        &mut self,
        block: &Block,
        actions: &[Action],
        booked: &Booked,
        journal: &[EscrowJournal],
    ) -> Result<Changes, String> {
        let height = block.block_index;
        if let Some(last) = self
            .last_height
            .replace(height)
            .filter(|last| last + 1 != height)
        {
            return Err(format!("it follows block {last}"));
        }
        let lists = take_lists(&mut self.state, self.rules.chain.coin, height);
        let content = seal::content(&self.state, height, actions, booked, &lists).sorted();
        let hashes = content.hashes(&self.rules.gates(height, block.block_time));
        let pairs = [
            ("ledger", &block.ledger_hash_id, &hashes.ledger),
            ("actions", &block.actions_hash_id, &hashes.actions),
            ("contract", &block.contract_hash_id, &hashes.contracts),
            ("state", &block.state_hash_id, &hashes.state),
        ];
        if let Some((name, stored, computed)) = pairs
            .into_iter()
            .find(|(_, stored, computed)| stored != computed)
        {
            return Err(format!(
                "the stored {name} hash is {}, but its rows hash to {computed}",
                stored.escape_debug()
            ));
        }
        let mut computed = Changes::default();
        self.trees
            .commit(&self.state, &content, journal, &mut computed)?;
        self.trees
            .log(height, block.block_time, &hashes, &mut computed);
        let mut tip = self.state.tip.get(()).cloned().unwrap_or_default();
        tip.advance(&hashes);
        self.state.tip.set(tip);
        self.state.flush(&mut Changes::default());
        Ok(computed)
    }

    pub fn balance(&mut self, row: &Balance) -> Result<(), String> {
        let booked = self.state.balance(row.address_id, row.tick_id);
        self.balances_seen += u64::from(!booked.is_zero());
        if row.amount == booked {
            return Ok(());
        }
        let address = self
            .state
            .addresses
            .text(row.address_id)
            .unwrap_or_default();
        let tick = self.tick(row.tick_id);
        Err(format!(
            "the balance of {address:?} in {tick:?} is {}, but its entries add up to {booked}",
            row.amount
        ))
    }

    pub fn token(&mut self, row: &Token) -> Result<(), String> {
        self.tokens_seen += 1;
        let booked = self.state.supply(row.tick_id).to_string();
        match row.supply == booked {
            true => Ok(()),
            false => Err(format!(
                "the supply of {:?} is {:?}, but its entries add up to {booked}",
                self.tick(row.tick_id),
                row.supply
            )),
        }
    }

    /// The rows that `node_tree_leaves` should hold after the blocks so far, by path.
    pub fn tree_leaves(&self) -> impl Iterator<Item = TreeLeaf> {
        let mut leaves = Vec::from_iter(self.trees.commitment.rows());
        leaves.sort_by(|a, b| a.path.cmp(&b.path));
        leaves.into_iter()
    }

    /// Finds rows that are missing.
    pub fn finish(self) -> Result<(), String> {
        let counts = [
            ("balances", self.balances_seen, self.state.balances.count()),
            ("tokens", self.tokens_seen, self.state.tokens.count()),
        ];
        match counts
            .into_iter()
            .find(|(_, stored, implied)| stored != implied)
        {
            Some((table, stored, implied)) => Err(format!(
                "{table} has {stored} rows, but the ledger implies {implied}"
            )),
            None => Ok(()),
        }
    }

    fn tick(&self, id: u64) -> &str {
        self.state.ticks.text(id).unwrap_or_default()
    }
}
