use xchaind::storage::registry::indexer::Send;

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status_in_every_version() {
    for version in 0..=3 {
        let mut story = gold();
        story.valid(ALICE, "ISSUE|0|STILL");
        story.valid(ALICE, "SLEEP|1|-1|STILL");
        story.valid(CAROL, "SLEEP|0|-1");
        story.valid(DAVE, "ADDRESS|0||1");
        block_only(&mut story, "{bob}");
        let cases = [
            (CAROL, "NONE|x|x", "TICK (unknown)"),
            (CAROL, "GOLD|0.001|x", "AMOUNT (format)"),
            (CAROL, "GOLD|1|x", "DESTINATION (format)"),
            (CAROL, "GOLD|1|^3", "DESTINATION (format)"),
            (CAROL, "STILL|1|{bob}", "SOURCE (sleeping)"),
            (BOB, "STILL|1|{bob}", "TICK (sleeping)"),
            (BOB, "GOLD|1|{bob}", "SOURCE (not authorized)"),
            (ALICE, "GOLD|101|{bob}|;", "DESTINATION (not authorized)"),
            (ALICE, "GOLD|101|{dave}", "MEMO (required)"),
            (ALICE, "GOLD|100.01|{dave}|m", "insufficient funds"),
        ];
        for (source, leg, reason) in cases {
            story.refuses(source, &[(&format!("SEND|{version}|{leg}"), reason)]);
        }
        refuses_bad_memos(
            &mut story,
            &format!("SEND|{version}|GOLD|101|{DAVE}|<memo>"),
        );
        story.valid(
            ALICE,
            &format!("SEND|{version}|GOLD|100|{DAVE}|{}", "m".repeat(250)),
        );
    }
}

#[test]
fn an_unknown_version_is_recorded_as_the_tick() {
    let mut story = gold();
    let turn = story.act(ALICE, "SEND|4|7|1|{bob}");
    assert_eq!(turn.statuses, ["invalid: VERSION (unknown)"]);
    let row: Send = row(&turn);
    assert_eq!(
        (row.tick_id, row.amount, row.destination_id),
        (Some(story.tick_id("4")), Some("7".into()), None)
    );
}

#[test]
fn each_version_places_its_memos() {
    let cases: [(&str, &[&str]); 7] = [
        ("0|GOLD|1.0|{bob}|m", &["1.0|m"]),
        ("0|GOLD|1|{bob}|m|surplus", &["1|"]),
        ("1|GOLD|1|{bob}|2|{carol}", &["1|", "2|"]),
        ("1|GOLD|1|{bob}|2|{carol}|m", &["1|m", "2|m"]),
        ("2|GOLD|1|{bob}|XCHAIN|2|{bob}|m", &["1|m", "2|m"]),
        ("3|GOLD|1|{bob}|a|XCHAIN|2|{bob}|b|surplus", &["1|a", "2|b"]),
        ("1|GOLD|1", &[]),
    ];
    for (fields, legs) in cases {
        let rows = gold().act(ALICE, &format!("SEND|{fields}")).rows::<Send>();
        assert_eq!(
            Vec::from_iter(rows.into_iter().map(|row| texts([row.amount, row.memo_id]))),
            legs,
            "{fields}"
        );
    }
}

#[test]
fn legs_fail_alone_against_a_running_balance() {
    let mut story = gold();
    let data = "SEND|1|GOLD|60|{bob}|60|{carol}|40|{dave}";
    assert_eq!(
        verdicts(&mut gold(), ALICE, data),
        ["valid", "insufficient funds", "valid"]
    );
    assert_eq!(
        mappings(&mut gold(), ALICE, data),
        ["GOLD", "alice", "bob", "dave"]
    );
    assert_eq!(
        entries(&mut story, ALICE, data),
        ["alice -100 GOLD", "bob +60 GOLD", "dave +40 GOLD"]
    );
    assert_eq!(
        [story.balance(ALICE, "GOLD"), story.supply("GOLD")],
        ["0", "100"]
    );
}

