//! SHA-256 and SHA-512 (FIPS 180-4, 6.2 and 6.4), which differ only in their parameters.
//!
//! `plain.rs` has the standard's own form. Here the schedule is computed as the rounds need it, and
//! only its latest sixteen words are kept: word `t` overwrites word `t - 16`.
//!
//! The rounds are a loop, each *pass* of which is sixteen unrolled rounds. If all were unrolled,
//! the interleaved kernels would outgrow the CPU's cache of decoded instructions.

#[cfg(arm)]
mod arm512;
mod constants;
#[cfg(x86)]
mod duo;
#[cfg(any(x86, arm))]
mod hardware;
#[cfg(test)]
mod plain;
#[cfg(x86)]
mod sms;

use abreast_lanes::{ByteOrder, Vector, Word, inlined, scope, unroll};

use super::Family;
use crate::kernel::{Loops, Schedule, WordHash, WordKernels, feed_forward, word_kernels};
pub use constants::*;

pub static FAMILY_256: Family =
    super::with_hardware!(Family::of::<Sha256>(KERNELS_256.kernels), hardware::Sha256On);
pub static LOOPS_256: Loops = KERNELS_256.loops;

const KERNELS_256: WordKernels = word_kernels! {
    Sha256, u32,
    any: [
        "portable" Portable at 0.3: On<Scalar>,
    ],
    x86: [
        "sse2" Sse2 at 0.65: On<Words<Xmm>>,
        "sse2-x2" Sse2 if "all-kernels": On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.34: On<Scalar, Avx2>,
        "avx2" Avx2 at 1.5: On<Words<Ymm>>,
        "avx2-x2" Avx2 if "all-kernels": On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 3.6 (Zen5 4.6): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 2.9 (Zen5 6.0): On<Pair<Words<Zmm>>>,
        "sse2-4sms" Sse2 at 0.37: sms::Sms<Sha256, Xmm>,
        "avx2-8sms" Avx2 at 0.44: sms::Sms<Sha256, Ymm>,
        "avx512-duo" Avx512 at 0.55 (Zen5 0.33): duo::Core<Sha256>,
        "avx512-16sms" Avx512 if "all-kernels": sms::Sms<Sha256, Zmm>,
        "sse2+sha" Sse2 if "all-kernels": VectorAndSha<Words<Xmm>, hardware::Sha256On<Sha>>,
        "sha" Sse2 at 1.4: Interleaved<hardware::Sha256On<Sha>, 1>,
        "sha-x2" Sse2 at 2.5 (IceLake 1.45, Zen5 2.3): Interleaved<hardware::Sha256On<Sha>, 2>,
        "sha-x3" Sse2 at 2.7 (IceLake 1.35, Zen5 2.5): Interleaved<hardware::Sha256On<Sha>, 3>,
    ],
    arm: [
        "neon" Neon at 0.55: On<Words<Q>>,
        "neon-x2" Neon at 0.65: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
        "neon+sha" Neon if "all-kernels": VectorAndSha<Words<Q>, hardware::Sha256On<Sha>>,
        "sha" Neon at 2.0: Interleaved<hardware::Sha256On<Sha>, 1>,
        "sha-x2" Neon at 2.6: Interleaved<hardware::Sha256On<Sha>, 2>,
        "sha-x3" Neon at 2.5: Interleaved<hardware::Sha256On<Sha>, 3>,
    ],
    wasm: ["simd128" Simd128 at 0.6: On<Words<V128>>,],
};

pub static FAMILY_512: Family = Family::of::<Sha512>(KERNELS_512.kernels);
pub static LOOPS_512: Loops = KERNELS_512.loops;

