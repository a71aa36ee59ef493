use xchaind::storage::registry::indexer::Action;

use super::support::*;

fn batch_of(part: &str, count: usize) -> String {
    format!("BATCH|0|{}", vec![part; count].join(";"))
}

#[test]
fn the_first_failing_check_refuses_the_whole() {
    let mut story = gold();
    story.valid(DAVE, "SLEEP|0|-1");
    story.refuses(
        DAVE,
        &[
            ("BATCH|1|NOPE", "VERSION (unknown)"),
            (&batch_of("", 251), "COMMAND (limit)"),
            (&batch_of("", 250), "ACTION (unknown)"),
            ("BATCH|0|BATCH|0|SEND;", "ACTION (unknown)"),
            ("BATCH|0|send|0", "ACTION (unknown)"),
            ("BATCH|0|SEND|0; SEND|0", "ACTION (unknown)"),
            ("batch|0|SEND|0", "ACTION (unknown)"),
            ("BATCH|00|SEND|0", "BATCH (limit)"),
            ("BATCH|0|SEND|0;BATCH|0|SEND|0", "BATCH (limit)"),
            (
                "BATCH|0|ISSUE|0|A;MINT|0|GOLD;MINT|0|GOLD;ISSUE|0|B",
                "ISSUE (limit)",
            ),
            (
                "BATCH|0|MINT|0|GOLD;ISSUE|0|A;ISSUE|0|B;MINT|0|^2",
                "MINT (limit)",
            ),
            ("BATCH|0|ISSUE|0|A;ISSUE|0|^2.1", "ISSUE (limit)"),
            ("BATCH|0|MINT|0|NEW;MINT|0|OTHER", "MINT (limit)"),
            ("BATCH|0|DEPLOY|4;DEPLOY|4", "DEPLOY (limit)"),
            ("BATCH|0|ISSUE|0|A", "SOURCE (sleeping)"),
        ],
    );
    assert_eq!(story.act(DAVE, "BATCH|0|SEND|0").actions(), ["BATCH"]);
    assert_eq!(new_names(&mut story, DAVE, "BATCH|0|MINT|0|UNSEEN"), NONE);
}

#[test]
fn costly_parts_weigh_more_except_on_mainnet() {
    let mut story = gold();
    for (part, most) in [
        ("AIRDROP|0", 10),
        ("DROP|0", 10),
        ("DIVIDEND|0", 10),
        ("SEND|0", 250),
    ] {
        assert_eq!(story.act(ALICE, &batch_of(part, most)).statuses[0], "valid");
        story.refuses(ALICE, &[(&batch_of(part, most + 1), "COMMAND (limit)")]);
    }
    story.refuses(
        ALICE,
        &[
            (&batch_of("EXECUTE|0", 9), "COMMAND (limit)"),
            (&batch_of("DEPLOY|0", 9), "COMMAND (limit)"),
            (&batch_of("DEPLOY|4", 9), "DEPLOY (limit)"),
        ],
    );
    assert_eq!(
        mainnet(970_000, BATCH_LIMITS_DAY)
            .act(ALICE, &batch_of("AIRDROP|0", 11))
            .statuses[0],
        "valid"
    );
}

#[test]
fn a_source_that_can_pay_for_no_part_is_refused() {
    let mut story = gold();
    let order = format!(
        "ORDER|0|BTC|GOLD|1||BTC|XCHAIN|1|||{}",
        story.time + 100 * 86_400
    );
    story.valid(ALICE, "SEND|0|XCHAIN|0.5|{dave}");
    for parts in ["ISSUE|0|NEW;ISSUE|0|NEW.A", "EXECUTE|0", &order] {
        story.refuses(
            "{erin}",
            &[(&format!("BATCH|0|{parts}"), "GAS (insufficient)")],
        );
    }
    for parts in [
        "ISSUE|0|GOLD",
        "ISSUE|0|^99",
        "ISSUE|0|NEW;SEND|0",
        "ORDER|0",
    ] {
        assert_eq!(
            story.act("{erin}", &format!("BATCH|0|{parts}")).statuses[0],
            "valid"
        );
    }
    assert_eq!(
        verdicts(&mut story, DAVE, "BATCH|0|ISSUE|0|NEW;ISSUE|0|NEW.A"),
        ["valid", "insufficient funds (FEE)", "TICK (parent unknown)"]
    );
}

