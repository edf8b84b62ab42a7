//! 512-bit registers, with rotations and three-input logic.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::{Avx512, Avx512Gfni, swap_pattern};
use crate::{Register, Word};

/// An AVX-512 register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Zmm(pub(super) __m512i);

impl Zmm {
    /// The register holding `bytes`.
    #[inline(always)]
    pub fn from_bytes(_: Avx512, bytes: [u8; 64]) -> Self {
        Self(cast(bytes))
    }

    /// The register's content.
    #[inline(always)]
    pub fn to_bytes(self) -> [u8; 64] {
        cast(self.0)
    }

    /// Chunk `i` of register `j` becomes chunk `j` of register `i`.
    #[inline(always)]
    pub fn transpose_chunks([a, b, c, d]: [Self; 4]) -> [Self; 4] {
        let ([ab_even, ab_odd], [cd_even, cd_odd]) = (a.unzip_chunks(b), c.unzip_chunks(d));
        let ([r0, r2], [r1, r3]) = (ab_even.unzip_chunks(cd_even), ab_odd.unzip_chunks(cd_odd));
        [r0, r1, r2, r3]
    }

    /// The even chunks of both registers, and the odd ones.
    #[inline(always)]
    fn unzip_chunks(self, other: Self) -> [Self; 2] {
        [
            Self(proven!(_mm512_shuffle_i32x4::<0b10_00_10_00>(self.0, other.0))).settled(),
            Self(proven!(_mm512_shuffle_i32x4::<0b11_01_11_01>(self.0, other.0))).settled(),
        ]
    }
}

impl Avx512Gfni {
    /// Byte `i` of the result is byte `indices[i]` of `bytes`.
    #[inline(always)]
    pub fn permute(self, bytes: Zmm, indices: Zmm) -> Zmm {
        Zmm(proven!(_mm512_permutexvar_epi8(indices.0, bytes.0)))
    }

    /// Replaces each byte by its entry in a table of 256.
    #[inline(always)]
    pub fn substitute(self, bytes: Zmm, table: &[u8; 256]) -> Zmm {
        let table: [__m512i; 4] = cast(*table);
        Zmm(proven!(_mm512_mask_blend_epi8(
            _mm512_movepi8_mask(bytes.0),
            _mm512_permutex2var_epi8(table[0], bytes.0, table[1]),
            _mm512_permutex2var_epi8(table[2], bytes.0, table[3]),
        )))
    }

    /// Applies a linear map to each byte: bit `i` of the result is the parity of the byte masked
    /// with byte `7 - i` of `matrix`.
    #[inline(always)]
    pub fn transform(self, bytes: Zmm, matrix: u64) -> Zmm {
        Zmm(proven!(_mm512_gf2p8affine_epi64_epi8::<0>(bytes.0, _mm512_set1_epi64(matrix as i64))))
    }
}

// SAFETY: a transparent wrapper of plain bytes. This lets them be read, and no value be made.
unsafe impl bytemuck::NoUninit for Zmm {}

impl Register for Zmm {
    type Isa = Avx512;
    const CHUNKS: usize = 4;
    const FAST_SELECT: bool = true;
    const FAST_TERNARY: bool = true;

    #[inline(always)]
    fn isa(self) -> Avx512 {
        Avx512(())
    }

    #[inline(always)]
    fn splat<W: Word>(_: Avx512, word: W) -> Self {
        Self(by_width!(_mm512_set1_epi32, _mm512_set1_epi64, word.into() as _))
    }

