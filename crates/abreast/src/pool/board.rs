//! The streams that have bytes waiting, and who is to hash them. This is all that the pool's lock
//! guards. Nothing here hashes, copies, blocks or wakes.
//!
//! The pool has no threads. A caller that needs its stream hashed *leads a round*: it checks out that
//! stream and others, hashes a little of each, and checks them in again. Two rules keep it live:
//!
//! - A task waits only while its stream is checked out, and is woken when that round ends. Nobody waits
//!   for a task, so one may be dropped or never polled again.
//! - A thread may also sleep to let the lanes fill, but only while another is *responsible*: one that
//!   leads, or that has been woken and has yet to run. Whoever stops being that wakes a successor.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::task::Waker;

use super::round::{Backlog, Piece};
use crate::Hasher;

/// Copies are gathered in buffers of this size.
pub(super) const BUFFER_LEN: usize = if cfg!(test) { 100 } else { 64 << 10 };
/// A call returns only once its stream holds at most this much, and either the pool holds at most
/// [`MAX_POOL_HELD`] or the stream nothing.
const MAX_STREAM_HELD: usize = 4 * BUFFER_LEN;
const MAX_POOL_HELD: usize = if cfg!(test) { 8 } else { 512 } * BUFFER_LEN;
const MAX_SPARE_BUFFERS: usize = 128;

/// A stream's place on the board.
pub(super) type Id = usize;

#[derive(Default)]
struct Entry {
    /// `None` while a round has it.
    backlog: Option<Box<Backlog>>,
    /// The pieces that follow the backlog's.
    incoming: Vec<Piece>,
    /// The memory of all its pieces.
    held: usize,
    is_queued: bool,
    /// Its owner is gone, and the round that has it is to drop it.
    is_abandoned: bool,
    waiter: Waiter,
}

#[derive(Default)]
enum Waiter {
    #[default]
    None,
    Task(Waker),
    Sleeping(Waker),
    Woken,
}

/// What a caller does next towards having its stream's bytes hashed.
pub(super) enum Next {
    Done,
    Wait,
    Lead(Vec<(Id, Box<Backlog>)>),
}

pub(super) struct Board {
    cores: usize,
    entries: Vec<Entry>,
    free: Vec<Id>,
    /// The streams that have pieces and are not checked out, with the longest waiting first.
    queue: VecDeque<Id>,
    checked_out: usize,
    leaders: usize,
    sleeping: usize,
    woken: usize,
    held: usize,
    spare_buffers: Vec<Vec<u8>>,
    /// To be woken, or only dropped, once the lock is released. Dropping a waker may drop a stream.
    pub to_wake: Vec<Waker>,
    pub to_drop: Vec<Waker>,
}

impl Board {
    pub fn new(cores: usize) -> Self {
        let (entries, free, queue, spare_buffers, to_wake, to_drop) = Default::default();
        Self {
            cores,
            entries,
            free,
            queue,
            checked_out: 0,
            leaders: 0,
            sleeping: 0,
            woken: 0,
            held: 0,
            spare_buffers,
            to_wake,
            to_drop,
        }
    }

    pub fn lodge(&mut self, hashers: Vec<Hasher>) -> Id {
        let id = self.free.pop().unwrap_or_else(|| {
            self.entries.push(Entry::default());
            self.entries.len() - 1
        });
        self.entries[id].backlog = Some(Box::new(Backlog::new(hashers)));
        id
    }

    /// Takes a stream off the board. If a round has it, that round drops it.
    pub fn remove(&mut self, id: Id) -> Option<Box<Backlog>> {
        self.unqueue(id);
        self.stop_waiting(id);
        let entry = &mut self.entries[id];
        let Some(mut backlog) = entry.backlog.take() else {
            entry.is_abandoned = true;
            return None;
        };
        backlog.pieces.extend(entry.incoming.drain(..));
        self.held -= core::mem::take(entry).held;
        self.free.push(id);
        Some(backlog)
    }

    /// A buffer with room for the stream's next bytes. It may hold its latest ones.
    pub fn take_buffer(&mut self, id: Id) -> Vec<u8> {
        let entry = &mut self.entries[id];
        match entry
            .incoming
            .pop_if(|piece| matches!(piece, Piece::Copied(bytes) if bytes.len() < BUFFER_LEN))
        {
            Some(Piece::Copied(bytes)) => {
                (entry.held, self.held) = (entry.held - BUFFER_LEN, self.held - BUFFER_LEN);
                if entry.held == 0 {
                    self.unqueue(id);
                }
                bytes
            }
            _ => self.spare_buffers.pop().unwrap_or_default(),
        }
    }

    pub fn push(&mut self, id: Id, piece: Piece) {
        let entry = &mut self.entries[id];
        (entry.held, self.held) = (entry.held + piece.memory(), self.held + piece.memory());
        entry.incoming.push(piece);
        self.enqueue(id);
    }

    pub fn is_over_limit(&self, id: Id) -> bool {
        self.entries[id].held > MAX_STREAM_HELD || self.held > MAX_POOL_HELD
    }

    /// Whether a task may go on while its pieces wait.
    pub fn may_leave(&self, id: Id) -> bool {
        self.ready() > self.cores && !self.is_over_limit(id)
    }

