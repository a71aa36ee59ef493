//! DISPENSE, by a payment in the coin or by a SEND.

use xchaind::storage::registry::indexer::{Action, Dispense};

use super::desk::*;
use crate::story::Turn;

/// Bob pays Alice in the coin.
#[track_caller]
pub fn buy(desk: &mut Desk, amount: &str) -> Turn {
    desk.pay("@bob", "", &[("@alice", amount)])
}

/// What each row says was given, and charged.
fn sales(turn: &Turn) -> Vec<String> {
    let sale = |row: Dispense| {
        format!(
            "{} for {}",
            row.give_amount.unwrap(),
            row.get_amount.unwrap()
        )
    };
    turn.rows().into_iter().map(sale).collect()
}

#[test]
fn a_payment_buys_whole_units_and_the_release_is_booked_on_the_buyer() {
    let mut desk = Desk::new();
    desk.open(DISPENSER, "");
    let turn = buy(&mut desk, "0.03999999");
    assert_eq!(trail(&turn), "DISPENSE");
    desk.assert_booked(&turn, "credit @bob 30 AAA, escrow @bob -30 AAA");
    assert_eq!(sales(&turn), ["30 for 0.03000000"]);
    assert_eq!(desk.filed(&turn, 0), "@alice @bob AAA");
}

#[test]
fn a_payment_that_meets_no_dispenser_leaves_no_action() {
    let mut desk = Desk::new();
    let dispenser = desk.open(DISPENSER, "");
    assert_eq!(trail(&buy(&mut desk, "0.00999999")), "");
    assert_eq!(trail(&desk.send("@bob", "DISPENSE|0")), "");
    let turn = desk.pay("@erin", "", &[("@dave", "1")]);
    assert_eq!([trail(&turn), desk.new_names(&turn)], ["", "@erin @dave"]);
    assert_eq!(desk.list("@bob"), dispenser + 1);
}

#[test]
fn a_dispenser_without_a_source_never_closes_and_leaves_a_bare_action() {
    let mut desk = Desk::new();
    desk.ok("@alice", "ADDRESS|0|||2");
    let dispenser = desk.open(DISPENSER, "SOURCE= GIVE_ESCROW= GET_ADDRESS=@alice");
    let cancel = desk.send("@alice", &format!("DISPENSER|1|{dispenser}"));
    assert_eq!(
        cancel.statuses,
        ["invalid: DISPENSER_ACTION_INDEX (unknown)"]
    );
    assert_eq!(trail(&desk.at(desk.time + 91 * DAY)), "");
    let turn = buy(&mut desk, "0.01");
    assert_eq!((trail(&turn), sales(&turn)), ("DISPENSE".into(), vec![]));
    desk.open(DISPENSER, "");
    assert_eq!(trail(&buy(&mut desk, "0.01")), "DISPENSE");
}

#[test]
fn each_output_is_a_payment_of_its_own() {
    let mut desk = Desk::new();
    desk.open(DISPENSER, "");
    let turn = desk.pay(
        "@bob",
        "",
        &[("@alice", "0.01"), ("@dave", "1"), ("@alice", "0.02")],
    );
    let vouts = turn
        .rows::<Action>()
        .into_iter()
        .map(|action| action.tx_vout);
    assert_eq!(Vec::from_iter(vouts), [Some(0), Some(2)]);
    assert_eq!(desk.balance("{bob}", "AAA"), "1030");
}

#[test]
fn dispensers_at_one_address_share_a_payment_from_its_gate() {
    let short = "invalid: GET_AMOUNT (insufficient funds)";
    let cases = [
        (
            TALLY_DAY - 1,
            ["10 for 0.035", "30 for 0.035", "30 for 0.035"],
            "valid",
        ),
        (
            TALLY_DAY,
            ["10 for 0.01000000", "20 for 0.02000000", "0 for 0.035"],
            short,
        ),
    ];
    for (time, expected, last_status) in cases {
        let mut desk = Desk::mainnet(970_000);
        for stock in ["GIVE_ESCROW=10", "", ""] {
            desk.open(DISPENSER, stock);
        }
        desk.time = time;
        let turn = buy(&mut desk, "0.035");
        assert_eq!(trail(&turn), "DISPENSE DISPENSER_CLOSE DISPENSE DISPENSE");
        assert_eq!(sales(&turn), expected);
        assert_eq!(turn.statuses, ["valid", "valid", last_status]);
    }
}

