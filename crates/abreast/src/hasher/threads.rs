//! One message of a tree hash on several threads.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;
use core::iter;
use core::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::Hasher;
use crate::list::States;
use crate::tree::{CHUNK_WINDOW, Nodes, TreeRules};

impl Hasher {
    /// As [`update`](Self::update), on up to this many threads, the calling one included. Only BLAKE3
    /// can use more than one, and only for a piece of a few MiB.
    pub fn update_on_threads(&mut self, piece: &[u8], threads: NonZeroUsize) {
        let rest = match self.engine.family().tree {
            Some(rules) => self.take_chunks_on_threads(rules, piece, threads.get()),
            None => piece,
        };
        self.update_bytes(rest);
    }

    /// Hashes whole chunks from the front of `piece`, and returns the rest. Threads take turns to fetch
    /// a run of chunks and hash it. Only their parents, a sixteenth of the work, are left to this one.
    fn take_chunks_on_threads<'p>(
        &mut self,
        rules: &TreeRules,
        piece: &'p [u8],
        threads: usize,
    ) -> &'p [u8] {
        let run_len = CHUNK_WINDOW * rules.chunk_len;
        let threads = threads.min(piece.len() / (4 * run_len));
        if threads < 2 {
            return piece;
        }
        // This leaves no chunk open, and more than one in the tree.
        let (front, piece) =
            piece.split_at(2 * rules.chunk_len - (self.len % rules.chunk_len as u64) as usize);
        self.update_bytes(front);
        let (whole, rest) = piece.split_at(piece.len() - piece.len() % rules.chunk_len);
        let (engine, runs) = (
            self.engine,
            Mutex::new((self.tree.chunks()..).step_by(CHUNK_WINDOW).zip(whole.chunks(run_len))),
        );
        let origin = self.origin()[0];
        let next = || runs.lock().unwrap_or_else(PoisonError::into_inner).next();
        let hash = |(first, run): (u64, &[u8])| {
            let (mut nodes, rows) =
                (Nodes::new(engine), Vec::from_iter(run.chunks(rules.chunk_len)));
            (rules.start_chunks)(&origin, nodes.starts(rows.len()), first);
            let mut ends = States::new(rows.len());
            ends.copy_from_slice(nodes.hash(None, &rows, rules.chunk_len));
            (first, ends)
        };
        let (sender, receiver) = mpsc::channel();
        thread::scope(|scope| {
            for sender in vec![sender; threads - 1] {
                let help =
                    move || iter::from_fn(next).try_for_each(|run| sender.send(hash(run)).ok());
                // If a thread cannot be created, the others take its part.
                let _ = thread::Builder::new().spawn_scoped(scope, help);
            }
            let (mut waiting, mut nodes) = (BTreeMap::new(), Nodes::new(engine));
            while let Some((first, ends)) = receiver
                .try_recv()
                .ok()
                .or_else(|| next().map(hash))
                .or_else(|| receiver.recv().ok())
            {
                waiting.insert(first, ends);
                while let Some(ends) = waiting.remove(&self.tree.chunks()) {
                    self.len += (ends.len() * rules.chunk_len) as u64;
                    self.add_chunks(rules, &ends, &mut nodes);
                }
            }
        });
        rest
    }
}
