//! A seeded stream of plausible actions of every kind, for `xchaind dev`, tests and benchmarks.
//!
//! It keeps a ledger of its own, so that it sends what its accounts hold and cancels what is open.

mod compose;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use fastrand::Rng;

use super::Ledger;
use super::hub::NoHub;
use crate::chain::{BlockRef, ChainId};
use crate::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use crate::protocol::Amount;

#[derive(Clone, Debug)]
pub struct Generated {
    pub account: usize,
    /// Empty for a plain payment.
    pub data: String,
    /// Addresses and satoshis.
    pub payments: Vec<(String, u64)>,
}

pub struct Traffic {
    rng: Rng,
    accounts: Vec<String>,
    is_hostile: bool,
    /// It has had all of `blocks` but the last, which is being filled.
    ledger: Ledger,
    blocks: Vec<DecodedBlock>,
}

/// What no wallet would put in a field.
const HOSTILE_FIELDS: [&str; 32] = [
    "",
    " ",
    "0",
    "-1",
    "1e400",
    "1e300",
    "1e-30",
    "1e-99999999999",
    "0x1.8",
    "1.-5",
    "1.5e3",
    "NaN",
    "Infinity",
    "99999999999999999999999999999999999999999999",
    "18446744073709551616",
    "0.0000000000000000001",
    "\0",
    "a\0b",
    "\u{1f600}",
    "\u{feff}5",
    "é",
    "^0",
    "^1",
    "^2",
    "^999999",
    "xchain",
    "gold",
    "btc",
    "undefined",
    "'; DROP TABLE blocks; --",
    "\\",
    "<script>",
];

impl Traffic {
    /// Only on BTC can the accounts pay fees without prices.
    pub fn new(seed: u64, chain: ChainId, accounts: Vec<String>) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            accounts,
            is_hostile: false,
            ledger: Ledger::new(chain),
            blocks: Vec::new(),
        }
    }

    /// Spoils a field of every fourth action.
    pub fn hostile(self) -> Self {
        Self {
            is_hostile: true,
            ..self
        }
    }

    pub fn next(&mut self, height: u64, time: u64) -> Generated {
        if self
            .blocks
            .last()
            .is_none_or(|block| block.block.height != height)
        {
            self.start_block(height, time);
        }
        let mut generated = self.compose(height, time);
        if self.is_hostile && !generated.data.is_empty() && self.rng.u8(..4) == 0 {
            generated.data = self.spoil(&generated.data);
        }
        let block = self.blocks.last_mut().expect("a block was started");
        block
            .transactions
            .push(generated.decoded(format!("{:064x}", self.rng.u128(..)), &self.accounts));
        generated
    }

    /// Forgets the blocks from `height` up, which a reorg has replaced.
    pub fn rewind(&mut self, height: u64) {
        self.blocks.retain(|block| block.block.height < height);
        self.ledger = Ledger::new(self.ledger.rules.chain);
        let complete = self
            .blocks
            .split_last()
            .map_or(&[][..], |(_, complete)| complete);
        complete
            .iter()
            .for_each(|block| apply(&mut self.ledger, block));
    }

    /// The blocks so far. Their hashes mean nothing.
    pub fn blocks(&self) -> &[DecodedBlock] {
        &self.blocks
    }

    fn start_block(&mut self, height: u64, time: u64) {
        if self
            .blocks
            .last()
            .is_some_and(|block| block.block.height > height)
        {
            self.rewind(height);
        }
        self.blocks
            .last()
            .inspect(|block| apply(&mut self.ledger, block));
        let none = BlockHash::all_zeros();
        self.blocks.push(DecodedBlock {
            block: BlockRef { height, hash: none },
            parent: none,
            time,
            transactions: Vec::new(),
        });
    }

    /// The name and the version stay, so that the action is never one that halts the chain.
    fn spoil(&mut self, data: &str) -> String {
        let mut pieces = Vec::from_iter(data.split('|').map(String::from));
        pieces.resize(pieces.len().max(3), String::new());
        let position = self.rng.usize(2..pieces.len());
        pieces[position] = match self.rng.u8(..24) {
            0 => "|".repeat(7_500),
            1 => ";".repeat(7_500),
            2 => "9".repeat(300),
            3 => "\u{1f600}".repeat(300),
            4 => pieces[position].to_uppercase(),
            5 => pieces[position].to_lowercase(),
            _ => HOSTILE_FIELDS[self.rng.usize(..HOSTILE_FIELDS.len())].into(),
        };
        pieces.join("|")
    }
}

fn apply(ledger: &mut Ledger, block: &DecodedBlock) {
    ledger
        .apply(block, &mut NoHub)
        .expect("generated actions never halt a regtest chain");
}

impl Generated {
    fn decoded(&self, hash: String, accounts: &[String]) -> DecodedTransaction {
        let output = |(vout, (address, satoshis)): (u64, &(String, u64))| DecodedOutput {
            vout,
            address: address.clone(),
            amount: Amount::from(*satoshis)
                .over(&satoshis_per_coin(), Amount::COIN_PLACES)
                .to_fixed(Amount::COIN_PLACES),
        };
        DecodedTransaction {
            hash,
            source: accounts[self.account].clone(),
            data: self.data.clone(),
            outputs: (0..).zip(&self.payments).map(output).collect(),
            ..DecodedTransaction::default()
        }
    }
}

fn satoshis_per_coin() -> Amount {
    Amount::power_of_ten(Amount::COIN_PLACES.into())
}
