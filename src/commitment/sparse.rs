//! A Merkle tree of depth 256 that holds only its leaves and the nodes where their paths part.
//!
//! A change marks its path as stale, and `root` hashes each stale path once.

use super::hash::{DEPTH, EMPTY, Hash, lift, node, parent, side};
use super::leaves::{Leaf, PARALLEL_LEAVES};

/// Branches above this depth share their two sides between threads.
const PARALLEL_DEPTH: usize = 3;

#[derive(Default)]
pub struct SparseTree {
    top: Node,
    /// `None` while it is stale.
    root: Option<Hash>,
    changes_since_root: usize,
}

#[derive(Default)]
enum Node {
    /// Only ever the top.
    #[default]
    Empty,
    Leaf(Box<Leaf>),
    Branch(Box<Branch>),
}

struct Branch {
    depth: u8,
    children: [Node; 2],
    /// The children's hashes at the depth just below this branch; `None` while stale.
    hashes: [Option<Hash>; 2],
}

/// The siblings of a path from the root down, without those that are empty subtrees.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct SparseProof {
    /// Has a bit set for each depth whose sibling is listed, the top bit first.
    pub bitmap: [u8; 32],
    pub siblings: Vec<Hash>,
}

impl SparseTree {
    pub fn get(&self, key: &Hash) -> Option<&Leaf> {
        self.top.nearest(key).filter(|leaf| leaf.key == *key)
    }

    /// Returns the leaf that had the same key.
    pub fn insert(&mut self, leaf: Leaf) -> Option<Leaf> {
        self.touch();
        let nearest = self.top.nearest(&leaf.key);
        let parting = nearest.map_or(DEPTH, |nearest| shared_bits(&nearest.key, &leaf.key));
        self.top.insert(leaf, parting)
    }

    pub fn remove(&mut self, key: &Hash) -> Option<Leaf> {
        let leaf = *self.get(key)?;
        self.touch();
        self.top.remove(key);
        Some(leaf)
    }

    /// In the order of their keys.
    pub fn leaves(&self) -> impl Iterator<Item = &Leaf> {
        let mut pending = vec![&self.top];
        std::iter::from_fn(move || {
            loop {
                match pending.pop()? {
                    Node::Empty => {}
                    Node::Leaf(leaf) => return Some(&**leaf),
                    Node::Branch(branch) => pending.extend(branch.children.iter().rev()),
                }
            }
        })
    }

    pub fn root(&mut self) -> Hash {
        let in_parallel = std::mem::take(&mut self.changes_since_root) >= PARALLEL_LEAVES;
        *self
            .root
            .get_or_insert_with(|| self.top.hash_at(0, in_parallel))
    }

    /// Proves the key's value, or that it has none.
    pub fn prove(&mut self, key: &Hash) -> SparseProof {
        let mut proof = SparseProof::default();
        let Some(nearest) = self.top.nearest(key) else {
            return proof;
        };
        let parting = shared_bits(&nearest.key, key);
        let mut node = &mut self.top;
        while node.depth() < parting {
            let Node::Branch(branch) = node else { break };
            let (depth, side) = (usize::from(branch.depth), side(key, branch.depth.into()));
            proof.push(depth, branch.hashes(false)[1 - side]);
            node = &mut branch.children[side];
        }
        if parting < DEPTH {
            proof.push(parting, node.hash_at(parting + 1, false));
        }
        proof
    }

    fn touch(&mut self) {
        self.root = None;
        self.changes_since_root += 1;
    }
}

impl Node {
    fn depth(&self) -> usize {
        match self {
            Self::Branch(branch) => branch.depth.into(),
            Self::Empty | Self::Leaf(_) => DEPTH,
        }
    }

    /// A leaf that shares the most leading bits with the key.
    fn nearest(&self, key: &Hash) -> Option<&Leaf> {
        match self {
            Self::Empty => None,
            Self::Leaf(leaf) => Some(leaf),
            Self::Branch(branch) => branch.children[side(key, branch.depth.into())].nearest(key),
        }
    }

