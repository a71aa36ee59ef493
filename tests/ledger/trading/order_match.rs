//! ORDER_MATCH between two tokens or ownerships.

use xchaind::storage::registry::indexer::{Action, OrderMatch};

use super::desk::*;
use crate::story::Turn;

/// The maker of each fill, and what the taker gave and got.
fn fills(turn: &Turn) -> Vec<(u64, String)> {
    let fill = |row: OrderMatch| {
        let amounts = format!(
            "{} for {}",
            row.give_amount.unwrap(),
            row.get_amount.unwrap()
        );
        (row.give_action_index, amounts)
    };
    turn.rows().into_iter().map(fill).collect()
}

#[test]
fn a_match_pays_each_get_address_and_books_the_release_on_it() {
    let mut desk = Desk::new();
    let maker = desk.open(ORDER, &format!("{MIRROR} GET_ADDRESS=C:BTC:5"));
    let turn = desk.offer(ORDER, "GET_ADDRESS=@dave");
    assert_eq!(trail(&turn), "ORDER [ORDER_MATCH]");
    desk.assert_booked(
        &turn,
        "debit @alice 10 AAA, escrow @alice 10 AAA, credit C:BTC:5 10 AAA, escrow C:BTC:5 -10 AAA, \
         credit @dave 20 BBB, escrow @dave -20 BBB",
    );
    let (taker, row) = (first_action(&turn), turn.rows::<OrderMatch>().remove(0));
    assert_eq!(
        (row.give_action_index, row.get_action_index),
        (maker, taker)
    );
    assert_eq!(desk.tick(row.give_tick_id.unwrap()), "AAA");
    assert_eq!([row.settlement_type, row.status_id], ["instant", "valid"]);
    assert_eq!(
        [maker, taker].map(|order| desk.history(order)),
        ["open complete"; 2]
    );
    assert_eq!(desk.filed(&turn, 1), "@dave AAA BBB C:BTC:5");
}

#[test]
fn makers_that_give_at_most_the_asked_price_fill_best_and_newest_first() {
    let mut desk = Desk::new();
    let [worst, older, _generous, newer] = ["2 BBB", "4 BBB", "5 BBB", "4 BBB"]
        .map(|give| first_action(&desk.order("@bob", give, "2 AAA")));
    let turn = desk.order("@alice", "10 AAA", "20 BBB");
    let expected = [(newer, "2 for 4"), (older, "2 for 4"), (worst, "1 for 2")];
    assert_eq!(
        fills(&turn),
        expected.map(|(maker, fill)| (maker, fill.into()))
    );
    assert_eq!(desk.history(worst), "open complete");
    assert_eq!(desk.history(first_action(&turn)), "open");
}

#[test]
fn a_maker_is_filled_in_parts_and_a_cancel_refunds_the_rest() {
    let mut desk = Desk::new();
    let maker = desk.open(ORDER, "");
    assert_eq!(
        fills(&desk.order("@bob", "5 BBB", "2.5 AAA")),
        [(maker, "5 for 2.5".into())]
    );
    let turn = desk.send("@alice", &format!("ORDER|1|{maker}"));
    desk.assert_booked(&turn, "credit @alice 7.5 AAA, escrow @alice -7.5 AAA");
}

#[test]
fn fills_round_half_up_and_dust_is_passed_over() {
    let mut desk = Desk::new();
    let maker = first_action(&desk.order("@bob", "1 AAA", "4 NFT"));
    desk.order("@bob", "0.19 AAA", "1 NFT");
    desk.order("@bob", "0.1 AAA", "1 NFT");
    assert_eq!(
        fills(&desk.order("@alice", "5 NFT", "2 AAA")),
        [(maker, "3 for 1".into())]
    );
}

#[test]
fn what_rounding_saves_a_complete_order_stays_in_escrow() {
    let mut desk = Desk::new();
    for _ in 0..3 {
        desk.order("@bob", "1 AAA", "4 NFT");
    }
    let turn = desk.order("@alice", "10 NFT", "3 AAA");
    assert_eq!(desk.history(first_action(&turn)), "open complete");
    assert_eq!(
        [desk.balance("{alice}", "NFT"), desk.balance("{bob}", "NFT")],
        ["990", "1009"]
    );
    assert_eq!(desk.supply("NFT"), "3000");
}

