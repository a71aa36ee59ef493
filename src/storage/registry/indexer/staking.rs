//! Validators: their stakes, keys and rewards.

use serde::{Deserialize, Serialize};

use super::state::GrantKind;
use super::{IndexPubkey, IndexStatus};
use crate::protocol::Amount;
use crate::storage::registry::{Cell, Value};

crate::storage::registry::tables! {
    Stake in "stakes", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        version: u8 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        amount: String = Text(250),
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
        activation_block: u64 = Int,
        deactivation_block: Option<u64> = Int,
    }

    Unstake in "unstakes", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        cooldown_end_block: u64 = Int,
        amount: String = Text(250),
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
    }

    Delegation in "delegations", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
        activation_block: u64 = Int,
        deactivation_block: Option<u64> = Int,
    }

    KeyRevocation in "stake_key_revocations", Appended("action_index") => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
        deactivation_block: u64 = Int,
    }

    Reward in "validator_rewards", Keyed(&["id"]) => {
        id: u64 = Int,
        source_id: u64 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        reward_type: String = Text(20),
        round_reference: u64 = Int,
        amount: String = Text(250),
        block_index: u64 = Int,
        derive_block_index: Option<u64> = Int,
    }

    /// An anchor's reward that went to another publisher after all.
    DisplacedReward in "anchor_reward_reconcile_log", Appended("block_index") => {
        id: u64 = Int,
        reward_type: String = Text(20),
        round_reference: u64 = Int,
        source_id: u64 = Int,
        signing_pubkey_id: String = Lookup(IndexPubkey::TABLE),
        amount: String = Text(250),
        reward_block_index: u64 = Int,
        reward_derive_block_index: Option<u64> = Int,
        block_index: u64 = Int,
    }

    RewardClaim in "reward_claims", Appended("action_index") => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        amount: String = Text(250),
        status_id: String = Lookup(IndexStatus::TABLE),
        block_index: u64 = Int,
    }

    /// A valid stake, delegation or revocation. Ended ones stay, since a key is staked only once
    /// and a match names the validators of an earlier height.
    Grant in "node_grants", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        kind: GrantKind = WideText(16),
        source_id: u64 = Int,
        pubkey: String = WideText(64),
        /// Of a stake, as its row has them.
        version: u8 = Int,
        amount: String = LongText,
        created_height: u64 = Int,
        /// The first height at which it holds, and the first at which it no longer does.
        start_height: u64 = Int,
        end_height: Option<u64> = Int,
    }

    /// An UNSTAKE until its cooldown ends. The state hash then covers invalid ones too.
    Cooldown in "node_cooldowns", Keyed(&["action_index"]) => {
        action_index: u64 = Int,
        source_id: u64 = Int,
        pubkey: String = WideText(64),
        amount: String = LongText,
        status: String = LongText,
        end_height: u64 = Int,
    }

    /// Who was rewarded for one round, which a later block may reward again.
    RewardRound in "node_reward_rounds", Keyed(&["first_reward"]) => {
        first_reward: u64 = Int,
        reward_type: String = LongText,
        round: u64 = Int,
        shares: Shares = Blob,
    }

    /// An address's rewards less its claims.
    Unclaimed in "node_unclaimed", Keyed(&["address_id"]) => {
        address_id: u64 = Int,
        amount: Amount = LongText,
    }

    /// One row: the last ids given.
    Counters in "node_counters", Keyed(&["id"]) => {
        id: u8 = Int,
        rewards: u64 = Int,
        displaced_rewards: u64 = Int,
        matches: u64 = Int,
    }
}

/// A row of `validator_rewards` in short. Its postcard encoding is part of the storage format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub id: u64,
    /// The stake or delegation that names the source and the key.
    pub grant: u64,
    /// In hundred-millionths.
    pub units: u64,
    pub earned_height: u64,
    pub derived_height: Option<u64>,
}

/// Kept encoded, at about 14 bytes a share.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shares(Box<[u8]>);

impl Shares {
    pub fn new(shares: &[Share]) -> Self {
        let encoded = postcard::to_stdvec(shares).expect("numbers always serialise");
        Self(encoded.into())
    }

    pub fn to_vec(&self) -> Vec<Share> {
        postcard::from_bytes(&self.0).unwrap_or_default()
    }
}

impl Cell for Shares {
    fn into_value(self) -> Value {
        Value::Blob(self.0.into())
    }

    fn from_value(value: Value) -> Option<Self> {
        let shares: Vec<Share> = postcard::from_bytes(&Vec::from_value(value)?).ok()?;
        Some(Self::new(&shares))
    }
}
