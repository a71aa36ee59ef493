//! `backup` and `restore`

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::storage::Database;
use xchaind::storage::registry::{Cell, Value};
use xchaind::storage::sql::Dialect;

use crate::support::dump::assert_same;
use crate::support::eventually;
use crate::support::http::get;
use crate::support::process::Process;
use crate::support::site::{Backend, RPC_PASSWORD, Site, chain_section};
use crate::{document, on_each_engine, reached, running, setting};

on_each_engine!(
    a_backup_of_a_busy_node_restores_and_carries_on,
    a_database_larger_than_any_cache_or_batch_is_copied_whole,
    every_table_of_every_database_survives,
    restore_replaces_nothing_unasked,
    a_failed_restore_changes_nothing,
    an_older_schema_is_backed_up_and_upgraded_after_a_restore,
);

fn with_folder(site: &Site, command: &str, folder: &Path) -> Process {
    Process::at(site, &format!("{command} {}", folder.display()))
}

async fn a_backup_of_a_busy_node_restores_and_carries_on(backend: Backend) {
    let (chain, miner, site) = setting(backend).await;
    let (_node, admin) = running(&site, &chain).await;
    let (folder, mut miner) = (site.path().join("backups/one"), miner.hostile());
    let mut backup = with_folder(&site, "backup --json", &folder);
    while backup.exit_status().is_none() && chain.tip().height < 40 {
        miner.mine(1, 6);
        reached(&admin, &chain).await;
    }
    let (succeeded, manifest) = document(backup).await;
    assert!(succeeded, "{manifest}");
    let entries = manifest["databases"].as_array().unwrap();
    assert_eq!(entries.len(), site.config.places().len());
    let height = |suffix| {
        let mut entries = entries.iter();
        let entry = entries.find(|it| it["file"].as_str().unwrap().ends_with(suffix));
        entry.unwrap()["height"].as_u64().unwrap()
    };
    let ledger = height("_Indexer.sqlite");
    assert!((8..=height("_Decoder.sqlite")).contains(&ledger));

    let token = std::fs::read_to_string(site.config.data_dir.join("admin.token")).unwrap();
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o77, 0);
    assert_eq!(folder.read_dir().unwrap().count(), entries.len() + 1);
    for file in folder.read_dir().unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        assert!(
            ![RPC_PASSWORD, &token, "mysql://"]
                .iter()
                .any(|it| text.contains(it))
        );
    }

    // This reaches below the backup's tip, so its undo records are needed.
    let depth = chain.tip().height - 5;
    miner.reorg(depth, depth + 1, 6);
    reached(&admin, &chain).await;
    let engines = [Backend::Sqlite, Backend::MariaDb];
    for engine in &engines[..1 + usize::from(cfg!(feature = "conformance"))] {
        let restored = Site::following(*engine, &chain);
        with_folder(&restored, "restore", &folder).succeeds().await;
        let (_, verified) = document(Process::at(&restored, "verify --json")).await;
        assert_eq!(verified["chains"][0]["height"], ledger, "{verified}");
        restored.sync().await;
        assert_same(&restored.dump().await, &site.dump().await, "restored");
    }
}

async fn a_database_larger_than_any_cache_or_batch_is_copied_whole(backend: Backend) {
    let (chain, _, mut site) = setting(backend).await;
    crate::edit(&mut site, "[[chain]]", "[[chain]]\nledger = false");
    site.sync().await;
    let mut connection = site.store(Database::Decoder).connect().await.unwrap();
    for part in 1..=20 {
        let row = [Value::Int(part), Value::Blob(vec![part as u8; 1 << 20])];
        let insert = "INSERT INTO node_undo VALUES (0, ?, ?)";
        connection.execute(insert, &row).await.unwrap();
    }
    let folder = site.path().join("backup");
    with_folder(&site, "backup", &folder).succeeds().await;
    let restored = Site::following(backend, &chain);
    with_folder(&restored, "restore", &folder).succeeds().await;
    let mut copy = restored.store(Database::Decoder).connect().await.unwrap();
    let all = "SELECT * FROM node_undo ORDER BY block_index, part";
    assert!(copy.fetch(all, []).await.unwrap() == connection.fetch(all, []).await.unwrap());
}

