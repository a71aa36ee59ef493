//! ORDER_EXPIRE, SWAP_EXPIRE and DISPENSER_EXPIRE, and the order of work at the end of a block.

use super::desk::*;

#[test]
fn an_expired_offer_refunds_its_source() {
    for (form, filed) in [
        (ORDER, "@alice AAA"),
        (SWAP, "@alice AAA"),
        (DISPENSER, "@alice @dave AAA"),
    ] {
        let mut desk = Desk::new();
        let (end, offer) = (
            desk.time + 90 * DAY,
            desk.open(form, "GIVE_ESCROW=10 GET_ADDRESS=@dave"),
        );
        assert_eq!(trail(&desk.at(end)), "");
        let turn = desk.at(end + 1);
        desk.assert_booked(&turn, "credit @alice 10 AAA, escrow @alice -10 AAA");
        assert_eq!(desk.filed(&turn, 0), filed);
        assert_eq!(trail(&desk.at(end + 2)), "");
        assert_eq!(desk.history(offer), "open expired");
    }
}

#[test]
fn only_a_dispenser_books_no_refund_of_zero() {
    let zero = "credit @alice 0 AAA, escrow @alice 0 AAA";
    for (form, expected) in [(ORDER, zero), (SWAP, zero), (DISPENSER, "")] {
        let mut desk = Desk::new();
        desk.open(
            form,
            if form == DISPENSER {
                "GIVE_ESCROW=0"
            } else {
                "GIVE_AMOUNT=0"
            },
        );
        let turn = desk.at(desk.time + 90 * DAY);
        desk.assert_booked(&turn, expected);
    }
}

#[test]
fn an_expired_offer_frees_its_ownership() {
    for form in [ORDER, SWAP, DISPENSER] {
        let mut desk = Desk::new();
        desk.open(form, OWNERSHIP);
        let turn = desk.at(desk.time + 90 * DAY);
        desk.assert_booked(&turn, "");
        assert_eq!(desk.owner("AAA"), ("@alice".into(), None));
    }
}

#[test]
fn a_dispenser_frees_no_ownership_that_another_offer_holds() {
    let mut desk = Desk::new();
    let unpaid = first_action(&desk.order("@alice", "all AAA", "1 BTC"));
    desk.order("@bob", "1 BTC", "all AAA");
    desk.at(desk.time + DAY);
    desk.open(
        DISPENSER,
        &format!("{OWNERSHIP} EXPIRATION={}", desk.time + DAY),
    );
    desk.ok("@alice", &format!("ORDER|1|{unpaid}"));
    let swap = desk.open(SWAP, OWNERSHIP);
    assert_eq!(trail(&desk.at(desk.time + DAY)), "[DISPENSER_EXPIRE]");
    assert_eq!(desk.owner("AAA").1, Some(swap));
}

#[test]
fn a_transaction_still_finds_an_overdue_offer_open() {
    let mut desk = Desk::new();
    desk.open(ORDER, "");
    desk.time += 91 * DAY;
    let turn = desk.order("@bob", "2 BBB", "1 AAA");
    assert_eq!(trail(&turn), "ORDER [ORDER_MATCH] [ORDER_EXPIRE]");
    assert_eq!(desk.balance("{alice}", "AAA"), "999");
}

#[test]
fn offers_expire_by_index_then_obligations_and_then_dispensers_close() {
    let mut desk = Desk::new();
    let cancelled = desk.open(DISPENSER, "");
    desk.ok("@alice", &format!("DISPENSER|1|{cancelled}"));
    desk.order("@alice", "1 NFT", "1 BTC");
    desk.order("@bob", "1 BTC", "1 NFT");
    for (form, days) in [(SWAP, 3), (DISPENSER, 2), (ORDER, 1)] {
        desk.open(form, &format!("EXPIRATION={}", desk.time + days * DAY));
    }
    desk.time += 4 * DAY;
    assert_eq!(
        trail(&desk.send("@bob", "MINT|0|AAA|1")),
        "MINT [SWAP_EXPIRE] [DISPENSER_EXPIRE] [ORDER_EXPIRE] [COINPAY_EXPIRE] [DISPENSER_CLOSE]"
    );
}
