//! Chooses each action and its fields.

use fastrand::Rng;

use super::{Federation, Generated, Traffic, satoshis_per_coin};
use crate::chain::Coin;
use crate::ledger::fees::GAS_TICK;
use crate::ledger::lists::ADDRESS_LIST;
use crate::ledger::rules::Rules;
use crate::ledger::state::State;
use crate::protocol::Amount;
use crate::storage::registry::indexer::state::{Offer, OfferKind};

/// Each with its decimals.
const TOKENS: [(&str, u8); 5] = [
    ("GOLD", 8),
    ("SILVER", 2),
    ("TICKET", 0),
    ("WOOD", 18),
    ("PEPE", 0),
];
/// How far back in the actions it looks for a list.
const RECENT_ACTIONS: u64 = 200;

pub(super) struct Composer<'a> {
    pub rng: &'a mut Rng,
    pub state: &'a State,
    pub rules: &'static Rules,
    pub accounts: &'a [String],
    pub coin: &'static str,
    pub height: u64,
    pub time: u64,
    pub account: usize,
    pub payments: Vec<(String, u64)>,
}

impl Traffic {
    pub(super) fn compose(&mut self, height: u64, time: u64) -> Generated {
        let position = self
            .blocks
            .last()
            .map_or(0, |block| block.transactions.len());
        let mut composer = Composer {
            account: self.rng.usize(..self.accounts.len()),
            rng: &mut self.rng,
            state: &self.ledger.state,
            rules: self.ledger.rules,
            accounts: &self.accounts,
            coin: self.ledger.rules.chain.coin.tick(),
            height,
            time,
            payments: Vec::new(),
        };
        let data = match &self.federation {
            Some(federation) => composer.with_federation(federation, position),
            None => composer.opening(position).unwrap_or_else(|| composer.any()),
        };
        Generated {
            account: composer.account,
            data,
            payments: composer.payments,
        }
    }
}

impl<'a> Composer<'a> {
    fn with_federation(&mut self, federation: &Federation, position: usize) -> String {
        let has_tokens = TOKENS.iter().all(|(tick, _)| self.tick_id(tick).is_some());
        let is_on_duty = has_tokens && self.rules.chain.coin == Coin::Btc;
        let data = (is_on_duty
            .then(|| self.duty(federation, position))
            .flatten())
        .or_else(|| self.opening(position))
        .or_else(|| (self.rng.u8(..4) == 0).then(|| self.federated(federation))?)
        .unwrap_or_else(|| self.any());
        self.pay_fee(&data);
        data
    }

    /// The tokens come first, and an account that is short of anything mints all of them.
    fn opening(&mut self, position: usize) -> Option<String> {
        let all = || [(GAS_TICK, 8)].into_iter().chain(TOKENS);
        if let Some((tick, decimals)) = all()
            .filter(|(tick, _)| self.tick_id(tick).is_none())
            .nth(position)
        {
            self.account = 0;
            let callback = if tick == GAS_TICK {
                String::new()
            } else {
                format!("{}{GAS_TICK}|0.001", "|".repeat(9))
            };
            return Some(format!(
                "ISSUE|0|{tick}||10000|{decimals}|A sample token|1000{callback}"
            ));
        }
        let is_short = all().any(|(tick, _)| self.balance(tick) < 50.into());
        let mints = all().map(|(tick, _)| format!("MINT|0|{tick}|1000"));
        (is_short && self.rng.u8(..4) > 0)
            .then(|| format!("BATCH|0|{}", Vec::from_iter(mints).join(";")))
    }

    fn any(&mut self) -> String {
        let (tick, other, amount) = (self.tick(), self.tick(), self.rng.u32(1..40));
        let (to, also) = (self.address(), self.address());
        let chosen = match self.rng.u8(..100) {
            0..10 => None,
            10..13 => Some(format!("SEND|1|{tick}|{amount}|{to}|1|{also}|thanks")),
            13..15 => Some(format!("SEND|2|{tick}|{amount}|{to}|{other}|2|{also}")),
            15..19 => Some(format!("MINT|0|{tick}|{amount}|{to}")),
            19..21 => Some(format!("DESTROY|1|{tick}|{amount}|{other}|1")),
            21..24 => Some(self.issue()),
            24..26 => Some(format!(
                "BATCH|0|MINT|0|{tick}|{amount};SEND|0|{tick}|{amount}|{to};MESSAGE|2|{}|{to}|c2VjcmV0",
                self.coin
            )),
            26..42 => Some(self.trade("ORDER")),
            42..47 => Some(self.trade("SWAP")),
            47..57 => self.take_offer(),
            57..61 => Some(self.dispenser()),
            61..68 => self.buy_from_dispenser(),
            68..75 => self.pay_for_match(),
            75..82 => self.amend_offer(),
            82..85 => Some(self.list()),
            85..87 => self
                .recent_list()
                .map(|list| format!("AIRDROP|0|{tick}|1|{list}")),
            87..89 => Some(format!("DIVIDEND|0|{tick}|GOLD|0.001")),
            89..95 => Some(self.publish()),
            _ => self.govern(),
        };
        chosen.unwrap_or_else(|| format!("SEND|0|{tick}|{amount}|{to}"))
    }

