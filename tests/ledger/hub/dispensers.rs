use xchaind::chain::Coin;
use xchaind::ledger::hub::{Feed, OraclePrice, Question};
use xchaind::storage::registry::indexer::Dispense;

use super::net::*;

/// Units of 5 GOLD at 10 dollars, from Alice's address.
fn fiat(coin: Coin) -> String {
    format!("DISPENSER|0|{coin}|GOLD|5||100|{coin}||0||USD|10.00")
}

/// Units of 5 GOLD at Carol's price in yen.
fn oracle(coin: Coin, stock: &str) -> String {
    format!("DISPENSER|0|{coin}|gold|5||{stock}|{coin}||0||JPY||{{carol}}")
}

/// Carol's price for GOLD, which the hub locks for a day.
fn post(net: &mut Net, time: u64, value: &str, fee: Option<&str>) {
    let feed = Feed {
        source_address: net.fill(CAROL),
        coin: net.chain.coin.to_string(),
        tick: "GOLD".into(),
        fiat: "JPY".into(),
    };
    let (value, fee) = (value.into(), fee.map(Into::into));
    let price = OraclePrice {
        value,
        fee,
        effective_at: time + DAY,
    };
    net.hub.oracle_prices.push((feed, price));
}

/// What Bob gets and is charged by each dispenser, or why he gets nothing.
fn buy(net: &mut Net, paid: &str) -> String {
    let sales = net.block(&[(BOB, "", &[(ALICE, paid)])]).rows::<Dispense>();
    let describe = |it: Dispense| match it.status_id.strip_prefix("invalid: ") {
        Some(reason) => reason.into(),
        None => format!("{} for {}", it.give_amount.unwrap(), it.get_amount.unwrap()),
    };
    Vec::from_iter(sales.into_iter().map(describe)).join("; ")
}

#[test]
fn a_fiat_price_is_turned_into_the_coin_at_the_newest_round() {
    let mut net = Net::regtest(Coin::Ltc).with_gold();
    net.valid(ALICE, &fiat(Coin::Ltc));
    net.publish(net.time - 100, &[("LTC/USD", "200")]);
    net.publish(net.time, &[("LTC/USD", "80"), ("LTC/EUR", "1")]);
    net.publish(net.time + 100, &[("LTC/USD", "1000")]);
    assert_eq!(buy(&mut net, "0.37499999"), "10 for 0.25000000");
    let questions = &net.history.last().unwrap().1.0;
    assert!(
        matches!(&questions[..], [(Question::Prices { window, .. }, _), _] if window.newest_only)
    );
    assert_eq!(buy(&mut net, "0.375"), "15 for 0.37500000");
    assert_eq!(buy(&mut net, "99"), "75 for 1.87500000");
    assert_eq!(net.balance(BOB, "GOLD"), "100");
}

#[test]
fn a_payment_that_falls_short_is_tried_at_each_earlier_price_of_the_day() {
    let mut net = Net::btc().with_gold();
    net.valid(ALICE, &fiat(Coin::Btc));
    let now = net.time + 100;
    for (age, price) in [
        (DAY, "1000"),
        (500, "400"),
        (400, "200"),
        (300, "0"),
        (0, "100"),
    ] {
        net.publish(now - age, &[("BTC/USD", price)]);
    }
    for (time, paid, outcome) in [
        (now, "0.05", "5 for 0.05000000"),
        (now, "0.02", "10 for 0.02000000"),
        (now + 1, "0.02", "no matching price snapshot"),
    ] {
        net.time = time;
        assert_eq!(buy(&mut net, paid), outcome);
    }
}

#[test]
fn dispensers_at_one_address_share_the_payment() {
    let mut net = Net::btc().with_gold();
    net.valid(ALICE, &fiat(Coin::Btc).replace("|100|", "|5|"));
    net.valid(ALICE, &fiat(Coin::Btc));
    net.valid(ALICE, &fiat(Coin::Btc));
    net.publish(net.time, &[("BTC/USD", "100")]);
    assert_eq!(
        buy(&mut net, "0.35"),
        "5 for 0.10000000; 10 for 0.20000000; no matching price snapshot"
    );
}

#[test]
fn an_oracle_price_is_unusable_one_second_before_its_day_ends_and_usable_at_the_end() {
    let mut net = Net::btc().with_gold();
    let (posted, stocked) = (net.time, oracle(Coin::Btc, "100"));
    post(&mut net, posted, "7.5", None);
    net.publish(posted + DAY - 50, &[("BTC/JPY", "15000")]);
    net.time = posted + DAY - 1;
    net.refuses(
        ALICE,
        &[(&stocked, "ORACLE_ADDRESS (no effective oracle price)")],
    );
    net.time = posted + DAY;
    net.valid(ALICE, &stocked);
    for (time, outcome) in [
        (posted + DAY - 1, "no matching oracle price"),
        (posted + DAY, "20 for 0.01000000"),
        (posted + 2 * DAY, "20 for 0.01000000"),
        (posted + 2 * DAY + 1, "no matching oracle price"),
    ] {
        net.time = time;
        assert_eq!(buy(&mut net, "0.011"), outcome);
    }
}

