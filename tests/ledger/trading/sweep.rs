//! SWEEP.

use xchaind::storage::registry::indexer::Issue;

use super::coinpay::Sale;
use super::desk::*;

const SWEEP: &str =
    "SWEEP|0 DESTINATION=@dave BALANCES= OWNERSHIPS= ORDERS= SWAPS= DISPENSERS= MEMO=";
const ONLY_OFFERS: &str = "BALANCES=0 OWNERSHIPS=0 ORDERS=1 SWAPS=1 DISPENSERS=1";

#[test]
fn checks_come_in_order() {
    let mut desk = Desk::new();
    desk.add_obstacles();
    desk.each_fails("SWEEP|1 DESTINATION=^999", &[("", "VERSION (unknown)")]);
    desk.fails_in_order(
        SWEEP,
        &[
            ("DESTINATION=^999", "DESTINATION (unresolvable ^id)"),
            ("DESTINATION=", "DESTINATION (null)"),
            ("DESTINATION=nowhere", "DESTINATION (format)"),
            ("BALANCES=2", "BALANCES (format)"),
            ("OWNERSHIPS=yes", "OWNERSHIP (format)"),
            ("ORDERS=-1", "ORDERS (format)"),
            ("SWAPS=2", "SWAPS (format)"),
            ("DISPENSERS=2", "DISPENSERS (format)"),
            ("SOURCE=@erin", "SOURCE (sleeping)"),
            ("MEMO=@long;", "MEMO (semicolon)"),
            ("MEMO=@long", "MEMO (length)"),
            ("SOURCE=@gas", "insufficient funds (FEE)"),
        ],
    );
    Desk::mainnet(962_999).each_fails(SWEEP, &[("DESTINATION=^999", "DESTINATION (format)")]);
}

#[test]
fn by_default_it_moves_balances_after_the_fee_and_ownerships_but_no_offer() {
    let mut desk = Desk::new();
    let order = first_action(&desk.order("@alice", "1000 NFT", "1 BBB"));
    let turn = desk.offer(SWEEP, "");
    assert_eq!(trail(&turn), "SWEEP ISSUE");
    // 1 + 4 ticks x 4 + 1 ownership x 2 = 19 rows.
    desk.assert_booked(
        &turn,
        "debit @alice 99 XCHAIN, credit @donate 0.00019 XCHAIN, credit @dave 98.99981 XCHAIN, \
         debit @alice 1000 AAA, credit @dave 1000 AAA, debit @alice 1000 BBB, credit @dave 1000 BBB, \
         debit @alice 0 NFT, credit @dave 0 NFT",
    );
    assert_eq!(
        desk.filed(&turn, 0),
        "@alice @dave @donate AAA BBB NFT XCHAIN"
    );
    assert_eq!(desk.filed(&turn, 1), "@alice @dave AAA");
    assert_eq!(
        [desk.owner("AAA").0, desk.history(order)],
        ["@dave", "open"]
    );
}

#[test]
fn what_stays_is_paid_for_and_a_flag_must_equal_one() {
    for flags in ["BALANCES=0 OWNERSHIPS=0", "BALANCES=1.5 OWNERSHIPS=0.9"] {
        let mut desk = Desk::new();
        let turn = desk.offer(SWEEP, flags);
        assert_eq!(trail(&turn), "SWEEP");
        desk.assert_booked(
            &turn,
            "debit @alice 0.00019 XCHAIN, credit @donate 0.00019 XCHAIN",
        );
    }
}

#[test]
fn before_its_gate_the_fees_terms_are_joined_as_text() {
    for (time, fee) in [(FLAG_DAY - 1, "0.11602"), (FLAG_DAY, "0.00019")] {
        let mut desk = Desk::mainnet(970_000);
        desk.time = time;
        assert_eq!(fees(&desk.offer(SWEEP, "")), [fee]);
    }
}

#[test]
fn ownerships_go_in_byte_order_whatever_sleeps_or_blocks_but_not_one_for_sale() {
    let mut desk = Desk::new();
    desk.add_obstacles();
    desk.ok("@carol", "ISSUE|0|abc");
    desk.open(ORDER, &terms("@carol", "all NFT", "1 AAA"));
    let turn = desk.offer(SWEEP, "SOURCE=@carol MEMO=bye");
    let issues = turn.rows::<Issue>();
    let ticks = issues.iter().map(|issue| desk.tick(issue.tick_id.unwrap()));
    assert_eq!(Vec::from_iter(ticks), ["NAP", "VIP", "abc"]);
    assert_eq!(issues[0].memo_id.as_deref(), Some("bye"));
    assert_eq!(desk.owner("NFT").0, "@carol");
}

