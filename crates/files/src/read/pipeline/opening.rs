//! Starting a piece of work, and what a thread brings back to the board.

use std::io;
use std::time::Instant;

use super::queue::{Position, TaskId, Work};
use super::{Digests, Task, Ticket};
use crate::platform;
use crate::read::bytes::{Access, Opened, Stream, Tally};
use crate::read::method::{Method, Running};

/// The hashers of a task that is under way, without the file that they are fed from.
pub struct Message {
    pub id: TaskId,
    pub methods: Vec<Method>,
    pub hashers: Vec<Running>,
    pub len: u64,
    pub is_repeatable: bool,
}

/// A task that is under way. On slow storage, one thread can read from its `stream` while another
/// hashes its `message`.
pub struct OpenFile {
    pub message: Message,
    pub stream: Stream,
}

impl OpenFile {
    fn new(id: TaskId, task: Task, stream: Stream) -> Self {
        let hashers = task.methods.iter().copied().map(Method::start).collect();
        let (methods, is_repeatable) = (task.methods, !stream.is_pipe());
        Self { message: Message { id, methods, hashers, len: 0, is_repeatable }, stream }
    }
}

/// All that became of the work that a thread took on.
pub struct Report<T> {
    pub results: Vec<(TaskId, io::Result<Digests>)>,
    pub looked_up: Vec<(Position, T)>,
    /// Files that are open and not read to their ends.
    pub unfinished: Vec<OpenFile>,
    /// Pipes and the like, which must wait until all earlier tickets are delivered.
    pub parked: Vec<Work<T>>,
    pub unstarted: Vec<Work<T>>,
    /// A task, and the error of opening it with no descriptor left. Closing files may help.
    pub starved: Option<(TaskId, Task, io::Error)>,
    pub tally: Tally,
}

impl<T: Ticket> Report<T> {
    pub fn new() -> Self {
        Self {
            results: Vec::new(),
            looked_up: Vec::new(),
            unfinished: Vec::new(),
            parked: Vec::new(),
            unstarted: Vec::new(),
            starved: None,
            tally: Tally::default(),
        }
    }

    /// Opens the file of `work`. If there is none to read, the report says what became of it.
    pub fn start(&mut self, work: Work<T>, access: &Access) -> Option<OpenFile> {
        match work {
            Work::Hash(id, mut task) => match task.content.open(access, &mut self.tally) {
                Ok(Opened::Stream(stream)) => return Some(OpenFile::new(id, task, stream)),
                Ok(Opened::NeedsItsTurn) => self.parked.push(Work::Hash(id, task)),
                Err(error) => self.fail_to_open(id, task, error),
            },
            Work::LookUp(position, mut ticket) => {
                let start = Instant::now();
                ticket.look_up();
                self.tally.waits.note_timed(start, 0);
                self.looked_up.push((position, *ticket));
            }
        }
        None
    }

    /// Starts work that was parked. How long a pipe takes says nothing about the storage.
    pub fn start_in_turn(&mut self, work: Work<T>, access: &Access) {
        match work {
            Work::Hash(id, mut task) => match task.content.open_in_turn(access, &mut self.tally) {
                Ok(stream) => self.unfinished.push(OpenFile::new(id, task, stream)),
                Err(error) => self.fail_to_open(id, task, error),
            },
            Work::LookUp(position, mut ticket) => {
                ticket.look_up();
                self.looked_up.push((position, *ticket));
            }
        }
    }

    fn fail_to_open(&mut self, id: TaskId, task: Task, error: io::Error) {
        if platform::is_out_of_descriptors(&error) {
            self.starved = Some((id, task, error));
        } else {
            self.results.push((id, Err(error)));
        }
    }
}
