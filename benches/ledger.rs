//! Times the rules alone, from decoded blocks to their rows and hashes, with no database.

use std::hint::black_box;
use std::time::{Duration, Instant};

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::{BlockRef, ChainId, ChainParams, Coin, Network, address};
use xchaind::decoder::{DecodedBlock, DecodedTransaction};
use xchaind::ledger::Ledger;
use xchaind::ledger::hub::NoHub;
use xchaind::ledger::traffic::{Federation, Traffic};
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::indexer::staking::Reward;
use xchaind::storage::registry::indexer::{Credit, OrderMatch};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const CHAIN: ChainId = ChainId::new(Coin::Btc, Network::Regtest);
const RUNS: usize = 9;
const HOLDERS: u32 = 100_000;

fn account(number: u32) -> String {
    let script = [&[0x00, 0x14][..], &number.to_be_bytes(), &[7; 16]].concat();
    address::from_script(ChainParams::of(CHAIN), &script).expect("this is a P2WPKH script")
}

/// A ledger in which accounts 0 and 1 hold plenty of XCHAIN, GOLD and SILVER.
struct Bench {
    ledger: Ledger,
    height: u64,
}

impl Bench {
    fn new() -> Self {
        let mut bench = Self {
            ledger: Ledger::new(CHAIN),
            height: 0,
        };
        for tick in ["XCHAIN", "GOLD", "SILVER"] {
            let mint = format!("MINT|0|{tick}|1000000000000");
            bench.block([
                (0, format!("ISSUE|0|{tick}|||8")),
                (0, mint.clone()),
                (1, mint),
            ]);
        }
        bench
    }

    /// Applies a block of actions, each with its sender.
    fn block(&mut self, actions: impl IntoIterator<Item = (u32, String)>) -> (Duration, Changes) {
        self.height += 1;
        let (height, none) = (self.height, BlockHash::all_zeros());
        let transaction = |(position, (source, data)): (usize, (u32, String))| DecodedTransaction {
            hash: format!("{height:032x}{position:032x}"),
            source: account(source),
            data,
            ..DecodedTransaction::default()
        };
        let transactions = actions.into_iter().enumerate().map(transaction).collect();
        let block = DecodedBlock {
            block: BlockRef { height, hash: none },
            parent: none,
            time: 1_700_000_000 + height * 600,
            transactions,
        };
        let start = Instant::now();
        let delta = self
            .ledger
            .apply(&block, &mut NoHub)
            .expect("these actions are implemented");
        (start.elapsed(), delta.changes)
    }

    /// The median time of a block, which must add so many rows of `R`.
    fn time<R: TableRow>(
        &mut self,
        rows: usize,
        mut actions: impl FnMut(&mut Self) -> Vec<(u32, String)>,
    ) -> Duration {
        let mut times = [(); RUNS].map(|()| {
            let actions = actions(self);
            let (time, changes) = self.block(actions);
            assert_eq!(changes.inserted::<R>().count(), rows);
            time
        });
        times.sort();
        times[RUNS / 2]
    }
}

/// Orders at scattered prices; `count` of them from `first` on.
fn orders(source: u32, count: u32, reversed: bool) -> Vec<(u32, String)> {
    let order = |number: u32| {
        let (gold, silver) = (
            "BTC|GOLD|1000|".to_owned(),
            format!("BTC|SILVER|{}|", 1 + number.wrapping_mul(7_919) % 1_000_003),
        );
        (
            source,
            if reversed {
                format!("ORDER|0|{silver}|{gold}")
            } else {
                format!("ORDER|0|{gold}|{silver}")
            },
        )
    };
    (0..count).map(order).collect()
}

/// The time of a match and of an empty block, with so many orders resting.
fn with_resting(resting: u32) -> [Duration; 2] {
    const TAKERS: u32 = 500;
    let mut bench = Bench::new();
    bench.block(orders(0, resting, false));
    let matching = bench.time::<OrderMatch>(TAKERS as usize, |bench| {
        // Each taker empties one maker, and a day passes so that the market's figures start afresh.
        bench.block(orders(0, TAKERS, false));
        bench.height += 300;
        orders(1, TAKERS, true)
    });
    [
        matching / TAKERS,
        bench.time::<OrderMatch>(0, |_| Vec::new()),
    ]
}

