//! DISPENSER: opening one, and refilling it.

use super::desk::*;
use crate::memory::BTC_REGTEST;
use crate::story::Story;

const ORACLE: &str = "FIAT_CODE=USD ORACLE_ADDRESS=@carol";
const NO_PRICE: &str = "ORACLE_ADDRESS (no effective oracle price)";
const NOT_PERMITTED: &str = "GET_ADDRESS (dispenser not permitted)";

fn refill_form(dispenser: u64) -> String {
    format!("DISPENSER|2 INDEX={dispenser} GIVE_ESCROW=1 EXPIRATION= ALLOW_LIST= BLOCK_LIST= MEMO=")
}

#[test]
fn checks_come_in_order() {
    let mut desk = Desk::new();
    let ticks = desk.add_obstacles();
    let no_unit = "GIVE_AMOUNT (required and greater than 0 when GIVE_OWNERSHIP=0)";
    let no_amount = "FIAT_AMOUNT (required when FIAT_CODE is set without ORACLE_ADDRESS)";
    desk.fails_in_order(
        DISPENSER,
        &[
            ("GET_ADDRESS=^999", "GET_ADDRESS (unresolvable ^id)"),
            ("ORACLE_ADDRESS=^999", "ORACLE_ADDRESS (unresolvable ^id)"),
            ("GIVE_COIN=ETH", "GIVE_COIN (unsupported COIN network)"),
            ("GET_COIN=ETH", "GET_COIN (unsupported COIN network)"),
            ("GIVE_COIN=LTC", "GIVE_COIN (network)"),
            ("GET_COIN=LTC", "GET_COIN (network)"),
            ("GIVE_TICK=", "GIVE_TICK (unknown)"),
            ("GET_TICK=NONE", "GET_TICK (unknown)"),
            ("FIAT_CODE=usd", "FIAT_CODE (unsupported FIAT)"),
            ("FIAT_CODE=EUR FIAT_AMOUNT= ORACLE_ADDRESS=", no_amount),
            (
                "FIAT_AMOUNT=1",
                "FIAT_CODE (required when FIAT_AMOUNT is set)",
            ),
            (
                "FIAT_CODE= FIAT_AMOUNT=",
                "FIAT_CODE (required when ORACLE_ADDRESS is set)",
            ),
            ("ORACLE_ADDRESS=nowhere", "ORACLE_ADDRESS (format)"),
            ("GIVE_AMOUNT=-1", "GIVE_AMOUNT (format)"),
            ("GIVE_ESCROW=lots", "GIVE_ESCROW (format)"),
            ("GIVE_OWNERSHIP=2", "GIVE_OWNERSHIP (format)"),
            ("GIVE_AMOUNT=0", no_unit),
            ("GET_TICK=NFT", "GET_AMOUNT (format)"),
            ("GET_ADDRESS=C:BTC:5", "GET_ADDRESS (format)"),
            ("EXPIRATION=1.5", "EXPIRATION (format)"),
            ("FIAT_AMOUNT=1.001", "FIAT_AMOUNT (format)"),
            (ORACLE, NO_PRICE),
            ("SOURCE=@erin", "SOURCE (sleeping)"),
            ("GIVE_TICK=NAP", "TICK (sleeping)"),
            ("MEMO=@long;", "MEMO (semicolon)"),
            ("MEMO=@long", "MEMO (length)"),
            ("SOURCE=@alice", "SOURCE (not authorized)"),
            (
                "SOURCE=@bob GIVE_TICK=VIP GET_ADDRESS=@dave",
                "GET_ADDRESS (not authorized)",
            ),
            ("GET_ADDRESS=@carol", NOT_PERMITTED),
            ("EXPIRATION=1", "EXPIRATION (past)"),
            ("ALLOW_LIST=999", "ALLOW_LIST (unknown)"),
            (&format!("ALLOW_LIST={ticks}"), "ALLOW_LIST (unsupported)"),
            ("BLOCK_LIST=999", "BLOCK_LIST (unknown)"),
            (&format!("BLOCK_LIST={ticks}"), "BLOCK_LIST (unsupported)"),
            ("GIVE_ESCROW=1001", "insufficient funds (GIVE_ESCROW)"),
            ("EXPIRATION=9999999999", "insufficient funds (FEE)"),
        ],
    );
}

