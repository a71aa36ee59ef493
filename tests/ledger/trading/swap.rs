//! SWAP version 0. What it shares with ORDER is tested there.

use super::desk::*;

#[test]
fn checks_come_in_order() {
    let mut desk = Desk::new();
    let ticks = desk.add_obstacles();
    desk.fails_in_order(
        SWAP,
        &[
            ("GET_ADDRESS=^999", "GET_ADDRESS (unresolvable ^id)"),
            ("GIVE_COIN=", "GIVE_COIN (unsupported COIN network)"),
            ("GET_COIN=", "GET_COIN (unsupported COIN network)"),
            ("GIVE_COIN=DOGE", "GIVE_COIN (network)"),
            ("GIVE_TICK=", "GIVE_TICK (unknown)"),
            ("GET_TICK=", "GET_TICK (unknown)"),
            ("GIVE_AMOUNT=.5", "GIVE_AMOUNT (format)"),
            (
                "GET_TICK=NFT GET_AMOUNT=1.0 GET_COIN=BTC",
                "GET_AMOUNT (format)",
            ),
            ("GET_COIN=LTC GET_ADDRESS=", "GET_ADDRESS"),
            ("GET_ADDRESS=C:BTC:5", "GET_ADDRESS (format)"),
            ("EXPIRATION=soon", "EXPIRATION (format)"),
            ("GIVE_OWNERSHIP=0.5", "GIVE_OWNERSHIP (format)"),
            ("GET_OWNERSHIP=-1", "GET_OWNERSHIP (format)"),
            ("SOURCE=@erin", "SOURCE (sleeping)"),
            ("GIVE_TICK=NAP", "TICK (sleeping)"),
            ("MEMO=@long;", "MEMO (semicolon)"),
            ("MEMO=@long", "MEMO (length)"),
            ("GIVE_TICK=VIP", "SOURCE (not authorized)"),
            ("EXPIRATION=0", "EXPIRATION (past)"),
            ("ALLOW_LIST=999", "ALLOW_LIST (unknown)"),
            (&format!("ALLOW_LIST={ticks}"), "ALLOW_LIST (unsupported)"),
            ("BLOCK_LIST=1", "BLOCK_LIST (unknown)"),
            (&format!("BLOCK_LIST={ticks}"), "BLOCK_LIST (unsupported)"),
            ("GIVE_AMOUNT=1001", "insufficient funds (GIVE_AMOUNT)"),
            ("EXPIRATION=9999999999", "insufficient funds (FEE)"),
        ],
    );
}

#[test]
fn it_may_ask_for_nothing_or_for_a_sleeping_tick() {
    let mut desk = Desk::new();
    desk.add_obstacles();
    for changes in ["GET_AMOUNT=0", "GET_AMOUNT=", "GET_TICK=NAP"] {
        let turn = desk.offer(SWAP, changes);
        desk.assert_booked(&turn, "debit @alice 10 AAA, escrow @alice 10 AAA");
    }
}
