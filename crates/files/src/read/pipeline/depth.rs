//! Chooses how many large files are read at once, by trying.
//!
//! SSDs and networks give their full rate only to many files at once. A spinning disk gives it to
//! one, and an array of them to a few. A job starts with a few, and sees whether their first reads
//! come back together or one after the other. From then on another depth is tried now and then,
//! and stays if it is clearly faster. Those trials take about two percent of a long job.
//!
//! A fast SSD delivers about as much as the cores can hash, so there CPU time is what counts. Reading
//! ahead is then left to the system, which needs no threads and no buffers of ours.

use std::time::Duration;

/// The depths lie far apart, as a disk is equally bad at all but the first.
const DEPTHS: [usize; 4] = [1, 4, 32, 32];
/// Indices into [`DEPTHS`].
const ONE: usize = 0;
const FEW: usize = 1;
const MANY: usize = 2;
const BY_SYSTEM: usize = 3;

/// At the start, a read that waits this long has queued behind the seeks of others, unless the
/// quickest read took nearly as long.
const SEVERAL_SEEKS: Duration = Duration::from_millis(20);
/// Only a fast SSD answers a first read within this time.
const SSD_WAIT: Duration = Duration::from_micros(1500);
/// A rate is measured over at least this time and this many reads.
const SAMPLE_TIME: Duration = Duration::from_millis(250);
const SAMPLE_READS: u32 = 16;
/// By how much a trial must beat the settled depth.
const CLEAR_GAIN: f64 = 1.1;
/// The rates at which one spinning disk reads one file, in bytes a second. Below the top of this
/// range the storage may be such a disk, so a depth of 1 is tried at once. Outside the range it may
/// be something else, so the greatest depth is tried at once.
const DISK_RATES: std::ops::Range<f64> = 60e6..300e6;
/// Otherwise a depth is first tried after this much time of reading.
const FIRST_TRIAL: Duration = Duration::from_secs(5);
/// A depth that has lost is tried again after this many times the length of its trial.
const PAUSE_FACTOR: u32 = 100;

/// What is known when a read has come back.
pub struct Arrival {
    pub len: usize,
    /// The time since the read before it came back.
    pub gap: Duration,
    /// How long it took, if it was its file's first.
    pub first_read_time: Option<Duration>,
    /// The longest that it, or any read in flight, has taken so far.
    pub longest_wait: Duration,
}

#[derive(Default)]
struct Sample {
    bytes: u64,
    reads: u32,
    time: Duration,
}

#[derive(Clone, Copy)]
enum Phase {
    /// The files that have answered, and the quickest of their first reads.
    Starting(usize, Duration),
    Settled,
    Trying(usize),
}

pub struct Depth {
    may_leave_to_system: bool,
    phase: Phase,
    settled: usize,
    settled_rate: f64,
    sample: Sample,
    /// The time that was spent reading, by which trials are planned.
    clock: Duration,
    next_trial: [Option<Duration>; DEPTHS.len()],
}

impl Depth {
    /// The system does not read ahead for direct reads.
    pub fn new(is_direct: bool) -> Self {
        Self {
            may_leave_to_system: !is_direct,
            phase: Phase::Starting(0, Duration::from_secs(3600)),
            settled: FEW,
            settled_rate: 0.0,
            sample: Sample::default(),
            clock: Duration::ZERO,
            next_trial: [None; DEPTHS.len()],
        }
    }

    fn index(&self) -> usize {
        if let Phase::Trying(tried) = self.phase { tried } else { self.settled }
    }

    pub fn get(&self) -> usize {
        DEPTHS[self.index()]
    }

    pub fn is_left_to_system(&self) -> bool {
        self.index() == BY_SYSTEM
    }

    /// Goes straight to the greatest depth, unless the first choice has been made already. This is
    /// for work whose first reads would not show what kind of storage it is on.
    pub fn start_wide(&mut self) {
        if let Phase::Starting(..) = self.phase {
            (self.phase, self.settled) = (Phase::Settled, MANY);
        }
    }

    pub fn record(&mut self, arrival: Arrival) {
        if let Phase::Starting(answered, quickest) = self.phase {
            return self.record_at_start(arrival, answered, quickest);
        }
        self.clock += arrival.gap;
        self.sample.time += arrival.gap;
        self.sample.bytes += arrival.len as u64;
        self.sample.reads += 1;
        if self.sample.time < SAMPLE_TIME || self.sample.reads < SAMPLE_READS {
            return;
        }
        let sample = std::mem::take(&mut self.sample);
        let rate = sample.bytes as f64 / sample.time.as_secs_f64();
        let Phase::Trying(tried) = std::mem::replace(&mut self.phase, Phase::Settled) else {
            self.settled_rate = rate;
            if let Some(due) =
                [MANY, ONE, FEW, BY_SYSTEM].into_iter().find(|&index| self.is_due(index))
            {
                self.phase = Phase::Trying(due);
            }
            return;
        };
        let (loser, pause) = if rate > CLEAR_GAIN * self.settled_rate {
            // The win may have been luck, so the old depth gets another chance sooner.
            (std::mem::replace(&mut self.settled, tried), sample.time * PAUSE_FACTOR / 5)
        } else {
            (tried, sample.time * PAUSE_FACTOR)
        };
        self.next_trial[loser] = Some(self.clock + pause);
    }

