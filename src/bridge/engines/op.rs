//! The OP stack's standard bridge, since the Bedrock upgrade and before it.
//!
//! The key is the hash of the call that relays the message.

use alloy_primitives::{Address, B256, U256, address, keccak256};
use alloy_sol_types::{SolCall, SolEvent, sol};
use serde::Deserialize;

use super::{Engine, MONTH, key_topics, topic};
use crate::bridge::catalog::{Catalog, Deployment};
use crate::bridge::leg::{Leg, Side};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Evm, Log, NATIVE, hex};

pub const BEDROCK: &str = "op-standard-bridge";
pub const LEGACY: &str = "op-legacy";

/// The token that stood for ETH on the second layer before Bedrock.
const LEGACY_ETH: Address = address!("deaddeaddeaddeaddeaddeaddeaddeaddead0000");

sol! {
    event SentMessage(address indexed target, address sender, bytes message, uint256 nonce, uint256 gasLimit);
    event SentMessageExtension1(address indexed sender, uint256 value);
    event RelayedMessage(bytes32 indexed hash);
    function relayMessage(uint256 nonce, address sender, address target, uint256 value, uint256 gasLimit, bytes message);

    event ETHBridgeInitiated(address indexed from, address indexed to, uint256 amount, bytes extra);
    event ETHBridgeFinalized(address indexed from, address indexed to, uint256 amount, bytes extra);
    event ERC20BridgeInitiated(address indexed local, address indexed remote, address indexed from, address to, uint256 amount, bytes extra);
    event ERC20BridgeFinalized(address indexed local, address indexed remote, address indexed from, address to, uint256 amount, bytes extra);

    interface legacy {
        function relayMessage(address target, address sender, bytes message, uint256 nonce);

        event ETHDepositInitiated(address indexed from, address indexed to, uint256 amount, bytes extra);
        event ETHWithdrawalFinalized(address indexed from, address indexed to, uint256 amount, bytes extra);
        event ERC20DepositInitiated(address indexed local, address indexed remote, address indexed from, address to, uint256 amount, bytes extra);
        event ERC20WithdrawalFinalized(address indexed local, address indexed remote, address indexed from, address to, uint256 amount, bytes extra);
        event WithdrawalInitiated(address indexed remote, address indexed local, address indexed from, address to, uint256 amount, bytes extra);
        event DepositFinalized(address indexed remote, address indexed local, address indexed from, address to, uint256 amount, bytes extra);
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contracts {
    pub bridge: Address,
    pub messenger: Address,
}

/// What one of the bridge's events says. ETH has no token.
struct Moved {
    token: Option<Address>,
    from: Address,
    to: Address,
    amount: U256,
}

/// The log as the first of these events that it is. Those in the second list name a token.
macro_rules! moved {
    ($scan:ident, $log:ident, $bridge:ident, [$($ether:ty),*], [$($token:ty),*]) => {
        None
        $(.or_else(|| $scan.event::<$ether>($log, $bridge)
            .map(|it| Moved { token: None, from: it.from, to: it.to, amount: it.amount })))*
        $(.or_else(|| $scan.event::<$token>($log, $bridge)
            .map(|it| Moved { token: Some(it.local), from: it.from, to: it.to, amount: it.amount })))*
    };
}

pub struct StandardBridge;

impl Engine for StandardBridge {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        [BEDROCK, LEGACY].contains(&protocol) && !chain.op.is_empty()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        let events = [SentMessage::SIGNATURE_HASH, RelayedMessage::SIGNATURE_HASH];
        watch.logs(chain.op.values().map(|it| it.messenger), &events);
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        let routes = &scan.chain.op;
        let is_ours = |log: &Log| routes.values().any(|it| it.messenger == log.address);
        for log in transaction.logs.iter().filter(|log| !is_ours(log)) {
            scan.event::<SentMessage>(log, None);
            scan.event::<RelayedMessage>(log, None);
        }
        for (peer, contracts) in routes {
            scan_route(scan, transaction, peer, *contracts);
        }
    }

    fn search(&self, leg: &Leg, _: &Catalog, peer: &Deployment) -> Option<Search> {
        let Contracts { bridge, messenger } = *peer.op.get(&leg.chain)?;
        if leg.side == Side::Source {
            let relayed = Filter::new([messenger], &[RelayedMessage::SIGNATURE_HASH]);
            return Some(relayed.topic(1, key_topics::<1>(leg)?[0]).into());
        }
        // The source does not hold the key, so it is found by its sender.
        let (event, position) = match (leg.protocol == BEDROCK, leg.token.as_ref()? == NATIVE) {
            (true, true) => (ETHBridgeInitiated::SIGNATURE_HASH, 1),
            (true, false) => (ERC20BridgeInitiated::SIGNATURE_HASH, 3),
            (false, _) => return None,
        };
        let sender = topic(leg.sender.as_ref()?)?;
        Some(
            Filter::new([bridge], &[event])
                .topic(position, sender)
                .into(),
        )
    }
}

/// Since Bedrock, a bridge's event comes before its messenger's, and an older event beside it says
/// the same. Before, a source's event came after. Messages of other applications have neither.
fn scan_route(scan: &mut Scan, transaction: &Evm, peer: &str, contracts: Contracts) {
    use legacy::{
        DepositFinalized, ERC20DepositInitiated, ERC20WithdrawalFinalized, ETHDepositInitiated,
        ETHWithdrawalFinalized, WithdrawalInitiated,
    };
    let (bridge, messenger) = (Some(contracts.bridge), Some(contracts.messenger));
    let (mut initiated, mut finalized) = (None, None);
    let mut sent: Option<(&Log, SentMessage)> = None;
    for log in &transaction.logs {
        if log.address == contracts.bridge {
            if let Some(it) = moved!(
                scan,
                log,
                bridge,
                [ETHBridgeInitiated],
                [ERC20BridgeInitiated]
            ) {
                initiated = Some(it);
            } else if let Some(it) = moved!(
                scan,
                log,
                bridge,
                [ETHBridgeFinalized],
                [ERC20BridgeFinalized]
            ) {
                finalized = Some((BEDROCK, it));
            } else if let Some(it) = moved!(
                scan,
                log,
                bridge,
                [ETHWithdrawalFinalized],
                [ERC20WithdrawalFinalized, DepositFinalized]
            ) {
                finalized.get_or_insert((LEGACY, it));
            } else if let Some(it) = moved!(
                scan,
                log,
                bridge,
                [ETHDepositInitiated],
                [ERC20DepositInitiated, WithdrawalInitiated]
            ) && let Some((log, message)) =
                sent.take_if(|(_, it)| it.nonce.leading_zeros() >= 16)
            {
                let SentMessage {
                    target,
                    sender,
                    message,
                    nonce,
                    ..
                } = message;
                let call = legacy::relayMessageCall {
                    target,
                    sender,
                    message,
                    nonce,
                };
                keep(
                    scan,
                    (LEGACY, it),
                    Side::Source,
                    log,
                    peer,
                    keccak256(call.abi_encode()),
                );
            }
        } else if log.address != contracts.messenger {
            continue;
        } else if let Some(message) = scan.event::<SentMessage>(log, messenger) {
            sent = (message.sender == contracts.bridge).then_some((log, message));
        } else if let Some(SentMessageExtension1 { value, .. }) = scan.event(log, messenger)
            && let Some(((log, message), it)) = sent.take().zip(initiated.take())
        {
            let SentMessage {
                target,
                sender,
                message,
                nonce,
                gasLimit,
            } = message;
            let call = relayMessageCall {
                nonce,
                sender,
                target,
                value,
                gasLimit,
                message,
            };
            keep(
                scan,
                (BEDROCK, it),
                Side::Source,
                log,
                peer,
                keccak256(call.abi_encode()),
            );
        } else if let Some(RelayedMessage { hash }) = scan.event(log, messenger)
            && let Some(it) = finalized.take()
        {
            keep(scan, it, Side::Destination, log, peer, hash);
        }
    }
}

fn keep(
    scan: &mut Scan,
    (protocol, moved): (&str, Moved),
    side: Side,
    log: &Log,
    peer: &str,
    key: B256,
) {
    let mut route = [scan.chain.name.as_bytes(), peer.as_bytes()];
    if side == Side::Destination {
        route.reverse();
    }
    let token = moved.token.filter(|token| *token != LEGACY_ETH);
    scan.offer(Some(Leg {
        group: scan.group(BEDROCK, &[route[0], route[1], key.as_slice()]),
        key: Some(hex(key)),
        peer_chain: Some(peer.to_owned()),
        sender: Some(hex(moved.from)),
        recipient: Some(hex(moved.to)),
        token: Some(token.map_or(NATIVE.into(), hex)),
        amount: Some(moved.amount.to_string()),
        ..scan.leg(protocol, side, Some(log), MONTH)
    }));
}
