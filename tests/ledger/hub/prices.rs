use serde_json::json;
use xchaind::chain::Coin;
use xchaind::protocol::signing::Signature;
use xchaind::storage::registry::indexer::hub::{HubPush, Price};
use xchaind::storage::registry::indexer::{ActionMapping, IndexTicker};

use super::net::*;

const NO_STAKE: &str = "insufficient signer stake";

/// The pairs are sorted here, and not in the action.
pub fn text(round: u64, btc_height: u64, has_header: bool) -> String {
    let header = format!("EQUIV|XORACLE|{btc_height}|0||");
    let pairs = r#"[{"pair":"BTC/USD","price":"50000.0"},{"pair":"LTC/USD","price":"80"}]"#;
    format!(
        r#"{}{{"round":{round},"timestamp":1234,"btc_block_height":{btc_height},"pairs":{pairs}}}"#,
        if has_header { &header } else { "" }
    )
}

pub fn action(round: u64, btc_height: u64, signatures: &[Signature]) -> String {
    let list = String::from_iter(
        signatures
            .iter()
            .map(|it| format!("|{}|{}", it.pubkey, it.sig)),
    );
    let count = signatures.len();
    format!("PRICE|0|{round}|1234|{btc_height}|2|LTC/USD|80|BTC/USD|50000.0|{count}{list}")
}

pub fn round(number: u64, signers: &[u8]) -> String {
    action(number, 99, &signed(&text(number, 99, true), signers))
}

#[test]
fn a_round_with_its_quorum_is_stored_and_pushed() {
    let mut net = Net::btc().with_stakes(&[1_000; 4]);
    let turn = net.act("{erin}", &round(7, &[3, 1, 2]).to_uppercase());
    let (row, push): (Price, HubPush) = (turn.row(), turn.row());
    let sigs = signed(&text(7, 99, true), &[3, 1, 2]);
    let pairs = r#"[{"pair":"LTC/USD","price":"80"},{"pair":"BTC/USD","price":"50000.0"}]"#;
    let expected = Price {
        action_index: 10,
        source_id: net.address_id("{erin}"),
        round_number: Some(7),
        round_timestamp: Some(1234),
        pair_count: Some(2),
        pairs_json: Some(pairs.into()),
        sig_count: Some(3),
        sigs_json: Some(json!(sigs).to_string()),
        validation_status: "valid".into(),
        status_id: "valid".into(),
        ..Price::default()
    };
    assert_eq!(row, expected);
    assert_eq!(
        (push.action_index, push.block_index, push.round),
        (10, 107, Some(7))
    );
    assert_eq!(push.method, "pushpriceround");
    assert_eq!(
        push.payload,
        format!(
            r#"{{"source_chain":"BTC","round":7,"timestamp":1234,"btc_block_height":99,"pairs":{pairs},"sigs":{},"action_index":10,"block_index":107}}"#,
            json!(sigs)
        )
    );
    assert!(turn.rows::<ActionMapping>().is_empty());
}

#[test]
fn forged_repeated_foreign_and_too_few_signatures_are_refused() {
    let mut net = Net::btc().with_stakes(&[1_000, 1_000, 1_000, 999]);
    let with = |extra| {
        action(
            7,
            99,
            &[signed(&text(7, 99, true), &[1, 2]), vec![extra]].concat(),
        )
    };
    let of = |text: String| signer(3).sign(&text);
    for data in [
        round(7, &[1, 2]),
        round(7, &[1, 2, 2, 1]),
        round(7, &[1, 2, 4, 5]),
        with(forged(3)),
        with(of(text(8, 99, true))),
        with(of(text(7, 99, false))),
        round(7, &[1, 2, 3]).replace("|80|", "|81|"),
    ] {
        net.refuses(ALICE, &[(&data, NO_STAKE)]);
    }
    let late = [vec![forged(1)], signed(&text(7, 99, true), &[1, 2, 3])].concat();
    net.valid(ALICE, &action(7, 99, &late));
}

#[test]
fn a_signer_needs_the_minimum_on_its_own_key_though_its_source_is_weighed_whole() {
    let mut net = Net::btc().with_stakes(&[999]);
    net.valid(ALICE, "STAKE|1|999|{k2}");
    net.valid(ALICE, "DELEGATE|0|{k3}");
    net.skip(5);
    net.refuses(ALICE, &[(&round(1, &[1, 2]), NO_STAKE)]);
    net.valid(ALICE, &round(1, &[3]));
}

#[test]
fn mainnet_goes_by_the_bitcoin_height_that_the_round_names() {
    let mut net = Net::btc_mainnet(970_000, NOW).with_stakes(&[1_000, 1_000, 1_000, 90_000]);
    let sent = |height, has_header, signers: &[u8]| {
        action(1, height, &signed(&text(1, height, has_header), signers))
    };
    net.valid(ALICE, &sent(960_999, false, &[1, 2, 3]));
    net.valid(ALICE, &sent(961_000, true, &[4]));
    let spoiled = |height| {
        action(
            1,
            height,
            &[forged(4), signer(4).sign(&text(1, height, true))],
        )
    };
    net.valid(ALICE, &spoiled(963_000));
    net.refuses(
        ALICE,
        &[
            (
                &sent(960_999, false, &[1, 4, 4]),
                "insufficient PBFT quorum (2/3)",
            ),
            (
                &sent(960_999, true, &[1, 2, 3]),
                "insufficient PBFT quorum (0/3)",
            ),
            (&sent(961_000, true, &[1, 2, 3]), NO_STAKE),
            (&spoiled(962_999), NO_STAKE),
            (
                "PRICE|0|1|1|1|1|XCHAIN/USD|1",
                "invalid pair format: XCHAIN/USD",
            ),
        ],
    );
}