    /// `parting` is the depth at which the leaf's path leaves all others.
    fn insert(&mut self, leaf: Leaf, parting: usize) -> Option<Leaf> {
        match self {
            Self::Branch(branch) if usize::from(branch.depth) < parting => {
                let side = side(&leaf.key, branch.depth.into());
                branch.hashes[side] = None;
                return branch.children[side].insert(leaf, parting);
            }
            Self::Leaf(old) if parting == DEPTH => return Some(std::mem::replace(old, leaf)),
            Self::Empty => *self = Self::Leaf(Box::new(leaf)),
            _ => {
                let mut children = [Self::Leaf(Box::new(leaf)), std::mem::take(self)];
                children.swap(0, side(&leaf.key, parting));
                *self = Self::Branch(Box::new(Branch {
                    depth: parting as u8,
                    children,
                    hashes: [None; 2],
                }));
            }
        }
        None
    }

    /// For a key that is there.
    fn remove(&mut self, key: &Hash) {
        let Self::Branch(branch) = self else {
            *self = Self::Empty;
            return;
        };
        let side = side(key, branch.depth.into());
        branch.hashes[side] = None;
        match &mut branch.children[side] {
            child @ Self::Branch(_) => child.remove(key),
            _ => *self = std::mem::take(&mut branch.children[1 - side]),
        }
    }

    /// The root of the subtree at `depth` that holds this node alone.
    fn hash_at(&mut self, depth: usize, in_parallel: bool) -> Hash {
        match self {
            Self::Empty => EMPTY[DEPTH - depth],
            Self::Leaf(leaf) => leaf.hash_at(depth),
            Self::Branch(branch) => {
                let [left, right] = branch.hashes(in_parallel);
                let (hash, own_depth) = (node(&left, &right), usize::from(branch.depth));
                if own_depth == depth {
                    return hash;
                }
                // All the leaves below share the path above.
                let below = self.nearest(&Hash::default()).expect("a branch has leaves");
                lift(hash, &below.key, own_depth, depth)
            }
        }
    }
}

impl Branch {
    fn hashes(&mut self, in_parallel: bool) -> [Hash; 2] {
        let depth = usize::from(self.depth);
        let in_parallel = in_parallel && depth < PARALLEL_DEPTH;
        let fresh = |hash: &mut Option<Hash>, child: &mut Node| {
            *hash.get_or_insert_with(|| child.hash_at(depth + 1, in_parallel))
        };
        let ([left_hash, right_hash], [left, right]) = (&mut self.hashes, &mut self.children);
        match in_parallel {
            true => rayon::join(|| fresh(left_hash, left), || fresh(right_hash, right)).into(),
            false => [fresh(left_hash, left), fresh(right_hash, right)],
        }
    }
}

impl SparseProof {
    /// The root that the proof leads to from the key's value or its absence; `None` if the bitmap
    /// does not fit the siblings.
    pub fn root(&self, key: &Hash, value: Option<Hash>) -> Option<Hash> {
        let (mut hash, mut listed) = (value.unwrap_or(EMPTY[0]), self.siblings.iter().rev());
        for depth in (0..DEPTH).rev() {
            let sibling = match side(&self.bitmap, depth) {
                0 => &EMPTY[DEPTH - 1 - depth],
                _ => listed.next()?,
            };
            hash = parent(&hash, side(key, depth), sibling);
        }
        listed.next().is_none().then_some(hash)
    }

    fn push(&mut self, depth: usize, sibling: Hash) {
        self.bitmap[depth / 8] |= 0x80 >> (depth % 8);
        self.siblings.push(sibling);
    }
}

fn shared_bits(a: &Hash, b: &Hash) -> usize {
    let differing = a.iter().zip(b).position(|(a, b)| a != b);
    differing.map_or(DEPTH, |at| {
        at * 8 + (a[at] ^ b[at]).leading_zeros() as usize
    })
}
