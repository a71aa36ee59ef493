//! The largest transactions, shaped so that work repeated for each leg would take minutes.

use super::support::*;
use crate::story::account;

const HALF: usize = 195_000;

fn assert_all(story: &mut Story, data: &str, legs: usize, verdict: &str) {
    let verdicts = verdicts(story, ALICE, data);
    assert_eq!(
        (verdicts.len(), verdicts.last().unwrap().as_str()),
        (legs, verdict)
    );
}

#[test]
fn a_long_field_that_legs_share_is_read_once() {
    let (long, legs) = ("0".repeat(HALF), HALF / 7);
    let cases = [
        (
            format!("SEND|1|{long}{}", "|amt|to".repeat(legs)),
            "TICK (unknown)",
        ),
        (
            format!("DESTROY|1{}|{long}", "|GOLD|x".repeat(legs)),
            "AMOUNT (format)",
        ),
        (
            format!("AIRDROP|1|1{}|{long}", "|GOLD|1".repeat(legs)),
            "MEMO (length)",
        ),
        (
            format!("AIRDROP|1|{long}{}", "|GOLD|1".repeat(legs)),
            "LIST (unknown)",
        ),
    ];
    for (data, verdict) in cases {
        assert_all(&mut gold(), &data, legs, verdict);
    }
}

#[test]
fn airdrop_legs_that_fail_do_not_each_walk_the_list() {
    let mut story = gold();
    let addresses =
        Vec::from_iter((0..=255).map(|number| account(crate::memory::BTC_REGTEST, number)));
    let list = story.valid(ALICE, &format!("LIST|0|2||{}", addresses.join("|")));
    let legs = 2 * HALF / 7;
    assert_all(
        &mut story,
        &format!("AIRDROP|1|{list}{}", "|GOLD|1".repeat(legs)),
        legs,
        "insufficient funds (TICK)",
    );
}
