//! The reference's own fixtures for the cipher, the carriers, the names and BATCH.

use bitcoin::script::{Builder, PushBytesBuf};
use bitcoin::{Amount, OutPoint, ScriptBuf, TxIn, TxOut, Txid, Witness, absolute, transaction};
use serde_json::{Value, json};
use xchaind::chain::Coin;
use xchaind::chain::block::Transaction;
use xchaind::decoder::action::{self, Action};
use xchaind::decoder::carrier::{self, Payload};
use xchaind::decoder::commands;
use xchaind::protocol::names;

use crate::data::{self, bytes, to_hex};

fn txid(hex: &Value) -> Txid {
    hex.as_str().unwrap().parse().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn push(hex: &Value) -> PushBytesBuf {
    bytes(hex).try_into().unwrap()
}

/// Builds the transaction that a case describes, and extracts its payload.
fn payload_of(case: &Value) -> Payload {
    let previous_output = OutPoint::new(txid(&case["firstInputTxid"]), 0);
    let plain = TxIn {
        previous_output,
        ..TxIn::default()
    };
    let revealing = |script: &Value| match case["encoding"].as_str() {
        Some("P2SH") => TxIn {
            script_sig: Builder::new()
                .push_slice([7; 71])
                .push_slice([2; 33])
                .push_slice(push(script))
                .into_script(),
            ..plain.clone()
        },
        _ => TxIn {
            witness: Witness::from_slice(&[vec![7; 71], vec![2; 33], bytes(script)]),
            ..plain.clone()
        },
    };
    let mut input: Vec<_> = list(&case["redeemScriptsHex"])
        .iter()
        .map(revealing)
        .collect();
    input.push(plain);

    let op_returns = [&case["obfuscatedOpReturnHex"], &case["markerOpReturnHex"]];
    let op_returns = op_returns.into_iter().filter(|hex| hex.is_string());
    let slots = list(&case["slots"])
        .iter()
        .map(|slot| bytes(&slot["outputScriptHex"]).into());
    let scripts = op_returns
        .map(|hex| ScriptBuf::new_op_return(push(hex)))
        .chain(slots);
    let raw = bitcoin::consensus::serialize(&bitcoin::Transaction {
        version: transaction::Version::TWO,
        lock_time: absolute::LockTime::ZERO,
        input,
        output: scripts
            .map(|script_pubkey| TxOut {
                value: Amount::ZERO,
                script_pubkey,
            })
            .collect(),
    });
    carrier::extract(&Transaction::parse(Coin::Btc, raw.into()).unwrap(), true)
}

#[test]
fn the_cipher() {
    let file = data::json("vectors/decoder/crypto.json");
    for name in [
        "xchnPayload",
        "nonXchnPayload",
        "xchnP2sh",
        "xchnP2wsh",
        "xchnEmpty",
    ] {
        let mut data = bytes(&file[name]["cipher"]);
        carrier::apply_cipher(txid(&file["txid"]), &mut data);
        assert_eq!(String::from_utf8(data).unwrap(), file[name]["plain"]);
    }
}

#[test]
fn the_carriers() {
    let file = data::json("vectors/decoder/roundtrip-conformance.json");
    let cases = ["cases", "multisignCases", "p2shCases"]
        .map(|kind| list(&file[kind]))
        .concat();
    assert_eq!(cases.len(), 15);
    for case in cases {
        let found = match action::pushes(&payload_of(&case).bytes) {
            Some((data, raw)) => {
                json!({ "gate": "accepted", "dataHex": to_hex(data), "rawDataHex": raw.map(to_hex) })
            }
            None => json!({ "gate": "dropped", "dataHex": null, "rawDataHex": null }),
        };
        assert_eq!(found, case["expected"], "{}", case["name"]);
    }
}

#[test]
fn aliases_are_expanded_after_the_size_is_checked() {
    let file = data::json("vectors/decoder/roundtrip-conformance.json");
    assert_eq!(list(&file["aliasCases"]).len(), 3);
    for case in list(&file["aliasCases"]) {
        let data = String::from_utf8(bytes(&case["expected"]["canonicalDataHex"])).unwrap();
        let expected = Action::Accepted {
            data,
            raw_data: None,
        };
        assert_eq!(Action::read(&payload_of(case)), Some(expected));
    }
}

#[test]
fn the_names() {
    let manifest = data::json("vectors/decoder/action-manifest.json");
    let actions = manifest["actions"].as_object().unwrap().iter();
    let on_the_wire = actions.filter(|(_, flags)| flags["wireDecoded"] == true);
    let mut expected: Vec<_> = on_the_wire.map(|(name, _)| name).collect();
    expected.sort();
    assert_eq!(expected, names::WIRE_ACTIONS);
    for (alias, name) in manifest["aliases"].as_object().unwrap() {
        assert_eq!(names::canonical(alias), name);
    }
}

#[test]
fn the_commands_of_batches() {
    let corpus = data::json("vectors/decoder/regtestBatchCorpus.json");
    let expected = data::json_lines("vectors/decoder/regtestBatchCorpus.expected.jsonl");
    assert_eq!((list(&corpus).len(), expected.len()), (67, 67));
    for (batch, expected) in list(&corpus).iter().zip(expected) {
        let commands = commands::capture(batch.as_str().unwrap(), true);
        assert_eq!(json!(commands), expected["commands"], "{batch}");
    }
}
