use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::indexer::Issue;

use super::support::*;

const LOCKS: [&str; 7] = [
    "LOCK_MAX_SUPPLY",
    "LOCK_MINT",
    "LOCK_MINT_SUPPLY",
    "LOCK_MAX_MINT",
    "LOCK_DESCRIPTION",
    "LOCK_SLEEP",
    "LOCK_CALLBACK",
];

#[test]
fn a_name_is_checked_from_its_references_to_its_length() {
    let mut story = gold();
    story.valid(BOB, "ISSUE|0|BOBS");
    story.valid(ALICE, "ISSUE|0|SOLD");
    put_up_for_sale(&mut story, "SOLD");
    story.refuses(
        ALICE,
        &[
            ("ISSUE|7|NEW", "VERSION (unknown)"),
            ("ISSUE|0|A B", "TICK (character)"),
        ],
    );
    refuses_issues(
        &mut story,
        &[
            (
                ". TRANSFER=^99 TRANSFER_SUPPLY=^99",
                "TRANSFER (unresolvable ^id)",
            ),
            (
                ". TRANSFER_SUPPLY=^02",
                "TRANSFER_SUPPLY (unresolvable ^id)",
            ),
            ("", "TICK (null)"),
            (".A", "TICK (period)"),
            ("GOLD.", "TICK (period)"),
            ("NEW.é", "TICK (parent unknown)"),
            ("GOLD.A.B", "TICK (parent unknown)"),
            ("BOBS.é", "TICK (parent issued by another address)"),
            ("SOLD.é", "TICK (parent ownership escrowed)"),
            ("^é", "TICK (character)"),
            ("A;B", "TICK (character)"),
            ("^A", "TICK (id)"),
            ("^2.5", "TICK (caret dot)"),
            (&"A".repeat(251), "TICK (length)"),
        ],
    );
    for name in [
        &"A".repeat(250),
        "~!@#$%^&*()_+-={}[]:<>?",
        "gold.bar",
        "BTC",
    ] {
        story.valid(ALICE, &issue(name));
    }
}

#[test]
fn outside_regtest_coins_and_the_gas_token_are_reserved() {
    let mut story = mainnet(970_000, BATCH_LIMITS_DAY);
    for name in ["BTC", "LTC", "DOGE", "XCHAIN"] {
        refuses_issues(&mut story, &[(name, "TICK (reserved)")]);
    }
    refuses_issues(&mut story, &[("xchain", "GAS Address")]);
    story.refuses("{gas}", &[("ISSUE|0|BTC", "TICK (reserved)")]);
    story.valid(ALICE, "ISSUE|0|btc");
    let mut litecoin = Story::on(ChainId::new(Coin::Ltc, Network::Testnet), 100, FLAG_DAY);
    litecoin.refuses("{gas}", &[("ISSUE|0|XCHAIN", "TICK (BTC-only)")]);
}

#[test]
fn amounts_and_then_locks_must_be_well_formed() {
    let mut story = gold();
    let amounts = [
        "MAX_SUPPLY",
        "MAX_MINT",
        "MINT_SUPPLY",
        "CALLBACK_AMOUNT",
        "MINT_ADDRESS_MAX",
        "MINT_START_BLOCK",
        "MINT_STOP_BLOCK",
    ];
    let fields = [amounts, LOCKS].concat();
    for (position, first) in fields.iter().enumerate() {
        let words = fields[position..].join("=2.001 ");
        refuses_issues(
            &mut story,
            &[(&format!("GOLD {words}=2.001"), &format!("{first} (format)"))],
        );
    }
}

#[test]
fn amounts_fit_the_decimals_of_the_token_or_else_those_sent() {
    let mut story = gold();
    refuses_issues(
        &mut story,
        &[
            ("NEW MAX_SUPPLY=5. DECIMALS=0", "MAX_SUPPLY (format)"),
            ("NEW MAX_SUPPLY=1.55 DECIMALS=1", "MAX_SUPPLY (format)"),
            ("GOLD MAX_MINT=1.555 DECIMALS=8", "MAX_MINT (format)"),
            (
                "NEW DECIMALS=8 CALLBACK_AMOUNT=0.5",
                "CALLBACK_AMOUNT (format)",
            ),
            (
                "NEW CALLBACK_TICK=GOLD CALLBACK_AMOUNT=0.555",
                "CALLBACK_AMOUNT (format)",
            ),
        ],
    );
    story.valid(ALICE, &issue("NEW MAX_SUPPLY=1.23456 CALLBACK_TICK=GOLD"));
    story.valid(ALICE, "ISSUE|4|NEW|||0.55");
}

