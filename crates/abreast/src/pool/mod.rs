//! Many open messages, fed one piece at a time by threads or tasks.
//!
//! | module | job |
//! |---|---|
//! | `stream` | decides for each piece whether its caller hashes it alone or leaves it to wait |
//! | `board` | keeps what waits, and says who is to hash it |
//! | `round` | hashes it |

mod board;
mod round;
mod stream;
#[cfg(all(test, target_os = "linux"))]
mod tests;

/// The unit tests run the pool on a model of these, which tries many orders of their steps.
#[cfg(all(test, target_os = "linux"))]
use shuttle as system;
#[cfg(not(all(test, target_os = "linux")))]
use std as system;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;
use core::task::Waker;
use std::sync::PoisonError;

use board::{Board, Id};
use round::Backlog;
pub use stream::Stream;
use system::sync::Mutex;
use system::sync::atomic::AtomicUsize;

use crate::{Engine, Error, Hasher};

/// Hashes many open streams together, such as a server's uploads.
///
/// Open a [`Stream`] for each message, and feed it from any thread or task. **Streams share lanes only
/// while more of them are ready than there are cores.** Until then each piece is hashed at once by its
/// caller, as a [`Hasher`] would. A thread that takes turns among four or more streams counts as having
/// them all ready.
///
/// The pool has no threads of its own, and needs no runtime. Callers hash each other's waiting pieces,
/// on all cores at once. One pool should serve a whole process.
///
/// Between calls, a stream holds at most 256 KiB of waiting pieces and a pool 32 MiB, with 8 MiB of spare
/// buffers. A call that is under way adds its own piece, or 64 KiB if that is borrowed.
///
/// ```
/// use abreast::{Algorithm, Pool};
///
/// let pool = Pool::new(Algorithm::Sha256);
/// let (mut first, mut second) = (pool.stream(), pool.stream());
/// first.update("ab");
/// second.update("xyz");
/// assert_eq!(second.finalize(), abreast::hash(Algorithm::Sha256, "xyz"));
/// first.update("c");
/// assert_eq!(first.finalize(), abreast::hash(Algorithm::Sha256, "abc"));
/// ```
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    engines: Vec<Engine>,
    cores: usize,
    /// The threads that are within a call with bytes to hash, whether they run or not.
    busy_threads: AtomicUsize,
    board: Mutex<Board>,
}

impl Pool {
    /// A pool with no streams. Its clones are handles to the same pool.
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>) -> Self {
        Self::of(alloc::vec![algorithm.into()])
    }

    /// A pool whose streams have several digests each, from one pass over their bytes.
    ///
    /// ```
    /// use abreast::{Algorithm::{Md5, Sha256}, Pool, hash};
    ///
    /// let mut stream = Pool::with_algorithms([Md5, Sha256])?.stream();
    /// stream.update("abc");
    /// assert_eq!(stream.finalize_all(), [hash(Md5, "abc"), hash(Sha256, "abc")]);
    /// # Ok::<(), abreast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no algorithm.
    pub fn with_algorithms(
        algorithms: impl IntoIterator<Item: Into<Engine>>,
    ) -> Result<Self, Error> {
        let engines = Vec::from_iter(algorithms.into_iter().map(Into::into));
        if engines.is_empty() { Err(Error::NoAlgorithms) } else { Ok(Self::of(engines)) }
    }

    fn of(engines: Vec<Engine>) -> Self {
        Self::on_cores(engines, std::thread::available_parallelism().map_or(1, usize::from))
    }

    fn on_cores(mut engines: Vec<Engine>, cores: usize) -> Self {
        // Timing the kernels would hold an executor's thread for a millisecond or two.
        engines.iter_mut().for_each(|engine| *engine = engine.without_timing());
        let (busy_threads, board) = (AtomicUsize::new(0), Mutex::new(Board::new(cores)));
        Self(Arc::new(Shared { engines, cores, busy_threads, board }))
    }

    /// Opens a new, empty message.
    pub fn stream(&self) -> Stream {
        Stream::new(self, self.0.engines.iter().copied().map(Hasher::new).collect())
    }

    /// Opens a message where [`Stream::save`] has left it. With one algorithm, [`Hasher::save`] will do too.
    ///
    /// # Errors
    /// As [`Hasher::restore`]. The pool must have the same algorithms, in the same order.
    pub fn restore(&self, mut saved: &[u8]) -> Result<Stream, Error> {
        let mut hashers = Vec::<Hasher>::new();
        for &engine in &self.0.engines {
            if saved.is_empty() && !hashers.is_empty() {
                return Err(Error::ForeignState {
                    algorithm: engine.algorithm(),
                    digest_len: engine.digest_len(),
                });
            }
            hashers.push(Hasher::restore_first(engine, &mut saved)?);
        }
        let is_whole = saved.is_empty()
            && hashers.iter().all(|other| other.position() == hashers[0].position());
        if is_whole { Ok(Stream::new(self, hashers)) } else { Err(Error::DamagedState) }
    }
}

impl Shared {
    /// The most streams in a round. Their pieces are seldom in a near cache.
    fn lanes(&self) -> usize {
        self.engines.iter().map(|engine| engine.lanes_from_memory()).fold(1, usize::max)
    }

    fn with_board<R>(&self, work: impl FnOnce(&mut Board) -> R) -> R {
        // Of the caller's code, only a waker's `clone` runs under the lock. The board is whole then.
        let mut board = self.board.lock().unwrap_or_else(PoisonError::into_inner);
        let (result, wakers) = (work(&mut board), core::mem::take(&mut board.to_wake));
        let unwanted = core::mem::take(&mut board.to_drop);
        drop(board);
        drop(unwanted);
        wakers.into_iter().for_each(Waker::wake);
        result
    }

    /// Hashes a round and checks it in, even if the `as_ref` or `drop` of a piece panics. A leader that
    /// `goes_on` is sure to ask the board again, and so needs no successor yet.
    fn lead(&self, round: Vec<(Id, Box<Backlog>)>, goes_on: bool) {
        struct Round<'a>(&'a Shared, Vec<(Id, Box<Backlog>)>, bool);
        impl Drop for Round<'_> {
            fn drop(&mut self) {
                let (round, lanes) = (core::mem::take(&mut self.1), self.0.lanes());
                self.0.with_board(|board| {
                    let abandoned = board.check_in(round);
                    if !self.2 || std::thread::panicking() {
                        board.hand_over(lanes);
                    }
                    abandoned
                });
            }
        }
        round::hash(&self.engines, &mut Round(self, round, goes_on).1);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let algorithms = Vec::from_iter(self.0.engines.iter().map(|engine| engine.algorithm()));
        f.debug_struct("Pool").field("algorithms", &algorithms).finish_non_exhaustive()
    }
}
