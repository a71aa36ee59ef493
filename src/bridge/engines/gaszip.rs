//! Gas.zip: small amounts of ETH for gas. Nothing in a payout names its deposit.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolEvent, sol};
use serde::Deserialize;

use super::Engine;
use crate::bridge::catalog::{Catalog, Deployment, Numbering};
use crate::bridge::leg::{Group, Leg, Pairing, Side, Window};
use crate::bridge::scan::Scan;
use crate::bridge::search::Watch;
use crate::bridge::transaction::{Call, Evm, Log, NATIVE, hex, wide_address};

pub const PROTOCOL: &str = "gaszip";

const LATEST_SECONDS: u64 = 30 * 60;
/// A payout can be in a block that is dated before its deposit's.
const EARLIEST_SECONDS: u64 = 30;
/// A deposit may be 10% above its payout, or 3% below it.
const DEPOSIT_PERCENT: [u8; 2] = [110, 97];
/// A deposit for more is not read: one transaction could ask for tens of thousands.
const MOST_DESTINATIONS: usize = 256;

sol! {
    event Deposit(address from, uint256 chains, uint256 amount, bytes32 to);
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accounts {
    /// Takes deposits that say in their input where they go.
    pub account: Address,
    pub contract: Address,
    pub payer: Address,
}

struct Order {
    sender: Address,
    recipient: String,
    amount: U256,
    /// Two bytes for each.
    destinations: Vec<u8>,
}

pub struct GasZip;

impl Engine for GasZip {
    fn runs(&self, protocol: &str, _: &Catalog, chain: &Deployment) -> bool {
        protocol == PROTOCOL && chain.gaszip.is_some()
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        if let Some(accounts) = chain.gaszip {
            watch.logs([accounts.contract], &[Deposit::SIGNATURE_HASH]);
            watch.payees.insert(accounts.account);
            watch.payers.insert(accounts.payer);
        }
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        let (accounts, call) = (scan.chain.gaszip, &transaction.call);
        for log in &transaction.logs {
            if let Some(event) = scan.event(log, accounts.map(|it| it.contract)) {
                deposit(scan, Some(log), Some(logged_order(&event)));
            }
        }
        let Some((accounts, to)) = accounts.zip(call.to).filter(|_| !call.value.is_zero()) else {
            return;
        };
        if call.from == accounts.payer {
            scan.offer(Some(Leg {
                group: group(scan, &scan.chain.name, &hex(to)),
                pairing: Pairing::Heuristic(None),
                recipient: Some(hex(to)),
                token: Some(NATIVE.into()),
                amount: Some(call.value.to_string()),
                ..scan.leg(PROTOCOL, Side::Destination, None, LATEST_SECONDS)
            }));
        } else if to == accounts.account {
            deposit(scan, None, direct_order(call));
        }
    }
}

fn logged_order(event: &Deposit) -> Order {
    let packed = event.chains.to_be_bytes::<32>();
    let ids = packed.chunks(2).filter(|id| *id != [0, 0]);
    Order {
        sender: event.from,
        // Unlike everywhere else, an EVM address is in the first 20 bytes.
        recipient: match event.to.strip_suffix(&[0; 12]) {
            Some(address) => hex(address),
            None => wide_address(event.to),
        },
        amount: event.amount,
        destinations: ids.flatten().copied().collect(),
    }
}

fn direct_order(call: &Call) -> Option<Order> {
    let (recipient, destinations) = match call.input.split_first()? {
        (1, rest) => (call.from.as_slice(), rest),
        (2, rest) => rest.split_at_checked(20)?,
        _ => return None,
    };
    Some(Order {
        sender: call.from,
        recipient: hex(recipient),
        amount: call.value,
        destinations: destinations.to_vec(),
    })
}

fn deposit(scan: &mut Scan, log: Option<&Log>, order: Option<Order>) {
    let is_sound = |order: &Order| {
        let bytes = order.destinations.len();
        bytes.is_multiple_of(2) && (1..=MOST_DESTINATIONS).contains(&(bytes / 2))
    };
    let Some(order) = scan.count_if_none(order.filter(is_sound)) else {
        return;
    };
    let (ids, _) = order.destinations.as_chunks();
    let (share, time) = (order.amount / U256::from(ids.len()), scan.transaction.time);
    let window = Window {
        times: [time.saturating_sub(EARLIEST_SECONDS), time + LATEST_SECONDS],
        amounts: DEPOSIT_PERCENT.map(|it| share.saturating_mul(U256::from(100)) / U256::from(it)),
    };
    for (position, id) in (0..).zip(ids) {
        let peer = scan
            .catalog
            .name_of(Numbering::Gaszip, u16::from_be_bytes(*id));
        scan.offer(Some(Leg {
            position,
            group: group(scan, &peer, &order.recipient),
            pairing: Pairing::Heuristic(Some(window)),
            peer_chain: Some(peer),
            sender: Some(hex(order.sender)),
            recipient: Some(order.recipient.clone()),
            token: Some(NATIVE.into()),
            amount: Some(share.to_string()),
            ..scan.leg(PROTOCOL, Side::Source, log, LATEST_SECONDS)
        }));
    }
}

fn group(scan: &Scan, destination: &str, recipient: &str) -> Group {
    let terms = [destination.as_bytes(), recipient.as_bytes()];
    scan.slice(PROTOCOL, &terms, EARLIEST_SECONDS + LATEST_SECONDS)
}
