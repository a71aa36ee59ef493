//! LayerZero's OFT standard, and Stargate, which is built on it.
//!
//! Any contract can be an OFT, so its event counts only beside the endpoint's for the same message.
//! The key is the message's guid and a seat, which is 0 unless the message is a Stargate bus.

use std::collections::BTreeMap;

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolEvent, SolValue, sol};
use foldhash::HashMap;
use serde::Deserialize;

use super::{Engine, MONTH, number, topic, word};
use crate::bridge::catalog::{Catalog, Deployment, Numbering};
use crate::bridge::leg::{Group, Leg, Pairing, Side};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Evm, Log, hex, wide_address};

pub const PROTOCOL: &str = "layerzero-oft";

sol! {
    event OFTSent(bytes32 indexed guid, uint32 dstEid, address indexed from, uint256 amountSent, uint256 amountReceived);
    event OFTReceived(bytes32 indexed guid, uint32 srcEid, address indexed to, uint256 amountReceived);
    event PacketSent(bytes packet, bytes options, address sendLibrary);
    struct Origin { uint32 srcEid; bytes32 sender; uint64 nonce; }
    event PacketDelivered(Origin origin, address receiver);
    event BusRode(uint32 dstEid, uint72 ticket, uint80 fare, bytes passenger);
    event BusDriven(uint32 dstEid, uint72 firstTicket, uint8 count, bytes32 guid);
    event UnreceivedTokenCached(bytes32 guid, uint8 seat, uint32 srcEid, address to, uint256 amount, bytes compose);
}

/// Offsets in a packet.
const SENDER: usize = 13;
const DESTINATION: usize = 45;
const GUID: usize = 81;
const MESSAGE: usize = 113;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contracts {
    pub endpoint: Address,
    /// Sends and receives the messages of all Stargate pools.
    pub stargate_messaging: Option<Address>,
    /// The token of each pool...
    #[serde(default)]
    pub stargate_pools: BTreeMap<Address, String>,
    /// ...and of each adapter. Any other OFT is taken for its own token if that token is known.
    #[serde(default)]
    pub adapters: BTreeMap<Address, String>,
}

pub struct LayerZero;

impl Engine for LayerZero {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        protocol == PROTOCOL && site(chain).is_some()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        if let Some(Site { contracts, .. }) = site(chain) {
            let packets = [PacketSent::SIGNATURE_HASH, PacketDelivered::SIGNATURE_HASH];
            watch.logs([contracts.endpoint], &packets);
            let payments = [OFTSent::SIGNATURE_HASH, OFTReceived::SIGNATURE_HASH];
            watch.logs(contracts.stargate_pools.keys().copied(), &payments);
        }
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        if let Some(site) = site(scan.chain) {
            site.scan_sent(scan, transaction);
            site.scan_received(scan, transaction);
        }
    }

    fn search(&self, leg: &Leg, _: &Catalog, _: &Deployment) -> Option<Search> {
        let guid = topic(leg.key.as_ref()?.split(':').next()?)?;
        let event = match leg.side {
            Side::Source => OFTReceived::SIGNATURE_HASH,
            _ => OFTSent::SIGNATURE_HASH,
        };
        Some(Filter::new([], &[event]).topic(1, guid).into())
    }
}

#[derive(Clone, Copy)]
struct Site<'a> {
    id: u32,
    contracts: &'a Contracts,
}

fn site(chain: &Deployment) -> Option<Site<'_>> {
    Some(Site {
        id: chain.id(Numbering::Layerzero)?.try_into().ok()?,
        contracts: chain.layerzero.as_ref()?,
    })
}

