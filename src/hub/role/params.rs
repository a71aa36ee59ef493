//! Reads parameters as the protocol does, which is by JavaScript's conversions.

use serde_json::Value as Json;

use super::{Outcome, error};
use crate::chain::Coin;
use crate::protocol::js::{self, MAX_SAFE_INTEGER};

pub fn is_truthy(value: &Json) -> bool {
    !(value.is_null() || *value == false || *value == "" || *value == 0)
}

/// `String(value)`, for text, numbers and truth values.
pub fn text(value: &Json) -> String {
    match value {
        Json::String(text) => text.clone(),
        Json::Number(number) if number.is_f64() => number.as_f64().unwrap_or_default().to_string(),
        other => other.to_string(),
    }
}

/// `parseInt(value)`, unless that is negative or inexact.
pub fn leading_number(value: &Json) -> Option<u64> {
    in_range(js::parse_int(&text(value))?)
}

/// Digits and nothing else.
pub fn whole_number(value: &Json) -> Option<u64> {
    let text = text(value);
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    in_range(text.parse().ok().filter(|_| is_digits)?)
}

pub fn in_range(number: i64) -> Option<u64> {
    u64::try_from(number)
        .ok()
        .filter(|_| number <= MAX_SAFE_INTEGER)
}

pub fn required<'a>(params: &'a Json, name: &str) -> Outcome<&'a Json> {
    let given = Some(&params[name]).filter(|it| !it.is_null());
    given.ok_or_else(|| error(format!("{name} is required")))
}

pub fn coin(params: &Json, name: &str) -> Outcome<Coin> {
    if !is_truthy(&params[name]) {
        return Err(error(format!("{name} is required")));
    }
    let named = Coin::ALL.into_iter().find(|it| params[name] == it.tick());
    named.ok_or_else(|| error("chain must be one of: BTC, LTC, DOGE"))
}
