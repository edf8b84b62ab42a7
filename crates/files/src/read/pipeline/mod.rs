//! Reads files into lanes on several threads, and delivers the results in order.
//!
//! A *source* yields *tickets*, such as a name to hash or a list's entry to verify. A ticket asks for
//! *tasks*, which are bytes to hash, and goes to the *sink* with their digests.
//!
//! All threads are alike. Each asks the [`board`] what is most urgent, does that without the lock,
//! and reports back. So the calling thread alone can do it all, and others start only on need.
//!
//! Files take one of two ways, as [`waits`](super::waits) decides:
//!
//! - **Cached:** a hashing thread reads a small chunk of each of its files and hashes the chunks
//!   while they are still in its core's cache, or it maps a window of each ([`hashing`]).
//! - **Slow storage:** many threads each wait for one request, and leave the bytes in memory
//!   ([`read_ahead`]). Hashing threads take them from there, and never wait for the storage.

mod board;
mod dealing;
mod depth;
mod estimate;
mod hashing;
mod ledger;
mod opening;
mod order;
mod queue;
mod read_ahead;
#[cfg(test)]
mod tests;
mod worker;

use std::io;
use std::path::Path;

use abreast::Digest;

use super::bytes::End;
pub(crate) use super::bytes::{Content, Extent, SharedFile};
use super::settings::Settings;
use crate::read::method::Method;

/// Bytes to hash, with one or more algorithms.
pub(crate) struct Task {
    pub content: Content,
    pub methods: Vec<Method>,
}

/// All that a ticket wants hashed at once.
pub(crate) enum Tasks {
    One(Task),
    /// Tasks of about `part_len` bytes each, whose digests come back joined, in their order.
    Parts {
        tasks: Box<dyn ExactSizeIterator<Item = Task> + Send>,
        part_len: u64,
    },
}

/// What a source yields.
pub(crate) enum Step<T> {
    /// A ticket that starts with these tasks.
    Hash(Tasks, T),
    /// A ticket with no tasks yet. [`Ticket::next`] is asked what it needs first.
    Start(T),
    /// The next step may take long to arrive, so work in hand should not wait for it.
    Stall,
}

/// One line of the output, on its way through the pipeline.
pub(crate) trait Ticket: Send {
    /// The memory that it holds on the heap, roughly, so that the backlog can be bounded.
    fn weight(&self) -> usize {
        0
    }

    /// What it needs now. It is asked when it starts, and whenever a need has been met. `read` is
    /// the result of its last tasks. This runs under the pipeline's lock, so it must not wait.
    fn next(&mut self, _read: &mut io::Result<Digests>) -> Next {
        Next::Deliver
    }

    /// Asks the file system whatever [`Next::LookUp`] was for. Many of these run at once.
    fn look_up(&mut self) {}

    /// The file that it is going to read, for the estimate of the total.
    fn file(&self) -> Option<&Path> {
        None
    }
}

/// What a ticket can need.
pub(crate) enum Next {
    Deliver,
    Hash(Tasks),
    LookUp,
    /// A look-up that may use up a pipe, and so runs only once all earlier tickets are delivered.
    LookUpInTurn,
    /// To be asked again after another ticket's task or look-up has finished. Some other ticket
    /// must have such work under way, or this one would wait for ever.
    Wait,
}

impl Ticket for () {}
impl Ticket for usize {}

/// A task's digests, in the order of its methods.
#[derive(Debug, Default)]
pub(crate) struct Digests {
    pub digests: Vec<Digest>,
    /// The bytes that were hashed.
    pub len: u64,
    /// Whether the same bytes can be read again. Those of a pipe cannot.
    pub is_repeatable: bool,
}

/// The error for a file that was written to while it was read. It holds the digests of the bytes
/// that were read, which the file may never have had all at once.
#[derive(Debug, Default, thiserror::Error)]
#[error("{}", super::bytes::CHANGED)]
pub(crate) struct Changed(pub Digests);

/// A task's result, from the digests of the bytes that were read and from how the reading ended.
pub(crate) fn result_of(end: End, found: Digests) -> io::Result<Digests> {
    match end {
        End::Intact => Ok(found),
        End::Changed => Err(io::Error::other(Changed(found))),
        End::Failed(error) => Err(error),
    }
}

/// The digests in `result` even if the file has changed, and whether it has.
pub(crate) fn despite_change(result: io::Result<Digests>) -> io::Result<(Digests, bool)> {
    match result.map_err(io::Error::downcast) {
        Ok(found) => Ok((found, false)),
        Err(Ok(Changed(found))) => Ok((found, true)),
        Err(Err(error)) => Err(error),
    }
}

pub(crate) type Finished<T> = (T, io::Result<Digests>);

/// Does all the tickets that `source` yields, and hands them to `sink` in order, a batch whenever one
/// is ready. An error from `sink` ends the run.
pub(crate) fn run<T: Ticket>(
    settings: &Settings,
    mut source: impl Iterator<Item = Step<T>> + Send,
    mut sink: impl FnMut(Vec<Finished<T>>) -> io::Result<()> + Send,
) -> io::Result<()> {
    worker::run(settings, settings.limits(), &mut source, &mut sink)
}
