//! What a caller asks of a kernel.

use abreast_lanes::{Line, Rows};

use super::Core;

/// Blocks to compress: the same number of whole blocks from the start of each lane's *row*, which
/// is the slice of bytes that the lane reads.
#[derive(Clone, Copy)]
pub(crate) struct Run<'a> {
    pub rows: Rows<'a>,
    /// If all rows are one and the same block, its schedule, for kernels that can use it.
    pub schedule: Option<&'a Schedule>,
    /// BLAKE must be told which block ends a message, and how many of its bytes count. If this run
    /// ends with that block, these are the counts, one for each lane, and otherwise this is empty.
    /// The other hashes ignore it.
    pub last_lens: &'a [u8],
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub fn new(rows: &'a [&'a [u8]], len: usize) -> Self {
        Self { rows: Rows::new(rows, len), schedule: None, last_lens: &[] }
    }

    /// The same run, which ends each lane's message. See [`last_lens`](Self::last_lens).
    #[inline(always)]
    pub fn ending(self, last_lens: &'a [u8]) -> Self {
        Self { last_lens, ..self }
    }

    /// The part of the run that is for the `count` lanes from `first` on.
    #[inline(always)]
    pub fn part(self, first: usize, count: usize) -> Self {
        let last_lens = self.last_lens.get(first..first + count).unwrap_or_default();
        Self { rows: self.rows.part(first, count), last_lens, ..self }
    }

    /// The rows of the `group`th group of messages, where a group fills the lanes of `C`.
    #[inline(always)]
    pub(super) fn of_group<C: Core>(&self, group: usize) -> Rows<'a> {
        self.rows.part(group * C::LANES, C::LANES)
    }
}

/// The message schedule of one block, as [`WordHash::expand`](super::WordHash::expand) leaves it. A
/// hash with 32-bit words views this as an array of those.
pub(crate) type Schedule = [u64; 80];

/// What one call of a kernel does to each lane.
#[derive(Clone, Copy, Default)]
pub(crate) struct Work<'a> {
    /// A state for all lanes to start from, in place of their own.
    pub start: Option<&'a [Line]>,
    pub runs: &'a [Run<'a>],
}
