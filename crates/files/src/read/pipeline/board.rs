//! What the threads share, and the one place that decides what a free thread does next.
//!
//! Nothing here waits or touches a file, as all of it runs under the pipeline's lock.

use std::collections::VecDeque;
use std::io;
use std::time::{Duration, Instant};

use super::dealing::{self, MAX_TASKS, Share, Supply};
use super::estimate::Sample;
use super::hashing::{CachedBatch, lanes_of};
use super::ledger::Ledger;
use super::opening::{Message, OpenFile, Report};
use super::order::OpeningOrder;
use super::queue::{Queued, Work};
use super::read_ahead::{ChunkAnswer, ChunkRequest, Loaded, Piece, ReadAhead};
use super::{Finished, Step, Ticket};
use crate::read::bytes::{Buffer, Patience};
use crate::read::method::Method;
use crate::read::settings::{Limits, Settings};
use crate::read::waits::WaitGauge;

/// On slow storage, no more files are opened while this many large ones wait to be chosen.
const MAX_RESTING: usize = 4;
/// A cached file gets a second thread only if it has this many bytes left to repay starting one.
const WORTH_A_THREAD: u64 = 1 << 20;
/// On slow storage, names come in larger batches, which can be [ordered](super::order) better.
const SLOW_PULL_LEN: usize = 1024;

pub type Source<'a, T> = &'a mut (dyn Iterator<Item = Step<T>> + Send);
pub type Sink<'a, T> = &'a mut (dyn FnMut(Vec<Finished<T>>) -> io::Result<()> + Send);

/// The state of the source.
#[derive(Clone, Copy, PartialEq)]
pub enum Flow {
    Running,
    Stalled,
    Ended,
}

/// The kinds of thing that a thread can do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Duty {
    Deliver,
    StartInTurn,
    Pull,
    Estimate,
    Open,
    ReadChunk,
    HashPieces,
    ReadAndHash,
}

