use xchaind::storage::registry::indexer::{FileMapping, Link};

use super::support::*;

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(
        CAROL,
        &[
            ("LINK|1", "VERSION (unknown)"),
            ("LINK|0|btc|x|ETH", "COIN1 (unsupported COIN network)"),
            ("LINK|0|BTC|x", "COIN2 (unsupported COIN network)"),
            ("LINK|0|BTC|x|LTC", "COIN1_ACTION_INDEX (format)"),
            ("LINK|0|BTC|999|LTC", "COIN2_ACTION_INDEX (format)"),
            ("LINK|0|BTC|999|BTC|999", "SOURCE (sleeping)"),
        ],
    );
    put_up_for_sale(&mut story, "GOLD");
    story.refuses(
        ALICE,
        &[
            ("LINK|0|BTC|999|BTC|999", "COIN1_ACTION_INDEX (status)"),
            ("LINK|0|LTC|999|BTC|7", "COIN2_ACTION_INDEX (status)"),
            ("LINK|0|LTC|999|BTC|1|;", "SOURCE (not current TICK owner)"),
            ("LINK|0|LTC|999|BTC|5|;", "TICK (ownership escrowed)"),
        ],
    );
    refuses_bad_memos(&mut story, "LINK|0|BTC|1|DOGE|999|<memo>");
}

#[test]
fn the_row_keeps_both_ends() {
    let mut story = gold();
    let row: Link = row(&story.act(BOB, "LINK|0|BTC|5|DOGE|999|m"));
    assert_eq!(
        (row.coin1_action_index, row.coin2_action_index),
        (Some(5), Some(999))
    );
    assert_eq!(
        texts([row.coin1_id, row.coin2_id, row.memo_id, Some(row.status_id)]),
        "BTC|DOGE|m|valid"
    );
    assert_eq!(mappings(&mut story, ALICE, "LINK|0|BTC|2|BTC|5"), ["alice"]);
}

#[test]
fn an_owner_attaches_a_file_to_a_token_once_from_either_end() {
    for ends in ["BTC|6|BTC|5", "BTC|5|BTC|6"] {
        let mut story = gold();
        story.valid(CAROL, "FILE|0|a.png|image/png");
        story.valid(BOB, "LINK|0|BTC|5|BTC|6");
        assert!(story.tables.rows::<FileMapping>().is_empty());
        let data = format!("LINK|0|{ends}");
        let mapping: FileMapping = row(&story.act(ALICE, &data));
        assert_eq!(
            (mapping.action_index, mapping.type_id, mapping.id),
            (6, 1, 2)
        );
        story.valid(ALICE, &data);
        assert_eq!(story.tables.rows::<FileMapping>().len(), 1);
    }
}
