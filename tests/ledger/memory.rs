//! A database in memory, for running the ledger with no store around it.

use std::collections::{BTreeMap, HashMap};

use xchaind::chain::ChainId;
use xchaind::decoder::DecodedBlock;
use xchaind::ledger::audit::{Audit, StakingRows, StoredRows};
use xchaind::ledger::hub::{HubData, NoHub};
use xchaind::ledger::scenario::{Outcome, Scenario};
use xchaind::ledger::{Halt, Ledger, Unapplied};
use xchaind::storage::changes::Changes;
use xchaind::storage::live::LiveState;
use xchaind::storage::registry::{Row, Scope, Table, TableRow, Value};

/// Rows by table, and then by key or by position.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables(HashMap<&'static Table, BTreeMap<Row, Row>>);

impl Tables {
    pub fn apply(&mut self, changes: &Changes) {
        for change in changes.iter() {
            let rows = self.0.entry(change.table).or_default();
            let key = match change.table.scope {
                Scope::Keyed(_) => change.table.key_of(change.row()),
                _ => vec![Value::Int(rows.len() as i64)],
            };
            let before = match &change.after {
                Some(row) => rows.insert(key, row.clone()),
                None => rows.remove(&key),
            };
            assert_eq!(
                before, change.before,
                "a change to {:?} misstates the old row",
                change.table
            );
        }
    }

    pub fn raw(&self, table: &Table) -> Vec<Row> {
        self.0
            .get(table)
            .map(|rows| rows.values().cloned().collect())
            .unwrap_or_default()
    }

    pub fn rows<R: TableRow>(&self) -> Vec<R> {
        self.raw(R::TABLE)
            .into_iter()
            .map(|row| R::from_row(row).unwrap())
            .collect()
    }

    /// The ledger of a node that has just started.
    pub fn load(&self, chain: ChainId) -> Ledger {
        let mut ledger = Ledger::new(chain);
        for table in Ledger::TABLES {
            for row in self.raw(table).into_iter().rev() {
                ledger.put(table, row).unwrap();
            }
        }
        ledger.settle().unwrap();
        ledger
    }

    /// What `verify` does.
    pub fn audit(&self, chain: ChainId) -> Result<(), String> {
        let mut audit = Audit::new(chain);
        audit.blocks(StoredRows {
            blocks: self.rows(),
            addresses: self.rows(),
            ticks: self.rows(),
            actions: self.rows(),
            issues: self.rows(),
            credits: self.rows(),
            debits: self.rows(),
            escrows: self.rows(),
            staking: StakingRows {
                stakes: self.rows(),
                delegations: self.rows(),
                revocations: self.rows(),
                unstakes: self.rows(),
            },
            journal: self.rows(),
            roots: self.rows(),
            log: self.rows(),
            epochs: self.rows(),
        })?;
        self.rows().iter().try_for_each(|row| audit.balance(row))?;
        self.rows().iter().try_for_each(|row| audit.token(row))?;
        audit.finish()
    }

    pub fn outcome(&self) -> Outcome {
        Outcome::from_rows(|table| self.raw(table)).unwrap()
    }
}

pub fn halt(error: Unapplied) -> Halt {
    match error {
        Unapplied::Halt(halt) => halt,
        Unapplied::Hub(failure) => panic!("{failure}"),
    }
}

pub fn run<'a>(
    ledger: Ledger,
    blocks: impl IntoIterator<Item = &'a DecodedBlock>,
) -> Result<Tables, Halt> {
    run_with(ledger, blocks, &mut NoHub)
}

pub fn run_with<'a>(
    mut ledger: Ledger,
    blocks: impl IntoIterator<Item = &'a DecodedBlock>,
    hub: &mut dyn HubData,
) -> Result<Tables, Halt> {
    let mut tables = Tables::default();
    for block in blocks {
        tables.apply(&ledger.apply(block, hub).map_err(halt)?.changes);
    }
    Ok(tables)
}

/// Runs only the blocks that survive the scenario's reorgs.
pub fn run_scenario(scenario: &Scenario) -> Result<Tables, Halt> {
    let mut surviving: Vec<DecodedBlock> = Vec::new();
    for block in scenario.decoded_blocks().unwrap() {
        surviving.retain(|earlier| earlier.block.height < block.block.height);
        surviving.push(block);
    }
    run(Ledger::new(scenario.chain_id()), &surviving)
}

pub const BTC_REGTEST: ChainId =
    ChainId::new(xchaind::chain::Coin::Btc, xchaind::chain::Network::Regtest);
