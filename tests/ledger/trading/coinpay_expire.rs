//! COINPAY_EXPIRE.

use super::coinpay::Sale;
use super::desk::*;

#[test]
fn the_sellers_balance_gets_the_tokens_and_neither_order_gets_them_back() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    assert_eq!(trail(&desk.at(sale.deadline)), "");
    let turn = desk.at(sale.deadline + 1);
    assert_eq!(trail(&turn), "[COINPAY_EXPIRE]");
    desk.assert_booked(&turn, "credit @alice 4 AAA, escrow @alice -4 AAA");
    assert_eq!(desk.filed(&turn, 0), "@alice AAA");
    assert_eq!(sale.history(&desk), "pending_coinpay expired");
    let histories = [sale.seller, sale.buyer, sale.obligation].map(|action| desk.history(action));
    assert_eq!(histories, ["open", "open", "expired"]);

    assert_eq!(
        trail(&desk.pay("@bob", &sale.coinpay, &[("@alice", "0.4")])),
        ""
    );
    assert_eq!(trail(&desk.order("@carol", "4 AAA", "0.4 BTC")), "ORDER");
    let turn = desk.send("@alice", &format!("ORDER|1|{}", sale.seller));
    desk.assert_booked(&turn, "credit @alice 6 AAA, escrow @alice -6 AAA");
}

#[test]
fn it_ends_a_sellers_cancel_but_not_a_buyers() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    desk.ok("@alice", &format!("ORDER|1|{}", sale.seller));
    desk.ok("@bob", &format!("ORDER|1|{}", sale.buyer));
    let turn = desk.at(sale.deadline + 1);
    desk.assert_booked(&turn, "credit @alice 10 AAA, escrow @alice -10 AAA");
    let histories = [sale.seller, sale.buyer].map(|order| desk.history(order));
    assert_eq!(histories, ["open cancelling cancelled", "open cancelling"]);
}

#[test]
fn it_ends_an_expiry_of_the_same_block() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    let turn = desk.at(desk.time + 90 * DAY);
    assert_eq!(
        trail(&turn),
        "[ORDER_EXPIRE] [ORDER_EXPIRE] [COINPAY_EXPIRE]"
    );
    desk.assert_booked(&turn, "credit @alice 10 AAA, escrow @alice -10 AAA");
    assert_eq!(desk.history(sale.seller), "open expiring expired");
}

#[test]
fn it_frees_an_ownership() {
    let mut desk = Desk::new();
    let sale = Sale::of_ownership(&mut desk);
    assert_eq!(trail(&desk.at(sale.deadline + 1)), "[COINPAY_EXPIRE]");
    assert_eq!(desk.owner("AAA"), ("@alice".into(), None));
}

#[test]
fn before_its_gate_it_refunds_the_coin_amount_in_tokens() {
    for (time, amount) in [(FLAG_DAY - 1, "0.4"), (FLAG_DAY, "4")] {
        let mut desk = Desk::mainnet(970_000);
        desk.time -= DAY;
        Sale::new(&mut desk);
        let turn = desk.at(time);
        desk.assert_booked(
            &turn,
            &format!("credit @alice {amount} AAA, escrow @alice -{amount} AAA"),
        );
    }
}