#[test]
fn the_parts_of_a_batch_share_a_payment_with_coinpay() {
    let mut desk = Desk::new();
    let sale = super::coinpay::Sale::new(&mut desk);
    desk.open(DISPENSER, "GET_AMOUNT=0.25");
    let batch = format!("BATCH|0|{};DISPENSE|0;DISPENSE|0", sale.coinpay);
    let turn = desk.pay("@bob", &batch, &[("@alice", "1")]);
    assert_eq!(trail(&turn), "BATCH COINPAY DISPENSE DISPENSE");
    assert_eq!(sales(&turn), ["20 for 0.50000000", "0 for 1"]);
}

#[test]
fn statuses_that_need_no_list() {
    let cases = [
        (
            "FIAT_CODE=USD FIAT_AMOUNT=1 GET_AMOUNT=5",
            "@alice",
            "no matching price snapshot",
        ),
        (
            "FIAT_CODE=USD ORACLE_ADDRESS=@carol GIVE_ESCROW=",
            "@alice",
            "no matching oracle price",
        ),
        (
            "GIVE_ESCROW=9",
            "@alice",
            "SOURCE and GET_ADDRESS can not be same",
        ),
        ("GIVE_ESCROW=9", "@bob", "insufficient funds "),
        ("GET_AMOUNT=0.0", "@bob", "insufficient funds "),
        ("GET_AMOUNT=free", "@bob", "insufficient funds "),
        ("", "", "SOURCE (null)"),
    ];
    for (changes, buyer, reason) in cases {
        let mut desk = Desk::new();
        desk.open(DISPENSER, changes);
        let turn = desk.pay(buyer, "", &[("@alice", "0.01")]);
        assert_eq!(turn.statuses, [format!("invalid: {reason}")]);
        assert_eq!(trail(&turn), "DISPENSE");
        desk.assert_booked(&turn, "");
    }
}

#[test]
fn lists_are_checked_in_order_for_the_buyer_and_then_the_host() {
    let names = [
        "GET_TOKEN allow list",
        "GET_TOKEN block list",
        "GIVE_TOKEN allow list",
        "GIVE_TOKEN block list",
        "dispenser allow list",
        "DISPENSER block list",
    ];
    for (first_bad, name) in names.into_iter().enumerate() {
        for (party, shut_out) in [("DESTINATION", "@alice|@bob"), ("GET_ADDRESS", "@alice")] {
            // A SEND ignores edits of a list, so it gets past these and the DISPENSE does not.
            let mut desk = Desk::new();
            let lists = ["@alice|@bob|@carol", "@carol"].repeat(3);
            let lists = Vec::from_iter(lists.into_iter().map(|members| desk.list(members)));
            desk.ok("@bob", &format!("ISSUE|5|BBB|{}|{}", lists[0], lists[1]));
            desk.ok("@alice", &format!("ISSUE|5|AAA|{}|{}", lists[2], lists[3]));
            desk.open(
                DISPENSER,
                &format!(
                    "GET_TICK=BBB GET_AMOUNT=1 ALLOW_LIST={} BLOCK_LIST={}",
                    lists[4], lists[5]
                ),
            );
            for (position, list) in lists.iter().enumerate().skip(first_bad) {
                let edit = 2 - position % 2;
                desk.ok("@gas", &format!("LIST|1|{edit}|{list}||{shut_out}"));
            }
            let turn = desk.send("@bob", "SEND|0|BBB|1|@alice");
            assert_eq!(
                turn.statuses,
                ["valid".into(), format!("invalid: {party} ({name})")]
            );
        }
    }
}

#[test]
fn a_new_list_waits_an_hour() {
    let mut desk = Desk::new();
    let (list, dispenser) = (desk.list("@bob"), desk.open(DISPENSER, ""));
    let edited = desk.time;
    desk.ok("@alice", &format!("DISPENSER|2|{dispenser}||||{list}"));
    for (wait, status) in [
        (3_600, "valid"),
        (3_601, "invalid: DESTINATION (DISPENSER block list)"),
        (5, "valid"),
    ] {
        desk.time = edited + wait;
        assert_eq!(buy(&mut desk, "0.01").statuses, [status]);
    }
}

