//! The query string's terms, checked and put in the spelling that is stored.

use alloy_primitives::B128;

use crate::api::public::Request;
use crate::api::reply::Refusal;
use crate::bridge::Status;
use crate::bridge::transaction::{bare_hash, normal_address};
use crate::chain::Coin;
use crate::limits::bridge::{LARGEST_PAGE_TRANSFERS, PAGE_TRANSFERS};
use crate::storage::bridge::Query;

/// Each with its meaning.
pub const TERMS: [(&str, &str); 9] = [
    ("tx", "The hash of either transaction"),
    (
        "address",
        "The sender, the recipient, or who signed the source",
    ),
    ("protocol", "Such as `across` or `thorchain`"),
    (
        "chain",
        "The chain at either end, such as `ethereum` or `bitcoin`",
    ),
    ("source_chain", "The chain that it left"),
    ("destination_chain", "The chain that it went to"),
    ("status", "`completed`, `pending`, `expired` or `one-sided`"),
    (
        "since",
        "The earliest source time: Unix seconds, a date in UTC, or RFC 3339",
    ),
    ("until", "The first source time that is left out"),
];

pub fn query(request: &Request) -> Result<Query, Refusal> {
    // A misspelt filter would otherwise give every transfer, and look like an answer.
    let is_known =
        |name: &&str| TERMS.iter().any(|it| it.0 == *name) || ["cursor", "limit"].contains(name);
    if let Some(name) = request.parameter_names().find(|name| !is_known(name)) {
        let (name, known) = (
            String::from_iter(name.chars().take(40)),
            TERMS.map(|it| it.0).join(", "),
        );
        return Err(Refusal::bad_request(&format!(
            "unknown parameter {name:?}; the filters are {known}"
        )));
    }
    let lower = |text: &str| Some(text.to_lowercase());
    let chain = |name| {
        let coin = |text: &str| text.parse::<Coin>().ok().map(|coin| coin.name().to_owned());
        term(request, name, "a chain", |text| coin(text).or(lower(text)))
    };
    let status = |text: &str| {
        Status::ALL
            .into_iter()
            .find(|it| text.eq_ignore_ascii_case(it.name()))
    };
    let time = |name| {
        term(
            request,
            name,
            "Unix seconds, a date such as 2026-01-31, or RFC 3339",
            time,
        )
    };
    Ok(Query {
        id: None,
        tx: term(request, "tx", "64 hex digits", bare_hash)?,
        address: term(request, "address", "an address", |it| {
            Some(normal_address(it))
        })?,
        source_chain: chain("source_chain")?,
        destination_chain: chain("destination_chain")?,
        chain: chain("chain")?,
        protocol: term(request, "protocol", "a protocol", lower)?,
        status: term(
            request,
            "status",
            "completed, pending, expired or one-sided",
            status,
        )?
        .map(|it| it.name().into()),
        since: time("since")?,
        until: time("until")?,
        after: term(request, "cursor", "the `next` of an earlier page", |it| {
            it.parse().ok()
        })?,
    })
}

pub fn limit(request: &Request) -> Result<u64, Refusal> {
    let parse = |text: &str| {
        text.parse()
            .ok()
            .filter(|it| (1..=LARGEST_PAGE_TRANSFERS).contains(it))
    };
    let limit = term(
        request,
        "limit",
        &format!("from 1 to {LARGEST_PAGE_TRANSFERS}"),
        parse,
    )?;
    Ok(limit.unwrap_or(PAGE_TRANSFERS))
}

pub fn id(text: &str) -> Result<B128, Refusal> {
    let hint = "an id is 32 hex digits; to find a transaction, use /bridges/transfers?tx=HASH";
    text.parse().map_err(|_| Refusal::bad_request(hint))
}

/// An empty one is not given.
pub fn term<T>(
    request: &Request,
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>, Refusal> {
    let given = request
        .parameter(name)
        .map(str::trim)
        .filter(|it| !it.is_empty());
    let refuse = || Refusal::bad_request(&format!("{name} must be {expected}"));
    given.map(|text| parse(text).ok_or_else(refuse)).transpose()
}

fn time(text: &str) -> Option<u64> {
    // As a number, milliseconds would be a time at which nothing has happened yet.
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.parse::<u32>().ok().map(u64::from);
    }
    // An unescaped plus arrives as a space.
    let spellings = [
        text.to_owned(),
        text.replace(' ', "+"),
        format!("{text}T00:00:00Z"),
    ];
    let moment: jiff::Timestamp = spellings.iter().find_map(|it| it.parse().ok())?;
    Some(moment.as_second().max(0).unsigned_abs())
}
