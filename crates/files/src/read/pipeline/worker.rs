//! The loop that every thread runs: take an assignment from the board, do it, and report back.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope};
use std::time::Instant;

use super::board::{Assignment, Board, Duty, Flow, Outcome, Sink, Source};
use super::opening::Report;
use super::read_ahead::{self, MAX_DELAY};
use super::{Step, Ticket, hashing};
use crate::platform;
use crate::read::bytes::Access;
use crate::read::settings::{Limits, Settings, start_on_a_core, thread_builder};

pub fn run<'a, T: Ticket>(
    settings: &'a Settings,
    limits: Limits,
    source: Source<'a, T>,
    sink: Sink<'a, T>,
) -> io::Result<()> {
    let threads =
        Threads { started: 1, idle: 0, is_one_waking: false, has_alarm: false, can_start: true };
    let pipeline = Pipeline {
        settings,
        limits,
        access: Access::new(settings.is_direct, settings.may_map, limits.can_keep_folders()),
        shared: Mutex::new(Shared { board: Board::new(settings, limits, source, sink), threads }),
        has_work: Condvar::new(),
    };
    thread::scope(|scope| pipeline.work(scope));
    pipeline.lock().board.ending.take().unwrap_or(Ok(()))
}

struct Threads {
    started: usize,
    idle: usize,
    /// A thread has been woken or started, and has not yet taken the lock. No other is woken
    /// meanwhile: that thread wakes the next one itself if there is still more to do.
    is_one_waking: bool,
    /// An idle thread waits with a timeout. So bytes that were read are hashed after
    /// [`MAX_DELAY`], even if no more files come to fill the lanes.
    has_alarm: bool,
    can_start: bool,
}

struct Shared<'a, T> {
    board: Board<'a, T>,
    threads: Threads,
}

struct Pipeline<'a, T> {
    settings: &'a Settings,
    limits: Limits,
    access: Access,
    shared: Mutex<Shared<'a, T>>,
    has_work: Condvar,
}

type Guard<'g, 'a, T> = MutexGuard<'g, Shared<'a, T>>;

/// Ends the run when a thread leaves, so that a panic in the caller's source or sink strands no
/// other thread.
struct Exit<'p, 'a, T>(&'p Pipeline<'a, T>);

impl<T> Drop for Exit<'_, '_, T> {
    fn drop(&mut self) {
        self.0.lock().board.ending.get_or_insert(Ok(()));
        self.0.has_work.notify_all();
    }
}

impl<'a, T> Pipeline<'a, T> {
    fn lock(&self) -> Guard<'_, 'a, T> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a, T: Ticket> Pipeline<'a, T> {
    fn work<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        let _exit = Exit(self);
        let (mut shared, mut last) = (self.lock(), None);
        shared.threads.is_one_waking = false;
        while shared.board.ending.is_none() && !shared.board.is_finished() {
            last = shared.board.next_duty(last);
            let Some((assignment, loan)) = last.and_then(|duty| shared.board.assign(duty)) else {
                shared = self.wait_for_work(shared);
                continue;
            };
            self.call_next_thread(shared, last, scope);

            let mut report = Report::new();
            let outcome = self.perform(assignment, &mut report);
            // A descriptor is closed here, and not under the lock.
            report.tally.folder = Default::default();
            shared = self.lock();
            shared.board.settle(outcome, report, loan);
        }
    }

    fn wait_for_work<'g>(&self, mut shared: Guard<'g, 'a, T>) -> Guard<'g, 'a, T> {
        shared.threads.idle += 1;
        if shared.board.is_hashing_delayed() && !shared.threads.has_alarm {
            shared.threads.has_alarm = true;
            let woken = self.has_work.wait_timeout(shared, MAX_DELAY);
            shared = woken.unwrap_or_else(PoisonError::into_inner).0;
            shared.threads.has_alarm = false;
        } else {
            shared = self.has_work.wait(shared).unwrap_or_else(PoisonError::into_inner);
        }
        shared.threads.idle -= 1;
        shared.threads.is_one_waking = false;
        shared
    }

    /// Lets go of the lock, and finds a thread for whatever is left on the board. Threads start
    /// only on need, and one that cannot be created is done without.
    fn call_next_thread<'s>(
        &'s self,
        mut shared: Guard<'_, 'a, T>,
        own_duty: Option<Duty>,
        scope: &'s Scope<'s, '_>,
    ) {
        let Shared { board, threads } = &mut *shared;
        // Delivering is over so soon that a new thread would come too late.
        let may_start = threads.can_start
            && threads.started < board.useful_threads()
            && own_duty != Some(Duty::Deliver);
        let has_thread = threads.idle > 0 || may_start;
        let needs_alarm = !threads.has_alarm && board.is_hashing_delayed();
        if threads.is_one_waking || !has_thread || !needs_alarm && board.next_duty(None).is_none() {
            return;
        }
        threads.is_one_waking = true;
        if threads.idle > 0 {
            drop(shared);
            return self.has_work.notify_one();
        }
        threads.started += 1;
        let (is_first, has_core) = (threads.started == 2, threads.started <= self.limits.hashers);
        drop(shared);
        if is_first {
            let Limits { hashers, readers, scouts, open_files } = self.limits;
            platform::reserve_descriptors((64 * hashers + readers + scouts).min(open_files));
        }
        let work = || self.work(scope);
        let thread = if has_core {
            start_on_a_core(scope, work)
        } else {
            thread_builder().spawn_scoped(scope, work)
        };
        if thread.is_err() {
            let threads = &mut self.lock().threads;
            (threads.can_start, threads.is_one_waking) = (false, false);
        }
    }

    fn perform(&self, assignment: Assignment<'a, T>, report: &mut Report<T>) -> Outcome<'a, T> {
        let access = &self.access;
        match assignment {
            Assignment::Deliver(sink, finished) => {
                let result = sink(finished);
                Outcome::Delivered(sink, result)
            }
            Assignment::StartInTurn(work) => {
                report.start_in_turn(work, access);
                Outcome::StartedInTurn
            }
            Assignment::Pull(source, most) => {
                let (steps, flow) = pull(source, most);
                Outcome::Pulled(source, steps, flow)
            }
            Assignment::Estimate(sample) => {
                let start = Instant::now();
                self.settings.meter.set_total(sample.and_then(|it| it.total(self.settings)));
                Outcome::Estimated(start.elapsed())
            }
            Assignment::Open(work) => {
                Outcome::Opened(read_ahead::open_and_load(work, access, report))
            }
            Assignment::ReadChunk(request) => Outcome::ChunkRead(request.read(access, report)),
            Assignment::HashPieces(pieces, cores) => {
                let (messages, buffers) = hashing::hash_pieces(pieces, cores, report);
                Outcome::PiecesHashed(messages, buffers)
            }
            Assignment::ReadAndHash(batch) => {
                Outcome::ReadAndHashed(batch.read_and_hash(access, report))
            }
        }
    }
}

fn pull<T>(source: Source<'_, T>, most: usize) -> (Vec<Step<T>>, Flow) {
    let mut steps = Vec::with_capacity(most);
    while steps.len() < most {
        match source.next() {
            None => return (steps, Flow::Ended),
            Some(Step::Stall) => return (steps, Flow::Stalled),
            Some(step) => steps.push(step),
        }
    }
    (steps, Flow::Running)
}
