//! The one unit that is committed, undone and published: what a block does to a database.

use bitcoin::BlockHash;

use super::registry::{MalformedRow, Row, Table, TableRow, Value};
use crate::chain::BlockRef;

/// Everything that one coin block changes in one database.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockDelta {
    pub block: BlockRef,
    pub parent: BlockHash,
    pub changes: Changes,
}

/// One row's change: added (no `before`), altered, or removed (no `after`).
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub table: &'static Table,
    pub before: Option<Row>,
    pub after: Option<Row>,
}

impl Change {
    /// The row as it is afterwards or, if it was removed, as it last was.
    pub fn row(&self) -> &Row {
        let row = self.after.as_ref().or(self.before.as_ref());
        row.expect("a change has a row on one side at least")
    }

    /// Roughly the memory that the change holds.
    pub fn size_bytes(&self) -> usize {
        let cells = self.before.iter().chain(&self.after).flatten();
        size_of::<Self>() + cells.map(Value::size_bytes).sum::<usize>()
    }

    pub(super) fn row_mut(&mut self) -> &mut Row {
        let row = self.after.as_mut().or(self.before.as_mut());
        row.expect("a change has a row on one side at least")
    }
}

/// Row changes in the order they happened, which is the order in which lookup ids are assigned.
/// A keyed row may change more than once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes(Vec<Change>);

impl Changes {
    pub fn insert<R: TableRow>(&mut self, row: R) {
        self.replace(None, Some(row));
    }

    /// Adds the row to `table`, whose columns have the same types as those of `R`'s own.
    pub fn insert_into<R: TableRow>(&mut self, table: &'static Table, row: R) {
        self.0.push(Change {
            table,
            before: None,
            after: Some(row.into_row()),
        });
    }

    /// Records a keyed row going from `before` to `after`. Equal rows record nothing.
    pub fn replace<R: TableRow>(&mut self, before: Option<R>, after: Option<R>) {
        let table = R::TABLE;
        let mut push = |before, after| {
            self.0.push(Change {
                table,
                before,
                after,
            });
        };
        match (before.map(R::into_row), after.map(R::into_row)) {
            (before, after) if before == after => {}
            (Some(before), Some(after)) if table.key_of(&before) != table.key_of(&after) => {
                push(Some(before), None);
                push(None, Some(after));
            }
            (before, after) => push(before, after),
        }
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Change> {
        self.0.iter()
    }

    pub(super) fn iter_mut(&mut self) -> std::slice::IterMut<'_, Change> {
        self.0.iter_mut()
    }

    /// The rows that were added to `R`'s table.
    pub fn inserted<R: TableRow>(&self) -> impl Iterator<Item = Result<R, MalformedRow>> {
        self.iter()
            .filter(|change| change.table == R::TABLE && change.before.is_none())
            .filter_map(|change| change.after.clone().map(R::from_row))
    }

    /// Roughly the memory that the changes hold, for bounding batches.
    pub fn size_bytes(&self) -> usize {
        self.iter().map(Change::size_bytes).sum()
    }
}

impl Extend<Change> for Changes {
    fn extend<I: IntoIterator<Item = Change>>(&mut self, changes: I) {
        self.0.extend(changes);
    }
}

impl From<Changes> for Vec<Change> {
    fn from(changes: Changes) -> Self {
        changes.0
    }
}
