//! A Merkle tree over a list, which is padded with empty leaves to a power of two.

use super::hash::{EMPTY, Hash, node};

pub fn root(leaves: Vec<Hash>) -> Hash {
    climb(leaves, |_| {})
}

/// The siblings of a leaf, from the leaf up.
pub fn proof(leaves: Vec<Hash>, index: usize) -> Vec<Hash> {
    let mut siblings = Vec::new();
    climb(leaves, |level| {
        let height = siblings.len();
        siblings.push(*level.get((index >> height) ^ 1).unwrap_or(&EMPTY[height]));
    });
    siblings
}

/// Shows each level below the root to `visit`, without its padding.
fn climb(mut level: Vec<Hash>, mut visit: impl FnMut(&[Hash])) -> Hash {
    let mut height = 0;
    while level.len() > 1 {
        visit(&level);
        let parent = |pair: &[Hash]| node(&pair[0], pair.get(1).unwrap_or(&EMPTY[height]));
        level = level.chunks(2).map(parent).collect();
        height += 1;
    }
    level.pop().unwrap_or(EMPTY[0])
}
