//! Each coin's real regtest genesis block, by which a node tells the coin.

use bitcoin::constants::genesis_block;
use bitcoin::hex::FromHex;
use bitcoin::{Amount, Block, Network, ScriptBuf};

use crate::chain::Coin;

/// Litecoin's, which Dogecoin kept.
const REWARD_SCRIPT: &str = "41040184710fa689ad5023690c80f3a49c8f13f8d45b8c857fbcbc8bc4a8e4d3eb4b10f4d4604fa08dce601aaf0f470216fe1b51850b4acf21b179c45070ac7b03a9ac";

pub(super) fn genesis(coin: Coin) -> Block {
    let mut block = genesis_block(Network::Regtest);
    let (headline, coins, nonce) = match coin {
        Coin::Btc => return block,
        Coin::Ltc => (
            "NY Times 05/Oct/2011 Steve Jobs, Apple’s Visionary, Dies at 56",
            50,
            0,
        ),
        Coin::Doge => ("Nintondo", 88, 2),
    };
    let coinbase = &mut block.txdata[0];
    let tag = &coinbase.input[0].script_sig.as_bytes()[..7];
    coinbase.input[0].script_sig = [tag, &[headline.len() as u8], headline.as_bytes()]
        .concat()
        .into();
    coinbase.output[0].value = Amount::from_int_btc(coins);
    coinbase.output[0].script_pubkey =
        ScriptBuf::from(Vec::from_hex(REWARD_SCRIPT).expect("it is hexadecimal"));
    block.header.merkle_root = block.compute_merkle_root().expect("there is a coinbase");
    block.header.nonce = nonce;
    block
}