#[test]
fn offers_are_cancelled_in_favour_of_the_destination() {
    let mut desk = Desk::new();
    let offers = [ORDER, SWAP, DISPENSER].map(|form| desk.open(form, ""));
    let turn = desk.offer(SWEEP, ONLY_OFFERS);
    desk.assert_booked(
        &turn,
        "debit @alice 0.00031 XCHAIN, credit @donate 0.00031 XCHAIN, credit @dave 20 AAA, escrow @alice -20 AAA",
    );
    let turn = desk.at(desk.time + 3_600);
    desk.assert_booked(&turn, "credit @dave 100 AAA, escrow @dave -100 AAA");
    let histories = offers.map(|offer| desk.history(offer));
    assert_eq!(
        histories,
        [
            "open cancelled",
            "open cancelled",
            "open cancelling cancelled"
        ]
    );
}

#[test]
fn each_flag_takes_its_own_kind() {
    for (position, flag) in ["ORDERS=1", "SWAPS=1", "DISPENSERS=1"]
        .into_iter()
        .enumerate()
    {
        let mut desk = Desk::new();
        let offers = [ORDER, SWAP, DISPENSER].map(|form| desk.open(form, ""));
        assert_eq!(fees(&desk.offer(SWEEP, flag)), ["0.00023"]);
        assert_eq!(
            offers.map(|offer| desk.history(offer) != "open"),
            [0, 1, 2].map(|kind| kind == position)
        );
    }
}

#[test]
fn ownerships_in_orders_go_first_then_those_in_swaps_and_then_the_rest() {
    let mut desk = Desk::new();
    for (form, tick) in [(SWAP, "SWAPPED"), (ORDER, "ORDERED")] {
        desk.ok("@alice", &format!("ISSUE|0|{tick}"));
        desk.open(form, &format!("{OWNERSHIP} GIVE_TICK={tick}"));
    }
    let issues = desk.offer(SWEEP, "ORDERS=1 SWAPS=1").rows::<Issue>();
    let ticks = Vec::from_iter(issues.iter().map(|issue| desk.tick(issue.tick_id.unwrap())));
    assert_eq!(ticks, ["ORDERED", "SWAPPED", "AAA"]);
    assert!(
        ticks
            .iter()
            .all(|tick| desk.owner(tick) == ("@dave".into(), None))
    );
}

#[test]
fn an_ownership_whose_sale_went_unpaid_is_handed_over_once() {
    let mut desk = Desk::new();
    let sale = Sale::of_ownership(&mut desk);
    desk.at(sale.deadline + 1);
    let turn = desk.offer(SWEEP, "ORDERS=1");
    assert_eq!(trail(&turn), "SWEEP ISSUE");
    assert_eq!(fees(&turn), ["0.00023"]);
}

#[test]
fn an_order_that_awaits_a_payment_goes_to_the_destination_afterwards() {
    for is_paid in [true, false] {
        let mut desk = Desk::new();
        let sale = Sale::new(&mut desk);
        desk.open(SWEEP, ONLY_OFFERS);
        let (turn, credits) = match is_paid {
            true => (
                desk.pay("@bob", &sale.coinpay, &[("@alice", "0.4")]),
                "credit @bob 4 AAA, credit @dave 6 AAA",
            ),
            false => (desk.at(sale.deadline + 1), "credit @dave 10 AAA"),
        };
        desk.assert_booked(&turn, &format!("{credits}, escrow @alice -10 AAA"));
        assert_eq!(desk.history(sale.seller), "open cancelling cancelled");
    }
}

#[test]
fn an_ownership_handed_over_at_the_end_of_a_block_stays_with_its_owner() {
    let mut desk = Desk::new();
    Sale::of_ownership(&mut desk);
    desk.ok("@alice", "ISSUE|0|VENDED");
    desk.open(DISPENSER, &format!("{OWNERSHIP} GIVE_TICK=VENDED"));
    desk.open(SWEEP, ONLY_OFFERS);
    assert_eq!(
        trail(&desk.at(desk.time + DAY)),
        "[COINPAY_EXPIRE] [ISSUE] [DISPENSER_CLOSE] [ISSUE]"
    );
    for tick in ["AAA", "VENDED"] {
        assert_eq!(desk.owner(tick), ("@alice".into(), None));
    }
}

#[test]
fn an_invalid_sweep_gives_ids_to_its_destination_and_the_gas_tick() {
    let mut desk = Desk(crate::story::Story::on(
        crate::memory::BTC_REGTEST,
        1,
        1_000,
    ));
    let turn = desk.offer(SWEEP, "DESTINATION=junk");
    assert_eq!(
        [desk.new_names(&turn), desk.filed(&turn, 0)],
        ["@alice junk XCHAIN", ""]
    );
}
