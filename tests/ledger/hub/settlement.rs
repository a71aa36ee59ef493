use xchaind::chain::{ChainId, Coin, Network};
use xchaind::ledger::Unapplied;
use xchaind::ledger::hub::{DueMatch, Leg, Match};
use xchaind::protocol::signing::{Validator, ValidatorSet};
use xchaind::storage::registry::indexer::commitment::EscrowJournal;
use xchaind::storage::registry::indexer::hub::Settlement;
use xchaind::storage::registry::indexer::{
    Action, Escrow, Issue, OrderMatch, OrderStatus, SwapStatus,
};

use super::net::*;
use crate::story::{Turn, account};

fn litecoin() -> Net {
    Net::regtest(Coin::Ltc).with_gold()
}

/// Alice offers 100 GOLD for 50 FAR on Dogecoin.
fn offer(net: &mut Net, kind: &str) -> u64 {
    let coin = net.chain.coin;
    let payee = account(
        ChainId::new(
            if kind == "SWAP" { Coin::Doge } else { coin },
            net.chain.network,
        ),
        1,
    );
    net.valid(
        ALICE,
        &format!("{kind}|0|{coin}|GOLD|100||DOGE|FAR|50||{payee}"),
    )
}

/// Due with the next block. Leg `b` is this chain's, and pays Bob.
fn terms(net: &Net, id: &str, kind: &str, offer: u64, amount: &str) -> Match {
    let leg = |chain: Coin, action_index, tick: &str, amount: &str, payee| Leg {
        chain: chain.to_string(),
        action_index,
        kind: kind.into(),
        tick: Some(tick.into()),
        amount: amount.into(),
        filled_before: "0".into(),
        payout_addr: net.fill(payee),
        ..Leg::default()
    };
    Match {
        match_id: id.into(),
        snapshot_block: net.height - 1,
        network: net.chain.network.to_string(),
        a: leg(Coin::Doge, 77, "FAR", "20", BOB),
        b: leg(net.chain.coin, offer, "GOLD", amount, ALICE),
        effective_time: net.time,
        finalizing_view: 2,
        validator_signatures: String::new(),
    }
}

/// The hub's set is keys 1 to 4, of equal weight.
fn sign(mut row: Match, signers: &[u8]) -> DueMatch {
    let Match {
        match_id: id, a, b, ..
    } = &row;
    let optional = |text: &Option<String>| text.clone().unwrap_or_default();
    let [first, second] = [a, b].map(|it| {
        let (tick, payee) = (optional(&it.tick), &it.payout_addr);
        format!(
            "{}|{}|{tick}|{}|{}|{payee}",
            it.chain, it.action_index, it.amount, it.ownership
        )
    });
    let mut text = format!(
        "XMATCH|{id}|{}|{first}|{second}|{}|{}|{}|0|{}|0",
        row.snapshot_block, row.effective_time, row.network, a.kind, b.kind
    );
    if row.network != "mainnet" || row.snapshot_block >= 961_000 {
        text = format!(
            "EQUIV|XDEX|{id}|2||{text}|{}|{}",
            optional(&a.payout_legs),
            optional(&b.payout_legs)
        );
    }
    row.validator_signatures = serde_json::to_string(&signed(&text, signers)).unwrap();
    let validator = |number| Validator {
        pubkey: key(number),
        source: format!("s{number}"),
        weight: "5000".into(),
    };
    let validators = ValidatorSet {
        validators: (1..=4).map(validator).collect(),
        is_truncated: false,
    };
    DueMatch { row, validators }
}

fn settle(net: &mut Net, row: Match) -> Turn {
    net.hub.matches.push(sign(row, &[1, 2, 3]));
    net.block(&[])
}

fn settled(turn: &Turn) -> Vec<String> {
    turn.rows::<Settlement>()
        .into_iter()
        .map(|it| it.match_id)
        .collect()
}

#[test]
fn a_swap_is_paid_to_the_other_legs_address_when_its_time_comes_and_only_once() {
    let mut net = litecoin();
    let swap = offer(&mut net, "SWAP");
    let row = Match {
        effective_time: net.time + 1,
        ..terms(&net, "m", "swap", swap, "100")
    };
    assert!(settle(&mut net, row.clone()).actions().is_empty());
    net.time = row.effective_time;
    let turn = net.block(&[]);
    let action = Action {
        action_index: 8,
        block_index: 104,
        action_id: "CROSS_SETTLE".into(),
        ..Action::default()
    };
    let expected = Settlement {
        action_index: 8,
        match_id: "m".into(),
        local_action_index: swap,
        block_index: 104,
        a_chain: Some("DOGE".into()),
        a_action_index: Some(77),
        b_chain: Some("LTC".into()),
        b_action_index: Some(swap),
    };
    assert_eq!((turn.row(), turn.row()), (action, expected));
    let escrow: Escrow = turn.row();
    assert_eq!(
        (escrow.address_id, &*escrow.amount),
        (Some(net.address_id(BOB)), "-100")
    );
    assert_eq!(turn.row::<SwapStatus>().status_id, "complete");
    assert!(settle(&mut net, row).actions().is_empty());
    assert_eq!(
        [net.balance(BOB, "GOLD"), net.supply("GOLD")],
        ["100", "1000"]
    );
}

