//! What STAKE, UNSTAKE, DELEGATE and COLLECT share, and the validator sets that they make.

pub mod hashed;
pub mod rewards;

use std::rc::Rc;

use foldhash::HashMap;

use super::context::Context;
use super::rules::stake_delay;
use super::verdict::{Check, require};
use super::wire::MAX_AMOUNT_CHARS;
use crate::chain::Coin;
use crate::protocol::Amount;
use crate::protocol::signing::{Signature, ValidatorSet, is_decimal, is_hex};
use crate::storage::registry::indexer::staking::{Delegation, Grant, KeyRevocation, Stake};
use crate::storage::registry::indexer::state::GrantKind;

/// A key as its row has it, well formed or not. What is not ASCII becomes `?`, since MariaDB would
/// take a key with an accent for the one without.
pub fn stored_key(text: Option<&str>) -> String {
    let narrow = |c: char| {
        if c.is_ascii() {
            c.to_ascii_lowercase()
        } else {
            '?'
        }
    };
    let kept = text.unwrap_or_default().chars().take(Signature::KEY_DIGITS);
    String::from_iter(kept.map(narrow))
        .trim_end_matches(' ')
        .into()
}

pub fn check_key(text: Option<&str>) -> Check {
    let text = text.unwrap_or_default();
    require(!text.is_empty(), "SIGNING_PUBKEY (required)")?;
    require(
        is_hex(text, Signature::KEY_DIGITS),
        "SIGNING_PUBKEY (format)",
    )
}

pub fn check_amount(text: Option<&str>) -> Check<Amount> {
    let is_plain =
        |text: &str| text.len() <= MAX_AMOUNT_CHARS && is_decimal(text, Amount::COIN_PLACES.into());
    require(text.is_some_and(is_plain), "AMOUNT (format)")?;
    let amount = Amount::loose(text);
    require(amount.is_positive(), "AMOUNT (must be greater than 0)")?;
    Ok(amount)
}

/// The sets that one block has worked out, by capability, height and whether they are weighted.
#[derive(Default)]
pub struct ValidatorSets(HashMap<(&'static str, u64, bool), Rc<ValidatorSet>>);

impl Context<'_> {
    /// The coin is the one that an earlier MESSAGE of the same BATCH named, if there was one.
    pub fn claims_bitcoin(&self) -> bool {
        self.sender.coin.as_deref() == Some(Coin::Btc.tick())
    }

    pub fn check_bitcoin(&self) -> Check {
        require(self.claims_bitcoin(), "ACTION (BTC only)")
    }

    pub fn check_staker(&self) -> Check {
        let mut stakes = self.state.stakes_of(self.source().id, self.height);
        let is_staker = stakes.any(|stake| stake.start_height <= self.height);
        require(is_staker, "no active stake")
    }

    /// A key that was ever staked is never free again.
    pub fn check_key_free(&self, pubkey: &str) -> Check {
        let is_held = |kind, height| self.state.unended(pubkey, kind, height).next().is_some();
        require(
            !is_held(GrantKind::Stake, 0),
            "SIGNING_PUBKEY (already in use)",
        )?;
        require(
            !is_held(GrantKind::Delegation, self.height),
            "SIGNING_PUBKEY (already delegated)",
        )
    }

    /// The part of `whole` that an optional AMOUNT asks for, if it asks for less than all.
    pub fn check_part(
        &self,
        text: Option<&str>,
        whole: &Amount,
        too_much: &'static str,
    ) -> Check<Option<Amount>> {
        if text.is_none() || !self.gates.partial_unstake_collect {
            return Ok(None);
        }
        let part = check_amount(text)?;
        require(part <= *whole, too_much)?;
        Ok((part < *whole).then_some(part))
    }

    /// When a change of stake in this block takes effect.
    pub fn delayed_height(&self) -> u64 {
        self.height + stake_delay(self.rules.chain.coin)
    }

    /// A grant by the running action.
    pub fn new_grant(&self, kind: GrantKind, pubkey: String) -> Grant {
        Grant {
            action_index: self.action,
            kind,
            source_id: self.source().id,
            pubkey,
            created_height: self.height,
            start_height: self.delayed_height(),
            ..Grant::default()
        }
    }

    /// Writes its row, and lets it count if it is valid.
    pub fn record_grant(&mut self, grant: Grant, status: String) {
        let is_valid = status == VALID;
        match grant.kind {
            GrantKind::Stake => self.changes.insert(grant.stake(status)),
            GrantKind::Delegation => self.changes.insert(grant.delegation(status)),
            GrantKind::Revocation => self.changes.insert(grant.revocation(status)),
        }
        if is_valid {
            self.state.grants.set(grant);
        }
    }

    /// Ends stakes or delegations once the delay has passed.
    pub fn end_grants(&mut self, actions: Vec<u64>) {
        for action in actions {
            let before = self.state.grant(action).clone();
            let after = Grant {
                end_height: Some(self.delayed_height()),
                ..before.clone()
            };
            let both = [&before, &after];
            if before.kind == GrantKind::Stake {
                let [before, after] = both.map(|it| Some(it.stake(VALID.into())));
                self.changes.replace(before, after);
            } else {
                let [before, after] = both.map(|it| Some(it.delegation(VALID.into())));
                self.changes.replace(before, after);
            }
            self.state.grants.set(after);
        }
    }

    /// Only Bitcoin's own stakes make validators. A set is kept for the block: no action changes
    /// that of its own height, and others are read only after the last one.
    pub fn validators(
        &mut self,
        capability: &'static str,
        height: u64,
        is_weighted: bool,
    ) -> Rc<ValidatorSet> {
        let (state, chain) = (&*self.state, self.rules.chain);
        let work_out = || match (chain.coin, is_weighted) {
            (Coin::Btc, true) => {
                (state.stake_rows(height)).weighted_set(chain.network, capability, height)
            }
            (Coin::Btc, false) => state.stake_rows(height).key_set(capability, height),
            _ => ValidatorSet::default(),
        };
        let known = self
            .validator_sets
            .0
            .entry((capability, height, is_weighted));
        known.or_insert_with(|| work_out().into()).clone()
    }
}

pub const VALID: &str = "valid";

impl Grant {
    fn stake(&self, status_id: String) -> Stake {
        Stake {
            action_index: self.action_index,
            source_id: self.source_id,
            version: self.version,
            signing_pubkey_id: self.pubkey.clone(),
            amount: self.amount.clone(),
            status_id,
            block_index: self.created_height,
            activation_block: self.start_height,
            deactivation_block: self.end_height,
        }
    }

    fn delegation(&self, status_id: String) -> Delegation {
        Delegation {
            action_index: self.action_index,
            source_id: self.source_id,
            signing_pubkey_id: self.pubkey.clone(),
            status_id,
            block_index: self.created_height,
            activation_block: self.start_height,
            deactivation_block: self.end_height,
        }
    }

    fn revocation(&self, status_id: String) -> KeyRevocation {
        KeyRevocation {
            action_index: self.action_index,
            source_id: self.source_id,
            signing_pubkey_id: self.pubkey.clone(),
            status_id,
            block_index: self.created_height,
            deactivation_block: self.start_height,
        }
    }
}
