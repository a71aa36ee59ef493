//! Where a verdict would be a guess, the chain stops before the block and says why.

use super::support::*;
use crate::story::Sent;

const UNIMPLEMENTED: [&str; 11] = [
    "ANCHOR",
    "ATTEST",
    "BET",
    "DEPLOY",
    "DEPOSIT",
    "EXECUTE",
    "NODEPROOF",
    "SLASH",
    "VOTE",
    "WITHDRAW",
    "XCALL",
];

#[track_caller]
fn assert_halts(mut story: Story, sent: Sent, words: &str) {
    let height = story.height;
    let halt = story.try_block(&[sent]).err().expect(sent.1);
    assert_eq!(halt.height, height);
    let transaction = format!("{height:032x}{:032x}", 0);
    assert!(
        halt.reason.contains(words) && halt.reason.contains(&transaction),
        "{halt}"
    );
}

#[test]
fn an_unimplemented_action_is_named_alone_or_in_a_batch() {
    let actions = UNIMPLEMENTED.map(|name| (format!("{name}|0"), name));
    let versions = [
        ("ISSUE|6|GOLD".into(), "ISSUE version 6"),
        ("ADDR|1".into(), "ADDRESS version 1"),
        ("STAKE|3".into(), "STAKE version 3"),
        ("UNSTAKE|1".into(), "UNSTAKE version 1"),
        ("DELEGATE|1".into(), "DELEGATE version 1"),
        ("DELEGATE|3".into(), "DELEGATE version 3"),
    ];
    for (data, words) in actions.into_iter().chain(versions) {
        assert_halts(gold(), (ALICE, &data, &[]), words);
        assert_halts(
            gold(),
            (ALICE, &format!("BATCH|0|MINT|0|GOLD|1;{data}"), &[]),
            words,
        );
    }
}

#[test]
fn the_support_table_lists_exactly_what_halts() {
    let support = xchaind::ledger::support();
    let absent = support.iter().filter(|action| action.versions.is_empty());
    assert_eq!(
        Vec::from_iter(absent.map(|action| action.action)),
        UNIMPLEMENTED
    );
    let partial = support.iter().flat_map(|action| {
        action
            .halting_versions
            .iter()
            .map(|&version| (action.action, version))
    });
    assert_eq!(
        Vec::from_iter(partial),
        [
            ("ADDRESS", 1),
            ("DELEGATE", 1),
            ("DELEGATE", 3),
            ("ISSUE", 6),
            ("STAKE", 3),
            ("UNSTAKE", 1)
        ]
    );
}

#[test]
fn a_refused_batch_never_reaches_its_parts() {
    gold().refuses(ALICE, &[("BATCH|0|STAKE|1;", "ACTION (unknown)")]);
}

#[test]
fn before_the_flag_day_an_action_with_two_stored_outputs_has_no_verdict() {
    let sent: Sent = (ALICE, "MINT|0|GOLD|1", &[(BOB, "1"), (CAROL, "1")]);
    assert_halts(
        mainnet(970_000, FLAG_DAY - 1),
        sent,
        "several stored outputs",
    );
    assert_eq!(
        mainnet(970_000, FLAG_DAY).block(&[sent]).statuses,
        ["valid"]
    );
}
