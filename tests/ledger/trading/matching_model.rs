//! Order matching against a model that scans and sorts every resting order, and never stops early.

use fastrand::Rng;
use xchaind::protocol::Amount;
use xchaind::storage::registry::indexer::OrderMatch;

use super::desk::*;

const PEOPLE: [&str; 3] = ["@alice", "@bob", "@carol"];
const COIN: &str = "BTC";
const TICKS: [&str; 3] = ["AAA", "NFT", COIN];
const WHOLE: [&str; 7] = ["1", "1", "2", "3", "5", "7", "0"];
const FINE: [&str; 8] = [
    "1",
    "2",
    "3",
    "0.4",
    "2.5",
    "0.33333333",
    "0.00000001",
    "0.00000007",
];

#[derive(Clone)]
struct Order {
    index: u64,
    source: &'static str,
    /// Here and below: what it gives, and what it gets.
    ticks: [&'static str; 2],
    whole: [Amount; 2],
    left: [Amount; 2],
    blocks: &'static str,
    is_open: bool,
}

impl Order {
    fn gives_per_unit(&self) -> Amount {
        self.whole[0].over(&self.whole[1], 64)
    }

    fn gets_per_unit(&self) -> Amount {
        self.whole[1].over(&self.whole[0], 64)
    }

    fn is_spent(&self) -> bool {
        !self.left.iter().all(Amount::is_positive)
    }
}

struct Model {
    is_reciprocal: bool,
    last_action: u64,
    orders: Vec<Order>,
    fills: Vec<String>,
}

impl Model {
    fn makers(&self, taker: &Order) -> Vec<usize> {
        let mut makers = Vec::from_iter((0..self.orders.len()).filter(|&position| {
            let maker = &self.orders[position];
            let is_excused =
                !self.is_reciprocal && [maker.ticks[0], taker.ticks[1]].contains(&COIN);
            maker.is_open
                && maker.source != taker.source
                && maker.ticks[1] == taker.ticks[0]
                && (maker.ticks[0] == taker.ticks[1] || is_excused)
        }));
        makers.sort_by_cached_key(|&maker| (self.orders[maker].gives_per_unit(), maker));
        makers.reverse();
        makers
    }

    fn run(&mut self, position: usize) {
        for other in self.makers(&self.orders[position]) {
            let [taker, maker] = self.orders.get_disjoint_mut([position, other]).unwrap();
            let is_blocked = taker.blocks == maker.source || maker.blocks == taker.source;
            let is_too_good = maker.gives_per_unit() > taker.gets_per_unit();
            if taker.is_spent() || maker.is_spent() || is_blocked || is_too_good {
                continue;
            }
            let most =
                [0, 1].map(|side| taker.left[side].clone().min(maker.left[1 - side].clone()));
            let mut fill = [most[1].times(&taker.gives_per_unit(), 64), most[1].clone()];
            if fill[0] > most[0] {
                fill = [most[0].clone(), most[0].times(&taker.gets_per_unit(), 64)];
            }
            let places = |side: usize| if taker.ticks[side] == "NFT" { 0 } else { 8 };
            let fill = [0, 1].map(|side| fill[side].round(places(side)));
            if fill.iter().any(Amount::is_zero) {
                continue;
            }
            for (side, amount) in fill.iter().enumerate() {
                taker.left[side] -= amount;
                maker.left[1 - side] -= amount;
            }
            let is_instant = !taker.ticks.contains(&COIN) && !maker.ticks.contains(&COIN);
            taker.is_open &= !(is_instant && taker.is_spent());
            maker.is_open &= !(is_instant && maker.is_spent());
            self.last_action += 1;
            let (how, [gave, got]) = (if is_instant { "instant" } else { "coinpay" }, fill);
            let indexes = [self.last_action, maker.index, taker.index];
            self.fills.push(format!("{indexes:?} {gave} {got} {how}"));
        }
    }

    /// Makes up a new order, an edit or a cancel, and applies it.
    fn step(&mut self, rng: &mut Rng, lists: &[(&'static str, u64)]) -> (String, String) {
        self.last_action += 1;
        let (blocks, list) = lists[rng.usize(..lists.len())];
        let open = (0..self.orders.len()).filter(|&order| self.orders[order].is_open);
        if let Some(position) = rng
            .choice(Vec::from_iter(open))
            .filter(|_| rng.u8(..4) == 0)
        {
            let order = &mut self.orders[position];
            (order.is_open, order.blocks) = if rng.bool() {
                (true, blocks)
            } else {
                (false, order.blocks)
            };
            let data = match order.is_open {
                true => format!("ORDER|2|{}|||{list}", order.index),
                false => format!("ORDER|1|{}", order.index),
            };
            let source = order.source.into();
            self.run(position);
            return (source, data);
        }
        let (source, give) = (rng.choice(PEOPLE).unwrap(), rng.choice(TICKS).unwrap());
        let wanted = TICKS
            .into_iter()
            .filter(|&tick| tick != COIN || give != COIN);
        let get = rng.choice(Vec::from_iter(wanted)).unwrap();
        let gives = rng
            .choice(if give == "NFT" { &WHOLE[..] } else { &FINE })
            .unwrap();
        let gets = rng
            .choice(if get == "NFT" { &WHOLE[..6] } else { &FINE })
            .unwrap();
        let whole = [gives, gets].map(|text| Amount::parse(text).unwrap());
        self.orders.push(Order {
            index: self.last_action,
            source,
            ticks: [give, get],
            left: whole.clone(),
            whole,
            blocks,
            is_open: true,
        });
        self.run(self.orders.len() - 1);
        let terms = terms(source, &format!("{gives} {give}"), &format!("{gets} {get}"));
        write(ORDER, &format!("{terms} BLOCK_LIST={list}"))
    }
}

#[test]
fn the_books_fill_as_a_scan_of_all_orders_does() {
    for seed in 0..12 {
        let is_reciprocal = seed % 2 == 0;
        let mut desk = if is_reciprocal {
            Desk::new()
        } else {
            Desk::mainnet(970_000)
        };
        let lists = ["@carol", "@dave", "@erin"].map(|member| (member, desk.list(member)));
        let mut model = Model {
            is_reciprocal,
            last_action: lists[2].1,
            orders: Vec::new(),
            fills: Vec::new(),
        };
        let mut rng = Rng::with_seed(seed);
        let turn = desk.together(&Vec::from_iter(
            (0..200).map(|_| model.step(&mut rng, &lists)),
        ));
        let fill = |row: OrderMatch| {
            let indexes = [
                row.action_index,
                row.give_action_index,
                row.get_action_index,
            ];
            let (gave, got) = (row.give_amount.unwrap(), row.get_amount.unwrap());
            format!("{indexes:?} {gave} {got} {}", row.settlement_type)
        };
        assert_eq!(
            Vec::from_iter(turn.rows().into_iter().map(fill)),
            model.fills,
            "seed {seed}"
        );
        assert!(
            turn.statuses.iter().all(|status| status == "valid"),
            "seed {seed}"
        );
        assert!(model.fills.len() > 30, "seed {seed} hardly trades");
    }
}
