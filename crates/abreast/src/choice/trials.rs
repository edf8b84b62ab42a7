//! Timing a few kernels on the CPU at hand.
//!
//! A *trial* times one kernel once. A *sample* is one trial of each kernel, back to back, and a
//! *series* is [`SAMPLES`] of those.
//!
//! The clock is not trusted. Every loop here has a fixed limit whatever the clock says, and a
//! reading that makes no sense is dropped.

use alloc::vec;
use alloc::vec::Vec;
use std::ffi::OsStr;
use std::time::{Duration, Instant};

use super::costs::{Cost, Costs};
use crate::Backend;
use crate::kernel::{Kernel, Line, MAX_LANES, Run, Work};

/// The time since some fixed moment.
pub(super) type Clock<'a> = &'a dyn Fn() -> Duration;

/// The samples in one series.
pub(super) const SAMPLES: usize = 15;
/// The least nanoseconds that a trial is expected to take.
const TRIAL_TIME: f32 = 7000.0;
/// A trial's blocks are a multiple of this. The n-SMS kernels take up to this many blocks of one
/// message at a time, and are slower on a remainder.
const BLOCK_STEP: usize = 16;
/// A clock with longer ticks could not tell two trials apart that differ by 3%.
const MAX_TICK: Duration = Duration::from_nanos(200);
/// Intel's cores run 512-bit vectors at a quarter of their speed for up to about this long after a
/// pause (measured on Ice Lake).
const WAKING_TIME: Duration = Duration::from_micros(600);
/// The most samples that are spent on waking them, whatever the clock says.
const MAX_WAKING_SAMPLES: usize = 40;
/// A reading that is this many times more or less than expected says nothing about the kernel. It
/// comes from a clock that jumped, a thread that was put aside, an emulator or an unoptimised build.
const MAX_DEVIATION: f32 = 10.0;

/// Calls `work` with the system's clock, unless there is none or the environment forbids timing.
pub(super) fn with_system_clock(work: impl FnOnce(Clock<'_>)) {
    // On this target `Instant::now` panics.
    if cfg!(all(target_family = "wasm", target_os = "unknown")) {
        return;
    }
    if !is_off(&std::env::var_os("ABREAST_TIMING").unwrap_or_default()) {
        let start = Instant::now();
        work(&|| start.elapsed());
    }
}

fn is_off(setting: &OsStr) -> bool {
    ["off", "0", "false", "no"].iter().any(|word| setting.eq_ignore_ascii_case(word))
}

fn has_fine_ticks(clock: Clock<'_>) -> bool {
    (0..64).any(|_| {
        let before = clock();
        let step = clock().saturating_sub(before);
        !step.is_zero() && step <= MAX_TICK
    })
}

/// Some kernels' expected costs, and what the trials so far made of them.
#[derive(Clone)]
pub(super) struct Trials {
    expected: Costs,
    /// For each sample and each kernel, the measured time over the expected one. Each sample is
    /// scaled so that its least value is 1, which cancels out how fast the CPU ran at that moment.
    samples: Vec<Vec<f32>>,
}

impl Trials {
    pub fn new(expected: Costs) -> Self {
        Self { expected, samples: Vec::new() }
    }

    /// Times the kernels alternately, so that whatever else the machine does affects them alike.
    pub fn add_series(&mut self, clock: Clock<'_>) {
        if self.expected.len() < 2 || !has_fine_ticks(clock) {
            return;
        }
        let mut bench = Bench::new(&self.expected);
        if self.expected.iter().any(|cost| cost.kernel.backend() == Backend::Avx512) {
            let start = clock();
            for _ in 0..MAX_WAKING_SAMPLES {
                bench.sample(clock);
                if clock().saturating_sub(start) >= WAKING_TIME {
                    break;
                }
            }
        }
        for _ in 0..SAMPLES {
            let ratios = bench.sample(clock);
            if ratios.iter().all(|ratio| (1.0 / MAX_DEVIATION..MAX_DEVIATION).contains(ratio)) {
                let least = ratios.iter().copied().fold(f32::INFINITY, f32::min);
                self.samples.push(ratios.iter().map(|ratio| ratio / least).collect());
            }
        }
    }

    /// Each kernel's cost by the median of the samples. This is empty while too few of them made sense.
    pub fn measured(&self) -> Costs {
        if self.samples.len() <= SAMPLES / 2 {
            return Costs::new();
        }
        let mut measured = self.expected.clone();
        for (index, cost) in measured.iter_mut().enumerate() {
            cost.time *= median(self.samples.iter().map(|sample| sample[index]).collect());
        }
        measured
    }
}

/// This sorts by insertion. There are only a few dozen values, and the standard library's sort
/// would add some kilobytes to every program.
fn median(values: Vec<f32>) -> f32 {
    let mut sorted: Vec<f32> = Vec::with_capacity(values.len());
    for value in values {
        sorted.insert(sorted.partition_point(|&other| other < value), value);
    }
    sorted[sorted.len() / 2]
}

/// Some kernels, and a message and states to try them on.
struct Bench<'a> {
    expected: &'a [Cost],
    message: Vec<u8>,
    states: Vec<Line>,
}

impl<'a> Bench<'a> {
    fn new(expected: &'a [Cost]) -> Self {
        let any_kernel = expected[0].kernel;
        let most_blocks = expected.iter().map(trial_blocks).fold(0, usize::max);
        Self {
            expected,
            message: vec![0x5a; most_blocks * any_kernel.block_len],
            states: vec![[0; 64]; MAX_LANES * any_kernel.state_lines],
        }
    }

    /// For each kernel, the time of one trial over the expected time.
    fn sample(&mut self, clock: Clock<'_>) -> Vec<f32> {
        let mut ratios = Vec::with_capacity(self.expected.len());
        for cost in self.expected {
            // Run one block untimed, to bring this kernel's code back into the cache.
            self.run(cost.kernel, 1);
            let (blocks, start) = (trial_blocks(cost), clock());
            self.run(cost.kernel, blocks);
            let time = clock().saturating_sub(start).as_nanos() as f32;
            ratios.push(time / (blocks as f32 * cost.time));
        }
        ratios
    }

    fn run(&mut self, kernel: &Kernel, blocks: usize) {
        let rows = [self.message.as_slice(); MAX_LANES];
        let runs = &[Run::new(&rows[..kernel.lanes()], blocks * kernel.block_len)];
        let states = &mut self.states[..kernel.lanes() * kernel.state_lines];
        kernel.run(states, &Work { runs, ..Work::default() });
    }
}

/// The blocks that each lane hashes in a trial.
fn trial_blocks(cost: &Cost) -> usize {
    ((TRIAL_TIME / cost.time) as usize).next_multiple_of(BLOCK_STEP).max(BLOCK_STEP)
}
