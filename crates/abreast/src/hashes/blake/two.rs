//! BLAKE2b and BLAKE2s (RFC 7693).
//!
//! Words 8 and 9 of a state count the bytes so far.

use abreast_lanes::{Line, Vector, Word, inlined};

use super::{Blake, IV_32, blake_kernels};
use crate::algorithm::Parameters;
use crate::framing::Framing;
use crate::hashes::Family;

pub static FAMILY_B: Family = Family::new(
    Framing::with_flag(128),
    80,
    blake_kernels! {
        Blake2b, u64, portable: 0.96, sse2: 1.2, avx2: 2.6, avx512: 5.0, solo: 0.8 (IceLake 1.3), neon: 0.9
    },
);
pub static FAMILY_S: Family = Family::new(
    Framing::with_flag(64),
    40,
    blake_kernels! {
        Blake2s, u32, portable: 0.55, sse2: 1.3, avx2: 3.0, avx512: 6.0, solo: 0.46 (IceLake 0.85), neon: 1.0
    },
);

pub static PARAMETERS_B: Parameters =
    Parameters { by_digest_len: initial_states::<64, 2>(IV_64, 8).as_flattened(), set_key_len };
pub static PARAMETERS_S: Parameters =
    Parameters { by_digest_len: initial_states::<32, 1>(IV_64, 4).as_flattened(), set_key_len };

/// The initial words of SHA-512. Their high halves are those of SHA-256.
const IV_64: [u64; 8] = [
    0x6a09e667f3bcc908,
    0xbb67ae8584caa73b,
    0x3c6ef372fe94f82b,
    0xa54ff53a5f1d36f1,
    0x510e527fade682d1,
    0x9b05688c2b3e6c1f,
    0x1f83d9abfb41bd6b,
    0x5be0cd19137e2179,
];

const SIGMA: [[usize; 16]; 10] = [
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
    [14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3],
    [11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4],
    [7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8],
    [9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13],
    [2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9],
    [12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11],
    [13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10],
    [6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5],
    [10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0],
];

/// The state for each length of digest from 1 to `COUNT`, with words that are the high `word_len`
/// bytes of `iv`'s. The parameter block of section 2.5 is added to the first four bytes: the
/// digest's length, the key's length, and a fan-out and depth of one.
const fn initial_states<const COUNT: usize, const LINES: usize>(
    iv: [u64; 8],
    word_len: usize,
) -> [[Line; LINES]; COUNT] {
    let mut states = [[[0; 64]; LINES]; COUNT];
    let mut index = 0;
    while index < COUNT {
        let line = &mut states[index][0];
        let mut at = 0;
        while at < 8 * word_len {
            line[at] = iv[at / word_len].to_le_bytes()[8 - word_len + at % word_len];
            at += 1;
        }
        line[0] ^= index as u8 + 1;
        line[2] ^= 1;
        line[3] ^= 1;
        index += 1;
    }
    states
}

fn set_key_len(state: &mut [Line], len: u8) {
    state[0][1] ^= len;
}

pub(super) trait Blake2: 'static {
    type Word: Word;
    const IV: [Self::Word; 8];
    const ROTATIONS: [u32; 4];
    const WORD_ORDERS: &[[usize; 16]];
}

pub(super) struct Blake2b;

impl Blake2 for Blake2b {
    type Word = u64;
    const IV: [u64; 8] = IV_64;
    const ROTATIONS: [u32; 4] = [32, 24, 16, 63];
    /// The last two of its twelve rounds start the table again.
    const WORD_ORDERS: &[[usize; 16]] = &{
        let [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9] = SIGMA;
        [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s0, s1]
    };
}

pub(super) struct Blake2s;

impl Blake2 for Blake2s {
    type Word = u32;
    const IV: [u32; 8] = IV_32;
    const ROTATIONS: [u32; 4] = [16, 12, 8, 7];
    const WORD_ORDERS: &[[usize; 16]] = &SIGMA;
}

impl<H: Blake2> Blake for H {
    type Word = H::Word;
    const IV: [H::Word; 8] = <H as Blake2>::IV;
    const ROTATIONS: [u32; 4] = <H as Blake2>::ROTATIONS;
    const WORD_ORDERS: &[[usize; 16]] = <H as Blake2>::WORD_ORDERS;
    const FEEDS_FORWARD: bool = true;

    #[inline(always)]
    fn last_row<V: Vector<Word = H::Word>>(
        isa: V::Isa,
        [low, high, ..]: &mut [V; 4],
        len: V,
        is_last: V,
    ) -> [V; 4] {
        // A block is short, so the sum has wrapped exactly if its top bit went from one to zero.
        let sum = *low + len;
        (*low, *high) = (sum, *high + (*low & !sum).shr(H::Word::BITS - 1));
        let iv = inlined!(|i: usize| V::splat(isa, <H as Blake2>::IV[i]));
        [iv(4) ^ *low, iv(5) ^ *high, iv(6) ^ is_last, iv(7)]
    }
}
