//! SHA-256 of sixteen stems at once, one in each lane of an AVX-512 register.
//!
//! Each hash of a stem waits for the one below it, which leaves the CPU's SHA unit mostly idle.

use fearless_simd::{Avx512, Level, Simd, SimdBase, u32x16};

use super::hash::{DEPTH, EMPTY, Hash, INITIAL_STATE, NODE_INPUT_BITS, NODE_PREFIX, from_words};
use super::leaves::{Leaf, STEM_DEPTH};

/// The same word of sixteen inputs.
type Words = u32x16<Avx512>;

/// Fewer leaves are quicker one by one.
const FEWEST_LEAVES: usize = 5;

const ROUND_CONSTANTS: [u32; 64] = [
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
];

/// Takes up to `LANES` leaves. Returns false, having done nothing, if it is not the quicker way.
pub fn hash_stems(leaves: &mut [Leaf]) -> bool {
    let Some(simd) = Level::new()
        .as_avx512()
        .filter(|_| leaves.len() >= FEWEST_LEAVES)
    else {
        return false;
    };
    // Only what is inlined into this closure is compiled for AVX-512.
    simd.vectorize(
        #[inline(always)]
        || climb(simd, leaves),
    );
    true
}

#[inline(always)]
fn climb(simd: Avx512, leaves: &mut [Leaf]) {
    let zero = Words::splat(simd, 0);
    let (mut keys, mut hashes) = ([zero; 8], [zero; 8]);
    for (lane, leaf) in leaves.iter().enumerate() {
        for at in 0..8 {
            keys[at][lane] = word(&leaf.key, at);
            hashes[at][lane] = word(&leaf.value, at);
        }
    }
    for (depth, empty) in (STEM_DEPTH..DEPTH).rev().zip(EMPTY.iter()) {
        let is_right = zero - ((keys[depth / 32] >> (31 - depth as u32 % 32)) & 1);
        let mut children = [zero; 16];
        for at in 0..8 {
            let swap = (hashes[at] ^ word(empty, at)) & is_right;
            children[at] = swap ^ hashes[at];
            children[at + 8] = swap ^ word(empty, at);
        }
        hashes = node(zero, children);
    }
    for (lane, leaf) in leaves.iter_mut().enumerate() {
        leaf.stem = from_words(hashes.map(|words| words[lane]));
    }
}

#[inline(always)]
fn word(hash: &Hash, at: usize) -> u32 {
    u32::from_be_bytes(hash.as_chunks().0[at])
}

#[inline(always)]
fn node(zero: Words, children: [Words; 16]) -> [Words; 8] {
    // The prefix moves every byte of the children along by one.
    let (mut first, mut second) = ([zero; 16], [zero; 16]);
    let mut carried = zero + u32::from(NODE_PREFIX);
    for at in 0..16 {
        first[at] = (carried << 24) | (children[at] >> 8);
        carried = children[at];
    }
    second[0] = (carried << 24) | 0x0080_0000;
    second[15] = zero + u32::from(NODE_INPUT_BITS);
    let mut state = [zero; 8];
    for at in 0..8 {
        state[at] += INITIAL_STATE[at];
    }
    compress(compress(state, first), second)
}

#[inline(always)]
fn compress(before: [Words; 8], mut schedule: [Words; 16]) -> [Words; 8] {
    let mut state = before;
    for (pass, constants) in ROUND_CONSTANTS.as_chunks::<16>().0.iter().enumerate() {
        // Unrolled, so that the schedule stays in registers.
        macro_rules! rounds {
            ($($at:literal)+) => {
                if pass > 0 {
                    $(schedule[$at] = next_word(&schedule, $at);)+
                }
                $(state = round(state, schedule[$at] + constants[$at]);)+
            };
        }
        rounds!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
    for at in 0..8 {
        state[at] += before[at];
    }
    state
}

#[inline(always)]
fn next_word(schedule: &[Words; 16], at: usize) -> Words {
    let (early, late) = (schedule[(at + 1) % 16], schedule[(at + 14) % 16]);
    let sigma0 = rotate(early, 7) ^ rotate(early, 18) ^ (early >> 3);
    let sigma1 = rotate(late, 17) ^ rotate(late, 19) ^ (late >> 10);
    schedule[at] + sigma0 + schedule[(at + 9) % 16] + sigma1
}

#[inline(always)]
fn round([a, b, c, d, e, f, g, h]: [Words; 8], input: Words) -> [Words; 8] {
    let (choice, majority) = (g ^ (e & (f ^ g)), (a & b) | (c & (a | b)));
    let first = h + input + choice + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25));
    let second = majority + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22));
    [first + second, a, b, c, d + first, e, f, g]
}

#[inline(always)]
fn rotate(words: Words, bits: u32) -> Words {
    (words >> bits) | (words << (32 - bits))
}

#[cfg(test)]
mod tests {
    use super::super::hash::{leaf, lift};
    use super::*;

    #[test]
    fn every_lane_agrees_with_the_sha2_crate() {
        for count in [FEWEST_LEAVES, 16] {
            let mut leaves = Vec::from_iter((0..count).map(|lane| Leaf {
                key: leaf(&format!("key {lane}")),
                value: leaf(&format!("value {lane}")),
                stem: Hash::default(),
            }));
            if hash_stems(&mut leaves) {
                for leaf in leaves {
                    assert_eq!(leaf.stem, lift(leaf.value, &leaf.key, DEPTH, STEM_DEPTH));
                }
            }
        }
    }
}
