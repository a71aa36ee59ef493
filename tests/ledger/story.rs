//! A chain that a test writes one block at a time, reading each block's results as it goes.
//!
//! In any text, `{alice}`, `{bob}`, `{carol}`, `{dave}` and `{erin}` stand for addresses of the chain,
//! and `{gas}`, `{donate}` and `{fees}` for the protocol's own.

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::{BlockRef, ChainId, ChainParams, address};
use xchaind::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use xchaind::ledger::hub::NoHub;
use xchaind::ledger::rules::Rules;
use xchaind::ledger::{Halt, Ledger};
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::indexer::{Action, IndexAddress, IndexTicker};

use crate::memory::{BTC_REGTEST, Tables, halt};

const PEOPLE: [&str; 5] = ["{alice}", "{bob}", "{carol}", "{dave}", "{erin}"];
const BLOCK_SECONDS: u64 = 10;

/// A P2PKH address.
pub fn account(chain: ChainId, number: u8) -> String {
    let script = [&[0x76, 0xa9, 0x14][..], &[number; 20], &[0x88, 0xac]].concat();
    address::from_script(ChainParams::of(chain), &script).unwrap()
}

/// A source, its action, and the addresses and coins that it pays.
pub type Sent<'a> = (&'a str, &'a str, &'a [(&'a str, &'a str)]);

pub struct Story {
    chain: ChainId,
    ledger: Ledger,
    pub tables: Tables,
    /// Of the next block.
    pub height: u64,
    pub time: u64,
}

/// What one block did.
pub struct Turn {
    pub changes: Changes,
    /// Of every leg of every action that was sent, and of each DISPENSE.
    pub statuses: Vec<String>,
}

impl Story {
    /// BTC regtest, where Alice, Bob and Carol have 100 XCHAIN each.
    pub fn new() -> Self {
        let mut story = Self::on(BTC_REGTEST, 100, 1_700_000_000);
        story.valid("{gas}", "ISSUE|0|XCHAIN|21000000||8");
        for person in &PEOPLE[..3] {
            story.valid(person, "MINT|0|XCHAIN|100");
        }
        story
    }

    /// An empty ledger.
    pub fn on(chain: ChainId, height: u64, time: u64) -> Self {
        Self::with_ledger(Ledger::new(chain), chain, height, time)
    }

    pub fn with_ledger(ledger: Ledger, chain: ChainId, height: u64, time: u64) -> Self {
        Self {
            chain,
            ledger,
            tables: Tables::default(),
            height,
            time,
        }
    }

    pub fn fill(&self, text: &str) -> String {
        let rules = Rules::of(self.chain);
        let people = (1..)
            .zip(PEOPLE)
            .map(|(number, name)| (name, account(self.chain, number)));
        let protocol = [
            ("{gas}", rules.gas_address.clone()),
            ("{donate}", rules.donation_address.clone()),
            ("{fees}", ChainParams::of(self.chain).fee_address.clone()),
        ];
        people
            .chain(protocol)
            .fold(text.into(), |text, (name, address)| {
                text.replace(name, &address)
            })
    }

    /// Moves the height and the time on, but applies nothing.
    pub fn next_block(&mut self, transactions: &[Sent]) -> DecodedBlock {
        let output = |(vout, &(address, amount)): (u64, &(&str, &str))| DecodedOutput {
            vout,
            address: self.fill(address),
            amount: amount.into(),
        };
        let transaction =
            |(position, &(source, data, outputs)): (usize, &Sent)| DecodedTransaction {
                hash: format!("{:032x}{position:032x}", self.height),
                source: self.fill(source),
                data: self.fill(data),
                outputs: (0..).zip(outputs).map(output).collect(),
                ..DecodedTransaction::default()
            };
        let (height, none) = (self.height, BlockHash::all_zeros());
        let block = DecodedBlock {
            block: BlockRef { height, hash: none },
            parent: none,
            time: self.time,
            transactions: transactions.iter().enumerate().map(transaction).collect(),
        };
        (self.height, self.time) = (height + 1, self.time + BLOCK_SECONDS);
        block
    }

    pub fn try_block(&mut self, transactions: &[Sent]) -> Result<Turn, Halt> {
        let (height, block) = (self.height, self.next_block(transactions));
        let changes = self.ledger.apply(&block, &mut NoHub).map_err(halt)?.changes;
        self.tables.apply(&changes);
        let statuses = self
            .tables
            .outcome()
            .statuses
            .into_iter()
            .filter(|status| status.height == height);
        Ok(Turn {
            changes,
            statuses: statuses.filter_map(|status| status.status).collect(),
        })
    }

    #[track_caller]
    pub fn block(&mut self, transactions: &[Sent]) -> Turn {
        self.try_block(transactions).unwrap()
    }

    /// A block with one action.
    #[track_caller]
    pub fn act(&mut self, source: &str, data: &str) -> Turn {
        self.block(&[(source, data, &[])])
    }

    /// Sends an action that must be valid in every leg and part, and gives its action index.
    #[track_caller]
    pub fn valid(&mut self, source: &str, data: &str) -> u64 {
        let turn = self.act(source, data);
        assert!(
            !turn.statuses.is_empty() && turn.statuses.iter().all(|status| status == "valid"),
            "{data}: {:?}",
            turn.statuses
        );
        turn.rows::<Action>()[0].action_index
    }

    /// Sends each action, which must fail for the reason beside it and change no balance.
    #[track_caller]
    pub fn refuses(&mut self, source: &str, cases: &[(&str, &str)]) {
        for (data, reason) in cases {
            let before = self.tables.outcome().balances;
            assert_eq!(
                self.act(source, data).statuses,
                [format!("invalid: {reason}")],
                "{data}"
            );
            assert_eq!(self.tables.outcome().balances, before, "{data}");
        }
    }

    pub fn balance(&self, address: &str, tick: &str) -> String {
        let balances = self.tables.outcome().balances;
        balances
            .get(&self.fill(address))
            .and_then(|held| held.get(tick))
            .map_or("0".into(), String::clone)
    }

    pub fn supply(&self, tick: &str) -> String {
        self.tables.outcome().supply[tick].clone()
    }

    #[track_caller]
    pub fn address_id(&self, address: &str) -> u64 {
        let address = self.fill(address);
        self.tables
            .rows::<IndexAddress>()
            .iter()
            .find(|row| row.address == address)
            .unwrap()
            .id
    }

    #[track_caller]
    pub fn tick_id(&self, tick: &str) -> u64 {
        self.tables
            .rows::<IndexTicker>()
            .iter()
            .find(|row| row.tick == tick)
            .unwrap()
            .id
    }
}

impl Turn {
    /// The rows that the block added to a table.
    pub fn rows<R: TableRow>(&self) -> Vec<R> {
        self.changes.inserted().map(Result::unwrap).collect()
    }

    /// The names of its actions, those that the ledger made too.
    pub fn actions(&self) -> Vec<String> {
        self.rows::<Action>()
            .into_iter()
            .map(|action| action.action_id)
            .collect()
    }
}
