use xchaind::storage::registry::indexer::{Callback, Fee};

use super::support::*;

/// Alice's BOND can be called back for 0.99 GOLD. She keeps 1; Bob has 2.5 and Carol 0.01.
fn bonds(mut story: Story) -> Story {
    story.valid(
        ALICE,
        &issue(
            "BOND MAX_SUPPLY=9 DECIMALS=2 MINT_SUPPLY=3.51 CALLBACK_TICK=GOLD CALLBACK_AMOUNT=0.99",
        ),
    );
    story.valid(ALICE, "SEND|1|BOND|2.5|{bob}|0.01|{carol}");
    story
}

#[test]
fn the_tokens_terms_are_checked_in_order() {
    let mut story = gold();
    story.valid(ALICE, "ISSUE|0|STILL");
    story.valid(ALICE, "SLEEP|1|-1|STILL");
    let cases = [
        ("A LOCK_CALLBACK=1", "CALLBACK_TICK (unknown)"),
        (
            "B CALLBACK_TICK=GOLD LOCK_CALLBACK=1 TRANSFER={bob}",
            "LOCK_CALLBACK",
        ),
        (
            "C CALLBACK_TICK=GOLD TRANSFER={bob} CALLBACK_BLOCK=1.5",
            "SOURCE (not authorized)",
        ),
        (
            "D CALLBACK_TICK=STILL CALLBACK_BLOCK=1.5",
            "CALLBACK_BLOCK (format)",
        ),
        (
            "E CALLBACK_TICK=STILL CALLBACK_BLOCK=1e1",
            "CALLBACK_BLOCK (format)",
        ),
        (
            "F CALLBACK_TICK=STILL CALLBACK_BLOCK=900",
            "CALLBACK_TICK (sleeping)",
        ),
        (
            "G CALLBACK_TICK=GOLD CALLBACK_BLOCK=900 CALLBACK_AMOUNT=0.5",
            "CALLBACK_BLOCK (block index)",
        ),
    ];
    for (words, reason) in cases {
        story.valid(ALICE, &issue(words));
        story.refuses(ALICE, &[(&format!("CALLBACK|0|{}|;", &words[..1]), reason)]);
    }
    put_up_for_sale(&mut story, "D");
    story.valid(ALICE, "ISSUE|4|G||STILL");
    story.valid(ALICE, "SLEEP|1|-1|F");
    story.refuses(ALICE, &[("CALLBACK|0|F", "TICK (sleeping)")]);
    story.valid(ALICE, "SLEEP|0|-1");
    story.refuses(
        ALICE,
        &[
            ("CALLBACK|1|A", "VERSION (unknown)"),
            ("CALLBACK|0|NONE", "TICK (unknown)"),
            ("CALLBACK|0|D", "TICK (ownership escrowed)"),
            ("CALLBACK|0|G", "CALLBACK_AMOUNT (format)"),
            ("CALLBACK|0|F", "SOURCE (sleeping)"),
        ],
    );
}

#[test]
fn the_owner_must_afford_the_price_and_then_the_fee() {
    let mut story = bonds(gold());
    story.valid(ALICE, "DESTROY|1|GOLD|97.54|XCHAIN|98");
    refuses_bad_memos(&mut story, "CALLBACK|0|BOND|<memo>");
    story.refuses(
        ALICE,
        &[("CALLBACK|0|BOND", "insufficient funds (CALLBACK_TICK)")],
    );
    story.valid(ALICE, "MINT|0|GOLD|0.01");
    story.refuses(ALICE, &[("CALLBACK|0|BOND", "insufficient funds (FEE)")]);
}

#[test]
fn it_is_possible_from_the_callback_block_on() {
    let mut story = gold();
    story.valid(ALICE, &format!("ISSUE|4|GOLD|{}|XCHAIN", story.height + 2));
    story.refuses(
        ALICE,
        &[("CALLBACK|0|GOLD", "CALLBACK_BLOCK (block index)")],
    );
    assert_eq!(
        entries(&mut story, ALICE, "CALLBACK|0|GOLD"),
        [
            "alice +0 GOLD",
            "alice -0.00004 XCHAIN",
            "donate +0.00004 XCHAIN"
        ]
    );
}

#[test]
fn every_other_holder_gives_up_everything_for_a_floored_price() {
    let data = "CALLBACK|0|BOND|m";
    assert_eq!(
        entries(&mut bonds(gold()), ALICE, data),
        [
            "alice +2.51 BOND",
            "alice -0.0001 XCHAIN",
            "alice -2.47 GOLD",
            "bob +2.47 GOLD",
            "bob -2.5 BOND",
            "carol +0 GOLD",
            "carol -0.01 BOND",
            "donate +0.0001 XCHAIN",
        ]
    );
    assert_eq!(
        mappings(&mut bonds(gold()), ALICE, data),
        ["BOND", "GOLD", "XCHAIN", "alice", "bob", "carol", "donate"]
    );
    let row: Callback = row(&bonds(gold()).act(ALICE, data));
    assert_eq!(
        (
            row.tick_id,
            row.callback_tick_id,
            texts([row.callback_amount, row.memo_id])
        ),
        (Some(3), Some(2), "0.99|m".into())
    );
    assert_eq!(new_names(&mut empty(), ALICE, data), ["BOND", "alice"]);
}

#[test]
fn a_holder_who_may_not_have_the_price_loses_the_token_all_the_same() {
    let mut story = bonds(gold());
    block_only(&mut story, "{bob}");
    story.valid(ALICE, "CALLBACK|0|BOND");
    assert_eq!(
        [
            story.balance(BOB, "BOND"),
            story.balance(BOB, "GOLD"),
            story.balance(ALICE, "XCHAIN")
        ],
        ["0", "0", "97.99993"]
    );
}

#[test]
fn before_the_flag_day_the_fees_terms_4_and_6_made_46() {
    for (time, amount) in [(FLAG_DAY - 1, "0.00046"), (FLAG_DAY, "0.0001")] {
        let fee: Fee = row(&bonds(mainnet(970_000, time - 20)).act(ALICE, "CALLBACK|0|BOND"));
        assert_eq!(
            (fee.amount.as_deref(), fee.gas_cost, fee.fee_version),
            (Some(amount), Some(0), 1)
        );
    }
}
