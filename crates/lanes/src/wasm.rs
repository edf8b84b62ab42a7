//! WebAssembly's SIMD128. A module cannot ask whether its runtime has that, so it is used where the
//! build enables the target feature `simd128`.

use core::arch::wasm32::*;

use bytemuck::cast;

use crate::{Isa, Register, Word};

/// Vectors of 128 bits. The whole module has them, so there is nothing to detect or to enable.
#[derive(Clone, Copy, Debug)]
pub struct Simd128(());

impl Isa for Simd128 {
    #[inline(always)]
    fn detect() -> Option<Self> {
        Some(Self(()))
    }

    #[inline(always)]
    fn with<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

/// A SIMD128 register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct V128(v128);

// SAFETY: a transparent wrapper of plain bytes. This lets them be read, and no value be made.
unsafe impl bytemuck::NoUninit for V128 {}

/// Picks the 32-bit or the 64-bit form of an intrinsic.
macro_rules! by_width {
    ($narrow:expr, $wide:expr, $($argument:expr),+) => {
        V128(if W::WIDE { $wide($($argument),+) } else { $narrow($($argument),+) })
    };
}

impl Register for V128 {
    type Isa = Simd128;
    const CHUNKS: usize = 1;

    #[inline(always)]
    fn isa(self) -> Simd128 {
        Simd128(())
    }

    #[inline(always)]
    fn splat<W: Word>(_: Simd128, word: W) -> Self {
        by_width!(u32x4_splat, u64x2_splat, word.into() as _)
    }

    #[inline(always)]
    fn from_chunks(_: Simd128, chunk: impl Fn(usize) -> [u8; 16]) -> Self {
        Self(cast(chunk(0)))
    }

    #[inline(always)]
    fn read(_: Simd128, chunks: &[[u8; 16]]) -> Self {
        Self(cast(chunks[0]))
    }

    #[inline(always)]
    fn chunk(self, _: usize) -> [u8; 16] {
        cast(self.0)
    }

    #[inline(always)]
    fn add<W: Word>(self, other: Self) -> Self {
        by_width!(u32x4_add, u64x2_add, self.0, other.0)
    }

    #[inline(always)]
    fn sub<W: Word>(self, other: Self) -> Self {
        by_width!(u32x4_sub, u64x2_sub, self.0, other.0)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(v128_and(self.0, other.0))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(v128_or(self.0, other.0))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(v128_xor(self.0, other.0))
    }

    #[inline(always)]
    fn shl<W: Word>(self, bits: u32) -> Self {
        by_width!(u32x4_shl, u64x2_shl, self.0, bits)
    }

    #[inline(always)]
    fn shr<W: Word>(self, bits: u32) -> Self {
        by_width!(u32x4_shr, u64x2_shr, self.0, bits)
    }

    #[inline(always)]
    fn swap_bytes<W: Word>(self) -> Self {
        by_width!(
            u8x16_shuffle::<3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8, 15, 14, 13, 12>,
            u8x16_shuffle::<7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8>,
            self.0,
            self.0
        )
    }

    #[inline(always)]
    fn zip<W: Word>(self, other: Self) -> [Self; 2] {
        [
            by_width!(u32x4_shuffle::<0, 4, 1, 5>, u64x2_shuffle::<0, 2>, self.0, other.0),
            by_width!(u32x4_shuffle::<2, 6, 3, 7>, u64x2_shuffle::<1, 3>, self.0, other.0),
        ]
    }

    #[inline(always)]
    fn slide(self, next: Self, count: usize) -> Self {
        Self(match count {
            1 => u32x4_shuffle::<1, 2, 3, 4>(self.0, next.0),
            2 => u32x4_shuffle::<2, 3, 4, 5>(self.0, next.0),
            _ => u32x4_shuffle::<3, 4, 5, 6>(self.0, next.0),
        })
    }

    /// Stable Rust has no inline assembly for WebAssembly, and the runtime's compiler would reorder the
    /// operations anyway. Neither compiler moves a store past another, or splits a sum that is stored.
    #[inline(always)]
    fn settled(self) -> Self {
        let mut place = core::mem::MaybeUninit::uninit();
        // SAFETY: the place is a local variable of this type.
        unsafe { core::ptr::write_volatile(place.as_mut_ptr(), self.0) };
        self
    }
}
