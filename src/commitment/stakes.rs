//! Which signing keys hold each capability, and with what weight.

use std::collections::{BTreeMap, BTreeSet};

use super::hash::{self, Hash, canonical_amount, leaf_of_fields};
use crate::chain::{ChainId, Coin, Network};
use crate::ledger::rules::{Rules, minimum_stakes};
use crate::protocol::Amount;
use crate::protocol::collation::general_ci_cmp;
use crate::protocol::signing::{Validator, ValidatorSet};

const MAX_SOURCES: usize = 1_000;
const MAX_KEYS_PER_SOURCE: usize = 64;
/// The only limit before the stake cap.
const MAX_MEMBERS: usize = 1_000;

/// The rows whose status is `valid` and whose source is known, active or not, in any order.
#[derive(Clone, Debug, Default)]
pub struct StakeRows {
    pub stakes: Vec<Stake>,
    pub delegations: Vec<Grant>,
    pub revocations: Vec<Revocation>,
    /// `capability_slash_events` has no status, so these are all of its rows.
    pub slashes: Vec<Slash>,
}

/// A source's signing key over a span of heights.
#[derive(Clone, Debug)]
pub struct Grant {
    pub source: String,
    pub pubkey: Option<String>,
    pub activation_block: u64,
    pub deactivation_block: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Stake {
    pub action_index: u64,
    pub amount: Amount,
    pub grant: Grant,
}

#[derive(Clone, Debug)]
pub struct Revocation {
    pub action_index: u64,
    pub source: String,
    pub pubkey: String,
    pub deactivation_block: u64,
}

#[derive(Clone, Debug)]
pub struct Slash {
    pub pubkey: String,
    pub block_index: u64,
}

/// All that the leaves depend on, so equal sets need no hashing.
#[derive(PartialEq)]
pub(super) struct StakeSet {
    /// By source, then key.
    members: Vec<Member>,
    is_capped: bool,
}

#[derive(PartialEq)]
struct Member {
    source: String,
    pubkey: String,
    weight: Amount,
}

/// What holds at one height. A pair is a source and a key.
#[derive(Default)]
struct Active<'a> {
    weights: BTreeMap<&'a str, Amount>,
    staked: BTreeMap<(&'a str, &'a str), Amount>,
    delegated: BTreeSet<(&'a str, &'a str)>,
}

impl Grant {
    fn is_active(&self, height: u64) -> bool {
        self.activation_block <= height && self.deactivation_block.is_none_or(|end| end > height)
    }

    fn pair(&self) -> Option<(&str, &str)> {
        Some((&self.source, self.pubkey.as_deref()?))
    }
}

impl StakeRows {
    /// The set for a quorum of stake: every key of each source that stakes enough in all.
    pub fn weighted_set(&self, network: Network, capability: &str, height: u64) -> ValidatorSet {
        let Some(&minimum) = minimum_stakes().get(capability) else {
            return ValidatorSet::default();
        };
        let gates = Rules::of(ChainId::new(Coin::Btc, network)).gates_at(height);
        let set = self.set_at(height, gates.stake_cap);
        let (holders, is_truncated) = set.holders(&minimum.into());
        ValidatorSet {
            validators: holders.into_iter().map(Member::validator).collect(),
            is_truncated,
        }
    }

    /// The set for a quorum of keys, in their order: those that are staked enough themselves, and
    /// those delegated by a source that stakes enough. It is whole, even if marked as truncated.
    pub fn key_set(&self, capability: &str, height: u64) -> ValidatorSet {
        let Some(&minimum) = minimum_stakes().get(capability) else {
            return ValidatorSet::default();
        };
        let Active {
            weights,
            staked,
            delegated,
        } = self.active(height);
        let mut keys = BTreeMap::<&str, (Amount, &str)>::new();
        for ((source, pubkey), amount) in &staked {
            keys.entry(pubkey).or_insert((Amount::zero(), source)).0 += amount;
        }
        for (source, pubkey) in delegated {
            let backing = (weights.get(source).cloned().unwrap_or_default(), source);
            let best = keys.entry(pubkey).or_default();
            *best = backing.max(best.clone());
        }
        keys.retain(|_, (weight, _)| *weight >= minimum.into());
        let validator = |(pubkey, (weight, source)): (&str, (Amount, &str))| Validator {
            pubkey: pubkey.into(),
            source: source.into(),
            weight: weight.to_fixed(Amount::COIN_PLACES),
        };
        ValidatorSet {
            is_truncated: keys.len() >= MAX_MEMBERS,
            validators: keys.into_iter().map(validator).collect(),
        }
    }

