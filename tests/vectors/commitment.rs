//! The state commitment and the transparency log, against the reference's own output.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use xchaind::chain::{ChainId, Coin, Network};
use xchaind::commitment::hash::{self, EMPTY, hex};
use xchaind::commitment::{
    Commitment, Grant, Hash, Leaf, Revocation, Slash, SparseTree, Stake, StakeRows, block_leaves,
    block_merkle_root, fixed, log, state_leaves, state_root_version,
};
use xchaind::ledger::hashes::BlockContent;
use xchaind::ledger::rules::Rules;
use xchaind::protocol::Amount;
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::indexer::commitment::SyncMeta;

use crate::data;
use crate::hashes::{action, chain_of, entry, rows, with_content};

fn fixture() -> Value {
    data::json("vectors/sync/merkle-vectors.json")
}

fn text<'a>(row: &'a Value, column: &str) -> &'a str {
    row[column].as_str().unwrap()
}

fn number(row: &Value, column: &str) -> u64 {
    row[column].as_u64().unwrap()
}

fn amount(row: &Value) -> Amount {
    Amount::parse(text(row, "amount")).unwrap()
}

fn digest(hex: &Value) -> Hash {
    data::bytes(hex).try_into().unwrap()
}

fn in_hex(hashes: &[Hash]) -> Value {
    hashes.iter().map(hex).collect()
}

#[test]
fn the_primitives_are_the_references() {
    let fixture = fixture();
    for (name, height) in [
        ("empty_0", 0),
        ("empty_1", 1),
        ("empty_255", 255),
        ("empty_smt_root", 256),
    ] {
        assert_eq!(fixture["constants"][name], hex(&EMPTY[height]));
    }
    assert_eq!(
        fixture["primitives"]["leaf_hello"],
        hex(&hash::leaf("hello"))
    );
    assert_eq!(
        fixture["primitives"]["node_empty_pair"],
        hex(&hash::node(&EMPTY[0], &EMPTY[0]))
    );
    for case in rows(&fixture["canonical_amount"]) {
        assert_eq!(
            case["out"],
            hash::canonical_amount(text(case, "in")).unwrap()
        );
    }
}

#[test]
fn balances_give_the_fixtures_roots_and_proofs() {
    let fixture = fixture();
    let (smt, mut commitment) = (
        &fixture["smt"],
        Commitment::new(ChainId::new(Coin::Btc, Network::Regtest)),
    );
    let mut set = |row, amount| {
        commitment
            .set_balance(text(row, "address"), text(row, "tick"), &amount)
            .unwrap();
        commitment.flush(&mut Changes::default());
        commitment.balances_root()
    };
    let roots = Vec::from_iter(rows(&smt["bal_entries"]).map(|row| set(row, amount(row))));
    assert_eq!(smt["balances_root"], *roots.last().unwrap());
    let deleted = &smt["delete_target"];
    assert_eq!(
        smt["balances_root_after_delete"],
        set(deleted, Amount::zero())
    );
    assert_eq!(
        smt["balances_root_reinserted"],
        set(deleted, amount(deleted))
    );

    let [_, member] = [&smt["nonmembership"], &smt["membership"]].map(|case| {
        let [address, tick] = ["address", "tick"].map(|column| text(&case["target"], column));
        let proof = commitment.prove_balance(address, tick).unwrap();
        let compressed = json!({"bitmap": hex(&proof.bitmap), "siblings": in_hex(&proof.siblings)});
        assert_eq!(case["compressed"], compressed);
        let key = hash::key(&["XCHAIN_BAL", "BTC", "regtest", address, tick]).unwrap();
        let value = case.get("leaf_value").map(digest);
        assert_eq!(proof.root(&key, value), Some(digest(&smt["balances_root"])));
        key
    });
    assert_eq!(fixture["keys"]["member_balance_key"], hex(&member));
}

/// The fixture's stake leaves are plain amounts, which no real block has.
#[test]
fn sub_roots_give_the_fixtures_state_root_and_proof() {
    let (fixture, mut stakes) = (fixture(), SparseTree::default());
    let pairs = rows(&fixture["smt"]["stake_entries"]).map(|row| {
        let key = hash::key(&["XCHAIN_STK", text(row, "pubkey"), text(row, "capability")]);
        (
            key.unwrap(),
            hash::leaf(&hash::canonical_amount(text(row, "amount")).unwrap()),
        )
    });
    for leaf in Leaf::grow_all(pairs) {
        stakes.insert(leaf);
    }
    let expected = &fixture["state_root"];
    assert_eq!(expected["stakes_root"], hex(&stakes.root()));
    let leaves = state_leaves(digest(&expected["balances_root"]), stakes.root(), None);
    assert_eq!(expected["root"], hex(&fixed::root(leaves.clone())));
    assert_eq!(
        expected["sub_root_path_balances"]["siblings"],
        in_hex(&fixed::proof(leaves, 0))
    );
}

#[test]
fn rows_give_the_fixtures_block_root_and_proof() {
    let expected = &fixture()["block_merkle"];
    let [credits, debits, escrows] = ["credit", "debit", "escrow"].map(|kind| {
        let own = rows(&expected["ledger_rows"]).filter(|row| row["kind"] == kind);
        Vec::from_iter(own.map(entry))
    });
    let actions = rows(&expected["actions_rows"]).map(action).collect();
    let content = BlockContent {
        credits,
        debits,
        escrows,
        actions,
        ..BlockContent::default()
    }
    .sorted();
    assert_eq!(expected["root"], hex(&block_merkle_root(&content).unwrap()));
    let proof = fixed::proof(
        block_leaves(&content).unwrap(),
        number(expected, "include_index") as usize,
    );
    assert_eq!(expected["include_proof"]["siblings"], in_hex(&proof));
}

