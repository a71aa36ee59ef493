//! The four hashes of a block: SHA-256 of compact JSON, whose key order is part of the protocol.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::Deref;

use serde::Serialize;
use serde::ser::{SerializeMap, Serializer};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::rules::{Gates, role_of};
use crate::protocol::collation::{bin_cmp, general_ci_cmp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockHashes {
    pub ledger: String,
    pub actions: String,
    pub contracts: String,
    pub state: String,
}

#[derive(Clone, Copy, Serialize)]
pub struct HashedEntry<'a> {
    pub action_index: u64,
    pub address: Option<&'a str>,
    pub tick: Option<&'a str>,
    pub amount: Option<&'a str>,
}

#[derive(Serialize)]
pub struct HashedAction<'a> {
    pub action_index: u64,
    pub tx_index: Option<u64>,
    pub action: Option<&'a str>,
}

/// What a block's hashes cover, with text in place of ids. The lists may come in any order.
#[derive(Default)]
pub struct BlockContent<'a> {
    pub height: u64,
    /// The ledger, actions and contract hashes of the block before, if one is stored.
    pub previous: Option<[Option<&'a str>; 3]>,
    pub credits: Vec<HashedEntry<'a>>,
    pub debits: Vec<HashedEntry<'a>>,
    pub escrows: Vec<HashedEntry<'a>>,
    pub actions: Vec<HashedAction<'a>>,
    pub new_addresses: Vec<(u64, &'a str)>,
    pub new_ticks: Vec<(u64, &'a str)>,
    /// The tick and supply of each token that has an entry.
    pub supplies: Vec<(&'a str, Option<String>)>,
    /// The sorted lists of contracts, stakes, polls and bets, by their path in the preimage, such as
    /// `executions` or `slashes.stakes`. A list that is absent is empty.
    pub other_lists: BTreeMap<&'a str, &'a RawValue>,
}

/// A block's content in the order in which it is hashed, with roles in place of their addresses.
pub struct SortedContent<'a>(BlockContent<'a>);

impl<'a> Deref for SortedContent<'a> {
    type Target = BlockContent<'a>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub(crate) const CONTRACT_LISTS: &[&str] = &[
    "contracts",
    "state",
    "executions",
    "emissions",
    "deposits",
    "withdrawals",
];
const STATE_GROUPS: &[(&str, &[&str])] = &[
    (
        "deactivations",
        &[
            "stakes",
            "delegations",
            "contract_stakes",
            "contract_delegations",
        ],
    ),
    (
        "slashes",
        &["stakes", "unstakes", "contract_stakes", "contract_unstakes"],
    ),
    ("request_status", &["attests", "xcalls"]),
    ("cooldown", &["unstakes", "contract_unstakes"]),
];

type Json = serde_json::Serializer<Vec<u8>>;
type Object<'a> = <&'a mut Json as Serializer>::SerializeMap;
type Written = serde_json::Result<()>;

impl<'a> BlockContent<'a> {
    pub fn hashes(self, gates: &Gates) -> BlockHashes {
        self.sorted().hashes(gates)
    }

    pub fn sorted(mut self) -> SortedContent<'a> {
        for entries in [&mut self.credits, &mut self.debits, &mut self.escrows] {
            entries.sort_by(entry_order);
            for address in entries
                .iter_mut()
                .filter_map(|entry| entry.address.as_mut())
            {
                *address = role_of(address).unwrap_or(address);
            }
        }
        self.actions.sort_by_key(|action| action.action_index);
        self.new_addresses.sort_unstable();
        self.new_ticks.sort_unstable();
        self.supplies.sort_by(|a, b| bin_cmp(a.0, b.0));
        SortedContent(self)
    }
}

impl<'a> SortedContent<'a> {
    pub fn hashes(&self, gates: &Gates) -> BlockHashes {
        BlockHashes {
            ledger: self.chained(0, |object| {
                object.serialize_entry("credits", &self.credits)?;
                object.serialize_entry("debits", &self.debits)?;
                object.serialize_entry("escrows", &self.escrows)
            }),
            actions: self.chained(1, |object| {
                let mut actions = self.actions.iter().enumerate();
                actions.try_for_each(|(position, action)| object.serialize_entry(&position, action))
            }),
            contracts: self.chained(2, |object| self.write_other(object, CONTRACT_LISTS)),
            state: hash(|object| self.write_state(object, gates)),
        }
    }

    fn chained(&self, chain: usize, write: impl FnOnce(&mut Object) -> Written) -> String {
        hash(|object| {
            write(object)?;
            object.serialize_entry("block_index", &self.height)?;
            if let Some(previous) = self.previous {
                object.serialize_entry("previous_hash", &previous[chain])?;
            }
            object.serialize_entry("hash_version", &1)
        })
    }

    fn write_state(&self, object: &mut Object, gates: &Gates) -> Written {
        #[derive(Serialize)]
        struct NewAddress<'a> {
            id: u64,
            address: &'a str,
        }
        #[derive(Serialize)]
        struct NewTick<'a> {
            id: u64,
            tick: &'a str,
        }
        #[derive(Serialize)]
        struct Supply<'a> {
            tick: &'a str,
            supply: &'a Option<String>,
        }

        for &(group, lists) in STATE_GROUPS {
            let lists = lists
                .iter()
                .map(|list| (list, self.other(&format!("{group}.{list}"))));
            object.serialize_entry(group, &InOrder(lists.collect()))?;
        }
        self.write_other(object, &["credits", "anchor_invalid"])?;
        let addresses = self
            .new_addresses
            .iter()
            .map(|&(id, address)| NewAddress { id, address });
        object.serialize_entry("index_addresses_new", &Vec::from_iter(addresses))?;
        let ticks = self
            .new_ticks
            .iter()
            .map(|&(id, tick)| NewTick { id, tick });
        object.serialize_entry("index_tickers_new", &Vec::from_iter(ticks))?;
        if gates.hashed_supply {
            self.write_other(object, &["poll_finalize"])?;
            let supplies = self
                .supplies
                .iter()
                .map(|(tick, supply)| Supply { tick, supply });
            object.serialize_entry("token_supply", &Vec::from_iter(supplies))?;
        }
        if gates.hashed_bets {
            self.write_other(object, &["bet_feed_status", "bet_status"])?;
        }
        object.serialize_entry("block_index", &self.height)?;
        object.serialize_entry("state_hash_version", &1)
    }

    fn write_other(&self, object: &mut Object, lists: &[&str]) -> Written {
        lists
            .iter()
            .try_for_each(|list| object.serialize_entry(list, self.other(list)))
    }

    fn other(&self, path: &str) -> &'a RawValue {
        let empty = || serde_json::from_str("[]").expect("this is JSON");
        self.other_lists.get(path).copied().unwrap_or_else(empty)
    }
}

