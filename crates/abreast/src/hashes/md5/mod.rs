//! MD5 (RFC 1321).
//!
//! Each step needs the `b` that the step before has computed, so the speed is set by the number of
//! operations from one `b` to the next. [`step`] shortens that path. `plain.rs` has the RFC's own
//! form.

#[cfg(any(x86, arm))]
pub(super) mod beside;
#[cfg(test)]
mod plain;
#[cfg(x86)]
mod solo;

use abreast_lanes::{ByteOrder, Vector, inlined, scope, unroll};

use super::{Family, initial_state};
use crate::kernel::{Line, Loops, Schedule, WordHash, WordKernels, feed_forward, word_kernels};

pub static FAMILY: Family = Family::of::<Md5>(KERNELS.kernels);
pub static LOOPS: Loops = KERNELS.loops;

const KERNELS: WordKernels = word_kernels! {
    Md5, u32,
    any: [
        "portable" Portable at 0.64: On<Scalar>,
        "portable-x2" Portable at 1.05 (Zen5 1.22) unless wasm: On<Pair<Scalar>>,
        "portable-x3" Portable at 1.15 (Zen5 1.58) unless wasm: On<Pair<Pair<Scalar>, Scalar>>,
    ],
    x86: [
        "sse2" Sse2 at 1.8 (Zen5 1.0): On<Words<Xmm>>,
        "sse2-x2" Sse2 at 2.9 (Zen5 2.0): On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.66: On<Scalar, Avx2>,
        "avx2" Avx2 at 3.7 (Zen5 2.1): On<Words<Ymm>>,
        "avx2-x2" Avx2 at 6.0 (Zen5 4.0): On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 7.8 (Zen5 5.1): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 9.0 (Zen5 10.0): On<Pair<Words<Zmm>>>,
        "avx512-x4" Avx512 at 7.5 (Zen5 15.7): On<Pair<Pair<Words<Zmm>>>>,
        "avx512-solo" Avx512 at 0.75 (Zen5 0.32): solo::Solo,
        "avx2-x3" Avx2 at 6.4 (IceLake 5.9, Zen5 5.5): On<Pair<Pair<Words<Ymm>>, Words<Ymm>>>,
    ],
    arm: [
        "neon" Neon at 1.2: On<Words<Q>>,
        "neon-x2" Neon at 2.2: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
        "neon-x4" Neon at 2.6: On<Pair<Pair<Words<Q>>>>,
    ],
    wasm: [
        "simd128-x3" Simd128 at 3.0: On<Pair<Pair<Words<V128>>, Words<V128>>>,
    ],
};

pub const INITIAL: Line =
    initial_state(&[0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476], 4, ByteOrder::Little);

/// The integer parts of `2^32 * abs(sin(i))`, from `i = 1`.
const T: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];

const ROTATIONS: [[u32; 4]; 4] =
    [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// The word that each round starts at, and its stride through the block.
const WORD_ORDER: [(usize, usize); 4] = [(0, 1), (1, 5), (5, 3), (0, 7)];

pub(crate) struct Md5;

impl WordHash for Md5 {
    type Word = u32;
    const ORDER: ByteOrder = ByteOrder::Little;
    const STATE_WORDS: usize = 4;
    const PADDING_SCHEDULE: Option<Schedule> = {
        let mut words = [0; 160];
        (words[0], words[14]) = (0x80, 512);
        expand(&mut words);
        Some(bytemuck::must_cast(words))
    };

    #[inline(always)]
    fn compress<V: Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        x: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        steps(isa, state, inlined!(|t| x[word(t)] + V::splat(isa, constant(t))), beside);
    }

    fn expand(schedule: &mut [u32]) {
        expand(schedule);
    }

    #[inline(always)]
    fn compress_expanded<V: Vector<Word = u32>>(isa: V::Isa, state: &mut [V; 8], schedule: &[u32]) {
        let schedule = &schedule[..64];
        steps(isa, state, inlined!(|t: usize| V::splat(isa, schedule[t])), inlined!(|_| {}));
    }
}

