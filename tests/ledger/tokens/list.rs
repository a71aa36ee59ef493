use xchaind::storage::registry::indexer::{InvalidListItem, List, ListEdit, ListItem};

use super::support::*;

/// Sends an edit of an address list, and gives the list that it names and its members.
fn edit(story: &mut Story, fields: &str) -> (u64, Vec<String>) {
    let turn = story.act(BOB, &format!("LIST|1|{fields}"));
    let members = turn
        .rows::<ListItem>()
        .into_iter()
        .map(|item| person(story, item.item_id));
    (
        row::<List>(&turn).list_action_index.unwrap(),
        sorted(members),
    )
}

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(ALICE, "LIST|0|1");
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("LIST|2|1", "VERSION (unknown)"),
            ("LIST|0|3", "TYPE (unknown)"),
            ("LIST|0", "TYPE (unknown)"),
            ("LIST|1|0|5", "EDIT (unknown)"),
            ("LIST|1|1|5", "LIST_ACTION_INDEX (unknown)"),
            ("LIST|1|2|x", "LIST_ACTION_INDEX (unknown)"),
            ("LIST|0|1|;", "SOURCE (sleeping)"),
            ("LIST|1|1|6|;", "SOURCE (sleeping)"),
        ],
    );
    refuses_bad_memos(&mut story, "LIST|0|2|<memo>|{bob}");
    refuses_bad_memos(&mut story, "LIST|1|1|6|<memo>|GOLD");
}

#[test]
fn bad_items_are_recorded_and_left_out() {
    let cases = [
        ("1|m|GOLD|NONE|gold", 2, 3, "invalid: TICK (unknown)"),
        ("2|m|{bob}|^4|{bob}", 3, 4, "invalid: ADDRESS (format)"),
    ];
    for (fields, good, bad, fault) in cases {
        let turn = gold().act(ALICE, &format!("LIST|0|{fields}"));
        assert_eq!(turn.statuses, ["valid"]);
        assert_eq!(row::<List>(&turn).memo_id.as_deref(), Some("m"));
        assert_eq!(row::<ListItem>(&turn).item_id, Some(good));
        assert_eq!(row::<InvalidListItem>(&turn).item_id, Some(bad));
        let edits = turn
            .rows::<ListEdit>()
            .into_iter()
            .map(|edit| (edit.item_id, edit.status_id));
        assert_eq!(
            Vec::from_iter(edits),
            [(Some(good), "valid".into()), (Some(bad), fault.into())]
        );
    }
}

#[test]
fn ticks_get_ids_in_order_but_addresses_that_are_whole_numbers_come_first() {
    assert_eq!(
        new_names(&mut gold(), ALICE, "LIST|0|1||B|7|A"),
        ["B", "7", "A"]
    );
    assert_eq!(
        new_names(&mut gold(), ALICE, "LIST|0|2||{erin}|10|07|9|{dave}"),
        ["9", "10", "erin", "07", "dave"]
    );
    assert_eq!(new_names(&mut gold(), ALICE, "LIST|0|2|;|{erin}"), NONE);
    assert_eq!(mappings(&mut gold(), ALICE, "LIST|0|1||GOLD"), ["alice"]);
}

#[test]
fn anyone_edits_and_edits_build_on_each_other() {
    let mut story = gold();
    story.valid(ALICE, "LIST|0|2||{alice}");
    assert_eq!(
        edit(&mut story, "1|6||{bob}|{carol}").1,
        ["alice", "bob", "carol"]
    );
    assert_eq!(edit(&mut story, "2|6|;|{bob}").1, NONE);
    assert_eq!(
        edit(&mut story, "2|7||{alice}|{dave}"),
        (6, vec!["bob".into(), "carol".into()])
    );
}

#[test]
fn on_mainnet_an_edit_at_first_started_from_the_version_it_named() {
    let mut story = mainnet(EDITS_HEIGHT - 4, FLAG_DAY);
    story.valid(ALICE, "LIST|0|2||{alice}");
    edit(&mut story, "1|6||{bob}");
    assert_eq!(edit(&mut story, "1|6||{carol}").1, ["alice", "carol"]);
    assert_eq!(edit(&mut story, "2|7||{alice}"), (7, vec!["bob".into()]));
    assert_eq!(edit(&mut story, "2|9||{alice}"), (6, vec!["carol".into()]));
}

#[test]
fn a_tick_is_removed_only_by_its_first_spelling() {
    let mut story = gold();
    story.valid(ALICE, "LIST|0|1||^2");
    assert_eq!(
        story
            .act(ALICE, "LIST|1|2|6||gold|^2")
            .rows::<ListItem>()
            .len(),
        1
    );
    assert_eq!(
        story
            .act(ALICE, "LIST|1|2|6||GOLD")
            .rows::<ListItem>()
            .len(),
        0
    );
}

#[test]
fn an_invalid_list_is_an_empty_one_of_its_type() {
    let mut story = gold();
    story.refuses(ALICE, &[("LIST|0|2|;|{alice}", "MEMO (semicolon)")]);
    story.valid(ALICE, "ISSUE|5|GOLD|6");
    story.refuses(ALICE, &[("DESTROY|0|GOLD|1", "SOURCE (not authorized)")]);
}

#[test]
fn editing_an_edit_that_has_no_type_empties_the_list() {
    let mut story = gold();
    story.valid(ALICE, "LIST|0|2||{bob}");
    story.refuses(BOB, &[("LIST|1|9|6", "EDIT (unknown)")]);
    story.valid(BOB, "LIST|1|1|7||{dave}");
    assert_eq!(
        entries(&mut story, ALICE, "AIRDROP|0|GOLD|1|6"),
        ["alice -0 GOLD"]
    );
}