#[test]
fn other_chains_have_no_validators_for_a_round() {
    for coin in [Coin::Ltc, Coin::Doge] {
        Net::regtest(coin).refuses(ALICE, &[(&round(1, &[1]), NO_STAKE)]);
    }
}

#[test]
fn a_round_is_read_in_order_and_its_row_keeps_what_was_read() {
    let mut net = Net::btc();
    let sigs = |rest: &str| format!("PRICE|0|1|2|3|1|XCHAIN/USD|0|{rest}");
    net.refuses(
        ALICE,
        &[
            ("PRICE", "invalid ROUND"),
            ("PRICE|0|-1|x", "invalid ROUND"),
            ("PRICE|0|9007199254740992|1|1|1", "invalid ROUND"),
            ("PRICE|0|0x1z|x", "invalid TIMESTAMP"),
            ("PRICE|0|1.9|2|-3", "invalid BTC_BLOCK_HEIGHT"),
            ("PRICE|0|1|2|3|0", "invalid PAIR_COUNT"),
            (
                "PRICE|0|1|2|3|99999999999999999999|BTC/USD|1|LTC/USD",
                "missing pair data at index 1",
            ),
            ("PRICE|0|1|2|3|1|btc/USD|1", "invalid pair format: btc/USD"),
            (
                "PRICE|0|1|2|3|1|BTC/DOLLAR|1",
                "invalid pair format: BTC/DOLLAR",
            ),
            ("PRICE|0|1|2|3|1|BTC/USD|1.", "invalid price format: 1."),
            ("PRICE|0|1|2|3|1|BTC/USD|1e3", "invalid price format: 1e3"),
            (&sigs(""), "invalid SIG_COUNT"),
            (&sigs("1|{k1}|"), "missing sig data at index 0"),
            (&sigs("1|'<b>|00"), "invalid pubkey format: '<b>"),
            (&sigs("1|{k1}|{k1}"), "invalid sig format"),
            (&sigs("1|{k1}|{k1}{k1}"), NO_STAKE),
            ("PRICE|2", "VERSION (unknown)"),
            ("PRICE|x", "VERSION (unknown)"),
        ],
    );
    let row: Price = net.act(ALICE, "PRICE|0|0|5|3|2|BTC/USD|1|x|1|7").row();
    assert_eq!(
        [
            row.round_number,
            row.round_timestamp,
            row.pair_count,
            row.sig_count
        ],
        [None, Some(5), Some(2), None]
    );
    assert_eq!(
        row.pairs_json.unwrap(),
        r#"[{"pair":"BTC/USD","price":"1"}]"#
    );
    assert_eq!(row.validation_status, "invalid");
}

#[test]
fn anyone_can_price_any_tick_and_the_push_has_the_fields_that_were_sent() {
    let mut net = Net::regtest(Coin::Doge);
    for (rest, fields) in [
        ("", ""),
        ("||", r#""fee":"","memo":"","#),
        ("|1.0|\"é\"", r#""fee":"1.0","memo":"\"é\"","#),
    ] {
        let time = net.time;
        let turn = net.act(BOB, &format!("PRICE|1|LTC|New|JPY|7.50{rest}"));
        let (row, push): (Price, HubPush) = (turn.row(), turn.row());
        let expected = format!(
            r#"{{"source_chain":"DOGE","source_address":"{{bob}}","coin":"LTC","tick":"New","fiat":"JPY","value":"7.50",{fields}"block_time":{time},"action_index":{}}}"#,
            row.action_index
        );
        assert_eq!(
            (&*push.method, push.round, push.payload),
            ("pushoracleprice", None, net.fill(&expected))
        );
        assert_eq!(
            (row.version, row.tick_id, row.value),
            (1, Some(2), Some("7.50".into()))
        );
    }
}

#[test]
fn an_oracle_price_is_checked_in_order_and_its_tick_gets_an_id_regardless() {
    let mut net = Net::btc();
    net.refuses(
        ALICE,
        &[
            ("PRICE|1|btc", "COIN (unsupported)"),
            ("PRICE|1|BTC||USD|1", "TICK (format)"),
            (
                &format!("PRICE|1|BTC|{}|USD|1", "😀".repeat(126)),
                "TICK (format)",
            ),
            ("PRICE|1|BTC|A|usd|1", "FIAT (unsupported)"),
            ("PRICE|1|BTC|A|USD|0.0", "VALUE (format)"),
            ("PRICE|1|BTC|A|USD|1.000000001", "VALUE (format)"),
            ("PRICE|1|BTC|A|USD|1|1.000000000000000001", "FEE (format)"),
            ("PRICE|1|BTC|A|USD|1|0.0000000000000000001", "FEE (format)"),
            ("PRICE|1|BTC|A|USD|1|-0", "FEE (format)"),
        ],
    );
    assert_eq!(
        net.act(ALICE, "PRICE|1|ETH|Fresh")
            .row::<IndexTicker>()
            .tick,
        "Fresh"
    );
    assert_eq!(net.pay(ALICE, "PRICE|1| BTC|A|USD|1", &[]), "valid");
    assert_eq!(
        net.pay(ALICE, "BATCH|0|PRICE|1| BTC|A|USD|1", &[]),
        "valid; COIN (unsupported)"
    );
}