#[test]
fn parts_run_in_order_as_actions_of_one_transaction_and_fail_alone() {
    let mut story = gold();
    let turn = story.act(BOB, "BATCH|0|ISSUE|0|NEW|9;MINT|NEW|5;SEND|0|NEW|6|{carol};TRANSFER|NEW|2|{carol};ISSUE|1|NEW.A");
    assert_eq!(
        turn.statuses,
        [
            "valid",
            "valid",
            "valid",
            "invalid: insufficient funds",
            "valid",
            "valid"
        ]
    );
    assert_eq!(
        turn.actions(),
        ["BATCH", "ISSUE", "MINT", "SEND", "SEND", "ISSUE"]
    );
    let indexes = turn
        .rows::<Action>()
        .into_iter()
        .map(|action| (action.action_index, action.tx_index));
    assert!(indexes.eq((6..12).map(|index| (index, Some(6)))));
    assert_eq!(
        [story.balance(CAROL, "NEW"), story.balance(BOB, "XCHAIN")],
        ["2", "98.5"]
    );
    assert_eq!(mappings(&mut story, BOB, "BATCH|0|UNIFIED_FEES"), ["bob"]);
}

#[test]
fn only_parts_with_a_fixed_layout_are_trimmed() {
    let data = "BATCH|0|MINT|0| GOLD| 1 ;SEND|0| GOLD|1|{bob};SEND|0|GOLD|1|{bob} ";
    assert_eq!(
        verdicts(&mut gold(), ALICE, data),
        ["valid", "valid", "TICK (unknown)", "DESTINATION (format)"]
    );
}

#[test]
fn mainnet_rules_change_at_their_times() {
    let cases: [(u64, &str, &[&str], &[&str]); 6] = [
        (
            FLAG_DAY,
            "TRANSFER|0|GOLD|0|{bob}",
            &["ACTION (unknown)"],
            &["valid"; 2],
        ),
        (
            FLAG_DAY,
            "MINT|GOLD|1",
            &["valid", "VERSION (unknown)"],
            &["valid"; 2],
        ),
        (
            FLAG_DAY,
            "FIX_OUTPUT_FANOUT",
            &["ACTION (unknown)"],
            &["valid"],
        ),
        (
            BATCH_LIMITS_DAY,
            "MINT|0|GOLD|1;MINT|0|XCHAIN|1",
            &["MINT (limit)"],
            &["valid"; 3],
        ),
        (
            BATCH_LIMITS_DAY,
            "ISSUE|0|NEW",
            &["valid", "insufficient funds (FEE)"],
            &["GAS (insufficient)"],
        ),
        (
            BATCH_LIMITS_DAY,
            &["ADDRESS|0"; 251].join(";"),
            &["valid"; 252],
            &["COMMAND (limit)"],
        ),
    ];
    for (time, parts, before, after) in cases {
        for (time, expected) in [(time - 1, before), (time, after)] {
            assert_eq!(
                verdicts(
                    &mut mainnet(970_000, time),
                    DAVE,
                    &format!("BATCH|0|{parts}")
                ),
                expected,
                "{parts}"
            );
        }
    }
    let children = "BATCH|0|ISSUE|0|GOLD.A;ISSUE|0|GOLD.B";
    let mut story = mainnet(970_000, BATCH_LIMITS_DAY - 10);
    story.refuses(ALICE, &[(children, "ISSUE (limit)")]);
    story.valid(ALICE, children);
}
