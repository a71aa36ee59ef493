//! The reference's hashes and roots for blocks with contracts, stakes, polls and bets, reached by a
//! follower from stored rows.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use xchaind::commitment::Commitment;
use xchaind::ledger::rules::Rules;
use xchaind::probe::Probe;
use xchaind::protocol::Amount;
use xchaind::storage::catalogue::{Stored, Travel};
use xchaind::storage::changes::Changes;
use xchaind::storage::live::LiveState;
use xchaind::storage::registry::{Column, Kind, Row, Value};
use xchaind::storage::sql::{Tuples, write_changes};
use xchaind::storage::{Database, Store};
use xchaind::sync::client::{LiveBlock, Rows, Section};
use xchaind::sync::replica::{Input, Replica, Step};
use xchaind::sync::{Attested, Topic};

use crate::on_each_engine;
use crate::support::data;
use crate::support::dump::{Dump, assert_same};
use crate::support::site::{Backend, Site};

on_each_engine!(every_generated_block_is_accepted_and_can_be_undone);

const HASHES: [&str; 3] = ["ledger_hash", "actions_hash", "contract_hash"];

/// Turns the vectors' rows, which have text for ids and only the columns that matter, into whole ones.
#[derive(Default)]
struct Tables {
    ids: BTreeMap<(&'static str, String), i64>,
    filler: i64,
    history: Vec<(&'static Stored, Row)>,
    block: Vec<(&'static Stored, Row)>,
}

impl Tables {
    fn id(&mut self, lookup: &'static str, text: &str) -> i64 {
        if let Some(id) = self.ids.get(&(lookup, text.into())) {
            return *id;
        }
        let (stored, id) = (
            Database::Indexer.table(lookup),
            1_000_000 + self.ids.len() as i64,
        );
        let row = self.row(
            stored,
            &json!({ "id": id, stored.table.columns[1].name: text }),
        );
        self.ids.insert((lookup, text.into()), id);
        self.history.push((stored, row));
        id
    }

    fn row(&mut self, stored: &'static Stored, given: &Json) -> Row {
        let cell = |(at, column): (usize, &Column)| {
            let stem = column.name.trim_end_matches("_id").replace("signing_", "");
            let text = given.get(&stem).or(given.get(format!("{stem}_address")));
            self.filler += 1;
            match (stored.lookups[at], text, given.get(column.name)) {
                (Some(lookup), Some(Json::String(text)), _) => Value::Int(self.id(lookup, text)),
                (_, _, Some(Json::String(text))) => Value::Text(text.clone()),
                (_, _, Some(Json::Number(number))) => Value::Int(number.as_i64().unwrap()),
                _ if column.name == "id" => Value::Int(2_000_000 + self.filler),
                _ => stored.defaults[at]
                    .value()
                    .unwrap_or_else(|| filler(stored, column, self.filler)),
            }
        };
        stored.table.columns.iter().enumerate().map(cell).collect()
    }

    fn read(case: &Json) -> Self {
        let (mut tables, given, height) = (Self::default(), &case["tables"], &case["block_index"]);
        let rows = |table: &str| given[table].as_array().into_iter().flatten();
        for (lookup, column) in [("index_addresses", "address"), ("index_tickers", "tick")] {
            for row in rows(lookup) {
                let text = row[column].as_str().unwrap().to_owned();
                tables
                    .ids
                    .insert((lookup, text), row["id"].as_i64().unwrap());
            }
        }
        let is_own = |action: &Json| {
            rows("actions").any(|it| it["action_index"] == *action && it["block_index"] == *height)
        };
        for name in given.as_object().unwrap().keys() {
            let stored = Database::Indexer.stored(name).unwrap();
            for row in rows(name) {
                let is_of_block = match stored.travel {
                    Travel::ByAction(column) => {
                        is_own(&row[column]) || name == "credits" && is_refund(case, row)
                    }
                    Travel::Lookup => false,
                    _ => row["block_index"] == *height,
                };
                let row = (stored, tables.row(stored, row));
                [&mut tables.history, &mut tables.block][usize::from(is_of_block)].push(row);
            }
        }
        tables
    }

    fn block_row(&mut self, height: u64, hashes: &Json) -> (&'static Stored, Row) {
        let (blocks, mut row) = (Database::Indexer.table("blocks"), hashes.clone());
        row["block_index"] = height.into();
        (blocks, self.row(blocks, &row))
    }
}

fn filler(stored: &Stored, column: &Column, serial: i64) -> Value {
    let choices = stored
        .definition
        .split_once(&format!("`{}` ENUM('", column.name));
    match (choices, column.kind) {
        (Some((_, rest)), _) => Value::Text(rest.split('\'').next().unwrap().into()),
        (None, Kind::Int) => Value::Int(0),
        (None, _) => Value::Text(serial.to_string()),
    }
}

fn is_refund(case: &Json, credit: &Json) -> bool {
    ["unstakes", "contract_unstakes"].iter().any(|table| {
        case["tables"][table]
            .as_array()
            .into_iter()
            .flatten()
            .any(|it| {
                (it["status"] == "completed" && it["cooldown_end_block"] == case["block_index"])
                    && (&it["action_index"], &it["source_address"])
                        == (&credit["action_index"], &credit["address"])
                    && *it.get("tick").unwrap_or(&json!("XCHAIN")) == credit["tick"]
            })
    })
}

/// Stores the history as a follower would hold it after the block before.
async fn store_history(store: &Store, tables: &Tables, height: u64) {
    let mut writer = store.writer(Probe::default()).await.unwrap();
    writer.begin().await.unwrap();
    let db = writer.connection();
    for (stored, row) in &tables.history {
        let insert = Tuples::insert(stored.table.name, stored.table.columns);
        insert.execute(db, &[row]).await.unwrap();
    }
    let names = "(SELECT address FROM index_addresses WHERE id = address_id), \
                 (SELECT tick FROM index_tickers WHERE id = tick_id)";
    let text = |value: &Value| match value {
        Value::Text(text) => Some(text.clone()),
        _ => None,
    };
    let (mut commitment, mut sums) = (Commitment::new(store.chain), BTreeMap::<Row, Amount>::new());
    for table in ["credits", "debits"] {
        let sql = format!("SELECT address_id, tick_id, {names}, amount FROM {table}");
        for mut row in db.fetch(&sql, []).await.unwrap() {
            let amount = Amount::loose(text(&row.pop().unwrap()).as_deref());
            *sums.entry(row).or_default() += &if table == "debits" { -&amount } else { amount };
        }
    }
    for (key, sum) in sums.iter().filter(|(key, _)| !key.contains(&Value::Null)) {
        let row = [&key[0], &key[1], &Value::Text(sum.to_string())];
        let sql = "INSERT INTO balances (address_id, tick_id, amount) VALUES (?, ?, ?)";
        db.execute(sql, row).await.unwrap();
        commitment
            .set_balance(&text(&key[2]).unwrap(), &text(&key[3]).unwrap(), sum)
            .unwrap();
    }
    let gates = Rules::of(store.chain).gates_at(height - 1);
    let sql = format!("SELECT {names}, locked_amount FROM escrow_leaf_journal ORDER BY id");
    for row in db
        .fetch(&sql, [])
        .await
        .unwrap()
        .iter()
        .filter(|_| gates.escrow_leaves)
    {
        let (address, tick) = (text(&row[0]).unwrap(), text(&row[1]).unwrap());
        commitment
            .set_escrow(&address, &tick, text(&row[2]).as_deref())
            .unwrap();
    }
    let sql = "SELECT contract_index, state_key, state_value FROM contract_state ORDER BY id";
    for row in db
        .fetch(sql, [])
        .await
        .unwrap()
        .iter()
        .filter(|_| gates.contract_state_leaves)
    {
        let Value::Int(contract) = row[0] else {
            panic!()
        };
        let (key, value) = (text(&row[1]).unwrap(), text(&row[2]));
        commitment
            .set_contract_state(contract as u64, &key, value.as_deref())
            .unwrap();
    }
    if gates.commitment {
        let mut leaves = Changes::default();
        commitment.flush(&mut leaves);
        write_changes(db, &Vec::from_iter(leaves.iter()))
            .await
            .unwrap();
    }
    let previous = Attested::stored_at(writer.reader(), Database::Indexer, height - 1).await;
    writer
        .end_step(previous.unwrap().unwrap().cursor(), None)
        .await
        .unwrap();
    writer.connection().script("COMMIT").await.unwrap();
}

async fn every_generated_block_is_accepted_and_can_be_undone(backend: Backend) {
    let cases = data::json_lines("vectors/sync/generated-blocks.jsonl");
    assert_eq!(cases.len(), 29);
    // Making a MariaDB database takes seconds, and two cases run every query.
    let is_chosen = |case: &Json| {
        backend == Backend::Sqlite
            || [11_200, 963_000]
                .map(Json::from)
                .contains(&case["block_index"])
    };
    for case in cases.into_iter().filter(is_chosen) {
        let (coin, network, expected) = (&case["coin"], &case["network"], &case["expected"]);
        let section = format!(
            "[[chain]]\ncoin = {coin}\nnetwork = {network}\nfollow = [\"http://127.0.0.1:1\"]\n"
        );
        let site = Site::new(backend, &section);
        let store = site.store(Database::Indexer);
        std::fs::create_dir_all(&site.config.data_dir).unwrap();
        store.migrate().await.unwrap();

        let (mut tables, height) = (Tables::read(&case), case["block_index"].as_u64().unwrap());
        let row = tables.block_row(height, expected);
        tables.block.push(row);
        let keep = height.checked_sub(1);
        if let Some(keep) = keep {
            let row = tables.block_row(keep, &case["previous"]);
            tables.history.push(row);
            let actions = Database::Indexer.table("actions");
            let own = tables
                .block
                .iter()
                .filter(|(it, _)| it.table.name == "actions");
            let first = own.map(|(_, row)| row[0].clone()).min();
            let last_earlier = if let Some(Value::Int(first)) = first {
                first - 1
            } else {
                1 << 40
            };
            tables.history.retain(|(it, _)| it.table.name != "actions");
            let row = tables.row(
                actions,
                &json!({ "action_index": last_earlier, "block_index": keep }),
            );
            tables.history.push((actions, row));
            store_history(&store, &tables, height).await;
        } else {
            tables.block.append(&mut tables.history);
        }

        let text = |name: &str| expected[name].as_str().map(String::from);
        let attested = Attested {
            height,
            time: None,
            hashes: HASHES.map(text).into(),
            state_hash: text("state_hash"),
            roots: ["balances_root", "block_merkle_root", "state_root"].map(text),
        };
        let piece = |(stored, row)| Rows {
            stored,
            section: Section::Added,
            rows: vec![row],
        };
        let input = Input::Blocks(vec![LiveBlock {
            attested: attested.clone(),
            complete: false,
            tables: tables.block.into_iter().map(piece).collect(),
        }]);
        let before = without_names(&store).await;
        let writer = store.writer(Probe::default()).await.unwrap();
        let mut replica = Replica::open(Topic::of(&store), writer, Probe::default())
            .await
            .unwrap();
        let prepared = replica
            .prepare(Step {
                keep,
                fork: None,
                input,
            })
            .await;
        prepared.unwrap_or_else(|refusal| panic!("{}: {refusal}", case["name"]));
        assert_eq!(replica.tip(), Some(&attested), "{}", case["name"]);
        replica.commit().await.unwrap();

        if keep.is_some() {
            let (fork, input) = (Some(height), Input::Nothing);
            replica.prepare(Step { keep, fork, input }).await.unwrap();
            replica.commit().await.unwrap();
            assert_same(
                &without_names(&store).await,
                &before,
                &case["name"].to_string(),
            );
        }
    }
}

/// The vectors' history may use a name that they date at the block, and which goes with it.
async fn without_names(store: &Store) -> Dump {
    let (mut db, mut dump) = (store.connect().await.unwrap(), Dump::new());
    let tables = store
        .database
        .catalogue()
        .iter()
        .filter(|it| it.travel != Travel::Lookup);
    for table in tables
        .map(|it| &it.table)
        .chain(Commitment::TABLES.iter().copied())
    {
        let mut rows = db.fetch(&table.select(""), []).await.unwrap();
        rows.sort();
        dump.insert(table.name.into(), rows);
    }
    dump
}
