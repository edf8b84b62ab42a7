//! Byte shuffles and AES on x86.

use core::arch::x86_64::*;

use super::{Aes, Avx2, Avx512, Avx512Gfni, Ssse3, Vaes256, Vaes512, Xmm, Ymm, Zmm};
use crate::{AesInstructions, Includes, Register, Shuffles};

macro_rules! shuffles {
    ($($token:ident)+: $reg:ident, $shuffle:ident, $low:ident, $high:ident) => {$(
        impl Shuffles for $token {
            type Reg = $reg;

            #[inline(always)]
            fn base(self) -> <$reg as Register>::Isa {
                self.narrow()
            }

            #[inline(always)]
            fn shuffle(self, table: $reg, indices: $reg) -> $reg {
                $reg(proven!($shuffle(table.0, indices.0)))
            }

            #[inline(always)]
            fn zip_bytes(self, a: $reg, b: $reg) -> [$reg; 2] {
                [$reg(proven!($low(a.0, b.0))), $reg(proven!($high(a.0, b.0)))]
            }
        }
    )+};
}
shuffles!(Ssse3 Aes: Xmm, _mm_shuffle_epi8, _mm_unpacklo_epi8, _mm_unpackhi_epi8);
shuffles!(Avx2 Vaes256: Ymm, _mm256_shuffle_epi8, _mm256_unpacklo_epi8, _mm256_unpackhi_epi8);
shuffles!(Avx512 Avx512Gfni Vaes512: Zmm, _mm512_shuffle_epi8, _mm512_unpacklo_epi8, _mm512_unpackhi_epi8);

macro_rules! aes {
    ($token:ident: $reg:ident, $enc:ident, $dec:ident, $enc_last:ident, $dec_last:ident) => {
        impl AesInstructions for $token {
            #[inline(always)]
            fn begin(self, block: $reg, key: $reg) -> $reg {
                block.xor(key)
            }

            #[inline(always)]
            fn round<const DECRYPT: bool>(self, state: $reg, [_, key]: [$reg; 2]) -> $reg {
                $reg(proven!(if DECRYPT { $dec(state.0, key.0) } else { $enc(state.0, key.0) }))
            }

            #[inline(always)]
            fn last_round<const DECRYPT: bool>(self, state: $reg, [_, key]: [$reg; 2]) -> $reg {
                $reg(proven!(if DECRYPT {
                    $dec_last(state.0, key.0)
                } else {
                    $enc_last(state.0, key.0)
                }))
            }
        }
    };
}
aes!(Aes: Xmm, _mm_aesenc_si128, _mm_aesdec_si128, _mm_aesenclast_si128, _mm_aesdeclast_si128);
aes!(Vaes256: Ymm, _mm256_aesenc_epi128, _mm256_aesdec_epi128, _mm256_aesenclast_epi128, _mm256_aesdeclast_epi128);
aes!(Vaes512: Zmm, _mm512_aesenc_epi128, _mm512_aesdec_epi128, _mm512_aesenclast_epi128, _mm512_aesdeclast_epi128);
