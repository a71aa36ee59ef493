//! The trees as rows of `node_tree_leaves`. Branches are rebuilt from them.

use super::{Commitment, Hash, Leaf, SparseTree, Tree};
use crate::storage::live::LiveState;
use crate::storage::registry::indexer::commitment::TreeLeaf;
use crate::storage::registry::{MalformedRow, Row, Table, TableRow};

impl Tree {
    pub(super) fn row(self, leaf: &Leaf) -> TreeLeaf {
        TreeLeaf {
            path: leaf.key.to_vec(),
            tree: self as u8,
            hashes: [leaf.value, leaf.stem].concat(),
        }
    }
}

impl Commitment {
    /// The rows that the store should hold.
    pub fn rows(&self) -> impl Iterator<Item = TreeLeaf> {
        Tree::ALL.into_iter().flat_map(|tree| {
            let leaves = self.trees[tree as usize].leaves();
            leaves.map(move |leaf| tree.row(leaf))
        })
    }

    fn restore(&mut self, row: Row) -> Result<(&mut SparseTree, Leaf), MalformedRow> {
        let malformed = |column| MalformedRow {
            table: TreeLeaf::TABLE.name,
            column,
        };
        let row = TreeLeaf::from_row(row)?;
        let key = Hash::try_from(row.path).map_err(|_| malformed("path"))?;
        let (&[value, stem], []) = row.hashes.as_chunks() else {
            return Err(malformed("hashes"));
        };
        self.stake_set = None;
        let tree = self.trees.get_mut(usize::from(row.tree));
        Ok((tree.ok_or(malformed("tree"))?, Leaf { key, value, stem }))
    }
}

impl LiveState for Commitment {
    const TABLES: &'static [&'static Table] = &[TreeLeaf::TABLE];

    fn put(&mut self, _: &Table, row: Row) -> Result<(), MalformedRow> {
        let (tree, leaf) = self.restore(row)?;
        tree.insert(leaf);
        Ok(())
    }

    fn remove(&mut self, _: &Table, row: Row) -> Result<(), MalformedRow> {
        let (tree, leaf) = self.restore(row)?;
        tree.remove(&leaf.key);
        Ok(())
    }

    /// Hashes the branches now, so that the first block does not wait for it.
    fn settle(&mut self) -> Result<(), String> {
        for tree in &mut self.trees {
            tree.root();
        }
        Ok(())
    }
}
