//! The four block hashes, against those that the reference's own code and queries gave.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;
use xchaind::chain::{ChainId, Coin, Network};
use xchaind::ledger::hashes::{BlockContent, BlockHashes, HashedAction, HashedEntry};
use xchaind::ledger::rules::Rules;

use crate::data;

const CHAINED: [&str; 3] = ["ledger_hash", "actions_hash", "contract_hash"];
const CONTRACT_LISTS: [&str; 6] = [
    "contracts",
    "state",
    "executions",
    "emissions",
    "deposits",
    "withdrawals",
];
/// The lists of the state hash that this node makes itself.
const OWN_LISTS: [&str; 3] = ["index_addresses_new", "index_tickers_new", "token_supply"];

/// An object whose values keep their text, and so their key order.
type Object<'a> = BTreeMap<&'a str, &'a RawValue>;

fn object(json: &str) -> Object<'_> {
    serde_json::from_str(json).unwrap()
}

pub fn rows(table: &Value) -> impl Iterator<Item = &Value> {
    table.as_array().into_iter().flatten()
}

pub fn entry(row: &Value) -> HashedEntry<'_> {
    HashedEntry {
        action_index: row["action_index"].as_u64().unwrap(),
        address: row["address"].as_str(),
        tick: row["tick"].as_str(),
        amount: row["amount"].as_str(),
    }
}

pub fn action(row: &Value) -> HashedAction<'_> {
    HashedAction {
        action_index: row["action_index"].as_u64().unwrap(),
        tx_index: row["tx_index"].as_u64(),
        action: row["action"].as_str(),
    }
}

/// The lists of contracts, stakes, polls and bets, by their path in a case's preimages.
fn other_lists(preimages: &Value) -> Vec<(String, &RawValue)> {
    let mut lists = Vec::new();
    for hash in ["contract_hash", "state_hash"] {
        for (key, value) in object(preimages[hash].as_str().unwrap()) {
            if value.get().starts_with('{') {
                lists.extend(
                    object(value.get())
                        .into_iter()
                        .map(|(list, rows)| (format!("{key}.{list}"), rows)),
                );
            } else if !OWN_LISTS.contains(&key) {
                lists.push((key.into(), value));
            }
        }
    }
    lists
}

pub fn chain_of(case: &Value) -> ChainId {
    let [coin, network] = ["coin", "network"].map(|key| case[key].as_str().unwrap());
    ChainId::new(coin.parse().unwrap(), network.parse().unwrap())
}

fn hashes_of(case: &Value) -> BlockHashes {
    with_content(case, |content| {
        let gates = Rules::of(chain_of(case)).gates_at(content.height);
        content.hashes(&gates)
    })
}

pub fn with_content<T>(case: &Value, visit: impl FnOnce(BlockContent) -> T) -> T {
    let (tables, height) = (&case["tables"], case["block_index"].as_u64().unwrap());
    let of_block =
        |table: &str| rows(&tables[table]).filter(move |row| row["block_index"] == height);
    let actions = Vec::from_iter(of_block("actions").map(action));
    let [credits, debits, escrows] = ["credits", "debits", "escrows"].map(|table| {
        let is_of_block = |entry: &HashedEntry| {
            actions
                .iter()
                .any(|action| action.action_index == entry.action_index)
        };
        Vec::from_iter(rows(&tables[table]).map(entry).filter(is_of_block))
    });
    let is_touched = |tick| {
        credits
            .iter()
            .chain(&debits)
            .chain(&escrows)
            .any(|entry| entry.tick == Some(tick))
    };
    let supplies = rows(&tables["tokens"])
        .map(|row| {
            (
                row["tick"].as_str().unwrap(),
                row["supply"].as_str().map(String::from),
            )
        })
        .filter(|(tick, _)| is_touched(*tick))
        .collect();
    let new_ids = |table, column: &str| {
        Vec::from_iter(
            of_block(table).map(|row| (row["id"].as_u64().unwrap(), row[column].as_str().unwrap())),
        )
    };
    let (previous, other_lists) = (&case["previous"], other_lists(&case["preimages"]));
    let content = BlockContent {
        height,
        previous: previous
            .is_object()
            .then(|| CHAINED.map(|hash| previous[hash].as_str())),
        credits,
        debits,
        escrows,
        actions,
        new_addresses: new_ids("index_addresses", "address"),
        new_ticks: new_ids("index_tickers", "tick"),
        supplies,
        other_lists: other_lists
            .iter()
            .map(|(path, rows)| (path.as_str(), *rows))
            .collect(),
    };
    visit(content)
}

