use xchaind::storage::registry::indexer::{File, GatedFile};

use super::support::*;

const NEEDS_KEY: &str = "gated token transfer requires key handoff message";

fn gated(tick: &str, threshold: &str) -> String {
    format!("FILE|0|||||{tick}|1|{}|{threshold}", "aB".repeat(32))
}

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    story.valid(ALICE, "ISSUE|0|SOLD");
    put_up_for_sale(&mut story, "SOLD");
    let (name, kind) = ("n".repeat(250), "t".repeat(255));
    story.refuses(
        CAROL,
        &[
            ("FILE|1", "VERSION (unknown)"),
            (&format!("FILE|0|{name}n"), "SOURCE (sleeping)"),
        ],
    );
    refuses_bad_memos(
        &mut story,
        &format!("FILE|0|{name}|{kind}|{name}|<memo>|NONE"),
    );
    story.refuses(
        ALICE,
        &[
            (&format!("FILE|0|{name}n|{kind}t"), "NAME (length)"),
            (&format!("FILE|0|{name}|{kind}t|{name}n"), "TYPE (length)"),
            (&format!("FILE|0|||{name}n|;"), "TITLE (length)"),
            ("FILE|0|||||NONE", "ENCRYPTION_METHOD (must be 1)"),
            ("FILE|0|||||NONE|2", "ENCRYPTION_METHOD (must be 1)"),
            ("FILE|0|||||NONE|1.0|ab", "KEY_HASH (format)"),
            (&gated("NONE", "").replace('B', "g"), "KEY_HASH (format)"),
            (&gated("NONE", "x"), "GATE_TICKER (unknown)"),
            (&gated("XCHAIN", "x"), "SOURCE (not GATE_TICKER issuer)"),
            (&gated("SOLD", "x"), "GATE_TICKER (ownership escrowed)"),
            (&gated("", "1"), "GATE_MIN_AMOUNT"),
        ],
    );
    for threshold in [
        "0",
        "0.00",
        "01",
        "1.",
        ".5",
        "1e2",
        "+1",
        "0.001",
        &"1".repeat(41),
    ] {
        story.refuses(ALICE, &[(&gated("GOLD", threshold), "GATE_MIN_AMOUNT")]);
    }
}

#[test]
fn only_a_valid_gated_file_has_a_second_row() {
    let mut story = gold();
    let turn = story.act(BOB, "FILE|0|a.txt|text/plain|A|m||9|x||any");
    let file: File = row(&turn);
    assert_eq!(
        texts([
            file.name,
            file.type_id,
            file.title,
            file.memo_id,
            Some(file.status_id)
        ]),
        "a.txt|text/plain|A|m|valid"
    );
    assert!(turn.rows::<GatedFile>().is_empty());
    assert!(
        story
            .act(BOB, &gated("GOLD", ""))
            .rows::<GatedFile>()
            .is_empty()
    );
    let gate: GatedFile = row(&story.act(ALICE, &gated("gold", "0.50")));
    assert_eq!(
        [gate.gate_ticker, gate.key_hash, gate.publisher_address],
        ["gold".into(), "ab".repeat(32), story.fill(ALICE)]
    );
    assert_eq!(gate.gate_min_amount.as_deref(), Some("0.50"));
    assert_eq!(mappings(&mut story, ALICE, &gated("GOLD", "")), ["alice"]);
}

#[test]
fn the_gate_gets_an_id_only_once_it_is_looked_up() {
    assert_eq!(new_names(&mut gold(), ALICE, "FILE|0|||||NONE"), NONE);
    assert_eq!(new_names(&mut gold(), ALICE, &gated("NONE", "")), ["NONE"]);
}

#[test]
fn a_send_that_reaches_the_lowest_threshold_needs_a_key() {
    let mut story = gold();
    for threshold in ["100", "9", "50"] {
        story.valid(ALICE, &gated("GOLD", threshold));
    }
    story.valid(ALICE, "SEND|0|GOLD|8.99|{bob}");
    story.refuses(
        ALICE,
        &[
            ("SEND|0|GOLD|999|{bob}", "insufficient funds"),
            ("SEND|0|gold|0.01|{bob}", NEEDS_KEY),
            ("SEND|1|GOLD|5|{carol}|4|{carol}", NEEDS_KEY),
        ],
    );
    story.valid(ALICE, "SEND|0|^2|1|{bob}");
    story.valid(ALICE, &gated("GOLD", ""));
    story.refuses(ALICE, &[("SEND|0|GOLD|0|{carol}", NEEDS_KEY)]);
}

#[test]
fn the_key_is_any_version_2_message_to_the_recipient_in_the_batch() {
    let mut story = gold();
    story.valid(ALICE, &gated("GOLD", ""));
    let cases = [
        ("MESSAGE|2|BTC|{bob}|key", "valid"),
        ("MSG|2|ETH|{bob}", "valid"),
        ("MESSAGE|3|BTC|{bob}|key", NEEDS_KEY),
        ("MESSAGE|02|BTC|{bob}|key", NEEDS_KEY),
        ("MESSAGE|2|BTC|^3|key", NEEDS_KEY),
        ("MESSAGE|2|BTC|{carol}|key", NEEDS_KEY),
    ];
    for (message, verdict) in cases {
        assert_eq!(
            verdicts(
                &mut story,
                ALICE,
                &format!("BATCH|0|SEND|0|GOLD|1|{BOB};{message}")
            )[1],
            verdict,
            "{message}"
        );
    }
}
