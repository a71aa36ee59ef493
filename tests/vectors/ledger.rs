//! The reference's action strings, and its arithmetic for fills.

use serde_json::Value;
use xchaind::ledger::layout_of;
use xchaind::ledger::wire::Command;
use xchaind::protocol::Amount;

use crate::data;

#[test]
fn actions_parse_to_the_references_fields() {
    let file = data::json("vectors/ledger/action-roundtrip-golden.json");
    let mut unimplemented = Vec::new();
    for vector in file["vectors"].as_array().unwrap() {
        let wire = vector["wire"].as_str().unwrap();
        let command = Command::parse(wire);
        assert_eq!(vector["action"], command.name);
        assert_eq!(vector["version"], command.version().unwrap());
        let Some(layout) = layout_of(&command) else {
            unimplemented.push(command.name);
            continue;
        };
        let [fields] = &command.legs(layout)[..] else {
            panic!("{wire} has one leg");
        };
        for (name, value) in vector["parsed"].as_object().unwrap() {
            let ours = match name.as_str() {
                "VERSION" => command.pieces.first().copied(),
                name => fields.get(name),
            };
            assert_eq!(ours, value.as_str(), "{name} of {wire}");
        }
    }
    assert_eq!(unimplemented, ["DEPOSIT", "WITHDRAW"]);
}

fn fills(kind: &str) -> Vec<Value> {
    data::json("vectors/ledger/dex-fill-quantization-vectors.json")[kind]
        .as_array()
        .unwrap()
        .clone()
}

fn amount(text: &Value) -> Amount {
    Amount::parse(text.as_str().unwrap()).unwrap()
}

#[test]
fn an_amount_times_a_price_keeps_64_digits() {
    let products = [
        ("max_get", "get_price", 18, "at_precision_18"),
        ("max_get", "get_price", 64, "at_precision_64"),
        ("max_get", "get_price", 64, "give_from_get_at_64"),
        ("max_give", "give_price", 18, "derived_get_at_18"),
        ("max_give", "give_price", 64, "derived_get_at_64"),
    ];
    let mut checked = 0;
    for case in fills("precision_alignment") {
        for (size, price, places, product) in products {
            if let Some(expected) = case.get(product) {
                assert_eq!(
                    amount(&case[size]).times(&amount(&case[price]), places),
                    amount(expected),
                    "{case}"
                );
                checked += 1;
            }
        }
    }
    assert_eq!(checked, 7);
}

#[test]
fn a_fill_is_rounded_half_up_to_the_tokens_decimals() {
    for case in fills("tick_quantization") {
        let fill = amount(&case["amount"]).round(case["decimals"].as_u64().unwrap() as u8);
        assert_eq!(fill, amount(&case["expected"]));
        assert_eq!(fill.is_zero(), case["fill_dropped"] == true);
    }
}
