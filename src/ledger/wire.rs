//! From an ACTION string to named fields, and the protocol's ways of reading those.

use crate::protocol::js::{self, Number};
use crate::protocol::{Amount, names};

/// The fields that follow one version number, as names with spaces between them.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// Each field is trimmed, and surplus ones are ignored.
    Fixed(&'static str),
    /// The one-leg form of an action that can have several. A surplus field loses the memo.
    OneLeg(&'static str),
    /// The `shared` fields and then any number of legs. If a leg has no MEMO, one may come last.
    Legs {
        shared: &'static str,
        leg: &'static str,
    },
    /// As `Fixed`, but in a BATCH the fields keep their spaces.
    Untrimmed(&'static str),
    /// Versions that only a node with contracts can judge: one binds a controller, and the other
    /// stakes on a contract.
    Controller,
    Contract,
    /// A number that the action skips.
    Gap,
}

/// One action as it was sent.
#[derive(Clone, Debug)]
pub struct Command<'a> {
    /// In upper case, with any alias resolved.
    pub name: String,
    /// The pieces after the name, starting with the version.
    pub pieces: Vec<&'a str>,
}

impl<'a> Command<'a> {
    /// A transaction's own action.
    pub fn parse(text: &'a str) -> Self {
        Self::from_pieces(text.split('|').map(js::trim), true)
    }

    /// A part of a BATCH, whose pieces are not trimmed.
    pub fn parse_part(text: &'a str, normalise: bool) -> Self {
        Self::from_pieces(text.split('|'), normalise)
    }

    fn from_pieces(mut pieces: impl Iterator<Item = &'a str>, normalise: bool) -> Self {
        let mut name = pieces.next().unwrap_or_default().to_uppercase();
        let mut pieces = Vec::from_iter(pieces);
        if normalise {
            name = names::canonical(&name).to_owned();
            if names::omits_version(&name, pieces.first().copied()) {
                pieces.insert(0, "0");
            }
        }
        Self { name, pieces }
    }

    pub fn version(&self) -> Option<u8> {
        let Some(piece) = self.pieces.first().filter(|piece| !piece.is_empty()) else {
            return Some(0);
        };
        let text = piece.replace(['"', '\''], "");
        let number = number(Some(&text)).filter(|number| number.is_integer());
        number.filter(|number| *number <= 255.into())?;
        js::parse_int(&text)?.try_into().ok()
    }

    /// The pieces after the version, whatever that is.
    pub fn untrimmed(&self, names: &'static str) -> Fields<'a> {
        Fields::new(names, self.pieces.iter().copied().skip(1))
    }

    /// The fields of each leg; a fixed layout has one.
    pub fn legs(&self, layout: Layout) -> Vec<Fields<'a>> {
        let Some((_version, pieces)) = self.pieces.split_first() else {
            return Vec::new();
        };
        let (shared, leg) = match layout {
            Layout::Fixed(names) => {
                return vec![Fields::new(
                    names,
                    pieces.iter().map(|piece| js::trim(piece)),
                )];
            }
            Layout::OneLeg(names) => {
                let count = names.split(' ').count();
                let kept = if pieces.len() > count {
                    count - 1
                } else {
                    count
                };
                return vec![Fields::new(names, pieces.iter().copied().take(kept))];
            }
            Layout::Legs { shared, leg } => (shared, leg),
            Layout::Untrimmed(names) => return vec![self.untrimmed(names)],
            Layout::Controller | Layout::Contract | Layout::Gap => return Vec::new(),
        };
        let (head, rest) = pieces.split_at(shared.split_whitespace().count().min(pieces.len()));
        let mut shared = Fields::new(shared, head.iter().copied());
        let chunks = rest.chunks(leg.split(' ').count());
        if let (Some([memo]), false) = (chunks.clone().next_back(), leg.contains("MEMO")) {
            shared.set("MEMO", memo);
        }
        let with_shared = |chunk: &[&'a str]| {
            let mut fields = Fields::new(leg, chunk.iter().copied());
            fields.0.extend(&shared.0);
            fields
        };
        chunks
            .filter(|chunk| chunk.len() > 1)
            .map(with_shared)
            .collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Fields<'a>(Vec<(&'static str, &'a str)>);

impl<'a> Fields<'a> {
    pub fn new(names: &'static str, values: impl Iterator<Item = &'a str>) -> Self {
        Self(names.split(' ').zip(values).collect())
    }

    fn set(&mut self, name: &'static str, value: &'a str) {
        self.0.push((name, value));
    }

    /// Tells an empty field from an absent one, which only the merging of legs does.
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        self.0
            .iter()
            .find(|field| field.0 == name)
            .map(|field| field.1)
    }

    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.raw(name).filter(|value| !value.is_empty())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name).map(String::from)
    }

    /// A numeric field as rows store it: as it was sent, or not at all if it is no number.
    pub fn numeric(&self, name: &str) -> Option<String> {
        self.get(name)
            .filter(|value| js::is_numeric(value))
            .map(String::from)
    }

    pub fn is_numeric_or_empty(&self, name: &str) -> bool {
        self.get(name).is_none_or(js::is_numeric)
    }

    pub fn loose(&self, name: &str) -> Amount {
        Amount::loose(self.get(name))
    }

    /// JavaScript's `field == value`.
    pub fn equals(&self, name: &str, value: i64) -> bool {
        number(self.get(name)) == Some(value.into())
    }

    /// The first of `values` that the field equals.
    pub fn one_of(&self, name: &str, values: &[u8]) -> Option<u8> {
        values
            .iter()
            .copied()
            .find(|&value| self.equals(name, value.into()))
    }

    /// A flag is any number whose integer part is 0 or 1.
    pub fn flag(&self, name: &str) -> Option<bool> {
        let whole = self
            .get(name)
            .filter(|value| js::is_numeric(value))
            .and_then(js::parse_int);
        whole
            .filter(|whole| matches!(whole, 0 | 1))
            .map(|whole| whole == 1)
    }

    /// The action that the field refers to.
    pub fn action_index(&self, name: &str) -> Option<u64> {
        decimal(self.get(name)?)?.to_whole()
    }

    /// The field as an integer column stores it, if one can.
    pub fn whole(&self, name: &str) -> Option<u64> {
        decimal(self.get(name)?)?.round(0).to_whole()
    }
}

