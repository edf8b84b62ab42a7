//! What each kernel costs, and so which is fastest for each number of live messages.
//!
//! The costs are first those that the lists of kernels expect, and may later be measured. A wrong
//! cost loses speed and never changes a digest.

use core::ptr;

use arrayvec::ArrayVec;

use crate::Backend;
use crate::kernel::{Cpu, Kernel, MAX_LANES};

/// The most kernels that a family may have.
pub(crate) const MAX_KERNELS: usize = 20;
pub(super) type Costs = ArrayVec<Cost, MAX_KERNELS>;

/// A kernel, and the nanoseconds that it takes for one block in all its lanes.
#[derive(Clone, Copy)]
pub(super) struct Cost {
    pub kernel: &'static Kernel,
    pub time: f32,
}

impl Cost {
    /// The blocks of `live` messages that the kernel does in a nanosecond.
    #[inline]
    pub fn rate(self, live: usize) -> f32 {
        self.kernel.lanes().min(live) as f32 / self.time
    }

    /// Whether `other` makes this kernel pointless, so that it need be neither chosen nor timed.
    ///
    /// That holds if `other` is the same kind of kernel on newer instructions, has at least as many
    /// lanes, and takes about as long for a block. It is then as good even with most of its lanes
    /// idle. The exception is a one-lane kernel with a loop for PBKDF2, which is kept for lone
    /// passwords unless `other` has such a loop too.
    fn is_superseded_by(self, other: Self) -> bool {
        let (lanes, other_lanes) = (self.kernel.lanes(), other.kernel.lanes());
        !self.kernel.backend().includes(other.kernel.backend())
            && self.kernel.uses_sha_instructions() == other.kernel.uses_sha_instructions()
            && (!self.kernel.can_iterate || other.kernel.can_iterate || lanes > 1)
            && lanes <= other_lanes
            && (lanes == 1) == (other_lanes == 1)
            && other.time <= 1.1 * self.time
    }
}

/// The costs to expect on `cpu` of those of `kernels` that may be chosen.
pub(super) fn expected_costs(kernels: impl Iterator<Item = &'static Kernel>, cpu: Cpu) -> Costs {
    let mut costs = Costs::new();
    for kernel in kernels {
        if let Some(speed) = kernel.expected_speed {
            let time = (kernel.lanes() * kernel.block_len) as f32 / speed.on(cpu);
            costs.push(Cost { kernel, time });
        }
    }
    // A kernel with tables leaks its message through the cache, and any message may hold a key. So
    // it is used only if there is no other.
    if costs.iter().any(|cost| !cost.kernel.uses_tables) {
        costs.retain(|cost| !cost.kernel.uses_tables);
    }
    let is_current = |cost: &Cost| !costs.iter().any(|&other| cost.is_superseded_by(other));
    costs.iter().copied().filter(is_current).collect()
}

/// The kernels that could take `live` messages. A lone message gets only one-lane kernels, since it
/// cannot repay the set-up and the cache that a wide one takes.
fn fit_for(costs: &[Cost], live: usize) -> impl Iterator<Item = Cost> {
    costs.iter().copied().filter(move |cost| live > 1 || cost.kernel.lanes() == 1)
}

pub(super) fn fastest(costs: &[Cost], live: usize) -> Option<Cost> {
    fit_for(costs, live).max_by(|a, b| a.rate(live).total_cmp(&b.rate(live)))
}

/// A kernel that is expected to be more than this many times slower than another is not worth timing.
const MAX_SURPRISE: f32 = 1.35;
/// The most kernels that are plausible for one number of messages.
const MAX_PLAUSIBLE: usize = 3;

