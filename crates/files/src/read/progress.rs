//! Watching and stopping a job.

use std::io;
use std::ops::ControlFlow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::settings::thread_builder;

const TICK: Duration = Duration::from_millis(100);
/// Estimating the total costs some calls of `stat`, which only a long job is worth.
const TICKS_BEFORE_ESTIMATE: u32 = 8;

/// How far a job has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The bytes read so far.
    pub done: u64,
    /// An estimate of all bytes, which gets better as the job goes on. It is missing for the first
    /// second, for pipes, and while more than about 100,000 files are left.
    pub total: Option<u64>,
}

pub(crate) type Watcher = Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>;

/// What a job and its watcher tell each other.
#[derive(Default)]
pub(crate) struct Meter {
    done: AtomicU64,
    total: Mutex<Option<u64>>,
    wants_estimate: AtomicBool,
    is_stopped: AtomicBool,
}

impl Meter {
    /// Counts bytes that were read, and fails if the job is to stop.
    pub fn count(&self, len: u64) -> io::Result<()> {
        self.done.fetch_add(len, Relaxed);
        if self.is_stopped.load(Relaxed) { Err(io::ErrorKind::Interrupted.into()) } else { Ok(()) }
    }

    pub fn done(&self) -> u64 {
        self.done.load(Relaxed)
    }

    pub fn wants_estimate(&self) -> bool {
        self.wants_estimate.load(Relaxed)
    }

    pub fn set_total(&self, estimate: Option<u64>) {
        if let Ok(mut total) = self.total.lock() {
            *total = estimate;
        }
    }

    /// Runs `job`, and shows `watch` what this meter counts meanwhile. Unless the job knows its
    /// `total`, its pipeline is asked for an estimate.
    pub fn watch<R>(&self, watch: &Watcher, total: Option<u64>, job: impl FnOnce() -> R) -> R {
        self.set_total(total);
        let mut ticks = 0_u32;
        let show = || {
            ticks = ticks.saturating_add(1);
            self.wants_estimate.store(total.is_none() && ticks >= TICKS_BEFORE_ESTIMATE, Relaxed);
            let done = self.done();
            let total = self.total.lock().ok().and_then(|total| *total);
            if watch(Progress { done, total: total.map(|total| total.max(done)) }).is_break() {
                self.is_stopped.store(true, Relaxed);
            }
            TICK
        };
        let result = with_ticks(TICK, show, job);
        let _ = watch(Progress { done: self.done(), total: Some(self.done()) });
        result
    }
}

/// Runs `job`, and beside it calls `tick` at intervals until it is done. `tick` returns the next
/// interval. If no thread is to be had, the job runs alone.
pub(crate) fn with_ticks<R>(
    first: Duration,
    mut tick: impl FnMut() -> Duration + Send,
    job: impl FnOnce() -> R,
) -> R {
    let (running, has_ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        let _ = thread_builder().spawn_scoped(scope, move || {
            let mut interval = first;
            while has_ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                interval = tick();
            }
        });
        let _running = running;
        job()
    })
}
