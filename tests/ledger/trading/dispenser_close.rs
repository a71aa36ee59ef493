//! DISPENSER_CLOSE.

use super::desk::*;
use super::dispense::buy;

#[test]
fn less_than_a_unit_left_goes_back_to_the_source_in_the_buyers_transaction() {
    let mut desk = Desk::new();
    let dispenser = desk.open(DISPENSER, "GIVE_ESCROW=25 GET_ADDRESS=@dave");
    let turn = desk.pay("@bob", "", &[("@dave", "1")]);
    assert_eq!(trail(&turn), "DISPENSE DISPENSER_CLOSE");
    desk.assert_booked(
        &turn,
        "credit @bob 20 AAA, escrow @bob -20 AAA, credit @alice 5 AAA, escrow @alice -5 AAA",
    );
    assert_eq!(desk.filed(&turn, 1), "@alice @dave AAA");
    assert_eq!(desk.history(dispenser), "open empty");
    assert_eq!(trail(&desk.pay("@bob", "", &[("@dave", "1")])), "");
}

#[test]
fn before_its_gate_it_closes_when_the_last_sale_cannot_be_repeated() {
    for (time, expected) in [(FLAG_DAY - 1, "open empty"), (FLAG_DAY, "open")] {
        let mut desk = Desk::mainnet(970_000);
        let dispenser = desk.open(DISPENSER, "");
        desk.time = time;
        buy(&mut desk, "0.06");
        assert_eq!(desk.history(dispenser), expected);
    }
}

#[test]
fn a_cancel_takes_an_hour_and_refunds_whoever_sent_it() {
    for who in ["@alice", "@dave"] {
        let mut desk = Desk::new();
        let dispenser = desk.open(
            DISPENSER,
            &format!("GET_ADDRESS=@dave EXPIRATION={}", desk.time + 60),
        );
        let due = desk.time + 3_600;
        desk.ok(who, &format!("DISPENSER|1|{dispenser}"));
        desk.time = due;
        assert_eq!(
            trail(&desk.pay("@bob", "", &[("@dave", "0.01")])),
            "DISPENSE"
        );
        let turn = desk.at(due + 1);
        assert_eq!(trail(&turn), "[DISPENSER_CLOSE]");
        desk.assert_booked(&turn, &format!("credit {who} 90 AAA, escrow {who} -90 AAA"));
        assert_eq!(desk.history(dispenser), "open cancelling cancelled");
    }
}

#[test]
fn a_cancelled_dispenser_that_sells_out_closes_once() {
    let mut desk = Desk::new();
    let dispenser = desk.open(DISPENSER, "GIVE_ESCROW=15 GET_ADDRESS=@dave");
    desk.ok("@dave", &format!("DISPENSER|1|{dispenser}"));
    desk.pay("@bob", "", &[("@dave", "0.01")]);
    assert_eq!(trail(&desk.at(desk.time + DAY)), "");
    assert_eq!(desk.history(dispenser), "open cancelling empty");
    assert_eq!(desk.balance("{dave}", "AAA"), "5");
}

#[test]
fn before_its_gate_a_hosts_cancel_writes_an_issue_that_no_transaction_backs() {
    for (time, expected) in [
        (FLAG_DAY - 1, "[DISPENSER_CLOSE] [ISSUE]"),
        (FLAG_DAY, "[DISPENSER_CLOSE]"),
    ] {
        let mut desk = Desk::mainnet(970_000);
        desk.time -= DAY;
        let dispenser = desk.open(DISPENSER, &format!("{OWNERSHIP} GET_ADDRESS=@dave"));
        desk.ok("@dave", &format!("DISPENSER|1|{dispenser}"));
        assert_eq!(trail(&desk.at(time)), expected);
        assert_eq!(desk.owner("AAA"), ("@alice".into(), None));
    }
}

#[test]
fn from_its_gate_it_closes_after_a_thousand_sales_since_the_last_refill() {
    let mut desk = Desk::mainnet(970_000);
    let dispenser = desk.open(DISPENSER, "GIVE_AMOUNT=0.01");
    let sell = |desk: &mut Desk, count| desk.pay("@bob", "", &vec![("@alice", "0.01"); count]);
    sell(&mut desk, 1_001);
    desk.time = FLAG_DAY;
    desk.ok("@alice", &format!("DISPENSER|2|{dispenser}|1"));
    sell(&mut desk, 999);
    desk.pay("@alice", "", &[("@alice", "0.01")]);
    assert_eq!(desk.history(dispenser), "open");
    let turn = sell(&mut desk, 2);
    assert_eq!(trail(&turn), "DISPENSE DISPENSER_CLOSE");
    assert_eq!(desk.history(dispenser), "open max_dispenses_reached");
    assert_eq!(desk.balance("{alice}", "AAA"), "979.99");
}
