//! The state commitment and the transparency log, against a model that shares no code with them.

mod activation;
mod journal;
mod log;
pub mod model;
mod stakes;
mod trees;

use xchaind::storage::changes::Changes;
use xchaind::storage::live::LiveState;

use crate::memory::Tables;

/// As a start does.
fn load<S: LiveState>(mut state: S, tables: &Tables) -> Result<S, String> {
    for table in S::TABLES {
        for row in tables.raw(table) {
            state.put(table, row).map_err(|error| error.to_string())?;
        }
    }
    state.settle().map(|()| state)
}

/// As a reorg of one block does.
pub fn undo<S: LiveState>(state: &mut S, block: &Changes) {
    for change in block
        .iter()
        .rev()
        .filter(|change| S::TABLES.contains(&change.table))
    {
        match change.before.clone() {
            Some(row) => state.put(change.table, row).unwrap(),
            None => state.remove(change.table, change.row().clone()).unwrap(),
        }
    }
    state.settle().unwrap();
}