const KERNELS_512: WordKernels = word_kernels! {
    self::Sha512, u64,
    any: [
        "portable" Portable at 0.42: On<Scalar>,
    ],
    x86: [
        "sse2" Sse2 at 0.5: On<Words<Xmm>>,
        "sse2-x2" Sse2 if "all-kernels": On<Pair<Words<Xmm>>>,
        "sse2+scalar" Sse2 if "all-kernels": On<Pair<Words<Xmm>, Scalar>>,
        "bmi" Avx2 at 0.5: On<Scalar, Avx2>,
        "avx2" Avx2 at 1.2: On<Words<Ymm>>,
        "avx2-x2" Avx2 if "all-kernels": On<Pair<Words<Ymm>>>,
        "avx512" Avx512 at 3.0 (Zen5 3.7): On<Words<Zmm>>,
        "avx512-x2" Avx512 at 2.4 (Zen5 4.7): On<Pair<Words<Zmm>>>,
        "sse2-2sms" Sse2 at 0.46: sms::Sms<Sha512, Xmm>,
        "avx2-4sms" Avx2 at 0.64 (Zen5 0.75): sms::Sms<Sha512, Ymm>,
        "avx512-duo" Avx512 at 0.8 (Zen5 0.48): duo::Core<Sha512>,
        "avx512-8sms" Avx512 at 0.68 (Zen5 0.78): sms::Sms<Sha512, Zmm>,
    ],
    arm: [
        "neon" Neon at 0.35: On<Words<Q>>,
        "neon-x2" Neon at 0.4: On<Pair<Words<Q>>>,
        "neon+scalar" Neon if "all-kernels": On<Pair<Words<Q>, Scalar>>,
        "sha" Neon at 1.2: arm512::Interleaved<1>,
        "sha-x2" Neon at 1.5: arm512::Interleaved<2>,
    ],
    wasm: ["simd128" Simd128 at 0.4: On<Words<V128>>,],
};

pub(crate) trait Sha2: 'static {
    type Word: Word;
    /// A constant for each round.
    const K: &'static [Self::Word];
    /// The rotations of Σ0 and Σ1.
    const BIG_SIGMA: [[u32; 3]; 2];
    /// The two rotations and the shift of σ0 and σ1.
    const SMALL_SIGMA: [[u32; 3]; 2];
    const PADDING_SCHEDULE: Schedule;
    const EXPAND: fn(&mut [Self::Word]);
}

/// Defines [`WordHash::expand`] as a `const fn` for each width of word, as a generic one cannot do arithmetic.
macro_rules! expand {
    ($name:ident, $hash:ty, $word:ty) => {
        const fn $name(w: &mut [$word]) {
            const fn sigma(x: $word, which: usize) -> $word {
                let [r0, r1, shift] = <$hash>::SMALL_SIGMA[which];
                x.rotate_right(r0) ^ x.rotate_right(r1) ^ x >> shift
            }
            let mut t = 16;
            while t < <$hash>::K.len() {
                let sigmas = sigma(w[t - 15], 0).wrapping_add(sigma(w[t - 2], 1));
                w[t] = w[t - 16].wrapping_add(w[t - 7]).wrapping_add(sigmas);
                t += 1;
            }
            while t > 0 {
                t -= 1;
                w[t] = w[t].wrapping_add(<$hash>::K[t]);
            }
        }
    };
}
expand!(expand_256, Sha256, u32);
expand!(expand_512, Sha512, u64);

pub(crate) struct Sha256;

impl Sha2 for Sha256 {
    type Word = u32;
    const K: &'static [u32] = &K256;
    const BIG_SIGMA: [[u32; 3]; 2] = [[2, 13, 22], [6, 11, 25]];
    const SMALL_SIGMA: [[u32; 3]; 2] = [[7, 18, 3], [17, 19, 10]];
    const EXPAND: fn(&mut [u32]) = expand_256;
    const PADDING_SCHEDULE: Schedule = {
        let mut words = [0; 160];
        (words[0], words[15]) = (1 << 31, 512);
        expand_256(&mut words);
        bytemuck::must_cast(words)
    };
}

struct Sha512;

impl Sha2 for Sha512 {
    type Word = u64;
    const K: &'static [u64] = &K512;
    const BIG_SIGMA: [[u32; 3]; 2] = [[28, 34, 39], [14, 18, 41]];
    const SMALL_SIGMA: [[u32; 3]; 2] = [[1, 8, 7], [19, 61, 6]];
    const EXPAND: fn(&mut [u64]) = expand_512;
    const PADDING_SCHEDULE: Schedule = {
        let mut words = [0; 80];
        (words[0], words[15]) = (1 << 63, 1024);
        expand_512(&mut words);
        words
    };
}

impl<H: Sha2> WordHash for H {
    type Word = H::Word;
    const ORDER: ByteOrder = ByteOrder::Big;
    const STATE_WORDS: usize = 8;
    const PADDING_SCHEDULE: Option<Schedule> = Some(H::PADDING_SCHEDULE);
    const IS_USUAL_FOR_PBKDF2: bool = true;

