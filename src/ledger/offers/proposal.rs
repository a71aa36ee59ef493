//! A new offer as it was sent, and the checks on it that more than one kind makes.

use super::amendment::{check_deadline_and_lists, check_expiration_form};
use crate::chain::Coin;
use crate::ledger::checks;
use crate::ledger::context::{Context, Name, Token};
use crate::ledger::entries::Entries;
use crate::ledger::fees::{Cost, DEFAULT_LIFETIME_SECONDS, OWNERSHIP_SALE_GAS, lifetime_gas};
use crate::ledger::verdict::{Check, Halt, require, require_field};
use crate::ledger::wire::Fields;
use crate::protocol::Amount;
use crate::storage::registry::TableRow;
use crate::storage::registry::indexer::hub::ForeignOffer;
use crate::storage::registry::indexer::state::{Offer, OfferKind};
use crate::storage::registry::indexer::{Order, Swap};

pub struct Proposal<'a> {
    pub fields: Fields<'a>,
    pub give_tick: Name,
    /// Only a tick of this chain.
    pub get_tick: Name,
    pub get_address: Option<String>,
    pub gives_ownership: bool,
    pub gets_ownership: bool,
    pub cross_chain: bool,
    pub expiration: Option<u64>,
}

impl<'a> Proposal<'a> {
    pub fn new(cx: &mut Context, fields: Fields<'a>, source: &str) -> Self {
        let cross_chain = fields.get("GET_COIN") != Some(cx.coin());
        let own_address = (!cross_chain && !source.is_empty()).then(|| source.to_owned());
        Self {
            give_tick: cx.tick(fields.get("GIVE_TICK")),
            get_tick: cx.tick(fields.get("GET_TICK").filter(|_| !cross_chain)),
            get_address: cx.resolve(fields.get("GET_ADDRESS")).or(own_address),
            gives_ownership: fields.equals("GIVE_OWNERSHIP", 1),
            gets_ownership: fields.equals("GET_OWNERSHIP", 1),
            cross_chain,
            expiration: match fields.has("EXPIRATION") {
                true => fields.whole("EXPIRATION"),
                false => Some(cx.time + DEFAULT_LIFETIME_SECONDS),
            },
            fields,
        }
    }

    /// Gives the coin of the chain that the offer gets paid on.
    pub fn check_coins(&self, cx: &Context) -> Check<Coin> {
        let give_coin = checks::coin(&self.fields, "GIVE_COIN")?;
        let get_coin = checks::coin(&self.fields, "GET_COIN")?;
        require(give_coin == cx.rules.chain.coin, "GIVE_COIN (network)")?;
        Ok(get_coin)
    }

    pub fn check_flag(&self, name: &str) -> Check {
        require_field(
            !self.fields.has(name) || self.fields.one_of(name, &[0, 1]).is_some(),
            name,
            "format",
        )
    }

    /// `empty` are the amounts that an offer of an ownership must leave out.
    pub fn check_ownership_sale(&self, cx: &Context, give: Option<Token>, empty: &[&str]) -> Check {
        if !self.gives_ownership {
            return Ok(());
        }
        for name in empty {
            require_field(
                !self.fields.has(name),
                name,
                "must be empty when GIVE_OWNERSHIP=1",
            )?;
        }
        require(give.is_some(), "GIVE_TICK (native coin has no ownership)")?;
        require(
            give.is_some_and(|token| cx.is_source_owner(token)),
            "SOURCE (not GIVE_TICK owner)",
        )?;
        require(
            give.is_some_and(|token| !cx.is_for_sale(token)),
            "GIVE_TICK (ownership already escrowed)",
        )
    }

    pub fn check_seller(&self, cx: &Context, give: Option<Token>) -> Check {
        cx.check_source_awake()?;
        cx.check_tick_awake(self.give_tick, "TICK")?;
        checks::memo(&self.fields)?;
        give.map_or(Ok(()), |token| {
            cx.check_permitted(token, cx.source(), "SOURCE")
        })
    }