/// A duty, with all that a thread needs for it.
pub enum Assignment<'a, T> {
    Deliver(Sink<'a, T>, Vec<Finished<T>>),
    StartInTurn(Work<T>),
    Pull(Source<'a, T>, usize),
    Estimate(Option<Sample>),
    Open(Work<T>),
    ReadChunk(ChunkRequest),
    /// With the number of cores that they may use.
    HashPieces(Vec<Piece>, usize),
    ReadAndHash(CachedBatch<T>),
}

/// What a thread brings back from each kind of assignment, besides its [`Report`].
pub enum Outcome<'a, T> {
    Delivered(Sink<'a, T>, io::Result<()>),
    StartedInTurn,
    Pulled(Source<'a, T>, Vec<Step<T>>, Flow),
    /// With the time that it took.
    Estimated(Duration),
    Opened(Option<Loaded>),
    ChunkRead(ChunkAnswer),
    PiecesHashed(Vec<Message>, Vec<Buffer>),
    ReadAndHashed(Buffer),
}

/// The file descriptors that an assignment may use. The board counts them until it is reported.
#[derive(Clone, Copy, Default)]
pub struct Loan {
    /// The files that were open already when it got them.
    open: usize,
    /// How many more it may open.
    promised: usize,
    /// The job is down to one file at a time. If even that cannot be opened for lack of
    /// descriptors, the task fails instead of being tried again.
    is_last_try: bool,
    /// When a hashing thread was given files that it may have to wait for.
    waits_since: Option<Instant>,
}

pub struct Board<'a, T> {
    settings: &'a Settings,
    limits: Limits,
    /// Source and sink are taken out while in use, so that they run without the lock.
    source: Option<Source<'a, T>>,
    sink: Option<Sink<'a, T>>,
    flow: Flow,
    /// Set when the run is over.
    pub ending: Option<io::Result<()>>,

    ledger: Ledger<T>,
    /// Open files that no thread holds, and of which nothing is read ahead.
    resting: VecDeque<OpenFile>,
    read_ahead: ReadAhead,
    gauge: WaitGauge,
    order: OpeningOrder,
    /// The open files, whether a thread holds them or not.
    open: usize,
    /// The descriptors that are set aside for files that threads may be opening.
    promised: usize,
    /// How many threads are opening a file on slow storage, and how many are hashing.
    opening: usize,
    hashing: usize,
    batch_buffers: Vec<Buffer>,
    /// Mapping is allowed, and the latest long file that was tried could be mapped.
    expects_mapping: bool,

    /// The meter's count at the start, plus the sizes of all started files. `None` after a pipe.
    bytes_started: Option<u64>,
    /// `None` while an estimate is being made.
    next_estimate: Option<Instant>,
}

impl<'a, T: Ticket> Board<'a, T> {
    pub fn new(
        settings: &'a Settings,
        limits: Limits,
        source: Source<'a, T>,
        sink: Sink<'a, T>,
    ) -> Self {
        Self {
            settings,
            limits,
            source: Some(source),
            sink: Some(sink),
            flow: Flow::Running,
            ending: None,
            ledger: Ledger::new(),
            resting: VecDeque::new(),
            read_ahead: ReadAhead::new(settings.is_direct),
            gauge: WaitGauge::default(),
            open: 0,
            promised: 0,
            opening: 0,
            hashing: 0,
            batch_buffers: Vec::new(),
            expects_mapping: settings.may_map && cfg!(target_os = "linux"),
            order: OpeningOrder::default(),
            bytes_started: Some(settings.meter.done()),
            next_estimate: Some(Instant::now()),
        }
    }

    fn is_slow(&self) -> bool {
        self.settings.is_direct || self.gauge.is_slow()
    }

    /// Whether hashing threads read their large files themselves, and wait for them if need be. They do
    /// not while there are cores to spare for the copying.
    fn system_reads_ahead(&self) -> bool {
        self.read_ahead.depth().is_left_to_system() && self.open > self.limits.hashers
    }

    /// How many threads are of use now.
    pub fn useful_threads(&self) -> usize {
        self.limits.hashers + if self.is_slow() { self.limits.readers } else { 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.flow == Flow::Ended && self.ledger.is_empty() && self.sink.is_some()
    }

    /// Whether bytes have been read that a thread would be free to hash. Hashing them may be put
    /// off until there are enough files to fill the lanes.
    pub fn is_hashing_delayed(&self) -> bool {
        self.hashing < self.limits.hashers && self.read_ahead.next_methods().is_some()
    }

    /// The most urgent duty. A thread stays with the `last` one where it can, as handing a duty to
    /// another thread leaves a gap.
    pub fn next_duty(&self, last: Option<Duty>) -> Option<Duty> {
        if self.sink.is_some() && self.ledger.can_deliver() {
            return Some(Duty::Deliver);
        }
        // A pipe is opened only after every earlier line has been written.
        if self.sink.is_some() && self.ledger.can_unpark() && self.free_descriptors() > 0 {
            return Some(Duty::StartInTurn);
        }
        let can_pull = self.source.is_some() && self.flow != Flow::Ended && self.ledger.has_room();
        let wants_estimate = self.settings.meter.wants_estimate();
        let target = dealing::queue_target(self.limits.hashers).max(self.pull_len() / 2);
        let is_short = self.ledger.unstarted() < target;
        if can_pull && self.flow == Flow::Running && is_short {
            return Some(Duty::Pull);
        }
        // The estimate needs all names. Pulling them takes turns with the other duties.
        if wants_estimate && last != Some(Duty::Pull) && can_pull && self.flow == Flow::Running {
            return Some(Duty::Pull);
        }
        let is_estimate_due = || self.next_estimate.is_some_and(|time| time <= Instant::now());
        if wants_estimate && self.flow == Flow::Ended && is_estimate_due() {
            return Some(Duty::Estimate);
        }

        let can_hash = self.hashing < self.limits.hashers;
        let lanes = self.read_ahead.next_methods().filter(|_| can_hash).map(|it| self.lanes(it));
        let is_due = |lanes| self.read_ahead.is_hashing_due(self.limits.hashers, lanes);
        let is_hashing_due = lanes.is_some_and(is_due);
        if is_hashing_due
            && (last == Some(Duty::HashPieces) || self.read_ahead.has_batch_of_small_files())
        {
            return Some(Duty::HashPieces);
        }
        if self.can_open() {
            return Some(Duty::Open);
        }
        if self.read_ahead.can_read() {
            return Some(Duty::ReadChunk);
        }
        let is_more_coming = self.opening + self.read_ahead.chunks_in_flight() > 0;
        if is_hashing_due || lanes.is_some() && !is_more_coming {
            return Some(Duty::HashPieces);
        }
        let may_read = !self.is_slow() || self.system_reads_ahead();
        if can_hash && may_read && !self.share().0.is_empty() {
            return Some(Duty::ReadAndHash);
        }
        // With nothing else to do, a thread can afford to wait for a stalled source.
        (can_pull && self.flow == Flow::Stalled && lanes.is_none()).then_some(Duty::Pull)
    }

    fn pull_len(&self) -> usize {
        if self.is_slow() { SLOW_PULL_LEN } else { MAX_TASKS }
    }

    fn free_descriptors(&self) -> usize {
        self.limits.open_files.saturating_sub(self.open + self.promised)
    }

    fn can_open(&self) -> bool {
        // The system reads ahead in each file that takes turns here, so those make up the depth.
        let max_resting =
            if self.system_reads_ahead() { self.read_ahead.depth().get() } else { MAX_RESTING };
        self.is_slow()
            && self.ledger.queue.len() > 0
            && self.opening < self.limits.readers.max(self.limits.hashers)
            && self.resting.len() < max_resting
            && self.free_descriptors() > 0
            && self.read_ahead.has_room()
    }

    /// How many files should be hashed side by side. If the job has only one, this does not ask
    /// for the widest kernel, which spares working out the choice of kernels for batches.
    fn lanes(&self, methods: &[Method]) -> usize {
        if self.is_lone() && self.ledger.len() == 1 { 1 } else { lanes_of(methods, false) }
    }

    fn is_lone(&self) -> bool {
        self.open + self.ledger.queue.len() <= 1 && self.read_ahead.file_count() <= 1
    }

    /// Its digests, or BLAKE3's chunks, get threads that the board does not count. So there are none
    /// if the caller has limited the threads.
    fn cores_for_lone_file(&self) -> usize {
        if self.settings.threads.is_some() { 1 } else { self.limits.hashers }
    }

    /// The cached work that a free thread would get now, and the number of lanes to fill with it.
    fn share(&self) -> (Share, usize) {
        let lanes = match (self.resting.front(), self.ledger.queue.iter().next()) {
            (Some(file), _) => self.lanes(&file.message.methods),
            (None, Some(Queued::One(Work::Hash(_, task)))) => self.lanes(&task.methods),
            // The algorithms are not known yet, so guess. A wrong guess does little harm, because
            // a large file comes back after one read and is then handed out again.
            (None, _) => MAX_TASKS / 8,
        };
        let supply = Supply {
            hashers: self.limits.hashers,
            lanes,
            open: self.open,
            resting: self.resting.len(),
            // On slow storage, other threads open the files.
            queued: if self.is_slow() { 0 } else { self.ledger.queue.len() },
            is_last: self.flow == Flow::Ended,
            descriptors: self.limits.open_files,
            free_descriptors: self.free_descriptors(),
        };
        (dealing::deal(supply), lanes)
    }

    /// Hands out what `duty` needs, which [`next_duty`](Self::next_duty) has just named.
    pub fn assign(&mut self, duty: Duty) -> Option<(Assignment<'a, T>, Loan)> {
        let mut loan = Loan { is_last_try: self.limits.open_files == 1, ..Loan::default() };
        let assignment = match duty {
            Duty::Deliver => Assignment::Deliver(self.sink.take()?, self.ledger.take_deliverable()),
            Duty::StartInTurn => {
                loan.promised = 1;
                Assignment::StartInTurn(self.ledger.unpark()?)
            }
            Duty::Pull => Assignment::Pull(self.source.take()?, self.pull_len()),
            Duty::Estimate => {
                self.next_estimate = None;
                let sample = self.bytes_started.and_then(|bytes| Sample::of(&self.ledger, bytes));
                Assignment::Estimate(sample)
            }
            Duty::Open => {
                let work = self.ledger.queue.pop()?;
                self.opening += 1;
                loan.promised = 1;
                Assignment::Open(work)
            }
            Duty::ReadChunk => Assignment::ReadChunk(self.read_ahead.request_chunk()?),
            Duty::HashPieces => {
                let lanes = self.lanes(self.read_ahead.next_methods()?);
                self.hashing += 1;
                let cores = if self.is_lone() { self.cores_for_lone_file() } else { 1 };
                Assignment::HashPieces(
                    self.read_ahead.take_pieces(self.limits.hashers, lanes),
                    cores,
                )
            }
            Duty::ReadAndHash => {
                let (Share { files, tasks, may_open }, lanes) = self.share();
                self.hashing += 1;
                (loan.open, loan.promised) = (files, may_open);
                loan.waits_since = self.system_reads_ahead().then(Instant::now);
                Assignment::ReadAndHash(CachedBatch {
                    files: self.resting.drain(..files).collect(),
                    work: (0..tasks).filter_map(|_| self.ledger.queue.pop()).collect(),
                    may_open,
                    lanes: lanes.min(files + tasks),
                    hashers: self.limits.hashers,
                    cores: if self.is_lone() { self.cores_for_lone_file() } else { 1 },
                    patience: if self.system_reads_ahead() {
                        Patience::Wait
                    } else {
                        Patience::CachedOnly
                    },
                    buffer: self.batch_buffers.pop().unwrap_or_else(|| Buffer::unaligned(0)),
                })
            }
        };
        self.promised += loan.promised;
        Some((assignment, loan))
    }

    /// Takes in all that a thread brings back.
    pub fn settle(&mut self, outcome: Outcome<'a, T>, report: Report<T>, loan: Loan) {
        self.take_report(report, loan);
        match outcome {
            Outcome::Delivered(sink, result) => {
                self.sink = Some(sink);
                if result.is_err() {
                    self.ending = Some(result);
                }
            }
            Outcome::StartedInTurn => {}
            Outcome::Pulled(source, steps, flow) => {
                (self.source, self.flow) = (Some(source), flow);
                self.take_steps(steps);
            }
            Outcome::Estimated(time) => {
                let pause = (50 * time).max(Duration::from_secs(1));
                self.next_estimate = Some(Instant::now() + pause);
            }
            Outcome::Opened(loaded) => {
                self.opening -= 1;
                if let Some(Loaded { piece, rest, opening, reading }) = loaded {
                    self.order.note_small_file(opening, reading);
                    self.open += usize::from(rest.is_some());
                    self.read_ahead.add_loaded(piece, rest);
                }
            }
            Outcome::ChunkRead(answer) => {
                let is_slow = self.is_slow();
                self.open -= usize::from(answer.is_last());
                self.read_ahead.add_chunk(answer, is_slow);
            }
            Outcome::PiecesHashed(messages, buffers) => {
                self.hashing -= 1;
                self.read_ahead.return_pieces(messages, buffers);
            }
            Outcome::ReadAndHashed(buffer) => {
                self.hashing -= 1;
                self.batch_buffers.push(buffer);
            }
        }
        if self.is_slow() && !self.system_reads_ahead() || self.has_spare_cores() {
            self.read_ahead.choose_files(&mut self.resting);
        } else {
            self.read_ahead.release_files(&mut self.resting);
        }
    }

    /// Whether cached files are so few that each can have one core to read and one to hash, and
    /// need reading at all.
    fn has_spare_cores(&self) -> bool {
        let nothing_follows =
            self.ledger.queue.len() == 0 && (self.flow != Flow::Running || !self.ledger.has_room());
        let is_worth_it =
            |file: &OpenFile| file.stream.remaining().is_none_or(|len| len >= WORTH_A_THREAD);
        2 * self.open <= self.limits.hashers
            && !self.expects_mapping
            && (nothing_follows || self.limits.open_files == 1)
            && self.resting.iter().all(is_worth_it)
    }

    fn take_steps(&mut self, steps: Vec<Step<T>>) {
        let start = self.ledger.queue.fresh_len();
        for step in steps {
            self.ledger.add(step);
        }
        if self.is_slow() && !self.settings.is_sequential {
            self.order.arrange(&mut self.ledger.queue, start);
        }
    }

    fn take_report(&mut self, report: Report<T>, loan: Loan) {
        let Report { results, looked_up, unfinished, parked, unstarted, starved, tally } = report;
        self.gauge.add(&tally.waits);
        if let Some(start) = loan.waits_since {
            self.read_ahead.note_own_reads(tally.bytes_read as usize, start);
        }
        self.expects_mapping = tally.could_map.unwrap_or(self.expects_mapping);
        if let Err(stopped) = self.settings.meter.count(tally.bytes_read) {
            self.ending = Some(Err(stopped));
        }
        let started = self.bytes_started.filter(|_| !tally.has_pipe);
        self.bytes_started = started.map(|bytes| bytes.saturating_add(tally.bytes_started));

        self.promised -= loan.promised;
        self.open = self.open - loan.open + unfinished.len();
        for file in unfinished {
            self.order.note_longer_file(file.stream.remaining(), &mut self.ledger.queue);
            self.resting.push_back(file);
        }
        for work in unstarted.into_iter().rev() {
            self.ledger.queue.put_back(work);
        }
        for work in parked {
            self.ledger.park(work);
        }
        for (position, ticket) in looked_up {
            self.ledger.return_from_look_up(position, ticket);
        }
        for (id, result) in results {
            self.ledger.complete(id, result);
        }

        // Opening can run out of descriptors within our limit, if the rest of the process holds
        // many. Then lower the limit and try again. Give up on a file only once the limit is one.
        match starved {
            Some((id, _, error)) if loan.is_last_try => self.ledger.complete(id, Err(error)),
            Some((id, task, _)) => {
                let in_use = self.open + self.promised;
                self.limits.open_files = (self.limits.open_files / 2).min(in_use).max(1);
                self.ledger.queue.put_back(Work::Hash(id, task));
            }
            None => {}
        }
    }
}
