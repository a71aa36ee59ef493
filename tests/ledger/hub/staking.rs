use xchaind::chain::Coin;
use xchaind::ledger::Unapplied;
use xchaind::storage::registry::indexer::commitment::StateRoots;
use xchaind::storage::registry::indexer::staking::{Stake, Unstake};
use xchaind::storage::registry::indexer::{Action, ActionMapping, Block, Credit, Debit};

use super::net::*;
use crate::commitment::model::{Model, hex, padded, sha256};
use crate::story::Turn;

/// The next block's stakes root must be that of these sources, keys and weights.
#[track_caller]
pub fn assert_validators(net: &mut Net, members: &[(&str, u8, u64)]) {
    let mut model = Model::default();
    let minimums = [
        ("price", 1_000),
        ("cross_chain", 5_000),
        ("oracle_publish", 500),
        ("attestation", 1_000),
        ("full_node", 2_000),
    ];
    for (capability, minimum) in minimums {
        let mut sources = std::collections::BTreeMap::new();
        for &(source, number, weight) in members.iter().filter(|it| it.2 >= minimum) {
            let leaf = format!("STK|{}|{}", net.fill(source), padded(&weight.to_string()));
            model.set(
                &format!("XCHAIN_STK|{}|{capability}", key(number)),
                Some(leaf),
            );
            sources.insert(source, weight);
        }
        let total = format!(
            "STKTOTAL|{}",
            padded(&sources.values().sum::<u64>().to_string())
        );
        model.set(
            &format!("XCHAIN_STK|__total__|{capability}"),
            (!sources.is_empty()).then_some(total),
        );
    }
    assert_eq!(
        net.block(&[]).row::<StateRoots>().stakes_root,
        hex(model.root())
    );
}

/// For a block with no new names.
#[track_caller]
pub fn assert_state_hash(turn: &Turn, [stakes, delegations, unstakes, supply]: [&str; 4]) {
    let block: Block = turn.row();
    let preimage = format!(
        r#"{{"deactivations":{{"stakes":[{stakes}],"delegations":[{delegations}],"contract_stakes":[],"contract_delegations":[]}},"slashes":{{"stakes":[],"unstakes":[],"contract_stakes":[],"contract_unstakes":[]}},"request_status":{{"attests":[],"xcalls":[]}},"cooldown":{{"unstakes":[{unstakes}],"contract_unstakes":[]}},"credits":[],"anchor_invalid":[],"index_addresses_new":[],"index_tickers_new":[],"poll_finalize":[],"token_supply":[{supply}],"bet_feed_status":[],"bet_status":[],"block_index":{},"state_hash_version":1}}"#,
        block.block_index
    );
    assert_eq!(block.state_hash_id, hex(sha256(preimage)));
}

#[test]
fn a_stake_leaves_the_supply_at_once_and_counts_six_blocks_later() {
    let mut net = Net::btc();
    let turn = net.act(ALICE, &format!("STAKE|1|05000.0|{}", key(1).to_uppercase()));
    let expected = Stake {
        action_index: 6,
        source_id: 2,
        version: 1,
        signing_pubkey_id: key(1),
        amount: "05000.0".into(),
        status_id: "valid".into(),
        block_index: 101,
        activation_block: 107,
        deactivation_block: None,
    };
    assert_eq!(turn.row::<Stake>(), expected);
    assert_eq!(
        (
            &*turn.row::<Debit>().amount,
            turn.rows::<ActionMapping>().len()
        ),
        ("5000", 2)
    );
    assert_eq!(
        [net.supply("XCHAIN"), net.balance(ALICE, "XCHAIN")],
        ["395000", "95000"]
    );
    net.skip_to(106);
    assert_validators(&mut net, &[]);
    assert_validators(&mut net, &[(ALICE, 1, 5_000)]);
}

