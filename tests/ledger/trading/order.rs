//! ORDER version 0, and what it has in common with the other offers.

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::indexer::{Fee, Order};

use super::desk::*;
use crate::memory::BTC_REGTEST;
use crate::story::Story;

#[test]
fn checks_come_in_order() {
    let mut desk = Desk::new();
    let ticks = desk.add_obstacles();
    desk.fails_in_order(
        ORDER,
        &[
            ("GET_ADDRESS=^999", "GET_ADDRESS (unresolvable ^id)"),
            ("GIVE_COIN=btc", "GIVE_COIN (unsupported COIN network)"),
            ("GET_COIN=ETH", "GET_COIN (unsupported COIN network)"),
            ("GIVE_COIN=LTC", "GIVE_COIN (network)"),
            (
                "GIVE_TICK= GET_TICK=",
                "cannot trade native coin for native coin",
            ),
            ("GIVE_TICK=NONE", "GIVE_TICK (unknown)"),
            ("GET_TICK=^999", "GET_TICK (unknown)"),
            ("GIVE_AMOUNT=0.000000001", "GIVE_AMOUNT (format)"),
            ("GET_AMOUNT=-1", "GET_AMOUNT (format)"),
            ("GET_AMOUNT=0 GET_COIN=BTC", "GET_AMOUNT (must be positive)"),
            ("GET_COIN=LTC GET_ADDRESS=", "GET_ADDRESS"),
            ("GET_ADDRESS=C:btc:5", "GET_ADDRESS (format)"),
            (
                "GET_ADDRESS=C:BTC:5 GET_TICK=",
                "GET_ADDRESS (contract cannot receive native coin)",
            ),
            ("EXPIRATION=1.5", "EXPIRATION (format)"),
            ("GIVE_OWNERSHIP=2", "GIVE_OWNERSHIP (format)"),
            ("GET_OWNERSHIP=yes", "GET_OWNERSHIP (format)"),
            ("SOURCE=@erin", "SOURCE (sleeping)"),
            ("GIVE_TICK=NAP", "TICK (sleeping)"),
            ("MEMO=@long;", "MEMO (semicolon)"),
            ("MEMO=@long", "MEMO (length)"),
            ("GIVE_TICK=VIP", "SOURCE (not authorized)"),
            ("EXPIRATION=1700000000", "EXPIRATION (past)"),
            ("ALLOW_LIST=999", "ALLOW_LIST (unknown)"),
            (&format!("ALLOW_LIST={ticks}"), "ALLOW_LIST (unsupported)"),
            ("BLOCK_LIST=0", "BLOCK_LIST (unknown)"),
            (&format!("BLOCK_LIST={ticks}"), "BLOCK_LIST (unsupported)"),
            (
                "GIVE_AMOUNT=1000.00000001",
                "insufficient funds (GIVE_AMOUNT)",
            ),
            ("EXPIRATION=9999999999", "insufficient funds (FEE)"),
        ],
    );
}

#[test]
fn ownership_checks_come_in_order() {
    for form in [ORDER, SWAP] {
        let mut desk = Desk::new();
        desk.open(form, OWNERSHIP);
        desk.fails_in_order(
            form,
            &[
                (
                    "GIVE_AMOUNT=0",
                    "GIVE_AMOUNT (must be empty when GIVE_OWNERSHIP=1)",
                ),
                ("SOURCE=@bob", "SOURCE (not GIVE_TICK owner)"),
                (OWNERSHIP, "GIVE_TICK (ownership already escrowed)"),
                (
                    "GET_OWNERSHIP=1",
                    "GET_AMOUNT (must be empty when GET_OWNERSHIP=1)",
                ),
                ("MEMO=;", "MEMO (semicolon)"),
            ],
        );
    }
}

#[test]
fn the_coin_has_eight_decimals_and_no_ownership() {
    Desk::new().each_fails(
        ORDER,
        &[
            ("GIVE_TICK= GIVE_AMOUNT=0.000000001", "GIVE_AMOUNT (format)"),
            ("GET_TICK= GET_AMOUNT=0.000000001", "GET_AMOUNT (format)"),
            (
                &terms("@alice", "all BTC", "1 AAA"),
                "GIVE_TICK (native coin has no ownership)",
            ),
            (
                &terms("@alice", "1 AAA", "all BTC"),
                "GET_TICK (native coin has no ownership)",
            ),
        ],
    );
}

