//! Keeps the vectors that a kernel has no registers for on aligned places of the stack.

use core::hint::black_box;
use core::mem::MaybeUninit;

/// Makes the calling function align its part of the stack for the widest vector in `T`.
///
/// The compiler does that only for a function that has an aligned variable in memory. In any other
/// it saves wide registers at multiples of 16 bytes, where they may straddle two cache lines. That
/// depends on where the process's stack happens to start, and costs Keccak a fifth of its speed.
/// Aligning takes up an integer register, so it is left out where `T` has no wide vectors.
#[inline(always)]
pub fn align_stack_for<T>() {
    if const { align_of::<T>() > 16 } {
        black_box(&mut MaybeUninit::<(u8, [T; 0])>::uninit());
    }
}
