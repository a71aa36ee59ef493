use xchaind::chain::{ChainId, Coin, Network};
use xchaind::ledger::Unapplied;
use xchaind::storage::registry::indexer::{Credit, Debit, Fee, IndexAddress};

use super::net::*;

/// A name costs 1 XCHAIN, which is then 0.01 of the coin.
fn priced(mut net: Net) -> Net {
    let coin = format!("{}/USD", net.chain.coin);
    net.publish(net.time, &[(&coin, "50"), ("XCHAIN/USD", "0.5")]);
    net
}

fn issue(net: &mut Net, paid: &str) -> String {
    net.pay(
        ALICE,
        &format!("ISSUE|0|T{}", net.height),
        &[("{fees}", paid)],
    )
}

fn stale(pair: &str) -> String {
    format!("no current oracle price for {pair} (missing or stale beyond 1800s)")
}

#[test]
fn a_fee_in_the_coin_has_a_row_but_moves_no_token() {
    for coin in Coin::ALL {
        let mut net = priced(Net::regtest(coin));
        let turn = net.block(&[(
            "{erin}",
            "ISSUE|0|NEW",
            &[(BOB, "9"), ("{fees}", "0.5"), ("{fees}", "9")],
        )]);
        let expected = Fee {
            action_index: 6,
            tick_id: Some(1),
            amount: Some("1".into()),
            method: 2,
            gas_cost: Some(100_000),
            gas_price: Some("0.00001".into()),
            xchain_amount: Some("1".into()),
            payment_mode: 1,
            native_coin_amount: Some("0.50000000".into()),
            native_coin: Some(coin.to_string()),
            oracle_round: Some(1),
            fee_preference: 2,
            fee_version: 2,
            ..Fee::default()
        };
        assert_eq!(turn.row::<Fee>(), expected);
        assert!(turn.rows::<Credit>().is_empty() && turn.rows::<Debit>().is_empty());
        assert_eq!(turn.row::<IndexAddress>().address, net.fill("{erin}"));
    }
}

#[test]
fn ninety_five_percent_is_enough() {
    let mut net = priced(Net::regtest(Coin::Ltc));
    assert_eq!(issue(&mut net, "0.00950000"), "valid");
    assert_eq!(
        issue(&mut net, "0.00949999"),
        "insufficient native coin fee (paid: 0.00949999, expected: 0.01000000, min: 0.00950000)"
    );
}

#[test]
fn a_price_lasts_1800_seconds_and_both_pairs_need_one() {
    let mut net = priced(Net::regtest(Coin::Doge));
    let published = net.time;
    for (age, verdict) in [(1_800, "valid".into()), (1_801, stale("DOGE/USD"))] {
        net.time = published + age;
        assert_eq!(issue(&mut net, "1"), verdict);
    }
    net.publish(net.time, &[("DOGE/USD", "50")]);
    assert_eq!(issue(&mut net, "1"), stale("XCHAIN/USD"));
    net.publish(net.time, &[("XCHAIN/USD", "0.0")]);
    assert_eq!(issue(&mut net, "1"), "invalid oracle price for XCHAIN/USD");
}

#[test]
fn bitcoin_takes_the_last_round_by_height_and_the_others_by_time_once_they_do() {
    let ltc_mainnet = ChainId::new(Coin::Ltc, Network::Mainnet);
    for (net, goes_by_time) in [
        (Net::btc(), false),
        (Net::regtest(Coin::Ltc), true),
        (Net::on(ltc_mainnet, 3_200_000, NOW), true),
        (Net::on(ltc_mainnet, 3_200_000, EARLY), false),
    ] {
        let mut net = priced(net);
        let coin = format!("{}/USD", net.chain.coin);
        net.publish(net.time, &[(&coin, "60")]);
        net.hub.prices[2].1 = net.height + 1;
        net.publish(net.time + 1, &[(&coin, "70")]);
        net.hub.prices[3].1 = net.height;
        let fee: Fee = net.block(&[(ALICE, "ISSUE|0|A", &[("{fees}", "1")])]).row();
        assert_eq!(fee.oracle_round, Some(if goes_by_time { 2 } else { 3 }));
    }
}

