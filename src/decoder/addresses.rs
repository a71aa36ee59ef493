//! The addresses that the chain has mentioned, and which of them have shown a public key.
//!
//! Addresses that are equal under `utf8mb3_unicode_ci` are one, spelled as it was first seen.

use foldhash::HashMap;

use crate::protocol::collation::unicode_ci_key;
use crate::storage::changes::Changes;
use crate::storage::registry::decoder::{IndexAddress, KnownAddress, Pubkey};
use crate::storage::registry::{Cell, TableRow};

#[derive(Debug, Default)]
pub(super) struct Addresses(HashMap<String, KnownAddress>);

impl Addresses {
    pub fn put(&mut self, row: KnownAddress) {
        self.0.insert(unicode_ci_key(&row.address_id), row);
    }

    pub fn remove(&mut self, row: &KnownAddress) {
        self.0.remove(&unicode_ci_key(&row.address_id));
    }

    pub fn spelling(&self, address: &str) -> Option<&str> {
        Some(&self.0.get(&unicode_ci_key(address))?.address_id)
    }

    /// The spelling to store for an address, which becomes known if it was not.
    pub fn intern(&mut self, address: &str, changes: &mut Changes) -> String {
        let address = fitted(address);
        let key = unicode_ci_key(&address);
        if key.is_empty() {
            return key;
        }
        let known = self.0.entry(key).or_insert_with(|| {
            let row = KnownAddress {
                address_id: address,
                pubkey_block_index: None,
            };
            changes.insert(row.clone());
            row
        });
        known.address_id.clone()
    }

    /// Stores the first key that an address shows *after* it has become known.
    pub fn offer_pubkey(&mut self, address: &str, key: &[u8], height: u64, changes: &mut Changes) {
        let known = self.0.get_mut(&unicode_ci_key(address));
        let Some(known) = known.filter(|known| known.pubkey_block_index.is_none()) else {
            return;
        };
        let before = known.clone();
        known.pubkey_block_index = Some(height);
        changes.replace(Some(before), Some(known.clone()));
        changes.insert(Pubkey {
            address_id: known.address_id.clone(),
            pubkey: hex_simd::encode_to_string(key, hex_simd::AsciiCase::Lower),
            id: None,
        });
    }
}

/// Whether the text is still the same address once it has been made to fit its column.
pub(super) fn can_store(address: &str) -> bool {
    address.chars().all(|c| c <= '\u{ffff}')
        && unicode_ci_key(address) == unicode_ci_key(&fitted(address))
}

fn fitted(address: &str) -> String {
    let table = IndexAddress::TABLE;
    let column = &table.columns[table.position("address")];
    String::from_value(column.kind.fit(address.to_owned().into_value())).unwrap_or_default()
}