#[test]
fn a_stake_is_checked_in_order() {
    let mut net = Net::btc().with_stakes(&[1_000, 1_000]);
    net.valid(BOB, "DELEGATE|0|{k3}");
    net.valid(BOB, "STAKE|1|1|{k4}");
    net.refuses(
        BOB,
        &[(
            "STAKE|2|1|{k4}",
            "SIGNING_PUBKEY (no active stake to top up)",
        )],
    );
    net.valid(ALICE, "SLEEP|0|-1");
    net.refuses(
        ALICE,
        &[
            ("STAKE", "VERSION (unknown)"),
            ("STAKE|4|1|{k5}", "VERSION (unknown)"),
            ("STAKE|1", "AMOUNT (format)"),
            ("STAKE|1|1e3", "AMOUNT (format)"),
            ("STAKE|1|1.000000001", "AMOUNT (format)"),
            (&format!("STAKE|1|{}1", "0".repeat(250)), "AMOUNT (format)"),
            ("STAKE|1|0.0", "AMOUNT (must be greater than 0)"),
            ("STAKE|1|1|", "SIGNING_PUBKEY (required)"),
            ("STAKE|1|1|{k5}0", "SIGNING_PUBKEY (format)"),
            ("STAKE|1|999999|{k4}", "SIGNING_PUBKEY (already in use)"),
            ("STAKE|1|999999|{k3}", "SIGNING_PUBKEY (already delegated)"),
            (
                "STAKE|2|999999|{k3}",
                "SIGNING_PUBKEY (no active stake to top up)",
            ),
            ("STAKE|2|999999|{k2}", "SOURCE (does not own this stake)"),
            ("STAKE|2|99000.00000001|{k1}", "insufficient funds (STAKE)"),
            ("STAKE|2|99000|{k1}", "SOURCE (sleeping)"),
        ],
    );
    net.refuses("", &[("STAKE|1|1|{k5}", "insufficient funds (STAKE)")]);
}

#[test]
fn an_invalid_stake_has_a_row_that_any_database_takes() {
    let mut net = Net::regtest(Coin::Doge);
    let row: Stake = net
        .act(ALICE, &format!("STAKE|0|x|É😀{} z", "A".repeat(61)))
        .row();
    assert_eq!(row.signing_pubkey_id, format!("??{}", "a".repeat(61)));
    assert_eq!(
        (row.version, &*row.amount, row.activation_block),
        (1, "0", 161)
    );
}

#[test]
fn other_chains_refuse_unless_a_message_in_the_batch_named_bitcoin() {
    let mut net = Net::regtest(Coin::Ltc);
    for data in [
        "STAKE|1|1|{k1}",
        "UNSTAKE|0|{k1}",
        "DELEGATE|0|{k1}",
        "COLLECT|0",
    ] {
        net.refuses(ALICE, &[(data, "ACTION (BTC only)")]);
    }
    assert_eq!(
        net.tables.rows::<Unstake>()[0].cooldown_end_block,
        102 + 4_032
    );
    let turn = net.act(ALICE, "BATCH|0|MESSAGE|3|BTC|{bob}|hi;STAKE|1|5000|{k1}");
    assert_eq!(
        (&*turn.statuses[2], turn.row::<Stake>().activation_block),
        ("valid", 105 + 24)
    );
    net.skip(24);
    assert_validators(&mut net, &[]);
}

