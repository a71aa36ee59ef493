//! A sparse tree as the protocol defines it, hashed through all 256 levels each time.

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};
use xchaind::chain::ChainId;

pub type Hash = [u8; 32];

pub fn sha256(bytes: impl AsRef<[u8]>) -> Hash {
    Sha256::digest(bytes).into()
}

pub fn hex(hash: Hash) -> String {
    hash.map(|byte| format!("{byte:02x}")).concat()
}

pub fn padded(amount: &str) -> String {
    let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
    format!("{whole}.{fraction:0<18}")
}

#[derive(Clone, Default)]
pub struct Model(pub BTreeMap<Hash, Hash>);

impl Model {
    /// In `key` and `value`, `|` separates fields.
    pub fn set(&mut self, key: &str, value: Option<String>) {
        let hash = |text: &str| sha256(text.replace('|', "\0"));
        match value {
            Some(value) => self.0.insert(hash(key), hash(&format!("|{value}"))),
            None => self.0.remove(&hash(key)),
        };
    }

    pub fn set_amount(
        &mut self,
        domain: &str,
        chain: ChainId,
        address: &str,
        tick: &str,
        amount: &str,
    ) {
        let key = format!(
            "XCHAIN_{domain}|{}|{}|{address}|{tick}",
            chain.coin, chain.network
        );
        self.set(&key, (amount != "0").then(|| padded(amount)));
    }

    pub fn root(&self) -> Hash {
        let node = |[left, right]: [Hash; 2]| sha256([&[1][..], &left, &right].concat());
        let (mut level, mut empty) = (
            Vec::from_iter(self.0.clone()),
            sha256("\x02XCHAIN_EMPTY_LEAF"),
        );
        for depth in (0..256).rev() {
            let mut parents: Vec<(Hash, [Hash; 2])> = Vec::new();
            for (mut path, hash) in level {
                let bit = 0x80 >> (depth % 8);
                let is_right = path[depth / 8] & bit != 0;
                path[depth / 8] &= !bit;
                if parents.last().is_none_or(|last| last.0 != path) {
                    parents.push((path, [empty; 2]));
                }
                parents.last_mut().unwrap().1[usize::from(is_right)] = hash;
            }
            level = parents
                .into_iter()
                .map(|(path, pair)| (path, node(pair)))
                .collect();
            empty = node([empty; 2]);
        }
        level.first().map_or(empty, |root| root.1)
    }
}
