//! THORChain and Maya: a user pays a vault, and a vault on another chain pays out with a memo that
//! names the user's transaction.
//!
//! Anyone can write such a memo or call the router, so a payout counts only from a known vault.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolEvent, sol};
use serde::Deserialize;

use super::memo::{self, Memo};
use super::{DAY, Engine, topic};
use crate::bridge::catalog::{Catalog, Deployment, name};
use crate::bridge::leg::{Leg, Pairing, Side};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Search, Watch};
use crate::bridge::transaction::{Coin, Evm, Log, NATIVE, hex};
use crate::bridge::vaults::{Vault, is_address};
use crate::limits::bridge::MEMO_CHARS;

pub const THORCHAIN: &str = "thorchain";
pub const MAYA: &str = "maya";

const PATIENCE_SECONDS: u64 = 7 * DAY;

sol! {
    event Deposit(address indexed vault, address indexed asset, uint256 amount, string memo);
    event TransferOut(address indexed vault, address indexed to, address asset, uint256 amount, string memo);
    event TransferOutAndCall(
        address indexed vault, address target, uint256 amount, address finalAsset, address to,
        uint256 amountOutMin, string memo
    );
    event TransferAllowance(address indexed vault, address indexed to, address asset, uint256 amount, string memo);
}

#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Routers {
    pub routers: Vec<Address>,
}

/// Funds that moved with a memo, on any kind of chain.
struct Payment<'a> {
    log: Option<&'a Log>,
    from: Option<String>,
    to: Option<String>,
    token: String,
    amount: String,
    memo: String,
}

pub struct Vaults;

impl Engine for Vaults {
    fn runs(&self, protocol: &str, catalog: &Catalog, chain: &Deployment) -> bool {
        (catalog.vaults.iter()).any(|vault| vault.protocol == protocol && vault.chain == chain.name)
    }

    fn watch(&self, _: &Catalog, chain: &Deployment, watch: &mut Watch) {
        let events = [
            Deposit::SIGNATURE_HASH,
            TransferOut::SIGNATURE_HASH,
            TransferOutAndCall::SIGNATURE_HASH,
            TransferAllowance::SIGNATURE_HASH,
        ];
        watch.logs(routers(chain).map(|(_, router)| router), &events);
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        let (call, before) = (&transaction.call, scan.found.legs.len());
        for log in &transaction.logs {
            scan_router(scan, call.from, log);
        }
        let (from, to) = (hex(call.from), call.to.map(hex));
        let is_vault = |it: &String| scan.vaults.contains_key(it);
        let is_router = routers(scan.chain).any(|(_, router)| Some(router) == call.to);
        if (is_vault(&from) || to.as_ref().is_some_and(is_vault))
            && !(is_router || call.value.is_zero() || scan.found.legs.len() > before)
        {
            let memo = String::from_utf8_lossy(&call.input).into_owned();
            plain(
                scan,
                payment(
                    None,
                    call.from,
                    call.to.unwrap_or_default(),
                    Address::ZERO,
                    call.value,
                    memo,
                ),
            );
        }
    }

    fn search(&self, leg: &Leg, _: &Catalog, peer: &Deployment) -> Option<Search> {
        if leg.side == Side::Destination {
            return Some(Search::Transaction(leg.key.as_ref()?.parse().ok()?));
        }
        let ours = routers(peer).filter(|(protocol, _)| *protocol == leg.protocol);
        let payouts = Filter::new(
            ours.map(|(_, router)| router),
            &[TransferOut::SIGNATURE_HASH],
        );
        let recipient = leg
            .recipient
            .as_ref()
            .filter(|_| !payouts.addresses.is_empty())?;
        Some(payouts.topic(2, topic(recipient)?).into())
    }
}

fn routers(chain: &Deployment) -> impl Iterator<Item = (&'static str, Address)> {
    let both = [(THORCHAIN, &chain.thorchain), (MAYA, &chain.maya)].into_iter();
    both.flat_map(|(protocol, it)| it.routers.iter().map(move |router| (protocol, *router)))
}

fn payment(
    log: Option<&Log>,
    from: Address,
    to: Address,
    asset: Address,
    amount: U256,
    memo: String,
) -> Payment<'_> {
    Payment {
        log,
        from: Some(hex(from)),
        to: Some(hex(to)),
        token: if asset.is_zero() {
            NATIVE.into()
        } else {
            hex(asset)
        },
        amount: amount.to_string(),
        memo,
    }
}

fn scan_router(scan: &mut Scan, signer: Address, log: &Log) {
    let (protocol, router) = routers(scan.chain).find(|it| it.1 == log.address).unzip();
    let (protocol, at) = (protocol.unwrap_or_default(), Some(log));
    let paid = if let Some(it) = scan.event::<Deposit>(log, router) {
        // The list of vaults may lack the newest, and a deposit pairs only with a true payout.
        return inbound(
            scan,
            protocol,
            payment(at, signer, it.vault, it.asset, it.amount, it.memo),
        );
    } else if let Some(it) = scan.event::<TransferOut>(log, router) {
        payment(at, it.vault, it.to, it.asset, it.amount, it.memo)
    } else if let Some(it) = scan.event::<TransferOutAndCall>(log, router) {
        // The amount is the ETH that an aggregator was handed.
        payment(at, it.vault, it.to, Address::ZERO, it.amount, it.memo)
    } else if let Some(it) = scan.event::<TransferAllowance>(log, router)
        && Memo::parse(&it.memo) == Memo::Migrate
    {
        payment(at, it.vault, it.to, it.asset, it.amount, it.memo)
    } else {
        return;
    };
    match protocol_of(scan, &paid.from) == Some(protocol) {
        true => outbound(scan, protocol, paid),
        false => scan.offer(None),
    }
}

