use xchaind::storage::registry::indexer::Sleep;

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(ALICE, &issue("AWAKE LOCK_SLEEP=1"));
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("SLEEP|2|0", "VERSION (unknown)"),
            ("SLEEP|1|x|NONE", "TICK (unknown)"),
            ("SLEEP|1|0", "TICK (unknown)"),
            ("SLEEP|0", "RESUME_BLOCK (format)"),
            ("SLEEP|1|x|GOLD", "RESUME_BLOCK (format)"),
            ("SLEEP|0|-2", "RESUME_BLOCK (block_index)"),
            ("SLEEP|1|100|GOLD", "RESUME_BLOCK (block_index)"),
            ("SLEEP|0|0", "SOURCE (sleeping)"),
            ("SLEEP|1|0|GOLD", "SOURCE (sleeping)"),
        ],
    );
    story.refuses(BOB, &[("SLEEP|1|0|AWAKE", "TICK (not authorized)")]);
    refuses_bad_memos(&mut story, "SLEEP|0|0|<memo>");
    refuses_bad_memos(&mut story, "SLEEP|1|0|GOLD|<memo>");
    put_up_for_sale(&mut story, "AWAKE");
    put_up_for_sale(&mut story, "GOLD");
    story.refuses(
        ALICE,
        &[
            ("SLEEP|1|0|AWAKE", "LOCK_SLEEP"),
            ("SLEEP|1|0|GOLD|;", "TICK (ownership escrowed)"),
        ],
    );
}

#[test]
fn an_address_can_receive_while_it_sleeps_and_acts_again_at_the_resume_block() {
    for (blocks, fraction) in [(3, ""), (2, ".5")] {
        let mut story = gold();
        story.valid(BOB, &format!("SLEEP|0|{}{fraction}", story.height + blocks));
        story.valid(ALICE, "SEND|0|GOLD|1|{bob}");
        story.refuses(BOB, &[("DESTROY|0|GOLD|1", "SOURCE (sleeping)")]);
        story.valid(BOB, "DESTROY|0|GOLD|1");
    }
}

#[test]
fn a_token_sleeps_at_once_until_its_owner_wakes_it() {
    let data = "BATCH|0|SLEEP|1|-1|gold;DESTROY|0|GOLD|1;DESTROY|0|XCHAIN|1;SLEEP|1|0|GOLD;DESTROY|0|GOLD|1";
    assert_eq!(
        verdicts(&mut gold(), ALICE, data),
        [
            "valid",
            "valid",
            "TICK (sleeping)",
            "valid",
            "valid",
            "valid"
        ]
    );
}

#[test]
fn on_mainnet_the_lock_holds_from_the_flag_day() {
    let mut story = mainnet(970_000, FLAG_DAY - 20);
    story.valid(ALICE, &issue("GOLD LOCK_SLEEP=1"));
    story.valid(ALICE, "SLEEP|1|-1|GOLD");
    story.refuses(ALICE, &[("SLEEP|1|0|GOLD", "LOCK_SLEEP")]);
}

#[test]
fn the_row_tells_an_address_from_a_token() {
    for (data, kind, tick) in [
        ("SLEEP|0|9e2|m", 1, None),
        ("SLEEP|1|9e2|GOLD|m", 2, Some(2)),
    ] {
        let row: Sleep = row(&gold().act(ALICE, data));
        assert_eq!(
            (
                row.r#type,
                row.tick_id,
                texts([row.resume_block, row.memo_id])
            ),
            (Some(kind), tick, "9e2|m".into())
        );
    }
    assert_eq!(
        mappings(&mut gold(), ALICE, "SLEEP|1|0|NONE"),
        ["NONE", "alice"]
    );
}
