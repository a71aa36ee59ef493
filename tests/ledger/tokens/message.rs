use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::indexer::Message;

use super::support::*;
use crate::story::account;

#[test]
fn the_first_failing_check_gives_the_status() {
    let mut story = gold();
    story.valid(CAROL, "SLEEP|0|-1");
    story.refuses(CAROL, &[("MESSAGE|4", "VERSION (unknown)")]);
    let long = "k".repeat((1 << 20) + 1);
    for version in 0..=3 {
        let mut refuses = |source, fields: &str, reason| {
            story.refuses(source, &[(&format!("MESSAGE|{version}|{fields}"), reason)]);
        };
        refuses(CAROL, "ETH|^99", "DESTINATION (unresolvable ^id)");
        refuses(CAROL, "ETH|x", "COIN (value)");
        refuses(CAROL, "btc|x|x", "DESTINATION (format)");
        refuses(CAROL, "BTC|^3|4", "SOURCE (sleeping)");
        match version {
            2 => refuses(BOB, &format!("||{long}"), "ENCRYPTED_MESSAGE (length)"),
            3 => refuses(BOB, &format!("||{long}"), "PLAINTEXT_MESSAGE (length)"),
            _ => {
                refuses(CAROL, "BTC|{bob}|x", "ENCRYPTION_METHOD (format)");
                refuses(BOB, "BTC|{bob}|4", "ENCRYPTION_METHOD (value)");
                refuses(BOB, &format!("||3|{long}"), "ENCRYPTION_KEY (length)");
            }
        }
    }
}

#[test]
fn the_destination_is_an_address_of_the_named_coin() {
    let mut story = mainnet(EDITS_HEIGHT - 1, FLAG_DAY);
    let doge = account(ChainId::new(Coin::Doge, Network::Mainnet), 9);
    story.refuses(
        ALICE,
        &[
            ("MESSAGE|3|BTC|^99", "DESTINATION (format)"),
            ("MESSAGE|3|BTC|^99", "DESTINATION (unresolvable ^id)"),
            ("MESSAGE|3|DOGE|{bob}", "DESTINATION (format)"),
            (&format!("MESSAGE|3||{doge}"), "DESTINATION (format)"),
        ],
    );
    story.valid(ALICE, &format!("MESSAGE|3|doge|{doge}|wow"));
}

#[test]
fn the_row_keeps_each_versions_fields_and_version_2_implies_a_method() {
    let mut story = gold();
    let cases = [
        ("0|BTC|^3|2|key", "BTC|2|key||"),
        ("1|btc|{bob}|3|key", "btc|3|key||"),
        ("2|BTC|{bob}|secret", "BTC|1||secret|"),
        ("3||{bob}|hi", "||||hi"),
    ];
    for (fields, stored) in cases {
        let row: Message = row(&story.act(ALICE, &format!("MESSAGE|{fields}")));
        assert_eq!(
            (row.destination_id, row.status_id.as_str()),
            (Some(3), "valid")
        );
        assert_eq!(
            texts([
                row.coin,
                row.encryption_method,
                row.encryption_key,
                row.encrypted_message,
                row.plaintext_message
            ]),
            stored
        );
    }
    assert_eq!(new_names(&mut story, ALICE, "MESSAGE|3|BTC|junk"), ["junk"]);
    assert_eq!(
        mappings(&mut story, ALICE, "MESSAGE|3|BTC|{bob}"),
        ["alice"]
    );
}
