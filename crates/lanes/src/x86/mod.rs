//! x86-64: SSE2, AVX2, AVX-512, and the SHA, AES and GFNI instructions.

/// Runs intrinsics of the instruction set that the enclosing `impl` is for.
macro_rules! proven {
    ($intrinsics:expr) => {
        // SAFETY: the method was given a register or token of its instruction set, which exists
        // only once the features were detected. None of these intrinsics takes a pointer.
        unsafe { $intrinsics }
    };
}

/// Picks the 32-bit or the 64-bit form of an intrinsic.
macro_rules! by_width {
    ($narrow:ident, $wide:ident, $($argument:expr),+) => {
        proven!(if W::WIDE { $wide($($argument),+) } else { $narrow($($argument),+) })
    };
}

mod avx2;
mod avx512;
mod bytes;
mod duo;
mod maker;
mod quartet;
mod sha;
mod sse2;
mod tokens;

pub use avx2::Ymm;
pub use avx512::Zmm;
pub use duo::Duo;
pub use maker::{has_sse4a, has_vp2intersect};
pub use quartet::{InQuartets, Quartet};
pub use sse2::Xmm;
pub use tokens::{Aes, Avx2, Avx512, Avx512Gfni, Avx512Sha, Sha, Sse2, Ssse3, Vaes256, Vaes512};

/// The byte shuffle that reverses each word of a chunk.
#[inline(always)]
const fn swap_pattern<W: crate::Word>() -> [u8; 16] {
    if W::WIDE {
        [7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8]
    } else {
        [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12]
    }
}
