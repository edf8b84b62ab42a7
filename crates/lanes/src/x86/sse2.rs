//! 128-bit registers.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::Sse2;
use crate::{Register, Word};

/// An SSE2 register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Xmm(pub(super) __m128i);

// SAFETY: a transparent wrapper of plain bytes. This lets them be read, and no value be made.
unsafe impl bytemuck::NoUninit for Xmm {}

impl Register for Xmm {
    type Isa = Sse2;
    const CHUNKS: usize = 1;

    #[inline(always)]
    fn isa(self) -> Sse2 {
        Sse2(())
    }

    #[inline(always)]
    fn splat<W: Word>(_: Sse2, word: W) -> Self {
        Self(by_width!(_mm_set1_epi32, _mm_set1_epi64x, word.into() as _))
    }

    #[inline(always)]
    fn from_chunks(_: Sse2, chunk: impl Fn(usize) -> [u8; 16]) -> Self {
        Self(cast(chunk(0)))
    }

    #[inline(always)]
    fn read(_: Sse2, chunks: &[[u8; 16]]) -> Self {
        Self(bytemuck::pod_read_unaligned(chunks[..Self::CHUNKS].as_flattened()))
    }

    #[inline(always)]
    fn chunk(self, _: usize) -> [u8; 16] {
        cast(self.0)
    }

    #[inline(always)]
    fn add<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm_add_epi32, _mm_add_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn sub<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm_sub_epi32, _mm_sub_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(proven!(_mm_and_si128(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(proven!(_mm_or_si128(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(proven!(_mm_xor_si128(self.0, other.0)))
    }

    #[inline(always)]
    fn shl<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm_sll_epi32, _mm_sll_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    #[inline(always)]
    fn shr<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm_srl_epi32, _mm_srl_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    // SSE2 has no byte shuffle: swap the bytes of each 16-bit piece, then the pieces.
    #[inline(always)]
    fn swap_bytes<W: Word>(self) -> Self {
        let pieces =
            proven!(_mm_or_si128(_mm_slli_epi16::<8>(self.0), _mm_srli_epi16::<8>(self.0)));
        Self(if W::WIDE {
            proven!(_mm_shufflehi_epi16::<0x1b>(_mm_shufflelo_epi16::<0x1b>(pieces)))
        } else {
            proven!(_mm_shufflehi_epi16::<0xb1>(_mm_shufflelo_epi16::<0xb1>(pieces)))
        })
    }

    #[inline(always)]
    fn zip<W: Word>(self, other: Self) -> [Self; 2] {
        [
            Self(by_width!(_mm_unpacklo_epi32, _mm_unpacklo_epi64, self.0, other.0)),
            Self(by_width!(_mm_unpackhi_epi32, _mm_unpackhi_epi64, self.0, other.0)),
        ]
    }

    #[inline(always)]
    fn slide(self, next: Self, count: usize) -> Self {
        Self(proven!(match count {
            1 => _mm_or_si128(_mm_srli_si128::<4>(self.0), _mm_slli_si128::<12>(next.0)),
            2 => _mm_unpacklo_epi64(_mm_unpackhi_epi64(self.0, self.0), next.0),
            _ => _mm_or_si128(_mm_srli_si128::<12>(self.0), _mm_slli_si128::<4>(next.0)),
        }))
    }

    #[inline(always)]
    fn settled(mut self) -> Self {
        // SAFETY: the assembly is a comment and leaves its operand as it was.
        unsafe {
            core::arch::asm!("/* {0} */", inout(xmm_reg) self.0, options(nomem, nostack, preserves_flags));
        }
        self
    }
}
