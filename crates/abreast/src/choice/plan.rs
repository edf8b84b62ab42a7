//! Which kernel to use for a given number of live messages.

use super::cache::Table;
use crate::kernel::{Kernel, Line, MAX_LANES, MAX_RUNS, Run, Work};

/// Roughly the nanoseconds that hashing one short message takes besides its blocks.
const TIME_OF_A_CALL: f32 = 40.0;

/// What a plan is for. Timing may find another kernel best for each.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Messages,
    /// Chains and PBKDF2.
    Loops,
}

/// The choice of kernel for every number of live messages.
#[derive(Clone, Copy)]
pub(crate) enum Plan {
    /// A table, and the family's kernels that it refers to.
    Fastest(&'static Table, &'static [Kernel]),
    Only(&'static Kernel),
}

impl Plan {
    /// The kernel that moves the most bytes of `live` messages in a given time.
    #[inline]
    pub fn kernel(self, live: usize) -> &'static Kernel {
        match self {
            Self::Fastest(table, all) => table.kernel(all, live),
            Self::Only(kernel) => kernel,
        }
    }

    /// The kernel that is soonest done with one block of each of `count` messages, up to sixteen.
    ///
    /// Long messages take turns, so four keep three lanes full. Short ones would need a second group,
    /// and one group of a wider kernel may end sooner. Without an entry point for short messages, two
    /// would be hashed one by one.
    #[inline]
    pub fn kernel_for_one_block(self, count: usize) -> &'static Kernel {
        let usual = self.kernel(count);
        let Self::Fastest(table, all) = self else { return usual };
        let is_one_by_one = count == 2 && usual.short.is_none();
        if count <= usual.lanes() && !is_one_by_one {
            return usual;
        }
        let wide = table.cost(all, 16);
        if wide.kernel.short.is_none() || count > wide.kernel.lanes() {
            return usual;
        }
        let time = if is_one_by_one {
            2.0 * (table.cost(all, 1).time + TIME_OF_A_CALL)
        } else {
            table.cost(all, count).time * count.div_ceil(usual.lanes()) as f32
        };
        if wide.time < time { wide.kernel } else { usual }
    }

    /// Compresses `runs` into `states`. The best kernel for that many messages takes as many whole
    /// groups as there are, and the best kernel for the remainder goes on from there.
    pub fn run(self, states: &mut [Line], start: Option<&[Line]>, runs: &[Run<'_>]) {
        let lines = self.kernel(1).state_lines;
        let (mut done, total) = (0, if lines == 1 { states.len() } else { states.len() / lines });
        while let left @ 1.. = total - done {
            let kernel = self.kernel(left);
            let count = if left < kernel.lanes() { left } else { left - left % kernel.lanes() };
            if count == total {
                return kernel.run(states, &Work { start, runs });
            }
            let (mut parts, mut used) = ([runs[0]; MAX_RUNS], 0);
            for run in runs.iter().filter(|run| run.rows.len() > 0) {
                parts[used] = run.part(done, count);
                used += 1;
            }
            kernel.run(
                &mut states[done * lines..][..count * lines],
                &Work { start, runs: &parts[..used] },
            );
            done += count;
        }
    }

    /// The nanoseconds that each block takes while `live` messages are hashed together, if that is known.
    #[inline]
    pub fn block_time(self, live: usize) -> Option<f32> {
        let Self::Fastest(table, all) = self else { return None };
        let cost = table.cost(all, live);
        Some(cost.time / cost.kernel.lanes().min(live) as f32)
    }

    /// Nanoseconds saved per block by hashing `live` messages together instead of one by one.
    #[inline]
    pub fn gain(self, live: usize) -> f32 {
        self.block_time(1)
            .zip(self.block_time(live))
            .map_or(f32::INFINITY, |(alone, together)| alone - together)
    }

    /// How many messages to hash at once if they come from memory and not from a cache.
    ///
    /// More than sixteen then lose what they would gain, unless that is much. On Zen 5, SHA-1 falls from
    /// 14.5 to 9.4 GB/s in 32 lanes, and keeps 10.2 in 16. MD5 is twice as fast in 32 lanes there, and keeps that.
    pub fn lanes_from_memory(self) -> usize {
        let gains_much = self.block_time(16) > self.block_time(32).map(|time| 1.5 * time);
        self.kernel(if gains_much { 32 } else { 16 }).lanes()
    }

    /// The number of messages that fill the fastest kernel.
    pub fn lanes(self) -> usize {
        self.kernel(MAX_LANES).lanes()
    }
}
