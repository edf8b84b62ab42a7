//! Memory that may hold secrets.
//!
//! Our buffers for keys and keyed states are zeroed before they are given up. Copies that the
//! compiler leaves in registers and on the stack are beyond the reach of Rust code.

use core::mem::MaybeUninit;
use core::ops::{Deref, DerefMut};
use core::slice;

use bytemuck::Pod;

/// Zeroes `secret` as fast as any fill; `Zeroize` would write it byte by byte.
pub fn wipe<T: Pod>(secret: &mut [T]) {
    bytemuck::fill_zeroes(secret);
    zeroize::optimization_barrier(secret);
}

/// A buffer that is wiped when it is dropped or outgrown. It holds up to `INLINE` items in itself, at
/// no cost for those that are not used. More go on the heap, and without one they cause a panic.
#[derive(Clone)]
pub struct Wiped<T: Pod, const INLINE: usize = 0> {
    /// While this is at most `INLINE`, that many of the first items of `inline` are initialised.
    len: usize,
    inline: MaybeUninit<[T; INLINE]>,
    #[cfg(feature = "alloc")]
    heap: alloc::vec::Vec<T>,
}

impl<T: Pod, const INLINE: usize> Default for Wiped<T, INLINE> {
    /// Written as a struct expression, this would zero all the inline room. The optimiser takes undefined
    /// bytes between two zeros for more zeros, which cost a small batch 250 ns on Zen 3.
    #[inline(always)]
    #[allow(unsafe_code)]
    fn default() -> Self {
        let mut buffer = MaybeUninit::<Self>::uninit();
        // SAFETY: every field is written but `inline`, which may stay uninitialised.
        unsafe {
            (&raw mut (*buffer.as_mut_ptr()).len).write(0);
            #[cfg(feature = "alloc")]
            (&raw mut (*buffer.as_mut_ptr()).heap).write(alloc::vec::Vec::new());
            buffer.assume_init()
        }
    }
}

impl<T: Pod, const INLINE: usize> Wiped<T, INLINE> {
    /// `len` zeros. Returning them may copy all the inline room, which `default` does not.
    pub fn new(len: usize) -> Self {
        let mut buffer = Self::default();
        buffer.grow(len);
        buffer
    }

    /// The first `len` items. If there are fewer, zeros are appended.
    #[inline(always)]
    pub fn at_least(&mut self, len: usize) -> &mut [T] {
        if len > self.len {
            self.grow(len);
        }
        &mut self[..len]
    }

    #[allow(unsafe_code)]
    fn grow(&mut self, len: usize) {
        if len <= INLINE {
            // SAFETY: the items from `self.len` up to `len` lie within `inline`.
            unsafe {
                self.inline.as_mut_ptr().cast::<T>().add(self.len).write_bytes(0, len - self.len)
            };
        } else {
            #[cfg(not(feature = "alloc"))]
            unreachable!("without a heap, nothing asks for {len} items");
            #[cfg(feature = "alloc")]
            {
                let mut larger = alloc::vec![T::zeroed(); len];
                larger[..self.len].copy_from_slice(self);
                wipe(self);
                self.heap = larger;
            }
        }
        self.len = len;
    }

    /// The first `len` items, all zero.
    #[inline(always)]
    pub fn zeroed(&mut self, len: usize) -> &mut [T] {
        if let used @ 1.. = len.min(self.len) {
            bytemuck::fill_zeroes(&mut self[..used]);
        }
        self.at_least(len)
    }
}

#[allow(unsafe_code)]
impl<T: Pod, const INLINE: usize> Deref for Wiped<T, INLINE> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        #[cfg(feature = "alloc")]
        if INLINE == 0 || self.len > INLINE {
            return &self.heap;
        }
        // SAFETY: `grow` has filled this many with zeros, which are a valid `Pod`.
        unsafe { slice::from_raw_parts(self.inline.as_ptr().cast(), self.len) }
    }
}

#[allow(unsafe_code)]
impl<T: Pod, const INLINE: usize> DerefMut for Wiped<T, INLINE> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        #[cfg(feature = "alloc")]
        if INLINE == 0 || self.len > INLINE {
            return &mut self.heap;
        }
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.inline.as_mut_ptr().cast(), self.len) }
    }
}

impl<T: Pod, const INLINE: usize> Drop for Wiped<T, INLINE> {
    #[inline]
    fn drop(&mut self) {
        if self.len > 0 {
            wipe(self);
        }
    }
}