/// `dev` fills the hub's and the bridges' databases too.
async fn every_table_of_every_database_survives(backend: Backend) {
    let dev = Process::start([
        "dev",
        "--api-listen=127.0.0.1:0",
        "--admin-listen=127.0.0.1:0",
    ]);
    let (_, admin) = dev.listeners().await;
    let is_listed = |route| get(&format!("{admin}/admin/{route}")).json()[0].is_object();
    let are_listed = async || (is_listed("prices") && is_listed("transfers")).then_some(());
    eventually("a price and a transfer", are_listed).await;
    let section = |coin| chain_section(ChainId::new(coin, Network::Regtest), "http://127.0.0.1:1");
    let chains = Coin::ALL.map(section).concat();
    let data_dir = &get(&format!("{admin}/admin/status")).json()["data_dir"];
    let source = Site::with_file(&format!("data_dir = {data_dir}\n{chains}"));
    let (first, second) = (source.path().join("first"), source.path().join("second"));
    with_folder(&source, "backup", &first).succeeds().await;
    dev.terminate();

    let restored = Site::new(backend, &chains);
    with_folder(&restored, "restore", &first).succeeds().await;
    with_folder(&restored, "backup", &second).succeeds().await;
    let opened = |folder: &Path| Site::with_file(&format!("data_dir = {folder:?}\n{chains}"));
    let [first, second] = [opened(&first), opened(&second)];
    for (before, after) in first.config.places().iter().zip(second.config.places()) {
        let (mut before, mut after) = (
            before.connect().await.unwrap(),
            after.connect().await.unwrap(),
        );
        let tables = before
            .fetch(Dialect::Sqlite.list_tables(), [])
            .await
            .unwrap();
        assert!(!tables.is_empty());
        for table in tables.into_iter().flatten().filter_map(String::from_value) {
            let all = format!("SELECT * FROM `{table}`");
            let mut rows = [
                before.fetch(&all, []).await.unwrap(),
                after.fetch(&all, []).await.unwrap(),
            ];
            rows.iter_mut().for_each(|rows| rows.sort());
            assert!(rows[0] == rows[1], "{table} differs");
        }
    }
}

async fn restore_replaces_nothing_unasked(backend: Backend) {
    let (chain, mut miner, site) = setting(backend).await;
    let folder = site.path().join("backup");
    let command = |command| with_folder(&site, command, &folder);
    command("backup").fails_with("nothing to back up").await;
    site.sync().await;
    command("backup").succeeds().await;
    command("backup").fails_with("is not empty").await;
    let before = site.dump().await;

    miner.mine(2, 6);
    let (node, _) = running(&site, &chain).await;
    let later = site.dump().await;
    command("restore --force").fails_with("in use").await;
    // Killed, so that SQLite leaves a log behind.
    drop(node);
    command("restore").fails_with("--force").await;
    assert_same(&site.dump().await, &later, "after the refusals");
    command("restore --force").succeeds().await;
    assert_same(&site.dump().await, &before, "after --force");

    let mut connection = site.store(Database::Indexer).connect().await.unwrap();
    connection.script("DROP TABLE node_meta").await.unwrap();
    command("restore --force")
        .fails_with("did not create")
        .await;
}

async fn a_failed_restore_changes_nothing(backend: Backend) {
    let (_chain, mut miner, site) = setting(backend).await;
    let folder = site.path().join("backup");
    let restore = |site| with_folder(site, "restore --force", &folder);
    restore(&site).fails_with("not a finished backup").await;
    site.sync().await;
    with_folder(&site, "backup", &folder).succeeds().await;
    miner.mine(1, 6);
    site.sync().await;
    let before = site.dump().await;

    let litecoin: ChainId = "LTC/regtest".parse().unwrap();
    let other = Site::new(backend, &chain_section(litecoin, "http://127.0.0.1:1"));
    restore(&other).fails_with("none of the configured").await;
    let followed = "[[chain]]\ncoin = 'BTC'\nnetwork = 'regtest'\nfollow = ['http://127.0.0.1:1']";
    let follower = Site::new(backend, followed);
    restore(&follower).fails_with("followed decoder").await;

    let file = folder.join("XChain_BTC_Regtest_Indexer.sqlite");
    let mut bytes = std::fs::read(&file).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&file, bytes).unwrap();
    restore(&site).fails_with("Indexer.sqlite is damaged").await;
    std::fs::remove_file(&file).unwrap();
    restore(&site).fails_with("cannot read").await;
    assert_same(&site.dump().await, &before, "after the failures");
}

/// As before an upgrade, when the new binary makes the backup.
async fn an_older_schema_is_backed_up_and_upgraded_after_a_restore(backend: Backend) {
    let (chain, _, mut site) = setting(backend).await;
    crate::edit(&mut site, "[[chain]]", "[[chain]]\nledger = false");
    site.sync().await;
    let mut connection = site.store(Database::Decoder).connect().await.unwrap();
    let downgrade = "UPDATE node_meta SET schema_version = 2";
    connection.script(downgrade).await.unwrap();
    let folder = site.path().join("backup");
    with_folder(&site, "backup", &folder).succeeds().await;

    let restored = Site::following(backend, &chain);
    let report = with_folder(&restored, "restore", &folder).succeeds().await;
    assert!(report.contains("not in the backup, left alone"), "{report}");
    let decoder = restored.store(Database::Decoder);
    assert_eq!(decoder.version().await.unwrap(), Some(2));
    restored.sync().await;
    let fresh = Site::following(Backend::Sqlite, &chain);
    fresh.sync().await;
    assert_same(&restored.dump().await, &fresh.dump().await, "upgraded");
}