impl Site<'_> {
    fn is_pool(self, contract: Address) -> bool {
        self.contracts.stargate_pools.contains_key(&contract)
    }

    /// The contract that the endpoint knows for an OFT.
    fn speaker(self, contract: Address) -> Option<Address> {
        match self.is_pool(contract) {
            true => self.contracts.stargate_messaging,
            false => Some(contract),
        }
    }

    fn leg(self, scan: &Scan, side: Side, log: &Log, peer: u32, amount: U256) -> Leg {
        let Contracts {
            stargate_pools,
            adapters,
            ..
        } = self.contracts;
        let named = stargate_pools
            .get(&log.address)
            .or(adapters.get(&log.address));
        let itself = Some(hex(log.address)).filter(|it| scan.chain.tokens.contains_key(it));
        let leg = Leg {
            peer_chain: Some(scan.catalog.name_of(Numbering::Layerzero, peer)),
            token: named.cloned().or(itself),
            amount: Some(amount.to_string()),
            ..scan.leg(PROTOCOL, side, Some(log), MONTH)
        };
        leg.with("contract", hex(log.address))
    }

    fn scan_sent(self, scan: &mut Scan, transaction: &Evm) {
        let (endpoint, messaging) = (
            Some(self.contracts.endpoint),
            self.contracts.stargate_messaging,
        );
        let packets = transaction.logs.iter().filter_map(|log| {
            let PacketSent { packet, .. } = scan.event(log, endpoint)?;
            Some((word(&packet, GUID)?, packet))
        });
        let mut packets: HashMap<B256, Bytes> = packets.collect();
        let mut ride = None;
        for log in &transaction.logs {
            if let Some(event) = scan.event::<BusRode>(log, messaging) {
                ride = Some(event);
            } else if let Some(bus) = scan.event::<BusDriven>(log, messaging) {
                for seat in 0..bus.count {
                    let ticket = bus.firstTicket.to::<u128>() + u128::from(seat);
                    let parent = self.ticket(scan, bus.dstEid, ticket);
                    let key = Some(format!("{}:{seat}", bus.guid));
                    link(
                        scan,
                        log,
                        seat,
                        seated(scan, bus.guid, seat.into()),
                        parent,
                        key,
                    );
                }
            } else if let Some(sent) = scan.event::<OFTSent>(log, Some(log.address)) {
                let boarded = match sent.guid.is_zero() {
                    true => self.board_bus(scan, log, &sent, &mut ride),
                    false => self.board_packet(scan, log, &sent, &mut packets),
                };
                scan.offer(boarded.map(|(group, recipient)| {
                    Leg {
                        group,
                        key: (!sent.guid.is_zero()).then(|| hex(sent.guid)),
                        sender: Some(hex(sent.from)),
                        recipient: recipient.map(wide_address),
                        ..(self.leg(scan, Side::Source, log, sent.dstEid, sent.amountSent))
                            .with("amount_promised", sent.amountReceived)
                    }
                }));
            }
        }
    }

    /// A rider has no guid until its bus leaves, so it waits in the group of its ticket.
    fn board_bus(
        self,
        scan: &Scan,
        log: &Log,
        sent: &OFTSent,
        ride: &mut Option<BusRode>,
    ) -> Option<(Group, Option<B256>)> {
        let ride = ride.take_if(|it| self.is_pool(log.address) && it.dstEid == sent.dstEid)?;
        Some((
            self.ticket(scan, ride.dstEid, ride.ticket.to()),
            word(&ride.passenger, 2),
        ))
    }

    fn board_packet(
        self,
        scan: &Scan,
        log: &Log,
        sent: &OFTSent,
        packets: &mut HashMap<B256, Bytes>,
    ) -> Option<(Group, Option<B256>)> {
        let packet = packets.get(&sent.guid)?;
        let is_its_own = word(packet, SENDER)? == self.speaker(log.address)?.into_word()
            && number(packet, DESTINATION, 4)? == u64::from(sent.dstEid);
        let packet = is_its_own.then(|| packets.remove(&sent.guid))??;
        let recipient = MESSAGE + if self.is_pool(log.address) { 3 } else { 0 };
        Some((seated(scan, sent.guid, 0), word(&packet, recipient)))
    }

    fn ticket(self, scan: &Scan, destination: u32, ticket: u128) -> Group {
        scan.group(
            PROTOCOL,
            &[
                b"ticket",
                &(self.id, destination, ticket).abi_encode_packed(),
            ],
        )
    }

    fn scan_received(self, scan: &mut Scan, transaction: &Evm) {
        let delivered = transaction.logs.iter().filter_map(|log| {
            let PacketDelivered { origin, receiver } =
                scan.event(log, Some(self.contracts.endpoint))?;
            let path = (
                origin.nonce,
                origin.srcEid,
                origin.sender,
                self.id,
                receiver.into_word(),
            );
            Some((
                keccak256(path.abi_encode_packed()),
                (receiver, origin.srcEid, log.index, 0),
            ))
        });
        // By guid: the receiver, the origin, where the delivery ends, and the next seat.
        let mut delivered: HashMap<B256, (Address, u32, u32, u32)> = delivered.collect();
        for log in &transaction.logs {
            let pool = self.is_pool(log.address).then_some(log.address);
            let mut next_seat = |guid, origin| {
                let (receiver, from, end, next) = delivered.get_mut(&guid)?;
                let is_its_own = (Some(*receiver), *from) == (self.speaker(log.address), origin);
                let is_seated = is_its_own && (pool.is_none() || log.index < *end);
                is_seated.then(|| std::mem::replace(next, *next + 1))
            };
            if let Some(it) = scan.event::<UnreceivedTokenCached>(log, pool) {
                next_seat(it.guid, it.srcEid);
                let retry = retried(scan, it.guid, it.to, it.amount);
                link(
                    scan,
                    log,
                    0,
                    retry,
                    seated(scan, it.guid, it.seat.into()),
                    None,
                );
            } else if let Some(it) = scan.event::<OFTReceived>(log, Some(log.address)) {
                let (group, key) = match next_seat(it.guid, it.srcEid) {
                    Some(0) => (Some(seated(scan, it.guid, 0)), hex(it.guid)),
                    Some(seat) => (
                        Some(seated(scan, it.guid, seat)),
                        format!("{}:{seat}", it.guid),
                    ),
                    None => (
                        pool.map(|_| retried(scan, it.guid, it.to, it.amountReceived)),
                        hex(it.guid),
                    ),
                };
                scan.offer(group.map(|group| Leg {
                    group,
                    key: Some(key),
                    recipient: Some(hex(it.to)),
                    ..self.leg(scan, Side::Destination, log, it.srcEid, it.amountReceived)
                }));
            }
        }
    }
}

fn seated(scan: &Scan, guid: B256, seat: u32) -> Group {
    scan.group(PROTOCOL, &[guid.as_slice(), &seat.to_be_bytes()])
}

/// A payout that failed is made later, with no seat and no event of the endpoint.
fn retried(scan: &Scan, guid: B256, recipient: Address, amount: U256) -> Group {
    scan.group(
        PROTOCOL,
        &[b"retry", &(guid, recipient, amount).abi_encode_packed()],
    )
}

fn link(scan: &mut Scan, log: &Log, nth: u8, child: Group, parent: Group, key: Option<String>) {
    let twins = [
        (child, Pairing::Joins(parent)),
        (parent, Pairing::JoinedBy(child)),
    ];
    for (position, (group, pairing)) in (2 * u32::from(nth)..).zip(twins) {
        let leg = scan.leg(PROTOCOL, Side::Link, Some(log), 0);
        scan.offer(Some(Leg {
            position,
            group,
            pairing,
            key: key.clone(),
            ..leg
        }));
    }
}