#[test]
fn the_smallest_fill_is_written_without_an_exponent() {
    let mut desk = Desk::new();
    let maker = first_action(&desk.order("@bob", "3e-8 BBB", "1e-8 AAA"));
    let turn = desk.order("@alice", "1 AAA", "3 BBB");
    assert_eq!(fills(&turn), [(maker, "0.00000001 for 0.00000003".into())]);
}

#[test]
fn a_source_never_fills_its_own_offer_nor_an_order_a_swap() {
    for (form, other) in [(ORDER, SWAP), (SWAP, ORDER)] {
        let mut desk = Desk::new();
        desk.open(form, &format!("{MIRROR} SOURCE=@alice GET_ADDRESS=@bob"));
        desk.open(other, MIRROR);
        assert_eq!(desk.offer(form, "").actions().len(), 1);
    }
}

#[test]
fn lists_are_held_against_the_get_addresses() {
    // The list's field, whose list it is, who is on it, and whether the two then trade.
    let cases = [
        ("ALLOW_LIST", "maker", "@dave", true),
        ("ALLOW_LIST", "maker", "@alice|@erin", false),
        ("ALLOW_LIST", "maker", "nobody", true),
        ("BLOCK_LIST", "maker", "@dave", false),
        ("BLOCK_LIST", "maker", "@alice|@erin", true),
        ("ALLOW_LIST", "taker", "@erin", true),
        ("ALLOW_LIST", "taker", "@bob|@dave", false),
        ("BLOCK_LIST", "taker", "@erin", false),
        ("ALLOW_LIST", "AAA", "@alice|@dave|@erin", true),
        ("ALLOW_LIST", "AAA", "@alice|@erin", false),
        ("ALLOW_LIST", "BBB", "@dave", false),
        ("BLOCK_LIST", "AAA", "@dave", false),
        ("BLOCK_LIST", "BBB", "@erin", false),
    ];
    for form in [ORDER, SWAP] {
        for (field, holder, members, trades) in cases {
            let mut desk = Desk::new();
            let list = desk.list(members);
            let of = |side| {
                if holder == side {
                    format!("{field}={list}")
                } else {
                    String::new()
                }
            };
            desk.open(form, &format!("{MIRROR} GET_ADDRESS=@erin {}", of("maker")));
            for (tick, owner) in [("AAA", "@alice"), ("BBB", "@bob")] {
                let lists = format!("ISSUE|5|{tick} ALLOW_LIST= BLOCK_LIST=");
                desk.open(&lists, &format!("SOURCE={owner} {}", of(tick)));
            }
            let turn = desk.offer(form, &format!("GET_ADDRESS=@dave {}", of("taker")));
            assert_eq!(turn.statuses, ["valid"]);
            assert_eq!(
                turn.actions().len() == 2,
                trades,
                "{field} {holder} {members}"
            );
        }
    }
}

#[test]
fn an_edit_matches_again_with_its_new_list() {
    let mut desk = Desk::new();
    let [strict, open] = ["@carol", "@bob"].map(|member| desk.list(member));
    let order = desk.open(ORDER, &format!("ALLOW_LIST={strict}"));
    desk.open(ORDER, MIRROR);
    assert_eq!(
        trail(&desk.send("@alice", &format!("ORDER|2|{order}"))),
        "ORDER_EDIT"
    );
    let turn = desk.send("@alice", &format!("ORDER|2|{order}||{open}"));
    assert_eq!(trail(&turn), "ORDER_EDIT [ORDER_MATCH]");
}

#[test]
fn a_cancel_matches_too_and_so_releases_the_escrow_twice() {
    let mut desk = Desk::new();
    let list = desk.list("@carol");
    let order = desk.open(ORDER, &format!("ALLOW_LIST={list}"));
    desk.open(ORDER, MIRROR);
    desk.ok("@gas", &format!("LIST|1|1|{list}||@bob"));
    let turn = desk.send("@alice", &format!("ORDER|1|{order}"));
    desk.assert_booked(
        &turn,
        "credit @alice 10 AAA, escrow @alice -10 AAA, credit @bob 10 AAA, escrow @bob -10 AAA, \
         credit @alice 20 BBB, escrow @alice -20 BBB",
    );
    assert_eq!(desk.history(order), "open cancelled complete");
}

