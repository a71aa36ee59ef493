//! A story with a hub. When a test ends, its blocks are audited, and each is applied again after a
//! restart and after a reorg.

use std::ops::{Deref, DerefMut};

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::decoder::DecodedBlock;
use xchaind::ledger::hub::{Answer, HubData, HubUnavailable, Price, Question};
use xchaind::ledger::{Ledger, Unapplied};
use xchaind::protocol::signing::{Signature, Signer};
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::indexer::Action;
use xchaind::storage::registry::{Cell, TableRow};

use super::model::Hub;
use crate::commitment::undo;
use crate::memory::Tables;
use crate::story::{Sent, Story, Turn};

pub const ALICE: &str = "{alice}";
pub const BOB: &str = "{bob}";
pub const CAROL: &str = "{carol}";
pub const DAVE: &str = "{dave}";
/// After every time gate that mainnet has passed.
pub const NOW: u64 = 1_790_000_000;
/// Before all of them.
pub const EARLY: u64 = 1_780_000_000;
pub const DAY: u64 = 86_400;

/// In any text, `{k1}` to `{k6}` stand for the keys of these.
pub fn signer(number: u8) -> Signer {
    Signer::from_seed([number; 32])
}

pub fn key(number: u8) -> String {
    signer(number).pubkey()
}

pub fn signed(text: &str, signers: &[u8]) -> Vec<Signature> {
    signers.iter().map(|&it| signer(it).sign(text)).collect()
}

pub fn forged(number: u8) -> Signature {
    signer(number).sign("something else")
}

/// Each question with its answer, in order.
#[derive(Clone, Default)]
pub struct Exchange(pub Vec<(Question, Answer)>);

struct Recorder<'a>(&'a mut Hub, Exchange);

impl HubData for Recorder<'_> {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        assert!(
            self.1.0.iter().all(|it| it.0 != *question),
            "{question:?} twice"
        );
        let answer = self.0.ask(question)?;
        self.1.0.push((question.clone(), answer.clone()));
        Ok(answer)
    }
}

impl HubData for Exchange {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        let (asked, answer) = self.0.remove(0);
        assert_eq!(*question, asked);
        Ok(answer)
    }
}

pub struct Net {
    story: Story,
    pub chain: ChainId,
    pub hub: Hub,
    ledger: Ledger,
    pub history: Vec<(DecodedBlock, Exchange, Changes)>,
}

impl Net {
    pub fn regtest(coin: Coin) -> Self {
        Self::on(ChainId::new(coin, Network::Regtest), 100, NOW)
    }

    pub fn btc() -> Self {
        Self::regtest(Coin::Btc)
    }

    pub fn btc_mainnet(height: u64, time: u64) -> Self {
        Self::on(ChainId::new(Coin::Btc, Network::Mainnet), height, time)
    }

    /// Alice, Bob, Carol and Dave have 100,000 XCHAIN each, on a chain that can have any.
    pub fn on(chain: ChainId, height: u64, time: u64) -> Self {
        let mut net = Self {
            story: Story::on(chain, height, time),
            chain,
            hub: Hub::default(),
            ledger: Ledger::new(chain),
            history: Vec::new(),
        };
        let mints = [ALICE, BOB, CAROL, DAVE].map(|it| (it, "MINT|0|XCHAIN|100000", &[][..]));
        net.block(
            &[
                &[("{gas}", "ISSUE|0|XCHAIN|21000000||8", &[][..])],
                &mints[..],
            ]
            .concat(),
        );
        net
    }

    /// Keys 1, 2 and so on are staked by Alice, Bob and so on, and count from the next block.
    pub fn with_stakes(mut self, amounts: &[u64]) -> Self {
        let stakes = (1..)
            .zip(amounts)
            .map(|(at, it)| format!("STAKE|1|{it}|{{k{at}}}"));
        let stakes = Vec::from_iter(stakes);
        let sent = [ALICE, BOB, CAROL, DAVE].into_iter().zip(&stakes);
        self.block(&Vec::from_iter(
            sent.map(|(source, it)| (source, &**it, &[][..])),
        ));
        self.skip(5);
        self
    }

    pub fn try_block(&mut self, transactions: &[Sent]) -> Result<Turn, Unapplied> {
        let mut block = self.story.next_block(transactions);
        for transaction in &mut block.transactions {
            for number in 1..=6 {
                let name = format!("{{k{number}}}");
                if transaction.data.contains(&name) {
                    transaction.data = transaction.data.replace(&name, &key(number));
                }
            }
        }
        let mut recorder = Recorder(&mut self.hub, Exchange::default());
        let changes = self.ledger.apply(&block, &mut recorder)?.changes;
        self.story.tables.apply(&changes);
        self.history.push((block, recorder.1, changes.clone()));
        Ok(Turn {
            statuses: statuses(&changes),
            changes,
        })
    }

    #[track_caller]
    pub fn block(&mut self, transactions: &[Sent]) -> Turn {
        self.try_block(transactions).unwrap()
    }

