//! 256-bit registers.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{Avx2, swap_pattern};
use crate::{Register, Word, inlined};

/// An AVX2 register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ymm(pub(super) __m256i);

impl Ymm {
    /// Replaces each byte of `indices` by that byte of `self`'s chunk, or by zero if its top bit
    /// is set.
    #[inline(always)]
    pub fn lookup(self, indices: Self) -> Self {
        Self(proven!(_mm256_shuffle_epi8(self.0, indices.0)))
    }

    /// Shifts each byte left by one bit.
    #[inline(always)]
    pub fn double_bytes(self) -> Self {
        Self(proven!(_mm256_add_epi8(self.0, self.0)))
    }

    /// Exchanges the two chunks.
    #[inline(always)]
    pub fn swap_chunks(self) -> Self {
        Self(proven!(_mm256_permute2x128_si256::<0x01>(self.0, self.0)))
    }
}

// SAFETY: a transparent wrapper of plain bytes. This lets them be read, and no value be made.
unsafe impl bytemuck::NoUninit for Ymm {}

impl Register for Ymm {
    type Isa = Avx2;
    const CHUNKS: usize = 2;

    #[inline(always)]
    fn isa(self) -> Avx2 {
        Avx2(())
    }

    #[inline(always)]
    fn splat<W: Word>(_: Avx2, word: W) -> Self {
        Self(by_width!(_mm256_set1_epi32, _mm256_set1_epi64x, word.into() as _))
    }

    #[inline(always)]
    fn from_chunks(_: Avx2, chunk: impl Fn(usize) -> [u8; 16]) -> Self {
        let (low, high) = (cast(chunk(0)), cast(chunk(1)));
        Self(proven!(_mm256_set_m128i(high, low)))
    }

    #[inline(always)]
    fn read(_: Avx2, chunks: &[[u8; 16]]) -> Self {
        Self(bytemuck::pod_read_unaligned(chunks[..Self::CHUNKS].as_flattened()))
    }

    #[inline(always)]
    fn chunk(self, index: usize) -> [u8; 16] {
        cast::<__m128i, _>(proven!(match index {
            0 => _mm256_castsi256_si128(self.0),
            _ => _mm256_extracti128_si256::<1>(self.0),
        }))
    }

    #[inline(always)]
    fn add<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm256_add_epi32, _mm256_add_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn sub<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm256_sub_epi32, _mm256_sub_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(proven!(_mm256_and_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(proven!(_mm256_or_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(proven!(_mm256_xor_si256(self.0, other.0)))
    }

    #[inline(always)]
    fn shl<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm256_sll_epi32, _mm256_sll_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    #[inline(always)]
    fn shr<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm256_srl_epi32, _mm256_srl_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    #[inline(always)]
    fn swap_bytes<W: Word>(self) -> Self {
        self.lookup(Self::from_chunks(self.isa(), inlined!(|_| swap_pattern::<W>())))
    }

    #[inline(always)]
    fn zip<W: Word>(self, other: Self) -> [Self; 2] {
        [
            Self(by_width!(_mm256_unpacklo_epi32, _mm256_unpacklo_epi64, self.0, other.0)),
            Self(by_width!(_mm256_unpackhi_epi32, _mm256_unpackhi_epi64, self.0, other.0)),
        ]
    }

    #[inline(always)]
    fn slide(self, next: Self, count: usize) -> Self {
        Self(proven!(match count {
            1 => _mm256_alignr_epi8::<4>(next.0, self.0),
            2 => _mm256_alignr_epi8::<8>(next.0, self.0),
            _ => _mm256_alignr_epi8::<12>(next.0, self.0),
        }))
    }

    #[inline(always)]
    fn settled(self) -> Self {
        #[inline]
        #[target_feature(enable = "avx2")]
        fn hide(mut value: __m256i) -> __m256i {
            // SAFETY: the assembly is a comment and leaves its operand as it was.
            unsafe {
                core::arch::asm!("/* {0} */", inout(ymm_reg) value, options(nomem, nostack, preserves_flags));
            }
            value
        }
        Self(proven!(hide(self.0)))
    }
}