#[test]
fn each_oracle_price_goes_with_the_coins_price_of_its_own_time() {
    let mut net = Net::btc().with_gold();
    let now = net.time;
    for (age, value) in [(3_000, "1"), (2_000, "2"), (1_000, "400")] {
        post(&mut net, now - DAY - age, value, None);
    }
    net.valid(ALICE, &oracle(Coin::Btc, "1000"));
    // The second is a second too old for the oracle's middle price.
    for (age, price) in [
        (DAY + 3_000, "1"),
        (DAY + 2_001, "100"),
        (1_000, "200"),
        (999, "9999"),
    ] {
        net.publish(now - age, &[("BTC/JPY", price)]);
    }
    assert_eq!(buy(&mut net, "10"), "5 for 10.00000000");
    assert_eq!(buy(&mut net, "1"), "100 for 1.00000000");
    // It buys a token at the newest price, though not a whole unit.
    assert_eq!(buy(&mut net, "2"), "insufficient funds ");
}

#[test]
fn on_mainnet_an_oracle_first_priced_a_whole_unit() {
    for (time, outcome) in [
        (1_789_430_399, "35 for 0.70000000"),
        (1_789_430_400, "5 for 0.50000000"),
    ] {
        let mut net = Net::btc_mainnet(970_000, time - 1_000).with_gold();
        post(&mut net, time - DAY - 2_000, "10", None);
        net.publish(time - 2_000, &[("BTC/JPY", "100")]);
        net.valid(ALICE, &oracle(Coin::Btc, "100"));
        net.time = time;
        assert_eq!(buy(&mut net, "0.75"), outcome);
    }
}

/// 100 GOLD sell for 1 coin, of which Carol wants `share`.
fn with_oracle_fee(coin: Coin, share: &str) -> Net {
    let mut net = Net::regtest(coin).with_gold();
    let now = net.time;
    post(&mut net, now - 9 * DAY, "10", Some(share));
    net.publish(now, &[(&format!("{coin}/JPY"), "1000")]);
    net
}

#[test]
fn an_oracle_is_paid_for_the_stock_that_is_added() {
    let (mut net, open) = (with_oracle_fee(Coin::Btc, "0.01"), oracle(Coin::Btc, "100"));
    let refusal = |problem: &str| format!("ORACLE_ADDRESS ({problem})");
    assert_eq!(
        net.pay(ALICE, &open, &[(BOB, "1")]),
        refusal("missing oracle fee output")
    );
    assert_eq!(
        net.pay(ALICE, &open, &[(CAROL, "0.00949999"), (CAROL, "1")]),
        refusal("insufficient oracle fee, paid 0.00949999, expected 0.01000000")
    );
    assert_eq!(net.pay(ALICE, &open, &[(CAROL, "0.0095")]), "valid");
    assert_eq!(
        net.pay(ALICE, "DISPENSER|2|9|200", &[(CAROL, "0.01")]),
        refusal("insufficient oracle fee, paid 0.01000000, expected 0.02000000")
    );
    assert_eq!(
        net.pay(ALICE, "DISPENSER|2|9|200", &[(CAROL, "0.02")]),
        "valid"
    );
    let by_id = open.replace("gold", "^2");
    assert_eq!(
        net.pay(ALICE, &by_id, &[(CAROL, "1")]),
        refusal("no effective oracle price")
    );
    net.time += DAY;
    assert_eq!(
        net.pay(ALICE, &open, &[(CAROL, "1")]),
        refusal("no validator price to value the oracle fee")
    );
}

#[test]
fn a_fee_below_the_coins_dust_needs_no_output() {
    for (coin, below, dust) in [
        (Coin::Btc, "0.00000545", "0.00000546"),
        (Coin::Ltc, "0.00005459", "0.0000546"),
        (Coin::Doge, "0.00099999", "0.001"),
    ] {
        with_oracle_fee(coin, below).valid(ALICE, &oracle(coin, "100"));
        let missing = "ORACLE_ADDRESS (missing oracle fee output)";
        with_oracle_fee(coin, dust).refuses(ALICE, &[(&oracle(coin, "100"), missing)]);
    }
}

#[test]
fn in_a_batch_even_a_part_that_fails_later_uses_up_its_oracle_fee() {
    let (mut net, open) = (with_oracle_fee(Coin::Btc, "0.01"), oracle(Coin::Btc, "100"));
    assert_eq!(
        net.pay(
            ALICE,
            &format!("BATCH|0|{open};{open}|1;{open}"),
            &[(CAROL, "0.025")]
        ),
        "valid; valid; EXPIRATION (past); \
         ORACLE_ADDRESS (insufficient oracle fee, paid 0.00500000, expected 0.01000000)"
    );
}
