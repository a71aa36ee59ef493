use xchaind::storage::registry::indexer::Dividend;

use super::support::*;

/// Alice, Bob, Carol and Dave hold 1, 2.5, 0.01 and 1 of SHARE.
fn shares() -> Story {
    let mut story = gold();
    story.valid(ALICE, "ISSUE|0|SHARE|||2||4.51");
    story.valid(ALICE, "SEND|1|SHARE|2.5|{bob}|0.01|{carol}|1|{dave}");
    story
}

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = shares();
    story.valid(ALICE, "ISSUE|0|STILL");
    story.valid(ALICE, "SLEEP|1|-1|STILL");
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("DIVIDEND|1", "VERSION (unknown)"),
            ("DIVIDEND|0|NONE|NONE", "TICK (unknown)"),
            ("DIVIDEND|0|SHARE|NONE", "DIVIDEND_TICK (unknown)"),
            ("DIVIDEND|0|SHARE|GOLD", "AMOUNT (format)"),
            ("DIVIDEND|0|XCHAIN|GOLD|0.001", "AMOUNT (format)"),
            ("DIVIDEND|0|STILL|STILL|1", "SOURCE (sleeping)"),
        ],
    );
    story.valid(ALICE, "SEND|0|GOLD|3.51|{dave}");
    story.refuses(
        DAVE,
        &[
            ("DIVIDEND|0|STILL|STILL|1", "TICK (sleeping)"),
            ("DIVIDEND|0|SHARE|STILL|1|;", "DIVIDEND_TICK (sleeping)"),
            ("DIVIDEND|0|SHARE|GOLD|1.01", "insufficient funds (TICK)"),
            ("DIVIDEND|0|SHARE|GOLD|1", "insufficient funds (FEE)"),
        ],
    );
    refuses_bad_memos(&mut story, "DIVIDEND|0|SHARE|GOLD|999|<memo>");
}

#[test]
fn shares_are_floored_and_the_source_and_zero_shares_are_skipped() {
    let mut story = shares();
    let data = "DIVIDEND|0|SHARE|GOLD|0.99|m";
    assert_eq!(
        entries(&mut story, ALICE, data),
        [
            "alice -0.002 XCHAIN",
            "alice -3.46 GOLD",
            "bob +2.47 GOLD",
            "dave +0.99 GOLD",
            "donate +0.002 XCHAIN"
        ]
    );
    assert_eq!(
        mappings(&mut story, ALICE, data),
        ["GOLD", "XCHAIN", "alice", "bob", "dave", "donate"]
    );
    let row: Dividend = row(&story.act(ALICE, data));
    assert_eq!(
        (
            row.tick_id,
            row.dividend_tick_id,
            texts([row.amount, row.memo_id])
        ),
        (Some(3), Some(2), "0.99|m".into())
    );
    assert_eq!(
        entries(&mut story, ALICE, "DIVIDEND|0|SHARE|GOLD|0"),
        ["alice -0 GOLD"]
    );
}

#[test]
fn the_paid_tokens_edited_lists_choose_the_recipients_and_an_empty_one_allows_all() {
    let mut story = shares();
    allow_only(&mut story, "");
    let blocked = block_only(&mut story, "{alice}");
    story.valid(ALICE, &format!("LIST|1|1|{blocked}||{BOB}"));
    story.valid(ALICE, "DIVIDEND|0|SHARE|GOLD|1");
    allow_only(&mut story, "{dave}");
    story.valid(ALICE, "DIVIDEND|0|SHARE|GOLD|1");
    assert_eq!(
        [BOB, CAROL, DAVE].map(|holder| story.balance(holder, "GOLD")),
        ["0", "0.01", "2"]
    );
}

#[test]
fn an_invalid_one_gives_ids_to_its_ticks_but_is_filed_under_the_gas_token() {
    assert_eq!(
        new_names(&mut empty(), ALICE, "DIVIDEND|0|B|A|1"),
        ["B", "A", "XCHAIN", "alice"]
    );
    assert_eq!(
        mappings(&mut gold(), ALICE, "DIVIDEND|0|GOLD|A|1"),
        ["XCHAIN", "alice"]
    );
}
