//! SHA-1 (FIPS 180-4, 6.1). `plain.rs` has the standard's own form.
//!
//! The eighty rounds fall into four *quarters*, each with its own function and constant. The
//! schedule is computed as the rounds need it, and only its latest sixteen words are kept: word `t`
//! overwrites word `t - 16`.

#[cfg(x86)]
mod ahead;
#[cfg(any(x86, arm))]
mod hardware;
#[cfg(test)]
mod plain;

use abreast_lanes::{ByteOrder, Vector, inlined, scope, unroll};

use super::{Family, initial_state};
use crate::kernel::{Line, Loops, Schedule, WordHash, WordKernels, feed_forward, word_kernels};

pub static FAMILY: Family =
    super::with_hardware!(Family::of::<Sha1>(KERNELS.kernels), hardware::Sha1On);
pub static LOOPS: Loops = KERNELS.loops;

const KERNELS: WordKernels = word_kernels! {
    Sha1, u32,
    any: [
        "portable" Portable at 0.65: On<Scalar>,
    ],
    x86: [
        "sse2" Sse2 at 1.6: On<Words<Xmm>>,
        "sse2-x2" Sse2 if "all-kernels": On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.7: On<Scalar, Avx2>,
        "avx2" Avx2 at 3.2: On<Words<Ymm>>,
        "avx2-x2" Avx2 if "all-kernels": On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 7.5 (Zen5 8.6): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 6.5 (Zen5 11.6): On<Pair<Words<Zmm>>>,
        "sse2-ahead" Sse2 at 0.84: ahead::Ahead<Xmm>,
        "avx2-ahead" Avx2 at 0.94: ahead::Ahead<Ymm>,
        "avx512-ahead" Avx512 at 0.98: ahead::Ahead<Zmm>,
        "sse2+sha" Sse2 if "all-kernels": VectorAndSha<Words<Xmm>, hardware::Sha1On<Sha>>,
        "sha" Sse2 at 1.5: Interleaved<hardware::Sha1On<Sha>, 1>,
        "sha-x2" Sse2 at 2.5 (IceLake 1.65, Zen5 2.7): Interleaved<hardware::Sha1On<Sha>, 2>,
        "sha-x3" Sse2 at 3.1 (IceLake 1.6, Zen5 3.5): Interleaved<hardware::Sha1On<Sha>, 3>,
    ],
    arm: [
        "neon" Neon at 1.3: On<Words<Q>>,
        "neon-x2" Neon at 1.5: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
        "neon+sha" Neon if "all-kernels": VectorAndSha<Words<Q>, hardware::Sha1On<Sha>>,
        "sha" Neon at 2.0: Interleaved<hardware::Sha1On<Sha>, 1>,
        "sha-x2" Neon at 2.6: Interleaved<hardware::Sha1On<Sha>, 2>,
        "sha-x3" Neon at 2.5: Interleaved<hardware::Sha1On<Sha>, 3>,
    ],
    wasm: ["simd128" Simd128 at 1.3: On<Words<V128>>,],
};

pub const INITIAL: Line =
    initial_state(&[0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0], 4, ByteOrder::Big);

/// The constant of each quarter.
const K: [u32; 4] = [0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6];

pub(crate) struct Sha1;

impl WordHash for Sha1 {
    type Word = u32;
    const ORDER: ByteOrder = ByteOrder::Big;
    const STATE_WORDS: usize = 5;
    const PADDING_SCHEDULE: Option<Schedule> = {
        let mut words = [0; 160];
        (words[0], words[15]) = (1 << 31, 512);
        expand(&mut words);
        Some(bytemuck::must_cast(words))
    };
    const IS_USUAL_FOR_PBKDF2: bool = true;

    #[inline(always)]
    fn compress<V: Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        compress_beside(isa, state, w, beside, inlined!(|_| {}));
    }

    fn expand(w: &mut [u32]) {
        expand(w);
    }

    #[inline(always)]
    fn compress_expanded<V: Vector<Word = u32>>(isa: V::Isa, state: &mut [V; 8], wk: &[u32]) {
        let mut v = [state[0], state[1], state[2], state[3], state[4]];
        unroll!(QUARTER in 0..4 {
            for wk in wk[20 * QUARTER..][..20].as_chunks::<5>().0 {
                unroll!(I in 0..5 { advance_expanded::<V, QUARTER>(isa, &mut v, wk[I]) });
            }
        });
        feed_forward(state, &v);
    }
}

