use xchaind::storage::registry::indexer::{Airdrop, Credit, Fee};

use super::support::*;

/// Action 6 lists Bob and Carol.
fn listed(mut story: Story) -> Story {
    assert_eq!(story.valid(ALICE, "LIST|0|2||{bob}|{carol}"), 6);
    story
}

#[test]
fn the_first_failing_check_gives_the_status_in_every_version() {
    for version in 0..=3 {
        let mut story = listed(gold());
        story.refuses(ALICE, &[("LIST|0|3", "TYPE (unknown)")]);
        story.valid(ALICE, "ISSUE|0|STILL");
        story.valid(ALICE, "SLEEP|1|-1|STILL");
        story.valid(CAROL, "SLEEP|0|-1");
        story.valid(ALICE, "SEND|0|GOLD|10|{dave}");
        block_only(&mut story, "{erin}");
        let data = |leg: &str, list: &str, memo: &str| match version {
            1 => format!("AIRDROP|1|{list}|{leg}|{memo}"),
            _ => format!("AIRDROP|{version}|{leg}|{list}|{memo}"),
        };
        let cases = [
            (CAROL, "NONE|x", "x", "TICK (unknown)"),
            (CAROL, "GOLD|0.001", "x", "AMOUNT (format)"),
            (CAROL, "GOLD|1", "x", "LIST_ACTION_INDEX (format)"),
            (CAROL, "STILL|1", "1", "SOURCE (sleeping)"),
            (BOB, "STILL|1", "1", "TICK (sleeping)"),
            ("{erin}", "GOLD|1", "1", "LIST (unknown)"),
            ("{erin}", "GOLD|1", "", "LIST (unknown)"),
            ("{erin}", "GOLD|1", "7", "LIST TYPE (unsupported)"),
            ("{erin}", "GOLD|1", "6", "SOURCE (not authorized)"),
            (DAVE, "GOLD|10.01", "6", "insufficient funds"),
            (DAVE, "GOLD|5.01", "6", "insufficient funds (TICK)"),
            (DAVE, "GOLD|5", "6", "insufficient funds (FEE)"),
            (BOB, "XCHAIN|50", "6", "insufficient funds (FEE)"),
        ];
        for (source, leg, list, reason) in cases {
            story.refuses(source, &[(&data(leg, list, ""), reason)]);
        }
        refuses_bad_memos(&mut story, &data("GOLD|1", "1", "<memo>"));
    }
}

#[test]
fn an_unknown_version_has_no_row() {
    let turn = listed(gold()).act(ALICE, "AIRDROP|4|GOLD|1|6");
    assert_eq!(
        (turn.actions(), turn.rows::<Airdrop>().len()),
        (vec!["AIRDROP".into()], 0)
    );
}

#[test]
fn each_leg_pays_for_its_recipients_and_the_fee_row_shows_the_last() {
    let mut story = listed(gold());
    story.valid(ALICE, "LIST|0|2||{bob}");
    let data = "AIRDROP|3|GOLD|1.5|6|a|GOLD|99|7|b|GOLD|2|7|c";
    assert_eq!(
        entries(&mut story, ALICE, data),
        [
            "alice -0.003 XCHAIN",
            "alice -5 GOLD",
            "bob +3.5 GOLD",
            "carol +1.5 GOLD",
            "donate +0.003 XCHAIN"
        ]
    );
    let turn = story.act(ALICE, data);
    let fee: Fee = row(&turn);
    assert_eq!(
        (fee.amount.as_deref(), fee.gas_cost),
        (Some("0.001"), Some(100))
    );
    let legs = turn.rows::<Airdrop>().into_iter().map(|row| {
        (
            row.list_action_index.unwrap(),
            texts([row.amount, row.memo_id]),
        )
    });
    assert_eq!(
        Vec::from_iter(legs),
        [(6, "1.5|a".into()), (7, "99|b".into()), (7, "2|c".into())]
    );
}