/// `Number(text)`, if the text is numeric.
pub fn number(text: Option<&str>) -> Option<Number> {
    text.filter(|text| js::is_numeric(text))
        .and_then(Number::parse)
}

/// A number as the database reads one, which is in decimal only.
fn decimal(text: &str) -> Option<Amount> {
    let text = js::trim(text);
    (js::is_numeric(text) && js::split_radix(text).is_none()).then(|| Amount::loose(Some(text)))
}

/// The action that the database finds for any text: it reads the number at its start.
pub fn leading_action_index(text: &str) -> Option<u64> {
    let skip_digits =
        |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let skip_one = |from: usize, of: &[char]| from + usize::from(text[from..].starts_with(of));
    let mantissa = skip_digits(skip_one(skip_digits(skip_one(0, &['+', '-'])), &['.']));
    let exponent = match text[mantissa..].starts_with(['e', 'E']) {
        true => skip_digits(skip_one(mantissa + 1, &['+', '-'])),
        false => mantissa,
    };
    Amount::parse(&text[..exponent])
        .or_else(|| Amount::parse(&text[..mantissa]))?
        .to_whole()
}

/// The longest text that a row can hold as an amount.
pub(super) const MAX_AMOUNT_CHARS: usize = 250;

/// Whether text has the form of an amount with so many decimals; `None` allows any number.
pub fn is_amount(text: &str, decimals: Option<i64>) -> bool {
    let (whole, fraction) = text
        .split_once('.')
        .map_or((text, None), |(a, b)| (a, Some(b)));
    let fits = |fraction: &str| {
        let is_short = decimals.is_none_or(|decimals| js::utf16_len(fraction) as i64 <= decimals);
        decimals != Some(0) && (fraction.is_empty() || (js::is_numeric(fraction) && is_short))
    };
    text.len() <= MAX_AMOUNT_CHARS
        && !text.starts_with('-')
        && js::is_numeric(whole)
        && fraction.is_none_or(|fraction| !fraction.contains('.') && fits(fraction))
}
