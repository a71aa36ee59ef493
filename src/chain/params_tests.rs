use bitcoin::constants::genesis_block;

use super::*;

#[test]
fn every_chain_has_parameters_and_a_fee_address_of_its_own_network() {
    for coin in Coin::ALL {
        for network in Network::ALL {
            let chain = ChainId::new(coin, network);
            let params = ChainParams::of(chain);
            assert_eq!(params.chain, chain);
            assert!(address::to_script(params, &params.fee_address).is_some());
        }
    }
}

#[test]
fn bitcoin_genesis_hashes_are_those_of_rust_bitcoin() {
    for (network, theirs) in [
        (Network::Mainnet, bitcoin::Network::Bitcoin),
        (Network::Testnet, bitcoin::Network::Testnet4),
        (Network::Regtest, bitcoin::Network::Regtest),
    ] {
        let params = ChainParams::of(ChainId::new(Coin::Btc, network));
        assert_eq!(params.genesis, genesis_block(theirs).block_hash());
    }
}

#[test]
fn a_gate_opens_at_its_value_and_an_absent_one_never_does() {
    let gates = ChainParams::of(ChainId::new(Coin::Doge, Network::Mainnet)).decoder_gates;
    assert!(!gates.batch_commands.is_active(1_786_838_399));
    assert!(gates.batch_commands.is_active(1_786_838_400));
    assert!(!gates.late_expiry.is_active(u64::MAX));
}