    #[inline(always)]
    fn compress<V: Vector<Word = H::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        compress_beside::<H, V, false>(isa, state, w, beside, inlined!(|_| {}));
    }

    #[inline(always)]
    fn compress_only<V: Vector<Word = H::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        compress_beside::<H, V, true>(isa, state, w, beside, inlined!(|_| {}));
    }

    /// Most words of a digest's block are the same at every step. With a second pass written out, the
    /// optimiser computes their share of the schedule once for all steps.
    #[inline(always)]
    fn compress_digest<V: Vector<Word = H::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
    ) {
        let mut v = *state;
        unroll!(T in 0..16 { advance::<H, V, false>(isa, &mut v, &w[T], H::K[T]) });
        if const { V::FAST_TERNARY } {
            later_pass::<H, V, false>(isa, &mut v, w, 1, &mut inlined!(|_| {}));
        }
        for pass in 1 + usize::from(V::FAST_TERNARY)..H::K.len() / 16 {
            later_pass::<H, V, false>(isa, &mut v, w, pass, &mut inlined!(|_| {}));
        }
        feed_forward(state, &v);
    }

    fn expand(w: &mut [H::Word]) {
        H::EXPAND(w);
    }

    #[inline(always)]
    fn compress_expanded<V: Vector<Word = H::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        wk: &[H::Word],
    ) {
        let mut v = *state;
        for wk in wk[..H::K.len()].as_chunks::<8>().0 {
            unroll!(T in 0..8 { advance_expanded::<H, V>(isa, &mut v, wk[T]) });
        }
        feed_forward(state, &v);
    }
}

/// [`WordHash::compress`], which also calls `after_quad` after every four rounds. A kernel uses
/// that to advance other messages on the SHA instructions.
#[inline(always)]
fn compress_beside<H: Sha2, V: Vector<Word = H::Word>, const QUICK: bool>(
    isa: V::Isa,
    state: &mut [V; 8],
    w: &mut [V; 16],
    mut beside: impl FnMut(usize),
    mut after_quad: impl FnMut(usize),
) {
    let mut v = *state;
    unroll!(T in 0..16 {
        advance::<H, V, QUICK>(isa, &mut v, &w[T], H::K[T]);
        beside(T);
        if const { T % 4 == 3 } {
            after_quad(T / 4);
        }
    });
    for pass in 1..H::K.len() / 16 {
        later_pass::<H, V, QUICK>(isa, &mut v, w, pass, &mut after_quad);
    }
    feed_forward(state, &v);
}

/// Sixteen rounds after the first sixteen, with their schedule.
#[inline(always)]
fn later_pass<H: Sha2, V: Vector<Word = H::Word>, const QUICK: bool>(
    isa: V::Isa,
    v: &mut [V; 8],
    w: &mut [V; 16],
    pass: usize,
    after_quad: &mut impl FnMut(usize),
) {
    let k = &H::K.as_chunks::<16>().0[pass];
    unroll!(T in 0..16 {
        w[T] = scoped_next_word::<H, V>(isa, [&w[T], &w[(T + 1) % 16], &w[(T + 9) % 16], &w[(T + 14) % 16]]);
        advance::<H, V, QUICK>(isa, v, &w[T], k[T]);
        if const { T % 4 == 3 } {
            after_quad(4 * pass + T / 4);
        }
    });
}

#[inline(always)]
fn advance<H: Sha2, V: Vector<Word = H::Word>, const QUICK: bool>(
    isa: V::Isa,
    v: &mut [V; 8],
    w: &V,
    k: H::Word,
) {
    scope!(isa, *v = best_round::<H, V, QUICK>(*v, *w + V::splat(isa, k)));
}

#[inline(always)]
fn advance_expanded<H: Sha2, V: Vector<Word = H::Word>>(isa: V::Isa, v: &mut [V; 8], wk: H::Word) {
    scope!(isa, *v = best_round::<H, V, true>(*v, V::splat(isa, wk)));
}

/// Only the kernel that Zen 5 uses has anything to gain from a `QUICK` round.
#[inline(always)]
fn best_round<H: Sha2, V: Vector, const QUICK: bool>(v: [V; 8], wk: V) -> [V; 8] {
    if const { QUICK && V::FAST_TERNARY && V::IS_PAIR } {
        quick_round::<H, V>(v, wk)
    } else {
        round::<H, V>(v, wk)
    }
}