/// An object whose keys keep their order.
struct InOrder<K, V>(Vec<(K, V)>);

impl<K: Serialize, V: Serialize> Serialize for InOrder<K, V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

fn hash(write: impl FnOnce(&mut Object) -> Written) -> String {
    let mut json = Json::new(Vec::new());
    let written = json.serialize_map(None).and_then(|mut object| {
        write(&mut object)?;
        SerializeMap::end(object)
    });
    written.expect("text and numbers always serialise");
    sha256_hex(&json.into_inner())
}

pub(crate) fn sha256_hex(bytes: &[u8]) -> String {
    hex_simd::encode_to_string(Sha256::digest(bytes), hex_simd::AsciiCase::Lower)
}

pub(crate) fn entry_order(a: &HashedEntry, b: &HashedEntry) -> Ordering {
    let null_first =
        |a: Option<&str>, b: Option<&str>, order: fn(&str, &str) -> Ordering| match (a, b) {
            (Some(a), Some(b)) => order(a, b),
            _ => a.is_some().cmp(&b.is_some()),
        };
    (a.action_index.cmp(&b.action_index))
        .then_with(|| null_first(a.address, b.address, bin_cmp))
        .then_with(|| null_first(a.tick, b.tick, bin_cmp))
        .then_with(|| null_first(a.amount, b.amount, general_ci_cmp))
}
