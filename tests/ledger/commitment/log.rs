use std::num::NonZeroU64;

use xchaind::commitment::log::Log;
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::indexer::Block;
use xchaind::storage::registry::indexer::commitment::{MerkleEpoch, SyncMeta};

use super::model::{hex, sha256};
use super::{load, undo};
use crate::memory::Tables;
use crate::story::Story;

const FOUR: NonZeroU64 = NonZeroU64::new(4).unwrap();

/// Its leaf is the hash of `name`.
fn block(height: u64, name: &str) -> SyncMeta {
    SyncMeta {
        block_index: height,
        actions_hash: Some(name.into()),
        ..SyncMeta::default()
    }
}

fn record(log: &mut Log, blocks: &[(u64, &str)]) -> Changes {
    let mut changes = Changes::default();
    for &(height, name) in blocks {
        log.record(block(height, name), &mut changes);
    }
    changes
}

fn root(names: [&str; 4]) -> String {
    let [a, b, c, d] = names.map(|name| hex(sha256(name)));
    hex(sha256(hex(sha256(a + &b)) + &hex(sha256(c + &d))))
}

fn epochs(changes: &Changes) -> Vec<([u64; 4], String)> {
    let rows = changes.inserted::<MerkleEpoch>().map(Result::unwrap);
    rows.map(|it| {
        (
            [it.epoch, it.start_block, it.end_block, it.leaf_count],
            it.merkle_root,
        )
    })
    .collect()
}

#[test]
fn block_zero_is_logged_and_in_no_epoch() {
    let changes = record(
        &mut Log::new(FOUR),
        &[(0, "z"), (1, "a"), (2, "b"), (3, "c"), (4, "d")],
    );
    assert_eq!(changes.inserted::<SyncMeta>().count(), 5);
    assert_eq!(
        epochs(&changes),
        [([1, 1, 4, 4], root(["a", "b", "c", "d"]))]
    );
}

#[test]
fn an_epoch_covers_the_rows_that_are_there() {
    let (mut log, mut adopted) = (Log::new(FOUR), Changes::default());
    for (height, name) in [(1, "earlier"), (6, "b")] {
        log.adopt(&block(height, name), &mut adopted);
    }
    assert_eq!(adopted.inserted::<SyncMeta>().count(), 0);
    assert_eq!(
        epochs(&record(&mut log, &[(7, "c"), (8, "d"), (12, "alone")])),
        [
            ([2, 6, 8, 3], root(["b", "c", "d", "d"])),
            ([3, 12, 12, 1], hex(sha256("alone")))
        ]
    );
}

#[test]
fn a_restart_and_a_reorg_reach_back_into_a_closed_epoch() {
    let (mut log, mut tables) = (Log::new(FOUR), Tables::default());
    tables.apply(&record(&mut log, &[(1, "a"), (2, "b")]));
    let undone = record(
        &mut log,
        &Vec::from_iter((3..11).map(|height| (height, "old"))),
    );
    tables.apply(&undone);
    let mut log = load(Log::new(FOUR), &tables).unwrap();
    undo(&mut log, &undone);
    let again = record(&mut log, &[(3, "c"), (4, "d")]);
    assert_eq!(epochs(&again), [([1, 1, 4, 4], root(["a", "b", "c", "d"]))]);
}

#[test]
fn the_ledger_logs_every_block_and_closes_an_epoch_at_each_hundredth() {
    let story = Story::new();
    let logged = story.tables.rows::<SyncMeta>();
    assert_eq!(
        Vec::from_iter(logged.iter().map(|row| row.block_index)),
        [100, 101, 102, 103]
    );
    let first = &story.tables.rows::<Block>()[0];
    let hashes = [
        &first.ledger_hash_id,
        &first.actions_hash_id,
        &first.contract_hash_id,
    ];
    let epoch = MerkleEpoch {
        epoch: 1,
        start_block: 100,
        end_block: 100,
        merkle_root: hex(sha256(hashes.map(String::as_str).concat())),
        leaf_count: 1,
    };
    assert_eq!(story.tables.rows::<MerkleEpoch>(), [epoch]);
}