fn stage_balances(commitment: &mut Commitment, tables: &Value) {
    let mut balances: BTreeMap<(&str, &str), Amount> = BTreeMap::new();
    let credits = rows(&tables["credits"]).map(|row| (row, false));
    for (row, is_debit) in credits.chain(rows(&tables["debits"]).map(|row| (row, true))) {
        if let Some(key) = row["address"].as_str().zip(row["tick"].as_str()) {
            let amount = Amount::loose(row["amount"].as_str());
            *balances.entry(key).or_default() += &if is_debit { -&amount } else { amount };
        }
    }
    for ((address, tick), amount) in balances {
        commitment.set_balance(address, tick, &amount).unwrap();
    }
}

fn oldest_first(table: &Value) -> Vec<&Value> {
    let mut rows = Vec::from_iter(rows(table));
    rows.sort_by_key(|row| number(row, "id"));
    rows
}

fn stake_rows(tables: &Value) -> StakeRows {
    let valid = |table: &str| rows(&tables[table]).filter(|row| row["status"] == "valid");
    let grant = |row: &Value| Grant {
        source: text(row, "source_address").into(),
        pubkey: row["pubkey"].as_str().map(String::from),
        activation_block: number(row, "activation_block"),
        deactivation_block: row["deactivation_block"].as_u64(),
    };
    let stake = |row| Stake {
        action_index: number(row, "action_index"),
        amount: amount(row),
        grant: grant(row),
    };
    let revocation = |row| Revocation {
        action_index: number(row, "action_index"),
        source: text(row, "source_address").into(),
        pubkey: text(row, "pubkey").into(),
        deactivation_block: number(row, "deactivation_block"),
    };
    let slash = |row| Slash {
        pubkey: text(row, "pubkey").into(),
        block_index: number(row, "block_index"),
    };
    StakeRows {
        stakes: valid("stakes").map(stake).collect(),
        delegations: valid("delegations").map(grant).collect(),
        revocations: valid("stake_key_revocations").map(revocation).collect(),
        slashes: rows(&tables["capability_slash_events"])
            .map(slash)
            .collect(),
    }
}

fn roots_of(case: &Value) -> Value {
    let (chain, height, tables) = (chain_of(case), number(case, "block_index"), &case["tables"]);
    let (mut commitment, gates) = (Commitment::new(chain), Rules::of(chain).gates_at(height));
    if !gates.commitment {
        return json!({});
    }
    stage_balances(&mut commitment, tables);
    commitment.set_stakes(height, &stake_rows(tables)).unwrap();
    if gates.escrow_leaves {
        for row in oldest_first(&tables["escrow_leaf_journal"]) {
            let locked = row["locked_amount"].as_str();
            commitment
                .set_escrow(text(row, "address"), text(row, "tick"), locked)
                .unwrap();
        }
    }
    if gates.contract_state_leaves {
        for row in oldest_first(&tables["contract_state"]) {
            let (contract, value) = (number(row, "contract_index"), row["state_value"].as_str());
            commitment
                .set_contract_state(contract, text(row, "state_key"), value)
                .unwrap();
        }
    }
    let block_root = with_content(case, |content| block_merkle_root(&content.sorted())).unwrap();
    let roots = commitment
        .seal(height, block_root, &mut Changes::default())
        .unwrap();
    json!({
        "balances_root": roots.balances_root,
        "stakes_root": roots.stakes_root,
        "state_root": roots.state_root,
        "block_merkle_root": roots.block_merkle_root,
        "contract_state_root": roots.contract_state_root,
        "state_root_version": state_root_version(chain, height),
    })
}

#[test]
fn each_generated_block_has_the_references_roots() {
    let cases = data::json_lines("vectors/sync/generated-blocks.jsonl");
    assert_eq!(cases.len(), 29);
    for case in cases {
        let mut expected = case["expected"].as_object().unwrap().clone();
        expected.retain(|key, _| !key.ends_with("_hash"));
        assert_eq!(roots_of(&case), Value::Object(expected), "{}", case["name"]);
    }
}

#[test]
fn each_generated_epoch_has_the_references_leaves_root_and_proofs() {
    let cases = data::json_lines("vectors/sync/generated-transparency.jsonl");
    assert!(!cases.is_empty());
    for case in cases {
        let leaves = Vec::from_iter(rows(&case["blocks"]).map(|block| {
            let hash = |name: &str| block[name].as_str().map(String::from);
            log::leaf(&SyncMeta {
                ledger_hash: hash("ledger_hash"),
                actions_hash: hash("actions_hash"),
                contract_hash: hash("contract_hash"),
                ..SyncMeta::default()
            })
        }));
        let root = log::root(&leaves).unwrap();
        assert_eq!(
            (&case["leaves"], &case["merkle_root"]),
            (&json!(leaves), &json!(root))
        );
        for (index, leaf) in leaves.iter().enumerate() {
            let proof = log::proof(&leaves, index);
            assert_eq!(case["proofs"][index], json!(proof));
            assert!(log::proves(leaf, &proof, &root) && !log::proves("", &proof, &root));
        }
    }
}