#[test]
fn ownership_checks_come_in_order() {
    let mut desk = Desk::new();
    desk.open(ORDER, OWNERSHIP);
    desk.fails_in_order(
        DISPENSER,
        &[
            (
                "GIVE_AMOUNT=1",
                "GIVE_AMOUNT (must be empty when GIVE_OWNERSHIP=1)",
            ),
            (
                "GIVE_ESCROW=0",
                "GIVE_ESCROW (must be empty when GIVE_OWNERSHIP=1)",
            ),
            ("SOURCE=@bob", "SOURCE (not GIVE_TICK owner)"),
            (OWNERSHIP, "GIVE_TICK (ownership already escrowed)"),
            ("GET_TICK=NFT", "GET_AMOUNT (format)"),
        ],
    );
}

#[test]
fn it_locks_its_stock_if_that_is_given() {
    let mut desk = Desk::new();
    let turn = desk.offer(DISPENSER, "GET_TICK=BBB GET_ADDRESS=@dave");
    desk.assert_booked(&turn, "debit @alice 100 AAA, escrow @alice 100 AAA");
    assert_eq!(desk.filed(&turn, 0), "@alice @dave AAA BBB");
    let turn = desk.offer(DISPENSER, "GIVE_ESCROW=");
    desk.assert_booked(&turn, "");
    assert_eq!(desk.history(first_action(&turn)), "open");
}

#[test]
fn any_spelling_of_the_gas_tick_is_summed_with_the_fee() {
    let mut desk = Desk::new();
    let end = desk.time + 190 * DAY;
    let turn = desk.offer(
        DISPENSER,
        &format!("GIVE_TICK=xchain GIVE_ESCROW=10 EXPIRATION={end}"),
    );
    desk.assert_booked(
        &turn,
        "debit @alice 10.55 XCHAIN, escrow @alice 10 XCHAIN, credit @donate 0.55 XCHAIN",
    );
}

#[test]
fn a_gas_tick_stored_in_lower_case_cannot_be_locked_along_with_a_fee() {
    let mut desk = Desk(Story::on(BTC_REGTEST, 1, 1_000));
    desk.send("@alice", "ORDER|0|BTC|xchain");
    desk.ok("@alice", "ISSUE|0|XCHAIN|1000||8||1000");
    let dispenser = desk.open(DISPENSER, "GIVE_TICK=XCHAIN");
    for form in [DISPENSER, &refill_form(dispenser)] {
        desk.each_fails(
            form,
            &[(
                "GIVE_TICK=XCHAIN EXPIRATION=9000000",
                "TICK (spelled in two ways)",
            )],
        );
    }
}

#[test]
fn a_name_that_every_javascript_object_has_passes_for_a_currency() {
    let mut desk = Desk::new();
    let currencies = "USD CAD AUD MXN GBP JPY CNY CHF BRL INR EUR KRW".split(' ');
    for code in currencies.chain(["constructor", "toString", "__proto__"]) {
        desk.open(
            DISPENSER,
            &format!("GIVE_ESCROW= FIAT_CODE={code} FIAT_AMOUNT=1.50"),
        );
    }
}

#[test]
fn another_address_must_be_unused_or_willing_or_have_hosted_this_source() {
    let mut desk = Desk::new();
    desk.open(DISPENSER, "GET_ADDRESS=@dave");
    desk.open(DISPENSER, "GET_ADDRESS=@dave");
    for _ in 0..2 {
        desk.each_fails(
            DISPENSER,
            &[("SOURCE=@bob GET_ADDRESS=@dave", NOT_PERMITTED)],
        );
    }
    desk.ok("@dave", "ADDRESS|0|||2");
    desk.open(DISPENSER, "SOURCE=@bob GET_ADDRESS=@dave");

    let first_use = ("@erin".into(), "MINT|0|AAA|1".into());
    let turn = desk.together(&[first_use, write(DISPENSER, "GET_ADDRESS=@erin")]);
    assert_eq!(turn.statuses, ["valid"; 2]);
}

#[test]
fn before_its_gate_an_unused_address_cannot_be_told() {
    assert!(
        Desk::mainnet(960_999)
            .halt(DISPENSER, "GET_ADDRESS=@dave")
            .contains("UTXO tracker")
    );
    Desk::mainnet(961_000).open(DISPENSER, "GET_ADDRESS=@dave");
    let mut desk = Desk::mainnet(960_000);
    desk.ok("@dave", "ADDRESS|0|||2");
    desk.open(DISPENSER, "GET_ADDRESS=@dave");
}