#[test]
fn an_unstake_ends_the_active_stakes_six_blocks_later_and_spares_a_pending_one() {
    let mut net = Net::btc().with_stakes(&[1_000]);
    let top_up = net.valid(ALICE, "STAKE|2|4000|{k1}");
    net.skip(4);
    net.valid(ALICE, "STAKE|2|600|{k1}");
    let turn = net.act(ALICE, "UNSTAKE|0|{k1}");
    let row: Unstake = turn.row();
    assert_eq!(
        (&*row.amount, row.block_index, row.cooldown_end_block),
        ("5000.00000000", 113, 1_113)
    );
    let ended =
        [6, top_up].map(|it| format!(r#"{{"action_index":{it},"deactivation_block":119}}"#));
    assert_state_hash(&turn, [&ended.join(","), "", "", ""]);
    let twice = "SIGNING_PUBKEY (no active stake or unstake already in progress)";
    net.refuses(ALICE, &[("UNSTAKE|0|{k1}", twice)]);
    net.skip_to(118);
    assert_validators(&mut net, &[(ALICE, 1, 5_600)]);
    assert_validators(&mut net, &[(ALICE, 1, 600)]);
    net.valid(ALICE, "UNSTAKE|0|{k1}");
    net.skip(6);
    net.refuses(
        ALICE,
        &[("STAKE|1|1|{k1}", "SIGNING_PUBKEY (already in use)")],
    );
}

#[test]
fn a_partial_unstake_leaves_the_rest_without_a_gap_and_pays_after_1000_blocks() {
    let mut net = Net::btc().with_stakes(&[5_000]);
    let turn = net.block(&[
        (BOB, "UNSTAKE|0|{k1}", &[]),
        (ALICE, "UNSTAKE|0|{k1}|3000.0", &[]),
    ]);
    let rest: Stake = turn.row();
    assert_eq!(
        (
            rest.action_index,
            rest.version,
            &*rest.amount,
            rest.activation_block
        ),
        (8, 2, "2000.00000000", 113)
    );
    net.skip_to(112);
    assert_validators(&mut net, &[(ALICE, 1, 5_000)]);
    assert_validators(&mut net, &[(ALICE, 1, 2_000)]);

    net.skip_to(1_107);
    assert_eq!(net.balance(ALICE, "XCHAIN"), "95000");
    let turn = net.block(&[]);
    let release = Action {
        action_index: 9,
        block_index: 1_107,
        action_id: "UNSTAKE".into(),
        action_format: Some(2),
        ..Action::default()
    };
    assert_eq!(
        (turn.row::<Action>(), turn.row::<Credit>().action_index),
        (release, 9)
    );
    assert!(turn.rows::<ActionMapping>().is_empty());
    let matured = r#"{"action_index":7,"status":"invalid: SOURCE (does not own this stake)"},{"action_index":8,"status":"completed"}"#;
    assert_state_hash(
        &turn,
        ["", "", matured, r#"{"tick":"XCHAIN","supply":"398000"}"#],
    );
    net.skip(1);
    assert_eq!(net.balance(ALICE, "XCHAIN"), "98000");
    assert_eq!(net.tables.rows::<Unstake>()[1].status_id, "completed");
}

#[test]
fn an_unstake_is_checked_in_order() {
    let mut net = Net::btc().with_stakes(&[1_000, 1_000]);
    net.refuses(
        ALICE,
        &[
            ("UNSTAKE|2|{k1}", "VERSION (unknown)"),
            ("UNSTAKE|0", "SIGNING_PUBKEY (required)"),
            ("UNSTAKE|0|x", "SIGNING_PUBKEY (format)"),
            ("UNSTAKE|0|{k2}|x", "SOURCE (does not own this stake)"),
            ("UNSTAKE|0|{k1}|", "AMOUNT (format)"),
            ("UNSTAKE|0|{k1}|0", "AMOUNT (must be greater than 0)"),
            (
                "UNSTAKE|0|{k1}|1000.00000001",
                "AMOUNT (exceeds active stake)",
            ),
        ],
    );
    let amounts = Vec::from_iter(net.tables.rows::<Unstake>().into_iter().map(|it| it.amount));
    assert_eq!(amounts[3..5], ["0", "1000.00000000"]);
    assert!(
        net.act(ALICE, "UNSTAKE|0|{k1}|1000")
            .rows::<Stake>()
            .is_empty()
    );
    net.valid(BOB, "SLEEP|0|-1");
    net.refuses(BOB, &[("UNSTAKE|0|{k2}|x", "SOURCE (sleeping)")]);
}

#[test]
fn early_on_mainnet_an_amount_is_ignored_and_the_return_halts() {
    let mut net = Net::btc_mainnet(959_500, EARLY).with_stakes(&[1_000]);
    let row: Unstake = net.act(ALICE, "UNSTAKE|0|{k1}|x").row();
    assert_eq!((&*row.amount, &*row.status_id), ("1000.00000000", "valid"));
    net.skip_to(row.cooldown_end_block);
    let stopped = net.try_block(&[]);
    assert!(matches!(stopped, Err(Unapplied::Halt(it)) if it.reason.contains("stake of action 7")));
}

#[test]
fn stakes_from_before_the_commitment_are_in_its_first_root() {
    let mut net = Net::btc_mainnet(958_490, EARLY).with_stakes(&[1_000]);
    net.skip_to(958_500);
    assert_validators(&mut net, &[(ALICE, 1, 1_000)]);
}

#[test]
fn the_audit_finds_a_stake_that_was_altered() {
    let mut net = Net::btc().with_stakes(&[1_000]);
    net.valid(ALICE, "UNSTAKE|0|{k1}");
    let stored = net.tables.rows::<Stake>().remove(0);
    for (altered, words) in [
        (
            Stake {
                amount: "1001".into(),
                ..stored.clone()
            },
            "block 107: state_tree_roots",
        ),
        (
            Stake {
                deactivation_block: None,
                ..stored.clone()
            },
            "block 107: the stored state hash",
        ),
    ] {
        let (mut tables, mut damage) = (
            net.tables.clone(),
            xchaind::storage::changes::Changes::default(),
        );
        damage.replace(Some(stored.clone()), Some(altered));
        tables.apply(&damage);
        let problem = tables.audit(net.chain).unwrap_err();
        assert!(problem.starts_with(words), "{problem}");
    }
}
