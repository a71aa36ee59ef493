//! Wormhole's token bridge.
//!
//! The event of a redemption holds only the key. Amount and recipient are in the signed message
//! that was passed to the bridge, which only a trace shows when a contract redeems.

use alloy_primitives::{Address, B256, Bytes, U256};
use alloy_sol_types::{SolCall, SolEvent, SolValue, sol};
use foldhash::HashMap;
use serde::Deserialize;

use super::{Engine, MONTH, key_topics, number, word};
use crate::bridge::catalog::{Catalog, Deployment, Numbering, Token};
use crate::bridge::leg::{Leg, Side};
use crate::bridge::prices::scaled;
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Call, Evm, Log, hex, wide_address};

pub const PROTOCOL: &str = "wormhole";

/// Amounts travel with no more.
const WIRE_DECIMALS: u8 = 8;
/// Redemptions had no event before July 2023. By this time, the end of that year, all had one.
const EVENTS_SINCE: u64 = 1_704_067_200;

sol! {
    event LogMessagePublished(address indexed sender, uint64 sequence, uint32 nonce, bytes payload, uint8 consistency);
    event TransferRedeemed(uint16 indexed emitterChain, bytes32 indexed emitter, uint64 indexed sequence);
    function completeTransfer(bytes message);
    function completeTransferAndUnwrapETH(bytes message);
    function completeTransferWithPayload(bytes message);
    function completeTransferAndUnwrapETHWithPayload(bytes message);
}

const REDEEMERS: [[u8; 4]; 4] = [
    completeTransferCall::SELECTOR,
    completeTransferAndUnwrapETHCall::SELECTOR,
    completeTransferWithPayloadCall::SELECTOR,
    completeTransferAndUnwrapETHWithPayloadCall::SELECTOR,
];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contracts {
    pub core: Option<Address>,
    pub token_bridge: Address,
}

/// The emitter's chain, the emitter and the sequence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key(u64, B256, u64);

struct Payload {
    amount: U256,
    /// `HOME_CHAIN:ADDRESS`
    token: String,
    recipient: B256,
    destination: u64,
    fee: U256,
}

pub struct Wormhole;

impl Engine for Wormhole {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        protocol == PROTOCOL && bridge(chain).is_some()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        watch.logs(bridge(chain), &[TransferRedeemed::SIGNATURE_HASH]);
        watch.payees.extend(bridge(chain));
        if let Some(published) = published(chain) {
            watch.filter(published);
        }
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        let (core, bridge) = (core(scan.chain), bridge(scan.chain));
        let here = scan.chain.id(Numbering::Wormhole).unwrap_or_default();
        let calls = transaction
            .calls()
            .filter(|it| bridge.is_some() && it.to == bridge);
        let mut paid: HashMap<_, _> = calls.filter_map(|it| redemption(it, here)).collect();
        for log in &transaction.logs {
            if let Some(event) = scan.event::<LogMessagePublished>(log, core)
                && Some(event.sender) == bridge
                // Types 1 and 3 move tokens. Type 2 describes one.
                && event.payload.first() != Some(&2)
            {
                let key = Key(here, event.sender.into_word(), event.sequence);
                scan.offer(Payload::parse(&event.payload).map(|payload| {
                    let leg = leg(scan, Side::Source, Some(log), key, payload.destination);
                    let sender = Some(hex(transaction.call.from));
                    payload.describe(scan.catalog, Leg { sender, ..leg })
                }));
            } else if let Some(event) = scan.event::<TransferRedeemed>(log, bridge) {
                let key = Key(event.emitterChain.into(), event.emitter, event.sequence);
                let leg = leg(scan, Side::Destination, Some(log), key, here);
                scan.offer(Some(match paid.remove(&key) {
                    Some(payload) => payload.describe(scan.catalog, leg),
                    None => leg,
                }));
            }
        }
        if scan.transaction.time < EVENTS_SINCE {
            let mut unannounced = Vec::from_iter(paid);
            unannounced.sort_by_key(|(key, _)| *key);
            for (position, (key, payload)) in (0..).zip(unannounced) {
                let leg = leg(scan, Side::Destination, None, key, here);
                scan.offer(Some(
                    payload.describe(scan.catalog, Leg { position, ..leg }),
                ));
            }
        }
    }

    fn search(&self, leg: &Leg, _: &Catalog, peer: &Deployment) -> Option<Search> {
        let [chain, emitter, sequence] = key_topics(leg)?;
        Some(match leg.side {
            Side::Source => Filter::new(bridge(peer), &[TransferRedeemed::SIGNATURE_HASH])
                .topic(1, chain)
                .topic(2, emitter)
                .topic(3, sequence)
                .into(),
            _ => Search::Logs {
                filter: published(peer)?,
                word: Some(sequence),
            },
        })
    }

    fn wants_trace(&self, chain: &Deployment, transaction: &Evm) -> bool {
        let is_redemption = |log: &Log| {
            Some(log.address) == bridge(chain)
                && log.topics.first() == Some(&TransferRedeemed::SIGNATURE_HASH)
        };
        transaction.call.to != bridge(chain) && transaction.logs.iter().any(is_redemption)
    }
}

