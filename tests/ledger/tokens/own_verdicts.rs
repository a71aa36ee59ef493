//! Inputs on which the reference throws, stalls or makes tokens out of nothing.

use xchaind::storage::registry::indexer::{Destroy, Send};

use super::support::*;

#[test]
fn a_send_needs_a_destination() {
    let mut story = gold();
    for data in [
        "SEND|0|GOLD|1",
        "SEND|0|GOLD|1||m",
        "SEND|1|GOLD|1|",
        "SEND|2|GOLD|1",
        "SEND|3|GOLD|1",
    ] {
        story.refuses(ALICE, &[(data, "DESTINATION (null)")]);
    }
    story.refuses(ALICE, &[("SEND|0|GOLD|101", "insufficient funds")]);
}

#[test]
fn an_amount_that_cannot_be_read_or_stored_is_badly_formed() {
    let mut story = gold();
    for amount in ["1.-5", "1.+5", "1e2.5", &format!("{}1", "0".repeat(250))] {
        for data in [
            "MINT|0|GOLD|#",
            "SEND|0|GOLD|#|{bob}",
            "DESTROY|0|GOLD|#",
            "AIRDROP|0|GOLD|#|1",
            "DIVIDEND|0|XCHAIN|GOLD|#",
        ] {
            story.refuses(ALICE, &[(&data.replace('#', amount), "AMOUNT (format)")]);
        }
        story.refuses(
            ALICE,
            &[(&format!("ISSUE|2|GOLD||{amount}"), "MINT_SUPPLY (format)")],
        );
    }
    assert_eq!(
        verdicts(&mut story, ALICE, "BATCH|0|DESTROY|0|GOLD| 1"),
        ["valid", "AMOUNT (format)"]
    );
}

#[test]
fn a_leg_that_cannot_be_read_stays_out_of_the_sum() {
    let data = "SEND|1|GOLD|1|{bob}|x|{bob}|2|{bob}";
    assert_eq!(
        verdicts(&mut gold(), ALICE, data),
        ["valid", "AMOUNT (format)"]
    );
    assert_eq!(
        entries(&mut gold(), ALICE, data),
        ["alice -3 GOLD", "bob +3 GOLD"]
    );
}

#[test]
fn the_later_spelling_of_a_tick_overwrites_the_earlier_unless_that_makes_tokens() {
    let mut story = gold();
    assert_eq!(
        entries(&mut story, ALICE, "SEND|2|GOLD|5|{bob}|gold|1|{bob}"),
        ["alice -1 GOLD", "bob +1 GOLD"]
    );
    assert_eq!(
        entries(&mut story, ALICE, "DESTROY|1|GOLD|5|^2|2"),
        ["alice -2 GOLD"]
    );
    assert_eq!(
        verdicts(&mut story, ALICE, "SEND|2|GOLD|5|{bob}|gold|1|{carol}"),
        ["TICK (spelled in two ways)"; 2]
    );
    story.refuses(
        ALICE,
        &[("DIVIDEND|0|GOLD|xchain|1", "TICK (spelled in two ways)")],
    );
    assert_eq!(story.supply("GOLD"), "98");
}

#[test]
fn every_leg_has_a_row() {
    let mut story = gold();
    assert_eq!(
        story
            .act(ALICE, "SEND|2|GOLD|1|{bob}|gold|1|{bob}")
            .rows::<Send>()
            .len(),
        2
    );
    assert_eq!(
        story
            .act(ALICE, "DESTROY|1|GOLD|1|gold|1")
            .rows::<Destroy>()
            .len(),
        2
    );
}

#[test]
fn an_empty_source_can_hold_and_own_nothing() {
    let mut story = gold();
    story.refuses("", &[("MINT|0|GOLD|1", "SOURCE (null)")]);
    assert_eq!(
        entries(&mut story, "", "MINT|0|GOLD|1|{bob}"),
        ["bob +1 GOLD", "nobody +1 GOLD", "nobody -1 GOLD"]
    );
    empty().refuses("", &[("ISSUE|0|XCHAIN", "SOURCE (null)")]);
}

#[test]
fn a_supply_without_a_cap_stays_under_1e42() {
    let mut story = gold();
    story.valid(
        ALICE,
        &issue(&format!("OPEN MINT_SUPPLY={}", "9".repeat(42))),
    );
    story.refuses(
        ALICE,
        &[
            ("MINT|0|OPEN|1", "mint exceeds MAX_SUPPLY"),
            ("ISSUE|2|OPEN||1", "MINT_SUPPLY exceeds MAX_SUPPLY"),
        ],
    );
}

#[test]
fn a_value_that_its_column_cannot_hold_is_refused() {
    let mut story = gold();
    story.valid(ALICE, "LIST|0|1");
    refuses_issues(
        &mut story,
        &[
            ("NEW DECIMALS=008", "DECIMALS (format)"),
            ("NEW DECIMALS=.5", "DECIMALS (format)"),
            (
                "NEW DECIMALS=x MAX_SUPPLY=1 MINT_SUPPLY=1",
                "DECIMALS (format)",
            ),
            (
                "NEW CALLBACK_BLOCK=1000000000000000",
                "CALLBACK_BLOCK (format)",
            ),
            ("NEW MINT_START_BLOCK=1e30", "MINT_START_BLOCK (format)"),
            ("NEW MINT_STOP_BLOCK=0x1000", "MINT_STOP_BLOCK (format)"),
        ],
    );
    story.refuses(
        ALICE,
        &[
            ("LIST|0|01", "TYPE (unknown)"),
            ("LIST|1|1.0|6", "EDIT (unknown)"),
            ("MESSAGE|0|BTC|{bob}|01", "ENCRYPTION_METHOD (value)"),
        ],
    );
}
