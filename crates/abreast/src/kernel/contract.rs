//! What the code of a kernel must supply, and what it may rely on.

use abreast_lanes::{Isa, Line, Rows, StagingBuffer};

use super::{IterateFn, Run, Schedule, ShortEntry};
use crate::framing::MAX_BLOCK_LEN;
use crate::output::Output;

/// The code of a kernel: a way to hold [`LANES`](Self::LANES) states in registers and to compress
/// blocks into them.
///
/// For each group of messages, an entry point calls [`load`](Self::load), then
/// [`compress`](Self::compress) for each run, then [`store`](Self::store). A core may rely on this:
///
/// - The CPU has the features of [`Isa`](Self::Isa), and the calls are inlined into a function that
///   is compiled for them.
/// - Every lane has a row, even an idle one. All rows have the same number of whole blocks, which
///   is at least one. They may have any alignment.
/// - Padding has been added already.
///
/// In return, a core must keep these promises:
///
/// - A lane's new state depends only on its old state and its own row.
/// - `store` leaves the common form of [`state`](crate::state), so that any other kernel of the
///   family can carry on from it.
/// - No branch or address depends on a message's bytes, unless it sets
///   [`USES_TABLES`](Self::USES_TABLES).
/// - Its methods are `#[inline(always)]`. Otherwise they lose the CPU features, and are slow.
pub(crate) trait Core: 'static {
    type Isa: Isa;
    type States: Copy;
    const LANES: usize;
    /// The bytes of a block, and the lines of a state. [`Family::new`](crate::hashes::Family::new)
    /// checks both against the family's.
    const BLOCK_LEN: usize;
    const STATE_LINES: usize = 1;
    /// Whether the core reads [`Run::last_lens`]. The family checks this against its framing too.
    const FLAGS_LAST_BLOCK: bool = false;
    const USES_SHA_INSTRUCTIONS: bool = false;
    /// Whether it indexes tables by the message, so that its time can give the message away.
    const USES_TABLES: bool = false;
    /// `Some(iterate::<Self>)` for a core that is [`Iterate`](super::Iterate).
    const ITERATE: Option<IterateFn> = None;
    /// `Some(ShortEntry::of::<Self>())` for a core that is [`Short`](super::Short).
    const SHORT: Option<ShortEntry> = None;
    /// Every kernel of a sponge has this.
    const ONE_BLOCK: Option<OneBlockFn> = None;
    /// Whether [`compress_expanded`](Self::compress_expanded) works.
    const TAKES_SCHEDULE: bool = false;
    /// Whether the entry point should call [`compress_staged`](Self::compress_staged) instead of
    /// `compress`.
    const IS_STAGED: bool = false;

    /// Moves states into registers. `states` has one for each lane, or a single one for all lanes.
    fn load(isa: Self::Isa, states: &[Line]) -> Self::States;
    /// The inverse of [`load`](Self::load). It writes a state for each lane.
    fn store(isa: Self::Isa, from: &Self::States, states: &mut [Line]);
    /// Compresses every block of `run`, which has a row for each lane. The rows that come `next`
    /// are only for prefetching.
    fn compress(isa: Self::Isa, states: &mut Self::States, run: Run<'_>, next: Rows<'_>);

    /// Like [`compress`](Self::compress), but reads the blocks through a staging buffer. On entry
    /// the buffer holds the first block of `rows`, and on return the first block of `next`.
    #[inline(always)]
    fn compress_staged(
        _: Self::Isa,
        _: &mut Self::States,
        _: &mut StagingBuffer<'_>,
        [_rows, _next]: [Rows<'_>; 2],
    ) {
    }

    /// Compresses a block that all lanes share, from its schedule.
    #[inline(always)]
    fn compress_expanded(_: Self::Isa, _: &mut Self::States, _: &Schedule) {}
}

/// An entry point for messages of one length, each of which is the first and the last block of a sponge.
/// It gets any number of them, and the block that they share with zeros in place of their own bytes.
/// Each digest goes to its message's place in the output, and the places must rise.
pub(crate) type OneBlockFn = fn(&[&[u8]], &[u8; MAX_BLOCK_LEN], &[usize], &mut Output<'_>);

/// The one-line state of `lane`, among those that [`Core::load`] takes.
#[inline(always)]
pub(crate) fn state_of(states: &[Line], lane: usize) -> &Line {
    &states[lane.min(states.len() - 1)]
}

/// The proof that the CPU can run `C`.
#[inline(always)]
pub(super) fn token<C: Core>() -> C::Isa {
    C::Isa::detect().expect("an engine offers only kernels that the CPU supports")
}