#[test]
fn an_oracle_needs_a_price_only_for_stock() {
    let mut desk = Desk::new();
    let dispenser = desk.open(DISPENSER, &format!("{ORACLE} GIVE_ESCROW=0"));
    desk.each_fails(&refill_form(dispenser), &[("SOURCE=@bob", NO_PRICE)]);
}

#[test]
fn well_formed_addresses_get_their_ids_first_and_in_byte_order() {
    let mut sorted = ["@dave", "@erin"];
    sorted.sort_by_key(|name| Desk::new().expand(name));
    let [low, high] = sorted;
    let cases = [
        ([high, low], [low, high]),
        ([low, high], [low, high]),
        (["0", low], [low, "0"]),
        (["z", "a"], ["z", "a"]),
    ];
    for ([host, oracle], expected) in cases {
        let mut desk = Desk::new();
        let turn = desk.offer(
            DISPENSER,
            &format!("GET_ADDRESS={host} ORACLE_ADDRESS={oracle}"),
        );
        assert_eq!(desk.new_names(&turn), expected.join(" "));
    }
}

#[test]
fn a_missing_address_takes_an_id_as_javascript_spells_it() {
    let cases = [
        ("DISPENSER|1|999", "undefined"),
        ("DISPENSER|9", "undefined"),
        ("DISPENSER|0", "null"),
    ];
    for (data, name) in cases {
        let mut desk = Desk::new();
        let turn = desk.send("@alice", data);
        assert_eq!(desk.new_names(&turn), name);
    }
}

#[test]
fn a_refill_is_paid_by_whoever_sends_it() {
    let mut desk = Desk::new();
    desk.ok("@bob", "ADDRESS|0|||2");
    let refill = refill_form(desk.open(DISPENSER, "GET_ADDRESS=@bob"));
    let turn = desk.offer(&refill, "SOURCE=@bob GIVE_ESCROW=0.5");
    desk.assert_booked(&turn, "debit @bob 0.5 AAA, escrow @bob 0.5 AAA");
    desk.fails_in_order(
        &refill,
        &[
            ("GIVE_ESCROW=-1", "GIVE_ESCROW (format)"),
            ("EXPIRATION=x", "EXPIRATION (format)"),
            ("BLOCK_LIST=999", "BLOCK_LIST (unknown)"),
            ("GIVE_ESCROW=901", "insufficient funds (GIVE_ESCROW)"),
            ("EXPIRATION=9999999999", "insufficient funds (FEE)"),
        ],
    );
    let turn = desk.at(desk.time + 90 * DAY);
    desk.assert_booked(&turn, "credit @alice 100.5 AAA, escrow @alice -100.5 AAA");
}

#[test]
fn from_its_gate_the_sixth_refill_is_refused_and_an_ownership_takes_none() {
    let mut desk = Desk::mainnet(970_000);
    let [stocked, ownership] =
        ["", OWNERSHIP].map(|changes| refill_form(desk.open(DISPENSER, changes)));
    for form in [&stocked; 6].into_iter().chain([&ownership]) {
        desk.open(form, "");
    }
    desk.time = FLAG_DAY;
    desk.each_fails(
        &stocked,
        &[(
            "EXPIRATION=1",
            "MAX_REFILLS (dispenser refill limit reached)",
        )],
    );
    desk.each_fails(
        &ownership,
        &[(
            "GIVE_ESCROW=0",
            "GIVE_ESCROW (must be empty when GIVE_OWNERSHIP=1)",
        )],
    );
    desk.open(&stocked, "GIVE_ESCROW=0");
    desk.open(&ownership, "GIVE_ESCROW=");
}

#[test]
fn only_refills_above_zero_and_in_decimal_count_towards_the_five() {
    let mut desk = Desk::new();
    let refill = refill_form(desk.open(DISPENSER, ""));
    for amount in ["0", "", "0x10", "1", "1", "1", "1", "1e0"] {
        desk.open(&refill, &format!("GIVE_ESCROW={amount}"));
    }
    desk.each_fails(
        &refill,
        &[(
            "GIVE_ESCROW=0x10",
            "MAX_REFILLS (dispenser refill limit reached)",
        )],
    );
}