#[test]
fn an_order_is_filled_in_parts_and_never_beyond_its_escrow() {
    let mut net = Net::on(ChainId::new(Coin::Ltc, Network::Testnet), 4_900_000, NOW).with_gold();
    let order = offer(&mut net, "ORDER");
    let [first, second, third] = [("1", "60.5"), ("2", "60"), ("3", "1")]
        .map(|(id, it)| terms(&net, id, "order", order, it));
    let turn = settle(&mut net, first);
    let fill: OrderMatch = turn.row();
    assert_eq!(
        (fill.give_action_index, fill.get_action_index),
        (fill.action_index, order)
    );
    assert_eq!(
        [fill.give_amount, fill.get_amount, fill.get_coin_id].map(Option::unwrap),
        ["60.5", "20", "DOGE"]
    );
    let lock: EscrowJournal = turn.row();
    assert_eq!(
        (lock.address_id, lock.locked_amount.unwrap()),
        (net.address_id(ALICE), "39.500000000000000000".into())
    );
    assert!(turn.rows::<OrderStatus>().is_empty());

    let turn = settle(&mut net, second);
    assert_eq!(turn.row::<OrderMatch>().give_amount.unwrap(), "39.5");
    assert_eq!(turn.row::<OrderStatus>().status_id, "complete");
    assert_eq!(settled(&settle(&mut net, third)), ["3"]);
    assert_eq!(net.balance(BOB, "GOLD"), "100");
}

#[test]
fn a_cancel_in_the_same_block_returns_the_rest_and_the_match_then_moves_nothing() {
    let mut net = litecoin();
    let order = offer(&mut net, "ORDER");
    let [first, second] = ["1", "2"].map(|id| terms(&net, id, "order", order, "30"));
    settle(&mut net, first);
    net.hub.matches.push(sign(second, &[1, 2, 3]));
    assert_eq!(
        net.act(ALICE, &format!("ORDER|1|{order}")).actions(),
        ["ORDER_CANCEL", "CROSS_SETTLE"]
    );
    assert_eq!(
        [net.balance(ALICE, "GOLD"), net.balance(BOB, "GOLD")],
        ["970", "30"]
    );
}

#[test]
fn a_match_that_is_forged_below_quorum_or_for_another_offer_is_never_settled() {
    let mut net = litecoin();
    let swap = offer(&mut net, "SWAP");
    let sound = terms(&net, "m", "swap", swap, "100");
    let (mut redirected, mut unknown_set) = (
        sign(sound.clone(), &[1, 2, 3]),
        sign(sound.clone(), &[1, 2, 3]),
    );
    redirected.row.a.payout_addr = net.fill(CAROL);
    unknown_set.validators.validators.clear();
    let mut cases = vec![
        redirected,
        unknown_set,
        sign(sound.clone(), &[1, 2]),
        sign(sound.clone(), &[1, 2, 2, 5]),
    ];
    let edits: [fn(&mut Match); 9] = [
        |it| it.network = "testnet".into(),
        |it| it.a.chain = "BTC".into(),
        |it| it.b.kind = "order".into(),
        |it| it.b.action_index = 1,
        |it| it.b.amount = "-1".into(),
        |it| it.b.amount = "1e999999".into(),
        |it| it.b.amount = "many".into(),
        |it| it.a.payout_addr.clear(),
        |it| it.a.payout_addr = "^999".into(),
    ];
    for edit in edits {
        let mut row = sound.clone();
        edit(&mut row);
        cases.push(sign(row, &[1, 2, 3]));
    }
    for case in cases {
        net.hub.matches.push(case.clone());
        assert!(net.block(&[]).actions().is_empty(), "{case:?}");
    }
    assert_eq!(settled(&settle(&mut net, sound)), ["m"]);
}

#[test]
fn a_match_waits_for_its_offer_and_for_a_block_that_is_late_enough() {
    let mut net = litecoin();
    let row = terms(&net, "m", "swap", 7, "100");
    settle(&mut net, row.clone());
    net.time = row.effective_time - 1;
    offer(&mut net, "SWAP");
    assert!(net.tables.rows::<Settlement>().is_empty());
    assert_eq!(settled(&net.block(&[])), ["m"]);
}

