//! Recorded transactions, with the pairs and legs that their labels name.

use alloy_primitives::U256;
use serde_json::Value;
use xchaind::bridge::recording::Recording;
use xchaind::bridge::transaction::Body;
use xchaind::bridge::{Catalog, Scanner, Transaction};

use crate::desk::{Desk, catalog};
use crate::replay::replay;
use crate::support::data;
use crate::support::site::Backend;

/// Notes on a label's origin, and an explorer's own figure.
const NOT_OUTPUTS: [&str; 2] = ["real_leg", "explorer_usd"];

struct Case(&'static str);

impl Case {
    fn name(&self, file: &str) -> String {
        format!("bridges/{}/{file}", self.0)
    }

    fn path(&self, file: &str) -> Option<String> {
        let path = data::path(&self.name(file));
        path.exists().then(|| path.to_str().unwrap().to_owned())
    }

    fn catalog(&self) -> Catalog {
        let mut catalog = catalog();
        self.path("vaults.jsonl")
            .inspect(|it| catalog.load_vaults(it.as_ref()).unwrap());
        self.path("bridge.json")
            .inspect(|it| catalog.load_bridge(it.as_ref()).unwrap());
        catalog
    }

    fn transactions(&self) -> Vec<Transaction> {
        let recording = Recording::parse(&data::text(&self.name("events.jsonl")));
        assert_eq!(recording.faults, []);
        recording.transactions
    }

    /// No pair is wrong. Every keyed pair is found, and 98% of those without a key.
    fn judge(&self, transfers: &[Value]) {
        let mut expected = data::json_lines(&self.name("expected.jsonl"));
        let (total, is_keyless) = (expected.len(), self.path("bridge.json").is_some());
        for found in transfers.iter().filter(|it| it["status"] == "completed") {
            take(&mut expected, found);
            assert_eq!(
                found["match"],
                if is_keyless { "heuristic" } else { "exact" }
            );
        }
        let missed = expected.len();
        assert!(
            missed * 50 <= total * usize::from(is_keyless),
            "{missed} missed: {}",
            expected[0]
        );
    }

    async fn through_the_command(&self) {
        let files = [
            ("--vaults", self.path("vaults.jsonl")),
            ("--bridge", self.path("bridge.json")),
        ];
        let options = files
            .iter()
            .filter_map(|(option, path)| Some([option, path.as_deref()?]));
        let mut options = Vec::from_iter(options.flatten());
        let text = data::text(&self.name("events.jsonl"));
        let mut lines = Vec::from_iter(text.lines());
        let in_order = replay(&text, &options).await;
        self.judge(&in_order);
        lines.reverse();
        assert!(replay(&lines.join("\n"), &options).await == in_order);
        fastrand::Rng::with_seed(1).shuffle(&mut lines);
        assert!(replay(&lines.join("\n"), &options).await == in_order);
        if self.path("legs.jsonl").is_some() {
            let mut expected = data::json_lines(&self.name("legs.jsonl"));
            options.push("--legs");
            (replay(&text, &options).await.iter()).for_each(|leg| take(&mut expected, leg));
            assert_eq!(expected, [Value::Null; 0]);
        }
    }

    /// The command sorts its input. Here the matcher itself gets the legs out of order.
    async fn through_the_matcher(&self) {
        let (mut transactions, mut results) = (self.transactions(), Vec::new());
        transactions.sort_by_key(|it| it.time);
        for backend in [Backend::Sqlite, Backend::Sqlite, Backend::MariaDb] {
            let mut desk = Desk::new(backend, self.catalog()).await;
            for some in transactions.chunks(transactions.len().div_ceil(40)) {
                let mut some = some.to_vec();
                some.sort_by(|a, b| a.chain.cmp(&b.chain));
                for of_chain in some.chunk_by(|a, b| a.chain == b.chain) {
                    let mut scanner = Scanner::new(&desk.catalog, &of_chain[0].chain, &[]);
                    let found = scanner.scan(of_chain.to_vec(), |it| it.time);
                    desk.commit(&of_chain[0].chain, found, None).await;
                }
                desk.settle().await;
            }
            results.push(desk.transfers().await);
            match results.len() {
                1 => transactions.reverse(),
                _ => fastrand::Rng::with_seed(2).shuffle(&mut transactions),
            }
        }
        self.judge(&results[0]);
        assert!(results.iter().all(|it| *it == results[0]));
    }
}

/// Removes the label that the output fits.
fn take(labels: &mut Vec<Value>, found: &Value) {
    let fits = |label: &Value| {
        let mut fields = label.as_object().unwrap().iter();
        fields.all(|(name, value)| found[name] == *value || NOT_OUTPUTS.contains(&name.as_str()))
    };
    let at = labels.iter().position(fits);
    labels.remove(at.unwrap_or_else(|| panic!("no label fits {found}")));
}

macro_rules! cases {
    ($($test:ident $name:literal),+) => {
        const CASES: &[Case] = &[$(Case($name)),+];

        $(#[tokio::test(flavor = "multi_thread")]
        async fn $test() {
            Case($name).through_the_command().await;
            Case($name).through_the_matcher().await;
        })+
    };
}

cases!(
    across_one_leg_real "across-one-leg-real",
    ethereum_blocks "ethereum-blocks",
    evm_one_leg_real "evm-one-leg-real",
    evm_real_legs "evm-real-legs",
    evm_real_pairs "evm-real-pairs",
    fallback_multichain "fallback-multichain",
    thorchain_real "thorchain-real",
    thorchain_swaps "thorchain-swaps",
    wormhole "wormhole"
);

#[test]
fn a_real_price_update_is_read_and_other_feeds_are_not() {
    let mut scanner = Scanner::new(&catalog().into(), "ethereum", &[]);
    let prices = scanner
        .scan(Case("ethereum-blocks").transactions(), |_| 0)
        .prices;
    let found = Vec::from_iter(
        prices
            .iter()
            .map(|it| (&it.asset[..], &it.usd[..], it.height)),
    );
    assert_eq!(found, [("ETH", "3307.557667", 23_743_775)]);
}

/// Damaged logs from the real contracts give fewer legs or other ones, and never a panic.
#[test]
fn damage_to_real_legs_stops_nothing() {
    let (mut random, mut skipped) = (fastrand::Rng::with_seed(3), 0);
    let mut damage = |bytes: &mut alloy_primitives::Bytes| {
        let (mut copy, at) = (bytes.to_vec(), random.usize(..=bytes.len()));
        let word = at / 32 * 32..(at / 32 * 32 + 32).min(copy.len());
        match random.u8(..6) {
            0 => copy.truncate(at),
            1 => copy[word].fill(0xff),
            2 => drop(copy.splice(word, U256::from(random.u8(..)).to_be_bytes::<32>())),
            _ => {}
        }
        *bytes = copy.into();
    };
    for case in CASES {
        let catalog = case.catalog().into();
        let scan =
            |it: &Transaction| Scanner::new(&catalog, &it.chain, &[]).scan(vec![it.clone()], |_| 0);
        for whole in case
            .transactions()
            .iter()
            .filter(|it| !scan(it).legs.is_empty())
            .take(40)
        {
            for _ in 0..20 {
                let mut damaged = whole.clone();
                match &mut damaged.body {
                    Body::Evm(evm) => {
                        let calls = evm
                            .traces
                            .iter_mut()
                            .chain([&mut evm.call])
                            .map(|it| &mut it.input);
                        calls
                            .chain(evm.logs.iter_mut().map(|it| &mut it.data))
                            .for_each(&mut damage);
                    }
                    Body::Coin(coin) => coin
                        .outputs
                        .iter_mut()
                        .for_each(|it| damage(&mut it.script)),
                    Body::Settlement(_) => unreachable!(),
                }
                skipped += scan(&damaged).skipped;
            }
        }
    }
    assert!(
        skipped > 500,
        "only {skipped} were damaged enough to be counted"
    );
}
