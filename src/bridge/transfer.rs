//! The record of one transfer, whatever the bridge.

use std::collections::BTreeMap;

use serde::Serialize;

use super::catalog::{Catalog, Token};
use super::engines::{self, thorchain, xchain};
use super::leg::{Leg, Pairing, Side, id_text};
use super::matching::Pair;
use super::prices::{Price, scaled};
use crate::protocol::Amount;

const USD_PLACES: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Both legs are there.
    Completed,
    Pending,
    /// The other chain has passed the deadline. A late leg with an exact key still completes it.
    Expired,
    /// The node cannot see the other leg, or there is none.
    OneSided,
}

impl Status {
    pub const ALL: [Self; 4] = [
        Self::Completed,
        Self::Pending,
        Self::Expired,
        Self::OneSided,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Completed => "completed",
            Self::Pending => "pending",
            Self::Expired => "expired",
            Self::OneSided => "one-sided",
        }
    }
}

/// How far a feed has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    pub time: u64,
    /// The blocks below this height are final.
    pub final_below: u64,
}

pub type Clocks = BTreeMap<String, Clock>;

/// What changes a transfer next, unless a leg does.
#[derive(Clone, Debug, PartialEq)]
pub enum Due {
    /// The feed passes this time.
    Time(String, u64),
    /// The feed's block at this height becomes final.
    Finality(String, u64),
}

/// `docs/bridges.md` says what each field means.
#[derive(Clone, Debug, Serialize)]
pub struct Transfer<'a> {
    pub id: String,
    pub protocol: &'a str,
    pub network: &'a str,
    pub status: Status,
    pub r#match: Option<&'static str>,
    pub tie_break: Option<&'static str>,
    pub r#final: bool,
    pub kind: Option<&'a str>,
    pub key: Option<&'a str>,
    pub part: Option<usize>,
    pub parts: Option<usize>,
    pub sender: Option<&'a str>,
    pub recipient: Option<&'a str>,
    #[serde(flatten, serialize_with = "as_source")]
    pub source: End<'a>,
    #[serde(flatten, serialize_with = "as_destination")]
    pub destination: End<'a>,
    pub usd_value: Option<String>,
    pub usd_price: Option<String>,
    pub usd_origin: Option<String>,
    pub detected_at: u64,
    pub completed_at: Option<u64>,
    pub expires_at: Option<u64>,
    #[serde(flatten)]
    pub details: BTreeMap<&'a str, &'a str>,
    #[serde(skip)]
    pub due: Option<Due>,
    /// Refunds, liquidity operations and a source's further payouts do not.
    #[serde(skip)]
    pub counts_as_volume: bool,
}

/// One side of the record. Of a leg that is missing, only the chain may be known.
#[derive(Clone, Debug)]
pub struct End<'a> {
    pub chain: Option<&'a str>,
    pub leg: Option<&'a Leg>,
    pub token: Option<Token>,
    pub scaled: Option<Amount>,
}

macro_rules! prefixed {
    ($name:ident, $prefix:literal) => {
        fn $name<S: serde::Serializer>(end: &End, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeMap;
            let (leg, mut map) = (end.leg, serializer.serialize_map(None)?);
            let text = |field: fn(&Leg) -> &Option<String>| leg.and_then(|it| field(it).as_ref());
            let symbol = end.token.as_ref().map(|it| &it.symbol);
            let scaled = end.scaled.as_ref().map(Amount::to_string);
            map.serialize_entry(concat!($prefix, "_chain"), &end.chain)?;
            map.serialize_entry(concat!($prefix, "_tx"), &leg.map(|it| &it.tx))?;
            map.serialize_entry(concat!($prefix, "_log"), &leg.and_then(|it| it.log_index))?;
            map.serialize_entry(concat!($prefix, "_height"), &leg.map(|it| it.height))?;
            map.serialize_entry(concat!($prefix, "_time"), &leg.map(|it| it.time))?;
            map.serialize_entry(concat!($prefix, "_from"), &text(|it| &it.from))?;
            map.serialize_entry(concat!($prefix, "_token"), &text(|it| &it.token))?;
            map.serialize_entry(concat!($prefix, "_symbol"), &symbol)?;
            map.serialize_entry(concat!($prefix, "_amount"), &text(|it| &it.amount))?;
            map.serialize_entry(concat!($prefix, "_scaled"), &scaled)?;
            map.end()
        }
    };
}

prefixed!(as_source, "source");
prefixed!(as_destination, "destination");

