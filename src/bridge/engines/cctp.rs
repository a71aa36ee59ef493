//! Circle's CCTP, versions 1 and 2: USDC is burnt on one chain and minted on another.

use alloy_primitives::{Address, B256, Bytes, U256, keccak256};
use alloy_sol_types::{SolEvent, sol};
use serde::Deserialize;

use super::{Engine, MONTH, key_topics, number, topic, word};
use crate::bridge::catalog::{Catalog, Deployment, Numbering};
use crate::bridge::leg::{Leg, Pairing, Side};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Evm, Log, hex, wide_address};

pub const V1: &str = "cctp-v1";
pub const V2: &str = "cctp-v2";

sol! {
    event MessageSent(bytes message);
}

pub mod v1 {
    alloy_sol_types::sol! {
        event DepositForBurn(
            uint64 indexed nonce, address indexed burnToken, uint256 amount,
            address indexed depositor, bytes32 mintRecipient, uint32 destinationDomain,
            bytes32 destinationTokenMessenger, bytes32 destinationCaller
        );
        event MintAndWithdraw(address indexed recipient, uint256 amount, address indexed token);
        event MessageReceived(
            address indexed caller, uint32 sourceDomain, uint64 indexed nonce, bytes32 sender,
            bytes body
        );
    }
}

pub mod v2 {
    alloy_sol_types::sol! {
        event DepositForBurn(
            address indexed burnToken, uint256 amount, address indexed depositor,
            bytes32 mintRecipient, uint32 destinationDomain, bytes32 destinationTokenMessenger,
            bytes32 destinationCaller, uint256 maxFee, uint32 indexed minFinalityThreshold,
            bytes hookData
        );
        event MintAndWithdraw(
            address indexed recipient, uint256 amount, address indexed token, uint256 feeCollected
        );
        event MessageReceived(
            address indexed caller, uint32 sourceDomain, bytes32 indexed nonce, bytes32 sender,
            uint32 indexed finalityThresholdExecuted, bytes body
        );
    }
}

/// Offsets in a version 2 message, and in the body of either version.
const DESTINATION_DOMAIN: usize = 8;
const BODY: usize = 148;
const RECIPIENT: usize = 36;
const AMOUNT: usize = 68;
const DEPOSITOR: usize = 100;
/// Circle fills these in between the two legs.
const FILLED_IN: std::ops::Range<usize> = 164..228;

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contracts {
    pub messenger: Address,
    pub transmitter: Address,
}

/// A `MessageReceived` of either version. Only the first has a nonce that the source knows.
struct Received {
    source: u32,
    nonce: Option<u64>,
    sender: B256,
    body: Bytes,
}

pub struct Cctp;

impl Engine for Cctp {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        contracts(chain, protocol).is_some()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        let [one, two] = [V1, V2].map(|it| contracts(chain, it).map(|it| it.messenger));
        watch.logs(
            one,
            &[
                v1::DepositForBurn::SIGNATURE_HASH,
                v1::MintAndWithdraw::SIGNATURE_HASH,
            ],
        );
        watch.logs(
            two,
            &[
                v2::DepositForBurn::SIGNATURE_HASH,
                v2::MintAndWithdraw::SIGNATURE_HASH,
            ],
        );
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        scan_v1(scan, transaction);
        scan_v2(scan, transaction);
    }

    fn search(&self, leg: &Leg, _: &Catalog, peer: &Deployment) -> Option<Search> {
        let Contracts {
            messenger,
            transmitter,
        } = contracts(peer, &leg.protocol)?;
        let nonce = || key_topics::<2>(leg).map(|key| key[1]);
        let party = |address: &Option<String>| topic(address.as_ref()?);
        let (contract, event, position, term) = match (leg.protocol == V1, leg.side) {
            (true, Side::Source) => (transmitter, v1::MessageReceived::SIGNATURE_HASH, 2, nonce()),
            (true, _) => (messenger, v1::DepositForBurn::SIGNATURE_HASH, 1, nonce()),
            (false, Side::Source) => (
                messenger,
                v2::MintAndWithdraw::SIGNATURE_HASH,
                1,
                party(&leg.recipient),
            ),
            (false, _) => (
                messenger,
                v2::DepositForBurn::SIGNATURE_HASH,
                2,
                party(&leg.sender),
            ),
        };
        Some(
            Filter::new([contract], &[event])
                .topic(position, term?)
                .into(),
        )
    }
}

fn contracts(chain: &Deployment, protocol: &str) -> Option<Contracts> {
    chain.id(Numbering::Cctp)?;
    match protocol {
        V1 => chain.cctp_v1,
        V2 => chain.cctp_v2,
        _ => None,
    }
}

fn emitters(scan: &Scan, protocol: &str) -> (Option<Address>, Option<Address>) {
    let contracts = contracts(scan.chain, protocol);
    contracts.map(|it| (it.messenger, it.transmitter)).unzip()
}

