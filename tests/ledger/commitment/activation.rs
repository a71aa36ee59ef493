use xchaind::chain::{ChainId, Coin, Network};
use xchaind::commitment::state_root_version;
use xchaind::ledger::Ledger;
use xchaind::storage::changes::Changes;
use xchaind::storage::registry::indexer::commitment::{StateRoots, TreeLeaf};

use super::load;
use super::model::{Model, hex};
use crate::memory::BTC_REGTEST;
use crate::story::Story;

#[test]
fn the_first_roots_cover_balances_that_their_block_did_not_touch() {
    for (network, first) in [(Network::Mainnet, 958_500), (Network::Testnet, 145_000)] {
        let chain = ChainId::new(Coin::Btc, network);
        let (mut story, mut model) = (Story::on(chain, first - 3, 1_700_000_000), Model::default());
        story.valid("{gas}", "ISSUE|0|XCHAIN|21000000||8");
        story.valid("{gas}", "MINT|0|XCHAIN|100");
        story.valid("{gas}", "SEND|0|XCHAIN|2.5|{bob}");
        assert_eq!(story.tables.rows::<StateRoots>(), []);
        assert_eq!(story.tables.rows::<TreeLeaf>(), []);

        let mut root_with = |story: &Story, balances: [(&str, &str); 2]| {
            for (holder, amount) in balances {
                model.set_amount("BAL", chain, &story.fill(holder), "XCHAIN", amount);
            }
            hex(model.root())
        };
        let roots: StateRoots = story.block(&[]).rows().remove(0);
        assert_eq!(
            roots.balances_root,
            root_with(&story, [("{gas}", "97.5"), ("{bob}", "2.5")])
        );
        assert_eq!(
            roots.contract_state_root.is_some(),
            network == Network::Testnet
        );
        let roots: StateRoots = story
            .act("{bob}", "SEND|0|XCHAIN|2.5|{carol}")
            .rows()
            .remove(0);
        assert_eq!(
            roots.balances_root,
            root_with(&story, [("{bob}", "0"), ("{carol}", "2.5")])
        );
    }
}

#[test]
fn contract_state_joins_on_bitcoin_regtest_alone() {
    for (coin, height, version) in [
        (Coin::Btc, 9_999, 1),
        (Coin::Btc, 10_000, 2),
        (Coin::Doge, 20_000, 1),
    ] {
        let chain = ChainId::new(coin, Network::Regtest);
        let roots: StateRoots = Story::on(chain, height, 0).block(&[]).rows().remove(0);
        assert_eq!(state_root_version(chain, height), version);
        assert_eq!(
            roots.contract_state_root,
            (version == 2).then(|| hex(Model::default().root()))
        );
    }
}

#[test]
fn a_ledger_that_has_lost_a_leaf_does_not_start() {
    let (mut tables, mut damage) = (Story::new().tables, Changes::default());
    assert!(load(Ledger::new(BTC_REGTEST), &tables).is_ok());
    damage.replace(tables.rows::<TreeLeaf>().pop(), None);
    tables.apply(&damage);
    let refused = load(Ledger::new(BTC_REGTEST), &tables).err().unwrap();
    assert!(
        refused.starts_with("node_tree_leaves has the root"),
        "{refused}"
    );
}
