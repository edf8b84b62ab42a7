//! One round: a little of each of several streams, side by side in lanes.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::board::{BUFFER_LEN, Id};
use crate::{Engine, Hasher};

/// The nanoseconds that a round is expected to take. That is short enough for an executor's thread.
const ROUND_TIME: f32 = 120_000.0;
/// What an owned piece is taken to need beside its bytes, so that tiny ones have a bound too.
const OVERHEAD: usize = if cfg!(test) { 1 } else { 128 };

pub(super) enum Piece {
    Copied(Vec<u8>),
    /// With the length that it had when it came.
    Owned(Box<dyn AsRef<[u8]> + Send>, usize),
}

impl Piece {
    pub fn memory(&self) -> usize {
        match self {
            Self::Copied(_) => BUFFER_LEN,
            Self::Owned(_, len) => len + OVERHEAD,
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Copied(bytes) => bytes.len(),
            Self::Owned(_, len) => *len,
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Owned(bytes, _) => (**bytes).as_ref(),
        }
    }
}

/// A stream's hashers, and the pieces that they have yet to take.
pub(super) struct Backlog {
    pub hashers: Vec<Hasher>,
    pub pieces: VecDeque<Piece>,
    /// The bytes of the first piece that have been hashed.
    offset: usize,
    /// The memory of the pieces that this round has finished, and the pool's own buffers among them.
    pub freed: usize,
    pub emptied: Vec<Vec<u8>>,
}

impl Backlog {
    pub fn new(hashers: Vec<Hasher>) -> Self {
        Self { hashers, pieces: VecDeque::new(), offset: 0, freed: 0, emptied: Vec::new() }
    }

    fn left_in_first(&self) -> Option<usize> {
        self.pieces.front().map(|piece| piece.len().saturating_sub(self.offset))
    }

    /// This runs none of the caller's code. If that panicked, the next streams would not be passed, and
    /// would hash their bytes twice. So an owned piece goes to `finished`, to be dropped later.
    fn pass(&mut self, len: usize, finished: &mut Vec<Piece>) {
        self.offset += len;
        if self.left_in_first() == Some(0)
            && let Some(piece) = self.pieces.pop_front()
        {
            (self.offset, self.freed) = (0, self.freed + piece.memory());
            match piece {
                Piece::Copied(mut bytes) => {
                    bytes.clear();
                    self.emptied.push(bytes);
                }
                owned => finished.push(owned),
            }
        }
    }
}

/// The nanoseconds that it takes to advance each of `live` streams by a byte.
fn byte_time(engines: &[Engine], live: usize) -> f32 {
    let time = |engine: &Engine| {
        engine.plan().block_time(live).unwrap_or(100.0) / engine.algorithm().block_len() as f32
    };
    live as f32 * engines.iter().map(time).sum::<f32>()
}

/// Hashes until the time is up, or the first stream has nothing left.
///
/// Lanes that take from one piece each run dry at different places. So the round goes in *steps*, each of
/// which ends when a quarter of the pieces have, and the next step takes the pieces that follow those.
pub(super) fn hash(engines: &[Engine], round: &mut [(Id, Box<Backlog>)]) {
    /// Below this many bytes, a step costs more than the idle lanes that it saves.
    const MIN_STEP: usize = if cfg!(test) { 70 } else { 2048 };
    /// What a step costs for each stream, in nanoseconds.
    const STEP_TIME: f32 = 100.0;
    let mut time = if cfg!(test) { 300.0 } else { ROUND_TIME };
    let mut finished = Vec::new();
    while time > ROUND_TIME / 1000.0 && !round[0].1.pieces.is_empty() {
        let mut lens =
            Vec::from_iter(round.iter().filter_map(|(_, backlog)| backlog.left_in_first()));
        let (live, byte_time) = (lens.len(), byte_time(engines, lens.len()));
        let len = *lens.select_nth_unstable(live / 4).1;
        let len = len.min((time / byte_time) as usize).next_multiple_of(64).max(MIN_STEP);
        let mut longest = 0;
        Hasher::update_many(round.iter_mut().flat_map(|(_, backlog)| {
            let Backlog { hashers, pieces, offset, .. } = &mut **backlog;
            let left =
                pieces.front().and_then(|piece| piece.bytes().get(*offset..)).unwrap_or_default();
            let front = &left[..left.len().min(len)];
            longest = longest.max(front.len());
            hashers.iter_mut().map(move |hasher| (hasher, front))
        }));
        for (_, backlog) in round.iter_mut().filter(|(_, backlog)| !backlog.pieces.is_empty()) {
            backlog.pass(len, &mut finished);
        }
        time -= longest as f32 * byte_time + STEP_TIME * live as f32;
    }
}
