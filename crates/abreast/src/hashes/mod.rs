//! The compression functions, each with its initial values and its list of kernels.
//!
//! Each hash has a folder. Its `plain.rs` reads like the standard, and the other files are the
//! tuned code that the library runs. Three terms recur in that code:
//!
//! - The *critical path* is the chain of operations in which each needs the result of the one
//!   before. Its length decides how fast one message, or one vector of them, can go.
//! - `x.settled()` is `x`, but the optimiser may not rearrange sums across it. It fixes the order
//!   in which terms are added, so that only the last to arrive is on the critical path.
//! - `scope!` compiles a round with the CPU's features, once for all the places that use it.

#[cfg(any(feature = "blake2", feature = "blake3"))]
pub mod blake;
#[cfg(feature = "sha3")]
pub mod keccak;
pub mod md5;
#[cfg(test)]
mod plain;
pub mod ripemd;
pub mod sha1;
pub mod sha2;
pub mod whirlpool;

use abreast_lanes::{ByteOrder, Line};

use crate::choice::{ChoiceCache, MAX_KERNELS};
use crate::framing::Framing;
use crate::hasher::{AS_STREAMS, AsStreams};
use crate::kernel::{Kernel, Schedule, SharedBlock, WordHash, last_blocks, schedule_of};
use crate::state::MAX_STATE_LINES;
use crate::tree::TreeRules;

type BesideMd5 = fn(&Kernel, [&mut Line; 2], &[u8]);

/// What the algorithms that share a compression function and a framing have in common.
pub(crate) struct Family {
    pub framing: Framing,
    /// The bytes of a [state](crate::state) that count, and the lines that hold it.
    pub state_len: usize,
    pub state_lines: usize,
    pub kernels: &'static [Kernel],
    /// Gives the schedule of a block, if any kernel can use one.
    pub expand: Option<fn(&[u8]) -> Schedule>,
    /// The [`last_blocks`] of a hash that has a schedule.
    pub last_blocks: Option<&'static [SharedBlock; 2]>,
    /// For a hash that makes a tree of a long message, and not one chain of blocks.
    pub tree: Option<&'static TreeRules>,
    /// For a hash that has messages which the scheduler [leaves out](crate::scheduler::Batch::chain_lens).
    pub as_streams: Option<&'static AsStreams>,
    /// Compresses blocks into a state of MD5 and one of this hash at once, on the SHA instructions.
    pub beside_md5: Option<BesideMd5>,
    pub choices: ChoiceCache,
}

impl Family {
    /// Families are statics, so a kernel that does not fit its family is a compile error.
    pub const fn new(framing: Framing, state_len: usize, kernels: &'static [Kernel]) -> Self {
        let state_lines = state_len.div_ceil(size_of::<Line>());
        assert!(kernels.len() <= MAX_KERNELS);
        assert!(1 <= state_lines && state_lines <= MAX_STATE_LINES);
        assert!(kernels[0].expected_speed.is_some());
        assert!(kernels[0].lanes() == 1, "the first kernel must be a portable one of one lane");
        let mut index = 0;
        while index < kernels.len() {
            assert!(kernels[index].block_len == framing.block_len());
            assert!(kernels[index].state_lines == state_lines);
            assert!(kernels[index].flags_last_block == framing.flags_last_block());
            index += 1;
        }
        Self {
            framing,
            state_len,
            state_lines,
            kernels,
            expand: None,
            last_blocks: None,
            tree: None,
            beside_md5: None,
            as_streams: if framing.flags_last_block() { Some(&AS_STREAMS) } else { None },
            choices: ChoiceCache::new(),
        }
    }

    /// The family of a [`WordHash`]. All of those end a message with its length in a field of two
    /// words.
    const fn of<H: WordHash>(kernels: &'static [Kernel]) -> Self {
        let mut family = Self::new(H::FRAMING, H::STATE_WORDS * H::BLOCK_LEN / 16, kernels);
        if H::HAS_SCHEDULE {
            family.expand = Some(schedule_of::<H>);
            family.last_blocks = Some(&const { last_blocks::<H>() });
        }
        family
    }
}

/// `$family`, whose SHA instructions `$hardware` describes, with [`Family::beside_md5`] if there are any.
macro_rules! with_hardware {
    ($family:expr, $($hardware:ident)::+) => {{
        #[allow(unused_mut, reason = "only some architectures have the instructions")]
        let mut family = $family;
        #[cfg(x86)]
        let () = family.beside_md5 = Some(super::md5::beside::compress::<$($hardware)::+<abreast_lanes::x86::Sha>>);
        #[cfg(arm)]
        let () = family.beside_md5 = Some(super::md5::beside::compress::<$($hardware)::+<abreast_lanes::arm::Sha>>);
        family
    }};
}
use with_hardware;

/// Lays out initial words of `word_len` bytes as a line of a state.
const fn initial_state(words: &[u64], word_len: usize, order: ByteOrder) -> Line {
    let mut state = [0; 64];
    let mut at = 0;
    while at < words.len() * word_len {
        let byte = match order {
            ByteOrder::Little => at % word_len,
            ByteOrder::Big => word_len - 1 - at % word_len,
        };
        state[at] = words[at / word_len].to_le_bytes()[byte];
        at += 1;
    }
    state
}