#[test]
fn like_legs_are_summed_before_they_are_checked() {
    let mut story = gold();
    let rows = story
        .act(
            ALICE,
            "SEND|3|GOLD|1|{bob}|a|GOLD|5|{carol}|b|GOLD|2.50|{bob}|c",
        )
        .rows::<Send>();
    assert_eq!(
        Vec::from_iter(rows.into_iter().map(|row| texts([row.amount, row.memo_id]))),
        ["3.5|c", "5|b"]
    );
    for (a, b, sum) in [
        ("5", "-3", "2"),
        ("0.004", "0.001", "0.01"),
        ("Infinity", "1", "0"),
        ("1e400", "1", "0"),
    ] {
        let booked = entries(
            &mut story,
            ALICE,
            &format!("SEND|1|GOLD|{a}|{BOB}|{b}|{BOB}"),
        );
        assert_eq!(
            booked,
            [format!("alice -{sum} GOLD"), format!("bob +{sum} GOLD")]
        );
    }
    story.refuses(
        ALICE,
        &[
            ("SEND|1|GOLD|1|{bob}|-2|{bob}", "AMOUNT (format)"),
            ("SEND|1|GOLD|50|{bob}|50|{bob}", "insufficient funds"),
            // This sum is spelled 1.5e+21, which seems to have five decimals.
            ("SEND|1|GOLD|1e21|{bob}|5e20|{bob}", "AMOUNT (format)"),
        ],
    );
}

#[test]
fn entries_are_never_netted_and_zeros_are_written() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, ALICE, "SEND|0|gold|1|{alice}"),
        ["alice +1 GOLD", "alice -1 GOLD"]
    );
    assert_eq!(
        entries(&mut story, BOB, "SEND|0|^2||{carol}"),
        ["bob -0 GOLD", "carol +0 GOLD"]
    );
    assert_eq!(
        entries(&mut story, BOB, "SEND|0|XCHAIN|3e-8|{carol}"),
        ["bob -0.00000003 XCHAIN", "carol +0.00000003 XCHAIN"]
    );
}

#[test]
fn ticks_get_ids_in_leg_order_and_then_the_gas_token() {
    let data = "SEND|2|B|1|{erin}|a|1|junk|A|1|{dave}";
    assert_eq!(
        new_names(&mut empty(), ALICE, data),
        ["B", "a", "XCHAIN", "alice", "erin", "junk", "dave"]
    );
}

#[test]
fn the_first_mention_fixes_a_ticks_spelling() {
    let mut story = gold();
    story.refuses(BOB, &[("SEND|0|sIlver|1|{carol}", "TICK (unknown)")]);
    story.valid(ALICE, "ISSUE|0|SILVER");
    assert_eq!(
        entries(&mut story, BOB, "MINT|0|SILVER|1"),
        ["bob +1 sIlver"]
    );
}

#[test]
fn lists_count_as_they_were_named_and_an_empty_one_allows_nobody() {
    let mut story = gold();
    let list = allow_only(&mut story, "{alice}|{bob}");
    story.valid(ALICE, &format!("LIST|1|1|{list}||{CAROL}"));
    story.valid(ALICE, &format!("LIST|1|2|{list}||{BOB}"));
    story.valid(ALICE, "SEND|0|GOLD|1|{bob}");
    story.refuses(
        ALICE,
        &[("SEND|0|GOLD|1|{carol}", "DESTINATION (not authorized)")],
    );
    allow_only(&mut story, "");
    story.refuses(ALICE, &[("SEND|0|GOLD|1|{bob}", "SOURCE (not authorized)")]);
}

#[test]
fn a_tick_spelled_as_a_javascript_property_has_no_funds() {
    let mut story = gold();
    let list = story.valid(ALICE, "LIST|0|2||{bob}");
    story.valid(ALICE, &issue("valueOf MINT_SUPPLY=5"));
    for data in [
        "SEND|0|valueOf|1|{bob}",
        "DESTROY|0|valueOf|1",
        &format!("AIRDROP|0|valueOf|1|{list}"),
    ] {
        story.refuses(ALICE, &[(data, "insufficient funds")]);
        story.valid(ALICE, &data.replace("valueOf", "VALUEOF"));
    }
}
