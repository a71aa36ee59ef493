//! Checks that several actions share.

use super::context::{Context, Name, Token};
use super::verdict::{Check, invalid, require, require_field};
use super::wire::{self, Fields};
use crate::chain::{ChainId, ChainParams, Coin, address};
use crate::protocol::{Amount, js};

pub const MAX_TICK_LENGTH: usize = 250;
pub const MAX_MEMO_LENGTH: usize = 250;

const FIATS: [&str; 12] = [
    "USD", "CAD", "AUD", "MXN", "GBP", "JPY", "CNY", "CHF", "BRL", "INR", "EUR", "KRW",
];
/// The protocol looks a currency up in a JavaScript object, where it finds these as well.
const INHERITED_KEYS: [&str; 12] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
    "__proto__",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
];

pub fn is_fiat(code: &str) -> bool {
    FIATS.contains(&code) || INHERITED_KEYS.contains(&code)
}

pub fn memo(fields: &Fields) -> Check {
    require(
        !fields.get("MEMO").is_some_and(|memo| memo.contains(';')),
        "MEMO (semicolon)",
    )?;
    length(fields, "MEMO", MAX_MEMO_LENGTH)
}

pub fn length(fields: &Fields, name: &str, max: usize) -> Check {
    require_field(
        fields
            .get(name)
            .is_none_or(|text| js::utf16_len(text) <= max),
        name,
        "length",
    )
}

/// Checks only the form, for an amount that is kept as text.
pub fn amount_form(fields: &Fields, name: &str, decimals: u8) -> Check {
    let fits = |text| wire::is_amount(text, Some(decimals.into()));
    require_field(fields.get(name).is_none_or(fits), name, "format")
}

/// An amount to be booked; an empty field is 0.
pub fn amount(fields: &Fields, name: &str, decimals: u8) -> Check<Amount> {
    amount_form(fields, name, decimals)?;
    let value = fields.get(name).map_or(Some(Amount::zero()), Amount::parse);
    value.ok_or_else(|| invalid(format!("{name} (format)")))
}

/// The coin that a field names, in upper case exactly.
pub fn coin(fields: &Fields, name: &str) -> Check<Coin> {
    let coin = Coin::ALL
        .into_iter()
        .find(|coin| fields.get(name) == Some(coin.tick()));
    coin.ok_or_else(|| invalid(format!("{name} (unsupported COIN network)")))
}

impl Context<'_> {
    pub fn known_token(&self, tick: Name, field: &str) -> Check<Token> {
        self.token(tick)
            .ok_or_else(|| invalid(format!("{field} (unknown)")))
    }

    pub fn is_address(&self, text: &str) -> bool {
        self.is_address_of(self.rules.chain.coin, text)
    }

    pub fn is_address_of(&self, coin: Coin, text: &str) -> bool {
        let params = ChainParams::of(ChainId::new(coin, self.rules.chain.network));
        address::to_script(params, text).is_some()
    }

    /// An address field, with a `^N` replaced by the address that it stands for.
    pub fn resolve(&self, text: Option<&str>) -> Option<String> {
        let text = text?;
        let addresses = &self.state.addresses;
        let referred = text
            .starts_with('^')
            .then(|| addresses.text(addresses.find(text)?));
        Some(referred.flatten().unwrap_or(text).into())
    }

    pub fn check_resolved(&self, address: Option<&str>, field: &str) -> Check {
        let dangles =
            self.gates.strict_references && address.is_some_and(|text| text.starts_with('^'));
        require_field(!dangles, field, "unresolvable ^id")
    }

    pub fn check_source_awake(&self) -> Check {
        require(!self.is_asleep(self.source().id, 0), "SOURCE (sleeping)")
    }

    pub fn check_tick_awake(&self, tick: Name, field: &str) -> Check {
        require_field(!self.is_asleep(0, tick.id), field, "sleeping")
    }

    fn is_asleep(&self, address: u64, tick: u64) -> bool {
        let sleeper = self.state.sleepers.get((address, tick));
        sleeper.is_some_and(|sleeper| sleeper.resume_height > self.height)
    }

    pub fn is_source_owner(&self, token: Token) -> bool {
        self.source() == Name::stored(self.terms(token).owner_id)
    }

    pub fn is_for_sale(&self, token: Token) -> bool {
        self.terms(token).escrow_action.is_some()
    }
}
