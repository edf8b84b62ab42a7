//! The rounds of one message in a vector register, with `e`'s chain in one word and `a`'s in the other.
//!
//! Write `E[t]` and `A[t]` for `e` and `a` after `t` rounds. Then, with the functions of the standard,
//!
//! ```text
//! E[t+1] = Σ1(E[t])   + Ch(E[t], E[t-1], E[t-2])    + A[t-3] + E[t-3] + W[t] + K[t]
//! A[t-1] = Σ0(A[t-2]) + Maj(A[t-2], A[t-3], A[t-4]) + E[t-1] - A[t-5]
//! ```
//!
//! The two lines have the same operations, so one instruction can serve both, on the pair `X[t] =
//! (E[t], A[t-2])`. A round is then thirteen operations, where integer registers take twenty-four.
//! Each chain needs a value from the other, but only one that is at least a round old, so moving it
//! across is not on the critical path. This pays on CPUs whose vector operations take one cycle.

use core::num::Wrapping;

use abreast_lanes::x86::{Avx512, Duo, Zmm};
use abreast_lanes::{Word, inlined};

use super::Sha2;
use super::sms::{Rounds, Sms};

/// `X[t]` to `X[t-3]`. Between blocks these are `(e, c)`, `(f, d)`, `(g, a)` and `(h, b)`.
type Skewed<H> = [Duo<<H as Sha2>::Word>; 4];

pub type Core<H> = Sms<H, Zmm, Skewed<H>>;

impl<H: Sha2> Rounds<H, Avx512> for Skewed<H> {
    #[inline(always)]
    fn from_words(isa: Avx512, [a, b, c, d, e, f, g, h]: [Wrapping<H::Word>; 8]) -> Self {
        [
            Duo::new(isa, e.0, c.0),
            Duo::new(isa, f.0, d.0),
            Duo::new(isa, g.0, a.0),
            Duo::new(isa, h.0, b.0),
        ]
    }

    #[inline(always)]
    fn words(&self) -> [Wrapping<H::Word>; 8] {
        let [[e, c], [f, d], [g, a], [h, b]] =
            [self[0].words(), self[1].words(), self[2].words(), self[3].words()];
        [a, b, c, d, e, f, g, h].map(Wrapping)
    }

    #[inline(always)]
    fn round(&mut self, isa: Avx512, wk: H::Word) {
        let ([x, y, z, oldest], [sigma0, sigma1]) = (*self, H::BIG_SIGMA);
        let duo = inlined!(|e, a| Duo::new(isa, H::Word::truncate(e), H::Word::truncate(a)));
        let rotated = inlined!(|i: usize| x.rotr(duo(sigma1[i].into(), sigma0[i].into())));
        let early = oldest.plus(Duo::splat(isa, wk)).with_second_of_minus(oldest);
        let early = early.plus(y.swapped()).settled();
        // Both functions are `x & (y ^ z) ^ rest`, where the rest is `z` for Ch and `y & z` for Maj.
        let rest = z.ternary::<0xd0>(y, duo(0, u64::MAX)).settled();
        let function = y.xor(z).settled().ternary::<0x6a>(x, rest);
        let sigma = rotated(0).ternary::<0x96>(rotated(1), rotated(2));
        *self = [early.plus(function).settled().plus(sigma), x, y, z];
    }

    /// `a`'s chain runs two rounds behind. So in rounds 0 and 1, its results should be the `b` and
    /// the `a` that the block started with, and this puts them in.
    #[inline(always)]
    fn after_early_round(&mut self, t: usize, start: &Self) {
        self[0] = self[0].with_second_of(start[3 - t]);
    }

    /// `a`'s chain is still two rounds behind, so this does two more, of which only its half
    /// counts.
    #[inline(always)]
    fn finish_block(&mut self, isa: Avx512, mut end: Self) {
        let [ec, fd, g, h] = end;
        Rounds::<H, _>::round(&mut end, isa, H::Word::truncate(0));
        Rounds::<H, _>::round(&mut end, isa, H::Word::truncate(0));
        let ([s0, s1, s2, s3], [a, b, ..]) = (*self, end);
        *self =
            [s0.plus(ec), s1.plus(fd), s2.plus(g.with_second_of(a)), s3.plus(h.with_second_of(b))];
    }
}
