//! Two words in a 128-bit register, for hashing one message with AVX-512's operations. Unlike the
//! lanes of a vector, the two can be treated differently, such as rotated by different counts.

use core::arch::x86_64::*;
use core::marker::PhantomData;

use bytemuck::cast;

use super::Avx512;
use crate::Word;

/// A first and a second word. Arithmetic wraps.
#[derive(Clone, Copy)]
pub struct Duo<W>(__m128i, PhantomData<W>);

/// The mask that selects the second word. It is hidden from the optimiser, which would otherwise
/// turn each masked operation into a plain one and a blend.
#[inline]
#[target_feature(enable = "avx512f")]
fn second() -> __mmask8 {
    let mut mask = 0b10_u16;
    // SAFETY: the assembly is a comment and leaves its operand as it was.
    unsafe {
        core::arch::asm!("/* {0} */", inout(kreg) mask, options(pure, nomem, nostack, preserves_flags))
    };
    mask as __mmask8
}

#[inline]
#[target_feature(enable = "avx512f", enable = "avx512vl")]
fn hide(mut value: __m128i) -> __m128i {
    // SAFETY: as above.
    unsafe {
        core::arch::asm!("/* {0:x} */", inout(zmm_reg) value, options(nomem, nostack, preserves_flags))
    };
    value
}

impl<W: Word> Duo<W> {
    #[inline(always)]
    fn of(register: __m128i) -> Self {
        Self(register, PhantomData)
    }

    /// The two words.
    #[inline(always)]
    pub fn new(_: Avx512, first: W, second: W) -> Self {
        Self::of(cast(u128::from(first.into()) | u128::from(second.into()) << W::BITS))
    }

    /// `word` twice.
    #[inline(always)]
    pub fn splat(_: Avx512, word: W) -> Self {
        Self::of(by_width!(_mm_set1_epi32, _mm_set1_epi64x, word.into() as _))
    }

    /// The inverse of [`new`](Self::new).
    #[inline(always)]
    pub fn words(self) -> [W; 2] {
        let both: u128 = cast(self.0);
        [W::truncate(both as u64), W::truncate((both >> W::BITS) as u64)]
    }

    /// The sums.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        Self::of(by_width!(_mm_add_epi32, _mm_add_epi64, self.0, other.0))
    }

    /// The first word, and minus the second of `other`.
    #[inline(always)]
    pub fn with_second_of_minus(self, other: Self) -> Self {
        let zero = cast(0_u128);
        Self::of(by_width!(_mm_mask_sub_epi32, _mm_mask_sub_epi64, self.0, second(), zero, other.0))
    }

    /// The first word, and the second of `other`.
    #[inline(always)]
    pub fn with_second_of(self, other: Self) -> Self {
        Self::of(by_width!(_mm_mask_blend_epi32, _mm_mask_blend_epi64, 0b10, self.0, other.0))
    }

    /// The words in the other order.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self::of(proven!(if W::WIDE {
            _mm_shuffle_epi32::<0x4e>(self.0)
        } else {
            _mm_shuffle_epi32::<0xb1>(self.0)
        }))
    }

    /// Rotates each word right by its own count.
    #[inline(always)]
    pub fn rotr(self, counts: Self) -> Self {
        Self::of(by_width!(_mm_rorv_epi32, _mm_rorv_epi64, self.0, counts.0))
    }

    /// See [`Vector::ternary`](crate::Vector::ternary).
    #[inline(always)]
    pub fn ternary<const TABLE: i32>(self, b: Self, c: Self) -> Self {
        Self::of(proven!(_mm_ternarylogic_epi32::<TABLE>(self.0, b.0, c.0)))
    }

    /// Bitwise exclusive or.
    #[inline(always)]
    pub fn xor(self, other: Self) -> Self {
        Self::of(proven!(_mm_xor_si128(self.0, other.0)))
    }

    /// See [`Vector::settled`](crate::Vector::settled).
    #[inline(always)]
    pub fn settled(self) -> Self {
        Self::of(proven!(hide(self.0)))
    }
}