#[test]
fn a_send_buys_in_its_own_transaction() {
    let mut desk = Desk::new();
    desk.open(DISPENSER, "GET_TICK=BBB GET_AMOUNT=2");
    let turn = desk.send("@bob", "SEND|0|BBB|5|@alice");
    assert_eq!(trail(&turn), "SEND DISPENSE");
    desk.assert_booked(
        &turn,
        "debit @bob 5 BBB, credit @alice 5 BBB, credit @bob 20 AAA, escrow @bob -20 AAA",
    );
    assert_eq!(desk.filed(&turn, 1), "@alice @bob AAA BBB");
    for other in ["SEND|0|NFT|5|@alice", "SEND|0|BBB|5000|@alice"] {
        assert_eq!(trail(&desk.send("@bob", other)), "SEND");
    }
}

#[test]
fn a_send_must_reach_the_price_as_text_and_as_a_number() {
    for (price, paid, expected) in [
        ("9", "10", "SEND"),
        ("10", "9", "SEND"),
        ("9", "90", "SEND DISPENSE"),
    ] {
        let mut desk = Desk::new();
        desk.open(
            DISPENSER,
            &format!("GET_TICK=NFT GET_AMOUNT={price} GIVE_AMOUNT=1"),
        );
        assert_eq!(
            trail(&desk.send("@bob", &format!("SEND|0|NFT|{paid}|@alice"))),
            expected
        );
    }
}

#[test]
fn only_one_leg_of_a_send_buys() {
    let mut desk = Desk::new();
    for host in ["@dave", "@erin"] {
        desk.open(
            DISPENSER,
            &format!("GET_TICK=NFT GET_AMOUNT=1 GET_ADDRESS={host}"),
        );
    }
    assert_eq!(
        trail(&desk.send("@bob", "SEND|1|NFT|1|@dave|1|@erin")),
        "SEND DISPENSE"
    );
}

#[test]
fn the_gate_lets_a_cancelled_dispenser_sell_and_keeps_the_coin_from_a_token_price() {
    for (time, expected) in [
        (FLAG_DAY - 1, ["1000", "1010"]),
        (FLAG_DAY, ["1010", "1000"]),
    ] {
        let mut desk = Desk::mainnet(970_000);
        let cancelled = desk.open(DISPENSER, "");
        desk.ok("@alice", &format!("DISPENSER|1|{cancelled}"));
        desk.open(DISPENSER, "GIVE_TICK=NFT GET_TICK=BBB");
        desk.time = time;
        buy(&mut desk, "0.01");
        assert_eq!(
            ["AAA", "NFT"].map(|tick| desk.balance("{bob}", tick)),
            expected
        );
    }
}

#[test]
fn an_ownership_sells_once_in_the_paying_transaction() {
    let mut desk = Desk::new();
    let dispenser = desk.open(DISPENSER, OWNERSHIP);
    let turn = buy(&mut desk, "0.05");
    assert_eq!(trail(&turn), "DISPENSE ISSUE DISPENSER_CLOSE");
    assert_eq!(sales(&turn), ["1 for 0.01000000"]);
    desk.assert_booked(&turn, "");
    assert_eq!(desk.owner("AAA"), ("@bob".into(), None));
    assert_eq!(desk.history(dispenser), "open empty");
}

#[test]
fn on_mainnet_a_dispenser_may_give_nothing() {
    let mut desk = Desk::mainnet(970_000);
    desk.time = TALLY_DAY;
    desk.open(DISPENSER, "GIVE_AMOUNT=");
    let turn = buy(&mut desk, "0.01");
    assert_eq!(
        (trail(&turn), &turn.statuses[0][..]),
        ("DISPENSE".into(), "valid")
    );
    desk.assert_booked(&turn, "");
}

#[test]
fn a_negative_price_adds_to_the_stock() {
    let mut desk = Desk::new();
    desk.open(DISPENSER, "GET_AMOUNT=-1");
    let turn = buy(&mut desk, "1.5");
    assert_eq!(turn.statuses, ["valid"]);
    desk.assert_booked(&turn, "");
    let turn = desk.at(desk.time + 90 * DAY);
    desk.assert_booked(&turn, "credit @alice 120 AAA, escrow @alice -120 AAA");
}

#[test]
fn a_tiny_price_buys_the_whole_stock() {
    for price in ["1e-30", "1e-999999999"] {
        let mut desk = Desk::new();
        desk.open(DISPENSER, &format!("GET_AMOUNT={price}"));
        assert_eq!(sales(&buy(&mut desk, "1")), ["100 for 0.00000000"]);
    }
}
