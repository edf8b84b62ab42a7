//! The scheduler: keeps the lanes of the fastest kernel full, whatever the messages' lengths.
//!
//! [`sorting`] looks at the lengths in a batch, and sends each message one of three ways:
//!
//! | messages | module |
//! |---|---|
//! | that fit one block | [`short`] |
//! | that have the same number of blocks as many others | [`general`] |
//! | all others, and streams | [`refill`], and then [`finish`] |
//!
//! The most usual small batches skip all that, and go [`direct`].
//!
//! Nothing here depends on the instruction set, or on the hash beyond its framing.

mod direct;
mod finish;
mod general;
mod refill;
mod short;
mod sorting;
#[cfg(test)]
mod tests;

use core::ops::RangeInclusive;

use abreast_lanes::Line;

use crate::choice::Plan;
use crate::hashes::Family;
use crate::state::state_at;
pub(crate) use direct::digest_directly;
pub(crate) use finish::{Ending, finish_all};
pub(crate) use refill::{Job, MIN_LEN_FOR_TURNS, compress_all};

/// How to hash the messages of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    pub plan: Plan,
    pub family: &'static Family,
    /// One state for all messages to start from, or one for each.
    pub starts: &'a [Line],
    /// The bytes that led to those states, which count towards each message's length.
    pub done: u64,
    /// Bytes that follow those and go before each message: the rest of a shared prefix.
    pub head: &'a [u8],
}

impl Batch<'_> {
    fn start(&self, index: usize) -> &[Line] {
        state_at(self.starts, self.family.state_lines, index)
    }

    /// The length that a message of `len` bytes has with all that goes before it.
    #[inline(always)]
    pub fn total_len(&self, len: usize) -> u64 {
        self.done.wrapping_add((self.head.len() + len) as u64)
    }

    /// The lengths of message that the scheduler can hash, which are those that continue the start
    /// state as one chain of blocks.
    ///
    /// Two kinds of message fall outside. One of BLAKE3 that outgrows its first chunk needs a tree.
    /// And if BLAKE's prefix or key block has been compressed already, an empty message is too late
    /// to flag that block as the last.
    #[inline]
    pub fn chain_lens(&self) -> RangeInclusive<usize> {
        let (least, most) = self.family.framing.lens_after(self.done, self.head.len()).into_inner();
        let Some(tree) = self.family.tree else { return least..=most };
        match (tree.chunk_len as u64).checked_sub(self.total_len(0)) {
            Some(room) if room > 0 => least..=room as usize,
            _ => RangeInclusive::new(1, 0),
        }
    }
}
