//! Kernels: functions that compress runs of blocks in a fixed number of lanes.
//!
//! The code of a kernel is a type that implements [`Core`], whose documentation is the contract. A
//! [`Kernel`] is what remains of such a type at run time: a name, some facts, and pointers to its
//! entry points. The rest of the library sees only that.
//!
//! | module | job |
//! |---|---|
//! | `contract`, `work` | what a kernel supplies, and what a caller asks of it |
//! | `general`, `short`, `iterate` | the entry points: for any message, for one block, for chains |
//! | `word_hash`, `lanes`, `hardware`, `words` | code that the kernels of several hashes share |
//! | `list`, `speed` | the lists of kernels, and the speeds to expect of them |

mod contract;
mod general;
#[cfg(any(x86, arm))]
pub(crate) mod hardware;
mod iterate;
mod lanes;
mod list;
#[cfg(test)]
pub(crate) mod pretend;
mod short;
mod speed;
mod word_hash;
#[cfg(any(feature = "sha3", feature = "blake2", feature = "blake3"))]
pub(crate) mod words;
mod work;

use core::fmt;

pub(crate) use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;
use abreast_lanes::{Isa, Rows, StagingRoom};
use arrayvec::ArrayVec;

use crate::Backend;
use contract::token;
pub(crate) use contract::{Core, OneBlockFn, state_of};
pub(crate) use iterate::{Chains, DigestFrame, Iterate, IterateFn, iterate};
pub(crate) use lanes::Lanes;
pub(crate) use list::{Loops, WordKernels, kernels, word_kernels};
pub(crate) use short::{OwnBlocks, SharedBlock, Short, ShortEntry, ShortInput, ShortWork};
pub(crate) use speed::{Cpu, ExpectedSpeed};
pub(crate) use word_hash::{WordHash, feed_forward, last_blocks, schedule_of};
pub(crate) use work::{Run, Schedule, Work};

/// The most lanes that any kernel has. Buffers on the stack grow with it, so it is small for the small
/// CPUs that have no vectors.
pub(crate) const MAX_LANES: usize = if cfg!(any(x86, arm, wasm, test)) { 64 } else { 8 };
/// A message is at most four runs: the joint, body and tail of [`framing`](crate::framing), and a
/// shared block of padding.
pub(crate) const MAX_RUNS: usize = 4;

/// One implementation of a hash's compression function, such as `avx2-x2` or `sha`.
///
/// [`Engine::kernels`](crate::Engine::kernels) lists those that the CPU can run. Which kernels
/// exist, and their names, may change between releases.
pub struct Kernel {
    name: &'static str,
    lanes: usize,
    pub(crate) block_len: usize,
    pub(crate) state_lines: usize,
    pub(crate) flags_last_block: bool,
    backend: Backend,
    uses_sha_instructions: bool,
    pub(crate) uses_tables: bool,
    /// A kernel without one is never chosen.
    pub(crate) expected_speed: Option<ExpectedSpeed>,
    is_supported: fn() -> bool,
    /// The general entry point. The number of states must be a multiple of `lanes`.
    run: fn(&mut [Line], &Work<'_>),
    /// Whether the kernel has a loop for chains among its family's [`Loops`].
    pub(crate) can_iterate: bool,
    pub(crate) short: Option<ShortEntry>,
    pub(crate) one_block: Option<OneBlockFn>,
}

impl Kernel {
    pub(crate) const fn new<C: Core>(name: &'static str, backend: Backend) -> Self {
        assert!(C::LANES * C::STATE_LINES <= MAX_LANES);
        assert!(!C::IS_STAGED || C::BLOCK_LEN.is_multiple_of(size_of::<Line>()));
        assert!(!C::IS_STAGED || C::LANES * C::BLOCK_LEN <= size_of::<StagingRoom>());
        assert!(!C::FLAGS_LAST_BLOCK || !(C::IS_STAGED || C::TAKES_SCHEDULE));
        assert!(C::ITERATE.is_none() || (C::STATE_LINES == 1 && !C::FLAGS_LAST_BLOCK));
        Self {
            name,
            lanes: C::LANES,
            block_len: C::BLOCK_LEN,
            state_lines: C::STATE_LINES,
            flags_last_block: C::FLAGS_LAST_BLOCK,
            backend,
            uses_sha_instructions: C::USES_SHA_INSTRUCTIONS,
            uses_tables: C::USES_TABLES,
            expected_speed: None,
            is_supported: || C::Isa::detect().is_some(),
            run: general::run::<C>,
            can_iterate: C::ITERATE.is_some(),
            short: C::SHORT,
            one_block: C::ONE_BLOCK,
        }
    }

    pub(crate) const fn expecting(self, usual: f32, exceptions: &'static [(Cpu, f32)]) -> Self {
        Self { expected_speed: Some(ExpectedSpeed { usual, exceptions }), ..self }
    }

    /// A short name, unique among the kernels of an algorithm.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// How many messages the kernel works on at once.
    pub const fn lanes(&self) -> usize {
        self.lanes
    }

    /// The lowest backend that includes this kernel.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    pub(crate) fn uses_sha_instructions(&self) -> bool {
        self.uses_sha_instructions
    }

    pub(crate) fn is_supported(&self) -> bool {
        (self.is_supported)()
    }

    /// Does `work` on each of `states`. Their number must be a multiple of [`lanes`](Self::lanes),
    /// or less than `lanes`, in which case the other lanes are idle.
    #[inline]
    pub(crate) fn run(&self, states: &mut [Line], work: &Work<'_>) {
        if states.len() >= self.lanes * self.state_lines {
            (self.run)(states, work);
        } else {
            self.run_partly_idle(states, work);
        }
    }

    /// Runs fewer messages than there are lanes. The hardware always works on all lanes, so each
    /// idle lane gets a copy of the first lane's row, which is safe to read, and its result is
    /// dropped.
    #[inline(never)]
    fn run_partly_idle(&self, states: &mut [Line], work: &Work<'_>) {
        let (live, lanes) = (states.len() / self.state_lines, self.lanes);
        let mut all_states = Wiped::<Line, MAX_LANES>::default();
        all_states.at_least(lanes * self.state_lines);
        all_states[..states.len()].copy_from_slice(states);
        let mut rows = ArrayVec::<_, { MAX_RUNS * MAX_LANES }>::new();
        let mut last_lens = [0; MAX_LANES];
        let runs = work.runs.iter().filter(|run| run.rows.len() > 0);
        for run in runs.clone() {
            let row = |lane: usize| run.rows.get(lane, 0, run.rows.len());
            rows.extend((0..live).map(row));
            rows.extend(core::iter::repeat_n(row(0), lanes - live));
            // At most one run ends the messages.
            last_lens[..run.last_lens.len()].copy_from_slice(run.last_lens);
        }
        let runs = runs.zip(rows.chunks_exact(lanes)).map(|(run, rows)| Run {
            rows: Rows::new(rows, run.rows.len()),
            last_lens: if run.last_lens.is_empty() { &[] } else { &last_lens[..lanes] },
            ..*run
        });
        (self.run)(
            &mut all_states,
            &Work { runs: &runs.collect::<ArrayVec<_, MAX_RUNS>>(), ..*work },
        );
        states.copy_from_slice(&all_states[..states.len()]);
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name).field("lanes", &self.lanes).finish()
    }
}
