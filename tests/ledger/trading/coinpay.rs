//! Matches against the coin, and the COINPAY that settles them.

use xchaind::storage::registry::indexer::*;

use super::desk::*;

/// Alice offers 10 AAA for 1 BTC, and Bob takes 4 of them.
pub struct Sale {
    pub seller: u64,
    pub buyer: u64,
    pub obligation: u64,
    pub deadline: u64,
    pub coinpay: String,
}

impl Sale {
    pub fn new(desk: &mut Desk) -> Self {
        Self::of(desk, "10 AAA", "0.4 BTC", "4 AAA")
    }

    pub fn of_ownership(desk: &mut Desk) -> Self {
        Self::of(desk, "all AAA", "1 BTC", "all AAA")
    }

    fn of(desk: &mut Desk, offered: &str, bid: &str, wanted: &str) -> Self {
        let seller = first_action(&desk.order("@alice", offered, "1 BTC"));
        let deadline = desk.time + 7_200;
        let buyer = first_action(&desk.order("@bob", bid, wanted));
        Self {
            seller,
            buyer,
            obligation: buyer + 1,
            deadline,
            coinpay: format!("COINPAY|0|{}", buyer + 1),
        }
    }

    pub fn history(&self, desk: &Desk) -> String {
        let rows = desk.tables.rows::<CoinpayStatus>().into_iter();
        let rows = rows.filter(|row| row.coinpay_action_index == self.obligation);
        Vec::from_iter(rows.map(|row| row.status_id)).join(" ")
    }
}

#[test]
fn a_match_moves_nothing_and_obliges_whoever_gives_the_coin() {
    let sell = format!("{} GET_ADDRESS=@dave", terms("@alice", "10 AAA", "0.5 BTC"));
    let buy = format!("{} GET_ADDRESS=@erin", terms("@bob", "0.5 BTC", "10 AAA"));
    for [first, second] in [[&sell, &buy], [&buy, &sell]] {
        let mut desk = Desk::new();
        let (maker, time) = (desk.open(ORDER, first), desk.time);
        let turn = desk.offer(ORDER, second);
        assert!(turn.rows::<Credit>().is_empty());
        assert_eq!(
            [maker, maker + 1].map(|order| desk.history(order)),
            ["open"; 2]
        );
        assert_eq!(desk.filed(&turn, 1), "@erin AAA");
        let row = turn.rows::<OrderMatch>().remove(0);
        assert_eq!(
            [row.settlement_type, row.status_id],
            ["coinpay", "pending_coinpay"]
        );
        let row = turn.rows::<CoinpayObligation>().remove(0);
        assert_eq!(
            [row.payer_address_id, row.payee_address_id].map(|id| desk.who(id)),
            ["@bob", "@dave"]
        );
        assert_eq!(
            (row.coin_amount.as_str(), row.expiration),
            ("0.5", time + 7_200)
        );

        let turn = desk.pay(
            "@carol",
            &format!("COINPAY|0|{}", maker + 2),
            &[("@dave", "0.5")],
        );
        desk.assert_booked(&turn, "credit @erin 10 AAA, escrow @alice -10 AAA");
        assert_eq!(desk.filed(&turn, 0), "@alice @erin AAA");
        assert_eq!(
            [maker, maker + 1].map(|order| desk.history(order)),
            ["open complete"; 2]
        );
        assert_eq!(desk.tables.rows::<OrderMatch>()[0].status_id, "valid");
    }
}

