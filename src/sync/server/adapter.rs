//! Turns what the node's own writers commit, in the registry's rows, into the catalogue's.

use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::{Header, Roots, StoredRow, WireBlock};
use crate::storage::catalogue::{Stored, Travel};
use crate::storage::changes::{BlockDelta, Change};
use crate::storage::registry::{Cell, Kind, Row, Scope, Table, Value};
use crate::storage::{Database, Ids, LookupNames, Reader, Restored, Selection, StoreError};
use crate::sync::Variant;

pub struct Adapter<'a> {
    database: Database,
    names: &'a LookupNames,
    /// `None` for a table that no frame carries.
    layouts: HashMap<&'static Table, Option<Layout>>,
}

struct Layout {
    stored: &'static Stored,
    /// For each stored column, its place in the registry's row, or else what it holds.
    sources: Vec<Result<usize, Value>>,
}

impl<'a> Adapter<'a> {
    pub fn new(database: Database, names: &'a LookupNames) -> Self {
        Self {
            database,
            names,
            layouts: HashMap::default(),
        }
    }

    pub fn header(&self, delta: &BlockDelta) -> Header {
        let block = only_row(delta, "blocks").expect("a block has a row in `blocks`");
        let hashes = Header::hash_names(self.database).iter();
        let hashes = hashes.map(|name| self.cell(block, &format!("{name}_id")));
        let numbers = ["block_index", "block_time"].map(|name| self.cell(block, name));
        Header::from_values(numbers.into_iter().chain(hashes))
    }

    pub fn block(&mut self, delta: &BlockDelta) -> WireBlock {
        let roots = only_row(delta, "state_tree_roots");
        let root = |name| String::from_value(self.cell(roots?, name));
        let mut block = WireBlock {
            is_complete: true,
            header: self.header(delta),
            roots: Roots {
                balances: root("balances_root"),
                block_merkle: root("block_merkle_root"),
                state: root("state_root"),
            },
            added: self.lookup_rows(delta),
            updated: Vec::new(),
            removed: Vec::new(),
        };
        // A keyed row may change more than once: whether it was there before, and its last change.
        let mut keyed = IndexMap::<_, (bool, &Change), foldhash::fast::RandomState>::default();
        for change in delta.changes.iter() {
            match (self.layout(change.table), change.table.scope) {
                (None, _) => {}
                (Some(_), Scope::Keyed(_)) => {
                    let key = (change.table, change.table.key_of(change.row()));
                    let first = (change.before.is_some(), change);
                    keyed.entry(key).or_insert(first).1 = change;
                }
                (Some(layout), _) => block.added.push(layout.widen(change.row())),
            }
        }
        for (existed, change) in keyed.into_values() {
            let rows = match (existed, change.after.is_some()) {
                (false, true) => &mut block.added,
                (true, true) => &mut block.updated,
                (true, false) => &mut block.removed,
                (false, false) => continue,
            };
            rows.extend(self.layout(change.table).map(|it| it.widen(change.row())));
        }
        block
    }

    /// All that the block mentions, in unsent tables too, so that a follower's lookups stay whole.
    fn lookup_rows(&mut self, delta: &BlockDelta) -> Vec<StoredRow> {
        let (mut rows, mut seen, names) = (Vec::new(), HashSet::default(), self.names);
        for change in delta.changes.iter() {
            for (column, cell) in change.table.columns.iter().zip(change.row()) {
                if let (Kind::Lookup(table), Value::Int(id)) = (column.kind, cell)
                    && seen.insert((table, *id))
                    && let Some(text) = names.text(table, *id)
                    && let Some(layout) = self.layout(table)
                {
                    rows.push(layout.widen(&[cell.clone(), text.clone()]));
                }
            }
        }
        rows
    }

    fn layout(&mut self, table: &'static Table) -> Option<&Layout> {
        let database = self.database;
        let layout = self.layouts.entry(table).or_insert_with(|| {
            let stored = database.stored(table.name);
            let stored = stored.filter(|it| Variant::AllTables.carries(database, it))?;
            let columns = stored.table.columns.iter().zip(&stored.defaults);
            let sources = columns.map(|(column, default)| {
                let place = table.columns.iter().position(|it| it.name == column.name);
                place.ok_or_else(|| default.value().unwrap_or(Value::Null))
            });
            let sources = sources.collect();
            Some(Layout { stored, sources })
        });
        layout.as_ref()
    }

    /// With text for a lookup id.
    fn cell(&self, change: &Change, column: &str) -> Value {
        let position = change.table.position(column);
        match (change.table.columns[position].kind, &change.row()[position]) {
            (Kind::Lookup(table), Value::Int(id)) => self.names.text(table, *id).cloned(),
            (_, value) => Some(value.clone()),
        }
        .unwrap_or(Value::Null)
    }
}

impl Layout {
    fn widen(&self, row: &[Value]) -> StoredRow {
        let cell = |source: &Result<usize, Value>| match source {
            Ok(place) => row.get(*place).cloned().unwrap_or(Value::Null),
            Err(default) => default.clone(),
        };
        (self.stored, self.sources.iter().map(cell).collect())
    }
}

fn only_row<'a>(delta: &'a BlockDelta, table: &str) -> Option<&'a Change> {
    let mut changes = delta.changes.iter();
    changes.find(|change| change.table.name == table && change.after.is_some())
}

/// The rows of earlier actions that unwinding put back, as they are stored now.
pub async fn restored_rows(
    reader: &mut Reader,
    database: Database,
    restored: &Restored,
) -> Result<Vec<StoredRow>, StoreError> {
    let mut keys = IndexMap::<&Table, Ids>::new();
    for (table, row) in restored.put_back() {
        if let [Value::Int(key)] = table.key_of(row)[..] {
            keys.entry(table).or_default().insert(key as u64);
        }
    }
    let mut rows = Vec::new();
    for (table, ids) in keys {
        let stored = database.stored(table.name);
        if let Some(stored) = stored.filter(|it| matches!(it.travel, Travel::ByAction(_))) {
            let keep = |row: &[Value]| rows.push((stored, Row::from(row)));
            let selection = Selection::among(stored, table.key_columns()[0], ids);
            selection.for_each(reader.connection(), keep).await?;
        }
    }
    Ok(rows)
}