const fn expand(w: &mut [u32]) {
    let mut t = 16;
    while t < 80 {
        w[t] = (w[t - 16] ^ w[t - 14] ^ w[t - 8] ^ w[t - 3]).rotate_left(1);
        t += 1;
    }
    while t > 0 {
        t -= 1;
        w[t] = w[t].wrapping_add(K[t / 20]);
    }
}

/// [`WordHash::compress`], which also calls `after_quad` after every four rounds. A kernel uses
/// that to advance other messages on the SHA instructions.
#[inline(always)]
fn compress_beside<V: Vector<Word = u32>>(
    isa: V::Isa,
    state: &mut [V; 8],
    w: &mut [V; 16],
    mut beside: impl FnMut(usize),
    mut after_quad: impl FnMut(usize),
) {
    let mut v = [state[0], state[1], state[2], state[3], state[4]];
    unroll!(QUARTER in 0..4 {
        unroll!(I in 0..20 {
            const T: usize = 20 * QUARTER + I;
            if const { T >= 16 } {
                w[T % 16] = scoped_next_word(isa, [&w[T % 16], &w[(T + 2) % 16], &w[(T + 8) % 16], &w[(T + 13) % 16]]);
            }
            advance::<V, QUARTER>(isa, &mut v, &w[T % 16]);
            if const { T.is_multiple_of(4) && T < 64 } {
                beside(T / 4);
            }
            if const { T % 4 == 3 } {
                after_quad(T / 4);
            }
        });
    });
    feed_forward(state, &v);
}

#[inline(always)]
fn advance<V: Vector<Word = u32>, const QUARTER: usize>(isa: V::Isa, v: &mut [V; 5], w: &V) {
    scope!(isa, *v = round::<V, QUARTER>(*v, *w + V::splat(isa, K[QUARTER])));
}

#[inline(always)]
fn advance_expanded<V: Vector<Word = u32>, const QUARTER: usize>(
    isa: V::Isa,
    v: &mut [V; 5],
    wk: u32,
) {
    scope!(isa, *v = round::<V, QUARTER>(*v, V::splat(isa, wk)));
}

#[inline(always)]
fn scoped_next_word<V: Vector>(isa: V::Isa, [w16, w14, w8, w3]: [&V; 4]) -> V {
    scope!(isa, next_word([*w16, *w14, *w8, *w3]))
}

/// `W[t]` from `W[t - 16]`, `W[t - 14]`, `W[t - 8]` and `W[t - 3]`.
#[inline(always)]
fn next_word<V: Vector>([w16, w14, w8, w3]: [V; 4]) -> V {
    (w16.xor3(w14, w8) ^ w3).rotl(1)
}

/// One round, given the sum `wk` of its schedule word and constant.
///
/// The standard's round is `T = ROTL5(a) + f(b, c, d) + e + K + W`. Only `a` comes from the round
/// just before, and `b` from the one before that. So the terms are added from the oldest to the
/// newest: `e + wk`, then `f`, then `ROTL5(a)`.
///
/// Integer registers get other forms of two functions. The two terms of Ch share no bit, so they
/// are added one by one. Maj is `((b ^ c) & (c ^ d)) ^ c`, which is one operation fewer.
#[inline(always)]
fn round<V: Vector, const QUARTER: usize>([a, b, c, d, e]: [V; 5], wk: V) -> [V; 5] {
    if !V::SCALAR {
        let f = match QUARTER {
            0 => b.select(c, d),
            2 => d.majority(b, c),
            _ => c.xor3(d, b),
        };
        return [((e + wk).settled() + f).settled() + a.rotl(5), a, b.rotl(30), c, d];
    }
    // Rotating `b` first lets the function overwrite the old `b`. That saves a copy on x86, where
    // most instructions overwrite one of their inputs.
    let (sum, next_c) = ((e + wk).settled(), b.rotl(30).settled());
    let sum = match QUARTER {
        0 => (sum + (!b & d)).settled() + (b & c),
        2 => sum + (((b ^ c).settled() & (c ^ d)).settled() ^ c),
        _ => sum + ((b ^ d).settled() ^ c),
    };
    [(sum.settled() + a.rotl(5)).settled(), a, next_c, c, d]
}
