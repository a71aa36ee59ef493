use xchaind::chain::Coin;
use xchaind::ledger::Unapplied;
use xchaind::storage::registry::indexer::staking::{Reward, RewardClaim};
use xchaind::storage::registry::indexer::{Action, IndexAddress, Link};

use super::net::*;
use super::prices::round;

pub const POOL: &str = "mrewardshQqD1ptkEBZGjPDF77L5uKJQmk";

/// The source's id, the amount and the height of each reward.
pub fn rewards(net: &Net) -> Vec<String> {
    let rows = net.tables.rows::<Reward>().into_iter();
    Vec::from_iter(rows.map(|it| format!("{} {} {}", it.source_id, it.amount, it.block_index)))
}

pub fn claim(net: &mut Net, source: &str, data: &str) -> String {
    let turn = net.act(source, data);
    format!("{} {}", turn.row::<RewardClaim>().amount, turn.verdicts())
}

#[test]
fn the_signers_of_a_round_share_ten_rounded_down() {
    let mut net = Net::btc().with_stakes(&[1_000; 4]);
    net.valid("{erin}", &round(0, &[3, 1, 1, 5, 2]));
    assert_eq!(
        rewards(&net),
        ["4 3.33333333 107", "2 3.33333333 107", "3 3.33333333 107"]
    );
    let row = net.tables.rows::<Reward>().remove(0);
    assert_eq!(
        (
            row.signing_pubkey_id,
            &*row.reward_type,
            row.round_reference,
            row.derive_block_index
        ),
        (key(3), "oracle_round", 0, None)
    );
}

#[test]
fn a_round_that_is_published_again_replaces_each_signers_reward() {
    let mut net = Net::btc().with_stakes(&[1_000; 4]);
    net.valid(ALICE, &round(1, &[1, 2, 3]));
    net.valid(ALICE, &round(1, &[1, 2, 3]));
    assert_eq!(
        claim(&mut net, ALICE, "COLLECT|0"),
        "3.33333333 insufficient reward pool"
    );
    net.valid(DAVE, &format!("SEND|0|XCHAIN|100|{POOL}"));
    net.valid(BOB, "COLLECT|0");
    net.valid(ALICE, &round(1, &[1, 2, 3, 4]));
    net.valid(ALICE, &round(1, &[1, 3, 4]));
    assert_eq!(
        rewards(&net),
        [
            "2 3.33333333 113",
            "3 2.5 112",
            "4 3.33333333 113",
            "5 3.33333333 113"
        ]
    );
    assert_eq!(
        claim(&mut net, BOB, "COLLECT|0"),
        "-0.83333333 no unclaimed rewards"
    );
}

#[test]
fn a_source_earns_once_for_each_of_its_keys_that_signs() {
    let mut net = Net::btc().with_stakes(&[1_000]);
    net.valid(ALICE, "DELEGATE|0|{k2}");
    net.skip(4);
    net.valid(BOB, &round(1, &[1, 2]));
    net.valid(BOB, &round(2, &[1, 2]));
    assert_eq!(rewards(&net), ["2 10 112", "2 5 113", "2 5 113"]);
}

#[test]
fn rewards_are_collected_from_the_pool_in_whole_or_in_part() {
    let mut net = Net::btc().with_stakes(&[1_000]);
    assert_eq!(claim(&mut net, ALICE, "COLLECT"), "0 no unclaimed rewards");
    net.valid(ALICE, &round(1, &[1]));
    net.valid(DAVE, &format!("SEND|0|XCHAIN|9|{POOL}"));
    for (source, data, outcome) in [
        (ALICE, "COLLECT|1", "0 VERSION (unknown)"),
        (BOB, "COLLECT|0", "0 no active stake"),
        (ALICE, "COLLECT|0|", "10 AMOUNT (format)"),
        (ALICE, "COLLECT|0|0", "10 AMOUNT (must be greater than 0)"),
        (
            ALICE,
            "COLLECT|0|10.00000001",
            "10 AMOUNT (exceeds unclaimed rewards)",
        ),
        (ALICE, "COLLECT|0|10.0", "10 insufficient reward pool"),
        (ALICE, "COLLECT|0|9", "9.00000000 valid"),
        (ALICE, "COLLECT|0", "1 insufficient reward pool"),
    ] {
        assert_eq!(claim(&mut net, source, data), outcome, "{data}");
    }
    net.valid(DAVE, &format!("SEND|0|XCHAIN|5|{POOL}"));
    assert_eq!(claim(&mut net, ALICE, "COLLECT|0"), "1 valid");
    assert_eq!(
        claim(&mut net, ALICE, "COLLECT|0"),
        "0 no unclaimed rewards"
    );
    assert_eq!(
        [
            net.balance(ALICE, "XCHAIN"),
            net.balance(POOL, "XCHAIN"),
            net.supply("XCHAIN")
        ],
        ["99010", "4", "399000"]
    );
}

#[test]
fn even_a_refused_claim_gives_the_pool_an_id() {
    for (coin, pool) in [(Coin::Btc, POOL), (Coin::Ltc, &"X".repeat(34))] {
        let turn = Net::regtest(coin).act(ALICE, "COLLECT|0");
        assert_eq!(turn.row::<IndexAddress>().address, pool);
    }
}

#[test]
fn mainnet_halts_on_a_claim_that_may_count_pushed_rewards() {
    let mut net = Net::btc_mainnet(962_993, NOW).with_stakes(&[1_000]);
    net.refuses(ALICE, &[("COLLECT|0", "no unclaimed rewards")]);
    let mut net = Net::btc_mainnet(962_992, NOW).with_stakes(&[1_000]);
    let stopped = net.try_block(&[(ALICE, "COLLECT|0", &[])]);
    assert!(matches!(stopped, Err(Unapplied::Halt(it)) if it.reason.contains("early a staker")));
}

#[test]
fn a_link_needs_a_row_that_is_still_valid_in_a_table_named_after_its_action() {
    let mut net = Net::btc().with_stakes(&[1_000]);
    net.valid(DAVE, &format!("SEND|0|XCHAIN|10|{POOL}"));
    let link = |action: u64| format!("LINK|0|BTC|{action}|LTC|1");
    let refuses = |net: &mut Net, action| {
        net.refuses(BOB, &[(&link(action), "COIN1_ACTION_INDEX (status)")]);
    };
    for data in [&round(1, &[1]), "STAKE|2|1|{k1}"] {
        let action = net.valid(ALICE, data);
        net.valid(BOB, &link(action));
    }
    for data in ["COLLECT|0", "DELEGATE|0|{k2}"] {
        let action = net.valid(ALICE, data);
        refuses(&mut net, action);
    }
    let unstake = net.valid(ALICE, "UNSTAKE|0|{k1}");
    net.skip(999);
    // The stake returns at the end of this block.
    let linked = net.act(BOB, &link(unstake));
    assert_eq!(linked.row::<Link>().status_id, "valid");
    refuses(&mut net, unstake);
    refuses(&mut net, linked.rows::<Action>()[1].action_index);
}
