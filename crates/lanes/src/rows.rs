//! The input of a kernel, checked once so that its loads need no check for each lane.

use core::mem::MaybeUninit;

/// One byte string per lane, of which the first [`len`](Self::len) bytes count.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    /// No row is shorter than `len`.
    rows: &'a [&'a [u8]],
    len: usize,
}

#[allow(unsafe_code, clippy::len_without_is_empty)]
impl<'a> Rows<'a> {
    /// The first `len` bytes of each row.
    ///
    /// # Panics
    /// If a row is shorter.
    #[inline(always)]
    pub fn new(rows: &'a [&'a [u8]], len: usize) -> Self {
        assert!(len == 0 || rows.iter().fold(usize::MAX, |least, row| least.min(row.len())) >= len);
        Self { rows, len }
    }

    /// `row` for as many lanes as `room` has places.
    #[inline(always)]
    pub fn repeat(room: &'a mut [MaybeUninit<&'a [u8]>], row: &'a [u8]) -> Self {
        room.fill(MaybeUninit::new(row));
        // SAFETY: every place has just been written.
        let rows = unsafe { core::slice::from_raw_parts(room.as_ptr().cast(), room.len()) };
        Self { rows, len: row.len() }
    }

    /// The `count` rows from `first` on.
    ///
    /// # Panics
    /// If there are too few.
    #[inline(always)]
    pub fn part(self, first: usize, count: usize) -> Self {
        Self { rows: &self.rows[first..][..count], len: self.len }
    }

    /// The common length in bytes.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    /// The `count` bytes at `offset` in the row of `lane`.
    ///
    /// # Panics
    /// If there is no such lane or the bytes reach past [`len`](Self::len).
    #[inline(always)]
    pub fn get(self, lane: usize, offset: usize, count: usize) -> &'a [u8] {
        assert!(count <= self.len && offset <= self.len - count);
        // SAFETY: the range ends within `len`, and no row is shorter than that.
        unsafe { self.rows[lane].get_unchecked(offset..offset + count) }
    }

    /// [`prefetch`] in the row of `lane`.
    #[inline(always)]
    pub fn prefetch(self, lane: usize, offset: usize) {
        prefetch(self.rows[lane], offset);
    }
}

/// Asks for the cache line at `offset` in `bytes`, which may lie past their end.
#[inline(always)]
#[allow(unsafe_code)]
pub fn prefetch(bytes: &[u8], offset: usize) {
    let _address = bytes.as_ptr().wrapping_add(offset);
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch is a hint that neither reads nor faults.
    unsafe {
        use core::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