/// The kernels that could turn out to be the fastest for some number of messages up to `max_live`.
pub(super) fn plausible(costs: &[Cost], max_live: usize) -> Costs {
    let mut all = Costs::new();
    for live in 1..=max_live {
        let mut rivals: Costs = fit_for(costs, live).collect();
        let least_rate = fastest(&rivals, live).map_or(0.0, |best| best.rate(live) / MAX_SURPRISE);
        rivals.retain(|cost| cost.rate(live) >= least_rate);
        for _ in 0..MAX_PLAUSIBLE {
            let Some(best) = fastest(&rivals, live) else { break };
            rivals.retain(|cost| !ptr::eq(cost.kernel, best.kernel));
            if !all.iter().any(|known| ptr::eq(known.kernel, best.kernel)) {
                all.push(best);
            }
        }
    }
    all
}

/// A kernel replaces the fixed preference only if it was measured to be this many times as fast.
/// The margin keeps noise from deciding a tie, and costs at most 1.5% of speed.
const MARGIN: f32 = 1.015;
/// The margin where a trial may not show all that `rival` would lose.
const WIDE_MARGIN: f32 = 1.2;

fn margin(rival: &Kernel, preferred: &Kernel, live: usize, cpu: Cpu) -> f32 {
    // Trials hash only long messages, but their winner gets the short ones too. Without a short entry
    // point, MD5 takes about twice as long on messages of 32 bytes.
    let loses_short_entry = preferred.short.is_some() && rival.short.is_none();
    // For a fraction of a second at a time, Zen 5 runs several 512-bit vectors no faster than one.
    // A series of trials is far shorter than that.
    let loses_a_vector = cpu == Cpu::Zen5
        && preferred.backend() == Backend::Avx512
        && rival.lanes() < preferred.lanes();
    // Neither matters much while the lanes are not full.
    let is_full = live >= preferred.lanes();
    if is_full && (loses_short_entry || loses_a_vector) { WIDE_MARGIN } else { MARGIN }
}

/// The kernel for `live` messages after timing: the fastest of those that beat `preferred` by their
/// margin, or else `preferred`.
fn winner(preferred: Cost, measured: &[Cost], live: usize, cpu: Cpu) -> Cost {
    let mut best = preferred;
    for rival in fit_for(measured, live) {
        let margin = margin(rival.kernel, preferred.kernel, live, cpu);
        if rival.rate(live) > best.rate(live).max(margin * preferred.rate(live)) {
            best = rival;
        }
    }
    best
}

/// The best kernel for `live` messages, at index `live - 1`. It is chosen by the `measured` costs, or by
/// the `expected` ones if none was measured.
pub(super) fn choose(expected: &[Cost], measured: &[Cost], cpu: Cpu) -> [Cost; MAX_LANES] {
    let mut choices = [expected[0]; MAX_LANES];
    for (choice, live) in choices.iter_mut().zip(1..) {
        *choice = fastest(expected, live).unwrap_or(*choice);
        let preferred = measured.iter().find(|cost| ptr::eq(cost.kernel, choice.kernel));
        if let Some(&preferred) = preferred {
            *choice = winner(preferred, measured, live, cpu);
        }
    }
    choices
}

/// The `measured` costs as they are in a loop for chains. That spares vector lanes the transposes which
/// a trial includes, and the SHA instructions have none to be spared. The gain is SHA-1's on Zen 3.
#[cfg(feature = "std")]
pub(super) fn in_loops(mut measured: Costs) -> Costs {
    const GAIN: f32 = 1.15;
    for Cost { kernel, time } in &mut measured {
        if kernel.can_iterate && kernel.lanes() > 1 && !kernel.uses_sha_instructions() {
            *time /= GAIN;
        }
    }
    measured
}

/// The kernel that is expected to be the fastest among those with a loop for chains.
pub(crate) fn fastest_that_iterates(
    kernels: impl Iterator<Item = &'static Kernel>,
    live: usize,
) -> Option<&'static Kernel> {
    let costs = expected_costs(kernels.filter(|kernel| kernel.can_iterate), Cpu::detect());
    fastest(&costs, live).map(|cost| cost.kernel)
}
