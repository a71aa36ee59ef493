//! One engine for each protocol. An engine knows its events, its key and its search terms, and
//! nothing about the other leg.

pub mod across;
pub mod cctp;
pub mod declared;
pub mod gaszip;
pub mod layerzero;
pub mod memo;
pub mod op;
pub mod thorchain;
pub mod wormhole;
pub mod xchain;

use alloy_primitives::{B256, U256};

use super::catalog::{Catalog, Deployment};
use super::leg::Leg;
use super::scan::Scan;
use super::search::{Search, Watch};
use super::transaction::Evm;

const DAY: u64 = 86_400;
/// How long a leg waits where its protocol sets no deadline.
const MONTH: u64 = 30 * DAY;

pub trait Engine: Sync {
    /// Whether the legs of `protocol` on `chain` are this engine's, and it can find them.
    fn runs(&self, protocol: &str, catalog: &Catalog, chain: &Deployment) -> bool;

    fn watch(&self, catalog: &Catalog, chain: &Deployment, watch: &mut Watch);

    fn scan(&self, scan: &mut Scan, transaction: &Evm);

    /// The terms that find a leg's partner on `peer`, where the engine runs.
    fn search(&self, _leg: &Leg, _catalog: &Catalog, _peer: &Deployment) -> Option<Search> {
        None
    }

    /// Whether a leg may lack something that only the transaction's inner calls hold.
    fn wants_trace(&self, _chain: &Deployment, _transaction: &Evm) -> bool {
        false
    }
}

pub const ENGINES: [&dyn Engine; 8] = [
    &across::Across,
    &cctp::Cctp,
    &declared::Declarations,
    &gaszip::GasZip,
    &layerzero::LayerZero,
    &op::StandardBridge,
    &thorchain::Vaults,
    &wormhole::Wormhole,
];

/// Those that are built in.
pub const PROTOCOLS: [&str; 11] = [
    across::PROTOCOL,
    cctp::V1,
    cctp::V2,
    gaszip::PROTOCOL,
    layerzero::PROTOCOL,
    thorchain::MAYA,
    op::LEGACY,
    op::BEDROCK,
    thorchain::THORCHAIN,
    wormhole::PROTOCOL,
    xchain::PROTOCOL,
];

fn engine_for<'a>(
    catalog: &'a Catalog,
    leg: &Leg,
    chain: &str,
) -> Option<(&'static dyn Engine, &'a Deployment)> {
    let chain = catalog.chains.get(chain)?;
    let runs = |engine: &&dyn Engine| engine.runs(&leg.protocol, catalog, chain);
    Some((ENGINES.into_iter().find(runs)?, chain))
}

/// Whether the node would see the leg's partner if it were on `chain`.
pub fn sees(catalog: &Catalog, leg: &Leg, chain: &str) -> bool {
    catalog.followed.contains(&leg.feed_on(chain))
        && (leg.protocol == xchain::PROTOCOL || engine_for(catalog, leg, chain).is_some())
}

pub fn search(catalog: &Catalog, leg: &Leg, chain: &str) -> Option<Search> {
    let (engine, chain) = engine_for(catalog, leg, chain)?;
    engine.search(leg, catalog, chain)
}

/// The followed chains that can be searched for the leg's partner.
pub fn searchable<'a>(catalog: &'a Catalog, leg: &'a Leg) -> impl Iterator<Item = &'a String> {
    let may_hold = |chain: &&String| leg.peer_chain.as_ref().is_none_or(|peer| peer == *chain);
    let chains = catalog.followed.iter().filter(may_hold);
    chains.filter(|chain| search(catalog, leg, chain).is_some())
}

/// The 32 bytes at an offset.
fn word(bytes: &[u8], at: usize) -> Option<B256> {
    Some(B256::from_slice(bytes.get(at..at + 32)?))
}

/// The big-endian number of `size` bytes, 8 at most, at an offset.
fn number(bytes: &[u8], at: usize, size: usize) -> Option<u64> {
    Some(U256::from_be_slice(bytes.get(at..at + size)?).to())
}

/// A number, an address or a hash that a leg holds as text, as a topic.
fn topic(text: &str) -> Option<B256> {
    text.parse::<U256>().ok().map(B256::from)
}

/// The parts of a leg's key, as topics.
fn key_topics<const N: usize>(leg: &Leg) -> Option<[B256; N]> {
    let parts: Option<Vec<_>> = leg.key.as_ref()?.split(':').map(topic).collect();
    parts?.try_into().ok()
}
