//! MariaDB's string comparisons, so that consensus never depends on a database's collation.
//!
//! All of them pad the shorter string with spaces. The `utf8mb3` ones read a character beyond
//! U+FFFF as `?`, which is how such a column stores it.

use std::cmp::Ordering;
use std::sync::LazyLock;

use foldhash::HashMap;

static GENERAL_CI: LazyLock<Weights> = LazyLock::new(|| {
    Weights::parse(include_str!(
        "../../config/collations/utf8mb3_general_ci.txt"
    ))
});
static UNICODE_CI: LazyLock<Weights> = LazyLock::new(|| {
    Weights::parse(include_str!(
        "../../config/collations/utf8mb3_unicode_ci.txt"
    ))
});

/// The ASCII character that stands for each `unicode_ci` weight that ASCII has.
static UNICODE_CI_ASCII: LazyLock<HashMap<u32, char>> = LazyLock::new(|| {
    let weighed = |c: char| Some((UNICODE_CI.of(c).next()?, c.to_ascii_uppercase()));
    ('\0'..='\x7f').filter_map(weighed).collect()
});

/// Two strings are equal under `utf8mb3_general_ci` exactly when their keys are. It ignores case
/// and most accents, one character at a time: `ß` is `s`.
pub fn general_ci_key(text: &str) -> String {
    if text.is_ascii() {
        return text.trim_end_matches(' ').to_ascii_uppercase();
    }
    without_padding(text.chars().map(general_ci_fold).collect())
}

/// Two strings are equal under `utf8mb3_unicode_ci` exactly when their keys are. It ignores case,
/// accents and control characters, and expands ligatures: `ß` is `ss`. Keys do not sort as it does.
pub fn unicode_ci_key(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.trim_end_matches(' ').to_ascii_uppercase();
    }
    // Other weights are moved beyond U+FFFF, where they cannot meet ASCII or a surrogate.
    let spell = |weight| {
        let ascii = UNICODE_CI_ASCII.get(&weight).copied();
        ascii.or(char::from_u32(0x1_0000 + weight))
    };
    let weights = text.chars().flat_map(|c| UNICODE_CI.of(c));
    without_padding(weights.filter_map(spell).collect())
}

/// The order of `utf8mb3_general_ci`.
pub fn general_ci_cmp(a: &str, b: &str) -> Ordering {
    padded_cmp(
        a.chars().map(general_ci_fold),
        b.chars().map(general_ci_fold),
    )
}

/// The order of `utf8mb3_bin` and `utf8mb4_bin`: by code point, so `A<TAB>` comes before `A`.
pub fn bin_cmp(a: &str, b: &str) -> Ordering {
    // UTF-8 bytes sort as their code points do.
    padded_cmp(a.bytes(), b.bytes())
}

fn padded_cmp<T: Ord + From<u8>>(
    mut a: impl Iterator<Item = T>,
    mut b: impl Iterator<Item = T>,
) -> Ordering {
    let padded = |unit: Option<T>| unit.unwrap_or(T::from(b' '));
    loop {
        let order = match (a.next(), b.next()) {
            (None, None) => return Ordering::Equal,
            (a, b) => padded(a).cmp(&padded(b)),
        };
        if order.is_ne() {
            return order;
        }
    }
}

/// Each `general_ci` weight is itself a code point.
fn general_ci_fold(c: char) -> char {
    if c.is_ascii() {
        return c.to_ascii_uppercase();
    }
    GENERAL_CI.of(c).find_map(char::from_u32).unwrap_or(c)
}

fn without_padding(mut key: String) -> String {
    key.truncate(key.trim_end_matches(' ').len());
    key
}

/// A file of `config/collations/`: runs of code points, each with the weights of its first.
struct Weights(Vec<(u32, Vec<u32>)>);

impl Weights {
    fn parse(file: &str) -> Self {
        let run = |line: &str| {
            let hex = |number| u32::from_str_radix(number, 16).expect("weights are hexadecimal");
            let mut numbers = line.split(' ').map(hex);
            Some((numbers.next()?, numbers.collect()))
        };
        let lines = file.lines().filter(|line| !line.starts_with('#'));
        Self(lines.filter_map(run).collect())
    }

    fn of(&self, c: char) -> impl Iterator<Item = u32> {
        let code = u32::from(if c > '\u{ffff}' { '?' } else { c });
        let (first, weights) = &self.0[self.0.partition_point(|run| run.0 <= code) - 1];
        let (leading, last) = weights.split_at(weights.len().saturating_sub(1));
        let last = last.iter().map(move |weight| weight + code - first);
        leading.iter().copied().chain(last)
    }
}

#[cfg(test)]
#[path = "collation_tests.rs"]
mod tests;