fn payouts() -> [Duration; 2] {
    const SENDS: u32 = 2_000;
    let mut bench = Bench::new();
    let send = |tick: &str, to: u32| {
        (
            0,
            format!("SEND|0|{tick}|{}|{}", 1 + to % 1_000, account(2 + to)),
        )
    };
    for tick in ["GOLD", "SILVER"] {
        bench.block((0..HOLDERS - 1).map(|to| send(tick, to)));
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let sends = bench.time::<Credit>(SENDS as usize, |_| {
        (0..SENDS)
            .map(|_| send("SILVER", rng.u32(..HOLDERS - 1)))
            .collect()
    });
    // One more credit is the fee's.
    let dividend = bench.time::<Credit>(HOLDERS as usize + 1, |_| {
        vec![(0, "DIVIDEND|0|GOLD|SILVER|0.001".into())]
    });
    [sends / SENDS, dividend / HOLDERS]
}

/// The time of a block with one round of three signers, after so many, and that of its bare checks.
fn after_rounds(earlier: u64) -> [Duration; 2] {
    let (mut bench, federation) = (Bench::new(), Federation::default());
    let stake = |key| (0, format!("STAKE|1|{}|{key}", Federation::STAKE));
    bench.block(federation.keys().map(stake));
    bench.height += 10;
    let round = |bench: &mut Bench| vec![(0, federation.round(bench.height, 1, bench.height))];
    for _ in 0..earlier {
        let actions = round(&mut bench);
        bench.block(actions);
    }
    let signatures = federation.sign("a round");
    let mut bare = [(); RUNS].map(|()| {
        let start = Instant::now();
        assert!(
            signatures
                .iter()
                .all(|it| it.verifies(black_box("a round")))
        );
        start.elapsed()
    });
    bare.sort();
    [bench.time::<Reward>(3, round), bare[RUNS / 2]]
}

fn mixed_traffic() -> Duration {
    const BLOCKS: u32 = 500;
    const PER_BLOCK: u32 = 200;
    let mut traffic = Traffic::new(fastrand::u64(..), CHAIN, (0..200).map(account).collect());
    for action in 0..BLOCKS * PER_BLOCK {
        let height = u64::from(action / PER_BLOCK);
        traffic.next(height, 1_700_000_000 + height * 600);
    }
    let (mut ledger, start) = (Ledger::new(CHAIN), Instant::now());
    for block in traffic.blocks() {
        black_box(
            ledger
                .apply(block, &mut NoHub)
                .expect("these actions are implemented"),
        );
    }
    start.elapsed() / (BLOCKS * PER_BLOCK)
}

fn main() {
    let ([few_match, few_idle], [many_match, many_idle]) =
        (with_resting(1_000), with_resting(100_000));
    let [send, dividend] = payouts();
    let ratio = |a: Duration, b: Duration| a.div_duration_f64(b);
    println!(
        "an order and its match   {few_match:.1?} with 1,000 resting, {many_match:.1?} with 100,000 ({:.2}x)",
        ratio(many_match, few_match)
    );
    println!(
        "an empty block           {few_idle:.1?} with 1,000 resting, {many_idle:.1?} with 100,000 ({:.2}x)",
        ratio(many_idle, few_idle)
    );
    println!("a SEND                   {send:.1?} among 100,000 holders");
    println!(
        "a dividend, per holder   {dividend:.1?} to 100,000 holders ({:.2}x a SEND)",
        ratio(dividend, send)
    );
    for earlier in [100, 20_000] {
        let [round, bare] = after_rounds(earlier);
        println!(
            "a signed price round     {round:.1?} after {earlier} ({:.2}x its signatures' checks)",
            ratio(round, bare)
        );
    }
    println!(
        "mixed traffic            {:.1?} per transaction",
        mixed_traffic()
    );
}
