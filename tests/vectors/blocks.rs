//! Real blocks and transactions of all three coins.

use serde_json::json;
use xchaind::chain::block::{Block, Transaction};
use xchaind::chain::{ChainParams, Coin, address};
use xchaind::decoder::ScannedBlock;

use crate::data::{self, sha256};

#[test]
fn real_blocks_read_as_the_reference_reads_them() {
    let cases = data::json_lines("blocks/blocks.jsonl");
    assert!(!cases.is_empty());
    for expected in cases {
        let file = expected["file"].as_str().unwrap();
        let params = ChainParams::all()
            .find(|p| expected["network"] == format!("{}-{}", p.chain.coin.name(), p.chain.network))
            .unwrap();
        let raw = data::from_hex(&data::text(&format!("blocks/{file}")));
        let block = Block::parse(params.chain.coin, raw.clone().into()).expect(file);

        let (last, height) = (block.transactions.last().unwrap(), &expected["height"]);
        let txids: String = block
            .transactions
            .iter()
            .map(|tx| format!("{}\n", tx.txid()))
            .collect();
        let outputs: Vec<_> = block.transactions[1..]
            .iter()
            .flat_map(|tx| lines(params, tx))
            .collect();
        let scanned = ScannedBlock::new(params, height.as_u64().unwrap(), block.clone());
        let found = json!({
            "file": file,
            "network": expected["network"],
            "height": height,
            "source": expected["source"],
            "hash": block.hash,
            "previous_hash": block.parent,
            "time": block.time,
            "size": block.size_bytes,
            "raw_sha256": sha256(&raw),
            "auxpow_bytes": block.auxpow_bytes,
            "mweb": last.is_mweb(),
            "tx_count": block.transactions.len(),
            "last_txid": last.txid(),
            "txids_sha256": sha256(txids),
            "address_outputs": outputs.len(),
            "address_outputs_sha256": sha256(outputs.concat()),
            "xchain_actions": scanned.wanted().count(),
        });
        assert_eq!(found, expected);
        assert!(
            params.bech32_prefix.is_none() || !block.lacks_witnesses(),
            "{file}"
        );
    }
}

fn lines(params: &ChainParams, tx: &Transaction) -> impl Iterator<Item = String> {
    tx.outputs().enumerate().filter_map(|(vout, output)| {
        let address = address::from_script(params, output.script)?;
        Some(format!(
            "{}\t{vout}\t{address}\t{}\n",
            tx.txid(),
            output.value
        ))
    })
}

#[test]
fn mweb_transactions_have_the_txids_that_litecoin_gives_them() {
    let cases = data::json_lines("blocks/litecoin-mweb-transactions.jsonl");
    assert!(!cases.is_empty());
    for case in cases {
        let tx = Transaction::parse(Coin::Ltc, data::bytes(&case["hex"]).into()).unwrap();
        assert_eq!(
            json!([tx.txid(), tx.inputs().count(), tx.outputs().count()]),
            json!([case["txid"], case["inputs"], case["outputs"]])
        );
    }
}
