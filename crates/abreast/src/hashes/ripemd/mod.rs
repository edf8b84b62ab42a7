//! RIPEMD-128 and RIPEMD-160 (Dobbertin, Bosselaers and Preneel, 1996).
//!
//! A block goes through two independent *lines*, the left and the right, each with four or five
//! rounds of sixteen steps. `plain.rs` does one line after the other. Here their steps alternate,
//! so that the CPU works on one line while it waits for the other, even for one message (Nakajima
//! and Matsui).

#[cfg(test)]
mod plain;

use abreast_lanes::{ByteOrder, Vector, scope, unroll};

use super::{Family, initial_state};
use crate::kernel::{Loops, WordHash, WordKernels, word_kernels};

pub static FAMILY_128: Family = Family::of::<Ripemd128>(KERNELS_128.kernels);
pub static LOOPS_128: Loops = KERNELS_128.loops;

const KERNELS_128: WordKernels = word_kernels! {
    Ripemd128, u32,
    any: [
        "portable" Portable at 0.5: On<Scalar>,
    ],
    x86: [
        "sse2" Sse2 at 1.4: On<Words<Xmm>>,
        "sse2-x2" Sse2 if "all-kernels": On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.52 (Zen5 0.75): On<Scalar, Avx2>,
        "avx2" Avx2 at 3.2: On<Words<Ymm>>,
        "avx2-x2" Avx2 if "all-kernels": On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 8.0 (Zen5 6.3): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 8.5 (Zen5 11.1): On<Pair<Words<Zmm>>>,
    ],
    arm: [
        "neon" Neon at 1.2: On<Words<Q>>,
        "neon-x2" Neon at 1.5: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
    ],
    wasm: ["simd128" Simd128 at 1.2: On<Words<V128>>,],
};

pub static FAMILY_160: Family = Family::of::<Ripemd160>(KERNELS_160.kernels);
pub static LOOPS_160: Loops = KERNELS_160.loops;

const KERNELS_160: WordKernels = word_kernels! {
    Ripemd160, u32,
    any: [
        "portable" Portable at 0.36: On<Scalar>,
    ],
    x86: [
        "sse2" Sse2 at 0.8: On<Words<Xmm>>,
        "sse2-x2" Sse2 if "all-kernels": On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.38 (Zen5 0.49): On<Scalar, Avx2>,
        "avx2" Avx2 at 1.7: On<Words<Ymm>>,
        "avx2-x2" Avx2 if "all-kernels": On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 5.0 (Zen5 4.1): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 4.4 (Zen5 7.2): On<Pair<Words<Zmm>>>,
    ],
    arm: [
        "neon" Neon at 0.8: On<Words<Q>>,
        "neon-x2" Neon at 0.9: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
    ],
    wasm: ["simd128" Simd128 at 0.8: On<Words<V128>>,],
};

/// RIPEMD-128 uses the first four words.
pub const INITIAL: abreast_lanes::Line = initial_state(
    &[0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0],
    4,
    ByteOrder::Little,
);

/// The word and the rotation of each step of each round.
struct LineTables {
    words: [[usize; 16]; 5],
    rotations: [[u32; 16]; 5],
}

const LEFT: LineTables = LineTables {
    words: [
        [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15],
        [7, 4, 13, 1, 10, 6, 15, 3, 12, 0, 9, 5, 2, 14, 11, 8],
        [3, 10, 14, 4, 9, 15, 8, 1, 2, 7, 0, 6, 13, 11, 5, 12],
        [1, 9, 11, 10, 0, 8, 12, 4, 13, 3, 7, 15, 14, 5, 6, 2],
        [4, 0, 5, 9, 7, 12, 2, 10, 14, 1, 3, 8, 11, 6, 15, 13],
    ],
    rotations: [
        [11, 14, 15, 12, 5, 8, 7, 9, 11, 13, 14, 15, 6, 7, 9, 8],
        [7, 6, 8, 13, 11, 9, 7, 15, 7, 12, 15, 9, 11, 7, 13, 12],
        [11, 13, 6, 7, 14, 9, 13, 15, 14, 8, 13, 6, 5, 12, 7, 5],
        [11, 12, 14, 15, 14, 15, 9, 8, 9, 14, 5, 6, 8, 6, 5, 12],
        [9, 15, 5, 11, 6, 8, 13, 12, 5, 12, 13, 14, 11, 8, 5, 6],
    ],
};

const RIGHT: LineTables = LineTables {
    words: [
        [5, 14, 7, 0, 9, 2, 11, 4, 13, 6, 15, 8, 1, 10, 3, 12],
        [6, 11, 3, 7, 0, 13, 5, 10, 14, 15, 8, 12, 4, 9, 1, 2],
        [15, 5, 1, 3, 7, 14, 6, 9, 11, 8, 12, 2, 10, 0, 4, 13],
        [8, 6, 4, 1, 3, 11, 15, 0, 5, 12, 2, 13, 9, 7, 10, 14],
        [12, 15, 10, 4, 1, 5, 8, 7, 6, 2, 13, 14, 0, 3, 9, 11],
    ],
    rotations: [
        [8, 9, 9, 11, 13, 15, 15, 5, 7, 7, 8, 11, 14, 14, 12, 6],
        [9, 13, 15, 7, 12, 8, 9, 11, 7, 7, 12, 7, 6, 15, 13, 11],
        [9, 7, 15, 11, 8, 6, 6, 14, 12, 13, 5, 14, 13, 13, 7, 5],
        [15, 5, 8, 11, 14, 14, 6, 14, 6, 9, 12, 9, 12, 5, 15, 8],
        [8, 5, 12, 9, 12, 5, 14, 6, 8, 13, 6, 5, 15, 13, 11, 11],
    ],
};

