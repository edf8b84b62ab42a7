//! One message, whole or piece by piece.

mod chunks;
mod keyed;
mod left_out;
mod many;
mod memory;
mod saved;
#[cfg(feature = "std")]
mod threads;

use core::{fmt, slice};

use abreast_lanes::Line;
use abreast_lanes::secret::wipe;

use crate::framing::{MAX_TAIL_LEN, copy_short};
use crate::kernel::{Run, Work};
use crate::scheduler::{Batch, Ending, Job};
use crate::state::MAX_STATE_LINES;
use crate::tree::Tree;
use crate::{Algorithm, Digest, Engine, Error, Xof};
pub(crate) use left_out::{AS_STREAMS, AsStreams, digest_as_streams};
use memory::Memory;

/// The digest of one message.
///
/// One message cannot fill SIMD lanes, unless it is a long one for BLAKE3. For several,
/// [`hash_many`](crate::hash_many) is faster.
///
/// ```
/// let digest = abreast::hash(abreast::Algorithm::Sha1, "abc");
/// assert_eq!(digest.to_string(), "a9993e364706816aba3e25717850c26c9cd0d89d");
/// ```
#[inline(always)]
pub fn hash(algorithm: impl Into<Engine>, message: impl AsRef<[u8]>) -> Digest {
    let (engine, message) = (algorithm.into(), message.as_ref());
    let family = engine.family();
    let mut state = [[0; 64]];
    if family.state_lines == 1 && family.tree.is_none() {
        hash_chain(engine, &mut state, message);
    } else {
        hash_large_state_or_tree(engine, &mut state[0], message);
    }
    Digest::from_state(engine.digest_len(), &state)
}

/// Writes the first line of the message's final state to `end`. This is a function of its own
/// because clearing its larger state would measurably slow a short SHA-256 message.
fn hash_large_state_or_tree(engine: Engine, end: &mut Line, message: &[u8]) {
    let family = engine.family();
    if family.tree.is_some_and(|tree| message.len() > tree.chunk_len) {
        left_out::hash_as_stream(engine, end, message);
    } else {
        let state = &mut [[0; 64]; MAX_STATE_LINES][..family.state_lines];
        hash_chain(engine, state, message);
        *end = state[0];
    }
}

/// Hashes a message that is one chain of blocks, and leaves its final state in `state`.
fn hash_chain(engine: Engine, state: &mut [Line], message: &[u8]) {
    finish(engine, state, Some(engine.initial_state()), (0, message), &mut [0; MAX_TAIL_LEN]);
}

/// Compresses the `last` bytes of a message with their padding, and leaves the final state in
/// `state`. The `done` bytes before them have led to `start`, or to `state` itself if there is no
/// `start`. The tail is built in `buffer`, which must be all zeros.
#[inline(always)]
fn finish(
    engine: Engine,
    state: &mut [Line],
    start: Option<&[Line]>,
    (done, last): (u64, &[u8]),
    buffer: &mut [u8; MAX_TAIL_LEN],
) {
    let framing = engine.framing();
    let (body, rest) = framing.split_likely_short(last);
    let tail = &mut buffer[..framing.tail_len(rest.len())];
    framing.write_tail(tail, [&[], rest], done.wrapping_add(last.len() as u64));
    let (rows, last_lens) = ([body, tail], [rest.len() as u8]);
    let runs =
        [Run::new(&rows[..1], body.len()), Run::new(&rows[1..], tail.len()).ending(&last_lens)];
    let work = Work { start, runs: &runs[usize::from(body.is_empty())..] };
    engine.single_kernel(body.len()).run(state, &work);
}

/// Hashes a message that arrives in pieces. With `std`, it is also an `io::Write` that never fails.
///
/// ```
/// use abreast::{Algorithm, Hasher};
///
/// let mut hasher = Hasher::new(Algorithm::Sha256);
/// hasher.update("one ");
/// std::io::copy(&mut "message".as_bytes(), &mut hasher)?;
/// assert_eq!(hasher.finalize(), abreast::hash(Algorithm::Sha256, "one message"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Hasher {
    engine: Engine,
    /// The state, and a buffer with the message's [rest](crate::framing) so far. For a tree hash,
    /// these are the open chunk's.
    memory: Memory,
    buffered: u8,
    len: u64,
    /// The closed chunks of a tree hash.
    tree: Tree,
    kind: Kind,
}

