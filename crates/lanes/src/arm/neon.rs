//! NEON registers.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::Neon;
use crate::{Register, Word};

/// A 128-bit NEON register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Q(uint8x16_t);

impl Q {
    /// Wraps any 16 bytes. Only for callers that hold a token or a register.
    #[inline(always)]
    pub(super) fn new(bits: impl bytemuck::NoUninit) -> Self {
        Self(cast(bits))
    }

    /// The register as the type that an intrinsic wants.
    #[inline(always)]
    pub(super) fn view<T: bytemuck::AnyBitPattern>(self) -> T {
        cast(self.0)
    }
}

/// Picks the 32-bit or the 64-bit form of an intrinsic that takes two registers.
macro_rules! by_width {
    ($narrow:ident, $wide:ident, $a:expr, $b:expr) => {{
        let (a, b): (Q, Q) = ($a, $b);
        if W::WIDE {
            Q::new(proven!($wide(a.view(), b.view())))
        } else {
            Q::new(proven!($narrow(a.view(), b.view())))
        }
    }};
}

// SAFETY: a transparent wrapper of plain bytes. This lets them be read, and no value be made.
unsafe impl bytemuck::NoUninit for Q {}

impl Register for Q {
    type Isa = Neon;
    const CHUNKS: usize = 1;
    const FAST_SELECT: bool = true;

    #[inline(always)]
    fn isa(self) -> Neon {
        Neon(())
    }

    #[inline(always)]
    fn splat<W: Word>(_: Neon, word: W) -> Self {
        if W::WIDE {
            Self::new(proven!(vdupq_n_u64(word.into())))
        } else {
            Self::new(proven!(vdupq_n_u32(word.into() as u32)))
        }
    }

    #[inline(always)]
    fn from_chunks(_: Neon, chunk: impl Fn(usize) -> [u8; 16]) -> Self {
        Self::new(chunk(0))
    }

    #[inline(always)]
    fn read(_: Neon, chunks: &[[u8; 16]]) -> Self {
        Self(bytemuck::pod_read_unaligned(chunks[..Self::CHUNKS].as_flattened()))
    }

    #[inline(always)]
    fn chunk(self, _: usize) -> [u8; 16] {
        self.view()
    }

    #[inline(always)]
    fn add<W: Word>(self, other: Self) -> Self {
        by_width!(vaddq_u32, vaddq_u64, self, other)
    }

    #[inline(always)]
    fn sub<W: Word>(self, other: Self) -> Self {
        by_width!(vsubq_u32, vsubq_u64, self, other)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(proven!(vandq_u8(self.0, other.0)))
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(proven!(vorrq_u8(self.0, other.0)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(proven!(veorq_u8(self.0, other.0)))
    }

    #[inline(always)]
    fn shl<W: Word>(self, bits: u32) -> Self {
        by_width!(vshlq_u32, vshlq_u64, self, Self::splat(self.isa(), W::truncate(bits.into())))
    }

    // NEON shifts right by shifting left by a negative count.
    #[inline(always)]
    fn shr<W: Word>(self, bits: u32) -> Self {
        let count = W::truncate(u64::from(bits).wrapping_neg());
        by_width!(vshlq_u32, vshlq_u64, self, Self::splat(self.isa(), count))
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        Self(proven!(vbslq_u8(self.0, ones.0, zeros.0)))
    }

    #[inline(always)]
    fn majority(self, b: Self, c: Self) -> Self {
        b.xor(c).select(self, b)
    }

    #[inline(always)]
    fn swap_bytes<W: Word>(self) -> Self {
        Self(proven!(if W::WIDE { vrev64q_u8(self.0) } else { vrev32q_u8(self.0) }))
    }

    #[inline(always)]
    fn zip<W: Word>(self, other: Self) -> [Self; 2] {
        [
            by_width!(vzip1q_u32, vzip1q_u64, self, other),
            by_width!(vzip2q_u32, vzip2q_u64, self, other),
        ]
    }

    #[inline(always)]
    fn slide(self, next: Self, count: usize) -> Self {
        Self(proven!(match count {
            1 => vextq_u8::<4>(self.0, next.0),
            2 => vextq_u8::<8>(self.0, next.0),
            _ => vextq_u8::<12>(self.0, next.0),
        }))
    }

    #[inline(always)]
    fn settled(mut self) -> Self {
        // SAFETY: the assembly is a comment and leaves its operand as it was.
        unsafe {
            core::arch::asm!("/* {0:v} */", inout(vreg) self.0, options(nomem, nostack, preserves_flags));
        }
        self
    }
}
