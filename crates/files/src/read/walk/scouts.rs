//! Threads that list folders before the walk reaches them.
//!
//! The walk never depends on them. It lists for itself any folder that no scout has started, that
//! was too large to keep, or that gave an error.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Instant;

use super::folder::Folder;
use crate::read::filter::Filter;
use crate::read::settings::{Limits, Settings, thread_builder};
use crate::read::waits::{WaitGauge, Waits};

/// The memory for all that is listed ahead, and for one folder of it.
const MAX_WEIGHT: usize = 8 << 20;
const MAX_FOLDER_WEIGHT: usize = 512 << 10;
/// What a folder weighs beside its names and its path.
const FOLDER_WEIGHT: usize = 256;
/// How many subfolders of one folder may be listed ahead.
const MAX_ANNOUNCED: usize = 256;
/// Listing cached folders is up to a fifth of the work on a tree. With a scout for this many hashing
/// threads, next to none of that is left to the walk, which only one thread can run.
const HASHERS_PER_SCOUT: usize = 2;
/// A cached tree with fewer folders than this is not worth a thread.
const FEW_FOLDERS: u64 = 64;
/// Waking a scout takes as long as listing a small cached folder, so it waits for this many.
const WORTH_WAKING: usize = 4;
/// Listing a cached name takes less time than copying this many bytes.
const BYTES_PER_NAME: usize = 1500;

pub(crate) struct Scouts(Arc<Shared>);

struct Shared {
    settings: Settings,
    limits: OnceLock<Limits>,
    filter: Filter,
    state: Mutex<State>,
    has_offers: Condvar,
    has_listed: Condvar,
}

#[derive(Default)]
struct State {
    /// In the order of their paths, which is nearly the order in which the walk needs them.
    offered: BTreeSet<OsString>,
    being_listed: HashSet<OsString>,
    listed: HashMap<OsString, Folder>,
    weight: usize,
    gauge: WaitGauge,
    folders_seen: u64,
    threads: Vec<JoinHandle<()>>,
    idle: usize,
    /// The folder that the walk is waiting for.
    awaited: Option<OsString>,
    is_over: bool,
}

fn path_weight(path: &OsString) -> usize {
    FOLDER_WEIGHT + 2 * path.len()
}

/// Runs a pass over `folder`, and tells whether the storage made it wait.
fn timed_pass(folder: &mut Folder, max_weight: usize) -> (std::io::Result<()>, Waits) {
    let (start, mut waits) = (Instant::now(), Waits::default());
    let result = folder.read_pass(max_weight);
    waits.note_timed(start, folder.len() * BYTES_PER_NAME);
    (result, waits)
}

impl Scouts {
    pub fn new(settings: &Settings, filter: &Filter) -> Arc<Self> {
        Arc::new(Self(Arc::new(Shared {
            settings: settings.clone(),
            limits: OnceLock::new(),
            filter: filter.clone(),
            state: Mutex::default(),
            has_offers: Condvar::new(),
            has_listed: Condvar::new(),
        })))
    }

    pub fn filter(&self) -> &Filter {
        &self.0.filter
    }

    /// The folder at `path`: listed, if a scout has started on it, and otherwise not yet.
    pub(super) fn take(&self, path: PathBuf) -> Folder {
        let (key, mut state) = (path.into_os_string(), self.0.lock());
        while state.being_listed.contains(&key) {
            state.awaited = Some(key.clone());
            state = self.0.has_listed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        let listed = state.listed.remove(&key);
        if listed.is_some() || state.offered.remove(&key) {
            state.weight -= path_weight(&key) + listed.as_ref().map_or(0, Folder::weight);
        }
        listed.unwrap_or_else(|| Folder::new(key.into()))
    }

    /// Runs a pass over `folder` on the calling thread.
    pub(super) fn read_pass(&self, folder: &mut Folder) -> std::io::Result<()> {
        let (result, waits) = timed_pass(folder, usize::MAX);
        let mut state = self.0.lock();
        state.gauge.add(&waits);
        state.folders_seen += 1;
        result
    }

    /// Offers the next subfolders of the folders that a walk is in.
    pub(super) fn offer_below(&self, folders: &mut [Folder]) {
        let mut state = self.0.lock();
        if self.0.wanted_threads(&state) > 0 {
            for folder in folders.iter_mut().rev() {
                self.0.offer_subfolders(&mut state, folder);
            }
            self.0.call_scout(&mut state);
        }
    }

    /// Offers the roots of trees that are going to be walked.
    pub fn offer_roots(&self, roots: impl Iterator<Item = PathBuf>) {
        let mut state = self.0.lock();
        for root in roots {
            state.offer(root.into());
        }
    }
}

impl Drop for Scouts {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        state.is_over = true;
        let threads = std::mem::take(&mut state.threads);
        drop(state);
        self.0.has_offers.notify_all();
        for thread in threads {
            let _ = thread.join();
        }
    }
}

