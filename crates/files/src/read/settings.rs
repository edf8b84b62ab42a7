//! How a job may use the machine: threads, descriptors and the page cache.

use std::io;
use std::num::NonZeroUsize;
use std::sync::{Arc, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

use super::progress::Meter;
use crate::platform;

/// More hashing threads than this gain nothing, and each has buffers.
const MAX_HASHERS: usize = 256;
/// The threads that may wait for the storage at once. They start only when it makes them wait.
const MAX_READERS: usize = 96;
const MAX_SCOUTS: usize = 48;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    /// The most threads of all kinds together.
    pub threads: Option<NonZeroUsize>,
    /// The most threads that hash, if that is to be fewer than the cores.
    pub hashers: Option<NonZeroUsize>,
    pub is_sequential: bool,
    pub is_direct: bool,
    pub may_map: bool,
    pub meter: Arc<Meter>,
}

/// What the settings come to on this machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Limits {
    /// The threads that may hash at once.
    pub hashers: usize,
    /// The pipeline's further threads, which wait for the storage.
    pub readers: usize,
    /// The threads that list folders ahead of a walk. As many again may look names up.
    pub scouts: usize,
    pub open_files: usize,
}

impl Settings {
    pub fn limits(&self) -> Limits {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let cores = self.hashers.map_or(cores, |hashers| cores.min(hashers.get()));
        let threads = self.threads.map_or(usize::MAX, usize::from);
        let open_files = if self.is_sequential { 1 } else { platform::descriptor_budget() };
        Limits::new(cores, threads.min(platform::threads_that_fit()), open_files)
    }
}

impl Limits {
    /// Hashing gets its threads first. Those that are left go to waiting for the storage.
    pub fn new(cores: usize, threads: usize, open_files: usize) -> Self {
        let hashers = cores.min(threads).min(MAX_HASHERS);
        let spare = threads - hashers;
        // A folder takes a descriptor too while it is listed.
        let scouts = (spare / 8).min(open_files / 4).min(MAX_SCOUTS);
        let readers = (spare - 2 * scouts).min(open_files).min(MAX_READERS);
        Self { hashers, readers, scouts, open_files }
    }

    /// Whether each hashing thread may keep a folder open. As many descriptors as `open_files` are
    /// left to the rest of the process, and the scouts may take half of those.
    pub fn can_keep_folders(self) -> bool {
        4 * self.hashers <= self.open_files
    }
}

pub(crate) fn thread_builder() -> thread::Builder {
    // The default would spend much of a tight address-space limit on stacks.
    thread::Builder::new().stack_size(1 << 20)
}

/// Starts a thread that needs a core of its own, and sleeps until it runs.
///
/// Linux often queues a new thread behind its busy parent for milliseconds, even beside an idle core.
/// Sleeping lets it start, and the parent then wakes on another core.
pub(crate) fn start_on_a_core<'s, T: Send + 's>(
    scope: &'s Scope<'s, '_>,
    work: impl FnOnce() -> T + Send + 's,
) -> io::Result<ScopedJoinHandle<'s, T>> {
    let (starting, started) = mpsc::channel::<()>();
    let thread = thread_builder().spawn_scoped(scope, move || {
        drop(starting);
        work()
    });
    let _ = started.recv();
    thread
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_on_threads_covers_all_kinds() {
        for threads in 1..=600 {
            for cores in [1, 2, 64, 384] {
                let Limits { hashers, readers, scouts, .. } = Limits::new(cores, threads, 500);
                assert!(hashers >= 1 && hashers + readers + 2 * scouts <= threads);
            }
        }
    }

    #[test]
    fn threads_that_may_not_hash_wait_for_the_storage() {
        let (threads, hashers) = (NonZeroUsize::new(2), NonZeroUsize::new(1));
        let limits = Settings { threads, hashers, ..Settings::default() }.limits();
        assert_eq!((limits.hashers, limits.readers), (1, 1));
    }

    #[test]
    fn one_file_at_a_time_means_one_folder_at_a_time() {
        assert_eq!(Limits::new(8, usize::MAX, 1).scouts, 0);
    }
}