fn bridge(chain: &Deployment) -> Option<Address> {
    chain.id(Numbering::Wormhole)?;
    Some(chain.wormhole.as_ref()?.token_bridge)
}

fn core(chain: &Deployment) -> Option<Address> {
    chain.wormhole.as_ref()?.core
}

/// The core serves many applications.
fn published(chain: &Deployment) -> Option<Filter> {
    let messages = Filter::new([core(chain)?], &[LogMessagePublished::SIGNATURE_HASH]);
    Some(messages.topic(1, bridge(chain)?.into_word()))
}

fn leg(scan: &Scan, side: Side, log: Option<&Log>, key: Key, destination: u64) -> Leg {
    let Key(origin, emitter, sequence) = key;
    let key = format!("{origin}:{emitter}:{sequence}");
    let peer = if side == Side::Source {
        destination
    } else {
        origin
    };
    Leg {
        group: scan.group(PROTOCOL, &[key.as_bytes(), &destination.to_be_bytes()]),
        key: Some(key),
        peer_chain: Some(scan.catalog.name_of(Numbering::Wormhole, peer)),
        ..scan.leg(PROTOCOL, side, log, MONTH)
    }
}

/// The key of the message that a call redeems, and what its recipient gets.
fn redemption(call: &Call, here: u64) -> Option<(Key, Payload)> {
    let (selector, arguments) = call.input.split_first_chunk()?;
    REDEEMERS.contains(selector).then_some(())?;
    let (message,) = <(Bytes,)>::abi_decode_params(arguments).ok()?;
    let body = message.get(6 + 66 * usize::from(*message.get(5)?)..)?;
    let key = Key(number(body, 8, 2)?, word(body, 10)?, number(body, 42, 8)?);
    let mut payload = Payload::parse(body.get(51..)?).filter(|it| it.destination == here)?;
    // The fee goes to whoever redeems.
    if call.from.into_word() != payload.recipient {
        payload.amount = payload.amount.checked_sub(payload.fee)?;
    }
    Some((key, payload))
}

impl Payload {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let last = word(bytes, 101)?;
        Some(Self {
            amount: word(bytes, 1)?.into(),
            token: format!(
                "{}:{}",
                number(bytes, 65, 2)?,
                wide_address(word(bytes, 33)?)
            ),
            recipient: word(bytes, 67)?,
            destination: number(bytes, 99, 2)?,
            fee: match bytes[0] {
                1 => last.into(),
                3 => U256::ZERO,
                _ => return None,
            },
        })
    }

    fn describe(self, catalog: &Catalog, mut leg: Leg) -> Leg {
        let amount = self.amount.to_string();
        if let Some(token) = carried_token(catalog, &self.token)
            && let Some(whole) = scaled(&amount, token.decimals)
        {
            leg = leg.with("symbol", token.symbol).with("token_amount", whole);
        }
        Leg {
            recipient: Some(wide_address(self.recipient)),
            token: Some(self.token.clone()),
            amount: Some(amount.clone()),
            ..leg
                .with("origin_token", self.token)
                .with("wire_amount", amount)
        }
    }
}

/// A token that is named by its home chain, with the decimals that it travels with.
pub fn carried_token(catalog: &Catalog, name: &str) -> Option<Token> {
    let (home, address) = name.split_once(':')?;
    let home = catalog.numbered(Numbering::Wormhole, home.parse().ok()?)?;
    let token = home.tokens.get(address)?.clone();
    Some(Token {
        decimals: token.decimals.min(WIRE_DECIMALS),
        ..token
    })
}
