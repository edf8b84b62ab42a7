//! The tickets between the source and the sink, in the order of the output.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use abreast::Digest;

use super::queue::{Position, Queue, Queued, TaskId, Work};
use super::{Changed, Digests, Finished, Next, Step, Tasks, Ticket, despite_change};

/// The source is left alone while the undelivered tickets weigh this many bytes. That is about 100,000
/// files, which can all finish while a large one in front of them is still being read.
const MAX_BACKLOG: usize = 56 << 20;
/// What a ticket, its task and its result weigh beside their names.
const TICKET_WEIGHT: usize = 384;
const PART_WEIGHT: usize = 128;
/// The sink gets a large backlog in batches, so that its own copies stay small.
const MAX_DELIVERY: usize = 2048;

struct Entry<T> {
    /// `None` while a thread has it for a look-up.
    ticket: Option<T>,
    read: io::Result<Digests>,
    parts: Option<Box<Parts>>,
    weight: usize,
    is_done: bool,
}

/// The results of a ticket's parts, which arrive in any order.
#[derive(Default)]
struct Parts {
    left: usize,
    digests: Vec<(usize, Digest)>,
    len: u64,
    has_changed: bool,
    error: Option<io::Error>,
}

impl Parts {
    fn add(&mut self, part: usize, result: io::Result<Digests>) {
        self.left -= 1;
        match despite_change(result) {
            Ok((found, has_changed)) => {
                self.has_changed |= has_changed;
                self.len += found.len;
                self.digests.extend(found.digests.into_iter().map(|digest| (part, digest)));
            }
            Err(error) => self.error = self.error.take().or(Some(error)),
        }
    }

    fn join(mut self) -> io::Result<Digests> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.digests.sort_by_key(|&(part, _)| part);
        let digests = self.digests.into_iter().map(|(_, digest)| digest).collect();
        let found = Digests { digests, len: self.len, is_repeatable: true };
        if self.has_changed { Err(io::Error::other(Changed(found))) } else { Ok(found) }
    }
}

pub struct Ledger<T> {
    pub queue: Queue<T>,
    entries: VecDeque<Entry<T>>,
    /// The position of the first entry.
    head: Position,
    backlog: usize,
    /// Pipes and the like, which are opened only once all before them is delivered.
    parked: BTreeMap<Position, Work<T>>,
    /// The tickets that have answered [`Next::Wait`], oldest first.
    waiting: VecDeque<Position>,
}

impl<T: Ticket> Ledger<T> {
    pub fn new() -> Self {
        Self {
            queue: Queue::new(),
            entries: VecDeque::new(),
            head: 0,
            backlog: 0,
            parked: BTreeMap::new(),
            waiting: VecDeque::new(),
        }
    }

