//! Tells whether the storage makes us wait, or answers from a cache.
//!
//! Cached files are best read by the thread that hashes them. Files on a disk or a network need
//! many requests in flight. A device's own claims are no guide, as virtual disks say that they
//! rotate and any file may be cached. So each request is watched, and the recent ones decide.

use std::time::{Duration, Instant};

/// A system call that is answered from memory takes a few microseconds, and copies several bytes
/// in a nanosecond. The fastest SSDs take about 50 microseconds.
const QUICK_CALL: Duration = Duration::from_micros(40);

/// What a request adds to the score when the system says that it would wait.
const CERTAIN_WAIT: u32 = 128;
/// What a request adds when it was slow by the clock. Its thread may only have lost its core, so
/// one such request proves nothing.
const LIKELY_WAIT: u32 = 48;
/// A quick request takes one from the score, and one more for each this many bytes.
const BYTES_PER_CREDIT: usize = 32 << 10;
/// From this score on the storage counts as slow, until the score is back at zero.
const SLOW_SCORE: u32 = 2 * LIKELY_WAIT;
const MAX_SCORE: u32 = 1024;

/// What one thread has seen since it last reported.
#[derive(Default)]
pub(crate) struct Waits {
    credit: u32,
    debit: u32,
}

impl Waits {
    pub fn of_certain_wait() -> Self {
        Self { credit: 0, debit: CERTAIN_WAIT }
    }

    pub fn note_quick(&mut self, len: usize) {
        self.credit = self.credit.saturating_add(1 + (len / BYTES_PER_CREDIT) as u32);
    }

    pub fn note_certain_wait(&mut self) {
        self.debit = self.debit.saturating_add(CERTAIN_WAIT);
    }

    /// Judges by the clock a request that began at `start` and brought `len` bytes.
    pub fn note_timed(&mut self, start: Instant, len: usize) {
        if start.elapsed() > QUICK_CALL + Duration::from_nanos(len as u64) {
            self.debit = self.debit.saturating_add(LIKELY_WAIT);
        } else {
            self.note_quick(len);
        }
    }

    pub fn any(&self) -> bool {
        self.debit > 0
    }
}

/// The verdict of the recent requests.
#[derive(Default)]
pub(crate) struct WaitGauge {
    score: u32,
    is_slow: bool,
}

impl WaitGauge {
    pub fn add(&mut self, waits: &Waits) {
        let score = self.score.saturating_sub(waits.credit).saturating_add(waits.debit);
        self.score = score.min(MAX_SCORE);
        self.is_slow = self.score >= if self.is_slow { 1 } else { SLOW_SCORE };
    }

    pub fn is_slow(&self) -> bool {
        self.is_slow
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOW: Waits = Waits { credit: 0, debit: LIKELY_WAIT };
    const QUICK: Waits = Waits { credit: 1, debit: 0 };

    #[test]
    fn a_thread_that_loses_its_core_now_and_then_is_no_slow_storage() {
        let mut gauge = WaitGauge::default();
        for request in 0..10_000 {
            gauge.add(if request % 100 == 0 { &SLOW } else { &QUICK });
            assert!(!gauge.is_slow());
        }
    }

    #[test]
    fn the_verdict_follows_the_storage_both_ways() {
        let mut gauge = WaitGauge::default();
        gauge.add(&SLOW);
        gauge.add(&SLOW);
        for request in 0..10_000 {
            assert!(gauge.is_slow());
            gauge.add(if request % 10 == 0 { &SLOW } else { &QUICK });
        }
        for _ in 0..MAX_SCORE {
            gauge.add(&QUICK);
        }
        assert!(!gauge.is_slow());
    }
}
