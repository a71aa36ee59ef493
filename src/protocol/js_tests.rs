use super::*;

/// Text, then `parseInt(s)`, `parseInt(s, 10)`, `Number(s)` if it is a safe integer, and whether it
/// is numeric, as Node.js 20 answers.
type Case = (&'static str, Option<i64>, Option<i64>, Option<i64>, bool);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("", None, None, Some(0), false),
    ("  ", None, None, Some(0), false),
    ("0", Some(0), Some(0), Some(0), true),
    ("007", Some(7), Some(7), Some(7), true),
    ("+5", Some(5), Some(5), Some(5), true),
    ("-5", Some(-5), Some(-5), Some(-5), true),
    ("- 5", None, None, None, false),
    ("+-5", None, None, None, false),
    ("5.", Some(5), Some(5), Some(5), true),
    (".5", None, None, None, true),
    (".", None, None, None, false),
    ("5.0", Some(5), Some(5), Some(5), true),
    ("-0", Some(0), Some(0), Some(0), true),
    ("-0.9", Some(0), Some(0), None, true),
    ("00x", Some(0), Some(0), None, false),
    ("1e3", Some(1), Some(1), Some(1000), true),
    ("1E+3", Some(1), Some(1), Some(1000), true),
    ("1e-3", Some(1), Some(1), None, true),
    ("1e", Some(1), Some(1), None, false),
    ("e3", None, None, None, false),
    ("1e400", Some(1), Some(1), None, false),
    ("1e-400", Some(1), Some(1), Some(0), true),
    ("4e9", Some(4), Some(4), Some(4000000000), true),
    ("1.5e3", Some(1), Some(1), Some(1500), true),
    ("1e2.5", Some(1), Some(1), None, false),
    ("0x10", Some(16), Some(0), Some(16), true),
    ("0X1f", Some(31), Some(0), Some(31), true),
    ("-0x10", Some(-16), Some(0), None, false),
    ("0x", None, Some(0), None, false),
    ("0x1.8", Some(1), Some(0), None, false),
    ("0x+1", None, Some(0), None, false),
    ("0x1_0", Some(1), Some(0), None, false),
    ("0b11", Some(0), Some(0), Some(3), true),
    ("0b2", Some(0), Some(0), None, false),
    ("0o17", Some(0), Some(0), Some(15), true),
    ("1_000", Some(1), Some(1), None, false),
    ("1,5", Some(1), Some(1), None, false),
    ("Infinity", None, None, None, false),
    ("inf", None, None, None, false),
    ("NaN", None, None, None, false),
    (" 12\u{a}", Some(12), Some(12), Some(12), true),
    ("\u{feff}7\u{a0}", Some(7), Some(7), Some(7), true),
    ("\u{85}7", None, None, None, false),
    ("\u{180e}7", None, None, None, false),
    ("\u{663}", None, None, None, false),
    ("9007199254740991", Some(9007199254740991), Some(9007199254740991), Some(9007199254740991), true),
    ("9007199254740990.9", Some(9007199254740990), Some(9007199254740990), Some(9007199254740991), true),
    ("1.0000000000000000001", Some(1), Some(1), Some(1), true),
];

#[test]
fn numbers_are_read_as_node_reads_them() {
    for &case in CASES {
        let text = case.0;
        let safe = Number::parse(text).and_then(Number::to_safe_integer);
        assert_eq!(
            (
                text,
                parse_int(text),
                parse_int_decimal(text),
                safe,
                is_numeric(text)
            ),
            case
        );
    }
}

#[test]
fn huge_numbers_are_unsafe_and_then_infinite() {
    assert_eq!(
        Number::parse("9007199254740992").unwrap().to_safe_integer(),
        None
    );
    assert!(is_numeric(&format!("0x{}", "f".repeat(255))));
    assert!(!is_numeric(&format!("0x{}", "f".repeat(256))));
    assert_eq!(parse_int(&"9".repeat(400)), Some(i64::MAX));
}

#[test]
fn white_space_is_what_node_trims() {
    let ours: String = ('\0'..=char::MAX).filter(|&c| is_whitespace(c)).collect();
    let nodes = "\u{9}\u{a}\u{b}\u{c}\u{d} \u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\
        \u{2004}\u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}\u{feff}";
    assert_eq!(ours, nodes);
}

#[test]
fn length_counts_utf16_units() {
    assert_eq!(utf16_len("aé😀"), 4);
}