#[inline(always)]
fn scoped_next_word<H: Sha2, V: Vector>(isa: V::Isa, [w16, w15, w7, w2]: [&V; 4]) -> V {
    scope!(isa, next_word::<H, V>([*w16, *w15, *w7, *w2]))
}

#[inline(always)]
fn big_sigma<V: Vector>(x: V, [r0, r1, r2]: [u32; 3]) -> V {
    x.rotr(r0).xor3(x.rotr(r1), x.rotr(r2))
}

#[inline(always)]
fn small_sigma<V: Vector>(x: V, [r0, r1, shift]: [u32; 3]) -> V {
    x.rotr(r0).xor3(x.rotr(r1), x.shr(shift))
}

/// `W[t]` from `W[t - 16]`, `W[t - 15]`, `W[t - 7]` and `W[t - 2]`.
#[inline(always)]
fn next_word<H: Sha2, V: Vector>([w16, w15, w7, w2]: [V; 4]) -> V {
    w16 + small_sigma(w15, H::SMALL_SIGMA[0]) + w7 + small_sigma(w2, H::SMALL_SIGMA[1])
}

/// [`round`] with one addition more, and one fewer on the critical path. On Zen 5, whose four units take two
/// cycles for each operation, that gains a seventh on messages of one block, and loses 2% on long ones.
#[inline(always)]
fn quick_round<H: Sha2, V: Vector>([a, b, c, d, e, f, g, h]: [V; 8], wk: V) -> [V; 8] {
    let [sigma0, sigma1] = H::BIG_SIGMA;
    let next_e =
        (((h + wk).settled() + d).settled() + e.select(f, g)).settled() + big_sigma(e, sigma1);
    let rest = (a.majority(b, c) - d).settled() + big_sigma(a, sigma0);
    [rest.settled() + next_e.settled(), a, b, c, next_e, e, f, g]
}

/// One round, given the sum `wk` of its schedule word and constant.
///
/// The standard's round is:
///
/// ```text
/// T1 = h + Σ1(e) + Ch(e, f, g) + K + W        new e = d + T1
/// T2 = Σ0(a) + Maj(a, b, c)                   new a = T1 + T2
/// ```
///
/// These are the same terms in another order. Only `a` and `e` come from the round just before, so
/// `h + wk` is summed first, and the terms that take longest are added last. On vectors, Ch is a
/// select by `e`, or `((f ^ g) & e) ^ g` where there is no instruction for that.
#[inline(always)]
fn round<H: Sha2, V: Vector>([a, b, c, d, e, f, g, h]: [V; 8], wk: V) -> [V; 8] {
    let [sigma0, sigma1] = H::BIG_SIGMA;
    if !V::SCALAR {
        let ch = if V::FAST_SELECT { e.select(f, g) } else { ((f ^ g).settled() & e) ^ g };
        let t1 = ((h + wk).settled() + ch).settled() + big_sigma(e, sigma1);
        let next_e = (d + t1).settled();
        return [
            (t1 + big_sigma(a, sigma0)).settled() + a.majority(b, c),
            a,
            b,
            c,
            next_e,
            e,
            f,
            g,
        ];
    }
    // There are few integer units, so the order in which they get these operations matters. This
    // order was the best of several hundred on Zen 3: a round takes 6.1 cycles, and 8.3 in the
    // median order. Ch is `(e & f) ^ (!e & g)`, whose terms share no bit and so are added one by
    // one.
    let t1 = ((h + wk).settled() + (!e & g)).settled();
    let part = (e.rotr(sigma1[0]) ^ e.rotr(sigma1[1])).settled();
    let maj = a.majority(b, c).settled();
    let sigma1 = (part ^ e.rotr(sigma1[2])).settled();
    let t1 = ((t1 + (e & f)).settled() + sigma1).settled();
    let (next_a, next_e) = ((t1 + maj).settled(), (d + t1).settled());
    let part = (a.rotr(sigma0[0]) ^ a.rotr(sigma0[1])).settled();
    let sigma0 = (part ^ a.rotr(sigma0[2])).settled();
    [(next_a + sigma0).settled(), a, b, c, next_e, e, f, g]
}
