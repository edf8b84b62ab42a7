//! One message of a tree hash on several threads.
//!
//! Threads take turns to fetch a piece, and hash its whole chunks. The calling thread puts their
//! results in order, and hashes the parents, which are a sixteenth of the work.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::iter::{self, Fuse};
use core::num::NonZeroUsize;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use std::thread;

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use super::Hasher;
use crate::threads::start_helpers;
use crate::tree::{CHUNK_WINDOW, Nodes, TreeRules};

/// More would only wait for the calling thread to hash the parents.
const MAX_THREADS: usize = 16;
/// So many pieces for each thread may be taken but not yet in the tree. That bounds the results that pile
/// up behind a thread that has stalled.
const LEAD_PER_THREAD: usize = 4;

/// The pieces that no thread has taken yet.
struct Supply<I> {
    pieces: I,
    /// The index of the next piece, and the bytes of the message before it.
    index: usize,
    offset: u64,
    /// How many more may be taken now.
    allowance: usize,
    is_closed: bool,
}

struct Shared<I> {
    supply: Mutex<Supply<I>>,
    has_changed: Condvar,
}

impl<I> Shared<I> {
    fn lock(&self) -> MutexGuard<'_, Supply<I>> {
        self.supply.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_when_allowed(&self) -> MutexGuard<'_, Supply<I>> {
        let must_wait = |supply: &mut Supply<I>| supply.allowance == 0 && !supply.is_closed;
        self.has_changed.wait_while(self.lock(), must_wait).unwrap_or_else(PoisonError::into_inner)
    }
}

/// Closes the supply when a thread leaves, so that its panic strands no other.
struct Exit<'s, I>(&'s Shared<I>);

impl<I> Drop for Exit<'_, I> {
    fn drop(&mut self) {
        self.0.lock().is_closed = true;
        self.0.has_changed.notify_all();
    }
}

/// A piece whose middle is hashed. The bytes before and after that may share a chunk with another
/// piece, and are left to the calling thread.
struct Hashed {
    front: Wiped<u8>,
    chunk_ends: Wiped<Line>,
    back: Wiped<u8>,
}

impl Hashed {
    /// `piece` comes after `offset` bytes of the message.
    fn new(piece: &[u8], offset: u64, rules: &TreeRules, origin: &Line, mut nodes: Nodes) -> Self {
        let chunk_len = rules.chunk_len;
        // More than a chunk in front leaves no chunk open, and more than one in the tree.
        let front_len = 2 * chunk_len - (offset % chunk_len as u64) as usize;
        let (front, rest) = piece.split_at(front_len.min(piece.len()));
        let (middle, back) = rest.split_at(rest.len() - rest.len() % chunk_len);

        let rows = Vec::from_iter(middle.chunks(chunk_len));
        let mut chunk_ends = Wiped::new(rows.len());
        let firsts = (offset / chunk_len as u64 + 2..).step_by(CHUNK_WINDOW);
        let runs = rows.chunks(CHUNK_WINDOW).zip(chunk_ends.chunks_mut(CHUNK_WINDOW));
        for ((rows, ends), first) in runs.zip(firsts) {
            (rules.start_chunks)(origin, nodes.starts(rows.len()), first);
            ends.copy_from_slice(nodes.hash(None, rows, chunk_len));
        }
        let [front, back] = [front, back].map(|bytes| {
            let mut copy = Wiped::new(bytes.len());
            copy.copy_from_slice(bytes);
            copy
        });
        Self { front, chunk_ends, back }
    }
}

impl Hasher {
    /// As [`update`](Self::update) with each piece in turn, on up to this many threads, the calling
    /// one included. Only BLAKE3 can use more than one, and at most 16. Each thread takes a piece at a
    /// time and drops it when it is hashed, so pieces should have about 1 MiB.
    ///
    /// ```
    /// use abreast::{Algorithm, Hasher};
    ///
    /// let (message, mut hasher) = (vec![7; 4 << 20], Hasher::new(Algorithm::Blake3));
    /// hasher.update_on_threads(message.chunks(1 << 20), std::thread::available_parallelism()?);
    /// assert_eq!(hasher.finalize(), abreast::hash(Algorithm::Blake3, &message));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn update_on_threads<I>(&mut self, pieces: I, threads: NonZeroUsize)
    where
        I: Iterator<Item: AsRef<[u8]>> + Send,
    {
        let threads =
            threads.get().min(MAX_THREADS).min(pieces.size_hint().1.unwrap_or(usize::MAX));
        let Some(rules) = self.engine.family().tree.filter(|_| threads > 1) else {
            return pieces.for_each(|piece| self.update_bytes(piece.as_ref()));
        };
        let (engine, origin) = (self.engine, self.origin()[0]);
        let (offset, allowance) = (self.len, LEAD_PER_THREAD * threads);
        let supply =
            Supply { pieces: pieces.fuse(), index: 0, offset, allowance, is_closed: false };
        let shared = &Shared { supply: Mutex::new(supply), has_changed: Condvar::new() };
        let hash_next = |mut supply: MutexGuard<'_, Supply<Fuse<I>>>| {
            let Supply { index, offset, allowance: 1.., is_closed: false, .. } = *supply else {
                return None;
            };
            let piece = supply.pieces.next()?;
            let piece = piece.as_ref();
            supply.index += 1;
            supply.offset += piece.len() as u64;
            supply.allowance -= 1;
            drop(supply);
            Some((index, Hashed::new(piece, offset, rules, &origin, Nodes::new(engine))))
        };
        thread::scope(|scope| {
            let (_exit, (sender, receiver)) = (Exit(shared), mpsc::channel());
            let help = move || {
                let _exit = Exit(shared);
                while let Some(hashed) = hash_next(shared.lock_when_allowed()) {
                    let _ = sender.send(hashed);
                }
            };
            start_helpers(scope, iter::repeat_n(help, threads - 1));

            let (mut waiting, mut due, mut nodes) = (BTreeMap::new(), 0, Nodes::new(engine));
            while let Some((index, hashed)) = receiver
                .try_recv()
                .ok()
                .or_else(|| hash_next(shared.lock()))
                .or_else(|| receiver.recv().ok())
            {
                waiting.insert(index, hashed);
                while let Some(Hashed { front, chunk_ends, back }) = waiting.remove(&due) {
                    self.update_bytes(&front);
                    for ends in chunk_ends.chunks(CHUNK_WINDOW) {
                        self.len += (ends.len() * rules.chunk_len) as u64;
                        self.add_chunks(rules, ends, &mut nodes);
                    }
                    self.update_bytes(&back);
                    due += 1;
                    shared.lock().allowance += 1;
                    shared.has_changed.notify_one();
                }
            }
        });
    }
}
