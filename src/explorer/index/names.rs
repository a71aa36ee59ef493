//! Addresses or ticks, by id and by text.

use std::sync::Arc;

use foldhash::HashMap;

use super::tail::Tail;
use crate::explorer::cells::Read;
use crate::storage::StoreError;
use crate::storage::registry::Value;
use crate::storage::sql::Connection;

#[derive(Default)]
pub struct Names {
    /// In the order of their ids.
    names: Vec<Name>,
    positions: HashMap<Arc<str>, usize>,
    tail: Tail,
}

pub struct Name {
    pub id: u64,
    pub text: Box<str>,
    pub folded: Arc<str>,
    /// Whether every node gives it this id, so that an action may say `^id`.
    pub is_agreed: bool,
}

/// The ledger takes spellings that differ only so for one name.
pub fn fold(text: &str) -> String {
    text.trim_end_matches(' ').to_lowercase()
}

impl Names {
    pub fn get(&self, id: u64) -> Option<&Name> {
        // Ids count from 1, but a followed database may have gaps.
        let usual = self.names.get((id as usize).wrapping_sub(1));
        usual.filter(|name| name.id == id).or_else(|| {
            let found = self.names.binary_search_by_key(&id, |name| name.id);
            self.names.get(found.ok()?)
        })
    }

    pub fn text(&self, id: u64) -> Option<&str> {
        self.get(id).map(|name| &*name.text)
    }

    pub fn find(&self, text: &str) -> Option<&Name> {
        (self.positions.get(fold(text).as_str())).map(|position| &self.names[*position])
    }

    pub fn iter(&self) -> impl Iterator<Item = &Name> {
        self.names.iter()
    }

    pub(super) async fn advance(
        &mut self,
        db: &mut Connection,
        table: &str,
        column: &str,
    ) -> Result<(), StoreError> {
        let add = |id, row: &[Value]| {
            let text = row[0].text().unwrap_or_default();
            let folded = Arc::<str>::from(fold(text));
            (self.positions.entry(folded.clone())).or_insert(self.names.len());
            self.names.push(Name {
                id,
                text: text.into(),
                folded,
                is_agreed: row[1] != Value::Null,
            });
        };
        let (columns, from) = (format!("m.{column}, m.block_index"), format!("{table} m"));
        self.tail.read(db, &columns, &from, add).await
    }
}
