//! A bridge without a key, declared in a file: it takes tokens at an address on one chain, and
//! pays from an address on another.

use alloy_primitives::{Address, U256};
use alloy_sol_types::{SolEvent, sol};
use serde::Deserialize;

use super::Engine;
use crate::bridge::catalog::{Catalog, Deployment, name};
use crate::bridge::leg::{Leg, Pairing, Side, Window};
use crate::bridge::scan::Scan;
use crate::bridge::search::{Filter, Watch};
use crate::bridge::transaction::{Evm, Log, hex};
use crate::limits::bridge::LONGEST_DELAY_SECONDS;

const WHOLE_BPS: u16 = 10_000;

sol! {
    event Transfer(address indexed from, address indexed to, uint256 amount);
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a bridge")]
pub struct Declared {
    pub protocol: String,
    bridge_address: Address,
    /// If it pays from another address than it is paid at.
    payout_address: Option<Address>,
    pub source_chain: String,
    pub destination_chain: String,
    recipient: Recipient,
    tokens: Vec<TokenPair>,
    max_delay_seconds: u64,
    #[serde(default = "usual_fee_bps")]
    max_fee_bps: u16,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Recipient {
    #[serde(alias = "the 20 bytes of the source transaction input")]
    Input,
    Sender,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TokenPair {
    source: Address,
    destination: Address,
    /// Allowed on top of the rate, in the destination token's smallest unit.
    #[serde(default)]
    fixed_fee: U256,
}

fn usual_fee_bps() -> u16 {
    1_000
}

impl Declared {
    pub fn parse(text: &str) -> Result<Self, String> {
        // Nothing in it has a case.
        let parsed = serde_json::from_str(&text.to_ascii_lowercase());
        let mut bridge: Self = parsed.map_err(|error| error.to_string())?;
        for field in [
            &mut bridge.protocol,
            &mut bridge.source_chain,
            &mut bridge.destination_chain,
        ] {
            *field = name(field)?;
        }
        let mut sources = Vec::from_iter(bridge.tokens.iter().map(|it| it.source));
        sources.sort();
        if sources.is_empty() || sources.windows(2).any(|pair| pair[0] == pair[1]) {
            Err("tokens must list at least one pair, and each source token once".into())
        } else if bridge.source_chain == bridge.destination_chain {
            Err("source_chain and destination_chain are the same".into())
        } else if !(1..=LONGEST_DELAY_SECONDS).contains(&bridge.max_delay_seconds) {
            Err(format!(
                "max_delay_seconds must be from 1 to {LONGEST_DELAY_SECONDS}"
            ))
        } else if bridge.max_fee_bps > WHOLE_BPS {
            Err(format!("max_fee_bps must be at most {WHOLE_BPS}"))
        } else {
            Ok(bridge)
        }
    }

    /// Whether one payment could be a leg of both. A bridge's two directions do not overlap.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.protocol == other.protocol
            && (self.source_chain == other.source_chain
                || self.destination_chain == other.destination_chain)
    }

    fn payer(&self) -> Address {
        self.payout_address.unwrap_or(self.bridge_address)
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm, log: &Log) {
        let is_source = scan.chain.name == self.source_chain;
        let token = |pair: &TokenPair| {
            if is_source {
                pair.source
            } else {
                pair.destination
            }
        };
        let Some(pair) = self.tokens.iter().find(|pair| token(pair) == log.address) else {
            return;
        };
        // Anyone can make a token log a transfer of nothing, from any account.
        let event = scan.event::<Transfer>(log, Some(log.address));
        let Some(event) = event.filter(|it| !it.amount.is_zero()) else {
            return;
        };
        if is_source && event.to == self.bridge_address {
            let recipient = match self.recipient {
                Recipient::Input => Address::try_from(&transaction.call.input[..]).ok(),
                Recipient::Sender => Some(event.from),
            };
            scan.offer(recipient.map(|recipient| Leg {
                pairing: Pairing::Heuristic(Some(self.window(scan, pair, event.amount))),
                peer_chain: Some(self.destination_chain.clone()),
                sender: Some(hex(event.from)),
                ..self.leg(scan, Side::Source, log, pair, recipient, event.amount)
            }));
        } else if !is_source && event.from == self.payer() {
            scan.offer(Some(Leg {
                pairing: Pairing::Heuristic(None),
                peer_chain: Some(self.source_chain.clone()),
                ..self.leg(scan, Side::Destination, log, pair, event.to, event.amount)
            }));
        }
    }

    fn leg(
        &self,
        scan: &Scan,
        side: Side,
        log: &Log,
        pair: &TokenPair,
        recipient: Address,
        amount: U256,
    ) -> Leg {
        let terms = [
            self.destination_chain.as_bytes(),
            pair.destination.as_slice(),
            recipient.as_slice(),
        ];
        Leg {
            group: scan.slice(&self.protocol, &terms, self.max_delay_seconds),
            recipient: Some(hex(recipient)),
            token: Some(hex(log.address)),
            amount: Some(amount.to_string()),
            ..scan.leg(&self.protocol, side, Some(log), self.max_delay_seconds)
        }
    }

    /// The two tokens have the same decimals, unless the catalog knows both.
    fn window(&self, scan: &Scan, pair: &TokenPair, amount: U256) -> Window {
        let unit = |chain, token| {
            let decimals = scan.catalog.token(chain, &hex(token))?.decimals;
            Some(U256::from(10).saturating_pow(U256::from(decimals)))
        };
        let units = unit(&self.source_chain, pair.source)
            .zip(unit(&self.destination_chain, pair.destination));
        let most = units.map_or(amount, |(here, there)| amount.saturating_mul(there) / here);
        let fee = most.saturating_mul(U256::from(self.max_fee_bps)) / U256::from(WHOLE_BPS);
        let time = scan.transaction.time;
        Window {
            times: [time, time + self.max_delay_seconds],
            amounts: [
                most.saturating_sub(fee).saturating_sub(pair.fixed_fee),
                most,
            ],
        }
    }
}

fn on<'a>(catalog: &'a Catalog, chain: &'a Deployment) -> impl Iterator<Item = &'a Declared> {
    let is_here =
        |it: &&Declared| chain.name == it.source_chain || chain.name == it.destination_chain;
    catalog.declared.iter().filter(is_here)
}

pub struct Declarations;

impl Engine for Declarations {
    fn runs(&self, protocol: &str, catalog: &Catalog, chain: &Deployment) -> bool {
        on(catalog, chain).any(|bridge| bridge.protocol == protocol)
    }

    fn watch(&self, catalog: &Catalog, chain: &Deployment, watch: &mut Watch) {
        for bridge in on(catalog, chain) {
            let (pairs, event) = (bridge.tokens.iter(), &[Transfer::SIGNATURE_HASH]);
            watch.filter(match chain.name == bridge.source_chain {
                true => Filter::new(pairs.map(|it| it.source), event)
                    .topic(2, bridge.bridge_address.into_word()),
                false => Filter::new(pairs.map(|it| it.destination), event)
                    .topic(1, bridge.payer().into_word()),
            });
        }
    }

    fn scan(&self, scan: &mut Scan, transaction: &Evm) {
        for bridge in on(scan.catalog, scan.chain) {
            for log in &transaction.logs {
                bridge.scan(scan, transaction, log);
            }
        }
    }
}