#[test]
fn whatever_does_not_pay_in_full_leaves_no_action_but_keeps_its_tx_index() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    let (other_version, order) = (
        sale.coinpay.replace("|0|", "|1|"),
        format!("COINPAY|0|{}", sale.buyer),
    );
    let cases: [(&str, &[(&str, &str)]); 7] = [
        (&sale.coinpay, &[]),
        (&sale.coinpay, &[("@alice", "0.39999999")]),
        (&sale.coinpay, &[("@alice", "0.2"), ("@alice", "0.2")]),
        (&sale.coinpay, &[("@carol", "0.4")]),
        (&other_version, &[("@alice", "0.4")]),
        (&order, &[("@alice", "0.4")]),
        ("COINPAY|0|é", &[("@alice", "0.4")]),
    ];
    for (data, outputs) in cases {
        let turn = desk.pay("@bob", data, outputs);
        assert_eq!(
            (trail(&turn), turn.rows::<Transaction>().len()),
            ("".into(), 1),
            "{data}"
        );
    }
    assert_eq!(desk.list("@bob"), sale.obligation + 1);
}

#[test]
fn the_first_output_that_pays_settles_and_only_once() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    let outputs = [
        ("@dave", "1"),
        ("@alice", "0.1"),
        ("@alice", "0.7"),
        ("@alice", "0.4"),
    ];
    let turn = desk.pay("@bob", &format!("{}th", sale.coinpay), &outputs);
    assert_eq!(trail(&turn), "COINPAY");
    let row = turn.rows::<Coinpay>().remove(0);
    assert_eq!((row.vout, row.coin_amount.as_str()), (2, "0.7"));
    assert_eq!(sale.history(&desk), "pending_coinpay fulfilled");
    assert_eq!(
        [sale.seller, sale.buyer].map(|order| desk.history(order)),
        ["open", "open complete"]
    );
}

#[test]
fn a_match_can_be_paid_in_its_own_block() {
    let mut desk = Desk::new();
    let seller = first_action(&desk.order("@alice", "10 AAA", "1 BTC"));
    let bid = write(ORDER, &terms("@bob", "1 BTC", "10 AAA")).1;
    let turn = desk.pay(
        "@bob",
        &format!("BATCH|0|{bid};COINPAY|0|{}", seller + 3),
        &[("@alice", "1")],
    );
    assert_eq!(trail(&turn), "BATCH ORDER [ORDER_MATCH] COINPAY");
    assert_eq!(desk.tables.rows::<OrderMatch>()[0].status_id, "valid");
}

#[test]
fn the_deadline_itself_is_too_late() {
    let late = "invalid: COINPAY obligation expired";
    let cases = [
        (7_199, "valid", "COINPAY"),
        (7_200, late, "COINPAY"),
        (7_201, late, "COINPAY [COINPAY_EXPIRE]"),
    ];
    for (wait, status, actions) in cases {
        let mut desk = Desk::new();
        let sale = Sale::new(&mut desk);
        desk.time = sale.deadline - 7_200 + wait;
        let turn = desk.pay("@bob", &sale.coinpay, &[("@alice", "0.4")]);
        assert_eq!(turn.statuses, [status]);
        assert_eq!(trail(&turn), actions);
    }
}

#[test]
fn a_cancel_waits_for_the_last_payment() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    let second = first_action(&desk.order("@carol", "0.1 BTC", "1 AAA")) + 1;
    let turn = desk.send("@alice", &format!("ORDER|1|{}", sale.seller));
    desk.assert_booked(&turn, "");
    assert_eq!(trail(&desk.order("@carol", "0.1 BTC", "1 AAA")), "ORDER");
    let turn = desk.pay("@bob", &sale.coinpay, &[("@alice", "0.4")]);
    desk.assert_booked(&turn, "credit @bob 4 AAA, escrow @alice -4 AAA");
    let turn = desk.pay(
        "@carol",
        &format!("COINPAY|0|{second}"),
        &[("@alice", "0.1")],
    );
    desk.assert_booked(
        &turn,
        "credit @carol 1 AAA, credit @alice 5 AAA, escrow @alice -6 AAA",
    );
    assert_eq!(desk.history(sale.seller), "open cancelling cancelled");
}

