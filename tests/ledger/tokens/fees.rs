use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::registry::indexer::Fee;

use super::support::*;

#[test]
fn a_name_costs_1_a_child_half_and_an_edit_nothing() {
    let mut story = gold();
    for (tick, amount, gas) in [("NEW", "1", 100_000), ("NEW.A", "0.5", 50_000)] {
        let fee: Fee = row(&story.act(BOB, &issue(tick)));
        assert_eq!(
            (fee.tick_id, fee.destination_id, fee.gas_cost),
            (Some(1), Some(5), Some(gas))
        );
        assert_eq!(
            (
                fee.method,
                fee.fee_preference,
                fee.payment_mode,
                fee.fee_version
            ),
            (2, 2, 2, 2)
        );
        assert_eq!(
            texts([fee.amount, fee.xchain_amount, fee.gas_price]),
            format!("{amount}|{amount}|0.00001")
        );
    }
    assert!(story.act(BOB, "ISSUE|0|new").rows::<Fee>().is_empty());
    assert_eq!(
        [
            story.balance(BOB, "XCHAIN"),
            story.balance("{donate}", "XCHAIN")
        ],
        ["98.5", "2.5"]
    );
}

#[test]
fn the_fee_is_the_last_check_and_the_whole_balance_will_do() {
    let mut story = gold();
    story.valid(BOB, "SEND|0|XCHAIN|0.99999999|{dave}");
    story.refuses(
        DAVE,
        &[
            ("ISSUE|1|NEW||;", "MEMO (semicolon)"),
            ("ISSUE|1|NEW", "insufficient funds (FEE)"),
        ],
    );
    story.valid(BOB, "SEND|0|XCHAIN|0.00000001|{dave}");
    story.valid(DAVE, "ISSUE|1|NEW");
    assert_eq!(
        new_names(&mut empty(), DAVE, "ISSUE|1|NEW"),
        ["NEW", "dave"]
    );
}

#[test]
fn preference_1_burns_the_fee_and_every_other_donates_it() {
    let mut story = Story::new();
    story.valid(BOB, "ADDRESS|0|1");
    let fee: Fee = row(&story.act(BOB, "ISSUE|0|A"));
    assert_eq!(
        (fee.method, fee.fee_preference, fee.destination_id),
        (1, 1, None)
    );
    assert_eq!(entries(&mut story, BOB, "ISSUE|0|B"), ["bob -1 XCHAIN"]);
    assert_eq!(story.supply("XCHAIN"), "298");
    for preference in ["", "0", "2"] {
        story.valid(BOB, &format!("ADDRESS|0|{preference}"));
        assert_eq!(
            entries(&mut story, BOB, &format!("ISSUE|0|C{preference}")),
            ["bob -1 XCHAIN", "donate +1 XCHAIN"]
        );
    }
}

#[test]
fn on_mainnet_names_were_free_at_first() {
    let mut story = Story::on(BTC_MAINNET, 862_632, 1_700_000_000);
    story.valid(DAVE, "ISSUE|0|A");
    story.refuses(DAVE, &[("ISSUE|0|B", "insufficient funds (FEE)")]);
}

#[test]
fn before_exact_amounts_a_fee_was_rounded_to_the_gas_tokens_decimals() {
    let mut story = funded(Story::on(BTC_MAINNET, 966_494, FLAG_DAY), 0);
    story.valid(BOB, "ISSUE|0|A");
    assert_eq!(
        entries(&mut story, BOB, "ISSUE|0|A.B"),
        ["bob -1 XCHAIN", "donate +1 XCHAIN"]
    );
    assert_eq!(
        entries(&mut story, BOB, "ISSUE|0|A.C"),
        ["bob -0.5 XCHAIN", "donate +0.5 XCHAIN"]
    );
}

#[test]
fn litecoin_and_dogecoin_take_fees_only_in_the_coin() {
    const NEEDS_COIN: &str = "insufficient fee (native coin output required)";
    for coin in [Coin::Ltc, Coin::Doge] {
        let mut story = funded(
            Story::on(ChainId::new(coin, Network::Regtest), 100, FLAG_DAY),
            8,
        );
        let list = story.valid(ALICE, "LIST|0|2||{bob}");
        for data in [
            "ISSUE|0|NEW",
            &format!("AIRDROP|0|XCHAIN|1|{list}"),
            "DIVIDEND|0|XCHAIN|XCHAIN|0.1",
        ] {
            story.refuses(ALICE, &[(data, NEEDS_COIN)]);
        }
        assert_eq!(
            verdicts(&mut story, DAVE, "BATCH|0|ISSUE|0|NEW"),
            ["valid", NEEDS_COIN]
        );
        story.valid(ALICE, "DIVIDEND|0|XCHAIN|XCHAIN|0");
    }
}

#[test]
fn an_output_to_the_fee_address_replaces_the_balance_and_needs_prices() {
    for coin in Coin::ALL {
        let mut story = funded(
            Story::on(ChainId::new(coin, Network::Regtest), 100, FLAG_DAY),
            8,
        );
        let turn = story.block(&[
            (
                ALICE,
                "ISSUE|0|A",
                &[("{fees}", "0.00000000"), ("{fees}", "1")],
            ),
            (ALICE, "ISSUE|0|A", &[(BOB, "1"), ("{fees}", "1")]),
            (ALICE, "MINT|0|XCHAIN|1", &[("{fees}", "0")]),
        ]);
        let no_price = format!(
            "invalid: no current oracle price for {coin}/USD (missing or stale beyond 1800s)"
        );
        assert_eq!(
            turn.statuses,
            ["invalid: fee output has zero value", &no_price, "valid"]
        );
    }
}
