use xchaind::storage::registry::indexer::Mint;

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(ALICE, &issue("SHUT LOCK_MINT=1"));
    story.valid(ALICE, &issue("STILL"));
    story.valid(ALICE, "SLEEP|1|-1|STILL");
    story.valid(ALICE, &issue("GOLD MAX_MINT=950 MINT_ADDRESS_MAX=950"));
    block_only(&mut story, "{bob}");
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("MINT|1|GOLD|1", "VERSION (unknown)"),
            ("MINT|0|NONE|1|^99", "DESTINATION (unresolvable ^id)"),
            ("MINT|0|NONE|x", "TICK (unknown)"),
            ("MINT|0|SHUT|x", "LOCK_MINT"),
            ("MINT|0|GOLD|0.001|x", "AMOUNT (format)"),
            ("MINT|0|GOLD|1|x", "DESTINATION (format)"),
            ("MINT|0|STILL|1", "SOURCE (sleeping)"),
        ],
    );
    refuses_bad_memos(&mut story, "MINT|0|GOLD|951||<memo>");
    story.refuses(
        BOB,
        &[
            ("MINT|0|STILL|1||;", "TICK (sleeping)"),
            ("MINT|0|GOLD|951", "AMOUNT > MAX_MINT"),
            ("MINT|0|GOLD|900.01", "mint exceeds MAX_SUPPLY"),
            ("MINT|0|GOLD|900", "SOURCE (not authorized)"),
        ],
    );
    story.refuses(
        ALICE,
        &[("MINT|0|GOLD|900|{bob}", "DESTINATION (not authorized)")],
    );
    story.valid(ALICE, "MINT|0|GOLD|900");
}

#[test]
fn both_ends_of_the_window_are_inside_it() {
    let mut story = gold();
    let (start, stop) = (story.height + 3, story.height + 4);
    story.valid(ALICE, &format!("ISSUE|2|GOLD||||5|{start}|{stop}"));
    story.refuses(
        BOB,
        &[
            ("MINT|0|GOLD|6", "mint exceeds MINT_ADDRESS_MAX"),
            ("MINT|0|GOLD|1", "MINT_START_BLOCK"),
        ],
    );
    story.valid(BOB, "MINT|0|GOLD|1");
    story.valid(BOB, "MINT|0|GOLD|1");
    story.refuses(BOB, &[("MINT|0|GOLD|1", "MINT_STOP_BLOCK")]);
}

#[test]
fn what_an_address_was_minted_counted_against_it_until_the_flag_day() {
    for (time, verdict) in [
        (FLAG_DAY - 1, "mint exceeds MINT_ADDRESS_MAX"),
        (FLAG_DAY, "valid"),
    ] {
        let mut story = mainnet(970_000, time - 20);
        story.valid(BOB, "MINT|0|GOLD|5|{carol}");
        story.valid(ALICE, &issue("GOLD MINT_ADDRESS_MAX=5"));
        assert_eq!(verdicts(&mut story, CAROL, "MINT|0|GOLD|1"), [verdict]);
        story.refuses(
            BOB,
            &[("MINT|0|GOLD|0.01", "mint exceeds MINT_ADDRESS_MAX")],
        );
        story.valid(ALICE, "MINT|0|GOLD|5");
    }
}

#[test]
fn a_token_without_a_cap_cannot_be_minted_on_mainnet() {
    for (mut story, verdict) in [
        (gold(), "valid"),
        (
            mainnet(970_000, BATCH_LIMITS_DAY),
            "mint exceeds MAX_SUPPLY",
        ),
    ] {
        story.valid(ALICE, "ISSUE|0|OPEN");
        assert_eq!(verdicts(&mut story, BOB, "MINT|0|OPEN|1"), [verdict]);
    }
}

#[test]
fn on_mainnet_a_dangling_reference_was_at_first_a_bad_format() {
    let data = "MINT|0|GOLD|1|^99";
    mainnet(EDITS_HEIGHT - 1, FLAG_DAY).refuses(
        BOB,
        &[
            (data, "DESTINATION (format)"),
            (data, "DESTINATION (unresolvable ^id)"),
        ],
    );
}

#[test]
fn minted_tokens_pass_through_the_source() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, BOB, "MINT|0|GOLD|2|^4"),
        ["bob +2 GOLD", "bob -2 GOLD", "carol +2 GOLD"]
    );
    assert_eq!(
        entries(&mut story, BOB, "MINT|0|GOLD|3|{bob}"),
        ["bob +3 GOLD"]
    );
    assert_eq!(entries(&mut story, BOB, "MINT|0|GOLD|0"), ["bob +0 GOLD"]);
    assert_eq!(entries(&mut story, BOB, "MINT|0|GOLD||{carol}"), NONE);
    assert_eq!(story.supply("GOLD"), "105");
}

#[test]
fn amounts_are_read_as_javascript_reads_them() {
    let mut story = gold();
    for (text, booked) in [
        ("007", "7"),
        ("+5", "5"),
        ("5.", "5"),
        ("1e2", "100"),
        ("0x10", "16"),
        ("0b11", "3"),
        ("1e-3", "0.001"),
        ("1e-30", "0"),
    ] {
        assert_eq!(
            entries(&mut story, BOB, &format!("MINT|0|GOLD|{text}")),
            [format!("bob +{booked} GOLD")]
        );
    }
    for text in [".5", "-1", "1.2.3", "Infinity", "1e400", "1,5", "1.5e2"] {
        story.refuses(BOB, &[(&format!("MINT|0|GOLD|{text}"), "AMOUNT (format)")]);
    }
}

#[test]
fn on_mainnet_entries_were_at_first_rounded_to_the_tokens_decimals() {
    let mut story = mainnet(966_499, FLAG_DAY);
    assert_eq!(
        entries(&mut story, BOB, "MINT|0|GOLD|5e-3"),
        ["bob +0.01 GOLD"]
    );
    assert_eq!(
        entries(&mut story, BOB, "MINT|0|GOLD|5e-3"),
        ["bob +0.005 GOLD"]
    );
}

#[test]
fn an_invalid_mint_still_has_its_row_ids_and_mappings() {
    let mut story = gold();
    let row: Mint = row(&story.act(BOB, "MINT|0|NONE|1.50|junk|m"));
    assert_eq!((row.tick_id, row.destination_id), (Some(3), Some(6)));
    assert_eq!(texts([row.amount, row.memo_id]), "1.50|m");
    assert_eq!(
        mappings(&mut story, BOB, "MINT|0|NONE|1|junk"),
        ["NONE", "bob", "junk"]
    );
    assert_eq!(
        new_names(&mut empty(), BOB, "MINT|0|NONE|1|{dave}"),
        ["NONE", "bob", "dave"]
    );
}