#[test]
fn only_a_waking_owner_who_is_not_selling_edits_in_any_version() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    put_up_for_sale(&mut story, "GOLD");
    for version in 0..=5 {
        let data = format!("ISSUE|{version}|GOLD");
        story.refuses(CAROL, &[(&data, "SOURCE (sleeping)")]);
        story.refuses(BOB, &[(&data, "issued by another address")]);
        story.refuses(ALICE, &[(&data, "TICK (ownership escrowed)")]);
    }
    story.refuses(CAROL, &[("ISSUE|3|GOLD|2", "LOCK_MAX_SUPPLY (format)")]);
}

#[test]
fn a_lock_cannot_be_cleared() {
    let mut story = gold();
    story.valid(ALICE, "ISSUE|3|GOLD|1|1|1|1|1|1|1");
    for (position, first) in LOCKS.iter().enumerate() {
        let words = LOCKS[position..].join("=0 ");
        refuses_issues(
            &mut story,
            &[(&format!("GOLD {words}=0"), &format!("{first} (locked)"))],
        );
    }
    refuses_issues(&mut story, &[("GOLD LOCK_MINT=1.0", "LOCK_MINT (locked)")]);
    story.valid(ALICE, "ISSUE|3|GOLD|1|1|1|1|1|1|1");
}

#[test]
fn terms_are_checked_against_each_other_in_order() {
    let mut story = gold();
    let ticks = story.valid(ALICE, "LIST|0|1||GOLD");
    refuses_issues(
        &mut story,
        &[
            (
                "NEW MAX_SUPPLY=1000000000000000000001 DECIMALS=19",
                "MAX_SUPPLY (min/max)",
            ),
            ("NEW MAX_SUPPLY=1e-19", "MAX_SUPPLY (min/max)"),
            ("GOLD MAX_SUPPLY=99.99 DECIMALS=19", "MAX_SUPPLY < SUPPLY"),
            (
                "NEW LOCK_MAX_SUPPLY=1 DECIMALS=19",
                "LOCK_MAX_SUPPLY (no max supply)",
            ),
            ("GOLD DECIMALS=19", "DECIMALS (min/max)"),
            ("NEW DECIMALS=-1", "DECIMALS (min/max)"),
            ("GOLD DECIMALS=02 TRANSFER=x", "DECIMALS (locked)"),
            ("NEW TRANSFER=x TRANSFER_SUPPLY=x", "TRANSFER (bad address)"),
            (
                "GOLD TRANSFER_SUPPLY=x MINT_SUPPLY=1001",
                "TRANSFER_SUPPLY (bad address)",
            ),
            ("GOLD MINT_SUPPLY=1001", "MINT_SUPPLY > MAX_SUPPLY"),
            (
                "GOLD MINT_SUPPLY=900.01 MINT_ADDRESS_MAX=1001",
                "MINT_SUPPLY exceeds MAX_SUPPLY",
            ),
            (
                "GOLD MINT_ADDRESS_MAX=1001 MAX_MINT=1002",
                "MINT_ADDRESS_MAX > MAX_SUPPLY",
            ),
            (
                "GOLD MINT_ADDRESS_MAX=5 MAX_MINT=6 CALLBACK_BLOCK=1",
                "MINT_ADDRESS_MAX < MAX_MINT",
            ),
            (
                &format!("GOLD DESCRIPTION={} CALLBACK_BLOCK=1", "d".repeat(250)),
                "DESCRIPTION (length)",
            ),
            (
                "GOLD CALLBACK_BLOCK=1 ALLOW_LIST=1",
                "CALLBACK_BLOCK (block index)",
            ),
            (
                &format!("GOLD ALLOW_LIST={ticks} BLOCK_LIST=1"),
                "ALLOW_LIST (bad list)",
            ),
            (
                "GOLD BLOCK_LIST=x MINT_START_BLOCK=1",
                "BLOCK_LIST (bad list)",
            ),
            (
                "GOLD MINT_START_BLOCK=2 MINT_STOP_BLOCK=1",
                "MINT_START_BLOCK < BLOCK_INDEX",
            ),
            (
                "GOLD MINT_START_BLOCK=900 MINT_STOP_BLOCK=1",
                "MINT_STOP_BLOCK < BLOCK_INDEX",
            ),
            (
                "GOLD MINT_START_BLOCK=900 MINT_STOP_BLOCK=899 MEMO=;",
                "MINT_STOP_BLOCK < MINT_START_BLOCK",
            ),
        ],
    );
    story.valid(
        ALICE,
        &issue(&format!(
            "NEW MAX_SUPPLY=1e21 CALLBACK_BLOCK=1 DESCRIPTION={}",
            "d".repeat(249)
        )),
    );
    story.valid(ALICE, &issue("GOLD MINT_SUPPLY=900"));
}