#[test]
fn an_expiry_waits_for_the_payment() {
    let mut desk = Desk::new();
    let sale = Sale::new(&mut desk);
    desk.ok(
        "@alice",
        &format!("ORDER|2|{}|{}", sale.seller, desk.time + 5),
    );
    let turn = desk.at(desk.time);
    assert_eq!(trail(&turn), "[ORDER_EXPIRE]");
    desk.assert_booked(&turn, "");
    let turn = desk.pay("@bob", &sale.coinpay, &[("@alice", "0.4")]);
    desk.assert_booked(
        &turn,
        "credit @bob 4 AAA, credit @alice 6 AAA, escrow @alice -10 AAA",
    );
    assert_eq!(desk.history(sale.seller), "open expiring expired");
}

#[test]
fn a_paid_ownership_changes_hands_even_if_its_order_was_cancelled() {
    let mut desk = Desk::new();
    let sale = Sale::of_ownership(&mut desk);
    desk.ok("@alice", &format!("ORDER|1|{}", sale.seller));
    assert_eq!(desk.owner("AAA"), ("@alice".into(), Some(sale.seller)));
    assert_eq!(
        trail(&desk.pay("@bob", &sale.coinpay, &[("@alice", "1")])),
        "COINPAY ISSUE"
    );
    assert_eq!(desk.owner("AAA"), ("@bob".into(), None));
    assert_eq!(desk.history(sale.seller), "open cancelling cancelled");
}

/// Two obligations to Alice of 0.4 each, and one to Carol of 1.
fn batch_of_three(desk: &mut Desk) -> String {
    let sale = Sale::new(desk);
    let second = first_action(&desk.order("@bob", "0.4 BTC", "4 AAA")) + 1;
    desk.order("@carol", "1 NFT", "1 BTC");
    let third = first_action(&desk.order("@bob", "1 BTC", "1 NFT")) + 1;
    format!(
        "BATCH|0|{};COINPAY|0|{second};COINPAY|0|{third}",
        sale.coinpay
    )
}

#[test]
fn a_batch_uses_up_the_first_output_to_each_seller() {
    let cases: [(&[(&str, &str)], usize); 4] = [
        (&[("@alice", "0.8"), ("@carol", "1")], 3),
        (&[("@carol", "1"), ("@alice", "0.8")], 3),
        (&[("@carol", "1"), ("@alice", "0.79999999")], 2),
        (&[("@alice", "0.4"), ("@alice", "0.4")], 1),
    ];
    for (outputs, settled) in cases {
        let mut desk = Desk::new();
        let batch = batch_of_three(&mut desk);
        assert_eq!(
            trail(&desk.pay("@bob", &batch, outputs)),
            format!("BATCH{}", " COINPAY".repeat(settled))
        );
    }
}

#[test]
fn before_its_gate_a_batch_spends_its_first_output_again_and_sees_no_other() {
    for (time, expected) in [
        (TALLY_DAY - 1, ["1008", "1000"]),
        (TALLY_DAY, ["1004", "1001"]),
    ] {
        let mut desk = Desk::mainnet(970_000);
        desk.time = TALLY_DAY - 100;
        let batch = batch_of_three(&mut desk);
        desk.time = time;
        desk.pay("@bob", &batch, &[("@alice", "0.4"), ("@carol", "1")]);
        assert_eq!(
            ["AAA", "NFT"].map(|tick| desk.balance("{bob}", tick)),
            expected
        );
    }
}

#[test]
fn a_token_named_like_the_coin_is_never_delivered_nor_refunded() {
    let mut desk = Desk::new();
    desk.ok("@alice", "ISSUE|0|BTC|10||0||10");
    desk.open(ORDER, "GIVE_TICK=BTC GET_TICK= GET_AMOUNT=1");
    let buyer = desk.open(
        ORDER,
        "SOURCE=@bob GIVE_TICK= GIVE_AMOUNT=1 GET_TICK=BTC GET_AMOUNT=10",
    );
    let turn = desk.pay(
        "@bob",
        &format!("COINPAY|0|{}", buyer + 1),
        &[("@alice", "1")],
    );
    assert_eq!(turn.statuses, ["valid"]);
    desk.assert_booked(&turn, "");
    assert_eq!(trail(&desk.at(desk.time + DAY)), "");
}
