//! A long ledger of plain SENDs, for timing replication.

use std::collections::HashMap;

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::{BlockRef, ChainId, ChainParams, Coin, Network, address};
use xchaind::decoder::{DecodedBlock, DecodedTransaction};
use xchaind::ledger::Ledger;
use xchaind::ledger::hub::NoHub;
use xchaind::probe::Probe;
use xchaind::storage::Store;
use xchaind::storage::changes::BlockDelta;

/// Its first heights are below both the fees and the commitment, and it needs no genesis file.
pub const UNCOMMITTED: ChainId = ChainId::new(Coin::Ltc, Network::Mainnet);
/// After the first, which issues the tokens.
pub const BLOCKS: u64 = 20_000;
const SENDS_PER_BLOCK: usize = 5;
const TOKENS: u32 = 20;
const ACCOUNTS: u32 = 10_000;
const SUPPLY: u64 = 1_000_000_000_000_000;

/// The same on every run.
pub struct History {
    chain: ChainId,
    ledger: Ledger,
    random: fastrand::Rng,
    height: u64,
    /// By account and token.
    balances: HashMap<(u32, u32), u64>,
    holdings: Vec<(u32, u32)>,
}

impl History {
    pub fn new(chain: ChainId) -> Self {
        let holdings = Vec::from_iter((0..TOKENS).map(|token| (token, token)));
        Self {
            chain,
            ledger: Ledger::new(chain),
            random: fastrand::Rng::with_seed(1),
            height: 0,
            balances: holdings.iter().map(|holding| (*holding, SUPPLY)).collect(),
            holdings,
        }
    }

    /// Adds blocks to an Indexer DB that is migrated, and holds the earlier ones.
    pub async fn store(&mut self, store: &Store, blocks: u64) {
        let mut writer = store.writer(Probe::default()).await.unwrap();
        let last = self.height + blocks;
        while self.height < last {
            let batch = (0..1_000.min(last - self.height)).map(|_| self.block());
            writer.commit(batch.collect()).await.unwrap();
        }
    }

    pub fn block(&mut self) -> BlockDelta {
        let actions: Vec<_> = match self.height {
            0 => self.gas().chain((0..TOKENS).map(issue)).collect(),
            _ => (0..SENDS_PER_BLOCK).map(|_| self.send()).collect(),
        };
        let transaction = |(source, data)| DecodedTransaction {
            hash: (0..64).map(|_| self.random.digit(16)).collect(),
            source: account(self.chain, source),
            data,
            ..DecodedTransaction::default()
        };
        let transactions = actions.into_iter().map(transaction).collect();
        let [parent, hash] = [0, 1].map(|it| BlockHash::hash(&(self.height + it).to_le_bytes()));
        self.height += 1;
        let height = self.height;
        let block = DecodedBlock {
            block: BlockRef { height, hash },
            parent,
            time: 1_600_000_000 + height * 600,
            transactions,
        };
        self.ledger.apply(&block, &mut NoHub).unwrap()
    }

    /// On regtest an ISSUE has a fee from the first block.
    fn gas(&self) -> impl Iterator<Item = (u32, String)> + use<> {
        let mints = (0..TOKENS).map(|issuer| (issuer, "MINT|0|XCHAIN|100".into()));
        let actions = [(0, "ISSUE|0|XCHAIN|21000000||8".into())]
            .into_iter()
            .chain(mints);
        let has_fees = self.chain.network == Network::Regtest;
        actions.filter(move |_| has_fees)
    }

    fn send(&mut self) -> (u32, String) {
        let (source, token) = loop {
            let holding = self.holdings[self.random.usize(..self.holdings.len())];
            if self.balances[&holding] > 1 {
                break holding;
            }
        };
        let destination = self.random.u32(..ACCOUNTS);
        let balance = self.balances.get_mut(&(source, token)).unwrap();
        let amount = self.random.u64(1..=*balance / 2);
        *balance -= amount;
        *self
            .balances
            .entry((destination, token))
            .or_insert_with(|| {
                self.holdings.push((destination, token));
                0
            }) += amount;
        let destination = account(self.chain, destination);
        (
            source,
            format!("SEND|0|TOKEN{token}|{amount}|{destination}|"),
        )
    }
}

fn issue(token: u32) -> (u32, String) {
    (token, format!("ISSUE|0|TOKEN{token}|{SUPPLY}||0||{SUPPLY}"))
}

fn account(chain: ChainId, number: u32) -> String {
    let key_hash = bitcoin::hashes::hash160::Hash::hash(&number.to_le_bytes());
    let script = [&[0x76, 0xa9, 0x14], &key_hash[..], &[0x88, 0xac]].concat();
    address::from_script(ChainParams::of(chain), &script).expect("this is a P2PKH script")
}