#[test]
fn the_parts_of_a_batch_use_the_output_up_at_the_full_price() {
    let mut net = priced(Net::regtest(Coin::Ltc).with_gold());
    let batch = |name: &str| {
        let parts = ["1", "2", "3", "4"].map(|part| format!("ISSUE|0|GOLD.{name}{part}"));
        format!("BATCH|0|{};MINT|0|XCHAIN|1", parts.join(";"))
    };
    let turn = net.block(&[(ALICE, &batch("A"), &[("{fees}", "0.01475")])]);
    assert_eq!(
        turn.verdicts(),
        "valid; valid; valid; valid; fee output has zero value; valid"
    );
    let used = turn
        .rows::<Fee>()
        .into_iter()
        .filter_map(|it| it.native_coin_amount);
    assert_eq!(
        Vec::from_iter(used),
        ["0.00500000", "0.00500000", "0.00475000"]
    );

    let short =
        "insufficient native coin fee (paid: 0.00474000, expected: 0.00500000, min: 0.00475000)";
    assert_eq!(
        net.pay(ALICE, &batch("B"), &[("{fees}", "0.01474")]),
        format!("valid; valid; valid; {short}; {short}; valid")
    );
}

#[test]
fn before_the_batch_limits_each_part_saw_the_whole_output() {
    let chain = ChainId::new(Coin::Ltc, Network::Mainnet);
    let mut net = priced(Net::on(chain, 3_200_000, EARLY).with_gold());
    let list = net.valid(ALICE, "LIST|0|2||{bob}");
    let drop = format!("AIRDROP|0|GOLD|1|{list}");
    let verdicts = net.pay(
        ALICE,
        &format!("BATCH|0|{drop};{drop}"),
        &[("{fees}", "0.00001")],
    );
    assert_eq!(verdicts, "valid; valid; valid");
}

#[test]
fn each_leg_of_an_airdrop_draws_on_the_output_only_in_a_batch() {
    let mut net = priced(Net::regtest(Coin::Ltc).with_gold());
    let list = net.valid(ALICE, "LIST|0|2||{bob}");
    let (drop, paid) = (
        format!("AIRDROP|1|{list}|GOLD|1|XCHAIN|1"),
        [("{fees}", "0.00001")],
    );
    assert_eq!(net.pay(ALICE, &drop, &paid), "valid; valid");
    let verdicts = net.pay(ALICE, &format!("BATCH|0|{drop}"), &paid);
    assert_eq!(verdicts, "valid; valid; fee output has zero value");
}

#[test]
fn every_action_that_costs_something_takes_the_coin() {
    let mut net = priced(Net::regtest(Coin::Doge).with_gold());
    net.valid(ALICE, "SEND|0|GOLD|10|{bob}");
    let (late, later) = (net.time + 200 * DAY, net.time + 300 * DAY);
    let offer = |kind| format!("{kind}|0|DOGE|GOLD|1||DOGE|XCHAIN|1|||{late}");
    for data in [
        offer("ORDER"),
        offer("SWAP"),
        format!("DISPENSER|0|DOGE|GOLD|1||1|DOGE||1|||||{late}"),
        format!("ORDER|2|9|{later}"),
        "DIVIDEND|0|GOLD|GOLD|0.1".into(),
        "ISSUE|0|BOND|10||0||10|||||||||XCHAIN|1".into(),
        "CALLBACK|0|BOND".into(),
        "SWEEP|0|{carol}|1|0".into(),
    ] {
        net.refuses(
            ALICE,
            &[(&data, "insufficient fee (native coin output required)")],
        );
        let turn = net.block(&[(ALICE, &data, &[("{fees}", "1")])]);
        assert_eq!(
            (&*turn.verdicts(), turn.row::<Fee>().payment_mode),
            ("valid", 1),
            "{data}"
        );
    }
    assert_eq!(net.balance(CAROL, "XCHAIN"), "200000");
}

#[test]
fn a_hub_that_cannot_answer_gives_no_verdict_and_is_asked_only_if_needed() {
    let mut net = priced(Net::regtest(Coin::Ltc));
    net.hub.is_down = true;
    assert_eq!(
        net.pay(ALICE, "MINT|0|XCHAIN|1", &[("{fees}", "1")]),
        "valid"
    );
    let stopped = net.try_block(&[(ALICE, "ISSUE|0|A", &[("{fees}", "1")])]);
    assert!(matches!(stopped, Err(Unapplied::Hub(it)) if it.0 == "the hub is down"));
}