const K_LEFT: [u32; 5] = [0, 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xa953fd4e];
const K_RIGHT_128: [u32; 4] = [0x50a28be6, 0x5c4dd124, 0x6d703ef3, 0];
const K_RIGHT_160: [u32; 5] = [0x50a28be6, 0x5c4dd124, 0x6d703ef3, 0x7a6d76e9, 0];

impl LineTables {
    /// The word, constant and rotation of step `i` of `round`.
    #[inline(always)]
    fn inputs<'a, V>(&self, x: &'a [V; 16], k: u32, round: usize, i: usize) -> Inputs<'a, V> {
        (&x[self.words[round][i]], k, self.rotations[round][i])
    }
}

type Inputs<'a, V> = (&'a V, u32, u32);

/// The heart of a step: `rol(a + f(b, c, d) + x + k, s)`, where `f` is the bit function number `F`.
///
/// It differs from the plain form in three ways:
///
/// - Only `b` comes from the step just before. So `a + x + k` is summed first, and `f` last.
/// - Functions 1 and 3 are written as selects, which some CPUs do in one instruction.
/// - Functions 2 and 4 need or-not, and vectors have only and-not. So they compute `!f` and
///   subtract it. Since `-!f = f + 1`, that adds one too many, and `k` is lowered by one.
#[inline(always)]
fn mix<V: Vector<Word = u32>, const F: usize>(
    isa: V::Isa,
    [a, b, c, d]: [V; 4],
    (x, k, s): Inputs<'_, V>,
) -> V {
    let k = V::splat(isa, k.wrapping_sub((!V::SCALAR && (F == 2 || F == 4)).into()));
    let early = (a + *x + k).settled();
    let sum = match F {
        0 => early + c.xor3(d, b),
        1 => early + b.select(c, d),
        2 if V::SCALAR => early + ((b | !c) ^ d),
        2 => early - ((!b & c) ^ d),
        3 => early + d.select(b, c),
        _ if V::SCALAR => early + (b ^ (c | !d)),
        _ => early - (b ^ (!c & d)),
    };
    sum.rotl(s)
}

#[inline(always)]
fn step_128<V: Vector<Word = u32>, const F: usize>(
    isa: V::Isa,
    v: &mut [V; 4],
    inputs: Inputs<'_, V>,
) {
    scope!(isa, *v = [v[3], mix::<V, F>(isa, *v, inputs), v[1], v[2]]);
}

#[inline(always)]
fn step_160<V: Vector<Word = u32>, const F: usize>(
    isa: V::Isa,
    v: &mut [V; 5],
    inputs: Inputs<'_, V>,
) {
    scope!(isa, {
        let [a, b, c, d, e] = *v;
        *v = [e, mix::<V, F>(isa, [a, b, c, d], inputs) + e, b, c.rotl(10), d];
    });
}

struct Ripemd128;

impl WordHash for Ripemd128 {
    type Word = u32;
    const ORDER: ByteOrder = ByteOrder::Little;
    const STATE_WORDS: usize = 4;

    #[inline(always)]
    fn compress<V: Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        x: &mut [V; 16],
        mut beside: impl FnMut(usize),
    ) {
        let mut left = [state[0], state[1], state[2], state[3]];
        let mut right = left;
        unroll!(ROUND in 0..4 {
            unroll!(I in 0..16 {
                step_128::<V, ROUND>(isa, &mut left, LEFT.inputs(x, K_LEFT[ROUND], ROUND, I));
                step_128::<V, { 3 - ROUND }>(isa, &mut right, RIGHT.inputs(x, K_RIGHT_128[ROUND], ROUND, I));
                if const { I.is_multiple_of(4) } {
                    beside(4 * ROUND + I / 4);
                }
            });
        });
        let h = *state;
        unroll!(I in 0..4 { state[I] = h[(I + 1) % 4] + left[(I + 2) % 4] + right[(I + 3) % 4] });
    }
}

struct Ripemd160;

impl WordHash for Ripemd160 {
    type Word = u32;
    const ORDER: ByteOrder = ByteOrder::Little;
    const STATE_WORDS: usize = 5;

    #[inline(always)]
    fn compress<V: Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        x: &mut [V; 16],
        mut beside: impl FnMut(usize),
    ) {
        let mut left = [state[0], state[1], state[2], state[3], state[4]];
        let mut right = left;
        unroll!(ROUND in 0..5 {
            unroll!(I in 0..16 {
                step_160::<V, ROUND>(isa, &mut left, LEFT.inputs(x, K_LEFT[ROUND], ROUND, I));
                step_160::<V, { 4 - ROUND }>(isa, &mut right, RIGHT.inputs(x, K_RIGHT_160[ROUND], ROUND, I));
                if const { I.is_multiple_of(4) && ROUND < 4 } {
                    beside(4 * ROUND + I / 4);
                }
            });
        });
        let h = *state;
        unroll!(I in 0..5 { state[I] = h[(I + 1) % 5] + left[(I + 2) % 5] + right[(I + 3) % 5] });
    }
}
