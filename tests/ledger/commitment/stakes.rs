use xchaind::commitment::{Commitment, Grant, Stake, StakeRows};
use xchaind::storage::changes::Changes;

use super::model::{Model, hex, padded};
use super::undo;
use crate::memory::BTC_REGTEST;

/// Each of 500, which is enough for `oracle_publish` alone, from height 10 to 19.
fn stakes(sources: u64) -> StakeRows {
    let stake = |number| Stake {
        action_index: number,
        amount: 500.into(),
        grant: Grant {
            source: format!("source{number:04}"),
            pubkey: Some(format!("key{number}")),
            activation_block: 10,
            deactivation_block: Some(20),
        },
    };
    StakeRows {
        stakes: (0..sources).rev().map(stake).collect(),
        ..StakeRows::default()
    }
}

fn expected(sources: u64) -> String {
    let mut model = Model::default();
    for number in 0..sources {
        let value = format!("STK|source{number:04}|{}", padded("500"));
        model.set(
            &format!("XCHAIN_STK|key{number}|oracle_publish"),
            Some(value),
        );
    }
    let total = format!("STKTOTAL|{}", padded(&(500 * sources).to_string()));
    model.set(
        "XCHAIN_STK|__total__|oracle_publish",
        (sources > 0).then_some(total),
    );
    hex(model.root())
}

fn block(commitment: &mut Commitment, height: u64, rows: &StakeRows) -> (String, Changes) {
    let mut changes = Changes::default();
    commitment.set_stakes(height, rows).unwrap();
    (
        commitment
            .seal(height, [0; 32], &mut changes)
            .unwrap()
            .stakes_root,
        changes,
    )
}

#[test]
fn stakes_come_and_go_with_the_height_and_with_reorgs() {
    let (mut commitment, rows) = (Commitment::new(BTC_REGTEST), stakes(3));
    assert_eq!(block(&mut commitment, 9, &rows).0, expected(0));
    let (_, first) = block(&mut commitment, 10, &rows);
    undo(&mut commitment, &first);
    assert_eq!(block(&mut commitment, 10, &rows).0, expected(3));
    let (root, unchanged) = block(&mut commitment, 19, &rows);
    assert_eq!((root, unchanged.iter().len()), (expected(3), 1));
    assert_eq!(block(&mut commitment, 20, &rows).0, expected(0));
}

#[test]
fn only_the_first_thousand_sources_count() {
    let (root, _) = block(&mut Commitment::new(BTC_REGTEST), 10, &stakes(1_002));
    assert_eq!(root, expected(1_000));
}