#[test]
fn each_version_has_its_own_fields() {
    let mut story = gold();
    for data in [
        &issue("GOLD MEMO=<memo>"),
        "ISSUE|1|GOLD||<memo>",
        "ISSUE|2|GOLD|||||||<memo>",
        "ISSUE|3|GOLD||||||||<memo>",
        "ISSUE|4|GOLD||||<memo>",
        "ISSUE|5|GOLD|||<memo>",
    ] {
        refuses_bad_memos(&mut story, data);
    }
    let [allow, block] = [(); 2].map(|()| story.valid(ALICE, "LIST|0|2||{bob}"));
    story.valid(ALICE, "ISSUE|1|GOLD|shiny");
    story.valid(ALICE, "ISSUE|4|GOLD|700|XCHAIN|0.5");
    story.valid(ALICE, "ISSUE|2|GOLD|5|7|{bob}|9|500|600");
    story.valid(ALICE, &format!("ISSUE|5|GOLD|{allow}|{block}"));
    let last = story.valid(ALICE, "ISSUE|3|GOLD|1|0|1|0|1|0|1");
    let gold = token(&story, "GOLD");
    assert_eq!(
        (gold.action_index, gold.last_action_index),
        (Some(5), Some(last))
    );
    assert_eq!(
        [
            gold.mint_start_block,
            gold.mint_stop_block,
            gold.callback_block,
            gold.callback_tick_id,
            gold.allow_list,
            gold.block_list
        ],
        [500, 600, 700, 1, allow, block].map(Some)
    );
    assert_eq!(
        [
            gold.lock_max_supply,
            gold.lock_description,
            gold.lock_callback,
            gold.lock_mint_supply
        ],
        [true; 4]
    );
    assert_eq!(
        [gold.lock_max_mint, gold.lock_sleep, gold.lock_mint],
        [false; 3]
    );
    assert_eq!(
        texts([
            gold.max_supply,
            gold.max_mint,
            gold.mint_address_max,
            gold.description,
            gold.callback_amount
        ]),
        "1000.00|5.00|9.00|shiny|0.5"
    );
    assert_eq!(
        [story.supply("GOLD"), story.balance(BOB, "GOLD")],
        ["107", "7"]
    );
}

#[test]
fn every_version_creates_a_token_that_does_not_exist() {
    let mut story = Story::new();
    for version in 0..=5 {
        story.valid(BOB, &format!("ISSUE|{version}|T{version}"));
        assert_eq!(story.supply(&format!("T{version}")), "0");
    }
    assert_eq!(story.balance(BOB, "XCHAIN"), "94");
}

#[test]
fn locked_terms_keep_their_text_even_under_a_lock_sent_as_0() {
    for lock in [0, 1] {
        let mut story = gold();
        let terms = "GOLD MAX_SUPPLY=1000 MAX_MINT=5 DESCRIPTION=d CALLBACK_BLOCK=900 CALLBACK_TICK=XCHAIN CALLBACK_AMOUNT=1";
        story.valid(ALICE, &issue(terms));
        story.valid(ALICE, &format!("ISSUE|3|GOLD|{lock}|{lock}|{lock}||{lock}"));
        refuses_issues(
            &mut story,
            &[
                ("GOLD MAX_SUPPLY=1000.0 MAX_MINT=6", "MAX_SUPPLY (locked)"),
                ("GOLD MAX_MINT=5.0 DESCRIPTION=D", "MAX_MINT (locked)"),
                (
                    "GOLD DESCRIPTION=D CALLBACK_BLOCK=1",
                    "DESCRIPTION (locked)",
                ),
                (
                    "GOLD CALLBACK_BLOCK=1 CALLBACK_TICK=GOLD",
                    "CALLBACK_BLOCK (locked)",
                ),
                (
                    "GOLD CALLBACK_TICK=xchain CALLBACK_AMOUNT=2",
                    "CALLBACK_TICK (locked)",
                ),
                ("GOLD CALLBACK_AMOUNT=1.0", "CALLBACK_AMOUNT (locked)"),
            ],
        );
        story.valid(ALICE, &issue(terms));
    }
}