fn scan_v1(scan: &mut Scan, transaction: &Evm) {
    let (messenger, transmitter) = emitters(scan, V1);
    let mut minted = None;
    for log in &transaction.logs {
        if let Some(burn) = scan.event::<v1::DepositForBurn>(log, messenger) {
            let leg = keyed(
                scan,
                log,
                Side::Source,
                burn.destinationDomain,
                Key::Nonce(burn.nonce, burn.amount),
            );
            let burnt = (
                burn.depositor,
                burn.mintRecipient,
                burn.burnToken,
                burn.amount,
            );
            scan.offer(leg.map(|leg| source(leg, burnt)));
        } else if let Some(mint) = scan.event::<v1::MintAndWithdraw>(log, messenger) {
            minted = Some(v2::MintAndWithdraw {
                recipient: mint.recipient,
                amount: mint.amount,
                token: mint.token,
                feeCollected: U256::ZERO,
            });
        } else if let Some(it) = scan.event::<v1::MessageReceived>(log, transmitter) {
            let received = Received {
                source: it.sourceDomain,
                nonce: Some(it.nonce),
                sender: it.sender,
                body: it.body,
            };
            scan.offer(destination(scan, log, received, minted.take()));
        }
    }
}

fn scan_v2(scan: &mut Scan, transaction: &Evm) {
    let (messenger, transmitter) = emitters(scan, V2);
    let (mut sent, mut minted) = (None, None);
    for log in &transaction.logs {
        if let Some(burn) = scan.event::<v2::DepositForBurn>(log, messenger) {
            scan.offer(sent.take().and_then(|message: Bytes| {
                let body = message.get(BODY..)?;
                let is_its_own = word(body, AMOUNT)? == B256::from(burn.amount)
                    && number(&message, DESTINATION_DOMAIN, 4)?
                        == u64::from(burn.destinationDomain);
                let leg = keyed(
                    scan,
                    log,
                    Side::Source,
                    burn.destinationDomain,
                    Key::Body(body),
                )?;
                let burnt = (
                    burn.depositor,
                    burn.mintRecipient,
                    burn.burnToken,
                    burn.amount,
                );
                is_its_own.then(|| source(leg, burnt))
            }));
        } else if let Some(mint) = scan.event(log, messenger) {
            minted = Some(mint);
        } else if let Some(it) = scan.event::<v2::MessageReceived>(log, transmitter) {
            let received = Received {
                source: it.sourceDomain,
                nonce: None,
                sender: it.sender,
                body: it.body,
            };
            scan.offer(destination(scan, log, received, minted.take()));
        } else if Some(log.address) == transmitter
            && let Some(MessageSent { message }) = scan.event(log, transmitter)
        {
            sent = Some(message);
        }
    }
}

enum Key<'a> {
    /// With the amount, which a replacement keeps.
    Nonce(u64, U256),
    Body(&'a [u8]),
}

fn keyed(scan: &Scan, log: &Log, side: Side, peer: u32, key: Key) -> Option<Leg> {
    let (here, peer) = (scan.chain.id(Numbering::Cctp)?, u64::from(peer));
    let (from, to) = if side == Side::Source {
        (here, peer)
    } else {
        (peer, here)
    };
    let (protocol, pairing, key, amount) = match key {
        Key::Nonce(nonce, amount) => (V1, Pairing::Replaced, format!("{from}:{nonce}"), amount),
        Key::Body(body) => {
            let fixed = [body.get(..FILLED_IN.start)?, body.get(FILLED_IN.end..)?].concat();
            let key = format!("{from}:{to}:{}", keccak256(fixed));
            (V2, Pairing::OldestFirst, key, U256::ZERO)
        }
    };
    let terms: [&[u8]; 3] = [
        key.as_bytes(),
        &to.to_be_bytes(),
        &amount.to_be_bytes::<32>(),
    ];
    Some(Leg {
        group: scan.group(protocol, &terms),
        pairing,
        key: Some(key),
        peer_chain: Some(scan.catalog.name_of(Numbering::Cctp, peer)),
        ..scan.leg(protocol, side, Some(log), MONTH)
    })
}

fn source(leg: Leg, (depositor, recipient, token, amount): (Address, B256, Address, U256)) -> Leg {
    Leg {
        sender: Some(hex(depositor)),
        recipient: Some(wide_address(recipient)),
        token: Some(hex(token)),
        amount: Some(amount.to_string()),
        ..leg
    }
}

/// The transmitter carries other applications' messages too. Those mint nothing.
fn destination(
    scan: &Scan,
    log: &Log,
    Received {
        source,
        nonce,
        sender,
        body,
    }: Received,
    mint: Option<v2::MintAndWithdraw>,
) -> Option<Leg> {
    let (mint, burnt) = (mint?, U256::from_be_bytes(word(&body, AMOUNT)?.0));
    let key = nonce.map_or(Key::Body(&body), |nonce| Key::Nonce(nonce, burnt));
    let leg = keyed(scan, log, Side::Destination, source, key)?;
    let origin = scan.catalog.numbered(Numbering::Cctp, source.into());
    let origin = origin.and_then(|chain| contracts(chain, &leg.protocol));
    let is_genuine = origin.is_none_or(|it| it.messenger.into_word() == sender)
        && Address::from_word(word(&body, RECIPIENT)?) == mint.recipient
        && mint.amount.checked_add(mint.feeCollected) == Some(burnt);
    let leg = Leg {
        sender: Some(wide_address(word(&body, DEPOSITOR)?)),
        recipient: Some(hex(mint.recipient)),
        token: Some(hex(mint.token)),
        amount: Some(mint.amount.to_string()),
        ..leg
    };
    is_genuine.then(|| leg.with("fee", mint.feeCollected))
}
