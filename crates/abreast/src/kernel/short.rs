//! A kernel's short entry point, for messages that fit one block.
//!
//! The general entry point reads states from memory, walks a list of runs, keeps a staging buffer
//! filled and writes the states back. For a message of one block, all that takes about as long as
//! the rounds.
//!
//! This entry point does none of it. One loop reads each group's blocks, runs the rounds from a
//! state that all lanes share, and writes the digests back to back. Messages that need padding get
//! it during the rounds of the group before theirs, so that the CPU does both at once.

use abreast_lanes::{ByteOrder, align_stack_for, inlined, prefetch, scope};

use super::{Core, Line, Schedule, token};
use crate::framing::{MAX_BLOCK_LEN, Padding};

/// A block that is the same for every message.
pub(crate) struct SharedBlock {
    pub bytes: [u8; MAX_BLOCK_LEN],
    /// For a hash that can [expand](super::WordHash::expand) a block.
    pub schedule: Option<Schedule>,
}

/// Where each message's own block is.
#[derive(Clone, Copy)]
pub(crate) enum OwnBlocks<'a> {
    /// Back to back.
    Packed(&'a [u8]),
    /// Each at the start of a slice.
    Scattered(&'a [&'a [u8]]),
    /// Each message is half a block, and they lie back to back in `firsts`. The other half is the
    /// same padding for all, from `shared`, so its words are broadcast and need no transpose.
    Halves { firsts: &'a [u8], shared: &'a SharedBlock },
}

impl OwnBlocks<'_> {
    /// The blocks of the group that starts at message `first`.
    #[inline(always)]
    fn of_group<C: Core>(self, first: usize) -> Self {
        match self {
            Self::Packed(bytes) => Self::Packed(&bytes[first * C::BLOCK_LEN..]),
            Self::Scattered(rows) => Self::Scattered(&rows[first..]),
            Self::Halves { firsts, shared } => {
                Self::Halves { firsts: &firsts[first * (C::BLOCK_LEN / 2)..], shared }
            }
        }
    }
}

/// The messages of one call.
#[derive(Clone, Copy)]
pub(crate) enum ShortInput<'a> {
    /// They are read where they lie.
    InPlace(OwnBlocks<'a>),
    /// They are padded first.
    Unpadded(&'a [&'a [u8]], &'a Padding<'a>),
}

/// What one call of the entry point does.
#[derive(Clone, Copy)]
pub(crate) struct ShortWork<'a> {
    /// The state that every message starts from.
    pub start: &'a Line,
    pub input: ShortInput<'a>,
    /// A block to compress after each message's own.
    pub last: Option<&'a SharedBlock>,
}

/// The short entry point of one kernel.
#[derive(Clone, Copy)]
pub(crate) struct ShortEntry {
    /// The messages in a group. This may be more than the kernel's general entry point takes.
    pub lanes: usize,
    /// The bytes that `digest` writes for each message. Some algorithms keep only the first of them.
    pub state_len: usize,
    /// Whether the rounds keep the core so busy that padding cannot hide behind them. The next
    /// narrower kernel is then faster on messages that need padding.
    pub pads_slowly: bool,
    /// Fills `states` with final states, whose number must be a multiple of the lanes. Unpadded
    /// messages need `room` for two blocks in each lane.
    pub digest: fn(work: &ShortWork<'_>, room: &mut [u8], states: &mut [u8]),
}

impl ShortEntry {
    pub const fn of<C: Short>() -> Self {
        Self {
            lanes: C::LANES,
            state_len: C::STATE_LEN,
            pads_slowly: C::PADS_SLOWLY,
            digest: digest::<C>,
        }
    }
}

/// What a core needs to have a [`ShortEntry`].
pub(crate) trait Short: Core {
    /// The bytes of a state that count.
    const STATE_LEN: usize;
    const ORDER: ByteOrder;
    /// See [`ShortEntry::pads_slowly`].
    const PADS_SLOWLY: bool = false;

    /// Compresses the first of `blocks` in the first lane, and so on. It calls `beside` once with
    /// each of 0 to 15, as [`WordHash::compress`](super::WordHash::compress) does.
    fn compress_own(
        isa: Self::Isa,
        states: &mut Self::States,
        blocks: OwnBlocks<'_>,
        beside: impl FnMut(usize),
    );
    fn compress_shared(isa: Self::Isa, states: &mut Self::States, block: &SharedBlock);
    /// Writes [`STATE_LEN`](Self::STATE_LEN) bytes for each lane.
    fn write(isa: Self::Isa, states: &Self::States, digests: &mut [u8]);
}

/// The rounds call `beside` sixteen times, and the next group is padded during this many of the
/// first calls. The rest of the rounds give those stores time to reach the cache. That matters
/// because a load has to wait if it spans several stores that are still pending.
const PADDING_PARTS: usize = 8;

#[inline]
fn digest<C: Short>(work: &ShortWork<'_>, room: &mut [u8], digests: &mut [u8]) {
    let isa = token::<C>();
    let &ShortWork { start, input, last } = work;
    assert!(digests.len().is_multiple_of(C::LANES * C::STATE_LEN));
    scope!(isa, {
        align_stack_for::<C::States>();
        let start = C::load(isa, core::slice::from_ref(start));
        let (mut current, mut next) = room.split_at_mut(room.len() / 2);
        // Messages may lie anywhere in memory, and the padding code would wait for each cache miss
        // by itself. So every message is prefetched at least sixteen messages before it is padded.
        let lead = (C::LANES + 16).next_multiple_of(C::LANES);
        if let ShortInput::Unpadded(messages, padding) = input {
            prefetch_all(&messages[..lead.min(messages.len())]);
            padding.write(&messages[..C::LANES], next);
        }

        for (group, digests) in digests.chunks_exact_mut(C::LANES * C::STATE_LEN).enumerate() {
            let first = group * C::LANES;
            let mut to_pad = None;
            let blocks = match input {
                ShortInput::InPlace(blocks) => blocks.of_group::<C>(first),
                ShortInput::Unpadded(messages, padding) => {
                    if let Some(later) = messages.get(first + lead..first + lead + C::LANES) {
                        prefetch_all(later);
                    }
                    (current, next) = (next, current);
                    match messages[first + C::LANES..].get(..C::LANES) {
                        Some(messages) if C::BLOCK_LEN == 64 && padding.is_usual() => {
                            let lines = &mut next.as_chunks_mut().0[..C::LANES];
                            to_pad = Some((messages, *padding, lines));
                        }
                        Some(messages) => padding.write(messages, next),
                        None => {}
                    }
                    OwnBlocks::Packed(current)
                }
            };
            let pad_part = inlined!(|part: usize| {
                if part < PADDING_PARTS
                    && let Some((messages, padding, lines)) = &mut to_pad
                {
                    let first_lane = |part: usize| part * C::LANES / PADDING_PARTS;
                    for lane in first_lane(part)..first_lane(part + 1) {
                        padding.write_usual(C::ORDER, messages[lane], &mut lines[lane]);
                    }
                }
            });

            let mut states = start;
            C::compress_own(isa, &mut states, blocks, pad_part);
            if let Some(last) = last {
                C::compress_shared(isa, &mut states, last);
            }
            C::write(isa, &states, digests);
        }
    });
}

#[inline(always)]
fn prefetch_all(messages: &[&[u8]]) {
    for message in messages {
        prefetch(message, 0);
        prefetch(message, message.len().wrapping_sub(1));
    }
}
