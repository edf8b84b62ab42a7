//! One message in a pool, as threads and tasks use it.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::task::Wake;
use alloc::vec::Vec;
use core::cell::Cell;
use core::future::poll_fn;
use core::sync::atomic::Ordering::Relaxed;
use core::task::{Poll, Waker};
use core::{fmt, mem};
use std::io;

use super::board::{BUFFER_LEN, Id, Next};
use super::round::Piece;
use super::{Pool, Shared, system};
use crate::{Digest, Error, Hasher};

/// A shorter piece is hashed in less time than it takes to share it.
const MIN_SHARED_LEN: usize = if cfg!(test) { 10 } else { 1024 };
/// A task hashes this much of such pieces at most before it lets others run.
const MAX_UNPAUSED_LEN: usize = 32 << 10;
/// A thread that comes back to a stream after this many pieces of others takes turns among enough to
/// gain from lanes.
const MIN_PIECES_BETWEEN: u64 = 3;

system::thread_local! {
    /// The pieces that this thread has fed to any stream.
    static PIECES_FED: Cell<u64> = const { Cell::new(0) };
}

/// One message in a [`Pool`]. It is also an [`io::Write`] that never fails. Dropping it abandons the message.
///
/// Threads call [`update`](Self::update) and [`finalize`](Self::finalize), which may block. Tasks call
/// their `_async` forms, which hold the executor's thread for about 0.1 ms at a time:
///
/// ```
/// async fn etag(pool: &abreast::Pool, body: Vec<Vec<u8>>) -> String {
///     let mut stream = pool.stream();
///     for piece in body {
///         stream.update_async(piece).await;
///     }
///     stream.finalize_async().await[0].to_string()
/// }
/// ```
pub struct Stream {
    pool: Pool,
    /// While the stream is on the pool's board, its hashers are there and this is empty.
    hashers: Vec<Hasher>,
    id: Option<Id>,
    /// The thread that fed the latest piece, by the address of its count, and that count.
    fed: (usize, u64),
    /// Whether that thread was taking turns among streams.
    takes_turns: bool,
    /// The work on short pieces since a task last let others run, in bytes.
    unpaused_len: usize,
}

/// Counts a thread as busy for as long as it lives.
struct Busy<'a>(&'a Shared);

impl<'a> Busy<'a> {
    /// Also returns whether all cores had a busy thread before.
    fn enter(shared: &'a Shared) -> (Self, bool) {
        (Self(shared), shared.busy_threads.fetch_add(1, Relaxed) >= shared.cores)
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.busy_threads.fetch_sub(1, Relaxed);
    }
}

