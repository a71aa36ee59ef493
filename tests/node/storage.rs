//! A store's contract: whole blocks forward and back, one writer, and only data of its own.

use bitcoin::BlockHash;
use bitcoin::hashes::Hash;
use xchaind::chain::BlockRef;
use xchaind::probe::Probe;
use xchaind::storage::changes::{BlockDelta, Changes};
use xchaind::storage::registry::decoder::{Counters, IndexAddress, KnownAddress, Transaction};
use xchaind::storage::registry::node::UndoPart;
use xchaind::storage::{Claim, Database, Engine, Store, StoreError, Writer};

use crate::support::data::to_hex;
use crate::support::dump::snapshot;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::{on_each_engine, setting};

on_each_engine!(
    unwinding_restores_each_earlier_state,
    hostile_text_and_large_rows_come_back_as_they_were,
    stale_work_is_refused,
    missing_undo_data_is_found_before_anything_is_deleted,
    the_undo_format_is_fixed,
    a_database_that_is_not_ours_is_refused,
    a_second_process_is_refused,
);

fn at(height: u64) -> BlockRef {
    BlockRef {
        height,
        hash: BlockHash::from_byte_array([height as u8; 32]),
    }
}

fn delta(height: u64, changes: Changes) -> BlockDelta {
    BlockDelta {
        block: at(height),
        parent: at(height - 1).hash,
        changes,
    }
}

fn transaction(tx_index: u64, source: &str) -> Transaction {
    Transaction {
        tx_index,
        tx_hash_id: format!("hash {tx_index}"),
        source_id: source.into(),
        ..Transaction::default()
    }
}

/// Adds a transaction, alters the counter, and moves a keyed row from one key to the next.
fn block(height: u64) -> BlockDelta {
    let counter = |next_tx_index| {
        (next_tx_index > 0).then_some(Counters {
            id: 1,
            next_tx_index,
        })
    };
    let known = |height| {
        (height > 0).then(|| KnownAddress {
            address_id: format!("a{height}"),
            pubkey_block_index: None,
        })
    };
    let mut changes = Changes::default();
    changes.insert(transaction(height, "source"));
    changes.replace(counter(height - 1), counter(height));
    changes.replace(known(height - 1), known(height));
    delta(height, changes)
}

async fn open(backend: Backend) -> (Site, Store, Writer) {
    let (_, _, site) = setting(backend).await;
    std::fs::create_dir(&site.config.data_dir).unwrap();
    let store = site.store(Database::Decoder);
    store.migrate().await.unwrap();
    let writer = store.writer(Probe::default()).await.unwrap();
    (site, store, writer)
}

async fn run(store: &Store, sql: &str) {
    store.connect().await.unwrap().script(sql).await.unwrap();
}

async fn unwinding_restores_each_earlier_state(backend: Backend) {
    let (_site, store, mut writer) = open(backend).await;
    let mut states = vec![snapshot(&store).await];
    for height in 1..=4 {
        writer.commit(vec![block(height)]).await.unwrap();
        states.push(snapshot(&store).await);
    }
    for first in 1..=4 {
        let unwound = writer.unwind(at(first)).await.unwrap().unwrap();
        assert_eq!(unwound.heights, first..=4);
        assert_eq!(snapshot(&store).await, states[first as usize - 1]);
        writer
            .commit((first..=4).map(block).collect())
            .await
            .unwrap();
        assert_eq!(snapshot(&store).await, states[4]);
    }
    let of_another_branch = BlockRef { height: 2, ..at(9) };
    assert!(writer.unwind(of_another_branch).await.unwrap().is_none());
    assert!(writer.unwind(at(5)).await.unwrap().is_none());
    assert_eq!(snapshot(&store).await, states[4]);
}

async fn hostile_text_and_large_rows_come_back_as_they_were(backend: Backend) {
    let (_site, _, mut writer) = open(backend).await;
    let sources = ["a", "A", "a ", "\u{e4}", "a\0", "'; --", "\\", "%", "?"];
    let row = |(tx_index, source): (u64, &str)| Transaction {
        data: format!("{source}\u{1f600}\u{ffff}"),
        raw_data: Some(vec![0xff; 390_000]),
        ..transaction(tx_index, source)
    };
    // Together they are larger than a MariaDB packet.
    let rows: Vec<_> = (0..50).zip(sources.into_iter().cycle()).map(row).collect();
    for (height, rows) in (1..).zip([&rows[..1], &rows[1..]]) {
        let mut changes = Changes::default();
        rows.iter().for_each(|row| changes.insert(row.clone()));
        writer.commit(vec![delta(height, changes)]).await.unwrap();
    }
    assert!(
        writer
            .reader()
            .between::<Transaction>("tx_index", 0..=99)
            .await
            .unwrap()
            == rows
    );
    let addresses: Vec<IndexAddress> = writer.reader().between("id", 2..=99).await.unwrap();
    assert!(addresses.iter().map(|row| &row.address).eq(&sources));
}

