//! The stateless half of decoding: a block's actions, and who sent them.

use std::collections::BTreeMap;

use bitcoin::{OutPoint, Script, Txid};
use foldhash::{HashMap, HashSet};

use super::action::Action;
use super::carrier::{self, Route};
use crate::chain::block::{Block, Output, Transaction};
use crate::chain::{ChainParams, address};

/// A block with its actions read. A source is the address of a spent output, so the caller must
/// [`supply`](Self::supply) the earlier transactions that are [`wanted`](Self::wanted).
#[derive(Debug)]
pub struct ScannedBlock {
    pub(super) params: &'static ChainParams,
    pub height: u64,
    pub block: Block,
    /// The transactions that matter, by their position in the block.
    pub(super) candidates: BTreeMap<usize, Candidate>,
    waiting: HashMap<Txid, Vec<Lookup>>,
}

#[derive(Debug)]
pub(super) struct Candidate {
    route: Route,
    pub action: Option<Action>,
    pub source: Option<String>,
    /// The `vout` and value of what the commit transaction paid to the fee address.
    pub commit_fees: Vec<(u64, u64)>,
}

/// A step towards the source of the candidate at `position`.
#[derive(Debug)]
struct Lookup {
    position: usize,
    vout: u32,
    /// Whether the output is spent by the candidate itself, not by its commit transaction.
    direct: bool,
}

impl ScannedBlock {
    pub fn new(params: &'static ChainParams, height: u64, block: Block) -> Self {
        let mut scanned = Self {
            params,
            height,
            block,
            candidates: BTreeMap::new(),
            waiting: HashMap::default(),
        };
        for position in 0..scanned.block.transactions.len() {
            let candidate = scanned.read(position);
            if candidate.action.is_some() {
                scanned.track(position, candidate);
            }
        }
        scanned
    }

    /// The transactions to supply next. Supplying one can make another one wanted.
    pub fn wanted(&self) -> impl Iterator<Item = Txid> {
        self.waiting.keys().copied()
    }

    /// The positions of the transactions whose source is still wanted.
    pub(super) fn unresolved(&self) -> HashSet<usize> {
        let lookups = self.waiting.values().flatten();
        lookups.map(|lookup| lookup.position).collect()
    }

    /// Takes what it needs from an earlier transaction, and keeps no reference to it.
    pub fn supply(&mut self, earlier: &Transaction) {
        let Some(lookups) = self.waiting.remove(&earlier.txid()) else {
            return;
        };
        let outputs: Vec<_> = earlier.outputs().collect();
        for lookup in lookups {
            let Some(candidate) = self.candidates.get_mut(&lookup.position) else {
                continue;
            };
            if lookup.direct && candidate.route != Route::Outputs {
                candidate.commit_fees = fees(self.params, &outputs);
            }
            let script = outputs.get(lookup.vout as usize).map(|spent| spent.script);
            // A script's hash names nobody, so whoever funded it is the source, whatever the carrier.
            let is_commit =
                candidate.route == Route::Envelope || script.is_some_and(is_script_hash);
            if lookup.direct && is_commit {
                self.wait_for(earlier.first_spent(), lookup.position, false);
            } else {
                candidate.source = script.and_then(|s| address::from_script(self.params, s));
            }
        }
    }

    /// Makes a candidate of a transaction that has no action, but pays a dispenser.
    pub(super) fn track_payment(&mut self, position: usize) {
        self.track(position, self.read(position));
    }

    fn read(&self, position: usize) -> Candidate {
        let envelopes_active = self.params.envelope_height.is_active(self.height);
        let payload = carrier::extract(&self.block.transactions[position], envelopes_active);
        Candidate {
            route: payload.route,
            action: Action::read(&payload),
            source: None,
            commit_fees: Vec::new(),
        }
    }

    fn track(&mut self, position: usize, candidate: Candidate) {
        self.candidates.insert(position, candidate);
        let spent = self.block.transactions[position].first_spent();
        self.wait_for(spent, position, true);
    }

    /// A coinbase spends nothing, so a search that reaches one ends with no source.
    fn wait_for(&mut self, spent: Option<OutPoint>, position: usize, direct: bool) {
        if let Some(OutPoint { txid, vout }) = spent {
            self.waiting.entry(txid).or_default().push(Lookup {
                position,
                vout,
                direct,
            });
        }
    }
}

fn is_script_hash(script: &[u8]) -> bool {
    let script = Script::from_bytes(script);
    script.is_p2sh() || script.is_p2wsh()
}

fn fees(params: &ChainParams, outputs: &[Output]) -> Vec<(u64, u64)> {
    (0..)
        .zip(outputs)
        .filter(|(_, output)| output.script == params.fee_script)
        .map(|(vout, output)| (vout, output.value))
        .collect()
}