pub fn scan_coin(scan: &mut Scan, transaction: &Coin) {
    let from = transaction.inputs.first().and_then(|it| it.address.clone());
    let mut paid = transaction.outputs.iter().filter(|it| it.address.is_some());
    let output = match protocol_of(scan, &from) {
        Some(_) => paid.next(),
        None => (paid
            .clone()
            .find(|it| protocol_of(scan, &it.address).is_some()))
        .or(paid.next()),
    };
    if let Some(output) = output {
        let memo = memo::in_scripts(transaction.outputs.iter().map(|it| &it.script[..]));
        let (to, token, amount) = (
            output.address.clone(),
            NATIVE.into(),
            output.value.to_string(),
        );
        plain(
            scan,
            Payment {
                log: None,
                from,
                to,
                token,
                amount,
                memo,
            },
        );
    }
}

fn protocol_of<'a>(scan: &Scan<'a>, address: &Option<String>) -> Option<&'a str> {
    scan.vaults.get(address.as_ref()?).map(String::as_str)
}

/// A payment that passed no router.
fn plain(scan: &mut Scan, payment: Payment) {
    if let Some(protocol) = protocol_of(scan, &payment.from) {
        outbound(scan, protocol, payment);
    } else if let Some(protocol) = protocol_of(scan, &payment.to) {
        inbound(scan, protocol, payment);
    } else if Memo::parse(&payment.memo).is_a_vaults() {
        scan.offer(None);
    }
}

fn inbound(scan: &mut Scan, protocol: &str, payment: Payment) {
    let (kind, peer_chain, recipient) = match Memo::parse(&payment.memo) {
        Memo::Swap { asset, recipient } => {
            let recipient = is_address(recipient).then(|| recipient.to_owned());
            ("swap", chain_of(scan.catalog, protocol, asset), recipient)
        }
        Memo::Unknown => ("unknown", None, None),
        _ => ("other", None, None),
    };
    let key = scan.transaction.hash.trim_start_matches("0x").to_owned();
    let mut leg = leg(scan, protocol, Side::Source, key, kind, &payment);
    if protocol_of(scan, &payment.to) != Some(protocol) {
        leg = leg.with("unknown_vault", true);
    }
    let leg = leg.with("vault", payment.to.unwrap_or_default());
    scan.offer(Some(Leg {
        sender: payment.from,
        peer_chain,
        recipient,
        ..leg
    }));
}

fn outbound(scan: &mut Scan, protocol: &str, payment: Payment) {
    let (key, kind) = match Memo::parse(&payment.memo) {
        Memo::Out(key) => (key, "out"),
        Memo::Refund(key) => (key, "refund"),
        Memo::Migrate => {
            return scan.found.vaults.extend(payment.to.map(|address| Vault {
                protocol: protocol.to_owned(),
                chain: scan.chain.name.clone(),
                address,
                height: scan.transaction.height,
            }));
        }
        _ => return,
    };
    let leg = leg(scan, protocol, Side::Destination, key, kind, &payment);
    let leg = leg.with("vault", payment.from.unwrap_or_default());
    scan.offer(Some(Leg {
        recipient: payment.to,
        ..leg
    }));
}

fn leg(scan: &Scan, protocol: &str, side: Side, key: String, kind: &str, payment: &Payment) -> Leg {
    let leg = Leg {
        group: scan.group(protocol, &[key.as_bytes()]),
        pairing: Pairing::Split,
        key: Some(key),
        kind: Some(kind.into()),
        token: Some(payment.token.clone()),
        amount: Some(payment.amount.clone()),
        ..scan.leg(protocol, side, payment.log, PATIENCE_SECONDS)
    };
    leg.with(
        "memo",
        String::from_iter(payment.memo.chars().take(MEMO_CHARS)),
    )
}

/// An asset with another sign in place of its dot stays on the protocol's own chain.
fn chain_of(catalog: &Catalog, protocol: &str, asset: &str) -> Option<String> {
    let (prefix, rest) = asset.split_at(asset.find(['.', '/', '~', '-']).unwrap_or(asset.len()));
    let prefix = name(prefix).ok()?;
    Some(match catalog.memo_chains.get(&prefix) {
        _ if rest.starts_with(['/', '~', '-']) => protocol.to_owned(),
        Some(chain) => chain.clone(),
        None => format!("memo-chain:{prefix}"),
    })
}

/// What a transfer is, by the memos of its legs. Other protocols have no kinds.
pub fn kind<'a>(source: Option<&'a Leg>, payout: Option<&'a Leg>) -> Option<&'a str> {
    let [asked, answered] = [source, payout].map(|leg| leg?.kind.as_deref());
    match (asked, answered) {
        (_, Some("refund")) | (None, _) => answered,
        (Some("unknown"), Some(_)) if source?.chain != payout?.chain => Some("swap"),
        _ => asked,
    }
}
