//! The one type for money, with the protocol's arithmetic.
//!
//! `+` and `-` are exact. The named operations keep 64 significant digits and then round to a
//! number of places, half away from zero.

use std::fmt;
use std::num::NonZeroU64;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};

use super::js;

const SIGNIFICANT_DIGITS: NonZeroU64 = NonZeroU64::new(64).unwrap();
/// No verdict depends on digits or magnitudes beyond this, and hostile text could ask for billions.
const MAX_DIGITS: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Amount(BigDecimal);

impl Amount {
    /// The places that prices and intermediate results keep.
    pub const FULL_PLACES: u8 = 64;
    /// The most that a token can have, and what the ledger books.
    pub const LEDGER_PLACES: u8 = 18;
    pub const COIN_PLACES: u8 = 8;

    pub fn zero() -> Self {
        Self::default()
    }

    pub fn power_of_ten(exponent: i64) -> Self {
        Self(BigDecimal::new(1.into(), -exponent))
    }

    /// From hundred-millionths.
    pub fn from_units(units: u64) -> Self {
        Self(BigDecimal::new(units.into(), Self::COIN_PLACES.into()))
    }

    /// A signed decimal with an optional exponent, or `0x`, `0o` or `0b` digits with an optional
    /// fraction. White space is refused.
    pub fn parse(text: &str) -> Option<Self> {
        let (negative, text) = match text.strip_prefix('-') {
            Some(rest) => (true, rest),
            None => (false, text.strip_prefix('+').unwrap_or(text)),
        };
        let size = match js::split_radix(text) {
            Some((radix, digits)) => parse_radix(digits, radix)?,
            None => parse_decimal(text)?,
        };
        Some(if negative { -&size } else { size })
    }

    /// How comparisons read text: whatever JavaScript does not take for a number is 0.
    pub fn loose(text: Option<&str>) -> Self {
        let numeric = text.filter(|text| js::is_numeric(text));
        numeric
            .and_then(|text| Self::parse(js::trim(text)))
            .unwrap_or_default()
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_zero()
    }

    pub fn is_positive(&self) -> bool {
        self.0.is_positive()
    }

    pub fn round(&self, places: u8) -> Self {
        self.to_places(places, RoundingMode::HalfUp)
    }

    pub fn floor(&self, places: u8) -> Self {
        self.to_places(places, RoundingMode::Floor)
    }

    pub fn plus(&self, other: &Self, places: u8) -> Self {
        (self + other).significant().round(places)
    }

    pub fn minus(&self, other: &Self, places: u8) -> Self {
        (self - other).significant().round(places)
    }

    pub fn times(&self, other: &Self, places: u8) -> Self {
        Self(&self.0 * &other.0).significant().round(places)
    }

    pub fn times_floor(&self, other: &Self, places: u8) -> Self {
        Self(&self.0 * &other.0).significant().floor(places)
    }

    /// Dividing by 0 gives 0.
    pub fn over(&self, divisor: &Self, places: u8) -> Self {
        if divisor.is_zero() {
            return Self::zero();
        }
        // Enough digits for the first dropped one to be exact, which is all that rounding reads.
        let shift = SIGNIFICANT_DIGITS.get() + 1 + divisor.0.digits();
        let (top, top_scale) = self.0.as_bigint_and_scale();
        let (bottom, bottom_scale) = divisor.0.as_bigint_and_scale();
        let quotient = &*top * BigInt::from(10).pow(shift as u32) / &*bottom;
        let scale = top_scale + shift as i64 - bottom_scale;
        Self(BigDecimal::new(quotient, scale))
            .significant()
            .round(places)
    }

    /// The value, if it is a whole number that a signed 64-bit column holds and is not negative.
    pub fn to_whole(&self) -> Option<u64> {
        let whole = self.0.to_i64().filter(|_| self.0.is_integer());
        whole.and_then(|whole| whole.try_into().ok())
    }

    /// Rounded, and padded with zeros to exactly `places`.
    pub fn to_fixed(&self, places: u8) -> String {
        let padded = self.0.with_scale_round(places.into(), RoundingMode::HalfUp);
        padded.to_plain_string()
    }

    fn to_places(&self, places: u8, mode: RoundingMode) -> Self {
        match self.0.fractional_digit_count() > places.into() {
            true => Self(self.0.with_scale_round(places.into(), mode)),
            false => self.clone(),
        }
    }

    fn significant(self) -> Self {
        match self.0.digits() > SIGNIFICANT_DIGITS.get() {
            true => Self(
                self.0
                    .with_precision_round(SIGNIFICANT_DIGITS, RoundingMode::HalfUp),
            ),
            false => self,
        }
    }
}

/// The digits of `whole.fraction` without the point, and how many followed it.
fn without_point(text: &str, radix: u32) -> Option<(String, usize)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits = [whole, fraction].concat();
    let is_number = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    is_number.then_some((digits, fraction.len()))
}

fn parse_decimal(text: &str) -> Option<Amount> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent_digits = exponent.strip_prefix(['+', '-']).unwrap_or(exponent);
    if !exponent_digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let exponent = js::parse_int_decimal(exponent)?;
    let (digits, places) = without_point(mantissa, 10)?;
    let digits = digits.trim_start_matches('0');
    // JavaScript's decimals have no exponent below this.
    if digits.is_empty() || exponent < -9_000_000_000_000_000 {
        return Some(Amount::zero());
    }
    let kept = &digits[..digits.len().min(MAX_DIGITS)];
    let magnitude = exponent.saturating_add(digits.len() as i64 - places as i64);
    let scale = kept.len() as i64 - magnitude.clamp(-(MAX_DIGITS as i64), MAX_DIGITS as i64);
    Some(Amount(BigDecimal::new(kept.parse().ok()?, scale)))
}

fn parse_radix(text: &str, radix: u32) -> Option<Amount> {
    let (digits, places) = without_point(text, radix)?;
    let digits = digits.trim_start_matches('0');
    if digits.len().max(places) > 2 * MAX_DIGITS {
        return None;
    }
    let whole = BigInt::parse_bytes(digits.as_bytes(), radix).unwrap_or_default();
    // Halving is multiplying by 5 and moving the point.
    let halvings = places as u32 * radix.ilog2();
    let digits = whole * BigInt::from(5).pow(halvings);
    Some(Amount(BigDecimal::new(digits, halvings.into())))
}

/// The ledger's spelling: no exponent, no `+`, no trailing zeros.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plain = self.0.to_plain_string();
        f.write_str(match plain.contains('.') {
            _ if self.is_zero() => "0",
            true => plain.trim_end_matches('0').trim_end_matches('.'),
            false => &plain,
        })
    }
}

impl From<u64> for Amount {
    fn from(whole: u64) -> Self {
        Self(whole.into())
    }
}

impl Add for &Amount {
    type Output = Amount;

    fn add(self, other: Self) -> Amount {
        Amount(&self.0 + &other.0)
    }
}

impl Sub for &Amount {
    type Output = Amount;

    fn sub(self, other: Self) -> Amount {
        Amount(&self.0 - &other.0)
    }
}

impl Neg for &Amount {
    type Output = Amount;

    fn neg(self) -> Amount {
        Amount(-&self.0)
    }
}

impl AddAssign<&Amount> for Amount {
    fn add_assign(&mut self, other: &Self) {
        self.0 += &other.0;
    }
}

impl SubAssign<&Amount> for Amount {
    fn sub_assign(&mut self, other: &Self) {
        self.0 -= &other.0;
    }
}

#[cfg(test)]
#[path = "amount_tests.rs"]
mod tests;
