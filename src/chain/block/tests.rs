use bitcoin::consensus::serialize;
use bitcoin::constants::genesis_block;
use bitcoin::{Amount, Network, OutPoint, ScriptBuf, TxIn, TxOut, Txid, Witness};

use super::*;

/// A coinbase and a segwit spend, with both commitments as rust-bitcoin computes them.
fn segwit_block() -> bitcoin::Block {
    let mut block = genesis_block(Network::Regtest);
    let mut spend = block.txdata[0].clone();
    spend.input = vec![TxIn {
        previous_output: OutPoint::new(Txid::from_byte_array([7; 32]), 1),
        witness: Witness::from_slice(&[b"signature", b"publickey"]),
        ..TxIn::default()
    }];
    block.txdata.push(spend);
    let commitment =
        bitcoin::Block::compute_witness_commitment(&block.witness_root().unwrap(), &[0; 32]);
    block.txdata[0].input[0].witness = Witness::from_slice(&[[0; 32]]);
    block.txdata[0].output.push(TxOut {
        value: Amount::ZERO,
        script_pubkey: ScriptBuf::from([&WITNESS_COMMITMENT_PREFIX[..], &commitment[..]].concat()),
    });
    sealed(block)
}

fn sealed(mut block: bitcoin::Block) -> bitcoin::Block {
    block.header.merkle_root = block.compute_merkle_root().unwrap();
    block
}

fn parse(coin: Coin, raw: &[u8]) -> Result<Block, Malformed> {
    Block::parse(coin, Bytes::copy_from_slice(raw))
}

#[track_caller]
fn assert_reads_as(coin: Coin, raw: &[u8], expected: &bitcoin::Block) {
    let block = parse(coin, raw).unwrap();
    assert_eq!(block.hash, expected.block_hash());
    let txids = expected.txdata.iter().map(|tx| tx.compute_txid());
    assert!(block.transactions.iter().map(Transaction::txid).eq(txids));
}

#[test]
fn a_block_reads_as_rust_bitcoin_wrote_it() {
    let block = segwit_block();
    assert_reads_as(Coin::Btc, &serialize(&block), &block);
    let parsed = parse(Coin::Btc, &serialize(&block)).unwrap();
    let (coinbase, spend) = (&parsed.transactions[0], &parsed.transactions[1]);
    assert_eq!(coinbase.first_spent(), None);
    assert_eq!(
        spend.first_spent(),
        Some(block.txdata[1].input[0].previous_output)
    );
    assert!(spend.witnesses().flatten().eq([b"signature", b"publickey"]));
    assert!(
        spend
            .outputs()
            .map(|output| output.value)
            .eq([5_000_000_000])
    );
}

#[test]
fn a_block_cut_short_anywhere_is_refused() {
    let raw = serialize(&segwit_block());
    for length in 0..raw.len() {
        assert!(parse(Coin::Btc, &raw[..length]).is_err(), "{length}");
    }
}

#[test]
fn no_bit_after_the_header_can_change_unnoticed() {
    let raw = serialize(&segwit_block());
    for bit in HEADER_BYTES * 8..raw.len() * 8 {
        let mut damaged = raw.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(parse(Coin::Btc, &damaged).is_err(), "bit {bit}");
    }
}

#[test]
fn a_count_that_the_bytes_cannot_hold_allocates_nothing() {
    let raw = [&serialize(&segwit_block().header)[..], &[0xff; 9]].concat();
    assert_eq!(parse(Coin::Btc, &raw).err(), Some(Malformed::Truncated));
}

#[test]
fn a_block_whose_witnesses_were_stripped_shows_it() {
    let mut block = segwit_block();
    assert!(
        !parse(Coin::Btc, &serialize(&block))
            .unwrap()
            .lacks_witnesses()
    );
    block
        .txdata
        .iter_mut()
        .for_each(|tx| tx.input[0].witness.clear());
    assert!(
        parse(Coin::Btc, &serialize(&block))
            .unwrap()
            .lacks_witnesses()
    );
}

#[test]
fn dogecoin_alone_has_an_auxpow_after_its_header() {
    let mut block = genesis_block(Network::Regtest);
    block.header.version = bitcoin::block::Version::from_consensus(0x0062_0104);
    let parent = segwit_block();
    let branch = [&[2][..], &[9; 64], &[0; 4]].concat();
    let raw = [
        serialize(&block.header),
        serialize(&parent.txdata[0]),
        vec![0; 32],
        branch.repeat(2),
        serialize(&parent.header),
        serialize(&block.txdata),
    ];
    assert_reads_as(Coin::Doge, &raw.concat(), &block);
    assert!(parse(Coin::Btc, &raw.concat()).is_err());
    assert_reads_as(Coin::Btc, &serialize(&block), &block);
}

#[test]
fn litecoin_alone_ends_in_a_hogex_and_an_extension_block() {
    let mut block = genesis_block(Network::Regtest);
    block.txdata.push(segwit_block().txdata.remove(1));
    block.txdata[1].input[0].witness.clear();
    let block = sealed(block);
    let (mut raw, hogex) = (serialize(&block), serialize(&block.txdata[1]));
    raw.truncate(raw.len() - hogex.len());
    let (version, rest) = hogex.split_at(4);
    let (body, lock_time) = rest.split_at(rest.len() - 4);
    raw.extend([version, &[0, 8], body, &[0], lock_time, b"\x01extension"].concat());
    assert_reads_as(Coin::Ltc, &raw, &block);
    assert_eq!(
        parse(Coin::Btc, &raw).err(),
        Some(Malformed::UnknownFlags(8))
    );
}