#[test]
fn the_mint_supply_lock_holds_only_when_set_and_from_the_next_issue() {
    let mut story = gold();
    story.valid(ALICE, &issue("GOLD LOCK_MINT_SUPPLY=0"));
    story.valid(ALICE, &issue("GOLD LOCK_MINT_SUPPLY=1 MINT_SUPPLY=1"));
    refuses_issues(
        &mut story,
        &[("GOLD MINT_SUPPLY=1001", "MINT_SUPPLY (locked)")],
    );
}

#[test]
fn callback_terms_are_fixed_while_anyone_else_holds_the_token() {
    let mut story = gold();
    story.valid(ALICE, "ISSUE|4|GOLD|900|XCHAIN|1");
    story.valid(ALICE, "SEND|0|GOLD|1|{bob}");
    story.refuses(
        ALICE,
        &[
            (
                "ISSUE|4|GOLD|901|GOLD|2",
                "CALLBACK_BLOCK (supply distributed)",
            ),
            (
                "ISSUE|4|GOLD|900|GOLD|2",
                "CALLBACK_TICK (supply distributed)",
            ),
            (
                "ISSUE|4|GOLD|900|XCHAIN|2",
                "CALLBACK_AMOUNT (supply distributed)",
            ),
        ],
    );
    story.valid(BOB, "SEND|0|GOLD|1|{alice}");
    story.valid(ALICE, "ISSUE|4|GOLD|901|GOLD|2");
}

#[test]
fn once_a_mint_window_has_opened_an_edit_must_restate_it() {
    let mut story = gold();
    story.valid(
        ALICE,
        &issue(&format!("GOLD MINT_START_BLOCK={}", story.height)),
    );
    story.refuses(
        ALICE,
        &[("ISSUE|1|GOLD|new", "MINT_START_BLOCK < BLOCK_INDEX")],
    );
    story.valid(ALICE, &issue("GOLD DESCRIPTION=new MINT_START_BLOCK=0"));
}

#[test]
fn decimals_only_rise() {
    let mut story = gold();
    for (sent, kept) in [(4, 4), (2, 4), (8, 8)] {
        story.valid(ALICE, &issue(&format!("NEW DECIMALS={sent}")));
        assert_eq!(token(&story, "NEW").decimals, kept);
    }
}

#[test]
fn new_supply_passes_through_the_source() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, ALICE, "ISSUE|2|GOLD||1.50|^3"),
        ["alice +1.5 GOLD", "alice -1.5 GOLD", "bob +1.5 GOLD"]
    );
    assert_eq!(
        entries(&mut story, ALICE, "ISSUE|2|gold||2|{alice}"),
        ["alice +2 GOLD"]
    );
    assert_eq!(
        entries(&mut story, ALICE, "ISSUE|2|^2||0"),
        ["alice +0 GOLD"]
    );
    assert_eq!(entries(&mut story, ALICE, "ISSUE|2|GOLD|||{bob}"), NONE);
    assert_eq!(story.supply("GOLD"), "103.5");
}

#[test]
fn a_transfer_hands_over_the_token_but_not_what_is_minted() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, ALICE, &issue("GOLD MINT_SUPPLY=1 TRANSFER=^3")),
        ["alice +1 GOLD"]
    );
    story.refuses(ALICE, &[("ISSUE|1|GOLD", "issued by another address")]);
    story.valid(BOB, "ISSUE|1|GOLD");
    assert_eq!(person(&story, token(&story, "GOLD").owner_id), "bob");
}