const fn expand(schedule: &mut [u32]) {
    let (x, mut t) = (schedule.as_chunks::<16>().0[0], 0);
    while t < 64 {
        schedule[t] = x[word(t)].wrapping_add(constant(t));
        t += 1;
    }
}

/// The index of the word that step `t` takes, where `t` counts through all four rounds.
#[inline(always)]
const fn word(t: usize) -> usize {
    let (first, stride) = WORD_ORDER[t / 16];
    (first + stride * t) % 16
}

/// The constant of step `t`. In the last round it is one less than the RFC's; [`step`] says why.
#[inline(always)]
const fn constant(t: usize) -> u32 {
    T[t] - (t >= 48) as u32
}

/// All 64 steps. `input(t)` is the sum of step `t`'s word and constant.
#[inline(always)]
fn steps<V: Vector<Word = u32>>(
    isa: V::Isa,
    state: &mut [V; 8],
    input: impl Fn(usize) -> V,
    mut beside: impl FnMut(usize),
) {
    let mut v = [state[0], state[1], state[2], state[3]];
    unroll!(ROUND in 0..4 {
        unroll!(I in 0..16 {
            advance::<V, ROUND>(isa, &mut v, &input, I);
            if const { I.is_multiple_of(4) } {
                beside(4 * ROUND + I / 4);
            }
        });
    });
    feed_forward(state, &v);
}

#[inline(always)]
fn advance<V: Vector<Word = u32>, const ROUND: usize>(
    isa: V::Isa,
    v: &mut [V; 4],
    input: &impl Fn(usize) -> V,
    i: usize,
) {
    scope!(isa, *v = step::<V, ROUND>(isa, *v, input(16 * ROUND + i % 16), i));
}

/// Step `i` of a round, given the sum of its word and constant as `input`.
///
/// The RFC's step is `a = b + ((a + f(b, c, d) + X[k] + T[i]) <<< s)`, after which the letters
/// rotate. This form differs in three ways:
///
/// - Only `b` comes from the step just before. So `a + input` is summed first, and `f` last.
/// - Each `f` is arranged to do as little as possible after `b` arrives. F is a select by `b`, and
///   G is a select by `d`.
/// - Vectors have and-not but no or-not, so they compute `!I = c ^ (!b & d)` and subtract it. Since
///   `-!x = x + 1`, that adds one too many, and [`constant`] is one less to make up for it. Integer
///   registers compute I itself, and add the one back.
#[inline(always)]
fn step<V: Vector<Word = u32>, const ROUND: usize>(
    isa: V::Isa,
    [a, b, c, d]: [V; 4],
    input: V,
    i: usize,
) -> [V; 4] {
    let early = a + input;
    let sum = match ROUND {
        0 => early.settled() + b.select(c, d),
        1 if V::FAST_SELECT => early.settled() + d.select(b, c),
        // G is `(b & d) | (c & !d)`. The two terms share no bit, so they can be added one by one,
        // and only one of them waits for `b`.
        1 => (early + (c & !d)).settled() + (b & d),
        2 if V::FAST_SELECT => early.settled() + c.xor3(d, b),
        2 => early.settled() + ((c ^ d).settled() ^ b),
        _ if V::SCALAR => (early + V::splat(isa, 1)).settled() + (c ^ (b | !d)),
        _ => early.settled() - (c ^ (!b & d)),
    };
    let new_b = b + sum.rotl(ROTATIONS[ROUND][i % 4]);
    // Three vectors of state leave four of AVX2's registers free. They suffice only if the
    // optimiser is made to finish this step in all three before it starts the next.
    let is_short_of_registers = const { V::IS_PAIR && !V::SCALAR && !V::FAST_SELECT };
    [d, if is_short_of_registers { new_b.settled() } else { new_b }, b, c]
}
