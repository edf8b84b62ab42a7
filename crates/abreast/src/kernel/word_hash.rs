//! What MD5, RIPEMD, SHA-1 and SHA-2 have in common.

use abreast_lanes::{ByteOrder, Vector, Word, inlined, unroll};

use super::{Schedule, SharedBlock};
use crate::framing::{Framing, MAX_BLOCK_LEN};

/// A hash whose block is sixteen words and whose state is at most eight.
pub(crate) trait WordHash: 'static {
    type Word: Word;
    const ORDER: ByteOrder;
    const STATE_WORDS: usize;
    const BLOCK_LEN: usize = 16 * Self::Word::LEN;
    const FRAMING: Framing =
        Framing::with_length(Self::BLOCK_LEN, Self::BLOCK_LEN / 8, Self::ORDER);
    /// If [`expand`](Self::expand) and [`compress_expanded`](Self::compress_expanded) work, the schedule of
    /// the block that follows a message of one whole block.
    const PADDING_SCHEDULE: Option<Schedule> = None;
    const HAS_SCHEDULE: bool = Self::PADDING_SCHEDULE.is_some();
    /// Whether this hash is so common in PBKDF2 that its widest kernel, with two interleaved
    /// vectors, should get a loop for PBKDF2 too. Each such loop is another copy of the rounds.
    const IS_USUAL_FOR_PBKDF2: bool = false;

    /// Compresses the block `w` in every lane, and may overwrite it.
    ///
    /// The rounds keep only the arithmetic units busy. So that the caller can copy or pad the next
    /// block meanwhile, this calls `beside(0)` to `beside(15)`, once each, between rounds.
    fn compress<V: Vector<Word = Self::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    );

    /// [`compress`](Self::compress) for a message's only block in the short entry point.
    #[inline(always)]
    fn compress_only<V: Vector<Word = Self::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        Self::compress(isa, state, w, beside);
    }

    /// [`compress`](Self::compress) for a block that is a digest and its padding.
    #[inline(always)]
    fn compress_digest<V: Vector<Word = Self::Word>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
    ) {
        Self::compress(isa, state, w, inlined!(|_| {}));
    }

    /// Computes the message schedule of the block in the first sixteen words, in place, and adds
    /// each round's constant to its word. None of that depends on the state, so a block that many
    /// messages share needs it only once.
    fn expand(_schedule: &mut [Self::Word]) {}

    /// Compresses in every lane the one block that was [`expand`](Self::expand)ed to `schedule`.
    #[inline(always)]
    fn compress_expanded<V: Vector<Word = Self::Word>>(
        _: V::Isa,
        _state: &mut [V; 8],
        _schedule: &[Self::Word],
    ) {
    }
}

/// Fills `words` from `bytes`, in the hash's byte order.
#[inline(always)]
pub(super) fn decode<H: WordHash>(bytes: &[u8], words: &mut [H::Word]) {
    for (word, bytes) in words.iter_mut().zip(bytes.chunks_exact(H::Word::LEN)) {
        let mut wide = [0; 8];
        wide[..bytes.len()].copy_from_slice(bytes);
        *word = H::Word::truncate(match H::ORDER {
            ByteOrder::Little => u64::from_le_bytes(wide),
            ByteOrder::Big => u64::from_be_bytes(wide) >> (64 - H::Word::BITS),
        });
    }
}

/// Adds the working variables to the state, at the end of a block.
///
/// Without `settled`, the optimiser would gather scalar words in a vector register to add them all
/// at once. The next block would then have to wait for them to be moved back.
#[inline(always)]
pub(crate) fn feed_forward<V: Vector>(state: &mut [V; 8], variables: &[V]) {
    unroll!(I in 0..8 {
        if let Some(&variable) = variables.get(I) {
            state[I] = (state[I] + variable).settled();
        }
    });
}

/// The schedule of `block`. Gueron and Krasnov proposed computing it only once for a block of pure
/// padding.
pub(crate) fn schedule_of<H: WordHash>(block: &[u8]) -> Schedule {
    let mut schedule = [0; 80];
    let words = bytemuck::cast_slice_mut(&mut schedule);
    decode::<H>(block, words);
    H::expand(words);
    schedule
}

/// The last block of a message of half a block, and of one of a whole block, with zeros in place of the
/// message. Digests and pairs of them have those lengths, and a small batch could not repay making these.
pub(crate) const fn last_blocks<H: WordHash>() -> [SharedBlock; 2] {
    let [mut half, mut whole] = [[0; MAX_BLOCK_LEN]; 2];
    let len = H::BLOCK_LEN;
    H::FRAMING.write_end_mark(half.split_at_mut(len).0, len / 2, len as u64 / 2);
    H::FRAMING.write_end_mark(whole.split_at_mut(len).0, 0, len as u64);
    [
        SharedBlock { bytes: half, schedule: None },
        SharedBlock { bytes: whole, schedule: H::PADDING_SCHEDULE },
    ]
}
