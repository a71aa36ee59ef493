use super::*;

#[test]
fn aliases_are_case_sensitive() {
    assert_eq!(canonical("TRANSFER"), "SEND");
    assert_eq!(canonical("transfer"), "transfer");
}

#[test]
fn only_a_short_number_is_a_version() {
    for field in [None, Some(""), Some("JD"), Some("100"), Some("  ")] {
        assert!(omits_version("SEND", field), "{field:?}");
        assert!(!omits_version("DESTROY", field), "{field:?}");
    }
    for field in ["0", "99", "-1", " 1", "1."] {
        assert!(!omits_version("ISSUE", Some(field)), "{field:?}");
    }
}