#[test]
fn a_block_takes_25_by_snapshot_and_id_and_a_bad_one_keeps_its_place() {
    let mainnet = Net::on(ChainId::new(Coin::Ltc, Network::Mainnet), 3_200_000, NOW).with_gold();
    for (mut net, counts) in [(litecoin(), [23, 5]), (mainnet, [28, 0])] {
        let order = offer(&mut net, "ORDER");
        for number in 10..40 {
            let mut row = terms(&net, &number.to_string(), "order", order, "1");
            row.snapshot_block -= u64::from(number == 39);
            let signers: &[u8] = if number < 12 { &[1] } else { &[1, 2, 3] };
            net.hub.matches.insert(0, sign(row, signers));
        }
        let blocks = [(); 2].map(|()| settled(&net.block(&[])));
        let expected = Vec::from_iter([39].into_iter().chain(12..39).map(|it| it.to_string()));
        assert_eq!(
            (blocks.each_ref().map(Vec::len), blocks.concat()),
            (counts, expected)
        );
    }
}

#[test]
fn before_961000_a_match_has_no_header_and_keys_are_counted() {
    let mut net = Net::on(ChainId::new(Coin::Ltc, Network::Mainnet), 3_200_000, NOW).with_gold();
    let order = offer(&mut net, "ORDER");
    for snapshot_block in [960_999, 961_000] {
        let row = terms(&net, &snapshot_block.to_string(), "order", order, "1");
        let mut due = sign(
            Match {
                snapshot_block,
                ..row
            },
            &[1, 2, 3],
        );
        due.validators.validators[3].weight = "90000".into();
        net.hub.matches.push(due);
    }
    assert_eq!(settled(&net.block(&[])), ["960999"]);
}

#[test]
fn bitcoin_judges_by_its_own_stakes_at_the_snapshot_even_one_that_is_still_to_come() {
    let mut net = Net::btc().with_gold().with_stakes(&[5_000, 4_999, 4_999]);
    let order = offer(&mut net, "ORDER");
    let row = |id, snapshot_block| Match {
        snapshot_block,
        ..terms(&net, id, "order", order, "1")
    };
    net.hub.matches = vec![
        sign(row("early", 107), &[1, 2, 3]),
        sign(row("alone", 108), &[1]),
        sign(row("minor", 108), &[2, 3, 4]),
        sign(row("ahead", 200), &[4]),
    ];
    assert_eq!(settled(&net.block(&[])), ["alone"]);
    assert_eq!(settled(&net.act(DAVE, "STAKE|1|10001|{k4}")), ["ahead"]);
}

#[test]
fn an_ownership_is_handed_over_by_an_issue_without_a_transaction() {
    let mut net = litecoin();
    net.publish(net.time, &[("LTC/USD", "1"), ("XCHAIN/USD", "1")]);
    assert_eq!(
        net.pay(
            ALICE,
            "ORDER|0|LTC|GOLD||1|DOGE|FAR|50||{alice}",
            &[("{fees}", "1")]
        ),
        "valid"
    );
    let mut row = terms(&net, "m", "order", 7, "1");
    row.b.ownership = 1;
    let turn = settle(&mut net, row);
    assert_eq!(turn.actions(), ["CROSS_SETTLE", "ISSUE"]);
    assert_eq!(turn.row::<Issue>().transfer_id, Some(net.address_id(BOB)));
    assert!(turn.row::<OrderStatus>().status_id == "complete" && turn.rows::<Escrow>().is_empty());
}

#[test]
fn royalties_are_rounded_down_and_respelled_and_a_bad_share_voids_them_all() {
    let mainnet = |coin| ChainId::new(coin, Network::Mainnet);
    let (carol, dave) = (
        account(mainnet(Coin::Doge), 3),
        account(mainnet(Coin::Doge), 4),
    );
    let local = account(mainnet(Coin::Ltc), 4);
    for (second, balances) in [
        (
            format!(r#"{{"to":"{dave}","bps":"2500"}}"#),
            ["0.43", "0.33", "0.25"],
        ),
        (
            format!(r#"{{"to":"{dave}","bps":6668}}"#),
            ["1.01", "0", "0"],
        ),
        (format!(r#"{{"to":"{dave}","bps":-1}}"#), ["1.01", "0", "0"]),
        (format!(r#"{{"to":"{local}","bps":1}}"#), ["1.01", "0", "0"]),
        ("null".into(), ["1.01", "0", "0"]),
    ] {
        let mut net = Net::on(mainnet(Coin::Ltc), 3_200_000, NOW).with_gold();
        let order = offer(&mut net, "ORDER");
        let mut row = terms(&net, "m", "order", order, "1.01");
        row.a.payout_legs = Some(format!(r#"[{{"to":"{carol}","bps":3333}},{second}]"#));
        settle(&mut net, row);
        assert_eq!(
            [BOB, CAROL, DAVE].map(|it| net.balance(it, "GOLD")),
            balances,
            "{second}"
        );
    }
}

#[test]
fn a_call_that_is_due_halts_the_chain() {
    let mut net = litecoin();
    net.hub.call = Some("c1".into());
    let stopped = net.try_block(&[]);
    assert!(matches!(stopped, Err(Unapplied::Halt(it)) if it.reason.contains("call \"c1\"")));
}