async fn stale_work_is_refused(backend: Backend) {
    let (_site, store, mut deposed) = open(backend).await;
    deposed.commit(vec![block(1)]).await.unwrap();
    let before = snapshot(&store).await;
    store.writer(Probe::default()).await.unwrap();
    assert!(matches!(
        deposed.commit(vec![block(2)]).await,
        Err(StoreError::Stale(_))
    ));
    drop(deposed);

    let orphan = BlockDelta {
        parent: at(9).hash,
        ..block(2)
    };
    for blocks in [
        vec![block(1)],
        vec![block(3)],
        vec![orphan],
        vec![block(2), block(4)],
    ] {
        let mut writer = store.writer(Probe::default()).await.unwrap();
        assert!(matches!(
            writer.commit(blocks).await,
            Err(StoreError::Stale(_))
        ));
    }
    assert_eq!(snapshot(&store).await, before);
}

async fn missing_undo_data_is_found_before_anything_is_deleted(backend: Backend) {
    let (_site, store, mut writer) = open(backend).await;
    writer.commit((1..=3).map(block).collect()).await.unwrap();
    run(&store, "DELETE FROM node_undo WHERE block_index = 2").await;
    let before = snapshot(&store).await;
    let error = writer.unwind(at(1)).await.unwrap_err().to_string();
    assert!(error.contains("block 2 has no undo data"), "{error}");
    drop(writer);
    assert_eq!(snapshot(&store).await, before);
}

/// The expected bytes are spelled out from postcard's wire specification.
async fn the_undo_format_is_fixed(backend: Backend) {
    let (_site, _, mut writer) = open(backend).await;
    writer.commit(vec![block(1), block(2)]).await.unwrap();
    let expected: [&[u8]; 7] = [
        b"\x03",
        b"\x0enode_addresses\x02",
        b"\x02\x02\x02\x02a1\x00", // Put [Text "a1", Null]
        b"\x01\x02\x02\x02a2\x00", // Remove [Text "a2", Null]
        b"\x0dnode_counters\x01",
        b"\x02\x02\x01\x02\x01\x02",     // Put [Int 1, Int 1], in zigzag
        b"\x0ctransactions\x01\x00\x04", // DeleteFrom 2
    ];
    let stored: Vec<UndoPart> = writer.reader().between("block_index", 2..=2).await.unwrap();
    assert_eq!(to_hex(&stored[0].data), to_hex(expected.concat()));
}

async fn a_database_that_is_not_ours_is_refused(backend: Backend) {
    let (site, store, _) = open(backend).await;
    for (sql, words) in [
        (
            "UPDATE node_meta SET schema_version = 99",
            "has schema version 99, and this xchaind knows versions up to",
        ),
        (
            "UPDATE node_meta SET identity = 'decoder database of LTC/mainnet'",
            "LTC/mainnet\", not the \"decoder database of BTC/regtest",
        ),
        (
            "DROP TABLE node_meta",
            "holds tables that xchaind did not create",
        ),
    ] {
        run(&store, sql).await;
        Process::at(&site, "run").fails_with(words).await;
    }
    assert_eq!(snapshot(&store).await.0, None);
}

async fn a_second_process_is_refused(backend: Backend) {
    let (_chain, _, site) = setting(backend).await;
    let first = Process::at(&site, "run");
    first.listeners().await;
    for command in ["run", "reindex", "rollback --to 1"] {
        Process::at(&site, command)
            .fails_with("already in use")
            .await;
    }
    if let Engine::MariaDb { .. } = site.config.engine {
        let elsewhere = Claim::take(
            &site.path().join("other"),
            &[site.store(Database::Indexer).place],
        )
        .await;
        assert!(elsewhere.is_err_and(|error| error.to_string().contains("already in use")));
    }
    drop(first);
    Process::at(&site, "run --exit-at-tip").succeeds().await;
}
