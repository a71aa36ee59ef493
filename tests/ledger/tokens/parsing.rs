//! Names, versions, and what becomes of an action that is not known.

use xchaind::storage::registry::indexer::{Action, Transaction};

use super::support::*;

#[test]
fn a_name_is_trimmed_in_upper_case_and_without_its_alias() {
    let mut story = gold();
    let cases = [
        ("\u{feff} send |0", "SEND"),
        ("transfer|0", "SEND"),
        ("ADDR|0", "ADDRESS"),
        ("DROP|0", "AIRDROP"),
        ("CAST|0", "BROADCAST"),
        ("MSG|0", "MESSAGE"),
        ("UNIFIED_FEES", "UNIFIED_FEES"),
        ("NOPE|0", "UNKNOWN"),
        ("ORDER_MATCH|0", "UNKNOWN"),
        ("|0", "UNKNOWN"),
    ];
    for (data, name) in cases {
        assert_eq!(story.act(ALICE, data).actions(), [name], "{data}");
    }
}

#[test]
fn a_version_is_a_whole_number_up_to_255() {
    let mut story = gold();
    let cases = [
        ("", Some(0)),
        ("'1'", Some(1)),
        ("2.0", Some(2)),
        ("1e1", Some(1)),
        ("0x10", Some(16)),
        ("255", Some(255)),
        ("256", None),
        ("1.5", None),
        ("x", None),
        ("''", None),
    ];
    for (text, version) in cases {
        let action: Action = row(&story.act(ALICE, &format!("BROADCAST|{text}")));
        assert_eq!(action.action_format, version, "{text}");
    }
}

#[test]
fn three_actions_may_leave_out_their_version() {
    let mut story = gold();
    for data in [
        "ISSUE|NEW|10",
        "MINT|NEW|5",
        "SEND| NEW | 1 | {bob} ",
        "ISSUE|100",
    ] {
        story.valid(ALICE, data);
    }
    story.refuses(
        ALICE,
        &[
            ("SEND||NEW|1|{bob}", "TICK (unknown)"),
            ("ISSUE|42|10", "VERSION (unknown)"),
            ("DESTROY|NEW|1", "VERSION (unknown)"),
        ],
    );
}

#[test]
fn an_unknown_action_takes_its_indexes_and_ids() {
    let mut story = gold();
    let turn = story.block(&[("{erin}", "NOPE|3|{bob}", &[(DAVE, "1")])]);
    let (action, transaction): (Action, Transaction) = (row(&turn), row(&turn));
    assert_eq!(
        (
            action.action_index,
            action.action_format,
            transaction.tx_index
        ),
        (6, Some(3), 6)
    );
    assert_eq!([story.address_id("{erin}"), story.address_id(DAVE)], [6, 7]);
    assert_eq!(mappings(&mut story, BOB, "NOPE"), ["bob"]);
}