impl State {
    fn offer(&mut self, path: OsString) {
        let is_known = self.being_listed.contains(&path) || self.listed.contains_key(&path);
        let weight = path_weight(&path);
        if !is_known && self.offered.insert(path) {
            self.weight += weight;
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wanted_threads(&self, state: &State) -> usize {
        let is_slow = state.gauge.is_slow();
        if state.is_over || !is_slow && state.folders_seen < FEW_FOLDERS {
            return 0;
        }
        let Limits { scouts, hashers, .. } = *self.limits.get_or_init(|| self.settings.limits());
        if is_slow { scouts } else { scouts.min(hashers / HASHERS_PER_SCOUT) }
    }

    fn has_work(&self, state: &State) -> bool {
        !state.offered.is_empty()
            && state.weight < MAX_WEIGHT
            && state.being_listed.len() < self.wanted_threads(state)
    }

    fn offer_subfolders(&self, state: &mut State, folder: &mut Folder) {
        // Offers take only half of the memory, so that there is always room to list some of them.
        while folder.announced < MAX_ANNOUNCED
            && state.weight < MAX_WEIGHT / 2
            && let Some(path) = folder.announce_subfolder()
        {
            if !self.filter.excludes(&path, true) {
                state.offer(path.into());
            }
        }
    }

    /// Finds a thread for the next offer. That one calls another if there are more.
    fn call_scout(self: &Arc<Self>, state: &mut State) {
        if !self.has_work(state) {
            return;
        }
        if state.idle > 0 {
            if state.gauge.is_slow() || state.offered.len() >= WORTH_WAKING {
                self.has_offers.notify_one();
            }
        } else if state.threads.len() < self.wanted_threads(state) {
            let shared = self.clone();
            // A thread that cannot be created is done without.
            state.threads.extend(thread_builder().spawn(move || shared.scout()));
        }
    }

    fn scout(self: &Arc<Self>) {
        let mut state = self.lock();
        while !state.is_over {
            let next = if self.has_work(&state) { state.offered.pop_first() } else { None };
            let Some(path) = next else {
                state.idle += 1;
                state = self.has_offers.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.idle -= 1;
                continue;
            };
            state.being_listed.insert(path.clone());
            self.call_scout(&mut state);
            drop(state);

            let mut folder = Folder::new(path.clone().into());
            let (result, waits) = timed_pass(&mut folder, MAX_FOLDER_WEIGHT);

            state = self.lock();
            state.gauge.add(&waits);
            state.being_listed.remove(&path);
            if state.awaited.take_if(|awaited| *awaited == path).is_some() {
                self.has_listed.notify_all();
            }
            if result.is_ok() {
                self.offer_subfolders(&mut state, &mut folder);
                state.weight += folder.weight();
                state.listed.insert(path, folder);
            } else {
                state.weight -= path_weight(&path);
            }
        }
    }
}

#[cfg(test)]
impl Scouts {
    pub fn pretend_to_wait(&self) {
        let mut waits = Waits::default();
        waits.note_certain_wait();
        self.0.lock().gauge.add(&waits);
    }

    pub fn thread_count(&self) -> usize {
        self.0.lock().threads.len()
    }
}
