use xchaind::storage::registry::indexer::Broadcast;

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("BROADCAST|4", "VERSION (unknown)"),
            ("BROADCAST|0|m|x", "VALUE (format)"),
            ("BROADCAST|1|m|x|x", "VALUE (format)"),
            ("BROADCAST|3|x|x", "VALUE (format)"),
            ("BROADCAST|1|m|1|x", "FEE (format)"),
            ("BROADCAST|2|m|x", "FEE (format)"),
            ("BROADCAST|3|x", "BROADCAST_ACTION_INDEX (format)"),
            ("BROADCAST|3|999", "SOURCE (sleeping)"),
        ],
    );
    let (message, value) = ("m".repeat(250), "1".repeat(25));
    story.refuses(
        ALICE,
        &[
            (
                &format!("BROADCAST|3|7|{value}1"),
                "BROADCAST_ACTION_INDEX (status)",
            ),
            ("BROADCAST|3|999", "BROADCAST_ACTION_INDEX (status)"),
            (
                &format!("BROADCAST|0|{message}m|{value}1"),
                "MESSAGE (length)",
            ),
            (&format!("BROADCAST|2|{message}m||;"), "MESSAGE (length)"),
            (
                &format!("BROADCAST|1|{message}|{value}1||;"),
                "VALUE (length)",
            ),
            (&format!("BROADCAST|3|5|{value}1|;"), "VALUE (length)"),
        ],
    );
    for data in [
        "BROADCAST|1||||<memo>",
        "BROADCAST|2|||<memo>",
        "BROADCAST|3|||<memo>",
    ] {
        refuses_bad_memos(&mut story, data);
    }
    story.valid(ALICE, &format!("BROADCAST|0|{message}|{value}|;"));
}

#[test]
fn the_row_keeps_each_versions_fields() {
    let mut story = gold();
    for (fields, stored) in [
        ("1|a;b|-1.50|2|m", "a;b|-1.50|2|m"),
        ("2|feed|0.5|m", "feed||0.5|m"),
    ] {
        let row: Broadcast = row(&story.act(ALICE, &format!("BROADCAST|{fields}")));
        assert_eq!(
            texts([row.message, row.value, row.fee, row.memo_id]),
            stored
        );
    }
    let result: Broadcast = row(&story.act(BOB, "BROADCAST|3|7|1"));
    assert_eq!(
        (result.broadcast_action_index, result.status_id.as_str()),
        (Some(7), "valid")
    );
    assert_eq!(mappings(&mut story, BOB, "BROADCAST|0"), ["bob"]);
}

#[test]
fn a_fee_stays_for_the_rest_of_its_batch() {
    let data = "BATCH|0|BROADCAST|2|a|x;BROADCAST|0|b;BROADCAST|2|c;BROADCAST|0|d";
    assert_eq!(
        verdicts(&mut gold(), ALICE, data),
        ["valid", "FEE (format)", "FEE (format)", "valid", "valid"]
    );
}