#[test]
fn what_cannot_be_stored_or_booked_is_invalid() {
    Desk::new().each_fails(
        ORDER,
        &[
            ("EXPIRATION=1e30", "EXPIRATION (format)"),
            ("EXPIRATION=-5", "EXPIRATION (format)"),
            ("EXPIRATION=0x7fffffff", "EXPIRATION (format)"),
            ("GIVE_AMOUNT=1.-5", "GIVE_AMOUNT (format)"),
            (
                "GIVE_TICK=xchain EXPIRATION=1710000000",
                "TICK (spelled in two ways)",
            ),
        ],
    );
}

#[test]
fn an_unknown_version_takes_an_index_and_has_no_row() {
    for action in ["ORDER", "SWAP", "DISPENSER"] {
        let turn = Desk::new().send("@alice", &format!("{action}|3|BTC|AAA"));
        assert_eq!((trail(&turn), turn.statuses), (action.into(), vec![]));
    }
}

#[test]
fn it_locks_what_it_gives_and_lasts_ninety_days_for_its_source() {
    let mut desk = Desk::new();
    let time = desk.time;
    let turn = desk.offer(ORDER, "GIVE_TICK=aaa GIVE_AMOUNT=10.50 ALLOW_LIST=none");
    desk.assert_booked(&turn, "debit @alice 10.5 AAA, escrow @alice 10.5 AAA");
    assert_eq!(desk.filed(&turn, 0), "@alice AAA BBB");
    assert_eq!(desk.history(first_action(&turn)), "open");
    assert_eq!(desk.supply("AAA"), "3000");
    let row = turn.rows::<Order>().remove(0);
    assert_eq!(desk.who(row.get_address_id.unwrap()), "@alice");
    assert_eq!(row.give_amount.unwrap(), "10.50");
    assert_eq!(
        (row.expiration, row.allow_list),
        (Some(time + 90 * DAY), None)
    );
}

#[test]
fn an_empty_amount_locks_zero_and_the_coin_locks_nothing() {
    let mut desk = Desk::new();
    let turn = desk.offer(ORDER, "GIVE_AMOUNT=");
    desk.assert_booked(&turn, "debit @alice 0 AAA, escrow @alice 0 AAA");
    let turn = desk.order("@dave", "5 BTC", "1 AAA");
    desk.assert_booked(&turn, "");
}

#[test]
fn each_day_beyond_ninety_costs_gas_to_the_nearest_day() {
    let mut desk = Desk::new();
    let half = 90 * DAY + DAY / 2;
    for form in [ORDER, SWAP, DISPENSER] {
        for (lifetime, fee) in [
            (1, ""),
            (half - 1, ""),
            (half, "0.0055"),
            (190 * DAY, "0.55"),
        ] {
            let turn = desk.offer(form, &format!("EXPIRATION={}", desk.time + lifetime));
            assert_eq!(turn.statuses, ["valid"]);
            assert_eq!(fees(&turn).concat(), fee);
        }
        desk.each_fails(
            form,
            &[(&format!("EXPIRATION={}", desk.time), "EXPIRATION (past)")],
        );
    }
}

#[test]
fn an_ownership_is_held_by_its_offer_for_half_an_xchain_more() {
    for form in [ORDER, SWAP, DISPENSER] {
        let mut desk = Desk::new();
        let turn = desk.offer(
            form,
            &format!("{OWNERSHIP} EXPIRATION={}", desk.time + 92 * DAY),
        );
        desk.assert_booked(
            &turn,
            "debit @alice 0.511 XCHAIN, credit @donate 0.511 XCHAIN",
        );
        let fee = turn.rows::<Fee>().remove(0);
        assert_eq!((fee.gas_cost, fee.fee_version), (Some(51_100), 2));
        assert_eq!(
            desk.owner("AAA"),
            ("@alice".into(), Some(first_action(&turn)))
        );
    }
}

#[test]
fn the_fee_comes_out_of_what_the_escrow_leaves() {
    let mut desk = Desk::new();
    let gas = |desk: &Desk, amount| {
        format!(
            "GIVE_TICK=XCHAIN GIVE_AMOUNT={amount} EXPIRATION={}",
            desk.time + 190 * DAY
        )
    };
    desk.each_fails(ORDER, &[(&gas(&desk, "98.46"), "insufficient funds (FEE)")]);
    let turn = desk.offer(ORDER, &gas(&desk, "98.45"));
    desk.assert_booked(
        &turn,
        "debit @alice 99 XCHAIN, escrow @alice 98.45 XCHAIN, credit @donate 0.55 XCHAIN",
    );
}

