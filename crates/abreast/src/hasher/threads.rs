//! One message of a tree hash on several threads.
//!
//! Threads take turns to fetch a piece, and hash its whole chunks. The calling thread puts their
//! results in order, and hashes the parents, which are a sixteenth of the work.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::iter;
use core::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use super::Hasher;
use crate::threads::start_helpers;
use crate::tree::{CHUNK_WINDOW, Nodes, TreeRules};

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
    /// one included. Only BLAKE3 can use more than one. Each thread takes a piece at a time and drops
    /// it when it is hashed, so pieces should have about 1 MiB.
    ///
    /// ```
    /// use abreast::{Algorithm, Hasher};
    ///
    /// let (message, mut hasher) = (vec![7; 4 << 20], Hasher::new(Algorithm::Blake3));
    /// hasher.update_on_threads(message.chunks(1 << 20), std::thread::available_parallelism()?);
    /// assert_eq!(hasher.finalize(), abreast::hash(Algorithm::Blake3, &message));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn update_on_threads(
        &mut self,
        pieces: impl Iterator<Item: AsRef<[u8]>> + Send,
        threads: NonZeroUsize,
    ) {
        let helpers = threads.get() - 1;
        let Some(rules) = self.engine.family().tree.filter(|_| helpers > 0) else {
            return pieces.for_each(|piece| self.update_bytes(piece.as_ref()));
        };
        let (engine, origin) = (self.engine, self.origin()[0]);
        let pieces = Mutex::new((pieces.fuse().enumerate(), self.len));
        let hash_next = || {
            let mut guard = pieces.lock().unwrap_or_else(PoisonError::into_inner);
            let ((index, piece), offset) = (guard.0.next()?, guard.1);
            let piece = piece.as_ref();
            guard.1 += piece.len() as u64;
            drop(guard);
            Some((index, Hashed::new(piece, offset, rules, &origin, Nodes::new(engine))))
        };
        thread::scope(|scope| {
            // The channel is bounded, so that helpers wait if this thread falls behind.
            let (sender, receiver) = mpsc::sync_channel(4 * helpers);
            let help = move || iter::from_fn(hash_next).try_for_each(|it| sender.send(it).ok());
            start_helpers(scope, iter::repeat_n(move || _ = help(), helpers));
            let (mut waiting, mut due, mut nodes) = (BTreeMap::new(), 0, Nodes::new(engine));
            while let Some((index, hashed)) =
                receiver.try_recv().ok().or_else(hash_next).or_else(|| receiver.recv().ok())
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
                }
            }
        });
    }
}
