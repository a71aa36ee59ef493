//! A large ledger, made by the real rules and written by the real writer. It is the same on every run.

use bitcoin::BlockHash;
use bitcoin::hashes::{Hash, hash160};
use xchaind::chain::dev::DevChain;
use xchaind::chain::{BlockRef, ChainParams, address};
use xchaind::decoder::{DecodedBlock, DecodedTransaction};
use xchaind::ledger::Ledger;
use xchaind::ledger::hub::NoHub;
use xchaind::probe::Probe;
use xchaind::storage::Database;
use xchaind::storage::changes::BlockDelta;

use crate::support::site::Site;

/// Each holds GOLD and two of the other tokens. Account 0 is a party to a quarter of all SENDs.
pub const ACCOUNTS: u32 = 100_000;
const TOKENS: u32 = 1_000;
pub const ACTIONS_PER_BLOCK: usize = 500;
const BLOCKS_PER_COMMIT: usize = 40;
const SUPPLY: u64 = 1_000_000_000_000;

type Action = (u32, String);

pub struct Economy {
    ledger: Ledger,
    random: fastrand::Rng,
    addresses: Vec<String>,
    height: u64,
}

pub fn account(number: u32) -> String {
    let key_hash = hash160::Hash::hash(&number.to_le_bytes());
    let script = [&[0x76, 0xa9, 0x14], &key_hash[..], &[0x88, 0xac]].concat();
    address::from_script(ChainParams::of(DevChain::CHAIN), &script).unwrap()
}

fn holdings(account: u32) -> [String; 3] {
    let [first, second] = [0, 1].map(|it| format!("TOKEN{}", (account + it) % TOKENS));
    ["GOLD".into(), first, second]
}

impl Economy {
    /// Hands out the tokens, and then makes about `actions` more. A ledger that is there is left.
    pub async fn store(site: &Site, actions: u64) {
        let store = site.store(Database::Indexer);
        std::fs::create_dir_all(&site.config.data_dir).unwrap();
        store.migrate().await.unwrap();
        let mut writer = store.writer(Probe::default()).await.unwrap();
        if writer.reader().tip().await.unwrap().is_some() {
            return;
        }
        let (batches, mut written) = tokio::sync::mpsc::channel(1);
        let making = tokio::task::spawn_blocking(move || {
            let mut economy = Self {
                ledger: Ledger::new(DevChain::CHAIN),
                random: fastrand::Rng::with_seed(1),
                addresses: (0..ACCOUNTS).map(account).collect(),
                height: 0,
            };
            let (mut waiting, mut left) = (economy.opening(), actions);
            while !waiting.is_empty() {
                let blocks = waiting
                    .chunks(ACTIONS_PER_BLOCK)
                    .map(|it| economy.block(it));
                batches.blocking_send(blocks.collect()).unwrap();
                waiting.clear();
                while left > 0 && waiting.len() < BLOCKS_PER_COMMIT * ACTIONS_PER_BLOCK {
                    waiting.extend(economy.trade());
                    left -= 1;
                }
            }
        });
        while let Some(blocks) = written.recv().await {
            writer.commit(blocks).await.unwrap();
        }
        making.await.unwrap();
    }

    fn opening(&self) -> Vec<Action> {
        let gas = ["ISSUE|0|XCHAIN|21000000||8", "MINT|0|XCHAIN|100000"];
        let ticks = (0..TOKENS)
            .map(|it| format!("TOKEN{it}"))
            .chain(["GOLD".into()]);
        let issues = ticks.map(|tick| format!("ISSUE|0|{tick}|{}||2|A token|{SUPPLY}", 2 * SUPPLY));
        let gifts = (1..ACCOUNTS).map(|it| {
            let to = &self.addresses[it as usize];
            format!(
                "SEND|2|{}",
                holdings(it)
                    .map(|tick| format!("{tick}|1000000|{to}"))
                    .join("|")
            )
        });
        let actions = gas.map(String::from).into_iter().chain(issues).chain(gifts);
        actions.map(|action| (0, action)).collect()
    }

    /// Mostly SENDs. One order in ten stays open, and the others are matched at once.
    fn trade(&mut self) -> Vec<Action> {
        let (from, amount) = (self.random.u32(1..ACCOUNTS), self.random.u32(1..100));
        let to = self.addresses[self.random.usize(..ACCOUNTS as usize)].clone();
        let own = &holdings(from)[self.random.usize(..3)];
        let [busiest, sender] = [0, from as usize].map(|it| &self.addresses[it]);
        let trader = TOKENS * self.random.u32(1..ACCOUNTS / TOKENS);
        vec![match self.random.u32(..1_000) {
            0..120 => (0, format!("SEND|0|{own}|{amount}|{sender}|")),
            120..240 => (
                from,
                format!("SEND|0|{own}|{amount}|{busiest}|deposit {from}"),
            ),
            240..260 => (from, format!("MINT|0|{own}|{amount}")),
            260..270 => (from, format!("BROADCAST|0|Reading {from}|{amount}")),
            270..275 => (from, format!("DESTROY|0|{own}|1")),
            275..280 => (from, format!("MESSAGE|3|BTC|{to}|Hello")),
            280 => (
                0,
                format!("ORDER|0|BTC|TOKEN0|10||BTC|GOLD|{}", 20 + from % 500),
            ),
            281..290 => {
                return vec![
                    (0, format!("ORDER|0|BTC|GOLD|{amount}||BTC|TOKEN1|{amount}")),
                    (
                        trader,
                        format!("ORDER|0|BTC|TOKEN1|{amount}||BTC|GOLD|{amount}"),
                    ),
                ];
            }
            290 => (0, format!("DISPENSER|0|BTC|{own}|1||100|BTC||0.001")),
            _ => (from, format!("SEND|0|GOLD|{amount}|{to}|")),
        }]
    }

    fn block(&mut self, actions: &[Action]) -> BlockDelta {
        let transaction = |(source, data): &Action| DecodedTransaction {
            hash: format!("{:032x}{:032x}", self.random.u128(..), self.random.u128(..)),
            source: self.addresses[*source as usize].clone(),
            data: data.clone(),
            ..DecodedTransaction::default()
        };
        let transactions = actions.iter().map(transaction).collect();
        let [parent, hash] = [0, 1].map(|it| BlockHash::hash(&(self.height + it).to_le_bytes()));
        self.height += 1;
        let height = self.height;
        let block = DecodedBlock {
            block: BlockRef { height, hash },
            parent,
            time: 1_800_000_000 + height * 600,
            transactions,
        };
        self.ledger.apply(&block, &mut NoHub).unwrap()
    }
}