struct Unpark(system::thread::Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

impl Shared {
    /// Blocks until all of a stream's pieces are hashed.
    fn drain(&self, id: Id, takes_turns: bool) {
        let (lanes, waker) =
            (self.lanes(), || Waker::from(Arc::new(Unpark(system::thread::current()))));
        loop {
            match self.with_board(|board| board.next_for_thread(id, lanes, takes_turns, waker)) {
                Next::Done => return,
                Next::Wait => system::thread::park(),
                Next::Lead(round) => self.lead(round, true),
            }
        }
    }

    /// [`drain`](Self::drain) for a task. Each poll leads at most one round.
    fn poll_drain(&self, id: Id, waker: &Waker) -> Poll<()> {
        let lanes = self.lanes();
        match self.with_board(|board| board.next_for_task(id, lanes, waker)) {
            Next::Done => return Poll::Ready(()),
            Next::Wait => {}
            Next::Lead(round) => {
                self.lead(round, false);
                waker.wake_by_ref();
            }
        }
        Poll::Pending
    }

    /// Takes a drained stream's hashers back from the board.
    fn reclaim(&self, id: Id) -> Vec<Hasher> {
        self.with_board(|board| board.remove(id))
            .expect("no round takes a stream without pieces")
            .hashers
    }
}

impl Stream {
    pub(super) fn new(pool: &Pool, hashers: Vec<Hasher>) -> Self {
        Self {
            pool: pool.clone(),
            hashers,
            id: None,
            fed: (0, 0),
            takes_turns: false,
            unpaused_len: 0,
        }
    }

    /// Appends `piece` to the message. It is hashed at once, or copied if it is to share lanes.
    pub fn update(&mut self, piece: impl AsRef<[u8]>) {
        self.update_bytes(piece.as_ref());
    }

    fn update_bytes(&mut self, mut piece: &[u8]) {
        let Self { pool: Pool(shared), hashers, id, fed, takes_turns, .. } = self;
        if piece.len() < MIN_SHARED_LEN && id.is_none() {
            return update_alone(hashers, piece);
        }
        let now = PIECES_FED.with(|count| (count.as_ptr().addr(), count.replace(count.get() + 1)));
        let before = mem::replace(fed, now);
        *takes_turns = before.0 == now.0 && now.1.wrapping_sub(before.1) > MIN_PIECES_BETWEEN;
        let (_busy, is_crowded) = Busy::enter(shared);
        if !is_crowded && !*takes_turns {
            if let Some(lodged) = *id {
                shared.drain(lodged, false);
                (*hashers, *id) = (shared.reclaim(lodged), None);
            }
            return update_alone(hashers, piece);
        }
        while !piece.is_empty() {
            let (id, mut buffer) = shared.with_board(|board| {
                let id = *id.get_or_insert_with(|| board.lodge(mem::take(hashers)));
                (id, board.take_buffer(id))
            });
            let front;
            (front, piece) = piece.split_at(piece.len().min(BUFFER_LEN - buffer.len()));
            buffer.reserve_exact(BUFFER_LEN - buffer.len());
            buffer.extend_from_slice(front);
            let is_over_limit = shared.with_board(|board| {
                board.push(id, Piece::Copied(buffer));
                board.is_over_limit(id)
            });
            if is_over_limit {
                shared.drain(id, *takes_turns);
            }
        }
    }

    /// Appends `piece` to the message without copying it, and waits while too much is unhashed.
    ///
    /// **The call itself appends the piece.** If the future is dropped, the piece stays in the message and
    /// must not be given again. Only awaiting the future keeps the pool's memory within its bound.
    pub fn update_async(
        &mut self,
        piece: impl AsRef<[u8]> + Send + 'static,
    ) -> impl Future<Output = ()> + Send {
        let mut may_leave = true;
        if piece.as_ref().len() < MIN_SHARED_LEN && self.id.is_none() {
            update_alone(&mut self.hashers, piece.as_ref());
            self.unpaused_len += (piece.as_ref().len() + 32) * self.hashers.len();
        } else {
            let len = piece.as_ref().len();
            let piece = Piece::Owned(Box::new(piece), len);
            may_leave = self.pool.0.with_board(|board| {
                let id = *self.id.get_or_insert_with(|| board.lodge(mem::take(&mut self.hashers)));
                board.push(id, piece);
                board.may_leave(id)
            });
        }
        async move {
            if self.unpaused_len > MAX_UNPAUSED_LEN {
                self.unpaused_len = 0;
                let_others_run().await;
            }
            if let Some(id) = self.id.filter(|_| !may_leave) {
                // The other tasks that are ready can now bring their pieces.
                let_others_run().await;
                if !self.pool.0.with_board(|board| board.may_leave(id)) {
                    self.drain_async(id).await;
                }
            }
        }
    }

    /// Waits until all pieces are hashed. After that, no other method blocks until more are given.
    pub async fn flush_async(&mut self) {
        if let Some(id) = self.id {
            let_others_run().await;
            self.drain_async(id).await;
        }
    }

    async fn drain_async(&mut self, id: Id) {
        poll_fn(|context| self.pool.0.poll_drain(id, context.waker())).await;
        (self.hashers, self.id) = (self.pool.0.reclaim(id), None);
    }

    /// The message's digest in each of the pool's algorithms.
    pub async fn finalize_async(mut self) -> Vec<Digest> {
        self.flush_async().await;
        self.finalize_all()
    }

    /// The message's digest in the pool's first algorithm. Other streams stay open.
    #[must_use]
    pub fn finalize(mut self) -> Digest {
        self.hashers();
        self.hashers[0].end()
    }

    /// The message's digest in each of the pool's algorithms.
    #[must_use]
    pub fn finalize_all(mut self) -> Vec<Digest> {
        self.hashers();
        self.hashers.iter_mut().map(Hasher::end).collect()
    }

    /// A hasher for each of the pool's algorithms, once all pieces are hashed. Finalize a clone for the
    /// digest so far.
    pub fn hashers(&mut self) -> &[Hasher] {
        if let Some(id) = self.id {
            let _busy = Busy::enter(&self.pool.0);
            self.pool.0.drain(id, self.takes_turns);
            (self.hashers, self.id) = (self.pool.0.reclaim(id), None);
        }
        &self.hashers
    }

    /// The state as bytes for [`Pool::restore`]: what [`Hasher::save`] gives for each algorithm, joined.
    pub fn save(&mut self) -> Vec<u8> {
        let saved = self.hashers().iter().map(Hasher::save).collect::<Result<Vec<_>, Error>>();
        saved.expect("a pool's hashers have no keys").concat()
    }
}

fn update_alone(hashers: &mut [Hasher], piece: &[u8]) {
    if hashers.len() == 1 || piece.len() < MIN_SHARED_LEN {
        hashers.iter_mut().for_each(|hasher| hasher.update(piece));
    } else {
        Hasher::update_many(hashers.iter_mut().map(|hasher| (hasher, piece)));
    }
}

/// Goes to the back of the executor's queue.
async fn let_others_run() {
    let mut has_waited = false;
    poll_fn(|context| {
        if mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(id) = self.id {
            self.pool.0.with_board(|board| board.remove(id));
        }
    }
}

impl io::Write for Stream {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.update(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("pool", &self.pool).finish_non_exhaustive()
    }
}
