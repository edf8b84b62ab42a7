//! The work that no thread has started yet.

use std::collections::VecDeque;

use super::Task;

/// A ticket's position in the output.
pub type Position = u64;

/// Says where a task's result belongs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TaskId {
    pub position: Position,
    pub part: usize,
}

/// The least that a thread can take on.
pub enum Work<T> {
    Hash(TaskId, Task),
    LookUp(Position, Box<T>),
}

pub enum Queued<T> {
    One(Work<T>),
    /// A file can have thousands of parts, so their tasks are made only as they are taken.
    Parts {
        next: TaskId,
        tasks: Box<dyn ExactSizeIterator<Item = Task> + Send>,
        part_len: u64,
    },
}

impl<T> Work<T> {
    pub fn position(&self) -> Position {
        match self {
            Self::Hash(id, _) => id.position,
            Self::LookUp(position, _) => *position,
        }
    }
}

impl<T> Queued<T> {
    pub fn len(&self) -> usize {
        match self {
            Self::One(_) => 1,
            Self::Parts { tasks, .. } => tasks.len(),
        }
    }

    pub fn position(&self) -> Position {
        match self {
            Self::One(work) => work.position(),
            Self::Parts { next, .. } => next.position,
        }
    }
}

pub struct Queue<T> {
    /// What tickets that are under way have asked for. It goes first, as the output waits for it.
    follow_ups: VecDeque<Queued<T>>,
    fresh: VecDeque<Queued<T>>,
    len: usize,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self { follow_ups: VecDeque::new(), fresh: VecDeque::new(), len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = &Queued<T>> {
        self.follow_ups.iter().chain(&self.fresh)
    }

    pub fn push_fresh(&mut self, queued: Queued<T>) {
        self.len += queued.len();
        self.fresh.push_back(queued);
    }

    pub fn push_follow_up(&mut self, queued: Queued<T>) {
        self.len += queued.len();
        self.follow_ups.push_back(queued);
    }

    /// Makes `work` the next to be taken.
    pub fn put_back(&mut self, work: Work<T>) {
        self.len += 1;
        self.follow_ups.push_front(Queued::One(work));
    }

    pub fn fresh_len(&self) -> usize {
        self.fresh.len()
    }

    /// Sorts the fresh work from `start` on. `key` sees each once, in the present order.
    pub fn sort_fresh(&mut self, start: usize, mut key: impl FnMut(&Queued<T>) -> u64) {
        let mut keyed: Vec<_> = self.fresh.drain(start..).map(|it| (key(&it), it)).collect();
        keyed.sort_by_key(|&(key, _)| key);
        self.fresh.extend(keyed.into_iter().map(|(_, queued)| queued));
    }

    pub fn pop(&mut self) -> Option<Work<T>> {
        let line = if self.follow_ups.is_empty() { &mut self.fresh } else { &mut self.follow_ups };
        let work = match line.pop_front()? {
            Queued::One(work) => work,
            Queued::Parts { next, mut tasks, part_len } => {
                let task = tasks.next()?;
                if tasks.len() > 0 {
                    let next = TaskId { part: next.part + 1, ..next };
                    line.push_front(Queued::Parts { next, tasks, part_len });
                }
                Work::Hash(next, task)
            }
        };
        self.len -= 1;
        Some(work)
    }
}
