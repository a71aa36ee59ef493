//! The Decoder DB against the reference's own.

use std::collections::HashMap;

use xchaind::storage::Database;
use xchaind::storage::registry::decoder::{Event, TABLES, Transaction};
use xchaind::storage::registry::{Column, Kind, Row, Scope, Table, Value};

use crate::on_each_engine;
use crate::support::dump::comparable;
use crate::support::litecoind::Litecoind;
use crate::support::process::Process;
use crate::support::site::{Backend, Site};
use crate::support::{data, reaches};

on_each_engine!(
    the_reference_tables_before_and_after_a_live_fork,
    the_load_chain_gives_its_digests
);

fn tables() -> impl Iterator<Item = &'static Table> {
    TABLES
        .iter()
        .copied()
        .filter(|table| data::DECODER_TABLES.contains(&table.name))
}

/// A table as it is stored, ids included, in the reference's dump format.
async fn stored(site: &Site, table: &Table) -> String {
    let columns: Vec<_> = table.columns.iter().map(|column| column.name).collect();
    let sql = format!(
        "SELECT {} FROM {} ORDER BY 1, 2",
        columns.join(", "),
        table.name
    );
    let mut connection = site.store(Database::Decoder).connect().await.unwrap();
    let rows = connection.fetch(&sql, []).await.unwrap();
    rows.iter().map(|row| data::dump_line(table, row)).collect()
}

/// One of the reference's tables, with its ids resolved.
fn resolved(folder: &str, table: &Table) -> Vec<Row> {
    let read = |table: &Table| data::json_lines(&format!("{folder}/{}.jsonl", table.name));
    let mut lookups = HashMap::new();
    let mut cell = |column: &Column, value: &serde_json::Value| match (column.kind, value.as_i64())
    {
        _ if value.is_null() => Value::Null,
        (Kind::Lookup(lookup), _) => {
            let rows = lookups.entry(lookup.name).or_insert_with(|| read(lookup));
            let row = rows.iter().find(|row| row["id"] == *value).unwrap();
            Value::Text(row[lookup.columns[1].name].as_str().unwrap().into())
        }
        (Kind::Blob, _) => Value::Blob(data::bytes(value)),
        (_, Some(number)) => Value::Int(number),
        (_, None) => Value::Text(value.as_str().unwrap().into()),
    };
    let row = |line: serde_json::Value| {
        table
            .columns
            .iter()
            .map(|column| cell(column, &line[column.name]))
            .collect()
    };
    comparable(table, read(table).into_iter().map(row).collect())
}

async fn the_reference_tables_before_and_after_a_live_fork(backend: Backend) {
    let litecoind = Litecoind::start().await;
    let tip = litecoind.load(&data::text("decoder/chain.hex.gz"));
    let site = Site::new(backend, &(litecoind.section() + "ledger = false"));
    let node = site.start().await;
    reaches(&node, tip).await;
    for table in tables() {
        let expected = data::text(&format!("decoder/expected/{}.jsonl", table.name));
        assert!(stored(&site, table).await == expected, "{table:?}");
    }

    reaches(&node, litecoind.load(&data::text("decoder/fork.hex.gz"))).await;
    let dump = site.dump().await;
    for table in tables().filter(|table| table.scope != Scope::Permanent) {
        let expected = resolved("decoder/expected-fork-fresh", table);
        assert!(
            dump[&format!("decoder.{}", table.name)] == expected,
            "{table:?} after the fork"
        );
    }
    let mut reader = site.store(Database::Decoder).reader().await.unwrap();
    let events: Vec<Event> = reader.between("id", 0..=99).await.unwrap();
    let expected = data::json_lines("decoder/expected-after-fork/events.jsonl");
    let texts = expected.iter().map(|event| event["data"].as_str().unwrap());
    assert!(
        events.iter().map(|event| &event.data).eq(texts),
        "{events:?}"
    );
}

async fn the_load_chain_gives_its_digests(backend: Backend) {
    let litecoind = Litecoind::start().await;
    litecoind.load(&data::text("load/chain.hex.gz"));
    let site = Site::new(backend, &litecoind.section());
    Process::at(&site, "run --exit-at-tip").succeeds().await;

    let expected = data::json("load/expected.json");
    let mut reader = site.store(Database::Decoder).reader().await.unwrap();
    let rows: Vec<Transaction> = reader.between("tx_index", 0..=u64::MAX).await.unwrap();
    let line = |row: &Transaction| format!("{}\t{}\t{}\n", row.tx_hash_id, row.source_id, row.data);
    assert_eq!(
        data::sha256(rows.iter().map(line).collect::<String>()),
        expected["decoded_sha256"]
    );
    for table in tables() {
        assert_eq!(
            data::sha256(stored(&site, table).await),
            expected["tables"][table.name]["sha256"],
            "{table:?}"
        );
    }
    Process::at(&site, "verify").succeeds().await;
}
