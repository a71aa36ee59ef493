//! The text behind the ids in the rows that are being checked.

use foldhash::HashMap;

use super::Cells;
use crate::limits::STEP_CACHE_ROWS;
use crate::storage::StoreError;
use crate::storage::registry::{Cell, Value};
use crate::storage::sql::{Connection, Tuples};

pub struct Names {
    pub addresses: Lookup,
    pub ticks: Lookup,
    pub actions: Lookup,
}

impl Names {
    pub fn new() -> Self {
        let lookup = |select| Lookup {
            select,
            texts: HashMap::default(),
        };
        Self {
            addresses: lookup("SELECT id, address FROM index_addresses"),
            ticks: lookup("SELECT id, tick FROM index_tickers"),
            actions: lookup("SELECT id, action FROM index_actions"),
        }
    }
}

pub struct Lookup {
    select: &'static str,
    texts: HashMap<u64, Option<Box<str>>>,
}

impl Lookup {
    /// Makes `text` answer for these ids, and perhaps no longer for earlier ones.
    pub async fn load(&mut self, db: &mut Connection, ids: Vec<u64>) -> Result<(), StoreError> {
        if self.texts.len() > STEP_CACHE_ROWS {
            self.texts.clear();
        }
        let mut missing: Vec<[Value; 1]> = Vec::new();
        for id in ids {
            self.texts.entry(id).or_insert_with(|| {
                missing.push([id.into_value()]);
                None
            });
        }
        for row in Tuples::matching(self.select, &["id"])
            .fetch(db, &missing)
            .await?
        {
            let mut cells = Cells::of(row);
            let (id, text) = (cells.number(), cells.next::<String>());
            self.texts.insert(id, text.map(Box::from));
        }
        Ok(())
    }

    pub fn text(&self, id: Option<u64>) -> Option<&str> {
        self.texts.get(&id?)?.as_deref()
    }
}