    fn issue(&mut self) -> String {
        let number = self.rng.u32(..1_000);
        match self.rng.u8(..4) {
            0 => {
                self.act_as_owner_of("GOLD");
                format!("ISSUE|0|GOLD.BAR{number}|1||0|A gold bar|1")
            }
            1 => {
                self.act_as_owner_of("WOOD");
                format!("ISSUE|1|WOOD|Harvest {number}")
            }
            2 => {
                self.act_as_owner_of("PEPE");
                let list = self
                    .recent_list()
                    .map(|list| list.to_string())
                    .unwrap_or_default();
                format!("ISSUE|5|PEPE||{list}")
            }
            _ => format!("ISSUE|0|ART{number}|100||0|A print|10"),
        }
    }

    /// Orders are sometimes for the coin, and either kind is sometimes for an ownership.
    fn trade(&mut self, action: &str) -> String {
        let (coin, expiration) = (self.coin, self.expiration());
        let mut sides = [0, 1].map(|_| format!("{}|{}|", self.tick(), self.rng.u32(1..5) * 5));
        match (self.rng.u8(..8), self.owned_print()) {
            (0, Some(print)) => sides[0] = format!("{print}||1"),
            (1..4, _) if action == "ORDER" => {
                sides[self.rng.usize(..2)] = format!("|0.00{}|", self.rng.u8(1..5))
            }
            _ => {}
        }
        format!(
            "{action}|0|{coin}|{}|{coin}|{}||{expiration}",
            sides[0], sides[1]
        )
    }

    fn take_offer(&mut self) -> Option<String> {
        let offer = self.open_offer(|offer| offer.kind != OfferKind::Dispenser)?;
        let side = |tick, amount: &Option<String>, ownership| {
            let tick = self.state.ticks.text(tick).unwrap_or_default();
            format!(
                "{}|{tick}|{}|{}",
                self.coin,
                amount.as_deref().unwrap_or_default(),
                u8::from(ownership)
            )
        };
        let give = side(offer.get_tick_id, &offer.get_amount, offer.gets_ownership);
        let get = side(
            offer.give_tick_id,
            &offer.give_amount,
            offer.gives_ownership,
        );
        Some(format!(
            "{}|0|{give}|{get}||{}",
            offer.kind.word(),
            self.expiration()
        ))
    }

    fn dispenser(&mut self) -> String {
        let (coin, expiration) = (self.coin, self.expiration());
        let stock = match self.owned_print().filter(|_| self.rng.u8(..4) == 0) {
            Some(print) => format!("{print}||1|"),
            None => format!("{}|5||{}", self.tick(), self.rng.u32(5..40)),
        };
        let price = if self.rng.bool() {
            "|0.001".into()
        } else {
            format!("{}|2", self.tick())
        };
        format!("DISPENSER|0|{coin}|{stock}|{coin}|{price}|||||{expiration}")
    }

    fn buy_from_dispenser(&mut self) -> Option<String> {
        let dispenser = self.open_offer(|offer| offer.kind == OfferKind::Dispenser)?;
        let address = self.state.addresses.text(dispenser.get_address_id)?;
        let price = dispenser
            .amounts()
            .1
            .times(&self.rng.u64(1..4).into(), Amount::COIN_PLACES);
        match self.state.ticks.text(dispenser.get_tick_id) {
            Some(tick) => Some(format!("SEND|0|{tick}|{price}|{address}")),
            None => self.pay(address, &price).map(|()| String::new()),
        }
    }

    fn pay_for_match(&mut self) -> Option<String> {
        let waiting = self.state.unpaid_matches.index().before(u64::MAX);
        // One in eight is left to expire.
        let waiting = Vec::from_iter(waiting.filter(|action| action % 8 != 0).take(20));
        let unpaid = self.state.unpaid_matches.get(self.rng.choice(waiting)?)?;
        self.pay(
            self.state.addresses.text(unpaid.payee_id)?,
            &unpaid.coin_amount,
        )?;
        Some(format!("COINPAY|0|{}", unpaid.action_index))
    }

    fn amend_offer(&mut self) -> Option<String> {
        let offer = self.open_offer(|_| true)?;
        self.act_as(offer.source_id);
        let (action, index, expiration) =
            (offer.kind.word(), offer.action_index, self.expiration());
        let list = self
            .recent_list()
            .filter(|_| self.rng.bool())
            .map(|list| list.to_string())
            .unwrap_or_default();
        Some(match offer.kind {
            _ if self.rng.bool() => format!("{action}|1|{index}"),
            OfferKind::Dispenser => format!("{action}|2|{index}|10|{expiration}||{list}"),
            _ => format!("{action}|2|{index}|{expiration}||{list}"),
        })
    }

