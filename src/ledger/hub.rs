//! All that the rules read of the hub's data, as questions and answers.
//!
//! An answer depends on nothing but the question and the hub's rows. The hub's columns are
//! `utf8mb3_general_ci`, so text is matched as `collation::general_ci_key` folds it.

use serde::{Deserialize, Serialize};

use crate::protocol::signing::ValidatorSet;

/// The blocks by which the reward for an anchor follows its `snapshot_block`.
pub const REWARD_DELAY_BLOCKS: u64 = 144;

pub trait HubData {
    /// A block asks each of its questions once.
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable>;
}

/// Why a question has no answer for now.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct HubUnavailable(pub String);

/// Of `price_snapshots`, only rows count whose status is `finalized` and whose price is not null.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Question {
    /// Asked at the end of every block, for `Answer::Due`.
    Due { height: u64, time: u64 },
    /// `Answer::Prices`: of the pair's rows with `reference_block <= height`, the one with the
    /// highest `round_number`.
    PriceAtHeight { pair: String, height: u64 },
    /// `Answer::Prices`: of the pair's rows with `block_timestamp <= time`, the one with the highest
    /// `round_number`.
    PriceAtTime { pair: String, time: u64 },
    /// `Answer::Prices`: the pair's rows with `block_timestamp` in the window, by `block_timestamp`
    /// and then `round_number`, both descending.
    Prices { pair: String, window: Window },
    /// `Answer::OraclePrices`: the feed's rows of `oracle_prices` with `effective_at` in the window,
    /// by `effective_at` and then `action_index`, both descending. `source_chain` plays no part.
    OraclePrices { feed: Feed, window: Window },
    /// `Answer::IsMined`: whether the Dogecoin transaction holds a valid ANCHOR, 60 blocks deep, for
    /// just this reward. It has no answer until an indexer of that chain shows one or the other.
    IsMined(Anchor),
}

/// Both ends are inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Window {
    pub from: u64,
    pub to: u64,
    /// Asks for the first row at most.
    pub newest_only: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Feed {
    pub source_address: String,
    pub coin: String,
    pub tick: String,
    pub fiat: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Due(Due),
    Prices(Vec<Price>),
    OraclePrices(Vec<OraclePrice>),
    IsMined(bool),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Price {
    pub price: String,
    pub round_number: u64,
    pub block_timestamp: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OraclePrice {
    pub value: String,
    pub fee: Option<String>,
    pub effective_at: u64,
}

/// The rows of the chain's network that are due with this block, and were with no earlier one. The
/// ledger sorts them itself, and keeps those that stay pending.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Due {
    /// `finalized` matches with a leg on this chain and `effective_time <= time`.
    pub matches: Vec<DueMatch>,
    /// The id of a `finalized` call with `effective_time <= time`: a `dispatch` whose `target_chain`
    /// is this one, or a `result` whose `source_chain` is. The chain halts on it.
    pub call: Option<String>,
    /// On BTC, `anchor_reward_attestations` with `snapshot_block + REWARD_DELAY_BLOCKS <= height`.
    pub attestations: Vec<Attestation>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DueMatch {
    pub row: Match,
    /// The `cross_chain` rows of `capability_snapshots` at the match's `snapshot_block`, by
    /// `signing_pubkey` and then `source`. BTC has the stakes themselves, and ignores this.
    pub validators: ValidatorSet,
}

/// A row of `cross_chain_matches`. Pending ones are stored as JSON, so the names are fixed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Match {
    pub match_id: String,
    pub snapshot_block: u64,
    pub network: String,
    pub a: Leg,
    pub b: Leg,
    pub effective_time: u64,
    pub finalizing_view: i64,
    /// JSON, as stored.
    pub validator_signatures: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leg {
    pub chain: String,
    pub action_index: u64,
    pub kind: String,
    pub tick: Option<String>,
    pub amount: String,
    pub filled_before: String,
    pub ownership: i64,
    pub payout_addr: String,
    /// JSON, as stored.
    pub payout_legs: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attestation {
    pub anchor: Anchor,
    /// JSON, as stored.
    pub publisher_attestations: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Anchor {
    pub reward_type: String,
    pub round_reference: u64,
    pub snapshot_block: u64,
    pub publisher: String,
    pub doge_anchor_txid: Option<String>,
}

/// A hub without rows.
pub struct NoHub;

impl HubData for NoHub {
    fn ask(&mut self, question: &Question) -> Result<Answer, HubUnavailable> {
        Ok(match question {
            Question::Due { .. } => Answer::Due(Due::default()),
            Question::PriceAtHeight { .. }
            | Question::PriceAtTime { .. }
            | Question::Prices { .. } => Answer::Prices(Vec::new()),
            Question::OraclePrices { .. } => Answer::OraclePrices(Vec::new()),
            Question::IsMined(_) => Answer::IsMined(false),
        })
    }
}