/// All but a plain hasher are wiped on drop, and cannot be saved.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plain,
    /// Its message has a key in it.
    Secret,
    /// It has started from a state of its own, and in BLAKE2 perhaps with a key as its first block.
    Keyed {
        has_key_block: bool,
    },
}

impl Hasher {
    /// A hasher of the empty message.
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>) -> Self {
        let engine = algorithm.into();
        Self {
            engine,
            memory: Memory::new(engine.initial_state()),
            buffered: 0,
            len: 0,
            tree: Tree::new(),
            kind: Kind::Plain,
        }
    }

    /// The algorithm.
    pub fn algorithm(&self) -> Algorithm {
        self.engine.algorithm()
    }

    /// Appends `piece` to the message.
    #[inline]
    pub fn update(&mut self, piece: impl AsRef<[u8]>) {
        self.update_bytes(piece.as_ref());
    }

    fn update_bytes(&mut self, piece: &[u8]) {
        if self.engine.family().tree.is_some_and(|rules| !self.stays_in_chunk(rules, piece.len())) {
            return (left_out::as_streams(self.engine).update_one)(self, piece);
        }
        self.extend_chain(piece);
    }

    /// Appends `piece` to the chain of blocks, which for a tree hash is the open chunk.
    #[inline(always)]
    fn extend_chain(&mut self, mut piece: &[u8]) {
        let engine = self.engine;
        let compress = |job: Job<'_>| {
            if !job.blocks.is_empty() {
                let runs = &[Run::new(slice::from_ref(&job.blocks), job.blocks.len())];
                let kernel = engine.single_kernel(job.blocks.len());
                kernel.run(job.state, &Work { runs, ..Work::default() });
            }
        };
        compress(self.top_up(&mut piece));
        compress(self.take_aligned(piece));
    }

    /// The digest of the message so far. To go on after it, finalize a clone.
    #[must_use]
    #[inline]
    pub fn finalize(mut self) -> Digest {
        self.end()
    }

    /// Fills `output`, of any length, with SHAKE's output for the message so far.
    ///
    /// # Errors
    /// Unless the algorithm [is extendable](Algorithm::is_extendable).
    pub fn finalize_xof(self, output: &mut [u8]) -> Result<(), Error> {
        self.into_xof().map(|mut xof| xof.squeeze(output))
    }

    /// SHAKE's output for the message so far, to be read piece by piece.
    ///
    /// # Errors
    /// Unless the algorithm [is extendable](Algorithm::is_extendable).
    pub fn into_xof(self) -> Result<Xof, Error> {
        crate::xof::check_extendable(self.engine)?;
        let (state, buffer) = self.memory.parts();
        Ok(Xof::after(self.engine, state, &buffer[..self.buffered.into()]))
    }

    /// Ends the message in place. The hasher is of no further use.
    #[inline]
    pub(crate) fn end(&mut self) -> Digest {
        match self.engine.family().tree.filter(|_| !self.tree.is_empty()) {
            Some(rules) => {
                (left_out::as_streams(self.engine).end_trees)(self.engine, rules, &mut [self])
            }
            None => self.end_chain(),
        }
        self.digest_in_state()
    }

    fn end_chain(&mut self) {
        let (engine, is_secret, mut buffer) =
            (self.engine, self.kind != Kind::Plain, [0; MAX_TAIL_LEN]);
        let Ending { state, rest: [_, rest], total_len } = self.ending();
        finish(engine, state, None, (total_len.wrapping_sub(rest.len() as u64), rest), &mut buffer);
        if is_secret {
            wipe(&mut buffer);
        }
    }

    #[inline]
    fn digest_in_state(&self) -> Digest {
        Digest::from_state(self.engine.digest_len(), self.memory.state())
    }

    /// Appends a piece to each of many messages, side by side in lanes and without copying.
    ///
    /// The hashers may be of different algorithms. If they are just MD5 and SHA-1 or SHA-256 with the
    /// same piece, the two take about the time of one on a CPU with SHA instructions. This suits a program
    /// that has a piece of every message in hand at once; where pieces arrive one by one, use a `Pool`.
    ///
    /// ```
    /// use abreast::{Algorithm, Hasher};
    ///
    /// let mut hashers = vec![Hasher::new(Algorithm::Md5); 2];
    /// Hasher::update_many(hashers.iter_mut().zip([b"ab".as_slice(), b"x"]));
    /// Hasher::update_many(hashers.iter_mut().zip([b"c".as_slice(), b"yz"]));
    /// assert_eq!(Hasher::finalize_many(hashers), abreast::hash_many(Algorithm::Md5, &["abc", "xyz"]));
    /// ```
    pub fn update_many<'a>(pieces: impl IntoIterator<Item = (&'a mut Self, &'a [u8])>) {
        crate::list::in_windows(pieces, many::update_all);
    }

    /// The digests of many messages, in order, with their last blocks side by side in lanes.
    #[cfg(feature = "alloc")]
    #[must_use]
    pub fn finalize_many(hashers: impl IntoIterator<Item = Self>) -> alloc::vec::Vec<Digest> {
        let mut hashers = alloc::vec::Vec::from_iter(hashers);
        many::end_all(&mut alloc::vec::Vec::from_iter(&mut hashers));
        hashers.iter().map(Self::digest_in_state).collect()
    }

    /// The same hasher, for a message that has a key in it.
    #[inline]
    pub(crate) fn into_secret(mut self) -> Self {
        if self.kind == Kind::Plain {
            self.kind = Kind::Secret;
        }
        self
    }

    #[inline]
    pub(crate) fn engine(&self) -> Engine {
        self.engine
    }

    /// A batch in which each message carries on from this one.
    #[inline]
    pub(crate) fn batch(&self) -> Batch<'_> {
        let (starts, buffer) = self.memory.parts();
        let head = &buffer[..self.buffered.into()];
        Batch { head, ..self.engine.batch(starts, self.len.wrapping_sub(head.len() as u64)) }
    }

    #[inline(always)]
    fn ending(&mut self) -> Ending<'_> {
        let (state, buffer) = self.memory.parts_mut();
        Ending { state, rest: [&[], &buffer[..self.buffered.into()]], total_len: self.len }
    }

    /// If the buffer holds part of a block, moves bytes from the front of `piece` to complete it.
    /// Returns the job of compressing that block. The job is empty while the block is incomplete,
    /// or may still be BLAKE's last.
    #[inline(always)]
    fn top_up(&mut self, piece: &mut &[u8]) -> Job<'_> {
        let (buffered, family) = (usize::from(self.buffered), self.engine.family());
        let ((state, buffer), mut whole_len) = (self.memory.parts_mut(), 0);
        if buffered > 0 {
            let block_len = family.framing.block_len();
            whole_len = family.framing.body_len(buffered + piece.len()).min(block_len);
            let front;
            (front, *piece) = piece.split_at(piece.len().min(block_len - buffered));
            copy_short(&mut buffer[buffered..], front);
            self.buffered = (buffered + front.len() - whole_len) as u8;
            self.len = self.len.wrapping_add(front.len() as u64);
        }
        Job { state, blocks: &buffer[..whole_len] }
    }

    /// Takes what [`top_up`](Self::top_up) left of a piece. Keeps the rest in the buffer, and
    /// returns the job of compressing the body.
    #[inline(always)]
    fn take_aligned<'a>(&'a mut self, piece: &'a [u8]) -> Job<'a> {
        let (state, buffer) = self.memory.parts_mut();
        let (blocks, rest) = self.engine.framing().split_likely_short(piece);
        copy_short(buffer, rest);
        // Adding is right in both cases: after `top_up`, either the buffer is empty or `piece` is.
        self.buffered += rest.len() as u8;
        self.len = self.len.wrapping_add(piece.len() as u64);
        Job { state, blocks }
    }
}

impl Drop for Hasher {
    #[inline]
    fn drop(&mut self) {
        if self.kind != Kind::Plain {
            wipe(self.memory.lines_mut());
        }
    }
}

#[cfg(feature = "std")]
impl std::io::Write for Hasher {
    fn write(&mut self, piece: &[u8]) -> std::io::Result<usize> {
        self.update(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Hasher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hasher").field("algorithm", &self.algorithm()).finish_non_exhaustive()
    }
}