    fn list(&mut self) -> String {
        let (one, other) = (self.address(), self.address());
        match (self.rng.u8(..4), self.recent_list()) {
            (0, _) => format!("LIST|0|1||{}", self.tick()),
            (1, Some(list)) => format!("LIST|1|{}|{list}||{one}", self.rng.u8(1..3)),
            _ => format!("LIST|0|2|Friends|{one}|{other}"),
        }
    }

    fn publish(&mut self) -> String {
        let (coin, number) = (self.coin, self.rng.u32(..1_000));
        match self.rng.u8(..5) {
            0 => format!("BROADCAST|1|Gold price|{number}|0.5"),
            1 => format!("MESSAGE|3|{coin}|{}|Hello", self.address()),
            2 => format!("FILE|0|note{number}.txt|text/plain|A note"),
            3 => {
                self.act_as_owner_of("TICKET");
                format!(
                    "FILE|0|map{number}.png|image/png|A map||TICKET|1|{}|5000",
                    "ab".repeat(32)
                )
            }
            _ => format!(
                "LINK|0|{coin}|{}|{coin}|{}",
                self.recent_action(),
                self.recent_action()
            ),
        }
    }

    fn govern(&mut self) -> Option<String> {
        let resume = self.height + 2;
        Some(match self.rng.u8(..6) {
            0 => format!("SLEEP|0|{resume}"),
            1 => {
                self.act_as_owner_of("SILVER");
                format!("SLEEP|1|{resume}|SILVER")
            }
            2 => {
                self.act_as_owner_of("PEPE");
                "CALLBACK|0|PEPE".into()
            }
            3 => format!("SWEEP|0|{}|1|1|1|1|1", self.address()),
            _ => format!(
                "ADDRESS|0|{}|{}",
                self.rng.u8(1..3),
                u8::from(self.rng.u8(..8) == 0)
            ),
        })
    }

    pub(super) fn tick(&mut self) -> &'static str {
        TOKENS[self.rng.usize(..TOKENS.len())].0
    }

    fn address(&mut self) -> &'a str {
        &self.accounts[self.rng.usize(..self.accounts.len())]
    }

    /// Mostly within minutes, so that expiries are seen; sometimes beyond the free days.
    pub(super) fn expiration(&mut self) -> u64 {
        self.time + [60, 600, 6_000, 60_000, 100 * 86_400][self.rng.usize(..5)]
    }

    fn tick_id(&self, tick: &str) -> Option<u64> {
        self.state
            .ticks
            .find(tick)
            .filter(|&id| self.state.tokens.get(id).is_some())
    }

    pub(super) fn source_id(&self) -> u64 {
        self.state
            .addresses
            .find(&self.accounts[self.account])
            .unwrap_or(0)
    }

    fn balance(&self, tick: &str) -> Amount {
        self.state
            .balance(self.source_id(), self.tick_id(tick).unwrap_or(0))
    }

    fn owned_print(&self) -> Option<&'a str> {
        let state = self.state;
        let mut owned = state
            .owned_by(self.source_id())
            .filter_map(|tick| state.ticks.text(tick));
        owned.find(|tick| tick.starts_with("ART"))
    }

    fn open_offer(&mut self, is_wanted: impl Fn(&Offer) -> bool) -> Option<&'a Offer> {
        let state = self.state;
        let soonest = state
            .offers
            .index()
            .open_by_expiration
            .before(u64::MAX)
            .take(100);
        let offers = soonest.map(|action| state.offer(action));
        self.rng.choice(Vec::from_iter(
            offers.filter(|offer| is_wanted(offer) && !offer.cross_chain),
        ))
    }

    fn last_action(&self) -> u64 {
        self.state.tip.get(()).map_or(0, |tip| tip.last_action)
    }

    fn recent_action(&mut self) -> u64 {
        let last = self.last_action();
        self.rng.u64(last.saturating_sub(RECENT_ACTIONS)..=last)
    }

    fn recent_list(&self) -> Option<u64> {
        let last = self.last_action();
        let is_list = |action: &u64| {
            self.state
                .lists
                .get(*action)
                .is_some_and(|list| list.list_type == ADDRESS_LIST)
        };
        (last.saturating_sub(RECENT_ACTIONS)..=last).rfind(is_list)
    }

    fn act_as(&mut self, address: u64) {
        let address = self.state.addresses.text(address);
        self.account = self
            .accounts
            .iter()
            .position(|account| Some(account.as_str()) == address)
            .unwrap_or(self.account);
    }

    fn act_as_owner_of(&mut self, tick: &str) {
        if let Some(terms) = self
            .tick_id(tick)
            .and_then(|tick| self.state.tokens.get(tick))
        {
            self.act_as(terms.owner_id);
        }
    }

    /// Pays only its own accounts, and at most one coin.
    fn pay(&mut self, address: &str, coins: &Amount) -> Option<()> {
        let is_payable = *coins <= 1.into()
            && coins.is_positive()
            && self.accounts.iter().any(|account| account == address);
        let satoshis = coins
            .times(&satoshis_per_coin(), 0)
            .to_whole()
            .filter(|_| is_payable)?;
        self.payments.push((address.into(), satoshis));
        Some(())
    }
}