    fn record_at_start(&mut self, arrival: Arrival, answered: usize, quickest: Duration) {
        let answered = answered + usize::from(arrival.first_read_time.is_some());
        let quickest = quickest.min(arrival.first_read_time.unwrap_or(quickest));
        if arrival.longest_wait > SEVERAL_SEEKS.max(quickest * 5 / 2) {
            (self.phase, self.settled) = (Phase::Settled, ONE);
        } else if answered == DEPTHS[FEW] {
            let is_ssd = self.may_leave_to_system && quickest < SSD_WAIT;
            (self.phase, self.settled) = (Phase::Settled, if is_ssd { BY_SYSTEM } else { MANY });
        } else {
            self.phase = Phase::Starting(answered, quickest);
        }
    }

    fn is_due(&self, index: usize) -> bool {
        let is_in_doubt = match index {
            ONE => self.settled_rate < DISK_RATES.end,
            MANY => !DISK_RATES.contains(&self.settled_rate),
            // On a spinning disk this trial would take seconds. So it needs to have been used before.
            BY_SYSTEM if self.next_trial[index].is_none() => return false,
            _ => false,
        };
        let first = if is_in_doubt { Duration::ZERO } else { FIRST_TRIAL };
        index != self.settled && self.clock >= self.next_trial[index].unwrap_or(first)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A start at which four first reads come back after these milliseconds.
    fn started(milliseconds: [u64; 4]) -> Depth {
        let mut depth = Depth::new(false);
        for time in milliseconds.map(Duration::from_millis) {
            let gap = Duration::ZERO;
            depth.record(Arrival { len: 0, gap, first_read_time: Some(time), longest_wait: time });
        }
        depth
    }

    const TOGETHER: [u64; 4] = [4, 4, 5, 7];
    const AT_ONCE: [u64; 4] = [1, 2, 2, 3];
    const IN_TURN: [u64; 4] = [10, 20, 30, 40];

    /// Reads for `seconds` from storage that gives `megabytes` a second at each of the depths.
    /// Returns the share of its best rate that was reached.
    fn simulate(depth: &mut Depth, megabytes: [f64; 4], seconds: f64) -> f64 {
        let (len, mut time, mut bytes) = (256 << 10, 0.0, 0.0);
        while time < seconds {
            let gap = Duration::from_secs_f64(len as f64 / (megabytes[depth.index()] * 1e6));
            depth.record(Arrival { len, gap, first_read_time: None, longest_wait: gap });
            (time, bytes) = (time + gap.as_secs_f64(), bytes + len as f64);
        }
        bytes / time / 1e6 / megabytes.into_iter().fold(0.0, f64::max)
    }

    const DISK: [f64; 4] = [200.0, 40.0, 60.0, 60.0];
    const ARRAY: [f64; 4] = [400.0, 900.0, 500.0, 500.0];
    const NETWORK: [f64; 4] = [70.0, 280.0, 1800.0, 900.0];
    const FAR_NETWORK: [f64; 4] = [3.0, 12.0, 96.0, 48.0];
    const SSD: [f64; 4] = [2000.0, 4000.0, 4500.0, 7000.0];

    #[test]
    fn the_first_reads_tell_a_disk_from_the_rest() {
        assert_eq!(started(IN_TURN).get(), 1);
        assert_eq!(started(AT_ONCE).index(), BY_SYSTEM);
        for times in [TOGETHER, [2, 2, 2, 2], [60, 70, 80, 120]] {
            assert_eq!(started(times).index(), MANY, "{times:?}");
        }
    }

    #[test]
    fn a_long_job_gets_nearly_the_best_rate_whatever_its_start() {
        for storage in [DISK, ARRAY, NETWORK, FAR_NETWORK] {
            for start in [TOGETHER, AT_ONCE, IN_TURN] {
                let share = simulate(&mut started(start), storage, 300.0);
                assert!(share > 0.96, "{storage:?} after {start:?}: {share}");
            }
        }
    }

    #[test]
    fn short_jobs_lose_little() {
        assert!(simulate(&mut started(TOGETHER), NETWORK, 4.0) > 0.999);
        assert!(simulate(&mut started(IN_TURN), DISK, 4.0) > 0.999);
        assert!(simulate(&mut started(TOGETHER), DISK, 2.0) > 0.9);
    }

    #[test]
    fn it_follows_a_job_from_one_storage_to_another() {
        let mut depth = started(AT_ONCE);
        for storage in [SSD, DISK, NETWORK, SSD, DISK, ARRAY] {
            simulate(&mut depth, storage, 60.0);
            assert!(simulate(&mut depth, storage, 100.0) > 0.96, "{storage:?}");
        }
    }
}
