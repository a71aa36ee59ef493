use std::sync::Arc;

use xchaind::chain::{ChainId, Coin, Network};
use xchaind::ledger::Ledger;
use xchaind::ledger::genesis::Genesis;
use xchaind::storage::registry::indexer::{Fee, Transaction};

use super::support::*;
use crate::memory::BTC_REGTEST;

const DOGE_MAINNET: ChainId = ChainId::new(Coin::Doge, Network::Mainnet);

fn starting_from(file: &str, chain: ChainId, height: u64) -> Story {
    let genesis = Genesis::parse(&Story::on(chain, 0, 0).fill(file));
    let ledger = Ledger::new(chain).with_genesis(Some(Arc::new(genesis)));
    Story::with_ledger(ledger, chain, height, 1_779_000_000)
}

/// The hashes end in `printf 'BTC|1|A' | sha256sum | cut -c-48`, and so on.
#[test]
fn names_are_issued_in_file_order_and_parents_handed_over_in_reverse() {
    let file =
        "tick,owner_address\nA,{alice}\nA.B,{bob}\nA.B.C,{carol}\nLEAF,unchecked\nKEPT,{gas}\n";
    let mut story = starting_from(file, BTC_MAINNET, 950_000);
    let turn = story.act(ALICE, "ISSUE|1|A|mine");
    let expected = [
        (
            "GAS-fc54d681de36c8ea1a5092544021b4238dcb13abcbd46ca3",
            "XCHAIN|100000000||8|XChain gas token|||||||||||||||999999999",
        ),
        ("P1-6514351eeef4c9768cec6d178dc6740b6cf289f5f5f41f99", "A"),
        ("P1-17ba2a7411f5acba5bc312b0d1e55ee5adfc3fd5cf672c21", "A.B"),
        (
            "P1-1402fb6cd6e9e742e31262a25db044aae021128c08cb1a7a",
            "A.B.C||||||{carol}",
        ),
        (
            "P1-8b47a453e280863c0dec17206b7dc9762b5d12b018f8f33e",
            "LEAF||||||unchecked",
        ),
        (
            "P1-7d35616ed0392645ca19c2032fe12e3e6998288ff8676ea3",
            "KEPT",
        ),
        (
            "P2-1e31c93060a3cc3dd821fbd65dbca1a18eabb772257c8bcf",
            "A.B||||||{bob}",
        ),
        (
            "P2-f29dd7b9f1115f9aebb0cfbb0a95e40f3ab5f7278bea1973",
            "A||||||{alice}",
        ),
    ];
    for ((hash, fields), row) in expected.into_iter().zip(turn.rows::<Transaction>()) {
        assert_eq!(row.tx_hash_id, format!("GENESIS-BTC-{hash}"));
        assert_eq!(
            (row.data, row.source_id, row.fee),
            (story.fill(&format!("ISSUE|0|{fields}")), Some(1), None)
        );
    }
    assert_eq!(turn.statuses, ["valid"; 9]);
    assert!(turn.rows::<Fee>().is_empty());
    let owners = ["A", "A.B", "A.B.C", "LEAF", "KEPT"]
        .map(|tick| person(&story, token(&story, tick).owner_id));
    assert_eq!(owners, ["alice", "bob", "carol", "unchecked", "gas"]);
    assert_eq!(
        [CAROL, "unchecked", BOB, ALICE].map(|owner| story.address_id(owner)),
        [2, 3, 4, 5]
    );
    story.refuses(ALICE, &[("MINT|0|XCHAIN|1", "MINT_START_BLOCK")]);
}

#[test]
fn dogecoin_has_names_but_no_gas_token_and_only_at_its_height() {
    let mut story = starting_from("WOW,{bob}", DOGE_MAINNET, 6_239_999);
    assert_eq!(story.block(&[]).actions(), NONE);
    let transaction: Transaction = row(&story.block(&[]));
    assert_eq!(
        transaction.tx_hash_id,
        "GENESIS-DOGE-P1-86c529cbef81ec213bb453b2a23705a7beeb0b9cf0a3d2d2"
    );
    assert_eq!(story.block(&[]).actions(), NONE);
}

#[test]
fn lines_that_name_nothing_are_skipped_and_the_last_owner_wins() {
    let long = "L".repeat(251);
    let file = format!(
        "A,first\r\n\nno comma\n,x\nB,\nC|D,x\nC;D,x\n{long},x\n \"E,\"\"F\" , y \nA,last\nDOGE,z"
    );
    let turn = starting_from(&file, DOGE_MAINNET, 6_240_000).block(&[]);
    let data = Vec::from_iter(turn.rows::<Transaction>().into_iter().map(|row| row.data));
    assert_eq!(
        data,
        [
            "ISSUE|0|A||||||last",
            "ISSUE|0|E,\"F||||||y",
            "ISSUE|0|DOGE||||||z"
        ]
    );
    assert_eq!(
        turn.statuses,
        [
            "valid",
            "invalid: TICK (character)",
            "invalid: TICK (reserved)"
        ]
    );
}

#[test]
fn without_the_file_the_chain_halts_at_its_genesis() {
    let halt = Story::on(BTC_MAINNET, 950_000, 0)
        .try_block(&[])
        .err()
        .unwrap();
    assert!(halt.reason.contains("BTC-ledger.csv"), "{halt}");
}

#[test]
fn only_the_pinned_file_is_taken() {
    let sha256_of_nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    for chain in [BTC_MAINNET, DOGE_MAINNET] {
        assert!(Genesis::is_needed(chain));
        assert!(
            Genesis::pinned(chain, b"")
                .unwrap_err()
                .contains(sha256_of_nothing)
        );
    }
    for chain in [BTC_REGTEST, ChainId::new(Coin::Ltc, Network::Mainnet)] {
        assert!(!Genesis::is_needed(chain));
        assert!(
            Genesis::pinned(chain, b"")
                .unwrap_err()
                .contains("no genesis")
        );
    }
}