#[test]
fn a_fee_in_the_coin_needs_prices() {
    let mut desk = Desk::new();
    let no_price = "invalid: no current oracle price for BTC/USD (missing or stale beyond 1800s)";
    for (_, data) in [ORDER, SWAP, DISPENSER].map(|form| write(form, OWNERSHIP)) {
        assert_eq!(
            desk.pay("@alice", &data, &[("@fees", "1")]).statuses,
            [no_price]
        );
        let turn = desk.pay("@alice", &data, &[("@fees", "0")]);
        assert_eq!(turn.statuses, ["invalid: fee output has zero value"]);
    }
}

#[test]
fn other_chains_take_no_fee_from_a_balance() {
    let mut desk = Desk(Story::on(
        ChainId::new(Coin::Ltc, Network::Regtest),
        1,
        1_000,
    ));
    desk.ok("@alice", "ISSUE|0|XCHAIN|1000||8||1000");
    let long = "GIVE_COIN=LTC GET_COIN=LTC GIVE_TICK=XCHAIN GET_TICK=XCHAIN EXPIRATION=9000000";
    for form in [ORDER, SWAP, DISPENSER] {
        desk.each_fails(
            form,
            &[(long, "insufficient fee (native coin output required)")],
        );
    }
}

#[test]
fn even_an_invalid_offer_gives_ids_to_its_names() {
    for form in [ORDER, SWAP, DISPENSER] {
        let mut desk = Desk(Story::on(BTC_REGTEST, 1, 1_000));
        let turn = desk.offer(
            form,
            "GIVE_COIN=x GIVE_TICK=Zed GET_TICK=abe GET_ADDRESS=junk",
        );
        assert_eq!(desk.new_names(&turn), "@alice junk Zed abe");
    }
}

#[test]
fn an_address_reference_is_resolved() {
    let mut desk = Desk::new();
    let bob = desk.address_id("{bob}");
    let turn = desk.offer(ORDER, &format!("GET_ADDRESS=^{bob}"));
    assert_eq!(turn.rows::<Order>()[0].get_address_id, Some(bob));
}

#[test]
fn a_dangling_reference_has_its_own_status_from_its_gate() {
    for form in [ORDER, SWAP, DISPENSER] {
        Desk::mainnet(962_999).each_fails(
            form,
            &[
                ("GET_ADDRESS=^999", "GET_ADDRESS (format)"),
                ("GET_ADDRESS=^999", "GET_ADDRESS (unresolvable ^id)"),
            ],
        );
    }
}

#[test]
fn a_cross_chain_offer_rests_until_the_hub_matches_it() {
    let abroad = "GET_COIN=LTC GET_ADDRESS=@alice";
    for form in [ORDER, SWAP] {
        let mut desk = Desk::new();
        desk.open(form, MIRROR);
        let turn = desk.offer(form, abroad);
        desk.assert_booked(&turn, "debit @alice 10 AAA, escrow @alice 10 AAA");
        let turn = desk.offer(form, &format!("{abroad} GET_TICK=FAR GET_AMOUNT=any"));
        assert_eq!(
            (desk.new_names(&turn), turn.statuses),
            ("FAR".into(), vec!["valid".into()])
        );
    }
    Desk::mainnet(970_000).open(ORDER, abroad);
    let litecoin = "GET_COIN=LTC GET_ADDRESS=LXChainCN6yjHVqqS9tYzYVYZ8CCZcSx72";
    Desk::mainnet(970_000).open(SWAP, litecoin);
}

#[test]
fn only_a_swap_reads_its_address_as_one_of_the_paying_chain() {
    let mut desk = Desk::mainnet(970_000);
    let litecoin = "GET_COIN=LTC GET_ADDRESS=LXChainCN6yjHVqqS9tYzYVYZ8CCZcSx72";
    desk.each_fails(ORDER, &[(litecoin, "GET_ADDRESS (format)")]);
    desk.each_fails(
        SWAP,
        &[("GET_COIN=LTC GET_ADDRESS=@alice", "GET_ADDRESS (format)")],
    );
}
