//! The Armv8 SHA instructions.

use core::arch::aarch64::*;

use super::{Neon, Q, Sha, Sha512};
use crate::{Register, Sha1Instructions, Sha256Instructions};

impl Sha256Instructions for Sha {
    type Quad = Q;

    #[inline(always)]
    fn quad(self, bytes: [u8; 16]) -> Q {
        Q::new(bytes)
    }

    #[inline(always)]
    fn pack(self, state: [Q; 2]) -> [Q; 2] {
        state
    }

    #[inline(always)]
    fn unpack(self, state: [Q; 2]) -> [Q; 2] {
        state
    }

    #[inline(always)]
    fn four_rounds(self, [abcd, efgh]: [Q; 2], wk: Q) -> [Q; 2] {
        [
            Q::new(proven!(vsha256hq_u32(abcd.view(), efgh.view(), wk.view()))),
            Q::new(proven!(vsha256h2q_u32(efgh.view(), abcd.view(), wk.view()))),
        ]
    }

    #[inline(always)]
    fn next_words(self, [w0, w1, w2, w3]: [Q; 4]) -> Q {
        Q::new(proven!(vsha256su1q_u32(
            vsha256su0q_u32(w0.view(), w1.view()),
            w2.view(),
            w3.view()
        )))
    }
}

impl Sha1Instructions for Sha {
    type Quad = Q;

    #[inline(always)]
    fn load(self, bytes: [u8; 16]) -> Q {
        Q::new(bytes).swap_bytes::<u32>()
    }

    #[inline(always)]
    fn store(self, words: Q) -> [u8; 16] {
        words.swap_bytes::<u32>().view()
    }

    #[inline(always)]
    fn four_rounds(self, [abcd, e]: [Q; 2], w: Q, quad: usize) -> [Q; 2] {
        // Unlike x86's, these instructions leave adding the constant to the caller.
        const K: [u32; 4] = [0x5a82_7999, 0x6ed9_eba1, 0x8f1b_bcdc, 0xca62_c1d6];
        let wk = w.add::<u32>(Q::splat(Neon(()), K[quad / 5])).view();
        let (abcd, e) = (abcd.view(), proven!(vgetq_lane_u32::<0>(e.view())));
        let next = proven!(match quad / 5 {
            0 => vsha1cq_u32(abcd, e, wk),
            2 => vsha1mq_u32(abcd, e, wk),
            _ => vsha1pq_u32(abcd, e, wk),
        });
        let next_e = proven!(vsha1h_u32(vgetq_lane_u32::<0>(abcd)));
        [Q::new(next), Q::new(proven!(vsetq_lane_u32::<0>(next_e, vdupq_n_u32(0))))]
    }

    #[inline(always)]
    fn feed_forward(self, before: [Q; 2], after: [Q; 2]) -> [Q; 2] {
        [before[0].add::<u32>(after[0]), before[1].add::<u32>(after[1])]
    }

    #[inline(always)]
    fn next_words(self, [w0, w1, w2, w3]: [Q; 4]) -> Q {
        Q::new(proven!(vsha1su1q_u32(vsha1su0q_u32(w0.view(), w1.view(), w2.view()), w3.view())))
    }
}

impl Sha512 {
    /// Two rounds on `[ab, cd, ef, gh]`, given the sums of their schedule words and constants.
    #[inline(always)]
    pub fn two_rounds(self, [ab, cd, ef, gh]: [Q; 4], wk: Q) -> [Q; 4] {
        let sums = gh.add::<u64>(wk.slide(wk, 2));
        let (fg, de) = (ef.slide(gh, 2), cd.slide(ef, 2));
        let t1 = Q::new(proven!(vsha512hq_u64(sums.view(), fg.view(), de.view())));
        let next_ab = Q::new(proven!(vsha512h2q_u64(t1.view(), cd.view(), ab.view())));
        [next_ab, ab, cd.add::<u64>(t1), ef]
    }

    /// The two schedule words that follow these sixteen.
    #[inline(always)]
    pub fn next_words(self, w: [Q; 8]) -> Q {
        let partial = proven!(vsha512su0q_u64(w[0].view(), w[1].view()));
        Q::new(proven!(vsha512su1q_u64(partial, w[7].view(), w[4].slide(w[5], 2).view())))
    }
}