    fn active(&self, height: u64) -> Active<'_> {
        let mut last_revoked: BTreeMap<(&str, &str), u64> = BTreeMap::new();
        for row in self
            .revocations
            .iter()
            .filter(|row| row.deactivation_block <= height)
        {
            let last = last_revoked.entry((&row.source, &row.pubkey)).or_default();
            *last = row.action_index.max(*last);
        }
        let mut active = Active::default();
        for stake in self.stakes.iter().filter(|it| it.grant.is_active(height)) {
            let amount = stake.amount.round(Amount::COIN_PLACES);
            *active.weights.entry(&stake.grant.source).or_default() += &amount;
            let stands = |pair: &_| last_revoked.get(pair) <= Some(&stake.action_index);
            if let Some(pair) = stake.grant.pair().filter(stands) {
                *active.staked.entry(pair).or_default() += &amount;
            }
        }
        let delegations = self.delegations.iter().filter(|it| it.is_active(height));
        active.delegated.extend(delegations.filter_map(Grant::pair));

        let slashes = self.slashes.iter().filter(|it| it.block_index <= height);
        let slashed = BTreeSet::from_iter(slashes.map(|slash| slash.pubkey.as_str()));
        active.staked.retain(|(_, key), _| !slashed.contains(key));
        active.delegated.retain(|(_, key)| !slashed.contains(key));
        active
    }

    pub(super) fn set_at(&self, height: u64, is_capped: bool) -> StakeSet {
        let Active {
            weights,
            staked,
            delegated: mut pairs,
        } = self.active(height);
        pairs.extend(staked.into_keys());
        let mut members = Vec::from_iter(pairs.into_iter().filter_map(|(source, pubkey)| {
            Some(Member {
                weight: weights.get(source)?.clone(),
                source: source.into(),
                pubkey: pubkey.into(),
            })
        }));
        members.sort_by(|a, b| {
            general_ci_cmp(&a.source, &b.source).then_with(|| general_ci_cmp(&a.pubkey, &b.pubkey))
        });
        StakeSet { members, is_capped }
    }
}

impl Member {
    fn validator(&self) -> Validator {
        Validator {
            pubkey: self.pubkey.clone(),
            source: self.source.clone(),
            weight: self.weight.to_fixed(Amount::COIN_PLACES),
        }
    }
}

impl StakeSet {
    /// The values of the tree, by key.
    pub fn leaves(&self) -> Result<BTreeMap<Hash, Hash>, String> {
        let mut leaves = BTreeMap::new();
        for (capability, &minimum) in minimum_stakes() {
            let key = |pubkey| hash::key(&["XCHAIN_STK", pubkey, capability]);
            let (mut total, mut sources) = (Amount::zero(), BTreeSet::new());
            for member in self.holders(&minimum.into()).0 {
                let weight = canonical_amount(&member.weight.to_string())?;
                let value = leaf_of_fields(&["STK", &member.source, &weight])?;
                leaves.insert(key(&member.pubkey)?, value);
                if sources.insert(&member.source) {
                    total += &member.weight;
                }
            }
            if !sources.is_empty() {
                let total = canonical_amount(&total.to_string())?;
                leaves.insert(key("__total__")?, leaf_of_fields(&["STKTOTAL", &total])?);
            }
        }
        Ok(leaves)
    }

    /// Also whether a limit may have left a source out.
    fn holders(&self, minimum: &Amount) -> (Vec<&Member>, bool) {
        let mut members = Vec::from_iter(self.members.iter().filter(|it| it.weight >= *minimum));
        if !self.is_capped {
            members.truncate(MAX_MEMBERS);
            let is_full = members.len() == MAX_MEMBERS;
            return (members, is_full);
        }
        // The caps count sources that differ only in case as one.
        let mut sources = members.chunk_by(|a, b| general_ci_cmp(&a.source, &b.source).is_eq());
        let kept = sources.by_ref().take(MAX_SOURCES);
        let kept = kept.flat_map(|keys| keys.iter().copied().take(MAX_KEYS_PER_SOURCE));
        (kept.collect(), sources.next().is_some())
    }
}
