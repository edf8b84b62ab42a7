//! The x86 SHA instructions.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{Sha, Xmm};
use crate::{Register, Sha1Instructions, Sha256Instructions, unroll};

// The packed state is `[abef, cdgh]`, each with its first letter in the highest position.
impl Sha256Instructions for Sha {
    type Quad = Xmm;

    #[inline(always)]
    fn quad(self, bytes: [u8; 16]) -> Xmm {
        Xmm(cast(bytes))
    }

    #[inline(always)]
    fn pack(self, [abcd, efgh]: [Xmm; 2]) -> [Xmm; 2] {
        let [efab, ghcd] = efgh.zip::<u64>(abcd);
        [self.swap_neighbours(efab), self.swap_neighbours(ghcd)]
    }

    #[inline(always)]
    fn unpack(self, [abef, cdgh]: [Xmm; 2]) -> [Xmm; 2] {
        let [efgh, abcd] = self.swap_neighbours(abef).zip::<u64>(self.swap_neighbours(cdgh));
        [abcd, efgh]
    }

    #[inline(always)]
    fn four_rounds(self, [abef, cdgh]: [Xmm; 2], wk: Xmm) -> [Xmm; 2] {
        let middle = proven!(_mm_sha256rnds2_epu32(cdgh.0, abef.0, wk.0));
        let last = proven!(_mm_sha256rnds2_epu32(abef.0, middle, _mm_shuffle_epi32::<0x0e>(wk.0)));
        [Xmm(last), Xmm(middle)]
    }

    // The instruction does two rounds, and takes their words from `xmm0`. Doing the first two
    // rounds of all states before the last two means loading `xmm0` twice in all, instead of twice
    // for each state.
    #[inline(always)]
    fn four_rounds_in_each<const N: usize>(self, states: &mut [[Xmm; 2]; N], wk: Xmm) {
        unroll!(I in 0..4 {
            if let Some([abef, cdgh]) = states.get_mut(I) {
                *cdgh = Xmm(proven!(_mm_sha256rnds2_epu32(cdgh.0, abef.0, wk.0))).settled();
            }
        });
        let wk = proven!(_mm_shuffle_epi32::<0x0e>(wk.0));
        unroll!(I in 0..4 {
            if let Some([abef, cdgh]) = states.get_mut(I) {
                *abef = Xmm(proven!(_mm_sha256rnds2_epu32(abef.0, cdgh.0, wk))).settled();
            }
        });
    }

    #[inline(always)]
    fn next_words(self, [w0, w1, w2, w3]: [Xmm; 4]) -> Xmm {
        let sum = proven!(_mm_add_epi32(
            _mm_sha256msg1_epu32(w0.0, w1.0),
            _mm_alignr_epi8::<4>(w3.0, w2.0)
        ));
        Xmm(proven!(_mm_sha256msg2_epu32(sum, w3.0)))
    }
}

// The first word is in the highest position. Between calls of `four_rounds`, the second register is
// the `abcd` of four rounds ago, from which `sha1nexte` derives `e`.
impl Sha1Instructions for Sha {
    type Quad = Xmm;

    #[inline(always)]
    fn load(self, bytes: [u8; 16]) -> Xmm {
        self.reverse(Xmm(cast(bytes)))
    }

    #[inline(always)]
    fn store(self, words: Xmm) -> [u8; 16] {
        self.reverse(words).chunk(0)
    }

    #[inline(always)]
    fn four_rounds(self, [abcd, e]: [Xmm; 2], w: Xmm, quad: usize) -> [Xmm; 2] {
        let ew = if quad == 0 { e.add::<u32>(w).0 } else { proven!(_mm_sha1nexte_epu32(e.0, w.0)) };
        let next = proven!(match quad / 5 {
            0 => _mm_sha1rnds4_epu32::<0>(abcd.0, ew),
            1 => _mm_sha1rnds4_epu32::<1>(abcd.0, ew),
            2 => _mm_sha1rnds4_epu32::<2>(abcd.0, ew),
            _ => _mm_sha1rnds4_epu32::<3>(abcd.0, ew),
        });
        [Xmm(next), abcd]
    }

    #[inline(always)]
    fn feed_forward(self, before: [Xmm; 2], after: [Xmm; 2]) -> [Xmm; 2] {
        [before[0].add::<u32>(after[0]), Xmm(proven!(_mm_sha1nexte_epu32(after[1].0, before[1].0)))]
    }

    #[inline(always)]
    fn next_words(self, [w0, w1, w2, w3]: [Xmm; 4]) -> Xmm {
        let sum = Xmm(proven!(_mm_sha1msg1_epu32(w0.0, w1.0))).xor(w2);
        Xmm(proven!(_mm_sha1msg2_epu32(sum.0, w3.0)))
    }
}

impl Sha {
    #[inline(always)]
    fn swap_neighbours(self, words: Xmm) -> Xmm {
        Xmm(proven!(_mm_shuffle_epi32::<0xb1>(words.0)))
    }

    #[inline(always)]
    fn reverse(self, bytes: Xmm) -> Xmm {
        const DESCENDING: [u8; 16] = [15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0];
        Xmm(proven!(_mm_shuffle_epi8(bytes.0, cast(DESCENDING))))
    }
}