#[test]
fn a_tick_list_stands_for_each_holder_once_the_source_too() {
    let mut story = gold();
    story.valid(ALICE, "SEND|1|GOLD|1|{bob}|0|{dave}|1|{erin}");
    story.valid("{erin}", "DESTROY|0|GOLD|1");
    let list = story.valid(ALICE, "LIST|0|1||GOLD|gold");
    assert_eq!(
        entries(&mut story, ALICE, &format!("AIRDROP|0|GOLD|2|{list}")),
        [
            "alice +2 GOLD",
            "alice -0.003 XCHAIN",
            "alice -6 GOLD",
            "bob +2 GOLD",
            "dave +2 GOLD",
            "donate +0.003 XCHAIN"
        ]
    );
}

#[test]
fn recipients_must_be_on_the_edited_allow_list_of_each_legs_token() {
    let mut story = listed(gold());
    let allowed = allow_only(&mut story, "{alice}");
    assert_eq!(
        entries(&mut story, ALICE, "AIRDROP|0|GOLD|1|6"),
        ["alice -0 GOLD"]
    );
    story.valid(ALICE, &format!("LIST|1|1|{allowed}||{BOB}"));
    assert_eq!(
        entries(&mut story, ALICE, "AIRDROP|1|6|GOLD|1|XCHAIN|1"),
        [
            "alice -1 GOLD",
            "alice -2.003 XCHAIN",
            "bob +1 GOLD",
            "bob +1 XCHAIN",
            "carol +1 XCHAIN",
            "donate +0.003 XCHAIN"
        ]
    );
    story.valid(ALICE, &format!("LIST|1|2|{allowed}||{ALICE}|{BOB}"));
    assert_eq!(
        entries(&mut story, ALICE, "AIRDROP|0|GOLD|1|6"),
        ["alice -0 GOLD"]
    );
}

#[test]
fn on_mainnet_list_edits_did_not_count_at_first() {
    let mut story = listed(mainnet(EDITS_HEIGHT - 3, FLAG_DAY));
    story.valid(ALICE, "LIST|1|2|6||{carol}");
    story.valid(ALICE, "AIRDROP|0|GOLD|1|6");
    story.valid(ALICE, "AIRDROP|0|GOLD|1|6");
    assert_eq!(
        [story.balance(BOB, "GOLD"), story.balance(CAROL, "GOLD")],
        ["2", "1"]
    );
}

#[test]
fn a_leg_that_has_recipients_is_filed_under_the_gas_token_even_if_it_fails() {
    let mut story = listed(gold());
    assert_eq!(
        mappings(&mut story, ALICE, "AIRDROP|0|GOLD|1|6"),
        ["GOLD", "XCHAIN", "alice", "bob", "carol", "donate"]
    );
    assert_eq!(
        mappings(&mut story, ALICE, "AIRDROP|0|GOLD|999|6"),
        ["GOLD", "XCHAIN", "alice"]
    );
    assert_eq!(
        mappings(&mut story, ALICE, "AIRDROP|0|GOLD|1|5"),
        ["GOLD", "alice"]
    );
    assert_eq!(
        new_names(&mut empty(), ALICE, "AIRDROP|1|1|B|1|A|1"),
        ["B", "A", "XCHAIN", "alice"]
    );
}

#[test]
fn a_credit_of_zero_makes_a_holder_unless_there_was_a_debit() {
    let mut story = gold();
    story.valid(ALICE, "ISSUE|0|CLUB|10||0||10");
    story.valid(BOB, "SEND|0|CLUB|0|{alice}");
    story.valid(ALICE, "SEND|0|CLUB|0|{bob}");
    story.valid(ALICE, "SEND|0|CLUB|0|{carol}");
    let list = story.valid(ALICE, "LIST|0|1||CLUB");
    let credits = story
        .act(ALICE, &format!("AIRDROP|0|GOLD|1|{list}"))
        .rows::<Credit>();
    let is_paid = |name| {
        credits
            .iter()
            .any(|row| row.address_id == Some(story.address_id(name)))
    };
    assert_eq!([CAROL, BOB].map(is_paid), [true, false]);
}
