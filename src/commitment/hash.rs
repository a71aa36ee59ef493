//! The hashes that every tree of the commitment is made of.

use std::sync::LazyLock;

use sha2::block_api::compress256;
use sha2::{Digest, Sha256};

use crate::protocol::{Amount, js};

pub type Hash = [u8; 32];

/// The levels of a sparse tree: one for each bit of a key.
pub const DEPTH: usize = 256;

pub(super) const INITIAL_STATE: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
pub(super) const NODE_PREFIX: u8 = 1;
pub(super) const NODE_INPUT_BITS: u16 = 65 * 8;

/// The root of an empty subtree, by its height.
pub static EMPTY: LazyLock<[Hash; DEPTH + 1]> = LazyLock::new(|| {
    let mut empty = [Sha256::digest(b"\x02XCHAIN_EMPTY_LEAF").into(); DEPTH + 1];
    for height in 0..DEPTH {
        empty[height + 1] = node(&empty[height], &empty[height]);
    }
    empty
});

pub fn hex(hash: &Hash) -> String {
    hex_simd::encode_to_string(hash, hex_simd::AsciiCase::Lower)
}

pub fn leaf(text: &str) -> Hash {
    let hasher = Sha256::new_with_prefix([0]);
    hasher.chain_update(text).finalize().into()
}

pub fn leaf_of_fields(fields: &[&str]) -> Result<Hash, String> {
    join(Sha256::new_with_prefix([0]), fields)
}

/// The place in a sparse tree of what the fields name.
pub fn key(fields: &[&str]) -> Result<Hash, String> {
    join(Sha256::new(), fields)
}

fn join(mut hasher: Sha256, fields: &[&str]) -> Result<Hash, String> {
    for (position, field) in fields.iter().enumerate() {
        if field.contains('\0') {
            return Err(format!("{field:?} holds a NUL, so it cannot be committed"));
        }
        if position > 0 {
            hasher.update([0]);
        }
        hasher.update(field);
    }
    Ok(hasher.finalize().into())
}

/// The input always has 65 bytes, so its padding is written in place.
pub fn node(left: &Hash, right: &Hash) -> Hash {
    let mut blocks = [[0; 64]; 2];
    let input = blocks.as_flattened_mut();
    input[0] = NODE_PREFIX;
    input[1..33].copy_from_slice(left);
    input[33..65].copy_from_slice(right);
    input[65] = 0x80;
    input[126..].copy_from_slice(&NODE_INPUT_BITS.to_be_bytes());
    let mut state = INITIAL_STATE;
    compress256(&mut state, &blocks);
    from_words(state)
}

pub(super) fn from_words(words: [u32; 8]) -> Hash {
    let mut hash = [0; 32];
    for (bytes, word) in hash.as_chunks_mut().0.iter_mut().zip(words) {
        *bytes = word.to_be_bytes();
    }
    hash
}

/// The child, 0 or 1, that a key's path takes from a node at `depth`.
pub(super) fn side(key: &Hash, depth: usize) -> usize {
    usize::from(key[depth / 8] >> (7 - depth % 8) & 1)
}

pub(super) fn parent(child: &Hash, side: usize, sibling: &Hash) -> Hash {
    let pair = [child, sibling];
    node(pair[side], pair[1 - side])
}

/// Carries a hash up a key's path, from depth `from` to depth `to`, past empty subtrees.
pub(super) fn lift(mut hash: Hash, key: &Hash, from: usize, to: usize) -> Hash {
    let empty = &*EMPTY;
    for depth in (to..from).rev() {
        hash = parent(&hash, side(key, depth), &empty[DEPTH - 1 - depth]);
    }
    hash
}

/// An amount as leaves spell it: no leading zeros, and exactly 18 places.
pub fn canonical_amount(text: &str) -> Result<String, String> {
    const PLACES: usize = Amount::LEDGER_PLACES as usize;
    let trimmed = js::trim(text);
    let (whole, fraction) = trimmed.split_once('.').unwrap_or((trimmed, "0"));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|it| it.is_ascii_digit());
    if !is_digits(whole) || !is_digits(fraction) || fraction.len() > PLACES {
        return Err(format!(
            "{text:?} cannot be committed: it is not an unsigned decimal of up to {PLACES} places"
        ));
    }
    let (leading, units) = whole.split_at(whole.len() - 1);
    let leading = leading.trim_start_matches('0');
    Ok(format!("{leading}{units}.{fraction:0<PLACES$}"))
}

/// Zero has no leaf.
pub(super) fn amount_leaf(text: &str) -> Result<Option<Hash>, String> {
    let canonical = canonical_amount(text)?;
    let is_zero = canonical.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    Ok((!is_zero).then(|| leaf(&canonical)))
}
