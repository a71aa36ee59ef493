//! What the actions with several legs share: merging legs, and booking the valid ones as one.

use indexmap::IndexSet;

use super::Request;
use crate::ledger::checks::{self, MAX_MEMO_LENGTH};
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::entries::Entries;
use crate::ledger::state::OrderedMap;
use crate::ledger::verdict::{Check, require};
use crate::ledger::wire::Fields;
use crate::protocol::{Amount, js};

/// The properties that every JavaScript object has. The protocol keeps an action's tokens in an
/// object, by tick, so for these spellings it finds a property, of which nobody has a balance.
#[rustfmt::skip]
const OBJECT_PROPERTIES: [&str; 12] = [
    "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString",
    "toString", "valueOf", "__proto__", "__defineGetter__", "__defineSetter__", "__lookupGetter__",
    "__lookupSetter__",
];

pub struct Leg<'a> {
    pub fields: Fields<'a>,
    pub tick: Name,
    /// As much of it as a row keeps.
    pub memo: Option<String>,
    pub memo_verdict: Check,
    /// As sent, or the sum of the merged legs.
    amount: Option<String>,
    is_sum: bool,
}

impl Leg<'_> {
    pub fn check_amount(&self, token: Token) -> Check<Amount> {
        let spelled = self
            .amount
            .as_deref()
            .filter(|_| self.is_sum)
            .and_then(exponent_form);
        let text = spelled.as_deref().or(self.amount.as_deref());
        checks::amount(
            &Fields::new("AMOUNT", text.into_iter()),
            "AMOUNT",
            token.decimals,
        )
    }

    pub fn check_funds(&self, cx: &Context, entries: &Entries, amount: &Amount) -> Check {
        let funds = match OBJECT_PROPERTIES.contains(&self.fields.get("TICK").unwrap_or_default()) {
            true => Amount::zero(),
            false => entries.funds(cx, self.tick.id),
        };
        require(funds >= *amount, "insufficient funds")
    }

    pub fn stored_amount(&self) -> Option<String> {
        self.amount.clone().filter(|text| js::is_numeric(text))
    }
}

/// A sum is checked as JavaScript spells it, which from 22 whole digits on is with an exponent.
fn exponent_form(plain: &str) -> Option<String> {
    let whole_digits = plain.bytes().take_while(u8::is_ascii_digit).count();
    if whole_digits < 22 {
        return None;
    }
    let digits = plain.replace('.', "");
    let (first, rest) = digits.trim_end_matches('0').split_at(1);
    let point = if rest.is_empty() { "" } else { "." };
    Some(format!("{first}{point}{rest}e+{}", whole_digits - 1))
}

/// With a version that does not exist, the first two pieces are still recorded as a leg.
pub fn of_any_version<'a>(request: &Request<'a>) -> Vec<Fields<'a>> {
    match request.layout {
        Some(_) => request.legs(),
        None => vec![Fields::new(
            "TICK AMOUNT",
            request.command.pieces.iter().copied(),
        )],
    }
}

/// Reads one field of each leg. A field that the legs share is read once: it can be half the
/// transaction long, with tens of thousands of legs in the other half.
pub fn read_field<'a, T: Clone>(
    legs: &[Fields<'a>],
    name: &str,
    mut read: impl FnMut(&Fields<'a>) -> T,
) -> Vec<T> {
    let place = |leg: &Fields| leg.raw(name).map(|text| text.as_bytes().as_ptr_range());
    legs.chunk_by(|a, b| place(a) == place(b))
        .flat_map(|run| std::iter::repeat_n(read(&run[0]), run.len()))
        .collect()
}

/// Gives every leg's tick its id.
pub fn read<'a>(cx: &mut Context, legs: Vec<Fields<'a>>) -> Vec<Leg<'a>> {
    let ticks = read_field(&legs, "TICK", |leg| cx.tick(leg.get("TICK")));
    let memos = read_field(&legs, "MEMO", |leg| {
        let stored = |memo: &str| memo.chars().take(MAX_MEMO_LENGTH).collect();
        (leg.get("MEMO").map(stored), checks::memo(leg))
    });
    let leg = |((fields, tick), (memo, memo_verdict)): ((Fields<'a>, _), _)| Leg {
        amount: fields.text("AMOUNT"),
        fields,
        tick,
        memo,
        memo_verdict,
        is_sum: false,
    };
    legs.into_iter().zip(ticks).zip(memos).map(leg).collect()
}

/// Sums the legs that have the same text in TICK and in the field `by`. The first keeps its place
/// and the last gives the other fields. An amount that is no number is left in a leg of its own.
pub fn merge<'a>(cx: &mut Context, legs: Vec<Fields<'a>>, by: &str) -> Vec<Leg<'a>> {
    let mut texts = IndexSet::new();
    let groups = read_field(&legs, by, |leg| texts.insert_full(leg.raw(by)).0);
    let mut merged: OrderedMap<_, Leg> = OrderedMap::default();
    for (position, (mut leg, group)) in read(cx, legs).into_iter().zip(groups).enumerate() {
        let amount = term(leg.amount.as_deref());
        let key = (leg.tick, group, amount.is_none().then_some(position));
        if let Some(earlier) = merged.get(&key) {
            let decimals = cx.token(leg.tick).map_or(0, |token| token.decimals);
            let terms = term(earlier.amount.as_deref())
                .flatten()
                .zip(amount.flatten());
            // A sum beyond JavaScript's numbers is 0.
            let sum = terms
                .map(|(a, b)| a.plus(&b, decimals).to_string())
                .filter(|sum| js::is_numeric(sum));
            (leg.amount, leg.is_sum) = (sum.or_else(|| Some("0".into())), true);
        }
        merged.insert(key, leg);
    }
    merged.into_values().collect()
}

/// What a sum makes of an amount, if it can read it at all. A sum with a term that is not finite is 0.
fn term(text: Option<&str>) -> Option<Option<Amount>> {
    match text {
        None => Some(Some(Amount::zero())),
        Some(text)
            if matches!(
                text.strip_prefix(['+', '-']).unwrap_or(text),
                "NaN" | "Infinity"
            ) =>
        {
            Some(None)
        }
        Some(text) => {
            let is_between_digits = |at: usize| {
                text[..at].ends_with(|c: char| c.is_ascii_digit())
                    && text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
            };
            let is_grouped = text.match_indices('_').all(|(at, _)| is_between_digits(at));
            Amount::parse(&text.replace('_', ""))
                .filter(|_| is_grouped)
                .map(Some)
        }
    }
}

/// If the valid legs cannot be booked together, each of them fails for that reason.
pub fn bookable<T>(entries: Entries, verdicts: &mut [Check<T>]) -> Entries {
    let Err(refusal) = entries.check() else {
        return entries;
    };
    for verdict in verdicts.iter_mut().filter(|verdict| verdict.is_ok()) {
        *verdict = Err(refusal.clone());
    }
    Entries::default()
}
