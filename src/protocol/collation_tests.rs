use std::cmp::Ordering::{Equal, Greater, Less};

use super::*;

/// Two strings, their order under `general_ci` and `bin`, and whether they are equal under
/// `unicode_ci`, as `STRCMP` answers on MariaDB 10.11.
const CASES: &[(&str, &str, Ordering, Ordering, bool)] = &[
    ("abc", "ABC", Equal, Greater, true),
    ("a", "a  ", Equal, Equal, true),
    ("a", " a", Greater, Greater, false),
    ("a\u{9}", "a", Less, Less, false),
    ("é", "E", Equal, Greater, true),
    ("ß", "s", Equal, Greater, false),
    ("ß", "ss", Less, Greater, true),
    ("æ", "ae", Greater, Greater, false),
    ("œ", "OE", Greater, Greater, true),
    ("\u{fb01}", "fi", Greater, Greater, true),
    ("_", "z", Greater, Less, false),
    ("Z", "a", Greater, Less, false),
    ("a\u{1}b", "ab", Less, Less, true),
    ("a \u{1}", "a", Less, Less, true),
    ("a\u{7f}", "a", Greater, Greater, true),
    ("a\u{a0}", "a", Greater, Greater, true),
    ("a\u{200b}", "a", Greater, Greater, true),
    ("e\u{301}", "é", Greater, Less, true),
    ("\u{ff21}", "a", Greater, Greater, true),
    ("ı", "I", Equal, Greater, false),
    ("\u{212a}", "k", Greater, Greater, true),
    ("я", "Я", Equal, Greater, true),
    ("й", "и", Greater, Greater, false),
    ("中", "丮", Less, Less, false),
    ("\u{b2}", "2", Greater, Greater, true),
    ("\u{0}", "", Less, Less, true),
    ("-5", "0.5", Less, Less, false),
    ("10", "9", Less, Less, false),
    ("\u{fffd}", "?", Greater, Greater, false),
];

#[test]
fn strings_compare_as_on_mariadb() {
    for &case in CASES {
        let (a, b, general, ..) = case;
        let unicode = unicode_ci_key(a) == unicode_ci_key(b);
        assert_eq!((a, b, general_ci_cmp(a, b), bin_cmp(a, b), unicode), case);
        assert_eq!(general_ci_key(a) == general_ci_key(b), general.is_eq());
    }
}

#[test]
fn the_ascii_shortcuts_agree_with_the_tables() {
    for c in '\0'..='\x7f' {
        assert!(GENERAL_CI.of(c).eq([u32::from(general_ci_fold(c))]));
        let through_the_table = unicode_ci_key(&format!("{c}\0"));
        assert_eq!(unicode_ci_key(&c.to_string()), through_the_table);
    }
}

#[test]
fn a_wide_character_is_the_question_mark_that_is_stored_for_it() {
    assert_eq!(general_ci_key("a😀"), general_ci_key("A?"));
    assert_eq!(unicode_ci_key("a😀"), unicode_ci_key("A?"));
    assert_eq!(bin_cmp("\u{ff5e}", "😀"), Less);
}
