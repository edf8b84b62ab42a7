//! What a process remembers about a hash's kernels: the fixed preference, and what timing made of it.
//!
//! Nothing here takes a lock, so a program may fork at any time.

use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use super::costs::{Cost, MAX_KERNELS, choose, expected_costs};
#[cfg(feature = "std")]
use super::timing::Timing;
use crate::Backend;
use crate::kernel::{Cpu, Kernel, MAX_LANES};

/// A hash's choices of kernel, for each backend with and without the SHA instructions.
pub(crate) struct ChoiceCache([[Choices; 2]; Backend::LEVELS]);

impl ChoiceCache {
    pub const fn new() -> Self {
        Self([const { [Choices::new(), Choices::new()] }; Backend::LEVELS])
    }

    #[inline]
    pub fn get(&self, backend: Backend, sha_instructions: bool) -> &Choices {
        &self.0[backend.level()][usize::from(sha_instructions)]
    }
}

/// The choices among one set of a family's kernels.
pub(crate) struct Choices {
    fixed: Table,
    is_filled: AtomicBool,
    /// Lone messages are timed apart from batches, so that a program that has only those never pays
    /// for timing the wide kernels.
    #[cfg(feature = "std")]
    pub alone: Timing,
    #[cfg(feature = "std")]
    pub together: Timing,
}

impl Choices {
    const fn new() -> Self {
        Self {
            fixed: Table::new(),
            is_filled: AtomicBool::new(false),
            #[cfg(feature = "std")]
            alone: Timing::new(1),
            #[cfg(feature = "std")]
            together: Timing::new(MAX_LANES),
        }
    }

    /// The fixed preference among the `allowed` ones of `all` kernels.
    #[inline]
    pub fn fixed(&self, all: &[Kernel], allowed: impl Iterator<Item = &'static Kernel>) -> &Table {
        if !self.is_filled.load(Acquire) {
            self.fill(all, allowed);
        }
        &self.fixed
    }

    /// Several threads may do this at once, as they all store the same values.
    #[cold]
    fn fill(&self, all: &[Kernel], allowed: impl Iterator<Item = &'static Kernel>) {
        let cpu = Cpu::detect();
        self.fixed.fill(all, &choose(&expected_costs(allowed, cpu), &[], cpu));
        self.is_filled.store(true, Release);
    }
}

/// The kernel for each number of live messages. It consists of atomics so that a static one can be
/// filled without a lock or a heap.
pub(crate) struct Table {
    /// At `live - 1`, the kernel's index in its family.
    picks: [AtomicU8; MAX_LANES],
    /// At a kernel's index, the bits of its [`Cost::time`].
    times: [AtomicU32; MAX_KERNELS],
}

impl Table {
    pub(super) const fn new() -> Self {
        Self {
            picks: [const { AtomicU8::new(0) }; MAX_LANES],
            times: [const { AtomicU32::new(0) }; MAX_KERNELS],
        }
    }

    pub(super) fn fill(&self, all: &[Kernel], choices: &[Cost; MAX_LANES]) {
        for (pick, choice) in self.picks.iter().zip(choices) {
            let index = all.iter().position(|kernel| ptr::eq(kernel, choice.kernel)).unwrap_or(0);
            pick.store(index as u8, Relaxed);
            self.times[index].store(choice.time.to_bits(), Relaxed);
        }
    }

    #[inline]
    pub(super) fn cost(&self, all: &'static [Kernel], live: usize) -> Cost {
        let index = usize::from(self.picks[live.clamp(1, MAX_LANES) - 1].load(Relaxed));
        Cost { kernel: &all[index], time: f32::from_bits(self.times[index].load(Relaxed)) }
    }

    #[inline]
    pub(super) fn kernel(&self, all: &'static [Kernel], live: usize) -> &'static Kernel {
        &all[usize::from(self.picks[live.clamp(1, MAX_LANES) - 1].load(Relaxed))]
    }
}