    /// The last checks of any offer. `escrow` is the field that it locks, and the tick to book it in.
    pub fn check_funds(
        &self,
        cx: &mut Context,
        escrow: Option<(&'static str, Token)>,
    ) -> Check<Entries> {
        check_deadline_and_lists(cx, &self.fields)?;
        let mut entries = Entries::default();
        if let Some((field, token)) = escrow.filter(|_| !self.gives_ownership) {
            entries.lock(cx, token, &self.fields, field)?;
        }
        let premium = if self.gives_ownership {
            OWNERSHIP_SALE_GAS
        } else {
            0
        };
        cx.charge(
            &mut entries,
            Cost::gas(lifetime_gas(cx.time, self.expiration.unwrap_or(0)) + premium),
        )?;
        if self.give_tick.id != 0 {
            cx.gas_tick();
        }
        entries.check()?;
        Ok(entries)
    }

    /// The checks that an order and a swap make alike, once their ticks and address are known good.
    pub fn check_trade(
        &self,
        cx: &mut Context,
        kind: OfferKind,
        give: Option<Token>,
    ) -> Check<Entries> {
        check_expiration_form(&self.fields)?;
        self.check_flag("GIVE_OWNERSHIP")?;
        self.check_flag("GET_OWNERSHIP")?;
        self.check_ownership_sale(cx, give, &["GIVE_AMOUNT"])?;
        if self.gets_ownership {
            require(
                !self.fields.has("GET_AMOUNT"),
                "GET_AMOUNT (must be empty when GET_OWNERSHIP=1)",
            )?;
            let gets_coin = kind == OfferKind::Order && !self.fields.has("GET_TICK");
            require(!gets_coin, "GET_TICK (native coin has no ownership)")?;
        }
        self.check_seller(cx, give)?;
        self.check_funds(cx, give.map(|token| ("GIVE_AMOUNT", token)))
    }

    /// The offer as it would stand. This gives the last of its names their ids.
    pub fn offer(&self, cx: &mut Context, kind: OfferKind) -> Offer {
        let mut offer = Offer {
            action_index: cx.action,
            kind,
            source_id: cx.source().id,
            give_tick_id: self.give_tick.id,
            get_tick_id: cx.tick(self.fields.get("GET_TICK")).id,
            get_address_id: cx.address(self.get_address.as_deref()).id,
            give_amount: self.fields.numeric("GIVE_AMOUNT"),
            get_amount: self.fields.numeric("GET_AMOUNT"),
            gives_ownership: self.gives_ownership,
            gets_ownership: self.gets_ownership,
            cross_chain: self.cross_chain,
            allow_list: self.fields.whole("ALLOW_LIST"),
            block_list: self.fields.whole("BLOCK_LIST"),
            created_height: cx.height,
            created_time: cx.time,
            expiration: self.expiration.unwrap_or(0),
            ..Offer::default()
        };
        (offer.give_remaining, offer.get_remaining) = offer.amounts();
        if kind == OfferKind::Order {
            offer.price = offer
                .give_remaining
                .over(&offer.get_remaining, Amount::FULL_PLACES);
        }
        offer
    }

    /// Writes an order's or a swap's row, opens it if it is valid, and says whether it is now on
    /// this chain's books.
    pub fn place_trade(
        &self,
        cx: &mut Context,
        kind: OfferKind,
        verdict: Check<Entries>,
    ) -> Result<bool, Halt> {
        let offer = self.offer(cx, kind);
        let row = Order {
            action_index: cx.action,
            give_coin_id: self.fields.text("GIVE_COIN"),
            give_tick_id: offer.give_tick().column(),
            give_amount: offer.give_amount.clone(),
            get_coin_id: self.fields.text("GET_COIN"),
            get_tick_id: offer.get_tick().column(),
            get_amount: offer.get_amount.clone(),
            get_address_id: offer.get_address().column(),
            give_ownership: self.gives_ownership,
            get_ownership: self.gets_ownership,
            expiration: self.expiration,
            allow_list: offer.allow_list,
            block_list: offer.block_list,
            memo_id: self.fields.text("MEMO"),
            status_id: cx.status(&verdict)?,
            payout_legs: None,
        };
        cx.changes.insert_into(
            if kind == OfferKind::Order {
                Order::TABLE
            } else {
                Swap::TABLE
            },
            row,
        );
        cx.mention_source(&[offer.give_tick(), offer.get_tick()]);
        if let Ok(entries) = verdict {
            cx.open_offer(offer);
            cx.book(entries);
        }
        cx.end_action();
        let is_open = cx.state.offers.get(cx.action).is_some();
        if is_open && self.cross_chain {
            cx.state.foreign_offers.set(ForeignOffer {
                action_index: cx.action,
                get_coin: self.fields.text("GET_COIN").unwrap_or_default(),
            });
        }
        Ok(is_open && !self.cross_chain)
    }
}
