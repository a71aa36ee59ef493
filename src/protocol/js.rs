//! JavaScript's reading of text. The only floating point that consensus needs stays in here.

use bigdecimal::ToPrimitive;
use bigdecimal::num_bigint::BigUint;

/// `Number.MAX_SAFE_INTEGER`.
pub const MAX_SAFE_INTEGER: i64 = (1 << 53) - 1;

/// JavaScript's white space has U+FEFF and lacks U+0085; Unicode's is the other way round.
pub fn is_whitespace(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

/// `text.trim()`.
pub fn trim(text: &str) -> &str {
    text.trim_matches(is_whitespace)
}

/// `text.length`.
pub fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// `parseInt(text)`, which reads `0x` as hexadecimal. `None` is NaN; huge values saturate.
pub fn parse_int(text: &str) -> Option<i64> {
    let (sign, rest) = split_sign(text);
    match split_radix(rest) {
        Some((16, digits)) => leading_integer(sign, digits, 16),
        _ => leading_integer(sign, rest, 10),
    }
}

/// `parseInt(text, 10)`. `None` is NaN; huge values saturate.
pub fn parse_int_decimal(text: &str) -> Option<i64> {
    let (sign, rest) = split_sign(text);
    leading_integer(sign, rest, 10)
}

/// `!isNaN(parseFloat(text)) && isFinite(text)`.
pub fn is_numeric(text: &str) -> bool {
    !trim(text).is_empty() && Number::parse(text).is_some()
}

/// A finite JavaScript number, rounded as JavaScript rounds it. It must never hold an amount.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Number(f64);

impl Number {
    /// `Number(text)`, unless that is NaN or infinite. Blank text is 0.
    pub fn parse(text: &str) -> Option<Self> {
        let text = trim(text);
        let value = match split_radix(text) {
            _ if text.is_empty() => 0.0,
            Some((radix, digits)) if digits.chars().all(|c| c.is_digit(radix)) => {
                BigUint::parse_bytes(digits.as_bytes(), radix)?.to_f64()?
            }
            // Rust's decimal grammar differs only in its words for NaN and infinity.
            _ => text.parse().ok()?,
        };
        value.is_finite().then_some(Self(value))
    }

    /// `Number.isInteger`.
    pub fn is_integer(self) -> bool {
        self.0.fract() == 0.0
    }

    /// The value, if `Number.isSafeInteger` holds.
    pub fn to_safe_integer(self) -> Option<i64> {
        (self.is_integer() && self.0.abs() <= MAX_SAFE_INTEGER as f64).then_some(self.0 as i64)
    }
}

/// For comparing with a whole number.
impl From<i64> for Number {
    fn from(value: i64) -> Self {
        Self(value as f64)
    }
}

/// The radix and the digits of text that starts with `0x`, `0o` or `0b`, in either case.
pub fn split_radix(text: &str) -> Option<(u32, &str)> {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return None,
    };
    Some((radix, &text[2..]))
}

fn split_sign(text: &str) -> (i64, &str) {
    let text = trim(text);
    match text.strip_prefix('-') {
        Some(rest) => (-1, rest),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    }
}

fn leading_integer(sign: i64, text: &str, radix: u32) -> Option<i64> {
    text.chars()
        .map_while(|c| c.to_digit(radix).map(i64::from))
        .reduce(|value, digit| value.saturating_mul(radix.into()).saturating_add(digit))
        .map(|value| sign * value)
}

#[cfg(test)]
#[path = "js_tests.rs"]
mod tests;
