//! Unkeyed BLAKE3, from its specification. It only names MWEB kernels, so it is short, not fast.

type Words = [u32; 8];

const IV: Words = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
/// The state words that a round mixes: four columns, then four diagonals.
#[rustfmt::skip]
const MIXES: [[usize; 4]; 8] = [
    [0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15],
    [0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14],
];
const BLOCK_BYTES: usize = 64;
const CHUNK_BYTES: usize = 1024;

const CHUNK_START: u32 = 1;
const CHUNK_END: u32 = 2;
const PARENT: u32 = 4;
const ROOT: u32 = 8;

pub(super) fn hash(input: &[u8]) -> [u8; 32] {
    subtree(input, 0, ROOT)
}

fn subtree(input: &[u8], first_chunk: usize, root: u32) -> [u8; 32] {
    let words = if input.len() > CHUNK_BYTES {
        let (left, right) = input.split_at(input.len().next_power_of_two() / 2);
        let right_chunk = first_chunk + left.len() / CHUNK_BYTES;
        let children = [subtree(left, first_chunk, 0), subtree(right, right_chunk, 0)];
        compress(IV, children.as_flattened(), 0, PARENT | root)
    } else {
        let (mut words, mut rest, mut start) = (IV, input, CHUNK_START);
        while rest.len() > BLOCK_BYTES {
            words = compress(words, &rest[..BLOCK_BYTES], first_chunk, start);
            (rest, start) = (&rest[BLOCK_BYTES..], 0);
        }
        compress(words, rest, first_chunk, start | CHUNK_END | root)
    };
    std::array::from_fn(|i| words[i / 4].to_le_bytes()[i % 4])
}

fn compress(chain: Words, block: &[u8], chunk: usize, flags: u32) -> Words {
    let byte = |i: usize| block.get(i).copied().unwrap_or(0);
    let mut message: [u32; 16] =
        std::array::from_fn(|i| u32::from_le_bytes(std::array::from_fn(|j| byte(4 * i + j))));
    let mut state = [0; 16];
    state[..8].copy_from_slice(&chain);
    state[8..12].copy_from_slice(&IV[..4]);
    state[12..].copy_from_slice(&[chunk as u32, 0, block.len() as u32, flags]);

    for _round in 0..7 {
        for ([a, b, c, d], pair) in MIXES.into_iter().zip(message.chunks(2)) {
            for (word, turn_d, turn_b) in [(pair[0], 16, 12), (pair[1], 8, 7)] {
                state[a] = state[a].wrapping_add(state[b]).wrapping_add(word);
                state[d] = (state[d] ^ state[a]).rotate_right(turn_d);
                state[c] = state[c].wrapping_add(state[d]);
                state[b] = (state[b] ^ state[c]).rotate_right(turn_b);
            }
        }
        message = PERMUTATION.map(|i| message[i]);
    }
    std::array::from_fn(|i| state[i] ^ state[i + 8])
}