impl<'a> End<'a> {
    fn new(catalog: &Catalog, leg: Option<&'a Leg>, other: Option<&'a Leg>) -> Self {
        let token = leg.and_then(|leg| match leg.protocol == xchain::PROTOCOL {
            true => xchain::token(leg),
            false => catalog.token(&leg.chain, leg.token.as_ref()?),
        });
        let amount = leg.and_then(|leg| leg.amount.as_ref()).zip(token.as_ref());
        Self {
            chain: leg
                .map(|leg| &leg.chain[..])
                .or_else(|| other?.peer_chain.as_deref()),
            scaled: amount.and_then(|(raw, token)| scaled(raw, token.decimals)),
            leg,
            token,
        }
    }
}

impl<'a> Transfer<'a> {
    pub fn new(pair: &Pair<'a>, catalog: &'a Catalog, clocks: &Clocks) -> Self {
        let (source, destination, first) = (pair.source, pair.destination, pair.first());
        let legs = || source.into_iter().chain(destination);
        let (status, due) = standing(pair, catalog, clocks);
        let is_complete = status == Status::Completed;
        let kind = thorchain::kind(source, destination);
        let details = legs().rev().flat_map(|leg| &leg.details);
        Self {
            id: id_text(pair.id),
            protocol: &first.protocol,
            network: &catalog.network,
            status,
            r#match: is_complete.then_some(match first.pairing {
                Pairing::Heuristic(_) => "heuristic",
                _ => "exact",
            }),
            tie_break: pair.is_tied.then_some("oldest-first"),
            r#final: is_complete && due.is_none(),
            kind,
            key: pair
                .links
                .iter()
                .copied()
                .chain(legs())
                .find_map(|leg| leg.key.as_deref()),
            part: pair.part.map(|part| part[0]),
            parts: pair.part.map(|part| part[1]),
            sender: legs().find_map(|leg| leg.sender.as_deref()),
            // A depositor can change it, and a memo can give a name in its place.
            recipient: legs().rev().find_map(|leg| leg.recipient.as_deref()),
            source: End::new(catalog, source, destination),
            destination: End::new(catalog, destination, source),
            usd_value: None,
            usd_price: None,
            usd_origin: None,
            detected_at: legs().map(|leg| leg.seen_at).min().unwrap_or_default(),
            completed_at: legs().map(|leg| leg.seen_at).max().filter(|_| is_complete),
            expires_at: Some(first.deadline).filter(|it| {
                matches!(status, Status::Pending | Status::Expired) && *it != Leg::NO_DEADLINE
            }),
            details: details.map(|(name, it)| (&name[..], &it[..])).collect(),
            due,
            counts_as_volume: source.is_some()
                && !pair.is_repeat
                && !matches!(kind, Some("refund" | "other")),
        }
    }

    /// The asset whose price gives the value, and when.
    pub fn price_wanted(&self) -> Option<(&str, u64)> {
        let asset = self.source.token.as_ref()?.price.as_deref()?;
        Some((asset, self.source.leg?.time))
    }

    pub fn value_at(&mut self, price: &Price) {
        if let Some((amount, usd)) = self.source.scaled.as_ref().zip(Amount::parse(&price.usd)) {
            self.usd_value = Some(amount.times(&usd, USD_PLACES).to_string());
            self.usd_price = Some(price.usd.clone());
            self.usd_origin = Some(price.origin.clone());
        }
    }
}

fn standing(pair: &Pair, catalog: &Catalog, clocks: &Clocks) -> (Status, Option<Due>) {
    let clock = |feed: &str| clocks.get(feed).copied().unwrap_or_default();
    if let (Some(source), Some(destination)) = (pair.source, pair.destination) {
        let due = [source, destination].into_iter().find_map(|leg| {
            let feed = leg.feed();
            (leg.height >= clock(&feed).final_below).then_some(Due::Finality(feed, leg.height))
        });
        return (Status::Completed, due);
    }
    let leg = pair.first();
    let is_awaited = match &leg.peer_chain {
        Some(peer) => engines::sees(catalog, leg, peer),
        None => leg.side == Side::Destination || leg.kind.as_deref() != Some("other"),
    };
    let feed = leg.feed_on(leg.peer_chain.as_ref().unwrap_or(&leg.chain));
    match is_awaited {
        false => (Status::OneSided, None),
        true if clock(&feed).time > leg.deadline => (Status::Expired, None),
        true => (Status::Pending, Some(Due::Time(feed, leg.deadline))),
    }
}
