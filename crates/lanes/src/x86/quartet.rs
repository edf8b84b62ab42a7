//! Four words in one register, for hashing one message with AVX-512's operations. Unlike the lanes of
//! a vector, the words can change places.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::Avx512;
use crate::{Word, inlined};

/// A word that comes in [`Quartet`]s.
pub trait InQuartets: Word {
    /// Four of them.
    type Quartet: Quartet<Self>;
}

/// Four words in a register. Arithmetic wraps.
pub trait Quartet<W>: Copy {
    /// These four.
    fn new(isa: Avx512, words: [W; 4]) -> Self;
    /// The little-endian words at these places of `bytes`.
    ///
    /// Each is loaded into a whole register, and those are blended. Shuffling a block would take fewer
    /// instructions, but Intel's cores have only one unit for that.
    ///
    /// # Panics
    /// If there is no such place.
    fn pick(isa: Avx512, bytes: &[u8], places: [usize; 4]) -> Self;
    /// The inverse of [`new`](Self::new).
    fn words(self) -> [W; 4];
    /// The sums.
    fn plus(self, other: Self) -> Self;
    /// Bitwise exclusive or.
    fn xor(self, other: Self) -> Self;
    /// Rotates each word right.
    fn rotr(self, bits: u32) -> Self;
    /// Reorders the words. Each two bits of `ORDER`, from the lowest, give the next word's old place.
    fn shuffled<const ORDER: i32>(self) -> Self;
    /// See [`Vector::settled`](crate::Vector::settled).
    fn settled(self) -> Self;
}

/// `$masks` are those with which `$blend` takes the second word, the fourth, and the last two.
macro_rules! quartet {
    (
        $name:ident, $word:ty, $register:ty, $comment:literal,
        $add:ident, $xor:ident, $rotate:ident, $shuffle:ident, $blend:ident, $masks:expr
    ) => {
        /// See [`Quartet`].
        #[derive(Clone, Copy)]
        pub struct $name($register);

        impl InQuartets for $word {
            type Quartet = $name;
        }

        impl Quartet<$word> for $name {
            #[inline(always)]
            fn new(_: Avx512, words: [$word; 4]) -> Self {
                Self(cast(words))
            }

            #[inline(always)]
            fn pick(isa: Avx512, bytes: &[u8], [a, b, c, d]: [usize; 4]) -> Self {
                let all = inlined!(|place: usize| {
                    Self::new(isa, [<$word>::from_le_bytes(bytes.as_chunks().0[place]); 4]).settled().0
                });
                let (a, b, c, d) = (all(a), all(b), all(c), all(d));
                let front = Self(proven!($blend::<{ $masks[0] }>(a, b))).settled();
                let back = Self(proven!($blend::<{ $masks[1] }>(c, d))).settled();
                Self(proven!($blend::<{ $masks[2] }>(front.0, back.0)))
            }

            #[inline(always)]
            fn words(self) -> [$word; 4] {
                cast(self.0)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                Self(proven!($add(self.0, other.0)))
            }

            #[inline(always)]
            fn xor(self, other: Self) -> Self {
                Self(proven!($xor(self.0, other.0)))
            }

            #[inline(always)]
            fn rotr(self, bits: u32) -> Self {
                Self(proven!($rotate(self.0, cast([<$word>::from(bits); 4]))))
            }

            #[inline(always)]
            fn shuffled<const ORDER: i32>(self) -> Self {
                Self(proven!($shuffle::<ORDER>(self.0)))
            }

            #[inline(always)]
            fn settled(self) -> Self {
                #[inline]
                #[target_feature(enable = "avx512f", enable = "avx512vl")]
                fn hide(mut value: $register) -> $register {
                    // SAFETY: the assembly is a comment and leaves its operand as it was.
                    unsafe {
                        core::arch::asm!($comment, inout(zmm_reg) value, options(nomem, nostack, preserves_flags))
                    };
                    value
                }
                Self(proven!(hide(self.0)))
            }
        }
    };
}

quartet! {
    Narrow, u32, __m128i, "/* {0:x} */",
    _mm_add_epi32, _mm_xor_si128, _mm_rorv_epi32, _mm_shuffle_epi32, _mm_blend_epi32, [0b10, 0b1000, 0b1100]
}
quartet! {
    Wide, u64, __m256i, "/* {0:y} */",
    _mm256_add_epi64, _mm256_xor_si256, _mm256_rorv_epi64, _mm256_permute4x64_epi64, _mm256_blend_epi32,
    [0x0c, 0xc0, 0xf0]
}
