//! Reading lists, and who a pair of allow and block lists admits.

use super::context::{Context, Name, Token};
use super::verdict::{Check, require_field};
use crate::storage::registry::indexer::state::IdSet;

pub const TICK_LIST: u8 = 1;
pub const ADDRESS_LIST: u8 = 2;
/// How many edits are followed back in search of a list's first version.
const MAX_HOPS: usize = 16;

#[derive(Default)]
pub struct Access {
    allow: Option<IdSet>,
    block: Option<IdSet>,
}

fn is_on(list: &IdSet, address: Name) -> bool {
    address.is_stored_spelling() && list.contains(address.id)
}

impl Access {
    /// For trades and payouts to holders, where an empty allow list restricts nobody.
    pub fn admits(&self, address: Name) -> bool {
        self.allows(address) && !self.blocks(address)
    }

    /// For transfers, where an empty allow list admits nobody.
    pub fn strictly_admits(&self, address: Name) -> bool {
        self.allow.as_ref().is_none_or(|list| is_on(list, address)) && !self.blocks(address)
    }

    pub fn allows(&self, address: Name) -> bool {
        self.allow
            .as_ref()
            .is_none_or(|list| list.ids().is_empty() || is_on(list, address))
    }

    pub fn blocks(&self, address: Name) -> bool {
        self.block.as_ref().is_some_and(|list| is_on(list, address))
    }
}

impl Context<'_> {
    pub fn list_type(&self, action: Option<u64>) -> Option<u8> {
        self.state.lists.get(action?).map(|list| list.list_type)
    }

    /// The LIST that an edit descends from.
    pub fn list_root(&self, mut action: u64) -> u64 {
        let mut seen = Vec::new();
        while seen.len() < MAX_HOPS && !seen.contains(&action) {
            seen.push(action);
            action = self
                .state
                .lists
                .get(action)
                .and_then(|list| list.parent)
                .unwrap_or(action);
        }
        action
    }

    /// A list's items after its edits, where edits count.
    pub fn list_items(&self, action: u64) -> IdSet {
        if !self.gates.list_edits {
            return self.list_items_as_of(action);
        }
        let root = self.list_root(action);
        self.list_items_as_of(
            self.state
                .list_heads
                .get(root)
                .map_or(root, |list| list.head),
        )
    }

    fn list_items_as_of(&self, action: u64) -> IdSet {
        self.state
            .lists
            .get(action)
            .map(|list| list.items.clone())
            .unwrap_or_default()
    }

    pub fn access(&self, allow_list: Option<u64>, block_list: Option<u64>) -> Access {
        let items = |list: Option<u64>| list.map(|action| self.list_items(action));
        Access {
            allow: items(allow_list),
            block: items(block_list),
        }
    }

    /// The coin, and a tick that was never issued, admit everybody.
    pub fn token_access(&self, tick: u64) -> Access {
        let terms = self.state.tokens.get(tick);
        terms
            .map(|terms| self.access(terms.allow_list, terms.block_list))
            .unwrap_or_default()
    }

    /// Holds an address against a token's lists as they were named: this check ignores later edits.
    pub fn check_permitted(&self, token: Token, address: Name, field: &str) -> Check {
        let terms = self.terms(token);
        let items = |list: Option<u64>| list.map(|action| self.list_items_as_of(action));
        let access = Access {
            allow: items(terms.allow_list),
            block: items(terms.block_list),
        };
        require_field(access.strictly_admits(address), field, "not authorized")
    }
}
