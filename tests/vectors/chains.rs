//! Whole chains through the pure decoder, against the reference's tables, ids included.

use std::collections::HashMap;

use bitcoin::Txid;
use xchaind::chain::block::{Block, Transaction};
use xchaind::chain::{ChainParams, Coin};
use xchaind::decoder::{Decoder, ScannedBlock};
use xchaind::storage::changes::BlockDelta;
use xchaind::storage::live::LiveState;

use crate::data;
use crate::tables::Tables;

const FORK_HEIGHT: usize = 436;

fn params() -> &'static ChainParams {
    ChainParams::of("LTC/regtest".parse().unwrap())
}

struct Node {
    decoder: Decoder,
    deltas: Vec<BlockDelta>,
    earlier: HashMap<Txid, Transaction>,
}

impl Node {
    fn synced_to(file: &str) -> Self {
        let mut node = Self {
            decoder: Decoder::new(params()),
            deltas: Vec::new(),
            earlier: HashMap::new(),
        };
        // The files start at height 1. The decoder reads nothing but the genesis block's header.
        node.decode(Block {
            hash: params().genesis,
            parent: "0".repeat(64).parse().unwrap(),
            time: 1_296_688_602,
            size_bytes: 0,
            auxpow_bytes: 0,
            transactions: Vec::new(),
        });
        node.sync(file);
        node
    }

    fn sync(&mut self, file: &str) {
        for hex in data::text(file).lines() {
            let block = Block::parse(Coin::Ltc, data::from_hex(hex).into()).unwrap();
            assert!(!block.lacks_witnesses());
            self.decode(block);
        }
    }

    fn decode(&mut self, block: Block) {
        self.earlier
            .extend(block.transactions.iter().map(|tx| (tx.txid(), tx.clone())));
        let mut scanned = ScannedBlock::new(params(), self.deltas.len() as u64, block);
        loop {
            if let Some(delta) = self.decoder.decode(&mut scanned) {
                return self.deltas.push(delta);
            }
            for txid in scanned.wanted().collect::<Vec<_>>() {
                scanned.supply(&self.earlier[&txid]);
            }
        }
    }

    fn unwind_to(&mut self, height: usize) {
        for delta in self.deltas.drain(height..).rev() {
            for change in delta.changes.iter().rev() {
                match &change.before {
                    Some(before) => self.decoder.put(change.table, before.clone()).unwrap(),
                    None => self
                        .decoder
                        .remove(change.table, change.row().clone())
                        .unwrap(),
                }
            }
        }
    }

    fn assert_tables(&self, folder: &str) {
        let tables = Tables::of(&self.deltas);
        for table in data::DECODER_TABLES {
            let (found, expected) = (
                tables.dump(table),
                data::text(&format!("{folder}/{table}.jsonl")),
            );
            for (found, expected) in found.lines().zip(expected.lines()) {
                assert_eq!(found, expected, "{table}");
            }
            assert_eq!(found.len(), expected.len(), "{table}");
        }
    }
}

#[test]
fn the_decoder_chain_gives_the_reference_tables_and_after_the_fork_those_of_a_fresh_sync() {
    let mut node = Node::synced_to("decoder/chain.hex.gz");
    node.assert_tables("decoder/expected");
    node.unwind_to(FORK_HEIGHT);
    node.sync("decoder/fork.hex.gz");
    node.assert_tables("decoder/expected-fork-fresh");
}

#[test]
fn a_decoder_that_was_unwound_to_nothing_decodes_as_a_new_one() {
    let mut node = Node::synced_to("decoder/chain.hex.gz");
    node.unwind_to(1);
    node.sync("decoder/chain.hex.gz");
    node.assert_tables("decoder/expected");
}

#[test]
fn the_load_chain_gives_the_reference_tables() {
    let tables = Tables::of(&Node::synced_to("load/chain.hex.gz").deltas);
    let expected = data::json("load/expected.json");
    for table in data::DECODER_TABLES {
        assert_eq!(
            data::sha256(tables.dump(table)),
            expected["tables"][table]["sha256"],
            "{table}"
        );
    }
}
