use fastrand::Rng;
use xchaind::chain::{ChainId, Coin, Network};
use xchaind::commitment::{Commitment, Leaf, SparseTree};
use xchaind::protocol::Amount;
use xchaind::storage::changes::Changes;
use xchaind::storage::live::LiveState;
use xchaind::storage::registry::TableRow;
use xchaind::storage::registry::indexer::commitment::TreeLeaf;

use super::model::{Hash, Model, hex, sha256};
use super::{load, undo};
use crate::memory::{BTC_REGTEST, Tables};

/// Keys that part at the top, at the bottom and around the stored stem, as hashes seldom would.
fn crowded_keys(rng: &mut Rng) -> Vec<Hash> {
    let mut keys = vec![sha256(rng.u64(..).to_le_bytes())];
    for depth in [0, 1, 7, 8, 26, 27, 27, 28, 28, 29, 100, 254, 255, 255] {
        let mut key = keys[rng.usize(..keys.len())];
        key[depth / 8] ^= 0x80 >> (depth % 8);
        keys.push(key);
    }
    keys
}

#[test]
fn keys_that_share_long_paths_give_the_models_root_and_proofs_of_it() {
    for seed in 0..4 {
        let mut rng = Rng::with_seed(seed);
        let (keys, mut tree, mut model) = (
            crowded_keys(&mut rng),
            SparseTree::default(),
            Model::default(),
        );
        for round in 0..20 {
            for _ in 0..rng.usize(..6) {
                let (key, value) = (keys[rng.usize(..keys.len())], sha256([rng.u8(..)]));
                let (old, expected) = match rng.usize(..20) < round {
                    true => (tree.remove(&key), model.0.remove(&key)),
                    false => (
                        tree.insert(Leaf::grow_all([(key, value)])[0]),
                        model.0.insert(key, value),
                    ),
                };
                assert_eq!(old.map(|leaf| leaf.value), expected);
            }
            let root = model.root();
            assert_eq!(tree.root(), root, "seed {seed}, round {round}");
            for key in rng.choose_multiple(&keys, 4) {
                let proof = tree.prove(key);
                assert_eq!(proof.root(key, model.0.get(key).copied()), Some(root));
                assert_ne!(proof.root(key, Some([7; 32])), Some(root));
            }
        }
    }
}

#[test]
fn random_blocks_restarts_and_reorgs_give_the_models_roots() {
    const CHAIN: ChainId = ChainId::new(Coin::Ltc, Network::Testnet);
    let mut rng = Rng::with_seed(1);
    let (mut commitment, mut history) = (Commitment::new(CHAIN), Vec::new());
    let (mut balances, mut contracts, mut tables) = <(Model, Model, Tables)>::default();
    for round in 0..24 {
        let (before, mut changes) = (
            (balances.clone(), contracts.clone(), tables.clone()),
            Changes::default(),
        );
        // The large blocks are hashed on several threads.
        for _ in 0..if round % 8 == 3 { 250 } else { rng.usize(..12) } {
            let (owner, amount) = (rng.u64(..60), ["0", "0.5", "12"][rng.usize(..3)]);
            let address = format!("address{owner}");
            match rng.u8(..4) {
                0 => {
                    let value = (amount != "0").then_some(amount);
                    commitment
                        .set_contract_state(owner % 9, "key", value)
                        .unwrap();
                    let key = format!("XCHAIN_CST|LTC|testnet|{}|key", owner % 9);
                    contracts.set(&key, value.map(String::from));
                }
                1 => {
                    commitment
                        .set_escrow(&address, "GOLD", Some(amount))
                        .unwrap();
                    balances.set_amount("ESC", CHAIN, &address, "GOLD", amount);
                }
                _ => {
                    commitment
                        .set_balance(&address, "GOLD", &Amount::parse(amount).unwrap())
                        .unwrap();
                    balances.set_amount("BAL", CHAIN, &address, "GOLD", amount);
                }
            }
            if round % 2 == 0 && rng.bool() {
                commitment.flush(&mut changes);
            }
        }
        let roots = commitment
            .seal(4_805_000 + round, [0; 32], &mut changes)
            .unwrap();
        assert_eq!(roots.balances_root, hex(balances.root()), "round {round}");
        assert_eq!(roots.contract_state_root, Some(hex(contracts.root())));
        tables.apply(&changes);
        history.push((changes, before));

        if round % 5 == 4 {
            commitment = load(Commitment::new(CHAIN), &tables).unwrap();
        }
        if round % 6 == 4 {
            for (changes, before) in history.split_off(history.len() - 2).into_iter().rev() {
                undo(&mut commitment, &changes);
                (balances, contracts, tables) = before;
            }
        }
    }
}

#[test]
fn a_block_writes_one_row_for_each_leaf_that_changed_and_no_other() {
    let mut commitment = Commitment::new(BTC_REGTEST);
    let mut rows_written = |balances: &[(u32, u64)]| {
        for &(address, amount) in balances {
            commitment
                .set_balance(&address.to_string(), "GOLD", &amount.into())
                .unwrap();
        }
        let mut changes = Changes::default();
        commitment.flush(&mut changes);
        changes.iter().len()
    };
    assert_eq!(
        rows_written(&Vec::from_iter((0..50).map(|address| (address, 1)))),
        50
    );
    assert_eq!(rows_written(&[(50, 1), (50, 2), (7, 0)]), 2);
    assert_eq!(rows_written(&[(3, 9), (3, 1), (99, 0)]), 0);
}

#[test]
fn what_has_no_leaf_is_refused() {
    let mut commitment = Commitment::new(BTC_REGTEST);
    for amount in ["-1", "0.0000000000000000001"] {
        let refused = commitment.set_balance("alice", "GOLD", &Amount::parse(amount).unwrap());
        assert!(refused.unwrap_err().contains("\"alice\" in \"GOLD\""));
    }
    for locked in ["-1", "1.", ".5", "1e3", "+1", " "] {
        assert!(
            commitment
                .set_escrow("alice", "GOLD", Some(locked))
                .is_err(),
            "{locked}"
        );
    }
    assert!(commitment.set_contract_state(1, "a\0b", None).is_err());
    let early = Commitment::new(ChainId::new(Coin::Btc, Network::Mainnet)).seal(
        958_499,
        [0; 32],
        &mut Changes::default(),
    );
    assert!(early.is_err());
}

#[test]
fn a_malformed_leaf_row_is_refused() {
    for (path, tree, hashes, column) in [
        (31, 0, 64, "path"),
        (32, 3, 64, "tree"),
        (32, 0, 65, "hashes"),
    ] {
        let row = TreeLeaf {
            path: vec![1; path],
            tree,
            hashes: vec![2; hashes],
        };
        let refused = Commitment::new(BTC_REGTEST).put(TreeLeaf::TABLE, row.into_row());
        assert_eq!(refused.unwrap_err().column, column);
    }
}