#[test]
fn a_list_edit_counts_from_its_gate() {
    for (height, expected) in [(962_996, "ORDER"), (962_997, "ORDER [ORDER_MATCH]")] {
        let mut desk = Desk::mainnet(height);
        let list = desk.list("@carol");
        desk.open(ORDER, &format!("ALLOW_LIST={list}"));
        desk.ok("@gas", &format!("LIST|1|1|{list}||@bob"));
        assert_eq!(trail(&desk.offer(ORDER, MIRROR)), expected);
    }
}

#[test]
fn an_ownership_changes_hands_by_an_issue_of_the_takers_transaction() {
    for form in [ORDER, SWAP] {
        let mut desk = Desk::new();
        desk.open(form, OWNERSHIP);
        assert_eq!(
            desk.offer(form, &terms("@bob", "20 BBB", "1 AAA"))
                .actions()
                .len(),
            1
        );
        let bid = terms("@bob", "20 BBB", "all AAA");
        let turn = desk.offer(form, &format!("{bid} GET_ADDRESS=@dave"));
        assert!(trail(&turn).ends_with("_MATCH] ISSUE"));
        let actions = turn.rows::<Action>();
        assert_eq!(actions[2].tx_index, actions[0].tx_index);
        assert_eq!(desk.who(actions[2].source_id.unwrap()), "@alice");
        desk.assert_booked(
            &turn,
            "debit @bob 20 BBB, escrow @bob 20 BBB, credit @alice 20 BBB, escrow @alice -20 BBB",
        );
        assert_eq!(desk.owner("AAA"), ("@dave".into(), None));
    }
}

#[test]
fn an_ownership_fills_only_the_whole_of_the_takers_terms_so_a_low_bid_wins_it() {
    let mut desk = Desk::new();
    desk.order("@carol", "19 BBB", "all AAA");
    let maker = desk.open(ORDER, OWNERSHIP);
    assert_eq!(desk.history(maker), "open");
    assert_eq!(fills(&desk.order("@bob", "21 BBB", "all AAA")), []);
    assert_eq!(
        fills(&desk.order("@bob", "1 BBB", "all AAA")),
        [(maker, "1 for 1".into())]
    );
    assert_eq!(desk.owner("AAA"), ("@bob".into(), None));
}

#[test]
fn two_ownerships_can_be_exchanged() {
    for form in [ORDER, SWAP] {
        let mut desk = Desk::new();
        desk.open(form, &terms("@alice", "all AAA", "all BBB"));
        let turn = desk.offer(form, &terms("@bob", "all BBB", "all AAA"));
        assert_eq!(
            [2, 3].map(|nth| desk.filed(&turn, nth)),
            ["@alice @bob BBB", "@alice @bob AAA BBB"]
        );
        assert_eq!(
            [desk.owner("AAA").0, desk.owner("BBB").0],
            ["@bob", "@alice"]
        );
    }
}

#[test]
fn before_its_gate_a_coin_side_matches_any_tick() {
    for (time, expected) in [(FLAG_DAY - 1, "ORDER [ORDER_MATCH]"), (FLAG_DAY, "ORDER")] {
        let mut desk = Desk::mainnet(970_000);
        desk.open(ORDER, MIRROR);
        desk.time = time;
        assert_eq!(trail(&desk.order("@alice", "10 AAA", "20 BTC")), expected);
    }
}

#[test]
fn an_order_without_a_source_is_never_filled() {
    let mut desk = Desk::new();
    desk.open(
        ORDER,
        &format!("{} GET_ADDRESS=@dave", terms("", "1 BTC", "10 AAA")),
    );
    assert_eq!(trail(&desk.order("@alice", "10 AAA", "1 BTC")), "ORDER");
}
