//! One side of a transfer, and the group in which it meets the other.

use std::collections::BTreeMap;

use alloy_primitives::{B128, FixedBytes, U256};
use serde::{Deserialize, Serialize};

use super::engines::xchain;
use super::transaction::hex;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    Source,
    Destination,
    /// Moves nothing, but shows that two groups are one.
    Link,
}

/// How the legs of a group make transfers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pairing {
    /// One to one. If the key repeats, the oldest go together.
    #[default]
    OldestFirst,
    /// A later source replaces the first, and is no transfer of its own.
    Replaced,
    /// One source may have several payouts.
    Split,
    /// There is no key. A source says which destinations may be its own; a destination has `None`.
    Heuristic(Option<Window>),
    /// Of a link: this group's legs count as that one's...
    Joins(Group),
    /// ...and its twin in that group.
    JoinedBy(Group),
}

/// Inclusive bounds on a destination's time and amount.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub times: [u64; 2],
    pub amounts: [U256; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Leg {
    pub protocol: String,
    pub side: Side,
    pub chain: String,
    /// The hash. An XChain settlement has none, and is named by its action index.
    pub tx: String,
    pub log_index: Option<u32>,
    /// Among the legs of one log.
    pub position: u32,
    pub height: u64,
    pub block_hash: Option<String>,
    /// The height of a later block that made it known, and whose reorg removes it.
    #[serde(skip)]
    pub shown_at: Option<u64>,
    pub time: u64,
    /// When the node found it.
    pub seen_at: u64,
    /// Who signed the transaction. The sender is often a router.
    pub from: Option<String>,
    pub key: Option<String>,
    pub peer_chain: Option<String>,
    pub sender: Option<String>,
    pub recipient: Option<String>,
    pub token: Option<String>,
    pub amount: Option<String>,
    pub kind: Option<String>,
    /// After this, by the other chain's clock, the other leg is late.
    pub deadline: u64,
    pub group: Group,
    pub pairing: Pairing,
    /// What only this protocol has.
    pub details: BTreeMap<String, String>,
}

impl Leg {
    pub const NO_DEADLINE: u64 = i64::MAX as u64;

    pub fn id(&self) -> B128 {
        let place = [
            self.log_index.map_or(0, |it| it.wrapping_add(1)),
            self.position,
        ];
        let place = place.map(u32::to_be_bytes).concat();
        let names = [&self.protocol, &self.chain, &self.tx].map(String::as_bytes);
        digest(&[&names[..], &[&place, &[self.side as u8]]].concat())
    }

    /// A total order that follows time.
    pub fn order(&self) -> impl Ord {
        let place = (self.height, self.log_index, &self.tx, self.position);
        (self.time, &self.chain, place)
    }

    /// The name of the cursor that brings this protocol's legs on `chain`.
    pub fn feed_on(&self, chain: &str) -> String {
        match self.protocol == xchain::PROTOCOL {
            true => xchain::feed(chain),
            false => chain.to_owned(),
        }
    }

    pub fn feed(&self) -> String {
        self.feed_on(&self.chain)
    }

    /// As users see it: flat, and without what only matching needs.
    pub fn published(&self) -> serde_json::Value {
        let mut fields = serde_json::json!(self);
        let map = fields.as_object_mut().expect("a leg is a struct");
        map.retain(|name, _| !["group", "pairing", "details", "deadline"].contains(&name.as_str()));
        map.extend(
            self.details
                .iter()
                .map(|(name, it)| (name.clone(), it.as_str().into())),
        );
        fields
    }

    pub fn with(mut self, detail: &str, value: impl ToString) -> Self {
        self.details.insert(detail.into(), value.to_string());
        self
    }
}

/// A hash of all that two legs of one transfer must agree on, and then a slice of time.
///
/// Keyed legs have slice 0. Those without a key are cut into slices as wide as their window, so that
/// all candidates of a leg lie in its own slice and the two beside it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Group(pub FixedBytes<20>);

impl Group {
    /// Keeps the neighbours of every slice clear of 0.
    const FIRST_SLICE: u32 = 8;

    pub fn of(terms: &[&[u8]]) -> Self {
        Self(digest(terms).concat_const(FixedBytes::<4>::ZERO))
    }

    pub fn sliced(terms: &[&[u8]], time: u64, window_seconds: u64) -> Self {
        let slice = (time / (window_seconds + 1)).min(i32::MAX as u64) as u32;
        Self::of(terms).at(slice + Self::FIRST_SLICE)
    }

    pub fn is_sliced(self) -> bool {
        self.slice() != 0
    }

    /// Itself, and the slices on either side if it is one.
    pub fn vicinity(self) -> impl Iterator<Item = Self> {
        let (slice, reach) = (self.slice(), u32::from(self.is_sliced()));
        (slice - reach..=slice + reach).map(move |slice| self.at(slice))
    }

    /// The id of the group's `nth` transfer, which is the same whichever leg comes first.
    pub fn transfer_id(self, nth: usize) -> B128 {
        digest(&[self.0.as_slice(), &(nth as u64).to_be_bytes()])
    }

    fn slice(self) -> u32 {
        u32::from_be_bytes([16, 17, 18, 19].map(|at| self.0[at]))
    }

    fn at(mut self, slice: u32) -> Self {
        self.0[16..].copy_from_slice(&slice.to_be_bytes());
        self
    }
}

/// Ids that users keep are made of this, so it must never change.
fn digest(parts: &[&[u8]]) -> B128 {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(&(part.len() as u64).to_be_bytes());
        hasher.update(part);
    }
    B128::from_slice(&hasher.finalize().as_bytes()[..16])
}

pub fn id_text(id: B128) -> String {
    hex(id).split_off(2)
}
