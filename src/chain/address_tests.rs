use super::*;

fn params(chain: &str) -> &'static ChainParams {
    ChainParams::of(chain.parse().unwrap())
}

fn script(hex: &str) -> ScriptBuf {
    ScriptBuf::from_hex(hex).unwrap()
}

const P2WPKH: &str = "0014751e76e8199196d454941c45d1b3a323f1433bd6";

#[test]
fn the_five_templates_agree_with_rust_bitcoin_in_both_directions() {
    let btc = params("BTC/mainnet");
    for hex in [
        "76a914751e76e8199196d454941c45d1b3a323f1433bd688ac",
        "a914751e76e8199196d454941c45d1b3a323f1433bd687",
        P2WPKH,
        "00201863143c14c5166804bd19203356da136c985678cd4d27a1b8c6329604903262",
        "512079be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798",
    ] {
        let script = script(hex);
        let expected = bitcoin::Address::from_script(&script, bitcoin::Network::Bitcoin).unwrap();
        let address = from_script(btc, script.as_bytes()).unwrap();
        assert_eq!(address, expected.to_string());
        assert_eq!(to_script(btc, &address), Some(script));
        assert_eq!(to_script(params("LTC/mainnet"), &address), None);
    }
}

#[test]
fn other_scripts_have_no_address() {
    let off_curve = format!("5120{}05", "00".repeat(31));
    let version_2 = format!("5220{}", "11".repeat(32));
    let p2pk = format!("2102{}ac", "11".repeat(32));
    for hex in ["", "6a", "51024e73", &off_curve, &version_2, &p2pk] {
        assert!(!has_address(params("BTC/mainnet"), script(hex).as_bytes()));
    }
    let witness = script(P2WPKH);
    assert!(!has_address(params("DOGE/mainnet"), witness.as_bytes()));
}

#[test]
fn bech32_may_be_upper_case_but_not_mixed() {
    let btc = params("BTC/mainnet");
    let upper = "BC1QW508D6QEJXTDG4Y5R3ZARVARY0C5XW7KV8F3T4";
    assert_eq!(to_script(btc, upper), Some(script(P2WPKH)));
    assert_eq!(to_script(btc, &upper.replace('Z', "z")), None);
    assert_eq!(to_script(btc, ""), None);
}
