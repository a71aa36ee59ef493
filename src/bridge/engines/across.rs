//! Across: a relayer fills a deposit with its own funds.
//!
//! The destination does not check that a deposit exists, so the legs must agree on every term.

use alloy_primitives::{Address, B256, U256, keccak256};
use alloy_sol_types::{SolEvent, SolValue, sol};
use serde::Deserialize;

use super::{Engine, key_topics};
use crate::bridge::catalog::{Catalog, Deployment, Numbering};
use crate::bridge::leg::{Leg, Side};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Evm, Log, wide_address};

pub const PROTOCOL: &str = "across";

sol! {
    event FundsDeposited(
        bytes32 inputToken, bytes32 outputToken, uint256 inputAmount, uint256 outputAmount,
        uint256 indexed destinationChainId, uint256 indexed depositId, uint32 quoteTimestamp,
        uint32 fillDeadline, uint32 exclusivityDeadline, bytes32 indexed depositor,
        bytes32 recipient, bytes32 exclusiveRelayer, bytes message
    );
    #[derive(Default)]
    struct Execution { bytes32 recipient; bytes32 messageHash; uint256 outputAmount; uint8 fillType; }
    event FilledRelay(
        bytes32 inputToken, bytes32 outputToken, uint256 inputAmount, uint256 outputAmount,
        uint256 repaymentChainId, uint256 indexed originChainId, uint256 indexed depositId,
        uint32 fillDeadline, uint32 exclusivityDeadline, bytes32 exclusiveRelayer,
        bytes32 indexed relayer, bytes32 depositor, bytes32 recipient, bytes32 messageHash,
        Execution paid
    );
    event V3FundsDeposited(
        address inputToken, address outputToken, uint256 inputAmount, uint256 outputAmount,
        uint256 indexed destinationChainId, uint32 indexed depositId, uint32 quoteTimestamp,
        uint32 fillDeadline, uint32 exclusivityDeadline, address indexed depositor,
        address recipient, address exclusiveRelayer, bytes message
    );
    struct V3Execution { address recipient; bytes message; uint256 outputAmount; uint8 fillType; }
    event FilledV3Relay(
        address inputToken, address outputToken, uint256 inputAmount, uint256 outputAmount,
        uint256 repaymentChainId, uint256 indexed originChainId, uint32 indexed depositId,
        uint32 fillDeadline, uint32 exclusivityDeadline, address exclusiveRelayer,
        address indexed relayer, address depositor, address recipient, bytes message,
        V3Execution paid
    );
}

const DEPOSITS: [B256; 2] = [
    FundsDeposited::SIGNATURE_HASH,
    V3FundsDeposited::SIGNATURE_HASH,
];
const FILLS: [B256; 2] = [FilledRelay::SIGNATURE_HASH, FilledV3Relay::SIGNATURE_HASH];

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Contracts {
    pub spoke_pool: Address,
}

pub struct Across;

impl Engine for Across {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        protocol == PROTOCOL && pool(chain).is_some()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        watch.logs(pool(chain), &[DEPOSITS, FILLS].concat());
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        let pool = pool(scan.chain);
        let here = U256::from(scan.chain.id(Numbering::Evm).unwrap_or_default());
        for log in &transaction.logs {
            let old_deposit = scan.event(log, pool).map(widen_deposit);
            if let Some(event) = scan.event(log, pool).or(old_deposit) {
                scan.offer(Some(deposit(scan, log, here, &event)));
            }
            let old_fill = scan.event(log, pool).map(widen_fill);
            if let Some(event) = scan.event(log, pool).or(old_fill) {
                scan.offer(Some(fill(scan, log, here, &event)));
            }
        }
    }

    fn search(&self, leg: &Leg, catalog: &Catalog, peer: &Deployment) -> Option<Search> {
        let [_, id] = key_topics(leg)?;
        let events = if leg.side == Side::Source {
            FILLS
        } else {
            DEPOSITS
        };
        // Both events index the chain at their other end, which is the leg's.
        let chain = U256::from(catalog.chains.get(&leg.chain)?.id(Numbering::Evm)?);
        Some(
            Filter::new(pool(peer), &events)
                .topic(1, chain)
                .topic(2, id)
                .into(),
        )
    }
}