    #[inline(always)]
    fn from_chunks(_: Avx512, chunk: impl Fn(usize) -> [u8; 16]) -> Self {
        let [a, b, c, d] = [cast(chunk(0)), cast(chunk(1)), cast(chunk(2)), cast(chunk(3))];
        let (low, high) = proven!((_mm256_set_m128i(b, a), _mm256_set_m128i(d, c)));
        Self(proven!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)))
    }

    #[inline(always)]
    fn read(_: Avx512, chunks: &[[u8; 16]]) -> Self {
        Self(bytemuck::pod_read_unaligned(chunks[..Self::CHUNKS].as_flattened()))
    }

    #[inline(always)]
    fn chunk(self, index: usize) -> [u8; 16] {
        cast::<__m128i, _>(proven!(match index {
            0 => _mm512_castsi512_si128(self.0),
            1 => _mm512_extracti32x4_epi32::<1>(self.0),
            2 => _mm512_extracti32x4_epi32::<2>(self.0),
            _ => _mm512_extracti32x4_epi32::<3>(self.0),
        }))
    }

    // This takes four 256-bit loads and four shuffles. The default, which goes chunk by chunk,
    // would take eight and six.
    #[inline(always)]
    fn from_rows<'a>(_: Avx512, row: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [Self; 2] {
        let [a, b, c, d] = [cast(*row(0)), cast(*row(1)), cast(*row(2)), cast(*row(3))];
        let ab = Self(proven!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(a), b))).settled();
        let cd = Self(proven!(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(c), d))).settled();
        ab.unzip_chunks(cd)
    }

    #[inline(always)]
    fn add<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm512_add_epi32, _mm512_add_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn sub<W: Word>(self, other: Self) -> Self {
        Self(by_width!(_mm512_sub_epi32, _mm512_sub_epi64, self.0, other.0))
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(proven!(_mm512_and_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(proven!(_mm512_or_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(proven!(_mm512_xor_si512(self.0, other.0)))
    }

    #[inline(always)]
    fn shl<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm512_sll_epi32, _mm512_sll_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    #[inline(always)]
    fn shr<W: Word>(self, bits: u32) -> Self {
        Self(by_width!(_mm512_srl_epi32, _mm512_srl_epi64, self.0, _mm_cvtsi32_si128(bits as i32)))
    }

    #[inline(always)]
    fn rotl<W: Word>(self, bits: u32) -> Self {
        let counts = Self::splat(self.isa(), W::truncate(bits.into()));
        Self(by_width!(_mm512_rolv_epi32, _mm512_rolv_epi64, self.0, counts.0))
    }

    #[inline(always)]
    fn ternary<const TABLE: i32>(self, b: Self, c: Self) -> Self {
        Self(proven!(_mm512_ternarylogic_epi32::<TABLE>(self.0, b.0, c.0)))
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        self.ternary::<0xca>(ones, zeros)
    }

    #[inline(always)]
    fn majority(self, b: Self, c: Self) -> Self {
        self.ternary::<0xe8>(b, c)
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        self.ternary::<0x96>(b, c)
    }

    #[inline(always)]
    fn swap_bytes<W: Word>(self) -> Self {
        Self(proven!(_mm512_shuffle_epi8(self.0, cast([swap_pattern::<W>(); 4]))))
    }

    #[inline(always)]
    fn zip<W: Word>(self, other: Self) -> [Self; 2] {
        [
            Self(by_width!(_mm512_unpacklo_epi32, _mm512_unpacklo_epi64, self.0, other.0)),
            Self(by_width!(_mm512_unpackhi_epi32, _mm512_unpackhi_epi64, self.0, other.0)),
        ]
    }

    #[inline(always)]
    fn slide(self, next: Self, count: usize) -> Self {
        Self(proven!(match count {
            1 => _mm512_alignr_epi8::<4>(next.0, self.0),
            2 => _mm512_alignr_epi8::<8>(next.0, self.0),
            _ => _mm512_alignr_epi8::<12>(next.0, self.0),
        }))
    }

    #[inline(always)]
    fn settled(self) -> Self {
        #[inline]
        #[target_feature(enable = "avx512f")]
        fn hide(mut value: __m512i) -> __m512i {
            // SAFETY: the assembly is a comment and leaves its operand as it was.
            unsafe {
                core::arch::asm!("/* {0} */", inout(zmm_reg) value, options(nomem, nostack, preserves_flags));
            }
            value
        }
        Self(proven!(hide(self.0)))
    }
}
