use xchaind::storage::registry::indexer::AddressOptions;

use super::support::*;

#[test]
fn formats_are_checked_before_values() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("ADDRESS|2", "VERSION (unknown)"),
            ("ADDRESS|0|x|x|x", "FEE_PREFERENCE (format)"),
            ("ADDRESS|0|3|x|x", "REQUIRE_MEMO (format)"),
            ("ADDRESS|0|3|2|x", "DISPENSER_PREFERENCE (format)"),
            ("ADDRESS|0|3|2|0", "FEE_PREFERENCE (value)"),
            ("ADDRESS|0|0|2|0", "REQUIRE_MEMO (value)"),
            ("ADDRESS|0|2|0|0", "DISPENSER_PREFERENCE (value)"),
            ("ADDRESS|0|1|1|1|;", "SOURCE (sleeping)"),
        ],
    );
    refuses_bad_memos(&mut story, "ADDRESS|0||||<memo>");
}

#[test]
fn the_last_valid_one_counts_and_an_empty_field_resets() {
    let mut story = gold();
    let row: AddressOptions = row(&story.act(BOB, "ADDRESS|0||1.0|2|m"));
    assert_eq!(
        (
            row.fee_preference,
            row.require_memo,
            row.dispenser_preference
        ),
        (None, Some(1), Some(2))
    );
    story.refuses(BOB, &[("ADDRESS|0|9|0", "FEE_PREFERENCE (value)")]);
    story.refuses(ALICE, &[("SEND|0|GOLD|1|{bob}", "MEMO (required)")]);
    assert_eq!(mappings(&mut story, BOB, "ADDRESS|0|2"), ["bob"]);
    story.valid(ALICE, "SEND|0|GOLD|1|{bob}");
}
