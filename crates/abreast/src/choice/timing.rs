//! When kernels are timed, and what is kept of the outcome.

use alloc::boxed::Box;
use core::sync::atomic::{AtomicUsize, Ordering};

use once_cell::race::OnceBox;

use super::cache::Table;
use super::costs::{choose, expected_costs, in_loops, plausible};
use super::plan::Purpose;
use super::trials::{Clock, Trials, with_system_clock};
use crate::kernel::{Cpu, Kernel};

/// A series of trials is run when the work so far reaches each of these amounts, in KiB.
///
/// A series takes up to about a millisecond, and the work before the first takes at least three, so
/// short programs never pay much. One series can be spoilt by whatever else the machine was doing,
/// so work that goes on gets two more.
pub(super) const SERIES_AT_KIB: [usize; 3] = [32 << 10, 256 << 10, 2 << 20];

/// The timing of the kernels that are plausible for up to `max_live` messages.
pub(crate) struct Timing {
    max_live: usize,
    work_kib: AtomicUsize,
    first: OnceBox<Outcome>,
}

/// The choices after a series of trials. Each later series appends its own outcome as `next`. Earlier
/// ones are never freed, because a batch on another thread may still be using them.
struct Outcome {
    table: Table,
    loop_table: Table,
    trials: Trials,
    next: OnceBox<Self>,
}

impl Timing {
    pub(super) const fn new(max_live: usize) -> Self {
        Self { max_live, work_kib: AtomicUsize::new(0), first: OnceBox::new() }
    }

    #[inline]
    fn latest(&self) -> Option<&Outcome> {
        let mut latest = self.first.get()?;
        while let Some(next) = latest.next.get() {
            latest = next;
        }
        Some(latest)
    }

    /// The choices after the latest series of trials, if there has been one.
    #[inline]
    pub fn table(&self, purpose: Purpose) -> Option<&Table> {
        self.latest().map(|outcome| match purpose {
            Purpose::Messages => &outcome.table,
            Purpose::Loops => &outcome.loop_table,
        })
    }

    #[cfg(test)]
    pub(super) fn work_kib(&self) -> usize {
        self.work_kib.load(Ordering::Relaxed)
    }

    /// Counts `len` bytes that are about to be hashed, and runs a series of trials if they make one due.
    #[inline]
    pub fn expect_work(
        &self,
        len: usize,
        all: &[Kernel],
        allowed: impl Iterator<Item = &'static Kernel>,
    ) {
        if self.count_work(len) {
            with_system_clock(|clock| self.add_series(all, allowed, clock));
        }
    }

    /// Whether these bytes make a series due. For each series, only one thread is told so.
    #[inline]
    pub(super) fn count_work(&self, len: usize) -> bool {
        let [.., last] = SERIES_AT_KIB;
        // Threads share the counter, and writing to it would slow them all. So small calls are not
        // counted, and nothing is once the last series has been reached.
        if len < 4096 || self.work_kib.load(Ordering::Relaxed) >= last {
            return false;
        }
        let kib = (len / 1024).min(last);
        let before = self.work_kib.fetch_add(kib, Ordering::Relaxed);
        SERIES_AT_KIB.iter().any(|&due| before < due && due <= before + kib)
    }

    #[cold]
    pub(super) fn add_series(
        &self,
        all: &[Kernel],
        allowed: impl Iterator<Item = &'static Kernel>,
        clock: Clock<'_>,
    ) {
        let cpu = Cpu::detect();
        let expected = expected_costs(allowed, cpu);
        let (mut trials, place) = match self.latest() {
            Some(latest) => (latest.trials.clone(), &latest.next),
            None => (Trials::new(plausible(&expected, self.max_live)), &self.first),
        };
        trials.add_series(clock);
        let measured = trials.measured();
        if !measured.is_empty() {
            let (table, loop_table) = (Table::new(), Table::new());
            table.fill(all, &choose(&expected, &measured, cpu));
            loop_table.fill(all, &choose(&expected, &in_loops(measured), cpu));
            // If another thread got there first, its outcome is as good.
            let _ =
                place.set(Box::new(Outcome { table, loop_table, trials, next: OnceBox::new() }));
        }
    }
}