fn regtest_hashes(content: BlockContent) -> BlockHashes {
    content.hashes(&Rules::of(ChainId::new(Coin::Btc, Network::Regtest)).gates(0, 0))
}

#[test]
fn unsorted_rows_give_the_four_hashes_of_each_generated_block() {
    let cases = data::json_lines("vectors/sync/generated-blocks.jsonl");
    assert_eq!(cases.len(), 29);
    for case in cases {
        let BlockHashes {
            ledger,
            actions,
            contracts,
            state,
        } = hashes_of(&case);
        for (key, hash) in CHAINED
            .into_iter()
            .chain(["state_hash"])
            .zip([ledger, actions, contracts, state])
        {
            assert_eq!(case["expected"][key], hash, "{key} of {}", case["name"]);
        }
    }
}

/// The fixture's text without white space, which none of its strings has.
fn compact(name: &str) -> String {
    data::text(name).split_whitespace().collect()
}

fn results(fixture: &str) -> Vec<&RawValue> {
    serde_json::from_str(object(fixture)["results"].get()).unwrap()
}

#[test]
fn the_references_fixture_gives_its_three_chained_hashes() {
    let text = compact("vectors/sync/block-hash-vectors.json");
    let fixture: Value = serde_json::from_str(&text).unwrap();
    let reversed = |position: usize| {
        fixture["results"][position]
            .as_array()
            .unwrap()
            .iter()
            .rev()
    };
    let hashes = regtest_hashes(BlockContent {
        height: fixture["block_index"].as_u64().unwrap(),
        previous: Some(
            ["ledger", "actions", "contracts"].map(|key| fixture["results"][10][0][key].as_str()),
        ),
        credits: reversed(0).map(entry).collect(),
        debits: reversed(1).map(entry).collect(),
        escrows: reversed(2).map(entry).collect(),
        actions: reversed(3).map(action).collect(),
        other_lists: CONTRACT_LISTS
            .into_iter()
            .zip(results(&text).split_off(4))
            .collect(),
        ..BlockContent::default()
    });
    for (key, hash) in CHAINED
        .into_iter()
        .zip([hashes.ledger, hashes.actions, hashes.contracts])
    {
        assert_eq!(fixture["expected"][key], hash, "{key}");
    }
}

/// The fixture lacks three keys that every real block has. So its hash vouches for a preimage that
/// is written here, and ours must be the hash of that preimage with the three put in.
#[test]
fn the_state_hash_extends_the_preimage_of_the_references_fixture() {
    let text = compact("vectors/sync/state-hash-vectors.json");
    let groups = [
        (
            "deactivations",
            "stakes delegations contract_stakes contract_delegations",
        ),
        (
            "slashes",
            "stakes unstakes contract_stakes contract_unstakes",
        ),
        ("request_status", "attests xcalls"),
        ("cooldown", "unstakes contract_unstakes"),
    ];
    let (mut results, mut lists, mut head) =
        (results(&text).into_iter(), Vec::new(), String::new());
    for (group, names) in groups {
        let members = names.split(' ').zip(results.by_ref()).map(|(name, rows)| {
            lists.push((format!("{group}.{name}"), rows));
            format!(r#""{name}":{rows}"#)
        });
        head += &format!(r#""{group}":{{{}}},"#, Vec::from_iter(members).join(","));
    }
    let credits = results.next().unwrap();
    lists.push(("credits".into(), credits));
    let hash_with = |keys: &str| {
        data::sha256(format!(
            r#"{{{head}"credits":{credits},{keys}"block_index":1000,"state_hash_version":1}}"#
        ))
    };
    assert_eq!(
        object(&text)["expected_state_hash"].get().trim_matches('"'),
        hash_with("")
    );

    let content = BlockContent {
        height: 1000,
        other_lists: lists
            .iter()
            .map(|(path, rows)| (path.as_str(), *rows))
            .collect(),
        ..BlockContent::default()
    };
    let before_any_gate = Rules::of(ChainId::new(Coin::Btc, Network::Mainnet)).gates(1000, 0);
    assert_eq!(
        content.hashes(&before_any_gate).state,
        hash_with(r#""anchor_invalid":[],"index_addresses_new":[],"index_tickers_new":[],"#)
    );
}

#[test]
fn the_roles_are_the_references() {
    let config: toml::Table = toml::from_str(include_str!("../../config/ledger.toml")).unwrap();
    let roles: BTreeMap<String, Vec<String>> = config["roles"].clone().try_into().unwrap();
    let by_address = roles.iter().flat_map(|(role, addresses)| {
        addresses
            .iter()
            .map(move |address| (address, role.as_str()))
    });
    assert_eq!(
        Value::from_iter(by_address),
        data::json("vectors/sync/address-roles.json")
    );
}
