use xchaind::chain::Network;
use xchaind::protocol::signing::*;

use super::net::{forged, key, signed, signer};

/// What Node.js 22 makes of the same seed and text.
#[test]
fn keys_and_signatures_are_those_of_openssl() {
    let signature = signer(1).sign("é");
    assert_eq!(
        signature.pubkey,
        "8a88e3dd7409f195fd52db2d3cba5d72ca6709bf1d94121bf3748801b40f6f5c"
    );
    assert_eq!(
        signature.sig,
        "4496c531094e97f70828bd258173c94c9ba21c4d856f70b0edbdf698e9bd84a8\
         349b74845210b2ad2ffef793d5f06cc4e0475403bd95e709d53d9376708a5d05"
    );
    assert!(signature.verifies("é") && !signature.verifies("e"));
}

/// The verdicts are those of `crypto.verify` in Node.js 22.
#[test]
fn weak_keys_pass_but_other_spellings_of_a_signature_do_not() {
    let point =
        |first: &str, middle: &str, last: &str| format!("{first}{}{last}", middle.repeat(30));
    let (one, zero) = (point("01", "00", "00"), point("00", "00", "00"));
    let (unreduced, signed) = (point("ee", "ff", "7f"), point("01", "00", "80"));
    let (minus_one, off_curve) = (point("ec", "ff", "7f"), point("02", "00", "00"));
    let order = format!("edd3f55c1a631258d69cf7a2def9de14{}10", "00".repeat(15));
    let verifies = |key: &str, r: &str, s: &str, text| {
        Signature::parse(key, &format!("{r}{s}"))
            .unwrap()
            .verifies(text)
    };
    for key in [&one, &unreduced, &signed] {
        assert!(verifies(key, &one, &zero, "x"), "{key}");
    }
    for r in [&unreduced, &signed, &minus_one] {
        assert!(!verifies(&one, r, &zero, "x"), "{r}");
    }
    assert!(!verifies(&one, &one, &order, "x") && !verifies(&off_curve, &one, &zero, "x"));
    assert_eq!(
        ["a", "b", "c", "d", "e", "f"].map(|text| verifies(&minus_one, &one, &zero, text)),
        [false, true, false, true, false, true]
    );
}

#[test]
fn a_quorum_of_keys_is_never_less_than_a_majority() {
    assert_eq!(
        Vec::from_iter((0..=10).map(count_quorum)),
        [1, 1, 2, 2, 3, 3, 4, 5, 5, 5, 7]
    );
}

fn set(members: &[(u8, &str, &str)]) -> ValidatorSet {
    let validator = |&(number, source, weight): &(u8, &str, &str)| Validator {
        pubkey: key(number).to_uppercase(),
        source: source.into(),
        weight: weight.into(),
    };
    ValidatorSet {
        validators: members.iter().map(validator).collect(),
        is_truncated: false,
    }
}

#[test]
fn a_quorum_of_stake_is_over_two_thirds_with_each_source_once() {
    let rules = SigningRules::at(Network::Regtest, 0);
    let is_met =
        |set: &ValidatorSet, signers: &[u8]| rules.tally("x", &signed("x", signers), set).is_met;
    let even = set(&[
        (1, "a", "10"),
        (2, "a", "10"),
        (3, "b", "10"),
        (4, "c", "10"),
    ]);
    assert!(!is_met(&even, &[1, 2, 3, 3, 5]) && is_met(&even, &[2, 3, 4]));
    assert!(is_met(
        &set(&[(1, "a", "20.00000001"), (2, "b", "10")]),
        &[1]
    ));
    assert!(!is_met(
        &ValidatorSet {
            is_truncated: true,
            ..even
        },
        &[1, 3, 4]
    ));
    for (source, weight) in [
        (" ", "1"),
        ("b", ""),
        ("b", "-1"),
        ("b", "1e0"),
        ("b", "0x1"),
    ] {
        assert!(
            !is_met(&set(&[(1, "a", "10"), (2, source, weight)]), &[1, 2]),
            "{weight}"
        );
    }
    assert!(!is_met(&set(&[(1, "a", "0")]), &[1]) && !is_met(&set(&[]), &[1]));
}

#[test]
fn a_forgery_uses_up_its_key_only_in_early_price_rounds() {
    let (set, round) = (set(&[(1, "a", "1")]), Round::default());
    for (height, counted) in [(962_999, 0), (963_000, 1)] {
        let rules = SigningRules::at(Network::Mainnet, height);
        let text = round.text(rules);
        let signatures = [forged(1), signer(1).sign(&text)];
        assert_eq!(
            rules.tally_round(&round, &signatures, &set).verified.len(),
            counted
        );
        assert!(rules.tally(&text, &signatures, &set).is_met);
    }
}

#[test]
fn malformed_entries_of_a_list_are_passed_over() {
    let good = signer(1).sign("x");
    let json = format!(
        r#"[null, 1, {{}}, {{"pubkey": "00", "sig": "00"}}, {{"pubkey": "{}", "sig": "{}"}}]"#,
        good.pubkey.to_uppercase(),
        good.sig
    );
    assert_eq!(Signature::list(&json), [good]);
    for json in ["", "{}", "null", &"[".repeat(100_000)] {
        assert_eq!(Signature::list(json), []);
    }
}
