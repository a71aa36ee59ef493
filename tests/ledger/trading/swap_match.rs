//! SWAP_MATCH. Lists and ownerships are tested with those of ORDER_MATCH.

use xchaind::storage::registry::indexer::SwapMatch;

use super::desk::*;

#[test]
fn the_oldest_mirror_that_is_allowed_wins_and_the_row_has_its_terms() {
    let mut desk = Desk::new();
    let list = desk.list("@alice");
    let blocked = desk.open(SWAP, &format!("{MIRROR} BLOCK_LIST={list}"));
    let [older, newer] = [0; 2].map(|_| desk.open(SWAP, MIRROR));
    let turn = desk.offer(SWAP, "");
    assert_eq!(trail(&turn), "SWAP [SWAP_MATCH]");
    desk.assert_booked(
        &turn,
        "debit @alice 10 AAA, escrow @alice 10 AAA, credit @bob 10 AAA, escrow @bob -10 AAA, \
         credit @alice 20 BBB, escrow @alice -20 BBB",
    );
    assert_eq!(desk.filed(&turn, 1), "@alice @bob AAA BBB");
    let (taker, row) = (first_action(&turn), turn.rows::<SwapMatch>().remove(0));
    assert_eq!(
        (row.give_action_index, row.get_action_index),
        (older, taker)
    );
    assert_eq!(
        [desk.tick(row.give_tick_id), row.give_amount.unwrap()],
        ["BBB", "20"]
    );
    assert_eq!(
        [blocked, older, newer, taker].map(|swap| desk.history(swap)),
        ["open", "open complete", "open", "open complete"]
    );
}

#[test]
fn amounts_must_be_the_same_text_but_for_case() {
    let cases = [
        ("10", "10.0", false),
        ("10", "5", false),
        ("1e1", "1E1", true),
        ("", "", true),
        ("", "0", false),
    ];
    for (given, wanted, matches) in cases {
        let mut desk = Desk::new();
        desk.open(SWAP, &format!("{MIRROR} GET_AMOUNT={wanted}"));
        let turn = desk.offer(SWAP, &format!("GIVE_AMOUNT={given}"));
        assert_eq!(turn.actions().len() == 2, matches, "{given} {wanted}");
    }
}

#[test]
fn both_ticks_must_mirror() {
    let mut desk = Desk::new();
    desk.open(SWAP, &format!("{MIRROR} GIVE_TICK=NFT"));
    desk.open(SWAP, &format!("{MIRROR} GET_TICK=NFT"));
    assert_eq!(trail(&desk.offer(SWAP, "")), "SWAP");
}

#[test]
fn an_edit_does_not_match_but_its_list_holds_for_the_next_swap() {
    let mut desk = Desk::new();
    let [strict, open] = ["@carol", "@bob"].map(|member| desk.list(member));
    let swap = desk.open(SWAP, &format!("ALLOW_LIST={strict}"));
    desk.open(SWAP, MIRROR);
    assert_eq!(
        trail(&desk.send("@alice", &format!("SWAP|2|{swap}||{open}"))),
        "SWAP_EDIT"
    );
    assert_eq!(trail(&desk.offer(SWAP, MIRROR)), "SWAP [SWAP_MATCH]");
}