    pub fn has_room(&self) -> bool {
        // More tickets are of no use while it is the sink that they wait for.
        let is_sink_behind =
            self.can_deliver() && self.entries.get(2 * MAX_DELIVERY).is_some_and(|it| it.is_done);
        self.backlog < MAX_BACKLOG && !is_sink_behind
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The work that is known of and not started.
    pub fn unstarted(&self) -> usize {
        self.queue.len() + self.waiting.len()
    }

    pub fn waiting_tickets(&self) -> impl Iterator<Item = &T> {
        let ticket = |&position| self.entries[self.index(position)].ticket.as_ref();
        self.waiting.iter().filter_map(ticket)
    }

    fn index(&self, position: Position) -> usize {
        (position - self.head) as usize
    }

    fn entry(&mut self, position: Position) -> &mut Entry<T> {
        let index = self.index(position);
        &mut self.entries[index]
    }

    pub fn add(&mut self, step: Step<T>) {
        let (ticket, tasks) = match step {
            Step::Hash(tasks, ticket) => (ticket, Some(tasks)),
            Step::Start(ticket) => (ticket, None),
            Step::Stall => return,
        };
        let position = self.head + self.entries.len() as Position;
        // The name counts twice, as the task has a copy.
        let weight = TICKET_WEIGHT + 2 * ticket.weight();
        self.backlog += weight;
        let read = Ok(Digests::default());
        self.entries.push_back(Entry {
            ticket: Some(ticket),
            read,
            parts: None,
            weight,
            is_done: false,
        });
        let next = tasks.map_or_else(|| self.ask(position), Next::Hash);
        self.provide(position, next, Queue::push_fresh);
    }

    pub fn complete(&mut self, id: TaskId, result: io::Result<Digests>) {
        let entry = self.entry(id.position);
        entry.read = match entry.parts.take() {
            None => result,
            Some(mut parts) => {
                parts.add(id.part, result);
                if parts.left > 0 {
                    entry.parts = Some(parts);
                    return;
                }
                parts.join()
            }
        };
        self.advance(id.position);
    }

    pub fn return_from_look_up(&mut self, position: Position, ticket: T) {
        self.entry(position).ticket = Some(ticket);
        self.advance(position);
    }

    /// Asks a ticket what it needs next, and arranges that. Its result may be what other tickets
    /// wait for, so those are asked again too, from the oldest up to one that still has to wait.
    fn advance(&mut self, position: Position) {
        let next = self.ask(position);
        self.provide(position, next, Queue::push_follow_up);
        while let Some(&position) = self.waiting.front() {
            let next = self.ask(position);
            if matches!(next, Next::Wait) {
                break;
            }
            self.waiting.pop_front();
            self.provide(position, next, Queue::push_follow_up);
        }
    }

    fn ask(&mut self, position: Position) -> Next {
        let Entry { ticket, read, .. } = self.entry(position);
        ticket.as_mut().map_or(Next::Deliver, |ticket| ticket.next(read))
    }

    fn provide(&mut self, position: Position, next: Next, push: fn(&mut Queue<T>, Queued<T>)) {
        let first = TaskId { position, part: 0 };
        let entry = self.entry(position);
        match next {
            Next::Deliver => entry.is_done = true,
            Next::Hash(Tasks::One(task)) => {
                push(&mut self.queue, Queued::One(Work::Hash(first, task)));
            }
            Next::Hash(Tasks::Parts { tasks, .. }) if tasks.len() == 0 => {
                entry.read = Ok(Digests::default());
                let next = self.ask(position);
                self.provide(position, next, push);
            }
            Next::Hash(Tasks::Parts { tasks, part_len }) => {
                entry.parts = Some(Box::new(Parts { left: tasks.len(), ..Parts::default() }));
                entry.weight += PART_WEIGHT * tasks.len();
                self.backlog += PART_WEIGHT * tasks.len();
                push(&mut self.queue, Queued::Parts { next: first, tasks, part_len });
            }
            Next::LookUp | Next::LookUpInTurn => {
                let Some(ticket) = entry.ticket.take() else { return };
                let work = Work::LookUp(position, Box::new(ticket));
                if matches!(next, Next::LookUp) {
                    push(&mut self.queue, Queued::One(work));
                } else {
                    self.park(work);
                }
            }
            Next::Wait => self.waiting.push_back(position),
        }
    }

    pub fn park(&mut self, work: Work<T>) {
        self.parked.insert(work.position(), work);
    }

    pub fn can_unpark(&self) -> bool {
        self.parked.contains_key(&self.head)
    }

    /// The parked work, if its turn has come.
    pub fn unpark(&mut self) -> Option<Work<T>> {
        self.parked.remove(&self.head)
    }

    pub fn can_deliver(&self) -> bool {
        self.entries.front().is_some_and(|first| first.is_done)
    }

    /// Removes tickets that are done and that no unfinished ticket precedes.
    pub fn take_deliverable(&mut self) -> Vec<Finished<T>> {
        let done = self.entries.iter().take(MAX_DELIVERY).take_while(|entry| entry.is_done);
        let count = done.count();
        self.head += count as Position;
        let mut finished = Vec::with_capacity(count);
        for entry in self.entries.drain(..count) {
            self.backlog -= entry.weight;
            finished.extend(entry.ticket.map(|ticket| (ticket, entry.read)));
        }
        finished
    }
}
