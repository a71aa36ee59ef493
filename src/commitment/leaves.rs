//! A leaf of a sparse tree, with the one costly hash that depends on nothing else.

use rayon::prelude::*;

use super::hash::{DEPTH, Hash, lift};

/// A leaf keeps its hash at this depth, so a start or a new neighbour costs only the levels above.
/// The few keys that share this many bits are hashed from the bottom. Part of the storage format.
pub(super) const STEM_DEPTH: usize = 28;

/// As many leaves as the widest vector unit hashes at once.
pub(super) const LANES: usize = 16;
/// Fewer are done before a second thread has woken.
pub(super) const PARALLEL_LEAVES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub key: Hash,
    pub value: Hash,
    /// The root of the subtree at `STEM_DEPTH` that holds this leaf alone.
    pub(super) stem: Hash,
}

impl Leaf {
    /// Takes pairs of key and value.
    pub fn grow_all(pairs: impl IntoIterator<Item = (Hash, Hash)>) -> Vec<Self> {
        let unhashed = |(key, value)| Self {
            key,
            value,
            stem: value,
        };
        let mut leaves = Vec::from_iter(pairs.into_iter().map(unhashed));
        match leaves.len() < PARALLEL_LEAVES {
            true => leaves.chunks_mut(LANES).for_each(hash_stems),
            false => leaves.par_chunks_mut(LANES).for_each(hash_stems),
        }
        leaves
    }

    /// The root of the subtree at `depth` that holds this leaf alone.
    pub(super) fn hash_at(&self, depth: usize) -> Hash {
        match depth <= STEM_DEPTH {
            true => lift(self.stem, &self.key, STEM_DEPTH, depth),
            false => lift(self.value, &self.key, DEPTH, depth),
        }
    }
}

fn hash_stems(leaves: &mut [Leaf]) {
    // Unoptimised vector code is slower than `sha2`, which every profile optimises.
    #[cfg(target_arch = "x86_64")]
    if !cfg!(debug_assertions) && super::lanes::hash_stems(leaves) {
        return;
    }
    for leaf in leaves {
        leaf.stem = lift(leaf.value, &leaf.key, DEPTH, STEM_DEPTH);
    }
}