fn pool(chain: &Deployment) -> Option<Address> {
    chain.id(Numbering::Evm)?;
    Some(chain.across.as_ref()?.spoke_pool)
}

/// Both events name the terms alike.
macro_rules! terms {
    ($event:ident, $route:expr, $message_hash:expr) => {{
        let tokens = [$event.inputToken, $event.outputToken];
        let parties = [$event.depositor, $event.recipient, $event.exclusiveRelayer];
        let numbers = [$event.depositId, $event.inputAmount, $event.outputAmount];
        let deadlines = [$event.fillDeadline, $event.exclusivityDeadline];
        ($route, tokens, parties, numbers, deadlines, $message_hash).abi_encode()
    }};
}

fn deposit(scan: &Scan, log: &Log, here: U256, event: &FundsDeposited) -> Leg {
    let route = [here, event.destinationChainId];
    let terms = terms!(event, route, message_hash(&event.message));
    Leg {
        group: scan.group(PROTOCOL, &[&terms]),
        key: Some(format!("{here}:{}", event.depositId)),
        peer_chain: Some(scan.catalog.name_of(Numbering::Evm, route[1])),
        sender: Some(wide_address(event.depositor)),
        recipient: Some(wide_address(event.recipient)),
        token: Some(wide_address(event.inputToken)),
        amount: Some(event.inputAmount.to_string()),
        deadline: event.fillDeadline.into(),
        ..scan.leg(PROTOCOL, Side::Source, Some(log), 0)
    }
}

fn fill(scan: &Scan, log: &Log, here: U256, event: &FilledRelay) -> Leg {
    let route = [event.originChainId, here];
    let leg = Leg {
        group: scan.group(PROTOCOL, &[&terms!(event, route, event.messageHash)]),
        key: Some(format!("{}:{}", route[0], event.depositId)),
        peer_chain: Some(scan.catalog.name_of(Numbering::Evm, route[0])),
        sender: Some(wide_address(event.depositor)),
        recipient: Some(wide_address(event.paid.recipient)),
        token: Some(wide_address(event.outputToken)),
        amount: Some(event.paid.outputAmount.to_string()),
        deadline: event.fillDeadline.into(),
        ..scan.leg(PROTOCOL, Side::Destination, Some(log), 0)
    };
    leg.with("relayer", wide_address(event.relayer))
}

fn message_hash(message: &[u8]) -> B256 {
    match message {
        [] => B256::ZERO,
        _ => keccak256(message),
    }
}

fn widen_deposit(old: V3FundsDeposited) -> FundsDeposited {
    FundsDeposited {
        inputToken: old.inputToken.into_word(),
        outputToken: old.outputToken.into_word(),
        inputAmount: old.inputAmount,
        outputAmount: old.outputAmount,
        destinationChainId: old.destinationChainId,
        depositId: U256::from(old.depositId),
        quoteTimestamp: old.quoteTimestamp,
        fillDeadline: old.fillDeadline,
        exclusivityDeadline: old.exclusivityDeadline,
        depositor: old.depositor.into_word(),
        recipient: old.recipient.into_word(),
        exclusiveRelayer: old.exclusiveRelayer.into_word(),
        message: old.message,
    }
}

fn widen_fill(old: FilledV3Relay) -> FilledRelay {
    FilledRelay {
        inputToken: old.inputToken.into_word(),
        outputToken: old.outputToken.into_word(),
        inputAmount: old.inputAmount,
        outputAmount: old.outputAmount,
        repaymentChainId: old.repaymentChainId,
        originChainId: old.originChainId,
        depositId: U256::from(old.depositId),
        fillDeadline: old.fillDeadline,
        exclusivityDeadline: old.exclusivityDeadline,
        exclusiveRelayer: old.exclusiveRelayer.into_word(),
        relayer: old.relayer.into_word(),
        depositor: old.depositor.into_word(),
        recipient: old.recipient.into_word(),
        messageHash: message_hash(&old.message),
        paid: Execution {
            recipient: old.paid.recipient.into_word(),
            messageHash: message_hash(&old.paid.message),
            outputAmount: old.paid.outputAmount,
            fillType: old.paid.fillType,
        },
    }
}