    fn ready(&self) -> usize {
        self.queue.len() + self.checked_out + self.woken
    }

    /// The streams that a round should take. Those that are ready are spread over the cores first.
    fn share(&self, lanes: usize) -> usize {
        self.ready().div_ceil(self.cores).clamp(1, lanes)
    }

    /// Whether a thread should sleep rather than lead: all cores hash already, or more streams are about
    /// to come and there are lanes left for them.
    fn should_sleep(&self, lanes: usize) -> bool {
        self.leaders >= self.cores || self.woken > 0 && self.queue.len() < self.share(lanes)
    }

    /// A thread's next step. One that `takes_turns` among streams has only its own core for them.
    pub fn next_for_thread(
        &mut self,
        id: Id,
        lanes: usize,
        takes_turns: bool,
        waker: impl FnOnce() -> Waker,
    ) -> Next {
        self.stop_waiting(id);
        let next = if self.entries[id].held == 0 && self.entries[id].backlog.is_some() {
            Next::Done
        } else if self.entries[id].backlog.is_none() || self.should_sleep(lanes) {
            (self.entries[id].waiter, self.sleeping) =
                (Waiter::Sleeping(waker()), self.sleeping + 1);
            Next::Wait
        } else {
            self.check_out(id, if takes_turns { lanes } else { self.share(lanes) })
        };
        self.hand_over(lanes);
        next
    }

    pub fn next_for_task(&mut self, id: Id, lanes: usize, waker: &Waker) -> Next {
        self.stop_waiting(id);
        if self.entries[id].backlog.is_none() {
            self.entries[id].waiter = Waiter::Task(waker.clone());
            Next::Wait
        } else if self.entries[id].held == 0 {
            Next::Done
        } else {
            self.check_out(id, self.share(lanes))
        }
    }

    /// Wakes a sleeping thread to lead, if that is due and nobody else will see to it.
    pub fn hand_over(&mut self, lanes: usize) {
        if self.sleeping > 0 && self.woken == 0 && !self.should_sleep(lanes) {
            let is_sleeping = |id: &&Id| matches!(self.entries[**id].waiter, Waiter::Sleeping(_));
            if let Some(&id) = self.queue.iter().find(is_sleeping) {
                self.wake(id);
            }
        }
    }

    fn check_out(&mut self, own: Id, count: usize) -> Next {
        self.unqueue(own);
        let others = self.queue.drain(..self.queue.len().min(count - 1));
        let round = Vec::from_iter([own].into_iter().chain(others).filter_map(|id| {
            let entry = &mut self.entries[id];
            entry.is_queued = false;
            let mut backlog = entry.backlog.take()?;
            backlog.pieces.extend(entry.incoming.drain(..));
            Some((id, backlog))
        }));
        (self.leaders, self.checked_out) = (self.leaders + 1, self.checked_out + round.len());
        Next::Lead(round)
    }

    /// Ends a round. Returns the streams that were abandoned meanwhile, to be dropped outside the lock.
    pub fn check_in(&mut self, round: Vec<(Id, Box<Backlog>)>) -> Vec<Backlog> {
        (self.leaders, self.checked_out) = (self.leaders - 1, self.checked_out - round.len());
        let mut abandoned = Vec::new();
        for (id, mut backlog) in round {
            let (entry, freed) = (&mut self.entries[id], core::mem::take(&mut backlog.freed));
            (entry.held, self.held) = (entry.held - freed, self.held - freed);
            let room = MAX_SPARE_BUFFERS - self.spare_buffers.len();
            self.spare_buffers.extend(backlog.emptied.drain(..).take(room));
            entry.backlog = Some(backlog);
            if entry.is_abandoned {
                abandoned.extend(self.remove(id).map(|backlog| *backlog));
                continue;
            }
            if entry.held == 0 || matches!(entry.waiter, Waiter::Task(_)) {
                self.wake(id);
            }
            self.enqueue(id);
        }
        abandoned
    }

    fn stop_waiting(&mut self, id: Id) {
        match core::mem::take(&mut self.entries[id].waiter) {
            Waiter::Task(waker) => self.to_drop.push(waker),
            Waiter::Sleeping(_) => self.sleeping -= 1,
            Waiter::Woken => self.woken -= 1,
            Waiter::None => {}
        }
    }

    fn wake(&mut self, id: Id) {
        let waiter = &mut self.entries[id].waiter;
        match core::mem::take(waiter) {
            Waiter::Task(waker) => self.to_wake.push(waker),
            Waiter::Sleeping(waker) => {
                (*waiter, self.sleeping, self.woken) =
                    (Waiter::Woken, self.sleeping - 1, self.woken + 1);
                self.to_wake.push(waker);
            }
            other => *waiter = other,
        }
    }

    fn enqueue(&mut self, id: Id) {
        let entry = &mut self.entries[id];
        if entry.held > 0
            && entry.backlog.is_some()
            && !core::mem::replace(&mut entry.is_queued, true)
        {
            self.queue.push_back(id);
        }
    }

    fn unqueue(&mut self, id: Id) {
        if core::mem::take(&mut self.entries[id].is_queued)
            && let Some(at) = self.queue.iter().rposition(|&other| other == id)
        {
            self.queue.remove(at);
        }
    }
}
