//! XChain's own cross-chain trades. No token changes chain: each party escrows on its own chain, and
//! is paid the other's escrow on the other's.
//!
//! So a match is two transfers, one for each party, and a settlement is a leg of both. Until a chain
//! settles, the hub's match stands in for its source.

use serde::Serialize;

use super::MONTH;
use crate::bridge::catalog::{Catalog, Token};
use crate::bridge::leg::{Group, Leg, Pairing, Side};
use crate::bridge::scan::Scan;

pub const PROTOCOL: &str = "xchain";

/// One chain's part in a match.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trade {
    pub match_id: String,
    pub peer_chain: String,
    pub offer: Offer,
    /// What the offer gives in this match.
    pub amount: String,
}

/// The `ORDER` or `SWAP` that made the escrow.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Offer {
    pub action_index: u64,
    pub tx: String,
    pub height: u64,
    pub time: u64,
    pub sender: String,
    /// Its address on the other chain.
    pub recipient: Option<String>,
    pub tick: Option<String>,
    /// It gives the token itself, not an amount of it.
    pub is_ownership: bool,
}

/// A `CROSS_SETTLE`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Settlement {
    pub action_index: u64,
    #[serde(flatten)]
    pub trade: Trade,
    pub payee: Option<String>,
    /// The amount, less any royalties.
    pub paid: String,
}

/// These legs come from a chain's ledger, which has a cursor of its own.
pub fn feed(chain: &str) -> String {
    format!("{chain}:ledger")
}

/// The ledger's amounts are scaled already.
pub fn token(leg: &Leg) -> Option<Token> {
    Some(Token {
        symbol: leg.token.clone()?,
        decimals: 0,
        price: None,
    })
}

impl Trade {
    /// The source while the match waits for its time. It sorts after the settlement's.
    pub fn open_source(&self, catalog: &Catalog, chain: &str, now: u64) -> Leg {
        Leg {
            position: 1,
            seen_at: now,
            ..self.source(catalog, chain)
        }
    }

    fn source(&self, catalog: &Catalog, chain: &str) -> Leg {
        let offer = &self.offer;
        let leg = Leg {
            protocol: PROTOCOL.into(),
            side: Side::Source,
            chain: chain.to_owned(),
            tx: offer.tx.clone(),
            height: offer.height,
            time: offer.time,
            from: Some(offer.sender.clone()),
            sender: Some(offer.sender.clone()),
            recipient: offer.recipient.clone(),
            // An order may be matched long after it was made, so time says nothing.
            deadline: Leg::NO_DEADLINE,
            ..Leg::default()
        };
        let leg = self.keyed(leg, catalog, chain, &self.amount);
        leg.with("source_action_index", offer.action_index)
    }

    /// A party's transfer is named by the match, and the chain that it starts on.
    fn keyed(&self, leg: Leg, catalog: &Catalog, origin: &str, amount: &str) -> Leg {
        let terms = [&catalog.network, PROTOCOL, &self.match_id, origin];
        let leg = Leg {
            group: Group::of(&terms.map(str::as_bytes)),
            pairing: Pairing::Replaced,
            key: Some(self.match_id.clone()),
            peer_chain: Some(self.peer_chain.clone()),
            token: self.offer.tick.clone(),
            amount: (!self.offer.is_ownership).then(|| amount.to_owned()),
            ..leg
        };
        match (self.offer.is_ownership, leg.side) {
            (false, _) => leg,
            (true, Side::Source) => leg.with("source_is_ownership", true),
            (true, _) => leg.with("destination_is_ownership", true),
        }
    }
}

impl Settlement {
    /// It has no transaction, so this stands for a hash.
    pub fn name(&self) -> String {
        format!("action:{}", self.action_index)
    }

    pub fn scan(&self, scan: &mut Scan) {
        let (trade, catalog) = (&self.trade, scan.catalog);
        let source = trade.source(catalog, &scan.chain.name);
        scan.offer(Some(Leg {
            shown_at: Some(scan.transaction.height),
            ..source
        }));
        let payout = Leg {
            recipient: self.payee.clone(),
            ..scan.leg(PROTOCOL, Side::Destination, None, MONTH)
        };
        scan.offer(Some(trade.keyed(
            payout,
            catalog,
            &trade.peer_chain,
            &self.paid,
        )));
    }
}
