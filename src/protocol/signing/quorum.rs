//! Validator sets, and whether enough of one has signed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Signature;
use crate::protocol::{Amount, js};

/// A signing key, with the address that stakes for it and all that the address stakes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Validator {
    pub pubkey: String,
    pub source: String,
    pub weight: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValidatorSet {
    pub validators: Vec<Validator>,
    /// A limit left some out, so no quorum of stake can be shown.
    pub is_truncated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Needed {
    /// More than two thirds of the weight, with each source counted once.
    Stake,
    Keys(usize),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally {
    /// At most one for each key of the set, in the order given.
    pub verified: Vec<Signature>,
    pub needed: Needed,
    pub is_met: bool,
}

/// How many of so many keys must sign.
pub fn count_quorum(keys: usize) -> usize {
    (2 * (keys.saturating_sub(1) / 3) + 1).max(keys / 2 + 1)
}

impl ValidatorSet {
    /// Unless `verifies_first`, only a key's first signature is tried.
    pub fn verify(
        &self,
        text: &str,
        signatures: &[Signature],
        verifies_first: bool,
    ) -> Vec<Signature> {
        let mut unused = self.sources_by_key();
        let counts = |signature: &&Signature| {
            let counts = unused.contains_key(&signature.pubkey) && signature.verifies(text);
            if counts || !verifies_first {
                unused.remove(&signature.pubkey);
            }
            counts
        };
        signatures.iter().filter(counts).cloned().collect()
    }

    pub fn judge(&self, verified: Vec<Signature>, is_weighted: bool) -> Tally {
        let keys = count_quorum(self.validators.len());
        let (needed, is_met) = match is_weighted {
            true => (Needed::Stake, self.has_stake(&verified)),
            false => (Needed::Keys(keys), verified.len() >= keys),
        };
        Tally {
            verified,
            needed,
            is_met,
        }
    }

    pub fn contains(&self, pubkey: &str) -> bool {
        let mut keys = self.validators.iter().map(|it| &it.pubkey);
        keys.any(|key| key.eq_ignore_ascii_case(pubkey))
    }

    /// Of two sources with one key, the later has it.
    fn sources_by_key(&self) -> BTreeMap<String, &str> {
        let validators = self.validators.iter();
        validators
            .map(|it| (it.pubkey.to_ascii_lowercase(), it.source.as_str()))
            .collect()
    }

    /// A source without a name or a readable weight fails the whole set.
    fn has_stake(&self, verified: &[Signature]) -> bool {
        let mut weights = BTreeMap::new();
        for Validator { source, weight, .. } in &self.validators {
            if !weights.contains_key(source.as_str()) {
                match plain_weight(weight).filter(|_| !js::trim(source).is_empty()) {
                    Some(weight) => weights.insert(source.as_str(), weight),
                    None => return false,
                };
            }
        }
        let sources = self.sources_by_key();
        let signers = BTreeSet::from_iter(verified.iter().filter_map(|it| sources.get(&it.pubkey)));
        let (mut signed, mut total) = (Amount::zero(), Amount::zero());
        for (source, weight) in &weights {
            total += weight;
            if signers.contains(source) {
                signed += weight;
            }
        }
        let times =
            |amount: &Amount, factor: u64| amount.times(&factor.into(), Amount::FULL_PLACES);
        !self.is_truncated && times(&signed, 3) > times(&total, 2)
    }
}

fn plain_weight(text: &str) -> Option<Amount> {
    let text = js::trim(text);
    let is_plain = !text.bytes().any(|byte| byte.is_ascii_alphabetic());
    Amount::parse(text).filter(|weight| is_plain && *weight >= Amount::zero())
}
