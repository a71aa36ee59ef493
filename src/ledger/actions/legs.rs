//! What the actions with several legs share: merging legs, and booking the valid ones as one.

use super::Request;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::entries::Entries;
use crate::ledger::state::OrderedMap;
use crate::ledger::verdict::Check;
use crate::ledger::wire::Fields;
use crate::protocol::{Amount, js};

pub struct Leg<'a> {
    pub fields: Fields<'a>,
    pub tick: Name,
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

/// Sums the legs that have the same text in TICK and in the field `by`. The first keeps its place
/// and the last gives the other fields. An amount that is no number is left in a leg of its own.
pub fn merge<'a>(cx: &mut Context, legs: Vec<Fields<'a>>, by: &str) -> Vec<Leg<'a>> {
    let mut merged: OrderedMap<_, Leg> = OrderedMap::default();
    for (position, fields) in legs.into_iter().enumerate() {
        let tick = cx.tick(fields.get("TICK"));
        let apart = term(fields.get("AMOUNT")).is_none().then_some(position);
        let key = (fields.raw("TICK"), fields.raw(by), apart);
        let sum = merged.get(&key).map(|earlier| {
            let decimals = cx.token(tick).map_or(0, |token| token.decimals);
            let terms = term(earlier.amount.as_deref())
                .flatten()
                .zip(term(fields.get("AMOUNT")).flatten());
            terms
                .map(|(a, b)| a.plus(&b, decimals))
                .unwrap_or_default()
                .to_string()
        });
        let is_sum = sum.is_some();
        merged.insert(
            key,
            Leg {
                amount: sum.or_else(|| fields.text("AMOUNT")),
                fields,
                tick,
                is_sum,
            },
        );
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
