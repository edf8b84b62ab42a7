//! A copy of each lane's next block, made while the rounds work on the block before.
//!
//! Messages that lie a power of two apart all fall into one set of the cache. Sixteen lanes then
//! evict each other's lines before those have been read in full. Copying reads each line only once,
//! and the wait for it overlaps the rounds. It also lets the transposes read from aligned, constant
//! addresses. On Zen 4 that made 64 messages of 16 KiB 1.1 (SHA-256) to 1.5 (MD5) times as fast.

use core::mem::MaybeUninit;

use crate::Rows;

/// A cache line's worth of bytes.
pub type Line = [u8; 64];

/// How far ahead of the copy each lane's message is requested from memory, in bytes. The hardware
/// prefetchers follow only a few streams.
const PREFETCH_DISTANCE: usize = 320;

/// Memory for a [`StagingBuffer`] of up to 64 lines.
#[repr(align(64))]
pub struct StagingRoom([MaybeUninit<Line>; 64]);

impl Default for StagingRoom {
    #[inline(always)]
    fn default() -> Self {
        Self([MaybeUninit::uninit(); 64])
    }
}

/// A block of each lane, back to back.
pub struct StagingBuffer<'a> {
    lines: &'a mut [Line],
    lines_per_block: usize,
}

/// The buffer is wiped, since the blocks may be those of a key.
impl Drop for StagingBuffer<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        crate::secret::wipe(self.lines);
    }
}

impl<'a> StagingBuffer<'a> {
    /// Copies the block of `block_len` bytes at `offset` in each of the first `lanes` rows.
    ///
    /// # Panics
    /// If the room is too small, or the rows are too few or too short.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn new(
        room: &'a mut StagingRoom,
        lanes: usize,
        block_len: usize,
        rows: Rows<'_>,
        offset: usize,
    ) -> Self {
        let (lines_per_block, count) = (block_len / 64, lanes * (block_len / 64));
        // Without `black_box`, the optimiser would try to hold the lines in registers, of which it
        // has too few.
        let lines = &mut core::hint::black_box(room).0[..count];
        for (index, line) in lines.iter_mut().enumerate() {
            let block = rows.get(index / lines_per_block, offset, block_len);
            line.write(block.as_chunks().0[index % lines_per_block]);
        }
        // SAFETY: the loop has written every line.
        let lines = unsafe { core::slice::from_raw_parts_mut(lines.as_mut_ptr().cast(), count) };
        Self { lines, lines_per_block }
    }

    /// The blocks.
    #[inline(always)]
    pub fn lines(&self) -> &[Line] {
        self.lines
    }

    /// Replaces a sixteenth of the lines with those of the blocks at `offset` in `rows`. Calling
    /// this with each `part` from 0 to 15, between rounds, replaces them all.
    #[inline(always)]
    pub fn replace(&mut self, rows: Rows<'_>, offset: usize, part: usize) {
        let count = self.lines.len();
        for index in part * count / 16..(part + 1) * count / 16 {
            let (lane, line) = (index / self.lines_per_block, index % self.lines_per_block);
            rows.prefetch(lane, offset + 64 * line + PREFETCH_DISTANCE);
            self.lines[index] =
                rows.get(lane, offset, 64 * self.lines_per_block).as_chunks().0[line];
        }
    }
}
