//! Expected values are those of mathjs 15.2.0, which the protocol's arithmetic is defined by.

use super::Amount;

fn amount(text: &str) -> Amount {
    Amount::parse(text).unwrap()
}

#[test]
fn every_notation_is_read_and_spelled_plainly() {
    let cases = [
        ("007", "7"),
        ("+5", "5"),
        ("5.", "5"),
        (".5", "0.5"),
        ("1.50000000", "1.5"),
        ("-0", "0"),
        ("1e3", "1000"),
        ("1.e2", "100"),
        ("3e-8", "0.00000003"),
        ("0e999999999999", "0"),
        ("0x10", "16"),
        ("-0X10", "-16"),
        ("0x1.8", "1.5"),
        ("0b1.1", "1.5"),
        ("0o7.5", "7.625"),
        ("0x10.1e1", "16.117431640625"),
        ("1e-9999999999999999", "0"),
    ];
    for (text, plain) in cases {
        assert_eq!(amount(text).to_string(), plain, "{text}");
    }
    for text in [
        "", " 5", "5 ", "1e2.", "1e2.5", "1.-5", "1.2.3", "1e", "0b1.5", "0x", "--1", ".",
    ] {
        assert_eq!(Amount::parse(text), None, "{text}");
    }
}

#[test]
fn a_huge_exponent_keeps_its_sign_and_costs_little() {
    let tiny = amount("1e-99999999999");
    assert!(tiny.is_positive());
    assert_eq!(tiny.plus(&amount("1"), 18), amount("1"));
}

#[test]
fn halves_round_away_from_zero() {
    assert_eq!(amount("0.000000025").round(8), amount("0.00000003"));
    assert_eq!(amount("2.5").round(0), amount("3"));
    assert_eq!(amount("-2.5").round(0), amount("-3"));
    assert_eq!(amount("0.5").to_fixed(3), "0.500");
    assert_eq!(amount("0").to_fixed(2), "0.00");
}

#[test]
fn results_keep_64_significant_digits() {
    let quotient = amount("200").over(&amount("3"), 64);
    assert_eq!(quotient.to_string(), format!("66.{}7", "6".repeat(61)));
    assert_eq!(amount("1e70").plus(&amount("1"), 0), amount("1e70"));
    assert_eq!(amount("1").over(&amount("0.0"), 8), Amount::zero());
}
