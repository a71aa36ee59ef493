//! State that is held in memory and mirrors keyed tables.

use super::registry::{MalformedRow, Row, Table};

/// The in-memory state of the decoder or of the ledger.
///
/// Start-up and reorgs take the same path. A start `put`s every row of `TABLES`. A reorg `remove`s
/// the rows that the undone blocks added, then `put`s back those that they altered or removed, so
/// it costs what those blocks cost. Rows come in no particular order, and `settle` follows both.
pub trait LiveState {
    /// The keyed tables that the state is rebuilt from. Rows of other tables are not passed in.
    const TABLES: &'static [&'static Table];

    /// Takes in a stored row, in place of any with the same key.
    fn put(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow>;

    /// Forgets a row, which is given as it was first inserted. It may be gone already.
    fn remove(&mut self, table: &Table, row: Row) -> Result<(), MalformedRow>;

    /// Checks what the rows add up to, and says what is wrong if they cannot be right.
    fn settle(&mut self) -> Result<(), String> {
        Ok(())
    }
}

/// The `TABLES` of a state that is made of others.
macro_rules! tables_of {
    ($($part:ty),+) => {{
        const PARTS: &[&[&$crate::storage::registry::Table]] = &[$(<$part>::TABLES),+];
        &const { $crate::storage::live::joined::<{ 0 $(+ <$part>::TABLES.len())+ }>(PARTS) }
    }};
}

pub(crate) use tables_of;

pub(crate) const fn joined<const N: usize>(parts: &[&[&'static Table]]) -> [&'static Table; N] {
    let (mut all, mut part, mut filled) = ([parts[0][0]; N], 0, 0);
    while part < parts.len() {
        let (_, rest) = all.split_at_mut(filled);
        rest.split_at_mut(parts[part].len())
            .0
            .copy_from_slice(parts[part]);
        filled += parts[part].len();
        part += 1;
    }
    all
}
