//! Where a verdict would be a guess, the chain stops before the block and says why.

use xchaind::chain::{ChainId, Coin, Network};

use super::support::*;
use crate::story::Sent;

const UNIMPLEMENTED: [&str; 16] = [
    "ANCHOR",
    "ATTEST",
    "BET",
    "COLLECT",
    "DELEGATE",
    "DEPLOY",
    "DEPOSIT",
    "EXECUTE",
    "NODEPROOF",
    "PRICE",
    "SLASH",
    "STAKE",
    "UNSTAKE",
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
    let controllers = [
        ("ISSUE|6|GOLD".into(), "ISSUE version 6"),
        ("ADDR|1".into(), "ADDRESS version 1"),
    ];
    for (data, words) in actions.into_iter().chain(controllers) {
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
    assert_eq!(Vec::from_iter(partial), [("ADDRESS", 1), ("ISSUE", 6)]);
}

#[test]
fn a_refused_batch_never_reaches_its_parts() {
    gold().refuses(ALICE, &[("BATCH|0|STAKE|1;", "ACTION (unknown)")]);
}

#[test]
fn outside_regtest_a_fee_in_the_coin_needs_prices() {
    let pays: &[_] = &[("{fees}", "1")];
    for coin in Coin::ALL {
        for network in [Network::Testnet, Network::Mainnet] {
            let story = || Story::on(ChainId::new(coin, network), 7_000_000, BATCH_LIMITS_DAY);
            assert_halts(story(), (ALICE, "ISSUE|0|NEW", pays), "prices");
            assert_halts(story(), (ALICE, "BATCH|0|ISSUE|0|NEW", pays), "prices");
            let turn = story().block(&[(ALICE, "ISSUE|0|NEW.", pays), (ALICE, "ADDRESS|0", pays)]);
            assert_eq!(turn.statuses, ["invalid: TICK (period)", "valid"]);
        }
    }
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