#[test]
fn the_row_keeps_what_was_sent_if_it_is_a_number() {
    let mut story = gold();
    let data = issue(
        "GOLD MAX_SUPPLY=1e3 MAX_MINT=x DECIMALS=19 TRANSFER={bob} TRANSFER_SUPPLY={carol} LOCK_MINT=1.9 LOCK_SLEEP=2 MEMO=m",
    );
    let row: Issue = row(&story.act(ALICE, &data));
    assert_eq!(
        (row.tick_id, row.transfer_id, row.transfer_supply_id),
        (Some(2), Some(3), None)
    );
    assert_eq!(
        texts([
            row.max_supply,
            row.max_mint,
            row.decimals,
            row.lock_mint,
            row.lock_sleep,
            row.memo_id
        ]),
        "1e3|||1||m"
    );
}

#[test]
fn ids_go_to_the_new_owner_then_the_donation_then_the_recipient() {
    let mut story = Story::new();
    let data = issue("NEW MINT_SUPPLY=1 TRANSFER={erin} TRANSFER_SUPPLY={dave} CALLBACK_TICK=BACK");
    assert_eq!(
        new_names(&mut story, ALICE, &data),
        ["NEW", "BACK", "erin", "donate", "dave"]
    );
    assert_eq!(
        new_names(
            &mut story,
            ALICE,
            &issue("NEW TRANSFER=x TRANSFER_SUPPLY=y")
        ),
        ["x", "y"]
    );
}

#[test]
fn it_is_filed_under_the_recipient_but_not_the_new_owner() {
    let data = issue("NEW TRANSFER={bob} TRANSFER_SUPPLY={carol}");
    assert_eq!(
        mappings(&mut gold(), ALICE, &data),
        ["NEW", "XCHAIN", "alice", "carol", "donate"]
    );
}

#[test]
fn with_the_batch_limits_a_bad_name_gives_no_id_to_its_parent() {
    let data = issue("A.B CALLBACK_TICK=C");
    assert_eq!(
        new_names(&mut mainnet(970_000, BATCH_LIMITS_DAY - 1), ALICE, &data),
        ["A", "A.B", "C"]
    );
    assert_eq!(
        new_names(&mut mainnet(970_000, BATCH_LIMITS_DAY), ALICE, &data),
        ["C", "A.B"]
    );
}

#[test]
fn mainnet_rules_change_at_their_times() {
    let cases = [
        (
            FLAG_DAY,
            "GOLD MINT_SUPPLY=901",
            "valid",
            "MINT_SUPPLY exceeds MAX_SUPPLY",
        ),
        (
            FLAG_DAY,
            "NEW LOCK_MAX_SUPPLY=0",
            "LOCK_MAX_SUPPLY (no max supply)",
            "valid",
        ),
        (BATCH_LIMITS_DAY, "^2.5", "valid", "TICK (caret dot)"),
        (
            9_999_999_999,
            "NEW MINT_SUPPLY=1",
            "MINT_SUPPLY > MAX_SUPPLY",
            "valid",
        ),
        (
            9_999_999_999,
            "NEW MINT_ADDRESS_MAX=1",
            "MINT_ADDRESS_MAX > MAX_SUPPLY",
            "valid",
        ),
    ];
    for (time, words, before, after) in cases {
        for (time, verdict) in [(time - 1, before), (time, after)] {
            assert_eq!(
                verdicts(&mut mainnet(970_000, time), ALICE, &issue(words)),
                [verdict],
                "{words}"
            );
        }
    }
}

#[test]
fn on_mainnet_a_dangling_reference_was_at_first_a_bad_address() {
    let mut story = mainnet(EDITS_HEIGHT - 1, FLAG_DAY);
    refuses_issues(
        &mut story,
        &[
            ("GOLD TRANSFER=^99", "TRANSFER (bad address)"),
            ("GOLD TRANSFER=^99", "TRANSFER (unresolvable ^id)"),
        ],
    );
}

#[test]
fn an_id_that_stands_for_nothing_is_paid_for_and_makes_no_token() {
    assert_eq!(
        entries(&mut gold(), ALICE, &issue("^99 MINT_SUPPLY=5")),
        ["alice +5 nothing", "alice -1 XCHAIN", "donate +1 XCHAIN"]
    );
}