    pub fn skip(&mut self, blocks: u64) {
        (0..blocks).for_each(|_| drop(self.block(&[])));
    }

    /// Until that height is the next.
    pub fn skip_to(&mut self, height: u64) {
        self.skip(height - self.height);
    }

    #[track_caller]
    pub fn act(&mut self, source: &str, data: &str) -> Turn {
        self.block(&[(source, data, &[])])
    }

    /// The statuses, without `invalid: `, of a transaction that pays these outputs.
    #[track_caller]
    pub fn pay(&mut self, source: &str, data: &str, outputs: &[(&str, &str)]) -> String {
        self.block(&[(source, data, outputs)]).verdicts()
    }

    /// Gives its action index.
    #[track_caller]
    pub fn valid(&mut self, source: &str, data: &str) -> u64 {
        let turn = self.act(source, data);
        assert_eq!(turn.verdicts(), "valid", "{data}");
        turn.rows::<Action>()[0].action_index
    }

    #[track_caller]
    pub fn refuses(&mut self, source: &str, cases: &[(&str, &str)]) {
        for (data, reason) in cases {
            let turn = self.act(source, data);
            assert_eq!(turn.statuses, [format!("invalid: {reason}")], "{data}");
            let mut tables = turn.changes.iter().map(|change| change.table.name);
            assert!(!tables.any(|name| ["credits", "debits", "node_hub_pushes"].contains(&name)));
        }
    }

    /// A new round on the hub, which refers to the last block.
    pub fn publish(&mut self, time: u64, prices: &[(&str, &str)]) {
        let round_number = self.hub.prices.last().map_or(1, |it| it.2.round_number + 1);
        for &(pair, price) in prices {
            let price = Price {
                price: price.into(),
                round_number,
                block_timestamp: time,
            };
            self.hub
                .prices
                .push((pair.into(), self.story.height - 1, price));
        }
    }

    /// Alice, with a fee in the coin, issues 1000 GOLD of 2 decimals and holds them all.
    pub fn with_gold(mut self) -> Self {
        let coin = format!("{}/USD", self.chain.coin);
        self.publish(self.time, &[(&coin, "1"), ("XCHAIN/USD", "1")]);
        assert_eq!(
            self.pay(ALICE, "ISSUE|0|GOLD|1000||2||1000", &[("{fees}", "1")]),
            "valid"
        );
        self.hub.prices.clear();
        self
    }

    fn check_history(&self) {
        self.tables.audit(self.chain).unwrap();
        let again = |ledger: &mut Ledger, (block, exchange, changes): &(_, Exchange, Changes)| {
            let delta = ledger.apply(block, &mut exchange.clone()).unwrap();
            assert_eq!(delta.changes, *changes);
        };
        let (mut tables, mut ledger) = (Tables::default(), Ledger::new(self.chain));
        for step in &self.history {
            // A long wait need not be restarted in every block.
            if step.0.block.height % 50 == 0
                || step.2.iter().count() > 5
                || self.history.len() < 100
            {
                ledger = tables.load(self.chain);
            }
            again(&mut ledger, step);
            undo(&mut ledger, &step.2);
            again(&mut ledger, step);
            tables.apply(&step.2);
        }
        let replaced = &self.history[1..];
        replaced
            .iter()
            .rev()
            .for_each(|step| undo(&mut ledger, &step.2));
        replaced.iter().for_each(|step| again(&mut ledger, step));
    }
}

impl Drop for Net {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            self.check_history();
        }
    }
}

impl Deref for Net {
    type Target = Story;

    fn deref(&self) -> &Story {
        &self.story
    }
}

impl DerefMut for Net {
    fn deref_mut(&mut self) -> &mut Story {
        &mut self.story
    }
}

/// One for each action or leg that has a row with a verdict.
fn statuses(changes: &Changes) -> Vec<String> {
    let mut found: Vec<(u64, &str, String)> = Vec::new();
    for change in changes.iter().filter(|change| change.before.is_none()) {
        let cell = |name| {
            let at = change.table.columns.iter().position(|it| it.name == name);
            at.map(|at| change.row()[at].clone())
        };
        let (table, action) = (
            change.table.name,
            cell("action_index").and_then(u64::from_value),
        );
        if let Some((action, status)) = action.zip(cell("status_id").and_then(String::from_value))
            && !table.ends_with("_statuses")
            && !found.iter().any(|it| it.0 == action && it.1 != table)
        {
            found.push((action, table, status));
        }
    }
    found.sort_by_key(|it| it.0);
    found.into_iter().map(|it| it.2).collect()
}

impl Turn {
    pub fn verdicts(&self) -> String {
        self.statuses.join("; ").replace("invalid: ", "")
    }

    #[track_caller]
    pub fn row<R: TableRow>(&self) -> R {
        let mut rows = self.rows();
        assert_eq!(rows.len(), 1, "rows of {}", R::TABLE.name);
        rows.remove(0)
    }
}
