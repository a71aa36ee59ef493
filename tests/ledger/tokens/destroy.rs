use xchaind::storage::registry::indexer::Destroy;

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status_in_every_version() {
    for version in 0..=2 {
        let mut story = gold();
        story.valid(ALICE, "ISSUE|0|STILL");
        story.valid(ALICE, "SLEEP|1|-1|STILL");
        story.valid(CAROL, "SLEEP|0|-1");
        block_only(&mut story, "{bob}");
        let cases = [
            (CAROL, "NONE|x", "TICK (unknown)"),
            (CAROL, "GOLD|0.001", "AMOUNT (format)"),
            (CAROL, "STILL|1", "SOURCE (sleeping)"),
            (BOB, "STILL|1|;", "TICK (sleeping)"),
            (BOB, "GOLD|1|;", "MEMO (semicolon)"),
            (BOB, "GOLD|1", "SOURCE (not authorized)"),
            (ALICE, "GOLD|100.01", "insufficient funds"),
        ];
        for (source, leg, reason) in cases {
            story.refuses(source, &[(&format!("DESTROY|{version}|{leg}"), reason)]);
        }
        refuses_bad_memos(&mut story, &format!("DESTROY|{version}|GOLD|1|<memo>"));
    }
    gold().refuses(ALICE, &[("DESTROY|3|GOLD|1", "VERSION (unknown)")]);
}

#[test]
fn legs_merge_by_tick_and_memo() {
    let cases: [(&str, &[&str]); 5] = [
        ("|0|GOLD|1|m|surplus", &["1|"]),
        ("|1|GOLD|1|XCHAIN|5|GOLD|2|m", &["3|m", "5|m"]),
        ("|2|GOLD|1|a|GOLD|2|b|GOLD|4|a", &["5|a", "2|b"]),
        ("|2|GOLD|1||GOLD|2", &["1|", "2|"]),
        ("", &[]),
    ];
    for (fields, legs) in cases {
        let rows = gold()
            .act(ALICE, &format!("DESTROY{fields}"))
            .rows::<Destroy>();
        assert_eq!(
            Vec::from_iter(rows.into_iter().map(|row| texts([row.amount, row.memo_id]))),
            legs,
            "{fields}"
        );
    }
}

#[test]
fn destroyed_tokens_can_be_minted_again() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, ALICE, "DESTROY|2|GOLD|60|a|GOLD|60|b|GOLD|10|c"),
        ["alice -70 GOLD"]
    );
    assert_eq!(story.supply("GOLD"), "30");
    story.valid(BOB, "MINT|0|GOLD|970");
}

#[test]
fn every_leg_gets_its_id_and_mapping() {
    assert_eq!(
        new_names(&mut empty(), ALICE, "DESTROY|1|B|1|A|1"),
        ["B", "A", "XCHAIN", "alice"]
    );
    assert_eq!(
        new_names(&mut gold(), ALICE, "DESTROY|SILVER|1"),
        ["SILVER"]
    );
    assert_eq!(
        mappings(&mut gold(), ALICE, "DESTROY|1|GOLD|1|A|1"),
        ["A", "GOLD", "alice"]
    );
}
