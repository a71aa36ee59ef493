//! The result depends on the legs that stand, never on how they came or what was undone.

use alloy_primitives::{Address, U256};
use xchaind::bridge::Catalog;
use xchaind::bridge::engines::declared::{Declared, Transfer};
use xchaind::bridge::transaction::{Evm, hex};
use xchaind::cli::bridge_traffic::{emitting, ether_price};

use crate::desk::{ALICE, Desk, NOW, brief, catalog, transaction};
use crate::engines::RELAY;
use crate::on_each_engine;
use crate::support::site::Backend;

const TOKEN: Address = Address::repeat_byte(0x70);
const BRIDGE: Address = Address::repeat_byte(0xbb);
const DELAY: u64 = 50;
const CHAINS: [&str; 2] = ["ethereum", "base"];

on_each_engine!(keyless_legs_pair_as_a_plain_model_says);

pub fn bridge_file() -> String {
    format!(
        r#"{{"protocol": "ferry", "bridge_address": "{BRIDGE}", "source_chain": "ethereum", "destination_chain": "base",
            "recipient": "sender", "tokens": [{{"source": "{TOKEN}", "destination": "{TOKEN}", "fixed_fee": 2}}],
            "max_delay_seconds": {DELAY}}}"#
    )
}

fn with_ferry() -> Catalog {
    let mut catalog = catalog();
    catalog
        .declare(Declared::parse(&bridge_file()).unwrap())
        .unwrap();
    catalog
}

pub fn ferried(side: usize, user: Address, amount: u64) -> Evm {
    let (from, to) = if side == 0 {
        (user, BRIDGE)
    } else {
        (BRIDGE, user)
    };
    emitting(
        from,
        TOKEN,
        &Transfer {
            from,
            to,
            amount: U256::from(amount),
        },
    )
}

#[derive(Clone, Copy)]
struct Made {
    serial: u64,
    side: usize,
    user: u8,
    time: u64,
    amount: u64,
}

fn model(legs: &[Made]) -> Vec<String> {
    let fits = |source: &Made, payout: &Made| {
        (source.side, payout.side, source.user) == (0, 1, payout.user)
            && (source.time..=source.time + DELAY).contains(&payout.time)
            && (source.amount - source.amount / 10 - 2..=source.amount).contains(&payout.amount)
    };
    let candidates =
        |leg: &Made| Vec::from_iter(legs.iter().filter(|it| fits(leg, it) || fits(it, leg)));
    let line = |leg: &Made| match (&candidates(leg)[..], leg.side) {
        ([other], 0) if candidates(other).len() == 1 => {
            Some(format!("{} {}", leg.serial, other.serial))
        }
        ([other], _) if candidates(other).len() == 1 => None,
        (_, 0) => Some(format!("{} null", leg.serial)),
        _ => Some(format!("null {}", leg.serial)),
    };
    let mut lines = Vec::from_iter(legs.iter().filter_map(line));
    lines.sort();
    lines
}

async fn keyless_legs_pair_as_a_plain_model_says(backend: Backend) {
    let mut paired = 0;
    for seed in 0..3 {
        let (mut random, mut legs) = (fastrand::Rng::with_seed(seed), Vec::<Made>::new());
        let mut desk = Desk::new(backend, with_ferry()).await;
        for serial in 0..120 {
            let (side, time) = (random.usize(..2), NOW + random.u64(..12 * DELAY));
            if random.u8(..25) == 0 {
                desk.unwind(CHAINS[side], time).await;
                legs.retain(|leg| leg.side != side || leg.time <= time);
            } else {
                let leg = Made {
                    serial,
                    side,
                    user: random.u8(1..3),
                    time,
                    amount: random.u64(80..115),
                };
                let evm = ferried(side, Address::repeat_byte(leg.user), leg.amount);
                desk.add(transaction(CHAINS[side], time, serial, evm)).await;
                legs.push(leg);
            }
            if random.bool() {
                let found = brief(&desk.transfers().await, "source_tx destination_tx");
                assert_eq!(found, model(&legs), "seed {seed}, step {serial}");
                paired += found.iter().filter(|it| !it.contains("null")).count();
            }
        }
    }
    assert!(paired > 200, "only {paired} pairs were checked");
}

#[tokio::test]
async fn a_rival_that_comes_later_withdraws_the_match_and_its_reorg_restores_it() {
    let mut desk = Desk::new(Backend::Sqlite, with_ferry()).await;
    desk.add(transaction("base", NOW + 5, 1, ferried(1, ALICE, 99)))
        .await;
    assert_eq!(desk.settle().await, ["detected"]);
    desk.add(transaction("ethereum", NOW, 0, ferried(0, ALICE, 100)))
        .await;
    assert_eq!(desk.settle().await, ["merged", "completed"]);
    let matched = desk.transfers().await;
    assert_eq!(
        brief(&matched, "match sender key"),
        [format!("heuristic {} null", hex(ALICE))]
    );
    desk.add(transaction("ethereum", NOW + 1, 2, ferried(0, ALICE, 101)))
        .await;
    assert!(desk.settle().await.contains(&"reopened".into()));
    assert_eq!(brief(&desk.transfers().await, "status"), ["pending"; 3]);
    desk.unwind("ethereum", NOW).await;
    assert_eq!(desk.transfers().await, matched);
}

#[tokio::test]
async fn the_value_is_that_of_the_price_in_force_whenever_the_price_comes() {
    let mut desk = Desk::new(Backend::Sqlite, catalog()).await;
    let relay = xchaind::cli::bridge_traffic::Relay {
        route: ["base", "ethereum"],
        ..RELAY
    };
    desk.add(transaction("base", NOW, 0, relay.deposit())).await;
    let answers = [
        // The feed answers hourly, so this one is stale.
        (NOW - 7_200, 100_000, "null null"),
        (NOW - 3_000, 300_050, "6001 3000.5"),
        (NOW + 1, 900_000, "6001 3000.5"),
        (NOW - 20, -5, "6001 3000.5"),
        (NOW - 10, 310_000, "6200 3100"),
    ];
    for (time, cents, expected) in answers {
        desk.add(transaction(
            "ethereum",
            time,
            time,
            ether_price(cents, time),
        ))
        .await;
        assert_eq!(
            brief(&desk.transfers().await, "usd_value usd_price"),
            [expected]
        );
    }
    desk.unwind("ethereum", NOW - 100).await;
    let found = brief(&desk.transfers().await, "usd_value usd_origin");
    assert_eq!(
        found,
        ["6001 chainlink:0x5f4ec3df9cbd43714fe2740f5e3616155c5b8419"]
    );
}
