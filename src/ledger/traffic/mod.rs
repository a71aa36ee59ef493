//! A seeded stream of plausible actions of every kind, for `xchaind dev`, tests and benchmarks.
//!
//! It keeps a ledger of its own, so that it sends what its accounts hold and cancels what is open.

mod compose;
mod federated;
mod federation;

use std::collections::VecDeque;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use fastrand::Rng;
pub use federation::{Federation, SampleHub};

use super::Ledger;
use super::hub::{DueMatch, Leg};
use crate::chain::{BlockRef, ChainId, Coin};
use crate::decoder::{DecodedBlock, DecodedOutput, DecodedTransaction};
use crate::protocol::Amount;
use crate::storage::changes::Changes;
use crate::storage::live::LiveState;
use crate::storage::registry::indexer::state::OfferKind;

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
    /// What the last blocks did to the ledger, oldest first.
    recent: VecDeque<Changes>,
    federation: Option<Federation>,
    hub: SampleHub,
}

/// After a deeper reorg the ledger is built again from the first block.
const UNDO_BLOCKS: usize = 32;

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
    /// Only on BTC can the accounts pay fees without a federation.
    pub fn new(seed: u64, chain: ChainId, accounts: Vec<String>) -> Self {
        Self {
            rng: Rng::with_seed(seed),
            accounts,
            is_hostile: false,
            ledger: Ledger::new(chain),
            blocks: Vec::new(),
            recent: VecDeque::new(),
            federation: None,
            hub: SampleHub::default(),
        }
    }

    /// On BTC regtest the first three accounts stake, and from twelve blocks later every fifth block
    /// starts with a round of prices. Any chain pays fees in the coin, and makes cross-chain offers.
    pub fn with_federation(self) -> Self {
        Self {
            federation: Some(Federation::default()),
            ..self
        }
    }

    /// The hub with which `blocks` have the effects that were meant.
    pub fn hub(&self) -> SampleHub {
        self.hub.clone()
    }

    /// The open offer of this kind that is paid on `other` and lasts longest, unless a match names
    /// it already.
    pub fn open_leg(&self, kind: OfferKind, other: Coin) -> Option<Leg> {
        let (state, chain) = (&self.ledger.state, self.ledger.rules.chain.coin.to_string());
        let is_wanted = |action: &u64| {
            let paid_on = state
                .foreign_offers
                .get(*action)
                .map(|it| it.get_coin.as_str());
            paid_on == Some(other.tick())
                && state.offer(*action).kind == kind
                && !self.hub.names(&chain, *action)
        };
        let offer = state.offer(
            state
                .offers
                .index()
                .open_by_expiration
                .after(0)
                .filter(is_wanted)
                .last()?,
        );
        Some(Leg {
            action_index: offer.action_index,
            kind: kind.word().to_lowercase(),
            tick: state.ticks.text(offer.give_tick_id).map(String::from),
            amount: offer.give_remaining.to_string(),
            filled_before: "0".into(),
            payout_addr: state.addresses.text(offer.get_address_id)?.into(),
            chain,
            ..Leg::default()
        })
    }

    /// Tells it of a match on the hub, whose settlement will take an action index. The match must
    /// not be due in a block that has been started.
    pub fn expect(&mut self, due: DueMatch) {
        self.hub.waiting.push(due);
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
        let applied = self.blocks.len().saturating_sub(1);
        self.blocks.truncate(
            self.blocks
                .partition_point(|block| block.block.height < height),
        );
        self.hub.rewind(height);
        let complete = self.blocks.len().saturating_sub(1);
        if let Some(kept) = self.recent.len().checked_sub(applied - complete) {
            let undone = self.recent.drain(kept..).rev();
            return undone.for_each(|changes| self.ledger.undo(&changes));
        }
        self.ledger = Ledger::new(self.ledger.rules.chain);
        self.recent.clear();
        (0..complete).for_each(|position| self.apply(position));
    }

    fn apply(&mut self, position: usize) {
        let delta = self.ledger.apply(&self.blocks[position], &mut self.hub);
        let delta = delta.expect("generated actions never halt a regtest chain");
        if self.recent.len() == UNDO_BLOCKS {
            self.recent.pop_front();
        }
        self.recent.push_back(delta.changes);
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
            .len()
            .checked_sub(1)
            .inspect(|&last| self.apply(last));
        self.hub.start_block(height, time);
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

impl Ledger {
    /// Takes back the last block that was applied.
    fn undo(&mut self, block: &Changes) {
        let live = block
            .iter()
            .rev()
            .filter(|it| Self::TABLES.contains(&it.table));
        for change in live {
            let restored = match change.before.clone() {
                Some(row) => self.put(change.table, row),
                None => self.remove(change.table, change.row().clone()),
            };
            restored.expect("the ledger wrote this row");
        }
        self.settle().expect("the ledger was in this state before");
    }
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
